"""Several files as one dataset, compressed files, and rows that repeat a collision."""

import bz2
import gzip
import io
import lzma
import pickle
import tarfile
import zipfile

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

from decays import JPSI, MUON, cartesian, decay, flying
from event_files import lhe_text, read, written
from offaxis.errors import InputError
from offaxis.events.loading import read_events
from offaxis.events.merging import merge_tables
from offaxis.events.paths import expand_paths
from offaxis.events.readers.reading import convert
from offaxis.search.samples import iterate_collisions, iterate_tracks, reading_notes


def dimuons(events, seed=0):
    plus, minus = decay(flying(JPSI, events, seed), MUON, MUON, seed)
    momenta = cartesian("p{}1", plus) | cartesian("p{}2", minus)
    return pd.DataFrame({"run": 1, "event": np.arange(events), **momenta, "q1": 1, "q2": -1})


def zipped(members):
    stream = io.BytesIO()
    with zipfile.ZipFile(stream, "w") as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return stream.getvalue()


COMPRESSORS = {
    "xz": lzma.compress,
    "bz2": bz2.compress,
    "zstd": lambda data: pa.compress(data, "zstd", asbytes=True),
    "zip": lambda data: zipped({"__MACOSX/._a": "", "folder/a": data}),
}


@pytest.mark.parametrize("kind", COMPRESSORS)
def test_compressed_text_whatever_its_name(tmp_path, kind):
    for text in (lhe_text([1, 2]), dimuons(2).to_csv()):
        packed = COMPRESSORS[kind](text.encode())
        (tmp_path / "a").write_bytes(packed)
        plain, _ = read(written(tmp_path / "b", text))
        np.testing.assert_array_equal(read(tmp_path / "a")[0].momenta_gev, plain.momenta_gev)
        (tmp_path / "a").write_bytes(packed[:-30])
        with pytest.raises(InputError, match="truncated"):
            read(tmp_path / "a")


@pytest.mark.parametrize(
    ("content", "name"),
    [
        (b"\x89HDF\r\n\x1a\n\0\0", "HDF5"),
        (pickle.dumps([1]), "pickle"),
        (b'[{"px1": 1, "py1": 2, "pz1": 3}]', "JSON"),
        (gzip.compress(tarfile.TarInfo("a.lhe").tobuf()), "tar archive"),
        (zipped({"xl/workbook.xml": "", "a": ""}), "Excel"),
        (zipped({"px.npy": ""}), "NumPy"),
        (zipped({"a.csv": "", "b.csv": ""}), "zip archive of 2 files"),
        (b"version https://git-lfs.github.com/spec/v1\n", "Git LFS"),
    ],
    ids=range(8),
)
def test_other_formats_are_refused_by_name(tmp_path, content, name):
    (tmp_path / "a").write_bytes(content)
    with pytest.raises(InputError, match=name):
        read(tmp_path / "a")


def test_a_list_a_glob_and_a_folder_give_the_same_events(tmp_path):
    folder, table = tmp_path / "run [3]", dimuons(12)
    folder.mkdir()
    for number in range(12):
        table[number : number + 1].to_csv(folder / f"part_{number}.csv")
    for name in ("README.md", ".DS_Store", "_SUCCESS", "job.log"):
        written(folder / name, "no events")
    listed = [folder / f"part_{number}.csv" for number in range(12)]
    for paths in (folder, f"{tmp_path}/run*/*.csv", listed, [str(folder), listed[0]]):
        assert read_events(paths, "muon").columns["event"].tolist() == list(range(12))
    written(folder / "part_0.root", "the same events")
    with pytest.raises(InputError, match=r"several kinds \(.csv, .root\)"):
        expand_paths(folder)
    with pytest.raises(InputError, match="no file matches"):
        expand_paths(tmp_path / "*.lhe")


def merged(folder, *frames):
    tables = [folder / f"{number}.parquet" for number in range(len(frames))]
    for frame, table in zip(frames, tables, strict=True):
        frame.to_csv(folder / "a.csv", index=False)
        convert(folder / "a.csv", table, particle="muon")
    merge_tables(tables, folder / "merged")
    return folder / "merged"


def searched(folder, *frames):
    return sum(map(len, iterate_tracks(merged(folder, *frames))))


def refitted(frame, seed):
    noise = np.random.default_rng(seed).normal(1, 0.002, (len(frame), 6))
    return frame.assign(**(frame.filter(regex="^p") * noise))


@given(seed=st.integers(0, 99), copies=st.integers(2, 5))
def test_a_collision_counts_once(tmp_path_factory, seed, copies):
    folder, events = tmp_path_factory.mktemp("candidates"), dimuons(40, seed)
    candidates = [refitted(events, copy) for copy in range(copies)]
    unrelated = pd.concat([dimuons(40, seed + copy) for copy in range(copies)])
    assert searched(folder, unrelated.sort_values("event")) == 40
    assert searched(folder, pd.concat(candidates).sample(frac=1, random_state=seed)) == 40
    assert searched(folder, *candidates) == 40
    assert searched(folder, pd.concat([events] * copies).drop(columns=["run", "event"])) == 40


def test_numbers_that_are_constant_or_start_again_lose_no_event(tmp_path):
    jobs = [dimuons(100, seed) for seed in range(5)]
    assert searched(tmp_path, *jobs) == searched(tmp_path, pd.concat(jobs)) == 500
    assert searched(tmp_path, *jobs, jobs[0]) == 500
    assert searched(tmp_path, *(job[:1] for job in jobs)) == 5
    assert searched(tmp_path, pd.concat(jobs).assign(event=0)) == 500
    assert searched(tmp_path, jobs[0].assign(event=7, run=np.arange(100))) == 100


def test_the_candidate_is_chosen_after_the_cuts_and_the_summary_says_so(tmp_path):
    table = merged(tmp_path, dimuons(30).assign(event=np.arange(30) // 3))
    (events,) = iterate_collisions(table, lambda x: x.keep_events(x.columns["row"] % 3 > 0))
    assert events.columns["row"].tolist() == list(range(1, 30, 3))
    assert "30 rows are candidates of 10 distinct events" in reading_notes(table)[0]
