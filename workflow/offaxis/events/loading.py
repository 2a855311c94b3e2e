"""Files of events, whole and in memory, for use from Python."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from offaxis.events.paths import Paths, expand_paths
from offaxis.events.readers.reading import read_file
from offaxis.events.readers.source import Source
from offaxis.events.table import Events, concatenate


def read_events(
    path_or_paths: Paths,
    particle: str | Sequence[str] | None = None,
    columns: Mapping[str, str] | None = None,
    tree: str | None = None,
) -> Events:
    """Every event of a file, a glob, a folder or a list of them, in any format that offaxis reads.

    `particle`, `columns` and `tree` mean what they do in the config. Of several files, the
    columns that all of them have are kept.
    """
    batches = [
        batch
        for path in expand_paths(path_or_paths)
        for batch in read_file(Source(path, particle, columns or {}, tree))
    ]
    shared = [name for name in batches[0].columns if all(name in x.columns for x in batches)]
    return concatenate([replace(x, columns={n: x.columns[n] for n in shared}) for x in batches])
