"""The input of a fit."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pytsvm._columns import as_pandas, is_frame
from pytsvm._support import (
    Floats,
    Indices,
    Matrix,
    check_order,
    count_rows,
    is_sparse,
    require_memory,
)
from pytsvm.auto._folds import Fold, make_folds
from pytsvm.auto._inputs import check_row_weights, check_times
from pytsvm.auto._units import find_units, group_numbers

_MOST_TUNING_ROWS = 3000
# A fit holds a double for each value as it is given, as it is encoded and as it is warped.
_BYTES_PER_VALUE = 24


def require_room(X: Any) -> None:
    """Refuse a dense table that is too large for a fit in memory."""
    if not is_sparse(X) and len(getattr(X, "shape", ())) == 2:
        require_memory(
            _BYTES_PER_VALUE * X.shape[0] * X.shape[1],
            f"Fitting {X.shape[0]:,} rows of {X.shape[1]:,} columns in memory",
            "Give them as a Dask array or DataFrame, which is read chunk by chunk.",
        )


@dataclass(frozen=True)
class Table:
    """The checked input of a fit, apart from its targets."""

    X: Any
    sample_weight: Floats | None
    weights: Floats  # of the rows' losses, with their classes' weights
    groups: Indices | None
    times: Floats | None

    @classmethod
    def checked(cls, X: Any, n_targets: int, sample_weight: Any, groups: Any, time: Any) -> "Table":
        check_order(X=X, sample_weight=sample_weight, groups=groups, time=time)
        X = as_pandas(X)
        if not (is_frame(X) or is_sparse(X)):
            X = np.asanyarray(X)
        if not X.shape:
            raise ValueError(f"X must be a table of rows, not {X.item()!r}.")
        n_rows = count_rows(X)
        require_room(X)
        weights = check_row_weights(sample_weight, n_rows, n_targets)
        own = None if sample_weight is None else weights
        return cls(X, own, weights, group_numbers(groups, n_rows), check_times(time, n_rows))

    def folds(
        self, X: Matrix, rows: Indices, labels: Indices | None, random: np.random.RandomState
    ) -> list[Fold]:
        """Divide these of the transformed rows X, or a sample of them."""
        if len(rows) < 2:
            return []
        if len(rows) > _MOST_TUNING_ROWS:
            rows = np.sort(random.choice(rows, _MOST_TUNING_ROWS, replace=False))

        def of_rows(values: NDArray[Any] | None) -> NDArray[Any] | None:
            return None if values is None else values[rows]

        units = find_units(X[rows], of_rows(self.groups))
        folds = make_folds(units, of_rows(labels), of_rows(self.times), random)
        return [Fold(rows[fold.train], rows[fold.test]) for fold in folds]
