from offaxis.limits.energy import Energy
from offaxis.limits.expected import Reach, reach
from offaxis.limits.ranking import best_method
from offaxis.limits.rows import gather, read_rows
from offaxis.limits.settings import Presenting
from offaxis.pipeline.job import job
from offaxis.present.figures import limits as draw
from offaxis.present.figures.style import save

with job(Presenting) as task:
    study, limits = task.settings, read_rows(task.input["limits"])
    save(*draw.intervals(limits, study), task.output["limits"])
    save(*draw.gains(limits, study), task.output["gains"])
    method, energies = best_method(limits, study), map(Energy.load, task.input["yields"])
    numbers = gather(Reach, (reach(energy, method) for energy in energies))
    save(*draw.reach(numbers, study), task.output["reach"])
