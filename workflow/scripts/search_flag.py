import sys

import pandas as pd

from offaxis.pipeline.job import job
from offaxis.search.flagging import flag_events
from offaxis.search.samples import iterate_tracks
from offaxis.search.training import Trained
from offaxis.storage import save_bundle
from offaxis.tables import write_csv

with job() as task:
    data, trained = task.input["data"], Trained.load(task.input["model"])
    flagged, tally = flag_events(iterate_tracks(data), trained.flaggers, task.settings)
    write_csv(task.output["flagged"], flagged)

    batches = iterate_tracks(data) if trained.contaminated else ()
    _, contaminated = flag_events(batches, trained.contaminated, task.settings, listing=False)
    papers = [flagger.paper for flagger in trained.flaggers if flagger.paper]
    tallies = {
        "clean": tally.to_state(),
        "contaminated": contaminated.to_state(),
        "history": papers[0].history if papers else {},
        "latent": len(papers[0].parameters[1]) if papers else 0,
    }
    save_bundle(task.output["tallies"], tallies)

    status = pd.read_csv(task.input["scan_status"])
    status.loc[len(status)] = ["event flags", bool(trained.flaggers), trained.status]
    write_csv(task.output["status"], status)
    for message in status["message"][~status["done"]]:
        print(f"offaxis: warning: {task.output['status'].parent}: {message}.", file=sys.stderr)
