"""The `AttributeGroup` with the fitted attributes of scikit-learn's SVMs.

Rows without classes are laid out as one class.
"""

from typing import Any

import numpy as np
import scipy.sparse as sp
from sklearn import get_config

from pytsvm._engine import Fit, SupportVectors
from pytsvm._support import Floats, Indices, Matrix, StateReader, count_rows, to_dense
from pytsvm.estimators._base import Attributes, KernelEstimator
from pytsvm.estimators._objectives import class_pairs
from pytsvm.estimators._weights import TrainingSummary

_ENTRIES_AT_ONCE = 1 << 15


def from_fit(
    estimator: KernelEstimator, fit: Fit, summary: TrainingSummary, known: Attributes
) -> Attributes:
    assert fit.planes.data is not None
    support, X = fit.planes.support, fit.planes.data.X
    labels = fit.planes.data.subsets[support.rows]
    expansion, n_classes = known["_model"].expansion, len(summary.classes)
    return _attributes(
        known,
        support.rows,
        np.bincount(labels, minlength=max(n_classes, 1)),
        _dual_coef(support, labels, n_classes),
        X[support.rows] if expansion.holds_weights else expansion.rows,
        getattr(X, "shape", (count_rows(X),)),
    )


def to_state(estimator: KernelEstimator) -> dict[str, Any]:
    state = {
        "support": estimator.support_,
        "n_support": estimator.n_support_,
        "dual_coef": to_dense(estimator.dual_coef_),
        "n_training_rows": int(estimator.shape_fit_[0]),
    }
    if estimator._model.expansion.holds_weights:
        state["support_vectors"] = estimator.support_vectors_
    return state


def from_state(estimator: KernelEstimator, reader: StateReader, known: Attributes) -> Attributes:
    expansion, n_classes = known["_model"].expansion, len(known.get("classes_", ()))
    vectors, n_rows = expansion.rows, reader.scalar("n_training_rows", int, 1)
    shape: tuple[Any, ...] = (n_rows, known.get("n_features_in_"))
    if expansion.holds_weights:
        vectors = reader.matrix("support_vectors", (None, shape[1]))
    # A callable kernel keeps every training row.
    keeps_all = expansion.kernel.name == "callable"
    support = reader.array("support", "iu", (None if keeps_all else vectors.shape[0],))
    if ((support < 0) | (support >= min(n_rows, 2**31))).any():
        reader.refuse("support", "points outside the training rows")
    counts = reader.array("n_support", "iu", (max(n_classes, 1),))
    if counts.min() < 0 or sum(counts.tolist()) != len(support):
        reader.refuse("n_support", "does not add up to the support vectors")
    dual_coef = reader.array("dual_coef", "f", (max(n_classes - 1, 1), len(support)))
    shape = getattr(vectors, "shape", (n_rows,)) if keeps_all else shape
    return _attributes(known, support, counts, dual_coef, vectors, shape)


def _attributes(
    known: Attributes,
    support: Indices,
    counts: Indices,
    dual_coef: Floats,
    vectors: Matrix,
    shape_fit: tuple[Any, ...],
) -> Attributes:
    expansion, n_iter = known["_model"].expansion, known["n_iter_"]
    vectors = vectors if expansion.kernel.is_native else np.empty((0, 0))
    is_sparse = sp.issparse(vectors)
    return {
        "n_iter_": n_iter if "classes_" in known else int(n_iter[0]),
        "support_": support.astype(np.int32),
        "n_support_": counts.astype(np.int32),
        "support_vectors_": _as_configured(vectors) if is_sparse else vectors,
        "dual_coef_": _as_configured(_with_every_entry(dual_coef)) if is_sparse else dual_coef,
        "intercept_": expansion.intercept.copy(),
        "shape_fit_": shape_fit,
        "fit_status_": int(not known["converged_"]),
        # Tools that are written for scikit-learn's SVC read the resolved gamma under this name.
        "_gamma": expansion.kernel.gamma,
    }


def _dual_coef(support: SupportVectors, labels: Indices, n_classes: int) -> Floats:
    """Give a support vector one line for each class that it is set against, as LIBSVM does."""
    dual_coef = np.zeros((max(n_classes - 1, 1), len(support.rows)))
    if n_classes <= 2:
        dual_coef[0, support.position] = support.beta
        return dual_coef
    # With a thousand classes, whole temporaries would outweigh the model.
    for start in range(0, len(support.beta), _ENTRIES_AT_ONCE):
        part = slice(start, start + _ENTRIES_AT_ONCE)
        position = support.position[part]
        earlier, later = class_pairs(n_classes).take(support.plane[part], axis=0).T
        line = np.where(labels[position] == earlier, later - 1, earlier)
        dual_coef[line, position] = support.beta[part]
    return dual_coef


def _with_every_entry(matrix: Floats) -> Matrix:
    n_rows, n_columns = matrix.shape
    columns, offsets = np.tile(np.arange(n_columns), n_rows), np.arange(n_rows + 1) * n_columns
    return sp.csr_matrix((matrix.ravel(), columns, offsets), shape=matrix.shape)


def _as_configured(matrix: Matrix) -> Matrix:
    """Return it in the kind of sparse container that scikit-learn is set to use."""
    return sp.csr_array(matrix) if get_config().get("sparse_interface") == "sparray" else matrix
