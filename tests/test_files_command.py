"""The `offaxis` command, from the checkout and installed."""

import json
import os
import re
import subprocess
import sys
import tomllib

import pytest
import yaml
from packaging.requirements import Requirement

from event_files import lhe_text, written
from offaxis import cli
from offaxis.config.sample_sheet import read_sample_sheet
from offaxis.errors import InputError
from offaxis.pipeline.configuration import load_config
from support import ROOT, blocks

SMALL = {
    "triphoton": {"energies_tev": [3, 10], "events": {"training": 20_000, "scan": 40_000}},
    "search": {"datasets": {"paper_toy": {"events": 5000}, "realistic_toy": None}},
}


def offaxis(folder, *arguments):
    return subprocess.run(
        [sys.executable, "-m", "offaxis", *arguments],
        cwd=folder,
        env={**os.environ, "PYTHONPATH": str(ROOT / "workflow")},
        capture_output=True,
        text=True,
    )


def test_inspect(tmp_path):
    written(tmp_path / "my $file.lhe", lhe_text([1, 1, -1], 2.5))
    summary = json.loads(offaxis(tmp_path, "inspect", "my $file.lhe", "--json").stdout)
    expected = {"format": "LHE", "events": 3, "sum_of_weights": 1, "cross_section_pb": 2.5}
    assert expected.items() <= summary.items()
    assert {"photon": 3, "electron": 6, "muon": 0}.items() <= summary["particles"].items()
    assert "3 photon, 6 electron" in offaxis(tmp_path, "inspect", "my $file.lhe").stdout


def test_inspect_refuses_without_a_traceback(tmp_path):
    written(tmp_path / "cut.lhe", lhe_text([1, 1])[:-200])
    (tmp_path / "empty").mkdir()
    for name in ("cut.lhe", "absent.lhe", "empty", "*.root"):
        run = offaxis(tmp_path, "inspect", name)
        assert (run.returncode, run.stdout) == (1, "")
        assert run.stderr.startswith(f"offaxis: error: {name}: ")


def test_init_writes_valid_examples_and_overwrites_nothing(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert offaxis(tmp_path, "init").returncode == 0
    config = (tmp_path / "offaxis.yaml").read_text()
    assert load_config(ROOT, yaml.safe_load(config)) == load_config(ROOT, {})
    sheet = (tmp_path / "samples.tsv").read_text().replace("# 3\t", "3\t")
    for name in [*re.findall(r"\w+\.(?:lhe\.gz|root)", sheet), "other.csv"]:
        written(tmp_path / name, "events")
    assert len(read_sample_sheet(written(tmp_path / "samples.tsv", sheet))) == 7
    uncommented = re.sub(r"(?m)^# ", "", config.partition("seed: 1")[2])
    assert len(load_config(ROOT, yaml.safe_load(uncommented)).plans["triphoton"].sheet) == 7
    assert "exists already" in offaxis(tmp_path, "init").stderr
    assert (tmp_path / "samples.tsv").read_text() == sheet


def test_run_adds_only_what_the_user_left_out(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    snakefile, slurm = f"--snakefile={ROOT / 'Snakefile'}", str(ROOT / "profiles/slurm")
    assert cli.snakemake_arguments(["search"]) == [snakefile, "--cores=all", "search"]
    assert cli.snakemake_arguments(["--profile", "profiles/slurm"])[1:] == ["--profile", slurm]
    (tmp_path / "profiles/slurm").mkdir(parents=True)
    assert cli.snakemake_arguments(["--profile=profiles/slurm"])[1:] == ["--profile=profiles/slurm"]
    written(tmp_path / "offaxis.yaml", "seed: 2")
    assert cli.snakemake_arguments(["-c2"])[1:] == [f"--configfile={tmp_path}/offaxis.yaml", "-c2"]
    own = ["--cores", "2", "--configfile", "my.yaml"]
    assert cli.snakemake_arguments(own)[1:] == own


def test_every_dependency_is_pinned_within_its_range():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    lines = (ROOT / "envs/pins.txt").read_text().splitlines()
    pins = [line.split()[0].split("==") for line in lines]
    for wanted in map(
        Requirement, project["dependencies"] + project["optional-dependencies"]["dev"]
    ):
        assert any(name == wanted.name and pin in wanted.specifier for name, pin in pins), wanted


@pytest.mark.external
@pytest.mark.parametrize("route", ["wheel", "git"])
def test_an_installed_package_runs_in_an_empty_folder(tmp_path, route):
    environment = {key: value for key, value in os.environ.items() if key != "PYTHONPATH"}
    folder, programs = tmp_path / "my study", tmp_path / "venv/bin"
    folder.mkdir()

    def run(*command):
        done = subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True)
        assert done.returncode == 0, done.stdout[-2000:] + done.stderr[-4000:]
        return done.stdout

    run(sys.executable, "-m", "venv", programs.parent)
    package = f"git+{ROOT.as_uri()}"
    if route == "wheel":
        run(programs / "pip", "wheel", "--no-deps", "--wheel-dir", tmp_path, ROOT)
        package = next(tmp_path.glob("offaxis-*.whl"))
    run(programs / "pip", "install", "--no-compile", package)

    run(programs / "offaxis", "init")
    with (folder / "offaxis.yaml").open("a") as config:
        yaml.safe_dump(SMALL, config)
    assert "Expected limits" in run(programs / "offaxis", "run", "--cores", "2")
    limits = (folder / "results/triphoton/limits.csv").read_text().splitlines()
    assert {line.split(",")[0] for line in limits[1:]} == {"3", "10"}
    assert "Search in paper_toy" in (folder / "results/report.html").read_text()
    assert "J/psi" in run(programs / "python", "-c", "\n".join(blocks("docs/api.md", "python")))
    written(folder / "a.lhe", lhe_text([1, 1]))
    assert json.loads(run(programs / "offaxis", "inspect", "a.lhe", "--json"))["events"] == 2
    run(programs / "offaxis", "run", "--profile", "profiles/slurm", "--dry-run")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (b"seed: 1\nsearch:\n\tdatasets: {}\n", "line 3: this is no valid YAML"),
        (b"seed: 1\nsearch:\n  data: *.root\n", "line 3: this is no valid YAML"),
        (b"seed: [1\nsearch: null\n", "starts on line 1"),
        (b"seed: 1\n# \xb5\n", "line 2: this is not UTF-8"),
        (b"# nothing\n", "it holds no keys"),
    ],
)
@pytest.mark.parametrize("arguments", [[], ["-n", "--configfile", "offaxis.yaml"]])
def test_run_names_the_line_of_bad_yaml(tmp_path, monkeypatch, text, message, arguments):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "offaxis.yaml").write_bytes(text)
    with pytest.raises(InputError, match=rf"offaxis\.yaml.*{message}"):
        cli.run(arguments)
