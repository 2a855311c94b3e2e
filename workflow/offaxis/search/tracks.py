"""Features of few-track events that do not depend on the order of the tracks."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from offaxis.arrays import Array
from offaxis.config.search import Tags
from offaxis.events.kinematics import invariant_mass, to_rest_frame
from offaxis.events.table import Events
from offaxis.search import topology as topo

MASSES = ("mass_gev", "mass_difference_gev", "pair_mass_gev", "recoil_mass_gev")
LOGARITHMIC = (
    *MASSES,
    "lightest_pair_gev",
    "heaviest_pair_gev",
    "pt_gev",
    "hardest_pt_over_mass",
    "softest_pt_over_mass",
)
FEATURES = (
    *LOGARITHMIC,
    "rapidity",
    "smallest_angle_rad",
    "largest_angle_rad",
    "abs_cos_theta_star",
    "tracks",
    "leptons",
    "abs_charge",
)
TAG_CODES = 100  # a channel is topology * TAG_CODES + tag


@dataclass(frozen=True)
class Described:
    """Events of two or more tracks.

    An event's *pair* is the opposite-sign lepton pair nearest a tag state if one is in its window,
    and else the heaviest pair, opposite-sign leptons first. The mass difference is M - m(pair), and
    the recoil mass is that of the other tracks.
    """

    features: Array  # (events, FEATURES)
    topology: Array
    tag: Array  # 0 for none; else 1 + 2 * (index of the state) + (kind of the leptons)

    def __len__(self) -> int:
        return len(self.tag)

    def __getitem__(self, rows: Array) -> Described:
        return Described(self.features[rows], self.topology[rows], self.tag[rows])

    def column(self, name: str) -> Array:
        return self.features[:, FEATURES.index(name)]

    @property
    def channel(self) -> Array:
        return self.topology * TAG_CODES + self.tag

    def model_inputs(self) -> Array:
        """The features, with logarithms of those that span decades."""
        inputs = self.features.copy()
        inputs[:, : len(LOGARITHMIC)] = np.log(np.maximum(inputs[:, : len(LOGARITHMIC)], 0) + 0.01)
        return inputs


def tag_state(tag: int, tags: Tags) -> tuple[str, float, int]:
    """The name and mass of a tag's state, and the kind of its leptons."""
    index, kind = divmod(tag - 1, topo.LEPTON_KINDS)
    name, mass_gev = sorted(tags.states.items())[index]
    return name, mass_gev, kind


def nearest_tag(pair_masses_gev: Array, kinds: Array, tags: Tags) -> tuple[Array, Array]:
    """Each event's tag, and the pair that gives it. Masses are (pairs, events), NaN for hadrons."""
    events = np.arange(pair_masses_gev.shape[1])
    tag, pair = np.zeros((2, len(events)), np.int64)
    nearest = np.full(len(events), tags.window)
    for index, (_, state_gev) in enumerate(sorted(tags.states.items())):
        distances = abs(pair_masses_gev / state_gev - 1)
        distances = np.fmin(distances, np.inf)
        closer = np.flatnonzero(distances.min(axis=0) < nearest)
        pair[closer] = distances[:, closer].argmin(axis=0)
        nearest[closer] = distances[pair[closer], closer]
        tag[closer] = 1 + topo.LEPTON_KINDS * index + kinds[pair[closer], closer]
    return tag, pair


def channel_name(channel: int, tags: Tags) -> str:
    """Such as `2mu 2pi Q=0 with J/psi->2mu`."""
    topology, tag = divmod(channel, TAG_CODES)
    if not tag:
        return topo.topology_name(topology)
    state, _, kind = tag_state(tag, tags)
    return f"{topo.topology_name(topology)} with {state}->2{topo.KIND_NAMES[kind]}"


def groups(codes: Array) -> Iterator[tuple[int, Array]]:
    """Each distinct code, and the rows that have it."""
    order = np.argsort(codes, kind="stable")
    for rows in np.split(order, np.flatnonzero(np.diff(codes[order])) + 1):
        if len(rows):
            yield int(codes[rows[0]]), rows


def event_masses_gev(tracks: Events) -> Array:
    sums = [np.bincount(tracks.event_index, x, len(tracks)) for x in tracks.four_momenta_gev.T]
    return invariant_mass(np.array(sums))


def describe(tracks: Events, tags: Tags) -> Described:
    features = np.empty((len(tracks), len(FEATURES)), np.float32)
    tag = np.zeros(len(tracks), np.int64)
    kinds, momenta = topo.kinds_of(tracks.pdg_id), tracks.four_momenta_gev.T.copy()
    for count, members in groups(tracks.counts):
        for rows in np.array_split(members, len(members) * count // 30_000 + 1):  # fits the cache
            index = tracks.offsets[rows] + np.arange(count)[:, None]
            columns, tag[rows] = _describe_alike(
                momenta.take(index, axis=1), kinds[index], tracks.charge[index], tags
            )
            features[rows] = np.array([columns[name] for name in FEATURES], np.float32).T
    return Described(features, topo.topologies(tracks), tag)


def _describe_alike(
    momenta: Array, kinds: Array, charges: Array, tags: Tags
) -> tuple[dict[str, Array], Array]:
    """For events of one multiplicity: momenta are (4, tracks, events)."""
    count, events = len(kinds), np.arange(kinds.shape[1])
    total, pt = momenta.sum(axis=1), np.sqrt(momenta[1] ** 2 + momenta[2] ** 2)
    mass = np.maximum(invariant_mass(total), 1e-6)
    total_pt = np.sqrt(total[1] ** 2 + total[2] ** 2)
    hardest = momenta[:, pt.argmax(axis=0), events]
    columns = {
        "mass_gev": mass,
        "pt_gev": total_pt,
        "rapidity": np.arcsinh(total[3] / np.sqrt(mass**2 + total_pt**2)),
        "hardest_pt_over_mass": pt.max(axis=0) / mass,
        "softest_pt_over_mass": pt.min(axis=0) / mass,
        "abs_cos_theta_star": _abs_cos_theta_star(hardest, total, mass),
        "tracks": np.full(len(events), count),
        "leptons": (kinds < topo.LEPTON_KINDS).sum(axis=0),
        "abs_charge": np.abs(charges.sum(axis=0)),
    }
    if count > topo.MAX_TRACKS:  # pairs are made of the hardest tracks alone
        leading = np.argsort(-pt, axis=0)[: topo.MAX_TRACKS]
        momenta = momenta[:, leading, events]
        kinds, charges = kinds[leading, events], charges[leading, events]
    first, second = np.triu_indices(len(kinds), 1)
    pairs = momenta[:, first] + momenta[:, second]
    masses = invariant_mass(pairs)
    dileptons = (kinds[first] == kinds[second]) & (kinds[first] < topo.LEPTON_KINDS)
    dileptons &= charges[first] * charges[second] <= 0
    chosen = (masses + dileptons * mass).argmax(axis=0)
    tag = np.zeros(len(events), np.int64)
    if count > 2:
        tag, tagging_pair = nearest_tag(np.where(dileptons, masses, np.nan), kinds[first], tags)
        chosen = np.where(tag > 0, tagging_pair, chosen)
    directions = momenta[1:] / np.linalg.norm(momenta[1:], axis=0)
    cosines = np.clip((directions[:, first] * directions[:, second]).sum(axis=0), -1, 1)
    return columns | {
        "pair_mass_gev": masses[chosen, events],
        "mass_difference_gev": (mass - masses[chosen, events]) * (count > 2),
        "recoil_mass_gev": invariant_mass(total - pairs[:, chosen, events]) * (count > 2),
        "lightest_pair_gev": masses.min(axis=0),
        "heaviest_pair_gev": masses.max(axis=0),
        "smallest_angle_rad": np.arccos(cosines.max(axis=0)),
        "largest_angle_rad": np.arccos(cosines.min(axis=0)),
    }, tag


def _abs_cos_theta_star(track: Array, total: Array, mass: Array) -> Array:
    """The track's angle to the z axis in the rest frame of the event."""
    at_rest = to_rest_frame(track, total, mass)[1:]
    return np.abs(at_rest[2]) / np.maximum(np.linalg.norm(at_rest, axis=0), 1e-12)
