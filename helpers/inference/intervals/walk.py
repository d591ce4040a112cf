"""Walk outwards along a profile to where it has dropped by z²/2.

The root of twice the drop is nearly a straight line, so Newton's method finds where it reaches z
in a few steps. Bisection takes over if that strays.
"""

from dataclasses import dataclass

import numpy as np

from helpers.inference.intervals.constrained import working_error
from helpers.inference.intervals.paths import LONGEST_STRIDE, ParameterPath, Station, Step
from helpers.inference.maximise.maximum import Maximum, Status
from helpers.inference.maximise.safeguards import NOTICEABLE
from helpers.inference.numerics import Array, Batch

MOST_STEPS, MOST_FAILURES = 200, 4
ON_TARGET = 3e-5  # in the root; the last correction squares this error
ON_TARGET_AMONG_CORNERS = 1e-9  # where it does not
LOOSEST = 1e-3  # the most that is ever put down to rounding
GROWTH = 3  # a step is at most this many times the distance covered
STRIDE = 2.0  # the longest on a logarithmic scale, once the profile has begun to drop
FAR_IN_ERRORS, FAR_IN_LOGARITHMS = 10.0, 4.0  # no profile is taken to level off any sooner
RETEST = 8  # a point that seemed outside is tried again from this many times closer
SLOWING = 0.25  # the rise must fall at least as fast as this power of the distance
NO_ROOM = 1e-11  # the relative width of a bracket that has closed on a cliff
OVERFLOWING = 1e45  # a parameter that has changed by this factor is at the edge of floating point


@dataclass
class Ends(Batch):
    value: Array  # NaN where the profile could not be followed
    is_open: Array  # whether the profile never dropped far enough
    station: Station  # at the end, or the last one before it
    error: Array  # the standard error at the start
    distance: Array  # from the start, in standard errors


@dataclass
class Walk(Batch):
    """The walks that are still under way. Lengths are on the quantity's working scale."""

    place: Array  # among the starts
    error: Array  # the standard error at the start
    inside: Station  # the furthest point known to be in the interval
    drop: Array  # of the profile there
    rise: Array  # what the drop would gain, at its latest rate, in going as far again
    covered: Array  # from the start to that point
    room: Array  # from there to the nearest point known to be outside
    tested_from: Array  # the length of the step that found that point
    stride: Array  # from there to the next trial
    miss: Array  # how far the last trial's root was from z
    failures: Array  # trials whose height proved nothing


def walk_to_end(
    path: ParameterPath, start: Maximum, side: Array, top: Array, rows: Array, z: float
) -> Ends:
    """Follow the profile from each start, whose drop below the height `top` is less than z²/2."""
    walk, estimate = first_steps(path, start, side, top, rows, z), path.quantity.value(start.theta)
    on_limit = estimate == path.limit(side)
    ends = Ends(
        value=np.where(on_limit, estimate, np.nan),
        is_open=on_limit.copy(),
        station=walk.inside[walk.place],
        error=walk.error.copy(),
        distance=np.zeros(len(rows)),
    )
    walk = walk[~on_limit]
    for _ in range(MOST_STEPS):
        if (place := walk.place).size == 0:
            break
        step = path.step(walk.inside, walk.stride, rows[place], walk.error)
        trial = Trial(path, step, start, top, place, z)
        # From a bound, the first many strides in a logarithm change nothing at all.
        under_way = (start.status[place] != Status.BOUND) | (walk.drop > NOTICEABLE / 100)
        levelled = has_levelled_off(walk, trial, z) & under_way
        advance(walk, trial, z)
        done, found = conclusions(walk, trial, levelled, z)
        if done.any():
            ends[place[done]] = found[done]
            walk = walk[~done]
    return ends


def conclusions(walk: Walk, trial: "Trial", levelled: Array, z: float) -> tuple[Array, Ends]:
    """Apply the stopping rules. Tell which walks are done, and where those have ended."""
    path, step, side = trial.path, trial.step, walk.inside.side
    closed, lost = trial.is_on_target(), walk.failures > MOST_FAILURES
    was_levelling = walk.rise < (z**2 / 2 - walk.drop) / 2
    unlimited = (levelled | (lost & was_levelling)) & np.isinf(walk.room)
    at_limit = trial.within & step.at_limit
    cliff = walk.room < NO_ROOM * (walk.covered + walk.error)
    # Only an edge or a jump makes a true cliff. In a smooth model it is floating point's.
    true_cliff = cliff & path.likelihood.family.corners.nonsmooth.any()

    here = path.value_after(step.maximum.theta, np.where(closed, side * trial.correction, 0))
    return closed | at_limit | unlimited | cliff | lost, Ends(
        value=np.select(
            [closed | at_limit | true_cliff, unlimited], [here, path.limit(side)], np.nan
        ),
        is_open=~closed & ~cliff & (at_limit | unlimited),
        station=step.station.where(closed, walk.inside),
        error=walk.error,
        distance=(walk.covered + ~trial.within * step.length) / walk.error,
    )


def first_steps(
    path: ParameterPath, start: Maximum, side: Array, top: Array, rows: Array, z: float
) -> Walk:
    """Aim at the end of the Wald interval."""
    error = working_error(path.likelihood, start, rows, path.quantity)
    if path.is_logarithmic:
        error = np.minimum(error, STRIDE / z)
    zero = np.zeros(len(rows))
    return Walk(
        place=np.arange(len(rows)),
        error=error,
        inside=path.station(start, side),
        drop=top - start.value,
        rise=zero + np.inf,
        covered=zero,
        room=zero + np.inf,
        tested_from=zero,
        stride=z * error,
        miss=zero + np.inf,
        failures=zero,
    )


class Trial:
    """What the height at the end of a step shows."""

    def __init__(
        self, path: ParameterPath, step: Step, start: Maximum, top: Array, place: Array, z: float
    ) -> None:
        self.path, self.step, here = path, step, step.maximum
        self.drop = top[place] - here.value
        self.slope = -step.station.side * step.station.slope  # of the drop, outwards
        root = np.sqrt(2 * np.maximum(self.drop, 0))
        self.miss, self.correction = abs(z - root), (z - root) * root / self.slope

        noisy = here.noise > np.maximum(NOTICEABLE * (1 + self.drop), 1000 * start.noise[place])
        change = path.bounds.unit(here.theta) / path.bounds.unit(start.theta[:, place])
        overflowing = (np.maximum(change, 1 / change) > OVERFLOWING).any(axis=0)
        # A climb that did not finish shows that the profile is at least so high, but no more.
        unfinished = (here.status == Status.RISING) & (root >= z)
        overflowed = overflowing & ~here.found & (self.drop > NOTICEABLE)
        self.failed = noisy | unfinished | overflowed | (here.status == Status.SPIKE)
        self.within = (root < z) & ~self.failed

    def is_on_target(self) -> Array:
        here, kinks = self.step.maximum, self.path.likelihood.family.corners.kinks
        rounding = np.where(here.converged, np.minimum(here.noise, LOOSEST), LOOSEST)
        tolerance = rounding + (ON_TARGET_AMONG_CORNERS if kinks else ON_TARGET)
        return (self.miss < tolerance) & (self.slope > 0)


def rise_after(walk: Walk, trial: Trial) -> Array:
    gain = np.maximum(abs(trial.drop - walk.drop) - trial.step.maximum.rounding, 0)
    return gain * (walk.covered + trial.step.length) / trial.step.length


def has_levelled_off(walk: Walk, trial: Trial, z: float) -> Array:
    """Tell whether the drop grows ever more slowly, and will never use up what is left of z²/2."""
    spare, covered = z**2 / 2 - walk.drop, walk.covered + trial.step.length
    rise = rise_after(walk, trial)
    allowed = walk.rise * (np.maximum(walk.covered, covered / (1 + GROWTH)) / covered) ** SLOWING
    slowing = (rise < spare / 10) & (rise < allowed + 1e-6)
    confirmed = (walk.rise < spare / 10) | (np.fmin(abs(trial.slope) * covered, rise) < spare / 100)
    far = covered > FAR_IN_ERRORS * walk.error
    far |= trial.path.is_logarithmic & (covered > FAR_IN_LOGARITHMS)
    return trial.within & slowing & confirmed & far


def advance(walk: Walk, trial: Trial, z: float) -> None:
    """Move the inside point, or the outside one, to the trial. Then choose the next stride."""
    within, length = trial.within, trial.step.length
    outside, gained = ~within & ~trial.failed, np.where(within, length, 0)
    walk.rise = np.where(within, rise_after(walk, trial), walk.rise)
    walk.drop = np.where(within, trial.drop, walk.drop)
    walk.inside = trial.step.station.where(within, walk.inside)
    walk.covered = walk.covered + gained
    walk.room = np.where(within & (walk.stride >= walk.room), np.inf, walk.room - gained)
    walk.room = np.where(outside, np.fmin(length, walk.stride), walk.room)
    walk.tested_from = np.where(outside, walk.room, walk.tested_from)
    walk.failures = walk.failures + trial.failed
    stride = next_stride(walk, trial, length - gained + trial.correction, z)
    walk.stride, walk.miss = np.where(trial.failed, walk.stride / GROWTH, stride), trial.miss


def next_stride(walk: Walk, trial: Trial, newton: Array, z: float) -> Array:
    """Take Newton's stride if it fits in the bracket and is making progress, or else bisect."""
    reach = GROWTH * np.maximum(walk.covered, z * walk.error)
    if trial.path.is_logarithmic:
        reach = np.minimum(reach, np.where(walk.drop < NOTICEABLE, LONGEST_STRIDE, STRIDE))
    fits = (newton > 0) & (newton < np.minimum(walk.room, reach)) & (trial.miss < 0.9 * walk.miss)
    # A long step can land on a lower ridge, and so seem to be outside when it is not.
    suspect = trial.within & ~(newton < walk.room) & (walk.room < walk.tested_from / RETEST)
    return np.select([fits, suspect], [newton, walk.room], np.minimum(walk.room / 2, reach))
