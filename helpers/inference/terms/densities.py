"""Σ w log f(x), and its derivatives."""

from collections.abc import Callable
from functools import reduce

import numpy as np

from helpers.inference.formula.family import Family
from helpers.inference.formula.log_density import Summation
from helpers.inference.numerics import BLOCK, Array, Evaluation, spans, stacked
from helpers.inference.sample import tallied


class LogDensities:
    """What no parameter changes, such as the sufficient statistic Σx², is added up only once."""

    def __init__(self, family: Family, columns: list[Array], weights: Array | None) -> None:
        self.log_density = family.log_density
        repeats_likely = family.discrete and not family.covariates and weights is None
        if repeats_likely and self.log_density.summation(0).varying:
            values, weights = tallied(columns[0])
            columns = [values]
        self.columns, self.weights = without_unused(columns, weights)
        self._prepared: dict[int, tuple[list[Array], Array]] = {}
        self._costly: dict[Callable, Array] = {}

    def __call__(self, theta: Array, rows: Array, order: int) -> Evaluation:
        summation = self.log_density.summation(order)
        if order not in self._prepared:
            self._prepared[order] = self._prepare(summation)
        columns, fixed_sums = self._prepared[order]
        sums = list(fixed_sums.take(rows, axis=1))
        if summation.varying is not None:
            sums.extend(self._sums(summation.varying, theta, rows, columns))
        totals = stacked(summation.combine(*theta, *sums), rows.shape)
        if self.weights is not None:
            totals[:, self.weights[rows, 0] == 0] = 0  # no exact value, so not even 0 × ∞
        return Evaluation(totals, len(theta))

    def _prepare(self, summation: Summation) -> tuple[list[Array], Array]:
        """Work out what no parameter changes: the columns, then each row's size and fixed sums."""
        for function in set(summation.columns) - set(self._costly):
            self._costly[function] = np.asarray(function(*self.columns)[0], dtype=float)
        columns = self.columns + [self._costly[function] for function in summation.columns]
        count, width = columns[0].shape
        sizes = np.full(count, width) if self.weights is None else self.weights.sum(axis=1)
        sums = self._sums(summation.fixed, np.empty((0, count)), np.arange(count), columns)
        return columns, np.array([sizes, *sums], dtype=float)

    def _sums(self, kernels: Callable, theta: Array, rows: Array, columns: list[Array]) -> Array:
        """Sum each kernel over the observations, a block at a time."""
        width, sums = columns[0].shape[1], []
        for points in spans(len(rows), BLOCK // width) or [slice(0)]:
            parts = []
            for entries in spans(width, BLOCK):
                data = (block(values, rows[points], entries) for values in (*columns, self.weights))
                parts.append(np.array(kernels(*theta[:, points, None], *data)))
            sums.append(reduce(np.add, parts))
        return np.concatenate(sums, axis=-1)


def block(values: Array | None, rows: Array, entries: slice) -> Array | None:
    """Pick a part of the data. A single row need not be repeated, since it broadcasts."""
    if values is None:
        return None
    return values[rows if len(values) > 1 else slice(None), entries]


def without_unused(columns: list[Array], weights: Array | None) -> tuple[list[Array], Array | None]:
    """Drop entries of weight 0. Rows that come out short are padded with their first entry."""
    if weights is None or weights.all():
        return columns, None if weights is None else weights.astype(float)
    width = max(np.count_nonzero(weights, axis=1).max(), 1)
    rows = np.arange(len(weights))[:, None]
    kept = np.argsort(weights == 0, kind="stable")[:, :width]
    weights = weights[rows, kept].astype(float)
    kept = np.where(weights > 0, kept, kept[:, :1])
    return [column[rows, kept] for column in columns], weights
