"""Take the logarithm of a density symbolically, in a form that floating point can bear.

A density overflows or underflows long before its logarithm does. So products become sums, gamma
functions become `loggamma`, and a sum of exponentials has its largest exponent taken out.
"""

from collections.abc import Callable
from itertools import count
from math import factorial

import sympy as sp
from sympy.codegen.cfunctions import expm1, log1p

from helpers.inference.formula.functions import (
    DIGITS,
    REWRITTEN,
    TINY,
    Erfc,
    Exp,
    Largest,
    LogErfc,
    LogLowerGamma,
    Side,
    Size,
    Whole,
    check_functions,
)

LOGARITHMS: dict[type, Callable[..., sp.Expr]] = {
    sp.exp: lambda z: steady(z),
    sp.gamma: lambda z: sp.loggamma(steady(z), evaluate=False),
    Erfc: lambda z: LogErfc(steady(z)),
}


def is_explosive(factor: sp.Expr) -> bool:
    """Tell whether a factor is positive, and liable to overflow or underflow."""
    base, exponent = factor.args if factor.is_Pow else (factor, sp.S.One)
    return base.func in LOGARITHMS or not exponent.is_number


def exponent_of(factor: sp.Expr) -> sp.Expr:
    """Return a logarithm that will be exponentiated again, and so must stay finite at 0**k."""
    return log_of(factor).replace(
        sp.log, lambda z: sp.log(z + TINY if z.is_Symbol and z.is_zero is None else z)
    )


def as_exponential(term: sp.Expr) -> tuple[sp.Expr, sp.Expr]:
    """Write a term as c * exp(e), where c may have either sign, and return c and e."""
    explosive, tame = sp.sift(sp.Mul.make_args(term), is_explosive, binary=True)
    return sp.Mul(*tame), sp.Add(*map(exponent_of, explosive))


def is_never_negative(expr: sp.Expr) -> bool:
    terms = map(as_exponential, sp.Add.make_args(expr))
    return bool(expr.is_nonnegative) or all(factor.is_nonnegative for factor, _ in terms)


def as_expm1(total: sp.Expr) -> sp.Expr | None:
    """Recognise c * (exp(e) - 1), whose terms cancel where e is near 0."""
    if total.is_Add and len(total.args) == 2:
        (c, e), (d, f) = sorted(map(as_exponential, total.args), key=lambda pair: pair[1] == 0)
        if c == -d and e != 0 and f == 0:
            return steady(c) * expm1(e, evaluate=False)
    return None


def steady(expr: sp.Expr) -> sp.Expr:
    """Return the same value, with care taken over every logarithm and power inside it."""
    if expr.is_number or not expr.args:
        return expr
    if expr.func is sp.log:
        return log_of(expr.args[0])
    if expr.is_Pow and not expr.exp.is_number:
        return sp.exp(exponent_of(expr))
    if expr.func is sp.Abs:
        return Size(steady(expr.args[0]))
    if (difference := as_expm1(expr)) is not None:
        return difference
    return expr.func(*map(steady, expr.args))


def as_fraction(total: sp.Add) -> sp.Expr | None:
    """Recognise sums such as 1 - 1/(1 + exp(z)), which cancel exactly over one denominator."""
    plain = total.replace(sp.tanh, lambda z: 1 - 2 / (1 + sp.exp(2 * z)))
    if any(power.base.is_Add and power.base.has(sp.exp) for power in plain.atoms(sp.Pow)):
        numerator, denominator = sp.fraction(sp.together(plain))
        if total.has(sp.tanh):
            numerator = sp.expand(numerator, power_exp=False)
        if denominator.has(sp.exp) and not numerator.is_Add:
            return numerator / denominator
    return None


def log_of_sum(total: sp.Add) -> sp.Expr:
    if (fraction := as_fraction(total)) is not None:
        return log_of(fraction)
    terms = [as_exponential(term) for term in total.args]
    exponents = list(dict.fromkeys(exponent for _, exponent in terms))
    if exponents == [0]:
        has_one = sp.S.One in total.args
        return log1p(steady(total - 1), evaluate=False) if has_one else sp.log(steady(total))
    largest = exponents[0]
    for exponent in exponents[1:]:
        largest = Largest(largest, exponent)
    # If the coefficients add up to 0, taking 1 from every exponential changes only the rounding.
    exp = expm1 if sum(c for c, _ in terms) == 0 else Exp
    scaled = (steady(c) * exp(Whole(e) - largest, evaluate=False) for c, e in terms)
    return largest + sp.log(sp.Add(*scaled))


def log_of(expr: sp.Expr) -> sp.Expr:
    """Return log(expr). It evaluates to NaN wherever `expr` is negative."""
    if expr.is_number:
        value = expr.evalf(DIGITS)
        return -sp.oo if value.is_zero else sp.log(value) if value.is_positive else sp.nan
    if expr.func in LOGARITHMS:
        return LOGARITHMS[expr.func](*expr.args)
    if expr.func is sp.Piecewise:
        return sp.Piecewise(*((log_of(piece), where) for piece, where in expr.args))
    if expr.is_Pow:
        unsigned = expr.exp.is_even and not is_never_negative(expr.base)
        return steady(expr.exp) * log_of(sp.Abs(expr.base) if unsigned else expr.base)
    if expr.is_Mul:
        # Two negative factors make a positive one, so those of unknown sign stay together.
        positive, unknown = sp.sift(
            expr.args, lambda factor: bool(factor.is_nonnegative) or is_explosive(factor), True
        )
        rest = sp.Mul(*unknown)
        return sp.Add(*map(log_of, positive), sp.log(steady(rest)) if rest.is_Mul else log_of(rest))
    return log_of_sum(expr) if expr.is_Add else sp.log(steady(expr))


def with_erfc(total: sp.Add) -> sp.Expr:
    """Write 1 + erf(z), or erf(u) - erf(v), with tail areas, which keep their digits when tiny."""
    plain = total.replace(sp.erfc, lambda z: 1 - sp.erf(z))
    parts = [term.as_independent(sp.erf) for term in sp.Add.make_args(plain)]
    if len(parts) == 2 and all(part.func is sp.erf for _, part in parts):
        (c, first), (d, second) = parts
        if (ratio := -d / c) in (1, -1):
            u, v = first.args[0], ratio * second.args[0]
            side = Side(u + v)  # of the two tails, the smaller
            return c * side * Erfc(side * v) - c * side * Erfc(side * u)
    upper = plain.replace(sp.erf, lambda z: 1 - Erfc(z))
    lower = plain.replace(sp.erf, lambda z: Erfc(-z) - 1)
    return min(total, upper, lower, key=lambda form: len(sp.Add.make_args(form)))


def with_lower_gamma(total: sp.Add) -> sp.Expr:
    """Undo SymPy's writing out of lowergamma(n, z), for a whole n, as a sum that cancels."""
    for exponential in total.atoms(sp.exp) if len(total.args) == 2 else ():
        z, constant = -exponential.args[0], total.as_coeff_Add(rational=True)[0]
        shape = next(n for n in count(1) if factorial(n - 1) >= constant)
        if shape > 2 and constant == factorial(shape - 1) and total == sp.lowergamma(shape, z):
            return sp.exp(LogLowerGamma(shape, z))
    return total


def in_few_functions(density: sp.Expr) -> sp.Expr:
    """Rewrite a density with the few functions that the rules above know."""
    check_functions(density)
    density = density.replace(lambda part: part.is_Add and not part.is_number, with_lower_gamma)
    density = density.replace(
        lambda part: part.func in REWRITTEN and not part.is_number,
        lambda call: REWRITTEN[call.func](*call.args),
    )
    density = density.replace(
        lambda part: part.is_Pow and part.base == 0,
        lambda part: sp.Piecewise((1, sp.Eq(part.exp, 0)), (0, True)),
    )
    density = density.replace(
        lambda part: part.is_Add and part.has(sp.erf, sp.erfc) and not part.is_number, with_erfc
    )
    return density.replace(sp.erfc, Erfc)
