"""Reads LIBSVM's model file. Nothing is allocated by a count that the file merely states."""

from typing import Any

import numpy as np
import scipy.sparse as sp
from numpy.typing import NDArray
from sklearn.dummy import DummyClassifier

from pytsvm._engine import KERNELS_WITH_GAMMA
from pytsvm._support import MOST_CLASSES, Floats, Matrix, is_sparse
from pytsvm.estimators import SVC, SVR, KernelEstimator, NuSVC, NuSVR, OneClassSVM
from pytsvm.io.models._libsvm_order import KERNEL_TYPES, PairwiseLayout, pair_numbers

SVM_TYPES: dict[str, type[KernelEstimator]] = {
    "c_svc": SVC,
    "nu_svc": NuSVC,
    "one_class": OneClassSVM,
    "epsilon_svr": SVR,
    "nu_svr": NuSVR,
}
_KEYS = {"svm_type", "kernel_type", "degree", "gamma", "coef0", "nr_class", "total_sv", "rho"}
_KEYS |= {"label", "probA", "probB", "prob_density_marks", "nr_sv"}
_LARGEST_INDEX = 2**31 - 2


class _Header:
    """The lines before "SV", each a key and its values."""

    def __init__(self, lines: list[tuple[int, list[str]]]) -> None:
        self._words: dict[str, list[str]] = {}
        for number, (key, *words) in lines:
            if key not in _KEYS or key in self._words:
                raise ValueError(f"line {number} has an unknown or repeated key, {key[:30]!r}")
            self._words[key] = words

    def __contains__(self, key: str) -> bool:
        return key in self._words

    def word(self, key: str, options: list[str]) -> str:
        words = self._words.get(key, [])
        if len(words) != 1 or words[0] not in options:
            raise ValueError(f"its {key} is not one of {', '.join(options)}")
        return words[0]

    def numbers(self, key: str, count: int, kind: type = float) -> NDArray[Any]:
        if len(words := self._words.get(key, [])) != count:
            raise ValueError(f"its {key} has {len(words)} values, not {count}")
        return _numbers(words, kind, f"its {key}")


def _numbers(words: list[str], kind: type, where: str) -> NDArray[Any]:
    try:
        numbers = np.array(list(map(kind, words)), dtype=float)
    except (ValueError, OverflowError):
        numbers = np.array([np.nan])
    if not (np.abs(numbers) <= (2**31 if kind is int else np.finfo(float).max)).all():
        wanted = "an integer of 32 bits" if kind is int else "a finite number"
        raise ValueError(f"{where} has a value that is not {wanted}")
    return numbers.astype(np.int64) if kind is int else numbers


def read_libsvm_model(content: bytes) -> KernelEstimator | DummyClassifier:
    """Return a model that predicts as `svm-predict` does with this file."""
    text = content.decode("utf-8-sig", errors="replace")
    lines = [(at, words) for at, line in enumerate(text.split("\n"), 1) if (words := line.split())]
    end = next((at for at, (_, words) in enumerate(lines) if words == ["SV"]), None)
    if end is None or not text.endswith("\n"):
        raise ValueError("it is cut short: it lacks the line SV, or the end of its last line")
    header, body = _Header(lines[:end]), lines[end + 1 :]
    kind = SVM_TYPES[header.word("svm_type", list(SVM_TYPES))]
    kernel_type = header.word("kernel_type", list(KERNEL_TYPES.values()))
    kernel = next(name for name, word in KERNEL_TYPES.items() if word == kernel_type)
    params: dict[str, Any] = {"kernel": kernel}
    for key, users in [
        ("degree", ["poly"]),
        ("gamma", KERNELS_WITH_GAMMA),
        ("coef0", ["poly", "sigmoid"]),
    ]:
        if kernel in users:
            params[key] = header.numbers(key, 1, int if key == "degree" else float).item()

    n_classes, total = (header.numbers(key, 1, int).item() for key in ("nr_class", "total_sv"))
    is_classifier = kind in (SVC, NuSVC)
    fewest, most = (1, MOST_CLASSES) if is_classifier else (2, 2)
    if not fewest <= n_classes <= most:
        raise ValueError(f"a {kind.__name__} cannot have nr_class {n_classes}")
    if total != len(body):
        raise ValueError(f"it is cut short or altered: total_sv is {total}, and it has {len(body)}")
    if n_classes == 1:
        # LIBSVM writes this where the training rows held one class, and predicts it for any row.
        return DummyClassifier().fit([[0.0]], header.numbers("label", 1, int))
    n_pairs = n_classes * (n_classes - 1) // 2
    coef, vectors, first_index = _read_vectors(body, n_classes - 1, kernel == "precomputed")
    layout = PairwiseLayout(np.array([total]), vectors, coef, header.numbers("rho", n_pairs), None)
    state: dict[str, Any] = {"earlier_wins_boundary": True} if kind is OneClassSVM else {}
    if is_classifier:
        layout, state = _in_order_of_labels(header, layout, n_classes)
        params["probability"] = layout.sigmoids is not None
    model = kind(**params)
    state |= _planes(layout, kernel) | {"width_is_open": True, "first_index": first_index}
    model._set_state({"gamma": 1.0, "degree": 3, "coef0": 0.0} | params | state)
    return model


def _read_vectors(
    lines: list[tuple[int, list[str]]], n_coef: int, is_precomputed: bool
) -> tuple[Floats, Matrix, int]:
    """Return the coefficients, the support vectors, and the index of their first column."""
    coef, indices, values = [], [np.empty(0, np.int64)], [np.empty(0)]
    for number, words in lines:
        where, entries = f"line {number}", [word.partition(":") for word in words[n_coef:]]
        if len(words) < n_coef:
            raise ValueError(f"{where} has fewer than {n_coef} coefficients")
        coef.append(_numbers(words[:n_coef], float, where))
        own = _numbers([entry[0] for entry in entries], int, where)
        stored = _numbers([entry[2] for entry in entries], float, where)
        if is_precomputed:
            if own.tolist() != [0] or stored[0] % 1 or not 1 <= stored[0] <= _LARGEST_INDEX:
                raise ValueError(f"{where} does not give a training row's number, as in 0:12")
            own, stored = stored.astype(np.int64), np.ones(1)
        if (np.diff(own, prepend=-1, append=_LARGEST_INDEX + 1) <= 0).any():
            raise ValueError(f"the indices on {where} do not increase from 0 to 2^31 - 2")
        indices.append(own)
        values.append(stored)
    columns, offsets = np.concatenate(indices), np.cumsum(list(map(len, indices)))
    # Columns are counted from 1, unless the training file had a column 0.
    first_index = 0 if 0 in columns else 1
    columns -= first_index
    shape = (len(lines), int(columns.max(initial=0)) + 1)
    vectors = sp.csr_matrix((np.concatenate(values), columns, offsets), shape=shape)
    if 2 * vectors.nnz >= shape[0] * shape[1] and not is_precomputed:
        vectors = vectors.toarray()
    return np.reshape(coef, (-1, n_coef)).T, vectors, first_index


def _in_order_of_labels(
    header: _Header, layout: PairwiseLayout, n_classes: int
) -> tuple[PairwiseLayout, dict[str, Any]]:
    """Sort the classes, but settle ties by the file's order, as LIBSVM does."""
    labels, counts = (header.numbers(key, n_classes, int) for key in ("label", "nr_sv"))
    if len(set(labels.tolist())) < n_classes:
        raise ValueError("it has a label twice")
    if counts.min() < 0 or counts.sum() != layout.counts[0]:
        raise ValueError("its nr_sv do not add up to total_sv")
    sigmoids = None
    if "probA" in header or "probB" in header:
        sigmoids = np.array([header.numbers(key, len(layout.rho)) for key in ("probA", "probB")])
    order = np.argsort(labels)
    layout = layout._replace(counts=counts, sigmoids=sigmoids).reordered(order)
    state = {"classes": labels[order], "class_weight": np.ones(n_classes)}
    if layout.sigmoids is not None:
        state["probA"], state["probB"] = layout.sigmoids
    if n_classes > 2:
        return layout, state | {"tie_ranks": order}
    # scikit-learn's plane of two classes is positive for the later one.
    turned = layout._replace(coef=-layout.coef, rho=-layout.rho)
    return turned, state | {"earlier_wins_boundary": bool(order[0] == 1)}


def _planes(layout: PairwiseLayout, kernel: str) -> dict[str, Any]:
    (n_lines, n_vectors), n_planes, rows = layout.coef.shape, len(layout.rho), layout.vectors
    owners = np.repeat(np.arange(len(layout.counts)), layout.counts)
    lines = np.arange(n_lines)[:, None]
    planes = pair_numbers(owners, lines + (lines >= owners), n_lines + 1)
    entries = (layout.coef.ravel(), (np.tile(np.arange(n_vectors), n_lines), planes.ravel()))
    support = rows.indices if kernel == "precomputed" and is_sparse(rows) else np.arange(n_vectors)
    return {
        "rows": rows,
        "coef": sp.csr_matrix(entries, shape=(n_vectors, n_planes)),
        "intercept": -layout.rho,
        "support": support,
        "n_support": layout.counts,
        "dual_coef": layout.coef,
        "n_training_rows": int(support.max(initial=0)) + 1,
        "n_features": rows.shape[1],
        "has_row_weights": False,
        "n_iter": np.zeros(n_planes, dtype=np.int64),
        "converged": True,
        "kkt_violation": 0.0,
    }
