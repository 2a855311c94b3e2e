from functools import cache

from object_library import Record

all_couplings: list[Record] = []


@cache
def coupling(value: str, **orders: int) -> Record:
    """i times `value`."""
    name = f"GC_{len(all_couplings) + 1}"
    order = {kind: power for kind, power in orders.items() if power}
    all_couplings.append(Record(name=name, value=f"complex(0,1)*({value})", order=order))
    return all_couplings[-1]
