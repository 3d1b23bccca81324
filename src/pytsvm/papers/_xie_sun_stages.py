"""The three stages of one entry of Xie and Sun's tables, on one split."""

import warnings
from collections.abc import Sequence
from typing import Any

import numpy as np
from sklearn.exceptions import ConvergenceWarning

from pytsvm import SVC, CertifiedClassifier, TwinSVC, WarmGridSearchCV
from pytsvm.papers._datasets import PaperRows
from pytsvm.papers._printed import printed_bound, printed_prior_bound

_N_FOLDS = 5
# The paper only says that η lies between 0.1 and 100.
ETAS = (0.1, 1.0, 10.0, 100.0)


def count_training_rows(n_rows: int, share: int, rate: int) -> int:
    """Return `rate` per cent of a training part of `share` per cent."""
    return n_rows * share // 100 * rate // 100


def _split(data: PaperRows, split: int, share: int, rate: int) -> tuple[np.ndarray, ...]:
    X, y = data.shuffled(split)
    train = slice(count_training_rows(len(y), share, rate))
    test = slice(count_training_rows(len(y), share, 100), None)
    return X[train], y[train], X[test], y[test]


def _paper_model(family: str, ridge: float | None, **parameters: float) -> Any:
    if family == "svm":
        return SVC().set_params(**parameters)
    return TwinSVC(distance="perpendicular").set_params(ridge=ridge, **parameters)


def search(
    data: PaperRows, family: str, ridge: float | None, grid: Sequence[float], **rows: int
) -> dict[str, Any]:
    """Choose the penalties and the kernel's width by cross-validation."""
    X, y, _, _ = _split(data, **rows)
    penalties = ["C"] if family == "svm" else ["C1", "C2"]
    candidates = {f"model__{name}": list(grid) for name in penalties}
    candidates["model__gamma"] = [1 / (2 * sigma**2) for sigma in grid]
    pipeline = data.pipeline(_paper_model(family, ridge))
    # The corners of the grid give degenerate models, which simply lose.
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        fitted = WarmGridSearchCV(
            pipeline, candidates, cv=_N_FOLDS, refit=False, error_score="raise"
        ).fit(X, y)
    best = fitted.best_params_.items()
    return {
        "parameters": {name.removeprefix("model__"): float(value) for name, value in best},
        "cv_error": 1 - float(fitted.best_score_),
        "search_converged": not any(each.category is ConvergenceWarning for each in caught),
    }


def printed(
    data: PaperRows,
    family: str,
    ridge: float | None,
    parameters: dict[str, float],
    learnt_prior: bool,
    delta: float,
    **rows: int,
) -> dict[str, Any]:
    """Fit the chosen model, and compute the paper's bound and the test error."""
    X, y, X_test, y_test = _split(data, **rows)
    if not data.is_scaled:
        scaler = data.pipeline(None)[0].fit(X)
        X, X_test = scaler.transform(X), scaler.transform(X_test)
    r = len(y) // 2 if learnt_prior else 0
    with warnings.catch_warnings(record=True):
        warnings.simplefilter("always")
        model = _paper_model(family, ridge, **parameters).fit(X[r:], y[r:])
        if learnt_prior:
            prior = _paper_model(family, ridge, **parameters).fit(X[:r], y[:r])
            bound = min(
                printed_prior_bound(model, prior, X[:r], X[r:], y[r:], eta, delta) for eta in ETAS
            )
        else:
            bound = printed_bound(model, X, y, delta)
    return {
        "m": len(y) - r,
        "printed_bound": bound,
        "test_error": 1 - float(model.score(X_test, y_test)),
        "converged": bool(model.converged_),
    }


def certificate(
    data: PaperRows, family: str, method: str, delta: float, **rows: int
) -> dict[str, Any]:
    """Certify the same family on the same rows, with every choice paid for."""
    X, y, X_test, y_test = _split(data, **rows)
    pipeline = data.pipeline(SVC() if family == "svm" else TwinSVC())
    # The rows are in random order, and the sets are taken as published, with any rows that repeat.
    model = CertifiedClassifier(
        pipeline,
        method=method,
        delta=delta,
        param_grid="auto",
        allow_copies=True,
        assume=["measured", "unselected"],
        random_state=0,
    )
    # A model of one class is marked in the tables instead.
    with warnings.catch_warnings(record=True):
        warnings.simplefilter("always")
        result = model.fit(X, y).certificate_
    return {
        "valid_method": method,
        "valid_gibbs_bound": result.gibbs_bound,
        "valid_risk_bound": result.risk_bound,
        "certified_test_error": 1 - float(model.score(X_test, y_test)),
        "predicts_one_class": result.record.predicts_one_class,
    }
