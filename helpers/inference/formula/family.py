"""A model's declaration, validated: its formula, support, parameters and their bounds."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
import sympy as sp

from helpers.errors import ModelError
from helpers.inference.formula.bounds import Bounds, declared_range
from helpers.inference.formula.compiling import compiled
from helpers.inference.formula.corners import Corners
from helpers.inference.formula.log_density import LogDensity
from helpers.inference.formula.logarithm import in_few_functions
from helpers.inference.formula.predictors import Predictors, find_predictors
from helpers.inference.numerics import Array
from helpers.inference.sample import Range


def as_expression(value: Any, role: str, example: str) -> sp.Expr:
    try:
        expression = sp.sympify(value, strict=True)  # strict: text is never run as code
    except sp.SympifyError:
        expression = None
    if not isinstance(expression, sp.Expr) or expression.is_Matrix or expression.has(sp.nan):
        raise ModelError(
            f"{role} must be a SymPy expression or a number, such as {example}, not {value!r}."
        )
    return expression


def as_pair(value: Any, role: str) -> tuple[sp.Expr, sp.Expr]:
    if not isinstance(value, tuple | list) or len(value) != 2:
        raise ModelError(f"{role} must be a pair (low, high), such as (0, sp.oo), not {value!r}.")
    low, high = (
        as_expression(end, f"Each end of {role[0].lower() + role[1:]}", "0 or sp.oo")
        for end in value
    )
    if (high - low).is_extended_positive is False:
        raise ModelError(f"{role} must have its lower end first, not ({low}, {high}).")
    return low, high


def by_name(values: Any, names: Sequence[str], role: str) -> dict[str, Any]:
    """Key a mapping by name, whether the caller used names or symbols."""
    if not hasattr(values, "keys"):
        raise ModelError(f"{role} must be a dictionary from names to values, not {values!r}.")
    named = {str(key): value for key, value in dict(values).items()}
    for name in named.keys() - set(names):
        known = f"It takes {', '.join(names)}." if names else "The model declares none."
        raise ModelError(f"{role} names {name}, which does not belong there. {known}")
    return named


def exactly(value: Any, free: dict[str, sp.Symbol]) -> sp.Expr:
    """Write a fixed value for a formula: 0.1 as 1/10, and a formula in the model's own symbols."""
    if not isinstance(value, sp.Expr):
        return sp.Rational(repr(float(value)))
    for symbol in value.free_symbols:
        if symbol.name not in free:
            raise ModelError(
                f"A fixed value may hold only parameters that stay free, not {symbol}."
            )
    return value.xreplace({symbol: free[symbol.name] for symbol in value.free_symbols})


def stand_in(name: str, positive: Any, nonnegative: Any = None) -> sp.Symbol:
    """Return a real symbol that is safe in generated code, whatever the learner's is called."""
    kind = "positive" if positive else "nonnegative" if nonnegative else "real"
    return sp.Symbol(name, **{kind: True})


@dataclass(frozen=True)
class Declaration:
    """The arguments of `Model`, as they were given."""

    density: Any
    x: sp.Symbol
    support: Any
    bounds: Mapping[Any, Any]
    covariates: tuple[sp.Symbol, ...]
    unused_covariates: list[str] = field(default_factory=list)  # those that `fix` has removed


class Family:
    """What the numerical code needs to know of a model.

    `density`, `x`, `support`, `parameters` and `covariates` are the learner's own. All else is
    written in stand-ins: `theta` for the parameters, and `data` for x followed by the covariates.
    """

    def __init__(self, declaration: Declaration) -> None:
        self.declaration, self.x = declaration, declaration.x
        self.density = as_expression(declaration.density, "The density", "sp.exp(-x / m) / m")
        self.covariates = declaration.covariates
        for symbol in (self.x, *self.covariates):
            if not isinstance(symbol, sp.Symbol):
                raise ModelError(f"{symbol!r} must be a SymPy symbol, made with sp.symbols.")
        self.discrete, self.declared_range = bool(self.x.is_integer), declared_range(self.x)
        support = self.declared_range if declaration.support is None else declaration.support
        self.support = as_pair(support, "The support")
        self.parameters = self._find_parameters()
        self.names = [parameter.name for parameter in self.parameters]
        self.given_bounds = by_name(declaration.bounds, self.names, "bounds")
        self.unsigned = np.array([*map(self._is_unsigned, self.parameters)], dtype=bool)
        self.bounds = self._read_bounds()

        self.theta = [stand_in(f"_p{j}", low >= 0) for j, low in enumerate(self.bounds.low.flat)]
        nonnegative = self.x.is_nonnegative or self.support[0].is_nonnegative
        self.data = [stand_in("_x", self.x.is_positive, nonnegative)] + [
            stand_in(f"_c{j}", c.is_positive, c.is_nonnegative)
            for j, c in enumerate(self.covariates)
        ]
        self.arguments = [*self.theta, *self.data]
        own = (*self.parameters, self.x, *self.covariates)
        renaming = dict(zip(own, self.arguments, strict=True))
        self.formula = in_few_functions(self.density.xreplace(renaming))
        self.log_density = LogDensity(self.formula, self.theta, self.data)
        self.ends = [end.xreplace(renaming) for end in self.support]
        self.moving_ends = [end.has(*self.theta) for end in self.ends]
        self._ends = compiled([*self.theta, *self.data[1:]], self.ends)
        self.corners = Corners(self.formula, self.ends, self.theta, self.data)

    def __reduce__(self) -> tuple:
        return Family, (self.declaration,)  # compiled functions cannot be pickled

    def _find_parameters(self) -> tuple[sp.Symbol, ...]:
        in_support = self.support[0].free_symbols | self.support[1].free_symbols
        symbols = self.density.free_symbols | in_support
        names = [str(symbol) for symbol in symbols | {self.x, *self.covariates}]
        for name in names:
            if names.count(name) > 1:
                raise ModelError(
                    f"Two different symbols are called {name}: they were made with different "
                    "assumptions. Make the symbol once, then write the formula again."
                )
        if self.x in in_support or self.x in self.covariates:
            raise ModelError(f"{self.x} can be neither a covariate nor part of its own support.")
        for covariate in set(self.covariates) - symbols:
            raise ModelError(f"The covariate {covariate} does not appear in the formula.")
        for part in self.density.atoms(sp.Integral, sp.Sum, sp.Product, sp.Derivative, sp.Indexed):
            raise ModelError(f"The density of one observation must be explicit, but holds {part}.")
        return tuple(sorted(symbols - {self.x, *self.covariates}, key=str))

    def _is_unsigned(self, parameter: sp.Symbol) -> bool:
        """Tell whether θ and -θ are both allowed and mean the same, as for σ in σ²."""
        if parameter.name in self.given_bounds or np.isfinite(declared_range(parameter)).any():
            return False
        size = sp.Dummy(positive=True)
        model = sp.Tuple(self.density, *self.support)
        return model.xreplace({parameter: size}) == model.xreplace({parameter: -size})

    def _read_bounds(self) -> Bounds:
        ranges, closed = [], []
        for parameter, unsigned in zip(self.parameters, self.unsigned, strict=True):
            if parameter.name in self.given_bounds:
                pair = as_pair(self.given_bounds[parameter.name], f"The bounds of {parameter}")
                if not all(end.is_number and end.is_extended_real for end in pair):
                    raise ModelError(f"The bounds of {parameter} must be numbers, not {pair}.")
                ranges.append((float(pair[0]), float(pair[1])))
                closed.append(True)
            else:
                ranges.append((0, np.inf) if unsigned else declared_range(parameter))
                closed.append(bool(parameter.is_integer) or parameter.is_zero is not False)
        return Bounds(ranges, closed)

    def declaration_with(self, known: dict[str, Any]) -> Declaration:
        """Declare the model again, with values in place of some parameters."""
        free = {p.name: p for p in self.parameters if p.name not in known}
        values = {p: exactly(known[p.name], free) for p in self.parameters if p.name in known}
        for parameter, value in values.items():
            self._check_within_bounds(parameter, value)
        density, *support = (part.subs(values) for part in (self.density, *self.support))
        if density.has(sp.nan, sp.zoo):
            raise ModelError(
                f"The formula is undefined at {values}. Write that case's own formula."
            )
        left = sp.Tuple(density, *support).free_symbols
        unused = [covariate.name for covariate in self.covariates if covariate not in left]
        return Declaration(
            density=density,
            x=self.x,
            support=support,
            bounds={
                name: ends for name, ends in self.given_bounds.items() if free.get(name) in left
            },
            covariates=tuple(covariate for covariate in self.covariates if covariate in left),
            unused_covariates=self.declaration.unused_covariates + unused,
        )

    def _check_within_bounds(self, parameter: sp.Symbol, value: sp.Expr) -> None:
        """A formula that replaces a parameter must keep to its bounds, by interval arithmetic."""
        ends = zip(self.parameters, self.bounds.low.flat, self.bounds.high.flat, strict=True)
        ranges = {p: sp.AccumBounds(low, high) for p, low, high in ends}
        allowed, reach = ranges[parameter], value.xreplace(ranges)
        if isinstance(reach, sp.AccumBounds) and (
            reach.min < allowed.min or reach.max > allowed.max
        ):
            raise ModelError(
                f"{value} could leave the bounds of {parameter}, which are {float(allowed.min):g} "
                f"and {float(allowed.max):g}. Declare narrower bounds for the parameters in it."
            )

    def support_at(self, theta: Iterable[Any], covariates: Iterable[Any]) -> tuple[Array, Array]:
        """Return the support's ends, kept within what the assumptions on x allow."""
        low, high = self._ends(*theta, *covariates)
        least, most = self.declared_range
        return np.maximum(low, least), np.minimum(high, most)

    def fixed_support(self, covariates: Iterable[Any]) -> Range:
        """Return the support's ends, taking one that moves as far out as it could go."""
        low, high = self._ends(*np.full(len(self.theta), np.nan), *covariates)
        least, most = self.declared_range
        return Range(np.fmax(low, least), np.fmin(high, most))

    @cached_property
    def predictors(self) -> Predictors | None:
        return find_predictors(self.formula, self.theta, self.data)

    @cached_property
    def has_components(self) -> bool:
        """Whether the density is a sum, in which a term with light tails could lie unseen."""
        sums = (factor for factor in sp.Mul.make_args(self.formula) if factor.is_Add)
        return any(part.has(self.data[0]) for total in sums for part in total.atoms(sp.exp))

    @cached_property
    def never_level(self) -> Array:
        """Mark the parameters that move an edge, and in which log f only rises or only falls."""
        if self.corners.kinks:
            return np.zeros(len(self.theta), dtype=bool)
        slopes = [sp.factor_terms(self.log_density.expr.diff(p)) for p in self.theta]
        one_sign = [bool(slope.is_positive or slope.is_negative) for slope in slopes]
        return self.corners.nonsmooth & one_sign

    @cached_property
    def ingredients(self) -> Callable[..., list]:
        """Parameters, covariates -> the largest parts of the model that do not hold x."""

        def parts(expr: sp.Basic) -> Iterable[sp.Basic]:
            if expr.has(self.data[0]) or not isinstance(expr, sp.Expr):
                if expr.is_Add or expr.is_Mul:
                    yield expr.as_independent(self.data[0])[0]
                for argument in expr.args:
                    yield from parts(argument)
            else:
                yield expr

        inputs = [*self.theta, *self.data[1:]]
        found = [*inputs, *parts(sp.Tuple(self.formula, *self.ends))]
        return compiled(inputs, dict.fromkeys(part for part in found if part.has(*inputs)))

    @cached_property
    def plain_density(self) -> Callable[..., list]:
        """The formula as written, for where its logarithm is undefined."""
        return compiled(self.arguments, [self.formula])
