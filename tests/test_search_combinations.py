"""The systems of particles, the cuts and the slices, against slow and obvious calculations."""

from collections import Counter, defaultdict
from dataclasses import replace
from itertools import combinations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from offaxis.errors import InputError
from offaxis.events.kinematics import invariant_mass
from offaxis.events.species import mass_of
from offaxis.events.table import PHOTON, Events
from offaxis.search import topology as topo
from offaxis.search.combinations import MAX_SUB_SYSTEMS, Combiner
from offaxis.search.particles import Particles
from offaxis.search.scan import fit_all
from offaxis.search.scan_tables import cut_flow_table
from offaxis.search.selection import CutFlow, apply_cuts
from offaxis.search.settings import Cuts
from search_toys import TAGS, anonymous, decays_of, selected

CODES = [13, -13, 211, -211, 321, -321, 2212, PHOTON]
CHARGES = dict(zip(CODES, [-1, 1, 1, -1, 1, -1, 1, 0], strict=True))


def events_of(lists, seed=1):
    codes = np.concatenate(lists).astype(int)
    momenta = np.random.default_rng(seed).normal(0, 1.2, (len(codes), 3))
    charges, counts = np.array([CHARGES[x] for x in codes]), np.array(list(map(len, lists)))
    return Events(counts, codes, charges, momenta, mass_of(codes), {"weight": np.ones(len(lists))})


def masses_by_axis(events):
    found = defaultdict(list)
    for axis, _, masses, _ in Combiner(TAGS).entries(events):
        found[axis] += list(masses)
    return found


@given(st.lists(st.lists(st.sampled_from(CODES), min_size=2, max_size=4), min_size=1, max_size=6))
def test_every_allowed_set_of_particles_enters_once(lists):
    events, expected = events_of(lists), defaultdict(list)
    for start, stop in zip(events.offsets[:-1], events.offsets[1:], strict=True):
        tracks = tuple(i for i in range(start, stop) if events.charge[i])
        for size in range(2, stop - start + 1):
            for chosen in combinations(range(start, stop), size):
                codes, charge = events.pdg_id[list(chosen)], events.charge[list(chosen)].sum()
                is_allowed = (codes == 13).sum() == (codes == -13).sum() and abs(charge) <= 2
                if is_allowed or chosen == tracks:
                    system = topo.of_counts(np.bincount(topo.kinds_of(codes), minlength=7), charge)
                    total = events.four_momenta_gev[list(chosen)].sum(axis=0)
                    expected[system].append(invariant_mass(total))
    found = defaultdict(list)
    for axis, masses in masses_by_axis(events).items():
        found[axis.system] += [] if axis.tag else masses
    assert found.keys() == expected.keys()
    for system, masses in expected.items():
        np.testing.assert_allclose(np.sort(found[system]), np.sort(masses), atol=1e-6)


def test_a_tagged_mass_has_the_pairs_resolution_taken_out():
    events = decays_of({"psi2s": 200})
    muon1, muon2, pion1, pion2 = events.four_momenta_gev.reshape(-1, 4, 4).transpose(1, 2, 0)
    pair = muon1 + muon2
    expected = [invariant_mass(pair + x) - invariant_mass(pair) + 3.0969 for x in (pion1, pion2)]
    by_name = {axis.name: masses for axis, masses in masses_by_axis(events).items()}
    found = by_name["J/psi->2mu + 1pi Q=1 in other events"]
    np.testing.assert_allclose(np.sort(found), np.sort(np.ravel(expected)), atol=1e-6)
    assert np.std(by_name["2mu 2pi Q=0 with J/psi->2mu"]) < np.std(by_name["2mu 2pi Q=0"]) / 4


def test_members_give_back_the_mass_under_every_hypothesis():
    events = anonymous(events_of([[321, -211, PHOTON], [211, -211]] * 5))
    particles, names = Particles.of(events), set()
    for axis, rows, masses, members in Combiner(TAGS).entries(events):
        names.add(axis.name)
        if not axis.tag:
            np.testing.assert_allclose(particles.of_members(rows, members).mass_gev(), masses)
    pairs = ("2e", "2mu", "2pi", "2K", "2p", "1pi 1K", "1pi 1p", "1K 1p")
    assert {f"{pair} Q=0 in 2trk Q=0" for pair in pairs} <= names


@pytest.mark.parametrize("tracks", [8, 30, 1000])
def test_the_entries_of_an_event_are_bounded(tracks):
    events = events_of([[211, -211] * (tracks // 2) + [PHOTON] * tracks])
    assert sum(map(len, masses_by_axis(events).values())) <= MAX_SUB_SYSTEMS


def test_cuts_and_their_flow_match_a_loop_over_events():
    lists = [[13, -13, 211, PHOTON], [13, 211], [-13, 13, 13], [211]] * 50
    events, flow = events_of(lists), CutFlow()
    events.columns["chi2"] = np.arange(len(events)) % 7
    cuts = ["chi2 < 5", "muon2.pt > 0.5 and count(muon+) == 1", "pt(all) > pt(tracks) - 0.2"]
    passing, steps = selected(events, cuts, flow), Counter()
    for row, codes in enumerate(map(np.array, lists)):
        momenta = events.momenta_gev[events.offsets[row] : events.offsets[row + 1], :2]
        muons = sorted(np.linalg.norm(momenta[abs(codes) == 13], axis=1), reverse=True)
        pt_all, pt_tracks = (np.linalg.norm(x.sum(0)) for x in (momenta, momenta[codes != PHOTON]))
        checks = [True, len(codes) > 1, row % 7 < 5]
        checks += [len(muons) > 1 and muons[1] > 0.5 and -13 in codes, pt_all > pt_tracks - 0.2]
        steps.update(range([*checks, False].index(False)))
    assert list(cut_flow_table(flow)["events"]) == [steps[index] for index in range(5)]
    assert 0 < len(passing) == steps[4] < steps[3]


def test_a_list_of_kinds_numbers_the_objects_in_its_own_order():
    events = replace(events_of([[211, -211]]), momenta_gev=np.array([[1.0, 0, 0], [2, 0, 0]]))
    assert len(apply_cuts(events, Cuts(["pion1.charge > 0"], in_file_order=True), CutFlow())) == 1
    assert len(apply_cuts(events, Cuts(["pion1.charge > 0"]), CutFlow())) == 0


@pytest.mark.parametrize(
    ("cut", "message"),
    [
        ("jet1.pt > 1", "no object jet1"),
        ("count(jet) == 0", "cannot be counted"),
        ("recoil_mass(all) > 1", "no beams"),
        ("chi3 < 4", "no column chi3"),
    ],
)
def test_a_bad_cut_is_explained(cut, message):
    with pytest.raises(InputError, match=f"my.cuts: .*{message}"):
        apply_cuts(events_of([[13, -13]]), Cuts([cut], key="my.cuts"), CutFlow())


def test_a_slice_keeps_its_share_at_every_mass():
    batches = [selected(decays_of({"continuum_2mu2pi": 30_000}))]
    hunt = fit_all(lambda: batches, TAGS)[0]
    slices = [axis for axis in hunt.spectra if axis.slice and not axis.tag]
    assert len(slices) == 4
    for axis in slices:
        sliced, whole = hunt.spectra[axis], hunt.spectra[axis.plain]
        edges = sliced.edges_gev[:: len(sliced.counts) // 12]
        kept, total = (
            np.histogram(x.edges_gev[:-1], edges, weights=x.counts)[0] for x in (sliced, whole)
        )
        share = int(axis.slice.split("%")[0][-2:]) / 100
        assert np.abs((kept - share * total) / np.sqrt(share * (1 - share) * total)).max() < 3.5
