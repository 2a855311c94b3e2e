"""Pass events through Delphes."""

import gzip
import shutil
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from offaxis.errors import InputError
from offaxis.events.readers.reading import read_file
from offaxis.events.readers.source import Source
from offaxis.events.table import Events, concatenate
from offaxis.simulate.madgraph.programs import Program, failure, scratch_folder


def run_delphes(delphes: Program, card: Path, lhe: Path, seed: int, root_file: Path) -> None:
    if not card.is_file():
        raise InputError(f"{card}: no such file. Correct madgraph.delphes_card_path.")
    with scratch_folder() as folder:
        # A card finds the files that it includes in its own folder, so ours mirrors that.
        (folder / "cards").mkdir()
        for neighbour in card.absolute().parent.iterdir():
            (folder / "cards" / neighbour.name).symlink_to(neighbour)
        seeded = folder / "cards" / f"{folder.name}.tcl"
        # Seed 0 would stand for the time of day.
        seeded.write_bytes(card.read_bytes() + f"\nset RandomSeed {seed or 1}\n".encode())
        if lhe.suffix == ".gz":
            with gzip.open(lhe) as zipped, (folder / "events.lhe").open("wb") as plain:
                shutil.copyfileobj(zipped, plain)
        else:
            (folder / "events.lhe").symlink_to(lhe.absolute())
        status, output = delphes.run([delphes.executable, seeded, "out.root", "events.lhe"], folder)
        if status or not (folder / "out.root").is_file():
            raise failure(f"Delphes failed with the card {card} (exit status {status})", output)
        shutil.copyfile(folder / "out.root", root_file)


def read_delphes(source: Source, generated: int) -> Events:
    """The objects of all events, in the order in which they were generated."""
    seen = concatenate(list(read_file(source)))
    if len(seen) != generated:
        raise InputError(
            f"Delphes wrote {len(seen)} of {generated} events. Remove MaxEvents and SkipEvents "
            "from its card."
        )
    return seen


@dataclass(frozen=True)
class Delphes:
    """Delphes as a detector for events in memory."""

    program: Program
    card: Path
    needs: Sequence[str]  # the kinds of object that its card must write

    def reconstruct(self, events: Events, rng: np.random.Generator) -> Events:
        with scratch_folder() as folder:
            lhe, root_file = folder / "events.lhe", folder / "events.root"
            lhe.write_text(_as_lhe(events))
            run_delphes(self.program, self.card, lhe, int(rng.integers(1, 2**31)), root_file)
            seen = read_delphes(Source(root_file, needs=self.needs), len(events))
        return replace(seen, columns=events.columns)


def _as_lhe(events: Events) -> str:
    """Final particles alone, which is all that a detector needs."""
    particle = "%d 1 0 0 0 0 %.7e %.7e %.7e %.9e %.7e 0 9\n"
    forms = {
        count: f"<event>\n{count} 1 1 91.188 0.0078 0.118\n{particle * count}</event>\n"
        for count in np.unique(events.counts).tolist()
    }
    energy_gev = events.four_momenta_gev[:, 0]
    numbers = np.column_stack([events.pdg_id, events.momenta_gev, energy_gev, events.mass_gev])
    body = "".join(forms[count] for count in events.counts.tolist()) % tuple(
        numbers.ravel().tolist()
    )
    return f'<LesHouchesEvents version="3.0">\n{body}</LesHouchesEvents>\n'
