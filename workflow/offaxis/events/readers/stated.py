"""Whether a file's weights bear out the cross section that its header states."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from offaxis.arrays import Array

# The header comes from the integration and the weights from the events, so they differ a little.
RELATIVE_TOLERANCE = 0.05
STANDARD_ERRORS = 5
LARGEST_TOLERANCE = 0.75
SMALLEST_RUN = 100  # events
# The keys of MadGraph's run card that switch on MLM or FxFx matching, or CKKW-L merging.
MATCHING = re.compile(
    r"^[# \t]*(\+?[\d.]+)\S*[ \t]*=[ \t]*(?:ickkw|ktdurham|ptlund)\b", re.I | re.M
)
BEFORE_MATCHING = "its cross section is from before the matching of jets, which rejects some events"


def is_matched(banner: str) -> bool:
    return any(value.strip("+0.") for value in MATCHING.findall(banner))


@dataclass
class WeightSums:
    events: int = 0
    total: float = 0.0
    squares: float = 0.0
    all_unit: bool = True

    def add(self, weights: Array) -> None:
        self.events += len(weights)
        self.total += float(weights.sum(dtype=np.float64))
        self.squares += float(np.square(weights, dtype=np.float64).sum())
        self.all_unit &= bool((np.abs(weights) == 1).all())

    @property
    def mean(self) -> float:
        return self.total / self.events

    @property
    def mean_error(self) -> float:
        return math.sqrt(max(self.squares / self.events - self.mean**2, 0) / self.events)


def doubt_about(stated_pb: float, sums: WeightSums, original_sizes: Sequence[float]) -> str | None:
    """None if the weights are 1, average to the cross section or sum to it.

    The sum may be over one of `original_sizes` events, since files get shortened and merged.
    With no such size on record, any sum that falls short could be that of a shortened file.
    """

    def fits(size: float) -> bool:
        allowed = RELATIVE_TOLERANCE + STANDARD_ERRORS * sums.mean_error * size / stated_pb
        return abs(sums.mean * size / stated_pb - 1) <= min(allowed, LARGEST_TOLERANCE)

    shortened = not original_sizes and 0 < sums.total < stated_pb
    if sums.all_unit or shortened or any(map(fits, [1, sums.events, *original_sizes])):
        return None
    return (
        f"the header states {stated_pb:.6g} pb, but the weights sum to {sums.total:.6g} "
        f"and average {sums.mean:.6g}"
    )


@dataclass(frozen=True)
class Shower:
    """What a HepMC file says of its cross section."""

    last_pb: float
    course_pb: Array  # as it stood at each of the first events
    first_weights: Array
    sums: WeightSums
    vetoed: int  # events of weight 0
    sum_before_merging: float  # of the weights that the shower was given, where the file has them
    merging_scales: list[float]  # those that could be the nominal one

    @property
    def is_running_sum(self) -> bool:
        """Whether the cross section grows with each event, rather than settles."""
        size = len(self.course_pb)
        if size < 2:
            return False
        steps = np.diff(self.course_pb, prepend=0)
        if np.isclose(steps, self.first_weights, rtol=0.01, atol=0).mean() > 0.9:
            return True
        marks = np.array([size // 4, size // 2])
        in_proportion = self.course_pb[-1] * marks / size
        return size >= 8 and np.allclose(self.course_pb[marks - 1], in_proportion, 0.3, 0)


def shower_cross_section(shower: Shower) -> dict[str, float | str]:
    """A generator's last estimate, or the sum that MadGraph keeps while Pythia 8 runs.

    That sum holds the events before the merging veto, and only those that came so far.
    """
    last_pb, sums = shower.last_pb, shower.sums
    if not 0 < last_pb < np.inf or (last_pb == 1 and not shower.is_running_sum):
        return {}
    is_merged = any(shower.merging_scales)
    if shower.is_running_sum and (sign := _sign_of_shortening(shower)):
        return {
            "cross_section_doubt": f"its cross section is a running sum, {last_pb:.6g} pb at "
            f"event {sums.events}, and {sign}, so the file may have been shortened"
        }
    if not is_merged:
        return {"cross_section_pb": last_pb}
    if len(shower.merging_scales) > 1:
        return {"cross_section_doubt": "it has weights for several merging scales, none central"}
    is_summed = shower.is_running_sum or shower.vetoed
    if is_summed and 0.01 * last_pb < sums.total < 1.01 * last_pb:
        return {"cross_section_pb": sums.total}
    if not is_summed and doubt_about(last_pb, sums, [sums.events]) is None:
        return {"cross_section_pb": last_pb}
    return {"cross_section_doubt": BEFORE_MATCHING}


def _sign_of_shortening(shower: Shower) -> str | None:
    last_pb, sums = shower.last_pb, shower.sums
    if shower.sum_before_merging > 1.5 * last_pb:  # these weights average to the whole run's
        mean_pb = shower.sum_before_merging / sums.events
        allowed = RELATIVE_TOLERANCE + STANDARD_ERRORS * sums.mean_error / abs(sums.mean or 1)
        is_whole = math.isclose(mean_pb, last_pb, rel_tol=allowed)
        return None if is_whole else f"the weights average {mean_pb:.6g}"
    if any(shower.merging_scales) and math.isclose(sums.total, last_pb, rel_tol=1e-3):
        return "merging has vetoed no event"
    return "a whole run has more events" if sums.events < SMALLEST_RUN else None
