"""Quadrature rules for ranges of given lengths, with a row for each node and a column a range."""

from functools import cache
from typing import NamedTuple

import numpy as np
from numpy.polynomial.legendre import leggauss, legval

from helpers.inference.numerics import Array

COUNTED = 256  # whole numbers that are added one by one; the rest of a range is integrated
SLOPE_AHEAD = np.array([[1.0], [-3.0], [2.0]])  # f'(k + 1/2), from f at k - 2, k - 1 and k


class Rule(NamedTuple):
    distance: Array  # of each node from the start of the range
    remaining: Array  # to the far end, with the digits that length - distance would lose
    weights: Array
    coarse: Array  # the weights of a rule with about half the digits, which shows the error


@cache
def gauss(nodes: int) -> tuple[Array, Array, Array]:
    """Return Gauss's nodes and weights for (0, 1), and coarse weights that show the error.

    Those add the integrand's two highest Legendre terms, which a rule half as fine would miss.
    """
    places, weights = leggauss(nodes)
    highest_terms = legval(places, np.arange(nodes) >= nodes - 2)
    return (1 + places) / 2, weights / 2, weights / 2 * (1 + np.sqrt(nodes) * highest_terms)


def double_exponential(scale: Array, length: Array, fineness: int) -> Rule:
    """Takahasi and Mori's rule: equal steps in t crowd the nodes at both ends of the range.

    Here the logarithm of the distance is t itself for a long way, which a light tail needs.
    """
    steps = np.arange(-5 * fineness, 8.25 * fineness + 1)[:, None]  # from 1e-15 to 1e36 scales
    t = steps / fineness
    inwards, outwards = np.exp(-t) / 5, np.exp(t) / 50
    unbounded = scale * np.exp(t - inwards + outwards)
    shrinkage = 1 / (1 + unbounded / length)
    weights = unbounded * shrinkage**2 * ((1 + inwards + outwards) / fineness)
    # Every other node makes the coarse rule. Doubling the last shows any mass that is left there.
    every_other = 2.0 * (steps % 2)
    every_other[-1] = 2
    return Rule(unbounded * shrinkage, length * shrinkage, weights, weights * every_other)


def whole_numbers(length: Array) -> Rule:
    """Add the first numbers of the range one by one."""
    steps = np.arange(min(COUNTED, length.max()))[:, None]
    distance, weights = np.minimum(steps, length - 1), 1.0 * (steps < length)
    return Rule(distance, length - 1 - distance, weights, weights)


def whole_numbers_beyond(scale: Array, length: Array, fineness: int) -> Rule:
    """Integrate over the rest, with Euler and Maclaurin's correction (f'(start) - f'(end)) / 24."""
    integrated, last_three = length > COUNTED, np.arange(-3, 0)[:, None]
    has_end = integrated & np.isfinite(length)
    rest = double_exponential(scale, np.maximum(length - COUNTED, 0), fineness)
    distance = np.vstack(
        [
            np.where(integrated, COUNTED - 0.5 + rest.distance, 0),
            np.where(integrated, COUNTED + last_three, 0),
            np.where(has_end, length + last_three, 0),
        ]
    )
    correction = np.vstack([integrated * SLOPE_AHEAD, has_end * -SLOPE_AHEAD]) / 24
    weights, coarse = (
        np.vstack([np.where(integrated, part, 0), correction])
        for part in (rest.weights, rest.coarse)
    )
    return Rule(distance, length - 1 - distance, weights, coarse)
