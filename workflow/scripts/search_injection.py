from offaxis.pipeline.job import job
from offaxis.search.injection import injection_curve
from offaxis.search.settings import Injecting
from offaxis.tables import write_csv

with job(Injecting) as task:
    write_csv(task.output["injection"], injection_curve(task.settings))
