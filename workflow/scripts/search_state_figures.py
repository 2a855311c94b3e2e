import pandas as pd

from offaxis.pipeline.job import job
from offaxis.present.figures.search_bumps import draw_fits, draw_spectra, draw_upper_limits
from offaxis.present.figures.search_dalitz import draw_dalitz
from offaxis.present.figures.style import save

with job() as task:
    bumps, spectra = pd.read_csv(task.input["bumps"]), pd.read_csv(task.input["spectra"])
    save(*draw_spectra(spectra, bumps), task.output["spectra"])
    save(*draw_fits(pd.read_csv(task.input["fits"]), bumps), task.output["bump_fits"])
    limits = pd.read_csv(task.input["upper_limits"])
    save(*draw_upper_limits(limits, spectra), task.output["upper_limits"])
    if "dalitz" in task.output:
        save(*draw_dalitz(pd.read_csv(task.input["dalitz"]), bumps), task.output["dalitz"])
