"""Refuse rows that summarise a column, such as its total, instead of adding an observation.

Small counts often add up by chance, so a match alone proves nothing. Rows are judged by a
likelihood ratio: how much likelier their values and layout are for summaries than for data.
"""

import math
import re
from collections.abc import Iterator
from contextlib import suppress
from decimal import Decimal
from typing import NamedTuple
from unicodedata import normalize

import numpy as np
from numpy.typing import NDArray

from helpers.errors import DataError
from helpers.teaching.reader.header import Header
from helpers.teaching.reader.numerals import STORED_POINT, RowNumbers, to_numbers
from helpers.teaching.reader.tables import TOP_ROWS, Row

Array = NDArray[np.float64]

CONVINCING = 50  # the likelihood ratio at which rows are refused
# The share of summary rows that hold these statistics, each other one, and one that is not tried.
SHARES, OTHER, UNKNOWN = {"total (sum)": 0.5, "mean (average)": 0.1}, 0.03, 0.02
FOLLOWING = 5  # one summary row makes the next so much likelier
ELSEWHERE = 0.2  # summaries above or among the data, for each one below
SET_APART = 100  # the ratio for a blank row, an empty cell, or a label that breaks a pattern
WORD_AMONG_NUMBERS = 2000  # or among dates or codes; it convinces with almost any match
FEWEST_ALIKE, FEWEST_SORTED = 3, 4  # labels that make a pattern
OTHER_DECIMALS = 20  # for a match with more decimals than its neighbours, or far fewer
NAMED = 1000  # for a match whose label names the same statistic
STALE = 0.1  # how far off a total may be, if the data changed after it was typed
MOST_BELOW, MOST_ABOVE, MOST_AMONG = 10, 3, 3  # summary rows that are weighed together
NEIGHBOURS = 30  # the rows that show what is usual, and the columns that may agree
LONG = 10_000  # among more values one more median does no harm, and it is slow to find

WAY_OUT = "Delete any summary rows, or pass check_totals=False if every row is an observation."


def check_formulas(header: Header) -> None:
    """Refuse a workbook's formula that combines several cells of its own column."""
    [position] = header.positions
    for (number, place), formula in header.table.formulas.items():
        if place == position and number > header.number:
            from openpyxl.utils import get_column_letter

            this_sheet = re.sub(r"![A-Z\d:]+", "", formula.replace("$", ""))
            cells = set(re.findall(rf"\b{get_column_letter(position + 1)}\d+\b", this_sheet))
            whole_column = f"[{header.cells[position]}]" in formula and "#This Row" not in formula
            if len(cells) > 1 or whole_column:
                raise DataError(
                    f"Row {number} holds {formula[:100]}, which looks like a total or other "
                    f"summary of its own column. {WAY_OUT}"
                )


class Finding(NamedTuple):
    """The statistic, if any, that one value seems to be of the values at `others`."""

    ratio: float
    statistic: str
    suspect: int
    others: range


@np.errstate(all="ignore")  # values near the ends of floating point give no evidence
def check_values(values: Array, numbers: RowNumbers, rows: dict[int, Row]) -> None:
    """Refuse values that summarise others. `numbers` are their rows, and `rows` some in full."""
    columns = [values]
    if all(number in rows for number in numbers):
        for cells in zip(*(rows[number][:NEIGHBOURS] for number in numbers), strict=False):
            with suppress(DataError):
                column = to_numbers([cell.strip() for cell in cells], numbers, None)
                if np.diff(column, 2).any() and (column != values).any():  # not 1, 2, 3, ...
                    columns.append(column)
    for odds, parts in _candidates(values, [rows.get(n, []) for n in numbers[:TOP_ROWS]]):
        findings = [found for part in parts for found in _weigh(*part, columns, numbers, rows)]
        if odds * math.prod(finding.ratio for finding in findings) > CONVINCING:
            _, statistic, suspect, others = max(findings, key=lambda finding: finding.ratio)
            row = rows.get(numbers[suspect], [f"{values[suspect]:g}"])
            text = " ".join(row).strip().replace(STORED_POINT, ".")
            cause = f"matches the {statistic} of" if statistic else "is set apart from"
            raise DataError(
                f"Row {numbers[suspect]}, {text[:100]!r}, {cause} rows {numbers[others[0]]} to "
                f"{numbers[others[-1]]}, so it looks like a summary. {WAY_OUT}"
            )


def _candidates(values: Array, top: list[Row]) -> Iterator[tuple[float, list[tuple[range, range]]]]:
    """Yield each way that rows might summarise others: its odds, and (suspects, others) pairs."""
    n = len(values)
    for count in range(1, min(MOST_BELOW, n - 2) + 1):
        yield 1, [(range(n - count, n), range(n - count))]
    for count in range(1, min(MOST_ABOVE, n - 2) + 1):
        yield ELSEWHERE, [(range(count), range(count, n))]
    for end in range(FEWEST_ALIKE, len(top)):  # the first word among numbers may close a group
        if _unlike([top[end]], top[end - FEWEST_ALIKE : end]) == WORD_AMONG_NUMBERS:
            yield ELSEWHERE, [(range(end, end + 1), range(end))]
            break
    # Groups, each closed by its total or its mean. A longer one offers more places to match.
    for mean in (False, True):
        start, odds = 0, ELSEWHERE
        parts: list[tuple[range, range]] = []
        while len(parts) < MOST_AMONG and len(group := values[start : start + LONG]) > 2:
            running = np.cumsum(group) / (np.arange(1, len(group) + 1) if mean else 1)
            matches = np.isclose(group[2:], running[1:-1], rtol=1e-3 if mean else 1e-9, atol=0)
            if not matches.any():
                break
            end = start + 2 + int(matches.argmax())
            parts.append((range(end, end + 1), range(start, end)))
            start, odds = end + 1, odds / (end - start)
            yield odds, parts


def _weigh(
    suspects: range, others: range, columns: list[Array], numbers: RowNumbers, rows: dict[int, Row]
) -> Iterator[Finding]:
    """Yield the evidence that each of some adjacent rows summarises the others."""
    below = suspects[0] > others[0]
    near = others[-NEIGHBOURS:] if below else others[NEIGHBOURS::-1]  # the nearest comes last
    odd, usual = ([rows.get(numbers[i], []) for i in span] for span in (suspects, near))
    layout = _unlike(odd, usual if below else usual[::-1])
    layout *= SET_APART if _parted(numbers[suspects], numbers[near]) else 1
    # The rows after a subtotal are data too, and show whether its size is unusual.
    nearby = [*range(len(numbers))[suspects.stop :][: 2 if below else 0], *near]
    listed: set[str] = set()
    groups = [column[others.start : others.stop] for column in columns]
    statistics = list(map(_statistics, groups))
    for i, row in zip(suspects, odd, strict=True):
        label = _words([row]) - _words(usual)
        own, *beside = (
            _matches(column[i], known, group, column[nearby])
            for column, known, group in zip(columns, statistics, groups, strict=True)
        )
        best = UNKNOWN, ""
        for name in own.keys() - listed:
            ratio = own[name] * SHARES.get(name, OTHER) * (NAMED if label & _words([[name]]) else 1)
            # It counts for more if every other column of numbers holds the same statistic.
            best = max(best, (ratio * max(1, math.prod(m.get(name, 0) for m in beside)), name))
        ratio, name = best
        listed |= set(own)  # nobody lists a statistic twice
        if i == suspects[0]:
            ratio *= layout
        elif name or layout > 1:
            ratio *= FOLLOWING
        yield Finding(ratio, name, i, others)


def _statistics(data: Array) -> dict[str, float]:
    n, total = data.size, data.sum()
    deviations = data - total / n
    squares = deviations @ deviations
    return {
        "total (sum)": total,
        "rough total": total,
        "mean (average)": total / n,
        "median": np.median(data) if n < LONG else np.nan,
        "minimum (min)": data.min(),
        "maximum (max)": data.max(),
        "count": n,
        "variance": squares / (n - 1),
        "standard deviation": np.sqrt(squares / (n - 1)),
        "population standard deviation": np.sqrt(squares / n),
    }


def _matches(
    value: float, statistics: dict[str, float], data: Array, near: Array
) -> dict[str, float]:
    """Return the statistics that a value matches, each with its likelihood ratio against chance."""
    ratios, unit = {}, _last_place(value)
    for name, statistic in statistics.items():
        width = 2 * STALE * abs(statistic) if name == "rough total" else unit
        if abs(value - statistic) <= width / 2 + math.ulp(value):
            units = list(map(_last_place, near))
            decimals = 1 if min(units) <= unit <= 10 * max(units) else OTHER_DECIMALS
            ratios[name] = decimals / _chance(value, width, data, near)
    return ratios


def _chance(value: float, width: float, data: Array, near: Array) -> float:
    """Estimate, generously, the chance that an observation is within width / 2 of the value."""
    unit = min(map(_last_place, near))
    step = unit * math.gcd(*(round(Decimal(x) / Decimal(str(unit))) for x in [value, *near]))
    reach = max(np.ptp(near), step)
    if near.min() - reach <= value <= near.max() + reach and _last_place(value) >= unit:
        width = max(width, step)  # after 10 and 20, 30 is as likely as 3 after 1 and 2
    scale = max(near.std(ddof=1), width)
    cauchy = width / (np.pi * scale * (1 + ((value - near.mean()) / scale) ** 2))
    # Where values repeat, or this one repeats the next row's, a tie is no surprise.
    repeats = 1 if value == near[-1] else 1 - len({value, *near}) / (len(near) + 1)
    return max(cauchy, repeats * np.mean(data == value))


def _last_place(value: float) -> float:
    """Return the unit of the value's last decimal, such as 0.01 for 1.25, and 1 for 300."""
    return max(10.0 ** min(0, int(Decimal(f"{value:.12g}").as_tuple().exponent)), math.ulp(0))


def _unlike(suspects: list[Row], usual: list[Row]) -> float:
    """Return the likelihood ratio of the column in which every suspect is most out of place."""
    ratio = 1
    for place, column in enumerate(zip(*usual, strict=False) if all(suspects) else ()):
        cells = [*column, *("".join(row[place : place + 1]) for row in suspects)]
        cells = [normalize("NFKD", cell.strip().casefold()) for cell in cells]
        labels, odd = cells[: len(usual)], cells[len(usual) :]
        has_digit = [any(map(str.isdigit, cell)) for cell in cells]
        if all(has_digit[: len(usual)]) and not any(has_digit[len(usual) :]) and any(odd):
            return WORD_AMONG_NUMBERS
        if all(labels) and (not any(odd) or (not any(has_digit) and _break_pattern(odd, labels))):
            ratio = SET_APART
    return ratio


def _break_pattern(odd: list[str], labels: list[str]) -> bool:
    """Tell whether new labels join some that all recur, are equally long or are in order."""
    length, *other_lengths = set(map(len, labels))
    recur = min(map(labels.count, labels)) > 1
    alike = len(labels) >= FEWEST_ALIKE and not other_lengths and abs(len(odd[0]) - length) > 1
    in_order = len(set(labels)) >= FEWEST_SORTED and labels == sorted(labels)
    inserted = in_order and labels[0] < odd[0] < labels[-1]
    return set(odd).isdisjoint(labels) and (recur or alike or inserted)


def _parted(suspects: RowNumbers, near: RowNumbers) -> bool:
    """Tell whether a blank row parts the suspects from their neighbours, which have none."""
    return bool(abs(suspects - near[-1]).min() > 1 and np.ptp(near) < len(near))


def _words(rows: list[Row]) -> set[str]:
    return set(re.findall(r"[^\W\d]+", " ".join(cell for row in rows for cell in row).lower()))
