from object_library import Record

# An operator ranks as the two electroweak vertices that it stands for. So a process line that
# names no order has the SM and one insertion.
all_orders = [
    Record(name=name, expansion_order=most, hierarchy=hierarchy, perturbative_expansion=0)
    for name, most, hierarchy in [("QCD", 99, 1), ("QED", 99, 2), ("NP", 1, 4)]
]
