"""The charged particles that leave tracks, by the short names that configs and channels use."""

from typing import NamedTuple

from offaxis.events.species import MASSES_GEV


class Species(NamedTuple):
    positive_pdg_id: int
    mass_gev: float


SPECIES = {
    name: Species(code, MASSES_GEV[abs(code)])
    for name, code in {"e": -11, "mu": -13, "pi": 211, "K": 321, "p": 2212}.items()
}
TRACKS = {
    name + sign: (charge * species.positive_pdg_id, charge, species.mass_gev)
    for name, species in SPECIES.items()
    for sign, charge in (("+", 1), ("-", -1))
}
