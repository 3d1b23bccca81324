"""Reads from a model of trees where some rows fall, and how many training rows fell there.

It knows scikit-learn's, LightGBM's, XGBoost's and CatBoost's, and imports none of the last three.
"""

import json
import re
import tempfile
from collections.abc import Iterator
from itertools import islice, pairwise
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from scipy.special import expit, softmax
from sklearn.base import is_classifier
from sklearn.utils import check_array

from pytsvm._support import Floats, Indices, Rows

_MOST_TREES = 60


class Tree(NamedTuple):
    leaves: Indices  # that of each given row
    learnt: Floats  # how many training rows each leaf had; 0 for a node that is no leaf
    weights: Floats | None = None  # of the given rows, about 1, if `learnt` counts by weight


def trees_of(model: Any, X: Rows) -> Iterator[Tree]:
    """Yield a model's first trees, or none if it has no trees that count their rows."""
    packages = {kind.__module__.partition(".")[0] for kind in type(model).__mro__}
    read = _of_histogram_boosting if hasattr(model, "_predictors") else _of_scikit_learn
    others = {"lightgbm": _of_lightgbm, "xgboost": _of_xgboost, "catboost": _of_catboost}
    read = next((others[name] for name in others if name in packages), read)
    return islice(read(model, X), _MOST_TREES)


def _of_scikit_learn(model: Any, X: Rows) -> Iterator[Tree]:
    members = np.array(getattr(model, "estimators_", [model]), dtype=object).flat
    trees = [each.tree_ for each in members if hasattr(each, "tree_")]
    if not trees or hasattr(model, "named_estimators_"):
        return
    rows = check_array(X, accept_sparse="csr", dtype=np.float32, ensure_all_finite=False)
    # Bagging gives each tree columns of its own.
    subsets = getattr(model, "estimators_features_", [slice(None)] * len(trees))
    for tree, columns in zip(trees, subsets, strict=False):
        yield Tree(tree.apply(rows[:, columns]), tree.n_node_samples * (tree.children_left < 0))


def _of_histogram_boosting(model: Any, X: Rows) -> Iterator[Tree]:
    """A row's leaf shows in the step that its score takes."""
    stages = pairwise(model._staged_raw_predict(X))
    for predictors, (before, after) in zip(model._predictors[1:], stages, strict=False):
        for predictor, steps in zip(predictors, (after - before).T, strict=True):
            nodes = predictor.nodes[predictor.nodes["is_leaf"] == 1]
            values, places = np.unique(nodes["value"].round(12), return_inverse=True)
            leaves = np.searchsorted((values[1:] + values[:-1]) / 2, steps)
            yield Tree(leaves, np.bincount(places, nodes["count"]).astype(np.float64))


def _of_lightgbm(model: Any, X: Rows) -> Iterator[Tree]:
    text = model.booster_.model_to_string(num_iteration=_MOST_TREES)
    leaves = model.predict(X, pred_leaf=True, num_iteration=_MOST_TREES)
    for own, counts in zip(leaves.T, re.findall(r"\nleaf_count=(.*)", text), strict=False):
        if " " in counts:
            yield Tree(own, np.array(counts.split(), dtype=np.float64))


def _of_catboost(model: Any, X: Rows) -> Iterator[Tree]:
    """Its `get_leaf_weights` fails with more than two classes, so they come from its JSON."""
    if model.get_text_feature_indices() or model.get_embedding_feature_indices():  # it has none
        return
    first = model.copy()
    first.shrink(min(model.tree_count_, _MOST_TREES))
    with tempfile.TemporaryDirectory() as folder:
        first.save_model(str(path := Path(folder, "model.json")), format="json")
        trees = json.loads(path.read_bytes()).get("oblivious_trees", [])
    for own, tree in zip(first.calc_leaf_indexes(X).T, trees, strict=False):
        if _are_counts(learnt := np.array(tree["leaf_weights"], dtype=np.float64)):
            yield Tree(own.astype(np.intp), learnt)


def _of_xgboost(model: Any, X: Rows) -> Iterator[Tree]:
    """A leaf sums the loss's curvature at its rows, which in the first round is the same."""
    if model.booster not in (None, "gbtree"):
        return
    n_rounds = min(model.get_booster().num_boosted_rounds(), _MOST_TREES)
    text = model.get_booster()[:n_rounds].save_raw("json")
    stored = json.loads(text)["learner"]["gradient_booster"]["model"]
    trees, outputs = stored["trees"][:_MOST_TREES], stored["tree_info"]
    leaves = model.apply(X, iteration_range=(0, n_rounds)).astype(np.intp)
    leaves = leaves.reshape(len(leaves), -1).T
    steps = [np.take(tree["split_conditions"], leaves[at]) for at, tree in enumerate(trees)]
    per_round = len(outputs) // n_rounds
    scores = model.predict(X, output_margin=True, iteration_range=(0, 1)).astype(np.float64)
    scores = scores.reshape(len(scores), -1)
    for at, step in enumerate(steps[:per_round]):
        scores[:, outputs[at]] -= step
    for at, tree in enumerate(trees):
        if at % per_round == 0:
            curvatures = _curvatures(scores) if is_classifier(model) else np.ones_like(scores)
        sums = np.array(tree["sum_hessian"]) * (np.array(tree["left_children"]) < 0)
        weights = curvatures[:, outputs[at]]
        if at == 0 and not _are_counts(counts := sums / weights[0]):
            return
        yield Tree(leaves[at], sums * counts.sum() / sums.sum(), weights / weights.mean())
        scores[:, outputs[at]] += steps[at]


def _curvatures(scores: Floats) -> Floats:
    if scores.shape[1] == 1:
        return expit(scores) * expit(-scores)
    shares = softmax(scores, axis=1)
    return 2 * shares * (1 - shares)


def _are_counts(sums: Floats) -> bool:
    """Sums of other weights do not say how many rows there were."""
    return np.allclose(sums, sums.round(), rtol=1e-5, atol=0.01)
