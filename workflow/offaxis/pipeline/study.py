"""The limit study that a config and its sample sheet ask for: energies, operators and samples."""

import math
import sys
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from offaxis.pipeline.sample_sheet import operator_name, read_sample_sheet
from offaxis.pipeline.samples import Sample
from offaxis.simulate.triphoton.couplings import ALIASES, OPERATORS

PAPER_ENERGIES_TEV = [3, 10, 14, 30]
PAPER_OPERATORS = [name for name in OPERATORS if name not in ALIASES]
# A fifth of the scan sample tunes cuts and bins, so `events.scan` is four fifths of what is made.
TUNING_OVERHEAD = 1.25


def usual_luminosity_per_ab(sqrt_s_tev: float) -> float:
    return float(f"{10 * (sqrt_s_tev / 10) ** 2:.6g}")


@dataclass(frozen=True)
class Study:
    config: Mapping[str, Any]  # the `triphoton` section
    seed: int
    has_own_process: bool = False  # MadGraph runs the user's model or process

    @cached_property
    def sheet(self) -> list[Sample]:
        path = self.config["samples"]
        return read_sample_sheet(Path(path).expanduser()) if path else []

    @property
    def objects(self) -> list[str]:
        return list(self.config["selection"]["objects"])

    @property
    def is_triphoton(self) -> bool:
        return self.objects == ["photon"] * 3 and not self.has_own_process

    @property
    def can_generate(self) -> bool:
        return self.is_triphoton or self.has_own_process

    @property
    def _extends_paper(self) -> bool:
        """Whether the sheet adds to the paper's study, or holds another in its place."""
        scanned = {row.operator for row in self.sheet if row.role == "scan" and row.operator}
        return self.is_triphoton and scanned <= set(OPERATORS)

    @cached_property
    def energies_tev(self) -> list[float]:
        """The config's. While those are the default, the sheet's join them or replace them."""
        energies = self.config["energies_tev"]
        if self.sheet and energies == PAPER_ENERGIES_TEV:
            energies = [
                *energies * (self._extends_paper or self.has_own_process),
                *(row.sqrt_s_tev for row in self.sheet),
            ]
        elif unused := [row for row in self.sheet if row.sqrt_s_tev not in energies]:
            print(
                f"Not used: {unused[0].place}, as energies_tev lacks its energy.", file=sys.stderr
            )
        return sorted(set(map(float, energies)))

    def rows(self, sqrt_s_tev: float, role: str) -> list[Sample]:
        return [row for row in self.sheet if (row.sqrt_s_tev, row.role) == (sqrt_s_tev, role)]

    def scanned_in_sheet(self, sqrt_s_tev: float) -> list[str]:
        return list(dict.fromkeys(r.operator for r in self.rows(sqrt_s_tev, "scan") if r.operator))

    def operators(self, sqrt_s_tev: float) -> list[str]:
        """The config's. While those are the default, the sheet's join them or replace them."""
        operators = list(map(operator_name, self.config["operators"]))
        if operators == PAPER_OPERATORS and (scanned := self.scanned_in_sheet(sqrt_s_tev)):
            operators = operators * self._extends_paper + scanned
        return list(dict.fromkeys(operators))

    def cut_operator(self, sqrt_s_tev: float) -> str:
        """The operator on which cuts are chosen, or the first one if it would need new samples."""
        wanted, operators = (
            operator_name(self.config["scan"]["cut_operator"]),
            self.operators(sqrt_s_tev),
        )
        comes_free = self.config["generator"] == "builtin" and wanted in OPERATORS
        comes_free &= not set(operators) <= set(self.scanned_in_sheet(sqrt_s_tev))
        return wanted if wanted in operators or comes_free else operators[0]

    def fitted_operators(self, sqrt_s_tev: float) -> list[str]:
        return list(dict.fromkeys([*self.operators(sqrt_s_tev), self.cut_operator(sqrt_s_tev)]))

    def generated_operators(self, sqrt_s_tev: float) -> list[str]:
        scanned = self.scanned_in_sheet(sqrt_s_tev)
        return [name for name in self.fitted_operators(sqrt_s_tev) if name not in scanned]

    def pairs(self, sqrt_s_tev: float) -> list[list[str]]:
        """The chosen pairs whose cross terms are known: only the built-in generator gives them."""
        known = set(self.generated_operators(sqrt_s_tev)) & set(self.operators(sqrt_s_tev))
        pairs = [list(map(operator_name, pair)) for pair in self.config["pairs"]]
        return [p for p in pairs if set(p) <= known and self.config["generator"] == "builtin"]

    def luminosities_per_ab(self, sqrt_s_tev: float) -> list[float]:
        default = [usual_luminosity_per_ab(sqrt_s_tev)]
        return sorted(self.config["luminosities_per_ab"].get(f"{sqrt_s_tev:g}", default))

    def half_width(self, sqrt_s_tev: float, operator: str) -> float | None:
        given = self.config["scan"]["half_widths"].get(f"{sqrt_s_tev:g}") or {}
        widths = {operator_name(name): width for name, width in given.items()}
        return widths.get(operator) or widths.get(ALIASES.get(operator, operator))

    def scan_points(self, sqrt_s_tev: float, operator: str) -> list[float]:
        """The coefficients at which an external generator is run."""
        half_width = self.half_width(sqrt_s_tev, operator)
        if half_width is None:
            from offaxis.pipeline.scan_range import estimate_half_width

            # Not the config's luminosity: a change of that must not cost new samples.
            luminosity_per_ab = usual_luminosity_per_ab(sqrt_s_tev)
            half_width = estimate_half_width(self, sqrt_s_tev, operator, luminosity_per_ab)
        steps = self.config["scan"]["points"] - 1
        return [float(f"{half_width * (2 * i / steps - 1):.6g}") for i in range(steps + 1)]

    def events(self, role: str) -> int:
        return round(self.config["events"][role] * (TUNING_OVERHEAD if role == "scan" else 1))

    def selection(self, sqrt_s_tev: float) -> dict[str, Any]:
        cuts = self.config["selection"]
        return {
            "objects": self.objects,
            "min_pt_gev": cuts["min_pt_gev"],
            "max_abs_eta": cuts["max_abs_eta"],
            "region_min_pt_gev": max(
                cuts["min_pt_gev"], 500 * sqrt_s_tev * cuts["min_pt_over_beam"]
            ),
            "region_min_delta_r": cuts["min_delta_r"],
        }

    def generator_cuts(self, sqrt_s_tev: float, role: str) -> dict[str, float]:
        """For the scan, loose enough to hold all that the detector can move into the fit region."""
        if role != "scan":
            return dict(self.config["training_cuts"])
        cuts, detector = self.selection(sqrt_s_tev), self.config["detector"]
        pt_gev = cuts["region_min_pt_gev"]
        stochastic = max(band[1] for band in detector["stochastic_term"])
        resolution = math.hypot(detector["constant_term"], stochastic / math.sqrt(max(pt_gev, 1)))
        tower = max(math.hypot(eta, math.radians(phi)) for _, eta, phi in detector["towers"])
        eta, acceptance = cuts["max_abs_eta"], detector["efficiency"][-1][0]
        return {
            "min_pt_gev": round(pt_gev * max(0.97 - 4 * resolution - tower / 2, 0.3), 3),
            "max_abs_eta": round(eta if eta >= acceptance else eta + tower, 3),
            "min_delta_r": round(max(cuts["region_min_delta_r"] - 2 * tower, 0), 3),
        }
