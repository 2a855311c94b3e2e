"""Slips in the samples of a limit study are refused, and clean samples never are."""

from functools import cache

import numpy as np
import pandas as pd
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from offaxis.errors import InputError
from sheets import Dimuons, select
from support import run_workflow
from user_samples import draw, pool, weights_pb, write_csv, write_lhe, write_sheet

MUONS = {"objects": ["muon-", "muon+"]}
PHOTONS = {"selection": {"objects": ["photon"] * 3, "min_pt_gev": 150, "min_delta_r": 0.4}}
COLLIDERS = {"lep": (0.24, False), "clic": (3, False), "lhc": (13, True)}


@cache
def dimuons(collider):
    return Dimuons(*COLLIDERS[collider])


def scan(folder, process, values, size=4000, **options):
    return [process.write(folder / f"{i}.pq", f, size, i, **options) for i, f in enumerate(values)]


def run(folder, process, rows, **selection):
    return select(folder, rows, process.sqrt_s_tev, {"selection": MUONS | selection})


def as_role(role, row):
    return {"role": role, "path": row["path"], "cross_section_pb": row["cross_section_pb"]}


@settings(max_examples=15)
@given(
    collider=st.sampled_from(list(COLLIDERS)),
    size=st.sampled_from([60, 300, 3000, 30_000]),
    strength=st.sampled_from([0.1, 1.1, 5, 100]),
    values=st.sampled_from([(-1, 0, 1), (0, 1, 2), (-1, 0.5, 1), (-2, -1, 0, 1, 3)]),
    cuts=st.sampled_from([[], ["abs(muon1.pz / muon1.e) < 0.8"], ["mass(all) > 70"]]),
    min_pt_gev=st.sampled_from([0, 10, 30]),
    resolution=st.sampled_from([0, 0.01, 0.1]),
)
@example(  # a dip beside the Z is no edge
    collider="lhc",
    size=30_000,
    strength=100,
    values=(-2, 0, 3),
    cuts=[],
    min_pt_gev=0,
    resolution=0,
)
def test_clean_samples_pass(
    tmp_path_factory, collider, size, strength, values, cuts, min_pt_gev, resolution
):
    """With the generator's cuts at the selection's own, and operators from weak to overwhelming."""
    folder, process = tmp_path_factory.mktemp("clean"), dimuons(collider)
    keep = (np.abs(process.eta).max(axis=0) < 2.5) & (process.pt > min_pt_gev)
    unit = strength / (1 if collider == "lhc" else process.sqrt_s_tev**2)
    rows = scan(folder, process, np.multiply(values, unit), size, keep=keep, resolution=resolution)
    data = process.write(folder / "data.pq", unit, size, 9, keep, resolution=resolution)
    found = run(
        folder, process, [*rows, as_role("observed", data)], cuts=cuts, min_pt_gev=min_pt_gev
    )
    assert found.events > size / 2


@pytest.mark.parametrize("role", ["scan", "background", "training", "observed"])
@pytest.mark.parametrize("collider", COLLIDERS)
def test_momenta_in_mev_are_refused_until_the_sheet_says_so(tmp_path, collider, role):
    process = dimuons(collider)
    rows = scan(tmp_path, process, [-1, 0, 1], 300)
    row = process.write(tmp_path / "mev.pq", 2 * (role == "scan"), 30, 9, scale=1000)
    row = row if role == "scan" else as_role(role, row)
    with pytest.raises(InputError, match=r"line 5 \(mev.pq\): sqrt_s_tev .* unit=MeV"):
        run(tmp_path, process, [*rows, row])
    run(tmp_path, process, [*rows, row | {"columns": "unit=MeV"}])


@pytest.mark.parametrize(
    ("scale", "message"),
    [(1.4, "need more energy, about 4.2 TeV"), (0.7, "have 2.1 TeV"), (1e-3, "unit=TeV")],
)
def test_events_of_another_energy_are_refused(tmp_path, scale, message):
    process = dimuons("clic")
    rows = scan(tmp_path, process, [-0.1, 0, 0.1], 300)
    data = as_role("observed", process.write(tmp_path / "data.pq", 0, 300, 9, scale=scale))
    with pytest.raises(InputError, match=message):
        run(tmp_path, process, [*rows, data])


def test_crowded_events_that_balance_by_chance_pass(tmp_path):
    rows = []
    for f in (0, 1, 2):
        momenta = np.random.default_rng(f).normal(0, 3, (30_000, 3))
        table = pd.DataFrame(momenta, columns=["px", "py", "pz"])
        table.assign(event=np.arange(30_000) // 1000, pid=22).to_parquet(tmp_path / f"{f}.pq")
        rows.append({"role": "scan", "path": f"{f}.pq", "operator": "c", "coefficient": f})
        rows[-1]["cross_section_pb"] = 1
    assert select(tmp_path, rows, 13, {"selection": {"objects": ["photon"]}}).events == 90


@pytest.mark.parametrize("which", [[0], [1], [0, 2], [3]], ids=["one", "sm", "others", "data"])
@pytest.mark.parametrize("variable", ["pT", "eta", "mass"])
def test_samples_with_unlike_generator_cuts_are_refused(tmp_path, variable, which):
    process = dimuons("lhc")
    loose = process.mass > 120
    tight = (
        loose
        & {
            "pT": process.pt > 50,
            "eta": np.abs(process.eta).max(axis=0) < 1.8,
            "mass": process.mass > 150,
        }[variable]
    )
    rows = [
        process.write(tmp_path / f"{i}.pq", f, 4000, i, tight if i in which else loose)
        for i, f in enumerate([-1, 0, 1, 0])
    ]
    rows[3] = as_role("observed", rows[3])
    with pytest.raises(InputError, match=rf"\({which[0]}.pq\) has next to no events outside"):
        run(tmp_path, process, rows)
    run(tmp_path, process, rows, min_pt_gev=52, max_abs_eta=1.8, cuts=["mass(all) > 155"])


def test_a_cut_far_out_in_the_tail_of_the_sm_is_refused(tmp_path):
    process = dimuons("lhc")
    rows = scan(tmp_path, process, [-50, 50], keep=process.mass > 1000)
    rows.append(process.write(tmp_path / "sm.pq", 0, 4000, 9))
    with pytest.raises(InputError, match="has next to no events outside"):
        run(tmp_path, process, rows)


def test_a_cut_inside_the_region_is_refused_even_if_all_share_it(tmp_path):
    process = dimuons("lhc")
    rows = scan(tmp_path, process, [-1, 0, 1], 1000, keep=process.pt > 180)
    with pytest.raises(InputError, match=r"pT > 1[78]\d GeV, but the fit region starts at 150"):
        run(tmp_path, process, rows, min_pt_gev=150)
    run(tmp_path, process, [row | {"unchecked": "cuts"} for row in rows], min_pt_gev=150)


def test_a_background_may_come_in_slices_that_cover_the_region(tmp_path):
    process = dimuons("lhc")
    rows = scan(tmp_path, process, [-1, 0, 1], 1000, keep=process.pt > 140)
    slices = [
        as_role("background", process.write(tmp_path / f"pt{low}.pq", 0, 1000, 9, keep))
        for low, keep in {
            140: (process.pt > 140) & (process.pt < 200),
            200: process.pt > 200,
        }.items()
    ]
    run(tmp_path, process, rows + slices, min_pt_gev=150)
    with pytest.raises(InputError, match=r"pt200.pq\) has next to no events"):
        run(tmp_path, process, rows + slices[1:], min_pt_gev=150)


@pytest.mark.parametrize("factor", [1000, 1e-3])
@pytest.mark.parametrize("values", [(-3, 0, 3), (-3, -1, 0, 1, 3), (0, 3, 6)])
def test_any_one_point_off_by_1000_is_refused(tmp_path, values, factor):
    process = dimuons("lhc")
    rows = scan(tmp_path, process, values, 1000, keep=process.mass > 200)
    run(tmp_path, process, rows)
    for i, row in enumerate(rows):
        wrong = row | {"cross_section_pb": factor * row["cross_section_pb"]}
        with pytest.raises(InputError, match=rf"in pb, not fb\), starting with .*\({i}.pq\)"):
            run(tmp_path, process, [*rows[:i], wrong, *rows[i + 1 :]])


def test_a_chiral_operator_may_give_1000_times_the_sm(tmp_path):
    process = dimuons("clic")
    rows = scan(tmp_path, process, [-4.9, 4.9], 1000, keep=1 + np.tanh(process.eta[0]))
    rows.append(process.write(tmp_path / "sm.pq", 0, 1000, 9))
    assert rows[0]["cross_section_pb"] == pytest.approx(1000, rel=0.1)
    run(tmp_path, process, rows)


def test_a_point_that_cancels_the_whole_sm_must_be_vouched_for(tmp_path):
    process = dimuons("clic")
    rows = scan(tmp_path, process, [-1.39 / 9, 0, 0.1], 300)
    with pytest.raises(InputError, match="no squared amplitude"):
        run(tmp_path, process, rows)
    run(tmp_path, process, [rows[0] | {"unchecked": "cross_section"}, *rows[1:]])


def test_interference_alone_is_a_line_and_passes(tmp_path):
    process = dimuons("lep")
    rows = scan(tmp_path, process, [0, 0, 0])
    line = [
        row | {"coefficient": f, "cross_section_pb": 1 + f}
        for row, f in zip(rows, (-0.95, 0, 1), strict=True)
    ]
    assert run(tmp_path, process, line).events > 10_000


def test_the_sm_of_two_operators_must_agree(tmp_path):
    process = dimuons("lep")
    rows = scan(tmp_path, process, [-1, 0, 1], 300)
    in_fb = [x | {"operator": "d", "cross_section_pb": 1000 * x["cross_section_pb"]} for x in rows]
    with pytest.raises(InputError, match="Two samples of the SM disagree"):
        run(tmp_path, process, rows + in_fb)


def test_a_coefficient_in_gev_is_refused(tmp_path):
    process = dimuons("lhc")
    rows = scan(tmp_path, process, [-1, 0, 1], 300)
    study = {"selection": MUONS, "coefficients": {"c": {"unit": "TeV^-2"}}}
    select(tmp_path, rows, 13, study)
    in_gev = [row | {"coefficient": 1e-6 * row["coefficient"]} for row in rows]
    for wrong in (in_gev, [in_gev[0], *rows[1:]]):
        with pytest.raises(InputError, match=r"line 2: c is -1e-06.*GeV\^-2.*write -1,"):
            select(tmp_path, wrong, 13, study)
    select(tmp_path, in_gev, 13, study | {"coefficients": {"c": {"unit": "GeV^-2"}}})


def reweighted(folder, noise=1, stated=None):
    """Three photons with named weights for T0. `noise` scales each event's quadratic term."""
    events, sm = draw(2000, 5), weights_pb("T0", 0)
    down, up = ((weights_pb("T0", f) / sm)[events] for f in (-0.5, 0.5))
    odd, even = (up - down) / 2, noise * ((up + down) / 2 - 1)
    named = {"1": np.ones(len(events)), "2": 1 - odd + even, "3": 1 + odd + even}
    write_lhe(folder / "a.lhe", events, sm.sum(), named, stated=stated)
    row = {"role": "scan", "path": "a.lhe", "operator": "T0"}
    return [row | {"coefficient": f, "weight": w} for f, w in ((0, ""), (-0.5, "2"), (0.5, "3"))]


@pytest.mark.parametrize(("factor", "is_slip"), [(1000, 1), (30, 1), (1e-3, 1), (2, 0), (0.002, 0)])
def test_the_sheets_cross_section_against_the_files(tmp_path, factor, is_slip):
    rows = reweighted(tmp_path)
    rows[0]["cross_section_pb"] = factor * weights_pb("T0", 0).sum()
    if is_slip:
        with pytest.raises(InputError, match=r"line 2 .* but the file states 0.00\d+ pb"):
            select(tmp_path, rows, 3, PHOTONS)
        rows[0]["unchecked"] = "cross_section"
    assert select(tmp_path, rows, 3, PHOTONS).events > 1000


def test_three_photons_in_fb_are_refused_though_no_file_states_a_cross_section(tmp_path):
    rows, study = [], PHOTONS | {"beams": ["mu+", "mu-"]}
    for i, f in enumerate([-0.3, 0, 0.3]):
        write_csv(tmp_path / f"{i}.csv", draw(300, i, f))
        rows.append({"role": "scan", "path": f"{i}.csv", "operator": "T0", "coefficient": f})
        rows[-1]["cross_section_pb"] = weights_pb("T0", f).sum()
    select(tmp_path, rows, 3, study)
    in_fb = [row | {"cross_section_pb": 1000 * row["cross_section_pb"]} for row in rows]
    with pytest.raises(InputError, match=r"at most 1\.7 fb"):
        select(tmp_path, in_fb, 3, study)


def test_weights_that_slip_by_one_are_refused(tmp_path):
    rows = reweighted(tmp_path)
    rows[1]["weight"], rows[2]["weight"] = "1", "2"
    with pytest.raises(InputError, match=r"line 3 .* the weight '1' is that of the SM"):
        select(tmp_path, rows, 3, PHOTONS)


def test_coefficients_must_follow_the_parameters_that_madgraph_lists(tmp_path, caplog):
    rows = reweighted(tmp_path, stated={"2": -5e-13, "3": 5e-13})
    select(tmp_path, rows, 3, {"selection": {"objects": ["photon", "photon"]}})
    assert "change helicity False" in caplog.text
    with pytest.raises(
        InputError, match=r"sets q 1 to 5e-13, out of proportion to sheet\.tsv, line 3"
    ):
        select(tmp_path, [*rows[:2], rows[2] | {"coefficient": 0.25}], 3, PHOTONS)
    rows[1]["weight"], rows[2]["weight"] = "3", "2"
    with pytest.raises(InputError, match="of another sign"):
        select(tmp_path, rows, 3, PHOTONS)


def test_weights_of_single_helicities_are_refused_and_another_normalisation_is_not(tmp_path):
    select(tmp_path, reweighted(tmp_path, noise=4), 3, PHOTONS)
    noise = np.random.default_rng(0).exponential(0.4, 2000)
    with pytest.raises(InputError, match="change helicity False"):
        select(tmp_path, reweighted(tmp_path, noise), 3, PHOTONS)


def test_a_row_takes_a_list_a_glob_or_a_folder(tmp_path):
    process = dimuons("lep")
    rows = scan(tmp_path, process, [-1, 0, 1], 600)
    rows.append(as_role("background", rows[1]))

    def cutflow(rows):
        found = run(tmp_path, process, rows).scan.cutflow.yields(["c"])
        return found.terms_fb[:, -1]

    whole, table = cutflow(rows), pd.read_parquet(tmp_path / "1.pq")
    (tmp_path / "my runs").mkdir()
    for name, part in {"a": table[:100], "b": table[100:]}.items():
        part.to_parquet(tmp_path / f"my runs/{name}.pq")
    for path in (
        "my runs",
        "my runs/*.pq",
        "my runs/a.pq; my runs/b.pq",
        "[my runs/a*, 'my runs/b.pq']",
    ):
        split = [rows[0], rows[1] | {"path": path}, rows[2], rows[3] | {"path": path}]
        np.testing.assert_allclose(cutflow(split), whole)


def test_the_workflow_writes_no_limit_from_unlike_cuts(tmp_path):
    """The SM at pT > 130 GeV and the operator's points at 180, in a region from 150."""
    photons = pool().columns["true_momenta_gev"].reshape(-1, 3, 3)
    is_hard = np.hypot(photons[..., 0], photons[..., 1]).min(axis=1) > 180
    rows = []
    for i, f in enumerate([-0.6, 0, 0.6]):
        keep, events = is_hard | (f == 0), draw(3000, i, f)
        write_csv(tmp_path / f"{i}.csv", events[keep[events]])
        rows.append({"role": "scan", "path": f"{i}.csv", "operator": "T0", "coefficient": f})
        rows[-1]["cross_section_pb"] = weights_pb("T0", f)[keep].sum()
    study = {"energies_tev": [3], "operators": ["T0"], "methods": ["cut_based"]}
    config = {"triphoton": study | {"samples": write_sheet(tmp_path, rows)}}
    done = run_workflow(tmp_path, config, "results/triphoton/limits.csv", check=False)
    assert done.returncode and "Traceback" not in done.stdout
    assert "(0.csv) has next to no events outside the lowest pT > 18" in done.stdout
    assert not list(tmp_path.glob("results/triphoton/*.csv"))
