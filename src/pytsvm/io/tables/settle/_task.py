"""Whether a target holds classes or numbers."""

from itertools import compress
from typing import Any

import numpy as np

from pytsvm._columns import name_words, quoted, text_key, word_set
from pytsvm._support import MOST_CLASSES
from pytsvm.exceptions import Option, Refusal
from pytsvm.io.tables._reading import Reading
from pytsvm.io.tables._table import Column, Notation, TextColumn, has_fractions

FEW_CLASSES = 10
ENOUGH_ROWS = 20  # to tell from their number alone that distinct values are not categories

CLASS_WORDS = word_set(
    "class classes category cat type kind code id digit letter character species variety cluster"
    " group segment genre topic diagnosis status state stage"
)
NUMBER_WORDS = word_set(
    "price cost amount value sales revenue income salary wage rent fare charges profit spend mark"
    " marks score points count counts cnt n total quantity qty demand age rings year years days"
    " hours minutes duration weight height length size area yield strength temperature distance"
    " speed rate percent visits claims goals children rooms bedrooms mpg"
)


def levels(column: Column) -> Any:
    """Return the distinct values of a column."""
    if isinstance(column, TextColumn) and (column.n_words or not column.numbers.any()):
        return sorted(set(map(text_key, compress(column.texts, ~column.missing))))
    return np.unique(column.values[~np.isnan(column.values)])


def has_few_classes(column: Column) -> bool:
    """Return whether a column has a few recurring values that are not fractions."""
    is_few = 2 <= len(levels(column)) <= min(FEW_CLASSES, max(2, column.n_filled / 2))
    return is_few and not has_fractions(column)


def can_be_numbers(column: Column) -> bool:
    return column.n_words <= column.n_filled / 2


def can_be_classes(column: Column) -> bool:
    n_classes, n_rows = len(levels(column)), column.n_filled
    most = min(FEW_CLASSES, max(2, n_rows / 2)) if has_fractions(column) else MOST_CLASSES
    return n_classes <= most and (n_rows < ENOUGH_ROWS or n_classes <= n_rows / 2)


def settle_task(target: Column, declared: Notation | None, reading: Reading) -> bool:
    """Return whether the target is read as numbers: as stated, or where that is plain."""
    if reading.options.numeric_target is not None:
        return reading.options.numeric_target
    is_numeric, name = holds_numbers(target, declared), quoted(target.name)
    if is_numeric is None and reading.options.ask_task:
        values = levels(target)
        raise Refusal(
            f"the target, {name}, has {len(values):,} values from {values[0]:g} to {values[-1]:g}, "
            "which could be numbers or the codes of classes. Say ",
            Option("numeric_target", True),
            " for a regression, or ",
            Option("numeric_target", False),
        )
    return bool(is_numeric)


def holds_numbers(column: Column, declared: Notation | None = None) -> bool | None:
    """Return True for plain numbers, False for plain classes, and None for what could be either."""
    if (declared and declared.kind != "number") or not can_be_numbers(column):
        return False
    values = levels(column)
    if len(values) <= 2:
        return False
    if column.n_words:  # a scale such as 1, 2, "more"; or else numbers with a faulty cell
        words = compress(column.text.texts, column.text.words)
        are_faults = column.n_words < column.n_filled / 10 or all(w[0] in "<>≤≥" for w in words)
        return len(values) > 2 * FEW_CLASSES and are_faults
    last_words = name_words(column.name)[-1:]
    if CLASS_WORDS.intersection(last_words):
        return False
    has_units = isinstance(column, TextColumn) and any(column.units[column.numbers])
    if has_units or not can_be_classes(column):
        return True
    is_named = bool(NUMBER_WORDS.intersection(name_words(column.name)))
    if has_fractions(column):
        return True if is_named else None
    if len(values) > FEW_CLASSES and is_named:
        return True
    counts = np.unique(column.values[~np.isnan(column.values)], return_counts=True)[1]
    if len(values) > FEW_CLASSES:
        return _many_values_are_numbers(values, counts)
    if last_words == ["label"] or len(values) < 5:
        return False
    return None if is_named or _is_bell(counts) else False


def _is_bell(counts: Any) -> bool:
    """Return whether counts rise to one peak and die away, as those of a count or a rating do."""
    peak, noise = counts.argmax(), 2 * np.sqrt(counts[1:] + counts[:-1])
    steps = np.diff(counts)
    has_one_peak = (steps > -noise)[:peak].all() and (steps < noise)[peak:].all()
    return bool(len(counts) > 5 and has_one_peak and counts[-1] < counts[peak] / 10)


def _many_values_are_numbers(values: Any, counts: Any) -> bool | None:
    is_consecutive = len(values) >= 0.9 * (values[-1] - values[0] + 1)
    # Classes of one size vary as Poisson counts do, or by a modest share of that size.
    mean = counts.mean()
    if is_consecutive and counts.var() <= 1.5 * mean + (0.25 * mean) ** 2:
        return False if values[0] in (0, 1) and mean >= 4 else None
    if np.mean(counts == 1) >= 0.2:  # no class is worth having with one row
        return True
    # Neighbouring numbers are about as frequent as each other, and neighbouring codes are not.
    roots = np.sqrt(counts)
    is_smooth = np.mean(np.diff(roots) ** 2) < roots.var()
    # But codes are often given out in the order of their classes' sizes.
    is_ranked = is_consecutive and counts.min() >= 3 and (np.diff(counts) <= 0).all()
    return True if is_smooth and not is_ranked else None
