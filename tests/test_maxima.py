"""Edges, corners, bounds, rival maxima and covariates: the right answer or a plain refusal."""

import numpy as np
import pytest
import sympy as sp
from families import family
from models import (
    a,
    b,
    b0,
    b1,
    bell,
    coin,
    count,
    exposure,
    k,
    laplace,
    line,
    m,
    normal,
    p,
    poisson,
    rate,
    s,
    t,
    theta,
    uniform,
    x,
    y,
)
from scipy import optimize, special, stats

from helpers import EstimationError, Model

DATA = np.array([0.8, 1.3, 1.9, 2.2, 2.9, 3.4, 4.1, 5.6])
chance = 1 / (1 + sp.exp(-(b0 + b1 * t)))
logistic = Model(chance**count * (1 - chance) ** (1 - count), count, support=(0, 1), covariates=[t])


@pytest.mark.parametrize(
    ("density", "support", "expected"),
    [
        (1 / (b - a), (a, b), {"a": 0.8, "b": 5.6}),
        (sp.exp(-(y - m) / s) / s, (m, sp.oo), {"m": 0.8, "s": DATA.mean() - 0.8}),
        (k * s**k / y ** (k + 1), (s, sp.oo), {"s": 0.8, "k": 1 / np.log(DATA / 0.8).mean()}),
        (1 / (9 * s), (s, 10 * s), {"s": 0.56}),
        (sp.Piecewise((1 / s, y <= s), (0, True)), (0, sp.oo), {"s": 5.6}),
        (sp.Heaviside(y - m, 1) * sp.exp(m - y), None, {"m": 0.8}),
    ],
)
def test_a_maximum_on_an_edge(density, support, expected):
    fit = Model(density, y, support=support).fit(DATA)
    assert fit.estimate == pytest.approx(expected, rel=1e-9)
    for method in ("wald", "profile", "bootstrap"):
        with pytest.raises(EstimationError, match="edge"):
            fit.interval(next(iter(expected)), method=method)
    assert "edge" in repr(fit)


def test_an_edge_is_met_exactly():
    data = uniform.at(theta=3).sample((200, 10), rng=1)
    assert (uniform.fit_many(data).estimate["theta"] == data.max(axis=1)).all()


def test_a_window_that_can_slide_has_no_unique_maximum():
    with pytest.raises(EstimationError, match="no unique maximum.* m"):
        Model(sp.Rational(1, 10), y, support=(m - 5, m + 5)).fit(DATA)


def test_an_even_sample_has_a_flat_top():
    fit = laplace.fit(DATA)
    assert 2.2 <= fit.estimate["m"] <= 2.9
    assert fit.estimate["s"] == pytest.approx(abs(DATA - 2.5).mean())
    with pytest.raises(EstimationError, match="corner"):
        _ = fit.standard_error


@pytest.mark.parametrize("seed", range(4))
def test_least_absolute_deviations_match_a_linear_programme(seed):
    rng, slopes, inputs = (
        np.random.default_rng(seed),
        sp.symbols("c:3", real=True),
        sp.symbols("t:3", real=True),
    )
    residual = y - b0 - sum(c * u for c, u in zip(slopes, inputs, strict=True))
    model = Model(sp.exp(-abs(residual) / s) / (2 * s), y, covariates=inputs)
    design = np.c_[np.ones(40), rng.normal([2000, 0, 5], [10, 1e-3, 1], (40, 3))]
    data = design @ [3, 0.5, 900, -2] + rng.laplace(size=40)
    least = optimize.linprog(
        [0] * 4 + [1] * 80,
        A_eq=np.c_[design, np.eye(40), -np.eye(40)],
        b_eq=data,
        bounds=[(None, None)] * 4 + [(0, None)] * 80,
    ).fun
    fit = model.fit(data, covariates=dict(zip(inputs, design.T[1:], strict=True)))
    assert fit.estimate["s"] == pytest.approx(least / 40, rel=1e-8)


@pytest.mark.parametrize("n", [5, 20, 150])
def test_the_best_of_many_corners(n):
    density = sp.Piecewise((2 * x / p, x < p), (2 * (1 - x) / (1 - p), True))
    data = np.random.default_rng(n).triangular(0, 0.4, 1, (12, n))
    fits = Model(density, x, support=(0, 1), bounds={p: (0, 1)}).fit_many(data)
    best = [stats.triang.logpdf(row, np.r_[0, row, 1][:, None]).sum(axis=1).max() for row in data]
    assert fits.log_likelihood == pytest.approx(best, abs=1e-8)


@pytest.mark.parametrize("n", [3, 5, 7, 12])
def test_the_best_of_rival_peaks(n):
    data = np.random.default_rng(n).standard_cauchy((300, n))
    fits = Model(1 / (sp.pi * (1 + (y - m) ** 2)), y).fit_many(data)
    grid = (data[:, :, None] + np.linspace(-1, 1, 101)).reshape(300, -1, 1)
    best = stats.cauchy.logpdf(data[:, None] - grid).sum(axis=2).max(axis=1)
    assert (fits.log_likelihood >= best - 1e-9).all()


def test_a_mode_that_meets_the_edge_is_not_a_pole():
    law = family("triang")
    data = law.scipy(law.truth()).rvs(40, random_state=41)
    best = optimize.minimize_scalar(
        lambda w: -stats.triang.logpdf(data, 0, data.min(), w).sum(), bounds=(np.ptp(data), 3)
    )
    assert law.model.fit(data).log_likelihood == pytest.approx(-best.fun, abs=1e-6)


def test_a_spike_is_never_the_answer():
    mixture = Model(p * bell(a, s) + (1 - p) * bell(b, k), y, bounds={p: (0, 1)})
    data = np.random.default_rng(2).normal([0] * 40 + [6] * 20, 1)
    for start in (None, {"p": 0.02, "a": data[0], "s": 1e-6, "b": 2, "k": 3}):
        estimate = mixture.fit(data, start=start).estimate
        assert sorted([estimate["a"], estimate["b"]]) == pytest.approx(
            [data[:40].mean(), data[40:].mean()], abs=0.1
        )


def test_start_chooses_among_local_maxima():
    model = Model(1 / (sp.pi * (1 + (y - m) ** 2)), y)
    assert model.fit([-10, 10, 10.5]).estimate["m"] > 9
    assert model.fit([-10, 10, 10.5], start={"m": -10}).estimate["m"] < -9


threshold = Model(
    k / s * ((y - m) / s) ** (k - 1) * sp.exp(-(((y - m) / s) ** k)), y, support=(m, sp.oo)
)


def test_a_pole_on_the_edge_is_refused():
    with pytest.raises(EstimationError, match="without limit"):
        threshold.fit(5 + np.random.default_rng(0).weibull(0.6, 60))


def test_a_threshold_has_standard_errors_only_if_the_information_is_finite():
    rng = np.random.default_rng(0)
    assert threshold.fit(5 + rng.weibull(3.5, 300)).standard_error["m"] > 0
    with pytest.raises(EstimationError, match="edge"):
        _ = threshold.fit(5 + rng.weibull(1.4, 300)).standard_error


def test_a_bound_is_reached_only_if_it_is_allowed():
    with pytest.raises(EstimationError, match="rate runs towards 0"):
        poisson.fit([0] * 6)
    fit = Model(poisson.density, count, bounds={rate: (0, sp.oo)}).fit([0] * 6)
    assert fit.estimate["rate"] == 0
    assert fit.interval("rate") == pytest.approx((0, stats.chi2.ppf(0.95, 1) / 12))
    assert coin.fit([1] * 10).estimate["p"] == 1


def test_the_other_parameters_adjust_to_a_bound():
    fit = Model(normal.density, y, bounds={m: (4, 9)}).fit(DATA)
    assert fit.estimate == pytest.approx({"m": 4, "s": np.sqrt(np.mean((DATA - 4) ** 2))})


def test_a_whole_parameter():
    tanks, serial = sp.symbols("tanks serial", integer=True, positive=True)
    assert (
        Model(1 / tanks, serial, support=(1, tanks)).fit([19, 40, 42, 60]).estimate["tanks"] == 60
    )
    erlang = Model(x ** (tanks - 1) * sp.exp(-x / s) / (s**tanks * sp.factorial(tanks - 1)), x)
    heights = {j: stats.gamma.logpdf(DATA, j, scale=DATA.mean() / j).sum() for j in range(1, 20)}
    assert erlang.fit(DATA).estimate["tanks"] == max(heights, key=heights.get)


@pytest.mark.parametrize("offset", [0, 1e3, 1e5, 8e5])
def test_nearly_collinear_covariates(offset):
    steps = np.arange(20.0)
    data = 2 + 0.5 * steps + np.random.default_rng(1).standard_normal(20)
    reference, fit = stats.linregress(steps, data), line.fit(data, covariates={"t": offset + steps})
    error = reference.stderr * np.sqrt(18 / 20)
    assert fit.estimate["b1"] == pytest.approx(reference.slope, abs=1e-5 * error)
    assert fit.standard_error["b1"] == pytest.approx(error, rel=1e-4)
    half = error * np.sqrt(20 * np.expm1(stats.chi2.ppf(0.95, 1) / 20))
    assert fit.interval("b1") == pytest.approx(
        reference.slope + np.array([-half, half]), abs=1e-3 * error
    )


@pytest.mark.parametrize("times", [1e8 + np.arange(8), 1e12 + np.arange(8), np.full(8, 3)])
def test_hopeless_collinearity_says_to_centre(times):
    with pytest.raises(EstimationError, match="centre it"):
        line.fit(DATA, covariates={"t": times})


def test_a_perfect_line_has_no_maximum():
    with pytest.raises(EstimationError):
        line.fit(0.1 + 0.7 * DATA, covariates={"t": DATA})


def test_many_badly_scaled_covariates():
    rng, slopes, inputs = (
        np.random.default_rng(0),
        sp.symbols("c:8", real=True),
        sp.symbols("t:8", real=True),
    )
    mean = exposure * sp.exp(b0 + sum(c * u for c, u in zip(slopes, inputs, strict=True)))
    model = Model(poisson.density.subs(rate, mean), count, covariates=[exposure, *inputs])
    units, standard, time = (
        10.0 ** np.arange(-8, 8, 2),
        rng.normal(1, 1, (300, 8)),
        rng.uniform(1, 9, 300),
    )
    data = rng.poisson(time * np.exp(standard @ rng.normal(0, 0.3, 8)))
    fit = model.fit(
        data, covariates=dict(zip([exposure, *inputs], [time, *(standard * units).T], strict=True))
    )
    intercept, *estimates = fit.estimate.values()
    residuals = data - time * np.exp(intercept + standard * units @ estimates)
    assert residuals @ np.c_[np.ones(300), standard] == pytest.approx(0, abs=1e-6)


def test_a_curve_that_is_not_linear_in_its_parameters():
    dose = np.geomspace(1e-7, 1e-4, 30)
    data = 4000 * dose / (5e-6 + dose) + np.random.default_rng(0).normal(0, 50, 30)
    model = Model(bell(k * exposure / (theta + exposure), s), y, covariates=[exposure])
    expected, _ = optimize.curve_fit(
        lambda d, top, half: top * d / (half + d), dose, data, [4000, 5e-6]
    )
    estimate = model.fit(data, covariates={"exposure": dose}).estimate
    assert [estimate["k"], estimate["theta"]] == pytest.approx(expected, rel=1e-5)


def test_a_chance_that_rounds_to_one_does_no_harm():
    doses, outcomes = np.array([-900, 1, 2, 3, 4, 5, 6, 900]), np.array([0, 0, 1, 0, 1, 0, 1, 1])
    estimate = logistic.fit(outcomes, covariates={"t": doses}).estimate
    residuals = outcomes - special.expit(estimate["b0"] + estimate["b1"] * doses)
    assert [residuals.sum(), residuals @ doses] == pytest.approx([0, 0], abs=1e-8)


@pytest.mark.parametrize(
    "doses", [[1, 2, 3, 4, 5, 6], [1, 2, 3, 3, 5, 6], [1e-6, 2e-6, 3e-6, 4e-6, 5e-6, 6e-6]]
)
def test_separation(doses):
    with pytest.raises(EstimationError, match="b1 runs towards infinity"):
        logistic.fit([0, 0, 0, 1, 1, 1], covariates={"t": doses})


@pytest.mark.parametrize("centre", [a + b, a * b, a + b**3])
def test_an_unidentified_pair_is_named(centre):
    with pytest.raises(EstimationError, match="do not determine a and b,"):
        Model(bell(centre, s), y).fit(DATA)


def test_a_limiting_case_is_named():
    with pytest.raises(EstimationError, match="a runs towards infinity"):
        family("t").model.fit(np.linspace(0, 1, 30))


def test_a_difference_of_exponentials_neither_overflows_nor_cancels():
    seen = sp.Symbol("seen", integer=True, positive=True)
    truncated = Model(rate**seen / (sp.factorial(seen) * (sp.exp(rate) - 1)), seen)
    assert truncated.fit([880, 900, 950]).estimate["rate"] == pytest.approx(910)
    assert truncated.at(rate=1e-14).pdf(1) == pytest.approx(1, rel=1e-12)


def test_zero_to_the_power_of_a_parameter():
    model = Model(p ** (count**k) - p ** ((count + 1) ** k), count, bounds={p: (0, 1)})
    data = np.array([0, 0, 1, 1, 2, 2, 2, 3, 4, 6])
    expected = optimize.minimize(
        lambda v: -np.log(v[1] ** data ** v[0] - v[1] ** (data + 1) ** v[0]).sum(),
        [1.5, 0.8],
        method="Nelder-Mead",
        tol=1e-10,
    ).x
    assert list(model.fit(data).estimate.values()) == pytest.approx(expected, rel=1e-6)


def test_zero_inflation():
    density = p * sp.KroneckerDelta(count, 0) + (1 - p) * poisson.density
    model = Model(density, count, bounds={p: (0, 1)})
    data = np.array([0] * 12 + [1, 2, 2, 3, 4, 4, 5, 7])
    expected = optimize.brentq(lambda r: r / -np.expm1(-r) - data[12:].mean(), 1, 9)
    assert model.fit(data).estimate == pytest.approx(
        {"rate": expected, "p": 1 - data.mean() / expected}
    )
    assert model.fit(data[12:]).estimate == pytest.approx({"rate": data[12:].mean(), "p": 0})


@pytest.mark.parametrize("outlier", [-900, 900])
def test_a_squared_sum_of_exponentials_survives_a_gross_outlier(outlier):
    tail = sp.exp(-(y - m) / s)
    data = np.append(stats.logistic.rvs(size=3000, random_state=1), outlier)
    fit = Model(tail / (s * (1 + tail) ** 2), y).fit(data)
    assert [*fit.estimate.values()] == pytest.approx(stats.logistic.fit(data), abs=1e-6)
