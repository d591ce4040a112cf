"""Where a density is not smooth: its corners, its jumps and the moving ends of its support.

A *switch* is an expression whose change of sign makes a corner or a jump, as x - m does in |x - m|.
A *kink* is a switch that holds a parameter, and so puts corners in the likelihood as well.
A *margin* is how far x lies inside an end of the support that moves with the parameters.
"""

from collections.abc import Callable, Sequence
from functools import cached_property

import numpy as np
import sympy as sp

from helpers.inference.formula.compiling import compiled
from helpers.inference.formula.log_density import derivatives
from helpers.inference.formula.logarithm import steady
from helpers.inference.numerics import EPSILON, Array, stacked


def switches_of(formula: sp.Expr) -> list[sp.Expr]:
    corners = [part.args[0] for part in formula.atoms(sp.Abs)]
    jumps = [part.lhs - part.rhs for part in formula.atoms(sp.Rel)]
    signed = {
        sp.Mul(*(factor for factor in sp.Mul.make_args(switch) if not factor.is_positive))
        for switch in corners + jumps
    }
    return sorted(signed, key=sp.default_sort_key)


class Corners:
    def __init__(
        self, formula: sp.Expr, ends: list[sp.Expr], theta: list[sp.Symbol], data: list[sp.Symbol]
    ) -> None:
        self.ends, self.theta, self.data = ends, theta, data
        self.switches = switches_of(formula)
        self.kinks = [switch for switch in self.switches if switch.has(*theta)]
        self.has_isolated_values = any(part.has(*theta) for part in formula.atoms(sp.Eq, sp.Ne))
        # An end that is computed keeps a little room, so that it holds x however it is rounded.
        x, (low, high) = data[0], ends
        room = [0 if end.is_Symbol else 4 * EPSILON * abs(x) for end in ends]
        inside = [x - low - room[0], high - x - room[1]]
        self.margins = [margin for margin in inside if margin.has(*theta)]
        self.nonsmooth = np.array(
            [any(part.has(p) for part in self.margins + self.kinks) for p in theta], dtype=bool
        )

    @cached_property
    def _places(self) -> list[sp.Expr]:
        x = self.data[0]
        linear = [
            s for s in self.switches if s.has(x) and s.is_polynomial(x) and sp.degree(s, x) == 1
        ]
        return [-s.subs(x, 0) / s.diff(x) for s in linear]

    @cached_property
    def breaks(self) -> Callable[..., list]:
        """Parameters, covariates -> the x at which each linear switch is 0."""
        return compiled([*self.theta, *self.data[1:]], self._places)

    def breaks_inside(self, theta: Array, covariates: Array, low: Array, high: Array) -> Array:
        """Mark, with a row for each break, the ranges that it lies strictly inside."""
        breaks = stacked(self.breaks(*theta, *covariates), low.shape)
        return (low < breaks) & (breaks < high)

    @cached_property
    def break_motions(self) -> list[Callable[..., list]]:
        """For each break: parameters, covariates -> its gradient and its Hessian's triangle."""
        inputs = [*self.theta, *self.data[1:]]
        return [compiled(inputs, derivatives(x, self.theta, 2)[1:]) for x in self._places]

    @cached_property
    def gap_functions(self) -> list[Callable[..., list]]:
        """For each margin and then each kink: parameters, data -> its value and its gradient."""
        return [
            compiled([*self.theta, *self.data], [gap, *(gap.diff(p) for p in self.theta)])
            for gap in map(steady, self.margins + self.kinks)
        ]

    def outermost(
        self, lowest: Array, highest: Array, covariates: Sequence[Array]
    ) -> list[list[Array]]:
        """For each margin, return the columns of the observations for which it can be least."""
        result = []
        for end, x, extreme in zip(self.ends, (lowest, highest), (np.min, np.max), strict=True):
            if end.has(*self.theta) and end.has(*self.data):
                result.append([x, *covariates])
            elif end.has(*self.theta):
                result.append([extreme(x, axis=1, keepdims=True), *(c[:, :1] for c in covariates)])
        return result

    def gaps(self, theta: Array, columns: list[list[Array]]) -> tuple[Array, Array]:
        """Evaluate the first few gap functions, each on its own observations.

        Return the values, with a row for each column of `theta`, and their gradients.
        """
        parts = [
            stacked(function(*theta[:, :, None], *own), own[0].shape)
            for function, own in zip(self.gap_functions, columns, strict=False)
        ]
        joined = np.concatenate(parts, axis=2)
        return joined[0], joined[1:]

    def hold(self, theta: Array, outermost: list[list[Array]]) -> Array:
        """Tell where the support holds every observation."""
        pairs = zip(self.gap_functions, outermost, strict=False)
        margins = [function(*theta[:, :, None], *own)[0] for function, own in pairs]
        return np.hstack(margins).min(axis=1) >= 0

    def least_margin(self, theta: Array, outermost: list[list[Array]]) -> tuple[Array, Array]:
        """Return the least margin of any observation, and its gradient."""
        margins, gradients = self.gaps(theta, outermost)
        points, least = np.arange(len(margins)), margins.argmin(axis=1)
        return margins[points, least], gradients[:, points, least]
