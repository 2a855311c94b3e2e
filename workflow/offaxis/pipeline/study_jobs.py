"""The files and settings of a limit study's jobs at one energy."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property

from offaxis.config.samples import Role, Sample
from offaxis.config.study import BEAM_CODES, Workspace
from offaxis.events.cuts import parse
from offaxis.limits.methods.interface import Method
from offaxis.limits.plan import Plan, Polarisations
from offaxis.limits.settings import Choosing, Filling, Region, Selecting, Training
from offaxis.pipeline.conversions import Conversions
from offaxis.seeds import derive_seed
from offaxis.simulate.triphoton.generator import SIGNAL_EMPHASIS, Generation, Generator
from offaxis.simulate.triphoton.phase_space import Cuts

EVENTS_A_JOB = 2_500_000
ROLES: tuple[Role, ...] = ("training", "signal", "scan", "observed")
ExternalGenerator = Callable[[Plan, float, Polarisations, Role, list[str]], list[Sample]]


@dataclass(frozen=True)
class RunJobs:
    """One run of the collider: an energy, and a setting of the polarisations."""

    plan: Plan
    sqrt_s_tev: float
    polarisations: Polarisations
    conversions: Conversions
    madgraph: ExternalGenerator

    @property
    def label(self) -> str:
        if len(self.plan.study.polarisations) == 1:
            return ""
        return "P={:+g}{:+g}".format(*self.polarisations)

    @property
    def folder(self) -> str:
        """Below the energy's."""
        return f"{self.label}/" if self.label else ""

    @cached_property
    def samples(self) -> dict[Role, list[Sample]]:
        """The sheet's, and generated ones where it has none. Backgrounds go with the scan."""
        channels = self.plan.channels.values()
        needs = [kind.rstrip("+-") for selection in channels for kind in selection.objects]
        keep = [
            name for x in channels for text in x.cuts + x.features for name in parse(text).columns
        ]
        samples = {}
        for role in ROLES:
            own = self._from_sheet(role)
            # Scan rows replace only their own operator's sample.
            is_replaced = role == "observed" or (own and role != "scan")
            samples[role] = [] if is_replaced else self._generated(role)
            for row in own:
                table = self.conversions.table(
                    row.path, row.particle or None, row.columns, row.tree, needs, keep
                )
                samples[role].append(replace(row, table=table))
        return samples

    def _from_sheet(self, role: Role) -> list[Sample]:
        plan, energy = self.plan, self.sqrt_s_tev
        rows = plan.rows(energy, role)
        if role == "signal":  # the figure of distances shows one signal
            return [row for row in rows if row.point == rows[0].point]
        if role == "scan":
            used = set(plan.fitted_operators(energy)) & set(plan.scanned_in_sheet(energy))
            rows = [row for row in rows if used and (not row.point or used & set(row.coefficients))]
            return rows + plan.rows(energy, "background")
        return rows

    def _generated(self, role: Role) -> list[Sample]:
        plan, energy = self.plan, self.sqrt_s_tev
        operators = plan.generated_operators(energy)
        if plan.study.generator == "madgraph":
            return self.madgraph(plan, energy, self.polarisations, role, operators)
        if not plan.study.generator or (role != "training" and not operators):
            return []
        stem = f"results/{plan.name}/{energy:g}tev/{self.folder}events/{role}"
        point = {operators[0]: 1.0} if role == "signal" else {}
        paths = [f"{stem}-{chunk}.parquet" for chunk in range(self._chunks(role))]
        has_terms = role != "training"
        return [Sample(energy, role, x, point, has_terms=has_terms, table=x) for x in paths]

    def _chunks(self, role: Role) -> int:
        return -(-self.plan.events(role) // EVENTS_A_JOB)

    def generation(self, role: Role, chunk: int) -> Generation:
        plan, study = self.plan, self.plan.study
        assert study.beams
        generator = Generator(
            self.sqrt_s_tev,
            Cuts(**vars(plan.photon_cuts(self.sqrt_s_tev, role))),
            study.detector,
            SIGNAL_EMPHASIS[role],
            (BEAM_CODES[study.beams[0]], BEAM_CODES[study.beams[1]]),
            self.polarisations,
            study.isr,
        )
        events, chunks = plan.events(role), self._chunks(role)
        purpose = [self.sqrt_s_tev, role, chunk, *([self.label] if self.label else [])]
        seed = derive_seed(plan.seed, "generate", *purpose)
        return Generation(generator, events // chunks + (chunk < events % chunks), seed)


@dataclass(frozen=True)
class RegionJobs:
    """One channel in one run."""

    run: RunJobs
    channel: str

    @property
    def plan(self) -> Plan:
        return self.run.plan

    @property
    def folder(self) -> str:
        """Below the energy's."""
        return self.run.folder + (f"{self.channel}/" if len(self.plan.channels) > 1 else "")

    def path(self, name: str) -> str:
        return f"results/{self.plan.name}/{self.run.sqrt_s_tev:g}tev/{self.folder}{name}"

    def features(self, role: Role) -> list[str]:
        """The file of selected events, if the role has samples."""
        return [self.path(f"features/{role}.parquet")] if self.run.samples[role] else []

    @cached_property
    def region(self) -> Region:
        plan, energy = self.plan, self.run.sqrt_s_tev
        methods = plan.methods(energy, self.channel)
        if self.channel == plan.first_channel and plan.baseline(energy) not in methods:
            methods.append(plan.baseline(energy))
        return Region(self.channel, self.run.label, 1 / len(plan.study.polarisations), methods)

    def selecting(self, role: Role) -> Selecting:
        plan, energy, names = self.plan, self.run.sqrt_s_tev, list(self.plan.channels)
        texts = [text for x in plan.channels.values() for text in x.cuts + x.features]
        is_charged = any(kind[-1] in "+-" for x in plan.channels.values() for kind in x.objects)
        return Selecting(
            energy,
            role,
            self.run.samples[role],
            plan.channels[self.channel],
            [plan.channels[name] for name in names[: names.index(self.channel)]],
            plan.study.beams,
            not (is_charged or texts or any(self.run.polarisations)),
            plan.study.detector,
            plan.seed,
            plan.fitted_operators(energy) if role == "scan" else [],
            plan.study.systematics.energy_scale if role == "scan" else 0,
            plan.key,
            f"{plan.key}.channels.{self.channel}" if len(names) > 1 else f"{plan.key}.selection",
        )

    def method(self, binning: str) -> Method:
        """Methods that share a binning differ only in how they use it."""
        return self.plan.catalogue(self.run.sqrt_s_tev)[binning]

    def filling(self, binning: str) -> Filling:
        method = self.method(binning)
        return Filling(method, bool(self.features("observed")) and not method.info.is_bound)

    def trains_on(self, binning: str) -> str:
        """Without a training sample, the SM weights of the scan's tuning events stand in."""
        training = self.features("training") if self.method(binning).learns_from == "sm" else []
        return (training or self.features("scan"))[0]

    def training(self, binning: str) -> Training:
        process = self.plan.process(self.run.sqrt_s_tev, self.channel)
        replicas = self.plan.study.replicas
        on_scan = self.trains_on(binning) in self.features("scan")
        return Training(self.method(binning), process, self.plan.seed, replicas, on_scan)


@dataclass(frozen=True)
class EnergyJobs:
    plan: Plan
    sqrt_s_tev: float
    runs: dict[str, RunJobs]  # by folder

    @cached_property
    def regions(self) -> dict[str, RegionJobs]:
        """By folder."""
        regions = [
            RegionJobs(run, name) for name in self.plan.channels for run in self.runs.values()
        ]
        return {region.folder: region for region in regions}

    @property
    def first_region(self) -> RegionJobs:
        return next(iter(self.regions.values()))

    @property
    def histograms(self) -> list[str]:
        regions = self.regions.values()
        return [x.path(f"histograms/{name}.npz") for x in regions for name in x.region.binnings]

    @property
    def methods(self) -> list[Method]:
        """Those that are reported."""
        each = [self.plan.methods(self.sqrt_s_tev, channel) for channel in self.plan.channels]
        return list({method.info.name: method for own in each for method in own}.values())

    def choosing(self) -> Choosing:
        plan, energy = self.plan, self.sqrt_s_tev
        return Choosing(
            energy,
            plan.seed,
            plan.luminosities_per_ab(energy),
            plan.operators(energy),
            plan.cut_operator(energy),
            {name: plan.half_width(energy, name) for name in plan.fitted_operators(energy)},
            plan.study.scan.points,
            plan.study.systematics,
            [method.info.name for method in self.methods],
            plan.baseline(energy).info.name,
            [jobs.region for jobs in self.regions.values()],
        )

    def choosing_for(self, method: str) -> Choosing:
        """For that method alone, in the first region."""
        region = replace(self.first_region.region, methods=[self.first_region.method(method)])
        return replace(self.choosing(), regions=[region], methods=[method], baseline=method)

    def workspace(self) -> Workspace:
        """By default that of the first fit to a shape that needs no signal model."""
        methods = [method for method in self.methods if not method.info.is_bound]

        def merit(method: Method) -> tuple[bool, bool, bool]:
            return not method.info.counts, method.learns_from == "sm", not method.binning_name

        wanted = self.plan.study.workspace
        return replace(wanted, method=wanted.method or max(methods, key=merit).info.name)
