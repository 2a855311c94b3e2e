"""Events in ROOT files: a TTree or an RNTuple, which may be Delphes's."""

from collections.abc import Iterator, Sequence
from typing import Any

import awkward as ak
import numpy as np
import uproot

from offaxis.events.readers import delphes
from offaxis.events.readers.columns import Rows, to_events
from offaxis.events.readers.layout import find_layout
from offaxis.events.readers.source import BATCH_EVENTS, Source, listing
from offaxis.events.table import Events

TREE_CLASSES = ("TTree", "TNtuple", "TNtupleD", "ROOT::RNTuple")


def read(source: Source) -> Iterator[Events]:
    # uproot fails on damaged bytes with whatever its decompressors and numpy raise. It is given an
    # open file because it reads a colon in a name as a URL or as a path within the file.
    with (
        source.decoding(Exception),
        source.path.open("rb") as stream,
        uproot.open(stream, array_cache=None) as file,
    ):
        if file.file.fEND > (size := source.path.stat().st_size):
            raise source.truncated(f"it has {size} of its {file.file.fEND} bytes")
        if file.file.fEND < size and _starts_again(source, file.file.fEND):
            raise source.error("this is several ROOT files in a row. Merge them with hadd.")
        tree = file[_tree_name(source, file)]
        is_tree = isinstance(tree, uproot.TTree)
        if is_tree and delphes.is_delphes(tree):
            branches = delphes.choose_branches(source, tree)
            yield from delphes.to_events(source, branches, _batches(tree, branches.leaves))
            return
        source.metadata.update(
            format="ROOT TTree" if is_tree else "ROOT RNTuple", level="reconstructed"
        )
        types = _tree_columns(tree) if is_tree else _rntuple_columns(tree)
        layout = find_layout(source, list(types), [name for name in types if types[name]])
        yield from to_events(source, layout, _batches(tree, layout.names))


def _starts_again(source: Source, offset: int) -> bool:
    with source.path.open("rb") as stream:
        stream.seek(offset)
        return stream.read(4) == b"root"


def _tree_name(source: Source, file: Any) -> str:
    names = list(dict.fromkeys(file.keys(filter_classname=TREE_CLASSES, cycle=False)))
    wanted = [source.tree.lower()] if source.tree else ["events", "delphes"]
    matches = [name for name in names if name.lower() in wanted]
    if matches or (len(names) == 1 and not source.tree):
        return str((matches or names)[0])
    raise source.error(
        f"found no tree '{source.tree or 'Events'}'. Set `tree` to one of the file's: "
        f"{listing(names)}."
    )


def _tree_columns(tree: Any) -> dict[str, bool]:
    """Each branch of numbers, and whether it holds lists."""
    columns = {}
    for branch in tree.itervalues():
        if not branch.branches and "string" not in branch.typename:
            columns[branch.name] = "[" in branch.typename or "<" in branch.typename
    return columns


def _rntuple_columns(tree: Any) -> dict[str, bool]:
    form = tree.to_akform()[0]
    return {
        name: form.select_columns(name).minmax_depth[1] > 1
        for name in form.columns()
        if not name.startswith("_")
    }


def _batches(tree: Any, names: Sequence[str]) -> Iterator[Rows]:
    if isinstance(tree, uproot.TTree):
        # Of two branches with one name, the first.
        branches = {branch.name: branch for branch in reversed(tree.values())}
        edges = tree.common_entry_offsets(
            filter_branch=lambda b: any(b is branches[n] for n in names)
        )
    else:
        edges = [cluster.num_first_entry for cluster in tree.cluster_summaries]
    for start, stop in _ranges(edges, tree.num_entries):
        span = {"entry_start": start, "entry_stop": stop}
        if isinstance(tree, uproot.TTree):
            arrays = {name: branches[name].array(**span) for name in names}
        else:
            records = tree.arrays(filter_name=list(names), **span)
            arrays = {name: records[tuple(name.split("."))] for name in names}
        yield Rows(
            {name: ak.to_numpy(ak.ravel(array)) for name, array in arrays.items()},
            {name: ak.to_numpy(ak.num(array)) for name, array in arrays.items() if array.ndim > 1},
        )


def _ranges(edges: Sequence[int], entries: int) -> Iterator[tuple[int, int]]:
    """Batches that end where the file's own blocks do, so that none is decompressed twice."""
    ends = np.array([*edges, entries])
    start = 0
    while start < entries:
        stop = ends[min(int(np.searchsorted(ends, start + BATCH_EVENTS)), len(ends) - 1)]
        stop = int(stop if stop - start <= 20 * BATCH_EVENTS else start + 4 * BATCH_EVENTS)
        yield start, stop
        start = stop
