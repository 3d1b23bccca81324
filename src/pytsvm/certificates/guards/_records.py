"""The means of its training rows that a fitted model keeps, beside those of some given rows."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse
from sklearn.base import is_classifier, is_regressor
from sklearn.preprocessing import StandardScaler, binarize
from sklearn.utils import check_array
from sklearn.utils.class_weight import compute_sample_weight

from pytsvm._support import Floats, Rows, is_sparse
from pytsvm.certificates._leaves import Tree, trees_of
from pytsvm.certificates.guards._examined import ranks

_SMALLEST_CELL = 5  # training rows
FEWEST_MEANS = 6  # fewer counts may agree exactly by chance
_FEWEST_STEPS = 20  # of the words' shares, for the least to be one text


class Record(NamedTuple):
    rows: Any  # a matrix, with what each given row adds to each mean
    means: Floats  # over the training rows
    n_trained: float = np.inf
    free: Floats | None = None  # orthonormal columns, along which the means are not known


def records_of(part: Any, X: Rows, y: np.ndarray) -> Iterator[Record]:
    trees = trees_of(part, X, y if y.dtype.kind == "i" else 0)
    if filled := [tree for tree in trees if tree.learnt.sum() > 0]:
        yield _of_trees(filled)
    elif hasattr(part, "idf_"):
        yield from _of_words(part, X)
    elif isinstance(part, StandardScaler) and part.with_std and not is_sparse(X):
        rows = check_array(X, dtype=np.float64, ensure_all_finite=False)
        # Rows that were standardised beforehand have a mean of zero, whichever they are.
        own = abs(part.mean_) > 1e-6 * part.scale_
        own &= np.any((rows != 0) & (rows != 1), axis=0)  # indicators may have been strata
        rows = np.nan_to_num((rows - part.mean_) / part.scale_)[:, own]
        yield Record(rows, np.zeros(own.sum()))
    elif type(part).__module__.startswith(("sklearn.linear_model", "sklearn.svm")):
        yield from _of_gradient(part, X, y)
    elif type(part).__module__ in ("sklearn.naive_bayes", "sklearn.discriminant_analysis"):
        yield from _of_class_mean(part, X, y)


def _of_trees(trees: list[Tree]) -> Record:
    blocks, means, variances = [], [], []
    for leaves, learnt, weights, n_weighed, _ in trees:
        n_rows, total = len(leaves), learnt.sum()
        n_trained = total if weights is None else n_weighed
        # Small leaves join their neighbours, until a cell is expected to have two given rows.
        n_cells = max(int(min(n_trained / _SMALLEST_CELL, n_rows / 2)), 1)
        starts = (np.cumsum(learnt) - learnt)[learnt > 0] * n_cells // total
        places = np.maximum(np.cumsum(learnt > 0) - 1, 0)
        cells = ranks(np.minimum(starts, n_cells - 1))[places]
        roots = np.sqrt(np.bincount(cells, learnt) / total)
        entries = (1 if weights is None else weights / weights.mean()) / roots[cells[leaves]]
        shape = (n_rows, len(roots))
        blocks.append(sparse.csr_matrix((entries, (np.arange(n_rows), cells[leaves])), shape))
        means.append(roots)
        # A cut lies halfway between two rows, which makes a leaf's share a little surer.
        variances.append((1 - min(len(starts) / n_trained, 1) / 2) / n_trained)
    n_trained = 1 / np.mean(variances) if any(variances) else np.inf
    return Record(sparse.hstack(blocks, "csr"), np.concatenate(means), n_trained)


def _of_words(part: Any, X: Rows) -> Iterator[Record]:
    """TF-IDF weights give the share of texts with each word, in steps of one text."""
    shares = np.exp(1 - part.idf_.astype(np.float64))
    steps = np.diff(np.unique(shares))
    if len(steps) >= _FEWEST_STEPS:
        step = steps.min()
        shares = (shares - step) / (1 - step) if part.smooth_idf else shares
        roots = np.sqrt(np.maximum(shares, step))
        rows = sparse.csr_matrix((part.transform(X) != 0).multiply(1 / roots))
        # A rare word is listed only if it occurred, which can halve the variance of its count.
        yield Record(rows, shares / roots, 2 / step)


def _of_class_mean(model: Any, X: Rows, y: np.ndarray) -> Iterator[Record]:
    is_own = y == y.max()
    name = next((at for at in ("feature_count_", "theta_", "means_") if hasattr(model, at)), None)
    if name is None:
        return
    rows = check_array(X, accept_sparse="csr", dtype=np.float64)
    if getattr(model, "binarize", None) is not None:
        rows = binarize(rows, threshold=model.binarize)
    means = getattr(model, name)[-1]
    if name == "feature_count_":
        means = means / (model.class_count_[-1] or 1)
        scales = _inverse_roots(means)
    else:
        scales = _inverse_roots(column_squares(rows if is_sparse(rows) else rows - means))
    rows = sparse.diags(is_own / is_own.mean()) @ rows @ sparse.diags(scales)
    yield Record(rows, means * scales)


def _of_gradient(model: Any, X: Rows, y: np.ndarray) -> Iterator[Record]:
    """On its training rows, a linear model's gradient balances that of its penalty."""
    weights = getattr(model, "coef_", None)
    if not isinstance(weights, np.ndarray) or not (is_classifier(model) or is_regressor(model)):
        return
    weights = np.atleast_2d(weights)[-1]
    if len(used := np.flatnonzero(weights)) < FEWEST_MEANS:
        return
    rows = check_array(X, accept_sparse="csr", dtype=np.float64)[:, used]
    if not is_sparse(rows):
        rows = rows - rows.mean(axis=0)
    scales = _inverse_roots(column_squares(rows))
    rows = sparse.diags(_residuals(model, X, y)) @ rows @ sparse.diags(scales)
    penalties = np.column_stack([weights[used], np.sign(weights[used])]) * scales[:, None]
    yield Record(rows, np.zeros(len(used)), free=np.linalg.qr(penalties)[0])


def _residuals(model: Any, X: Rows, y: np.ndarray) -> Floats:
    """For a classifier, those of its last class against the others."""
    if is_regressor(model):
        return y.astype(np.float64) - np.ravel(model.predict(X))
    is_own = y == y.max()
    if hasattr(model, "predict_proba"):
        residuals = is_own - model.predict_proba(X)[:, -1]
    else:
        signs = 2.0 * is_own - 1
        margins = 1 - signs * model.decision_function(X).reshape(len(y), -1)[:, -1]
        residuals = signs * (np.maximum(margins, 0) if hasattr(model, "loss") else margins)
    if getattr(model, "class_weight", None) == "balanced":
        residuals = residuals * compute_sample_weight("balanced", y)
    return residuals


def column_squares(rows: Any) -> Floats:
    return np.ravel((rows.multiply(rows) if is_sparse(rows) else rows**2).sum(axis=0))


def _inverse_roots(squares: Floats) -> Floats:
    return np.where(squares > 0, squares, np.inf) ** -0.5
