import pytest

from offaxis.errors import InputError
from offaxis.limits.scan_range import scan_points
from offaxis.pipeline.configuration import load_config
from offaxis.present.simulation_notes import simulation_notes
from support import ROOT

DIMUON = {
    "energies_tev": [0.24],
    "luminosities_per_ab": {0.24: [5]},
    "operators": ["cle"],
    "generator": "madgraph",
    "madgraph": {"process": "e+ e- > mu+ mu- NP<=1"},
    "selection": {"objects": ["muon-", "muon+"]},
}


def plan_of(**changes):
    return load_config(ROOT, {"triphoton": changes}).plans["triphoton"]


def names(methods):
    return [method.info.name for method in methods]


def sheet(folder, *rows):
    lines = ["sqrt_s_tev,role,path,operator,coefficient"]
    for index, (energy, role, *point) in enumerate(rows):
        (folder / f"{index}.lhe").write_text("x")
        lines.append(",".join(map(str, [energy, role, f"{index}.lhe", *point])))
    (folder / "sheet.csv").write_text("\n".join(lines))
    return str(folder / "sheet.csv")


def scan_of(folder, operator, energy=6):
    return sheet(folder, *((energy, "scan", operator, f) for f in (-1, 0, 1)))


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"energy_tev": [3]}, "Did you mean 'energies_tev'"),
        ({"energies_tev": 3}, r"must be a list, as in \[3\]"),
        ({"energies_tev": [3000]}, "energies_tev.0: 3000 should be less"),
        ({"energies_tev": [float("nan")]}, "finite number"),
        ({"operators": ["T3"]}, "unknown operator 'T3'"),
        ({"methods": ["PCA"]}, "Did you mean 'pca'"),
        ({"pairs": [["T0", "TT"]]}, "pairs: unknown operator 'TT'"),
        ({"luminosities_per_ab": {3: [-1]}}, "luminosities_per_ab.3.0"),
        ({"luminosities_per_ab": {"3 TeV": [1]}}, "'3 TeV' should be a valid number"),
        ({"events": {"scan": 10**9}}, "less than or equal to 50000000"),
        ({"pca": {"components": 13}}, "only 12 features"),
        ({"pca": {"component": 2}}, "Did you mean 'components'"),
        ({"pca": 2}, "pca: it must be a mapping"),
        ({"selection": {"min_pt_gev": 1200}}, "leaves no events"),
        ({"selection": {"min_pt_over_beam": 0}}, "diverges"),
        ({"selection": {"objects": ["muon", "muon"]}}, "only three photons can be generated"),
        ({"selection": {"cuts": ["photon4.pt > 1"]}}, "no object photon4"),
        ({"selection": {"cuts": ["__import__('os')"]}}, "selection"),
        ({"samples": "absent.tsv"}, "absent.tsv: no such file"),
        ({"beams": ["p", "p"]}, r"only \[mu\+, mu-\] and \[e\+, e-\] can be generated"),
        ({"detector": {"efficiency": [[2.5, 94]]}}, "efficiency.0.1: 94 should be less"),
        ({"polarisations": [[80, -80]]}, "polarisations.0.0: 80 should be less"),
        ({"madgraph": {"process": "mu+ mu- > a a z"}}, "needs `generator: madgraph`"),
        ({"madgraph": {"parameters": {"aEWM1": 137}}}, "parameters: it needs `generator"),
        ({"energies_tev": [6], "luminosities_per_ab": {6000: [4]}}, "lists 6000, but .* has 6"),
        ({"energies_tev": [3, 6], "luminosities_per_ab": {3: [1], 6000: [4]}}, "are in TeV"),
        ({"energies_tev": [6], "pca": {"cuts": {60: 4}}}, "pca.cuts: it lists 60"),
        ({"scan": {"half_widths": {3000: {"T0": 1}}}}, "half_widths: it lists 3000"),
        ({"scan": {"half_widths": {3: {"TO": 1}}}}, "half_widths: it lists TO"),
        ({"coefficients": {"cW": {"unit": "TeV^-2"}}}, "coefficients: it lists cW"),
    ],
)
def test_impossible_configs_and_slips_are_refused_by_name(changes, message):
    with pytest.raises(InputError, match=message):
        plan_of(**changes)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"beams": ["mu+", "mu-"]}, r"starts from \[e\+, e-\]"),
        ({"luminosities_per_ab": {}}, r"give one, as in \{0.24: \[1\]\}"),
        ({"operators": []}, "name the operators"),
        ({"energies_tev": []}, "give the collision energies"),
        ({"selection": {}}, "selection.objects: it has no default"),
        ({"selection": {"objects": ["muon", "muon+"]}}, "could be both"),
        ({"channels": {"combined": {}}}, "stands for all channels"),
        ({"methods": ["cut_based"]}, "does not serve"),
    ],
)
def test_a_further_study_has_none_of_the_papers_physics(changes, message):
    with pytest.raises(InputError, match=f"studies.dimuon.*{message}|studies.dimuon.{message}"):
        load_config(ROOT, {"studies": {"dimuon": DIMUON | changes}})


def test_a_process_that_no_study_generates_is_refused():
    with pytest.raises(InputError, match="no study has `generator: madgraph`"):
        load_config(
            ROOT, {"madgraph": {"process": "mu+ mu- > a a z"}, "triphoton": {"operators": ["cW"]}}
        )


@pytest.mark.parametrize("name", ["search", "Triphoton", "a/b", "logs"])
def test_a_study_cannot_take_the_name_of_another_folder(name):
    with pytest.raises(InputError, match="studies"):
        load_config(ROOT, {"studies": {name: DIMUON}})


def test_only_the_built_in_alpha_may_be_stated_without_madgraph():
    assert load_config(ROOT, {"madgraph": {"parameters": {"aEWM1": 127.9}}}).plans
    with pytest.raises(InputError, match="parameters: no study has `generator: madgraph`"):
        load_config(ROOT, {"madgraph": {"parameters": {"aEWM1": 127.9, "MZ": 90}}})


def test_spare_keys_beside_used_ones_are_harmless():
    plan = plan_of(energies_tev=[6], luminosities_per_ab={6: [4], 10: [1], 6000: [9]})
    assert plan.luminosities_per_ab(6) == [4]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("triphoton:\n  toys: 1000\ntriphoton:\n  replicas: 2\n", "line 3: 'triphoton' appears"),
        ("triphoton:\n  toys: [1000\nseed: 2\n", "my.yaml, line 3: this is no valid YAML"),
    ],
)
def test_faults_in_yaml_name_the_line(tmp_path, text, message):
    (tmp_path / "my.yaml").write_text(text)
    with pytest.raises(InputError, match=message):
        load_config(ROOT, {}, [tmp_path / "my.yaml"])


def test_values_are_taken_as_physicists_type_them():
    plan = plan_of(
        energies_tev=[6.0],
        operators=["O_T8", "t1"],
        events={"scan": "1e5"},
        scan={"half_widths": {6.0: {"FT0": "5e-3"}}},
    )
    assert plan.operators(6) == ["T8", "T1"] and plan.luminosities_per_ab(6) == [3.6]
    assert plan.half_width(6, "T1") == 0.005 and plan.events("scan") == 125_000
    assert plan.cut_operator(6) == "T0"


def test_a_missing_scan_range_is_derived_near_the_published_one():
    points = scan_points(plan_of(scan={"half_widths": {3: None}}), 3, "T8")
    assert len(points) == 21 and points[10] == 0 and 0.005 < points[-1] < 0.02


def test_two_coefficients_are_too_few(tmp_path):
    samples = sheet(tmp_path, (3, "scan", "T0", 0), (3, "scan", "T0", 1), (3, "scan", "T0", 1))
    with pytest.raises(InputError, match="2 distinct coefficients"):
        plan_of(samples=samples)


@pytest.mark.parametrize(
    ("operator", "energies", "operators"), [("T0", [3, 6, 10, 14, 30], 6), ("cW", [6], 1)]
)
def test_the_sheet_extends_the_papers_study_or_replaces_it(tmp_path, operator, energies, operators):
    plan = plan_of(samples=scan_of(tmp_path, operator))
    assert plan.energies_tev == energies and len(plan.operators(6)) == operators
    assert plan.process(6, "main").is_triphoton == (operator == "T0")


def test_a_default_that_is_written_out_counts_as_set(tmp_path):
    operators = ["T0", "T2", "T5", "T7", "T8", "T9"]
    plan = plan_of(samples=scan_of(tmp_path, "T1", 3), operators=operators)
    assert plan.operators(3) == operators
    plan = plan_of(samples=scan_of(tmp_path, "T0"), energies_tev=[3, 10, 14, 30])
    assert plan.energies_tev == [3, 10, 14, 30]


def test_proton_samples_get_nothing_from_the_muon_generator(tmp_path):
    plan = plan_of(samples=scan_of(tmp_path, "FT8", 13), beams=["p", "p"])
    assert plan.energies_tev == [13] and plan.operators(13) == ["T8"]
    assert not plan.generated_operators(13) and not plan.process(13, "main").is_triphoton
    assert not {"cut_based", "ceiling"} & set(names(plan.methods(13, "main")))
    assert "tree level" not in " ".join(simulation_notes(plan))


def test_pca_is_trained_only_if_it_is_asked_for_or_a_gain_needs_it():
    assert plan_of(methods=["cells"]).baseline(3).info.name == "pca"
    assert plan_of(methods=["cells"], baseline=None).baseline(3).info.name == "cells"


def test_every_score_takes_settings_in_a_limit_study():
    (method,) = plan_of(methods=["mixture"], mixture={"components": 3}).methods(3, "main")
    assert method.options.score.settings["components"] == 3


def test_notes_name_the_backgrounds(tmp_path):
    assert "No background" in simulation_notes(plan_of())[-1]
    assert "0.lhe" in simulation_notes(plan_of(samples=sheet(tmp_path, (3, "background"))))[-1]


def test_observed_data_need_one_luminosity(tmp_path):
    with pytest.raises(InputError, match="Give its one luminosity"):
        plan_of(samples=sheet(tmp_path, (14, "observed")))


def test_a_channels_keys_count_beside_its_selection_too():
    channel = {"selection": {"min_pt_gev": 20}, "cuts": ["muon1.eta > 0"]}
    config = {"studies": {"dimuon": DIMUON | {"channels": {"forward": channel}}}}
    selection = load_config(ROOT, config).plans["dimuon"].channels["forward"]
    assert (selection.min_pt_gev, selection.cuts) == (20, ["muon1.eta > 0"])
    channel["methods"] = ["pca"]
    with pytest.raises(InputError, match="forward: unknown key 'methods'"):
        load_config(ROOT, config)
