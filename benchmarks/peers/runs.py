"""Single measurements. Each takes names and numbers, so that it can run in a new process."""

import importlib
import resource
import sys
import warnings
from typing import Any

import numpy as np
from cases import CASES, DENSE, MOST_ROWS, TWIN_ROWS, generate, load
from objectives import dual_objective, family_objective, primal_objective
from sklearn.exceptions import ConvergenceWarning
from sklearn.kernel_approximation import Nystroem
from sklearn.metrics import log_loss
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.svm import LinearSVC
from timing import best_time

import pytsvm

# A time counts only if the solver reached its tolerance.
warnings.simplefilter("error", ConvergenceWarning)

MODULES = {"pytsvm": "pytsvm", "sklearn": "sklearn.svm", "intelex": "sklearnex.svm"}
N_PREDICTED = 2000
N_SCORED = 2000
_FAMILY_PARAMETERS: dict[str, dict[str, Any]] = {
    "OneClassSVM": {"nu": 0.1},
    "NuSVC": {"nu": 0.4},
    "NuSVR": {"nu": 0.5},
    "SVC": {"probability": True, "random_state": 0},
}


def _peak() -> float:
    """The most memory that this process has held, in MB."""
    unit = 2**20 if sys.platform == "darwin" else 2**10
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / unit


def _svc(library: str, name: str) -> Any:
    case = CASES[name]
    svc = importlib.import_module(MODULES[library]).SVC
    return svc(C=case.C, gamma=case.gamma, tol=1e-3, cache_size=2000)


def svc(library: str, name: str, n_rows: int) -> dict[str, float]:
    X, y = load(name, n_rows)
    model = _svc(library, name)
    given = X.astype(np.float32) if library == "intelex" else X
    found = {"fit": best_time(lambda: model.fit(given, y), n_calls=20 if n_rows < 1000 else 1)}
    found["objective"] = dual_objective(model, X, y, CASES[name].gamma)
    if name in DENSE and n_rows == MOST_ROWS and library != "intelex":
        found["predict"] = best_time(lambda: model.decision_function(X[:N_PREDICTED]), 1, 0.5)
        found["one row"] = best_time(lambda: model.predict(X[:1]), n_calls=100)
    return found


def family(library: str, kind: str, name: str, n_rows: int) -> dict[str, float]:
    """Fits any SVM of one plane. Probabilities are scored on the 2,000 rows that come next."""
    case, (X, y) = CASES[name], load(name, n_rows + N_SCORED)
    X, y, X_new, y_new = X[:n_rows], y[:n_rows], X[n_rows:], y[n_rows:]
    model = getattr(importlib.import_module(MODULES[library]), kind)(
        gamma=case.gamma, tol=1e-3, cache_size=2000, **_FAMILY_PARAMETERS.get(kind, {})
    )
    if "C" in model.get_params():
        model.set_params(C=case.C)
    warnings.filterwarnings("ignore", "The `probability` parameter was deprecated")
    found = {"fit": best_time(lambda: model.fit(X, y))}
    found["objective"] = family_objective(model, X, y)
    if kind == "SVC":
        found["log loss"] = log_loss(y_new, model.predict_proba(X_new))
    return found


def twin(name: str, ridge: float, epsilon: float) -> dict[str, float]:
    """Fits on 5,000 rows, and predicts the 2,000 that come next."""
    X, y = load(name, TWIN_ROWS + N_SCORED)
    X, y, X_new, y_new = X[:TWIN_ROWS], y[:TWIN_ROWS], X[TWIN_ROWS:], y[TWIN_ROWS:]
    model = pytsvm.TwinSVC(gamma=CASES[name].gamma, ridge=ridge)
    if epsilon:
        model.set_params(epsilon=epsilon)
    return {
        "fit": best_time(lambda: model.fit(X, y)),
        "predict": best_time(lambda: model.predict(X_new)),
        "error": 1 - model.score(X_new, y_new),
        "kept": len(model.support_) / len(y) if epsilon else 1,
    }


def many_classes(library: str, n_classes: int, n_each: int) -> dict[str, float]:
    """Fits Gaussian clouds in 20 columns."""
    rng = np.random.default_rng(0)
    y = np.repeat(np.arange(n_classes), n_each)
    X = rng.normal(size=(n_classes, 20))[y] + rng.normal(size=(len(y), 20))
    model = importlib.import_module(MODULES[library]).SVC(gamma=0.025)
    seconds = best_time(lambda: model.fit(X, y))
    return {"fit": seconds, "multipliers": np.abs(model.dual_coef_).sum()}


def linear(kind: str, name: str) -> dict[str, float]:
    X, y = load(name)
    if kind == "LinearSVC":
        model = LinearSVC(loss="hinge", tol=1e-3, max_iter=10**8, random_state=0)
        if name == "covtype":
            # It is slow to converge here. Stopping it early can only flatter it.
            model.set_params(max_iter=1000)
            warnings.filterwarnings("ignore", "Liblinear failed to converge")
    else:
        model = getattr(pytsvm, kind)(kernel="linear")
    found = {"fit": best_time(lambda: model.fit(X, y))}
    if kind != "TwinSVC":
        found["objective"] = primal_objective(model, X, y)
    return found


def low_rank(kind: str) -> dict[str, float]:
    """Fits on nine tenths of covtype, and tests on the rest."""
    X, y = load("covtype")
    n_train = len(y) * 9 // 10
    gamma = CASES["covtype"].gamma
    if kind == "TwinSVC":
        model = pytsvm.TwinSVC(gamma=gamma, rank=500)
    else:
        model = make_pipeline(Nystroem(gamma=gamma, n_components=500, random_state=0), LinearSVC())
    seconds = best_time(lambda: model.fit(X[:n_train], y[:n_train]))
    return {"fit": seconds, "error": 1 - model.score(X[n_train:], y[n_train:])}


def search(kind: str, name: str, n_rows: int) -> dict[str, Any]:
    X, y = load(name, n_rows)
    steps = np.arange(-2.0, 3.0)
    grid = {"C1": 2**steps, "C2": 2**steps, "gamma": CASES[name].gamma * 2**steps}
    searcher = pytsvm.WarmGridSearchCV if kind == "warm" else GridSearchCV
    model = searcher(pytsvm.TwinSVC(), grid, cv=5)
    seconds = best_time(lambda: model.fit(X, y))
    return {"fit": seconds, "scores": model.cv_results_["mean_test_score"]}


def generated(kind: str, parameter: str, value: Any, n_rows: int) -> float:
    X, y = generate(n_rows)
    model = getattr(pytsvm, kind)(**{parameter: value})
    return best_time(lambda: model.fit(X, y))


def memory(n_rows: int, n_features: int, cache_size: float) -> dict[str, float]:
    """The input's size and what a fit adds to the process's peak, in MB."""
    X, y = generate(n_rows, n_features)
    pytsvm.SVC().fit(X[:100], y[:100])  # loads the code
    before = _peak()
    model = pytsvm.SVC(cache_size=cache_size).fit(X, y)
    added = _peak() - before
    return {
        "input": X.nbytes / 2**20,
        "added": added,
        "kept": model.support_vectors_.nbytes / 2**20,
    }


def product_rate() -> float:
    """BLAS's rate on a large matrix product, in GFLOP/s."""
    square = np.ones((3000, 3000), np.float32)
    return 2 * len(square) ** 3 / best_time(lambda: square @ square) / 1e9


def kernel_rate(n_features: int, kernel: str) -> float:
    """The solver's rate in its kernel loop, in GFLOP/s, counting the dot products alone.

    Every multiplier is held at ±1, so the solver computes each kernel value once, and stops.
    """
    X, _ = generate(20_000, n_features)
    held = np.resize([1.0, -1.0], len(X))

    gamma = 0.5 / n_features if kernel == "rbf" else n_features**-0.5

    def solve() -> None:
        pytsvm.solve_qp(X, held, held, held, kernel=kernel, gamma=gamma, cache_size=1)

    return 2 * n_features * len(X) ** 2 / best_time(solve) / 1e9
