from object_library import Record
from parameters import PARAMETERS


def particle(
    code: int, name: str, antiname: str, charge: int = 0, mass: str = "ZERO", width: str = "ZERO"
) -> Record:
    return Record(
        pdg_code=code,
        name=name,
        antiname=antiname,
        spin=2 if charge else 3,  # 2 s + 1
        color=1,
        mass=PARAMETERS[mass],
        width=PARAMETERS[width],
        charge=charge,
        texname=name,
        antitexname=antiname,
        line="straight" if charge else "wavy",
    )


all_particles = [
    particle(22, "a", "a"),
    particle(23, "Z", "Z", mass="MZ", width="WZ"),
    particle(11, "e-", "e+", -1),
    particle(-11, "e+", "e-", 1),
    particle(13, "mu-", "mu+", -1),
    particle(-13, "mu+", "mu-", 1),
]
PARTICLES = {particle.name: particle for particle in all_particles}
