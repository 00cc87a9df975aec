"""How sure a measured rate is."""

import math

_Z = 1.959964  # 95% confidence


def wilson_interval(count: int, total: int) -> tuple[float, float]:
    """Unlike the usual interval, it stays sensible at a count of 0. `total` must not be 0."""
    middle = (count + _Z**2 / 2) / (total + _Z**2)
    reach = _Z * math.sqrt(count * (total - count) / total + _Z**2 / 4) / (total + _Z**2)
    return middle - reach if count else 0.0, middle + reach if count < total else 1.0
