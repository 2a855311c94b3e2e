"""A sheet's coefficients against their unit. Most MadGraph models take them in GeV."""

import re

from offaxis.errors import InputError
from offaxis.limits.plan import Plan

# A scan below both is taken to be in GeV: no sample would show so weak an operator.
SMALLEST_COEFFICIENT = 1e-4  # in powers of TeV
SMALLEST_STRENGTH = 1e-3  # the coefficient in powers of the collision energy


def require_coefficients_in_tev(plan: Plan, sqrt_s_tev: float) -> None:
    for row in plan.rows(sqrt_s_tev, "scan"):
        for name, value in row.coefficients.items():
            shown = plan.coefficient(name)
            power = _power_of_tev(shown.unit, shown.dimension)
            if not (power and value) or "coefficient" in row.unchecked:
                continue
            # A point near zero may be meant, but not one a million times nearer than the rest.
            largest = max(abs(x.coefficients.get(name, 0)) for x in plan.rows(sqrt_s_tev, "scan"))
            size = abs(value) if abs(value) < 1e-5 * largest else largest
            if size < SMALLEST_COEFFICIENT and size * sqrt_s_tev**power < SMALLEST_STRENGTH:
                raise InputError(
                    f"{row.place}: {name} is {value:g}, far too small to act at {sqrt_s_tev:g} TeV "
                    f"in its unit, {shown.unit}. If it is in GeV^-{power}, as in a param_card, "
                    f"write {value * 1000**power:g}, and likewise in the other rows."
                )


def _power_of_tev(unit: str, dimension: int | None) -> int:
    if found := re.fullmatch(r"TeV\W*-\W*(\d)\W*|1 ?/ ?TeV\W*(\d)\W*", unit):
        return int(found[1] or found[2])
    return dimension - 4 if dimension and "TeV" in unit else 0
