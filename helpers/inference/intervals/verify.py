"""Make sure that the profile really has dropped by z²/2 where a walk along it ended.

The walk follows one ridge of the likelihood, and another may be higher there.
"""

import numpy as np

from helpers.inference.intervals.constrained import SPOT_CHECKS, no_density
from helpers.inference.intervals.paths import ParameterPath
from helpers.inference.intervals.walk import Ends, walk_to_end
from helpers.inference.maximise.local import local_maximum
from helpers.inference.maximise.maximum import Maximum
from helpers.inference.maximise.ties import SAME_HEIGHT, valley_between
from helpers.inference.numerics import UP, Array

MOST_RIDGES = 4
LARGE = 5000  # values
QUADRATIC = 0.05  # an end this near to Wald's, in a large sample, shows that the peak is a parabola
HIGHER = 2e-3  # than the height that the walk ended on


def verified_end(
    path: ParameterPath, start: Maximum, side: Array, top: Maximum, rows: Array, z: float
) -> Array:
    """Walk to the end, and check it. Return NaN if the walk or a check fails."""
    ends = walk_to_end(path, start, side, top.value, rows, z)
    if len(top.theta) > 1 or path.quantity.place is None:  # or else there is only one ridge
        follow_higher_ridges(path, ends, top, rows, z)
    closed = ~ends.is_open & ~np.isnan(ends.value)
    ends.value[no_density(path.likelihood, ends.station.theta, rows, closed)] = np.nan
    return ends.value


def follow_higher_ridges(
    path: ParameterPath, ends: Ends, top: Maximum, rows: Array, z: float
) -> None:
    closed = np.flatnonzero(~ends.is_open & ~np.isnan(ends.value))
    unlike_wald = abs(np.log(ends.distance[closed] / z))
    if path.likelihood.sample.x.shape[1] > LARGE:
        closed, unlike_wald = closed[unlike_wald > QUADRATIC], unlike_wald[unlike_wald > QUADRATIC]
    closed = closed[np.argsort(-unlike_wald)]
    is_upper = ends.station.side[closed] == UP
    is_spot_check = np.where(is_upper, is_upper.cumsum(), (~is_upper).cumsum()) <= SPOT_CHECKS
    suspects, others = closed[is_spot_check], closed[~is_spot_check]
    for _ in range(MOST_RIDGES):
        if suspects.size == 0:
            break
        higher, ridge = higher_ridge(path, ends[suspects], top[suspects], rows[suspects], z)
        if (wrong := suspects[higher]).size == 0:
            return
        side = ends.station.side[wrong]
        ends[wrong] = walk_to_end(path, ridge[higher], side, top.value[wrong], rows[wrong], z)
        closed = wrong[~ends.is_open[wrong] & ~np.isnan(ends.value[wrong])]
        suspects, others = np.append(closed, others), others[:0]
    ends.value[suspects] = np.nan


def higher_ridge(
    path: ParameterPath, ends: Ends, top: Maximum, rows: Array, z: float
) -> tuple[Array, Maximum]:
    """Search widely, just outside each end. Tell where that finds a point which the test keeps."""
    outside = 1e-6 * ends.error
    ridge = path.step(ends.station, outside, rows, ends.error, thorough=True).maximum
    higher = ridge.converged & (ridge.least_value > top.value - z**2 / 2 + HIGHER)
    cases, nothing_held = np.flatnonzero(higher), np.zeros(len(top.theta), dtype=bool)
    if cases.size:
        # A ridge may belong to the estimate's twin, such as a mixture with its labels swapped,
        # or to a higher peak that `start` passed over. Neither is part of this peak's interval.
        peak = local_maximum(path.likelihood, ridge.theta[:, cases], rows[cases], nothing_held)
        as_high = peak.found & (peak.merit > top.merit[cases] - SAME_HEIGHT)
        higher[cases] = ~(as_high & valley_between(path.likelihood, top[cases], peak, rows[cases]))
    return higher, ridge
