"""Reads from a model of trees where some rows fall, and how many training rows fell there.

It knows scikit-learn's, LightGBM's, XGBoost's and CatBoost's.
"""

import contextlib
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

_MOST_TREES, _MOST_WEIGHTED = 60, 10


class Tree(NamedTuple):
    leaves: Indices  # that of each given row
    learnt: Floats  # how many training rows each leaf had; 0 for a node that is no leaf
    weights: Floats | None = None  # of the given rows, if `learnt` sums such weights
    n_trained: float = np.inf  # in that case, how many rows it sums, if that is known
    only: Indices | int = -1  # the place of each leaf's only class, if it is known to have one


def trees_of(model: Any, X: Rows, classes: Indices | int = 0) -> Iterator[Tree]:
    """Yield a model's first trees, if it has any that keep a record of their rows.

    `classes` has the place of each row's class, for a model that weighs them.
    """
    packages = {kind.__module__.partition(".")[0] for kind in type(model).__mro__}
    if "xgboost" in packages:
        trees = _of_xgboost(model, X, classes)
    elif "catboost" in packages:
        trees = _of_catboost(model, X, classes)
    elif "lightgbm" in packages:
        trees = _of_lightgbm(model, X)
    elif hasattr(model, "_predictors"):
        trees = _of_histogram_boosting(model, X)
    else:
        trees = _of_scikit_learn(model, X)
    return islice(trees, _MOST_TREES)


def _of_scikit_learn(model: Any, X: Rows) -> Iterator[Tree]:
    members = np.array(getattr(model, "estimators_", [model]), dtype=object).flat
    trees = [each.tree_ for each in members if hasattr(each, "tree_")]
    if not trees or hasattr(model, "named_estimators_"):
        return
    rows = check_array(X, accept_sparse="csr", dtype=np.float32, ensure_all_finite=False)
    # Bagging gives each tree columns of its own.
    subsets = getattr(model, "estimators_features_", [slice(None)] * len(trees))
    for tree, columns in zip(trees, subsets, strict=False):
        learnt = tree.n_node_samples * (tree.children_left < 0)
        shares = tree.value[:, 0]
        only = np.where(shares.max(axis=1) == 1, shares.argmax(axis=1), -1)
        yield Tree(tree.apply(rows[:, columns]), learnt, only=only if shares.shape[1] > 1 else -1)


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


def _of_catboost(model: Any, X: Rows, classes: Indices | int) -> Iterator[Tree]:
    from catboost import CatBoostError

    n_trees = min(model.tree_count_, _MOST_TREES)
    try:
        leaves, sums = model.calc_leaf_indexes(X, ntree_end=n_trees), _leaf_weights(model, n_trees)
    except CatBoostError:  # it does not give them for every kind of tree and column
        return
    of_classes = model.get_all_params().get("class_weights")
    weights = np.ones(len(leaves)) * np.take(of_classes or [1], classes, mode="clip")
    for own, learnt in zip(leaves.T, sums, strict=False):
        is_plain = not of_classes and _are_counts(learnt)
        yield Tree(own.astype(np.intp), learnt, None if is_plain else weights)


def _leaf_weights(model: Any, n_trees: int) -> list[Floats]:
    """With more than two classes CatBoost's own method fails, and only its JSON has them."""
    with contextlib.suppress(AssertionError):
        return np.split(model.get_leaf_weights(), np.cumsum(model.get_tree_leaf_counts()[:n_trees]))
    first = model.copy()
    first.shrink(n_trees)
    with tempfile.TemporaryDirectory() as folder:
        first.save_model(str(path := Path(folder, "model.json")), format="json")
        trees = json.loads(path.read_bytes())["oblivious_trees"]
    return [np.array(tree["leaf_weights"], dtype=np.float64) for tree in trees]


def _of_xgboost(model: Any, X: Rows, classes: Indices | int) -> Iterator[Tree]:
    """A leaf sums the loss's curvature at its rows, which in the first round is the same."""
    n_rounds = min(model.get_booster().num_boosted_rounds(), _MOST_TREES)
    if model.booster == "gblinear" or not n_rounds:
        return
    stored = json.loads(model.get_booster()[:n_rounds].save_raw("json"))["learner"]
    stored = stored["gradient_booster"].get("gbtree", stored["gradient_booster"])["model"]
    trees, outputs = stored["trees"], stored["tree_info"]
    per_round = len(trees) // n_rounds
    n_rounds = min(n_rounds, _MOST_TREES // per_round + 1)
    leaves = model.apply(X, iteration_range=(0, n_rounds)).astype(np.intp)
    leaves = leaves.reshape(len(leaves), -1).T
    scores = model.predict(X, output_margin=True, iteration_range=(0, 1)).astype(np.float64)
    scores = scores.reshape(len(scores), -1)
    for at in range(per_round):
        scores[:, outputs[at]] -= np.take(trees[at]["split_conditions"], leaves[at])
    is_binary = is_classifier(model) and scores.shape[1] == 1
    favour = (model.scale_pos_weight or 1) if is_binary else 1
    for at, own in enumerate(leaves):
        if at % per_round == 0:
            curvatures = _curvatures(scores) if is_classifier(model) else np.ones_like(scores)
        sums, weights = _leaf_sums(trees[at]), curvatures[:, outputs[at]]
        if at == 0:
            is_plain = favour == 1 and _are_counts(sums / weights[0])
            n_trained = sums.sum() / weights[0] if is_plain else np.inf
        if not is_plain and at == _MOST_WEIGHTED:  # later a few new rows would outweigh the rest
            return
        yield Tree(own, sums, weights * np.where(classes, favour, 1), n_trained)
        scores[:, outputs[at]] += np.take(trees[at]["split_conditions"], own)


def _leaf_sums(tree: dict[str, Any]) -> Floats:
    """Nodes that were pruned stay in the lists."""
    left = np.array(tree["left_children"])
    is_reached = np.isin(np.arange(len(left)), [0, *left, *tree["right_children"]])
    return np.where(is_reached & (left < 0), tree["sum_hessian"], 0.0)


def _curvatures(scores: Floats) -> Floats:
    if scores.shape[1] == 1:
        return expit(scores) * expit(-scores)
    shares = softmax(scores, axis=1)
    return 2 * shares * (1 - shares)


def _are_counts(sums: Floats) -> bool:
    """Sums of other weights do not say how many rows there were."""
    return np.allclose(sums, sums.round(), rtol=1e-5, atol=0.01)
