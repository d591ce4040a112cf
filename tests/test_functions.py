"""Every function that a formula may hold, against mpmath, with two derivatives in each argument."""

from itertools import combinations_with_replacement

import mpmath
import numpy as np
import pytest
import sympy as sp
from models import normal
from scipy import optimize, stats
from sympy.codegen import cfunctions

from helpers import Model, ModelError
from helpers.inference.formula.compiling import compiled
from helpers.inference.formula.functions import COMPUTED, REWRITTEN
from helpers.inference.formula.log_density import derivatives
from helpers.inference.formula.logarithm import in_few_functions, log_of, steady

a, b, c, z = sp.symbols("a b c z", real=True)
k, s, x = sp.symbols("k s x", positive=True)
n = sp.Symbol("n", integer=True, nonnegative=True)
ANY, UNIT, BEYOND_ONE = [-7.3, -0.4, 0.01, 2.2, 30.5], [-0.97, 0.02, 0.6], [-40, -1.1, 1.02, 9]
FAR, POSITIVE = [*ANY, -900, 900], [1e-4, 0.7, 12, 500]
GAMMAS = [(0.003, 0.2), (2.5, 1e-8), (2.5, 4), (113, 100), (500, 3), (4e3, 4.1e3), (3.3, 900)]
BESSELS = [(0, 1e-6), (0.3, 2), (-0.6, 0.1), (-2.4, 7), (2.5, 4e3), (400, 3), (20, 1e-20)]
BETAS = [(2, 3.5, 0.1, 0.6), (0.02, 0.5, 0.01, 0.3), (200, 300, 0.38, 0.5), (2, 60, 0.7, 0.9)]
# Each call, and the values to try for its symbols, in alphabetical order.
CALLS = {
    **{f(z): ANY for f in (sp.sin, sp.cos, sp.tan, sp.cot, sp.sec, sp.csc, sp.sinc, sp.erf)},
    **{f(z): ANY for f in (sp.Si, sp.fresnels, sp.fresnelc, sp.Ei)},
    **{f(z): ANY for f in (sp.airyai, sp.airybi, sp.airyaiprime, sp.airybiprime)},
    **{f(z): ANY for f in (cfunctions.expm1, sp.harmonic, sp.digamma, sp.trigamma)},
    **{f(z): FAR for f in (sp.exp, sp.Abs, sp.atan, sp.acot, sp.asinh, sp.acsch, sp.erfc, sp.erfi)},
    **{f(z): FAR for f in (sp.cosh, sp.tanh, sp.coth, sp.sech)},
    **{f(z): [*ANY, 900] for f in (sp.sinh, sp.csch)},
    1 - sp.tanh(z) ** 2: ANY,
    1 + sp.tanh(z) / 2: FAR,
    **{f(z): UNIT for f in (sp.asin, sp.acos, sp.atanh, sp.erfinv, cfunctions.log1p)},
    **{f(z): BEYOND_ONE for f in (sp.asec, sp.acsc, sp.acoth)},
    **{f(z): POSITIVE for f in (sp.log, cfunctions.log2, cfunctions.log10, sp.loggamma, sp.Ci)},
    **{f(z): [*ANY, -1.5, 1e4] for f in (sp.gamma, sp.factorial)},
    **{f(a, z): [(-1.5, 0.3), (2, -4)] for f in (sp.atan2, sp.Max, sp.Min, sp.erf2)},
    **{
        f(a, z): [(7.5, 2.2), (900, 400), (-0.4, 3.1)] for f in (sp.binomial, sp.rf, sp.ff, sp.beta)
    },
    **{f(a, z): [(0.3, 2), (-2.4, 7), (12.2, 5), (1.5, 300)] for f in (sp.besselj, sp.bessely)},
    **{f(a, b, c, z): BETAS for f in (sp.betainc, sp.betainc_regularized)},
    sp.acosh(z): [1.01, 300],
    sp.asech(z): [0.01, 0.9],
    sp.erfcinv(z): [1e-8, 0.3, 1.9],
    sp.Ei(-x): [1e-5, 3, 900],
    sp.polygamma(3, z): [-1.3, *POSITIVE],
    sp.LambertW(z): [-0.36, *POSITIVE],
    sp.LambertW(z, -1): [-0.36, -1e-5],
    sp.zeta(z): [-2.5, 0.5, 1.001, 2.2, 30],
    sp.zeta(a, z): [(1.001, 0.2), (2.5, 7), (12, 300)],
    sp.harmonic(a, z): [(50, 1.2), (7, 3)],
    sp.lowergamma(a, z): GAMMAS,
    sp.lowergamma(12, z): POSITIVE,  # which SymPy writes out
    sp.uppergamma(a, z): [*GAMMAS, (0, 0.5), (-0.5, 1e-6), (-2, 0.99), (-3.7, 1.01), (-150, 0.001)],
    sp.expint(a, z): [(0.3, 2), (1, 0.01), (2.5, 0.4), (-4.2, 3), (60, 900)],
    sp.besseli(a, z): [*BESSELS, (-1.5, 0.2), (55, 1e-4)],
    sp.besseli(0, z): [*FAR, 0, 1e10],
    sp.besseli(-3, z): ANY,
    sp.besselk(a, z): [*BESSELS, (-300, 0.5), (55, 1e-4), (1.5, 1e10)],
}
STEPS = [
    sp.sign(z),
    sp.Heaviside(z),
    sp.floor(z),
    sp.ceiling(z),
    sp.frac(z),
    sp.Mod(z, 3),
    sp.KroneckerDelta(z, 2),
]
IN_MPMATH = {
    "betainc_regularized": lambda *arguments: mpmath.betainc(*arguments, regularized=True),
    "erfcinv": lambda z: mpmath.erfinv(1 - z),
    "erf2": lambda low, high: mpmath.erf(high) - mpmath.erf(low),
    "airyaiprime": lambda z: mpmath.airyai(z, 1),
    "airybiprime": lambda z: mpmath.airybi(z, 1),
    "harmonic": lambda n, s=None: (
        mpmath.zeta(s) - mpmath.zeta(s, n + 1) if s else mpmath.harmonic(n)
    ),
    "RisingFactorial": mpmath.rf,
    "FallingFactorial": mpmath.ff,
}


def by_mpmath(function, point):
    """The value, the gradient and the upper triangle of the Hessian."""
    places = range(len(point))
    wanted = [(), *((j,) for j in places), *combinations_with_replacement(places, 2)]
    orders = [[chosen.count(j) for j in places] for chosen in wanted]
    return [float(mpmath.re(mpmath.diff(function, point, order))) for order in orders]


def test_no_accepted_function_goes_untested():
    accepted = {f for f in [*COMPUTED, *REWRITTEN] if f.__module__.startswith("sympy.functions")}
    assert accepted <= {call.func for call in [*CALLS, *STEPS]}


@pytest.mark.parametrize("call", CALLS, ids=str)
@np.errstate(all="ignore")
@mpmath.workdps(45)
def test_a_function_in_a_log_density(call):
    symbols = sorted(call.free_symbols, key=str)
    exact = sp.lambdify(symbols, call, [IN_MPMATH, "mpmath"])
    # Dividing by the function shows up missing brackets, and the sign that its logarithm needs.
    logarithms = {
        sign: compiled(symbols, derivatives(log_of(in_few_functions(sign / call)), symbols, 2))
        for sign in (3, -3)
    }
    plain = compiled(symbols, [steady(in_few_functions(2 - 5 * call**2 + call**3))])
    for point in CALLS[call]:
        point = np.atleast_1d(point).astype(float)
        if (value := mpmath.re(exact(*map(mpmath.mpf, point)))) == 0:
            continue
        sign = 3 if value > 0 else -3
        expected = by_mpmath(lambda *at, sign=sign: mpmath.log(sign / exact(*at)), point.tolist())
        found = np.hstack(logarithms[sign](*point[:, None]))
        assert found[0] == pytest.approx(expected[0], rel=1e-10, abs=1e-10), point
        assert found[1:] == pytest.approx(expected[1:], rel=1e-5, abs=1e-7), point
        if 1e-100 < abs(value) < 1e100:
            assert plain(*point)[0] == pytest.approx(float(2 - 5 * value**2 + value**3), 1e-9)


@pytest.mark.parametrize("call", STEPS, ids=str)
def test_a_step_function(call):
    formula, points = 1 - 2 / (5 + 3 * call) ** 2, [-7.25, -3, 0, 2, 4.5]
    expected = [float(formula.subs(z, sp.Rational(point))) for point in points]
    assert compiled([z], [in_few_functions(formula)])(np.array(points))[0] == pytest.approx(
        expected
    )


@pytest.mark.parametrize(
    ("part", "name"),
    [
        (sp.polylog(k, s), "polylog"),
        (sp.hyper([k], [2], s), "hyper"),
        (sp.yn(k, s), "yn"),
        (sp.laguerre(k, s), "laguerre"),
        (sp.Function("g")(s), "g"),
        (sp.polygamma(k, s), "polygamma"),
        (sp.LambertW(s, 2), "LambertW"),
        ((-1) ** k, "a varying power"),
    ],
    ids=str,
)
def test_other_functions_are_refused_by_name(part, name):
    with pytest.raises(ModelError, match=f"uses {name}"):
        Model(sp.exp(-x * part) * part, x)


def test_a_density_beyond_scipys_reach_is_not_called_no_density():
    with pytest.raises(ModelError, match="needs zeta where SciPy cannot"):
        Model((n + 0.5) ** -k / (sp.zeta(k, 0.5) - sp.zeta(k, 50.5)), n, support=(0, 49))


def test_a_constant_may_use_any_function():
    rate = sp.polylog(3, sp.Rational(1, 3)) * sp.besseli(0, 2) / (1 - sp.erf(1))
    assert Model(rate * sp.exp(-rate * x), x).at().mean() == pytest.approx(1 / float(rate))


def test_steps_may_hold_the_data_but_no_parameter():
    stairs = Model((1 - sp.exp(-s)) * sp.exp(-s * sp.floor(x)), x, support=(0, sp.oo))
    assert stairs.fit([0.5, 1.2, 4.9]).estimate["s"] == pytest.approx(np.log(1 + 3 / 5))
    wrapped = Model(2 * sp.frac(x + s), x, support=(0, 1))
    with pytest.raises(ModelError, match="frac"):
        wrapped.fit([0.1, 0.5, 0.7])


@pytest.mark.parametrize("shape", [113, 900])
def test_a_truncated_gamma_of_large_shape(shape):
    density = x ** (k - 1) * sp.exp(-x / s) / (s**k * sp.lowergamma(k, 10 / s))
    data = stats.gamma(shape, scale=9.5 / shape).rvs(300, random_state=1)
    data = data[data < 10]

    def log_likelihood(shape, mean):
        law = stats.gamma(shape, scale=mean / shape)
        return np.sum(law.logpdf(data) - law.logcdf(10))

    best = optimize.minimize(lambda at: -log_likelihood(*at), [shape, 9.5], method="Nelder-Mead")
    fit = Model(density, x, support=(0, 10)).fit(data)
    assert fit.estimate["k"] == pytest.approx(best.x[0], rel=1e-4)


def test_a_power_law_with_a_cutoff():
    model = Model(x**-k * sp.exp(-s * x) / sp.expint(k, s), x, support=(1, sp.oo))
    expected = mpmath.expint(1.5, 0.1) / mpmath.expint(2.5, 0.1)
    assert model.at(k=2.5, s=0.1).mean() == pytest.approx(float(expected))


def test_a_question_to_a_fit_uses_the_same_functions():
    fit = normal.fit([1.0, 2.5, 2.9, 4.4])
    m, s = normal.parameters
    chance = (1 + sp.erf((4 - m) / s / sp.sqrt(2))) / 2
    law = stats.norm(fit.estimate["m"], fit.estimate["s"])
    assert fit.estimate[chance] == pytest.approx(law.cdf(4))
    assert fit.estimate[sp.sqrt(2) * sp.erfinv(1 / m)] == pytest.approx(
        stats.norm.ppf(0.5 + 0.5 / 2.7)
    )
    quantile = m + s * sp.sqrt(2) * sp.erfinv(sp.Rational(9, 10))
    assert fit.estimate[quantile] == pytest.approx(law.ppf(0.95))
    with pytest.raises(ModelError, match="uses polylog"):
        fit.estimate[sp.polylog(3, 1 / m)]
    with pytest.raises(ModelError, match="needs zeta"):
        fit.estimate[sp.zeta(1 / m, s)]
