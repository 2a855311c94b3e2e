"""MadGraph and Delphes: where they are, their installation from conda-forge, and running them."""

import asyncio
import fcntl
import hashlib
import json
import logging
import os
import platform
import re
import shutil
import subprocess
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from itertools import takewhile
from pathlib import Path
from typing import Any

import yaml

from offaxis.errors import InputError

log = logging.getLogger("offaxis")
transcript = logging.getLogger("programs")  # for a job's log file, and never the terminal
transcript.setLevel(logging.INFO)

EXECUTABLES = {"madgraph": "mg5_aMC", "delphes": "DelphesLHEF"}
# Its full list of dependencies serves NLO runs and showers, and does not solve on every mirror.
WITHOUT_DEPENDENCIES = {"madgraph": ["mg5amcnlo ==3.5.7 py311*"], "delphes": []}
FINISHED = "offaxis-installed"
REPEATABLE = {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1", "PYTHONHASHSEED": "0"}
INTERFERING = {"PYTHONPATH", "PYTHONHOME", "LD_LIBRARY_PATH", "ROOTSYS", "FC", "MAKEFLAGS"}
FORTRAN_FLAGS = "-w -fPIC -std=legacy"  # gfortran 15 refuses MadGraph's format strings otherwise


@dataclass(frozen=True)
class Program:
    executable: Path
    environment: Path | None = None  # the conda environment that holds it, if there is one
    search_path: str | None = None  # the PATH to run it with, if not the shell's

    def run(
        self, command: Sequence[str | Path], folder: Path, quiet: bool = False
    ) -> tuple[int, str]:
        """The exit status and the output of a command in this program's environment."""
        variables = {**os.environ, **REPEATABLE}
        if self.search_path:
            variables["PATH"] = self.search_path
        if self.environment:
            variables = {name: text for name, text in variables.items() if name not in INTERFERING}
            variables["PATH"] = f"{self.environment / 'bin'}{os.pathsep}{variables['PATH']}"
            variables |= {"PYTHONNOUSERSITE": "1", "FFLAGS": FORTRAN_FLAGS}
        run = subprocess.run(
            command,
            cwd=folder,
            env=variables,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            errors="replace",
        )
        if not quiet:
            transcript.info("%s wrote:\n%s", Path(command[0]).name, run.stdout)
        return run.returncode, run.stdout


def failure(problem: str, output: str) -> InputError:
    """An error that quotes what a program said from its first complaint on, or else its end."""
    lines = [line for line in re.sub(r"\x1b\[[\d;]*m", "", output).splitlines() if line.strip()]
    complaints = (i for i, line in enumerate(lines) if re.search(r"error|zero result", line, re.I))
    start = next(complaints, max(len(lines) - 5, 0))
    said = takewhile(lambda line: not line.startswith("Traceback"), lines[start : start + 5])
    quoted = "".join(f"\n    {line[:300]}" for line in said)
    return InputError(f"{problem}. The job's log has the whole output, including:{quoted}")


@contextmanager
def scratch_folder() -> Iterator[Path]:
    with tempfile.TemporaryDirectory(prefix="offaxis_") as name:
        if not re.fullmatch(r"[\w/.+-]+", name, re.ASCII):
            raise InputError(f"MadGraph cannot work in {name}. Set TMPDIR to a plainer path.")
        yield Path(name).resolve()


@dataclass(frozen=True)
class Installation:
    """The user's own at `path`, or else ours, which is made on first use."""

    name: str
    path: Path | None
    environment_path: Path

    def find(self) -> Program:
        if not self.path:
            return install_program(self.name, self.environment_path)
        program = users_program(self.name, self.path)
        if self.name == "madgraph" and not program.environment:
            return replace(program, search_path=_path_for_madgraph(program))
        return program


def _path_for_madgraph(madgraph: Program) -> str:
    """MadGraph starts with the first python3 on PATH, which under a virtual environment is ours.

    The user's own Python comes first, since that is the one that their MadGraph works with.
    """
    folders = os.environ["PATH"].split(os.pathsep)
    outside = [folder for folder in folders if not (Path(folder).parent / "pyvenv.cfg").exists()]
    for search_path in (os.pathsep.join(outside), os.environ["PATH"]):
        python = shutil.which("python3", path=search_path)
        if (
            python
            and subprocess.run([python, "-c", "import six"], capture_output=True).returncode == 0
        ):
            return search_path
    raise InputError(
        f"{madgraph.executable} needs a python3 with the package six, and PATH has none. Install "
        "six for the Python that MadGraph runs with, or set madgraph.madgraph_path to null."
    )


def users_program(name: str, path: Path) -> Program:
    """The program at `path`: its executable, or a folder with that in it or in its bin/."""
    executable = EXECUTABLES[name]
    for candidate in (path, path / executable, path / "bin" / executable):
        if candidate.is_file() and os.access(candidate, os.X_OK):
            # Conda keeps MadGraph in ENVIRONMENT/MG5_aMC/bin, with a link in ENVIRONMENT/bin.
            nearby = candidate.resolve().parents[1:3]
            conda = (folder for folder in nearby if (folder / "conda-meta").is_dir())
            return Program(candidate.absolute(), next(conda, None))
    raise InputError(
        f"{path} is not the executable {executable} and does not hold it. Correct "
        f"madgraph.{name}_path, or set it to null to install the program from conda-forge."
    )


def installed_program(name: str, environment_file: Path) -> Program | None:
    folder = _folder(name, environment_file)
    return Program(folder / "bin" / EXECUTABLES[name], folder) if _is_finished(folder) else None


def install_program(name: str, environment_file: Path) -> Program:
    """Install into the user's cache, unless that has been done. Safe beside other runs."""
    folder = _folder(name, environment_file)
    if not _is_finished(folder):
        if " " in str(folder):
            raise InputError(
                f"Compilers do not work from {folder}, which has a space in it. Set the "
                "environment variable OFFAXIS_CACHE to a folder without one."
            )
        folder.parent.mkdir(parents=True, exist_ok=True)
        with Path(f"{folder}.lock").open("w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            if not _is_finished(folder):
                log.info("installing %s into %s", name, folder)
                shutil.rmtree(folder, ignore_errors=True)
                asyncio.run(_install(name, yaml.safe_load(environment_file.read_bytes()), folder))
                (folder / FINISHED).touch()
    return Program(folder / "bin" / EXECUTABLES[name], folder)


def _is_finished(folder: Path) -> bool:
    return (folder / FINISHED).exists()


def _folder(name: str, environment_file: Path) -> Path:
    user_cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
    cache = Path(os.environ.get("OFFAXIS_CACHE") or user_cache / "offaxis").absolute()
    packages = [yaml.safe_load(environment_file.read_bytes()), WITHOUT_DEPENDENCIES[name]]
    return cache / f"{name}-{hashlib.sha256(json.dumps(packages).encode()).hexdigest()[:8]}"


async def _install(name: str, environment: dict[str, Any], folder: Path) -> None:
    import rattler  # slow to import, and needed once

    channels, downloads = environment["channels"], folder.parent / "downloads"
    # Builds for any processor of this family: a cluster's nodes share the folder, and may differ.
    any_processor = rattler.VirtualPackageOverrides(
        archspec=rattler.Override.string(platform.machine())
    )
    try:
        gateway = rattler.Gateway(cache_dir=downloads / "index")
        records = await rattler.solve(
            channels,
            environment["dependencies"],
            gateway,
            virtual_packages=rattler.VirtualPackage.detect(any_processor),
        )
        for spec in WITHOUT_DEPENDENCIES[name]:
            (builds,) = await gateway.query(
                channels, [rattler.Subdir.current()], [spec], recursive=False
            )
            records.append(max(builds, key=lambda record: record.build_number))
        await rattler.install(records, folder, cache_dir=downloads, show_progress=False)
    except Exception as error:  # rattler's errors share no base class
        raise InputError(
            f"Could not install {name} from conda-forge into {folder}: {error}\nRun again with "
            f"a network connection, or give your own installation as madgraph.{name}_path."
        ) from error
