"""Censored, grouped and truncated data, and frequency tables."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
import sympy as sp
from contestants import NAMED, SYMBOLS, Contestant
from lifelines import LogLogisticFitter, WeibullAFTFitter, WeibullFitter
from scipy import stats
from timing import race

from helpers import Model

# Each of lifelines' fitters, and the names of its shape and its scale.
FITTERS = {
    "Weibull": (WeibullFitter, "rho_", "lambda_"),
    "log-logistic": (LogLogisticFitter, "beta_", "alpha_"),
}


def race_ranges(
    job: str, family: Contestant, fit: Callable[[], Any], peers: dict[str, Callable], goal: float
) -> None:
    errors = [*fit().standard_error.values()]
    race(f"{job}, {family.name}", lambda: [*fit().estimate.values()], peers, goal, errors)


def by_lifelines(family: Contestant, method: str, *arguments: Any, **options: Any) -> dict:
    if family.name not in FITTERS:
        return {}
    fitter, *names = FITTERS[family.name]

    def fit() -> list[float]:
        fitted = getattr(fitter(), method)(*arguments, **options)
        return [getattr(fitted, name) for name in names]

    return {"lifelines": fit}


def draws(family: Contestant, n: int) -> np.ndarray:
    return family.model.at(family.truth).sample((2, n), rng=1)


def race_censored(family: Contestant, n: int) -> None:
    times, limits = draws(family, n)
    seen, flags = np.minimum(times, limits), times > limits
    peers = {"SciPy": lambda: family.by_scipy(stats.CensoredData.right_censored(seen, flags))}
    peers |= by_lifelines(family, "fit", seen, ~flags)
    job = f"randomly censored, n = {n:,}"
    race_ranges(job, family, lambda: family.model.fit(seen, censored=flags), peers, 1 + (n > 100))


def censored() -> None:
    for name in ("Weibull", "log-logistic", "gamma", "Gumbel"):
        for n in (100, 10**4, 10**5):
            race_censored(NAMED[name], n)


def race_intervals(family: Contestant, n: int) -> None:
    times, shares = draws(family, n)[0], np.random.default_rng(2).uniform(0, 0.5, (2, n))
    low, high = times * (1 - shares[0]), times * (1 + shares[1])
    data = pd.IntervalIndex.from_arrays(low, high)
    peers = {"SciPy": lambda: family.by_scipy(stats.CensoredData.interval_censored(low, high))}
    peers |= by_lifelines(family, "fit_interval_censoring", low, high)
    race_ranges(f"intervals, n = {n:,}", family, lambda: family.model.fit(data), peers, 1)


def intervals() -> None:
    for name in ("Weibull", "gamma"):
        for n in (100, 10**5):
            race_intervals(NAMED[name], n)


def race_truncated(family: Contestant, n: int) -> None:
    times, entries = draws(family, 2 * n)
    times, entries = times[times > entries / 2][:n], entries[times > entries / 2][:n] / 2
    race_ranges(
        f"late entry, n = {n:,}",
        family,
        lambda: family.model.fit(times, truncated=(entries, np.inf)),
        by_lifelines(family, "fit", times, entry=entries),
        goal=1,
    )


def truncated() -> None:
    for name in FITTERS:
        for n in (100, 10**5):
            race_truncated(NAMED[name], n)


def counts() -> None:
    family = NAMED["Weibull"]
    for n in (100, 10**6):
        values, seen = np.unique(draws(family, n)[0].round(1) + 0.05, return_counts=True)
        race_ranges(
            f"frequency table, n = {n:,}",
            family,
            lambda values=values, seen=seen: family.model.fit(values, counts=seen),
            by_lifelines(family, "fit", values, weights=seen),
            goal=1,
        )


def race_lifetimes(n: int) -> None:
    x, k = SYMBOLS["x"], SYMBOLS["k"]
    b0, b1, t = sp.symbols("b0 b1 t", real=True)
    z = x / sp.exp(b0 + b1 * t)
    model = Model(k / x * z**k * sp.exp(-(z**k)), x, covariates=[t])
    times, limits = draws(NAMED["Weibull"], n)
    table = pd.DataFrame({"t": np.random.default_rng(2).normal(size=n)})
    times = times * np.exp(table["t"] / 2)
    table = table.assign(seen=np.minimum(times, limits), failed=times <= limits)

    def ours() -> list[float]:
        fit = model.fit(table["seen"], covariates=table, censored=~table["failed"])
        return [fit.estimate["b1"]]

    def theirs() -> list[float]:
        return [WeibullAFTFitter().fit(table, "seen", "failed").params_["lambda_", "t"]]

    race(f"censored Weibull regression, n = {n:,}", ours, {"lifelines": theirs}, 1, n**-0.5)


def lifetimes() -> None:
    for n in (200, 10**4):
        race_lifetimes(n)
