from offaxis.pipeline.job import job
from offaxis.present.findings import as_text, save_findings
from offaxis.present.search_findings import search_finding
from offaxis.search.dalitz import dalitz_table
from offaxis.search.samples import reading_notes, selected_reader
from offaxis.search.scan import scan_events
from offaxis.search.scan_files import common_tables
from offaxis.search.scan_tables import cut_flow_table, events_in_bumps, status
from offaxis.search.selection import CutFlow
from offaxis.search.settings import Scanning
from offaxis.tables import write_csv

with job(Scanning) as task:
    data, settings, flow = task.input["data"], task.settings, CutFlow()
    read = selected_reader(data, settings.cuts, flow)
    scan = scan_events(read, settings.tags, settings.names)
    name, message = task.output["findings"].parent.name, status(scan.hunt, scan.events)
    notes = [*reading_notes(data), *flow.notes()]
    finding = search_finding(name, scan.hunt, message, notes, leads=settings.is_users)
    if settings.is_users:  # the rest of the run takes much longer
        print(as_text(finding), end="\n\n", flush=True)
    save_findings(task.output["findings"], [finding])

    tables = common_tables(scan.hunt, message, settings.resolution)
    tables["cutflow"] = cut_flow_table(flow)
    tables["bump_events"] = events_in_bumps(scan, read())
    tables["dalitz"] = dalitz_table(scan.neighbourhoods)
    for key, table in tables.items():
        write_csv(task.output[key], table)
