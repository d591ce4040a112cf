"""Goodness of fit: is the sample further from its fit than simulated ones are from theirs?"""

from typing import NamedTuple

import numpy as np
from scipy.special import xlogy

from helpers.errors import EstimationError
from helpers.inference.formula.family import Family
from helpers.inference.integrate.probability import log_probability
from helpers.inference.intervals.bootstrap import resamples_of
from helpers.inference.maximise.maximum import Maximum
from helpers.inference.maximise.samples import maximise
from helpers.inference.numerics import BLOCK, Array, Seed, spans
from helpers.inference.sample import Range, Sample, tallied

# Simpson's rule serves in a resample where the density changes by less than this share across a
# gap, and bends by less than its square. The error in A² is too small for a p-value to show.
SLIGHT_CHANGE = 0.25


class GoodnessOfFit(NamedTuple):
    """What `goodness_of_fit` returns. A small p-value speaks against the model."""

    statistic: float
    pvalue: float


def goodness_of_fit(
    family: Family, sample: Sample, top: Maximum, resamples: int, rng: Seed
) -> GoodnessOfFit:
    if not family.discrete:
        counts = 1 if sample.counts is None else sample.counts[0].astype(int)
        sample = Sample(np.sort(sample.x.repeat(counts, axis=1)))
    (observed,) = distance(family, sample, top, 0)
    # The data had an estimate, so they are compared with the resamples that have one.
    simulated: list[float] = []
    for draws in resamples_of(family, top.theta, int(sample.sizes[0]), resamples, rng):
        draws = draws if family.discrete else Sample(tied_like(sample.x, draws.x))
        refit = maximise(family, draws, top.theta).best
        simulated.extend(distance(family, draws[refit.found], refit[refit.found], SLIGHT_CHANGE))
    if len(simulated) < resamples / 2 or np.isnan([observed, *simulated]).any():
        raise EstimationError(
            "Too many samples from this fit cannot be fitted for it to be tested."
        )
    as_far = int(np.sum(np.array(simulated) >= observed - 1e-9 * (1 + abs(observed))))
    return GoodnessOfFit(float(observed), (1 + as_far) / (1 + len(simulated)))


def distance(family: Family, sample: Sample, fit: Maximum, change: float) -> Array:
    if family.discrete:
        return deviance(sample, fit)
    return anderson_darling(family, sample.x, fit, change)


def tied_like(x: Array, draws: Array) -> Array:
    """Sort the draws, and tie them where the data are tied, so that rounding is no misfit."""
    draws.sort()
    _, firsts, counts = np.unique(x, return_index=True, return_counts=True)
    if counts.max() == 1:
        return draws
    return (np.add.reduceat(draws, firsts, axis=1) / counts).repeat(counts, axis=1)


def deviance(sample: Sample, fit: Maximum) -> Array:
    """G² = 2 Σ observed × log(observed / expected), over the distinct values."""
    _, counts = tallied(sample.x, sample.counts)
    return 2 * (xlogy(counts, counts / sample.sizes[:, None]).sum(axis=1) - fit.value)


def anderson_darling(family: Family, x: Array, fit: Maximum, change: float) -> Array:
    """A² = -n - Σ (2i - 1) [log F(xᵢ) + log(1 - F(xₙ₊₁₋ᵢ))] / n, for sorted values."""
    n, masses = x.shape[1], masses_between(family, x, fit.theta, change)
    result = np.empty(len(x))
    for block in spans(len(x), BLOCK // n):
        below, above = masses[block, :-1].cumsum(axis=1), masses[block, :0:-1].cumsum(axis=1)
        if family.corners.margins:
            # The estimate may put an edge on an observation, which would make A² infinite.
            below, above = (np.where(tail < 1e-12, 1 / (2 * n), tail) for tail in (below, above))
        result[block] = -n - np.log(below * above) @ np.arange(1.0, 2 * n, 2) / n
    return result + 2 * n * np.log(masses.sum(axis=1))  # as if the masses added up to exactly 1


def masses_between(family: Family, x: Array, theta: Array, change: float) -> Array:
    """Return the probability below each row's first value, in each gap, and above the last."""
    edges = np.pad(x, ((0, 0), (1, 1)), constant_values=(-np.inf, np.inf))
    masses = np.full((len(x), x.shape[1] + 1), np.nan)
    for block in spans(len(x), 2 * BLOCK // x.shape[1]):
        masses[block, 1:-1] = simpsons_rule(family, x[block], theta[:, block, None], change)
    rows, gaps = np.divmod(np.flatnonzero(~np.isfinite(masses)), masses.shape[1])
    ranges, theta = Range(edges[rows, gaps], edges[rows, gaps + 1]), theta[:, rows]
    masses[rows, gaps] = np.exp(log_probability(family, theta, ranges, theta[:0], 0).value)
    return masses


def simpsons_rule(family: Family, x: Array, theta: Array, change: float) -> Array:
    """Integrate over the gaps between the values; NaN where the density changes too much."""
    low, high = x[:, :-1], x[:, 1:]
    at_values, at_middles = (
        np.exp(np.broadcast_to(family.log_density.alone(*theta, points)[0], points.shape))
        for points in (x, (low + high) / 2)
    )
    down, up = at_values[:, :-1] / at_middles, at_values[:, 1:] / at_middles
    bend = down + up - 2
    is_slight = (abs(up - down) < change) & (abs(bend) < change**2)
    return np.where(is_slight, (high - low) * at_middles * (1 + bend / 6), np.nan)
