"""Helpers for tests that run the workflow."""

import re
import subprocess
import sys
from pathlib import Path

import yaml

ROOT = Path(__file__).parents[1]
SHARED = ROOT.parent / "shared"


def blocks(page, language):
    """The snippets of a page of the manual."""
    return re.findall(rf"^```{language}\n(.*?)^```", (ROOT / page).read_text(), re.M | re.S)


def workflow_command(folder, config, *arguments, root=ROOT, cores=1):
    (folder / "test.yaml").write_text(yaml.safe_dump(config))
    command = [sys.executable, "-m", "snakemake", *arguments, "--snakefile", root / "Snakefile"]
    return [*command, "--cores", str(cores), "--configfile", "test.yaml"]


def run_workflow(folder, config, *arguments, root=ROOT, cores=1, check=True):
    """Run Snakemake in `folder` with the given changes to the config."""
    command = workflow_command(folder, config, *arguments, root=root, cores=cores)
    run = subprocess.run(
        command, cwd=folder, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True
    )
    assert not check or run.returncode == 0, run.stdout[-4000:]
    return run
