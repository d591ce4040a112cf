"""The profile interval: the values at which the profile log-likelihood is within z²/2 of its top.

The profile at a value is the log-likelihood maximised over everything else. At 95%, z²/2 is 1.92.
To find an end:

1. Step away from the estimate, and maximise over the other parameters again (`paths.py`).
2. Repeat, aiming at √(2 × drop) = z by Newton's method, until that holds (`walk.py`).
3. Make sure that no other ridge is higher there (`verify.py`).
4. If a second peak further out is high enough too, go on from that (`rivals.py`).
"""

import numpy as np

from helpers.inference.intervals.first_point import first_point
from helpers.inference.intervals.monotone import core_of
from helpers.inference.intervals.paths import ParameterPath, path_of
from helpers.inference.intervals.rivals import Points, rivals
from helpers.inference.intervals.verify import verified_end
from helpers.inference.likelihood import Likelihood
from helpers.inference.maximise.maximum import Maximum
from helpers.inference.maximise.multistart import Search
from helpers.inference.numerics import DOWN, UP, Array, best_of_each
from helpers.inference.quantity import Quantity


def profile_interval(
    likelihood: Likelihood, search: Search, rows: Array, quantity: Quantity, z: float
) -> Array:
    """Return the lower and the upper end for each of the rows; NaN where it cannot be found."""
    core, layers = core_of(quantity)
    others = rivals(likelihood, search, rows, z)
    ends = outermost_ends(path_of(likelihood, core), search.best, others, rows, z)
    ends[:, may_divide_by_zero(likelihood, search, rows, core, z, ends)] = [[-np.inf], [np.inf]]
    return np.sort(layers(ends)[0], axis=0)


def outermost_ends(
    path: ParameterPath, top: Maximum, others: list[Points], rows: Array, z: float
) -> Array:
    """Walk out from the estimate, and then from the furthest other point that the test keeps."""
    count = len(rows)
    side, twice = np.repeat([DOWN, UP], count), np.tile(np.arange(count), 2)
    top, rows = top[twice], rows[twice]  # both ends are found in one walk
    end = verified_end(path, first_point(path, top, side, rows, z), side, top, rows, z)
    end = side * np.maximum(side * end, side * path.quantity.value(top.theta))
    for owners, points in others:
        values = path.quantity.value(points.theta)
        owners = owners + count * (values > path.quantity.value(top.theta)[owners])
        excess = side[owners] * (values - end[owners])
        furthest = best_of_each(owners, excess)
        if (furthest := furthest[excess[furthest] > 0]).size:
            cases, start = owners[furthest], points[furthest]
            end[cases] = verified_end(path, start, side[cases], top[cases], rows[cases], z)
    return end.reshape(2, count)


def may_divide_by_zero(
    likelihood: Likelihood, search: Search, rows: Array, ratio: Quantity, z: float, ends: Array
) -> Array:
    """Find the cases in which a ratio runs off to one infinity, and comes back from the other."""
    endless = np.flatnonzero(~np.isfinite(ends).all(axis=0))
    if endless.size == 0 or ratio.denominator is None:
        return endless[:0]
    low, high = profile_interval(likelihood, search[endless], rows[endless], ratio.denominator, z)
    return endless[(low < 0) & (high > 0)]
