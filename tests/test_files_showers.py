"""Cross sections and nominal weights after a shower or a merging, and the rarer text formats."""

import numpy as np
import pytest
import uproot

from event_files import lhco_text, lhe_text, read, written
from offaxis.errors import InputError
from offaxis.events.readers import joining, lhco, source
from offaxis.events.readers.source import Source
from offaxis.inspection import inspect_files


def hepmc(weights, cross_sections_pb):
    """`weights` maps each name to one weight an event."""
    names = " ".join(f'"{name}"' for name in weights)
    lines = ["HepMC::Version 2.06.09", "HepMC::IO_GenEvent-START_EVENT_LISTING"]
    for number, (*own, pb) in enumerate(zip(*weights.values(), cross_sections_pb, strict=True)):
        lines += [f"E {number} -1 0 0 0 0 0 1 0 0 0 {len(own)} {' '.join(map(str, own))}"]
        lines += [f"N {len(own)} {names}", "U GEV MM", f"C {pb} 0.1", "V -1 0 0 0 0 0 0 1 0"]
        lines += ["P 1 22 3 0 4 5 0 1 0 0 0 0"]
    return "\n".join([*lines, "HepMC::IO_GenEvent-END_EVENT_LISTING\n"])


@pytest.fixture
def facts(tmp_path):
    return lambda text: read(written(tmp_path / "a", text))[1]


RUNNING = 0.05 * np.arange(1, 201)
EVEN = np.full(200, 0.05)
VETOED = EVEN * (np.arange(200) % 4 > 0)


@pytest.mark.parametrize(
    ("weights", "course", "expected_pb"),
    [
        ({"a_MERGING=0.000": 3 * EVEN, "Weight_MERGING=0.000": EVEN}, RUNNING, 10),
        ({"Weight_MERGING=30.000": VETOED}, RUNNING, 7.5),
        ({"Weight_MERGING=30.000": EVEN[::2]}, RUNNING[1::2], 5),
        ({"Weight": 200 * EVEN, "Weight_MERGING=30.000": VETOED}, RUNNING, 7.5),
        (
            {"Weight_MERGING=20.0": EVEN, "Weight_MERGING=30.0": VETOED, "x_MERGING=30.0": EVEN},
            RUNNING,
            7.5,
        ),
        ({"Weight": np.ones(200)}, 10 + 1 / RUNNING, 10.1),
    ],
    ids=["plain", "veto as 0", "veto unwritten", "both weights", "scales", "an estimate"],
)
def test_the_cross_section_after_a_shower(facts, weights, course, expected_pb):
    assert facts(hepmc(weights, course))["cross_section_pb"] == pytest.approx(expected_pb)


@pytest.mark.parametrize(
    "weights",
    [
        {"Weight_MERGING=0.000": EVEN[:30]},
        {"Weight_MERGING=45.000": EVEN[:150]},
        {"Weight": 200 * EVEN[:150], "Weight_MERGING=0.000": EVEN[:150]},
    ],
)
def test_a_running_sum_in_a_shortened_file_is_in_doubt(facts, weights):
    found = facts(hepmc(weights, RUNNING[: len(next(iter(weights.values())))]))
    assert found["cross_section_pb"] is None and "running sum" in found["cross_section_doubt"]


def test_the_nominal_weight_need_not_be_first_nor_a_name_on_one_line(facts):
    weights = {"a\nPDF_MERGING=0.000": [3, 3], "Weight_MERGING=0.000": [1, 1]}
    found = facts(hepmc(weights, [2, 2]))
    assert (found["sum_of_weights"], found["named_weights"]["a PDF_MERGING=0.000"]) == (2, 6)


@pytest.mark.parametrize(
    ("line", "is_matched"),
    [
        ("1 = ickkw", True),
        (" 3\t= ickkw ! FxFx", True),
        ("30.0 = ktdurham", True),
        ("0 = ickkw ! 1 = MLM", False),
        ("-1.0 = ktdurham", False),
    ],
)
def test_a_cross_section_before_matching_is_in_doubt(facts, line, is_matched):
    assert ("cross_section_doubt" in facts(lhe_text([2, 2], banner=line))) == is_matched


def test_counter_events_are_refused_by_name(facts):
    text = lhe_text([2, -1]).replace("<event>", "<eventgroup>\n<event>", 1)
    with pytest.raises(InputError, match="eventgroup"):
        facts(text.replace("</LesHouches", "</eventgroup>\n</LesHouches"))


def test_lhco_banners(facts, monkeypatch):
    banner = "#<LesHouchesEvents>\n#  Number of Events : {}\n#<init>\n# 11 -11 125 125 0\n"
    assert facts(banner.format(3) + lhco_text())["cross_section_pb"] == 2.5
    assert facts(banner.format(3) + lhco_text())["beams"] == [11, -11]
    assert "for 1000 events" in facts(banner.format(1000) + lhco_text())["cross_section_doubt"]
    matched = banner.format(100) + "# Matched Integrated weight (pb) : 1.5\n" + lhco_text(57)
    assert facts(matched)["cross_section_pb"] == 1.5
    event = "BeginEvent 0\nBeginStdhep\n 0 22 1\nEndStdhep\nBeginReco\n{}EndReco\nEndEvent\n"
    marked = banner.format(2) + 2 * event.format(lhco_text(1).split("had/em\n")[1])
    monkeypatch.setattr(source, "CHUNK_CHARACTERS", 50)
    assert facts(marked)["particles"]["photon"] == 2


def test_an_endless_event_is_refused_as_it_is_read(facts, monkeypatch):
    monkeypatch.setattr(source, "CHUNK_CHARACTERS", 200)
    for module in (joining, lhco):
        monkeypatch.setattr(module, "MOST_PARTICLES", 50)
    objects = "".join(f"{n} 0 0 0 30 0 0 0 0 0 0\n" for n in range(1, 100))
    for text in ("event,px,py,pz\n" + "1,1,2,3\n" * 100, "0 1 0\n" + objects):
        with pytest.raises(InputError, match="the limit for one event"):
            facts(text + "never reached\n")


STARLIGHT = "CONFIG_OPT: 2 443013\nBEAM_1: 82 208 2705\n" + "".join(
    f"EVENT: {n} 2 1\nVERTEX: 0 0 0 0 1 0 0 2\nGAMMAENERGIES: 1.5\n"
    f"TRACK:  6 1.5448 0 0 {n} 0 0 13\nTRACK:  5 -1.5448 0 0 {n} 1 0 -13\n"
    for n in (1, 2, 3)
)


def test_starlight(tmp_path, monkeypatch):
    for size in (9, 10_000):
        monkeypatch.setattr(source, "CHUNK_CHARACTERS", size)
        found = inspect_files([Source(written(tmp_path / "slight.out", STARLIGHT))])
        assert (found.events, found.positive, found.negative) == (3, 3, 3)
        assert found.median_mass_gev == pytest.approx(3.0968, abs=1e-4)
    for cut in (2, 20, 36):
        with pytest.raises(InputError, match="truncated"):
            read(written(tmp_path / "slight.out", STARLIGHT[:-cut]))


@pytest.mark.parametrize(
    ("beam", "energy", "pt"), [(2212, 6500, 0.3), (2212, 100, 1.5), (1000822080, 5e5, 0.1)]
)
def test_outgoing_beams_are_no_tracks(tmp_path, beam, energy, pt):
    particles = [
        (beam, pt, 0.99 * energy),
        (beam, -pt, -0.99 * energy),
        (2212, 1, 9),
        (-2212, -1, 9),
    ]
    lines = ["<LesHouchesEvents>", "<init>", f"{beam} {beam} {energy} {energy} 0 0 0 0 3 1"]
    lines += ["2 0 1 1", "</init>", "<event>", "4 1 1 1 0 0"]
    lines += [f"{code} 1 0 0 0 0 {px} 0 {pz} 0 0.938 0 9" for code, px, pz in particles]
    path = written(tmp_path / "a", "\n".join([*lines, "</event>", "</LesHouchesEvents>"]))
    found = inspect_files([Source(path)])
    assert (found.positive, found.negative) == (1, 1)
    assert found.median_mass_gev == pytest.approx(2 * np.hypot(1, 0.938), rel=1e-5)
    assert "2 outgoing beam particles" in found.ignored[0]


def test_delphes_jets_by_another_name_and_weights_by_id(tmp_path):
    leaves = {f"KTjet.{leaf}": np.ones((2, 1)) for leaf in ("PT", "Eta", "Phi", "Mass")}
    leaves |= {
        "WeightLHEF.ID": np.array([[4, 2]] * 2),
        "WeightLHEF.Weight": np.array([[3.0, 5]] * 2),
    }
    with uproot.recreate(tmp_path / "a.root") as file:
        file.mktree("Delphes", leaves)
    with pytest.raises(InputError, match=r"KTjet.*jet=NAME"):
        read(tmp_path / "a.root", needs=["jet"])
    _, found = read(tmp_path / "a.root", needs=["jet"], columns={"jet": "KTjet"})
    assert (found["particles"], found["named_weights"]) == ({"jet": 2}, {"lhe_4": 6, "lhe_2": 10})
