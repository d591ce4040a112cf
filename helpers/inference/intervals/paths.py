"""Take one step along a profile: that of a parameter, or that of a formula."""

from dataclasses import dataclass

import numpy as np

from helpers.inference.intervals.constrained import (
    NARROWEST,
    STIFFNESS,
    Penalty,
    held_maximum,
    penalised_maximum,
)
from helpers.inference.likelihood import Likelihood
from helpers.inference.maximise.maximum import Maximum, Status
from helpers.inference.maximise.safeguards import LONGEST_STEP
from helpers.inference.numerics import UP, Array, Batch, inverse
from helpers.inference.quantity import Quantity

LONGEST_STRIDE = 2 * LONGEST_STEP
STANDING_STILL = 1e-6  # the share of a step's length that counts as no move


@dataclass
class Station(Batch):
    """A point on a profile, from which to step on. Rates are per unit of the working scale."""

    theta: Array
    side: Array  # DOWN towards the lower end, or UP towards the upper one
    direction: Array  # in which the working coordinates move along the profile
    slope: Array  # of the profile


@dataclass
class Step:
    """What a step along a profile found."""

    maximum: Maximum
    station: Station
    length: Array  # how far the quantity went, outwards
    at_limit: Array  # whether it can go no further


class ParameterPath:
    """The profile of parameter j."""

    def __init__(self, likelihood: Likelihood, quantity: Quantity) -> None:
        self.likelihood, self.quantity = likelihood, quantity
        self.bounds, self.j = likelihood.family.bounds, quantity.place
        limited = quantity.is_positive if self.j is None else self.bounds.limited[self.j, 0]
        self.is_logarithmic = bool(limited)

    def limit(self, side: Array) -> Array:
        low, high = self.quantity.limits
        return np.where(side == UP, high, low)

    def station(self, here: Maximum, side: Array) -> Station:
        unit, own = self.bounds.unit(here.theta), self.quantity.involved[:, None]
        covariances = inverse(-here.hessian)[0][self.j] / unit
        direction = covariances / covariances[self.j]
        smooth = here.is_peak & np.isfinite(direction).all(axis=0)
        slope = (here.gradient * unit)[self.j]
        return Station(here.theta, side, np.where(smooth, direction, own), slope)

    def predict(self, station: Station, length: Array) -> Array:
        step = station.side * length * station.direction
        step = np.where(self.bounds.limited, step.clip(-LONGEST_STRIDE, LONGEST_STRIDE), step)
        return self.bounds.move(station.theta, step)

    def step(
        self, station: Station, length: Array, rows: Array, error: Array, thorough: bool = False
    ) -> Step:
        held = self.quantity.involved
        here = held_maximum(self.likelihood, self.predict(station, length), rows, held, thorough)
        reached = self.station(here, station.side)
        # Far out on a plateau is no place to start the next climb, so only parameter j goes there.
        stays = (here.status == Status.FLAT) & ~held[:, None]
        reached.theta = np.where(stays, station.theta, here.theta)
        return Step(
            here, reached, length, self.quantity.value(here.theta) == self.limit(station.side)
        )

    def value_after(self, theta: Array, change: Array) -> Array:
        return self.bounds.reported(self.bounds.move(theta, change))[self.j]


class FormulaPath(ParameterPath):
    """The profile of a formula. A step may fall short of its length, but ends on the profile."""

    def station(self, here: Maximum, side: Array) -> Station:
        gradient = self.quantity(here.theta, 1, working=True).gradient
        covariances = (inverse(-here.hessian)[0] * gradient).sum(axis=1)
        direction = covariances / (covariances * gradient).sum(axis=0)
        direction /= self.bounds.unit(here.theta)
        smooth = here.is_peak & np.isfinite(direction).all(axis=0)
        return Station(here.theta, side, np.where(smooth, direction, 0), np.zeros(len(smooth)))

    def step(
        self, station: Station, length: Array, rows: Array, error: Array, thorough: bool = False
    ) -> Step:
        def position(theta: Array) -> Array:
            return self.quantity(theta, working=True).value

        origin, predicted = position(station.theta), self.predict(station, length)
        goal = origin + station.side * length
        start = np.where(abs(position(predicted) - goal) < length, predicted, station.theta)
        width = np.maximum(length / STIFFNESS, NARROWEST / np.fmax(1 / error, abs(station.slope)))
        penalty = Penalty(target=(goal - station.slope * width**2)[None], width=width[None])
        held = np.zeros(len(start), dtype=bool)
        here, (reached,) = penalised_maximum(
            self.likelihood, start, rows, held, [self.quantity], penalty, thorough
        )
        arrival = self.station(here, station.side)
        arrival.slope = (reached - penalty.target[0]) / width**2
        travelled = station.side * (reached - origin)
        # Pulled that hard and still short, the formula is at the end of its range.
        fell_short = abs(goal - reached) > STIFFNESS / 4 * width
        at_limit = fell_short & (~here.is_peak | (travelled < STANDING_STILL * length))
        arrival.slope[at_limit] = 0
        return Step(here, arrival, travelled, at_limit)

    def value_after(self, theta: Array, change: Array) -> Array:
        value = self.quantity.value(theta)
        if self.quantity.is_positive:
            return value * np.exp(change)
        return value + change


def path_of(likelihood: Likelihood, quantity: Quantity) -> ParameterPath:
    return (FormulaPath if quantity.place is None else ParameterPath)(likelihood, quantity)
