"""Files of any number of events in each format, for the benchmarks of the readers."""

from collections.abc import Callable
from pathlib import Path

import awkward as ak
import numpy as np
import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet as pq
import uproot

from offaxis.arrays import Array

BLOCK = 20_000  # distinct events; a larger file repeats them
MOMENTA = np.random.default_rng(1).normal(0, 300, (BLOCK, 3, 3))


def _lines(momenta: Array, template: str) -> str:
    return "".join(
        template.format(n=index + 3, p=" ".join(f"{x:+.10e}" for x in (*p, np.linalg.norm(p), 0)))
        for index, p in enumerate(momenta)
    )


def _text(path: Path, events: int, head: str, event: Callable[[Array], str], tail: str) -> None:
    block = "".join(map(event, MOMENTA[:events]))
    with path.open("w") as file:
        file.write(head)
        file.writelines([block] * max(events // BLOCK, 1))
        file.write(tail)


def write_lhe(path: Path, events: int) -> None:
    beams = _lines(np.array([[0, 0, 1500], [0, 0, -1500]]), " 13 -1 0 0 0 0 {p} 0.0e+00 1.0e+00\n")
    _text(
        path,
        events,
        '<LesHouchesEvents version="3.0">\n<init>\n-13 13 1500 1500 0 0 0 0 -4 1\n'
        "5.9e-03 1.3e-05 5.9e-03 1\n</init>\n",
        lambda momenta: (
            f"<event>\n 5 1 +5.9e-03 1.29e+03 7.8e-03 8.4e-02\n{beams}"
            + _lines(momenta, " 22 1 1 2 0 0 {p} 0.0e+00 1.0e+00\n")
            + "</event>\n"
        ),
        "</LesHouchesEvents>\n",
    )


def write_hepmc(path: Path, events: int) -> None:
    _text(
        path,
        events,
        "HepMC::Version 3.02.05\nHepMC::Asciiv3-START_EVENT_LISTING\nW Default\n",
        lambda momenta: (
            "E 1 1 5\nU GEV MM\nW 1.0\nA 0 GenCrossSection 5.9e-03 1.3e-05 -1 -1\n"
            "P 1 0 13 0 0 1500 1500 0 4\nP 2 0 -13 0 0 -1500 1500 0 4\nV -1 0 [1,2]\n"
            + _lines(momenta, "P {n} -1 22 {p} 1\n")
        ),
        "HepMC::Asciiv3-END_EVENT_LISTING\n",
    )


def write_lhco(path: Path, events: int) -> None:
    def event(momenta: Array) -> str:
        return "  0 1 0\n" + "".join(
            f"  {n} 0 {z / 300:.3f} {y / 300:.3f} {abs(x):.2f} 0.00 0.0 0.0 0.00 0.0 0.0\n"
            for n, (x, y, z) in enumerate(momenta, 1)
        )

    _text(path, events, "", event, "")


def _wide(events: int) -> pa.Table:
    momenta = np.random.default_rng(1).normal(0, 3, (9, events)).round(5)
    names = [f"p{axis}{track}" for track in (1, 2, 3) for axis in "xyz"]
    charges = {f"Q{track}": np.sign(momenta[track]).astype(int) for track in (1, 2, 3)}
    return pa.table(dict(zip(names, momenta, strict=True)) | charges)


def write_csv(path: Path, events: int) -> None:
    pyarrow.csv.write_csv(_wide(events), path)


def write_parquet(path: Path, events: int) -> None:
    pq.write_table(_wide(events), path, row_group_size=100_000)


def _write_root(path: Path, events: int, tree: str, leaves: dict[str, Array]) -> None:
    block = {name: ak.unflatten(x.astype(np.float32), [3] * BLOCK) for name, x in leaves.items()}
    with uproot.recreate(path) as file:
        file.mktree(tree, {name: array.type.content for name, array in block.items()})
        for _ in range(max(events // BLOCK, 1)):
            file[tree].extend({name: array[:events] for name, array in block.items()})


def write_nanoaod(path: Path, events: int) -> None:
    x, y, z = MOMENTA.reshape(-1, 3).T
    leaves = {"pt": abs(x), "eta": y / 300, "phi": z / 300, "charge": np.sign(x)}
    _write_root(path, events, "Events", {f"Muon_{name}": v for name, v in leaves.items()})


def write_delphes(path: Path, events: int) -> None:
    x, y, z = MOMENTA.reshape(-1, 3).T
    leaves = {"Photon.PT": abs(x), "Photon.Eta": y / 300, "Photon.Phi": z / 300}
    _write_root(path, events, "Delphes", leaves)
