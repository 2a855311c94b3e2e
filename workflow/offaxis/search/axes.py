"""What a mass spectrum is of: which particles, in which events."""

from dataclasses import dataclass, replace

from offaxis.search import topology as topo

OTHER_EVENTS = 2 * topo.CROWDED  # the scope that the rarer topologies share
WHOLE, PARTS, SLICES = "whole events", "sub-systems", "slices"


@dataclass(frozen=True, order=True)
class Tag:
    """A lepton pair near the mass of a known state."""

    state: str
    mass_gev: float
    kind: int

    @property
    def name(self) -> str:
        return f"{self.state}->2{topo.KIND_NAMES[self.kind]}"


@dataclass(frozen=True)
class Axis:
    """With a tag, the mass is M - m(pair) + the tag state's mass."""

    system: int | None  # the topology of the particles that are summed; None if it is not known
    scope: int | None = None  # that of the events' tracks; None for a user's histogram
    tag: Tag | None = None
    is_assumed: bool = False  # some of the kinds are hypotheses
    slice: str = ""

    @property
    def name(self) -> str:
        """Such as `2mu 2pi Q=0`, or `J/psi->2mu + 1pi Q=1 in 2mu 2pi Q=0`."""
        if self.scope is None or self.system is None:
            return "histogram"
        name = topo.topology_name(self.system)
        if self.system == self.scope:
            name += f" with {self.tag.name}" if self.tag else ""
        else:
            if self.tag:
                name = f"{self.tag.name} + {self._rest} {''.join(name.partition('Q=')[1:])}".strip()
            if self.scope == OTHER_EVENTS:
                name += " in other events" + (" by hypothesis" if self.is_assumed else "")
            elif self.scope:
                name += f" in {topo.topology_name(self.scope)}"
        return f"{name}, {self.slice}" if self.slice else name

    @property
    def decay(self) -> str:
        """Such as `J/psi 1pi`."""
        if self.system is None:
            return ""
        return f"{self.tag.state} {self._rest}" if self.tag else topo.content(self.system)

    @property
    def _rest(self) -> str:
        assert self.tag and self.system
        return topo.content(self.system - 2 * int(topo.DIGITS[self.tag.kind]))

    @property
    def is_histogram(self) -> bool:
        return self.scope is None

    @property
    def variable(self) -> str:
        return "mass_difference" if self.tag else "mass"

    @property
    def counts(self) -> tuple[int, ...]:
        return topo.counts(self.system or 0)

    @property
    def bodies(self) -> int:
        """A tag is one."""
        return sum(self.counts) - bool(self.tag)

    @property
    def threshold_gev(self) -> float:
        least_gev = 0.0 if self.is_histogram else topo.threshold_gev(self.system or 0)
        if self.tag:
            least_gev += self.tag.mass_gev - 2 * topo.KIND_MASSES_GEV[self.tag.kind]
        return least_gev

    @property
    def family(self) -> str:
        """Each family of spectra has its own share of the false alarms."""
        if self.slice:
            return SLICES
        if self.scope is None or self.scope == self.system:
            return WHOLE
        has_all_tracks = sum(self.counts) == sum(topo.counts(self.scope)) > 0
        return WHOLE if has_all_tracks and not self.counts[topo.GAMMA] else PARTS

    @property
    def plain(self) -> Axis:
        """The spectrum of the same particles with no tag and no slice."""
        return replace(self, tag=None, slice="")
