"""LHE, HepMC and LHCO: against other readers, as users mangle them, and damaged."""

import csv
import gzip
import re

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from event_files import hepmc_text, lhco_text, lhe_text, read, written
from offaxis.errors import InputError
from offaxis.events.readers import source
from offaxis.events.readers.reading import convert
from offaxis.events.species import charge_of
from offaxis.events.store import read_events

LHE = lhe_text([2.0] * 5, named={"up": [3.0] * 5})
TEXTS = {"lhe": LHE, "hepmc2": hepmc_text(2), "hepmc3": hepmc_text(3), "lhco": lhco_text()}


def assert_same(one, other):
    for name in ("counts", "pdg_id", "charge", "momenta_gev", "mass_gev"):
        np.testing.assert_array_equal(getattr(one, name), getattr(other, name))
    np.testing.assert_equal(one.columns, other.columns)


def test_public_files_give_their_known_totals(shared):
    folder = shared / "samples/formats"
    rows = list(csv.DictReader((folder / "SOURCES.tsv").read_text().splitlines(), delimiter="\t"))
    assert len(rows) >= 20
    for row in rows:
        events, facts = read(folder / row["file"])
        assert facts["format"] == row["format"].removesuffix(".gz")
        assert len(events) == facts["events"] == int(row["events"])
        assert facts["sum_of_weights"] == pytest.approx(float(row["sum_of_weights"]), 1e-8, 0)
        assert (events.columns["weight"] < 0).sum() == int(row["negative_weight_events"])
        assert facts["particles"].get("photon", 0) == int(row["final_state_photons"])
        if row["cross_section_pb"] == "unknown":
            assert facts["cross_section_pb"] is None
        else:
            assert facts["cross_section_pb"] == pytest.approx(
                float(row["cross_section_pb"]), 2e-5, 0
            )


@pytest.mark.parametrize("name", ["madgraph-2.0.0-wbj.lhe", "pr180.lhe", "powheg-box-v2-W.lhe"])
def test_lhe_agrees_with_pylhe(shared, name):
    import pylhe

    path = shared / "samples/formats" / name
    theirs = list(pylhe.LHEFile.fromfile(path).events)
    final = [p for event in theirs for p in event.particles if p.status == 1]
    events, _ = read(path)
    assert events.pdg_id.tolist() == [p.id for p in final]
    np.testing.assert_array_equal(events.momenta_gev, [(p.px, p.py, p.pz) for p in final])
    for key in theirs[0].weights:
        assert events.columns[f"weight:{key}"].tolist() == [x.weights[key] for x in theirs]


@pytest.mark.parametrize("name", ["gohep-test.hepmc", "hepmc3-example.hepmc3"])
def test_hepmc_agrees_with_pyhepmc(shared, name):
    import pyhepmc

    path = shared / "samples/formats" / name
    with pyhepmc.open(path) as file:
        theirs = [
            sorted((p.pid, *tuple(p.momentum)[:3]) for p in event.particles if p.status == 1)
            for event in file
        ]
    events, _ = read(path)
    table = np.split(np.column_stack([events.pdg_id, events.momenta_gev]), events.offsets[1:-1])
    assert [sorted(map(tuple, rows.tolist())) for rows in table] == theirs


def test_charges_agree_with_the_particle_package():
    from particle import Particle

    known = [p for p in Particle.all() if p.three_charge is not None and p.three_charge % 3 == 0]
    known = [p for p in known if not p.name.startswith("T(")]  # tetraquarks are never final
    codes = np.array([int(p.pdgid) for p in known])
    assert charge_of(codes).tolist() == [p.three_charge // 3 for p in known]


@pytest.mark.parametrize("version", [2, 3])
def test_hepmc_takes_the_nominal_weight_the_last_cross_section_and_the_unit(tmp_path, version):
    events, facts = read(written(tmp_path / "a", hepmc_text(version, unit="MEV")))
    assert (facts["sum_of_weights"], facts["cross_section_pb"]) == (6, 3.5)
    assert facts["named_weights"]["scale up"] == 15
    assert events.columns["event"].tolist() == [1, 2, 3]
    np.testing.assert_allclose(events.four_momenta_gev[0], [0.005, 0.003, 0, 0.004])


def test_lhco_objects(tmp_path):
    events, facts = read(written(tmp_path / "a", lhco_text()))
    assert (facts["level"], facts["cross_section_pb"]) == ("reconstructed", 2.5)
    assert events.pdg_id[:4].tolist() == [22, -13, 81, 82]
    assert events.charge[:4].tolist() == [0, 1, 0, 0]
    np.testing.assert_allclose(events.mass_gev[:4], [0, 0.10566, 7.5, 0], atol=1e-5)
    np.testing.assert_allclose(events.momenta_gev[1], [0, 20, 23.504], atol=0.01)


@pytest.mark.parametrize(
    "change",
    [
        lambda text: re.sub(r"(\d)e([+-])", r"\1D\2", text),
        lambda text: text.replace("<event>\n", "<event>\n# a comment\n\n"),
        lambda text: text.replace("<event>\n", "<event>\n# pT < 10\n"),
        lambda text: text.replace("\n 22 1", "\n# a comment\n 22 1"),
        lambda text: text.replace("<init>\n", "<init>\n# a comment\n"),
        lambda text: text.replace("</event>\n", "</event>\n<!-- an <event> tag -->\n# more\n"),
        lambda text: text.replace("<event>", "  <event npLO=' -1 '>"),
        lambda text: text + "Random number generator exit values: 1 2 3\n",
        lambda text: '\ufeff<?xml version="1.0"?>\n' + text,
    ],
)
def test_lhe_variants_give_the_same_numbers(tmp_path, change):
    clean, _ = read(written(tmp_path / "clean", LHE))
    events, facts = read(written(tmp_path / "changed", change(LHE)))
    assert_same(events, clean)
    assert facts["cross_section_pb"] == 2
    assert events.pdg_id[:3].tolist() == [22, 11, -11]


@pytest.mark.parametrize("kind", TEXTS)
def test_gzip_line_ends_and_chunk_size_change_nothing(tmp_path, kind, monkeypatch):
    clean, facts = read(written(tmp_path / "a", TEXTS[kind]))
    (tmp_path / "a").write_bytes(gzip.compress(TEXTS[kind].replace("\n", "\r\n").encode()))
    for size in (1, 7, 100, 10_000):
        monkeypatch.setattr(source, "CHUNK_CHARACTERS", size)
        events, again = read(tmp_path / "a")
        assert_same(events, clean)
        assert again == facts


@pytest.mark.parametrize("kind", ["lhe", "hepmc2", "hepmc3"])
@given(share=st.floats(0, 1))
def test_a_file_cut_anywhere_is_refused_by_name(tmp_path_factory, kind, share):
    text, folder = TEXTS[kind], tmp_path_factory.mktemp("cut")
    path = written(folder / "cut.txt", text[: int(share * (len(text) - 2))])
    with pytest.raises(InputError, match=r"cut\.txt"):
        convert(path, folder / "table.parquet")
    assert not (folder / "table.parquet").exists()


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (LHE * 2, "several LHE files"),
        (LHE[: len(LHE) // 2] + LHE, "several LHE files"),
        (hepmc_text(2) * 2, "several HepMC files"),
        (LHE.replace("</event>\n", "", 1), "event 1 of the file"),
        (LHE.replace("<event>\n", "", 1), "event 1 of the file"),
        (LHE.replace("\n 6 1", "\n 5 1", 1), "another number of particles"),
        (LHE.replace("\n 6 1", "\n 7 1", 1), "another number of particles"),
        (LHE.replace(" 22 1 0 0 0 0 ", " 22 1 0 0 0 0 *****", 1), "cannot read the numbers"),
        (lhe_text([1, np.nan]), "event 2 of the file: a weight"),
        (lhe_text([]), "no events"),
        (hepmc_text(3).replace("P 3 -1 22 3 0 4 5 0 1\n", "", 1), "declares 4"),
        (hepmc_text(2).replace("P 3 22 3 0 4 5 0 1 0 0 0 0\n", "", 1), "declares 5"),
        (lhco_text()[:-20], "line 17"),
        (lhco_text().rsplit("  4 6", 1)[0], "truncated"),
        ("", "empty"),
        ("Dear colleague,\n", "not LHE, HepMC"),
        ("\1\2\0\0\0\3", "binary format"),
    ],
    ids=lambda value: value[:12] if len(value) < 40 else "file",
)
def test_damage_is_named(tmp_path, text, message):
    with pytest.raises(InputError, match=message):
        read(written(tmp_path / "a", text))


def test_a_cut_gzip_stream_is_refused(tmp_path):
    (tmp_path / "a.gz").write_bytes(gzip.compress(LHE.encode())[:-6])
    with pytest.raises(InputError, match="truncated"):
        read(tmp_path / "a.gz")


def test_concatenated_lhco_is_read_completely(tmp_path):
    assert len(read(written(tmp_path / "a", lhco_text(3) + lhco_text(4)))[0]) == 7


def test_conversion_keeps_particles_weights_and_metadata(tmp_path):
    facts = convert(written(tmp_path / "a", LHE), tmp_path / "table")
    assert (facts["level"], facts["sqrt_s_gev"]) == ("generator", 3000)
    stored = read_events(tmp_path / "table")
    assert stored.columns["weight:up"].tolist() == [3] * 5
    again, passed_on = read(tmp_path / "table")
    assert_same(again, stored)
    assert (passed_on["level"], passed_on["cross_section_pb"]) == ("generator", 2)
