"""Pass MadGraph's events through Delphes."""

import gzip
import shutil
from pathlib import Path

from offaxis.errors import InputError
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
        with gzip.open(lhe) as zipped, (folder / "events.lhe").open("wb") as plain:
            shutil.copyfileobj(zipped, plain)
        status, output = delphes.run([delphes.executable, seeded, "out.root", "events.lhe"], folder)
        if status or not (folder / "out.root").is_file():
            raise failure(f"Delphes failed with the card {card} (exit status {status})", output)
        shutil.copyfile(folder / "out.root", root_file)
