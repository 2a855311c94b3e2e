from offaxis.pipeline.job import job
from offaxis.present.figures.search_scores import draw_roc
from offaxis.present.figures.style import save
from offaxis.search.flagging import Tally
from offaxis.search.performance import contamination, performance, roc_curves
from offaxis.storage import load_bundle
from offaxis.tables import write_csv

with job() as task:
    stored = load_bundle(task.input["tallies"])
    clean, contaminated = (
        Tally.from_state(stored["clean"]),
        Tally.from_state(stored["contaminated"]),
    )
    signals, rate = task.settings["signals"], task.settings["false_positive_rate"]
    table = performance(clean, signals, rate, task.settings["mse_threshold"])
    write_csv(task.output["performance"], table)
    write_csv(task.output["contamination"], contamination(clean, contaminated, signals, rate))
    save(*draw_roc(roc_curves(clean, signals), rate), task.output["roc"])
