"""Random streams named by purpose, so that no result depends on the order of jobs."""

import hashlib


def derive_seed(seed: int, *purpose: str | float) -> int:
    """A 31-bit seed that is a function of the user's seed and of what it is for."""
    digest = hashlib.sha256(repr((seed, *map(str, purpose))).encode()).digest()
    return int.from_bytes(digest[:4]) >> 1
