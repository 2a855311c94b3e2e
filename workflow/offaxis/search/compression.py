"""Write a dataset as the paper's latent code and in the bounded format; read back; measure."""

from collections.abc import Iterable
from pathlib import Path

import numpy as np

from offaxis.arrays import Array
from offaxis.config.search import Compression
from offaxis.events import parquet
from offaxis.events.compressed import read_compressed, write_compressed
from offaxis.search.paper import INPUTS, PaperAutoencoder, padded_inputs
from offaxis.search.samples import Reader
from offaxis.search.tracks import event_masses_gev

PLAIN_BYTES_PER_EVENT = 4 * len(INPUTS)


def compress_bounded(read: Reader, file: Path, bounds: Compression) -> dict[str, object]:
    write_compressed(file, read(), bounds.momentum_error, bounds.angle_error_rad)
    return _measure("bounded", read, file, map(event_masses_gev, read_compressed(file)))


def compress_latent(
    read: Reader, file: Path, model: PaperAutoencoder | None
) -> list[dict[str, object]]:
    """Without a model, the file is empty and there is no row."""
    if model is None:
        parquet.write_batches(file, [{"latent": parquet.to_arrow(np.empty(0, np.float32))}], {})
        return []
    codes = (model.encode(padded_inputs(tracks)) for tracks in read())
    parquet.write_batches(file, ({"latent": parquet.to_arrow(code)} for code in codes), {})
    stored = (parquet.to_numpy(batch["latent"]) for batch in parquet.read_batches(file))
    return [_measure("paper_latent", read, file, (model.decode(code)[:, -1] for code in stored))]


def _measure(mode: str, read: Reader, file: Path, masses: Iterable[Array]) -> dict[str, object]:
    events, shifts, smearing, largest = 0, 0.0, 0.0, 0.0
    for tracks, restored in zip(read(), masses, strict=True):
        mass = event_masses_gev(tracks)
        events += len(mass)
        shifts += ((restored - mass) ** 2).sum()
        smearing += ((mass - tracks.columns.get("true_mass_gev", np.nan)) ** 2).sum()
        largest = max(largest, np.abs(restored - mass).max(initial=0))
    size, count = file.stat().st_size, events or np.nan
    return {
        "mode": mode,
        "bytes": size,
        "bytes_per_event": size / count,
        "compression_ratio": PLAIN_BYTES_PER_EVENT * count / size,
        "mass_shift_rms_gev": np.sqrt(shifts / count),
        "mass_shift_max_gev": largest,
        "mass_resolution_gev": np.sqrt(smearing / count),
        "shift_over_resolution": np.sqrt(shifts / smearing) if smearing else np.nan,
    }
