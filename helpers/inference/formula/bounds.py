"""The range of each parameter, and working coordinates in which no step can leave it.

The working coordinate is log(θ - low) - log(high - θ), leaving out an infinite end: the logarithm
of a positive parameter, the logit of a probability. An unbounded parameter is its own coordinate.
"""

from collections.abc import Sequence

import numpy as np
import sympy as sp

from helpers.inference.numerics import Array

INSIDE = 1e-40  # how far from a bound at 0 a formula is evaluated


def declared_range(symbol: sp.Symbol) -> tuple[float, float]:
    """Return the ends of the range that a symbol's assumptions give it."""
    nearest = 1 if symbol.is_integer and symbol.is_nonzero else 0
    return (
        nearest if symbol.is_nonnegative else -np.inf,
        -nearest if symbol.is_nonpositive else np.inf,
    )


class Bounds:
    """Bounds as columns, to act on arrays with one parameter a row and one point a column."""

    def __init__(self, ranges: Sequence[tuple[float, float]], closed: Sequence[bool]) -> None:
        ends: Array = np.array(ranges, dtype=float).reshape(-1, 2)
        self.low, self.high = ends[:, :1], ends[:, 1:]
        self.closed = np.array(closed, dtype=bool)[:, None]
        self.limited = np.isfinite(self.low) | np.isfinite(self.high)
        self._unlimited = 1.0 - self.limited
        # A formula is evaluated just inside a bound, since 0 * log(0) is NaN on it.
        self.inner_low = np.maximum(np.nextafter(self.low, np.inf), self.low + INSIDE)
        self.inner_high = np.minimum(np.nextafter(self.high, -np.inf), self.high - INSIDE)

    def contain(self, theta: Array) -> Array:
        on_bound = (theta == self.low) | (theta == self.high)
        return (
            np.isfinite(theta)
            & (self.low <= theta)
            & (theta <= self.high)
            & (self.closed | ~on_bound)
        )

    def nudged(self, theta: Array) -> Array:
        """Move values that are on a bound just inside it."""
        theta = np.where(theta <= self.low, self.inner_low, theta)
        return np.where(theta >= self.high, self.inner_high, theta)

    def reported(self, theta: Array) -> Array:
        """Undo `nudged`."""
        theta = np.where(theta == self.inner_low, self.low, theta)
        return np.where(theta == self.inner_high, self.high, theta)

    def reached(self, theta: Array) -> Array:
        """Mark the values that stand for a bound."""
        return self.reported(theta) != theta

    def ahead(self, heading: Array) -> Array:
        """Return the bound that each parameter is heading for."""
        return np.where(heading < 0, self.low, self.high)

    def unit(self, theta: Array) -> Array:
        """Return the change in θ that a small unit step in its working coordinate makes."""
        return 1 / (1 / (theta - self.low) + 1 / (self.high - theta) + self._unlimited)

    def in_working_coordinates(
        self, theta: Array, score: Array, information: Array, held: Array
    ) -> tuple[Array, Array]:
        """Apply the chain rule. A held parameter gets a score of 0, so that no step moves it."""
        unit = self.unit(theta)
        bend = unit * (1 / (theta - self.low) - 1 / (self.high - theta))
        score, information = unit * score, unit[:, None] * unit * information
        for j, correction in enumerate(bend * score):
            information[j, j] -= correction
        if held.any():
            score = np.where(held, 0, score)
            information = np.where(
                held[:, None] | held, np.eye(len(theta))[:, :, None], information
            )
        return score, information

    def move(self, theta: Array, step: Array) -> Array:
        """Take a step in the working coordinates. Adding to θ keeps all of its digits."""
        change = np.expm1(step) / (np.exp(step) / (self.high - theta) + 1 / (theta - self.low))
        return self.nudged(theta + np.where(self.limited, change, step))
