"""The jobs that draw a study's weighted events from MadGraph's amplitudes."""

from dataclasses import dataclass, field, replace

from offaxis.config.samples import Role, Sample
from offaxis.limits.acceptance import Acceptance
from offaxis.limits.plan import Polarisations
from offaxis.limits.selection import Selector
from offaxis.pipeline.madgraph_study import MadGraphStudy, Reaction
from offaxis.seeds import derive_seed
from offaxis.simulate.amplitudes.focus import Focus
from offaxis.simulate.madgraph.settings import Building, Drawing, Piloting
from offaxis.simulate.triphoton.generator import SIGNAL_EMPHASIS

EVENTS_A_JOB = {"builtin": 1_000_000, "delphes": 250_000}
TRAINING_OUTSIDE_REGION = 0.5  # scores learn from all events, and cells from the fit region


@dataclass(frozen=True)
class AmplitudeRuns:
    """`samples` fills the tables of job settings, which the rules look up by name."""

    building: dict[str, Building] = field(default_factory=dict)
    piloting: dict[str, Piloting] = field(default_factory=dict)
    drawing: dict[str, Drawing] = field(default_factory=dict)

    def samples(
        self,
        study: MadGraphStudy,
        sqrt_s_tev: float,
        polarisations: Polarisations,
        role: Role,
        reaction: Reaction,
    ) -> list[Sample]:
        plan, background = study.plan, reaction.background
        run = study.run_name(sqrt_s_tev, polarisations, role)
        run += f"_{reaction.key}" if background else ""
        cuts = {name: float(x) for name, x in plan.madgraph.run_card_entries.items()}
        self.piloting[run] = Piloting(
            self._add_process(study, reaction),
            study.madgraph,
            study.beams(sqrt_s_tev, polarisations),
            replace(study.cuts(sqrt_s_tev, role), run_card=cuts),
            _focus(study, sqrt_s_tev, role, reaction),
            bool(background),
        )
        samples = []
        for index, events in enumerate(study.job_sizes(role, EVENTS_A_JOB[plan.madgraph.detector])):
            name = f"{run}_{index + 1}"
            seed = derive_seed(plan.seed, "amplitudes", name.removeprefix(study.folder))
            source = f"MadGraph's amplitudes: {'; '.join(reaction.lines)}"
            self.drawing[name] = Drawing(run, study.madgraph, study.delphes, events, seed, source)
            path = f"results/madgraph/weighted/{name}.parquet"
            samples.append(
                Sample(sqrt_s_tev, role, path, process=background, has_terms=True, table=path)
            )
        return samples

    def _add_process(self, study: MadGraphStudy, reaction: Reaction) -> str:
        config, name = study.plan.madgraph, study.folder + reaction.key
        coefficients, parameters = study.coefficients, config.parameter_values
        if not reaction.has_operators:
            parameters |= {x.parameter.lower(): 0.0 for x in coefficients.values()}
            coefficients = {}
        self.building[name] = Building(
            study.madgraph,
            study.model,
            config.restriction,
            reaction.lines,
            coefficients,
            parameters,
            bool(reaction.background),
        )
        return name


def _focus(study: MadGraphStudy, sqrt_s_tev: float, role: Role, reaction: Reaction) -> Focus:
    plan = study.plan
    acceptance = Acceptance(
        [Selector(selection, sqrt_s_tev, True) for selection in plan.channels.values()],
        None if study.delphes else plan.study.detector,
        keeps_truth=plan.generates_three_photons and not reaction.background,
    )
    focus = Focus(SIGNAL_EMPHASIS[role], acceptance)
    if study.delphes:
        focus = focus.ahead_of_delphes()
    if role == "training":
        focus = replace(focus, unwanted_share=TRAINING_OUTSIDE_REGION)
    return focus
