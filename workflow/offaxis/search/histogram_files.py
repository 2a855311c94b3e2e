"""A user's histogram: a table of `low_gev, high_gev, events`, a HEPData CSV or a ROOT TH1."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from offaxis.arrays import Array
from offaxis.errors import InputError
from offaxis.events.readers.histograms import Histogram, read_histogram
from offaxis.events.readers.source import Source
from offaxis.events.readers.units import GEV_PER_UNIT
from offaxis.stats.spectra.spectrum import MAX_BINS, Spectrum

UNIT = re.compile(r"(?<![a-z])[mgt]ev(?![a-z])", re.IGNORECASE)
# "Events / (20 MeV)", "pb/TeV", "GeV^{-1}", "events_per_gev"
PER_MASS = re.compile(r"(?:/|per)[ _(\[]*(\d*\.?\d*)[ _~]*([mgt]ev)|([mgt]ev)[\^*{( ]*-1")
LATEX = re.compile(r"\\(mathrm|text|rm|[,;! ])|[${}]")
ROUNDING = 0.02  # of a bin's width, by which an edge may miss the next bin's


@dataclass(frozen=True)
class UserSpectrum:
    spectrum: Spectrum
    notes: list[str]  # what was assumed


def read_spectrum(
    paths: Sequence[Path], columns: Mapping[str, str] | None = None, tree: str | None = None
) -> UserSpectrum:
    """The sum of the files' histograms. `tree` names a TH1, or a variable of a HEPData table."""
    spectra: list[Spectrum] = []
    notes: list[str] = []
    for path in paths:
        source = Source(path, columns=columns or {}, tree=tree)
        spectrum = _spectrum(source, read_histogram(source), notes)
        first, edges = (spectra or [spectrum])[0].edges_gev, spectrum.edges_gev
        if len(edges) != len(first) or np.abs(edges - first).max() > ROUNDING * min(np.diff(first)):
            raise source.error(
                f"its bins are not those of {paths[0]}. Give it a dataset of its own."
            )
        spectra.append(spectrum)
    counts = np.sum([spectrum.counts for spectrum in spectra], axis=0)
    variances = np.sum([spectrum.squared_weights for spectrum in spectra], axis=0)
    return UserSpectrum(Spectrum.of(spectra[0].edges_gev, counts, variances), sorted(set(notes)))


def _spectrum(source: Source, histogram: Histogram, notes: list[str]) -> Spectrum:
    order = np.argsort(histogram.lows, kind="stable")
    order = order[np.isfinite(histogram.highs - histogram.lows)[order]]  # no overflow bins
    if not len(order):
        raise source.error("the histogram has no bins. Check the file.")
    gev_per_unit = _gev_per_unit(source, histogram.mass_label, notes)
    lows, highs = gev_per_unit * histogram.lows[order], gev_per_unit * histogram.highs[order]
    places = [histogram.place(index) for index in order]
    _check_bins(source, lows, highs, places)

    counts, variances = histogram.values[order], histogram.variances
    variances = None if variances is None else variances[order]
    factors = _density_factors(histogram.value_label, highs - lows)
    if factors is not None and not _are_plain_counts(counts, variances):
        counts, variances = factors * counts, None if variances is None else factors**2 * variances
        notes.append(
            f"'{histogram.value_label}' is a density, and is multiplied by each bin's width"
        )
    if _are_plain_counts(counts, variances):
        counts, variances = np.round(counts), None
    elif variances is None:
        notes.append("the contents are no whole numbers and have no errors; Poisson's are assumed")
    try:
        spectrum = _joined(lows, highs, counts, variances)
    except InputError as error:
        raise InputError(f"{source.path}: {error}") from None
    if len(spectrum.counts) > len(counts):
        notes.append("the gaps between its bins are taken as empty")
    return spectrum


def _gev_per_unit(source: Source, label: str, notes: list[str]) -> float:
    found = UNIT.search(LATEX.sub(" ", label))
    if re.search(r"[mgt]ev *(\^|\*\*) *2|[mgt]ev²", LATEX.sub("", label).lower()):
        raise source.error(f"'{label}' is a squared mass. Give a histogram of the mass.")
    own, given = found[0].lower() if found else None, source.columns.get("unit", "").lower()
    if given and given not in GEV_PER_UNIT:
        raise source.error(f"`columns.unit` is '{source.columns['unit']}'. Use MeV, GeV or TeV.")
    if own and given and own != given:
        raise source.error(f"`columns.unit` contradicts '{label}'. Remove it.")
    if not own and not given:
        notes.append("the masses are taken as GeV; `columns: {unit: MeV}` says otherwise")
    return GEV_PER_UNIT[own or given or "gev"]


def _check_bins(source: Source, lows: Array, highs: Array, places: Sequence[str]) -> None:
    widths = highs - lows
    if (widths <= 0).any():
        problem = "the high edge is not above the low one. Fix the row."
        raise source.error(problem, places[int(np.argmax(widths <= 0))])
    overlaps = highs[:-1] - lows[1:] > ROUNDING * _narrower_of_neighbours(widths)
    if overlaps.any():
        index = int(np.argmax(overlaps))
        problem = f"the bin overlaps that of {places[index]}. Keep one histogram in a file."
        raise source.error(problem, places[index + 1])


def _density_factors(label: str, widths_gev: Array) -> Array | None:
    """What makes contents of these values, if their label says that they are per unit of mass."""
    found = PER_MASS.search(LATEX.sub("", label).lower())
    if not found:
        return None
    per_gev = float((found[1] or "").rstrip(".") or 1) * GEV_PER_UNIT[found[2] or found[3]]
    factors = widths_gev / per_gev
    return None if np.allclose(factors, 1, rtol=0.03) else factors


def _are_plain_counts(values: Array, variances: Array | None) -> bool:
    """Whole numbers, but for rounding, whose errors are their roots or Poisson's intervals."""
    if (values < 0).any() or not np.allclose(values, np.round(values), rtol=1e-4, atol=0.01):
        return False
    if variances is None:
        return True
    errors, roots = np.sqrt(variances), np.sqrt(values)
    # The two halves of Garwood's interval average to half an event more than the root.
    excess, rounding = errors - roots, 0.06 + 0.01 * roots
    is_poisson = (excess > -rounding) & (excess < np.where(values > 0, 0.55 + rounding, 1))
    return bool(values.max() > 0.5 and is_poisson.all())


def _narrower_of_neighbours(widths: Array) -> Array:
    below, above = widths[:-1], widths[1:]
    return np.minimum(below, above)


def _joined(lows: Array, highs: Array, counts: Array, variances: Array | None) -> Spectrum:
    """With empty bins, as wide as their neighbours, where rows were left out."""
    widths = _narrower_of_neighbours(highs - lows)
    gaps = lows[1:] - highs[:-1]
    missing = np.where(gaps > 0.2 * widths, (gaps / widths).round().clip(min=1), 0)
    if missing.sum() > MAX_BINS:
        raise InputError("its bins lie far apart. Check their edges.")
    places = np.append(0, np.cumsum(missing + 1)).astype(int)
    edges = np.full(places[-1] + 2, np.nan)
    edges[places + 1] = highs
    edges[places] = lows
    known = np.flatnonzero(np.isfinite(edges))
    edges = np.interp(np.arange(len(edges)), known, edges[known])

    def spread(values: Array) -> Array:
        return np.bincount(places, values)

    return Spectrum.of(edges, spread(counts), None if variances is None else spread(variances))
