"""Maxima on a parameter's bound, which Newton's method approaches but never reaches."""

import numpy as np

from helpers.inference.likelihood import Likelihood
from helpers.inference.maximise.maximum import Maximum, Status
from helpers.inference.maximise.newton import MOST_STEPS, newton
from helpers.inference.maximise.safeguards import NO_GAIN
from helpers.inference.numerics import Array

RUNNING = 0.2  # a step in the working coordinate; one that leads to a bound stays near 1


def bounded_newton(
    likelihood: Likelihood, start: Array, rows: Array, held: Array, steps: int = MOST_STEPS
) -> Maximum:
    """Climb, and put on its bound any parameter that runs towards a bound that it may reach."""
    bounds = likelihood.family.bounds
    result = newton(likelihood, start, rows, held, steps)
    target = bounds.ahead(result.heading)
    arriving = bounds.closed & np.isfinite(target) & (abs(result.heading) > RUNNING)
    cases = np.flatnonzero((result.status == Status.FLAT) & arriving.any(axis=0))
    if cases.size == 0:
        return result
    start = np.where(arriving, bounds.nudged(target), result.theta)[:, cases]
    held = (arriving | held.reshape(len(start), -1))[:, cases]
    on_bound = bounded_newton(likelihood, start, rows[cases], held, steps)
    on_bound.demote(on_bound.found, Status.BOUND)
    no_lower = on_bound.found & (on_bound.value + on_bound.noise >= result.value[cases] - NO_GAIN)
    accepted = no_lower & ~is_indifferent(likelihood, on_bound, rows[cases], arriving[:, cases])
    result[cases[accepted]] = on_bound[accepted]
    return result


def is_indifferent(likelihood: Likelihood, here: Maximum, rows: Array, moved: Array) -> Array:
    """Tell where the middle of the range fits as well as its end: the parameter has no effect."""
    middle = (likelihood.family.bounds.low + likelihood.family.bounds.high) / 2
    value = likelihood(np.where(moved, middle, here.theta), rows, 0).value
    return abs(here.value - value) < NO_GAIN + here.rounding
