import pandas as pd

from offaxis.pipeline.job import job
from offaxis.present.figures.search_bumps import draw_fits, draw_spectra, draw_upper_limits
from offaxis.present.figures.search_dalitz import draw_dalitz
from offaxis.present.figures.style import save

with job() as task:
    table = {name: pd.read_csv(path) for name, path in task.input.items() if name != "clock"}
    save(*draw_spectra(table["spectra"], table["bumps"]), task.output["spectra"])
    save(*draw_fits(table["fits"], table["bumps"]), task.output["bump_fits"])
    save(*draw_upper_limits(table["upper_limits"], table["spectra"]), task.output["upper_limits"])
    save(*draw_dalitz(table["dalitz"], table["bumps"]), task.output["dalitz"])
