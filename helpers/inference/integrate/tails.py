"""Nested tails. Each is the next smaller one plus a gap, which is easy to integrate."""

import numpy as np

from helpers.inference.formula.family import Family
from helpers.inference.integrate.probability import ACCURATE, log_probability
from helpers.inference.integrate.quadrature import running_totals
from helpers.inference.numerics import Array, Evaluation
from helpers.inference.sample import Range

LEAST_MASS, MOST_MASS = 1e-250, 1 - 1e-9  # outside these, a sum of gaps has lost digits
MISSING = 1e-9  # of the total: more than this is not rounding


def log_probability_of_nested(
    family: Family, theta: Array, ends: Range, covariates: Array, nested: Array, order: int
) -> Evaluation:
    """Do as `log_probability` does. `nested` marks the tails that hold the range before them."""
    result, nested = by_gaps(family, theta, ends, covariates, nested, order)
    mass, runs = np.exp(result.value), np.cumsum(~nested) - 1
    is_sound = (mass > LEAST_MASS) & (mass < MOST_MASS) & (result.noise < ACCURATE)

    def integrate(cases: Array, finest: bool) -> None:
        if cases.any():
            own = theta[:, cases], Range(ends.low[cases], ends.high[cases]), covariates[:, cases]
            result.parts[:, cases] = log_probability(family, *own, order, finest=finest).parts

    integrate(~is_sound & (np.bincount(runs) > 1)[runs], finest=False)
    if family.has_components:
        # A rule can step over a narrow component. A range and its tails then add up to less than 1.
        last = np.flatnonzero(np.diff(runs, append=-1))
        total, error = np.exp(result.value[last]), result.noise[last] + MISSING
        infinity = np.full(len(last), np.inf)
        for tail in Range(-infinity, ends.low[last]), Range(ends.high[last], infinity):
            outside = log_probability(family, theta[:, last], tail, covariates[:, last], 0, False)
            total, error = total + np.exp(outside.value), error + outside.noise
        integrate((total < 1 - error)[runs], finest=True)
    return result


def by_gaps(
    family: Family, theta: Array, ends: Range, covariates: Array, nested: Array, order: int
) -> tuple[Evaluation, Array]:
    """Return log P, and which ranges were in the end built on the one before."""
    if not nested.any():
        return log_probability(family, theta, ends, covariates, order), nested
    before, is_upper = Range(*(np.roll(end, 1) for end in ends)), ends.high == np.inf
    gaps = Range(*np.where(is_upper, [ends.low, before.low], [before.high, ends.high]))
    # A gap is not easy across a corner.
    nested = nested & ~family.corners.breaks_inside(theta, covariates, *gaps).any(axis=0)
    gaps = Range(*np.where(nested, gaps, ends))
    return running_totals(log_probability(family, theta, gaps, covariates, order), nested), nested
