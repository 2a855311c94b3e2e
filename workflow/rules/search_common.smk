# The datasets of the search, and the names of their result files.
import re

SEARCH_FOLDER = "results/search/{dataset}"
STATE_FIGURES = ["bump_fits", "spectra", "upper_limits"]
FLAG_FIGURES = ["scores", "flagged_mass", "mass", "network", "mse", "loss"]
FILES, HISTOGRAMS, TOYS = (SEARCH.files, SEARCH.histograms, SEARCH.toys) if SEARCH else ({}, {}, {})


def search_result(name, suffix="csv", folder=""):
    return report(
        f"{SEARCH_FOLDER}/{folder}{name}.{suffix}",
        caption=f"../resources/captions/search_{name}.rst",
        category="Search for exotic hadrons",
        subcategory="{dataset}",
        labels={"name": name, "kind": "figure" if folder else "table"},
    )


def search_tables(*names):
    return {name: search_result(name) for name in names}


def search_figures(*names):
    stem = f"{SEARCH_FOLDER}/figures/"
    return {
        name: [search_result(name, "png", "figures/"), f"{stem}{name}.pdf", f"{stem}{name}.csv"]
        for name in names
    }


def search_data(wildcards):
    return SEARCH.tables[wildcards.dataset]["data"]


def any_of(datasets):
    return "|".join(map(re.escape, datasets)) or "(?!)"


def results_of(name):
    """In the order of the report: the states, then the flags, then the paper's network."""
    if name in HISTOGRAMS:
        parts = [search_tables("bumps"), search_figures(*STATE_FIGURES)]
        parts.append(search_tables("status", "channels", "upper_limits"))
        summaries = ["summary.json"]
    else:
        parts = [search_tables("bumps"), search_figures("bump_fits", "dalitz", *STATE_FIGURES)]
        parts.append(search_tables("status", "cutflow", "channels", "upper_limits", "bump_events"))
        if SEARCH.signals(name) and TOYS[name].injection:
            parts += [search_figures("discovery"), search_tables("injection")]
        parts += [search_tables("flagged"), search_figures(*FLAG_FIGURES)]
        if SEARCH.signals(name):
            parts += [search_figures("roc"), search_tables("performance", "contamination")]
        parts.append(search_tables("compression"))
        summaries = ["summary.json", "work/flags/summary.json"]
    files = [*expand(f"{SEARCH_FOLDER}/{{file}}", dataset=name, file=summaries)]
    for paths in (paths for part in parts for paths in part.values()):
        files += [
            str(x).format(dataset=name) for x in ([paths] if isinstance(paths, str) else paths)
        ]
    return files


OWN_SEARCH_RESULTS = [path for name in [*FILES, *HISTOGRAMS] for path in results_of(name)]
TOY_RESULTS = [path for name in TOYS for path in results_of(name)]
SEARCH_RESULTS = [*OWN_SEARCH_RESULTS, *TOY_RESULTS]


def million_events(wildcards):
    return sum(SEARCH.toy(wildcards.dataset, wildcards.sample).counts.values()) / 1e6


def million_events_in_all_trials(wildcards):
    toy = TOYS[wildcards.dataset]
    return toy.events * toy.injection.trials * len(toy.injection.events) / 1e6
