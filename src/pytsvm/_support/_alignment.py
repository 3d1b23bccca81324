"""Values beside a table go by position, so a pandas index must not say otherwise."""

from itertools import combinations
from typing import Any

import numpy as np

from pytsvm._support._arrays import is_dask, is_dask_array


def has_index(values: Any) -> bool:
    """Return whether these are a frame or a series, of pandas or of Dask."""
    return not is_dask_array(values) if is_dask(values) else hasattr(values, "iloc")


def check_order(**given: Any) -> None:
    """Refuse any two of these arguments whose indexes do not pair the rows as their order does.

    Nothing tells whether the index or the order is the one that is meant.
    """
    names = [name for name, values in given.items() if has_index(values)]
    if len(names) < 2:
        return
    indexes = {name: _index(given[name]) for name in names}
    for first, name in combinations(names, 2):
        own, wanted = indexes[name], indexes[first]
        if not (problem := _disagreement(own, wanted)):
            continue
        as_array = ".values" if is_dask(given[name]) else ".to_numpy()"
        by_index = "take both from one frame"
        is_lazy = is_dask(given[name]) or is_dask(given[first])
        differ_in_depth = own.nlevels != wanted.nlevels
        if not (is_lazy or differ_in_depth) and own.is_unique and wanted.isin(own).all():
            by_index = f"pass {name}.loc[{first}.index]"
        raise ValueError(
            f"The index of {name} {problem} than that of {first}. If they go by position, as when "
            f"one was rebuilt from an array, pass {name}{as_array}. If they go by index, "
            f"{by_index}."
        )


def check_chunk_order(rows: Any, **beside: Any) -> None:
    """The rows of a chunk's index may lie in other chunks, so only a blank index may differ."""
    for name, values in beside.items():
        if not (has_index(rows) and has_index(values)) or values.index.equals(rows.index):
            continue
        own, wanted = values.index, rows.index
        if _disagreement(own, wanted) or not (_is_blank(own) or _is_blank(wanted)):
            raise ValueError(
                f"The index of {name} is in another order than that of X. Take both from one "
                "frame, and persist or store that frame if it comes from a shuffle or a merge."
            )


def _index(values: Any) -> Any:
    return values.index.compute() if is_dask(values) else values.index


def _disagreement(own: Any, wanted: Any) -> str | None:
    """Say how an index shows that its rows are not the wanted ones, in their order."""
    if len(own) != len(wanted):
        return None
    # The index of a lookup repeats, and one that was set from a column has its name.
    is_alike = all(
        getattr(own, trait) == getattr(wanted, trait)
        for trait in ("names", "inferred_type", "is_unique")
    )
    own, wanted = _inner_levels(own, wanted.nlevels), _inner_levels(wanted, own.nlevels)
    if own.equals(wanted) or _rank_alike(own, wanted):
        return None
    if own.isin(wanted).all() and wanted.isin(own).all():
        return "is in another order"
    return "names other rows" if is_alike and not (_is_blank(own) or _is_blank(wanted)) else None


def _inner_levels(index: Any, count: int) -> Any:
    """Drop the outer levels, such as the keys that `groupby` puts before the rows' own labels."""
    return index.droplevel(list(range(index.nlevels - count)))


def _rank_alike(own: Any, wanted: Any) -> bool:
    """Rows that were numbered afresh, and then shuffled or split together, still do."""
    try:
        return np.array_equal(own.factorize(sort=True)[0], wanted.factorize(sort=True)[0])
    except TypeError:  # the labels have no order
        return False


def _is_blank(index: Any) -> bool:
    """Return whether an index counts the rows from 0, and so says nothing of them."""
    return index.dtype.kind in "iu" and np.array_equal(index, np.arange(len(index)))
