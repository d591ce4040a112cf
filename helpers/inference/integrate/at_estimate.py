"""Check that the formula is a density at each estimate, for every value of the covariates.

A formula stops being a density when some part of it, such as a risk a + b t, grows too large or
too small. So the members in which a part is extreme are checked first, and the rest only if needed.
"""

import numpy as np

from helpers.inference.formula.family import Family
from helpers.inference.integrate.panels import Panels
from helpers.inference.integrate.probability import log_probability
from helpers.inference.integrate.validity import describe, fault_of
from helpers.inference.numerics import BLOCK, Array, progress, spans, stacked
from helpers.inference.sample import Range, Sample

FEW = 16  # members of the family; so few are all checked
TOLERANCE = 1e-5  # on the total
MARGIN = 1000  # the extreme members must be this much better, to vouch for those in between
AT_A_TIME = 10**6  # values


def faults_at(
    family: Family, theta: Array, sample: Sample, tolerance: float = TOLERANCE
) -> dict[int, str]:
    """Map each sample at whose θ the formula is no density to the reason."""
    faults: dict[int, str] = {}
    for rows in spans(len(sample.x), AT_A_TIME // sample.x.shape[1]):
        members = Members(family, theta[:, rows], sample[rows])
        if not members.are_within(members.extremes(), tolerance / MARGIN):
            faults |= {rows.start + row: fault for row, fault in members.faults(tolerance).items()}
    return faults


class Members:
    """The fitted members of the family: one for each sample, or for each of its observations."""

    def __init__(self, family: Family, theta: Array, sample: Sample) -> None:
        self.family, self.theta, self.sample = family, theta, sample
        self.shape = sample.x.shape if family.covariates else (len(sample.x), 1)
        self.count = self.shape[0] * self.shape[1]

    def extremes(self) -> Array:
        if self.count <= FEW:
            return np.arange(self.count)
        parts = self.family.ingredients(*self.theta[:, :, None], *self.sample.covariates)
        places = [
            np.array([part.argmin(), part.argmax()]) * (self.shape[1] // part.shape[1])
            for part in parts  # a part without covariates has one value for each row
        ]
        return np.unique(places)

    def arguments(self, chosen: Array) -> tuple[Array, Array, Array]:
        """Return the members' parameters and covariates, and a likely value of x for each."""
        rows, entries = np.unravel_index(chosen, self.shape)
        covariates = stacked([c[rows, entries] for c in self.sample.covariates], chosen.shape)
        some = (
            self.sample.x[rows, entries, None] if self.shape[1] > 1 else self.sample.x[rows, :FEW]
        )
        return self.theta[:, rows], covariates, np.sort(some)[:, some.shape[1] // 2]

    def quick_errors(self, chosen: Array) -> Array:
        """Return how far each total may be from 1. What is negative is left out of the total."""
        theta, covariates, x = self.arguments(chosen)
        cuts = [-np.inf, x, *self.family.corners.breaks(*theta, *covariates), np.inf]
        edges, pieces = np.sort(stacked(cuts, x.shape), axis=0), len(cuts) - 1
        ranges = Range(edges[:-1].ravel(), edges[1:].ravel())
        theta, covariates = np.tile(theta, pieces), np.tile(covariates, pieces)
        each = log_probability(self.family, theta, ranges, covariates, 0, normalised=False)
        masses = np.nan_to_num(np.exp(each.value)).reshape(pieces, -1)
        return abs(masses.sum(axis=0) - 1) + np.nansum(masses * each.noise.reshape(pieces, -1), 0)

    def careful_fault(self, member: int, tolerance: float) -> str | None:
        theta, covariates, _ = self.arguments(np.array([member]))
        panels = Panels(self.family, theta[:, 0], covariates[:, 0])
        fault = fault_of(panels, tolerance)
        return fault and f"{describe(panels)}, but there the formula {fault}"

    def are_within(self, chosen: Array, tolerance: float) -> bool:
        doubtful = chosen[~(self.quick_errors(chosen) < tolerance)]
        return not any(self.careful_fault(member, tolerance) for member in doubtful)

    def faults(self, tolerance: float) -> dict[int, str]:
        """Check every member quickly, and the worst of each row that seems wrong with care."""
        everyone = np.arange(self.count)
        blocks = [self.quick_errors(everyone[span]) for span in spans(self.count, BLOCK)]
        errors = np.concatenate(blocks).reshape(self.shape)
        doubtful, faults = np.flatnonzero((errors > tolerance).any(axis=1)).tolist(), {}
        for row in progress(doubtful, len(doubtful) > FEW):
            worst = np.argsort(-errors[row])[: min(FEW, np.sum(errors[row] > tolerance))]
            found = (self.careful_fault(row * self.shape[1] + entry, tolerance) for entry in worst)
            if fault := next(filter(None, found), None):
                faults[row] = fault
        return faults
