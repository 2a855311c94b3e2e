"""A likelihood as a pyhf workspace (the HistFactory model, CERN-OPEN-2012-016)."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from offaxis.arrays import Array
from offaxis.stats.eft.likelihood import Likelihood
from offaxis.stats.eft.monomials import monomials, term_name
from offaxis.stats.eft.nuisances import Channel

Json = dict[str, object]
WIDE_BOUNDS = [[-1e12, 1e12]]


@dataclass(frozen=True)
class Signal:
    """A sample that its own free parameter scales."""

    parameter: str
    values: Array  # its factor on each monomial


def at_one_point(likelihood: Likelihood, point: Array, counts: Array) -> Json:
    """`mu` scales the whole signal, interference included: 0 is the SM and 1 the point."""
    (values,) = likelihood.values(point)
    values[0] = 0
    settings: list[Json] = [{"name": "mu", "bounds": [[0, 10]], "inits": [1]}]
    return _workspace(likelihood, [Signal("mu", values)], counts, settings)


def in_all_coefficients(likelihood: Likelihood, counts: Array) -> Json:
    """With a fixed parameter for each monomial, such as `T0*T2`, which is set to its value."""
    names = list(map(term_name, monomials(likelihood.operators)))
    is_known = ~np.isnan(likelihood.terms).any(axis=0)
    signals = [Signal(names[i], np.eye(len(names))[i]) for i in np.flatnonzero(is_known)[1:]]
    settings: list[Json] = [
        {"name": signal.parameter, "bounds": WIDE_BOUNDS, "inits": [0], "fixed": True}
        for signal in signals
    ]
    return _workspace(likelihood, signals, counts, settings)


def _workspace(
    likelihood: Likelihood, signals: Sequence[Signal], counts: Array, settings: list[Json]
) -> Json:
    ends = np.cumsum([channel.yields.bins for channel in likelihood.channels])[:-1]
    config = {"poi": signals[0].parameter, "parameters": settings}
    return {
        "version": "1.0.0",
        "channels": [
            {"name": x.name, "samples": _samples(x, signals)} for x in likelihood.channels
        ],
        "observations": [
            {"name": channel.name, "data": own.tolist()}
            for channel, own in zip(likelihood.channels, np.split(counts, ends), strict=True)
        ],
        "measurements": [{"name": "limit", "config": config}],
    }


def _samples(channel: Channel, signals: Sequence[Signal]) -> list[Json]:
    yields = channel.yields
    sm_values, processes = np.eye(yields.terms_fb.shape[2])[0], np.eye(len(yields.processes))

    def events(terms_fb: Array, processes: Array, values: Array) -> Array:
        return channel.luminosity_per_fb * processes @ (np.nan_to_num(terms_fb) @ values)

    parts = [
        (name, processes[i], sm_values, _rate(f"normalisation_{name}", channel.normalisation))
        for i, name in enumerate(yields.processes)
    ]
    for signal in signals:
        factor: Json = {"name": signal.parameter, "type": "normfactor", "data": None}
        parts.append((f"signal {signal.parameter}", processes.sum(axis=0), signal.values, factor))
    # pyhf divides a bin's error by the sum of all its samples. Ours is relative to the SM.
    nominal = sum(events(yields.terms_fb, *part[1:3]) for part in parts)
    errors = np.abs(nominal) * np.sqrt(yields.total_covariance[:, 0, 0]) / yields.total_fb[:, 0]
    samples: list[Json] = []
    for name, shares, values, own in parts:
        data = events(yields.terms_fb, shares, values)
        modifiers = [own, *(_rate(*entry) for entry in channel.rates.items())]
        for shape, shift_fb in yields.shifts_fb.items():
            if (shift := events(shift_fb, shares, values)).any():
                moved = {"hi_data": (data + shift).tolist(), "lo_data": (data - shift).tolist()}
                modifiers.append({"name": shape, "type": "histosys", "data": moved})
        if channel.limited_simulation:
            sizes = (0 * errors if samples else errors).tolist()
            modifiers.append(
                {"name": f"simulation {channel.name}", "type": "staterror", "data": sizes}
            )
        samples.append({"name": name, "data": data.tolist(), "modifiers": modifiers})
    return samples


def _rate(name: str, size: float) -> Json:
    return {"name": name, "type": "normsys", "data": {"hi": 1 + size, "lo": 1 / (1 + size)}}
