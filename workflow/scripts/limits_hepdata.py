from offaxis.limits.rows import read_rows
from offaxis.limits.settings import Presenting
from offaxis.pipeline.job import job
from offaxis.present.hepdata import write_submission
from offaxis.present.limit_tables import Fits

with job(Presenting) as task:
    study, files = task.settings, task.input
    fits = Fits.read(
        study, files["limits"], files["exclusion"], files["observed"], files["global_fit"]
    )
    write_submission(task.output["folder"], fits, read_rows(files["contours"]))
