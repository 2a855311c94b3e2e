from offaxis.pipeline.job import job
from offaxis.present.findings import save_findings
from offaxis.present.search_findings import search_finding
from offaxis.search.histogram_files import read_spectrum
from offaxis.search.scan import scan_histogram
from offaxis.search.scan_files import common_tables
from offaxis.search.scan_tables import status
from offaxis.search.settings import HistogramScanning
from offaxis.tables import write_csv

with job(HistogramScanning) as task:
    settings, name = task.settings, task.output["findings"].parent.name
    given = read_spectrum(settings.paths, settings.columns, settings.tree)
    hunt = scan_histogram(given.spectrum, settings.final_state, settings.names)
    finding = search_finding(name, hunt, status(hunt), given.notes, leads=True)
    save_findings(task.output["findings"], [finding])
    message = "; ".join([status(hunt), *given.notes])
    for key, table in common_tables(hunt, message, settings.resolution).items():
        write_csv(task.output[key], table)
