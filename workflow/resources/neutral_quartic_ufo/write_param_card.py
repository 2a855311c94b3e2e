"""Write param_card.dat with the default values. MadGraph runs this before it compiles."""

from itertools import groupby
from pathlib import Path

from parameters import all_parameters

lines = []
external = (parameter for parameter in all_parameters if parameter.nature == "external")
for block, parameters in groupby(external, key=lambda parameter: parameter.lhablock):
    prefix = "DECAY" if block == "DECAY" else ""
    lines += [] if prefix else [f"Block {block}"]
    lines += [f"{prefix} {p.lhacode[0]} {p.value:e} # {p.name}" for p in parameters]
Path("param_card.dat").write_text("\n".join(lines) + "\n")
