"""Tables 5 to 10 of arXiv:2304.01505."""

from collections.abc import Iterator

import pandas as pd

from offaxis.limits.settings import Presenting
from offaxis.present.markup import with_error
from offaxis.present.typeset import Table


def appendix_tables(
    standardisation: pd.DataFrame, eigenvectors: pd.DataFrame, study: Presenting
) -> Iterator[Table]:
    entries = [
        ("Means of the SM training sample in GeV", standardisation, "mean_gev", "mean_error_gev"),
        ("Its standard deviations in GeV", standardisation, "std_gev", "std_error_gev"),
    ]
    for j in (1, 2, 3, 4):
        own = eigenvectors[eigenvectors["component"] == j]
        entries.append((f"Eigenvector {j}", own, "value", "value_error"))
    for number, (title, table, value, error) in enumerate(entries, 5):
        pairs = zip(table[value].round(9), table[error].round(9), strict=True)
        table = table.assign(cell=[with_error(*pair, bracketed=True) for pair in pairs])
        wide = table.pivot_table("cell", "feature", "sqrt_s_tev", "first", sort=False)
        yield Table(
            f"{study.name}-pca-{number}",
            f"{title}, with Monte Carlo errors (as in Table {number} of arXiv:2304.01505).",
            [["Feature", *(f"{energy:g} TeV" for energy in wide.columns)]],
            wide.reset_index().to_numpy().tolist(),
        )
