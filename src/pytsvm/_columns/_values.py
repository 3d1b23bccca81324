"""A column's values: floats with NaN for a gap, `datetime64` with NaT, or texts with None."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

ENOUGH_VALUES = 20  # to judge a column by its values alone
SAMPLE_ROWS = 4000


def is_present(values: NDArray[Any]) -> NDArray[np.bool_]:
    if values.dtype.kind in "fM":
        return ~np.isnan(values)
    return np.not_equal(values, np.array(None))


def distinct_codes(values: NDArray[Any]) -> tuple[NDArray[Any], NDArray[np.intp]]:
    """Return the distinct values in order, and each value's place among them."""
    if values.dtype.kind != "O":
        return np.unique(values, return_inverse=True)
    distinct = sorted(set(values), key=str)
    places = {value: place for place, value in enumerate(distinct)}
    codes = np.fromiter(map(places.__getitem__, values), np.intp, len(values))
    return np.array(distinct, dtype=object), codes


def are_whole(values: NDArray[Any]) -> bool:
    return bool((values == np.floor(values)).all())
