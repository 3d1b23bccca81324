"""The tables of fits that have the size of a cell or a fold, on one thread."""

import importlib
from typing import Any

import runs
from cases import load
from formats import Rows, seconds, with_means
from objectives import dual_objective
from sklearn.preprocessing import scale
from timing import apart, best_time

N_ROWS = 3000
# Each set, with its C.
CASES = [
    ("ijcnn1", 10),
    ("magic", 10),
    ("spambase", 10),
    ("letter", 10),
    ("covtype", 10),
    ("magic", 100),
]


def _fit(library: str, name: str, C: float, kernel: str) -> dict[str, float]:
    X, y = load(name, N_ROWS)
    X = scale(X)
    options: dict[str, Any] = {"n_threads": 1} if library == "pytsvm" else {}
    model = importlib.import_module(runs.MODULES[library]).SVC(C=C, kernel=kernel, **options)
    found = {"fit": best_time(lambda: model.fit(X, y))}
    if kernel == "rbf":
        found["objective"] = dual_objective(model, X, y, 1 / (X.shape[1] * X.var()))
    return found


def cell_sized() -> Rows:
    """SVC.fit on 3,000 standardised rows and one thread, and the RBF kernel's dual objectives"""
    yield ["Set", "RBF", "× scikit-learn", "Objective", "scikit-learn", "Laplace"]

    def row(name: str, C: float) -> list[Any]:
        ours, theirs = found = [apart(_fit, each, name, C, "rbf") for each in ("pytsvm", "sklearn")]
        objectives = [f"{each['objective']:.2f}" for each in found]
        laplace = seconds(apart(_fit, "pytsvm", name, C, "laplace")["fit"])
        ratio = theirs["fit"] / ours["fit"]
        return [f"{name}, C = {C}", seconds(ours["fit"]), ratio, *objectives, laplace]

    yield from with_means(row(name, C) for name, C in CASES)
