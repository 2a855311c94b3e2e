"""What a study's config and sample sheet ask for: energies, operators, samples and methods."""

from dataclasses import dataclass
from functools import cached_property

from offaxis.config.madgraph import MadGraph
from offaxis.config.samples import Role, Sample
from offaxis.config.study import Coefficient, GeneratorCuts, Selection, Study, operator_name
from offaxis.config.validation import Tree
from offaxis.events.table import PHOTON
from offaxis.limits.methods.catalogue import all_methods
from offaxis.limits.methods.interface import Method, Process
from offaxis.limits.scans import scan_groups
from offaxis.simulate.triphoton.couplings import ALIASES, OPERATORS

# A fifth of the scan sample tunes cuts and bins, so `events.scan` is four fifths of what is made.
TUNING_OVERHEAD = 1.25
Polarisations = tuple[float, float]


def usual_luminosity_per_ab(sqrt_s_tev: float) -> float:
    return float(f"{10 * (sqrt_s_tev / 10) ** 2:.6g}")


@dataclass(frozen=True)
class Plan:
    name: str
    key: str  # in the config: `triphoton` or `studies.NAME`
    seed: int
    study: Study  # its `generator` is None if nothing is generated
    channels: dict[str, Selection]
    madgraph: MadGraph
    options: Tree  # of the methods
    sheet: list[Sample]
    stated: frozenset[str]  # the keys that the user wrote

    @property
    def has_own_process(self) -> bool:
        return self.study.generator == "madgraph" and bool(self.madgraph.process)

    @property
    def generates_three_photons(self) -> bool:
        return self.study.generator is not None and not self.has_own_process

    @property
    def has_lepton_beams(self) -> bool:
        return self.study.beams is not None and "p" not in self.study.beams

    @property
    def uses_amplitudes(self) -> bool:
        """They are the default wherever they can serve. MadEvent serves the rest."""
        can_serve = self.has_lepton_beams and not self.madgraph.needs_madevent
        scan = self.madgraph.scan or ("amplitudes" if can_serve else "reweight")
        return self.study.generator == "madgraph" and scan == "amplitudes"

    @property
    def generated_backgrounds(self) -> dict[str, list[str]]:
        return self.madgraph.background_lines if self.study.generator == "madgraph" else {}

    @cached_property
    def energies_tev(self) -> list[float]:
        """The user's. Else the sheet's, with the default ones if those can be generated."""
        energies = self.study.energies_tev
        if "energies_tev" not in self.stated:
            generated = energies if self.study.generator else []
            energies = [*generated, *(row.sqrt_s_tev for row in self.sheet)]
        return sorted(set(energies))

    def rows(self, sqrt_s_tev: float, role: Role) -> list[Sample]:
        return [row for row in self.sheet if (row.sqrt_s_tev, row.role) == (sqrt_s_tev, role)]

    def scanned_in_sheet(self, sqrt_s_tev: float) -> list[str]:
        rows = self.rows(sqrt_s_tev, "scan")
        return list(dict.fromkeys(name for row in rows for name in row.coefficients))

    def operators(self, sqrt_s_tev: float) -> list[str]:
        """The user's. Else the sheet's, with the default ones if three photons are generated."""
        operators = list(map(operator_name, self.study.operators))
        if "operators" not in self.stated and (scanned := self.scanned_in_sheet(sqrt_s_tev)):
            operators = [*(operators if self.generates_three_photons else []), *scanned]
        return list(dict.fromkeys(operators))

    @property
    def all_operators(self) -> list[str]:
        return list(
            dict.fromkeys(x for energy in self.energies_tev for x in self.operators(energy))
        )

    def cut_operator(self, sqrt_s_tev: float) -> str:
        """The operator on which cuts are chosen, or the first one if it would need new samples."""
        operators = self.operators(sqrt_s_tev)
        wanted = operator_name(self.study.scan.cut_operator or operators[0])
        comes_free = self.study.generator == "builtin" and wanted in OPERATORS
        comes_free &= not set(operators) <= set(self.scanned_in_sheet(sqrt_s_tev))
        return wanted if wanted in operators or comes_free else operators[0]

    def fitted_operators(self, sqrt_s_tev: float) -> list[str]:
        return list(dict.fromkeys([*self.operators(sqrt_s_tev), self.cut_operator(sqrt_s_tev)]))

    def generated_operators(self, sqrt_s_tev: float) -> list[str]:
        scanned = self.scanned_in_sheet(sqrt_s_tev)
        return [name for name in self.fitted_operators(sqrt_s_tev) if name not in scanned]

    @property
    def generates_cross_terms(self) -> bool:
        return self.study.generator == "builtin" or self.uses_amplitudes

    def pairs(self, sqrt_s_tev: float) -> list[list[str]]:
        """Of operators for contours: those whose cross term some sample gives."""
        operators = self.operators(sqrt_s_tev)
        wanted = self.study.pairs
        if wanted is None:
            wanted = [[a, b] for i, a in enumerate(operators[:4]) for b in operators[i + 1 : 4]]
        generated = self.generated_operators(sqrt_s_tev) if self.generates_cross_terms else []
        groups = scan_groups(self.rows(sqrt_s_tev, "scan"))

        def is_known(pair: list[str]) -> bool:
            return set(pair) <= set(generated) or any(group.fixes(*pair) for group in groups)

        pairs = [list(map(operator_name, pair)) for pair in wanted]
        return [pair for pair in pairs if set(pair) <= set(operators) and is_known(pair)]

    def coefficient(self, operator: str) -> Coefficient:
        given = {operator_name(name): x for name, x in self.study.coefficients.items()}
        return given.get(operator) or Coefficient()

    def luminosities_per_ab(self, sqrt_s_tev: float) -> list[float]:
        given = self.study.luminosities_per_ab.get(sqrt_s_tev)
        return sorted(given or [usual_luminosity_per_ab(sqrt_s_tev)])

    def half_width(self, sqrt_s_tev: float, operator: str) -> float | None:
        given = self.study.scan.half_widths.get(sqrt_s_tev) or {}
        widths = {operator_name(name): width for name, width in given.items()}
        return widths.get(operator) or widths.get(ALIASES.get(operator, operator))

    def events(self, role: Role) -> int:
        return round(getattr(self.study.events, role) * (TUNING_OVERHEAD if role == "scan" else 1))

    def photon_cuts(self, sqrt_s_tev: float, role: Role) -> GeneratorCuts:
        """For the scan, loose enough to hold all that the detector can move into any channel."""
        if role != "scan":
            return self.study.training_cuts
        channels, detector = self.channels.values(), self.study.detector
        pt_gev = min(selection.region_min_pt_gev(sqrt_s_tev) for selection in channels)
        abs_eta = max(selection.max_abs_eta for selection in channels)
        delta_r = detector.true_delta_r(min(selection.min_delta_r for selection in channels))
        return GeneratorCuts(*detector.true_bounds(PHOTON, pt_gev, abs_eta), delta_r)

    def process(self, sqrt_s_tev: float, channel: str) -> Process:
        """The tri-photon amplitudes and symmetries serve only that process and its operators."""
        selection = self.channels[channel]
        is_ours = self.generates_three_photons and not (
            self.study.isr
            or self.rows(sqrt_s_tev, "background")
            or self.generated_backgrounds
            or not set(self.fitted_operators(sqrt_s_tev)) <= set(OPERATORS)
        )
        if selection.features:
            return Process(False, False, self.has_lepton_beams, "none")
        # A cut of the user's may tell one side from the other.
        is_mirrored = is_ours and not any(other.cuts for other in self.channels.values())
        has_truth = is_ours and not self.scanned_in_sheet(sqrt_s_tev)
        return Process(
            is_ours, has_truth, self.has_lepton_beams, "mirror" if is_mirrored else "rotation"
        )

    @cached_property
    def _catalogues(self) -> dict[float, dict[str, Method]]:
        return {x: all_methods(self.options, self.key, x) for x in self.energies_tev}

    def catalogue(self, sqrt_s_tev: float) -> dict[str, Method]:
        return self._catalogues[sqrt_s_tev]

    def methods(self, sqrt_s_tev: float, channel: str) -> list[Method]:
        """Those that are asked for or come with one that is, as far as they suit the channel."""
        catalogue = self.catalogue(sqrt_s_tev)
        methods = [catalogue[name] for name in self.study.methods]
        for method in catalogue.values():
            if method.comes_with and method.comes_with.info.name in self.study.methods:
                methods.append(method)
        selection, process = self.channels[channel], self.process(sqrt_s_tev, channel)
        return [method for method in methods if method.serves(selection, process)]

    @property
    def first_channel(self) -> str:
        return next(iter(self.channels))

    def baseline(self, sqrt_s_tev: float) -> Method:
        """What gains are measured against, in the first channel."""
        if self.study.baseline:
            return self.catalogue(sqrt_s_tev)[self.study.baseline]
        methods = self.methods(sqrt_s_tev, self.first_channel)
        return next((method for method in methods if method.info.counts), methods[0])
