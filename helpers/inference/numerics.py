"""Array tools that the whole package uses."""

import sys
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any, ParamSpec, Self, TypeVar

import numpy as np
from numpy.typing import NDArray
from tqdm import tqdm

Array = NDArray[Any]
Seed = int | np.random.Generator | None
Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")
EPSILON = float(np.finfo(float).eps)
DOWN, UP = -1, 1
GOLDEN_SECTION = 0.381966  # an irrational share of a range: its multiples match no pattern
BLOCK = 10_000  # values worked on at a time, so that they stay in the processor's cache

# Linux's allocator hands freed memory back to the system, at a cost greater than our arithmetic,
# until it has seen one large block freed (glibc's dynamic mmap threshold). This is that block.
np.empty(2**24, dtype=np.uint8)


class Batch:
    """A base for dataclasses of arrays whose last axis runs over cases. Indexing picks cases."""

    def __getitem__(self, cases: Array | slice) -> Self:
        if isinstance(cases, np.ndarray) and cases.dtype == bool:
            cases = np.flatnonzero(cases)
        return type(self)(*(_picked(field, cases) for field in vars(self).values()))

    def __setitem__(self, cases: Array | slice, other: Self) -> None:
        for mine, theirs in zip(vars(self).values(), vars(other).values(), strict=True):
            mine[cases if isinstance(mine, Batch) else (..., cases)] = theirs

    def where(self, condition: Array, other: Self) -> Self:
        """Take these cases where the condition holds, and the other's elsewhere."""
        if condition.all():
            return self
        pairs = zip(vars(self).values(), vars(other).values(), strict=True)
        return type(self)(*(np.where(condition, mine, theirs) for mine, theirs in pairs))


def _picked(field: Any, cases: Array | slice) -> Any:
    if isinstance(field, Batch):
        return field[cases]
    return field[..., cases] if isinstance(cases, slice) else field.take(cases, axis=-1)


@dataclass
class Evaluation:
    """A function of p parameters at many points, with as many derivatives as were asked for.

    The parts share one array, so that a weighted sum of evaluations is a single operation.
    """

    parts: Array
    p: int

    @classmethod
    def zeros(cls, p: int, order: int, *shape: int) -> "Evaluation":
        derivatives = (0, p, p + p * (p + 1) // 2)[order]
        return cls(np.zeros((2 + derivatives, *shape)), p)

    @property
    def noise(self) -> Array:
        """The error to expect in the value, from rounding or quadrature."""
        return self.parts[0]

    @property
    def value(self) -> Array:
        return self.parts[1]

    @property
    def derivatives(self) -> Array:
        return self.parts[2:]

    @property
    def gradient(self) -> Array:
        return self.derivatives[: self.p]

    @property
    def triangle(self) -> Array:
        """The upper triangle of the Hessian, row by row."""
        return self.derivatives[self.p :]

    @property
    def hessian(self) -> Array:
        return self.triangle[_places_in_triangle(self.p)]


upper_triangle = cache(np.triu_indices)


@cache
def _places_in_triangle(p: int) -> Array:
    rows, columns = upper_triangle(p)
    places = np.zeros((p, p), dtype=int)
    places[rows, columns] = places[columns, rows] = range(len(rows))
    return places


def outer_triangle(vectors: Array) -> Array:
    """Return the upper triangle of each vector's product with itself."""
    rows, columns = upper_triangle(len(vectors))
    return vectors[rows] * vectors[columns]


def spans(length: int, step: int) -> list[slice]:
    """Cut range(length) into slices of `step` items, or of one item if `step` is 0."""
    step = max(step, 1)
    return [slice(start, start + step) for start in range(0, length, step)]


def equal_columns(keys: Array) -> tuple[Array, Array]:
    """Return the order that sorts the columns, and where in it each run of equal ones begins."""
    weightiest = next((key for key in keys[::-1] if (key != key[:1]).any()), keys[0])
    order = np.argsort(weightiest)  # far quicker, and enough if no two are equal
    if (weightiest[order[1:]] > weightiest[order[:-1]]).all():
        return order, np.arange(len(order))
    order = np.lexsort(keys)
    differs = (keys[:, order[1:]] != keys[:, order[:-1]]).any(axis=0)
    return order, np.flatnonzero(np.append(True, differs)[: len(order)])


def best_of_each(owners: Array, scores: Array) -> Array:
    """Return the place of each owner's highest score."""
    order = np.lexsort([-scores, owners])
    return order[np.unique(owners[order], return_index=True)[1]]


def stacked(values: Sequence[Any], shape: tuple[int, ...]) -> Array:
    """Stack a compiled function's results, some of which may be plain constants."""
    result = np.empty((len(values), *shape))
    for index, value in enumerate(values):
        result[index] = value
    return result


def inverse(matrices: Array) -> tuple[Array, Array]:
    """Invert symmetric matrices of shape (p, p, count) by Gaussian elimination.

    Also return the pivots: a matrix is positive definite if all of its pivots are positive,
    and their product is its determinant.
    """
    result = matrices.copy()
    pivots = np.empty(result.shape[1:])
    for j in range(len(result)):
        pivots[j] = result[j, j]
        row = result[j] / pivots[j]
        result -= result[:, j, None] * row
        result[j] = result[:, j] = row
        result[j, j] = -1 / pivots[j]
    return -result, pivots


def quietly(function: Callable[Arguments, Result]) -> Callable[Arguments, Result]:
    """Silence NumPy inside a public call: overflow and NaN are expected there, and dealt with."""
    return np.errstate(all="ignore")(function)


def progress(items: Iterable[Result], long: bool = True) -> Iterable[Result]:
    """Show a bar once a loop has run for a few seconds. Loops that cannot be long skip the cost."""
    # In a notebook, stderr is shown in red, like an error.
    stream = sys.stdout if "ipykernel" in sys.modules else sys.stderr
    return tqdm(items, delay=3, leave=False, file=stream) if long else items
