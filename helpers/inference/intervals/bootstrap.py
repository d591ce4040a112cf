"""The parametric bootstrap: draw samples from the fitted model, and fit each of them."""

from collections.abc import Iterator
from numbers import Integral

import numpy as np

from helpers.errors import DataError, EstimationError
from helpers.inference.formula.family import Family
from helpers.inference.inputs.data import without_empty_classes
from helpers.inference.maximise.maximum import Maximum
from helpers.inference.maximise.samples import CHUNK, maximise
from helpers.inference.numerics import Array, Seed, progress, spans
from helpers.inference.population import Population
from helpers.inference.quantity import Quantity
from helpers.inference.sample import Sample

MOST_RESAMPLES, MOST_DRAWS = 1_000_000, 10**10
LARGE, UNSEEN = 1000, 1e-12  # a sample size; and a tail that no draw is likely ever to reach
EXTREME = 1e100  # stands for the pivot of a resample that has none


def resamples_of(family: Family, theta: Array, n: int, count: int, rng: Seed) -> Iterator[Sample]:
    """Yield `count` samples of size n that are drawn at `theta`, a batch at a time.

    A large sample of few whole numbers is drawn as its frequency table.
    """
    population, generator = Population(family, theta[:, 0], ()), np.random.default_rng(rng)
    values = np.empty(0)
    if family.discrete and n > LARGE:
        low, high = population.quantile([UNSEEN, 1 - UNSEEN])
        values = np.arange(low, high + 1) if high - low < n / 10 else values
    shares = population.pdf(values)
    batches = spans(count, CHUNK // (len(values) or n))
    for batch in progress(batches, len(batches) > 4):
        size = len(range(count)[batch])
        if len(values):
            counts = generator.multinomial(n, shares / shares.sum(), size)
            yield without_empty_classes(Sample(np.tile(values, (size, 1)), counts=counts))
        else:
            yield Sample(population.sample((size, n), generator).astype(float, copy=False))


def bootstrap_interval(
    quantity: Quantity, top: Maximum, n: int, level: float, resamples: int, rng: Seed
) -> Array:
    """The studentised interval, for one sample: Wald's, with simulated quantiles in place of ±z."""
    estimate, error = quantity.value(top.theta), quantity.standard_error(top)
    batches = resamples_of(quantity.family, top.theta, n, resamples, rng)
    refits = (maximise(quantity.family, sample, top.theta).best for sample in batches)
    pivots = np.concatenate(
        [(quantity.value(fit.theta) - estimate) / quantity.standard_error(fit) for fit in refits]
    )
    t_low, t_high = -upper_quantile(-pivots, level), upper_quantile(pivots, level)
    return estimate - error * [t_high, t_low]


def upper_quantile(pivots: Array, level: float) -> float:
    """A resample with no standard error counts as extreme: leaving it out would flatter."""
    filled = np.nan_to_num(pivots, nan=EXTREME**2, posinf=EXTREME**2, neginf=-(EXTREME**2))
    quantile = np.quantile(filled, (1 + level) / 2, method="weibull")  # rank (B + 1) p
    return quantile if abs(quantile) < EXTREME else np.nan


def check_resampling(sample: Sample, resamples: int, fewest: int, job: str, instead: str) -> None:
    """Refuse data that the model cannot simulate, and more work than anyone could wait for."""
    kinds = {
        "covariates": len(sample.covariates) > 0,
        "censored or grouped data": sample.known_range is not None,
        "truncated data": sample.truncation is not None,
    }
    for kind in filter(kinds.get, kinds):
        raise EstimationError(
            f"There is no {job} for {kind}: the model alone does not say how to simulate "
            f"such data. {instead}"
        )
    if not (isinstance(resamples, Integral) and fewest <= resamples <= MOST_RESAMPLES):
        raise DataError(
            f"Here resamples must be a whole number from {fewest} to {MOST_RESAMPLES:,}."
        )
    if (draws := int(resamples) * int(sample.sizes.sum())) > MOST_DRAWS:
        raise DataError(f"That is {draws:,} draws; the limit is {MOST_DRAWS:,}. {instead}")
