from offaxis.pipeline.job import job
from offaxis.present.page import render

with job() as task:
    page = render(task.input["results"], **task.settings)
    task.output["page"].write_text(page, encoding="utf-8")
