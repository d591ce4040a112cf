"""Read the arguments of `fit` and `fit_many` into a `Sample`."""

from typing import Any

import numpy as np

from helpers.errors import DataError
from helpers.inference.formula.family import Family, by_name
from helpers.inference.inputs.numbers import as_numbers, check_observed, matched_by_label, refuse
from helpers.inference.inputs.ranges import (
    read_censoring,
    read_truncation,
    read_values,
    value_within,
)
from helpers.inference.numerics import Array
from helpers.inference.sample import Range, Sample

MOST_OBSERVATIONS = 1e12  # in a frequency table; past it, rounding hides the likelihood's peak
LOW, HIGH = "truncated[0]", "truncated[1]"


def read_sample(
    family: Family,
    data: Any,
    covariates: Any,
    counts: Any,
    censored: Any,
    truncated: Any,
    many: bool,
) -> Sample:
    """Return a private copy of the data, with a row for each sample."""
    given = {"data": data} | covariate_columns(family, covariates) | truncation_ends(truncated)
    optional = {"counts": counts, "censored": censored}
    given |= {name: values for name, values in optional.items() if values is not None}
    given = matched_by_label(given, leader="data")
    x, known = read_values(given.pop("data"), family.discrete)
    check_order_of_counts(data, counts)
    numbers = {name: as_numbers(values, name) for name, values in given.items()}
    shape = shape_of(x, numbers.get("counts"), many)
    counts = read_counts(numbers["counts"], shape) if "counts" in numbers else None
    counted = np.True_ if counts is None else counts > 0
    numbers = {name: alongside(values, shape, name) for name, values in numbers.items()}

    x = np.broadcast_to(x, shape)
    explanatory = [
        check_observed(numbers[column_name(symbol)], symbol.name, symbol, counted)
        for symbol in family.covariates
    ]
    support = family.fixed_support(explanatory)
    check_values(family, x, support, counted if known is None else counted & np.isnan(known.low))
    if "censored" in numbers:
        known = read_censoring(numbers["censored"], x, known)
    truncation = None
    if truncated is not None:
        limits = numbers[LOW], numbers[HIGH]
        truncation, known = read_truncation(limits, x, known, counted, family.discrete)
    if known is not None:
        known = Range(*np.broadcast_arrays(*known, x)[:2])
        x = value_within(known, x, support, counted, family.discrete)
    sample = Sample(
        x=x, covariates=explanatory, counts=counts, known_range=known, truncation=truncation
    )
    return without_empty_classes(sample.each_array(np.atleast_2d))


def check_order_of_counts(data: Any, counts: Any) -> None:
    """`value_counts` labels each count with its value, and sorts by the count."""
    labels = getattr(counts, "axes", [None])[-1]
    if labels is None or hasattr(labels, "step") or hasattr(data, "axes") or np.ndim(data) != 1:
        return  # a RangeIndex, which has a step, only numbers the rows
    if list(labels) != list(data) and set(labels) == set(data):
        raise DataError(
            "counts is labelled with the same values as the data, but in another order. "
            "Pass counts.index as the data, or counts.to_numpy() if the order is right."
        )


def column_name(covariate: Any) -> str:
    """Keep a covariate that is called `counts` or `data` apart from the argument of that name."""
    return f"covariate {covariate}"


def covariate_columns(family: Family, covariates: Any) -> dict[str, Any]:
    names = [symbol.name for symbol in family.covariates]
    if hasattr(covariates, "columns"):  # a DataFrame may hold other columns too
        covariates = covariates.filter(names)
    allowed = names + family.declaration.unused_covariates
    given = by_name({} if covariates is None else covariates, allowed, "covariates")
    for name in names:
        if name not in given:
            raise DataError(
                f"The covariate {name} has no values. Pass covariates={{'{name}': ...}}."
            )
    return {column_name(name): given[name] for name in names}


def truncation_ends(truncated: Any) -> dict[str, Any]:
    if truncated is None:
        return {}
    if (
        not isinstance(truncated, tuple | list)
        or len(truncated) != 2
        or any(end is None for end in truncated)
    ):
        raise DataError(
            "truncated must be a pair (low, high), such as (5, np.inf). Each end is a number, "
            "or has one value for each observation."
        )
    return dict(zip((LOW, HIGH), truncated, strict=True))


def shape_of(x: Array, counts: Array | None, many: bool) -> tuple[int, ...]:
    """Return the shape of the data. Many tables of counts may share one row of values."""
    shape = x.shape
    if many and counts is not None and counts.ndim == 2 and x.ndim == 1:
        shape = (len(counts), len(x))
    if 0 in shape:
        raise DataError("The data are empty. At least one observation is needed.")
    if len(shape) != (2 if many else 1):
        raise DataError(
            f"The data have shape {shape}. fit takes one sample, as a flat list, array or "
            "Series; fit_many takes a two-dimensional array with one sample in each row."
        )
    return shape


def alongside(values: Array, shape: tuple[int, ...], name: str) -> Array:
    if values.shape not in {(), shape, shape[-1:]}:
        raise DataError(
            f"{name} has shape {values.shape}, but the data have shape {shape}. "
            "Give one value for each observation."
        )
    return np.broadcast_to(values, shape)


def read_counts(counts: Array, shape: tuple[int, ...]) -> Array:
    whole = np.isfinite(counts) & (counts >= 0) & (counts == np.floor(counts))
    complaint = "but a count is a whole number, 0 or more. Shares and weights will not do."
    refuse(counts, ~whole, "counts", complaint)
    counts = alongside(counts, shape, "counts")
    totals = counts.sum(axis=-1)
    if totals.min() == 0:
        raise DataError("The counts of a sample are all 0. At least one observation is needed.")
    if totals.max() > MOST_OBSERVATIONS:
        raise DataError(
            f"The counts add up to {totals.max():,.0f}; the limit is {MOST_OBSERVATIONS:,.0f}."
        )
    return counts


def check_values(family: Family, x: Array, support: Range, counted: Any) -> None:
    check_observed(x, "data", family.x, counted)
    outside = (x < support.low) | (x > support.high)
    if outside.any():
        low, high = family.support
        refuse(
            x, outside & counted, "data", f"outside the support, which runs from {low} to {high}."
        )


def without_empty_classes(sample: Sample) -> Sample:
    """Overwrite entries that were never seen, so that they cannot move an edge of the support."""
    if (counts := sample.counts) is None or counts.all():
        return sample
    rows, entries = np.indices(counts.shape)
    sample = sample[rows, np.where(counts > 0, entries, counts.argmax(axis=1, keepdims=True))]
    sample.counts = counts
    return sample
