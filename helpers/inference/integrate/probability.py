"""log P(low < X ≤ high) and its derivatives, for many ranges and parameter values at once.

The range itself is integrated, since F(high) - F(low) cancels in a tail. Differentiating under the
integral sign makes the gradient of log P the mean score in the range, and its Hessian the mean
Hessian plus the covariance of the score.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np

from helpers.inference.formula.family import Family
from helpers.inference.integrate.rules import (
    COUNTED,
    Rule,
    double_exponential,
    gauss,
    whole_numbers,
    whole_numbers_beyond,
)
from helpers.inference.numerics import (
    DOWN,
    UP,
    Array,
    Batch,
    Evaluation,
    outer_triangle,
    spans,
    stacked,
    upper_triangle,
)
from helpers.inference.sample import Range

ACCURATE = 1e-6  # for a rule with half the nodes; the full rule has twice the digits
CONVERGING = 0.01  # an error below this is squared by doubling the nodes
ROUGH = 1e-3  # a result with a larger error is worth another method
GAUSS_NODES = (12, 24)
NARROW_AT_A_TIME, TAILS_AT_A_TIME = 4000, 200  # ranges, so that their nodes stay in the cache
FINENESS = (8, 32, 256)  # nodes in each unit of the rule's own coordinate
NEGLIGIBLE = 1e-30  # a node with less of the mass may have derivatives that overflow
VANISHING = 300  # a fall in log f that leaves nothing; far beyond it, arithmetic is slow
LADDER = 8.0 ** np.arange(-16, 15)  # the scales tried, relative to the size of the starting point


@dataclass
class Integrals(Batch):
    """Ranges that have been cut to the support, each with its parameters and covariates."""

    theta: Array
    covariates: Array
    low: Array
    high: Array
    floor: Array  # the support, as a range
    ceiling: Array


def log_probability(
    family: Family,
    theta: Array,
    ends: Range,
    covariates: Array,
    order: int,
    normalised: bool = True,
) -> Evaluation:
    """Return log P(low < X ≤ high), with one case a column. `noise` holds the rule's error.

    Unless `normalised` is false, the total is taken to be 1, which makes some ranges easier.
    """
    floor, ceiling, _ = np.broadcast_arrays(*family.support_at(theta, covariates), ends.low)
    if family.discrete:
        floor, ceiling = np.ceil(floor) - 1, np.floor(ceiling)
    low, high = np.maximum(ends.low, floor), np.minimum(ends.high, ceiling)
    cases = Integrals(theta, covariates, low, high, floor, ceiling)
    result = best_of_rules(family, cases, order, normalised)
    result.noise[:] = full_rule_error(result.noise)
    return result


def full_rule_error(coarse_error: Array) -> Array:
    return np.where(coarse_error < CONVERGING, coarse_error**2, coarse_error)


def best_of_rules(family: Family, cases: Integrals, order: int, normalised: bool) -> Evaluation:
    """Try one rule after another on each range, until its error is small."""
    result = Evaluation.zeros(len(cases.theta), order, len(cases.low))
    from_inside, to_inside = cases.low > cases.floor, cases.high < cases.ceiling
    empty = (cases.low >= cases.high) | np.isnan(cases.theta).any(axis=0)
    whole = ~from_inside & ~to_inside
    unknown = ~empty & ~(whole & normalised)  # the whole support has log P = 0
    result.value[empty] = -np.inf
    result.noise[unknown], result.value[unknown] = np.inf, np.nan

    def attempt(rule: Callable[..., Evaluation], suitable: Array, at_a_time: int) -> None:
        todo = np.flatnonzero(suitable & (result.noise > ACCURATE))
        for span in spans(len(todo), at_a_time):
            found = rule(family, cases[todo[span]], order)
            better = np.flatnonzero(found.noise < result.noise[todo[span]])
            improved = todo[span][better]
            for part, values in zip(result.parts, found.parts.take(better, axis=1), strict=True):
                part[improved] = values

    # Across a corner, a rule can agree with its coarse twin and still be wrong.
    suitable, breaks = unknown.copy(), family.corners.breaks(*cases.theta, *cases.covariates)
    for x in breaks:
        suitable &= (x <= cases.low) | (cases.high <= x)
    if not family.discrete and len(breaks) == len(family.corners.switches):
        for nodes in GAUSS_NODES:
            rule = partial(narrow_range, nodes=nodes)
            attempt(rule, from_inside & to_inside & suitable, NARROW_AT_A_TIME)
    for fineness in FINENESS:
        before = result.noise.copy()
        for side, inside in (UP, from_inside), (DOWN, to_inside):
            rule = partial(outwards, side=side, fineness=fineness)
            attempt(rule, (inside | whole) & suitable, TAILS_AT_A_TIME * FINENESS[0] // fineness)
        if fineness == FINENESS[0]:
            attempt(complement, normalised & (result.noise > ROUGH), NARROW_AT_A_TIME)
            suitable |= unknown & (result.noise > ROUGH)  # across a corner only as a last resort
        else:
            suitable = result.noise < before / 2  # more nodes cannot mend a tail that is cut short
    return result


def complement(family: Family, cases: Integrals, order: int) -> Evaluation:
    """Take the two tails from 1. They are easy where the range holds a distant peak or a corner."""
    result = Evaluation.zeros(len(cases.theta), order, len(cases.low))
    for low, high in (cases.floor, cases.low), (cases.high, cases.ceiling):
        outside = Integrals(cases.theta, cases.covariates, low, high, cases.floor, cases.ceiling)
        tail = best_of_rules(family, outside, order, normalised=False)
        if order == 2:
            tail.triangle[:] += outer_triangle(tail.gradient)
        mass = np.exp(tail.value)
        result.noise[:] += full_rule_error(tail.noise) + 1e-12
        result.value[:] += mass
        result.derivatives[:] -= np.where(mass > 0, mass * tail.derivatives, 0)
    inside = 1 - result.value
    error = np.where(inside > 0, result.noise * np.maximum(1 / inside - 1, 1), np.inf)
    result.noise[:] = np.where(error < CONVERGING**2, np.sqrt(error), np.maximum(error, CONVERGING))
    result.value[:] = np.log1p(-result.value)
    result.derivatives[:] /= inside
    if order == 2:
        result.triangle[:] -= outer_triangle(result.gradient)
    return result


def narrow_range(family: Family, cases: Integrals, order: int, nodes: int) -> Evaluation:
    length, (places, weights, coarse) = cases.high - cases.low, gauss(nodes)
    values = log_density_at(family, cases, cases.low + length * places[:, None], order)
    mean = weighted_mean(values, weights[:, None], coarse[:, None])
    mean.value[:] += np.log(length)
    return mean


def outwards(family: Family, cases: Integrals, order: int, side: int, fineness: int) -> Evaluation:
    """Integrate from one end of the range towards the other."""
    length, first = cases.high - cases.low, cases.low + family.discrete  # the range is open below
    start, end = (first, cases.high)[::side]
    if not family.discrete:
        rule = double_exponential(
            scale_of_tail(family, cases, start, side, length), length, fineness
        )
    else:
        rule = whole_numbers(length)
        if (rest := np.maximum(length - COUNTED, 0)).any():
            scale = scale_of_tail(family, cases, start + side * COUNTED, side, rest)
            beyond = whole_numbers_beyond(scale, length, fineness)
            rule = Rule(*map(np.vstack, zip(rule, beyond, strict=True)))
    near_end = rule.remaining < rule.distance  # a pole may be there, so its distance needs digits
    x = np.where(near_end, end - side * rule.remaining, start + side * rule.distance)
    values = log_density_at(family, cases, x, order)

    far_end = int(side == UP)
    if order and family.moving_ends[far_end] and not family.discrete:
        # Where the range runs to a moving end, the nodes move with that end.
        moves = (end == (cases.floor, cases.ceiling)[far_end]) & np.isfinite(length)
        along = family.log_density.along(family.ends[far_end], order)
        results = along(*cases.theta, start, *cases.covariates, rule.remaining / length)
        values.derivatives[..., moves] = stacked(results, x.shape)[..., moves]
    return weighted_mean(values, rule.weights, rule.coarse)


def scale_of_tail(family: Family, cases: Integrals, start: Array, side: int, room: Array) -> Array:
    """Return the distance at which distance × density is greatest."""
    ladder = 1 / (1 / room + 1 / (np.where(start == 0, 1, abs(start)) * LADDER[:, None]))
    log_masses = log_density_at(family, cases, start + side * ladder, 0).value + np.log(ladder)
    return ladder[log_masses.argmax(axis=0), np.arange(len(start))]


def log_density_at(family: Family, cases: Integrals, x: Array, order: int) -> Evaluation:
    """Evaluate log f at the nodes, with -inf where it is undefined or lost in rounding."""
    values = family.log_density.at(cases.theta, [x, *cases.covariates], order)
    reliable = np.isfinite(values.value) & (values.noise < 1e-3 + 1e-5 * abs(values.value))
    values.value[~reliable] = -np.inf
    return values


def weighted_mean(values: Evaluation, weights: Array, coarse: Array) -> Evaluation:
    """Add up a rule, and return the logarithm of the total with its derivatives."""

    def over_nodes(terms: Array, weights: Array) -> Array:
        return np.einsum("...nc,nc->...c", terms, weights)

    largest = values.value.max(axis=0)
    heights = np.exp(np.maximum(values.value - largest, -VANISHING))
    shares = heights * weights
    total = shares.sum(axis=0)
    mean = Evaluation(np.empty((len(values.parts), len(total))), values.p)
    mean.noise[:] = abs(over_nodes(heights, coarse) / total - 1)
    mean.value[:] = largest + np.log(total)
    if len(values.derivatives):
        shares /= total
        if (is_negligible := ~(abs(shares) > NEGLIGIBLE)).any():
            np.copyto(values.derivatives, 0, where=is_negligible)
        mean.derivatives[:] = over_nodes(values.derivatives, shares)
    if len(values.triangle):
        deviations = values.gradient - mean.gradient[:, None]
        covariance = np.einsum("inc,jnc->ijc", deviations * shares, deviations)
        mean.triangle[:] += covariance[upper_triangle(values.p)]
    return mean
