# The datasets of the search, and the names of their result files.
SEARCH_FOLDER = "results/search/{dataset}"
FIGURES = [
    "spectra",
    "bump_fits",
    "upper_limits",
    "mass",
    "network",
    "loss",
    "mse",
    "flagged_mass",
    "scores",
]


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


def search_outputs(datasets, tables, figures):
    files = [*search_tables(*tables).values(), *sum(search_figures(*figures).values(), [])]
    return [str(file).format(dataset=name) for name in datasets for file in files]


SEARCH_RESULTS = [
    *expand(f"{SEARCH_FOLDER}/summary.json", dataset=SEARCH.datasets),
    *search_outputs(
        SEARCH.datasets,
        ["status", "bumps", "channels", "upper_limits", "bump_events", "flagged", "compression"],
        FIGURES,
    ),
    *search_outputs(filter(SEARCH.signals, SEARCH.toys), ["performance", "contamination"], ["roc"]),
    *search_outputs(SEARCH.injected, ["injection"], ["discovery"]),
]


def million_events(wildcards):
    return SEARCH.toy(wildcards.dataset, wildcards.sample)["events"] / 1e6


def million_events_in_all_trials(wildcards):
    toy = SEARCH.injection(wildcards.dataset)
    return toy["events"] * toy["grid"]["trials"] / 1e6
