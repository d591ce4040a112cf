"""Turn SymPy expressions into a NumPy function that does each piece of arithmetic once.

SymPy's `lambdify` shares equal parts, but would not build x⁴w² from an x²w that it already has,
nor multiply the parameters together before they meet a million values.
"""

import operator
from collections.abc import Callable, Iterable, Sequence
from functools import reduce
from itertools import count
from typing import Any

import numpy as np
import sympy as sp

from helpers.inference.formula.functions import COMPUTED, DIGITS, Flat, Whole
from helpers.inference.formula.logarithm import in_few_functions
from helpers.inference.numerics import BLOCK, Array

HIGHEST_POWER = 12  # that is multiplied out, which is many times faster than NumPy's power
ONES = np.ones(BLOCK)  # a product with these adds up short rows faster than `sum` does
CONDITIONS: dict[type, Callable[..., Any]] = {
    sp.Eq: np.equal,
    sp.Ne: np.not_equal,
    sp.Lt: np.less,
    sp.Le: np.less_equal,
    sp.Gt: np.greater,
    sp.Ge: np.greater_equal,
    sp.Not: np.logical_not,
    sp.And: lambda *parts: reduce(np.logical_and, parts),
    sp.Or: lambda *parts: reduce(np.logical_or, parts),
    sp.Xor: lambda *parts: reduce(np.logical_xor, parts),
    sp.ITE: np.where,
}


def compiled(
    arguments: Sequence[sp.Symbol], expressions: Iterable[sp.Expr], data: Sequence[sp.Symbol] = ()
) -> Callable[..., list]:
    """Return a function of arrays that lists the values. `data` marks the arrays that are long."""
    program = Program(arguments, data)
    return program.function([program.value(sp.sympify(expr)) for expr in expressions])


def compiled_sums(
    parameters: Sequence[sp.Symbol], data: Sequence[sp.Symbol], kernels: Iterable[sp.Expr]
) -> Callable[..., list]:
    """Parameters, a block of data, its weights or None -> each kernel's sum along each row."""
    weights = sp.Dummy()
    program = Program([*parameters, *data, weights], data)
    products = [program.factors(kernel) for kernel in kernels]
    sums = {
        product: program.step(row_sums, program.value(weights), *program.halves(product))
        for product in sorted(products, key=len)
    }
    return program.function([sums[product] for product in products])


def row_sums(weights: Array | None, first: Array, second: Array | None = None) -> Array:
    """A dot product multiplies as it adds."""
    if weights is not None:
        second = weights if second is None else second * weights
    return first @ ONES[: first.shape[1]] if second is None else np.vecdot(first, second)


Product = tuple[str, ...]  # the names of the factors, in order, each as often as it occurs


class Program:
    """A list of steps such as v7 = multiply(v2, v5). Methods return the name of their result."""

    def __init__(self, arguments: Sequence[sp.Symbol], data: Sequence[sp.Symbol]) -> None:
        self.new_names = map("v{}".format, count())
        self.names: dict[sp.Basic, str] = {symbol: next(self.new_names) for symbol in arguments}
        self.arguments, self.long = [*self.names.values()], {self.names[s] for s in data}
        self.steps: dict[tuple, str] = {}
        self.products: dict[Product, str] = {}
        self.constants: dict[str, Any] = {}

    def constant(self, value: Any) -> str:
        self.constants[name := next(self.new_names)] = value
        return name

    def step(self, function: Callable[..., Any], *inputs: str) -> str:
        name = self.steps.setdefault((function, *inputs), next(self.new_names))
        if self.long.intersection(inputs):
            self.long.add(name)
        return name

    def value(self, expr: sp.Basic) -> str:
        if expr not in self.names:
            self.names[expr] = self.translate(expr)
        return self.names[expr]

    def translate(self, expr: sp.Basic) -> str:
        if expr.is_Atom:
            return self.constant(np.array(as_number(expr)))  # NumPy is slower with a float
        if expr.func in (Whole, Flat):
            return self.value(expr.args[0])
        if expr.is_Add:
            return self.total(expr.args)
        if expr.is_Mul or is_low_power(expr):
            return self.product(self.factors(expr))
        if expr.func is sp.Piecewise:
            rest = self.value(sp.nan)
            for piece, where in reversed(expr.args):
                choice = map(self.value, (where, piece))
                rest = self.value(piece) if where is sp.true else self.step(np.where, *choice, rest)
            return rest
        if function := (COMPUTED | CONDITIONS | {sp.Pow: np.power}).get(expr.func):
            return self.step(function, *map(self.value, expr.args))
        return self.value(expr.evalf(DIGITS) if expr.is_number else in_few_functions(expr))

    def total(self, terms: Sequence[sp.Expr]) -> str:
        """Add the short terms first, and subtract where that saves a multiplication by -1."""
        parts = []
        for term in terms:
            is_negated = term.is_Mul and term.args[0] is sp.S.NegativeOne
            name = self.value(sp.Mul(*term.args[1:], evaluate=False) if is_negated else term)
            parts.append((name in self.long, is_negated, name))
        (_, negated, total), *rest = sorted(parts)
        for _, is_negated, name in rest:
            if negated and not is_negated:
                total, negated = self.step(operator.sub, name, total), False
            else:
                join = operator.add if is_negated == negated else operator.sub
                total = self.step(join, total, name)
        return self.step(operator.neg, total) if negated else total

    def factors(self, expr: sp.Expr) -> Product:
        names: list[str] = []
        for factor in sp.Mul.make_args(expr):
            if not is_low_power(factor):
                names.append(self.value(factor))
                continue
            base = self.value(factor.base)
            base = self.step(np.sqrt, base) if factor.exp.q == 2 else base
            base = self.step(np.divide, self.value(sp.S.One), base) if factor.exp < 0 else base
            names += [base] * abs(factor.exp.p)
        return tuple(sorted(names))

    def product(self, factors: Product) -> str:
        if factors not in self.products:
            self.halves(factors)
        return self.products.get(factors, factors[0])

    def halves(self, factors: Product) -> list[str]:
        """Split a product into its short and long factors, or else into products that are known."""
        if len(factors) == 1:
            return list(factors)
        part = tuple(name for name in factors if name not in self.long)
        if len(part) in (0, len(factors)):
            present = set(factors)
            known = [other for other in self.products if present.issuperset(other)]
            parts = [p for p in known if len(p) + len(without(factors, p)) == len(factors) > len(p)]
            part = max(
                parts + [(name,) for name in factors],
                key=lambda p: (without(factors, p) in self.products, len(p)),
            )
        halves = [self.product(part), self.product(without(factors, part))]
        self.products[factors] = self.step(operator.mul, *halves)
        return halves

    def function(self, results: list[str]) -> Callable[..., list]:
        """Write out the steps that are needed. Freeing each array early keeps the rest in cache."""
        needed, lines = {*results, *self.constants}, [f"return [{', '.join(results)}]"]
        for (function, *inputs), name in reversed(self.steps.items()):
            if name in needed:
                lines += [f"del {last_used}" for last_used in set(inputs) - needed]
                lines.append(f"{name} = {self.constant(function)}({', '.join(inputs)})")
                needed.update(inputs)
        body = "".join(f"\n    {line}" for line in reversed(lines))
        exec(f"def function({', '.join(self.arguments)}):{body}", self.constants)
        return self.constants["function"]


def is_low_power(expr: sp.Basic) -> bool:
    is_power = expr.is_Pow and expr.exp.is_Rational
    return is_power and expr.exp.q <= 2 and 0 < abs(expr.exp.p) <= HIGHEST_POWER


def without(factors: Product, part: Product) -> Product:
    rest = list(factors)
    for name in part:
        if name in rest:
            rest.remove(name)
    return tuple(rest)


def as_number(atom: sp.Basic) -> Any:
    if atom in (sp.true, sp.false):
        return bool(atom)
    return 1j if atom is sp.I else np.nan if atom is sp.zoo else float(atom)
