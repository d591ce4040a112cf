"""Ordinary mistakes and awkward data get the right number or a refusal, and never a wrong one."""

import numpy as np
import pandas as pd
import pytest
import sympy as sp
from families import family
from models import a, b, b0, b1, bell, count, exponential, k, line, m, normal, p, s, t, theta, x, y
from scipy import optimize, stats

from helpers import DataError, EstimationError, Model

DROP = stats.chi2.ppf(0.95, 1) / 2
SEEDS = pytest.mark.parametrize("seed", range(4))


def poisson(rate):
    return rate**count * sp.exp(-rate) / sp.factorial(count)


# The formula must be a density at the estimate, in every row and every sample.

cut_short = Model(sp.exp(-x / s) / s, x, support=(0, 100))
linear_risk = Model(
    count * (a + b * t) + (1 - count) * (1 - a - b * t), count, support=(0, 1), covariates=[t]
)


def test_a_support_that_is_cut_short_needs_a_new_constant():
    waits = [12, 45, 80, 33, 25, 60, 5, 41]
    with pytest.raises(EstimationError, match="integrates to 0.929.*truncated="):
        cut_short.fit(waits)
    advised = Model(cut_short.density, x).fit(waits, truncated=(0, 100))
    assert advised.estimate["s"] == pytest.approx(64.811, abs=1e-3)


@SEEDS
def test_the_one_sample_among_many_that_is_no_density(seed):
    rng = np.random.default_rng(seed)
    data, odd = rng.exponential(2, (500, 10)), rng.integers(500)
    data[odd] = rng.uniform(20, 60, 10)
    with pytest.warns(UserWarning, match=rf"1 of 500 .* data\[{odd}\]"):
        assert np.flatnonzero(cut_short.fit_many(data).failed).tolist() == [odd]


@SEEDS
def test_a_risk_above_one_in_any_row(seed):
    rng = np.random.default_rng(seed)
    doses = np.append(rng.uniform(0, 10, 300), 30)
    outcomes = np.append(rng.random(300) < 0.2 + 0.05 * doses[:-1], True)
    order = rng.permutation(301)
    assert linear_risk.fit(outcomes[:-1], covariates={"t": doses[:-1]}).estimate["b"] > 0
    with pytest.raises(EstimationError, match="t = 30.*negative"):
        linear_risk.fit(outcomes[order], covariates={"t": doses[order]})


# A spike is no estimate.

z = (y - m) / s
THRESHOLDS = {
    "Weibull": Model(k / s * z ** (k - 1) * sp.exp(-(z**k)), y, support=(m, sp.oo)),
    "gamma": Model(z ** (k - 1) * sp.exp(-z) / (s * sp.gamma(k)), y, support=(m, sp.oo)),
}


@pytest.mark.parametrize("name", THRESHOLDS)
@pytest.mark.parametrize(("n", "digits"), [(7, 9), (40, 1)])
@pytest.mark.parametrize("threshold", [-5, 0, 50])
def test_a_threshold_on_the_smallest_value(name, n, digits, threshold):
    data = (threshold + 3 * np.random.default_rng(n).weibull(0.7, n)).round(digits)
    with pytest.raises(EstimationError, match="without limit"):
        THRESHOLDS[name].fit(data)


# Equal peaks are one answer or none.


@SEEDS
def test_a_scale_without_assumptions_is_positive(seed):
    value, mu, sigma = sp.symbols("value mu sigma")
    density = sp.exp(-((value - mu) ** 2) / (2 * sigma**2)) / sp.sqrt(2 * sp.pi * sigma**2)
    model, data = Model(density, value), np.random.default_rng(seed).normal(170, 7, (20, 6))
    assert model.fit_many(data).estimate["sigma"] == pytest.approx(data.std(axis=1))
    assert model.fit(data[0]).interval("sigma") == pytest.approx(normal.fit(data[0]).interval("s"))
    assert model.at(mu=0, sigma=-2).cdf(2) == pytest.approx(stats.norm.cdf(1))


def test_equal_peaks_that_differ_need_a_start():
    model, data = Model(1 / (sp.pi * (1 + (y - m) ** 2)), y), [-5, 5]
    with pytest.raises(EstimationError, match="equal height.*bounds=.*start="):
        model.fit(data)
    assert model.fit(data, start={"m": -4}).estimate["m"] == pytest.approx(-(24**0.5))


cycle = bell(m + k * sp.sin(2 * sp.pi * t / p + a), s)
CYCLES = [Model(cycle, y, covariates=[t], bounds=b) for b in (None, {p: (2.5, 100)})]


@SEEDS
def test_a_period_needs_bounds_or_a_start(seed):
    rng = np.random.default_rng(seed)
    months = np.arange(rng.integers(36, 120))
    data = 10 + 8 * np.sin(2 * np.pi * months / 12 + rng.uniform(0, 6))
    data += rng.normal(0, 2, len(months))

    def squares(period):
        angle = 2 * np.pi * months / period
        return np.linalg.lstsq(np.c_[0 * angle + 1, np.sin(angle), np.cos(angle)], data)[1][0]

    expected = optimize.minimize_scalar(squares, bounds=(11.5, 12.5), options={"xatol": 1e-8}).x
    free, bounded = CYCLES
    with pytest.raises(EstimationError, match="bounds=.*start="):
        free.fit(data, covariates={"t": months})
    for model, start in (free, {"p": 12}), (bounded, None):
        fit = model.fit(data, covariates={"t": months}, start=start)
        assert fit.estimate["p"] == pytest.approx(expected, rel=1e-6)


@pytest.mark.parametrize(
    "step",
    [
        *(sp.Piecewise((1, where), (0, True)) for where in (t < m, t <= m, t > m, t >= m)),
        sp.Heaviside(t - m),
    ],
    ids=str,
)
def test_a_change_point_with_any_inequality(step):
    model = Model(poisson(p * step + k * (1 - step)), count, covariates=[t])
    for seed in range(4):
        data = np.random.default_rng(seed).poisson([7] * 8 + [2] * 16)
        best = max(
            sum(stats.poisson.logpmf(part, part.mean()).sum() for part in np.split(data, [split]))
            for split in range(1, 24)
        )
        fit = model.fit(data, covariates={"t": np.arange(24) - 5})
        assert fit.log_likelihood == pytest.approx(best)


# An interval holds every value that the test keeps, and ends where that stops.

truncated_normal = Model(2 * bell(m, s).subs(y, x) / sp.erfc(-m / (s * sp.sqrt(2))), x)


@pytest.mark.parametrize("seed", range(10, 22))
def test_an_end_is_open_if_the_limiting_case_is_kept(seed):
    data = stats.truncnorm(-0.5, np.inf, 1, 2).rvs(15, random_state=np.random.default_rng(seed))
    fit = truncated_normal.fit(data)
    kept = fit.log_likelihood - stats.expon(scale=data.mean()).logpdf(data).sum() < DROP
    assert (fit.interval("s")[1] == np.inf) == (fit.interval("m")[0] == -np.inf) == kept


def test_an_end_is_not_taken_from_a_lower_ridge():
    z = (y - m) / b
    piece = z ** (k - 1) * sp.exp(-z) / (abs(b) * sp.gamma(k))
    data = np.round(stats.pearson3.rvs(-0.7, 5, 0.8, size=50, random_state=12), 2)
    fit = Model(sp.Piecewise((piece, z > 0), (0, True)), y).fit(data)
    assert fit.interval("k") == pytest.approx((2.3794, np.inf), rel=1e-4)


@pytest.mark.parametrize("n", [3, 4, 6])
def test_an_interval_spans_every_peak_that_the_test_keeps(n):
    data = 4 * np.random.default_rng(n).standard_cauchy((60, n)).clip(-5, 5)
    data += np.random.default_rng(0).random(data.shape)  # so that no two peaks are level
    fits, grid = Model(1 / (sp.pi * (1 + (y - m) ** 2)), y).fit_many(data), np.arange(-30, 30, 0.01)
    heights = stats.cauchy.logpdf(data[:, None] - grid[:, None]).sum(axis=2)
    kept = np.where(heights > fits.log_likelihood[:, None] - DROP, grid, np.nan)
    expected = np.array([np.nanmin(kept, axis=1), np.nanmax(kept, axis=1)])
    assert np.array(fits.interval("m")) == pytest.approx(expected, abs=0.011)


def test_a_mixture_keeps_its_labels_in_an_interval():
    mixture = Model(p * bell(a, s) + (1 - p) * bell(b, k), y, bounds={p: (0, 1)})
    fit = mixture.fit(np.random.default_rng(1).normal([0] * 52 + [8] * 48, 1))
    coin = Model(p**count * (1 - p) ** (1 - count), count, support=(0, 1), bounds={p: (0, 1)})
    share = round(100 * fit.estimate["p"])
    expected = coin.fit([1, 0], counts=[share, 100 - share]).interval("p")
    assert fit.interval("p") == pytest.approx(expected, abs=1e-4)
    assert np.ptp(fit.interval("a")) < 1


# Rows are matched by their labels, or the call is refused.


@SEEDS
def test_shuffled_series_are_matched_by_label(seed):
    rng = np.random.default_rng(seed)
    table = pd.DataFrame({"t": rng.random(12), "y": rng.random(12) + 1}, index=list("abcdefghijkl"))
    table = table.assign(lost=rng.random(12) < 0.3, seen=rng.integers(1, 4, 12), entry=table.t)

    def shuffled(values):
        return values.sample(frac=1, random_state=rng)

    slope = line.fit(shuffled(table.y), covariates=shuffled(table)).estimate["b1"]
    assert slope == pytest.approx(stats.linregress(table.t, table.y).slope)
    fit = exponential.fit(
        shuffled(table.y),
        censored=shuffled(table.lost),
        counts=shuffled(table.seen),
        truncated=(shuffled(table.entry), np.inf),
    )
    exposure = table.seen @ (table.y - table.entry)
    assert fit.estimate["rate"] == pytest.approx(table.seen @ ~table.lost / exposure)


def test_labels_that_cannot_be_matched():
    values, flags = pd.Series([3.0, 1, 2]), pd.Series([True, False, False], index=[5, 6, 7])
    with pytest.raises(DataError, match="row labels.*to_numpy"):
        exponential.fit(values, censored=flags)
    with pytest.raises(DataError, match="row labels"):
        exponential.fit([3, 1, 2], censored=flags, counts=values.set_axis([7, 6, 5]))
    with pytest.raises(DataError, match="row labels"):
        exponential.fit(values.set_axis([5, 5, 6]), censored=flags.set_axis([5, 6, 5]))


def test_a_list_of_masked_rows():
    rows = [np.ma.array([1.0, 2, 3]), np.ma.array([1, 999, 3], mask=[0, 1, 0])]
    with pytest.raises(DataError, match=r"data\[1, 1\]"):
        normal.fit_many(rows)


def test_only_the_parameter_that_runs_away_is_named():
    risk = 1 / (1 + sp.exp(-a - theta * t))
    model = Model(risk**count * (1 - risk) ** (1 - count), count, support=(0, 1), covariates=[t])
    with pytest.raises(EstimationError, match="rising as theta runs towards infinity\\. .*start="):
        model.fit([0, 1, 0, 1, 1, 1, 1, 1], covariates={"t": [0] * 4 + [1] * 4})


def test_a_long_narrow_ridge_is_followed_to_its_top():
    times = np.linspace(7.5, 12.3, 150)
    data = -2500 * (47 + times) ** (-1 / 0.93) + np.random.default_rng(1).normal(0, 0.002, 150)

    def curve(t, a, b, m):
        return a * (b + t) ** (-1 / m)

    best, _ = optimize.curve_fit(curve, times, data, [-2500, 47, 0.93], maxfev=10**5, ftol=1e-14)
    model = Model(bell(curve(t, a, b, m), s), y, covariates=[t])
    fit = model.fit(data, covariates={"t": times}, start={"a": -2000, "b": 50, "m": 0.8})
    assert fit.estimate["s"] == pytest.approx(np.sqrt(np.mean((data - curve(times, *best)) ** 2)))


@SEEDS
def test_a_narrow_line_on_a_baseline(seed):
    model = Model(bell(a + p * sp.exp(-((t - m) ** 2) / (2 * k**2)), s), y, covariates=[t])
    places = np.linspace(400, 700, 300)
    data = (
        10 + 5 * np.exp(-((places - 656) ** 2) / 2) + np.random.default_rng(seed).normal(size=300)
    )
    for start in (None, {"k": 1}):
        fit = model.fit(data, covariates={"t": places}, start=start)
        assert fit.estimate["m"] == pytest.approx(656, abs=1.5)


@pytest.mark.parametrize("seed", [1, 8])
def test_an_interval_reaches_a_second_corner(seed):
    times, knots = np.arange(30.0), np.arange(0.5, 28.99, 0.01)
    data = np.random.default_rng(seed).normal(size=30) + 0.3 * np.maximum(times - 18, 0)
    designs = (np.c_[np.ones(30), times, np.maximum(times - knot, 0)] for knot in knots)
    heights = np.array([-15 * np.log(np.linalg.lstsq(d, data)[1][0]) for d in designs])
    kept = knots[heights > heights.max() - DROP]
    model = Model(bell(b0 + b1 * t + a * sp.Max(t - m, 0), s), y, covariates=[t])
    interval = model.fit(data, covariates={"t": times}).interval("m")
    assert interval == pytest.approx((kept[0], kept[-1]), abs=0.03)


def test_a_few_values_that_a_pilot_leaves_out():
    mixture = Model(p * sp.exp(-x / k) / k + (1 - p) * sp.exp(-x / s) / s, x, bounds={p: (0, 1)})
    for seed in (2, 3):
        rng = np.random.default_rng(seed)
        data = np.append(rng.exponential(1, 8000), [30, 45, 60, 90])
        near_truth = np.log(0.9995 * np.exp(-data) + 0.0005 * np.exp(-data / 50) / 50).sum()
        assert mixture.fit(data).log_likelihood > near_truth


def test_one_row_that_rules_out_the_pilots_answer():
    rng = np.random.default_rng(0)
    times = np.append(rng.random(25_000), 1.7)
    data = np.append(rng.poisson(10 - 8 * times[:-1]), 1)
    fit = Model(poisson(a + b * t), count, covariates=[t]).fit(data, covariates={"t": times})
    residuals = data / (fit.estimate["a"] + fit.estimate["b"] * times) - 1
    assert [residuals.sum(), residuals @ times] == pytest.approx([0, 0], abs=0.01)


@pytest.mark.parametrize(("name", "row", "end"), [("gengamma", 4, 1), ("johnsonsu", 2, 0)])
def test_the_edge_of_floating_point_is_not_taken_for_an_end(name, row, end):
    """Both profiles level off at a lognormal limit, while the scale falls below 1e-150."""
    law, rng = family(name), np.random.default_rng(5)
    truth = law.scipy(law.truth())
    truth.rvs(600, random_state=rng)
    data = truth.rvs((300, 61), random_state=rng)[row]
    fit = law.model.fit(data)
    limit = stats.lognorm(*stats.lognorm.fit(data, **({"floc": 0} if end else {})))
    assert fit.log_likelihood - limit.logpdf(data).sum() < 1.92
    assert np.isinf(fit.interval("a")[end])
