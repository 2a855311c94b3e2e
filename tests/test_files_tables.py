"""The user's tables in CSV, Parquet and ROOT, and Delphes files."""

import re

import awkward as ak
import numpy as np
import pandas as pd
import pytest
import uproot
from hypothesis import given
from hypothesis import strategies as st

import offaxis
from event_files import read, written
from offaxis.errors import InputError
from offaxis.events.readers import source
from offaxis.events.readers.reading import convert
from offaxis.events.store import read_events
from offaxis.pipeline.conversions import Conversions

HEADER = "event,px1,py1,pz1,Q1,px2,py2,pz2,Q2\n"
ROWS = "7,1.5,2.0,-3.25,1,4.0,5.0,6.0,-1\n8,0.5,0.0,1.0,-1,,,,\n9,0,0,0,0,0,0,0,0\n"
CSV = HEADER + ROWS
MOMENTA = [[1.5, 2, -3.25], [4, 5, 6], [0.5, 0, 1]]


def assert_sample(events):
    assert events.counts.tolist() == [2, 1, 0]
    assert events.columns["event"].tolist() == [7, 8, 9]
    assert events.pdg_id.tolist() == [-13, 13, 13]
    assert events.charge.tolist() == [1, -1, -1]
    np.testing.assert_allclose(events.momenta_gev, MOMENTA, atol=1e-6)
    np.testing.assert_allclose(events.mass_gev, 0.105658, rtol=1e-5)


def muons():
    px, py, pz = np.array(MOMENTA).T
    pt = np.hypot(px, py)
    flat = {"pt": pt, "eta": np.arcsinh(pz / pt), "phi": np.arctan2(py, px), "charge": [1, -1, -1]}
    return {name: ak.unflatten(np.array(values), [2, 1, 0]) for name, values in flat.items()}


def nano(**collections):
    lists = {f"{kind}_{name}": x for kind, of in collections.items() for name, x in of.items()}
    return {"event": np.array([7, 8, 9]), **lists}


@pytest.mark.parametrize(
    "text",
    [
        CSV,
        CSV.upper().replace("\n", "\r\n").rstrip(),
        "\ufeffRun 2010B\n\n" + CSV.replace(",", ";").replace(".", ",") + ";;;;\n",
        "# px1, py1, pz1 in GeV\n" + CSV.replace(",", "\t") + "\n# the end\n",
        "# " + CSV.replace(",,,,", ",nan,nan,nan,nan").replace(",", "   "),
        CSV.replace(",,,,", ""),
        CSV.replace(",,,,", ",-999,-999,-999,-999"),
        CSV.replace("\n8", "\n" + HEADER + "8"),
        "Event ID,mu1_px,mu1_py,mu1_pz,mu1_charge,mu2_px,mu2_py,mu2_pz,mu2_charge\n" + ROWS,
        "evt,mup_PX,mup_PY,mup_PZ,mup_Q,mum_PX,mum_PY,mum_PZ,mum_Q\n" + ROWS,
        "event,p1x (GeV),p1y (GeV),p1z (GeV),q1,p_x2 [GeV/c],p_y2,pz2_gev,q2\n" + ROWS,
        "event,px,py,pz,pid\n7,1.5,2,-3.25,-13\n7,4,5,6,13\n8,.5,0,1,13\n9,,,,\n",
        "event,px_MeV,py_MeV,pz_MeV,q\n7,1500,2e3,-3250,1\n7,4e3,5e3,6e3,-1\n8,500,0,1e3,-1\n9,,,,",
    ],
    ids=range(13),
)
def test_csv_as_users_write_it(tmp_path, text):
    assert_sample(read(written(tmp_path / "a.csv", text), particle="muon")[0])


def test_events_may_span_chunks(tmp_path, monkeypatch):
    monkeypatch.setattr(source, "CHUNK_CHARACTERS", 40)
    rows = [f"{event},1,2,{track + 1}\n" for event in range(9) for track in range(event + 1)]
    events, _ = read(written(tmp_path / "a", "event,px,py,pz\n" + "".join(rows)))
    assert events.counts.tolist() == list(range(1, 10))
    assert not events.pdg_id.any() and not events.charge.any()


def test_columns_map_other_names(tmp_path):
    path = written(tmp_path / "a", "n,a1,b1,c1,s1,a2,b2,c2,s2\n" + ROWS)
    columns = {"event": "N", "px": "a", "py": "b", "pz": "c", "charge1": "s1", "charge2": "s2"}
    assert_sample(read(path, particle="muon", columns=columns)[0])


def test_sums_of_particles_are_not_particles(tmp_path):
    text = "pt12,px,py,pz,Ks_px,Ks_py,Ks_pz," + HEADER
    text += "".join(f"5,1,1,1,2,2,2,{row}\n" for row in ROWS.splitlines())
    assert_sample(read(written(tmp_path / "a", text), particle="muon")[0])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (CSV.replace("5.0", "five"), "line 2: 'five' in column 'py2'"),
        (CSV.replace("5.0", ""), "row 1 of the data.*empty or infinite"),
        (CSV.replace("5.0", "inf"), "row 1 of the data.*empty or infinite"),
        (CSV.replace("5.0", "5,0"), "line 2: 10 cells"),
        (CSV[:-8], "line 4.*truncated"),
        (CSV.replace("pz2", "z2"), "px2, py2, Q2 lacks part"),
        (CSV.replace("Q1", "PX1"), "both 'px1' and 'PX1'"),
        (CSV.replace("\n8", "\n#REF!"), "line 3: '#REF!' in column 'event'"),
        ("px1,py1,pz1,px2,py2,pz2,px12,py12,pz12\n1,1,1,2,2,2,3,3,3\n", "px12.*a sum"),
        ("px1,py1,pz1,q1,pid1\n1,1,1,1,2\n", "not a charged particle's PDG code"),
        (HEADER, "no events"),
        ("px,py,pz\n1,2,3\n", "which rows belong together"),
        ("event,px,py,pz\n1,1,1,1\n2,1,1,1\n1,1,1,1\n", "event 1 are not next to each other"),
        ("px1;py1;pz1\n1,234;2,000;3\n", "decimals or thousands"),
        ("E1 [GeV],px1 [GeV],py1 [GeV],pz1 [GeV]\n1005.566,1000,0,0\n", "MeV"),
        ("a_px,a_py,a_pz,b_px,b_py,b_pz\n1,1,1,2,2,2\n", "cannot tell which"),
    ],
    ids=range(16),
)
def test_ambiguous_or_damaged_csv_is_explained(tmp_path, text, message):
    with pytest.raises(InputError, match=message):
        read(written(tmp_path / "a.csv", text), particle="muon")


@pytest.mark.parametrize("form", ["TTree", "RNTuple", "records", "lists", "nested", "flat"])
def test_root_and_parquet(tmp_path, form):
    path, columns = tmp_path / "a: b", nano(Muon=muons())
    if form in ("TTree", "RNTuple", "records"):
        if form == "records":
            columns = {"event": columns["event"], "Muon": ak.zip(muons())}
        with path.open("w+b") as stream, uproot.recreate(stream) as file:
            (file.mktree if form == "TTree" else file.mkrntuple)("tracks", columns)
    elif form == "flat":
        pd.read_csv(written(tmp_path / "a.csv", CSV)).to_parquet(path)
    else:
        nested = {"event": columns["event"], "Muon": ak.zip(muons())}
        ak.to_parquet(ak.Array(nested if form == "nested" else columns), tmp_path / "a")
        (tmp_path / "a").rename(path)
    assert_sample(read(path, particle="muon" if form == "flat" else None)[0])
    path.write_bytes(path.read_bytes()[:-100])
    with pytest.raises(InputError, match="truncated"):
        read(path)


def test_particle_picks_one_of_nanoaods_overlapping_collections(tmp_path):
    with uproot.recreate(tmp_path / "a.root") as file:
        file.mktree("Events", nano(Muon=muons(), Tau=muons(), GenPart=muons(), TrigObj=muons()))
        file.mktree("Runs", {"run": np.array([1])})
    assert_sample(read(tmp_path / "a.root", particle="muon")[0])
    assert read(tmp_path / "a.root")[1]["particles"] == {"muon": 3}
    assert read(tmp_path / "a.root", needs=["tau"])[1]["particles"] == {"muon": 3, "tau": 3}
    with pytest.raises(InputError, match="Events, Runs"):
        read(tmp_path / "a.root", tree="tree")


@given(counts=st.lists(st.integers(0, 6), min_size=1, max_size=8), seed=st.integers(0, 99))
def test_any_number_of_tracks_survives_conversion(tmp_path_factory, counts, seed):
    momenta = np.random.default_rng(seed).normal(size=(sum(counts), 3))
    rows = [
        {"event": n}
        | {f"p{x}{i}": p for i, v in enumerate(of) for x, p in zip("xyz", v, strict=True)}
        for n, of in enumerate(np.split(momenta, np.cumsum(counts)[:-1]))
    ]
    folder = tmp_path_factory.mktemp("tracks")
    names = ["event", *(f"p{x}{i}" for i in range(6) for x in "xyz")]
    pd.DataFrame(rows, columns=names).to_csv(folder / "a.csv.gz")
    convert(folder / "a.csv.gz", folder / "table")
    events = read_events(folder / "table")
    assert events.counts.tolist() == counts
    np.testing.assert_allclose(events.momenta_gev, momenta, rtol=1e-6)


def test_recomputed_energy_gives_the_published_dimuon_mass(shared):
    path = shared / "samples/cms/murun2010b_0.csv"
    pairs = read(path, particle="muon")[0].four_momenta_gev.reshape(-1, 2, 4).sum(axis=1)
    masses = np.sqrt(pairs[:, 0] ** 2 - (pairs[:, 1:] ** 2).sum(axis=1))
    np.testing.assert_allclose(masses, pd.read_csv(path)["M"], rtol=1e-3)


def test_the_other_cms_files(shared):
    four, _ = read(shared / "samples/cms/4mu_2012.csv")
    assert four.counts.tolist() == [4] * 95
    assert (four.pdg_id == -13 * four.charge.astype(int)).all()
    path = shared / "samples/cms/doublemu_2012_rntuple.root"
    events, _ = read(path)
    pt = uproot.open(path)["Events"].arrays(["Muon_pt"])["Muon_pt"]
    assert events.counts.tolist() == ak.num(pt).tolist()
    np.testing.assert_allclose(np.hypot(*events.momenta_gev.T[:2]), ak.flatten(pt), rtol=1e-6)


def test_delphes_photons_have_the_known_mean_energies(shared):
    events, facts = read(shared / "samples/triphoton/sm_3tev_pt10_delphes.root", needs=["photon"])
    photons = events.keep_particles(events.pdg_id == 22)
    three = photons.keep_events(photons.counts == 3)
    assert (facts["events"], len(three), facts["cross_section_pb"]) == (20_000, 15_078, None)
    energies = np.sort(three.four_momenta_gev[:, 0].reshape(-1, 3))
    np.testing.assert_allclose(energies.mean(axis=0), [234.67, 1312.32, 1453.06], atol=0.01)


def test_delphes_without_a_needed_branch_lists_what_it_has(shared):
    with pytest.raises(InputError, match=r"needs the branch Photon.*GenJet, Jet, Particle, Track"):
        read(shared / "samples/formats/delphes-issue513.root", needs=["photon"])


def test_a_file_is_registered_once_and_checked_at_once(tmp_path):
    conversions, path = Conversions(), written(tmp_path / "a $(b).csv", CSV)
    table = conversions.table(str(path), particle="muon")
    assert conversions.table(f"{tmp_path}/./{path.name}", particle="muon", columns={}) == table
    assert conversions.table(str(path), particle="pion") != table
    for bad in (tmp_path / "absent", written(tmp_path / "empty", ""), tmp_path, "~nobody-here/a"):
        with pytest.raises(InputError, match=re.escape(str(bad))):
            conversions.table(bad)


@pytest.mark.parametrize("particle", ["kaon", ["kaon", "kaon"]])
def test_a_track_has_the_mass_of_the_kind_that_the_user_gives(tmp_path, particle):
    path = tmp_path / "phi.csv"
    path.write_text("px1,py1,pz1,m1,px2,py2,pz2,m2\n0.127,0,0,0.1396,-0.127,0,0,0.1396\n")
    energy_gev = offaxis.read_events(path, particle=particle).four_momenta_gev[:, 0].sum()
    assert energy_gev == pytest.approx(1.0195, abs=1e-4)
