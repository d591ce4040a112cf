"""The log-density and its exact derivatives, compiled for one observation and for a sample."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from itertools import combinations_with_replacement

import numpy as np
import sympy as sp

from helpers.inference.formula.compiling import compiled, compiled_sums
from helpers.inference.formula.functions import Absolute, Size, Whole
from helpers.inference.formula.logarithm import log_of
from helpers.inference.numerics import EPSILON, Array, Evaluation, stacked


def terms_of(expr: sp.Expr, data: Sequence[sp.Symbol]) -> Iterator[tuple[sp.Expr, sp.Expr]]:
    """Split a sum into terms, each a coefficient that is free of data times a kernel."""
    for term in sp.Add.make_args(expr):
        coefficient, kernel = term.as_independent(*data, as_Add=False)
        if kernel.is_Add:
            yield from ((coefficient * c, k) for c, k in terms_of(kernel, data))
        elif coefficient != 0:
            yield coefficient, kernel


def derivatives(expr: sp.Expr, theta: Sequence[sp.Symbol], order: int) -> list[sp.Expr]:
    """List the expression, then its gradient, then the upper triangle of its Hessian."""
    gradient = [expr.diff(p) for p in theta] if order > 0 else []
    pairs = combinations_with_replacement(range(len(theta)), 2) if order > 1 else ()
    return [expr, *gradient, *(gradient[j].diff(theta[k]) for j, k in pairs)]


def magnitude(expr: sp.Expr) -> sp.Expr:
    """Return the size that an expression would have if nothing in it cancelled."""
    if expr.func is sp.Piecewise:
        return sp.Piecewise(*((magnitude(unbracketed(part)), where) for part, where in expr.args))
    return expr.func(*map(magnitude, expr.args)) if expr.is_Add or expr.is_Mul else Absolute(expr)


def unbracketed(expr: sp.Expr) -> sp.Expr:
    return expr.args[0] if expr.func is Whole else expr


def rounding_error(
    terms: Iterable[tuple[sp.Expr, sp.Expr]], summed: Callable[[sp.Expr], sp.Expr] = sp.sympify
) -> sp.Expr:
    """Estimate the error of adding up the terms, which is large if they are large and cancel.

    `summed` replaces a kernel by its sum. A logarithm errs by a rounding however small it is.
    """
    sizes = []
    for coefficient, kernel in terms:
        total = Absolute(summed(magnitude(kernel) if kernel.func is sp.Piecewise else kernel))
        sizes.append(
            Absolute(coefficient) * (total + summed(sp.S.One) * int(kernel.func is sp.log))
        )
    return EPSILON * Whole(sp.Add(*sizes))


def costly_parts(
    expr: sp.Basic, theta: Sequence[sp.Symbol], data: Sequence[sp.Symbol]
) -> Iterator[sp.Expr]:
    """Find the calls and roots that involve the data alone."""
    is_call = isinstance(expr, sp.Function) or (expr.is_Pow and not expr.exp.is_Integer)
    if is_call and expr.has(*data) and not expr.has(*theta):
        yield expr
    else:
        for argument in expr.args:
            yield from costly_parts(argument, theta, data)


@dataclass
class Summation:
    """How to add up a log-density and its derivatives over a sample, doing the least work.

    Only the kernels that hold a parameter are summed at every step of the maximiser. The others
    (sufficient statistics, such as Σx²) are summed once, and so are costly columns such as log x.
    """

    columns: list[Callable[..., list]]  # data -> one costly function of the data
    fixed: Callable[..., list]  # data, columns, weights -> sums of kernels without parameters
    varying: Callable[..., list] | None  # parameters, data, columns, weights -> the other sums
    combine: Callable[..., list]  # parameters, n, both kinds of sum -> rounding error, derivatives


class LogDensity:
    """Compiles what is asked of it, once. `order` is the highest derivative that is wanted."""

    def __init__(self, density: sp.Expr, theta: list[sp.Symbol], data: list[sp.Symbol]) -> None:
        self.theta, self.data = theta, data
        logarithm = log_of(density.replace(self._is_residual, Whole))
        self.terms = [(c, self._bracketed(k)) for c, k in terms_of(logarithm, data)]
        self.expr = sp.Add(*(c * k for c, k in self.terms))
        self.pointwise, self.summation = cache(self._pointwise), cache(self._summation)
        self.along, self._column = cache(self._along), cache(lambda part: compiled(data, [part]))

    def _is_residual(self, expr: sp.Basic) -> bool:
        """Recognise a difference such as x - m, whose two sides may be huge and nearly equal."""
        if not (expr.is_Add and expr.has(*self.data) and expr.is_polynomial(*self.data)):
            return False
        return expr.as_independent(*self.data)[0].has(*self.theta)

    def _bracketed(self, kernel: sp.Expr) -> sp.Expr:
        return kernel.replace(
            lambda e: e.is_Add and e.has(*self.data) and e.has(*self.theta), Whole
        )

    def at(self, theta: Array, columns: Sequence[Array], order: int = 0) -> Evaluation:
        """Evaluate log f at each observation. The parameters and the columns broadcast together."""
        shape = np.broadcast_shapes(theta.shape[1:], *map(np.shape, columns))
        return Evaluation(stacked(self.pointwise(order)(*theta, *columns), shape), len(theta))

    @cached_property
    def alone(self) -> Callable[..., list]:
        """Parameters, data -> log f, without its rounding error."""
        return compiled([*self.theta, *self.data], [self.expr], self.data)

    @cached_property
    def with_slopes(self) -> Callable[..., list]:
        """Parameters, data -> log f, its gradient, and its derivative in x."""
        variables = [*self.theta, self.data[0]]
        return compiled([*self.theta, *self.data], derivatives(self.expr, variables, 1))

    @cached_property
    def constant_noise(self) -> Callable[..., list]:
        """Parameters -> the rounding error of the terms that hold no data, which may be large."""
        return compiled(self.theta, [rounding_error(term for term in self.terms if term[1] == 1)])

    def results(self, order: int) -> list[sp.Expr]:
        """List the rounding error of log f(x), then log f(x) and its derivatives."""
        return [rounding_error(self.terms), *derivatives(self.expr, self.theta, order)]

    def _pointwise(self, order: int) -> Callable[..., list]:
        return compiled([*self.theta, *self.data], self.results(order), self.data)

    def _along(self, end: sp.Expr, order: int) -> Callable[..., list]:
        """Parameters, data, v -> the derivatives of log f at a share v of the way from `end` to x.

        The change of variable is included, so that an integral over v has fixed limits.
        """
        x, share = self.data[0], sp.Symbol("_v", positive=True)
        moved = self.expr.xreplace({x: end + Whole(x - end) * share}) + sp.log(Size(end - x))
        return compiled([*self.theta, *self.data, share], derivatives(moved, self.theta, order)[1:])

    def _summation(self, order: int) -> Summation:
        n = sp.Symbol("_n", positive=True)
        sums: dict[sp.Expr, sp.Symbol] = {sp.S.One: n}

        def summed(term: sp.Expr) -> sp.Expr:
            coefficient, kernel = term.as_independent(*self.data, as_Add=False)
            return coefficient * sums.setdefault(kernel, sp.Symbol(f"_s{len(sums)}"))

        totals = [rounding_error(terms_of(self.expr, self.data), summed)] + [
            sp.Add(*(c * summed(k) for c, k in terms_of(derivative, self.data)))
            for derivative in derivatives(self.expr, self.theta, order)
        ]
        varying, fixed = sp.sift(list(sums)[1:], lambda k: k.has(*self.theta), binary=True)
        costly = {
            part: None for kernel in varying for part in costly_parts(kernel, self.theta, self.data)
        }
        columns = {part: sp.Symbol(f"_k{j}") for j, part in enumerate(costly)}
        inputs = [*self.data, *columns.values()]
        fixed_kernels, varying_kernels = (
            [kernel.xreplace(columns) for kernel in kernels] for kernels in (fixed, varying)
        )
        return Summation(
            columns=[self._column(part) for part in columns],
            fixed=compiled_sums([], inputs, fixed_kernels),
            varying=compiled_sums(self.theta, inputs, varying_kernels) if varying else None,
            combine=compiled([*self.theta, n, *map(summed, fixed + varying)], totals),
        )
