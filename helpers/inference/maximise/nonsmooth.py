"""Maxima at which no derivative vanishes: on a corner, or on the edge of the support."""

import numpy as np

from helpers.inference.likelihood import Likelihood
from helpers.inference.maximise.bisection import bisect_profile
from helpers.inference.maximise.ellipsoid import ellipsoid_method
from helpers.inference.maximise.maximum import Maximum, Status
from helpers.inference.maximise.neighbours import best_nearby_corner, over_smooth_parameters
from helpers.inference.maximise.probing import WIDE, Probe, classify, natural_scales
from helpers.inference.maximise.safeguards import NO_GAIN
from helpers.inference.numerics import Array

MOST_PUSHES, OVERSHOOT = 50, 1.2
MOST_ROUNDS = 8  # of improving the smooth and the other parameters in turn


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
            theta = bisect_profile(likelihood, result.theta[:, todo], own_rows, held, own_scales)
            nearer = over_smooth_parameters(likelihood, theta, own_rows, held)
            nearer = nearer.where(nearer.value > result.value[todo], result[todo])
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
