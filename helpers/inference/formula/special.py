"""Special functions in floating point, where SciPy's own overflow, cancel or are slow."""

from collections.abc import Callable
from math import factorial

import numpy as np
from scipy import special

from helpers.inference.numerics import Array

LOG_RANGE = 600  # within exp(±600), a float still has all its digits
FRACTION_DEPTH, SERIES_TERMS = 100, 20  # enough for 15 digits on either side of z = 1
LARGE_ORDER = 50  # from here up, Debye's expansion of a Bessel function has ten digits
HIGHEST_ORDER = 1e6  # of Y, which SciPy reaches one order at a time
DEBYE = [  # the expansion's terms, as polynomials in v² / (v² + z²)
    np.array([-5, 3]) / 24,
    np.array([385, -462, 81]) / 1152,
    np.array([-425425, 765765, -369603, 30375]) / 414720,
    np.array([185910725, -446185740, 349922430, -94121676, 4465125]) / 39813120,
]


def mended(values: Array, wrong: Array, other: Callable[..., Array], *arguments: Array) -> Array:
    """Replace the wrong values, calling the other function only for them."""
    if not np.any(wrong):
        return values
    values, wrong, *columns = np.broadcast_arrays(values, wrong, *arguments)
    values = values.astype(float)
    values[wrong] = other(*(column[wrong].astype(float) for column in columns))
    return values[()]


def larger(first: Array, second: Array) -> Array:
    """Against a single number, NumPy's `clip` is three times as fast as its `maximum`."""
    is_single = np.ndim(first) == 0 and np.ndim(second) > 0
    return second.clip(first, np.inf) if is_single else np.maximum(first, second)


def is_extreme(logarithm: Array) -> Array:
    return ~(np.abs(logarithm) < LOG_RANGE)


def polygamma(order: float, z: Array) -> Array:
    """At order 1, ten times faster than SciPy's: shift z by 6, then use the asymptotic series."""
    if order != 1 or np.any(z <= 0):
        return special.polygamma(order, z) if order else special.psi(z)
    w = 1 / (z + 6)
    series = np.polyval([7 / 6, -691 / 2730, 5 / 66, -1 / 30, 1 / 42, -1 / 30, 1 / 6], w * w)
    return sum(1 / (z + k) ** 2 for k in range(6)) + w * (1 + w * (0.5 + w * series))


def log_lower_gamma(a: Array, z: Array) -> Array:
    def by_series(a: Array, z: Array) -> Array:
        return a * np.log(z) - z + np.log(special.hyp1f1(1, a + 1, z) / a)

    log_share = np.log(special.gammainc(a, z))
    return mended(special.gammaln(a) + log_share, log_share < -LOG_RANGE, by_series, a, z)


def log_upper_gamma(a: Array, z: Array) -> Array:
    log_share = np.log(special.gammaincc(a, z))
    values, lost = special.gammaln(a) + log_share, is_extreme(log_share) & (z < np.inf)
    values = mended(values, lost & (z >= 1), upper_gamma_by_fraction, a, z)
    return mended(values, lost & (z < 1), upper_gamma_by_series, a, z)


def upper_gamma_by_fraction(a: Array, z: Array) -> Array:
    """The logarithm of Legendre's continued fraction."""
    fraction = np.zeros(a.shape)
    for n in range(FRACTION_DEPTH, 0, -1):
        fraction = n * (n - a) / (z + 2 * n + 1 - a - fraction)
    return a * np.log(z) - z - np.log(z + 1 - a - fraction)


def upper_gamma_by_series(a: Array, z: Array) -> Array:
    """For a ≤ 0: integrate from z to 1 term by term, and add the rest. z**a is taken out."""
    log_z = np.log(z)
    total = np.exp(upper_gamma_by_fraction(a, np.ones(a.shape)) - a * log_z)
    for n in range(SERIES_TERMS):
        integral = -log_z * z ** np.minimum(n, -a) * special.exprel(abs(a + n) * log_z)
        total += (-1) ** n / factorial(n) * integral
    return np.where(z == 0, np.inf, a * log_z + np.log(total))


def beta_share(a: Array, b: Array, low: Array, high: Array) -> Array:
    """The regularised incomplete beta function, as a difference of the smaller tail areas."""
    below = special.betainc(a, b, low)
    from_above = special.betainc(b, a, 1 - low) - special.betainc(b, a, 1 - high)
    return np.where(below < 0.5, special.betainc(a, b, high) - below, from_above)


def log_scaled_bessel_i(v: Array, z: Array) -> Array:
    """log |I(v, z)| - z, for z > 0."""

    def in_the_limit(v: Array, z: Array) -> Array:
        near_zero = v * np.log(z / 2) - special.gammaln(v + 1) - z
        return np.where(
            np.hypot(v, z) < LARGE_ORDER, near_zero, debye(v, z, 1) - np.log(2 * np.pi) / 2
        )

    values = np.log(np.abs(special.ive(v, z)))
    is_even_in_order = (v >= 0) | (v % 1 == 0) | (z > v * v)
    return mended(values, is_extreme(values) & is_even_in_order, in_the_limit, np.abs(v), z)


def log_scaled_bessel_k(v: Array, z: Array) -> Array:
    """log K(v, z) + z."""

    def in_the_limit(v: Array, z: Array) -> Array:
        near_zero = special.gammaln(v) - v * np.log(z / 2) - np.log(2) + z
        return np.where(
            np.hypot(v, z) < LARGE_ORDER, near_zero, debye(v, z, -1) + np.log(np.pi / 2) / 2
        )

    values = np.log(special.kve(v, z))
    return mended(values, is_extreme(values), in_the_limit, np.abs(v), z)


def debye(v: Array, z: Array, sign: int) -> Array:
    """The logarithm of Debye's expansion, but for a constant: of I for sign 1, and of K for -1."""
    r = np.hypot(v, z)
    series = sum(np.polyval(u, (v / r) ** 2) * (sign / r) ** k for k, u in enumerate(DEBYE, 1))
    return sign * v * (v / (r + z) - np.arcsinh(v / z)) - np.log(r) / 2 + np.log1p(series)


def bessel_i_sign(v: Array, z: Array) -> Array:
    def computed(v: Array, z: Array) -> Array:
        return np.sign(special.ive(v, z))

    return mended(np.ones(()), ((v < -1) & (v % 1 != 0)) | (z < 0), computed, v, z)


def bessel_y(v: Array, z: Array) -> Array:
    return special.yv(np.where(np.abs(v) < HIGHEST_ORDER, v, np.nan), z)


def lambert_w(z: Array, branch: float = 0) -> Array:
    w = special.lambertw(z, int(branch), tol=1e-15)
    return np.where(w.imag == 0, w.real, np.nan)
