"""Find points away from the estimate that the test keeps, and that an interval must so reach."""

from collections.abc import Iterator

import numpy as np

from helpers.inference.likelihood import Likelihood
from helpers.inference.maximise.maximum import Maximum, Status
from helpers.inference.maximise.multistart import Search, every_climb
from helpers.inference.maximise.neighbours import moved_to, nearby_corners, over_smooth_parameters
from helpers.inference.maximise.ties import SAME_HEIGHT
from helpers.inference.numerics import Array

CORNERS = 40  # the nearest so many are tried, and half as many from far and wide
Points = tuple[Array, Maximum]  # the case that each belongs to, and the points


def rivals(likelihood: Likelihood, search: Search, rows: Array, z: float) -> list[Points]:
    """Return the points that are less than z²/2 below the top, apart from the top and its twins."""
    kept = []
    for cases, points in candidates(likelihood, search, rows, z):
        drop = search.best.value[cases] - points.least_value
        high_enough = points.converged & (drop > SAME_HEIGHT) & (drop < z**2 / 2)
        kept.append((cases[high_enough], points[high_enough]))
    return kept


def candidates(likelihood: Likelihood, search: Search, rows: Array, z: float) -> Iterator[Points]:
    """Yield the other peaks, if the search saw a high one, and the profile at corners."""
    close = np.flatnonzero(search.lead < z**2 / 2)
    for part, ends in every_climb(likelihood, rows[close]):
        yield close[part].repeat(len(ends.value) // len(close[part])), ends

    corners, theta = likelihood.family.corners, search.best.theta
    for j in np.flatnonzero(corners.nonsmooth & bool(corners.kinks)).tolist():
        places = nearby_corners(likelihood, theta, rows, j, CORNERS)
        cases, starts = moved_to(likelihood.family.bounds, theta, j, places)
        points = over_smooth_parameters(likelihood, starts, rows[cases], corners.nonsmooth)
        points.demote(points.found, Status.CORNER)
        yield cases, points
