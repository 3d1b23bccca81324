"""Refuses rows that agree with a model's record of its training rows better than new ones can.

A model records means of those rows: the share in each leaf or with each word, a centre, or a
gradient that the fit has made vanish. The means of n new rows differ from those of N others
with a variance of 1/n + 1/N times that of one row, and by more if their source is another. If k
rows are in both sets, that shrinks by the factor 1 - 2k/(n + N). Where N is not sure, it is taken
to be infinite, so that new rows pass whatever the record is.
"""

from typing import Any

import numpy as np
from scipy import sparse
from scipy.special import chdtr
from sklearn.base import BaseEstimator
from sklearn.utils.extmath import safe_sparse_dot

from pytsvm._support import Indices, affordable_rows, is_dask_array
from pytsvm.certificates._assumptions import UNSEEN
from pytsvm.certificates._memorised import fitted_parts
from pytsvm.certificates._rows import take
from pytsvm.certificates._sample import Sample
from pytsvm.certificates.guards._examined import ranks
from pytsvm.certificates.guards._records import FEWEST_MEANS, Record, column_squares, records_of
from pytsvm.exceptions import Option, Refusal

_FEWEST_ROWS, _MOST_ROWS, _MOST_PAIRED = 30, 100_000, 500
_BANDS = 20
_MOST_VARIANCE, _NO_ACCIDENT = 0.85, 1e-4


def refuse_close_agreement(fitted: BaseEstimator, sample: Sample, has_classes: bool) -> None:
    X, n_rows = sample.X, len(sample.y)
    if n_rows < _FEWEST_ROWS:
        return
    most = min(_MOST_ROWS, affordable_rows(X.shape[1])) if is_dask_array(X) else _MOST_ROWS
    some = np.sort(np.random.default_rng(0).permutation(n_rows)[:most])
    # A member of a vote knows the classes only by their order.
    y = ranks(sample.y[some]) if has_classes else sample.y[some]
    # A split that was stratified by the target agrees that much better by design.
    strata = y if has_classes else ranks(np.searchsorted(np.sort(y), y) * _BANDS // len(y))
    for part, rows in fitted_parts(fitted, take(X, some)):
        if any(_agrees_too_well(record, strata) for record in records_of(part, rows, y)):
            raise Refusal(
                "A hold-out needs rows that the model has not seen, and these agree with what its "
                f"{type(part).__name__} keeps of the training rows more closely than new rows do. "
                "So many of them are training rows, as after a second split of one table. Give "
                "others, or let a certified estimator do the fitting. If they are new, and the "
                "same design or the same strata laid out both sets, say ",
                Option("assume", [UNSEEN]),
                ".",
            )


def _agrees_too_well(record: Record, strata: Indices) -> bool:
    """The squared distance of the means is about chi-squared, scaled to its mean and variance."""
    rows, n_rows, sizes = record.rows, len(strata), np.bincount(strata)
    free = np.zeros((rows.shape[1], 0)) if record.free is None else record.free
    along = rows @ free
    distance = np.ravel(rows.mean(axis=0)) - record.means
    distance -= free @ (distance @ free)
    whole = _sum_of_squares(rows, strata)
    variance = whole - _sum_of_squares(along, strata)
    if len(sizes) > n_rows / 2 or not variance > 1e-6 * whole > 0:
        return False
    variance /= n_rows - len(sizes)
    ratio = distance @ distance / (variance * (1 / n_rows + 1 / record.n_trained))
    if ratio >= _MOST_VARIANCE:
        return False

    some = np.random.default_rng(0).permutation(n_rows)[:_MOST_PAIRED]
    products = safe_sparse_dot(rows[some], rows[some].T, dense_output=True)
    products -= along[some] @ along[some].T
    is_alike = strata[some, None] == strata[some]
    centring = np.eye(len(some)) - is_alike / is_alike.sum(axis=1)
    products = centring @ products @ centring
    own = products.diagonal()
    # Means that go together count as fewer.
    n_free = own.mean() ** 2 * len(some) * (len(some) - 1) / (np.sum(products**2) - own @ own)
    return bool(n_free >= FEWEST_MEANS and chdtr(n_free, n_free * ratio) < _NO_ACCIDENT)


def _sum_of_squares(rows: Any, strata: Indices) -> float:
    """Return it about the mean of each stratum."""
    members = sparse.csr_matrix(
        (np.bincount(strata)[strata] ** -0.5, (strata, np.arange(len(strata))))
    )
    return float(column_squares(rows).sum() - column_squares(members @ rows).sum())
