"""Notices that one of scikit-learn's models was fitted on given rows, by what it keeps of them."""

from typing import Any

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.utils import check_array

from pytsvm._support import Rows, count_rows, final_step, transformers
from pytsvm.certificates._models import unfrozen

_MOST_TREES = 20
# New rows must be expected to leave so many leaves empty.
_FEWEST_EMPTY = 10


def unwrapped(model: BaseEstimator, X: Rows) -> tuple[BaseEstimator, Rows, bool]:
    """Return the model inside pipelines and searches, and the rows as it sees them.

    The third result is whether some scaler on the way was fitted on just these rows.
    """
    is_scaled_by_them = False
    while True:
        for step in transformers(model):
            is_scaled_by_them = is_scaled_by_them or _has_their_mean(step, X)
            X = step.transform(X)
        final = unfrozen(final_step(model))
        inner = getattr(final, "best_estimator_", final)
        if inner is model:
            return model, X, is_scaled_by_them
        model = inner


def _has_their_mean(step: Any, X: Rows) -> bool:
    mean, scale = getattr(step, "mean_", None), getattr(step, "scale_", None)
    if mean is None or scale is None or np.any(step.n_samples_seen_ != count_rows(X)):
        return False
    rows = check_array(X, accept_sparse=True, dtype=np.float64, ensure_all_finite=False)
    # Rows that were standardised beforehand have a mean of zero, whichever they are.
    return bool(np.all(abs(rows.mean(axis=0) - mean) < 1e-6 * scale) and abs(mean).max() > 1e-6)


def fills_the_leaves(model: Any, X: Rows) -> bool:
    """Return whether X holds all the rows of a tree or a forest, as its leaves show."""
    members = np.array(getattr(model, "estimators_", [model]), dtype=object).flat
    trees = [each.tree_ for each in members if hasattr(each, "tree_")][:_MOST_TREES]
    # Bagging gives each tree columns of its own.
    if not trees or hasattr(model, "estimators_features_"):
        return False
    rows = check_array(X, accept_sparse="csr", dtype=np.float32, ensure_all_finite=False)
    n_expected_empty, n_equal = 0.0, 0
    for tree in trees:
        is_leaf = tree.children_left < 0
        learnt = tree.n_node_samples[is_leaf]
        given = np.bincount(tree.apply(rows), minlength=tree.node_count)[is_leaf]
        if np.any(given < learnt):
            return False
        # At twice the leaf's own share, a Poisson count of new rows is zero with this chance.
        n_expected_empty += np.exp(-2 * learnt * given.sum() / learnt.sum()).sum()
        if np.array_equal(given, learnt):
            n_equal = max(n_equal, len(learnt))
    return n_expected_empty >= _FEWEST_EMPTY or n_equal >= 6
