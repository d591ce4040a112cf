"""Nested tails. Each is the next smaller one plus a gap, which is easy to integrate."""

import numpy as np

from helpers.inference.formula.family import Family
from helpers.inference.integrate.probability import ACCURATE, log_probability
from helpers.inference.integrate.quadrature import running_totals
from helpers.inference.numerics import Array, Evaluation
from helpers.inference.sample import Range

LEAST_MASS, MOST_MASS = 1e-250, 1 - 1e-9  # outside these, a sum of gaps has lost digits


def log_probability_of_nested(
    family: Family, theta: Array, ends: Range, covariates: Array, nested: Array, order: int
) -> Evaluation:
    """Do as `log_probability` does. `nested` marks the tails that hold the range before them."""
    if family.has_components or not nested.any():
        return log_probability(family, theta, ends, covariates, order)
    before, is_upper = Range(*(np.roll(end, 1) for end in ends)), ends.high == np.inf
    gaps = Range(*np.where(is_upper, [ends.low, before.low], [before.high, ends.high]))
    for x in family.corners.breaks(*theta, *covariates):  # a gap is not easy across a corner
        nested = nested & ((x <= gaps.low) | (gaps.high <= x))
    gaps = Range(*np.where(nested, gaps, ends))
    result = running_totals(log_probability(family, theta, gaps, covariates, order), nested)
    mass = np.exp(result.value)
    is_sound = (mass > LEAST_MASS) & (mass < MOST_MASS) & (result.noise < ACCURATE)
    if (again := np.flatnonzero(~is_sound)).size:
        own_ends = Range(ends.low[again], ends.high[again])
        alone = log_probability(family, theta[:, again], own_ends, covariates[:, again], order)
        result.parts[:, again] = alone.parts
    return result
