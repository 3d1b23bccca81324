"""Values beside a table go by position, so a pandas index must not say otherwise."""

from typing import Any

from pytsvm._support._arrays import is_dask, is_dask_array


def has_index(values: Any) -> bool:
    """Return whether these are a frame or a series, of pandas or of Dask."""
    return not is_dask_array(values) if is_dask(values) else hasattr(values, "iloc")


def check_order(rows: Any, of: str = "X", **beside: Any) -> None:
    """Refuse values that have the index of `rows`, which the user calls `of`, in another order.

    Nothing tells whether their index or their order is the one that is meant.
    """
    for name, values in beside.items():
        if has_index(rows) and has_index(values) and _is_reordered(_index(values), _index(rows)):
            as_array = ".values" if is_dask(values) else ".to_numpy()"
            by_index = f"pass {name}.loc[{of}.index]"
            if is_dask(values) or is_dask(rows):
                by_index = "take both from one frame"
            raise ValueError(
                f"The index of {name} is in another order than that of {of}. To align them by "
                f"index, {by_index}. If they go by position, pass {name}{as_array}."
            )


def check_chunk_order(rows: Any, **beside: Any) -> None:
    """The rows of a chunk's index may lie in other chunks, so only a blank index may differ."""
    for name, values in beside.items():
        if not (has_index(rows) and has_index(values)) or values.index.equals(rows.index):
            continue
        if _is_reordered(values.index, rows.index) or not (_is_blank(values) or _is_blank(rows)):
            raise ValueError(
                f"The index of {name} is in another order than that of X. Take both from one "
                "frame, and persist or store that frame if it comes from a shuffle or a merge."
            )


def _index(values: Any) -> Any:
    return values.index.compute() if is_dask(values) else values.index


def _is_blank(values: Any) -> bool:
    return bool(values.index.equals(values.reset_index(drop=True).index))


def _is_reordered(own: Any, wanted: Any) -> bool:
    if len(own) != len(wanted) or own.equals(wanted):
        return False
    return bool(own.isin(wanted).all() and wanted.isin(own).all())
