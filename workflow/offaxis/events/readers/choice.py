"""Which sets of momenta are particles, rather than their parents, their truth or their duplicates.

Every set that is not read is named, with the reason, in the file's `ignored`.
"""

from collections.abc import Sequence

import numpy as np

from offaxis.arrays import Array
from offaxis.events.readers.conventions import Convention
from offaxis.events.readers.names import NOT_TRACKS, Group
from offaxis.events.readers.relatives import find_duplicate, find_products
from offaxis.events.readers.rows import Rows, Table
from offaxis.events.readers.source import Source, listing
from offaxis.events.readers.values import in_radians, is_padding, momenta_of
from offaxis.events.species import SEEN_CODES, is_short_lived

# A NanoAOD file holds all of these, and one track may appear in several.
OVERLAPPING = {"electron", "muon", "tau", "jet", "missing"}
MAPPING = "Choose with `columns`, as in {pt: NAME, eta: NAME, phi: NAME}."


def choose_particles(
    source: Source, table: Table, groups: list[Group], conventions: Sequence[Convention]
) -> list[Group]:
    complete = [group for group in groups if group.coordinates]
    if mapped := {group.family for group in groups if group.mapped}:
        chosen = [group for group in complete if group.family in mapped]
        _drop(source, complete, chosen, "`columns` names other momenta")
    else:
        chosen = _without_truth(source, complete)
        chosen = _one_collection(source, chosen, conventions)
    _recognise_codes(table, chosen)
    if not mapped:
        lists = _among_lists(source, [group for group in chosen if group.is_list])
        singles = [group for group in chosen if not group.is_list]
        kept = lists + _among_singles(source, table, singles, beside=lists)
        chosen = _by_particle(source, [group for group in chosen if group in kept])
    for family in {group.family for group in chosen} | mapped:
        _require_whole(source, [group for group in groups if group.family == family])
    for group in groups:
        is_track = group.word and group.kind not in (None, *NOT_TRACKS)
        if is_track and not group.coordinates and {"px", "pt"} & set(group.columns):
            source.ignore(group.name, "part of its momentum is missing")
    if not chosen:
        raise source.error(
            "found no momenta. Name the columns like px1, py1, pz1 or Muon_pt, Muon_eta, "
            f"Muon_phi, or map them with `columns`. The columns are: {listing(table.names)}."
        )
    return _in_order(chosen, table.names)


def _drop(source: Source, groups: Sequence[Group], kept: list[Group], reason: str) -> list[Group]:
    for group in groups:
        if group not in kept:
            source.ignore(group.name, reason)
    return kept


def _without_truth(source: Source, groups: list[Group]) -> list[Group]:
    measured = [group for group in groups if not group.is_truth]
    return _drop(source, groups, measured or groups, "the simulation's truth")


def _one_collection(
    source: Source, groups: list[Group], conventions: Sequence[Convention]
) -> list[Group]:
    for name in [name for convention in conventions for name in convention.collections]:
        if whole := [group for group in groups if group.word == name.lower()]:
            whole[0].kind = "track"
            return _drop(source, groups, whole[:1], f"{name} holds the whole event")
    return groups


def _recognise_codes(table: Table, groups: Sequence[Group]) -> None:
    """A column `id` or `type` is kept if it holds PDG codes, and not an index or a flag."""
    unsure = [(group, key) for group in groups for key in ("id", "type") if key in group.columns]
    if not unsure:
        return
    sample = table.sample([group.columns[key] for group, key in unsure])
    for group, key in unsure:
        name = group.columns.pop(key)
        values = sample.values[name].astype(np.float64)
        codes = np.abs(values[np.isfinite(values) & (values != 0) & (values != -999)])
        # One hadron in every row is a parent.
        is_one_hadron = len(codes) and not np.ptp(codes) and codes[0] > 20 and not group.is_list
        are_codes = len(codes) and np.isin(codes, SEEN_CODES).mean() > 0.5
        if (are_codes or is_one_hadron) and "pid" not in group.columns:
            is_signed = key == "id" or (values < 0).any()
            group.columns["pid" if is_signed else "unsigned_pid"] = name


def _among_lists(source: Source, groups: list[Group]) -> list[Group]:
    """`goodMuon` counts only where no label is plainly that of a track, as `Muon` is."""
    stated = {group.kind for group in groups if group.kind}
    if stated <= set(NOT_TRACKS):
        hinted = [group for group in groups if not group.kind and group.hint[0] not in stated]
        for group in hinted:
            group.kind, group.charge = group.hint
        for kind in {group.kind for group in hinted if group.kind}:
            _require_one_family(source, [x for x in hinted if x.kind == kind and not x.charge])
    if not any(group.kind for group in groups):
        return _as_tracks(source, groups)
    known = [group for group in groups if group.kind]
    return _drop(source, groups, known, "not among the usual collections; `columns` can choose it")


def _as_tracks(source: Source, groups: list[Group]) -> list[Group]:
    """A table's only momenta, whatever their label."""
    _require_one_family(source, groups)
    for group in groups:
        group.kind = "track"
    return groups


def _by_particle(source: Source, groups: list[Group]) -> list[Group]:
    """Of collections that may hold the same track, those that were asked for."""
    listed = [group for group in groups if group.is_list]
    kinds = {group.kind for group in listed}
    asked = {*source.kinds, *source.needs}
    if source.kinds and set(source.kinds) <= kinds:
        unwanted = OVERLAPPING - asked | {"track"}
        wanted = [group for group in groups if group.kind not in unwanted]
        return _drop(source, groups, wanted, f"`particle` is {', '.join(source.kinds)}")
    if "tau" not in asked and kinds & {"electron", "muon", "track"}:
        wanted = [group for group in groups if not (group.is_list and group.kind == "tau")]
        groups = _drop(source, groups, wanted, "reconstructed taus repeat other particles")
    if "track" in kinds:
        tracks = [group for group in groups if group.kind not in NOT_TRACKS]
        _require_one_family(source, [group for group in tracks if not group.charge])
    return groups


def _require_one_family(source: Source, rivals: Sequence[Group]) -> None:
    if len({group.word for group in rivals}) > 1:
        raise source.error(
            f"cannot tell which of {listing([group.name for group in rivals])} are "
            f"the particles to read. {MAPPING}"
        )


def _among_singles(
    source: Source, table: Table, groups: list[Group], beside: Sequence[Group]
) -> list[Group]:
    """Of the groups that hold one particle a row, those that are not made of others."""
    if beside or any(any(group.family) for group in groups):
        labelled = [group for group in groups if any(group.family)]
        groups = _drop(source, groups, labelled, "the sum of the event's particles")
    if beside:
        known = [group for group in groups if group.kind]
        return _drop(source, groups, known, "its label names no particle")
    others = [group for group in groups if group.kind in ("jet", "missing")]
    groups = [group for group in groups if group not in others]
    if len(groups) < 2 or (len({group.family for group in groups}) == 1 and groups[0].kind):
        for group in groups:
            group.kind = group.kind or group.hint[0] or "track"
        return groups + others
    sample = table.sample([name for group in groups for name in _telling_columns(group)])
    groups, products = _without_relatives(source, sample, groups)
    for group in groups:
        _identify(group, sample, groups, is_product=group in products)
    if not any(group.kind for group in groups):
        return _as_tracks(source, groups) + others
    known = [group for group in groups if group.kind]
    reason = "not known to be a track; give it a charge or a PDG code if it is one"
    return _drop(source, groups, known, reason) + others


def _telling_columns(group: Group) -> list[str]:
    keys = (*group.coordinates, "pid", "unsigned_pid", "charge", "mass")
    return [group.columns[key] for key in keys if key in group.columns]


def _typical(group: Group, sample: Rows, *keys: str) -> float | None:
    """The median size of the first of the quantities that the group has."""
    for key in keys:
        if key in group.columns:
            sizes = np.abs(sample.values[group.columns[key]].astype(np.float64))
            sizes = np.sort(sizes[np.isfinite(sizes)])
            return float(sizes[len(sizes) // 2]) if len(sizes) else None
    return None


def _without_relatives(
    source: Source, sample: Rows, groups: list[Group]
) -> tuple[list[Group], list[Group]]:
    """The groups that are neither parents nor copies, and those that some parent decays to."""
    momenta = {group: _sampled_momenta(group, sample) for group in groups}
    for group in sorted(groups, key=lambda group: (bool(group.kind), -len(group.word))):
        rest = {other: p for other, p in momenta.items() if other.family != group.family}
        if original := find_duplicate(momenta[group], rest):
            source.ignore(group.name, f"a copy of {original.name}")
            del momenta[group]
    codes = {group: _typical(group, sample, "pid", "unsigned_pid") for group in momenta}
    decayed = [x for x, code in codes.items() if code and is_short_lived(np.array([int(code)]))[0]]
    chosen, products = [], []
    for group in momenta:
        rest = {other: p for other, p in momenta.items() if other not in (group, *decayed)}
        if parts := find_products(momenta[group], rest, strict=bool(group.kind)):
            source.ignore(group.name, f"a parent, the sum of {listing([x.name for x in parts])}")
            products += parts
        elif group in decayed and not source.needs:
            source.ignore(group.name, f"PDG code {codes[group]:.0f} decays before it is seen")
        else:
            chosen.append(group)
    return chosen, products


def _sampled_momenta(group: Group, sample: Rows) -> Array:
    values = {key: sample.values[group.columns[key]].astype(float) for key in group.coordinates}
    values = in_radians(group, values)
    momenta = momenta_of(group.coordinates, values)
    momenta[is_padding(group, values)] = np.nan
    return momenta


def _identify(group: Group, sample: Rows, groups: Sequence[Group], is_product: bool) -> None:
    """Settle the kind of a group whose label alone leaves it open."""
    has_code = bool(_typical(group, sample, "pid", "unsigned_pid"))
    charge = _typical(group, sample, "charge")
    is_alone = sum(other.word == group.word for other in groups) == 1
    if group.label in (("pi", "0"), ("k", "0")) and is_alone and not (has_code or charge):
        group.kind = None
    elif group.label == ("p",) and any(other.kind in ("pion", "kaon") for other in groups):
        group.kind = "proton"
    elif group.kind is None:
        is_neutral = charge == 0 or "0" in group.label[-1:]
        if group.hint[0] and (group.hint[0] in NOT_TRACKS or not is_neutral or not is_alone):
            group.kind, group.charge = group.hint
        elif has_code or charge or (is_product and not (is_neutral and is_alone)):
            group.kind = "track"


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


def _in_order(groups: list[Group], names: Sequence[str]) -> list[Group]:
    """As in the file, but each family by its numbers. A list in `particle` follows this order."""
    in_file = sorted(groups, key=lambda group: names.index(group.name))
    by_number = {
        family: sorted((x for x in groups if x.family == family), key=lambda x: x.number or 0)
        for family in {group.family for group in groups}
    }
    return [by_number[group.family].pop(0) for group in in_file]
