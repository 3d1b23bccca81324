"""Writes LIBSVM's model file."""

from collections.abc import Iterable
from typing import Any, NoReturn

import numpy as np
import scipy.sparse as sp
from sklearn.base import BaseEstimator

from pytsvm._engine import DecisionRule
from pytsvm._support import Indices, to_dense
from pytsvm.estimators import NonSymmetricSVC, has_own_rule, model_of
from pytsvm.io.models import KERNEL_TYPES, SVM_TYPES, PairwiseLayout


def to_libsvm(model: BaseEstimator) -> bytes:
    kinds: list[tuple[str, type]] = [*SVM_TYPES.items(), ("c_svc", NonSymmetricSVC)]
    svm_type = next((name for name, kind in kinds if isinstance(model, kind)), None)
    if svm_type is None or has_own_rule(model):
        _refuse(f"a {type(model).__name__}")
    kernel, rule = model_of(model).expansion.kernel, model_of(model).rule
    if kernel.name == "callable":
        raise ValueError("A callable kernel is Python code, which no other program can run.")
    if kernel.name == "laplace":
        _refuse("the Laplace kernel")
    is_precomputed = kernel.name == "precomputed"
    # LIBSVM's planes of two classes have the opposite sign to scikit-learn's.
    sign = -1 if hasattr(model, "classes_") and rule.n_classes == 2 else 1
    layout = PairwiseLayout(
        model.n_support_,
        model.support_[:, None] + 1 if is_precomputed else model.support_vectors_,
        sign * to_dense(model.dual_coef_),
        -sign * model.intercept_,
        np.array([model.probA_, model.probB_]) if len(getattr(model, "probA_", ())) else None,
    )
    header: dict[str, Iterable[Any]] = {
        "svm_type": [svm_type],
        "kernel_type": [KERNEL_TYPES[kernel.name]],
        "degree": [kernel.degree] * (kernel.name == "poly"),
        "gamma": [kernel.gamma] * (kernel.name in ("poly", "rbf", "sigmoid")),
        "coef0": [kernel.coef0] * (kernel.name in ("poly", "sigmoid")),
        "nr_class": [max(rule.n_classes, 2)],
        "total_sv": [len(model.support_)],
        "rho": layout.rho.tolist(),
    }
    if hasattr(model, "classes_"):
        order = _order_of_ties(rule)
        layout = layout.reordered(order)
        header |= {"rho": layout.rho.tolist(), "label": _whole_numbers(model.classes_[order])}
        if layout.sigmoids is not None:
            header["probA"], header["probB"] = layout.sigmoids.tolist()
        header["nr_sv"] = layout.counts.tolist()
    lines = [" ".join(map(str, [key, *values])) for key, values in header.items() if values]
    first_index = 0 if is_precomputed or model._first_index == 0 else 1
    lines += ["SV", *_vector_lines(layout, first_index), ""]
    return "\n".join(lines).encode()


def _refuse(what: str) -> NoReturn:
    raise ValueError(f"LIBSVM's format cannot hold {what}. Export it to ONNX instead.")


def _order_of_ties(rule: DecisionRule) -> Indices:
    """Return the order of the classes in which LIBSVM settles ties as this rule does."""
    if rule.n_classes == 2:
        return np.array([1, 0] if rule.earlier_wins_boundary else [0, 1])
    if rule.break_ties:
        _refuse("a model that settles equal votes by its scores, as break_ties=True does")
    return np.arange(rule.n_classes) if rule.tie_ranks is None else np.argsort(rule.tie_ranks)


def _whole_numbers(classes: Any) -> list[int]:
    for label in classes.tolist():
        if not isinstance(label, int | float) or not -(2**31) <= label < 2**31 or label % 1:
            _refuse(f"the label {label!r}, since its labels are integers of 32 bits")
    return [int(label) for label in classes.tolist()]


def _vector_lines(layout: PairwiseLayout, first_index: int) -> Iterable[str]:
    vectors = sp.csr_matrix(layout.vectors)
    indices, values = (vectors.indices + first_index).tolist(), vectors.data.tolist()
    last = vectors.shape[1] - 1 + first_index
    for row, coef in enumerate(layout.coef.T.tolist()):
        entries = range(vectors.indptr[row], vectors.indptr[row + 1])
        words = [*map(repr, coef), *(f"{indices[at]}:{values[at]!r}" for at in entries)]
        # The format has no width, so a zero shows the last column if no vector uses it.
        yield " ".join([*words, f"{last}:0"] if row == 0 and last not in indices else words)
