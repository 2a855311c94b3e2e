"""The text of MadGraph's cards.

MadGraph only warns of a name that it does not know, and runs a line that starts with `!` in a
shell. So every name is looked up here, and the user's text is checked before it is written.
"""

import difflib
import math
import re
from collections.abc import Collection, Mapping, Sequence

from offaxis.errors import InputError
from offaxis.simulate.beams import Beams

PROCESS_LINE = re.compile(r"[\w +\-~>/$|,(){}=<^@]+", re.ASCII)
RUN_CARD_VALUE = re.compile(r"[\w +\-.,:{}]+", re.ASCII)
NAME = re.compile(r"\w+", re.ASCII)
# The free parameters are those whose comment is a name alone; the others show a formula.
PARAMETER_LINE = re.compile(
    r"(?P<start>\s*(?P<decay>decay\s+)?(?P<code>(?:-?\d+\s+)+))(?P<value>[-+.\de]+)"
    r"\s*#\s*(?P<name>\w+)\s*(?:\(.*)?",
    re.IGNORECASE,
)
LARGEST_SEED = 30081**2
RADIATION_ALPHA = 0.007562397  # in MadGraph's `isronlyll`
RunCard = dict[str, float | bool | str]


def require_process_line(line: str) -> None:
    if not PROCESS_LINE.fullmatch(line) or ">" not in line:
        raise InputError(
            f"config, madgraph: {line!r} is not a leading-order process line. Give what follows "
            "`generate`, such as 'mu+ mu- > a a z NP<=1, z > e+ e-'."
        )


def import_commands(model: str) -> list[str]:
    return [
        "set auto_update 0 --no_save",
        "set automatic_html_opening False --no_save",
        "set auto_convert_model True --no_save",
        f"import model {model}",
    ]


def generate_commands(processes: Sequence[str]) -> list[str]:
    for line in processes:
        require_process_line(line)
    return [f"generate {processes[0]}", *(f"add process {line}" for line in processes[1:])]


def process_card(model: str, processes: Sequence[str], folder: str) -> str:
    commands = [*import_commands(model), *generate_commands(processes)]
    return "\n".join([*commands, f"output madevent {folder} -nojpeg"]) + "\n"


def lepton_beam_entries(beams: Beams) -> RunCard:
    """The run card's entries for these beams. MadGraph lets only electrons radiate."""
    entries: RunCard = {"lpp1": 0, "lpp2": 0}
    for beam, polarisation in enumerate(beams.polarisations, start=1):
        if polarisation:
            entries[f"polbeam{beam}"] = round(100 * polarisation, 6)
    if radiation := beams.radiation:
        # Its density has another alpha, and by default the scale of each event. This scale gives
        # it the same exponent as ours.
        logarithm = 1 + math.pi * radiation.exponent / RADIATION_ALPHA
        scale_gev = round(radiation.lepton_mass_gev * math.exp(logarithm / 2), 3)
        entries |= {"pdlabel": "isronlyll", "fixed_fac_scale": True}
        for beam, code in enumerate(beams.codes, start=1):
            entries |= {f"lpp{beam}": 3 if code > 0 else -3, f"dsqrt_q2fact{beam}": scale_gev}
    return entries


def edit_run_card(card: str, settings: Mapping[str, object]) -> str:
    """Settings that the card hides are added at its end."""
    for name, value in settings.items():
        if not NAME.fullmatch(name) or not RUN_CARD_VALUE.fullmatch(str(value)):
            raise InputError(
                f"config, madgraph.run_card: {name!r}: {value!r} is no setting of a run card. "
                "Give a name and a number, a word or true or false."
            )
        entry = re.compile(rf"^[^#!\n]*=\s*{name}[ \t]*(!.*)?$", re.MULTILINE | re.IGNORECASE)
        card, found = entry.subn(f" {value} = {name}", card)
        card += "" if found else f"\n {value} = {name}\n"
    return card


class ParameterCard:
    """A param_card.dat whose free parameters are known by name, in any letter case."""

    def __init__(self, text: str) -> None:
        self._lines = text.splitlines()
        self._entries: dict[str, tuple[int, str, re.Match[str]]] = {}
        block = ""
        for index, line in enumerate(self._lines):
            if line.lower().lstrip().startswith("block"):
                block = line.lower().split()[1]
            elif block != "qnumbers" and (entry := PARAMETER_LINE.fullmatch(line)):
                name = entry["name"].lower()
                self._entries[name] = index, "decay" if entry["decay"] else block, entry

    def __contains__(self, name: str) -> bool:
        return name.lower() in self._entries

    def value(self, name: str) -> float:
        return float(self._find(name)[2]["value"])

    def text(self, values: Mapping[str, float]) -> str:
        lines = self._lines.copy()
        for name, value in values.items():
            index, _, entry = self._find(name)
            lines[index] = f"{entry['start']}{value:.9e} # {entry['name']}"
        return "\n".join(lines) + "\n"

    def set_command(self, name: str, value: float) -> str:
        _, block, entry = self._find(name)
        return f"set param_card {block} {entry['code'].strip()} {value:.9e}"

    def require_no_stray_coefficients(
        self, scanned: Collection[str], given: Collection[str]
    ) -> None:
        """A neighbour of the coefficients that SM vertices hold may or may not belong at zero."""
        blocks = {self._find(name)[1] for name in scanned}
        known = {name.lower() for name in [*scanned, *given]}
        stray = [
            entry["name"]
            for name, (_, block, entry) in self._entries.items()
            if block in blocks and name not in known and float(entry["value"])
        ]
        if stray:
            zeros = ", ".join(f"{name}: 0" for name in stray)
            raise InputError(
                "Beside the scanned coefficients, the model has others that are not zero by "
                f"default. State their values, as in madgraph.parameters: {{{zeros}}}."
            )

    def _find(self, name: str) -> tuple[int, str, re.Match[str]]:
        if name.lower() not in self._entries:
            close = difflib.get_close_matches(name.lower(), self._entries, 8, cutoff=0)
            raise InputError(
                f"The model has no free parameter {name!r}; the nearest are {', '.join(close)}. "
                "Correct the operators, madgraph.coefficients or madgraph.parameters, or give a "
                "madgraph.model_path and restriction that have the parameter."
            )
        return self._entries[name.lower()]


def weight_id(index: int) -> str:
    return f"point{index}"


def reweight_card(card: ParameterCard, points: Sequence[Mapping[str, float]]) -> str:
    # The operators fill helicities that are empty in the SM, so the ratio of matrix elements must
    # be that of their sums over helicities, not that at the event's own helicity.
    commands = ["change helicity False"]
    for index, point in enumerate(points):
        commands.append(f"launch --rwgt_name={weight_id(index)}")
        commands += [card.set_command(name, value) for name, value in point.items()]
    return "\n".join(commands) + "\n"
