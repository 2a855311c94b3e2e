"""Histograms as users bring them give the spectrum that they stand for."""

import gzip

import numpy as np
import pytest
import uproot
from scipy import stats

from offaxis.errors import InputError
from offaxis.events.readers.histograms import is_histogram
from offaxis.events.readers.source import Source
from offaxis.search.histogram_files import read_spectrum

EDGES = np.array([4.0, 4.1, 4.2, 4.3, 4.5, 4.7, 5.1])
COUNTS = np.array([1200, 310, 25, 0, 4, 1])
ROWS = list(zip(EDGES[:-1].tolist(), EDGES[1:].tolist(), COUNTS.tolist(), strict=True))


def table(header="low_gev,high_gev,events", rows=ROWS, delimiter=","):
    return "\n".join([header, *(delimiter.join(map(str, row)) for row in rows)]) + "\n"


def hepdata(mass, name, rows, errors=("stat",), qualifier="SQRT(S) [GeV],,,13000"):
    header = [mass, f"{mass} LOW", f"{mass} HIGH", name]
    header += [f"{error} {side}" for error in errors for side in "+-"]
    lines = [((low + high) / 2, low, high, *rest) for low, high, *rest in rows]
    return f"#: name: Table 1\n#: description: a, b\n\n#: {qualifier}\n" + table(
        ",".join(header), lines
    )


def garwood(n):
    lower = stats.gamma.ppf(0.1587, n) if n else 0
    return round(stats.gamma.ppf(0.8413, n + 1) - n, 2), round(lower - n, 2)


IN_MEV = [(1000 * low, 1000 * high, n) for low, high, n in ROWS]
WITH_ROOTS = [(*row, round(row[2] ** 0.5, 1), -round(row[2] ** 0.5, 1)) for row in ROWS]
DENSITY = [(a, b, *(x * 0.05 / (b - a) for x in (n, n**0.5, -(n**0.5)))) for a, b, n in ROWS]
TEXTS = {
    "clean": table(),
    "spreadsheet": "\ufeffRun 3 μμ\r\n\r\n"
    + table("Low [GeV];High [GeV];Events", delimiter=";").replace(".", ",").replace("\n", "\r\n")
    + ";;\r\nTotal;;1540\r\n",
    "numpy": table("# low high counts", delimiter=" "),
    "reversed, in MeV": table("low_mev\thigh_mev\tevents", IN_MEV[::-1], "\t"),
    "with an index and overflow": table(
        ",low_gev,high_gev,events", [(i, *r) for i, r in enumerate([*ROWS, (5.1, "inf", 9)])]
    ),
    "hepdata": hepdata("$m$ [GEV]", "Events", WITH_ROOTS),
    "hepdata, Poisson bars": hepdata(
        "M [MeV/$c^2$]", "N", [(*r, *garwood(r[2]), "5%", "-5%") for r in IN_MEV], ("stat", "sys")
    ),
    "hepdata, density": hepdata("M [GeV]", r"Candidates / (50 $\mathrm{MeV}$)", DENSITY),
    "hepdata, two variables": hepdata("M [GeV]", "N", DENSITY, qualifier="Process,,,Background")
    + "\n"
    + hepdata("M [GeV]", "N", WITH_ROOTS, qualifier="Process,,,Data"),
}


def read(tmp_path, text, **options):
    (path := tmp_path / "mass.csv").write_bytes(text.encode())
    assert is_histogram(Source(path, **options))
    return read_spectrum([path], **options).spectrum


@pytest.mark.parametrize("kind", TEXTS)
def test_every_spelling_gives_the_same_counts(tmp_path, kind):
    spectrum = read(tmp_path, TEXTS[kind])
    np.testing.assert_allclose(spectrum.edges_gev, EDGES)
    assert spectrum.counts.tolist() == COUNTS.tolist()
    assert spectrum.variances is None


def test_rows_that_are_left_out_are_empty_bins(tmp_path):
    spectrum = read(tmp_path, table(rows=[(1, 2, 5), (2, 3, 4), (6, 7, 1)]))
    assert spectrum.edges_gev.tolist() == [1, 2, 3, 4, 5, 6, 7]
    assert spectrum.counts.tolist() == [5, 4, 0, 0, 0, 1]


def test_errors_of_weighted_contents_are_kept(tmp_path):
    weighted = [(a, b, 0.3 * n) for a, b, n in ROWS]
    texts = [
        table("low_gev,high_gev,events,error", [(*row, 0.2 * row[2]) for row in weighted]),
        table("low_gev,high_gev,events,sumw2", [(*row, (0.2 * row[2]) ** 2) for row in weighted]),
        hepdata("M [GeV]", "N", [(*row, "20%", "-20%") for row in weighted]),
    ]
    for text in texts:
        np.testing.assert_allclose(read(tmp_path, text).variances, (0.06 * COUNTS) ** 2)


def test_files_add_up_and_own_names_can_be_mapped(tmp_path):
    paths = [tmp_path / f"{n}.csv.gz" for n in range(2)]
    for path in paths:
        path.write_bytes(gzip.compress(table("a,b,c", IN_MEV).encode()))
    columns = {"low_mev": "a", "high_mev": "b", "events": "c"}
    spectrum = read_spectrum(paths, columns).spectrum
    np.testing.assert_allclose([spectrum.edges_gev[1:], spectrum.counts], [EDGES[1:], 2 * COUNTS])


def write_th1(file, name, values, variances, title):
    writing = uproot.writing.identify
    axis = writing.to_TAxis("xaxis", title, len(values), 4000, 5100, 1000 * EDGES)
    contents, squares = (np.pad(x, 1, constant_values=7.0) for x in (values, variances))
    file[name] = writing.to_TH1x(None, "", contents, 1, 1, 1, 1, 1, squares, axis)


def test_root_histograms_are_chosen_by_name(tmp_path):
    with uproot.recreate(path := tmp_path / "h.root") as file:
        file["plain"] = COUNTS.astype(float), EDGES
        write_th1(file, "folder/weighted", 0.3 * COUNTS, 0.09 * COUNTS, "m(#mu#mu) [MeV/c^{2}]")
    plain, weighted = (read_spectrum([path], tree=n).spectrum for n in ("plain", "weighted"))
    assert plain.variances is None
    np.testing.assert_allclose([plain.counts, weighted.entries], [COUNTS, COUNTS])
    np.testing.assert_allclose([plain.edges_gev, weighted.edges_gev], [EDGES, EDGES])
    with pytest.raises(InputError, match=r"plain, folder/weighted\. Set `tree`"):
        read_spectrum([path])


def test_events_are_no_histogram(tmp_path, shared):
    with uproot.recreate(path := tmp_path / "events.root") as file:
        file["cutflow"] = COUNTS.astype(float), EDGES
        file.mktree("Events", {"px1": float})
    assert is_histogram(Source(path, tree="cutflow"))
    others = [*shared.glob("samples/cms/*.*"), *shared.glob("samples/tracks/*.*")]
    assert not any(is_histogram(Source(file)) for file in [path, *others])


NOISY = 3.7 * np.random.default_rng(1).poisson(100, 60)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (table(rows=[]), "no bins"),
        (table("low_gev,high_gev,sigma"), "line 1: 0 of the columns"),
        (table(rows=[*ROWS, (5.1, 5.2, "")]), "line 8: '' in column 'events'"),
        (table(rows=[*ROWS, (5.1, 5.0, 1)]), "line 8: the high edge"),
        (table(rows=[*ROWS, (5.1, 5.2, -1)]), "negative"),
        (table(rows=ROWS + ROWS), "overlaps"),
        (table().replace("1200", '"1,200"'), "decimals or thousands"),
        (table().replace("1200", "1,200"), "line 2: 4 cells"),
        (table(rows=[(i, i + 1, n) for i, n in enumerate(NOISY)]), "give the variances"),
        (hepdata("$M^2$ [GeV$^2$]", "N", WITH_ROOTS), "squared mass"),
        (2 * hepdata("M [GeV]", "N", WITH_ROOTS), "Set `tree`"),
    ],
)
def test_bad_histograms_are_refused_with_the_place(tmp_path, text, message):
    with pytest.raises(InputError, match=f"mass.csv.*{message}"):
        read(tmp_path, text)
