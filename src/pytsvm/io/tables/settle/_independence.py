"""The guards against rows that are not independent draws: identifiers that repeat, and counters."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from pytsvm._columns import (
    CLOCK,
    FEWEST_NAMES,
    Witnesses,
    distinct_codes,
    follows_row_order,
    goes_with_dates,
    implied_identifier,
    is_identifier_name,
    is_repeating_identifier,
    quoted,
)
from pytsvm._support import filled_columns, matrix_columns
from pytsvm.io.tables._grammar import is_date
from pytsvm.io.tables._reading import Reading
from pytsvm.io.tables._table import (
    Column,
    Mask,
    Notation,
    NumericRows,
    Table,
    TextColumn,
    has_fractions,
)
from pytsvm.io.tables.settle._labels import read_groups
from pytsvm.io.tables.settle._roles import Roles

_ORDER = (
    "follows the order of the rows, now or before a shuffle, so a model would learn where a row "
    "stands in the file"
)
_DEPENDENT = "Rows of one person or thing are not independent, and no bound holds for them"


class Identifiers:
    """The identifiers that repeat among some rows. Such rows depend on one another."""

    def __init__(
        self, suspects: Sequence[Column], features: Sequence[Column], rows: Mask, target: Any = None
    ) -> None:
        numeric = [c for c in features[:50] if not c.n_words and not is_identifier_name(c.name)]
        self._evidence = {column: column.values[rows] for column in numeric[:13]}
        self._suspects, self._rows, self._target = suspects, rows, target
        # The one with the fewest values comes first, since it holds any that are nested in it.
        self.columns = sorted(filter(self._repeats, suspects), key=lambda c: len(c.text.texts))

    def _repeats(self, column: Column, groups: Any = None) -> bool:
        values = _identities(column)
        if values is None:
            return False
        witnesses = self._witnesses(column, groups)
        return is_repeating_identifier(column.name, values[self._rows], witnesses)

    def _witnesses(self, column: Column, groups: Any) -> Witnesses:
        others = [each for other, each in self._evidence.items() if other is not column]
        return Witnesses(others, self._target, groups)

    def check_within(self, groups: Any) -> None:
        """Refuse the rows, unless each identifier stays within one of these groups."""
        for column in self.columns:
            if groups is None or self._repeats(column, groups):
                raise _dependent_rows(column, has_groups=groups is not None)
        for column in self._suspects:
            if column.n_words or is_identifier_name(column.name):
                self._check_implied(column, groups)

    def _check_implied(self, column: Column, groups: Any) -> None:
        values, name = _identities(column), quoted(column.name)
        if values is None:
            return
        witnesses = self._witnesses(column, groups)
        if sign := implied_identifier(column.name, values[self._rows], witnesses):
            raise ValueError(
                f"column {name} {sign}. {_DEPENDENT}: say whose each row is in a column of its "
                f"own, and name that with --group. If the rows are independent, say --keep {name}"
            )


def settle_groups(table: Table, roles: Roles, rows: Mask, reading: Reading) -> Any:
    """Return the group of each of these rows, or None, and take identifiers out of the features.

    An identifier counts whether or not it is a feature.
    """
    exempt = {roles.target, roles.group, roles.predictions, *roles.kept}
    options = reading.options
    # Rows may share the time by which they are divided, which is the one kind that is both.
    exempt |= table.find_all(options.beside, "The name") & table.find_all(options.drop, "--drop")
    suspects = [column for column in table.columns if column not in exempt]
    # Too little follows from the target alone to take a column for the groups unasked.
    target = None
    if roles.target is not None and not options.infer_group:
        target = (roles.target.values if roles.is_numeric else roles.target.text.codes)[rows]
    # Another model's predictions come with no features, and it may have read any column.
    features = roles.features if roles.predictions is None else suspects
    identifiers = Identifiers(suspects, features, rows, target)
    groups = None
    if roles.group is not None:
        groups = read_groups(roles.group.text, rows)[rows]
    if not options.infer_group:
        identifiers.check_within(groups)
    elif identifiers.columns and roles.group is None:
        roles.group = identifiers.columns[0]
        groups = read_groups(roles.group.text)[rows]
        name = quoted(roles.group.name)
        reading.remark(f"Took {name}, which repeats, for the groups (see --group and --keep)")
    for column in identifiers.columns:
        roles.leave_out(column, "an identifier (--keep keeps it)", reading)
    return groups


def may_identify(column: Column) -> bool:
    """Return whether a column has many codes, which in a larger table might repeat."""
    if not column.n_filled or has_fractions(column) or _identities(column) is None:
        return False
    return is_identifier_name(column.name) or len(column.text.texts) > column.n_filled / 10


def _identities(column: Column) -> Any:
    """Return a column's values, by which rows are the same or not; None for dates."""
    if not isinstance(column, TextColumn):
        if column.instants is not None:
            return None
        # A float cannot tell long numerals apart.
        is_long = is_identifier_name(column.name) and (abs(column.values) > 2**53).any()
        return column.text.cells() if is_long else column.values
    if len(column.texts) < FEWEST_NAMES and not is_identifier_name(column.name):
        return None
    if any(map(is_date, column.texts[:3])):
        return None
    return column.cells() if column.n_words else column.values


def _dependent_rows(column: Column, has_groups: bool) -> ValueError:
    name = quoted(column.name)
    count = np.count_nonzero(~column.text.missing)
    problem = f"repeats: it has {count:,} values in {len(column.values):,} rows"
    if has_groups:
        problem = "its values recur in several groups"
    return ValueError(
        f"column {name} looks like an identifier, but {problem}. {_DEPENDENT}: say --group {name}. "
        f"If it is a category, and the rows are independent, say --keep {name}"
    )


def leave_out_counters(
    values: Mapping[Column, Any],
    notations: Mapping[Column, Notation],
    roles: Roles,
    labels: Any,
    reading: Reading,
) -> None:
    """Take out of the features each date or counter that follows the order of the rows."""
    free = {column: values[column] for column in roles.features if column not in roles.kept}
    ordered = []
    for column in free:
        name, cells = column.name, values[column]
        if notations[column].unit == CLOCK:
            # The hour of the day is a feature, unless the whole file lies within one day.
            steps = np.diff(cells[~np.isnan(cells)])
            if (steps < 0).any() and (steps > 0).any():
                continue
            name += " stamp"
        if follows_row_order(name, cells, labels):
            ordered.append(column)
    dates = {column.name: free.pop(column) for column in ordered}
    for column in [*ordered, *goes_with_dates(dates, free)]:
        roles.leave_out(column, f"which {_ORDER} (--keep keeps it)", reading)
        reading.notes.stamps[column.name] = values[column]


def check_matrix(
    rows: NumericRows, X: Any, y: Any, roles: Roles, groups: Any, reading: Reading
) -> None:
    """Refuse a counter or an identifier among columns without names, which cannot be left out."""
    first = 1 if rows.first_index is None else rows.first_index
    # As for any column, a numeral is the number that the user sees, and an integer counts from 0.
    kept = {each if isinstance(each, str) else str(each + first) for each in reading.options.keep}
    places, filled = filled_columns(X)
    columns = {int(places[at]): own for at, own in matrix_columns(filled).items()}
    labels = None if roles.is_numeric else y
    witnesses = Witnesses(columns.values(), y if labels is None else distinct_codes(y)[1], groups)
    reading.notes.judged = list(columns)
    for at, column in zip(places.tolist(), filled.T, strict=True):
        if str(place := at + first) in kept:
            continue
        if follows_row_order("", column, labels):
            raise ValueError(
                f"feature {place} {_ORDER}. Take it out, or if it is a measurement, say "
                f"--keep {place}"
            )
        may_name = at in columns and not reading.options.infer_group
        if may_name and is_repeating_identifier("", columns[at], witnesses):
            raise ValueError(
                f"feature {place} looks like an identifier, but repeats. {_DEPENDENT}: store it as "
                f"qid or as an array of its own, and name that with --group. If it is a category, "
                f"and the rows are independent, say --keep {place}"
            )
