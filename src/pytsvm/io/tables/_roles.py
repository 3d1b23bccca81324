"""Which column holds the classes, and which columns only name the rows."""

import re
from collections.abc import Collection, Sequence
from itertools import compress
from typing import Any

import numpy as np

from pytsvm._columns import listed, name_key, positional_name, quoted, text_key
from pytsvm._support import MOST_CLASSES
from pytsvm.io.tables._columns import Column, Table, TextColumn
from pytsvm.io.tables._records import Reading
from pytsvm.io.tables._values import is_date

# A feature is hardly ever called "label", but may well be called "class".
_SURE_TARGET_NAMES = {"target", "label", "labels"}
_TARGET_NAMES = _SURE_TARGET_NAMES | {"class", "outcome", "y"}
_LIKELY_TARGET_NAMES = {"survived", "diagnosis", "churn", "species", "result", "response"}
_ANNOTATION_NAME = re.compile(r"(note|remark|comment)s?|split|fold|unnamed:\d+")
_FEATURE_NAME = re.compile(r"sex|gender|age|year|month|(week)?day|hour|\w*rooms|numberof\w+")
_ROW_NAME = r"(?i:id|index|row[ _]?(id|no|number|names?)?|no\.?|nr\.?|#|Unnamed: 0)"
IDENTIFIER_NAME = re.compile(rf"{_ROW_NAME}|.*([ _.](?i:id)|[a-z]I[dD])")
_FEW_CLASSES = 10
ENOUGH_ROWS = 20  # to tell from their number alone that distinct values are not categories


def match_name(name: str, names: Collection[str]) -> str | None:
    """The one of these that is the name, if need be apart from letter case, spaces and "_"."""
    matches = [name] if name in names else [n for n in names if name_key(n) == name_key(name)]
    return matches[0] if len(matches) == 1 else None


def find_column(wanted: str | int, columns: Sequence[Column], flag: str) -> Column:
    """The column given by name, by Python index, or by a numeral counted from 1."""
    by_name = {column.name: column for column in columns}
    if isinstance(wanted, int | np.integer):
        if -len(columns) <= wanted < len(columns):
            return columns[wanted]
    elif (is_numeral := re.fullmatch(r"-?\d{1,9}", str(wanted))) and wanted not in by_name:
        if 1 <= abs(number := int(is_numeral[0])) <= len(columns):
            return columns[number - (number > 0)]
    elif (name := match_name(str(wanted), by_name)) is not None:
        return by_name[name]
    ways = f"a number from 1 to {len(columns):,}, or one of {listed([*map(quoted, by_name)], 30)}"
    raise ValueError(f"{flag} {quoted(wanted)} is not a column. Give {ways}")


def choose_roles(table: Table, reading: Reading) -> tuple[list[Column], Column, Column | None]:
    """The features, the target, and the column of groups if there is one."""
    columns, options = table.columns, reading.options
    kept = {find_column(wanted, columns, "--keep") for wanted in options.keep}
    unused = dict.fromkeys(table.declared_unused, "which is not among the @inputs")
    # Under a header, a few cells in unnamed columns on the right are remarks or overflowing text.
    for j, column in reversed(list(enumerate(columns))[2:]):
        is_sparse = column.n_filled < len(column.values) / (2 if table.has_header else 10)
        if not (column.name == positional_name(j) and is_sparse and column.n_filled):
            break
        unused[column] = "which has no name and holds a few stray cells (see --keep and --target)"
    unused = {column: why for column, why in unused.items() if column not in kept}
    unused |= {find_column(wanted, columns, "--drop"): "as asked" for wanted in options.drop}
    group = None if options.group is None else find_column(options.group, columns, "--group")
    unused |= {group: "which names the groups"} if group else {}
    stated = None if options.target is None else find_column(options.target, columns, "--target")
    if (target := stated or table.declared_target) is None:
        usable = [column for column in columns if column not in unused] or columns
        end = _end_of_data(usable, reading)
        target = _default_target(usable[:end], reading)
        why = "which follows the classes and annotates them (see --keep and --target)"
        unused |= {column: why for column in usable[end:] if column not in kept}
    if target is group:
        raise ValueError(f"column {quoted(target.name)} cannot be both --target and --group")
    check_target(target, [column for column in columns if column is not target], reading)
    candidates = [c for c in columns if c is not target and c not in unused]
    for column in (column for column in candidates if column not in kept):
        reason = _why_not_a_feature(column, column is columns[0], table.has_header)
        if reason and (len(candidates) > 1 or not column.n_filled):
            unused[column] = f"{reason} (--keep keeps it)"
    for column in (c for c in columns if c in unused and c is not target):
        reading.remark(f"Left out column {quoted(column.name)}, {unused[column]}")
    if not (features := [column for column in candidates if column not in unused]):
        raise ValueError(f"no column is left to learn from. {'. '.join(reading.notes.remarks)}")
    return features, target, group


def _levels(column: Column) -> Any:
    """The distinct values of a column."""
    if isinstance(column, TextColumn) and (column.n_words or not column.numbers.any()):
        return sorted(set(map(text_key, compress(column.texts, ~column.missing))))
    return np.unique(column.values[~np.isnan(column.values)])


def _has_few_classes(column: Column) -> bool:
    return 2 <= len(_levels(column)) <= min(_FEW_CLASSES, max(2, len(column.values) / 2))


def _has_fractions(column: Column) -> bool:
    return not column.n_words and bool((column.values > np.floor(column.values)).any())


def _can_be_target(column: Column, reading: Reading) -> bool:
    if reading.options.numeric_target:
        return column.n_words <= column.n_filled / 2
    n_classes, n_rows = len(_levels(column)), column.n_filled
    most = min(_FEW_CLASSES, max(2, n_rows / 2)) if _has_fractions(column) else MOST_CLASSES
    return n_classes <= most and (n_rows < ENOUGH_ROWS or n_classes <= n_rows / 2)


def _end_of_data(columns: Sequence[Column], reading: Reading) -> int:
    """Where the remarks, folds or identifiers start that people add to the right of the target."""
    end = len(columns)
    while end > 2 and (
        _ANNOTATION_NAME.fullmatch(name_key((last := columns[end - 1]).name))
        or (IDENTIFIER_NAME.fullmatch(last.name) and last.text.counts.max() == 1)
    ):
        end -= 1
    if end == len(columns) or not _can_be_target(columns[end - 1], reading):
        return len(columns)
    for name in (quoted(column.name) for column in columns[end:] if _has_few_classes(column)):
        reading.caution(f"Did not take {name} as the target. If it is, say --target {name}")
    return end


def _default_target(columns: Sequence[Column], reading: Reading) -> Column:
    """The last column, unless the name of another says that it is the target."""
    first, last, keys = columns[0], columns[-1], {c: name_key(c.name) for c in columns}
    is_numeric, reading.notes.is_target_guessed = reading.options.numeric_target, True
    usual = _TARGET_NAMES - {"y"} if "x" in keys.values() else _TARGET_NAMES
    names, said = usual | _LIKELY_TARGET_NAMES, f"the last column, {quoted(last.name)}"
    rivals = [c for c in columns if keys[c] in names and _can_be_target(c, reading)]
    if keys[last] not in usual and len(named := [c for c in rivals if keys[c] in usual]) == 1:
        name = quoted(named[0].name)
        if keys[named[0]] not in _SURE_TARGET_NAMES and (is_numeric or _has_few_classes(last)):
            raise ValueError(f"the target could be {name} or {said}. Say which with --target")
        reading.remark(f"Took {name} as the target for its name (see --target)")
        return named[0]
    if len(columns) > 1 and not is_numeric and not _FEATURE_NAME.fullmatch(keys[first]):
        rivals += [first] * (_starts_with_classes(columns) and _can_be_target(first, reading))
    if rivals and keys[last] not in names:
        reading.notes.rival_target, name = rivals[0].name, quoted(rivals[0].name)
        reading.caution(f"Took {said}, as the target. If it is {name}, say --target {name}")
    return last


def _starts_with_classes(columns: Sequence[Column]) -> bool:
    """Whether the first column stands out from the others more than the last does."""
    first, before_last, last = (list(_levels(columns[j])[: MOST_CLASSES + 1]) for j in (0, -2, -1))
    in_words = [j for j, column in enumerate(columns) if column.n_words]
    is_last_a_feature = len(columns) > 2 and last == before_last != first
    is_unlike = len(first) < len(last) or (is_last_a_feature and len(first) == len(last))
    if 0 not in in_words and not is_last_a_feature:  # many numbers, or a shared scale, are data
        is_unlike &= len(first) <= _FEW_CLASSES and in_words != [len(columns) - 1]
        if is_unlike and len(first) > 2:
            is_unlike = not any(list(_levels(c)) == first for c in columns[1:-1][:20])
    return len(first) > 1 and (is_unlike or (in_words == [0] and len(last) > 2))


def check_target(target: Column, others: Sequence[Column], reading: Reading) -> None:
    is_numeric = reading.options.numeric_target
    if target.n_filled and _can_be_target(target, reading):
        return
    problem = "is not numbers" if target.n_filled else "has no values"
    if target.n_filled and not is_numeric:
        count, is_numbers = len(_levels(target)), target.n_words <= target.n_filled / 2
        problem = f"has {count:,} distinct values in {len(target.values):,} rows, so it holds "
        problem += "measurements or names, not classes"
        problem += f" ({MOST_CLASSES:,} is the limit)" * (count > MOST_CLASSES)
        problem += ". To predict it as a number, say --model svr" * is_numbers
    likely = [quoted(c.name) for c in others if not is_numeric and _has_few_classes(c)]
    advice = ". Name another column with --target" * bool(others)
    advice += f"; these have few values: {listed(likely)}" * bool(likely)
    raise ValueError(f"the target, {quoted(target.name)}, {problem}{advice}")


def counts_rows(column: Column) -> bool:
    """Whether the column counts up by one: from 0 or 1, or for many rows from anywhere."""
    values = column.values
    can_start = len(values) > 2 and (values[0] in (0, 1) or len(values) >= ENOUGH_ROWS)
    return can_start and bool((values == values[0] + np.arange(len(values))).all())


def _why_not_a_feature(column: Column, is_first: bool, has_header: bool) -> str | None:
    """The reason for leaving out a column that can tell a model nothing about a new row."""
    if not column.n_filled:
        return "which is empty"
    if is_first and counts_rows(column):
        return "which numbers the rows"
    n_rows, is_unnamed = len(column.values), has_header and column.name == positional_name(0)
    is_named = is_unnamed or IDENTIFIER_NAME.fullmatch(column.name)
    if is_named and len(column.text.texts) == n_rows and not _has_fractions(column):
        return "which identifies the rows"
    is_prose = column.n_words == n_rows >= ENOUGH_ROWS and len(column.text.texts) == n_rows
    is_prose = is_prose and not column.text.mask(is_date).any()
    return "a text that differs in every row" if is_prose else None
