"""What a change reruns, and what a killed run leaves, on a copy of the workflow."""

import copy
import os
import random
import re
import shutil
import signal
import subprocess
import time
from contextlib import contextmanager

import pytest

from support import ROOT, run_workflow, workflow_command
from user_samples import draw, write_csv, write_sheet

pytestmark = pytest.mark.xdist_group("reruns")

CONFIG = {
    "triphoton": {
        "energies_tev": [3],
        "operators": ["T0", "T9"],
        "pairs": [["T0", "T9"]],
        "methods": ["pca", "cells"],
        "events": {"training": 20_000, "signal": 2000, "scan": 20_000},
        "cells": {"count": 32},
        "replicas": 2,
        "toys": 1000,
        "samples": "sheet.tsv",
    },
    "search": {
        "datasets": {"realistic_toy": None, "paper_toy": {"events": 5000}},
        "paper": {"max_epochs": 2},
    },
}
SUMMARIES = {
    "report",
    *(f"limits_{x}" for x in ("table", "parabolas", "yields", "combine", "summary", "hepdata")),
}
FIGURES = {f"limits_{x}" for x in ("figures", "parabola_figure", "contours", "features", "paper")}


def add_inputs(folder):
    write_csv(folder / "sm.csv", draw(5000, 1))
    write_sheet(folder, [{"role": "training", "path": "sm.csv"}])


@pytest.fixture(scope="module")
def checkout(tmp_path_factory):
    folder = tmp_path_factory.mktemp("check out")
    for name in ("config", "envs", "profiles", "workflow"):
        shutil.copytree(ROOT / name, folder / name)
    shutil.copy(ROOT / "Snakefile", folder)
    add_inputs(folder)
    run_workflow(folder, CONFIG, root=folder)
    return folder


def planned(folder, config=CONFIG, cores=1):
    """The rules that a run would execute, each with the text of its jobs."""
    printed = run_workflow(folder, config, "--dry-run", root=folder, cores=cores).stdout
    jobs = {}
    for name, text in re.findall(r"^(?:local)?rule (\w+):\n((?:    .*\n)+)", printed, re.MULTILINE):
        jobs.setdefault(name, []).append(text)
    jobs.pop("all", None)
    return jobs


def changed(**triphoton):
    config = copy.deepcopy(CONFIG)
    config["triphoton"].update(triphoton)
    return config


@contextmanager
def edited(path, old, new):
    original = path.read_text()
    assert old in original
    path.write_text(original.replace(old, new, 1))
    try:
        yield
    finally:
        path.write_text(original)


def test_nothing_reruns_after_a_touch_a_comment_or_other_cores(checkout):
    assert not planned(checkout)
    for path in [checkout / "Snakefile", checkout / "sm.csv", *checkout.glob("workflow/**/*.*")]:
        path.touch()
    with (
        edited(
            checkout / "workflow/offaxis/simulate/triphoton/amplitudes.py", "\n\n\n", "\n# why\n\n"
        ),
        edited(checkout / "workflow/offaxis/scores/pca.py", "The distance", "A distance"),
        edited(checkout / "workflow/scripts/limits_fill.py", "\n\n", "\n# why\n"),
        edited(checkout / "sheet.tsv", "\n", "\n\n"),
    ):
        assert not planned(checkout, cores=2)


def test_a_luminosity_reruns_no_generation_or_training(checkout):
    stages = {f"limits_{x}" for x in ("choose", "expected", "exclusion", "global", "export")}
    rules = set(planned(checkout, changed(luminosities_per_ab={3: [2]})))
    assert stages <= rules <= stages | SUMMARIES | FIGURES
    assert not planned(checkout), "a dry run must leave no trace"


def test_a_new_energy_runs_only_its_own_jobs_and_the_summaries(checkout):
    jobs = planned(checkout, changed(energies_tev=[3, 6]))
    own = [text for name in set(jobs) - SUMMARIES - FIGURES for text in jobs[name]]
    assert "triphoton_generate" in jobs and all("energy=6" in text for text in own)


@pytest.mark.parametrize(
    ("module", "expected"),
    [
        ("present/figures/scans.py", {"limits_parabola_figure"}),
        ("present/figures/style.py", FIGURES | {"search_figures"}),
    ],
)
def test_a_plotting_edit_redraws_only_figures(checkout, module, expected):
    with edited(checkout / "workflow/offaxis" / module, "\n\n\n", "\nEDIT = 1\n\n"):
        rules = set(planned(checkout))
    assert expected | {"report"} <= rules
    assert all(name.startswith("search") for name in rules - expected - {"report"})
    assert not {"search_toy", "search_train"} & rules


def test_an_amplitude_edit_reruns_the_triphoton_study_and_not_the_search(checkout):
    with edited(checkout / "workflow/offaxis/simulate/triphoton/amplitudes.py", "16 * ", "17 * "):
        rules = set(planned(checkout))
    assert {"triphoton_generate", "limits_expected"} <= rules
    assert not any(name.startswith("search") for name in rules)


def test_a_script_a_rules_command_and_a_sample_are_tracked(checkout):
    scripts, rules = checkout / "workflow/scripts", checkout / "workflow/rules"
    with edited(scripts / "limits_parabolas.py", "\n\n", "\nEDIT = 1\n"):
        assert "limits_parabolas" in planned(checkout)
    shutil.copy(scripts / "limits_table.py", scripts / "other.py")
    with edited(rules / "limits_tables.smk", '"limits_parabolas.py"', '"other.py"'):
        assert "limits_parabolas" in planned(checkout)
    with edited(checkout / "sm.csv", ",22", ",11"):
        os.utime(checkout / "sm.csv", (0, 0))  # as after `mv old.csv sm.csv`
        jobs = planned(checkout)
    assert {"convert", "limits_train"} <= set(jobs) and "triphoton_generate" not in jobs


def test_a_stale_result_is_not_accepted_without_snakemakes_records(checkout):
    shutil.rmtree(checkout / ".snakemake")
    assert not planned(checkout)
    assert "limits_exclusion" in planned(checkout, changed(toys=2000))
    with edited(checkout / "workflow/offaxis/stats/eft/significance.py", "2 * (", "3 * ("):
        assert "limits_expected" in planned(checkout)


def test_results_dated_ahead_hide_no_change(checkout):
    for path in (checkout / "results").rglob("*"):
        ahead_ns = path.stat().st_mtime_ns + 3600 * 10**9
        os.utime(path, ns=(ahead_ns, ahead_ns))
    assert "limits_expected" in planned(checkout, changed(luminosities_per_ab={3: [2]}))
    assert "triphoton_generate" in planned(checkout, CONFIG | {"seed": 2})
    assert not planned(checkout)


def test_a_run_with_nothing_to_do_prints_the_headlines(checkout):
    printed = run_workflow(checkout, CONFIG, root=checkout).stdout
    assert "Nothing to be done" in printed and "Expected limits of triphoton" in printed


def test_results_of_an_earlier_config_do_not_lie_beside_new_ones(checkout, tmp_path):
    for name in ("results", "sm.csv", "sheet.tsv"):
        subprocess.run(["cp", "-a", checkout / name, tmp_path], check=True)
    results = tmp_path / "results"
    (results / "triphoton/mine.csv").write_text("the user's own")
    config = changed(luminosities_per_ab={3: [2]})
    run_workflow(tmp_path, config, "results/triphoton/limits.csv", root=checkout)
    earlier = ["report.html", "triphoton/figures/contours.png", "triphoton/workspaces/3tev.json"]
    for name in [*earlier, "triphoton/exclusion.csv", "triphoton/study.json"]:
        assert not (results / name).exists() and (results / "outdated" / name).exists()
    assert (results / "triphoton/mine.csv").exists()
    assert (results / "search/paper_toy/bumps.csv").exists()


def test_ten_kills_on_two_cores_leave_the_tables_of_an_unbroken_run_on_one(checkout, tmp_path):
    add_inputs(tmp_path)
    rng, finished = random.Random(1), checkout / "results"
    command = workflow_command(tmp_path, CONFIG, "--verbose", root=checkout, cores=2)
    for _ in range(10):
        with subprocess.Popen(
            command,
            cwd=tmp_path,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.PIPE,
            text=True,
            start_new_session=True,
        ) as run:
            assert any(line.startswith("Execute") for line in run.stderr), "nothing left to kill"
            time.sleep(rng.uniform(0, 1.5))
            os.killpg(run.pid, signal.SIGKILL)
        for table in (tmp_path / "results").rglob("[!.]*.csv"):
            assert (
                table.read_bytes()
                == (finished / table.relative_to(tmp_path / "results")).read_bytes()
            )
        run_workflow(tmp_path, CONFIG, "--unlock", root=checkout)
    run_workflow(tmp_path, CONFIG, root=checkout, cores=2)
    tables = [path.relative_to(finished) for path in finished.rglob("*.csv")]
    assert len(tables) > 20 and not list(tmp_path.rglob(".partial*"))
    for table in tables:
        assert (tmp_path / "results" / table).read_bytes() == (finished / table).read_bytes(), table
