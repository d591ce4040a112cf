"""Climb from many starts, and judge what the climbs say about the highest peak."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from helpers.inference.formula.family import Family
from helpers.inference.likelihood import Likelihood
from helpers.inference.maximise.local import local_maximum, persist
from helpers.inference.maximise.maximum import Maximum, Status
from helpers.inference.maximise.periodic import Grids, across_grids, frequency_grids
from helpers.inference.maximise.starts import searched_parameters, starting_points
from helpers.inference.maximise.ties import SAME_HEIGHT, break_ties, same_place
from helpers.inference.numerics import Array, Batch, spans

FEWEST_STARTS, MOST_STARTS = 10, 40  # between these, three times the square of the dimension
COSTLY_SAMPLE = 20_000  # values; a sample with ranges is costly at any size
SHORTLIST = 4  # peaks of a rough copy that are climbed on a costly sample; more among frequencies
STARTS_IF_RUGGED, STARTS_AT_EACH_FREQUENCY = 200, 3
ROWS_AT_A_TIME, CLIMBS_AT_A_TIME = 256, 10_000
CONTEST = 5.0  # a peak this near the highest might be the highest in a similar sample
FEWEST_LONE_PEAKS = 5  # peaks that only one climb reached; fewer are no sign of a rugged surface


@dataclass
class Search(Batch):
    best: Maximum
    lead: Array  # of the best over the next highest peak or plateau
    contested: Array  # whether another peak is nearly as high

    @classmethod
    def without_rivals(cls, best: Maximum) -> "Search":
        return cls(best, np.full(len(best.value), np.inf), np.zeros(len(best.value), dtype=bool))


def multistart(likelihood: Likelihood, rows: Array, given: Array, quick: bool = False) -> Search:
    """Search each row for its estimate. Every start has the values in `given` that are not NaN."""
    grids = frequency_grids(likelihood.family, likelihood.sample, given)
    if grids:
        return judged_search(likelihood, rows, given, STARTS_AT_EACH_FREQUENCY, grids)
    result = judged_search(likelihood, rows, given, number_of_starts(likelihood.family), {}, quick)
    if grids is None:
        result.best.demote(result.best.converged, Status.RUGGED)
        result.contested[:] = True
    elif (rugged := np.flatnonzero(result.best.status == Status.RUGGED)).size:
        result[rugged] = judged_search(
            likelihood, rows[rugged], given[:, rugged], STARTS_IF_RUGGED, {}
        )
    return result


def highest_climb(likelihood: Likelihood, rows: Array, given: Array, held: Array) -> Maximum:
    """Search with some parameters held at their values in `given`. Only the height matters here."""
    result = Maximum.unreached(given)
    tries = number_of_starts(likelihood.family)
    for part, ranked in climbs(likelihood, rows, given, held, tries, {}):
        result[part] = ranked[:: len(ranked.value) // len(rows[part])]
    return result


def every_climb(likelihood: Likelihood, rows: Array) -> Iterator[tuple[slice, Maximum]]:
    """Search again from no start, for the sake of the lower peaks."""
    family = likelihood.family
    given, nothing_held = (
        np.full((len(family.theta), len(rows)), np.nan),
        np.zeros(len(family.theta), bool),
    )
    grids = frequency_grids(family, likelihood.sample, given) if len(rows) else None
    tries = STARTS_AT_EACH_FREQUENCY if grids else number_of_starts(family)
    return climbs(likelihood, rows, given, nothing_held, tries, grids or {})


def judged_search(
    likelihood: Likelihood, rows: Array, given: Array, tries: int, grids: Grids, quick: bool = False
) -> Search:
    result = Search.without_rivals(Maximum.unreached(given))
    nothing_held, exhaustive = np.zeros(len(given), dtype=bool), bool(grids)
    for part, ranked in climbs(likelihood, rows, given, nothing_held, tries, grids, quick):
        result[part] = verdict(likelihood, ranked, rows[part], given[:, part], exhaustive)
    return result


def climbs(
    likelihood: Likelihood,
    rows: Array,
    given: Array,
    held: Array,
    tries: int,
    grids: Grids,
    quick: bool = False,
) -> Iterator[tuple[slice, Maximum]]:
    """Yield some of the rows at a time, and their climbs: row by row, the best of each first."""
    family = likelihood.family
    starts_a_row = tries * math.prod(map(len, grids.values()))
    for part in spans(len(rows), min(ROWS_AT_A_TIME, CLIMBS_AT_A_TIME // starts_a_row)):
        starts = starting_points(family, likelihood.data(rows[part]), given[:, part], tries, quick)
        starts = across_grids(starts, grids)
        if likelihood.sample.x.shape[1] > COSTLY_SAMPLE or likelihood.sample.has_ranges:
            starts = shortlist(likelihood.rough_copy(rows[part]), starts, held)
        p, count, each = starts.shape
        own_rows = np.repeat(rows[part], each)
        ends = local_maximum(likelihood, starts.reshape(p, -1), own_rows, held)
        if not held.any():
            heights = np.nan_to_num(ends.value, nan=-np.inf).reshape(count, each)
            persist(likelihood, ends, own_rows, heights.argmax(axis=1) + each * np.arange(count))
        yield part, ends[ranking(ends, count)]


def ranking(ends: Maximum, count: int) -> Array:
    """Order the climbs of each of `count` rows, the best first."""
    owners = np.repeat(np.arange(count), len(ends.value) // count)
    return np.lexsort([-ends.value, -ends.merit, owners])


def shortlist(rough: Likelihood, starts: Array, held: Array) -> Array:
    """Climb a cheap copy of the likelihood first, and keep a start on each of its best peaks."""
    p, count, each = starts.shape
    ends = local_maximum(rough, starts.reshape(p, -1), np.repeat(np.arange(count), each), held)
    order = ranking(ends, count)
    ends, is_first = ends[order], np.arange(len(order)) % each == 0
    is_new = ends.is_peak & (is_first | ~same_place(ends, ends[np.arange(len(order)) - 1]))
    peaks = np.where(is_new, ends.theta, np.nan).reshape(starts.shape)
    kept = np.argsort(~is_new.reshape(count, each), kind="stable")[:, : max(SHORTLIST, each // 20)]
    peaks = peaks[:, np.arange(count)[:, None], kept]
    # The copy may lack the few values that matter, so the best starts go on as they were too.
    # For a profile that is too slow, unless the copy has no peak.
    needless = held.any() & np.isfinite(peaks[0, :, :1])
    return np.concatenate([peaks, np.where(needless, np.nan, starts[:, :, :SHORTLIST])], axis=2)


def number_of_starts(family: Family) -> int:
    if len(family.theta) == 1 and not family.bounds.limited.any():
        return MOST_STARTS  # a lone location can have a peak at every observation
    return min(max(FEWEST_STARTS, 3 * len(searched_parameters(family)) ** 2), MOST_STARTS)


def verdict(
    likelihood: Likelihood, ranked: Maximum, rows: Array, given: Array, exhaustive: bool
) -> Search:
    count = len(rows)
    best, merits = break_ties(likelihood, ranked, rows, given), ranked.merit.reshape(count, -1)
    result = Search.without_rivals(best)

    # Climbs that end at the same height have reached the same peak, or a twin of it.
    begins_peak = ~(-np.diff(merits, prepend=np.inf) < SAME_HEIGHT) & np.isfinite(merits)
    lower = begins_peak.cumsum(axis=1) > 1
    leads = np.where(
        lower & np.isfinite(merits), (best.value[:, None] - ranked.value.reshape(count, -1)), np.inf
    )
    unguided = np.isnan(given).all(axis=0)
    result.lead[unguided] = leads.min(axis=1)[unguided]  # a start asks for one peak alone
    result.contested[:] = (ranked.found.reshape(count, -1) & (leads < CONTEST)).any(axis=1)

    rugged = is_rugged(begins_peak, ranked.is_peak.reshape(count, -1), np.isfinite(merits))
    best.demote(unguided & rugged & (not exhaustive), Status.RUGGED)
    result.contested |= best.ambiguous
    return result


def is_rugged(begins_peak: Array, smooth: Array, converged: Array) -> Array:
    """Tell whether another climb is likelier to find a new peak than to find the best one again.

    The share of climbs that reached a peak alone estimates the first chance (Good and Turing).
    """
    ends_peak = np.roll(begins_peak | ~converged, -1, axis=1)
    lone_peaks = (begins_peak & ends_peak & smooth).sum(axis=1)
    reached_best = ((begins_peak.cumsum(axis=1) == 1) & converged).sum(axis=1)
    return (lone_peaks >= FEWEST_LONE_PEAKS) & (lone_peaks > reached_best)
