"""Tables as the experiments write them: the right tracks, charges and unit, with no mapping."""

import awkward as ak
import numpy as np
import pandas as pd
import pytest
import uproot
from hypothesis import given
from hypothesis import strategies as st

from decays import JPSI, KAON, MUON, PION, PROTON, cartesian, collider, decay, flying
from event_files import read, written
from offaxis.errors import InputError
from offaxis.events.readers import rows
from offaxis.events.readers.reading import convert, read_file
from offaxis.events.readers.source import Source
from offaxis.events.store import read_events
from offaxis.inspection import inspect_files

EVENTS = 50
PLUS, MINUS = decay(flying(JPSI), MUON, MUON)
PAIRS = np.stack([PLUS, MINUS], axis=1)
SIGNS = np.tile([1, -1], (EVENTS, 1))


def lists(columns):
    return {name: ak.from_regular(np.asarray(values)) for name, values in columns.items()}


def each(value):
    return np.full(EVENTS, value)


@pytest.fixture
def csv(tmp_path):
    def write(columns):
        pd.DataFrame(columns).to_csv(tmp_path / "a.csv", index=False)
        return tmp_path / "a.csv"

    return write


@pytest.fixture
def root(tmp_path):
    def write(trees):
        with uproot.recreate(tmp_path / "a.root") as file:
            for name, columns in trees.items():
                file.mktree(name, columns)
        return tmp_path / "a.root"

    return write


def assert_tracks(path, mass_gev, positive=1, negative=1, **options):
    found = inspect_files([Source(path, **options)])
    assert (found.positive, found.negative) == (positive * EVENTS, negative * EVENTS)
    assert (found.events, found.unknown_charge) == (EVENTS, None)
    assert found.median_mass_gev == pytest.approx(mass_gev, abs=2e-4 * mass_gev)
    return found


def lhcb(label, particle, code=None, scale=1000, energy=False):
    columns = cartesian(label + "_P{}", particle, scale, "XYZ")
    if code:
        columns[f"{label}_ID"] = each(code)
    if energy:
        columns[f"{label}_PE"] = scale * particle[:, 0]
    return columns


@pytest.mark.parametrize("with_codes", [True, False])
def test_lhcb_parents_truth_and_refits_are_no_tracks(root, with_codes):
    b_meson = flying(5.2793, pz=60)
    jpsi, kaon = decay(b_meson, JPSI, KAON)
    plus, minus = decay(jpsi, MUON, MUON, seed=2)
    particles = {"Bplus": (b_meson * 1.004, 521), "J_psi_1S": (jpsi, 443), "muplus": (plus, -13)}
    particles |= {"muminus": (minus, 13), "Kplus": (kaon, 321)}
    particles |= {"Bplus_DTF_Kplus": (kaon * 1.01, 321), "Kplus_TRUE": (kaon * 1.2, 321)}
    columns = {"eventNumber": np.arange(EVENTS)}
    for label, (particle, code) in particles.items():
        columns |= lhcb(label, particle, code if with_codes else None, energy=with_codes)
    trees = {"Tuple/DecayTree": columns, "Truth/MCDecayTree": lhcb("muplus", plus)}
    path = root(trees | {"GetIntegratedLuminosity/LumiTuple": {"lumi": each(1.0)}})
    for tree in (None, "DecayTree", "Tuple/DecayTree"):
        ignored = assert_tracks(path, 5.2793, 2, 1, tree=tree).ignored
    assert [line.split(":")[0] for line in ignored] == [
        "Kplus_TRUE_PX", "Bplus_DTF_Kplus_PX", "Bplus_PX", "J_psi_1S_PX"
    ]  # fmt: skip


@pytest.mark.parametrize("scale", [1, 1000])
@pytest.mark.parametrize(
    ("labels", "codes"),
    [
        (("pplus", "piminus"), (2212, -211)),
        (("pplus", "piminus"), (None, None)),
        (("p", "pi"), (2212, -211)),
        (("lab1", "lab2"), (2212, -211)),
        (("Lambda0_pp", "Lambda0_pim"), (None, None)),
        (("pminus", "piplus"), (2212, -211)),  # a charge-conjugate decay: the code has the say
    ],
)
def test_labels_and_codes_give_kind_and_charge(csv, labels, codes, scale):
    parent = flying(1.115683)
    columns = lhcb("lab0" if "lab1" in labels else "Lambda0", parent, codes[0] and 3122, scale)
    for label, particle, code in zip(labels, decay(parent, PROTON, PION), codes, strict=True):
        columns |= lhcb(label, particle, code, scale)
    assert_tracks(csv(columns), 1.115683)


@pytest.mark.parametrize("label", ["slowpi", "pi_soft", "bachelor", "x"])
def test_a_track_with_an_unusual_label_is_kept(csv, label):
    d_meson, slow = decay(flying(2.01027), 1.86484, PION)
    kaon, pion = decay(d_meson, KAON, PION, seed=2)
    known = lhcb("Kminus", kaon, -321, 1) | lhcb("piplus", pion, 211, 1)
    assert_tracks(csv(known | lhcb(label, slow, 211, 1)), 2.01027, 2, 1)
    charged = lhcb(label, slow, scale=1) | {f"{label}_charge": each(1)}
    assert_tracks(csv(known | charged), 2.01027, 2, 1, particle="pion")


def test_momenta_that_are_not_understood_are_named(csv):
    columns = lhcb("muplus", PLUS) | lhcb("muminus", MINUS) | lhcb("other", flying(1, seed=5))
    columns |= lhcb("pi0", flying(0.135, seed=6)) | {"kaon_PT": each(900.0)}
    ignored = assert_tracks(csv(columns), JPSI).ignored
    assert [line.split(":")[0] for line in ignored] == ["other_PX", "pi0_PX", "kaon_PT"]


def test_an_id_that_is_an_index_is_no_code(csv):
    columns = {"event": np.repeat(np.arange(EVENTS), 2), "id": np.arange(2 * EVENTS)}
    columns |= cartesian("p{}", PAIRS.reshape(-1, 4)) | {"q": SIGNS.ravel()}
    assert_tracks(csv(columns), JPSI, particle="muon")


@pytest.mark.parametrize(("scale", "energy"), [(1000, "lep_E"), (1000, "none"), (1, "lep_e")])
def test_atlas_ntuples_of_real_data(root, scale, energy):
    pairs = np.stack(decay(flying(91.19), MUON, MUON), axis=1)
    columns = collider("lep_{}", pairs, scale) | collider("tau_{}", pairs, scale)
    columns |= {energy: scale * pairs[..., 0], "lep_charge": SIGNS, "lep_type": 13 * SIGNS**2}
    path = root({"mini": lists(columns) | {"mcWeight": each(0.0)}})
    found = assert_tracks(path, 91.19)
    assert (found.sum_of_weights, found.particles["muon"]) == (EVENTS, 2 * EVENTS)


def test_alice_tracks_in_time_frames(root):
    def frame(pairs):
        order = np.random.default_rng(0).permutation(2 * len(pairs) + 1)
        tracks = np.vstack([pairs.reshape(-1, 4), [[9, 1, 2, 3]]])[order]
        collision = np.append(np.repeat(np.arange(len(pairs)), 2), -1)[order]
        signs = np.append(SIGNS[: len(pairs)].ravel(), 1)[order]
        return {"fIndexUDCollisions": collision, **cartesian("fP{}", tracks), "fSign": signs}

    trees = {f"DF_{n}/O2udtrack": frame(x) for n, x in enumerate(np.split(PAIRS, [1, 2, 30]))}
    trees |= {"DF_0/O2udmcparticle": frame(PAIRS), "DF_0/O2udcollision": {"fPosZ": each(0.0)}}
    assert_tracks(root(trees), JPSI, particle="muon")
    assert len(read(root(trees), tree="DF_3/O2udtrack")[0]) == 20


NAMES = ("Pt", "Eta", "Phi")
PAIR = collider("f{}", PLUS + MINUS, 1, NAMES) | {"fM": each(JPSI), "fRunNumber": each(5)}


@pytest.mark.parametrize(
    "tracks",
    [
        collider("f{}p", PLUS, 1, NAMES) | collider("f{}n", MINUS, 1, NAMES),
        collider("fTrack{}", PAIRS, 1, NAMES) | {"fTrackSign": SIGNS},
        lists(collider("fTrack{}", PAIRS, 1, NAMES) | {"fSign": SIGNS}),
        collider("fTrk{}1", PLUS, 1, NAMES)
        | collider("fTrk{}2", MINUS, 1, NAMES)
        | {"fTrkSign1": each(1), "fTrkSign2": each(-1)},
        collider("f{}1", PLUS, 1, NAMES)
        | collider("f{}2", MINUS, 1, NAMES)
        | {"fSign1": each(1), "fSign2": each(-1)},
    ],
    ids=range(5),
)
def test_alice_upc_tables(root, tracks):
    assert_tracks(root({"DF_1/O2dimu": PAIR | tracks}), JPSI, particle="muon")


@pytest.mark.parametrize("code", ["PDG", "type", None])
def test_edm4hep_photons_stay_and_are_no_tracks(root, code):
    particles = np.stack([PLUS, MINUS, flying(0, seed=3)], axis=1)
    fields = {f"momentum.{axis}": particles[..., i] for i, axis in enumerate("xyz", 1)}
    fields["charge"] = np.tile([1.0, -1, 0], (EVENTS, 1))
    if code:
        fields[code] = np.tile([-13, 13, 22], (EVENTS, 1))
    tops = ("MCParticles", "ReconstructedParticles", "Jet")
    path = root({"events": lists({f"{top}.{k}": x for top in tops for k, x in fields.items()})})
    assert assert_tracks(path, JPSI, particle="muon").particles["photon"] == EVENTS


def test_lorentz_vectors(tmp_path):
    px, py, pz = (ak.from_regular(PAIRS[..., axis]) for axis in (1, 2, 3))
    polar = ak.zip(lists(collider("f{}", PAIRS, 1, NAMES) | {"fM": MUON * SIGNS**2}))
    classes = {
        "muonp4": ak.zip({"fP": ak.zip({"fX": px, "fY": py, "fZ": pz}), "fE": PAIRS[..., 0]}),
        "muons": ak.zip({"fCoordinates": polar}),
    }
    for name, vectors in classes.items():
        with uproot.recreate(tmp_path / "a.root") as file:
            charge = "muonq" if name == "muonp4" else "muon_charge"
            file.mkrntuple("events", {name: vectors, charge: ak.from_regular(SIGNS)})
        assert_tracks(tmp_path / "a.root", JPSI)


def test_nanoaod_weights_photons_and_taus(root):
    columns = (
        collider("Electron_{}", PAIRS) | collider("Tau_{}", PAIRS) | collider("Photon_{}", PAIRS)
    )
    columns |= {"Electron_charge": SIGNS, "Tau_charge": SIGNS, "Photon_electronIdx": -SIGNS}
    columns["LHEReweightingWeight"] = np.tile([1.5, 3.0], (EVENTS, 1))
    found = inspect_files([Source(root({"Events": lists(columns) | {"genWeight": each(0.2)}}))])
    assert (found.positive, found.negative, found.particles["photon"]) == (EVENTS,) * 3
    assert found.weight_ratios == {"1": 1.5, "2": 3.0}


@pytest.mark.parametrize("pattern", ["SoftMuon_p{}", "softMuonMom{}"])
def test_mapped_momenta_keep_their_own_charge(root, pattern):
    columns = {pattern.format(axis): PAIRS[..., i] for i, axis in enumerate("xyz", 1)}
    columns |= {"SoftMuon_charge": SIGNS, "SoftJet_charge": 0 * SIGNS} | collider("Muon_{}", PAIRS)
    mapping = {f"p{axis}": pattern.format(axis) for axis in "xyz"}
    assert_tracks(root({"t": lists(columns)}), JPSI, columns=mapping, particle="muon")


def test_a_parent_among_rows_is_no_track(csv):
    b_meson = flying(5.2793)
    jpsi, kaon = decay(b_meson, JPSI, KAON)
    particles = np.stack([b_meson, jpsi, *decay(jpsi, MUON, MUON, seed=2), kaon], axis=1)
    columns = {"event": np.repeat(np.arange(EVENTS), 5), "pid": [521, 443, -13, 13, 321] * EVENTS}
    assert_tracks(csv(columns | cartesian("p{}", particles.reshape(-1, 4))), 5.2793, 2, 1)


def numbered(*particles, scale=1):
    columns = {}
    for number, particle in enumerate(particles, 1):
        columns |= cartesian(f"p{{}}{number}", particle, scale) | {
            f"q{number}": each((-1) ** number)
        }
    return columns


def test_a_unit_in_doubt_is_asked_for(csv):
    in_mev = numbered(PLUS, MINUS, scale=1000)
    with pytest.raises(InputError, match="may be in MeV or in GeV"):
        read(csv(in_mev), particle="muon")
    assert_tracks(csv(in_mev), JPSI, particle="muon", columns={"unit": "MeV"})
    assert_tracks(csv(in_mev | {"E1": 1000 * PLUS[:, 0], "E2": 1000 * MINUS[:, 0]}), JPSI)
    heavy = numbered(*decay(flying(3000), MUON, MUON))
    assert_tracks(csv(heavy | {"m1": each(MUON), "m2": each(MUON)}), 3000)
    assert_tracks(csv(heavy), 3000, columns={"unit": "GeV"})
    assert_tracks(csv(numbered(*decay(flying(125), MUON, MUON))), 125)


def test_a_kind_for_each_track(csv, root):
    kaon, pion = decay(flying(1.86484), KAON, PION)
    kinds, pairs = ["kaon", "pion"], np.stack([kaon, pion], axis=1)
    assert_tracks(csv(numbered(kaon, pion)), 1.86484, particle=kinds)
    assert_tracks(
        root({"t": lists(collider("trk_{}", pairs) | {"trk_q": SIGNS})}), 1.86484, particle=kinds
    )
    long = {"event": np.repeat(np.arange(EVENTS), 2), "q": SIGNS.ravel()}
    assert_tracks(csv(long | cartesian("p{}", pairs.reshape(-1, 4))), 1.86484, particle=kinds)
    with pytest.raises(InputError, match="lists 3 kinds, and a row has 2"):
        read(csv(numbered(kaon, pion)), particle=[*kinds, "pion"])
    with pytest.raises(InputError, match="makes 'piplus_PX' a kaon"):
        read(csv(lhcb("piplus", pion) | lhcb("Kminus", kaon)), particle=kinds)


def test_further_columns_are_kept_for_cuts(csv, tmp_path):
    further = {
        "Chi2": np.arange(EVENTS) / 10,
        "charge": each(0),
        "good": each(True),
        "run": each(7),
    }
    path = csv(numbered(PLUS, MINUS) | further)
    convert(path, tmp_path / "table", keep=["chi2", "charge", "good"])
    events = read_events(tmp_path / "table")
    for name, values in further.items():
        np.testing.assert_array_equal(events.columns[name.lower()], values)
    assert events.charge[:2].tolist() == [-1, 1]
    with pytest.raises(InputError, match=r"a cut names 'chi3'.*Chi2"):
        read(path, keep=["chi3"])
    with pytest.raises(InputError, match="differs between the particles"):
        read(csv({"event": [1, 1], "px": 1, "py": 2, "pz": 3, "chi2": [1, 2]}), keep=["chi2"])


def test_row_names_of_r_and_lists_in_cells(tmp_path):
    text = '"px1" "py1" "pz1" "q1"\n"1" 1.5 2 3 1\n"2" 4 5 6 -1\n'
    assert read(written(tmp_path / "a", text))[0].momenta_gev.tolist() == [[1.5, 2, 3], [4, 5, 6]]
    with pytest.raises(InputError, match="hold lists"):
        read(written(tmp_path / "a", 'mu_px,mu_py,mu_pz\n"[1, 2]","[1, 2]","[1, 2]"\n'))


@pytest.mark.parametrize("form", ["root", "parquet"])
@given(counts=st.lists(st.integers(0, 30), min_size=1, max_size=20))
def test_batches_are_bounded_by_particles(tmp_path_factory, form, counts):
    path, values = tmp_path_factory.mktemp("crowded") / "a", np.arange(1.0, sum(counts) + 1) / 10
    columns = {f"p{axis}": ak.unflatten(values, counts) for axis in "xyz"}
    if form == "root":
        with uproot.recreate(path) as file:
            file.mktree("t", columns)
    else:
        ak.to_parquet(ak.Array(columns), path)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(rows, "BATCH_PARTICLES", 20)
        batches = list(read_file(Source(path)))
    assert max(len(batch.pdg_id) for batch in batches) <= 20 + 30
    assert np.concatenate([batch.counts for batch in batches]).tolist() == counts
    np.testing.assert_array_equal(np.concatenate([x.momenta_gev[:, 0] for x in batches]), values)
