from offaxis.limits import cross_sections as sections
from offaxis.limits.energy import Energy
from offaxis.limits.rows import gather
from offaxis.limits.settings import Presenting
from offaxis.pipeline.job import job
from offaxis.present.figures.scans import fitted_parabolas
from offaxis.present.figures.style import save

with job(Presenting) as task:
    energies = list(map(Energy.load, task.input["yields"]))
    parabolas = gather(sections.Parabola, map(sections.parabolas, energies))
    points = gather(sections.ScanPoint, map(sections.scan_points, energies))
    save(*fitted_parabolas(points, parabolas, task.settings), task.output["fitted_parabolas"])
