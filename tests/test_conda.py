import asyncio
import os
import tomllib

import pytest
import yaml
from packaging.requirements import Requirement

from small_studies import SMALL_STUDIES, csv_files
from support import ROOT, run_workflow


def test_the_conda_environment_has_the_pinned_version_of_every_dependency():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    pins = {
        pin.name: pin
        for pin in map(Requirement, (ROOT / "envs" / "pins.txt").read_text().splitlines())
    }
    wanted = []
    for requirement in map(Requirement, project["dependencies"]):
        (exact,) = pins[requirement.name].specifier
        assert exact.version in requirement.specifier
        wanted.append(f"{requirement.name}{exact}")
    environment = yaml.safe_load((ROOT / "envs" / "analysis.yaml").read_text())
    assert environment["dependencies"][-1]["pip"] == wanted
    python = (ROOT / ".python-version").read_text().strip()
    assert environment["dependencies"][0] == f"python={python}"
    assert project["requires-python"] == f">={python}"


async def install_conda(folder):
    import rattler

    system = rattler.VirtualPackage.detect()
    records = await rattler.solve(["conda-forge"], ["conda >=24.7.1"], virtual_packages=system)
    await rattler.install(records, folder, show_progress=False)


@pytest.mark.external
def test_both_studies_give_the_same_tables_in_the_conda_environment(tmp_path, monkeypatch):
    plain, deployed = tmp_path / "plain", tmp_path / "deployed"
    plain.mkdir()
    deployed.mkdir()
    run_workflow(plain, SMALL_STUDIES)

    asyncio.run(install_conda(tmp_path / "conda"))
    monkeypatch.setenv("PATH", f"{tmp_path / 'conda/condabin'}{os.pathsep}{os.environ['PATH']}")
    monkeypatch.setenv("CONDA_CHANNELS", "conda-forge")
    monkeypatch.setenv("CONDA_REGISTER_ENVS", "false")
    run = run_workflow(deployed, SMALL_STUDIES, "--verbose", "--sdm", "conda")
    assert "Activating conda environment" in run.stdout
    assert "triphoton/limits.csv" in csv_files(plain)
    assert csv_files(deployed) == csv_files(plain)
