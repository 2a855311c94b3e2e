"""Ways to sort events into the bins of a likelihood: one module a method."""
