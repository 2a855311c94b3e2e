"""The findings and the page, from small made-up results."""

import base64
import gzip
import re
from pathlib import Path

import pandas as pd
import pytest

from offaxis.present import page
from offaxis.present.findings import find_all, headlines
from offaxis.tables import write_csv
from support import ROOT, run_workflow

INFINITE = float("inf")
HOSTILE = "=<script>$x"


@pytest.fixture
def table(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def write(name, columns, rows):
        path = Path("results", name)
        path.parent.mkdir(parents=True, exist_ok=True)
        write_csv(path, pd.DataFrame(rows, columns=columns.split()))
        return path

    return write


def limit_tables(table, operator="T0"):
    limits = table(
        "triphoton/limits.csv",
        "sqrt_s_tev luminosity_per_ab operator method systematics significance lower upper",
        [
            (3, 1, operator, method, systematics, level, -level * width, level * width * factor)
            for method, width in (("pca", 0.2), ("cells", 0.1), ("cut_based", INFINITE))
            for systematics, factor in (("none", 1), ("default", 7))
            for level in (2, 3)
        ],
    )
    gains = [("ceiling", 4, 1), ("cells", 2.5, 1), ("pca", 1, 1), ("cut_based", 0, 0)]
    ranking = table(
        "triphoton/ranking.csv",
        "method luminosity_gain points systematics luminosity_gain_error",
        [(*row, "none", 0.1) for row in gains],
    )
    return [limits, ranking]


def bump_table(table, rows):
    columns = "known_as mass_gev global_sigma local_sigma channel excess"
    return table("search/mine/bumps.csv", columns, [(*row, 9, "2mu", 50) for row in rows])


def rendered(results):
    resources = ROOT / "workflow/resources"
    return page.render(results, {"seed": 7}, resources / "report.html.j2", resources / "captions")


def test_limits_are_those_at_two_sigma_without_systematics(table):
    results = limit_tables(table)
    columns = "method half_width lhc_half_width"
    rows = [("cells", 0.2, 0.3), ("cells", 0.2, 0.1)]
    figure = table("triphoton/figures/limits.csv", columns, rows).with_suffix(".png")
    assert "LHC" not in headlines(results)  # on disk, but not brought up to date
    (finding,) = find_all([*results, figure])
    assert finding.rows == [["3", "1", "T0", "[-0.4, 0.4]", "[-0.2, 0.2]", "no limit"]]
    assert re.search(r"best method, cells,.* 2\.50 ± 0\.10 .* 1 of the 2 ", finding.summary)
    assert "[-0.2, 0.2]" in headlines(results)


def test_unknown_states_come_first_and_weak_bumps_not_at_all(table):
    path = bump_table(table, [("J/psi", 3.097, 30), ("", 3.872, 6), ("", 5.0, 2.9)])
    (finding,) = find_all([path])
    assert finding.summary == "Unknown state at 3.872 GeV (6.0σ). Known states found: J/psi."
    assert [row[0] for row in finding.rows] == ["unknown", "J/psi"]


def test_a_sample_too_small_is_not_reported_as_a_null_result(table):
    path = bump_table(table, [])
    for statuses, start in (
        (["searched"], "No unknown"),
        (["too few"], "Too few"),
        ([], "Too few"),
    ):
        channels = table("search/mine/channels.csv", "status", statuses)
        assert find_all([path, channels])[0].summary.startswith(start)


def test_observed_findings(table):
    observed = table(
        "triphoton/observed.csv",
        "sqrt_s_tev luminosity_per_ab operator method systematics lower upper gaps",
        [
            (3, 1, "T0", "pca", "default", -3, 0.1, "[-2, -1]"),
            (3, 1, "T8", "pca", "default", 0.1, 0.2, "none"),
        ],
    )
    test = table(
        "triphoton/sm_test.csv",
        "sqrt_s_tev systematics observed_events sm_events p_value p_value_error note",
        [(3, "none", 90, 70, 0.01, 0.001, "ok"), (3, "default", 90, 70, 0.04, 0.002, "ok")],
    )
    limits, sm = find_all([observed, test])
    assert limits.rows[0][-1] == "[-3, -2] ∪ [-1, 0.1]"
    assert "for T8 at 3 TeV;" in limits.summary
    assert "90 events against 70.0 expected: p = 0.04 ± 0.002" in sm.summary


def test_the_page_is_self_contained_and_user_text_stays_text(table):
    html = rendered(limit_tables(table, HOSTILE))
    assert "<script" not in html and "<td>=&lt;script&gt;$x</td>" in html
    assert all(link.startswith(("#", "data:")) for link in re.findall('(?:href|src)="(.*?)"', html))


def test_a_long_table_is_cut_on_the_page_and_whole_in_its_download(table):
    path = table("triphoton/cut_scan.csv", "cut", [(n + 0.5,) for n in range(50_000)])
    html = rendered([path])
    assert html.count("<td>") == page.SHOWN_ROWS and "50,000 rows" in html
    (payload,) = re.findall(r'application/gzip;base64,(.*?)"', html)
    assert gzip.decompress(base64.b64decode(payload)) == path.read_bytes()


def test_both_reports_cope_with_no_study(tmp_path):
    nothing = {
        "triphoton": None,
        "search": {"datasets": {"paper_toy": None, "realistic_toy": None}},
    }
    assert "results/report.html" in run_workflow(tmp_path, nothing).stdout
    assert "switched off" in (tmp_path / "results/report.html").read_text()
