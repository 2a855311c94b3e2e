import tomllib

import yaml
from packaging.requirements import Requirement

from support import ROOT


def test_the_conda_environment_has_the_versions_of_the_package():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    wanted = [
        f"{requirement.name}{requirement.specifier}"
        for requirement in map(Requirement, project["dependencies"])
        if not requirement.marker or requirement.marker.evaluate({"python_version": "3.11"})
    ]
    environment = yaml.safe_load((ROOT / "envs" / "analysis.yaml").read_text())
    assert environment["dependencies"][-1]["pip"] == wanted
