"""The data sets and parameters on which pytsvm is timed beside its peers."""

import os
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from sklearn.datasets import load_svmlight_file
from sklearn.preprocessing import scale

MOST_ROWS = 20_000
TWIN_ROWS = 5000


@dataclass(frozen=True)
class Case:
    file: str
    C: float
    gamma: float
    relabel: Callable[[Any], Any] = np.asarray
    rescale: Callable[[Any], Any] = lambda X: X


def _flip_a_tenth(y: Any) -> Any:
    return (y == y[0]) ^ (np.random.RandomState(0).uniform(size=len(y)) < 0.1)


CASES = {
    "letter": Case("letter.npz", 10, 0.25, lambda y: y < 13, scale),
    "magic": Case("magic.npz", 10, 0.1, rescale=scale),
    "mnist38": Case("mnist38.npz", 10, 0.02, rescale=lambda X: X / 255),
    "ijcnn1": Case("ijcnn1.npz", 32, 2),
    "adult": Case("adult.npz", 1, 0.05),
    "covtype": Case("covtype.npz", 10, 0.1, lambda y: y == 2, scale),
    "sms": Case("sms_spam.svmlight.gz", 10, 0.05),
    "reuters": Case("reuters_moneyfx.svmlight.gz", 10, 1),
    "spambase": Case("spambase.npz", 10, 0.02, rescale=scale),
    "letter-26": Case("letter.npz", 10, 0.25, rescale=scale),
    "magic-1000": Case("magic.npz", 1000, 0.1, rescale=scale),
    "covtype-1000": Case("covtype.npz", 1000, 0.1, lambda y: y == 2, scale),
    "mnist38-flipped": Case("mnist38.npz", 10, 0.02, _flip_a_tenth, lambda X: X / 255),
    "ccpp": Case("ccpp.npz", 10, 0.25, scale, scale),
}
REGRESSION = ["ccpp"]
DENSE = list(CASES)[:6]
TEXT = ["sms", "reuters"]
_CATEGORY_COLUMNS = {"german": [0, 2, 3, 5, 6, 8, 9, 11, 13, 14, 16, 18, 19]}


def load(name: str, n_rows: int | None = MOST_ROWS) -> tuple[Any, Any]:
    """The first rows of a fixed shuffle."""
    case = CASES[name]
    path = Path(os.environ["PYTSVM_DATA"]) / case.file
    if path.suffix == ".npz":
        with np.load(path, allow_pickle=False) as data:
            X, y = data["X"], data["y"]
    else:
        X, y = load_svmlight_file(path)
        # scikit-learn's solvers take 32-bit indices only.
        X.indices, X.indptr = X.indices.astype(np.int32), X.indptr.astype(np.int32)
    rows = np.random.RandomState(0).permutation(len(y))[:n_rows]
    return case.rescale(X[rows].astype(float)), case.relabel(y[rows])


def load_frame(name: str, n_rows: int | None = None) -> tuple[Any, Any]:
    """The same rows as they were published, in a frame that has text for any categories."""
    with np.load(Path(os.environ["PYTSVM_DATA"], f"{name}.npz"), allow_pickle=False) as data:
        rows = np.random.RandomState(0).permutation(len(data["y"]))[:n_rows]
        X, y = pd.DataFrame(data["X"][rows]), data["y"][rows]
    for column in _CATEGORY_COLUMNS.get(name, []):
        X[column] = [f"A{code}" for code in X[column]]
    return X.add_prefix("x"), y


def generate(n_rows: int, n_features: int = 20) -> tuple[Any, Any]:
    """Gaussian rows, with noisy labels on either side of a curved boundary."""
    rng = np.random.default_rng(0)
    X = rng.normal(size=(n_rows, n_features))
    return X, X[:, 0] + X[:, 1] + 0.5 * X[:, 2] * X[:, 3] + 0.5 * rng.normal(size=n_rows) > 0
