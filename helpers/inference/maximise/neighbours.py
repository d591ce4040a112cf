"""Compare the corners near a point, each with its best values of the smooth parameters."""

import numpy as np

from helpers.inference.formula.bounds import Bounds
from helpers.inference.likelihood import Likelihood
from helpers.inference.maximise.bounded import bounded_newton
from helpers.inference.maximise.maximum import Maximum
from helpers.inference.maximise.newton import newton_step
from helpers.inference.maximise.probing import Probe, gap_columns
from helpers.inference.numerics import Array, best_of_each, stacked

SMOOTH_STEPS = 40
HOPE = 4  # times the gain that Newton's step foresees: a climb is taken to gain no more
STEPS_TO_A_CORNER = 4  # of Newton's method, which is exact at once where the switch is linear


def over_smooth_parameters(
    likelihood: Likelihood, theta: Array, rows: Array, held: Array
) -> Maximum:
    held = held | likelihood.family.corners.nonsmooth
    return bounded_newton(likelihood, theta, rows, held, SMOOTH_STEPS)


def nearby_corners(likelihood: Likelihood, theta: Array, rows: Array, j: int, count: int) -> Array:
    """Return, in order, the nearest values of parameter j that are a corner, an edge or a bound."""
    bounds, functions = likelihood.family.bounds, likelihood.family.corners.gap_functions
    ends = np.concatenate([bounds.inner_low[j], bounds.inner_high[j]])
    reachable = bounds.closed[j] & np.isfinite([*bounds.low[j], *bounds.high[j]])
    places = [np.tile(ends[reachable], (len(rows), 1))]
    for function, columns in zip(functions, gap_columns(likelihood, rows), strict=True):
        values = list(theta[:, :, None])
        for _ in range(STEPS_TO_A_CORNER):
            gap, *slopes = stacked(function(*values, *columns), columns[0].shape)
            values[j] = values[j] - gap / slopes[j]
        places.append(values[j])
    corners = np.hstack(places)
    if likelihood.family.corners.has_isolated_values:  # as Heaviside(0) = 1/2 is, so step past it
        corners += 4 * np.spacing(abs(corners)) * (np.arange(corners.shape[1]) >= reachable.sum())
    nearest = np.argsort(abs(corners - theta[j, :, None]))[:, :count]
    chosen = [np.take_along_axis(corners, nearest, axis=1)]
    if 2 < count < corners.shape[1]:  # and a spread of the others, in case the best is far off
        spread = np.linspace(0, corners.shape[1] - 1, count // 2, dtype=int)
        chosen.append(np.sort(corners)[:, spread])
    return np.sort(np.hstack(chosen))


def moved_to(bounds: Bounds, theta: Array, j: int, places: Array) -> tuple[Array, Array]:
    """Put parameter j of each column at each place in its row. Return the columns' owners too.

    A point that is out of bounds is NaN.
    """
    owners = np.arange(len(places)).repeat(places.shape[1])
    points = theta[:, owners]
    points[j] = places.ravel()
    points[:, ~bounds.contain(points).all(axis=0)] = np.nan
    return owners, points


def best_nearby_corner(
    likelihood: Likelihood, result: Maximum, rows: Array, held: Array, neighbours: int
) -> Maximum:
    """Move each nonsmooth parameter to the best of the corners nearby, or to halfway between two.

    This lands exactly on a corner, and finds the highest when each is a local maximum.
    """
    family, result = likelihood.family, result[np.arange(len(rows))]
    for j in np.flatnonzero(family.corners.nonsmooth & ~held).tolist():
        corners = nearby_corners(likelihood, result.theta, rows, j, neighbours)
        halfway = (corners[:, 1:] + corners[:, :-1]) / 2
        places, tie = np.hstack([corners, halfway]), 1e-9 + result.rounding[:, None]
        is_corner = np.arange(places.shape[1]) < corners.shape[1]
        bonus = np.where(is_corner, tie, -tie).ravel()  # a corner wins a tie
        owners, starts = moved_to(family.bounds, result.theta, j, places)
        to_beat, is_new = result.value[owners], starts[j] != result.theta[j, owners]

        hopes = highest_to_hope_for(likelihood, starts, rows[owners], held) + bonus
        if (tried := np.flatnonzero(is_new & (hopes >= to_beat))).size == 0:
            continue
        owners = owners[tried]
        trials = over_smooth_parameters(likelihood, starts[:, tried], rows[owners], held)
        probe = Probe(likelihood, trials.theta, rows[owners], np.arange(len(starts)) == j)
        heights = np.where(probe.is_on_pole(), -np.inf, trials.value + bonus[tried])
        best = best_of_each(owners, heights)
        best = best[trials.converged[best] & (heights[best] >= to_beat[tried[best]])]
        result[owners[best]] = trials[best]
    return result


def highest_to_hope_for(likelihood: Likelihood, theta: Array, rows: Array, held: Array) -> Array:
    """Tell from one evaluation how high a climb over the smooth parameters could get."""
    family = likelihood.family
    if (held := held | family.corners.nonsmooth).all():
        return likelihood(theta, rows, 0).value
    point = newton_step(family.bounds, theta, likelihood(theta, rows), held[:, None], likelihood.n)
    is_concave = np.isfinite(point.curvatures).all(axis=0)
    return point.value + np.where(is_concave, HOPE * point.decrement / 2 + point.blur, np.inf)
