from offaxis.limits.energy import Energy
from offaxis.limits.global_fit import Combination, ContourPoint, Direction, GlobalLimit, contours
from offaxis.limits.rows import write_rows
from offaxis.pipeline.job import job

with job(list) as task:
    energy = Energy.load(task.input["yields"])
    write_rows(task.output["limits"], GlobalLimit, Combination([energy]).limits())
    write_rows(task.output["directions"], Direction, Combination([energy]).directions())
    write_rows(task.output["contours"], ContourPoint, contours(energy, pairs=task.settings))
