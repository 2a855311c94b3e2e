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
    external("aS", 0.118, "SMINPUTS", 3),  # unused, but MadGraph expects it
    external("MZ", 91.188, "MASS", 23),
    external("WZ", 2.4414, "DECAY", 23),
    *(external(f"FT{index}", 0.0, "QUARTIC", index + 1) for index in OPERATORS),
    internal("G", "2*cmath.sqrt(aS*cmath.pi)"),
    internal("aEW", "1/aEWM1"),
    internal("ee", "2*cmath.sqrt(aEW*cmath.pi)"),
    internal("sw2", "0.5 - cmath.sqrt(0.25 - cmath.pi*aEW/(cmath.sqrt(2)*Gf*MZ**2))"),
    internal("sw", "cmath.sqrt(sw2)"),
    internal("cw", "cmath.sqrt(1 - sw2)"),
]
PARAMETERS = {parameter.name: parameter for parameter in all_parameters}
