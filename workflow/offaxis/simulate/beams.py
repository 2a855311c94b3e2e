"""Lepton beams: their polarisation, and the energy that they lose to initial-state radiation."""

import math
from dataclasses import dataclass

import numpy as np

from offaxis.arrays import Array

PB_GEV2 = 0.3893794e9
THOMSON_ALPHA = 1 / 137.036  # the photons are real
HARD_SHARE = 0.1
LEPTON_MASSES_GEV = {11: 0.00051099895, 13: 0.1056583755}


@dataclass(frozen=True)
class Radiation:
    """The share x of its energy that a lepton keeps, at leading logarithm and to second order.

    With b = (alpha / pi)(ln(s / m^2) - 1), its density is

        D(x) = b (1-x)^(b-1) exp(b (3/4 - gamma_E)) / Gamma(1+b) - b (1+x) / 2
               - (b^2 / 8) [(1+3x^2) ln(x) / (1-x) + 4 (1+x) ln(1-x) + 5 + x].

    The variable u = (1-x)^b takes out the pole: D dx is `weight(u)` du, with a weight near 1.
    """

    sqrt_s_gev: float
    lepton_mass_gev: float

    @property
    def exponent(self) -> float:
        return THOMSON_ALPHA / math.pi * (2 * math.log(self.sqrt_s_gev / self.lepton_mass_gev) - 1)

    def kept_share(self, u: Array) -> Array:
        return 1 - u ** (1 / self.exponent)

    def variable(self, kept_share: Array) -> Array:
        return np.maximum(1 - kept_share, 0) ** self.exponent

    def slope(self, u: Array) -> Array:
        """|dx/du|."""
        return u ** (1 / self.exponent - 1) / self.exponent

    def weight(self, u: Array) -> Array:
        b = self.exponent
        lost = np.clip(u ** (1 / b), 1e-30, 1 - 1e-7)
        x = 1 - lost
        second = (1 + 3 * x * x) * np.log1p(-lost) / lost + 4 * (1 + x) * np.log(lost) + 5 + x
        soft = math.exp(b * (0.75 - np.euler_gamma)) / math.gamma(1 + b)
        return soft - self.slope(u) * (b / 2 * (1 + x) + b * b / 8 * second)

    def draw(self, size: int, least_share: float, rng: np.random.Generator) -> tuple[Array, Array]:
        """Shares and their weights. Some are even in ln x, as cross sections rise as 1 / x."""
        u, is_hard = rng.random(size), rng.random(size) < HARD_SHARE
        u[is_hard] = self.variable(least_share ** u[is_hard])
        x = np.maximum(self.kept_share(u), 1e-12)
        hard_density = (x >= least_share) * self.slope(u) / (x * -math.log(least_share))
        return x, self.weight(u) / (1 - HARD_SHARE + HARD_SHARE * hard_density)


@dataclass(frozen=True)
class Beams:
    """The first runs along +z. A polarisation is the mean helicity: -1 for left-handed."""

    sqrt_s_gev: float
    codes: tuple[int, int] = (-13, 13)
    polarisations: tuple[float, float] = (0.0, 0.0)
    isr: bool = False

    @property
    def radiation(self) -> Radiation | None:
        if not self.isr:
            return None
        return Radiation(self.sqrt_s_gev, LEPTON_MASSES_GEV[abs(self.codes[0])])

    @property
    def chirality_weights(self) -> tuple[float, float]:
        """Of annihilation through a left- and a right-handed current; 1 for unpolarised beams."""
        lepton, antilepton = self.polarisations[:: 1 if self.codes[0] > 0 else -1]
        return (1 - lepton) * (1 + antilepton), (1 + lepton) * (1 - antilepton)
