"""The headlines of a limit study."""

from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd

from offaxis.limits.energy import Energy
from offaxis.limits.ranking import headline, ranking
from offaxis.present.findings import Finding
from offaxis.present.limit_tables import Fits
from offaxis.present.markup import to_unicode, with_error
from offaxis.present.typeset_limits import allowed_ranges, error_sentence

WORTH_MORE_EVENTS = 2  # the factor from which a larger simulation is advised
FAR_FROM_95 = 1.25  # the factor between a 95% limit and that at S = 2, from which it is pointed out


def limit_findings(
    fits: Fits, tests: pd.DataFrame, energies: Sequence[Energy]
) -> Iterator[Finding]:
    study, rows = fits.study, headline(fits.limits).query("systematics == 'none'")
    summary = " ".join(
        filter(None, [_gain(fits, rows), _against_references(fits), _profiled(fits)])
    )
    yield Finding(
        f"Expected limits of {study.name}",
        summary,
        f"results/{study.name}/limits.csv",
        *_by_method(fits, rows, "Expected intervals at S = 2 without systematics"),
        warnings=[
            *study.warnings,
            *_few_events(fits, rows),
            *_thin_simulation(fits),
            *_empty_processes(energies),
        ],
    )
    if len(fits.observed):
        rows = fits.observed.query("systematics == 'default'")
        yield Finding(
            f"Observed limits of {study.name}",
            _against_sm(rows),
            f"results/{study.name}/observed.csv",
            *_by_method(fits, rows, "Observed 95% intervals with systematics"),
        )
        sentences = [
            f"At {row.sqrt_s_tev:g} TeV, {row.observed_events} events against {row.sm_events:.1f} "
            f"expected: p = {with_error(row.p_value, row.p_value_error)} with systematics"
            + (" (beyond all toys, so p is an upper bound)." if row.is_beyond_toys else ".")
            for row in tests.query("systematics == 'default'").itertuples()
        ]
        source = f"results/{study.name}/sm_test.csv"
        yield Finding(f"Test of the Standard Model in {study.name}", " ".join(sentences), source)


def _by_method(
    fits: Fits, rows: pd.DataFrame, what: str
) -> tuple[str, list[str], list[list[str]], list[int]]:
    """The legend, header, rows and brief columns of a table with a column for each method."""
    keys, methods = ["sqrt_s_tev", "luminosity_per_ab", "operator"], list(rows["method"].unique())
    lines = []
    for (energy, luminosity, operator), own in rows.groupby(keys, sort=False):
        cells = {row["method"]: _interval(row) for _, row in own.iterrows()}
        unit = to_unicode(fits.study.coefficients[operator].unit) or "–"
        lines.append([f"{energy:g}", f"{luminosity:g}", operator, unit])
        lines[-1] += [cells.get(name, "–") for name in methods]
    header = ["√s, TeV", "L, ab⁻¹", "operator", "unit", *methods]
    brief = [index for index, name in enumerate(header) if index < 4 or name in fits.quoted]
    return f"{what}. {error_sentence(rows)}", header, lines, brief


def _interval(row: pd.Series) -> str:
    if np.isinf([row["lower"], row["upper"]]).all():
        return "no limit"
    return " ∪ ".join(f"[{lower:.3g}, {upper:.3g}]" for lower, upper in allowed_ranges(row))


def _gain(fits: Fits, rows: pd.DataFrame) -> str:
    study, best = fits.study, fits.best
    baseline = study.baseline.name + (f" in {study.channels[0]}" if study.channels[1:] else "")
    if np.isinf(rows[["lower", "upper"]]).all(axis=None):
        return "No method sets a limit."
    ranked = ranking(fits.limits).set_index(["systematics", "method"]).loc["none", best]
    if ranked["luminosity_gain"] <= 1:
        return f"No method improves on {baseline}, on average."
    if np.isinf(ranked["luminosity_gain"]):
        return f"The method {best} gains over 1000 times in luminosity on {baseline}."
    gain = with_error(ranked["luminosity_gain"], ranked["luminosity_gain_error"])
    return (
        f"The best method, {best}, matches {baseline} with {gain} times less luminosity "
        "(geometric mean over energies and operators)."
    )


def _against_references(fits: Fits) -> str:
    """Published limits are at 95% CL and have systematics, so ours do here."""
    rows = fits.exclusion.query("systematics == 'default'")
    tighter, sources = [], []
    for row in rows[rows["method"] == fits.best].itertuples():
        if reference := fits.study.coefficients[row.operator].reference:
            tighter.append(row.upper - row.lower < reference.upper - reference.lower)
            sources.append(f"{reference.source} ({reference.year})")
    if not tighter:
        return ""
    return (
        f"{sum(tighter)} of its {len(tighter)} expected 95% intervals are narrower than those of "
        f"{', '.join(dict.fromkeys(sources))}; later limits may be tighter."
    )


def _profiled(fits: Fits) -> str:
    rows = fits.global_fit.query("others == 'profiled' and order == 'quadratic'")
    rows = rows[(rows["method"] == fits.best) & rows["sqrt_s_tev"].isna()]
    rows = rows.query("systematics == 'none'")
    if len(rows) < 2:
        return ""
    bounded = np.isfinite(rows["upper"] - rows["lower"]).sum()
    return f"With all coefficients free, {bounded} of {len(rows)} stay bounded (global.csv)."


def _few_events(fits: Fits, rows: pd.DataFrame) -> Iterator[str]:
    """S is asymptotic: with next to no background, less than one signal event reaches S = 2."""
    keys = ["sqrt_s_tev", "luminosity_per_ab", "operator", "method", "systematics"]
    both = rows[rows["method"].isin(fits.quoted)].merge(
        fits.exclusion, on=keys, suffixes=("", "95")
    )
    # A second allowed range can move one end of the 95% interval, but not both.
    factors = np.minimum(both["lower95"] / both["lower"], both["upper95"] / both["upper"])
    if len(far := both[factors > FAR_FROM_95]):
        yield (
            f"So few events are expected that S = 2 is far from 95% confidence on "
            f"{', '.join(far['operator'].unique())}. Quote the 95% intervals of exclusion.csv, "
            f"which are up to {factors.max():.1f} times wider."
        )


def _thin_simulation(fits: Fits) -> Iterator[str]:
    rows, reported = headline(fits.limits), 1.0
    analyses = [name for name, method in fits.study.methods.items() if not method.is_bound]
    for systematics, which in (("none", "the limits"), ("default", "the limits with systematics")):
        thin = rows[(rows["systematics"] == systematics) & rows["method"].isin(analyses)]
        thin = thin[thin["more_events"] >= WORTH_MORE_EVENTS * reported]
        if len(thin):
            factors = thin.groupby("method", sort=False)["more_events"].max()
            each = ", ".join(f"{factor:g} times for {name}" for name, factor in factors.items())
            reported = factors.max()
            yield (
                f"More simulation would tighten or steady {which} on "
                f"{', '.join(thin['operator'].unique())}. Use more scan events: about {each}."
            )


def _empty_processes(energies: Sequence[Energy]) -> Iterator[str]:
    for energy in energies:
        passed: dict[str, float] = {}
        for region in energy.regions:
            own = region.cutflow.yields(energy.operators[:1])
            for process, terms_fb in zip(own.processes, own.terms_fb, strict=True):
                passed[process] = passed.get(process, 0) + abs(terms_fb[-1, 0])
        if empty := [process for process, total_fb in passed.items() if not total_fb]:
            yield (
                f"At {energy.sqrt_s_tev:g} TeV no event of {', '.join(empty)} passes the "
                "selection, so it counts as zero. See cutflow.csv."
            )


def _against_sm(rows: pd.DataFrame) -> str:
    outside = {
        f"{row['operator']} at {row['sqrt_s_tev']:g} TeV": None
        for _, row in rows.iterrows()
        if not any(lower <= 0 <= upper for lower, upper in allowed_ranges(row))
    }
    if not outside:
        return "Every method allows the Standard Model."
    return (
        f"The Standard Model is outside some method's interval for {', '.join(outside)}; "
        "chance does that to one interval in twenty."
    )
