"""The sample sheet, and the factors that turn weights into picobarns."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from event_files import lhe_text, read, written
from offaxis.config.sample_sheet import read_sample_sheet
from offaxis.config.samples import Sample
from offaxis.errors import InputError
from offaxis.events.normalisation import pb_per_weight

SHEET = (
    "sqrt_s_tev,role,path,operator,coefficient,cross_section_pb\n"
    "3,training,a b.lhe,,,\n3,scan,a b.lhe,,0,1.5e-3\n3,scan,c.lhe,T0,-0.25,\n"
)


@pytest.fixture
def sheet(tmp_path):
    for name in ("a b.lhe", "c.lhe"):
        written(tmp_path / name, "events")
    return lambda text: read_sample_sheet(written(tmp_path / "samples.csv", text))


@pytest.mark.parametrize(
    "text",
    [
        SHEET,
        "\ufeffMy samples\n\n" + SHEET.replace(",", "\t").replace("\n", "\r\n") + "\t\t\n",
        SHEET.replace(",", ";").replace("1.5", "1,5").replace("0.25", "0,25"),
        SHEET.replace("sqrt_s_tev,role", "sqrt(s) [TeV] , Role").replace("scan", " Scan"),
        SHEET.replace("T0", "O_T0").replace(",,,", ",-,NA,").replace("-0.25", "−0.25"),
        SHEET.replace("T0", "ft0").replace("_pb", "_pb,notes") + "# 3,scan,old.lhe,T0,1,\n",
    ],
    ids=range(6),
)
def test_sheet_as_users_write_it(sheet, tmp_path, text):
    assert [replace(sample, place="") for sample in sheet(text)] == [
        Sample(3, "training", str(tmp_path / "a b.lhe")),
        Sample(3, "scan", str(tmp_path / "a b.lhe"), {}, 1.5e-3),
        Sample(3, "scan", str(tmp_path / "c.lhe"), {"T0": -0.25}),
    ]


@pytest.mark.parametrize(
    "cell", ["jet=KTjet; px=p x", '"{jet: KTjet, px: p x}"', "jet = KTjet px='p x'"]
)
def test_a_row_says_how_its_file_is_read(sheet, cell):
    text = SHEET.replace("_pb", "_pb,columns,tree,particle").replace(
        "-0.25,", f"-0.25,,{cell},a/b,Muon muon"
    )
    row = sheet(text)[2]
    assert row.columns == {"jet": "KTjet", "px": "p x"}
    assert (row.tree, row.particle) == ("a/b", ["muon", "muon"])


@pytest.mark.parametrize("cells", ["T0 T2,0.02 -0.04", '"T0,T2","0.02,-0.04"', "t0;t2,0.02;-0.04"])
def test_a_row_may_set_several_coefficients(sheet, cells):
    assert sheet(SHEET.replace("T0,-0.25", cells))[2].coefficients == {"T0": 0.02, "T2": -0.04}


def test_other_operator_names_stay_as_typed(sheet):
    assert sheet(SHEET.replace("T0", "c_{HW} $(x)"))[2].coefficients == {"c_{HW} $(x)": -0.25}


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("training", "trainnig", "line 2: role is 'trainnig'"),
        ("training", "signal", "line 2: operator is empty"),
        ("T0", "", "line 4: operator is empty"),
        ("-0.25", "", "line 4: coefficient is empty"),
        ("-0.25", "inf", "line 4: coefficient is 'inf'"),
        ("-0.25", '"1,250"', "decimals or thousands"),
        ("1.5e-3", "1.5 fb", "line 3: cross_section_pb is '1.5 fb'"),
        ("1.5e-3", "-1", "above 0"),
        ("3,training", "3000,training", "in TeV"),
        ("_pb", "_fb", "Did you mean cross_section_pb"),
        ("_pb", "_pb,k_factor", "unknown column 'k_factor'"),
        ("c.lhe", "c.lhe; d*.lhe", r"line 4: found no file 'd\*.lhe'"),
        ("c.lhe,T0,-0.25", "*.lhe,,0", "line 4.*line 3.*twice"),
        ("c.lhe", "d.lhe", "line 4: found no file 'd.lhe'"),
        ("c.lhe,T0,-0.25", "./a b.lhe,,0", "line 4.*line 3.*twice"),
        ("-0.25,", "-0.25,\n3,scan,c.lhe,t0,0.25", "line 5.*cannot be two samples"),
        ("a b.lhe,,,", "a b.lhe,T0,1,", "training row cannot have a coefficient"),
    ],
)
def test_sheet_errors_name_the_line_and_the_cause(sheet, old, new, message):
    with pytest.raises(InputError, match=message):
        sheet(SHEET.replace(old, new))


@pytest.fixture(scope="module")
def in_pb(tmp_path_factory):
    """Each row's weights in pb, for rows given as (the text of an LHE file, cells)."""
    folder = tmp_path_factory.mktemp("samples")

    def weights(*files, role="scan"):
        paths = [written(folder / f"{hash(text)}.lhe", text) for text, _ in files]
        rows = [Sample(3, role, str(p), **f[1]) for p, f in zip(paths, files, strict=True)]
        events, metadata = zip(*map(read, paths), strict=True)
        return [
            factor * batch.columns[f"weight:{row.weight}" if row.weight else "weight"]
            for factor, batch, row in zip(pb_per_weight(rows, metadata), events, rows, strict=True)
        ]

    return weights


@given(seed=st.integers(0, 999), split=st.integers(20, 40))
def test_yield_is_the_same_under_any_convention_and_any_split(in_pb, seed, split):
    rng = np.random.default_rng(seed)
    signs = np.where(np.arange(60) % 10 == 0, -1.0, 1.0)
    shape = signs * rng.uniform(0.5, 1.5, 60)
    for weights in (signs, 2 * shape / shape.sum(), 2 * shape / shape.mean()):
        expected = 2 * weights / weights.sum()
        np.testing.assert_allclose(in_pb((lhe_text(weights), {}))[0], expected)
        parts = in_pb((lhe_text(weights[:split]), {}), (lhe_text(weights[split:]), {}))
        np.testing.assert_allclose(np.concatenate(parts), expected)


def test_files_in_different_conventions_count_event_for_event(in_pb):
    files = [(lhe_text([1] * 10), {}), (lhe_text([2] * 20), {}), (lhe_text([0.04] * 50), {})]
    np.testing.assert_allclose(np.concatenate(in_pb(*files)), 2 / 80)


def test_a_shortened_file_keeps_its_cross_section(in_pb):
    text = lhe_text([0.002] * 10, banner="1000 = nevents")
    assert in_pb((text, {}))[0].sum() == pytest.approx(2)


@pytest.mark.parametrize(
    "text",
    [
        lhe_text([5.0] * 9, -1),
        lhe_text([1] * 9, 1),
        lhe_text([70.0] * 9),
        lhe_text([1e-3] * 9, banner="9 = nevents"),
    ],
    ids=["minus one", "one", "too large", "too small"],
)
def test_an_unknown_cross_section_is_asked_for(in_pb, text):
    with pytest.raises(InputError, match="Give cross_section_pb"):
        in_pb((text, {}))
    assert in_pb((text, {"cross_section_pb": 7}))[0].sum() == pytest.approx(7)
    assert in_pb((text, {}), role="training")[0].sum() == pytest.approx(1)


def test_named_weights_keep_their_ratio_to_the_nominal(in_pb):
    text = lhe_text([2, 2], named={"up": [2, 6], "down": [1, 1]})
    up, down = (
        {"coefficients": {"T0": 1}, "weight": "up"},
        {"coefficients": {"T0": -1}, "weight": "down"},
    )

    def totals(*rows):
        return [weights.sum() for weights in in_pb(*((text, row) for row in rows))]

    assert totals({"coefficients": {"T0": 0}}, up, down) == pytest.approx([2, 4, 1])
    assert totals({"coefficients": {"T0": 0}, "cross_section_pb": 3}, up, down) == pytest.approx(
        [3, 6, 1.5]
    )
    own = {**up, "cross_section_pb": 5}
    assert totals({"coefficients": {"T0": 0}}, own, down) == pytest.approx([2, 5, 1])
    with pytest.raises(InputError, match=r"no weight 'UP'.*up, down"):
        totals({"weight": "UP"})


def test_background_processes_add_and_files_of_one_do_not(in_pb):
    one, same, other = lhe_text([1] * 4), lhe_text([1] * 6), lhe_text([1] * 4, 30)

    def total(*files):
        return np.concatenate(in_pb(*files, role="background")).sum()

    assert total((one, {}), (other, {})) == pytest.approx(32)
    assert total((one, {"process": "a"}), (same, {"process": "A"})) == pytest.approx(2)
    assert total((one, {"process": "a"}), (same, {"process": "b"})) == pytest.approx(4)
    for cells in ({}, {"process": "a"}):
        with pytest.raises(InputError, match="files of one process or two processes"):
            total((one, cells), (same, {}))
    with pytest.raises(InputError, match="cross sections of 2 and 30 pb"):
        in_pb((one, {}), (other, {}))


def test_a_file_at_another_energy_is_refused(in_pb):
    with pytest.raises(InputError, match="beams collide at 10 TeV"):
        in_pb((lhe_text([1]).replace("1.5e+03", "5e+03"), {}))
