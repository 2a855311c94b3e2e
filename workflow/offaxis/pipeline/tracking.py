"""Make Snakemake rerun a job exactly when its fingerprint has changed.

A finished job leaves its fingerprint in `results/.stamps/`. Every job also takes a clock file as
input: marked as ancient while the fingerprint matches, and newer than all outputs otherwise. So
nothing rests on `.snakemake/`, and a dry run with another config leaves no trace.
"""

import os
import time
from functools import cache
from pathlib import Path
from typing import Any
from urllib.parse import quote

from snakemake.io import ancient

from offaxis.pipeline.fingerprint import fingerprint

STAMPS = Path("results/.stamps")
CLOCK = STAMPS / "clock"


def track_changes(workflow: Any) -> None:
    """Call once, after the last rule."""
    # Jobs must import the library that is fingerprinted, even where another copy is installed.
    search_path = [str(Path(workflow.basedir) / "workflow"), os.getenv("PYTHONPATH")]
    os.environ["PYTHONPATH"] = os.pathsep.join(filter(None, search_path))
    if workflow.is_main_process:
        STAMPS.mkdir(parents=True, exist_ok=True)
        CLOCK.write_text(str(time.time_ns()))
    for rule in workflow.rules:
        if rule.script:
            _track(rule)
        elif rule.shellcmd:
            rule.set_params(command={"text": rule.shellcmd})


def _track(rule: Any) -> None:
    script = Path(str(rule.basedir)) / rule.script
    inputs, settings = list(rule.input), rule.params.get("settings", {})
    if len(rule.params) > ("settings" in dict(rule.params.items())):
        raise ValueError(f"rule {rule.name}: give a script its params as one dict, `settings`.")

    def settings_of(wildcards: Any) -> Any:
        return settings(wildcards) if callable(settings) else settings

    @cache
    def stamp_of(wildcards: Any) -> dict[str, str]:
        given = [item(wildcards) if callable(item) else item for item in inputs]
        files = [file for item in given for file in ([item] if isinstance(item, str) else item)]
        return {
            "path": str(STAMPS / quote("-".join([rule.name, *wildcards]), safe="")),
            "fingerprint": fingerprint(
                script, settings_of(wildcards), list(map(str, [*files, *rule.output]))
            ),
        }

    def clock(wildcards: Any) -> Any:
        stamp = stamp_of(wildcards)
        recorded = Path(stamp["path"])
        current = recorded.is_file() and recorded.read_text() == stamp["fingerprint"]
        return ancient(str(CLOCK)) if current else str(CLOCK)

    rule.set_input(clock=clock)
    # Snakemake does not compare a param that takes `input`, which leaves all to the stamp.
    rule.params.clear()
    rule.set_params(
        settings=lambda wildcards, input: settings_of(wildcards),
        stamp=lambda wildcards, input: stamp_of(wildcards),
    )
