from dataclasses import replace

import pandas as pd

from offaxis.pipeline.job import job
from offaxis.present.findings import save_findings
from offaxis.present.search_findings import search_finding
from offaxis.search.hunt import Hunt, events_in_bumps
from offaxis.search.samples import iterate_described, iterate_weighted, reading_notes
from offaxis.search.spectra import fill_spectra
from offaxis.search.spectrum_tables import fit_table, spectrum_table
from offaxis.tables import write_csv

with job() as task:
    data, tags = task.input["data"], task.settings["tags"]
    hunt = Hunt.run(fill_spectra(iterate_weighted(data, tags), tags))
    bumps = hunt.bump_table(task.settings["known_states"])
    status = [("bump scan", bool(hunt.fits), hunt.status())]
    tables = {
        "bumps": bumps,
        "channels": hunt.channel_table(),
        "upper_limits": hunt.limit_table(),
        "bump_events": events_in_bumps(bumps, iterate_described(data, tags), tags),
        "spectra": spectrum_table(hunt),
        "fits": fit_table(hunt),
        "status": pd.DataFrame(status, columns=["step", "done", "message"]),
    }
    for name, table in tables.items():
        write_csv(task.output[name], table)
    finding = search_finding(task.output["findings"].parent.name, bumps, tables["channels"])
    save_findings(task.output["findings"], [replace(finding, warnings=reading_notes(data))])
