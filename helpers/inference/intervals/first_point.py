"""Choose where the walk along a formula's profile starts.

The estimate will do if the formula is roughly linear there. It will not if the formula is flat
there, as p(1 - p) is at 1/2, or has no scale, as a ratio has when its numerator is on a bound.
The walk then starts from a point nearby that the test keeps.
"""

import numpy as np

from helpers.inference.intervals.paths import ParameterPath
from helpers.inference.maximise.maximum import Maximum, Status
from helpers.inference.maximise.safeguards import NOTICEABLE
from helpers.inference.numerics import Array

SHARES = (-0.9, -0.3, 0.3, 0.9)  # of the way to each end of a parameter's Wald interval
NONLINEAR = 2  # times the change in the formula that the delta method foresees


def first_point(path: ParameterPath, top: Maximum, side: Array, rows: Array, z: float) -> Maximum:
    if path.quantity.place is not None:
        return top
    theta = off_the_bounds(path, top, z)
    reach = NONLINEAR * z * path.quantity.standard_error(top)
    furthest = side * path.quantity.value(top.theta) + reach
    for probe in probes(path, top, z):
        value = side * path.quantity.value(probe)
        cases = np.flatnonzero(value > furthest)
        if cases.size:
            drop = top.value[cases] - path.likelihood(probe[:, cases], rows[cases], 0).value
            cases = cases[drop < z**2 / 2]
            theta[:, cases], furthest[cases] = probe[:, cases], value[cases]

    start, moved = top[np.arange(len(rows))], np.flatnonzero((theta != top.theta).any(axis=0))
    if moved.size:
        start[moved] = Maximum.at_point(
            theta[:, moved], path.likelihood(theta[:, moved], rows[moved])
        )
        start.demote(moved, Status.CORNER)  # it is no peak
    return start


def probes(path: ParameterPath, top: Maximum, z: float) -> list[Array]:
    """Return points along each parameter's own profile, as the covariance foresees it."""
    covariance, unit = top.covariance, path.bounds.unit(top.theta)
    steps = (
        covariance[j] / np.sqrt(covariance[j, j]) for j in np.flatnonzero(path.quantity.involved)
    )
    return [
        path.bounds.move(top.theta, share * z * step / unit) for step in steps for share in SHARES
    ]


def off_the_bounds(path: ParameterPath, top: Maximum, z: float) -> Array:
    """Move the formula's parameters inwards from any bound, at a small cost in log-likelihood."""
    bounds = path.bounds
    on_bound = path.quantity.involved[:, None] & bounds.reached(top.theta)
    inwards = np.where(top.theta == bounds.inner_low, 1, -1)
    slope = np.fmax(abs(top.gradient), 1 / (bounds.high - bounds.low))
    return np.where(on_bound, top.theta + inwards * NOTICEABLE * z**2 / slope, top.theta)
