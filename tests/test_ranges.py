"""Counts, intervals and truncation, in any combination, against SciPy's distribution functions."""

import numpy as np
import pandas as pd
import pytest
import sympy as sp
from families import DISCRETE, family
from models import b0, bell, count, exponential, line, m, normal, p, poisson, s, uniform, weibull, y
from scipy import optimize, stats
from statsmodels.tools.numdiff import approx_fprime, approx_hess3

from helpers import DataError, EstimationError, Model
from helpers.inference.likelihood import Likelihood
from helpers.inference.sample import Range, Sample


def log_probability(law, low, high):
    in_upper_tail = law.cdf(low) > 0.5
    return np.log(np.where(in_upper_tail, law.sf(low) - law.sf(high), law.cdf(high) - law.cdf(low)))


def assert_is_maximum(fit, log_likelihood):
    estimate = np.array([*fit.estimate.values()])
    with np.errstate(all="ignore"):
        assert fit.log_likelihood == pytest.approx(log_likelihood(*estimate), abs=1e-6)
        for shift in 1e-3 * np.random.default_rng(0).standard_normal((12, len(estimate))):
            assert not log_likelihood(*estimate * (1 + shift)) > fit.log_likelihood + 1e-6


NAMES = "gamma lognorm lomax gumbel_r t laplace pareto genextreme uniform nbinom planck binom"


@pytest.mark.parametrize("name", NAMES.split())
def test_every_kind_of_observation_at_once(name):
    law, rng, step = family(name), np.random.default_rng(1), name in DISCRETE
    truth = law.scipy(law.truth())
    values, limits, entries = truth.rvs((3, 90), random_state=rng).astype(float)
    entries = np.where(entries < np.minimum(values, limits), entries, -np.inf)
    kind, counts = rng.integers(4, size=90), rng.integers(4, size=90)
    right, left = (kind == 1) & (values > limits), (kind == 2) & (values < limits)
    low = np.select([right, left, kind == 3], [limits, -np.inf, np.ceil(values) - 2], values)
    high = np.select([right, left, kind == 3], [np.inf, limits, np.ceil(values)], values)
    data = [*map(pd.Interval, low, high)]

    def log_likelihood(*theta):
        member = law.scipy(dict(zip(sorted(law.truth()), theta, strict=True)))
        exact = (member.logpmf if step else member.logpdf)(values)
        seen = np.where(
            low == high, exact, log_probability(member, np.fmax(low, entries - step), high)
        )
        return (counts * (seen - member.logsf(entries - step)))[counts > 0].sum()

    assert_is_maximum(
        law.model.fit(data, counts=counts, truncated=(entries, np.inf)), log_likelihood
    )


@pytest.mark.parametrize("name", ["gamma", "fisk", "gumbel_r", "t", "expon"])
def test_thousands_of_censored_values_on_both_sides(name):
    law, rng = family(name), np.random.default_rng(2)
    values, limits = law.scipy(law.truth()).rvs((2, 1500), random_state=rng)
    inspected = rng.random(1500) < 0.7
    low = np.where(inspected, np.where(values > limits, limits, -np.inf), values)
    high = np.where(inspected, np.where(values > limits, np.inf, limits), values)

    def log_likelihood(*theta):
        member = law.scipy(dict(zip(sorted(law.truth()), theta, strict=True)))
        return np.where(inspected, log_probability(member, low, high), member.logpdf(values)).sum()

    assert_is_maximum(law.model.fit(pd.IntervalIndex.from_arrays(low, high)), log_likelihood)


@pytest.mark.parametrize(
    ("closed", "first", "last"),
    [("both", 2, 5), ("left", 2, 4), ("right", 3, 5), ("neither", 3, 4)],
)
def test_the_closed_side_counts_for_whole_numbers(closed, first, last):
    fit = poisson.fit([1, 7, pd.Interval(2, 5, closed)])
    assert_is_maximum(
        fit,
        lambda r: (
            stats.poisson.logpmf([1, 7], r).sum()
            + np.log(stats.poisson.pmf(range(first, last + 1), r).sum())
        ),
    )


def test_truncation_includes_its_ends():
    data = np.array([1, 1, 2, 3, 4, 4])
    assert_is_maximum(
        poisson.fit(data, truncated=(1, 4)),
        lambda r: np.log(
            stats.poisson.pmf(data, r) / stats.poisson.pmf([1, 2, 3, 4], r).sum()
        ).sum(),
    )


def test_classes_as_pandas_cuts_and_counts_them():
    classes = pd.Series(pd.cut(np.random.default_rng(3).weibull(2, 200), [0, 0.5, 1, 1.5, 9, 20]))
    table = classes.value_counts()
    one_by_one, counted = weibull.fit(classes), weibull.fit(table.index, counts=table)
    assert counted.estimate == pytest.approx(one_by_one.estimate)
    assert counted.n == 200 and "n = 200 (200 in intervals)" in repr(counted)


def test_a_class_that_was_never_seen_moves_no_edge():
    assert uniform.fit([1, 2, 9, -4], counts=[2, 1, 0, 0]).estimate["theta"] == 2


def test_many_tables_share_their_values():
    counts = np.random.default_rng(4).integers(0, 9, (40, 5)) + [0, 1, 0, 0, 0]
    fits = poisson.fit_many(np.arange(5), counts=counts)
    assert fits.n.tolist() == counts.sum(axis=1).tolist()
    assert fits.estimate["rate"] == pytest.approx(counts @ np.arange(5) / counts.sum(axis=1))


@pytest.mark.parametrize("slopes", [1, 3])
def test_a_regression_that_is_censored_truncated_and_counted(slopes):
    rng, inputs = np.random.default_rng(5), sp.symbols(f"t:{slopes}", real=True)
    intercept, *others = sp.symbols(f"b:{slopes + 1}", real=True)
    mean = intercept + sum(b * t for b, t in zip(others, inputs, strict=True))
    design, counts = np.c_[np.ones(60), rng.random((60, slopes))], rng.integers(1, 4, 60)
    values = np.clip(design.sum(axis=1) + rng.normal(size=(2, 60)), 0.1, 3)
    fits = Model(bell(mean, s), y, covariates=inputs).fit_many(
        values,
        covariates=dict(zip(inputs, design.T[1:], strict=True)),
        censored=values == 3,
        truncated=(0, np.inf),
        counts=counts,
    )

    def cost(theta):
        law = stats.norm(design @ theta[:-1], theta[-1])
        seen = np.where(values[1] == 3, law.logsf(3), law.logpdf(values[1]))
        return -counts @ (seen - law.logsf(0))

    best = optimize.minimize(cost, np.ones(slopes + 2))
    assert [column[1] for column in fits.estimate.values()] == pytest.approx(best.x, abs=1e-4)


@pytest.mark.parametrize(
    ("data", "options", "words"),
    [
        ([1, 2], {"counts": [1, -1]}, r"counts\[1\] is -1.0"),
        ([1, 2], {"counts": [1, 0.5]}, "whole number"),
        ([1, 2], {"counts": [1, np.nan]}, "whole number"),
        ([1, 2], {"counts": [0, 0]}, "all 0"),
        ([1, 2], {"counts": [1, 2, 3]}, "one value for each"),
        ([1, 2], {"counts": [1, 1e13]}, "limit"),
        ([1, 2], {"truncated": 1}, "pair"),
        ([1, 2], {"truncated": (3, 0)}, "lower end first"),
        ([1, 2], {"truncated": (0, None)}, "np.inf"),
        ([1, 2], {"truncated": (1.5, 9)}, r"data\[0\] is 1.0, which lies outside its truncation"),
        ([2, pd.Interval(0, 1)], {"truncated": (1, 9)}, r"data\[1\] is \(0.0, 1.0\), which lies"),
        ([2, pd.Interval(-3, -1)], {}, "outside the support"),
        ([2, pd.Interval(1, 3)], {"censored": [0, 1]}, "is an interval"),
        ([pd.Interval(0, np.inf)], {}, "say nothing"),
        (pd.cut([1, 7], [0, 2, 4]), {}, r"data\[1\] is nan"),
    ],
)
def test_bad_input(data, options, words):
    with pytest.raises(DataError, match=words):
        exponential.fit(data, **options)


def test_an_interval_that_holds_no_count():
    with pytest.raises(DataError, match="no whole number"):
        poisson.fit([1, pd.Interval(2, 3, "neither")])


@pytest.mark.parametrize(
    ("fit", "kind"),
    [
        (normal.fit([1, 4, pd.Interval(2, 3)]), "grouped"),
        (normal.fit([4, 5, 7], truncated=(0, 20)), "truncated"),
        (line.fit([1, 4, 2], covariates={"t": [1, 2, 3]}), "covariates"),
    ],
)
def test_what_cannot_be_simulated_is_refused_by_name(fit, kind):
    with pytest.raises(EstimationError, match=kind):
        fit.interval("s", "bootstrap")
    with pytest.raises(EstimationError, match=kind):
        fit.goodness_of_fit()


def test_a_whole_parameter_that_ends_the_support():
    tanks, serial = sp.symbols("tanks serial", integer=True, positive=True)
    model = Model(1 / tanks, serial, support=(1, tanks))
    # The likelihoods are (n - 200) / n³ and (min(n, 19) - 9) / n².
    assert model.fit([30, 70, 200], censored=[0, 0, 1]).estimate["tanks"] == 300
    assert model.fit([3, pd.Interval(10, 20, "left")]).estimate["tanks"] == 18


def test_a_parameter_that_truncation_cancels():
    density = p * sp.KroneckerDelta(count, 0) + (1 - p) * poisson.density
    with pytest.raises(EstimationError):
        Model(density, count, bounds={p: (0, 1)}).fit([1, 2, 3, 2, 4], truncated=(1, np.inf))


def test_counts_in_another_order_than_their_own_labels():
    with pytest.raises(DataError, match="another order"):
        poisson.fit([0, 1, 2, 5], counts=pd.Series([0, 0, 1, 1, 1, 2, 5]).value_counts())


def test_a_missing_flag_in_a_pandas_array():
    with pytest.raises(DataError, match=r"censored\[1\]"):
        exponential.fit([1, 2, 3], censored=pd.array([True, None, False]))


def test_classes_hide_a_moving_edge():
    fit = uniform.fit(pd.IntervalIndex.from_breaks([0, 3, np.inf]), counts=[60, 40])
    assert fit.estimate["theta"] == pytest.approx(5)
    assert fit.standard_error["theta"] == pytest.approx(3 / 0.6**2 * np.sqrt(0.6 * 0.4 / 100))


@pytest.mark.parametrize(
    ("name", "edges", "counts"),
    [
        ("pareto", [10, 15, 20, 30, 50, np.inf], [35, 17, 11, 8, 9]),
        ("uniform", [0, 1, 2, 3, 4], [7, 4, 5, 8]),
        ("weibull_max", [-np.inf, *range(-22, -9, 2)], [11, 4, 5, 10, 16, 27, 27]),
        ("laplace", [-9, 0, 0.05, 2, 3, 9], [20, 9, 30, 5, 3]),
    ],
)
def test_classes_with_an_edge_or_a_corner_among_them(name, edges, counts):
    law = family(name)

    def log_likelihood(*theta):
        member = law.scipy(dict(zip(sorted(law.truth()), theta, strict=True)))
        return np.log(np.diff(member.cdf(edges))) @ counts

    assert_is_maximum(
        law.model.fit(pd.IntervalIndex.from_breaks(edges), counts=counts), log_likelihood
    )


@pytest.mark.parametrize("name", ["laplace", "laplace_asymmetric", "loglaplace"])
@pytest.mark.parametrize("seed", [1, 2])
def test_intervals_that_hold_a_corner_give_the_curvature_there(name, seed):
    law = family(name)
    values = law.scipy(law.truth()).rvs(200, random_state=seed)
    low, high = values - np.linspace(0.01, 0.6, 200), values + 0.3
    fit = law.model.fit(pd.IntervalIndex.from_arrays(low, high))

    def log_likelihood(*theta):
        member = law.scipy(dict(zip(fit.estimate, theta, strict=True)))
        return log_probability(member, low, high).sum()

    assert_is_maximum(fit, log_likelihood)
    top = np.array([*fit.estimate.values()])
    hessian = approx_hess3(top, lambda theta: log_likelihood(*theta), 1e-4)
    assert fit.covariance == pytest.approx(np.linalg.inv(-hessian), rel=5e-3, abs=1e-6)


@pytest.mark.parametrize("centre", [20, 50, 200])
def test_a_tail_holds_a_narrow_distant_component(centre):
    model = Model(bell(0, 1) * 7 / 10 + bell(m, s) * 3 / 10, y)
    data, entries = np.append(2.1, centre + np.linspace(-1.5, 1.5, 5)), np.linspace(2, 0, 6)

    def log_likelihood(mean, sd):
        density = 0.7 * stats.norm.pdf(data) + 0.3 * stats.norm.pdf(data, mean, sd)
        seen = 0.7 * stats.norm.sf(entries) + 0.3 * stats.norm.sf(entries, mean, sd)
        return np.log(density / seen).sum()

    assert_is_maximum(model.fit(data, truncated=(entries, np.inf)), log_likelihood)


def test_a_tail_that_holds_one_of_two_jumps():
    density = sp.Piecewise((p / 2, (y < 1) | (y > 2)), (1 - p, True))
    data = 3 * np.random.default_rng(0).random(30)
    censored = np.arange(30) % 3 == 0

    def log_likelihood(share):
        tail = np.interp(data, [0, 1, 2, 3], [1, 1 - share / 2, share / 2, 0])
        exact = np.where(abs(data - 1.5) > 0.5, share / 2, 1 - share)
        return np.log(np.where(censored, tail, exact)).sum()

    model = Model(density, y, support=(0, 3), bounds={p: (0, 1)})
    assert_is_maximum(model.fit(data, censored=censored), log_likelihood)


def test_the_error_of_a_range_counts_the_rounding_of_the_constant():
    """Far out, the constant of Student's t is a difference of two huge numbers."""
    low, freedoms = np.linspace(-2, 2, 100)[None], np.geomspace(1e6, 1e9, 20)
    sample = Sample(low + 0.2, known_range=Range(low, low + 0.5))
    theta = np.array([freedoms, 0 * freedoms, np.ones(20)])
    with np.errstate(all="ignore"):
        found = Likelihood(family("t").model._family, sample)(theta, np.zeros(20, dtype=int))
    expected = log_probability(stats.t(freedoms[:, None]), low, low + 0.5).sum(axis=1)
    assert (abs(found.value - expected) < 4 * found.noise).all()
    assert (found.noise < 1e-2).all()


def two_laplaces(z, b0, m, s):
    return (stats.laplace.cdf(z, b0, s) + stats.laplace.cdf(z, m, s)) / 2


def three_steps(z, b0, m, s):
    return np.interp(z, [-9, b0, m**2, 13], [0, 0.1, 0.1 + s / (1 + s) * 0.9, 1])


@pytest.mark.parametrize(
    ("density", "support", "cdf"),
    [
        ((sp.exp(-abs(y - b0) / s) + sp.exp(-abs(y - m) / s)) / (4 * s), None, two_laplaces),
        (
            sp.Piecewise(
                (1 / (b0 + 9) / 10, y < b0),
                (9 * s / (1 + s) / (m**2 - b0) / 10, y < m**2),
                (9 / (1 + s) / (13 - m**2) / 10, True),
            ),
            (-9, 13),
            three_steps,
        ),
    ],
    ids=["corners", "jumps"],
)
def test_ranges_among_two_moving_corners(density, support, cdf):
    bounds = support and {b0: (-8, 0), m: (1, 3)}
    model, theta = Model(density, y, support=support, bounds=bounds), np.array([-0.53, 2.07, 1.3])
    low = np.array([[-2, -1, -0.7, 1, 2, 4, -3, 5.0]])
    high = low + [1, 1.5, 6, 1.5, 4, 0.5, np.inf, 1]
    with np.errstate(all="ignore"):
        sample = Sample(low + 0.2, known_range=Range(low, high))
        found = Likelihood(model._family, sample)(theta[:, None], np.zeros(1, dtype=int))

    def log_likelihood(theta):
        return np.log(cdf(high, *theta) - cdf(low, *theta)).sum()

    assert found.value == pytest.approx(log_likelihood(theta), abs=1e-8)
    score = approx_fprime(theta, log_likelihood, 1e-5, centered=True)
    assert found.gradient[:, 0] == pytest.approx(score, abs=1e-6)
    hessian = approx_hess3(theta, log_likelihood, 1e-4)
    assert found.hessian[:, :, 0] == pytest.approx(hessian, abs=1e-4)
