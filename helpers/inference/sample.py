"""The data, as the likelihood needs them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from helpers.inference.numerics import Array


class Range(NamedTuple):
    """The values with low < x ≤ high."""

    low: Array
    high: Array


@dataclass
class Sample:
    """One sample or many. Every array has a row for each sample, and a column for each entry."""

    x: Array  # where only a range is known, a value in it, which serves to find a start
    covariates: Sequence[Array] = ()
    counts: Array | None = None  # how often each entry was seen, if not once
    known_range: Range | None = None  # NaN where x is exact
    truncation: Range | None = None  # outside it, the entry would not have been seen

    @property
    def columns(self) -> list[Array]:
        return [self.x, *self.covariates]

    @property
    def sizes(self) -> Array:
        """The number of observations in each sample."""
        count, width = self.x.shape
        return np.full(count, width) if self.counts is None else self.counts.sum(axis=1)

    @property
    def exact(self) -> Array:
        if self.known_range is None:
            return np.broadcast_to(True, self.x.shape)
        return np.isnan(self.known_range.low)

    @property
    def has_ranges(self) -> bool:
        return self.known_range is not None or self.truncation is not None

    def each_array(self, change: Callable[[Array], Array]) -> "Sample":
        def both_ends(ends: Range | None) -> Range | None:
            return None if ends is None else Range(*map(change, ends))

        return Sample(
            x=change(self.x),
            covariates=[change(values) for values in self.covariates],
            counts=None if self.counts is None else change(self.counts),
            known_range=both_ends(self.known_range),
            truncation=both_ends(self.truncation),
        )

    def __getitem__(self, index: Any) -> "Sample":
        return self.each_array(lambda values: values[index])

    def as_if_exact(self) -> "Sample":
        """Forget the ranges: crude, but it needs no integrals, and is enough to find a start."""
        return Sample(self.x, self.covariates, self.counts)

    def thinned(self, size: int, extremes: bool = True) -> "Sample":
        """Keep evenly spaced order statistics: a small exact sample of much the same shape."""
        count, width = self.x.shape
        if width <= size:
            return self.as_if_exact()
        shares = np.linspace(0, 1, size) if extremes else (np.arange(size) + 0.5) / size
        if self.counts is None and not self.covariates:
            return Sample(np.sort(self.x)[:, (shares * (width - 1)).round().astype(int)])
        rows, order = np.arange(count)[:, None], np.argsort(self.x)
        ranks = (shares * (self.sizes[:, None] - 1)).round().astype(int)
        if self.counts is not None:
            running = self.counts[rows, order].cumsum(axis=1)
            ranks = np.array([*map(np.searchsorted, running, ranks + 1)])
        return Sample(self.x, self.covariates)[rows, order[rows, ranks]]


def tallied(x: Array, counts: Array | None = None) -> tuple[Array, Array]:
    """Return each row's distinct values and their counts, padded with counts of 0."""
    ordered = np.sort(x)
    weights = None if counts is None else np.take_along_axis(counts, np.argsort(x), axis=1).ravel()
    slots = np.cumsum(np.diff(ordered, prepend=ordered[:, :1]) > 0, axis=1)
    values = ordered[:, :1].repeat(slots.max() + 1, axis=1)
    slots += values.shape[1] * np.arange(len(values))[:, None]
    values.ravel()[slots] = ordered
    return values, np.bincount(slots.ravel(), weights, values.size).reshape(values.shape)
