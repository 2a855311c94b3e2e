"""Run every `bench_NAME.py`, or the NAMEs given, and update results/benchmarks.csv.

Each module has `run(scratch: Path) -> Iterator[Row]`.
"""

import importlib
import sys
import tempfile
from dataclasses import asdict
from pathlib import Path

import pandas as pd
from threadpoolctl import threadpool_limits

from benchmarks.measure import ROOT
from offaxis.tables import write_csv

TABLE = ROOT / "results" / "benchmarks.csv"

every = sorted(
    path.stem.removeprefix("bench_") for path in Path(__file__).parent.glob("bench_*.py")
)
rows = pd.read_csv(TABLE).to_dict("records") if sys.argv[1:] and TABLE.exists() else []
for name in sys.argv[1:] or every:
    module = importlib.import_module(f"benchmarks.bench_{name}")
    with tempfile.TemporaryDirectory() as scratch, threadpool_limits(1):
        for row in module.run(Path(scratch)):
            print(f"{row} ratio {row.ratio:.3g}", flush=True)
            rows.append({**asdict(row), "ratio": row.ratio})
    if rows:
        table = pd.DataFrame(rows).drop_duplicates(["name", "size", "unit"], keep="last")
        write_csv(TABLE, table)
