"""What each rule asks of a cluster: what it was measured to use at its size, with a margin.

The figures are lines through the peak memory and CPU time in jobs' logs, at several sample sizes.
"""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

SNAKEMAKE_MB = 600  # a SLURM job holds two Snakemake processes besides the script
MEMORY_MARGIN = 1.5
START_MINUTES = 5
TIME_MARGIN = 10  # for slower nodes and shared disks
OWN_PROCESS_MARGIN = 5  # nothing is known of the user's own MadGraph process

Settings = Mapping[str, Any]


def _input_mb(settings: Settings, inputs: list[str]) -> float:
    """An input that a grouped job has yet to make counts as empty."""
    return sum(path.stat().st_size for path in map(Path, inputs) if path.exists()) / 2**20


def _users_file_mb(settings: Settings, inputs: list[str]) -> float:
    return _input_mb(settings, [settings["path"]])


def _million_events(settings: Settings, inputs: list[str]) -> float:
    return float(settings["events"]) / 1e6


def _million_events_in_all_trials(settings: Settings, inputs: list[str]) -> float:
    return float(settings["events"] * settings["grid"]["trials"]) / 1e6


def _thousand_toys(settings: Settings, inputs: list[str]) -> float:
    return float(settings["toys"]) / 1000


def _thousand_madgraph_events(settings: Settings, inputs: list[str]) -> float:
    """Reweighting an event to a point costs about an eighth of generating it."""
    run = settings["run"]
    return float(run["events"]) * (1 + len(run["reweight_to"]) / 8) / 1000


@dataclass(frozen=True)
class Cost:
    """Each pair is a constant and a slope in `size`."""

    memory_mb: tuple[float, float]
    cpu_s: tuple[float, float]
    size: Callable[[Settings, list[str]], float] = _input_mb
    plateau_mb: float = math.inf  # where streaming or thinning stops the growth

    def request(self, size: float, attempt: int, slowdown: float = 1) -> dict[str, int]:
        memory_mb = min(self.memory_mb[0] + self.memory_mb[1] * size, self.plateau_mb)
        minutes = (self.cpu_s[0] + self.cpu_s[1] * size) * slowdown / 60
        factor = 2 ** (attempt - 1)
        return {
            "mem_mb": factor * math.ceil(SNAKEMAKE_MB + MEMORY_MARGIN * memory_mb),
            "runtime": factor * math.ceil(START_MINUTES + TIME_MARGIN * minutes),
        }


# Every job has one thread: the work is spread over jobs, and no result depends on the cores.
COSTS = {
    "convert": Cost((230, 0), (1, 0.1), _users_file_mb),
    "madgraph_compile": Cost((200, 0), (25, 0)),
    "madgraph_generate": Cost((100, 2), (10, 3), _thousand_madgraph_events, 2000),
    "madgraph_delphes": Cost((550, 5), (2, 0.3)),
    "triphoton_generate": Cost((250, 0), (1, 0.5), _million_events),
    "triphoton_features": Cost((380, 0), (1, 0.007)),
    "triphoton_train": Cost((700, 2.6), (10, 0.03), plateau_mb=2500),
    "triphoton_score": Cost((290, 0), (1, 0.025)),
    "triphoton_describe_pca": Cost((220, 0.75), (1, 0.007), plateau_mb=4000),
    "triphoton_exclusion": Cost((60, 13), (1, 0.35), _thousand_toys),
    "triphoton_observed": Cost((60, 13), (1, 0.35), _thousand_toys),
    "search_toy": Cost((150, 280), (1, 2), _million_events, 340),
    "search_scan": Cost((250, 4), (1, 0.02), plateau_mb=450),
    "search_train": Cost((620, 9), (10, 0.02), plateau_mb=1100),
    "search_flag": Cost((200, 4.2), (1, 0.05), plateau_mb=510),
    "search_compress": Cost((220, 3.3), (1, 0.022), plateau_mb=460),
    "search_injection": Cost((360, 0), (1, 3), _million_events_in_all_trials),
}


def set_resources(workflow: Any, has_own_process: bool) -> None:
    """Call after the last rule. `--set-resources` still has the last word."""
    for name, cost in COSTS.items():
        rule = workflow.get_rule(name)
        slowdown = OWN_PROCESS_MARGIN if has_own_process and name.startswith("madgraph") else 1
        rule.resources.update({x: _asking(x, rule, cost, slowdown) for x in ("mem_mb", "runtime")})
        rule.resources.update(workflow.resource_settings._parsed_overwrite_resources.get(name, {}))


def _asking(resource: str, rule: Any, cost: Cost, slowdown: float) -> Callable[..., int]:
    settings = rule.params.get("settings", {})

    def ask(wildcards: Any, input: Any, attempt: int) -> int:
        size = cost.size(settings(wildcards) if callable(settings) else settings, list(input))
        return cost.request(size, attempt, slowdown)[resource]

    return ask
