"""The page, from small made-up results."""

import base64
import gzip
import re
from pathlib import Path

import pandas as pd
import pytest

from offaxis.present import page
from offaxis.present.findings import Finding, headlines, save_findings
from offaxis.tables import write_csv
from support import ROOT, run_workflow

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


def rendered(results):
    resources = ROOT / "workflow/resources"
    return page.render(results, {"seed": 7}, resources / "report.html.j2", resources / "captions")


def test_the_page_is_self_contained_and_user_text_stays_text(table):
    limits = table("triphoton/limits.csv", "operator", [HOSTILE])
    summary = limits.with_name("summary.json")
    save_findings(summary, [Finding("A", HOSTILE, "a.csv", "", ["x"], [[HOSTILE]], (), [HOSTILE])])
    html = rendered([limits, summary])
    assert "<script" not in html and html.count("<td>=&lt;script&gt;$x</td>") == 2
    assert all(link.startswith(("#", "data:")) for link in re.findall('(?:href|src)="(.*?)"', html))


def test_a_warning_stands_beside_its_result(table):
    summary = table("triphoton/limits.csv", "operator", []).with_name("summary.json")
    save_findings(summary, [Finding("Limits", "All is well.", "a.csv", warnings=["Few events."])])
    assert "All is well.\n  Warning: Few events." in headlines([summary])
    assert re.search(r"All is well.\s*<p[^>]*><b>Warning:</b> Few events.", rendered([summary]))
    assert not headlines([]), "a summary on disk may be of another config"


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
