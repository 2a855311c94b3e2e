from object_library import Record

all_orders = [
    Record(name=name, expansion_order=most, hierarchy=hierarchy, perturbative_expansion=0)
    for name, most, hierarchy in [("QCD", 99, 1), ("QED", 99, 2), ("NP", 1, 1)]
]
