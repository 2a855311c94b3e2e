"""How each experiment names its columns. To teach offaxis another, add an entry to CONVENTIONS."""

import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field


@dataclass(frozen=True)
class Convention:
    """Patterns are regular expressions that must match a whole name."""

    name: str
    # The convention applies to a table if any of its columns matches.
    signature: str
    # From their names to ours, each applied in turn.
    renames: Mapping[str, str] = field(default_factory=dict)
    # Where nothing else says: the unit is GeV if the tracks' median pT is below the first number,
    # and MeV if it is above the second.
    gev_below: float = 0
    mev_above: float = math.inf
    # Collections that each hold the whole event. The first that is there is read, and no other.
    collections: Sequence[str] = ()
    # The tree to read, of several that hold momenta.
    trees: Sequence[str] = ()
    # A column of lists: each event's further weights, as ratios to its nominal one.
    weight_ratios: str | None = None
    # The weight that real data fills with zeros.
    zero_in_data: str | None = None
    # An event number that starts again in each folder, and is negative for a track of no event.
    index_in_folder: str | None = None


CONVENTIONS = (
    Convention(
        "ROOT's vectors",
        signature=r".*[._]f(E|T|M|X|Pt)",
        renames={
            r"(.*)[._]fP[._]f([XYZ])": r"\1_p\2",
            r"(.*)[._]fE": r"\1_energy",
            r"(.*)[._]fCoordinates_energy": r"\1_energy",
            r"(.*)[._]fCoordinates[._]f([XYZ])": r"\1_p\2",
            r"(.*)[._]fCoordinates[._]fT": r"\1_energy",
            r"(.*)[._]fCoordinates[._]f(Pt|Eta|Phi|M)": r"\1_\2",
            r"(?i)(.*?)[._]?(?:p3|mom|momentum)[._]f([XYZ])": r"\1_p\2",
            r"(?i)(.*?)[._]?(?:p4|v4|t?lv|4?vec|4?mom|fourmomentum|momentum)(\d*_\w+)": r"\1\2",
        },
    ),
    Convention(
        "LHCb",
        signature=r"\w+_(PE|ID|PX)|nCandidate",
        renames={r"(\w+)_PARTICLE_ID": r"\1_ID"},
        mev_above=100,
        trees=["DecayTree"],
    ),
    Convention(
        "ALICE",
        signature=r"(\w+\.)?f\w*(Px|Pt)\w*",
        renames={
            r"fIndex\w*Collisions?(_\w*)?": "event",
            r"((?:\w+\.)?)f([A-Z]\w*)": r"\1\2",
            r"(P[xyzt]|Eta|Phi|E|Energy)[pP]": r"positive_\1",
            r"(P[xyzt]|Eta|Phi|E|Energy)[nN]": r"negative_\1",
        },
        index_in_folder=r"fIndex\w*Collisions?(_\w*)?",
    ),
    Convention(
        "ATLAS",
        signature=r"lep_(type|n)|mcWeight|met_(et|met)|weight_mc|\w+_NOSYS|\w+AuxDyn\.\w+",
        renames={
            r"(\w+)_NOSYS": r"\1",
            r"Analysis(Electron|Muon|Photon|Jet)sAuxDyn\.(\w+)": r"\1_\2",
            r"EventInfoAux(?:Dyn)?\.(eventNumber|runNumber)": r"\1",
            r"met(_et|_met)?": "met_pt",
            r"weight_mc": "weight",
        },
        mev_above=2000,
        trees=["mini", "analysis", "nominal", "reco", "CollectionTree"],
        zero_in_data="mcWeight",
    ),
    Convention(
        "CMS NanoAOD",
        signature=r"luminosityBlock|genWeight|(Muon|Electron)_pt|LHEReweightingWeight",
        renames={r"Photon_electronIdx": "Photon_overlap"},
        gev_below=1000,
        trees=["Events"],
        weight_ratios="LHEReweightingWeight",
    ),
    Convention(
        "EDM4hep",
        signature=r"\w+[._]momentum[._]x|RP_px",
        renames={
            r"(\w+)[._]momentum[._]([xyz])": r"\1_p\2",
            r"(\w+)[._]generatorStatus": r"\1_status",
            r"EventHeader[._](eventNumber|runNumber)": r"\1",
        },
        gev_below=1000,
        collections=["ReconstructedParticles", "PandoraPFOs", "RP", "MCParticles", "Particle"],
        trees=["events"],
    ),
)


def conventions_of(names: Sequence[str]) -> list[Convention]:
    text = "\n".join(names)
    return [x for x in CONVENTIONS if re.search(f"^(?:{x.signature})$", text, re.MULTILINE)]


def translated(name: str, conventions: Sequence[Convention]) -> str:
    """
    >>> translated("muonp4.fP.fX", CONVENTIONS), translated("fPtn", CONVENTIONS)
    ('muon_pX', 'negative_Pt')
    """
    for convention in conventions:
        for theirs, ours in convention.renames.items():
            if found := re.fullmatch(theirs, name):
                name = found.expand(ours)
    return name
