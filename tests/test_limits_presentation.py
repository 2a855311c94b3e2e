"""Numbers and users' text on their way into tables, captions and figures."""

import io
import shutil
import subprocess
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from offaxis.config.study import Coefficient, Reference
from offaxis.limits.expected import Reach
from offaxis.limits.methods.interface import MethodInfo
from offaxis.limits.ranking import best_method
from offaxis.limits.rows import (
    UNBOUNDED,
    Bands,
    Exclusion,
    Interval,
    Key,
    Limit,
    Observed,
    SmTest,
    gather,
)
from offaxis.limits.settings import Presenting
from offaxis.present.figures import limits as draw
from offaxis.present.figures.style import panels
from offaxis.present.limit_findings import limit_findings
from offaxis.present.limit_tables import Fits
from offaxis.present.markup import to_markdown, to_mathtext, with_error
from offaxis.present.typeset import Table, write_tables

METHODS = {x: MethodInfo(x, x.title(), x == "pca") for x in ("pca", "cells", "idle")}
HOSTILE = ["α_{Ω}/Λ^{2}", r"\input{x} 50% & $y_ #~|<>", "[1] *", "^{}_{\\}", "ℓ̃ 漢"]


def study_at(energies):
    coefficient = Coefficient(unit="TeV^-4", reference=Reference(-0.15, 0.15, "CMS", 2022))
    return Presenting("s", energies, {"T0": coefficient}, METHODS, METHODS["pca"], ["main"], [], [])


def interval(width):
    return Interval(-width, width, 0.001, 0.001)


@pytest.fixture
def fits():
    limits = []
    for systematics, factor in (("none", 1), ("default", 7)):
        for level in (2, 3):
            own = {"pca": (0.2, 1), "cells": (0.1, 2.5), "idle": (None, 0)}
            for method, (width, gain) in own.items():
                ends = interval(level * factor * width) if width else UNBOUNDED
                key, more = Key(3, 1, "T0", method, systematics), 30 if method == "cells" else 1
                limits.append(Limit(key, level, ends, [], gain, 0.1, "combined", 1, more))
    exclusions = [
        Exclusion(Key(energy, 1, "T0", "cells", "default"), interval(width), Bands(*[0] * 8))
        for energy, width in ((3, 0.2), (10, 0.1))
    ]
    observed = [
        Observed(Key(3, 1, "T0", "pca", "default"), 9, 7, Interval(-3, 0.1, 0, 0), [(-2, -1)], 0),
        Observed(Key(3, 1, "T0", "cells", "default"), 9, 7, Interval(0.1, 0.2, 0, 0), [], 0.15),
    ]
    tables = [gather(type(rows[0]), [rows]) for rows in (limits, exclusions, observed)]
    columns = ["sqrt_s_tev", "method", "others", "order", "systematics"]
    return Fits(study_at([3]), *tables, pd.DataFrame(columns=columns))


def test_the_findings_of_a_study(fits):
    tests = [SmTest(3, 1, "cells", "default", 90, 70, 0.04, 0.002, 1.7, 4, False)]
    expected, observed, sm = limit_findings(fits, gather(SmTest, [tests]), [])
    assert expected.rows == [["3", "1", "T0", "TeV⁻⁴", "[-0.4, 0.4]", "[-0.2, 0.2]", "no limit"]]
    assert "best method, cells, matches pca with 2.50 ± 0.10 times" in expected.summary
    assert (
        "1 of its 2 expected 95% intervals are narrower than those of CMS (2022)"
        in expected.summary
    )
    assert len(expected.warnings) == 1 and "about 30 times for cells" in expected.warnings[0]
    assert observed.rows[0][-2] == "[-3, -2] ∪ [-1, 0.1]"
    assert "outside some method's interval for T0 at 3 TeV;" in observed.summary
    assert "90 events against 70.0 expected: p = 0.040 ± 0.002" in sm.summary


@pytest.mark.parametrize(("lower", "upper", "warns"), [(-0.38, 0.38, True), (-0.6, 0.21, False)])
def test_a_limit_from_a_fraction_of_an_event_points_to_the_95_percent_interval(
    fits, lower, upper, warns
):
    key, ends = Key(3, 1, "T0", "cells", "none"), Interval(lower, upper, 0, 0)
    exclusion = gather(Exclusion, [[Exclusion(key, ends, Bands(*[0] * 8))]])
    expected = next(limit_findings(replace(fits, exclusion=exclusion), pd.DataFrame(), []))
    assert any("up to 1.9 times wider" in text for text in expected.warnings) == warns
    assert len(expected.warnings) == 1 + warns


def test_the_best_method_has_the_most_limits_and_then_the_narrowest():
    def best(**widths):
        rows = [
            Limit(
                Key(3, 1, f"T{i}", method, "none"), 2, interval(width), [], 1, 0, "combined", 1, 1
            )
            for method, own in widths.items()
            for i, width in enumerate(own)
        ]
        return best_method(gather(Limit, [rows]), study_at([3]))

    assert best(pca=[2], cells=[1], idle=[np.inf]) == "cells"
    assert best(pca=[20, 20], cells=[1, np.inf]) == "pca"


def test_numbers_are_rounded_to_their_errors():
    pairs = (-3.9191, 0.024), (1.4452, 0.0016), (1452.7, 3.2)
    assert [with_error(*x, bracketed=True) for x in pairs] == ["−3.92(2)", "1.4452(16)", "1453(3)"]


@given(st.text("a_^{}$\\ ,-%#αΛ", max_size=12))
def test_any_label_can_be_drawn(text):
    _, ((axes,),) = panels()
    label = axes.set_title(to_mathtext(text))
    assert label.get_window_extent().width >= 0
    assert "$" not in to_markdown(text).replace(r"\$", "")


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="pdflatex is not installed")
def test_latex_compiles_with_any_text_and_runs_none_of_it(tmp_path):
    rows = [[text, text] for text in HOSTILE] * 9
    table = Table("a b%", " ".join(HOSTILE), [HOSTILE[:2]], rows)
    write_tables([table], tmp_path / "t.md", tmp_path / "t.tex")
    document = r"\documentclass{article}\begin{document}\input{t}\end{document}"
    command = ["pdflatex", "-halt-on-error", document]
    run = subprocess.run(command, cwd=tmp_path, stdin=subprocess.DEVNULL, capture_output=True)
    assert run.returncode == 0, run.stdout[-2000:]


def test_a_legend_of_30_energies_covers_no_data():
    energies = np.arange(1.0, 31).tolist()
    rows = [
        Reach(Key(energy, luminosity, "T0", "cells", "none"), -1 / energy, 1 / energy, False)
        for energy in energies
        for luminosity in (1, 10)
    ]
    figure, _ = draw.reach(gather(Reach, [rows]), study_at(energies))
    figure.savefig(io.BytesIO())
    legend, axes = figure.legends[0].get_window_extent(), figure.axes[0].get_window_extent()
    assert not legend.overlaps(axes) and axes.height > 1.5 * figure.dpi
    assert legend.x0 >= 0 and legend.x1 <= figure.bbox.x1
