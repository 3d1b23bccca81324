"""A predictor as LIBSVM's model file."""

from collections.abc import Iterable
from typing import Any, NoReturn

import numpy as np
import scipy.sparse as sp

from pytsvm._predictor import Classes, Numbers, Planes, Predictor, Rule, as_scipy
from pytsvm._support import Indices, is_sparse
from pytsvm.io.models import KERNEL_TYPES, PairwiseLayout


def to_libsvm(predictor: Predictor, svm_type: str) -> bytes:
    """`svm_type` says which problem was solved, which the function itself does not show."""
    planes, output = _bare_planes(predictor), predictor.output
    header: dict[str, Iterable[Any]] = {
        "svm_type": [svm_type],
        "kernel_type": [KERNEL_TYPES[planes.kernel]],
    }
    if planes.kernel == "poly":
        header["degree"] = [planes.degree]
    if planes.kernel in ("poly", "rbf", "sigmoid"):
        header["gamma"] = [planes.gamma]
    if planes.kernel in ("poly", "sigmoid"):
        header["coef0"] = [planes.coef0]

    has_labels = svm_type in ("c_svc", "nu_svc")
    layout = _layout(planes, has_labels)
    of_classes: dict[str, Iterable[Any]] = {}
    if has_labels:
        assert isinstance(output, Classes)
        order = _order_of_ties(planes.rule)
        layout = layout.reordered(order)
        of_classes["label"] = [_whole_number(output.labels[place]) for place in order]
        if layout.sigmoids is not None:
            of_classes["probA"], of_classes["probB"] = layout.sigmoids.tolist()
        of_classes["nr_sv"] = layout.counts.tolist()
    header["nr_class"] = [max(planes.rule.n_classes, 2)]
    header["total_sv"] = [layout.coef.shape[1]]
    header["rho"] = layout.rho.tolist()

    first_index = (predictor.source or {}).get("first_index", 1)
    if planes.kernel == "precomputed":
        # A vector is the number of its training row, counted from 1, under the index 0.
        assert is_sparse(layout.vectors)
        layout, first_index = layout._replace(vectors=layout.vectors.indices[:, None] + 1), 0
    lines = [" ".join(map(str, [key, *values])) for key, values in (header | of_classes).items()]
    return "\n".join([*lines, "SV", *_vector_lines(layout, first_index), ""]).encode()


def refuse(what: str) -> NoReturn:
    raise ValueError(f"LIBSVM's format cannot hold {what}. Export it to ONNX instead.")


def _bare_planes(predictor: Predictor) -> Planes:
    if predictor.steps or len(predictor.models) != 1:
        refuse("anything but one bare SVM")
    planes, output = predictor.models[0], predictor.output
    if isinstance(output, Numbers):
        is_bare = (output.scale, output.centre, output.exponential) == (1, 0, False)
    else:
        is_bare = output.known is None and output.threshold is None
    if not (is_bare and isinstance(planes, Planes) and planes.rule.kind != "twin"):
        refuse("anything but one bare SVM")
    if planes.kernel not in KERNEL_TYPES:
        refuse(f"the {planes.kernel.capitalize()} kernel")
    return planes


def _layout(planes: Planes, has_labels: bool) -> PairwiseLayout:
    """Linear planes are held as their weights, so each of those becomes one vector."""
    vectors, n_classes = sp.csr_matrix(as_scipy(planes.rows)), planes.rule.n_classes
    n_vectors = vectors.shape[0]
    coef = sp.coo_matrix(sp.identity(n_vectors) if planes.coef is None else as_scipy(planes.coef))
    if not has_labels:
        return PairwiseLayout(
            np.array([n_vectors]), vectors, coef.T.toarray(), -planes.intercept, None
        )

    # LIBSVM's planes of two classes have the opposite sign to scikit-learn's.
    sign = -1 if n_classes == 2 else 1
    coef.eliminate_zeros()
    values = sign * coef.data
    earlier, later = (side[coef.col] for side in np.triu_indices(n_classes, 1))
    # A multiplier is positive for a vector of its pair's earlier class, and negative for the later.
    own, rival = np.where(values > 0, earlier, later), np.where(values > 0, later, earlier)
    # One copy of a vector for each class that has it: there is only one, if an SVM made the planes.
    keys, places = np.unique(own * n_vectors + coef.row, return_inverse=True)
    owners, rows = np.divmod(keys, max(n_vectors, 1))
    by_rival = np.zeros((n_classes - 1, len(keys)))
    by_rival[rival - (rival > own), places] = values
    counts = np.bincount(owners, minlength=n_classes)
    return PairwiseLayout(
        counts, vectors[rows], by_rival, -sign * planes.intercept, planes.sigmoids
    )


def _order_of_ties(rule: Rule) -> Indices:
    """Return the order of the classes in which LIBSVM settles ties as this rule does."""
    if rule.n_classes == 2:
        return np.array([1, 0] if rule.earlier_wins_boundary else [0, 1])
    if rule.break_ties:
        refuse("a model that settles equal votes by its scores, as break_ties=True does")
    return np.arange(rule.n_classes) if rule.tie_ranks is None else np.argsort(rule.tie_ranks)


def _whole_number(label: object) -> int:
    if not isinstance(label, int | float) or not -(2**31) <= label < 2**31 or label % 1:
        refuse(f"the label {label!r}, since its labels are integers of 32 bits")
    return int(label)


def _vector_lines(layout: PairwiseLayout, first_index: int) -> Iterable[str]:
    vectors = sp.csr_matrix(layout.vectors)
    indices, values = (vectors.indices + first_index).tolist(), vectors.data.tolist()
    last = vectors.shape[1] - 1 + first_index
    for row, coef in enumerate(layout.coef.T.tolist()):
        entries = range(vectors.indptr[row], vectors.indptr[row + 1])
        words = [*map(repr, coef), *(f"{indices[at]}:{values[at]!r}" for at in entries)]
        # The format has no width, so a zero shows the last column if no vector uses it.
        if row == 0 and last not in indices:
            words.append(f"{last}:0")
        yield " ".join(words)
