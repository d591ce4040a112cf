"""What keeps Newton's method going uphill, and tells a peak from a plateau or from rounding."""

from dataclasses import dataclass

import numpy as np

from helpers.inference.formula.bounds import Bounds
from helpers.inference.likelihood import Likelihood
from helpers.inference.maximise.maximum import Maximum, Status
from helpers.inference.numerics import BLOCK, EPSILON, Array, Batch, Evaluation, inverse

WORST_CONDITION = 1e12  # of the scaled information; beyond it float64 leaves too few digits
SMALLEST_SCALE = 1e-140  # whose square is still a float
LONGEST_STEP = 4.0  # in a logarithmic coordinate
LAST_STEP = 1e-6  # in standard errors: a step this short means that the peak is reached
STEADY_CURVATURE = 0.01  # the relative change in the last step that still counts as none
FORESEEN_CHANGE = 1e-5  # in the curvature, and so about the relative error of a variance
NO_GAIN = 1e-7  # in the log-likelihood
NOTICEABLE = 0.01  # a change in the log-likelihood that is never put down to rounding
IDLE_STEPS = 4  # more steps in a row than this that gain nothing mean a plateau or a ridge
GEOMETRIC = 0.02  # gains that shrink by e to within this share are taken to go on so
BACKTRACK = 4  # a step that fails is shortened by this factor
SHORTEST, SHORTEST_AT_EDGE = 1e-9, 1e-3  # shares of a step; an edge is not worth creeping up to


def uphill_inverse(information: Array, score: Array, noise: Array, n: int) -> tuple[Array, Array]:
    """Invert the information, and return its pivots too.

    Where it is not safely positive definite, the pivots are NaN, and every eigenvalue is made
    positive first, so that the step still leads uphill (Nocedal and Wright, section 3.4).
    """
    covariance, pivots = inverse(information)
    curvature, variance = abs(information.diagonal().T), covariance.diagonal().T
    well_conditioned = variance * curvature < WORST_CONDITION / 2
    above_rounding = variance * noise < NOTICEABLE
    unsafe = ~((pivots > 0) & well_conditioned & above_rounding).all(axis=0)
    if unsafe.any():
        scale = np.sqrt(curvature + score**2 / n)[:, unsafe]
        scale = np.where(scale > SMALLEST_SCALE, scale, 1)
        outer = scale[:, None] * scale
        scaled = information[:, :, unsafe] / outer
        values, vectors = np.linalg.eigh(np.where(np.isfinite(scaled), scaled, 0).T)
        values = np.maximum(abs(values), 0.1 / WORST_CONDITION)
        covariance[:, :, unsafe] = ((vectors / values[:, None]) @ vectors.mT).T / outer
        pivots[:, unsafe] = np.nan
    return covariance, pivots


def rounding_blur(
    bounds: Bounds, theta: Array, information: Array, noise: Array, held: Array
) -> Array:
    """How far rounding, of the sum and of θ itself, can move the log-likelihood."""
    in_errors = abs(theta) / bounds.unit(theta) * np.sqrt(abs(information.diagonal().T))
    return np.minimum(4 * (EPSILON * np.where(held, 0, in_errors).sum(axis=0) + noise), NOTICEABLE)


@dataclass
class Point(Batch):
    """A point on the way up, and Newton's step from it."""

    theta: Array
    value: Array
    noise: Array
    step: Array  # in the working coordinates
    decrement: Array  # Newton's: the step's squared length in standard errors, twice its gain
    curvatures: Array  # the information's pivots; NaN unless it is safely positive definite
    blur: Array

    def improves_on(self, best: "Point") -> Array:
        no_lower = np.isfinite(self.value + self.decrement) & (self.value + self.blur >= best.value)
        gain_is_not_rounding = self.noise <= 2 * best.noise + best.decrement
        return no_lower & gain_is_not_rounding

    def is_peak(self, previous: "Point", n: int) -> Array:
        """On a ridge or a plateau the steps vanish too, but the curvature keeps changing."""
        change = abs(self.curvatures / previous.curvatures - 1).max(axis=0)
        last_step = self.decrement < (LAST_STEP + self.blur) ** 2
        if n > BLOCK:  # then a step is costly, and its effect can be foreseen from the one before
            foreseen = change * np.sqrt(self.decrement / previous.decrement)
            last_step |= (foreseen < FORESEEN_CHANGE) & (self.decrement < NOTICEABLE)
        return last_step & (change < STEADY_CURVATURE)

    def nears_plateau(self, previous: "Point") -> Array:
        """On L - exp(-u) each step divides the decrement by e, and L is one decrement higher."""
        deviation = abs(self.decrement - previous.decrement / np.e)
        is_geometric = deviation < np.minimum(GEOMETRIC * self.decrement, NO_GAIN)
        return is_geometric & (self.decrement < NOTICEABLE)

    def promises_nothing(self) -> Array:
        return self.decrement < NO_GAIN + np.minimum(30 * self.noise, NOTICEABLE)

    def safe_share(self, bounds: Bounds, n: int) -> Array:
        """Shorten a step that is huge in a logarithm, or that promises more than there is."""
        too_long = abs(self.step * bounds.limited).max(axis=0) / LONGEST_STEP
        too_hopeful = self.decrement / (10 * (n + abs(self.value)))
        return 1 / np.maximum(np.maximum(too_long, too_hopeful), 1)


@dataclass
class Climb(Batch):
    """The climbs that are still under way."""

    place: Array  # among the starts
    rows: Array
    held: Array
    best: Point
    trial: Array  # the next θ to try
    share: Array  # of Newton's step, taken to reach the trial
    heading: Array
    idle: Array  # how many steps in a row have gained nothing
    levelling: Array  # how many in a row have shown the height of a plateau ahead
    at_peak: Array

    @classmethod
    def beginning_at(cls, start: Array, rows: Array, held: Array) -> "Climb":
        zero, no_step = np.zeros(len(rows)), np.zeros_like(start)
        nowhere = Point(start, zero - np.inf, zero, no_step, zero + np.inf, no_step + np.nan, zero)
        return cls(
            place=np.arange(len(rows)),
            rows=rows,
            held=np.broadcast_to(held.reshape(len(start), -1), start.shape),
            best=nowhere,
            trial=start,
            share=zero + 1,
            heading=no_step,
            idle=zero,
            levelling=zero,
            at_peak=zero > 0,
        )

    def move_on(self, point: Point, likelihood: Likelihood) -> None:
        """Step on from the point if it is an improvement, and otherwise try a shorter step."""
        better = point.improves_on(self.best)
        whole_step = better & (self.share == 1)
        self.at_peak = whole_step & point.is_peak(self.best, likelihood.n)
        self.levelling = (self.levelling + 1) * (whole_step & point.nears_plateau(self.best))
        speeding_up = better & (point.decrement > 1.5 * self.best.decrement)
        self.best = best = point.where(better, self.best)
        self.heading = np.where(self.idle == 0, best.step, self.heading)  # later ones are rounding
        self.idle = np.where(best.promises_nothing(), self.idle + ~speeding_up, 0)
        self.share = np.where(better, np.minimum(self.share * BACKTRACK, 1), self.share / BACKTRACK)
        bounds = likelihood.family.bounds
        share = self.share * best.safe_share(bounds, likelihood.n)
        self.trial = bounds.move(best.theta, share * best.step)

    @property
    def is_flat(self) -> Array:
        return (self.idle > IDLE_STEPS) | (self.levelling > 1)

    def finished(self, likelihood: Likelihood) -> Array:
        shortest = SHORTEST_AT_EDGE if likelihood.family.corners.margins else SHORTEST
        stuck = (self.share < shortest) | (self.best.value == -np.inf)
        return self.at_peak | self.is_flat | stuck

    def outcome(self, here: Evaluation) -> Maximum:
        best = self.best
        to_plateau = np.where(self.levelling > 1, best.decrement, 0)
        status = np.where(self.is_flat & (best.noise < 1), Status.FLAT, Status.RISING)
        status = np.where(best.value == -np.inf, Status.IMPOSSIBLE, status)
        return Maximum(
            theta=np.where(self.at_peak, self.trial, best.theta),
            value=best.value + np.where(self.at_peak, best.decrement / 2, to_plateau),
            noise=best.noise,
            gradient=here.gradient,
            hessian=here.hessian,
            heading=self.heading,
            status=np.where(self.at_peak, Status.PEAK, status),
        )
