"""Notices that a model was fitted on given rows, by what it keeps of them."""

from collections.abc import Iterator
from itertools import islice
from typing import Any

import numpy as np
from scipy.special import pdtr
from sklearn.base import BaseEstimator
from sklearn.compose import ColumnTransformer
from sklearn.pipeline import Pipeline
from sklearn.utils import _safe_indexing, check_array

from pytsvm._encoding import TableEncoder
from pytsvm._support import Rows, count_rows, is_sparse
from pytsvm.certificates._leaves import Tree, trees_of
from pytsvm.certificates._models import unfrozen
from pytsvm.certificates._rows import as_certified

_MOST_TREES = _MOST_CLASSES = 20
# These steps of imbalanced-learn keep the rows of a rare class as they came.
_SAMPLERS = ("SMOTE", "BorderlineSMOTE", "SVMSMOTE", "KMeansSMOTE", "ADASYN")
# New rows must be expected to leave so many leaves short of the rows that they learnt from.
_FEWEST_SHORT = 10


def fitted_parts(model: Any, X: Rows) -> Iterator[tuple[BaseEstimator, Rows]]:
    """Yield the steps and members inside a model, each with the rows as it sees them."""
    model = unfrozen(model)
    if isinstance(model, Pipeline):
        for _, step in model.steps:
            if hasattr(step, "fit"):
                yield from fitted_parts(step, X)
            # A step that resamples has no part in predicting.
            if hasattr(step, "transform") and step is not model.steps[-1][1]:
                X = step.transform(X)
        return
    if hasattr(model, "certificate_"):
        yield from fitted_parts(model.estimator_, model._model_input(as_certified(model, X)))
        return
    yield model, X
    if isinstance(model, ColumnTransformer):
        for name, step, given in model.transformers_:
            if hasattr(step, "fit") and len(columns := model._transformer_to_input_indices[name]):
                own = columns[0] if np.isscalar(given) else columns  # as a column of texts is
                yield from fitted_parts(step, _safe_indexing(X, own, axis=1))
    if type(model).__name__ in ("RFE", "RFECV"):
        yield from fitted_parts(model.estimator_, model.transform(X))
    members = [getattr(model, name, None) for name in ("best_estimator_", "regressor_")]
    if type(model).__name__ in _SAMPLERS:
        members += [getattr(model, name, None) for name in ("nn_k_", "nn_")]
    members += [each.estimator for each in getattr(model, "calibrated_classifiers_", [])[:1]]
    members += getattr(model, "named_estimators_", {}).values()
    if type(model).__name__ in (
        "TunedThresholdClassifierCV",
        "FixedThresholdClassifier",
        "ThresholdClassifier",
    ):
        members.append(getattr(model, "estimator_", model.estimator))
    if type(model).__name__ in ("OneVsRestClassifier", "OneVsOneClassifier"):
        members += model.estimators_[-1:]
    if type(model).__name__ == "OneVsOneClassifier":  # which hands its members an array
        X = check_array(X, accept_sparse=True, dtype=None, ensure_all_finite=False)
    for member in members:
        if hasattr(member, "fit"):
            yield from fitted_parts(member, X)


def has_their_mean(step: Any, X: Rows) -> bool:
    """Return whether this is a scaler or an encoder that was fitted on just these rows."""
    if isinstance(step, TableEncoder):
        # Indicators are not centred. Rows that were centred beforehand could be any rows.
        centred = np.flatnonzero(abs(step.center_) > 1e-6 * step.scale_[: len(step.center_)])
        return len(centred) > 1 and abs(step.transform(X)[:, centred].mean(axis=0)).max() < 1e-9
    mean, scale = getattr(step, "mean_", None), getattr(step, "scale_", None)
    n_seen = getattr(step, "n_samples_seen_", 0)  # without each column's gaps
    if mean is None or scale is None or not count_rows(X) / 2 < np.max(n_seen) <= count_rows(X):
        return False
    rows = check_array(X, dtype=np.float64, accept_sparse=True, ensure_all_finite=False)
    sums = np.ravel(rows.sum(axis=0)) if is_sparse(rows) else np.nansum(rows, axis=0)
    # Rows that were standardised beforehand have a mean of zero, whichever they are.
    is_same = abs(sums - mean * n_seen) <= 1e-6 * scale * n_seen
    return bool(is_same.all() and abs(mean).max() > 1e-6)


def fills_the_leaves(model: Any, X: Rows) -> bool:
    """Return whether X holds all the rows of a tree or a forest, as its leaves show."""
    trees = list(islice(trees_of(model, X), _MOST_TREES))
    # Oversampling adds rows to the leaves of some classes, and spares the largest.
    n_classes = min(len(getattr(model, "classes_", ())), _MOST_CLASSES)
    return any(_fills(trees, only) for only in [None, *range(n_classes)])


def _fills(trees: list[Tree], only: int | None) -> bool:
    """Judge all leaves, or those that have learnt from this class alone."""
    n_expected_short, n_equal = 0.0, 0
    for tree in trees:
        if tree.weights is not None:
            break
        is_leaf = (tree.learnt > 0) & (only is None or tree.only == only)
        if not is_leaf.any():
            continue
        learnt = tree.learnt[is_leaf]
        given = np.bincount(tree.leaves, minlength=len(is_leaf))[is_leaf]
        if np.any(given < learnt):
            return False
        # A Poisson count of new rows falls short with at least this chance, even in a roomy leaf.
        n_expected_short += pdtr(learnt - 1, 1.2 * learnt * given.sum() / learnt.sum()).sum()
        if np.array_equal(given, learnt):
            n_equal = max(n_equal, len(learnt))
    return n_expected_short >= _FEWEST_SHORT or n_equal >= 6
