"""log P(low < X ≤ high) and its derivatives, for many ranges and parameter values at once.

The range itself is integrated, since F(high) - F(low) cancels in a tail. This module chooses the
method for each range, and `quadrature` applies it.
"""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np

from helpers.inference.formula.family import Family
from helpers.inference.integrate.quadrature import (
    Integrals,
    add_motion_of_corner,
    narrow_range,
    outwards,
    running_totals,
)
from helpers.inference.numerics import DOWN, UP, Array, Evaluation, outer_triangle, spans, stacked
from helpers.inference.sample import Range

ACCURATE = 1e-6  # for a rule with half the nodes; the full rule has twice the digits
CONVERGING = 0.01  # an error below this is squared by doubling the nodes
ROUGH = 1e-3  # a result with a larger error is worth another method
GAUSS_NODES = (12, 24)
NARROW_AT_A_TIME, TAILS_AT_A_TIME = 4000, 200  # ranges, so that their nodes stay in the cache
FINENESS = (8, 32, 256)  # nodes in each unit of the rule's own coordinate


def log_probability(
    family: Family,
    theta: Array,
    ends: Range,
    covariates: Array,
    order: int,
    normalised: bool = True,
    finest: bool = False,
) -> Evaluation:
    """Return log P(low < X ≤ high), with one case a column. `noise` holds the rule's error.

    Unless `normalised` is false, the total is taken to be 1, which makes some ranges easier.
    `finest` skips the coarser rules.
    """
    floor, ceiling, _ = np.broadcast_arrays(*family.support_at(theta, covariates), ends.low)
    if family.discrete:
        floor, ceiling = np.ceil(floor) - 1, np.floor(ceiling)
    low, high = np.maximum(ends.low, floor), np.minimum(ends.high, ceiling)
    cases = Integrals(theta, covariates, low, high, floor, ceiling)
    result = best_of_rules(family, cases, order, normalised, finest)
    result.noise[:] = full_rule_error(result.noise)
    return result


def full_rule_error(coarse_error: Array) -> Array:
    return np.where(coarse_error < CONVERGING, coarse_error**2, coarse_error)


def best_of_rules(
    family: Family, cases: Integrals, order: int, normalised: bool, finest: bool = False
) -> Evaluation:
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
    breaks = family.corners.breaks_inside(cases.theta, cases.covariates, cases.low, cases.high)
    has_corner = breaks.any(axis=0)
    suitable = unknown & ~has_corner
    finenesses = FINENESS[-1:] if finest else FINENESS
    if not (family.discrete or finest) and len(breaks) == len(family.corners.switches):
        for nodes in GAUSS_NODES:
            rule = partial(narrow_range, nodes=nodes)
            attempt(rule, from_inside & to_inside & suitable, NARROW_AT_A_TIME)
    for fineness in finenesses:
        before = result.noise.copy()
        for side, inside in (UP, from_inside), (DOWN, to_inside):
            rule = partial(outwards, side=side, fineness=fineness)
            attempt(rule, (inside | whole) & suitable, TAILS_AT_A_TIME * FINENESS[0] // fineness)
        if fineness == finenesses[0]:
            attempt(complement, normalised & (result.noise > ROUGH), NARROW_AT_A_TIME)
            left_over = unknown & has_corner & (result.noise > ROUGH)
            if family.discrete:
                suitable = suitable | left_over
            else:
                attempt(in_two, left_over, NARROW_AT_A_TIME)
        else:
            suitable = result.noise < before / 2  # more nodes cannot mend a tail that is cut short
    return result


def complement(family: Family, cases: Integrals, order: int) -> Evaluation:
    """Take the two tails from 1. They are easy where the range holds a distant peak or a corner."""
    result = Evaluation.zeros(len(cases.theta), order, len(cases.low))
    for low, high in (cases.floor, cases.low), (cases.high, cases.ceiling):
        tail = best_of_rules(family, replace(cases, low=low, high=high), order, normalised=False)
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


def in_two(family: Family, cases: Integrals, order: int) -> Evaluation:
    """Cut each range at a corner, and add the parts."""
    corners = family.corners
    which = corners.breaks_inside(cases.theta, cases.covariates, cases.low, cases.high).argmax(0)
    breaks = stacked(corners.breaks(*cases.theta, *cases.covariates), which.shape)
    cut = breaks[which, np.arange(len(which))]
    parts = cases[np.arange(len(cut)).repeat(2)]
    parts.high[::2] = parts.low[1::2] = cut
    is_second = np.arange(2 * len(cut)) % 2 == 1
    totals = running_totals(best_of_rules(family, parts, order, normalised=False), is_second)
    result = Evaluation(totals.parts[:, is_second], totals.p)
    if order:
        add_motion_of_corner(family, cases, which, cut, result)
    return result
