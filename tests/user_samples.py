"""Unweighted 3 TeV samples in the user's formats, made with the built-in generator."""

from functools import cache

import numpy as np
import pandas as pd
import yaml

from offaxis.events.table import concatenate
from offaxis.simulate.detector import Detector
from offaxis.simulate.triphoton import couplings
from offaxis.simulate.triphoton.generator import Generator
from offaxis.simulate.triphoton.phase_space import Cuts
from support import ROOT

DEFAULTS = yaml.safe_load((ROOT / "config/config.yaml").read_bytes())["study_defaults"]
DETECTOR = Detector(**DEFAULTS["detector"])


@cache
def pool():
    generator = Generator(3, Cuts(130, 2.5, 0.35), DETECTOR, 0.8)
    return concatenate(list(generator.generate(1_000_000, 99, {})))


def weights_pb(operator, coefficient):
    columns, terms = pool().columns, couplings.terms(3)
    return columns["weight"].astype(float) + sum(
        coefficient**power * factor * columns[f"weight:{name}"]
        for power, monomial in ((1, operator), (2, f"{operator}*{operator}"))
        for name, factor in terms[monomial].items()
    )


def draw(size, seed, coefficient=0.0):
    """Rows of the pool that follow the cross section at a coefficient of O_T0."""
    weights = weights_pb("T0", coefficient)
    return np.random.default_rng(seed).choice(len(weights), size, p=weights / weights.sum())


def write_csv(path, rows, **columns):
    """The reconstructed photons, with empty cells for those that were lost."""
    events = pool()
    for slot in range(3):
        index = np.minimum(events.offsets[rows] + slot, len(events.pdg_id) - 1)
        seen = events.counts[rows] > slot
        for name, values in zip(("px", "py", "pz"), events.momenta_gev[index].T, strict=True):
            columns[f"{name}{slot + 1}"] = np.where(seen, values, np.nan)
        columns[f"pid{slot + 1}"] = np.where(seen, "22", "")
    pd.DataFrame(columns).to_csv(path, index=False)


def write_lhe(path, rows, cross_section_pb, named, third=22, stated=None):
    """The true photons. `named` maps a weight's name to its ratio to the nominal one,
    and `stated` to its parameter."""
    lines = ['<LesHouchesEvents version="3.0">', "<header><initrwgt>"]
    sets = {name: f"set param_card q 1 {x} # orig: 0.0\n" for name, x in (stated or {}).items()}
    lines += [f"<weight id='{name}'>{sets.get(name, ' ')}</weight>" for name in named]
    lines += ["</initrwgt></header>", "<init>", "-13 13 1500 1500 0 0 0 0 -4 1"]
    lines += [f"{cross_section_pb} 0 1 1", "</init>"]
    for i, photons in enumerate(pool().columns["true_momenta_gev"][rows].reshape(-1, 3, 3)):
        lines += ["<event>", f"3 1 {cross_section_pb} 3000 0.0078 0.1"]
        for code, (px, py, pz) in zip((22, 22, third), photons.tolist(), strict=True):
            energy = (px * px + py * py + pz * pz) ** 0.5
            lines.append(f"{code} 1 0 0 0 0 {px:.8g} {py:.8g} {pz:.8g} {energy:.8g} 0 0 9")
        own = [f"<wgt id='{n}'> {cross_section_pb * w[i]:.8g} </wgt>" for n, w in named.items()]
        lines += ["<rwgt>", *own, "</rwgt>", "</event>"]
    path.write_text("\n".join([*lines, "</LesHouchesEvents>\n"]))


def write_sheet(folder, rows):
    pd.DataFrame(rows).assign(sqrt_s_tev=3).to_csv(folder / "sheet.tsv", sep="\t", index=False)
    return "sheet.tsv"
