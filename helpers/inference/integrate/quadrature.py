"""Apply one rule to many ranges, for log P(low < X ≤ high) and its derivatives.

Differentiating under the integral sign makes the gradient of log P the mean score in the range, and
its Hessian the mean Hessian plus the covariance of the score. `noise` holds a coarser rule's error.
"""

from dataclasses import dataclass

import numpy as np

from helpers.inference.formula.family import Family
from helpers.inference.formula.functions import TINY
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
    stacked,
    upper_triangle,
)

NEGLIGIBLE = 1e-30  # a node with less of the mass may have derivatives that overflow
VANISHING = 300  # a fall in log f that leaves nothing; far beyond it, arithmetic is slow
BESIDE = 64  # floats from a corner, so that rounding cannot put a point on its other side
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


def running_totals(gaps: Evaluation, nested: Array) -> Evaluation:
    """Go from log P to P, add up each run of nested ranges, and go back."""
    places = np.arange(len(nested))
    depth = places - np.maximum.accumulate(np.where(nested, 0, places))
    mass = np.exp(gaps.value)
    if len(gaps.triangle):
        gaps.triangle[:] += outer_triangle(gaps.gradient)
    gaps.value[:] = 1
    totals = Evaluation(np.where(mass == 0, 0, gaps.parts * mass), gaps.p)
    # One cumulative sum for all the runs would drown the small tails. Each pass doubles the reach.
    for shift in 2 ** np.arange(int(depth.max()).bit_length()):
        totals.parts[:, shift:] += np.where(depth[shift:] >= shift, totals.parts[:, :-shift], 0)
    mass = totals.value.copy()
    totals.parts /= mass
    totals.value[:] = np.log(mass)
    if len(totals.triangle):
        totals.triangle[:] -= outer_triangle(totals.gradient)
    return totals


def add_motion_of_corner(
    family: Family, cases: Integrals, which: Array, corner: Array, result: Evaluation
) -> None:
    """Add the boundary terms of Leibniz's rule, for ranges that were cut where a corner now is.

    If the corner moves by Δ, then P gains f Δ + f' Δ² / 2 from below it, and loses that from above.
    """
    p, everyone = result.p, np.arange(len(which))
    rows, columns = upper_triangle(p)
    motions = (motion(*cases.theta, *cases.covariates) for motion in family.corners.break_motions)
    motion = np.array([stacked(each, which.shape) for each in motions])[which, :, everyone].T
    speed, acceleration = motion[:p], motion[p:]
    gains = np.zeros_like(motion)
    for side in DOWN, UP:
        beside = corner + side * BESIDE * np.spacing(abs(corner) + TINY)
        found = family.log_density.with_slopes(*cases.theta, beside, *cases.covariates)
        log_f, score, slope = np.split(stacked(found, which.shape), [1, -1])
        share = -side * np.exp(log_f - result.value)
        second = score[rows] * speed[columns] + speed[rows] * score[columns]
        second += slope * outer_triangle(speed) + acceleration
        gains += np.where((share != 0) & motion.any(axis=0), share * np.vstack([speed, second]), 0)
    if len(result.triangle):
        before = outer_triangle(result.gradient)
        result.triangle[:] += before + gains[p:] - outer_triangle(result.gradient + gains[:p])
    result.gradient[:] += gains[:p]
