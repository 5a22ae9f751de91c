"""How far a rate may be from the one that was observed."""

import math


def wilson(hits: int, total: int, z: float) -> float:
    """One end of Wilson's interval, which stays sensible for small counts: the lower with a negative `z`."""
    margin = z * math.sqrt(hits * (1 - hits / total) + z * z / 4)
    return (hits + z * z / 2 + margin) / (total + z * z)
