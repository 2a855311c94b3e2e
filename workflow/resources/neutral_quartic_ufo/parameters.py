from object_library import Record

OPERATORS = (0, 1, 2, 5, 6, 7, 8, 9)


def external(name: str, value: float, block: str, code: int) -> Record:
    fields = {"lhablock": block, "lhacode": [code]}
    return Record(name=name, nature="external", type="real", value=value, texname=name, **fields)


def internal(name: str, value: str) -> Record:
    return Record(name=name, nature="internal", type="real", value=value, texname=name)


all_parameters = [
    internal("ZERO", "0.0"),
    external("aEWM1", 127.9, "SMINPUTS", 1),
    external("Gf", 1.16639e-5, "SMINPUTS", 2),
    external("aS", 0.118, "SMINPUTS", 3),
    external("MB", 4.7, "MASS", 5),
    external("MT", 173.0, "MASS", 6),
    external("MTA", 1.777, "MASS", 15),
    external("MZ", 91.188, "MASS", 23),
    external("MH", 125.0, "MASS", 25),
    external("WT", 1.49, "DECAY", 6),
    external("WZ", 2.4414, "DECAY", 23),
    external("WW", 2.085, "DECAY", 24),
    external("WH", 0.00638, "DECAY", 25),  # at tree level, with this b mass
    *(external(f"FT{index}", 0.0, "QUARTIC", index + 1) for index in OPERATORS),
    internal("G", "2*cmath.sqrt(aS*cmath.pi)"),
    internal("aEW", "1/aEWM1"),
    internal("ee", "2*cmath.sqrt(aEW*cmath.pi)"),
    internal("sw2", "0.5 - cmath.sqrt(0.25 - cmath.pi*aEW/(cmath.sqrt(2)*Gf*MZ**2))"),
    internal("sw", "cmath.sqrt(sw2)"),
    internal("cw", "cmath.sqrt(1 - sw2)"),
    internal("gw", "ee/sw"),
    internal("MW", "MZ*cw"),
    internal("vev", "2*MW/gw"),
]
PARAMETERS = {parameter.name: parameter for parameter in all_parameters}
