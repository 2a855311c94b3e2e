from offaxis.limits.energy import Energy
from offaxis.limits.global_fit import Combination, Direction, GlobalLimit
from offaxis.limits.rows import write_rows
from offaxis.pipeline.job import job

with job() as task:
    combination = Combination(list(map(Energy.load, task.input["yields"])), is_all=True)
    write_rows(task.output["limits"], GlobalLimit, combination.limits())
    write_rows(task.output["directions"], Direction, combination.directions())
