"""Which columns of a user's table hold the particles, and which describe a whole event."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass

from offaxis.events.readers.choice import choose_particles
from offaxis.events.readers.conventions import Convention, conventions_of, translated
from offaxis.events.readers.names import (
    DIRECTIONAL,
    EVENT_COLUMNS,
    NOT_TRACKS,
    Group,
    parse,
    unit_in,
)
from offaxis.events.readers.rows import Table
from offaxis.events.readers.source import Source, listing
from offaxis.events.table import NAMED_WEIGHT_PREFIX


@dataclass(frozen=True)
class Layout:
    groups: list[Group]
    per_event: dict[str, str]  # event, run, weight and named weights
    kept: dict[str, str]  # the further columns that were asked for
    weight_ratios: str | None
    conventions: list[Convention]
    one_row_a_particle: bool

    @property
    def names(self) -> list[str]:
        names = [name for group in self.groups for name in group.columns.values()]
        names += [*self.per_event.values(), *self.kept.values()]
        if self.weight_ratios:
            names.append(self.weight_ratios)
        return list(dict.fromkeys(names))


def names_momentum(source: Source, name: str) -> bool:
    """Whether a cell looks like part of a table's header."""
    mapped = any(_original(user, [name]) for user in source.columns.values())
    parsed = parse(translated(name, conventions_of([name])))
    return mapped or (parsed is not None and parsed.quantity in DIRECTIONAL - {"p", "theta"})


def holds_momenta(source: Source, names: Sequence[str]) -> bool:
    """Whether a tree with these columns could be the one to read."""
    if mapped := [user for ours, user in source.columns.items() if ours != "unit"]:
        return all(_original(user, names) for user in mapped)
    conventions = conventions_of(names)
    groups: dict[tuple[str, ...], Group] = {}
    for name in names:
        if parsed := parse(translated(name, conventions)):
            groups.setdefault(parsed.label, Group(parsed.label)).columns[parsed.quantity] = name
    return any(group.coordinates for group in groups.values())


def find_layout(source: Source, table: Table) -> Layout:
    conventions = conventions_of(table.names)
    groups, per_event = _sort_columns(source, table, conventions)
    chosen = choose_particles(source, table, groups, conventions)
    _adopt_unlabelled(chosen, groups, table.lists)
    for group in chosen:
        unused = DIRECTIONAL - set(group.coordinates)
        if group.kind in ("jet", "missing"):
            unused |= {"charge", "pid"}
        if source.needs or not any(other.kind == "electron" for other in chosen):
            unused.add("overlap")
        group.columns = {key: name for key, name in group.columns.items() if key not in unused}
    first = chosen[0]
    long = len(chosen) == 1 and first.number is None and not first.is_list
    if long and "event" not in per_event:
        raise source.error(
            "each row holds one particle, and no column `event` says which rows belong together. "
            f"Add one, or name it with `columns`. The columns are: {listing(table.names)}."
        )
    ratios = [x.weight_ratios for x in conventions if x.weight_ratios in table.lists]
    kept = kept_columns(source, table)
    layout = Layout(chosen, per_event, kept, next(iter(ratios), None), conventions, long)
    _report_unused_charges(source, groups, layout)
    return layout


def kept_columns(source: Source, table: Table) -> dict[str, str]:
    """The file's own name for each further column that was asked for."""
    kept = {}
    for wanted in source.keep:
        same = [name for name in table.names if name.strip().lower() == wanted.lower()]
        if not same:
            numeric = [name for name in table.names if name not in table.texts]
            raise source.error(
                f"a cut names '{wanted}', which is neither an object nor a column. "
                f"The columns are: {listing(numeric)}."
            )
        kept[wanted] = wanted if wanted in same else same[0]
    return kept


def _sort_columns(
    source: Source, table: Table, conventions: Sequence[Convention]
) -> tuple[list[Group], dict[str, str]]:
    """The groups, and the columns that describe a whole event."""
    renamed = _renamed(source, table.names)
    groups: dict[tuple[str, ...], Group] = {}
    per_event: dict[str, str] = {}
    for name in sorted(table.names, key=lambda name: name not in renamed):
        if name.startswith("n") and name[1:] in table.lists:
            continue  # the length of a list
        ours = renamed.get(name) or translated(name.strip(), conventions)
        if named := re.fullmatch(r"weight[:_](.+)", ours, re.IGNORECASE):
            slot, key, matters = per_event, NAMED_WEIGHT_PREFIX + named[1], True
        elif key := EVENT_COLUMNS.get(re.sub(r"[\W_]", "", ours.lower()), ""):
            slot, matters = per_event, key == "weight"
        elif parsed := parse(ours):
            key = parsed.quantity
            group = groups.setdefault(parsed.label, Group(parsed.label))
            group.mapped |= name in renamed and key in DIRECTIONAL
            if key not in group.columns and (unit := parsed.unit or unit_in(name)):
                group.units[key] = unit
            slot, matters = group.columns, bool(group.kind) and key not in ("id", "type")
        else:
            continue
        is_header = key in ("event", "run") and ours != name.strip()  # a list of one in each event
        if slot is per_event and name in table.lists and not is_header:
            continue
        if key in ("run", "id", "type") and name in table.texts:
            continue
        if key not in slot:
            slot[key] = name
        elif slot[key] not in renamed and matters:
            raise source.error(
                f"both '{slot[key]}' and '{name}' could be the column for {key}. "
                "Remove one, or choose with `columns`."
            )
    for group in groups.values():
        if group.mapped:
            _follow_mapping(source, group, list(groups.values()), renamed, conventions)
        group.is_list = bool(group.columns) and group.name in table.lists
    return [group for group in groups.values() if group.columns], per_event


def _follow_mapping(
    source: Source,
    group: Group,
    groups: Sequence[Group],
    renamed: dict[str, str],
    conventions: Sequence[Convention],
) -> None:
    """Mapped momenta take along the charge, code and mass that go with their own names."""
    mapped = {key: name for key, name in group.columns.items() if name in renamed}
    if Group(group.label, mapped).coordinates:
        others = {key: name for key, name in group.columns.items() if key not in DIRECTIONAL}
        group.columns = others | mapped
    momentum = translated(next(x for key, x in mapped.items() if key in DIRECTIONAL), conventions)
    parsed = parse(momentum)
    letters = re.sub(r"[^a-z]", "", momentum.lower())
    numbers = re.findall(r"\d+", momentum)

    def is_its_own(other: Group) -> bool:
        if parsed and parsed.quantity in DIRECTIONAL:
            return other.label == parsed.label
        same_numbers = [token for token in other.label if token.isdigit()] == numbers
        return bool(other.word) and letters.startswith(other.word) and same_numbers

    origins = [other for other in groups if other is not group and is_its_own(other)]
    for origin in sorted(origins, key=lambda other: len(other.word)):
        for key, name in origin.columns.items():
            if key not in mapped and key not in DIRECTIONAL and name not in renamed:
                group.columns[key] = name
                if key in origin.units:
                    group.units[key] = origin.units[key]
    if parsed and group.kind == "track":
        original = Group(parsed.label)
        kind, charge = (original.kind, original.charge) if original.kind else original.hint
        group.charge = group.charge or charge
        if kind and not source.particle:
            group.kind = kind


def _adopt_unlabelled(
    chosen: Sequence[Group], groups: Sequence[Group], lists: Collection[str]
) -> None:
    """`Q1` goes with `mu1_pt`, and a list `sign` with `track_pt`, if no other could own it."""
    tracks = [group for group in chosen if group.kind not in NOT_TRACKS]
    for stray in [group for group in groups if not group.word and group not in chosen]:
        owners = [group for group in tracks if stray.number in (None, group.number)]
        for key in {"charge", "pid"} & set(stray.columns):
            if len(owners) == 1 and (stray.columns[key] in lists) == owners[0].is_list:
                owners[0].columns.setdefault(key, stray.columns[key])


def _report_unused_charges(source: Source, groups: Sequence[Group], layout: Layout) -> None:
    tracks = [group for group in layout.groups if group.kind not in NOT_TRACKS]
    if any(not group.charge and not {"charge", "pid"} & set(group.columns) for group in tracks):
        for group in groups:
            name = group.columns.get("charge")
            if name and name not in layout.names and not group.coordinates:
                source.ignore(name, "a charge of no particle; map it with `columns` if it has one")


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
        if not (parse(ours) or ours.lower().startswith(("event", "run", "weight"))):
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
