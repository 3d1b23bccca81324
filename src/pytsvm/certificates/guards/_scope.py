"""Limits the sentence to new rows of which the given ones can speak."""

import numpy as np

from pytsvm._columns import (
    ENOUGH_VALUES,
    are_written_dates,
    counter_proviso,
    distinct_codes,
    filter_proviso,
    is_frame,
    is_prediction_name,
    is_present,
    is_progress_name,
    may_be_a_random_part,
    may_be_times,
    name_words,
    period_proviso,
    plain_columns,
    quoted,
    units_proviso,
    unread_units_proviso,
)
from pytsvm._support import Indices, affordable_rows, is_dask_array
from pytsvm.certificates._rows import column_names, take
from pytsvm.certificates._sample import Sample
from pytsvm.certificates._subgroups import value_text
from pytsvm.certificates.guards._dates import (
    as_dates,
    came_in_turn,
    unordered_periods,
    unread_dates,
)
from pytsvm.certificates.guards._examined import ranks
from pytsvm.certificates.guards._excerpts import Excerpts
from pytsvm.certificates.guards._formula import terms_of_target
from pytsvm.certificates.guards._piles import tallest_pile
from pytsvm.certificates.guards._runs import has_running_column
from pytsvm.certificates.guards._telling_columns import columns_beside
from pytsvm.population import Column, read_column

_MOST_ROWS = 2000
_FEWEST_CAPPED, _MOST_EMPTY, _MOST_OWN = 10, 3, 5


def scope_provisos(sample: Sample, has_classes: bool) -> list[str]:
    provisos = _of_columns(sample) if column_names(sample.table) else _of_unnamed_dates(sample)
    provisos += _of_any_model(sample, has_classes, has_model=True)
    provisos += _of_classes(sample) if has_classes else _of_formula(sample)
    if _is_an_undated_series(sample, has_classes):
        provisos.append(
            "new rows are from the stretch that the given ones cover, since those run on from one "
            "to the next"
        )
    if _follows_later_groups_less(sample):
        provisos.append(
            "new groups are followed no longer than the latest ones were, which is less long than "
            "the earlier ones"
        )
    return list(dict.fromkeys([*provisos, *sample.provisos]))


def _follows_later_groups_less(sample: Sample) -> bool:
    """A table that ends on a fixed day has only the first visits of those who came last."""
    if sample.time is None or sample.groups is None:
        return False
    starts, ends = np.full((2, sample.groups.max() + 1), np.nan)
    np.fmin.at(starts, sample.groups, sample.time.numbers)
    np.fmax.at(ends, sample.groups, sample.time.numbers)
    spans, is_late = ends - starts, starts > np.nanmedian(starts)
    return bool(is_late.any() and spans[is_late].mean() < 0.75 * np.nanmean(spans[~is_late]))


def _of_classes(sample: Sample) -> list[str]:
    """Where each class came in a file of its own, one may lack a column, or spell it apart."""
    classes, codes, sizes = np.unique(sample.y, return_inverse=True, return_counts=True)
    provisos = []
    for name, values in (sample.columns() if column_names(sample.X) else {}).items():
        is_known = is_present(values)
        is_empty = (np.bincount(codes, is_known) == 0) & (sizes >= ENOUGH_VALUES)
        if is_empty.any() and is_known.any() and is_known[~is_empty[codes]].mean() > 0.5:
            label = classes[is_empty].tolist()[0]
            provisos.append(f"{quoted(name)} is empty in new rows of class {label!r} too")
        elif values.dtype.kind == "O" and (own := _own_texts(values[is_known], codes[is_known])):
            label, texts = classes.tolist()[own[0]], " or ".join(map(quoted, own[1]))
            provisos.append(f"{quoted(name)} is {texts} in new rows of class {label!r} too")
    return provisos[:_MOST_EMPTY]


def _own_texts(values: np.ndarray, classes: Indices) -> tuple[int, list[str]] | None:
    """Return a class that has just a few texts, which no other has, and those texts."""
    texts, codes = distinct_codes(values)
    sizes = np.bincount(classes)
    text, label = np.divmod(np.unique(codes * len(sizes) + classes), max(len(sizes), 1))
    is_apart = np.bincount(label, np.bincount(text)[text] > 1) == 0
    is_apart &= (np.bincount(label) <= _MOST_OWN) & (
        np.minimum(sizes, len(codes) - sizes) >= ENOUGH_VALUES
    )
    if not is_apart.any():
        return None
    first = int(is_apart.argmax())
    return first, sorted(texts[text[label == first]])


def _of_target(y: np.ndarray) -> list[str]:
    distinct, counts = np.unique(y, return_counts=True)
    if len(distinct) < ENOUGH_VALUES:
        return []
    return _of_caps(distinct, counts) + _of_spike(distinct, counts)


def _of_caps(distinct: np.ndarray, counts: Indices) -> list[str]:
    """Many targets at the very end were cut off there, by the source or afterwards."""
    ends = {"below": (distinct[0], counts), "above": (distinct[-1], counts[::-1])}
    return [
        f"a target {side} {end:.6g} counts as {end:.6g} in new rows too"
        for side, (end, own) in ends.items()
        if end != 0 and own[0] >= max(_FEWEST_CAPPED, counts.sum() / 200, 4 * own[1:4].mean())
    ]


def _of_spike(distinct: np.ndarray, counts: Indices) -> list[str]:
    """One very common target may be a standard, as 40 hours a week are, or a filler."""
    value, count, next_count = tallest_pile(distinct, counts)
    # Between losses and gains, 0 is no floor.
    n_zeros = counts[1:-1][distinct[1:-1] == 0].sum()
    return [
        f"the {own:,} targets of {each:.6g} were measured, and fill no gaps"
        for each, own, usual in [(value, count, next_count), (0, n_zeros, count)]
        if own >= max(_FEWEST_CAPPED, counts.sum() / 20, 4 * usual)
    ]


def _of_columns(sample: Sample) -> list[str]:
    """Rows of a later time or another site are from another source, if a model can tell them."""
    provisos, table, columns = [], sample.table, sample.columns()
    for name, values in columns.items():
        dates = None
        if values.dtype.kind != "f":
            dates = as_dates(table[name])
        elif may_be_times(name, values):
            dates = read_column(table[name])
        if dates is not None:
            provisos.append(_range_proviso(quoted(name), dates))
        elif proviso := units_proviso(name, values, columns.values()):
            provisos.append(proviso)
        elif values.dtype.kind == "O" and are_written_dates(name, values[is_present(values)]):
            provisos.append(period_proviso(name))
        elif is_progress_name(name) and _comes_round(values) and sample.time is None:
            provisos.append(
                f"new rows are from the stretch of time that {quoted(name)} runs through"
            )
        elif is_prediction_name(name):
            provisos.append(
                f"{quoted(name)} comes from no model that has learnt from the given rows"
            )
        elif _is_named_after(name, sample.target_name or ""):
            provisos.append(_known_proviso(name))
    return provisos


def _of_formula(sample: Sample) -> list[str]:
    columns = sample.columns() if column_names(sample.table) else {}
    return [*map(_known_proviso, terms_of_target(columns, sample.y))]


def _known_proviso(name: str) -> str:
    return f"{quoted(name)} is known for a new row before its target is"


def _of_unnamed_dates(sample: Sample) -> list[str]:
    columns = sample.table.items() if is_frame(sample.table) else ()
    found = ((key, as_dates(series)) for key, series in columns if series.dtype.kind in "MO")
    return [_range_proviso(f"column {key}", dates) for key, dates in found if dates is not None]


def _range_proviso(name: str, dates: Column) -> str:
    first, last = (value_text(dates, end(dates.numbers)) for end in (np.nanmin, np.nanmax))
    return f"{name} lies from {first} to {last} in new rows too"


def provisos_beside(sample: Sample, has_classes: bool) -> list[str]:
    """Return those that bind a model whatever it reads: of units, and of a filter."""
    columns = sample.columns() if column_names(sample.X) else {}
    provisos = [
        units_proviso(name, values, columns.values()) or counter_proviso(name, values)
        for name, values in columns.items()
    ]
    of_rows = _of_any_model(sample, has_classes, has_model=False)
    return list(dict.fromkeys([*filter(None, provisos), *of_rows, *sample.provisos]))


def _of_any_model(sample: Sample, has_classes: bool, has_model: bool) -> list[str]:
    provisos = _of_unread(sample, has_model) + _of_index(sample, has_classes)
    if not has_classes:
        return provisos + _of_target(sample.y)
    # Whatever changed with such dates, a model may have taken for the class.
    return provisos + [
        f"new rows are from the period of the given ones, whose classes came in turn along {name}"
        for name, numbers in ([] if sample.time else unread_dates(sample, has_model))
        if came_in_turn(sample.y, numbers)
    ]


def _of_unread(sample: Sample, has_model: bool) -> list[str]:
    """Judge the columns that were left out, those of `by`, and the named levels of an index."""
    named = {*getattr(sample.index, "names", ()), *(column.name for column, _ in sample.by)}
    unread = {name: own for name, own in columns_beside(sample).items() if name in named}
    for series in sample.stamps:
        unread |= plain_columns(series.to_frame())
    unread.pop(sample.time.name if sample.time else "", None)
    features = sample.columns().values() if unread else ()
    provisos = (
        counter_proviso(name, own) or unread_units_proviso(name, own, features, sample.groups)
        for name, own in unread.items()
    )
    periods = [] if sample.time else map(period_proviso, unordered_periods(sample, has_model))
    return [*filter(None, provisos), *periods]


def _of_index(sample: Sample, has_classes: bool) -> list[str]:
    """A filter such as `dropna` leaves holes in an index. So does a split, which also shuffles."""
    index = sample.index
    if sample.whole or index is None or index.name is not None or index.dtype.kind != "i":
        return []
    if (proviso := filter_proviso(index.to_numpy())) is None:
        return []
    sizes = np.bincount(ranks(sample.y)) if has_classes else np.empty(0)
    is_balanced = len(sizes) > 1 and not np.ptp(sizes)
    if is_balanced or not may_be_a_random_part(index.to_numpy()):
        return [proviso]
    # The top of a sorted table has lost the order of its index.
    times = [] if sample.time is None else [sample.time.numbers]
    dates = [each.numbers for each in unread_dates(sample)]
    keys = [sample.y, *times, *dates, *sample.columns().values()]
    return [proviso] if any(map(_is_sorted, keys)) else []


def _is_sorted(values: np.ndarray) -> bool:
    if values.dtype.kind not in "if":
        return False
    n_rises, n_falls = np.sum(values[1:] > values[:-1]), np.sum(values[1:] < values[:-1])
    return bool(min(n_rises, n_falls) == 0 and max(n_rises, n_falls) >= ENOUGH_VALUES)


def _comes_round(values: np.ndarray) -> bool:
    """Return whether each value has a run of rows again and again, as a month has in a log."""
    distinct, codes = distinct_codes(values)
    n_runs = 1 + np.count_nonzero(np.diff(codes))
    return bool(
        3 < len(distinct) < n_runs <= len(codes) / 10 and np.bincount(codes).max() < len(codes) / 2
    )


def _is_named_after(name: str, target: str) -> bool:
    """`price_per_m2` may have been computed from `price`. `y` or `column 5` tells too little."""
    words = set(name_words(target)) - {"class", "column"}
    return len("".join(words)) > 2 and words <= set(name_words(name))


def _is_an_undated_series(sample: Sample, has_classes: bool) -> bool:
    """With dates, a trial on the latest rows shows whether that matters."""
    if sample.whole is not None or sample.groups is not None or sample.time is not None:
        return False
    most = affordable_rows(sample.X.shape[1]) if is_dask_array(sample.X) else _MOST_ROWS
    rows = np.arange(min(len(sample.y), _MOST_ROWS, most))
    excerpts = Excerpts.of(Sample(take(sample.X, rows), sample.y[rows]), has_classes)
    if excerpts is None or not len(excerpts.columns):
        return False
    return has_running_column(excerpts.first(rows)) and not unread_dates(sample)
