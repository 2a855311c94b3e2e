"""A TTree or an RNTuple as named columns of numbers, read in batches of bounded size."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any

import awkward as ak
import numpy as np
import uproot

from offaxis.arrays import Array
from offaxis.events.readers.rows import Rows
from offaxis.events.readers.source import BATCH_EVENTS

# Of all columns of a batch, uncompressed: the aim, and the most that is read to finish a block.
BATCH_BYTES = 16e6
MOST_BYTES = 200e6
VECTOR_CLASS = re.compile(r"LorentzVector|TVector3|(PtEtaPhi[ME]|PxPyPz[ME]|XYZT)Vector")
VECTOR_MEMBER = re.compile(r"f(P|E|Coordinates)\b")


class Tree:
    format = ""

    def __init__(self, tree: Any) -> None:
        self.tree = tree
        self.entries: int = tree.num_entries
        self.names: list[str] = []
        self.lists: set[str] = set()

    def rows(self, names: Sequence[str], start: int, stop: int) -> Rows:
        arrays = self._arrays(names, {"entry_start": start, "entry_stop": stop})
        lists = {name: array for name, array in arrays.items() if array.ndim > 1}
        return Rows(
            {name: ak.to_numpy(ak.ravel(array)) for name, array in arrays.items()},
            {name: ak.to_numpy(ak.num(array)) for name, array in lists.items()},
        )

    def batches(self, names: Sequence[str]) -> Iterator[Rows]:
        """They end where the file's own blocks do, so that none is decompressed twice."""
        if not self.entries:
            return
        edges, bytes_before = self._blocks(names)

        def entry_after(start: int, events: int, size: float) -> float:
            reached = np.interp(start, edges, bytes_before) + size
            return float(min(start + events, np.interp(reached, bytes_before, edges)))

        start = 0
        while start < self.entries:
            stop = edges[np.searchsorted(edges, entry_after(start, BATCH_EVENTS, BATCH_BYTES))]
            stop = max(int(min(stop, entry_after(start, 20 * BATCH_EVENTS, MOST_BYTES))), start + 1)
            yield self.rows(names, start, stop)
            start = stop

    def _arrays(self, names: Sequence[str], span: dict[str, int]) -> dict[str, Any]:
        raise NotImplementedError

    def _blocks(self, names: Sequence[str]) -> tuple[Array, Array]:
        """The entries at which blocks start, with the end, and the bytes before each."""
        raise NotImplementedError


class TTree(Tree):
    format = "TTree"

    def __init__(self, tree: Any) -> None:
        super().__init__(tree)
        # Each column's branch, and its path within that branch's objects.
        self.places: dict[str, tuple[Any, tuple[str, ...]]] = {}
        leaves = [branch for branch in tree.itervalues() if not branch.branches]
        repeated = Counter(branch.name for branch in leaves)
        for branch in leaves:
            name, typename = _full_name(branch, repeated[branch.name] > 1), branch.typename
            if VECTOR_CLASS.search(typename) or typename.startswith("struct {"):
                self._add_members(name, branch)
            elif "string" not in typename and "char*" not in typename:
                self._add(name, branch, (), "[" in typename or "<" in typename)
        self.names = list(self.places)

    def _add(self, name: str, branch: Any, members: tuple[str, ...], is_list: bool) -> None:
        self.places.setdefault(name, (branch, members))  # of two with one name, the first
        if is_list:
            self.lists.add(name)

    def _add_members(self, name: str, branch: Any) -> None:
        try:
            form = branch.interpretation.awkward_form(self.tree.file)
        except uproot.interpretation.objects.CannotBeAwkward, uproot.UnknownInterpretation:
            return
        for column in form.columns():
            is_list = form.select_columns(column).minmax_depth[1] > 1
            self._add(f"{name}.{column}", branch, tuple(column.split(".")), is_list)

    def _branches(self, names: Sequence[str]) -> list[Any]:
        return list({id(self.places[name][0]): self.places[name][0] for name in names}.values())

    def _arrays(self, names: Sequence[str], span: dict[str, int]) -> dict[str, Any]:
        whole = {id(branch): branch.array(**span) for branch in self._branches(names)}
        arrays = {}
        for name in names:
            branch, members = self.places[name]
            arrays[name] = whole[id(branch)][members] if members else whole[id(branch)]
        return arrays

    def _blocks(self, names: Sequence[str]) -> tuple[Array, Array]:
        branches = self._branches(names)
        common = set.intersection(*(set(branch.entry_offsets) for branch in branches))
        edges = np.array(sorted({0, self.entries} | {x for x in common if x < self.entries}))
        bytes_before = edges.astype(np.float64)  # so that it always grows
        for branch in branches:
            sizes = np.append(0, np.cumsum(branch.member("fBasketBytes")[: branch.num_baskets]))
            inflation = branch.member("fTotBytes") / max(branch.member("fZipBytes"), 1)
            bytes_before += inflation * np.interp(edges, branch.entry_offsets, sizes)
        return edges, bytes_before


def _full_name(branch: Any, is_repeated: bool) -> str:
    """The members of a split object may lack the object's own name."""
    name: str = branch.name
    is_nested = isinstance(branch.parent, uproot.TBranch)
    if is_nested and (is_repeated or VECTOR_MEMBER.match(name) or "." not in name):
        parent = _full_name(branch.parent, is_repeated).rstrip(".")
        is_vector = VECTOR_MEMBER.match(name) or VECTOR_MEMBER.match(branch.parent.name)
        if (is_repeated or is_vector) and not name.startswith(parent):
            return f"{parent}.{name.removeprefix(branch.parent.name + '.')}"
    return name


class RNTuple(Tree):
    format = "RNTuple"

    def __init__(self, tree: Any) -> None:
        super().__init__(tree)
        form = tree.to_akform()[0]
        self.names = [name for name in form.columns() if not name.startswith("_")]
        self.lists = {name for name in self.names if form.select_columns(name).minmax_depth[1] > 1}

    def _arrays(self, names: Sequence[str], span: dict[str, int]) -> dict[str, Any]:
        records = self.tree.arrays(filter_name=list(names), **span)
        return {name: records[tuple(name.split("."))] for name in names}

    def _blocks(self, names: Sequence[str]) -> tuple[Array, Array]:
        starts = [cluster.num_first_entry for cluster in self.tree.cluster_summaries]
        edges = np.unique([0, *starts, self.entries])
        # The file's size, shared out evenly over events and columns, and doubled for compression.
        size = 2 * self.tree.file.fEND * len(names) / len(self.names)
        return edges, edges * (1 + size / self.entries)


def open_tree(tree: Any) -> Tree:
    return TTree(tree) if isinstance(tree, uproot.TTree) else RNTuple(tree)
