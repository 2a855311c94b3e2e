"""What a column's name says.

A name is a quantity and a label, in either order and any case: `px1`, `mu2_pt`, `Muon_pt`.
The columns that share a label form a group. A group is one particle, or a list of them.
"""

import re
from dataclasses import dataclass, field
from typing import NamedTuple


def _aliases(**spellings: str) -> dict[str, str]:
    return {alias: name for name, text in spellings.items() for alias in [name, *text.split()]}


# `id` and `type` may hold PDG codes or anything else. `overlap` is an index among the electrons.
QUANTITIES = _aliases(
    px="", py="", pz="", pt="", eta="", phi="", theta="", p="", status="", overlap="",
    energy="e pe", mass="m", charge="q ch sign", pid="pdg pdgid pdgcode", id="",
    type="flavour flavor",
)  # fmt: skip
KIND_WORDS = _aliases(
    photon="gamma gam pho ph", electron="e el ele elec", muon="mu", tau="", pion="pi", kaon="k",
    proton="", jet="j", missing="met missinget",
    track="trk lepton lep l particle part p h hadron",
)  # fmt: skip
# Labels that state a kind and a charge, where the rule of a word and a sign would not give them.
SIGNED_WORDS = {
    "positron": ("electron", 1),
    **dict.fromkeys(["pplus", "p+", "pp"], ("proton", 1)),
    **dict.fromkeys(["pminus", "p-", "pm", "pbar", "antiproton"], ("proton", -1)),
    **dict.fromkeys(["positive", "pos", "plus"], ("track", 1)),
    **dict.fromkeys(["negative", "neg", "minus"], ("track", -1)),
}
SIGNS = {"plus": 1, "pos": 1, "p": 1, "+": 1, "minus": -1, "neg": -1, "m": -1, "n": -1, "-": -1}
# Words that tell one particle of a decay from another of its kind.
ROLE = re.compile(r"^((sub)*lead(ing)?|slow|soft|bach(elor)?|tag|probe)|(slow|soft|bach(elor)?)$")
ENDS_IN_KIND = re.compile(r"(photon|electron|muon|pion|kaon|proton|jet|lepton|lep|track|trk)s?$")
TRUTH = re.compile(r"^(gen|mc|true|truth|sim|lhe)|(gen|mc|true|truth)$")
EVENT_COLUMNS = _aliases(
    event="evt eventid evtid eventnumber eventnum eventno evtnum evtno evtnumber ievent entry",
    run="runnumber runnum runno runid",
    weight="weights wgt w eventweight evtweight genweight mcweight",
)
COORDINATES = (("px", "py", "pz"), ("pt", "eta", "phi"), ("pt", "phi", "pz"), ("p", "theta", "phi"))
DIRECTIONAL = {name for names in COORDINATES for name in names}
IN_ENERGY_UNITS = ("px", "py", "pz", "pt", "p", "energy", "mass")
NOT_TRACKS = ("photon", "jet", "missing")
UNIT = re.compile(r"[\s_(\[/]+([mgt]ev|rad|deg)(/c\^?[2²]?)?[)\]]?$")
JOINED = re.compile(rf"^({'|'.join(KIND_WORDS)})(eta|mass|q)(?![a-z])")


class Name(NamedTuple):
    quantity: str
    label: tuple[str, ...]
    unit: str


def parse(name: str) -> Name | None:
    """
    >>> parse("mu2_pT [MeV]")
    Name(quantity='pt', label=('mu', '2'), unit='mev')
    """
    text = UNIT.sub("", name.strip().lower())
    text = re.sub(r"_?pdg[_ ]?(id|code)", " pdgid", text)
    text = re.sub(r"(?<![a-z])p(\d*)_?([xyzt])(?![a-z])", r"p\2 \1", text)  # p_x, p1x
    text = re.sub(r"^([a-z]{2,}?)(p[xyzt]|phi|charge|sign)(?![a-z])", r"\1 \2", text)  # muPt
    text = JOINED.sub(r"\1 \2", text)
    if found := re.fullmatch(r"([A-Za-z]*[a-z]\d*)(Eta|Mass|Energy|PID)(\d*)", name.strip()):
        text = " ".join(found.groups()).lower()
    tokens = re.findall(r"[a-z]+(?:[+-](?![a-z\d]))?|\d+", text)
    tokens = [x[:-1] if x[3:].endswith("s") and x[:-1] in KIND_WORDS else x for x in tokens]
    places = [index for index, token in enumerate(tokens) if token in QUANTITIES]
    if not places:
        return None
    # In `e1_pt` and `pt_e1` alike, the single letter is the label.
    place = max(places, key=lambda index: (len(tokens[index]) > 1, index))
    return Name(QUANTITIES[tokens[place]], (*tokens[:place], *tokens[place + 1 :]), unit_in(name))


def unit_in(name: str) -> str:
    found = UNIT.search(name.strip().lower())
    return found[1] if found else ""


def meaning(word: str) -> tuple[str | None, int]:
    """The kind and the charge that a word states. The kind `track` stands for any particle.

    >>> meaning("muplus"), meaning("el"), meaning("jpsi")
    (('muon', 1), ('electron', 0), (None, 0))
    """
    if word in SIGNED_WORDS:
        return SIGNED_WORDS[word]
    if (word or "track") in KIND_WORDS:
        return KIND_WORDS[word or "track"], 0
    for ending, charge in SIGNS.items():
        stems = [word.removesuffix(ending)]
        if len(ending) > 1:
            stems.append(word.removeprefix(ending))
        for stem in stems:
            if KIND_WORDS.get(stem) not in (None, *NOT_TRACKS):
                return KIND_WORDS[stem], charge
    return None, 0


@dataclass(eq=False)
class Group:
    label: tuple[str, ...]
    columns: dict[str, str] = field(default_factory=dict)  # by quantity
    units: dict[str, str] = field(default_factory=dict)  # of the columns whose names state one
    mapped: bool = False
    is_list: bool = False
    kind: str | None = None  # none where the label does not say that this is a particle
    charge: int = 0  # what the label states

    def __post_init__(self) -> None:
        self.kind, self.charge = meaning(re.sub(r"^(sub)*lead(ing)?(?=.)", "", self.word))

    @property
    def word(self) -> str:
        """The label without its number."""
        return "".join(token for token in self.label if not token.isdigit())

    @property
    def number(self) -> int | None:
        return next((int(token) for token in self.label if token.isdigit()), None)

    @property
    def family(self) -> tuple[str, bool]:
        """Shared by the groups that differ only in their number."""
        return self.word, self.number is not None

    @property
    def coordinates(self) -> tuple[str, ...]:
        choices = [("pt", "phi"), ("px", "py")] if self.kind == "missing" else COORDINATES
        return next((names for names in choices if set(names) <= set(self.columns)), ())

    @property
    def name(self) -> str:
        """The column that stands for the group in messages."""
        return self.columns[(self.coordinates or tuple(self.columns))[0]]

    @property
    def is_truth(self) -> bool:
        return any(TRUTH.search(token) for token in self.label)

    @property
    def hint(self) -> tuple[str | None, int]:
        """The kind and charge that part of the label names, as in `slowpi` or `D0_Kminus`."""
        words = [ROLE.sub("", token) for token in self.label if not token.isdigit()]
        endings = [found[0] for found in map(ENDS_IN_KIND.search, words) if found]
        found = [meaning(word) for word in (*words, *endings) if word]
        named = [pair for pair in found if pair[0] not in (None, "track", "missing")]
        if len({kind for kind, _ in named}) == 1:
            return named[0]
        is_any_track = any(meaning(word)[0] == "track" for word in (*words, *endings) if word[1:])
        return ("track", 0) if is_any_track or ROLE.fullmatch(self.word) else (None, 0)
