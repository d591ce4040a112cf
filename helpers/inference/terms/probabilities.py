"""Σ w log P(low < X ≤ high), and its derivatives. Each range costs an integral."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from helpers.inference.formula.family import Family
from helpers.inference.integrate.tails import log_probability_of_nested
from helpers.inference.numerics import (
    DOWN,
    EPSILON,
    UP,
    Array,
    Batch,
    Evaluation,
    equal_columns,
    stacked,
)
from helpers.inference.sample import Range
from helpers.inference.terms.interpolation import NODES, interpolation_rule

ACCURATE = 1e-8  # the relative error of interpolation past which every range is integrated


@dataclass
class Ranges(Batch):
    """Weighted ranges, in the order of the samples that they belong to."""

    row: Array
    low: Array
    high: Array
    covariates: Array
    weight: Array
    weight_error: Array  # for interpolation nodes, the weights that give the sum's error
    nested: Array  # whether it is a tail that holds the range before it

    @property
    def side(self) -> Array:
        """UP for an upper tail, DOWN for a lower one, and 0 for any other range."""
        return UP * (self.high == np.inf) + DOWN * (self.low == -np.inf)

    def merged(self) -> "Ranges":
        """Add up the weights of equal ranges, and line up the tails from the smallest."""
        keys = np.array([self.high, -self.low, self.side, *self.covariates, self.row])
        order, firsts = equal_columns(keys)
        distinct = self[order[firsts]]
        distinct.weight = np.add.reduceat(self.weight[order], firsts)
        distinct.weight_error = np.add.reduceat(self.weight_error[order], firsts)

        kind = keys[2:, order[firsts]]
        distinct.nested = (kind[0] != 0) & (np.diff(kind, prepend=np.nan) == 0).all(axis=0)
        return distinct

    def of_rows(self, rows: Array) -> tuple[Array, "Ranges"]:
        """Return the ranges of each row in turn, and the place in `rows` that each is for."""
        first, last = np.searchsorted(self.row, [rows, rows + 1])
        places = np.repeat(np.arange(len(rows)), last - first)
        return places, self[np.arange(len(places)) + (last - np.cumsum(last - first))[places]]


class LogProbabilities:
    def __init__(
        self, family: Family, ends: Range, covariates: Sequence[Array], weights: Array
    ) -> None:
        weights = np.broadcast_to(weights, ends.low.shape)
        used = np.flatnonzero(weights != 0)
        low, high = ends.low.take(used), ends.high.take(used)
        columns = np.reshape([c.take(used) for c in covariates], (len(covariates), len(used)))
        floor, ceiling = family.fixed_support(columns)
        self.family = family
        self._given = Ranges(
            row=used // weights.shape[1],
            low=np.where(low > floor - family.discrete, low, -np.inf),
            high=np.where(high < ceiling, high, np.inf),
            covariates=columns,
            weight=weights.take(used),
            weight_error=np.zeros(len(used)),
            nested=np.zeros(len(used), dtype=bool),
        )

    def __call__(self, theta: Array, rows: Array, order: int) -> Evaluation:
        total, interpolation_error = self._sum(self._condensed, theta, rows, order)
        inexact = ~(interpolation_error <= ACCURATE * (1 + abs(total.value)))
        if inexact.any():
            exact, _ = self._sum(self._distinct, theta[:, inexact], rows[inexact], order)
            total.parts[:, inexact] = exact.parts
        return total

    def _sum(
        self, ranges: Ranges, theta: Array, rows: Array, order: int
    ) -> tuple[Evaluation, Array]:
        points, ranges = ranges.of_rows(rows)
        ends = Range(ranges.low, ranges.high)
        each = log_probability_of_nested(
            self.family, theta[:, points], ends, ranges.covariates, ranges.nested, order
        )
        (constant_noise,) = stacked(self.family.log_density.constant_noise(*theta), rows.shape)
        each.noise[:] += EPSILON * abs(each.value) + constant_noise[points]
        errors = np.where(ranges.weight_error == 0, 0, each.value * ranges.weight_error)
        each.parts *= ranges.weight
        each.noise[:] = abs(each.noise)  # errors never cancel
        total = Evaluation.zeros(len(theta), order, len(rows))
        firsts = np.flatnonzero(np.diff(points, prepend=-1))
        total.parts[:, points[firsts]] = np.add.reduceat(each.parts, firsts, axis=1)
        return total, abs(np.bincount(points, errors, len(rows)))

    @cached_property
    def _distinct(self) -> Ranges:
        return self._given.merged()

    @cached_property
    def _condensed(self) -> Ranges:
        """The ranges, with any large set of tails on one side replaced by a few that sum alike."""
        family, given = self.family, self._given
        if family.covariates or family.discrete or family.corners.switches:
            return self._distinct
        low, high = family.fixed_support([])
        kept, nodes = np.ones(len(given.row), dtype=bool), []
        for end, is_tail in ("low", given.side == UP), ("high", given.side == DOWN):
            for row in np.flatnonzero(np.bincount(given.row[is_tail]) > NODES):
                tails = np.arange(*np.searchsorted(given.row, [row, row + 1]))
                tails = tails[is_tail[tails]]
                if rule := interpolation_rule(
                    getattr(given, end)[tails], given.weight[tails], float(low), float(high)
                ):
                    kept[tails], stand_ins = False, given[tails[:NODES]]
                    getattr(stand_ins, end)[:], stand_ins.weight, stand_ins.weight_error = rule
                    nodes.append(stand_ins)
        fields = zip(*(vars(part).values() for part in [given[kept], *nodes]), strict=True)
        return Ranges(*(np.concatenate(field, axis=-1) for field in fields)).merged()
