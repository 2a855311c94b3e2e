import pandas as pd

from offaxis.pipeline.job import job
from offaxis.present.figures import search_bumps, search_scores
from offaxis.present.figures.style import save
from offaxis.search.flagging import Tally
from offaxis.storage import load_bundle

with job() as task:
    bumps, spectra, fits = (pd.read_csv(task.input[name]) for name in ("bumps", "spectra", "fits"))
    stored, settings = load_bundle(task.input["tallies"]), task.settings
    histograms, signals = Tally.from_state(stored["clean"]).table(), settings["signals"]
    figures = {
        "spectra": search_bumps.draw_spectra(spectra, bumps),
        "bump_fits": search_bumps.draw_fits(fits, bumps),
        "upper_limits": search_bumps.draw_upper_limits(
            pd.read_csv(task.input["upper_limits"]), spectra
        ),
        "mass": search_scores.draw_mass(histograms),
        "network": search_scores.draw_network(stored["latent"]),
        "loss": search_scores.draw_loss(stored["history"]),
        "mse": search_scores.draw_mse(histograms, signals, settings["mse_threshold"]),
        "flagged_mass": search_scores.draw_flagged_mass(histograms, signals),
        "scores": search_scores.draw_scores(histograms, signals, settings["false_positive_rate"]),
    }
    for name, (figure, numbers) in figures.items():
        save(figure, numbers, task.output[name])
