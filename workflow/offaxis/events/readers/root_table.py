"""Events in ROOT files: a TTree or an RNTuple, which may be Delphes's, or one in each of ALICE's
folders."""

import re
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import uproot

from offaxis.events.readers import delphes
from offaxis.events.readers.columns import read_table
from offaxis.events.readers.conventions import CONVENTIONS, conventions_of
from offaxis.events.readers.layout import holds_momenta
from offaxis.events.readers.root_trees import Tree, open_tree
from offaxis.events.readers.rows import SAMPLE_ROWS, Rows, Table
from offaxis.events.readers.source import Source, listing
from offaxis.events.table import Events

TREE_CLASSES = ("TTree", "TNtuple", "TNtupleD", "ROOT::RNTuple")
# ALICE writes each table once for every time frame.
TIME_FRAME = re.compile(r"^(DF|TF)_\d+/")
TRUTH_TREE = re.compile(r"^(O2(ud)?)?(mc|gen|tru)|(gen|truth|particleLevel)$", re.IGNORECASE)


def read(source: Source) -> Iterator[Events]:
    # uproot fails on damaged bytes with whatever its decompressors and numpy raise. It is given an
    # open file because it reads a colon in a name as a URL or as a path within the file.
    with (
        source.decoding(Exception),
        source.path.open("rb") as stream,
        uproot.open(stream, array_cache=None, object_cache=None) as file,
    ):
        if file.file.fEND > (size := source.path.stat().st_size):
            raise source.truncated(f"it has {size} of its {file.file.fEND} bytes")
        if file.file.fEND < size and _starts_again(source, file.file.fEND):
            raise source.error("this is several ROOT files in a row. Merge them with hadd.")
        paths = _choose_trees(source, file)
        first = open_tree(file[paths[0]])
        source.metadata.update(format=f"ROOT {first.format}", level="reconstructed")
        table = _table(file, first, paths[1:])
        if delphes.is_delphes(paths[0], table.names):
            yield from delphes.read(source, table)
        else:
            yield from read_table(source, table)


def _starts_again(source: Source, offset: int) -> bool:
    with source.path.open("rb") as stream:
        stream.seek(offset)
        return stream.read(4) == b"root"


def _choose_trees(source: Source, file: Any) -> list[str]:
    """The path of the tree to read, or its path in each time frame."""
    paths = list(dict.fromkeys(file.keys(filter_classname=TREE_CLASSES, cycle=False)))
    trees: dict[str, list[str]] = {}
    for path in paths:
        trees.setdefault(TIME_FRAME.sub("", path), []).append(path)
    if not trees:
        kinds = sorted(set(file.classnames().values()))
        raise source.error(f"this ROOT file holds no tree of events, only: {listing(kinds)}.")
    if source.tree:
        wanted = source.tree.strip("/").lower()
        if exact := [path for path in paths if path.lower() == wanted]:
            return exact[:1]
        names = [name for name in trees if f"/{name.lower()}".endswith(f"/{wanted}")]
    else:
        names = _likely_trees(source, file, trees)
    if len(names) == 1:
        return trees[names[0]]
    problem = (
        f"found no single tree '{source.tree}'" if source.tree else "cannot tell which to read"
    )
    raise source.error(f"{problem}. Set `tree` to one of the file's: {listing(list(trees))}.")


def _likely_trees(source: Source, file: Any, trees: dict[str, list[str]]) -> list[str]:
    if len(trees) == 1:
        return list(trees)
    filled = [
        name
        for name, paths in trees.items()
        if holds_momenta(source, open_tree(file[paths[0]]).names)
        and any(file[path].num_entries for path in paths)
    ]
    usual = ["events", "delphes", *(name.lower() for x in CONVENTIONS for name in x.trees)]
    names = (
        [name for name in trees if name.lower() in usual[:2]]
        or [name for name in filled if name.rpartition("/")[2].lower() in usual]
        or [name for name in filled if not TRUTH_TREE.search(name.rpartition("/")[2])]
        or filled
    )
    for name in filled:
        if name not in names:
            source.ignore(name, "another tree; set `tree` to read it instead")
    return names


def _table(file: Any, first: Tree, further_paths: Sequence[str]) -> Table:
    def trees() -> Iterator[Tree]:
        yield first
        yield from (open_tree(file[path]) for path in further_paths)

    indices = [x.index_in_folder for x in conventions_of(first.names) if x.index_in_folder]

    def batches(names: Sequence[str]) -> Iterator[Rows]:
        index = next((name for name in names for x in indices if re.fullmatch(x, name)), None)
        earlier_events = 0
        for tree in trees():
            if index is None or set(names) & tree.lists:
                yield from tree.batches(names)
            elif tree.entries:
                rows = _by_collision(tree.rows(names, 0, tree.entries), index, earlier_events)
                earlier_events = int(rows.values[index].max(initial=earlier_events - 1)) + 1
                yield rows

    def sample(names: Sequence[str]) -> Rows:
        tree = next((tree for tree in trees() if tree.entries), first)
        return tree.rows(names, 0, min(SAMPLE_ROWS, tree.entries))

    return Table(first.names, first.lists, (), batches, sample)


def _by_collision(rows: Rows, index: str, earlier_events: int) -> Rows:
    """A folder's tracks in the order of their collisions, numbered on from the folders before."""
    collision = rows.values[index].astype(np.int64)
    order = np.argsort(collision, kind="stable")[(collision < 0).sum() :]
    values = {**rows.values, index: collision + earlier_events}
    return Rows({name: column[order] for name, column in values.items()})
