"""Reach a local maximum of any kind. `held` marks the parameters that stay as they are."""

import numpy as np

from helpers.inference.likelihood import Likelihood
from helpers.inference.maximise.bounded import bounded_newton
from helpers.inference.maximise.maximum import Maximum, Status
from helpers.inference.maximise.neighbours import best_nearby_corner
from helpers.inference.maximise.nonsmooth import find_corner, inside_support
from helpers.inference.numerics import Array, equal_columns

STEPS_AMONG_CORNERS, STEPS_NEAR_AN_EDGE = 15, 100  # before Newton's method is taken to be stuck
NEIGHBOURS, NEIGHBOURS_AT_A_JUMP = 20, 200  # corners to look past; jumps leave more ragged heights
STEPS_ON_A_RIDGE = 3000
HIGHER = 1e-6


def local_maximum(likelihood: Likelihood, start: Array, rows: Array, held: Array) -> Maximum:
    """Climb from each start. If there are corners, look past those nearby for a higher one."""
    corners = likelihood.family.corners
    if not (corners.nonsmooth & ~held).any():
        return bounded_newton(likelihood, start, rows, held)
    result = nonsmooth_maximum(likelihood, start, rows, held)
    if corners.kinks and (cases := np.flatnonzero(result.converged)).size:
        # Many starts end on one corner, and only one of them need look further.
        theta = result.theta[:, cases]
        place = np.where(held[:, None], theta, theta.astype(np.float32))
        order, firsts = equal_columns(np.vstack([place, result.value[cases].round(6), rows[cases]]))
        leaders = cases[order[firsts]]
        highest = highest_corner(likelihood, result[leaders], rows[leaders], held)
        result[cases[order]] = highest[np.searchsorted(firsts, range(len(order)), "right") - 1]
    return result


def highest_corner(likelihood: Likelihood, result: Maximum, rows: Array, held: Array) -> Maximum:
    """Move to a higher corner nearby, and climb from that, until there is none."""
    todo = np.arange(len(rows))
    while todo.size:
        neighbours = NEIGHBOURS_AT_A_JUMP if Status.EDGE in result.status[todo] else NEIGHBOURS
        rivals = best_nearby_corner(likelihood, result[todo], rows[todo], held, neighbours)
        promising = rivals.merit > result.merit[todo] + HIGHER
        if (todo := todo[promising]).size == 0:
            break
        rivals = nonsmooth_maximum(likelihood, rivals.theta[:, promising], rows[todo], held)
        higher = rivals.merit > result.merit[todo] + HIGHER
        todo = todo[higher]
        result[todo] = rivals[higher]
    return result


def persist(likelihood: Likelihood, result: Maximum, rows: Array, chosen: Array) -> None:
    """Go on with those of the chosen climbs that are unfinished. A narrow curved ridge is slow."""
    chosen = chosen[result.status[chosen] == Status.RISING]
    if chosen.size and not likelihood.family.corners.nonsmooth.any():
        start, nothing_held = result.theta[:, chosen], np.zeros(len(result.theta), dtype=bool)
        further = bounded_newton(likelihood, start, rows[chosen], nothing_held, STEPS_ON_A_RIDGE)
        result[chosen[further.found]] = further[further.found]


def nonsmooth_maximum(likelihood: Likelihood, start: Array, rows: Array, held: Array) -> Maximum:
    """Use Newton's method for as long as it works, and look for a corner where it stalls."""
    family = likelihood.family
    steps = STEPS_AMONG_CORNERS if family.corners.kinks else STEPS_NEAR_AN_EDGE
    if (family.never_level & ~held).any() and not likelihood.sample.has_ranges:
        steps = 1  # the score is never 0, so Newton's method could only creep up to an edge
    start = inside_support(likelihood, start, rows, held)
    result = bounded_newton(likelihood, start, rows, held, steps)
    stalled = np.flatnonzero(~result.found & (result.status != Status.IMPOSSIBLE))
    if stalled.size:
        result[stalled] = find_corner(likelihood, result.theta[:, stalled], rows[stalled], held)
        smooth = stalled[result.status[stalled] == Status.RISING]  # no corner was in the way
        result[smooth] = bounded_newton(likelihood, result.theta[:, smooth], rows[smooth], held)
    return result
