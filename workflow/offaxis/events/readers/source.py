"""A user's file on its way through a reader, and the pieces that readers share."""

import io
import json
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import IO, Any

import numpy as np

from offaxis.arrays import Array
from offaxis.errors import InputError
from offaxis.events.kinematics import to_cartesian
from offaxis.events.readers.formats import compression_of, only_member
from offaxis.events.table import Events

CHUNK_CHARACTERS = 1 << 21
MAX_RECORD_CHARACTERS = 1 << 26  # of one event, row or header
BATCH_EVENTS = 50_000
BATCH_PARTICLES = 250_000
MOST_PARTICLES = 250_000  # in one event


@dataclass(frozen=True)
class Source:
    """A file and what the user says about it. Its reader fills in `metadata` as it goes."""

    path: Path
    particle: str | Sequence[str] | None = None  # assumed where the file does not say
    columns: Mapping[str, str] = field(default_factory=dict)  # our names to the user's
    tree: str | None = None
    needs: Sequence[str] = ()  # the kinds that the study cannot do without
    metadata: dict[str, Any] = field(default_factory=dict)
    keep: Sequence[str] = ()  # further columns, of one value an event, that cuts need

    @property
    def kinds(self) -> list[str]:
        return [self.particle] if isinstance(self.particle, str) else list(self.particle or ())

    @property
    def only_kind(self) -> str | None:
        """The kind of all tracks, unless there is none or one for each."""
        return self.kinds[0] if len(set(self.kinds)) == 1 else None

    def ignore(self, what: str, reason: str) -> None:
        """Put on record something that the file holds and the events do not."""
        if (line := f"{what}: {reason}") not in self.metadata.setdefault("ignored", []):
            self.metadata["ignored"].append(line)

    def state_beams(self, codes: Sequence[int], energies_gev: Sequence[float]) -> None:
        if all(codes):
            self.metadata["beams"] = list(codes)
        if min(energies_gev) > 0:
            self.metadata["beam_energies_gev"] = list(energies_gev)
            self.metadata["sqrt_s_gev"] = 2 * (energies_gev[0] * energies_gev[1]) ** 0.5

    def too_crowded(self, place: str, remedy: str) -> InputError:
        return self.error(
            f"over {MOST_PARTICLES:,} particles, the limit for one event. {remedy}", place
        )

    def error(self, problem: str, place: str = "") -> InputError:
        return InputError(f"{self.path}{', ' if place else ''}{place}: {problem}")

    def truncated(self, symptom: str) -> InputError:
        return self.error(f"the file is truncated: {symptom}. Copy or generate it again.")

    @contextmanager
    def decoding(self, *errors: type[Exception]) -> Iterator[None]:
        """Report a library's failure to decode the file as the file's fault."""
        expected: tuple[type[Exception], ...] = (OSError, EOFError, *errors)
        try:
            yield
        except InputError, MemoryError:
            raise
        except expected as error:
            reason = (str(error).strip() or type(error).__name__).splitlines()[0]
            raise self.error(
                f"the file is truncated, damaged or unreadable ({reason}). "
                "Copy or generate it again."
            ) from None

    @contextmanager
    def open(self) -> Iterator[IO[bytes]]:
        """The bytes, decompressed. Each decompressor has errors of its own."""
        with self.decoding(Exception), self.path.open("rb") as file:
            if compression := compression_of(self.path):
                from fsspec.compression import compr

                member = {"filename": only_member(self.path)} if compression == "zip" else {}
                yield compr[compression](file, mode="rb", **member)
            else:
                yield file

    def head(self, size: int) -> bytes:
        with self.open() as file:
            return file.read(size)

    def chunks(self, boundary: str = "\n") -> Iterator[str]:
        """The text in pieces that each end with `boundary`, and last whatever is left."""
        encoding = json.detect_encoding(self.head(4))
        with self.open() as stream, io.TextIOWrapper(stream, encoding, "replace") as file:
            rest = ""
            while text := file.read(CHUNK_CHARACTERS):
                whole, found, rest = (rest + text).rpartition(boundary)
                if found:
                    yield whole + found
                elif len(rest) > MAX_RECORD_CHARACTERS:
                    raise self.error(
                        f"no {boundary!r} within {MAX_RECORD_CHARACTERS >> 20} MB, which is the "
                        "limit for one event. Check that this is the right file."
                    )
            if rest:
                yield rest


def vectors(x: Array, y: Array, z: Array) -> Array:
    """Shape (particles, 3), with each component contiguous, as the event table stores it."""
    return np.stack([x, y, z]).T


def cartesian(pt: Array, eta: Array, phi: Array) -> Array:
    with np.errstate(over="ignore", invalid="ignore"):  # refused later, with the event's number
        return to_cartesian(pt, eta, phi)


def combine(collections: Sequence[Events], columns: dict[str, Array]) -> Events:
    """One batch from several collections of particles in the same events."""
    counts = np.zeros(len(columns["weight"]), np.int64)
    if not collections:
        return Events(counts, counts[:0], counts[:0], np.empty((0, 3)), np.empty(0), columns)
    if len(collections) == 1:
        return replace(collections[0], columns=columns)
    order = None
    if not all((part.counts == 1).all() for part in collections):
        order = np.concatenate([part.event_index for part in collections]).argsort(kind="stable")

    def merged(name: str) -> Array:
        arrays = [getattr(part, name).T for part in collections]
        if order is None:
            return np.stack(arrays, axis=-1).reshape(*arrays[0].shape[:-1], -1).T
        return np.concatenate(arrays, axis=-1).take(order, axis=-1).T

    fields = {name: merged(name) for name in ("pdg_id", "charge", "momenta_gev", "mass_gev")}
    return Events(sum((part.counts for part in collections), counts), **fields, columns=columns)


def by_reason(ignored: Sequence[str]) -> list[str]:
    """The lines of `ignored`, with those of one reason joined."""
    names: dict[str, list[str]] = {}
    for name, _, reason in (line.rpartition(": ") for line in ignored):
        names.setdefault(reason, []).append(name)
    return [f"{listing(names[reason], most=8)} ({reason})" for reason in names]


def listing(names: Sequence[str], most: int = 40) -> str:
    shown = ", ".join(names[:most]) or "none"
    return shown + (f" and {len(names) - most} more" if len(names) > most else "")
