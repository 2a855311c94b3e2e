import pytest
from offaxis.pipeline.study_checks import load_study

from offaxis.errors import InputError
from offaxis.pipeline.configuration import load_config
from offaxis.pipeline.study_jobs import Jobs
from offaxis.present.typeset import with_error
from support import ROOT


def study_of(**changes):
    return load_study(ROOT, load_config(ROOT, {"triphoton": changes}))


def sheet(folder, *rows):
    lines = ["sqrt_s_tev,role,path,operator,coefficient"]
    for index, (energy, role, *point) in enumerate(rows):
        (folder / f"{index}.lhe").write_text("x")
        lines.append(",".join(map(str, [energy, role, f"{index}.lhe", *point])))
    (folder / "sheet.csv").write_text("\n".join(lines))
    return str(folder / "sheet.csv")


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"energy_tev": [3]}, "Did you mean 'energies_tev'"),
        ({"energies_tev": 3}, r"must be a list, as in \[3\]"),
        ({"energies_tev": [3000]}, "energies_tev.0: 3000 is greater"),
        ({"energies_tev": [float("nan")]}, "no finite number"),
        ({"operators": ["T3"]}, "unknown operator 'T3'"),
        ({"methods": ["PCA"]}, "Did you mean 'pca'"),
        ({"pairs": [["T0", "TT"]]}, "pairs: unknown operator 'TT'"),
        ({"luminosities_per_ab": {3: [-1]}}, "luminosities_per_ab.3.0"),
        ({"luminosities_per_ab": {"3 TeV": [1]}}, "is not an energy in TeV"),
        ({"events": {"scan": 10**9}}, "greater than the maximum"),
        ({"pca": {"components": 13}}, "only 12 features"),
        ({"selection": {"min_pt_gev": 1200}}, "leaves no events"),
        ({"selection": {"min_pt_over_beam": 0}}, "diverges"),
        ({"selection": {"objects": ["muon", "muon"]}}, "no training sample at 3 TeV"),
        ({"samples": "absent.tsv"}, "absent.tsv: no such file"),
    ],
)
def test_impossible_configs_are_refused_by_name(changes, message):
    with pytest.raises(InputError, match=message):
        study_of(**changes)


def test_a_key_written_twice_is_refused(tmp_path):
    (tmp_path / "my.yaml").write_text("triphoton:\n  toys: 1000\ntriphoton:\n  replicas: 2\n")
    with pytest.raises(InputError, match="line 3: 'triphoton' appears twice"):
        load_config(ROOT, {}, [tmp_path / "my.yaml"])


def test_values_are_taken_as_physicists_type_them():
    study = study_of(
        energies_tev=[6.0],
        operators=["O_T8", "t1"],
        events={"scan": "1e5"},
        scan={"half_widths": {6.0: {"FT0": "5e-3"}}},
    )
    assert study.operators(6) == ["T8", "T1"] and study.luminosities_per_ab(6) == [3.6]
    assert study.half_width(6, "T1") == 0.005 and study.events("scan") == 125_000
    assert study.cut_operator(6) == "T0"


def test_a_missing_scan_range_is_derived_near_the_published_one():
    points = study_of(scan={"half_widths": {3: None}}).scan_points(3, "T8")
    assert len(points) == 21 and points[10] == 0 and 0.005 < points[-1] < 0.02


def test_two_coefficients_are_too_few(tmp_path):
    samples = sheet(tmp_path, (3, "scan", "T0", 0), (3, "scan", "T0", 1), (3, "scan", "T0", 1))
    with pytest.raises(InputError, match="2 distinct coefficients"):
        study_of(samples=samples)


@pytest.mark.parametrize(
    ("operator", "energies", "operators"), [("T0", [3, 6, 10, 14, 30], 6), ("cW", [6], 1)]
)
def test_the_sheet_extends_the_papers_study_or_replaces_it(tmp_path, operator, energies, operators):
    study = study_of(samples=sheet(tmp_path, *((6, "scan", operator, f) for f in (-1, 0, 1))))
    assert study.energies_tev == energies and len(study.operators(6)) == operators
    learns = Jobs(study, 6).training("optimal")["binning"] == "learned"
    assert learns == (operator == "cW")


def test_observed_data_need_one_luminosity(tmp_path):
    with pytest.raises(InputError, match="Give its one luminosity"):
        study_of(samples=sheet(tmp_path, (14, "observed")))


def test_numbers_are_rounded_to_their_errors():
    shown = [with_error(-3.9191, 0.024), with_error(1.4452, 0.0016), with_error(1452.7, 3.2)]
    assert shown == ["−3.92(2)", "1.4452(16)", "1453(3)"]
