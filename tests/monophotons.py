"""Samples of a photon and missing momentum, whose signal lies in a thin tail of the SM."""

import numpy as np

from offaxis.events.kinematics import to_cartesian

LEAST_GEV, MOST_GEV = 30, 1200
SM_PB, QUADRATIC_PB = 2.0, 0.001


def densities(pt_gev, eta, fall):
    """Of the SM and of the quadratic term, in pT and eta, each with an integral of 1."""
    sm = pt_gev**-fall * (fall - 1) / (LEAST_GEV ** (1 - fall) - MOST_GEV ** (1 - fall)) / 4.8
    quadratic = 2 * pt_gev / (MOST_GEV**2 - LEAST_GEV**2) / np.cosh(eta) ** 2 / (2 * np.tanh(2.4))
    return sm, quadratic


def draw(size, rng, fall, signal_share):
    """Unweighted at the coefficient that gives this share of signal."""
    u, v = rng.random((2, size))
    low, high = LEAST_GEV ** (1 - fall), MOST_GEV ** (1 - fall)
    is_signal = rng.random(size) < signal_share
    sm_gev = (low + u * (high - low)) ** (1 / (1 - fall))
    signal_gev = np.sqrt(LEAST_GEV**2 + u * (MOST_GEV**2 - LEAST_GEV**2))
    eta = np.where(is_signal, np.arctanh((2 * v - 1) * np.tanh(2.4)), 4.8 * v - 2.4)
    return np.where(is_signal, signal_gev, sm_gev), eta


def write_lhe(path, size, seed, fall, signal_share):
    """With the named weights `sm` and `one`. Returns each event's pT and its two terms in pb."""
    rng = np.random.default_rng(seed)
    pt_gev, eta = draw(size, rng, fall, signal_share)
    sm, quadratic = densities(pt_gev, eta, fall)
    terms = np.array([SM_PB * sm, QUADRATIC_PB * quadratic])
    terms /= (1 - signal_share) * sm + signal_share * quadratic
    total_pb = SM_PB / (1 - signal_share)
    lines = ['<LesHouchesEvents version="3.0">', "<header><initrwgt>"]
    lines += [f"<weight id='{name}'> </weight>" for name in ("sm", "one", "minus")]
    lines += ["</initrwgt></header>", "<init>", "-13 13 1500 1500 0 0 0 0 -4 1"]
    lines += [f"{total_pb} 0 1 1", "</init>"]
    momenta = to_cartesian(pt_gev, eta, rng.uniform(-np.pi, np.pi, size))
    for (px, py, pz), (sm_pb, quadratic_pb) in zip(momenta.tolist(), terms.T, strict=True):
        lines += ["<event>", f"2 1 {total_pb} 3000 0.0078 0.1"]
        for code, sign in ((22, 1), (12, -1)):
            momentum = f"{sign * px:.8g} {sign * py:.8g} {sign * pz:.8g}"
            lines.append(f"{code} 1 0 0 0 0 {momentum} {np.linalg.norm([px, py, pz]):.8g} 0 0 9")
        weights = {"sm": sm_pb, "one": sm_pb + quadratic_pb, "minus": sm_pb + quadratic_pb}
        own = [f"<wgt id='{name}'> {weight:.10g} </wgt>" for name, weight in weights.items()]
        lines += ["<rwgt>", *own, "</rwgt>", "</event>"]
    path.write_text("\n".join([*lines, "</LesHouchesEvents>\n"]))
    return pt_gev, terms / size


def scan_rows(name):
    points = {"sm": 0, "one": 1, "minus": -1}
    row = {"role": "scan", "path": name, "operator": "c", "detector": "none"}
    return [row | {"coefficient": f, "weight": weight} for weight, f in points.items()]


def limit(sm_events, quadratic_events):
    """The coefficient at which the bins give S = 2."""
    f = np.geomspace(1e-3, 100, 4000)[:, None]
    signal = f**2 * quadratic_events
    squared = 2 * ((sm_events + signal) * np.log1p(signal / sm_events) - signal).sum(axis=1)
    return np.interp(4, squared, f[:, 0])


def best_cut_limit(pt_gev, terms_pb, luminosity_per_pb):
    """Of the best cut on pT that leaves 50 simulated events."""
    cuts = np.geomspace(LEAST_GEV, np.sort(pt_gev)[-50], 40)
    return min(limit(*luminosity_per_pb * terms_pb[:, pt_gev > x].sum(1)[:, None]) for x in cuts)


def best_limit(fall, luminosity_per_pb):
    """Of any analysis."""
    pt_gev, eta = np.meshgrid(np.linspace(30, 1200, 118)[1:] - 5, np.linspace(-2.3, 2.3, 24))
    sm, quadratic = (2 * luminosity_per_pb * x.ravel() for x in densities(pt_gev, eta, fall))
    return limit(SM_PB * sm, QUADRATIC_PB * quadratic)
