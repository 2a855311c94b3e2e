import pandas as pd

from offaxis.pipeline.job import job
from offaxis.present.findings import Finding, save_findings
from offaxis.search.flagging import Tallies, flag_events
from offaxis.search.samples import iterate_tracks
from offaxis.search.settings import Flagging
from offaxis.search.training import Trained
from offaxis.storage import save_bundle
from offaxis.tables import write_csv

with job(Flagging) as task:
    data, settings, trained = task.input["data"], task.settings, Trained.load(task.input["model"])
    flagged, tally = flag_events(iterate_tracks(data, settings.cuts), trained.flaggers, settings)
    write_csv(task.output["flagged"], flagged)

    batches = iterate_tracks(data, settings.cuts) if trained.contaminated else ()
    _, contaminated = flag_events(batches, trained.contaminated, settings, listing=False)
    save_bundle(task.output["tallies"], Tallies.of(tally, contaminated, trained.flaggers))

    status = pd.read_csv(task.input["scan_status"])
    status.loc[len(status)] = ["event flags", bool(trained.flaggers), trained.status]
    write_csv(task.output["status"], status)
    folder = task.output["status"].parent
    title, source = f"Flags in {folder.name}", f"{folder}/status.csv"
    untrained = Finding(title, "No event is flagged.", source, warnings=[f"{trained.status}."])
    save_findings(task.output["findings"], [] if trained.flaggers else [untrained])
