"""Both studies at small size, for tests that compare one way of running them with another."""

SMALL_STUDIES = {
    "triphoton": {
        "energies_tev": [3],
        "operators": ["T0", "T9"],
        "methods": ["cut_based", "pca", "autoencoder", "cells"],
        "events": {"training": 20_000, "signal": 2000, "scan": 20_000},
        "cells": {"count": 32},
        "replicas": 2,
        "toys": 1000,
    },
    "search": {
        "datasets": {
            "paper_toy": None,
            "realistic_toy": {
                "events": 10_000,
                "reference_events": 20_000,
                "injection": {"events": [50], "trials": 2},
            },
        },
        "paper": {"max_epochs": 2},
    },
}


def csv_files(folder):
    results = folder / "results"
    return {str(path.relative_to(results)): path.read_text() for path in results.rglob("*.csv")}
