"""The `offaxis` command."""

import argparse
import json
import os
import re
import runpy
import shutil
import signal
import sys
from collections.abc import Sequence
from pathlib import Path

from offaxis.errors import InputError, exit_on_input_error
from offaxis.pipeline.locations import WORKFLOW_ROOT
from offaxis.version import VERSION

CONFIG = Path("offaxis.yaml")
STARTERS = (CONFIG, Path("samples.tsv"))
SETS_CONFIG = re.compile(r"--configfiles?(=|$)")
SETS_CORES = re.compile(r"-[a-z]*[cj](\d+|all|unlimited)?$|--(cores|jobs|profile|executor)(=|$)")


def main() -> None:
    try:
        with exit_on_input_error():
            _dispatch()
            sys.stdout.flush()
    except KeyboardInterrupt:
        print("offaxis: interrupted.", file=sys.stderr)
        sys.exit(128 + signal.SIGINT)
    except OSError as error:
        # Python would try once more to write what is left, and complain.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        if isinstance(error, BrokenPipeError):  # as after `| head`
            sys.exit(128 + signal.SIGPIPE)
        sys.exit(f"offaxis: error: {error.filename or 'the output'}: {error.strerror}.")


def _dispatch() -> None:
    if sys.argv[1:2] == ["run"]:  # the rest is Snakemake's to parse
        return run(sys.argv[2:])
    arguments = _parser().parse_args()
    if arguments.command == "init":
        init()
    else:
        inspect(arguments)


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        "offaxis",
        description="Look for new physics by learning what ordinary collisions look like.",
    )
    parser.add_argument("--version", action="version", version=f"offaxis {VERSION}")
    commands = parser.add_subparsers(dest="command", required=True)
    commands.add_parser("run", help="run the workflow in this folder; takes Snakemake's arguments")
    commands.add_parser("init", help="write a commented config and sample sheet to start from")
    command = commands.add_parser("inspect", help="say what a file of events holds")
    command.add_argument("files", nargs="+", metavar="FILE", help="a file, a glob or a folder")
    command.add_argument("--json", action="store_true", help="print JSON")
    command.add_argument(
        "--particle",
        action="append",
        default=[],
        metavar="KIND[,KIND...]",
        help="the kind to assume where the file does not say, or one for each track",
    )
    command.add_argument("--tree", help="the tree to read in a ROOT file")
    command.add_argument(
        "--column",
        action="append",
        default=[],
        metavar="OURS=YOURS",
        help="map a column's name, as in px1=mom_x_a; may be repeated",
    )
    return parser


def run(arguments: Sequence[str]) -> None:
    from offaxis.config.yaml_file import load_yaml

    ours = snakemake_arguments(arguments)
    parser = argparse.ArgumentParser(add_help=False, allow_abbrev=False)
    parser.add_argument("--configfile", "--configfiles", nargs="*", type=Path, default=[])
    for path in parser.parse_known_args(ours)[0].configfile:
        if not path.is_file():
            raise InputError(f"{path}: no such config file. Name targets before --configfile.")
        load_yaml(path, like_snakemake=True)
    sys.argv[1:] = ours
    runpy.run_module("snakemake", run_name="__main__", alter_sys=True)


def snakemake_arguments(arguments: Sequence[str]) -> list[str]:
    """The user's arguments, with the bundled workflow and profiles and this folder's config."""
    ours = [f"--snakefile={WORKFLOW_ROOT / 'Snakefile'}"]
    if CONFIG.is_file() and not any(map(SETS_CONFIG.match, arguments)):
        print(f"Using the config in {CONFIG}.", file=sys.stderr, flush=True)
        ours.append(f"--configfile={CONFIG.resolve()}")
    if not any(map(SETS_CORES.match, arguments)):
        ours.append("--cores=all")
    for before, argument in zip(["", *arguments], arguments, strict=False):
        if argument.startswith("--profile="):
            argument = "--profile=" + _profile(argument.removeprefix("--profile="))
        ours.append(_profile(argument) if before == "--profile" else argument)
    return ours


def _profile(name: str) -> str:
    """A profile in this folder comes before a bundled one of the same name."""
    bundled = WORKFLOW_ROOT / name
    return str(bundled) if bundled.is_dir() and not Path(name).exists() else name


def init() -> None:
    if existing := [str(path) for path in STARTERS if path.exists()]:
        raise InputError(f"{existing[0]} exists already. Move it, or start in another folder.")
    for path in STARTERS:
        try:
            shutil.copyfile(WORKFLOW_ROOT / "workflow/resources/starters" / path, path)
        except OSError as error:
            for written in filter(Path.exists, STARTERS):
                written.unlink()
            raise InputError(
                f"cannot write {path}: {error.strerror}. Try another folder."
            ) from None
    print(f"Wrote {STARTERS[0]} and {STARTERS[1]}. Edit them, then: offaxis run --cores 2")


def inspect(arguments: argparse.Namespace) -> None:
    from offaxis.events.paths import expand_paths
    from offaxis.events.readers.source import Source
    from offaxis.inspection import inspect_files

    if wrong := [pair for pair in arguments.column if "=" not in pair]:
        raise InputError(f"--column {wrong[0]}: write our name and yours, as in px1=mom_x_a.")
    columns = dict(pair.split("=", 1) for pair in arguments.column)
    kinds = re.findall(r"[^\s,\[\]]+", " ".join(arguments.particle))
    paths = expand_paths(arguments.files)
    found = inspect_files([Source(path, kinds, columns, arguments.tree) for path in paths])
    print(json.dumps(found.as_json(), indent=2) if arguments.json else found.as_text())
