from offaxis.limits import cross_sections as sections
from offaxis.limits.energy import Energy
from offaxis.limits.rows import gather
from offaxis.limits.settings import Presenting
from offaxis.pipeline.job import job
from offaxis.present.limit_tables import parabola_table
from offaxis.tables import write_csv

with job(Presenting) as task:
    energies = list(map(Energy.load, task.input["yields"]))
    parabolas = gather(sections.Parabola, map(sections.parabolas, energies))
    points = gather(sections.ScanPoint, map(sections.scan_points, energies))
    cuts = gather(sections.ScannedCut, map(sections.scanned_cuts, energies))
    write_csv(task.output["parabolas"], parabola_table(parabolas, task.settings))
    write_csv(task.output["scan_points"], points)
    write_csv(task.output["cut_scan"], cuts)
