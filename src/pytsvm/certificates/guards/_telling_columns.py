"""Refuses rows for what one of their columns shows, or leaves out the column at fault."""

import dataclasses
from collections.abc import Collection, Iterator
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator

from pytsvm._columns import (
    Witnesses,
    are_serial_numbers,
    as_pandas,
    as_times,
    distinct_codes,
    follows_row_order,
    goes_with_dates,
    implied_identifier,
    is_date,
    is_date_name,
    is_present,
    is_repeating_identifier,
    plain_columns,
    quoted,
    spread_identifier,
    ties_rows,
)
from pytsvm._support import Rows, warn_caller
from pytsvm.certificates._parts import expects_columns
from pytsvm.certificates._rows import column_names
from pytsvm.certificates._sample import ColumnKey, Sample, number_groups
from pytsvm.certificates.guards._examined import ranks
from pytsvm.certificates.guards._indicators import encoded_categories
from pytsvm.certificates.guards._probing import reads
from pytsvm.exceptions import Caution, Option, Refusal
from pytsvm.population import first_appearances, read_column

_MOST_ORDERS = 3
_INDEX = "index"  # what `keep` calls an index that has no name


def refuse_repeating_identifier(
    sample: Sample, keep: Collection[ColumnKey], has_classes: bool
) -> None:
    """The rows depend on each other whether or not the model reads that column."""
    if sample.read_group not in (None, *keep) and not sample.has_groups:
        raise Refusal(
            f"These rows were read with the groups in {quoted(sample.read_group)}, and no bound "
            "holds without those. Give what read_data returned for them as ",
            Option("groups"),
            ". If each group has just one row left, say ",
            Option("keep", [sample.read_group]),
            ".",
        )
    for key, sign, _ in repeating_identifiers(sample, has_classes, skipped=keep):
        is_index = key == _INDEX and key not in column_names(sample.X)
        raise Refusal(
            f"{'The index' if is_index else called(key)} {sign}. Rows of one person or thing are "
            "not independent, and no bound holds for them. Say whose each row is, as ",
            Option("groups"),
            ". If it is a category and the rows are independent, say ",
            Option("keep", [key]),
            ".",
        )


def repeating_identifiers(
    sample: Sample, has_classes: bool, skipped: Collection[ColumnKey] = ()
) -> Iterator[tuple[ColumnKey, str, np.ndarray]]:
    """Yield each column that ties rows together, with what shows it and its values."""
    columns = sample.columns()
    witnesses = _witnesses(sample, columns, has_classes)
    for key, values in (columns_beside(sample) | columns).items():
        if key in skipped or _is_time(sample, key):
            continue
        name = key if isinstance(key, str) else ""
        if is_repeating_identifier(name, values, witnesses):
            yield key, "looks like an identifier, but repeats", values
        elif sign := implied_identifier(name, values, witnesses):
            yield key, sign, values


def hidden_identifier(sample: Sample, has_classes: bool) -> str | None:
    """Say where an identifier repeats that no single column holds, if one does."""
    columns = sample.columns()
    witnesses = _witnesses(sample, columns, has_classes)
    if stem := spread_identifier(columns, witnesses):
        return f"The columns that start with {quoted(stem)} spell an identifier that repeats."
    for first, last, codes in encoded_categories(sample.table):
        measured = [each for key, each in columns.items() if not first <= key <= last]
        if is_repeating_identifier("", codes, witnesses._replace(columns=measured)):
            return f"The indicators in columns {first} to {last} spell an identifier that repeats."
    if not has_classes and ties_rows(sample.y.astype(np.float64), witnesses):
        return "Rows that have the same target are much alike, as those with a near one are not."
    names = np.ravel([] if sample.group_names is None else sample.group_names)
    if len(names) and isinstance(names[0], tuple):
        names = np.array(["_".join(map(str, parts)) for parts in names])
    if len(names) and isinstance(names[0], str) and not is_date(names[0]):
        sign = implied_identifier("", names.astype(object), witnesses, are_groups=True)
        return sign and f"The name of each group {sign}, and so in several groups."
    return None


def has_stale_groups(sample: Sample, has_classes: bool) -> bool:
    """Return whether the groups tie the rows in the order that X's index says they once had."""
    index, groups = sample.index, sample.groups
    if groups is None or index is None or hasattr(sample.group_names, "iloc"):
        return False
    if index.dtype.kind not in "iuM" or not index.is_unique or index.is_monotonic_increasing:
        return False
    former = groups[ranks(index.to_numpy())].astype(np.float64)
    return is_repeating_identifier("", former, _witnesses(sample, sample.columns(), has_classes))


def _witnesses(sample: Sample, columns: dict[Any, np.ndarray], has_classes: bool) -> Witnesses:
    target = ranks(sample.y) if has_classes else sample.y.astype(np.float64)
    return Witnesses(columns.values(), target, sample.groups)


def columns_beside(sample: Sample) -> dict[str, np.ndarray]:
    """Return the columns that divide the rows into subgroups, and the levels of a pandas index."""
    columns = {}
    for column, _ in sample.by:
        columns[column.name] = column.numbers
        if column.kind == "text":
            places = np.nan_to_num(column.numbers, nan=-1).astype(np.intp)
            columns[column.name] = np.array([*column.texts, None], dtype=object)[places]
    index = sample.index
    if index is not None and not hasattr(index, "step"):  # a range tells nothing
        for level in reversed(range(index.nlevels)):
            values = index.get_level_values(level)
            name = values.name if isinstance(values.name, str) else _INDEX
            if values.inferred_type == "mixed":  # such as tuples or UUIDs
                values = values.to_flat_index().map(str)
            columns |= plain_columns(values.to_frame(index=False, name=name))
    return columns


def spelling_aside(values: np.ndarray) -> np.ndarray:
    """Return what stays the same however the values are spelled."""
    return first_appearances(values.astype(str))


def ordered_columns(
    sample: Sample, keep: Collection[ColumnKey], has_classes: bool
) -> list[ColumnKey]:
    """List the columns that tell where a row stands among the others, and the column of times."""
    columns, labels = sample.columns(), sample.y if has_classes else None
    # A single column that is evenly spaced is a grid of settings, and no counter.
    if list(columns) == [0] and sample.table.shape[1] == 1:
        return []
    ordered = []
    for key, values in columns.items():
        name = key if isinstance(key, str) else ""
        if _is_time(sample, key) or (
            key not in keep
            and (
                (follows_row_order(name, values, labels) and not _lasts(values, sample))
                or _numbers_groups(name, values, sample)
            )
        ):
            ordered.append(key)
    dated = [key for key in ordered if not _is_time(sample, key)]
    others = {key: values for key, values in columns.items() if key not in (*keep, *ordered)}
    return ordered + goes_with_dates({key: columns[key] for key in dated}, others)


def _lasts(values: np.ndarray, sample: Sample) -> bool:
    """Return whether the latest rows have the values of the first, as with a panel's stores."""
    if sample.time is None or values.dtype.kind == "M":
        return False
    codes = distinct_codes(values)[1][np.argsort(sample.time.numbers, kind="stable")]
    first, *_, last = np.array_split(codes, 4)
    return bool(np.isin(last, first).mean() > 0.9)


def _numbers_groups(name: str, values: np.ndarray, sample: Sample) -> bool:
    """Return whether a column gives each group a serial number."""
    if sample.groups is None or values.dtype.kind != "f":
        return False
    of_groups = np.empty(sample.groups.max() + 1)
    of_groups[sample.groups] = values
    return np.array_equal(of_groups[sample.groups], values) and are_serial_numbers(name, of_groups)


def group_columns(sample: Sample, keep: Collection[ColumnKey]) -> list[ColumnKey]:
    """List the columns of texts that name the groups. Those of new groups would all be unknown."""
    if sample.groups is None:
        return []
    columns = sample.columns()
    texts = {key: values for key, values in columns.items() if values.dtype.kind == "O"}
    return [
        key
        for key, values in texts.items()
        if key not in keep and len(columns) > 1 and _names_groups(values, sample)
    ]


def _names_groups(values: np.ndarray, sample: Sample) -> bool:
    if sample.groups is None or values.dtype.kind != "O":
        return False
    named = number_groups(values.astype(str), len(values))
    return named is not None and np.array_equal(
        spelling_aside(named), spelling_aside(sample.groups)
    )


def other_orders(sample: Sample) -> list[tuple[str, np.ndarray]]:
    """List the orders that rows may have had before a shuffle, each with what shows it.

    A row without a date has no place in the order of the dates.
    """
    stamps = [read_column(series) for series in sample.stamps]
    keys = {quoted(column.name): column.numbers for column in stamps if column.kind != "text"}
    for values in columns_beside(dataclasses.replace(sample, by=())).values():
        if values.dtype.kind != "O":
            keys["the index"] = values
    if column_names(sample.X):
        for name, values in sample.columns().items():
            if values.dtype.kind == "M" or (values.dtype.kind == "f" and is_date_name(name)):
                keys[quoted(name)] = values
    return [
        (label, np.argsort(values, kind="stable")[: is_present(values).sum()])
        for label, values in keys.items()
        if np.any(values[1:] < values[:-1]) and np.any(values[1:] > values[:-1])
    ][:_MOST_ORDERS]


def names_to_leave_out(ordered: Collection[ColumnKey], *recipe: object) -> list[str]:
    """Return those with names, unless the model or its grid picks columns itself."""
    names = [key for key in dict.fromkeys(ordered) if isinstance(key, str)]
    return names if names and not expects_columns(list(recipe)) else []


def leave_out(sample: Sample, names: list[str]) -> Sample:
    """Return the sample without these columns, and say so of any but the times and the groups."""
    if len(names) == len(column_names(sample.X)):
        raise _refusal(names[0])
    columns = sample.columns()
    for name in names:
        values = columns[name]
        is_of_groups = _numbers_groups(name, values, sample) or _names_groups(values, sample)
        if not is_of_groups and not _is_time(sample, name):
            warn_caller(Caution(_about(name), " It was left out.", *_remedies(name)))
    return sample.without(names)


def refuse_if_used(model: BaseEstimator, X: Rows, keys: list[ColumnKey]) -> None:
    for key in keys:
        if reads(model, X, key):
            raise _refusal(key)


def _is_time(sample: Sample, name: ColumnKey) -> bool:
    """Times without a name are called "time", and so may be a feature such as a duration."""
    if sample.time is None or name != sample.time.name:
        return False
    if name != "time" or name not in column_names(sample.X):
        return True
    own = read_column(as_times(as_pandas(sample.X)[name]))
    return np.array_equal(own.numbers, sample.time.numbers)


def called(key: ColumnKey) -> str:
    return f"Column {quoted(key) if isinstance(key, str) else key}"


def _about(key: ColumnKey) -> str:
    return (
        f"{called(key)} is a date or a counter that follows the order of the rows, now or before "
        "a shuffle, so later rows will lie beyond all of them."
    )


def _remedies(key: ColumnKey) -> tuple[str | Option, ...]:
    return (
        " To certify on the latest rows, give it as ",
        Option("time"),
        ". If new rows will have values like these, say ",
        Option("keep", [key]),
        ".",
    )


def _refusal(key: ColumnKey) -> Refusal:
    lead = " No bound holds for a model that reads it, so leave it out."
    return Refusal(_about(key), lead, *_remedies(key))
