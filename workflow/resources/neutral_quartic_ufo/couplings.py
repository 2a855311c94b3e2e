from functools import cache

from object_library import Record

all_couplings: list[Record] = []


@cache
def coupling(value: str, order: str) -> Record:
    """i times `value`."""
    name = f"GC_{len(all_couplings) + 1}"
    all_couplings.append(Record(name=name, value=f"complex(0,1)*({value})", order={order: 1}))
    return all_couplings[-1]
