"""Which columns of a user's table hold which particle, judged by their names.

A name is a quantity and a label, in either order and any case: `px1`, `mu2_pt`, `Muon_pt`.
The columns that share a label form a group. A group is one particle, or a list of them.
"""

import logging
import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field

from offaxis.events.readers.source import Source, listing
from offaxis.events.table import NAMED_WEIGHT_PREFIX


def _aliases(**spellings: str) -> dict[str, str]:
    return {alias: name for name, text in spellings.items() for alias in [name, *text.split()]}


QUANTITIES = _aliases(
    px="", py="", pz="", pt="", eta="", phi="", theta="", p="", status="",
    energy="e pe", mass="m", charge="q ch", pid="pdg pdgid",
)  # fmt: skip
KIND_WORDS = _aliases(
    photon="gamma gam pho ph", electron="e el ele elec", muon="mu", tau="", pion="pi", kaon="k",
    proton="", jet="j", missing="met missinget", track="trk lepton lep l particle part p",
)  # fmt: skip
EVENT_COLUMNS = _aliases(
    event="evt eventid evtid eventnumber eventnum eventno evtnum ievent entry",
    run="runnumber",
    weight="weights wgt w eventweight evtweight genweight mcweight",
)
COORDINATES = (("px", "py", "pz"), ("pt", "eta", "phi"), ("pt", "phi", "pz"), ("p", "theta", "phi"))
GEV_PER_UNIT = {"mev": 1e-3, "gev": 1.0, "tev": 1e3}
UNIT = re.compile(r"[\s_(\[/]+([mgt]ev|rad|deg)(/c\^?[2²]?)?[)\]]?$")
SIDE = re.compile(r"^(sub)*lead(ing)?|(plus|minus|pos|neg|[pmn+-]|(?<=...)s)$")
# A NanoAOD file holds all of these, and one track may appear in several.
OVERLAPPING = {"photon", "electron", "muon", "tau", "jet", "missing"}


@dataclass
class Group:
    word: str  # the label without its number
    number: int | None
    columns: dict[str, str] = field(default_factory=dict)  # by quantity
    units: dict[str, str] = field(default_factory=dict)
    mapped: bool = False

    @property
    def family(self) -> tuple[str, bool]:
        """Shared by the groups that differ only in their number."""
        return self.word, self.number is not None

    @property
    def kind(self) -> str | None:
        """What the label says: a kind, `track` for any particle, or nothing."""
        return KIND_WORDS.get(self.word or "track") or KIND_WORDS.get(SIDE.sub("", self.word))

    @property
    def coordinates(self) -> tuple[str, ...]:
        choices = [("pt", "phi"), ("px", "py")] if self.kind == "missing" else COORDINATES
        return next((names for names in choices if set(names) <= set(self.columns)), ())


@dataclass(frozen=True)
class Layout:
    groups: list[Group]
    per_event: dict[str, str]  # event, run, weight and named weights
    one_row_a_particle: bool

    @property
    def names(self) -> list[str]:
        of_particles = [name for group in self.groups for name in group.columns.values()]
        return list(dict.fromkeys([*of_particles, *self.per_event.values()]))


def names_momentum(source: Source, name: str) -> bool:
    """Whether a cell looks like part of a table's header."""
    mapped = any(_original(user, [name]) for user in source.columns.values())
    parsed = _parse(name)
    return mapped or (parsed is not None and parsed[0] in ("px", "py", "pz", "pt", "eta", "phi"))


def find_layout(source: Source, names: Sequence[str], lists: Collection[str] = ()) -> Layout:
    """Make sense of a table's column names; those in `lists` hold a list in each row."""
    groups, per_event = _sort_columns(source, names, lists)
    chosen = _choose(source, groups, names, lists)
    for group in chosen:
        unused = {name for names in COORDINATES for name in names} - set(group.coordinates)
        unused |= {"charge"} if group.kind in ("jet", "missing") else set()
        group.columns = {key: name for key, name in group.columns.items() if key not in unused}
    first = chosen[0]
    long = len(chosen) == 1 and first.number is None and _momentum_column(first) not in lists
    if long and "event" not in per_event:
        raise source.error(
            "each row holds one particle, and no column `event` says which rows belong together. "
            f"Add one, or name it with `columns`. The columns are: {listing(names)}."
        )
    if not long:
        per_event.pop("run", None)
    return Layout(chosen, per_event, long)


def _sort_columns(
    source: Source, names: Sequence[str], lists: Collection[str]
) -> tuple[list[Group], dict[str, str]]:
    """The groups, and the columns that describe a whole event."""
    renamed = _renamed(source, names)
    groups: dict[tuple[str, ...], Group] = {}
    per_event: dict[str, str] = {}
    for name in sorted(names, key=lambda name: name not in renamed):
        ours = renamed.get(name, name).strip()
        if named := re.fullmatch(r"weight[:_](.+)", ours, re.IGNORECASE):
            slot, key, matters = per_event, NAMED_WEIGHT_PREFIX + named[1], True
        elif key := EVENT_COLUMNS.get(re.sub(r"[\W_]", "", ours.lower()), ""):
            slot, matters = per_event, key == "weight"
        elif parsed := _parse(ours):
            key, label, unit = parsed
            word = "".join(token for token in label if not token.isdigit())
            number = next((int(token) for token in label if token.isdigit()), None)
            group = groups.setdefault(label, Group(word, number))
            group.mapped |= name in renamed and key not in ("charge", "pid", "mass", "energy")
            group.units.setdefault(key, unit or _unit(name) or _default_unit(source, key))
            slot, matters = group.columns, bool(group.kind)
        else:
            continue
        if slot is per_event and name in lists:
            continue
        if key not in slot:
            slot[key] = name
        elif slot[key] not in renamed and matters:
            raise source.error(
                f"both '{slot[key]}' and '{name}' could be the column for {key}. "
                "Remove one, or choose with `columns`."
            )
    return list(groups.values()), per_event


def _momentum_column(group: Group) -> str:
    return group.columns[group.coordinates[0]]


def _unit(name: str) -> str:
    found = UNIT.search(name.strip().lower())
    return found[1] if found else ""


def _default_unit(source: Source, quantity: str) -> str:
    unit = source.columns.get("unit", "GeV")
    if unit.lower() not in GEV_PER_UNIT:
        raise source.error(f"`columns.unit` is '{unit}'. Use MeV, GeV or TeV.")
    return unit.lower() if quantity in ("px", "py", "pz", "pt", "p", "energy", "mass") else ""


def _parse(name: str) -> tuple[str, tuple[str, ...], str] | None:
    """A name's quantity, label and unit."""
    text = UNIT.sub("", name.strip().lower())
    text = re.sub(r"pdg[_ ]id", "pdgid", text)
    text = re.sub(r"(?<![a-z])p(\d*)_?([xyzt])(?![a-z])", r"p\2 \1", text)  # p_x, p1x
    text = re.sub(r"^([a-z]{2,}?)(p[xyzt]|phi|charge)(?![a-z])", r"\1 \2", text)  # muPt
    text = re.sub(rf"^({'|'.join(KIND_WORDS)})(eta|mass)(?![a-z])", r"\1 \2", text)
    tokens = re.findall(r"[a-z]+(?:[+-](?![a-z\d]))?|\d+", text)
    places = [index for index, token in enumerate(tokens) if token in QUANTITIES]
    if not places:
        return None
    # In `e1_pt` and `pt_e1` alike, the single letter is the label.
    place = max(places, key=lambda index: (len(tokens[index]) > 1, index))
    return QUANTITIES[tokens[place]], (*tokens[:place], *tokens[place + 1 :]), _unit(name)


def _original(user: str, names: Sequence[str]) -> dict[str, str]:
    """The column that the user means, or else the numbered ones, each with its number."""
    exact = [name for name in names if name.strip().lower() == user.strip().lower()]
    if exact:
        return {user if user in exact else exact[0]: ""}
    numbered = re.compile(re.escape(user.strip()) + r"_?(\d+)", re.IGNORECASE)
    return {name: found[1] for name in names if (found := numbered.fullmatch(name.strip()))}


def _renamed(source: Source, names: Sequence[str]) -> dict[str, str]:
    renamed: dict[str, str] = {}
    for ours, user in source.columns.items():
        if ours == "unit":
            continue
        if not (_parse(ours) or ours.lower().startswith(("event", "run", "weight"))):
            raise source.error(
                f"`columns` maps '{ours}', which is none of our names. Write ours first, as in "
                "{px1: YOUR_NAME}; docs/samples.md lists them."
            )
        if not (found := _original(user, names)):
            raise source.error(
                f"`columns` names '{user}', which is not there. The columns are: {listing(names)}."
            )
        renamed |= {name: ours + number for name, number in found.items()}
    return renamed


def _choose(
    source: Source, groups: list[Group], names: Sequence[str], lists: Collection[str]
) -> list[Group]:
    """The groups that are particles, rather than their sums, their truth or their duplicates."""
    complete = [group for group in groups if group.coordinates]
    if mapped := {group.family for group in groups if group.mapped}:
        chosen = [group for group in complete if group.family in mapped]
    else:
        chosen = _by_label(source, complete, lists)
    for family in {group.family for group in chosen} | mapped:
        _require_whole(source, [group for group in groups if group.family == family])
    if not chosen:
        raise source.error(
            "found no momenta. Name the columns like px1, py1, pz1 or Muon_pt, Muon_eta, "
            f"Muon_phi, or map them with `columns`. The columns are: {listing(names)}."
        )
    if skipped := [_momentum_column(group) for group in complete if group not in chosen]:
        logging.getLogger("offaxis").info("not read as particles: %s", listing(skipped))
    return chosen


def _require_whole(source: Source, family: list[Group]) -> None:
    """Numbered particles follow on from each other; a lone pt12 is that of a pair."""
    numbers = sorted(group.number or 0 for group in family if group.coordinates)
    for group in family:
        columns = listing(list(group.columns.values()))
        follows = not numbers or (group.number or 0) <= numbers[0] + len(numbers)
        if not group.coordinates and follows and {"px", "py", "pz", "pt"} & set(group.columns):
            raise source.error(
                f"the particle with the columns {columns} lacks part of its momentum. "
                "Give px, py and pz, or pt, eta and phi."
            )
        if group.coordinates and not follows:
            raise source.error(
                f"{columns} may be a particle or a sum of particles, as the numbers have a gap. "
                "Number the particles in a row, and give sums a label, as in pair_px."
            )


def _by_label(source: Source, groups: list[Group], lists: Collection[str]) -> list[Group]:
    listed = [group for group in groups if _momentum_column(group) in lists]
    labelled = [group for group in groups if any(group.family) or group in listed]
    groups = labelled or groups  # beside px1 and px2, a plain px is their sum
    known = [group for group in groups if group.kind]
    kinds = {group.kind for group in known if group in listed}
    if source.particle in kinds:
        unwanted = OVERLAPPING - {source.particle, *source.needs} | {"track"}
        return [group for group in known if group.kind not in unwanted]
    rivals = known if "track" in kinds else [] if known else groups
    if len({group.word for group in rivals if group.kind != "missing"}) > 1:
        raise source.error(
            f"cannot tell which of {listing([_momentum_column(group) for group in rivals])} are "
            "the particles to read. Choose with `columns`, as in {pt: NAME, eta: NAME, phi: NAME}."
        )
    return known or groups
