from object_library import Record
from parameters import PARAMETERS

SCALAR, FERMION, VECTOR = 1, 2, 3  # 2 s + 1
LINES = {SCALAR: "dashed", FERMION: "straight", VECTOR: "wavy"}
all_particles: list[Record] = []


def add(
    code: int,
    names: str,
    spin: int,
    charge: float = 0,
    colour: int = 1,
    mass: str = "ZERO",
    width: str = "ZERO",
) -> None:
    """`names` holds the particle's name, and then its antiparticle's if that differs."""
    both = names.split()
    for sign, name, antiname in zip((1, -1), both, both[::-1], strict=False):
        all_particles.append(
            Record(
                pdg_code=sign * code,
                name=name,
                antiname=antiname,
                spin=spin,
                color=sign * colour if colour == 3 else colour,
                mass=PARAMETERS[mass],
                width=PARAMETERS[width],
                charge=sign * charge,
                texname=name,
                antitexname=antiname,
                line=LINES[spin],
            )
        )


add(21, "g", VECTOR, colour=8)
add(22, "a", VECTOR)
add(23, "Z", VECTOR, mass="MZ", width="WZ")
add(24, "W+ W-", VECTOR, 1, mass="MW", width="WW")
add(25, "H", SCALAR, mass="MH", width="WH")
add(11, "e- e+", FERMION, -1)
add(12, "ve ve~", FERMION)
add(13, "mu- mu+", FERMION, -1)
add(14, "vm vm~", FERMION)
add(15, "ta- ta+", FERMION, -1, mass="MTA")
add(16, "vt vt~", FERMION)
add(1, "d d~", FERMION, -1 / 3, 3)
add(2, "u u~", FERMION, 2 / 3, 3)
add(3, "s s~", FERMION, -1 / 3, 3)
add(4, "c c~", FERMION, 2 / 3, 3)
add(5, "b b~", FERMION, -1 / 3, 3, mass="MB")
add(6, "t t~", FERMION, 2 / 3, 3, mass="MT", width="WT")

PARTICLES = {particle.name: particle for particle in all_particles}
# The upper and the lower member of each SU(2) doublet.
DOUBLETS = [("ve", "e-"), ("vm", "mu-"), ("vt", "ta-"), ("u", "d"), ("c", "s"), ("t", "b")]
