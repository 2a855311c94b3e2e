"""Result tables as CSV."""

from pathlib import Path

import pandas as pd


def write_csv(path: Path, table: pd.DataFrame, digits: int = 6) -> None:
    """Write so many significant digits, and keep text from opening as a spreadsheet formula."""
    text = {
        name: table[name].str.replace(r"^(?=[=+\-@])", "'", regex=True)
        for name in table.select_dtypes("str")
    }
    table.assign(**text).to_csv(path, index=False, float_format=f"%.{digits}g")
