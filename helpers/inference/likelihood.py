"""The log-likelihood, as one sum of weighted terms:

    ℓ(θ) = Σ w log f(x; θ) + Σ w log P(low < X ≤ high; θ)

    An observation that             adds                     with the weight
    is exactly x                    log f(x)                 its count
    is censored at c                log P(c < X ≤ ∞)         its count
    lies in an interval             log P(low < X ≤ high)    its count
    could be seen only in (a, b]    log P(a < X ≤ b) too     minus its count

The last line divides the density by the chance of being seen at all. The two sums are added up
in terms/densities.py and terms/probabilities.py.
"""

from collections.abc import Callable
from functools import cached_property

import numpy as np

from helpers.inference.formula.family import Family
from helpers.inference.numerics import Array, Evaluation
from helpers.inference.sample import Sample
from helpers.inference.terms.densities import LogDensities
from helpers.inference.terms.probabilities import LogProbabilities
from helpers.inference.terms.regression import RegressionLogDensities

Terms = Callable[[Array, Array, int], Evaluation]
ROUGH_SIZE = 1000
FAR = 1e300  # stands for the infinite end of a range, where arithmetic must stay finite


def weighted_terms(family: Family, sample: Sample) -> list[Terms]:
    """Return the parts of the sum above."""
    counts = np.ones((1, 1)) if sample.counts is None else sample.counts
    log_densities = RegressionLogDensities if family.predictors else LogDensities
    exact_counts = sample.counts if sample.known_range is None else counts * sample.exact
    terms: list[Terms] = [log_densities(family, sample.columns, exact_counts)]
    if sample.known_range is not None:
        weights = counts * ~sample.exact
        terms.append(LogProbabilities(family, sample.known_range, sample.covariates, weights))
    if sample.truncation is not None:
        weights = -counts
        terms.append(LogProbabilities(family, sample.truncation, sample.covariates, weights))
    return terms


class Likelihood:
    """ℓ(θ) with its score and Hessian, for many samples and many values of θ at once."""

    def __init__(self, family: Family, sample: Sample) -> None:
        self.family, self.sample = family, sample
        self.n = int(sample.sizes.max())
        self.terms = weighted_terms(family, sample)

    def __call__(self, theta: Array, rows: Array, order: int = 2) -> Evaluation:
        """Evaluate at each column of `theta`, for the sample in the matching one of `rows`.

        Order 0 gives the value, 1 the score as well, and 2 the Hessian too.
        """
        total = self.terms[0](theta, rows, order)
        for term in self.terms[1:]:
            total.parts += term(theta, rows, order).parts
        total.value[np.isnan(total.value) | self._outside_support(theta, rows)] = -np.inf
        return total

    def data(self, rows: Array) -> Sample:
        return self.sample[rows]

    def rough_copy(self, rows: Array) -> "Likelihood":
        """Return a cheap likelihood for these rows, with peaks in much the same places."""
        return Likelihood(self.family, self.data(rows).thinned(ROUGH_SIZE))

    # The rest matters only where an end of the support moves with the parameters.

    def _outside_support(self, theta: Array, rows: Array) -> Array | bool:
        if not self.family.corners.margins:
            return False
        return ~self.family.corners.hold(theta, self.outermost(rows))

    def outermost(self, rows: Array) -> list[list[Array]]:
        """For each moving end of the support, the observations that it would pass first."""
        return [[column[rows] for column in columns] for columns in self._outermost]

    @cached_property
    def _outermost(self) -> list[list[Array]]:
        sample, lowest, highest = self.sample, self.sample.x, self.sample.x
        if sample.known_range is not None:
            lowest = np.fmin(np.where(sample.exact, sample.x, sample.known_range.high), FAR)
            first_inside = sample.known_range.low + self.family.discrete
            highest = np.fmax(np.where(sample.exact, sample.x, first_inside), -FAR)
        return self.family.corners.outermost(lowest, highest, sample.covariates)
