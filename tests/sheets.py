"""Toy processes, and the selection of a sheet's samples without Snakemake."""

from contextlib import chdir
from pathlib import Path

import numpy as np
import pandas as pd

from offaxis.events.readers.reading import convert
from offaxis.limits.prepare import prepare
from offaxis.limits.selected import read_description
from offaxis.pipeline.configuration import load_config
from offaxis.pipeline.conversions import Conversions
from offaxis.pipeline.studies import Studies
from support import ROOT

POOL = 400_000


def select(folder, rows, sqrt_s_tev, study):
    """Convert and select the rows as the workflow does. Returns the scan's description."""
    sheet = pd.DataFrame(rows).assign(sqrt_s_tev=sqrt_s_tev)
    sheet.to_csv(folder / "sheet.tsv", sep="\t", index=False)
    own = {"samples": "sheet.tsv", "generator": None, "luminosities_per_ab": {sqrt_s_tev: [1]}}
    with chdir(folder):
        plans = load_config(ROOT, {"triphoton": None, "studies": {"x": own | study}}).plans
        conversions = Conversions()
        energy = Studies(plans, conversions, None).energies["x"][f"{sqrt_s_tev:g}"]
        Path("results/events").mkdir(parents=True, exist_ok=True)
        jobs = [region.selecting("scan") for region in energy.regions.values()]
        for name, conversion in conversions.settings.items():
            convert(table=Path(f"results/events/{name}.parquet"), **vars(conversion))
        for region, job in zip(energy.regions.values(), jobs, strict=True):
            prepare(Path("scan.parquet"), job)
            if region.features("training"):
                prepare(Path("other.parquet"), region.selecting("training"))
            if region.features("observed"):
                prepare(Path("other.parquet"), region.selecting("observed"), Path("scan.parquet"))
        return read_description(Path("scan.parquet"))


class Dimuons:
    """Photon and Z exchange with a contact term, at a lepton collider or between protons."""

    def __init__(self, sqrt_s_tev, protons, seed=0):
        rng = np.random.default_rng(seed)
        self.sqrt_s_tev, cosine = sqrt_s_tev, rng.uniform(-1, 1, POOL)
        mass, rapidity, flux = np.full(POOL, 1000.0 * sqrt_s_tev), 0, 1
        if protons:
            mass = np.where(
                rng.random(POOL) < 0.5, 40 * 100 ** rng.random(POOL), rng.normal(91, 6, POOL)
            )
            density = 1 / (mass * np.log(100)) + np.exp(-((mass - 91) ** 2) / 72) / 15.04
            flux = (1 - mass / (1000 * sqrt_s_tev)) ** 8 / mass**3.5 / density
            rapidity = rng.normal(0, 0.25 * np.log(1000 * sqrt_s_tev / mass))
        self.sm = 1 + 0.4 * mass**2 / (mass**2 - 91.19**2 + 228j)
        self.contact = (mass / 1000) ** 2
        self.flux = flux * (1 + cosine**2)
        self.flux /= (self.flux * abs(self.sm) ** 2).sum()
        self.mass, self.pt = mass, mass / 2 * np.sqrt(1 - cosine**2)
        self.eta = rapidity + np.outer([1, -1], np.arctanh(cosine))

    def write(self, path, f, size, seed, keep=True, scale=1, resolution=0.01):
        """Unweighted events among those to `keep`. Returns the row of a scan."""
        rng = np.random.default_rng(seed)
        weights = self.flux * abs(self.sm + f * self.contact) ** 2 * keep
        rows = rng.choice(POOL, size, p=weights / weights.sum())
        phi, columns = rng.uniform(-np.pi, 0, size), {}
        for i, (name, turn) in enumerate({"muminus": 0, "muplus": np.pi}.items()):
            columns[f"{name}_pt"] = scale * self.pt[rows] * rng.lognormal(0, resolution, size)
            columns |= {f"{name}_eta": self.eta[i, rows], f"{name}_phi": phi + turn}
        pd.DataFrame(columns).to_parquet(path)
        row = {"role": "scan", "path": path.name, "operator": "c", "coefficient": f}
        return row | {"cross_section_pb": weights.sum()}
