"""Cards, the plan of runs and the handling of failures; none of it needs the real programs."""

import os
import tarfile
from collections import defaultdict
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from offaxis.errors import InputError
from offaxis.pipeline.configuration import load_config
from offaxis.pipeline.madgraph_runs import MadGraphRuns
from offaxis.simulate.madgraph import cards
from offaxis.simulate.madgraph.delphes import run_delphes
from offaxis.simulate.madgraph.madevent import Run, generate_events
from offaxis.simulate.madgraph.polarised import beam_polarisations, with_polarisation
from offaxis.simulate.madgraph.programs import (
    Installation,
    Program,
    installed_program,
    users_program,
)
from offaxis.simulate.madgraph.table import require_parabolas
from support import ROOT

PARAMETER_CARD = """\
Block mass
   23 9.118800e+01 # MZ
  24 7.982516e+01 # w+ : cmath.sqrt(MZ__exp__2/2.)
Block anoinputs
    1 1.000000e-12 # FT0
    2 0.000000e+00 # FT1
    3 1.000000e-12 # FT2
Block sminputs
    1 1.325070e+02 # aEWM1
    3 1.180000e-01 # aS (Note that Parameter not used if you use a PDF set)
DECAY  23 2.441400e+00 # WZ
Block QNUMBERS 9000001  # x
        1 0  # 3 times electric charge
"""
RUN_CARD = """\
# 10 = pta is the usual cut
  10000 = nevents ! Number of unweighted events requested
 10.0  = pta       ! minimum pt for the photons
 -1.0  = ptamax    ! maximum pt for the photons
 0.0  = xpta ! minimum pt for at least one photon
"""


class Runs(MadGraphRuns):
    """The jobs of a small tri-photon study. `changes` go into its `madgraph` section."""

    def __init__(self, events=1000, operators=("T0", "T8"), study=(), **changes):
        super().__init__(ROOT)
        widths = dict.fromkeys(operators, 0.5)
        triphoton = {
            "generator": "madgraph",
            "operators": list(operators),
            "events": {"training": events, "signal": events, "scan": events},
            "scan": {"points": 5, "half_widths": {3: widths, 10: widths}},
            **dict(study),
        }
        config = {"triphoton": triphoton, "madgraph": {"scan": "reweight", **changes}}
        self.plan = load_config(ROOT, config).plans["triphoton"]

    def of(self, role, sqrt_s_tev=3):
        run = (sqrt_s_tev, self.plan.study.polarisations[0])
        return self.samples(self.plan, *run, role, self.plan.generated_operators(sqrt_s_tev))

    @property
    def generated(self):
        return {name: job.run for name, job in self.madevent.generating.items()}


def script(path, body):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(f"#!/bin/sh\n{body}\n")
    path.chmod(0o755)
    return path


def test_run_card_changes_only_the_named_entries():
    lines = cards.edit_run_card(RUN_CARD, {"PTA": 150, "hel_recycling": False}).splitlines()
    assert [line for line in lines if line and line not in RUN_CARD] == [
        " 150 = PTA",
        " False = hel_recycling",
    ]
    assert [line for line in RUN_CARD.splitlines() if line not in lines] == [
        RUN_CARD.splitlines()[2]
    ]


@pytest.mark.parametrize("text", ["\n!touch x", "; shell touch x", " # a", "\n", "`id`", " [QCD]"])
def test_text_that_madgraph_would_take_for_more_than_a_value_is_refused(text):
    with pytest.raises(InputError, match="process line"):
        Runs(process="mu+ mu- > a a a" + text).of("training")
    with pytest.raises(InputError, match="run_card"):
        Runs(run_card={"ptl": "10" + text}).of("training")


def test_parameters_are_set_by_name_in_any_case():
    card = cards.ParameterCard(PARAMETER_CARD)
    text = card.text({"ft0": -3e-19, "AEWM1": 127.9, "aS": 0.1})
    assert [line.split() for line in text.splitlines() if line not in PARAMETER_CARD] == [
        ["1", "-3.000000000e-19", "#", "FT0"],
        ["1", "1.279000000e+02", "#", "aEWM1"],
        ["3", "1.000000000e-01", "#", "aS"],
    ]
    assert card.set_command("WZ", 2) == "set param_card decay 23 2.000000000e+00"


@pytest.mark.parametrize("name", ["FT3", "w+"])
def test_unknown_and_derived_parameters_are_refused(name):
    with pytest.raises(InputError, match="no free parameter"):
        cards.ParameterCard(PARAMETER_CARD).text({name: 1})


def test_a_coefficient_that_is_on_by_default_must_be_stated():
    card = cards.ParameterCard(PARAMETER_CARD)
    with pytest.raises(InputError, match=r"madgraph.parameters: \{FT2: 0\}"):
        card.require_no_stray_coefficients(["FT0"], [])
    card.require_no_stray_coefficients(["FT0"], ["ft2"])


@given(st.integers(1000, 3000), st.integers(200, 1000), st.sampled_from(["reweight", "separate"]))
@settings(max_examples=10)
def test_jobs_share_out_the_events_and_have_their_own_seeds(events, per_job, scan):
    runs = Runs(events, events_per_job=per_job, scan=scan)
    totals = defaultdict(int)
    for sample in runs.of("scan"):
        totals[sample.point] += runs.generated[Path(sample.path).stem].events
    assert set(totals.values()) == {round(events * 1.25)}
    assert len(totals) == (5 if scan == "reweight" else 9)
    jobs = runs.generated.values()
    assert all(0 < run.events <= per_job for run in jobs)
    assert len({run.seed for run in jobs}) == len(jobs)


def test_each_reweighted_point_has_one_operator_on_in_the_units_of_the_model():
    runs = Runs()
    samples = runs.of("scan")
    (run,) = runs.generated.values()
    assert run.coefficients == {"FT0": 5e-13, "FT8": 5e-13}
    for sample, point in zip(samples, run.reweight_to, strict=True):
        on = {f"F{name}": value * 1e-12 for name, value in sample.coefficients.items()}
        assert point == {"FT0": 0, "FT8": 0, **on}


def test_a_new_energy_or_operator_changes_no_other_job():
    before, after = Runs(), Runs(operators=("T0", "T8", "T9"))
    for runs, energies in ((before, [3]), (after, [10, 3])):
        for energy in energies:
            runs.of("training", energy)
            runs.of("signal", energy)
    assert before.madevent.compiling == after.madevent.compiling
    assert before.generated.items() <= after.generated.items()


def test_the_users_process_never_falls_back_on_three_photons():
    line = "mu+ mu- > a a z NP<=1, z > mu+ mu-"
    runs = Runs(process=line, study={"selection": {"objects": ["photon"] * 2 + ["muon"] * 2}})
    assert runs.of("signal") == []
    runs.of("training")
    assert [job.lines for job in runs.madevent.compiling.values()] == [[line]]
    assert runs.generated["3tev_training_SM_1"].cuts.entries([[22, 22, 13, -13]])["pta"] == 10
    with pytest.raises(InputError, match="give `process` too"):
        Runs(model_path="my_ufo").of("training")


def test_photons_that_the_study_does_not_select_may_be_lost_anywhere():
    runs = Runs(process="mu+ mu- > a a a NP<=1", study={"selection": {"objects": ["photon"] * 2}})
    runs.of("scan")
    (run,) = runs.generated.values()
    assert run.cuts.entries([[22] * 3]) == {"pta": 10, "etaa": -1, "draa": 0}


def test_any_operator_name_gives_a_plain_file_name():
    runs = Runs(operators=["c/W $(x)", "c W/$(x)"], process="mu+ mu- > a a a", scan="separate")
    files = [sample.path.removeprefix("results/madgraph/events/") for sample in runs.of("scan")]
    assert len(set(files)) == len(files) == 9
    assert not set("".join(files)) & set("/ $()")


@pytest.mark.parametrize(
    ("changes", "by_amplitudes"),
    [
        ({}, True),
        ({"run_card": {"PTL": 20, "cut_decays": True}}, True),
        ({"run_card": {"polbeam1": 80}}, False),
        ({"process": "p p > a a a NP<=1"}, False),
        ({"backgrounds": {"z": "mu+ mu- > e+ e- a a a $$ z"}}, True),
        ({"backgrounds": {"z": "mu+ mu- > e+ e- a a a $ z"}}, False),
    ],
)
def test_amplitudes_are_the_default_wherever_they_can_serve(changes, by_amplitudes):
    samples = Runs(scan=None, **changes).of("scan")
    assert {sample.has_terms for sample in samples} == {by_amplitudes}


@pytest.mark.parametrize("scan", ["amplitudes", "reweight"])
def test_backgrounds_are_named_processes_of_the_training_and_the_scan(scan):
    runs = Runs(scan=scan, backgrounds={"four": "mu+ mu- > a a a a", "dropped": None})
    assert {(x.role, x.process) for x in runs.of("scan")} == {
        ("scan", None),
        ("background", "four"),
    }
    assert {x.process for x in runs.of("training")} == {None, "four"}
    assert {x.process for x in runs.of("signal")} == {None}


def test_a_background_is_the_sm_alone_unless_its_line_allows_an_operator():
    lines = {"plain": "mu+ mu- > a a z QED=3 NP=0", "both": "mu+ mu- > a a z NP<=1"}
    runs = Runs(scan="amplitudes", backgrounds=lines)
    runs.of("scan")
    plain, both = (runs.amplitudes.building[f"background_{name}"] for name in lines)
    assert (list(plain.coefficients), plain.parameters) == ([], {"ft0": 0, "ft8": 0})
    assert (list(both.coefficients), both.parameters) == (["T0", "T8"], {})


def test_madevent_gets_the_radiation_and_polarisation_of_the_study():
    runs = Runs(study={"beams": ["e+", "e-"], "isr": True, "polarisations": [[0.3, -0.8]]})
    runs.of("training")
    (run,) = runs.generated.values()
    entries = [run.run_card[name] for name in ("lpp1", "lpp2", "polbeam1", "polbeam2")]
    assert entries == [-3, 3, 30, -80]


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"run_card": {"iseed": 3}}, "iseed follows from"),
        ({"parameters": {"ft0": 1e-12}}, "ft0 is scanned"),
        ({"madgraph_path": "/no/such folder"}, "does not hold it"),
        ({"scan": "amplitudes", "run_card": {"xqcut": 10}}, "the run card's xqcut"),
        ({"scan": "amplitudes", "process": "mu+ mu- > a a a NP^2<=1"}, r"the \^2 in"),
        ({"process": "e- mu+ > e- mu+ a a a", "study": {"isr": True}}, "one flavour"),
        ({"scan": "amplitudes", "process": "p p > a a a"}, "needs beams of electrons or muons"),
        ({"study": {"isr": True}}, "only electrons radiate"),
        ({"detector": "builtin", "delphes_card_path": "my.tcl"}, "does not use it"),
        ({"backgrounds": {"Main": "mu+ mu- > a a z"}}, "has that name"),
        ({"backgrounds": {"a/b": "mu+ mu- > a a z"}}, "not a folder's name"),
        ({"backgrounds": {"z": "mu+ mu- > a a z NP<=1"}}, "the SM alone"),
        ({"backgrounds": {"a": "mu+ mu- > a z", "b": "mu+ mu- >  a z"}}, "count twice"),
    ],
)
def test_settings_that_cannot_be_honoured_are_refused(changes, message):
    with pytest.raises(InputError, match=message):
        Runs(**changes).of("training")


def test_weights_must_be_a_parabola_that_is_not_flat():
    values = np.array([0, -1, 0.5, 1])[:, None]
    points = [{"T0": 1e-6 * x} if x else {} for x in values[:, 0]]
    sm, linear, square = np.random.default_rng(1).random((3, 50))
    parabola = sm + values * linear + values**2 * square
    require_parabolas(points, parabola)
    with pytest.raises(InputError, match="not a parabola"):
        require_parabolas(points, parabola + 0.01 * values**4)
    with pytest.raises(InputError, match="changes nothing"):
        require_parabolas(points, sm + 0 * values)


def test_a_run_that_exits_with_0_and_no_events_fails(tmp_path):
    process = tmp_path / "process"
    script(process / "bin" / "generate_events", "echo 'Survey return zero result'; exit 0")
    (process / "Cards").mkdir()
    (process / "Cards" / "param_card_default.dat").write_text(PARAMETER_CARD)
    (process / "Cards" / "run_card_default.dat").write_text(RUN_CARD)
    with tarfile.open(tmp_path / "process.tar", "w") as tar:
        tar.add(process, "process")
    lhe = tmp_path / "events.lhe.gz"
    with pytest.raises(InputError, match=r"(?s)made no events.*Survey return zero result"):
        generate_events(Program(tmp_path), tmp_path / "process.tar", Run(10, 1, {}, {}, {}), lhe)
    assert not lhe.exists()


def test_a_crash_of_delphes_leaves_no_output(tmp_path):
    delphes = script(
        tmp_path / "my programs" / "DelphesLHEF", 'touch "$2"; echo ERROR: bad; exit 3'
    )
    card, lhe, root = tmp_path / "my $card.tcl", tmp_path / "events.lhe.gz", tmp_path / "out.root"
    card.touch()
    lhe.touch()
    with pytest.raises(InputError, match=r"(?s)exit status 3.*ERROR: bad"):
        run_delphes(users_program("delphes", delphes.parent), card, lhe, 1, root)
    assert not root.exists()


def test_looking_for_a_program_installs_nothing(tmp_path, monkeypatch):
    monkeypatch.setenv("OFFAXIS_CACHE", str(tmp_path))
    assert installed_program("delphes", ROOT / "envs" / "delphes.yaml") is None
    assert not list(tmp_path.iterdir())


def test_madgraph_gets_the_users_python_and_not_the_virtual_environments(tmp_path, monkeypatch):
    ours, theirs = (script(tmp_path / x / "bin/python3", f"echo {x}") for x in ("venv", "system"))
    (tmp_path / "venv/pyvenv.cfg").touch()
    script(tmp_path / "MG5/bin/mg5_aMC", "python3")
    monkeypatch.setenv("PATH", f"{ours.parent}{os.pathsep}{theirs.parent}")

    def interpreter():
        program = Installation("madgraph", tmp_path / "MG5", tmp_path).find()
        return program.run([program.executable], tmp_path)[1].strip()

    assert interpreter() == "system"
    script(theirs, "exit 1")  # it lacks six
    assert interpreter() == "venv"
    script(ours, "exit 1")
    with pytest.raises(InputError, match="needs a python3 with the package six"):
        interpreter()


@pytest.mark.parametrize("given", ["", "MG5_aMC", "MG5_aMC/bin/mg5_aMC", "bin/mg5_aMC"])
def test_madgraph_from_conda_runs_in_its_environment_by_any_path(tmp_path, given):
    executable = script(tmp_path / "MG5_aMC/bin/mg5_aMC", "")
    (tmp_path / "conda-meta").mkdir()
    (tmp_path / "bin").mkdir()
    (tmp_path / "bin/mg5_aMC").symlink_to(executable)
    assert users_program("madgraph", tmp_path / given).environment == tmp_path.resolve()


@pytest.mark.parametrize(
    "call", ["T=M0_MATRIX(P ,NHEL(1,IHEL),JC(1))", "CALL M0_MATRIX(P ,NHEL(1,IHEL),JC(1), T)"]
)
def test_reweighting_takes_each_polarisation_once(call):
    plain = f"          {call}\n          ANS=ANS+T\n"
    polarisations = beam_polarisations({"PolBeam1": 80, "polbeam2": "-30"})
    polarised = with_polarisation(with_polarisation(plain, (0.5, 0)), polarisations)
    assert polarised.split()[-3:] == [
        "T=T*(1D0+(0.800000000D0)*NHEL(1,IHEL))",
        "T=T*(1D0+(-0.300000000D0)*NHEL(2,IHEL))",
        "ANS=ANS+T",
    ]
    assert with_polarisation(polarised, (0, 0)) == plain
    with pytest.raises(InputError, match="cannot reweight with polarised beams"):
        with_polarisation("          ANS=ANS+T\n", polarisations)
