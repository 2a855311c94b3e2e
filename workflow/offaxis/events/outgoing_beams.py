"""Beam particles that survive a collision, as in exclusive production. They are no tracks."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np

from offaxis.arrays import Array
from offaxis.events.table import Events

PROTON, ELECTRON, FIRST_NUCLEUS = 2212, 11, 1_000_000_000
BEAM_PIPE_ETA = 6.0  # beyond any tracker
# A particle of the beam's kind is the beam itself if it keeps this share of it, at a small angle.
KEPT_SHARE = 0.5
SCATTERED_ETA = 3.0


def is_outgoing_beam(events: Events, metadata: Mapping[str, Any]) -> Array:
    """By the beams that the file states; without them, by kind and angle alone."""
    px, py, pz = events.momenta_gev.T
    along_squared, across_squared = pz * pz, px * px + py * py
    found: Array = along_squared > math.sinh(SCATTERED_ETA) ** 2 * across_squared
    forward = np.flatnonzero(found)
    codes = events.pdg_id[forward]
    beam_kinds = np.abs(metadata.get("beams", [ELECTRON]))
    could_be_beam = np.isin(np.abs(codes), [PROTON, *beam_kinds]) | (codes > FIRST_NUCLEUS)
    in_pipe = along_squared[forward] > math.sinh(BEAM_PIPE_ETA) ** 2 * across_squared[forward]
    is_beam = could_be_beam & in_pipe
    beams = zip(metadata.get("beams", ()), metadata.get("beam_energies_gev", ()), strict=False)
    for (code, energy_gev), direction in zip(beams, (1, -1), strict=False):
        is_beam |= (codes == code) & (direction * pz[forward] > KEPT_SHARE * energy_gev)
    found[forward] = is_beam
    return found


def without_outgoing_beams(events: Events, metadata: Mapping[str, Any]) -> Events:
    is_beam = is_outgoing_beam(events, metadata)
    return events.keep_particles(~is_beam) if is_beam.any() else events
