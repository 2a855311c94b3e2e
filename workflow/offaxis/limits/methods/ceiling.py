"""Fine bins in the likelihood ratio at the true momenta: a bound on what any analysis can reach."""

from dataclasses import dataclass

from offaxis.config.study import Selection
from offaxis.limits.methods import optimal
from offaxis.limits.methods.interface import Method, MethodInfo, Process


@dataclass(frozen=True)
class Model(optimal.Model):
    @staticmethod
    def serves(selection: Selection, process: Process) -> bool:
        return process.is_triphoton and process.has_truth


METHOD = Method(
    MethodInfo("ceiling", "Ceiling", counts=False, is_bound=True),
    Model,
    "scan",
    options=optimal.Options("matrix_element", bins=1536),
    comes_with=optimal.METHOD,
)
