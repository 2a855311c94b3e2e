"""Studies through the real MadGraph and Delphes, against the built-in generator.

`pytest -m external -s -k madgraph` prints the comparison in docs/generator.md.
"""

import gzip
import shutil

import numpy as np
import pandas as pd
import pytest
import yaml

from offaxis.events.readers.reading import read_file
from offaxis.events.readers.source import Source
from offaxis.events.store import read_events
from offaxis.events.table import MISSING, PHOTON
from offaxis.simulate.madgraph.delphes import run_delphes
from offaxis.simulate.madgraph.programs import install_program
from support import ROOT, run_workflow

pytestmark = [pytest.mark.external, pytest.mark.xdist_group("madgraph")]

TERMS = ("sm_fb", "interference_fb_tev4", "quadratic_fb_tev8")
SMALL = {"energies_tev": [3], "methods": ["cut_based", "pca"], "replicas": 2, "toys": 1000}
TABLE = "results/triphoton/parabolas.csv"


def madgraph_config(madgraph, **triphoton):
    study = {**SMALL, "generator": "madgraph", **triphoton}
    return {"triphoton": study, "madgraph": {"scan": "reweight", **madgraph}}


def generator_rows(folder):
    table = pd.read_csv(folder / TABLE)
    return table[table.selection == "generator"].set_index("operator")


def assert_agree(ours, theirs):
    for operator in theirs.index:
        for term in TERMS:
            a, b = ours.loc[operator, term], theirs.loc[operator, term]
            errors = [rows.loc[operator, f"{term}_error"] for rows in (ours, theirs)]
            print(f"{operator} {term}: {a:.5g} ± {errors[0]:.2g}, {b:.5g} ± {errors[1]:.2g}")
            assert abs(a - b) < 3 * np.hypot(*errors) + 0.01 * abs(a), (operator, term)


def three_photon_fraction(tables):
    samples = [read_events(table) for table in tables]
    kept = np.concatenate([s.keep_particles(s.pdg_id == PHOTON).counts >= 3 for s in samples])
    weights = np.concatenate([s.columns["weight"] for s in samples]).astype(float)
    fraction = np.average(kept, weights=weights)
    return fraction, np.linalg.norm(weights * (kept - fraction)) / weights.sum()


@pytest.fixture(scope="module")
def builtin(tmp_path_factory):
    folder = tmp_path_factory.mktemp("builtin")
    run_workflow(folder, {"triphoton": SMALL}, TABLE, "--notemp")
    return folder


@pytest.fixture(scope="module")
def reweighted(tmp_path_factory):
    folder = tmp_path_factory.mktemp("madgraph") / "a folder with spaces"
    folder.mkdir()
    events = {"training": 40000, "signal": 1000, "scan": 16000}
    config = madgraph_config({"events_per_job": 20000}, events=events)
    run_workflow(folder, config, "triphoton")
    assert "Nothing to be done" in run_workflow(folder, config, "triphoton").stdout
    return folder


def test_all_terms_of_all_operators_agree_with_the_builtin_generator(builtin, reweighted):
    theirs = generator_rows(reweighted)
    assert list(theirs.index) == ["T0", "T2", "T5", "T7", "T8", "T9"]
    assert all((theirs[f"{term}_error"] < 0.015 * theirs[term]).all() for term in TERMS)
    assert_agree(generator_rows(builtin), theirs)


def test_the_fraction_with_three_photons_agrees_with_delphes(builtin, reweighted):
    ours = three_photon_fraction(builtin.glob("results/triphoton/3tev/events/training*"))
    theirs = three_photon_fraction(reweighted.glob("results/madgraph/events/*training*"))
    print(f"three photons: {ours[0]:.4f} ± {ours[1]:.4f}, {theirs[0]:.4f} ± {theirs[1]:.4f}")
    assert ours[0] == pytest.approx(theirs[0], rel=0.01)


def test_split_jobs_share_no_events(reweighted):
    tables = reweighted.glob("results/madgraph/events/*training*")
    first, second = (read_events(table).columns["true_momenta_gev"] for table in tables)
    assert len(np.unique(np.vstack([first, second]), axis=0)) == 40000


def test_a_job_finds_its_process_compiled(reweighted):
    logs = reweighted / "results/logs/madgraph"
    building = "generating the square matrix element"
    assert building in (logs / "compile/process.log").read_text()
    assert building not in (logs / "generate/3tev_scan_reweighted_1.log").read_text()


def test_separate_runs_with_the_users_own_files_agree_too(builtin, tmp_path):
    model, card = tmp_path / "my model", tmp_path / "my $cards" / "top.tcl"
    shutil.copytree(ROOT / "workflow/resources/neutral_quartic_ufo", model)
    card.parent.mkdir()
    card.write_text("source included.tcl\n")
    shutil.copy(ROOT / "workflow/resources/delphes_card.tcl", card.with_name("included.tcl"))
    madgraph = {
        "scan": "separate",
        "model_path": str(model),
        "delphes_card_path": str(card),
        "process": "mu- mu+ > a a a NP<=1",
    }
    for name in ("madgraph", "delphes"):
        program = install_program(name, ROOT / "envs" / f"{name}.yaml")
        madgraph[f"{name}_path"] = str(program.executable)
    config = madgraph_config(
        madgraph,
        operators=["T9"],
        events={"training": 1000, "scan": 4000},
        scan={"points": 3, "half_widths": {3: {"T9": 0.08}}},
    )
    run_workflow(tmp_path, config, TABLE)
    with gzip.open(tmp_path / "results/madgraph/lhe/3tev_scan_T9=0.08_1.lhe.gz", "rt") as lhe:
        assert "generate mu- mu+ > a a a" in lhe.read()
    assert_agree(generator_rows(builtin), generator_rows(tmp_path))


def test_cuts_that_leave_no_events_fail_the_job(reweighted, tmp_path):
    # The trial run of the compilation may fail first, which leaves earlier events as they are.
    shutil.copytree(
        reweighted / "results", tmp_path / "results", ignore=shutil.ignore_patterns("lhe")
    )
    config = madgraph_config({"run_card": {"pta": 999, "etaa": 0.0001}})
    lhe = "results/madgraph/lhe/3tev_training_SM_1.lhe.gz"
    run = run_workflow(tmp_path, config, lhe, check=False)
    assert run.returncode != 0
    assert "MadGraph made no events" in run.stdout
    assert not (tmp_path / lhe).exists()


def test_the_worked_example_gives_limits(tmp_path):
    config = yaml.safe_load((ROOT / "config/examples/diphoton_z.yaml").read_text())
    config["triphoton"] |= {
        "events": {"training": 5000, "scan": 10000},
        "replicas": 2,
        "toys": 1000,
    }
    run_workflow(tmp_path, config, "triphoton")
    limits = pd.read_csv(tmp_path / "results/triphoton/limits.csv")
    assert set(limits.operator) == {"T0", "T8"}
    assert ((limits.lower < 0) & (limits.upper > 0)).all()


def test_reweighting_with_polarised_beams_gives_the_polarised_terms(tmp_path):
    study = {"operators": ["T8"], "polarisations": [[0.8, -0.8]]}
    events = {"training": 1000, "scan": 4000}
    config = madgraph_config({"detector": "builtin"}, **study, events=events)
    run_workflow(tmp_path, config, TABLE)
    row = generator_rows(tmp_path).loc["T8"]
    for term, expected in (("sm_fb", 2.81), ("quadratic_fb_tev8", 742)):
        assert row[term] == pytest.approx(expected, abs=3 * row[f"{term}_error"] + 0.01 * expected)


def test_the_shipped_card_measures_events_with_a_stable_w(tmp_path):
    particles = [(24, 300, 0, 80.4), (-24, -100, 200, 80.4), (11, -200, -200, 0)]
    lines = "".join(
        f"{code} 1 0 0 0 0 {px} {py} 50 {np.linalg.norm([px, py, 50, mass])} {mass} 0 9\n"
        for code, px, py, mass in particles
    )
    events = f"<event>\n3 1 1 91 0.0078 0.118\n{lines}</event>\n" * 200
    lhe, root = tmp_path / "events.lhe.gz", tmp_path / "events.root"
    lhe.write_bytes(gzip.compress(f"<LesHouchesEvents>\n{events}</LesHouchesEvents>\n".encode()))
    delphes = install_program("delphes", ROOT / "envs/delphes.yaml")
    run_delphes(delphes, ROOT / "workflow/resources/delphes_card.tcl", lhe, 1, root)
    (seen,) = read_file(Source(root))
    missing = np.linalg.norm(seen.momenta_gev[seen.pdg_id == MISSING], axis=1)
    assert len(missing) == 200 and 0 < missing.mean() < 40
    assert seen.charge[seen.pdg_id == 11].sum() == pytest.approx(-0.95 * 200, abs=10)
