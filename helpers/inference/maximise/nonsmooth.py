"""Maxima at which no derivative vanishes: on a corner, or on the edge of the support."""

import numpy as np

from helpers.inference.likelihood import Likelihood
from helpers.inference.maximise.bounded import bounded_newton
from helpers.inference.maximise.ellipsoid import ellipsoid_method
from helpers.inference.maximise.maximum import Maximum, Status
from helpers.inference.maximise.newton import newton_step
from helpers.inference.maximise.probing import (
    WIDE,
    Probe,
    classify,
    gap_columns,
    natural_scales,
)
from helpers.inference.maximise.safeguards import NO_GAIN
from helpers.inference.numerics import Array, stacked

MOST_PUSHES, OVERSHOOT = 50, 1.2
MOST_ROUNDS = 8  # of improving the smooth and the other parameters in turn
SMOOTH_STEPS = 40
MOST_STRIDES, CLOSE_ENOUGH = 60, 0.1  # of a bisection; the last, in usual gaps between corners
NEIGHBOURS, NEIGHBOURS_AT_A_JUMP = 20, 200  # corners to look past; jumps leave more ragged heights
HOPE = 4  # times the gain that Newton's step foresees: a climb is taken to gain no more
STEPS_TO_A_CORNER = 4  # of Newton's method, which is exact at once where the switch is linear


def inside_support(likelihood: Likelihood, start: Array, rows: Array, held: Array) -> Array:
    """Push each start, a little further than it must go, until the support holds the sample."""
    family, theta, todo = likelihood.family, start.copy(), np.arange(len(rows))
    if not family.corners.margins:
        return theta
    for _ in range(MOST_PUSHES):
        outermost = likelihood.outermost(rows[todo])
        margin, slopes = family.corners.least_margin(theta[:, todo], outermost)
        slopes *= ~held[:, None]
        push = -OVERSHOOT * margin * slopes / (slopes**2).sum(axis=0)
        outside = (margin < 0) & np.isfinite(push).all(axis=0)
        if (todo := todo[outside]).size == 0:
            break
        theta[:, todo] = family.bounds.nudged(theta[:, todo] + push[:, outside])
    return theta


def over_smooth_parameters(
    likelihood: Likelihood, theta: Array, rows: Array, held: Array
) -> Maximum:
    held = held | likelihood.family.corners.nonsmooth
    return bounded_newton(likelihood, theta, rows, held, SMOOTH_STEPS)


def find_corner(likelihood: Likelihood, start: Array, rows: Array, held: Array) -> Maximum:
    """Finish the climbs that Newton's method could not."""
    result = over_smooth_parameters(likelihood, start, rows, held)
    nonsmooth = likelihood.family.corners.nonsmooth & ~held
    scales = natural_scales(likelihood, result.theta, rows, nonsmooth)
    todo = np.arange(len(rows))
    if nonsmooth.sum() == 1:
        result, is_top = nearest_corner(likelihood, result, rows, held, scales)
        todo = todo[~is_top]
        if todo.size and likelihood.family.corners.kinks:
            own_rows, own_scales = rows[todo], scales[:, todo]
            nearer = bisect_profile(likelihood, result[todo], own_rows, held, own_scales)
            result[todo], is_top = nearest_corner(likelihood, nearer, own_rows, held, own_scales)
            todo = todo[~is_top]
    if todo.size:
        result[todo] = in_turn(likelihood, result[todo], rows[todo], held, 10 * scales[:, todo])
    classify(likelihood, result, rows, scales)
    return result


def nearest_corner(
    likelihood: Likelihood, result: Maximum, rows: Array, held: Array, scales: Array
) -> tuple[Maximum, Array]:
    """Go to a corner, if it is higher. Tell where the likelihood then falls on both sides."""
    result = best_nearby_corner(likelihood, result, rows, held, 2)
    probe = Probe(likelihood, result.theta, rows, scales[:, 0] > 0)
    falls = probe.falls(WIDE * scales / likelihood.n)
    return result, result.found & ~(falls < -result.rounding).any(axis=(0, 1))


def bisect_profile(
    likelihood: Likelihood, result: Maximum, rows: Array, held: Array, scales: Array
) -> Maximum:
    """Step uphill in the one nonsmooth parameter: twice as far, until it turns, then half as far.

    The smooth parameters keep up by one of Newton's steps each time.
    """
    bounds, j, n = likelihood.family.bounds, scales[:, 0].argmax(), likelihood.n
    theta, stride, todo = result.theta.copy(), scales[j] / np.sqrt(n), np.arange(len(rows))
    heading, has_turned = np.zeros(len(rows)), np.zeros(len(rows), dtype=bool)
    others = (held | likelihood.family.corners.nonsmooth)[:, None]
    for _ in range(MOST_STRIDES):
        here = likelihood(theta[:, todo], rows[todo])
        point = newton_step(bounds, theta[:, todo], here, others, n)
        moved = bounds.move(point.theta, point.safe_share(bounds, n) * point.step)
        slope = here.gradient[j] + (here.hessian[j] * (moved - point.theta)).sum(axis=0)
        possible = np.isfinite(here.value + slope) & bounds.contain(point.theta)[j]
        uphill = np.where(possible, np.sign(slope), -heading[todo])
        has_turned[todo] |= uphill == -heading[todo]
        stride[todo] *= np.where(has_turned[todo], 1 / 2, 2)
        theta[:, todo], heading[todo] = np.where(possible, moved, point.theta), uphill
        theta[j, todo] += uphill * stride[todo]
        if (
            todo := todo[(uphill != 0) & (stride[todo] > CLOSE_ENOUGH * scales[j, todo] / n)]
        ).size == 0:
            break
    theta[:, ~bounds.contain(theta).all(axis=0)] = np.nan
    found = over_smooth_parameters(likelihood, theta, rows, held)
    return found.where(found.value > result.value, result)


def in_turn(
    likelihood: Likelihood, result: Maximum, rows: Array, held: Array, radii: Array
) -> Maximum:
    """Improve the nonsmooth parameters by the ellipsoid method, then the others, and so on."""
    todo = np.arange(len(rows))
    for _ in range(MOST_ROUNDS):
        before = result[todo]
        theta = ellipsoid_method(likelihood, before.theta, rows[todo], radii[:, todo])
        result[todo] = over_smooth_parameters(likelihood, theta, rows[todo], held)
        cramped = (abs(theta - before.theta) > radii[:, todo] / 4).any(axis=0)
        radii[:, todo[cramped]] *= 100
        todo = todo[result.value[todo] > before.value + NO_GAIN + before.rounding]
        if todo.size == 0:
            break
    result = best_nearby_corner(likelihood, result, rows, held, 2)
    result.demote(todo, Status.RISING)
    return result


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
    by_distance = np.argsort(abs(corners - theta[j, :, None]))
    chosen = [np.take_along_axis(corners, by_distance[:, :count], axis=1)]
    if 2 < count < corners.shape[1]:  # and a spread of the others, in case the best is far off
        spread = np.linspace(0, corners.shape[1] - 1, count // 2, dtype=int)
        chosen.append(np.sort(corners)[:, spread])
    return np.sort(np.hstack(chosen))


def best_nearby_corner(
    likelihood: Likelihood, result: Maximum, rows: Array, held: Array, neighbours: int
) -> Maximum:
    """Move each nonsmooth parameter to the best of the corners nearby, or to halfway between two.

    This lands exactly on a corner, and finds the highest when each is a local maximum.
    """
    family, count = likelihood.family, len(rows)
    for j in np.flatnonzero(family.corners.nonsmooth & ~held).tolist():
        corners = nearby_corners(likelihood, result.theta, rows, j, neighbours)
        places = np.hstack([corners, (corners[:, 1:] + corners[:, :-1]) / 2])
        owners = np.repeat(np.arange(count), places.shape[1])
        starts = result.theta[:, owners]
        starts[j] = places.ravel()
        starts[:, ~family.bounds.contain(starts).all(axis=0)] = np.nan

        bonus = 1e-9 + result.rounding  # a corner wins a tie
        hopes = highest_to_hope_for(likelihood, starts, rows[owners], held)
        is_new = starts[j] != result.theta[j, owners]
        tried = np.flatnonzero(is_new & (hopes >= (result.value - bonus)[owners]))
        if tried.size == 0:
            continue
        owners, is_corner = owners[tried], tried % places.shape[1] < corners.shape[1]
        trials = over_smooth_parameters(likelihood, starts[:, tried], rows[owners], held)
        probe = Probe(likelihood, trials.theta, rows[owners], np.arange(len(starts)) == j)
        heights = np.where(
            probe.is_on_pole(), -np.inf, trials.value + np.where(is_corner, 1, -1) * bonus[owners]
        )
        order = np.lexsort([-heights, owners])
        best = order[np.unique(owners[order], return_index=True)[1]]
        best = best[trials.converged[best] & (heights[best] >= result.value[owners[best]])]
        result = result[np.arange(count)]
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
