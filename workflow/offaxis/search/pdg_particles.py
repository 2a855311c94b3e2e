"""The Particle Data Group's hadrons and bosons, from the database in its package `pdg`.

The package's own interface makes several queries for each number, which is too slow for all
states. Its SQLite file has a published schema, and gives the same numbers in a few hundredths of a
second. The data are the PDG's, under CC BY 4.0.
"""

import re
import sqlite3
from collections import defaultdict
from collections.abc import Sequence
from contextlib import closing
from dataclasses import dataclass
from functools import cache
from importlib import metadata
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

if TYPE_CHECKING:
    import pdg  # noqa: F401  (named here so that its version is tracked)

GEV_PER_UNIT = {"eV": 1e-9, "keV": 1e-6, "MeV": 1e-3, "GeV": 1.0}
NEUTRAL_KAON, K_SHORT, K_LONG = "S011", "S012", "S013"
# A heavy resonance with no listed width is too narrow to measure. A light one is unconfirmed.
UNMEASURED_ABOVE_GEV, UNMEASURED_WIDTH_GEV = 3.5, 0.01
# The names in common use, of the PDG's names without their markup and charge.
COMMON_NAMES = {
    "J/psi(1S)": "J/psi",
    "K(S)": "K0S",
    "rho(770)": "rho",
    "omega(782)": "omega",
    "phi(1020)": "phi",
    "chi_c1(3872)": "X(3872)",
    "T_c_c_cbar_cbar(6900)": "X(6900)",
    "T_c c cbar cbar(6600)": "X(6600)",
    "T_c c cbar cbar(7100)": "X(7100)",
    "T_c_cbar1(3900)": "Zc(3900)",
    "T_c_cbar(4020)": "Zc(4020)",
    "T_c_cbar1(4200)": "Zc(4200)",
    "T_c_cbar1(4430)": "Zc(4430)",
    "T_b_bbar1(10610)": "Zb(10610)",
    "T_b_bbar1(10650)": "Zb(10650)",
    "T_c_c(3875)": "Tcc(3875)",
}
CHARGE_SUFFIX = re.compile(r"(\+\+|--|\+-|-\+|[-+0])$")


@dataclass(frozen=True)
class State:
    name: str
    mass_gev: float
    mass_error_gev: float = 0.0
    least_width_gev: float = 0.0
    greatest_width_gev: float = 0.0
    charge: int | None = None  # its size; None where the PDG lists one entry for all charges
    family: str = ""  # the PDG's identifier, which its decays share
    pdg_name: str = ""


class _Value(NamedTuple):
    flags: str
    is_in_summary: bool
    limit: str | None
    value: float | None
    error: float | None
    unit: str
    text: str


def query(sql: str) -> list[Any]:
    path = Path(str(metadata.distribution("pdg").locate_file("pdg/pdg.sqlite"))).resolve()
    with closing(sqlite3.connect(f"{path.as_uri()}?immutable=1", uri=True)) as database:
        return database.execute(sql).fetchall()


@cache
def pdg_states() -> list[State]:
    """One for a particle and its antiparticle."""
    values: dict[tuple[str, str], list[_Value]] = defaultdict(list)
    for family, quantity, *row in query(
        "SELECT substr(i.pdgid, 1, 4), data_type, flags, in_summary_table, limit_type, value,"
        " max(error_positive, error_negative), unit_text, value_text"
        " FROM pdgid i JOIN pdgdata d ON d.pdgid_id = i.id"
        " WHERE data_type IN ('M', 'G') ORDER BY i.sort, d.sort"
    ):
        values[family, quantity].append(_Value(*row))
    values[K_SHORT, "M"] = values.pop((NEUTRAL_KAON, "M"))
    members: dict[str, dict[int, str]] = defaultdict(dict)
    for family, name, charge in query(
        "SELECT p.pdgid, name, charge FROM pdgparticle p JOIN pdgid i ON i.id = p.pdgid_id"
        " WHERE flags IN ('M', 'B', 'G') AND cc_type IS NOT 'A' AND charge IS NOT NULL"
        " ORDER BY p.pdgid, charge DESC"
    ):
        members[family].setdefault(abs(round(charge)), name)
    del members[K_LONG]  # it leaves the detector, and has the mass of the K0S
    states: dict[str, State] = {}
    for family, names in members.items():
        for charge, name in names.items():
            mass = _best(values[family, "M"], charge)
            if not mass or mass.limit in ("U", "L"):
                continue
            low_gev, high_gev = _range_gev(mass)
            width = _best(values[family, "G"], charge)
            is_stable = family.startswith("S")
            if not (width or is_stable or low_gev > UNMEASURED_ABOVE_GEV):
                continue
            unmeasured_gev = 0.0 if is_stable else UNMEASURED_WIDTH_GEV
            state = State(
                _common_name(name, family, is_multiplet=len(names) > 1),
                (low_gev + high_gev) / 2,
                (high_gev - low_gev) / 2,
                *(_range_gev(width) if width else (0.0, unmeasured_gev)),
                None if name.startswith("T_") else charge,
                family,
                name,
            )
            states.setdefault(state.name, state)
    return list(states.values())


def _best(values: Sequence[_Value], charge: int) -> _Value | None:
    """The PDG flags a value as Alternative, special or Default, and with the charge it is for."""
    usable = [
        x
        for x in values
        if x.unit in GEV_PER_UNIT
        and not {"A", "s"} & set(x.flags)
        and (str(charge) in x.flags or not {"0", "1", "2"} & set(x.flags))
        and (x.value is not None or re.fullmatch(r"(?i)[\d. ]+(to[\d. ]+)+", x.text or ""))
    ]
    return min(usable, key=lambda x: ("D" not in x.flags, not x.is_in_summary), default=None)


def _range_gev(x: _Value) -> tuple[float, float]:
    if x.value is None:
        ends = [float(number) for number in re.findall(r"[\d.]+", x.text)]
    elif x.limit == "U":
        ends = [0, x.value]
    else:
        ends = [x.value - (x.error or 0), x.value + (x.error or 0)]
    return max(ends[0], 0) * GEV_PER_UNIT[x.unit], ends[-1] * GEV_PER_UNIT[x.unit]


def _common_name(pdg_name: str, family: str, is_multiplet: bool) -> str:
    """
    >>> _common_name("K_2^*(1430)0", "M022", True), _common_name("f_0(980)0", "M003", False)
    ('K2*(1430)0', 'f0(980)')
    """
    name = re.sub(r"\^|\(\)|_(?=\d)", "", pdg_name)
    stem, suffix, _ = [*CHARGE_SUFFIX.split(name), "", ""][:3]
    if stem in COMMON_NAMES:
        return COMMON_NAMES[stem] + (suffix if is_multiplet and suffix != "0" else "")
    is_only_neutral = (stem.endswith(")") and not is_multiplet) or stem in ("Z", "Lambda")
    if name.startswith("T_") or (suffix == "0" and is_only_neutral):
        return stem
    return name.replace("P_c_cbar_s", "Pcs").replace("P_c_cbar", "Pc")


def spelling(name: str) -> str:
    """What the ways to write one state's name have in common.

    >>> spelling("Z_c(3900)+") == spelling("Zc(3900)")
    True
    """
    return re.sub(r"[\s_^{}]|\(\)|(?<=\))[-+0]+$", "", name)


def spellings(state: State) -> set[str]:
    return {spelling(state.name), spelling(state.pdg_name)}
