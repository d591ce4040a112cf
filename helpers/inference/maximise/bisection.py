"""Close in on the top of one parameter's profile by the sign of its slope, which corners allow."""

import numpy as np

from helpers.inference.likelihood import Likelihood
from helpers.inference.maximise.newton import newton_step
from helpers.inference.numerics import Array

MOST_STRIDES = 60
CLOSE_ENOUGH = 0.1  # of the usual gap between two corners


def bisect_profile(
    likelihood: Likelihood, start: Array, rows: Array, held: Array, scales: Array
) -> Array:
    """Step uphill in the parameter that has a scale: twice as far until it turns, then half as far.

    The smooth parameters keep up by one of Newton's steps each time.
    """
    bounds, j, n = likelihood.family.bounds, scales[:, 0].argmax(), likelihood.n
    theta, stride, shortest = start.copy(), scales[j] / np.sqrt(n), CLOSE_ENOUGH * scales[j] / n
    heading, has_turned = np.zeros(len(rows)), np.zeros(len(rows), dtype=bool)
    held, todo = held | likelihood.family.corners.nonsmooth, np.arange(len(rows))
    for _ in range(MOST_STRIDES):
        here = likelihood(theta[:, todo], rows[todo])
        point = newton_step(bounds, theta[:, todo], here, held[:, None], n)
        moved = bounds.move(point.theta, point.safe_share(bounds, n) * point.step)
        slope = here.gradient[j] + (here.hessian[j] * (moved - point.theta)).sum(axis=0)
        possible = np.isfinite(here.value + slope) & bounds.contain(point.theta)[j]
        uphill = np.where(possible, np.sign(slope), -heading[todo])

        has_turned[todo] |= uphill == -heading[todo]
        stride[todo] *= np.where(has_turned[todo], 1 / 2, 2)
        theta[:, todo], heading[todo] = np.where(possible, moved, point.theta), uphill
        theta[j, todo] += uphill * stride[todo]
        todo = todo[(uphill != 0) & (stride[todo] > shortest[todo])]
        if todo.size == 0:
            break
    return np.where(bounds.contain(theta).all(axis=0), theta, start)
