"""The numbers behind the Dalitz plots: m^2 of one pair against another, in a three-body parent."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from offaxis.arrays import Array
from offaxis.events.kinematics import invariant_mass, squared_mass
from offaxis.search import topology as topo
from offaxis.search.hunt import EVIDENCE_SIGMA
from offaxis.search.neighbourhood import Neighbourhood

MAX_PLOTS, LEAST_ENTRIES = 6, 50
ENTRIES_PER_BIN, FEWEST_BINS, MOST_BINS = 3, 12, 60  # bins along an axis
COLUMNS = ("bump", "x", "y", "x_low_gev2", "x_high_gev2", "y_low_gev2", "y_high_gev2", "events")


def dalitz_table(neighbourhoods: Sequence[Neighbourhood]) -> pd.DataFrame:
    """The filled bins, for the entries within two sigma of each parent, background included."""
    parts = []
    for near in neighbourhoods:
        bump = near.bump
        inside = np.abs(near.own.masses_gev - bump.peak.mass_gev) < 2 * bump.peak.sigma_gev
        is_state = bump.kind == "peak" and bump.global_sigma >= EVIDENCE_SIGMA
        if is_state and bump.axis.bodies == 3 and inside.sum() >= LEAST_ENTRIES:
            names, (shared, first, second) = _three_bodies(near, inside)
            x, y = squared_mass(shared + first), squared_mass(shared + second)
            bins = int(np.clip(np.sqrt(len(x) / ENTRIES_PER_BIN), FEWEST_BINS, MOST_BINS))
            weights = near.events.columns["weight"][near.own.rows[inside]]
            counts, x_edges, y_edges = np.histogram2d(x, y, bins, weights=weights)
            i, j = np.nonzero(counts)
            labels = f"{names[0]} {names[1]}", f"{names[0]} {names[2]}"
            edges = x_edges[i], x_edges[i + 1], y_edges[j], y_edges[j + 1]
            values = bump.number, *labels, *edges, counts[i, j]
            parts.append(pd.DataFrame(dict(zip(COLUMNS, values, strict=True))))
    return pd.concat(parts[:MAX_PLOTS] or [pd.DataFrame(columns=COLUMNS)])


def _three_bodies(near: Neighbourhood, inside: Array) -> tuple[list[str], list[Array]]:
    """Names and four-momenta, with the body that both pairs share first.

    Charge-conjugate decays are folded together. Identical particles go by their pair's mass.
    """
    members = near.particles.of_members(near.own.rows[inside], near.own.members[inside])
    tag, entries = near.bump.axis.tag, np.arange(inside.sum())
    heaviest = np.where(members.is_in_tag | (members.charges == 0), -1, members.kinds)
    is_unique = (heaviest == heaviest.max(axis=0)).sum(axis=0) == 1
    sign = np.sign(members.charges.sum(axis=0))
    sign = np.where(sign == 0, members.charges[heaviest.argmax(axis=0), entries] * is_unique, sign)
    charges = members.charges * np.where(sign == 0, 1, sign)
    # The tag last; before it, the tracks from the lightest to the heaviest, positive ones first.
    kinds = np.where(members.kinds == topo.GAMMA, -1, members.kinds)
    order = np.lexsort((-charges, kinds, members.is_in_tag), axis=0)
    momenta = list(members.momenta_gev[:, order, entries].swapaxes(0, 1))
    names = []
    for kind, charge in zip(members.kinds[order, entries], charges[order, entries], strict=True):
        suffix = {1: "+", -1: "-"}.get(int(charge[0]), "") if not np.ptp(charge) else ""
        names.append(topo.KIND_NAMES[kind[0]] + suffix)
    if tag:
        pair = momenta[2] + momenta[3]
        scale = tag.mass_gev / invariant_mass(pair)  # takes out the pair's resolution
        names, momenta = [*names[:2], tag.state], [*momenta[:2], pair * scale]
    shared = 2 if names[1] != names[2] else 0
    first, second = (index for index in (1, 0, 2) if index != shared)
    bodies = [momenta[shared], momenta[first], momenta[second]]
    if names[first] != names[second]:
        return [names[shared], names[first], names[second]], bodies
    is_higher = squared_mass(bodies[0] + bodies[1]) > squared_mass(bodies[0] + bodies[2])
    bodies[1:] = (
        np.where(is_higher, bodies[1], bodies[2]),
        np.where(is_higher, bodies[2], bodies[1]),
    )
    return [names[shared], f"{names[first]}, high", f"{names[first]}, low"], bodies
