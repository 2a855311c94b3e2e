"""The manual's snippets, run as they are written in a copy of the checkout.

Those that install the package are in test_files_command.py, and the cluster's in test_slurm.py.
"""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import uproot

from support import ROOT, blocks

PAGES = [ROOT / "README.md", *ROOT.glob("docs/*.md"), *ROOT.glob("*/README.md")]
ONLY_MINE = "search: {datasets: {paper_toy: null, realistic_toy: null}}"


def run(folder, command):
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    variables = {**os.environ, "PATH": path, "PYTHONPATH": str(folder / "workflow")}
    done = subprocess.run(
        ["bash", "-e", "-c", command], cwd=folder, env=variables, capture_output=True, text=True
    )
    assert done.returncode == 0, (done.stdout + done.stderr)[-4000:]
    return done.stdout


def run_python(folder, *snippets):
    (folder / "snippet.py").write_text("\n".join(snippets))
    return run(folder, "python snippet.py")


def copy_of_checkout(folder):
    for name in ("config", "envs", "profiles", "workflow"):
        shutil.copytree(ROOT / name, folder / name)
    shutil.copy(ROOT / "Snakefile", folder)
    return folder


@pytest.fixture
def checkout(tmp_path):
    return copy_of_checkout(tmp_path)


def states(folder, dataset):
    return set(pd.read_csv(folder / f"results/search/{dataset}/bumps.csv")["known_as"].dropna())


def charmed_mesons(size=3000):
    """(tracks, px py pz, events) in GeV: D+ to K- pi+ pi+ at rest, among random tracks."""
    rng = np.random.default_rng(1)
    pions = rng.normal(0, 0.35, (2, 3, 40 * size))
    momenta = np.concatenate([-pions.sum(axis=0, keepdims=True), pions])
    mass = np.sqrt((momenta**2).sum(axis=1) + np.array([[0.4937], [0.1396], [0.1396]]) ** 2).sum(0)
    is_kept = rng.random(len(mass)) < 0.02 + 0.3 * np.exp(-0.5 * ((mass - 1.8697) / 0.008) ** 2)
    return momenta[..., is_kept]


def test_every_link_leads_somewhere():
    for page in PAGES:
        for path, anchor in re.findall(r"\]\(([^)#:]*)(?:#([^)]+))?\)", page.read_text()):
            target = page.parent / path if path else page
            assert target.exists(), f"{page.name}: {path}"
            if anchor:
                titles = re.findall(r"^#+ (.*)", target.read_text().lower(), re.MULTILINE)
                anchors = [re.sub(r"[^\w -]", "", x).replace(" ", "-") for x in titles]
                assert anchor in anchors, f"{page.name}: {path}#{anchor}"


@pytest.mark.external
def test_the_default_run_and_what_reads_it(checkout):
    printed = run(checkout, f"exec 2>&1\n{blocks('docs/workflow.md', 'sh')[0]}")
    assert len(printed.splitlines()) < 200
    assert sum(x.stat().st_size for x in (checkout / "results").rglob("*")) < 500e6
    assert "J/psi" in run_python(checkout, *blocks("docs/api.md", "python"))
    assert run_python(checkout, *blocks("docs/flags.md", "python"))
    check = """
import offaxis
ours = offaxis.load("results/triphoton").likelihood(3, "cells", systematics=True).binned(["T0"])
assert abs(float(twice_nll(0.1) - twice_nll(0)) / ours.deviance(ours.sm, 0.1)[0] - 1) < 0.01
with open("results/triphoton/workspaces/10tev_coefficients.json") as file:
    both = pyhf.Workspace.combine(workspace, pyhf.Workspace(json.load(file)), join="outer")
assert len(both.model().config.channels) == 2
"""
    run_python(checkout, *blocks("docs/method.md", "python"), check)
    run(checkout, blocks("docs/install.md", "sh")[-1])
    assert (checkout / "snakemake_report.html").is_file()
    assert "T8" in run(checkout, blocks("README.md", "sh")[1])
    assert set(pd.read_csv(checkout / "results/triphoton/limits.csv")["sqrt_s_tev"]) == {6}


@pytest.mark.external
def test_the_tutorial_of_the_search(checkout):
    page = "docs/tutorial_search.md"
    for name, text in zip(("toy.yaml", "offaxis.yaml"), blocks(page, "yaml"), strict=True):
        (checkout / name).write_text(text)
    printed = run(checkout, "".join(blocks(page, "sh")))
    assert re.search(r"^Unknown state at.*", (ROOT / page).read_text(), re.M)[0][:26] in printed
    assert {"Lambda(1520)", "J/psi", "Lambda_b0"} <= states(checkout, "mine")
    for name in re.findall(r"`((?:figures/)?\w+\.(?:png|csv))`", (ROOT / page).read_text()):
        assert (checkout / "results/search/mine" / name).is_file()


@pytest.mark.external
def test_the_tutorial_of_the_limits(checkout):
    page = "docs/tutorial_limits.md"
    (checkout / "offaxis.yaml").write_text(*blocks(page, "yaml"))
    assert "optimal" in run(checkout, *blocks(page, "sh"))
    for name in re.findall(r"`([\w/]+\.(?:png|csv|tex))`", (ROOT / page).read_text()):
        assert (checkout / "results/diphoton" / name).is_file()


@pytest.mark.external
def test_a_process_with_backgrounds(checkout):
    study, backgrounds, *_ = blocks("docs/madgraph.md", "yaml")
    command = blocks("docs/madgraph.md", "sh")[0]
    (checkout / "my.yaml").write_text(study)
    (checkout / "more.yaml").write_text(backgrounds)
    run(checkout, f"{command}{command.strip()} more.yaml")
    processes = set(pd.read_csv(checkout / "results/fusion/cutflow.csv")["process"])
    assert processes == {"main", "tau_neutrinos", "three_photons"}


@pytest.mark.external
def test_a_search_in_the_users_files(checkout):
    momenta = charmed_mesons()
    (checkout / "run3").mkdir()
    for index, part in enumerate(np.array_split(momenta, 2, axis=2)):
        ones = np.ones(part.shape[2])
        columns = {f"p{x}{i + 1}": part[i, j] for i in range(3) for j, x in enumerate("xyz")}
        with uproot.recreate(checkout / f"run3/{index}.root") as file:
            file["Events"] = columns | {"q1": -ones, "q2": ones, "q3": ones, "chi2": ones}
    (checkout / "my.yaml").write_text(blocks("docs/search.md", "yaml")[0])
    run(checkout, blocks("docs/search.md", "sh")[0])
    assert any(name.startswith("D+") for name in states(checkout, "my_run"))


@pytest.mark.external
def test_columns_of_the_users_own_names(checkout):
    momenta_mev = 1000 * charmed_mesons()
    columns = {f"mom_{x}": momenta_mev[:, j].T.copy() for j, x in enumerate("xyz")}
    columns["sign"] = np.resize([-1, 1, 1], columns["mom_x"].shape)
    with uproot.recreate(checkout / "tracks.root") as file:
        file["analysis/tracks"] = columns
    (checkout / "my.yaml").write_text(*blocks("docs/samples.md", "yaml"))
    (checkout / "only.yaml").write_text(ONLY_MINE)
    run(checkout, "snakemake --cores 2 search --configfile my.yaml only.yaml")
    assert "3pi Q=1" in set(pd.read_csv(checkout / "results/search/my_run/channels.csv")["channel"])


@pytest.mark.external
def test_histograms(checkout):
    rng = np.random.default_rng(1)
    masses_gev = np.append(2 + rng.exponential(1, 20_000), rng.normal(3.097, 0.03, 500))
    counts, edges = np.histogram(masses_gev, 200, (2, 6))
    with uproot.recreate(checkout / "histograms.root") as file:
        file["muons/mass"] = counts, edges
    table = {"M [GEV]": edges[1:] - 0.01, "M [GEV] LOW": edges[:-1], "M [GEV] HIGH": edges[1:]}
    text = pd.DataFrame(table | {"Events": counts}).to_csv(index=False)
    (checkout / "Table2.csv").write_text(f"#: name: Table 2\n{text}")
    (checkout / "my.yaml").write_text(*blocks("docs/spectrum_fit.md", "yaml"))
    run(checkout, "snakemake --cores 2 search --configfile my.yaml")
    assert states(checkout, "from_hepdata") == states(checkout, "from_root") == {"J/psi"}


@pytest.mark.external
def test_a_new_decay(checkout):
    (checkout / "my.yaml").write_text(blocks("docs/search.md", "yaml")[1])
    run(checkout, "snakemake --cores 2 results/search/realistic_toy/bumps.csv --configfile my.yaml")
    assert {"chi_c1(1P)", "psi(4230)"} <= states(checkout, "realistic_toy")


@pytest.mark.external
def test_a_new_score(checkout):
    page = "docs/extending.md"
    (checkout / "workflow/offaxis/scores/radius.py").write_text(*blocks(page, "python"))
    (checkout / "my.yaml").write_text(*blocks(page, "yaml"))
    tables = "results/triphoton/limits.csv", "results/search/paper_toy/performance.csv"
    run(checkout, f"snakemake --cores 2 {' '.join(tables)} --configfile my.yaml")
    assert all("radius" in set(pd.read_csv(checkout / name)["method"]) for name in tables)
