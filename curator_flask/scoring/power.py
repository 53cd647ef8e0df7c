"""How small a gap in accuracy a number of cases can show."""

import math

Z = 1.96 + 0.84  # A two-sided test at 5%, with 80% power.
USUAL_DISAGREEMENT = 0.2


def smallest_gap(cases: int) -> float | None:
    """For two models that differ on a fifth of the cases, or on as many as the gap needs. None if no gap shows."""
    gap = max(Z * math.sqrt(USUAL_DISAGREEMENT / cases), Z**2 / cases)
    return gap if gap <= 1 else None
