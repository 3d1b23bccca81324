"""Notices rows that a model has learnt from, among rows that a bound needs to be new."""

from collections import Counter

import numpy as np
from scipy import sparse
from sklearn.base import BaseEstimator

from pytsvm._support import (
    Indices,
    Rows,
    affordable_rows,
    apply_transformers,
    count_rows,
    final_step,
    is_dask_array,
    is_sparse,
    rows_checksum,
)
from pytsvm.cells import LocalEstimator
from pytsvm.certificates._memorised import fills_the_leaves, fitted_parts, has_their_mean
from pytsvm.certificates._models import features_of, has_planes, is_twin, kernel_machine, unfrozen
from pytsvm.certificates._rows import as_certified, take
from pytsvm.estimators import TwinSVR, check_new_rows, model_of
from pytsvm.population import row_digests

# A generous allowance for luck in counting the rows that repeat.
_CHANCE_REPEATS = 15
_TOO_UNLIKELY = 1e-3
_MOST_COMPARED, _MOST_CELLS = 50_000, 3


def holds_support_vectors(fitted: BaseEstimator, X: Rows, n_rows: int) -> bool:
    """Whether X has the shape of the training rows, and each support vector in its place."""
    if not (has_planes(fitted) and hasattr(fitted, "support_vectors_")):
        return False
    if 0 in fitted.support_vectors_.shape or n_rows != fitted.shape_fit_[0]:
        return False
    rows = sparse.csr_matrix(check_new_rows(fitted, X)[fitted.support_])
    return bool((rows != sparse.csr_matrix(fitted.support_vectors_)).nnz == 0)


def has_seen(fitted: BaseEstimator, X: Rows, n_rows: int) -> bool:
    """Return whether a model was evidently given some of these rows.

    A certified one remembers them all, and not just those that it has learnt from.
    """
    fitted = unfrozen(fitted)
    final = unfrozen(final_step(fitted))
    if not hasattr(final, "certificate_"):
        if has_planes(machine := kernel_machine(fitted)) or isinstance(machine, LocalEstimator):
            return has_training_rows(fitted, X, n_rows)
        given = take(X, _some_rows(X, n_rows) if is_dask_array(X) else None)
        return any(
            has_their_mean(part, rows)
            or fills_the_leaves(part, rows)
            or has_training_rows(part, rows, count_rows(given))
            for part, rows in fitted_parts(fitted, given)
        )
    rows = as_certified(final, apply_transformers(fitted, take(X, _some_rows(X, n_rows))))
    if final.population_ is not None and final.population_.has_given_rows(rows):
        return True
    # Its digests do not know rows that were rounded since.
    return has_training_rows(final.estimator_, final._model_input(rows), count_rows(rows))


def has_seen_groups(fitted: BaseEstimator, X: Rows, groups: Indices | None) -> bool:
    """Return whether it has seen other rows of these groups. A group's own rows would hide it."""
    if groups is None:
        return False
    one_of_each = np.unique(groups, return_index=True)[1]
    return has_seen(fitted, take(X, one_of_each), len(one_of_each))


def _some_rows(X: Rows, n_rows: int) -> np.ndarray:
    most = min(_MOST_COMPARED, affordable_rows(X.shape[1])) if is_dask_array(X) else _MOST_COMPARED
    return np.arange(0, n_rows, n_rows // most + 1)


def _fingerprints(X: Rows) -> list[bytes]:
    return list(map(bytes, row_digests(X)))


def has_training_rows(fitted: BaseEstimator, X: Rows, n_rows: int) -> bool:
    """Whether more of the rows that a model keeps are in X than chance explains.

    They are matched by content, since a zero weight or another order moves them.
    """
    model = kernel_machine(fitted)
    if isinstance(model, LocalEstimator):
        return _has_rows_of_cells(model, features_of(fitted, take(X, _some_rows(X, n_rows))))
    kept = _kept_rows(model)
    if kept is None:
        return False
    n_trained = model.shape_fit_[0] if hasattr(model, "shape_fit_") else count_rows(kept)
    # A twin model that dropped rows has the count and a checksum of them all.
    if checksum := getattr(model, "_rows_checksum", None):
        n_trained = int(checksum.partition(":")[0])
    some = _some_rows(X, n_rows)
    X = features_of(fitted, take(X, some))
    if len(some) == n_rows and holds_support_vectors(model, X, n_rows):
        return True
    if checksum and checksum == rows_checksum(check_new_rows(model, X)):
        return True
    X = check_new_rows(model, X) if _stored_rows(model) is None else X
    copies, own = Counter(_fingerprints(X)), Counter(_fingerprints(kept))
    n_repeated = sum(count for count in copies.values() if count > 1)
    # By chance, a row is about as likely to be in X as a row of X is to be among its other rows.
    chance = (n_repeated + 1) / (len(some) + 1)
    if own == copies or (own.keys() <= copies.keys() and chance ** len(own) < _TOO_UNLIKELY):
        return True
    # Good and Turing: a new row equals one that X has once with a chance of about 2·n₂/n, where n₂
    # rows are in X twice.
    n_pairs = sum(count == 2 for count in copies.values())
    by_chance = n_trained * 2 * (n_pairs + 3) / len(some)
    if sum(copies[row] == 1 for row in own) > 2 * by_chance + _CHANCE_REPEATS:
        return True
    return n_repeated < len(some) / 10 and _has_near_twins(kept, X)


def _has_rows_of_cells(model: LocalEstimator, X: Rows) -> bool:
    """Ask the models of the fullest cells, each about its own rows."""
    cells = model.apply(X)
    for at in np.argsort(-np.bincount(cells))[:_MOST_CELLS].tolist():
        own, rows = model.estimators_[at], np.flatnonzero(cells == at)
        if own is not None and len(rows) and has_training_rows(own, take(X, rows), len(rows)):
            return True
    return False


def _has_near_twins(kept: Rows, X: Rows) -> bool:
    """Return whether kept rows have a twin in X, as after rounding, far more often than X's do."""
    if min(count_rows(kept), count_rows(X)) < 50 or not (is_sparse(kept) or np.ndim(kept) == 2):
        return False
    from sklearn.metrics.pairwise import euclidean_distances  # slow to import, and seldom needed

    X = take(X, np.arange(min(count_rows(X), 5000)))

    def share(rows: Rows, n_selves: int) -> float:
        some = take(rows, np.arange(0, count_rows(rows), count_rows(rows) // 100 + 1))
        places = [n_selves, n_selves + 7]
        nearest, eighth = np.partition(euclidean_distances(some, X), places)[:, places].T
        return float(np.mean(nearest < eighth / 4))

    return share(kept, 0) > 0.15 + 2 * share(X, 1)


def _stored_rows(model: BaseEstimator) -> "Rows | None":
    """Return the rows of scikit-learn's neighbours, kernel ridge or Gaussian process, or None."""
    if "precomputed" in (getattr(model, "metric", None), str(getattr(model, "kernel", None))):
        return None
    names = [name for name in ("_fit_X", "X_fit_", "X_train_") if hasattr(model, name)]
    return getattr(model, names[0]) if names else None


def _kept_rows(model: BaseEstimator) -> Rows:
    """Return the training rows that a model stores, or None."""
    if has_planes(model) and hasattr(model, "support_vectors_"):
        return None if 0 in model.support_vectors_.shape else model.support_vectors_
    has_two_planes = is_twin(model) or isinstance(model, TwinSVR)
    if has_two_planes and model_of(model).expansion.kernel.name in ("rbf", "laplace", "poly"):
        return model_of(model).expansion.rows
    return _stored_rows(model)


def unlabeled_overlap(X: Rows, X_unlabeled: Rows) -> str | None:
    """Say how the two sets of rows have more in common than chance explains, if they do."""
    labelled, unlabeled = _fingerprints(X), _fingerprints(X_unlabeled)
    if labelled == unlabeled:
        return "X_unlabeled is X itself"
    copies = Counter(labelled)
    # A new row is about as likely to be in X as a row of X is to be among its other rows.
    n_repeated = sum(count for count in copies.values() if count > 1)
    by_chance = len(unlabeled) * (n_repeated + _CHANCE_REPEATS) / len(labelled)
    n_shared = sum(row in copies for row in unlabeled)
    if n_shared > 2 * by_chance + _CHANCE_REPEATS:
        return f"{n_shared:,} rows of X_unlabeled are in X, which is too many to be chance"
    return None
