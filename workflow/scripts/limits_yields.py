from offaxis.limits import cross_sections as sections
from offaxis.limits.energy import Energy
from offaxis.limits.results import write_index
from offaxis.limits.rows import gather
from offaxis.limits.settings import Presenting
from offaxis.pipeline.job import job
from offaxis.tables import write_csv

with job(Presenting) as task:
    energies = list(map(Energy.load, task.input["yields"]))
    # Directions that are nearly blind cancel to many digits, so a refit needs them all.
    write_csv(task.output["yields"], sections.yields_table(energies), digits=12)
    write_csv(task.output["cutflow"], gather(sections.CutflowStep, map(sections.cutflow, energies)))
    blind = gather(sections.BlindDirection, map(sections.blind, energies))
    write_csv(task.output["blind_directions"], blind)
    write_index(task.output["index"], task.settings.energies_tev)
