"""Each way of saving work gives what the plain calculation gives."""

import warnings
from contextlib import suppress

import numpy as np
import pytest
import sympy as sp
from families import family
from models import b0, bell, m, p, s
from scipy import stats

from helpers import EstimationError, Model
from helpers.inference.formula.compiling import compiled, compiled_sums
from helpers.inference.intervals.goodness import SLIGHT_CHANGE, anderson_darling

a, b, x, y = sp.symbols("a b x y", positive=True)


def random_formula(rng):
    """A sum of signed products of powers, which share many of their parts."""
    bases = [a, b, x, y, x + a, sp.exp(-a * x), 2 + sp.sin(y), sp.Piecewise((a, x < b), (y, True))]
    powers = [-3, -2, -1, 1, 2, 4, 15, sp.S.Half, -sp.Rational(3, 2), sp.Rational(1, 3)]

    def product():
        factors = (rng.choice(bases) ** rng.choice(powers) for _ in range(rng.integers(1, 5)))
        return rng.choice([1, -1, -1, 3]) * sp.Mul(*factors)

    return sp.Add(*(product() for _ in range(rng.integers(1, 5))))


@pytest.mark.parametrize("seed", range(10))
def test_compiled_formulas_are_sympys(seed):
    rng = np.random.default_rng(seed)
    formulas = [random_formula(rng) for _ in range(6)]
    values = [*rng.uniform(0.8, 1.2, (2, 3, 1)), *rng.uniform(0.8, 1.2, (2, 3, 7))]
    expected = sp.lambdify([a, b, x, y], formulas)(*values)
    found = compiled([a, b, x, y], formulas, [x, y])(*values)
    for ours, theirs in zip(found, expected, strict=True):
        assert ours == pytest.approx(theirs, rel=1e-11, abs=1e-11)


@pytest.mark.parametrize("weighted", [False, True])
def test_sums_of_kernels_that_share_factors(weighted):
    rng, w = np.random.default_rng(1), 1 / (1 + (a * x) ** 2)
    kernels = [x**4 * w**2, x, sp.log(w), x * w, w, x**3 * w**2, x**2 * w * y, y**2]
    values = [rng.random((3, 1)), *rng.random((2, 3, 7))]
    weights = rng.random((3, 7)) if weighted else None
    terms = np.array(sp.lambdify([a, x, y], kernels)(*values)) * (weights if weighted else 1)
    assert compiled_sums([a], [x, y], kernels)(*values, weights) == pytest.approx(terms.sum(axis=2))


@pytest.mark.parametrize("name", ["gamma", "lognorm", "gumbel_r", "laplace", "t"])
@pytest.mark.parametrize("n", [30, 1000])
def test_the_statistic_of_a_resample_by_simpsons_rule(name, n):
    law = family(name)
    data = np.sort(law.scipy(law.truth()).rvs(n, random_state=1))
    fit = law.model.fit(data)
    member, weights = law.scipy(fit.estimate), np.arange(1, 2 * n, 2) / n
    expected = -n - weights @ (member.logcdf(data) + member.logsf(data[::-1]))
    with np.errstate(all="ignore"):
        found = anderson_darling(fit._family, data[None], fit._top, SLIGHT_CHANGE)
    assert found == pytest.approx(expected, abs=3e-4)


@pytest.mark.parametrize("name", ["laplace", "gennorm", "loglaplace"])
def test_hundreds_of_tails_on_both_sides_of_a_corner(name):
    law = family(name)
    values, limits = law.scipy(law.truth()).rvs((2, 600), random_state=2)
    seen, censored = np.minimum(values, limits), values > limits
    fit = law.model.fit(seen, censored=censored)

    def log_likelihood(estimate):
        member = law.scipy(estimate)
        return np.where(censored, member.logsf(seen), member.logpdf(seen)).sum()

    assert fit.log_likelihood == pytest.approx(log_likelihood(fit.estimate), abs=1e-7)
    for shifts in 1 + 1e-3 * stats.norm.rvs(size=(20, len(fit.estimate)), random_state=3):
        nearby = dict(zip(fit.estimate, shifts * [*fit.estimate.values()], strict=True))
        assert log_likelihood(nearby) < fit.log_likelihood + 1e-7


def test_many_samples_without_a_maximum_end_as_each_would_alone():
    law = family("t")
    data = law.scipy(law.truth() | {"a": 8}).rvs((40, 40), random_state=4)
    with pytest.warns(UserWarning, match="no estimate"):
        fits = law.model.fit_many(data)
    assert 10 < fits.failed.sum() < 30
    for row, height in zip(data, fits.log_likelihood, strict=True):
        if np.isnan(height):
            with pytest.raises(EstimationError, match="a runs towards infinity"):
                law.model.fit(row)
        else:
            assert height == pytest.approx(law.model.fit(row).log_likelihood, abs=1e-8)
            assert height > stats.norm.logpdf(row, row.mean(), row.std()).sum() - 1.92


def test_resamples_of_a_huge_frequency_table():
    """With a million values, G² is chi-squared and the bootstrap interval is Wald's."""
    law, values = family("binom"), np.arange(13)
    counts = np.random.default_rng(1).multinomial(10**6, stats.binom.pmf(values, 12, 0.5))
    fit = law.model.fit(values, counts=counts)
    expected = 10**6 * stats.binom.pmf(values, 12, fit.estimate["a"])
    theirs = stats.power_divergence(counts, expected, ddof=1, lambda_="log-likelihood")
    ours = fit.goodness_of_fit(rng=1)
    assert ours.statistic == pytest.approx(theirs.statistic, abs=1e-5)
    assert ours.pvalue == pytest.approx(theirs.pvalue, abs=0.05)
    close = 0.2 * fit.standard_error["a"]
    assert fit.interval("a", "bootstrap", rng=1) == pytest.approx(fit.interval("a"), abs=close)


def test_no_mixture_is_left_with_an_idle_component():
    """Climbing from the first rows' answer, rows on another scale put the weight on its bound."""
    density, rng = p * bell(b0, s) + (1 - p) * bell(m, s), np.random.default_rng(10)
    model = Model(density, sp.Symbol("y", real=True), bounds={p: (0, 1)})
    noise, far = rng.normal(size=(200, 40)), rng.random((200, 40)) < 0.25
    weights = model.fit_many((noise + 10 * far) * 10 ** rng.uniform(-1, 1, (200, 1))).estimate["p"]
    assert abs(weights - 0.5) == pytest.approx(abs(far.mean(axis=1) - 0.5), abs=1e-3)


def test_rows_with_rival_peaks_rank_every_start():
    model = Model(p * sp.exp(-x / a) / a + (1 - p) * sp.exp(-x / b) / b, x, bounds={p: (0, 1)})
    rng = np.random.default_rng(2)
    data = rng.exponential(size=(400, 40)) * np.where(rng.random((400, 40)) < 0.3, 4, 1)
    with warnings.catch_warnings(action="ignore"):  # some rows have no estimate
        heights = model.fit_many(data[:120]).log_likelihood
    for row, height in zip(data, heights, strict=False):
        with suppress(EstimationError):
            assert height > model.fit(row).log_likelihood - 1e-6
