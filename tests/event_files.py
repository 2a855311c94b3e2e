"""Small files of events in each format, written the slow and obvious way."""

import numpy as np

from offaxis.events.readers.reading import read_file
from offaxis.events.readers.source import Source
from offaxis.events.table import concatenate


def read(path, **options):
    source = Source(path, **options)
    return concatenate(list(read_file(source))), source.metadata


def written(path, text):
    path.write_bytes(text.encode())
    return path


def lhe_text(weights, cross_section_pb=2.0, banner="", named=None, seed=0):
    """mu+ mu- -> Z gamma at 3 TeV, with Z -> e+ e-. `named` maps a name to one weight an event."""
    rng = np.random.default_rng(seed)
    lines = ['<LesHouchesEvents version="3.0">', f"<header>\n{banner}\n</header>", "<init>"]
    lines += ["-13 13 1.5e+03 1.5e+03 0 0 0 0 -4 1", f"{cross_section_pb:e} 1.0e-03 1.0e+00 1"]
    lines.append("</init>")
    for index, weight in enumerate(weights):
        lines += ["<event>", f" 6 1 {weight:.12e} 9.1e+01 7.8e-03 1.2e-01"]
        for code, status in ((-13, -1), (13, -1), (23, 2), (22, 1), (11, 1), (-11, 1)):
            momentum = rng.normal(0, 100, 3)
            numbers = " ".join(f"{x:+.10e}" for x in (*momentum, np.linalg.norm(momentum), 0))
            lines.append(f" {code} {status} 0 0 0 0 {numbers} 0.0e+00 9.0e+00")
        if named:
            tags = [f"<wgt id='{name}'> {values[index]:e} </wgt>" for name, values in named.items()]
            lines += ["<rwgt>", *tags, "</rwgt>"]
        lines.append("</event>")
    return "\n".join([*lines, "</LesHouchesEvents>\n"])


def hepmc_text(version, events=3, unit="GEV"):
    """Each event has two beams and two photons; the nominal weight, 2, is the second."""
    kind = {2: "IO_GenEvent", 3: "Asciiv3"}[version]
    lines = [f"HepMC::Version {version}.02.05", f"HepMC::{kind}-START_EVENT_LISTING"]
    if version == 3:
        lines.append(r"W scale up\|Weight")
    for number in range(1, events + 1):
        if version == 2:
            lines += [f"E {number} -1 0 0 0 0 -1 1 1 2 0 2 5.0 2.0", 'N 2 "scale up" "Weight"']
            lines += [f"U {unit} MM", f"C {number + 0.5} 0.1", "V -1 0 0 0 0 0 2 2 0"]
            lines += ["P 1 13 0 0 5 5 0 4 0 0 -1 0", "P 2 -13 0 0 -5 5 0 4 0 0 -1 0"]
            lines += ["P 3 22 3 0 4 5 0 1 0 0 0 0", "P 4 22 -3 0 -4 5 0 1 0 0 0 0"]
        else:
            lines += [f"E {number} 1 4", f"U {unit} MM", "W 5.0 2.0"]
            lines.append(f"A 0 GenCrossSection {number + 0.5} 0.1 -1 -1")
            lines += ["P 1 0 13 0 0 5 5 0 4", "P 2 0 -13 0 0 -5 5 0 4", "V -1 0 [1,2]"]
            lines += ["P 3 -1 22 3 0 4 5 0 1", "P 4 -1 22 -3 0 -4 5 0 1"]
    return "\n".join([*lines, f"HepMC::{kind}-END_EVENT_LISTING\n"])


def lhco_text(events=3):
    lines = ["#  Integrated weight (pb)  :  0.25E+01", "  #  typ eta phi pt jmas ntrk btag had/em"]
    for number in range(1, events + 1):
        lines += [f"  0  {number}  0", "  1 0 0.000 0.000 30.0 0.00 0.0 0.0 0.0 0.0 0.0"]
        lines += ["  2 2 1.000 1.571 20.0 0.11 1.0 0.0 0.0 0.0 0.0"]
        lines += ["  3 4 -1.00 3.000 40.0 7.50 9.0 0.0 1.5 0.0 0.0"]
        lines += ["  4 6 0.000 2.000 10.0 0.00 0.0 0.0 0.0 0.0 0.0"]
    return "\n".join(lines) + "\n"
