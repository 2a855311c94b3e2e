import importlib

from offaxis.limits.summary import gather
from offaxis.pipeline.job import job
from offaxis.present.figures.style import save

with job() as task:
    tables = gather(task.input["rows"])
    drawings = importlib.import_module(task.settings["module"])
    for name, paths in task.output.items():
        figure, numbers = getattr(drawings, name)(tables)
        save(figure, numbers, paths)
