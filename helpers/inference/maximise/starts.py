"""Starting values, from nothing but the data and the parameters' bounds.

Whatever its role, a parameter is likely to be near a plain number, or near some power of the
data's centre or spread. Combinations of those are ranked by their likelihood.
"""

import math
from functools import lru_cache
from typing import NamedTuple

import numpy as np
import sympy as sp

from helpers.inference.formula.family import Family
from helpers.inference.likelihood import Likelihood
from helpers.inference.numerics import GOLDEN_SECTION, Array
from helpers.inference.sample import Sample

VALUES_PER_PARAMETER = 12  # of the sample, on which the starts are ranked
MOST_COMBINATIONS = 10_000
SURVIVORS, SWEEPS = 40, 2  # when there are more, the best are improved a parameter at a time
FIRST_ROWS, PROMISING = 4, 200  # the rows that rank every combination, and how many each keeps
NARROW = 1 / 30  # of a covariate's spread
OFF_CORNER = 1 / 97  # of the spread, so that no start sits on an observation


class Summary(NamedTuple):
    """Of each row of a column. The size and the spread exceed 0."""

    least: Array
    lower: Array
    median: Array
    upper: Array
    most: Array
    size: Array
    spread: Array


def summary(values: Array) -> Summary:
    ranks = (np.arange(5) * (values.shape[1] - 1) + 2) // 4
    least, lower, median, upper, most = np.sort(values)[:, ranks].T
    size = abs(values).mean(axis=1)
    size[size == 0] = 1
    spread = 0.7 * (upper - lower)  # near the standard deviation, for a normal sample
    for fallback in ((most - least) / 4, size):
        spread = np.where(spread > 0, spread, fallback)
    return Summary(least, lower, median, upper, most, size, spread)


def searched_parameters(family: Family) -> list[int]:
    """Leave out the slopes of a linear predictor: they start at 0, and Newton's step finds them."""
    slopes = family.predictors.slopes if family.predictors else set()
    return [j for j in range(len(family.theta)) if j not in slopes or family.bounds.limited[j, 0]]


@lru_cache
def partners(family: Family, j: int) -> list[int]:
    """Find the covariates in the smallest part of the formula that joins one with parameter j."""
    parts = [
        part
        for part in sp.preorder_traversal(family.formula)
        if part.has(family.theta[j]) and part.has(*family.data[1:])
    ]
    smallest = min(parts, key=lambda part: len(part.free_symbols), default=sp.S.One)
    return [k for k, symbol in enumerate(family.data[1:]) if smallest.has(symbol)][:2]


def guesses(x: Summary, limited: bool) -> list[Array]:
    """List plain numbers, then scales, rates and places. The first is the plainest."""
    one, width, size, spread = np.ones(len(x.size)), x.most - x.least, x.size, x.spread
    places = [quartile + OFF_CORNER * spread for quartile in (x.median, x.lower, x.upper)]
    places += [x.least - spread / 4, x.most + spread / 4, x.least / 2]
    if limited:
        shapes = [1.1 * one, 0.3 * one, 3 * one, size / spread, (size / spread) ** 2]
        scales = [4 * (width + spread), spread, 1 / spread, spread**2, spread**-2]
        return shapes + scales + [1 / size, size**2, size**-2] + places
    shapes = [0 * one, 0.2 * one, -0.2 * one, 1.5 * one, -1.5 * one, np.log(size), -np.log(size)]
    return shapes + [spread, 1 / spread, -1 / spread, x.least - width - spread] + places


def candidates(family: Family, sample: Sample, x: Summary, j: int) -> Array:
    """Return values to try for parameter j, with a row for each sample."""
    options = guesses(x, family.bounds.limited[j, 0])
    if len(family.theta) == 1:  # then there is room for a start at every value, outliers included
        options += list(sample.x.T + OFF_CORNER * x.spread)
    for k in partners(family, j) if family.covariates else ():
        covariate = summary(sample.covariates[k])
        step = covariate.spread
        options += [covariate.median, step, 1 / step, -1 / step, x.spread / step]
        # A narrow bump, such as a spectral line, is where x is most extreme, and about as high.
        rows, extremes = np.arange(len(step)), (sample.x.argmax(axis=1), sample.x.argmin(axis=1))
        options += [
            sample.covariates[k][rows, extreme] + step * NARROW * OFF_CORNER for extreme in extremes
        ]
        options += [step * NARROW, x.most - x.median, x.least - x.median]
    values, low, high = np.array(options).T, family.bounds.low[j, 0], family.bounds.high[j, 0]
    if np.isfinite(high - low):
        inside = low + (high - low) * ((0.5 + GOLDEN_SECTION * np.arange(len(options))) % 1)
    else:
        inside = low + abs(values) if np.isfinite(low) else high - abs(values)
    values = np.where((low < values) & (values < high), values, inside)
    return np.maximum(values, family.bounds.inner_low[j])


def ranked(likelihood: Likelihood, points: Array) -> Array:
    """Order each row's points, shape (p, rows, points), the likeliest first and repeats last."""
    p, count, each = points.shape
    here = likelihood(points.reshape(p, -1), np.repeat(np.arange(count), each), 0)
    depth = np.where(np.isfinite(here.value), 100 * here.noise - here.value, np.inf)
    rows, order = np.arange(count)[:, None], np.argsort(depth.reshape(count, each), kind="stable")
    repeated = np.diff(depth.reshape(count, each)[rows, order], prepend=-np.inf) == 0
    return order[rows, np.argsort(repeated, kind="stable")]


def likeliest(likelihood: Likelihood, points: Array, keep: int) -> Array:
    """Keep the best of each row's points, and a few more for variety."""
    kept = ranked(likelihood, points)[:, varied_ranks(keep, points.shape[2])]
    return np.take_along_axis(points, kept[None], axis=2)


def varied_ranks(keep: int, available: int) -> Array:
    """Take the first few of a list, and then ever fewer, so as to reach far down it."""
    if available <= keep:
        return np.arange(available)
    ranks = np.arange(keep) + np.arange(keep) ** 3 // 100
    if keep > SURVIVORS:
        ranks = np.unique(np.geomspace(1, available, 2 * keep).astype(int) - 1)[:keep]
    return ranks[ranks < available]


def starting_points(
    family: Family, sample: Sample, given: Array, keep: int, quick: bool = False
) -> Array:
    """Return the best starts, shape (p, rows, starts), keeping what is not NaN in `given`.

    If `quick`, the first rows rank every combination, and the rest only those that did well there.
    """
    searched = searched_parameters(family)
    sketch = sample.thinned(VALUES_PER_PARAMETER * len(searched))
    likelihood, x = Likelihood(family, sketch), summary(sketch.x)
    options = [
        candidates(family, sketch, x, j)
        if j in searched and np.isnan(known).all()
        else np.nan_to_num(known[:, None])
        for j, known in enumerate(given)
    ]
    sizes = [values.shape[1] for values in options]
    is_exhaustive = math.prod(sizes) <= MOST_COMBINATIONS
    if is_exhaustive:
        choices = np.zeros((len(sizes), math.prod(sizes)), dtype=int)
        choices[searched] = np.indices([sizes[j] for j in searched]).reshape(len(searched), -1)
    else:
        choices = np.random.default_rng(0).integers(sizes, size=(MOST_COMBINATIONS, len(sizes))).T
        choices[:, 0] = 0
    if quick and len(sketch.x) > 2 * FIRST_ROWS and choices.shape[1] > FIRST_ROWS * PROMISING:
        order = ranked(likelihood, chosen([values[:FIRST_ROWS] for values in options], choices))
        choices = choices[:, np.unique(order[:, :PROMISING])]

    points = chosen(options, choices)
    for j in [] if is_exhaustive else SWEEPS * searched:
        survivors = likeliest(likelihood, points, SURVIVORS)
        varied = np.repeat(survivors, sizes[j], axis=2)
        varied[j] = np.tile(options[j], survivors.shape[2])
        points = np.concatenate([survivors, varied], axis=2)
    return likeliest(likelihood, points, keep)


def chosen(options: list[Array], choices: Array) -> Array:
    return np.array([values[:, choice] for values, choice in zip(options, choices, strict=True)])
