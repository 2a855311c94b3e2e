"""Write the report."""

from pathlib import Path

from offaxis.pipeline.job import job
from offaxis.present.page import render

with job() as task:
    page = render(
        task.input.get("results", []),
        task.settings["config"],
        Path(task.settings["template_path"]),
        Path(task.settings["captions_path"]),
    )
    task.output["page"].write_text(page, encoding="utf-8")
