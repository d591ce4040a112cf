"""Find every sample's estimate, without paying for a multistart search on each.

The search is made on a small pilot, and all the data climb from its answer. A sample is searched
in its own right if that fails or ends oddly, or if any that was searched had rival peaks.
"""

from collections.abc import Iterator

import numpy as np

from helpers.inference.formula.family import Family
from helpers.inference.likelihood import Likelihood
from helpers.inference.maximise.irregular import check_moving_ends, round_whole_parameters
from helpers.inference.maximise.local import HIGHER, local_maximum, persist
from helpers.inference.maximise.maximum import Maximum, Status
from helpers.inference.maximise.multistart import CONTEST, Search, multistart
from helpers.inference.numerics import Array, inverse, progress, spans
from helpers.inference.sample import Sample

CHUNK = 2**19  # values fitted at a time, which bounds the working memory
CHUNK_AMONG_CORNERS = 2**16  # where each sample is tried at dozens of corners at once
PILOT_SIZE, PILOT_POOL = 1000, 100_000  # the pilot's values are chosen from at most so many
FEWEST_PILOT_ROWS = 4
PILOT_EFFORT = 6000  # rows times n²: small samples often have rival peaks, and are cheap to search
FAR = 10.0  # standard errors, in each parameter
MUCH_FLATTER, FLATTEST = 1.5, 8  # in the log of each pivot; and how many such rows are searched


def chunks(family: Family, sample: Sample) -> Iterator[tuple[slice, Likelihood]]:
    count, width = sample.x.shape
    parts = spans(count, (CHUNK_AMONG_CORNERS if family.corners.kinks else CHUNK) // width)
    for part in progress(parts, len(parts) > 1):
        yield part, Likelihood(family, sample[part])


def maximise(family: Family, sample: Sample, start: Array) -> Search:
    """Return each row's best maximum. `start` is a column of parameters, NaN where not given."""
    pilot, guess = None, start
    if np.isnan(start).any():
        small = pilot_sample(sample)
        pilot = search(Likelihood(family, small), np.arange(len(small.x)), start)
        if (
            sample.x.shape[1] > PILOT_SIZE
        ):  # what it barely decides, the values left out may overturn
            pilot.contested |= (pilot.lead < CONTEST) | (pilot.best.status >= Status.FLAT)
        regular = pilot.best.status == pilot.best.status.min()
        guess = np.median(pilot.best.theta[:, regular], axis=1, keepdims=True)
    pilot_is_all = pilot is not None and small.x.shape == sample.x.shape and not sample.has_ranges

    result = Search.without_rivals(Maximum.unreached(guess.repeat(len(sample.x), axis=1)))
    for part, likelihood in chunks(family, sample):
        if pilot is not None and pilot_is_all:
            found = pilot[part]
            search_again(likelihood, found, ~found.best.found & ~np.isnan(start).all())
        else:
            found = climb_from(guess, likelihood, start, pilot)
        round_whole_parameters(likelihood, found.best)
        check_moving_ends(likelihood, found.best, np.arange(len(found.contested)))
        result[part] = found
    return result


def pilot_sample(sample: Sample) -> Sample:
    width = sample.x.shape[1]
    rows = max(FEWEST_PILOT_ROWS, PILOT_EFFORT // width**2)
    stride = 1 if sample.counts is not None else max(1, width // PILOT_POOL)
    return sample[:rows, ::stride].thinned(PILOT_SIZE, extremes=False)


def search(likelihood: Likelihood, rows: Array, start: Array, quick: bool = False) -> Search:
    return multistart(likelihood, rows, start.repeat(len(rows), axis=1), quick)


def climb_from(guess: Array, likelihood: Likelihood, start: Array, pilot: Search | None) -> Search:
    """Climb from the guess in every row, and search those whose result is in doubt."""
    count, nothing_held = len(likelihood.sample.x), np.zeros(len(guess), dtype=bool)
    best = local_maximum(likelihood, guess.repeat(count, axis=1), np.arange(count), nothing_held)
    if pilot is None:
        persist(likelihood, best, np.arange(count), np.arange(count))
    result, doubtful = Search.without_rivals(best), ~best.found
    if pilot is not None:
        if not pilot.contested.any():
            doubtful |= is_unusual(likelihood, best, guess) if count > 1 else False
            merit = best.merit
            search_again(likelihood, result, doubtful, start, quick=True)
            improved = best.found & (best.merit > merit + HIGHER)
            if improved.any() and not result.contested.any():
                search_again(likelihood, result, doubtful, start)  # there may be more to find
        if pilot.contested.any() or result.contested.any():
            search_again(likelihood, result, np.ones(count, dtype=bool), start)
    if not np.isnan(start).all():  # a start that leads nowhere is set aside
        search_again(likelihood, result, ~result.best.found)
    return result


def search_again(
    likelihood: Likelihood,
    result: Search,
    doubtful: Array,
    start: Array | None = None,
    quick: bool = False,
) -> None:
    """Search the doubtful rows afresh, and keep the better result."""
    if (rows := np.flatnonzero(doubtful)).size == 0:
        return
    start = np.full((len(result.best.theta), 1), np.nan) if start is None else start
    fresh, old = search(likelihood, rows, start, quick), result.best[rows]
    old_is_higher = old.merit > fresh.best.merit + HIGHER
    kept = old_is_higher & (fresh.best.status != Status.RUGGED)
    fresh.lead[kept] = (old.value - fresh.best.value)[kept]
    fresh.best[kept] = old[kept]
    result[rows] = fresh


def is_unusual(likelihood: Likelihood, best: Maximum, guess: Array) -> Array:
    """Mark the peaks that are far from their start, and the few that are much the flattest.

    Mark a maximum on a bound too, where it may leave other parameters idle.
    """
    on_bound = (best.status == Status.BOUND) & (len(guess) > 1)
    if not best.is_peak.any():
        return on_bound
    shift = best.theta - guess
    far = -(shift[:, None] * best.hessian * shift).sum(axis=(0, 1)) > FAR**2 * len(guess)
    pivots = inverse(-best.hessian)[1] * likelihood.family.bounds.unit(best.theta) ** 2
    sharpness = np.log(pivots).mean(axis=0)
    ranked = np.sort(sharpness[best.is_peak])
    limit = min(np.median(ranked) - MUCH_FLATTER, ranked[: FLATTEST + 1][-1])
    return on_bound | (best.is_peak & (far | (sharpness < limit)))
