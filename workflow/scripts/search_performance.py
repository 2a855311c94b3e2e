from offaxis.pipeline.job import job
from offaxis.present.figures.search_scores import draw_roc
from offaxis.present.figures.style import save
from offaxis.search.flagging import Tallies
from offaxis.search.performance import contamination, performance, roc_curves
from offaxis.search.settings import Flagging
from offaxis.storage import load_as
from offaxis.tables import write_csv

with job(Flagging) as task:
    tallies = load_as(Tallies, task.input["tallies"])
    signals, rate = task.settings.signals, task.settings.false_positive_rate
    table = performance(tallies.clean, signals, rate, task.settings.mse_threshold)
    write_csv(task.output["performance"], table)
    table = contamination(tallies.clean, tallies.contaminated, signals, rate)
    write_csv(task.output["contamination"], table)
    save(*draw_roc(roc_curves(tallies.clean, signals), rate), task.output["roc"])
