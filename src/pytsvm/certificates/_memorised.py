"""Notices that one of scikit-learn's models was fitted on given rows, by what it keeps of them."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.utils import check_array

from pytsvm._support import Rows, count_rows, final_step, transformers
from pytsvm.certificates._models import unfrozen

_MOST_TREES = 20
# New rows must be expected to leave so many leaves empty.
_FEWEST_EMPTY = 10


def fitted_parts(model: BaseEstimator, X: Rows) -> Iterator[tuple[BaseEstimator, Rows]]:
    """Yield the steps and members inside a model, each with the rows as it sees them."""
    for step in transformers(model):
        yield step, X
        X = step.transform(X)
    final = unfrozen(final_step(model))
    yield final, X
    members = [getattr(final, name, None) for name in ("best_estimator_", "regressor_")]
    members += [each.estimator for each in getattr(final, "calibrated_classifiers_", [])[:1]]
    members += getattr(final, "named_estimators_", {}).values()
    for member in members:
        if isinstance(member, BaseEstimator):
            yield from fitted_parts(member, X)


def has_their_mean(step: Any, X: Rows) -> bool:
    """Return whether this is a scaler that was fitted on just these rows."""
    mean, scale = getattr(step, "mean_", None), getattr(step, "scale_", None)
    if (
        mean is None
        or scale is None
        or np.any(getattr(step, "n_samples_seen_", 0) != count_rows(X))
    ):
        return False
    rows = check_array(X, accept_sparse=True, dtype=np.float64, ensure_all_finite=False)
    # Rows that were standardised beforehand have a mean of zero, whichever they are.
    return bool(np.all(abs(rows.mean(axis=0) - mean) < 1e-6 * scale) and abs(mean).max() > 1e-6)


def fills_the_leaves(model: Any, X: Rows) -> bool:
    """Return whether X holds all the rows of a tree or a forest, as its leaves show."""
    members = np.array(getattr(model, "estimators_", [model]), dtype=object).flat
    trees = [each.tree_ for each in members if hasattr(each, "tree_")][:_MOST_TREES]
    if not trees or hasattr(model, "named_estimators_"):
        return False
    rows = check_array(X, accept_sparse="csr", dtype=np.float32, ensure_all_finite=False)
    n_expected_empty, n_equal = 0.0, 0
    # Bagging gives each tree columns of its own.
    subsets = getattr(model, "estimators_features_", [slice(None)] * len(trees))
    for tree, columns in zip(trees, subsets, strict=False):
        is_leaf = tree.children_left < 0
        learnt = tree.n_node_samples[is_leaf]
        given = np.bincount(tree.apply(rows[:, columns]), minlength=tree.node_count)[is_leaf]
        if np.any(given < learnt):
            return False
        # A Poisson count of new rows is zero with at least this chance, even if the leaf is roomy.
        n_expected_empty += np.exp(-1.2 * learnt * given.sum() / learnt.sum()).sum()
        if np.array_equal(given, learnt):
            n_equal = max(n_equal, len(learnt))
    return n_expected_empty >= _FEWEST_EMPTY or n_equal >= 6
