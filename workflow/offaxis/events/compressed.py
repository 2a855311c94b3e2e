"""Tracks in a small file, with a stated bound on the error of each.

ln p, θ and φ are rounded to a grid. Kind, charge, mass, event number and weight are kept exactly.
The file is a Parquet table with a row for each batch and a Zstandard stream for each quantity.
"""

from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np
import pyarrow as pa

from offaxis.arrays import Array
from offaxis.errors import InputError
from offaxis.events import parquet
from offaxis.events.table import Events

CODEC = pa.Codec("zstd", 3)


def write_compressed(
    path: Path, batches: Iterable[Events], momentum_error: float, angle_error_rad: float
) -> None:
    """|p| moves by at most `momentum_error` of itself; θ and φ by at most `angle_error_rad`."""
    steps = [2 * float(np.log1p(momentum_error)), 2 * angle_error_rad, 2 * angle_error_rad]

    def encode(tracks: Events) -> dict[str, pa.Array]:
        px, py, pz = tracks.momenta_gev.astype(np.float64).T
        pt = np.sqrt(px**2 + py**2)
        polar = np.log(pt**2 + pz**2) / 2, np.arctan2(pt, pz), np.arctan2(py, px)
        grid = [np.rint(values / step) for values, step in zip(polar, steps, strict=True)]
        # Few combinations of kind, charge and mass occur, so each track stores an index.
        mass_bits = tracks.mass_gev.astype(np.float32).view(np.int32)
        species, kinds = np.array([tracks.pdg_id, tracks.charge, mass_bits], np.int64), 0
        for row in species:
            codes = pa.array(row).dictionary_encode()
            kinds = kinds * len(codes.dictionary) + codes.indices.to_numpy().astype(np.int64)
        _, first, index = np.unique(kinds, return_index=True, return_inverse=True)
        streams = {
            **dict(zip(("log_p", "theta", "phi"), grid, strict=True)),
            "counts": tracks.counts,
            "species": species[:, first].ravel(),
            "species_index": index,
            "event_step": np.diff(tracks.columns["event"], prepend=0),
            "weight": tracks.columns["weight"].astype(np.float64).view(np.int64),
        }
        return {name: _pack(values.astype(np.int64)) for name, values in streams.items()}

    parquet.write_batches(path, map(encode, batches), {"grid_steps": steps})


def read_compressed(path: Path | str) -> Iterator[Events]:
    steps = parquet.read_metadata(Path(path)).get("grid_steps")
    if steps is None:
        raise InputError(f"{path} holds no compressed tracks. Name a compressed/tracks.parquet.")
    for packed in parquet.read_batches(Path(path)):
        streams = {name: _unpack(column) for name, column in packed.items()}
        log_p, theta, phi = (
            streams[k] * s for k, s in zip(("log_p", "theta", "phi"), steps, strict=True)
        )
        directions = np.sin(theta) * np.cos(phi), np.sin(theta) * np.sin(phi), np.cos(theta)
        pdg_id, charge, mass_bits = streams["species"].reshape(3, -1)[:, streams["species_index"]]
        yield Events(
            streams["counts"],
            pdg_id,
            charge,
            (np.exp(log_p) * directions).T,
            mass_bits.astype(np.int32).view(np.float32),
            {"event": np.cumsum(streams["event_step"]), "weight": streams["weight"].view("f8")},
        )


def _pack(values: Array) -> pa.Array:
    """Each byte of the integers is a stream of its own, with its own statistics."""
    least = int(values.min()) if len(values) else 0
    planes = (values - least).astype("<i8").view(np.uint8).reshape(-1, 8).T
    used = (int((values - least).view(np.uint64).max(initial=0)).bit_length() + 7) // 8
    blobs = [CODEC.compress(plane.tobytes(), asbytes=True) for plane in planes[:used]]
    header = np.array([len(values), least], "<i8").tobytes()
    return pa.array([[header, *blobs]])


def _unpack(column: pa.Array) -> Array:
    header, *blobs = column[0].as_py()
    size, least = np.frombuffer(header, "<i8")
    planes = np.zeros((size, 8), np.uint8)
    for index, blob in enumerate(blobs):
        planes[:, index] = np.frombuffer(CODEC.decompress(blob, size), np.uint8)
    return planes.view("<i8").ravel() + least
