"""The functions that a formula may hold. Each is tested against mpmath; the rest are refused.

A function is either rewritten in terms of others, or computed. Those that overflow are rewritten
as exponentials, so that the log-density never has to form them.
"""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
import sympy as sp
from mpmath.libmp import NoConvergence
from scipy import special as scipy
from sympy.codegen import cfunctions

from helpers.errors import ModelError
from helpers.inference.formula import special
from helpers.inference.numerics import Array

TINY = 1e-150  # stands for 0 under a logarithm, so that 0**b * log(0) comes out as 0
STEP = sp.Rational(1, 256)  # for differences: it balances rounding against truncation, near 1e-9
DIGITS = 20  # of a constant: more than a float holds


class Whole(sp.Function):
    """Brackets that are never multiplied out: x - m keeps the digits that Σx - nm loses."""

    @classmethod
    def eval(cls, z: sp.Expr) -> sp.Expr | None:
        return None if z.is_Add else z

    def fdiff(self, argindex: int = 1) -> sp.Expr:
        return sp.S.One


class Exp(sp.Function):
    """An exponential that stays as it is when squared, so that it is computed only once."""

    def fdiff(self, argindex: int = 1) -> sp.Expr:
        return self


class Flat(sp.Function):
    """A function whose derivative is taken to be 0."""

    def fdiff(self, argindex: int = 1) -> sp.Expr:
        return sp.S.Zero


class Size(sp.Function):
    """The absolute value of a real number, kept above 0 so that it has a logarithm."""

    @classmethod
    def eval(cls, z: sp.Expr) -> sp.Expr | None:
        return abs(z) if z.is_number else None

    def fdiff(self, argindex: int = 1) -> sp.Expr:
        return Sign(self.args[0])


class Absolute(Size):
    """The absolute value itself. SymPy's own would split it into real and imaginary parts."""


class Erfc(sp.Function):
    """SymPy's own would turn erfc(-z) into 2 - erfc(z), which cancels."""

    @classmethod
    def eval(cls, z: sp.Expr) -> sp.Expr | None:
        return sp.erfc(z.evalf(DIGITS), evaluate=False).evalf(DIGITS) if z.is_number else None

    def fdiff(self, argindex: int = 1) -> sp.Expr:
        return -2 / sp.sqrt(sp.pi) * sp.exp(-(self.args[0] ** 2))


class Floor(sp.Function):
    def fdiff(self, argindex: int = 1) -> sp.Expr:
        raise ModelError(
            "A parameter inside floor, ceiling, frac or Mod makes jumps that cannot be followed. "
            "Write the cases with sp.Piecewise."
        )


class Special(sp.Function):
    """A function with a rule for the derivative in its last argument. The others are differenced.

    `scale` gives, for any argument, the distance over which the function changes its shape.
    """

    is_real = True
    rule: Callable[..., sp.Expr] | None = None
    scale: Callable[..., sp.Expr]

    def fdiff(self, argindex: int = 1) -> sp.Expr:
        kind, place = type(self), argindex - 1
        if argindex == len(self.args) and kind.rule:
            return kind.rule(self, *self.args)
        step = Flat(STEP * kind.scale(self.args[place]))

        def rise(steps: int) -> sp.Expr:
            before, here, after = self.args[:place], self.args[place], self.args[argindex:]
            ahead, behind = here + steps * step, here - steps * step
            return kind(*before, ahead, *after) - kind(*before, behind, *after)

        return (8 * rise(1) - rise(2)) / (12 * step)


COMPUTED: dict[type, Callable[..., Array]] = {
    Flat: np.positive,
    Whole: np.positive,
    Exp: np.exp,
    Absolute: np.abs,
    Size: lambda z: np.abs(z) + TINY,
    Erfc: scipy.erfc,
    Floor: np.floor,
    sp.Abs: np.abs,
    sp.exp: np.exp,
    sp.log: np.log,
    cfunctions.expm1: np.expm1,
    cfunctions.log1p: np.log1p,
    sp.sin: np.sin,
    sp.cos: np.cos,
    sp.tan: np.tan,
    sp.cot: lambda z: 1 / np.tan(z),
    sp.asin: np.arcsin,
    sp.acos: np.arccos,
    sp.atan: np.arctan,
    sp.atan2: np.arctan2,
    sp.tanh: np.tanh,
    sp.asinh: np.arcsinh,
    sp.acosh: np.arccosh,
    sp.atanh: np.arctanh,
    sp.erf: scipy.erf,
    sp.erfinv: scipy.erfinv,
    sp.erfcinv: scipy.erfcinv,
    sp.fresnels: lambda z: scipy.fresnel(z)[0],
    sp.fresnelc: lambda z: scipy.fresnel(z)[1],
    sp.gamma: scipy.gamma,
    sp.loggamma: scipy.gammaln,
    sp.polygamma: special.polygamma,
    sp.Ei: scipy.expi,
    sp.Si: lambda z: scipy.sici(z)[0],
    sp.Ci: lambda z: np.where(z < 0, np.nan, scipy.sici(z)[1]),
    sp.LambertW: special.lambert_w,
    sp.airyai: lambda z: scipy.airy(z)[0],
    sp.airyaiprime: lambda z: scipy.airy(z)[1],
    sp.airybi: lambda z: scipy.airy(z)[2],
    sp.airybiprime: lambda z: scipy.airy(z)[3],
}


def define(name: str, numbers: Callable[..., Array], base: type = Special, **parts: Any) -> Any:
    """Make a SymPy function that `numbers` computes."""
    function = type(name, (base,), {"scale": lambda _: sp.S.One} | parts)
    COMPUTED[function] = numbers
    return function


def shape_scale(a: sp.Expr) -> sp.Expr:
    """For a shape that must be positive: a itself near 0, and its square root when it is large."""
    return a / sp.sqrt(1 + a)


def order_scale(v: sp.Expr) -> sp.Expr:
    return sp.sqrt(1 + Size(v))


def bessel_i_ratio(v: sp.Expr, z: sp.Expr) -> sp.Expr:
    signs = 1 if v.is_nonnegative else BesselISign(v + 1, z) * BesselISign(v, z)
    return signs * Exp(LogBesselI(v + 1, z) - LogBesselI(v, z))


Sign = define("Sign", np.sign, Flat)
Side = define("Side", lambda z: np.copysign(1, z), Flat)  # the sign, but never 0
Largest = define("Largest", special.larger, Flat)  # an exponent that is added and taken away again
GammaSign = define("GammaSign", lambda z: np.where(scipy.gammasgn(z) < 0, -1.0, 1.0), Flat)
BesselISign = define("BesselISign", special.bessel_i_sign, Flat)
Sinc = define("Sinc", lambda z: np.sinc(z / np.pi))
Dawson = define("Dawson", scipy.dawsn, rule=lambda f, z: 1 - 2 * z * f)
ErfcHazard = define(
    "ErfcHazard",
    lambda z: 2 / np.sqrt(np.pi) / scipy.erfcx(z),
    rule=lambda f, z: f * Whole(f - 2 * z),
)
LogErfc = define(
    "LogErfc",
    lambda z: scipy.log_ndtr(-np.sqrt(2) * z) + np.log(2),
    rule=lambda _, z: -ErfcHazard(z),
)
LogLowerGamma = define(
    "LogLowerGamma",
    special.log_lower_gamma,
    rule=lambda f, a, z: Exp((a - 1) * sp.log(z) - z - f),
    scale=shape_scale,
)
LogUpperGamma = define(
    "LogUpperGamma",
    special.log_upper_gamma,
    rule=lambda f, a, z: -Exp((a - 1) * sp.log(z) - z - f),
    scale=order_scale,
)
LogBesselI = define(  # of I exp(-z)
    "LogBesselI",
    special.log_scaled_bessel_i,
    rule=lambda f, v, z: v / z + bessel_i_ratio(v, z) - 1,
    scale=lambda v: shape_scale(Size(v + 1) + STEP),
)
LogBesselK = define(  # of K exp(z)
    "LogBesselK",
    special.log_scaled_bessel_k,
    rule=lambda f, v, z: v / z - Exp(f.func(v + 1, z) - f) + 1,
    scale=order_scale,
)
BesselJ, BesselY = (
    define(name, numbers, rule=lambda f, v, z: (f.func(v - 1, z) - f.func(v + 1, z)) / 2)
    for name, numbers in [("BesselJ", scipy.jv), ("BesselY", special.bessel_y)]
)
Zeta = define(  # its pole, at s = 1, is at 0 here
    "Zeta",
    lambda t, a: special.mended(scipy.zeta(t + 1, a), (t < 0) & (a == 1), scipy.zeta, t + 1),
    rule=lambda f, t, a: -(t + 1) * f.func(t + 1, a),
    scale=lambda t: t / (1 + Size(t)),
)


class BetaShare(Special):
    scale = shape_scale

    def fdiff(self, argindex: int = 1) -> sp.Expr:
        if argindex <= 2:
            return super().fdiff(argindex)
        (a, b), end = self.args[:2], self.args[argindex - 1]
        log_beta = sp.loggamma(a) + sp.loggamma(b) - sp.loggamma(a + b)
        return (-1) ** argindex * Exp((a - 1) * sp.log(end) + (b - 1) * sp.log(1 - end) - log_beta)


COMPUTED[BetaShare] = special.beta_share


def gamma(z: sp.Expr) -> sp.Expr:
    """Its logarithm is that of its size, so where it may be negative its sign is kept apart."""
    if z.is_number or z.is_nonnegative:
        return sp.gamma(z, evaluate=not z.is_number)  # or SymPy would work out a million factorial
    return GammaSign(z) * sp.exp(sp.loggamma(z))


def beta(a: sp.Expr, b: sp.Expr) -> sp.Expr:
    return gamma(a) * gamma(b) / gamma(a + b)


def bessel_i(v: sp.Expr, z: sp.Expr) -> sp.Expr:
    size = (z if z.is_nonnegative else Side(z) * z) + TINY
    is_positive = v.is_even or (z.is_nonnegative and (v + 1).is_nonnegative)
    return (1 if is_positive else BesselISign(v, z)) * sp.exp(LogBesselI(v, size) + size)


def exponential_integral(v: sp.Expr, z: sp.Expr) -> sp.Expr:
    return sp.exp((v - 1) * sp.log(z + TINY) + LogUpperGamma(1 - v, z + TINY))


def by_sympy(function: type, target: type) -> Callable[..., sp.Expr]:
    return lambda *arguments: function(*arguments).rewrite([function], target, piecewise=False)


REWRITTEN: dict[type, Callable[..., sp.Expr]] = {
    **{f: by_sympy(f, sp.exp) for f in (sp.cosh, sp.sinh, sp.sech, sp.csch)},
    **{
        f: by_sympy(f, sp.Piecewise)
        for f in (sp.Max, sp.Min, sp.Heaviside, sp.sign, sp.KroneckerDelta)
    },
    sp.floor: Floor,
    sp.ceiling: lambda z: -Floor(-z),
    sp.frac: lambda z: z - Floor(z),
    sp.Mod: lambda z, period: z - period * Floor(z / period),
    sp.sec: lambda z: 1 / sp.cos(z),
    sp.csc: lambda z: 1 / sp.sin(z),
    sp.coth: lambda z: 1 / sp.tanh(z),
    sp.sinc: Sinc,
    sp.acot: lambda z: sp.atan(1 / z),
    sp.asec: lambda z: sp.acos(1 / z),
    sp.acsc: lambda z: sp.asin(1 / z),
    sp.acoth: lambda z: sp.atanh(1 / z),
    sp.asech: lambda z: sp.acosh(1 / z),
    sp.acsch: lambda z: sp.asinh(1 / z),
    cfunctions.log2: lambda z: sp.log(z, 2),
    cfunctions.log10: lambda z: sp.log(z, 10),
    sp.erfc: sp.erfc,  # logarithm.py chooses its form, with the sum that it stands in
    sp.erf2: lambda low, high: sp.erf(high) - sp.erf(low),
    sp.erfi: lambda z: 2 / sp.sqrt(sp.pi) * sp.exp(z**2) * Dawson(z),
    sp.gamma: gamma,
    sp.factorial: lambda n: gamma(n + 1),
    sp.binomial: lambda n, k: gamma(n + 1) / (gamma(k + 1) * gamma(n - k + 1)),
    sp.rf: lambda z, k: gamma(z + k) / gamma(z),
    sp.ff: lambda z, k: gamma(z + 1) / gamma(z - k + 1),
    sp.beta: beta,
    sp.harmonic: lambda n, s=1: (
        sp.digamma(n + 1) + sp.EulerGamma if s == 1 else Zeta(s - 1, 1) - Zeta(s - 1, n + 1)
    ),
    sp.zeta: lambda s, a=1: Zeta(s - 1, a),
    sp.lowergamma: lambda a, z: sp.exp(LogLowerGamma(a, z)),
    sp.uppergamma: lambda a, z: sp.exp(LogUpperGamma(a, z)),
    sp.expint: exponential_integral,
    sp.Ei: lambda z: -exponential_integral(sp.S.One, -z) if z.is_nonpositive else sp.Ei(z),
    sp.betainc: lambda a, b, low, high: beta(a, b) * BetaShare(a, b, low, high),
    sp.betainc_regularized: BetaShare,
    sp.besseli: bessel_i,
    sp.besselk: lambda v, z: sp.exp(LogBesselK(v, z) - z),
    sp.besselj: BesselJ,
    sp.bessely: BesselY,
}
# These are computed wherever they are real, so a failure is never theirs.
ELEMENTARY = (
    sp.exp,
    sp.log,
    sp.Abs,
    sp.Max,
    sp.Piecewise,
    sp.gamma,
    sp.factorial,
    sp.binomial,
    sp.beta,
)
NEGLIGIBLE = 1e-9  # a density that may be taken for 0
MODERATE = 1e6  # beyond this, SymPy may take minutes over one value


def calls_in(expr: sp.Expr) -> list[sp.Expr]:
    """List the calls that hold a symbol. A constant is left to SymPy, whatever its function."""
    calls = expr.atoms(sp.Function, sp.Max, sp.Min)
    calls = {call for call in calls if isinstance(call, sp.Expr) and call.free_symbols}
    return sorted(calls, key=sp.default_sort_key)


def check_functions(expr: sp.Expr) -> None:
    """Refuse, by name, a function that is in neither table, or is used as SciPy does not allow."""

    def refuse(what: str) -> None:
        raise ModelError(
            f"The formula uses {what}, which cannot be evaluated here. "
            "Try writing it with other functions."
        )

    for call in calls_in(expr):
        if call.func not in {*COMPUTED, *REWRITTEN, sp.Piecewise}:
            refuse(call.func.__name__)
        if call.func is sp.polygamma and not (call.args[0].is_Integer and call.args[0] >= 0):
            refuse("polygamma of an order other than 0, 1, 2, ...")
        if call.func is sp.LambertW and call.args[1:] not in [(), (-1,)]:
            refuse("LambertW on a branch other than 0 or -1")
    if any(power.exp.free_symbols and power.base.is_negative for power in expr.atoms(sp.Pow)):
        refuse("a varying power of a negative number")


def check_computed(expr: sp.Expr, point: Mapping[sp.Symbol, float]) -> None:
    """SciPy has found no value at this point. If there is one, say which function is to blame."""
    names = {call.func.__name__ for call in calls_in(expr) if call.func not in ELEMENTARY}
    if not names or not all(abs(value) < MODERATE for value in point.values()):
        return
    try:
        exact = expr.xreplace({s: sp.Float(v, DIGITS) for s, v in point.items()}).evalf(DIGITS)
    except (ValueError, TypeError, ArithmeticError, NoConvergence):
        return  # it has no value for SymPy either
    if exact.is_Float and abs(exact) > NEGLIGIBLE:
        where = ", ".join(f"{symbol} = {value:.6g}" for symbol, value in point.items())
        raise ModelError(
            f"At {where}, the formula needs {' or '.join(sorted(names))} where SciPy cannot "
            "evaluate it. Rule that out with positive=True or bounds=, or use other functions."
        )
