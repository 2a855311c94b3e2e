from offaxis.pipeline.job import job
from offaxis.present.figures import search_scores
from offaxis.present.figures.style import save
from offaxis.search.flagging import Tallies
from offaxis.search.settings import Flagging
from offaxis.storage import load_as

with job(Flagging) as task:
    tallies, settings = load_as(Tallies, task.input["tallies"]), task.settings
    histograms, signals = tallies.clean.table(), settings.signals
    figures = {
        "mass": search_scores.draw_mass(histograms),
        "network": search_scores.draw_network(tallies.latent),
        "loss": search_scores.draw_loss(tallies.history),
        "mse": search_scores.draw_mse(histograms, signals, settings.mse_threshold),
        "flagged_mass": search_scores.draw_flagged_mass(histograms, signals),
        "scores": search_scores.draw_scores(histograms, signals, settings.false_positive_rate),
    }
    for name, (figure, numbers) in figures.items():
        save(figure, numbers, task.output[name])
