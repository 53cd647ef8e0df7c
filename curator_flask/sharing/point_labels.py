"""Finds a place for each point's number in the summary's scatter chart, so that no number covers another or a point.

Places are percentages of the plot. They are chosen for a phone, and only move further apart on a wider screen.
"""

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

# The plot's size on a small phone, and the distances within it, in pixels.
PLOT_WIDTH = 220
PLOT_HEIGHT = 200
CLEARANCE = 15
DISTANCES = range(CLEARANCE + 1, PLOT_HEIGHT, 5)
# Degrees clockwise from straight up, in order of preference.
DIRECTIONS = (0, 90, -90, 180, 45, -45, 135, -135)
# A number may stand this far above the plot, in percent. The axes' texts are on its other sides.
HEADROOM = 9


class Place(NamedTuple):
    """A place in the plot, from its left and from its top."""

    x: float
    y: float


def place_labels(points: Sequence[Place]) -> list[Place]:
    """Return the nearest free place for each point's number."""
    labels: list[Place] = []
    for point in points:
        taken = [*points, *labels]
        free = (place for place in _iter_places_around(point) if not any(_collide(place, other) for other in taken))
        labels.append(next(free, point))
    return labels


def _iter_places_around(point: Place) -> Iterator[Place]:
    for distance in DISTANCES:
        for angle in map(math.radians, DIRECTIONS):
            x = point.x + 100 * distance * math.sin(angle) / PLOT_WIDTH
            y = point.y - 100 * distance * math.cos(angle) / PLOT_HEIGHT
            if 0 <= x <= 100 and -HEADROOM <= y <= 100:
                yield Place(x, y)


def _collide(one: Place, other: Place) -> bool:
    across = abs(one.x - other.x) * PLOT_WIDTH / 100
    down = abs(one.y - other.y) * PLOT_HEIGHT / 100
    return across < CLEARANCE and down < CLEARANCE
