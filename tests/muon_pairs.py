"""Samples of e+ e- -> mu+ mu- with a known likelihood, as a user would bring them.

The cross section is sigma [3/8 (1 + c^2) (1 + b)^2 + a c + a^2 / 2] in c = cos(theta) of the mu-:
the operator `a` shows only in the asymmetry, and `b` only in the rate.
"""

import numpy as np
import pandas as pd

SQRT_S_GEV, SIGMA_PB = 240, 2.0
POINTS = [{}, {"a": -0.1}, {"a": 0.1}, {"b": -0.1}, {"b": 0.1}, {"a": 0.1, "b": 0.1}]


def density(cosine, a=0.0, b=0.0):
    return 3 / 8 * (1 + cosine**2) * (1 + b) ** 2 + a * cosine + a * a / 2


def write_lhe(path, size, seed, points=POINTS, sigma_pb=SIGMA_PB, beams=(-11, 11)):
    """Unweighted SM events, with a named weight for each point. The mu+ is back to back."""
    rng = np.random.default_rng(seed)
    cosine = rng.uniform(-1, 1, 3 * size)
    cosine = cosine[rng.uniform(0, 0.75, 3 * size) < density(cosine)][:size]
    phi, beam_gev = rng.uniform(0, 2 * np.pi, size), SQRT_S_GEV / 2
    sine = np.sqrt(1 - cosine**2)
    momenta = beam_gev * np.column_stack([sine * np.cos(phi), sine * np.sin(phi), cosine])
    ratios = [density(cosine, **point) / density(cosine) for point in points]
    lines = ['<LesHouchesEvents version="3.0">', "<header><initrwgt>"]
    lines += [f"<weight id='w{index}'> </weight>" for index in range(len(points))]
    lines += ["</initrwgt></header>", "<init>"]
    lines += [f"{beams[0]} {beams[1]} {beam_gev} {beam_gev} 0 0 0 0 -4 1", f"{sigma_pb} 0 1 1"]
    lines.append("</init>")
    for event, (px, py, pz) in enumerate(momenta.tolist()):
        lines += ["<event>", f"2 1 {sigma_pb} 240 0.0078 0.1"]
        for sign in (1, -1):
            momentum = f"{sign * px:.8g} {sign * py:.8g} {sign * pz:.8g} {beam_gev}"
            lines.append(f"{13 * sign} 1 0 0 0 0 {momentum} 0 0 9")
        own = [f"<wgt id='w{i}'> {sigma_pb * x[event]:.9g} </wgt>" for i, x in enumerate(ratios)]
        lines += ["<rwgt>", *own, "</rwgt>", "</event>"]
    path.write_text("\n".join([*lines, "</LesHouchesEvents>\n"]))


def scan_rows(name):
    return [
        {
            "role": "scan",
            "path": name,
            "operator": " ".join(point),
            "coefficient": " ".join(map(str, point.values())) or "0",
            "weight": f"w{index}",
        }
        for index, point in enumerate(POINTS)
    ]


def write_sheet(path, rows):
    table = pd.DataFrame(rows).assign(sqrt_s_tev=SQRT_S_GEV / 1000, detector="none")
    table.to_csv(path, sep="\t", index=False)
    return path.name


def best_limit_on_a(luminosity_per_ab, max_abs_eta):
    """Where S = 2 for the unbinned likelihood, with the limit small enough to be linear."""
    cosine = np.tanh(max_abs_eta) * np.linspace(-1, 1, 2001)
    information = np.trapezoid(cosine**2 / density(cosine), cosine)
    return 2 / np.sqrt(1e6 * luminosity_per_ab * SIGMA_PB * information)
