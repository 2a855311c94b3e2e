from offaxis.limits.rows import read_rows
from offaxis.limits.settings import Presenting
from offaxis.pipeline.job import job
from offaxis.present.figures.contours import contours
from offaxis.present.figures.style import save

with job(Presenting) as task:
    save(*contours(read_rows(task.input["contours"]), task.settings), task.output["contours"])
