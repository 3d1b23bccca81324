"""What a user might write in place of `pytsvm certify FILE`. Each imports only what it needs.

    python rivals.py catboost|by-hand classes|numbers FILE

It fits on 80% of a CSV file, whose target is "y", and prints its error on the rest.
"""

import sys
from typing import Any

import numpy as np
import pandas as pd

N_THREADS = 2
TUNING_ROWS = 3000


def catboost(X: Any, y: Any, X_test: Any, has_classes: bool) -> Any:
    from catboost import CatBoostClassifier, CatBoostRegressor

    kind = CatBoostClassifier if has_classes else CatBoostRegressor
    model = kind(thread_count=N_THREADS, verbose=False, allow_writing_files=False)
    return model.fit(X, y).predict(X_test).ravel()


def by_hand(X: Any, y: Any, X_test: Any, has_classes: bool) -> Any:
    """Standardise, choose among 15 candidates on some of the rows, and fit one SVM."""
    from sklearn.model_selection import GridSearchCV
    from sklearn.svm import SVC, SVR

    # A column of 0 and 1 keeps its scale.
    is_indicator = np.isin(X, (0, 1)).all(axis=0)
    centre, spread = np.where(is_indicator, 0, X.mean(axis=0)), np.where(is_indicator, 1, X.std(0))
    X, X_test = (X - centre) / spread, (X_test - centre) / spread
    kind, targets = (SVC, y) if has_classes else (SVR, (y - y.mean()) / y.std())
    grid = {"C": [0.1, 1, 10], "gamma": np.array([0.25, 0.5, 1, 2, 4]) / (X.shape[1] * X.var())}
    search = GridSearchCV(kind(), grid, n_jobs=N_THREADS, refit=False)
    search.fit(X[:TUNING_ROWS], targets[:TUNING_ROWS])
    predicted = kind(**search.best_params_).fit(X, targets).predict(X_test)
    return predicted if has_classes else predicted * y.std() + y.mean()


def main(rival: str, task: str, path: str) -> None:
    table = pd.read_csv(path).sample(frac=1, random_state=0)
    y, X = table.pop("y").to_numpy(), table.to_numpy(dtype=float)
    n_train, has_classes = len(y) * 4 // 5, task == "classes"
    fit_and_predict = {"catboost": catboost, "by-hand": by_hand}[rival]
    predicted = fit_and_predict(X[:n_train], y[:n_train], X[n_train:], has_classes)
    if has_classes:
        print(f"{np.mean(predicted != y[n_train:]):.1%}")
    else:
        print(f"MAE {np.mean(np.abs(predicted - y[n_train:])):.3g}")


if __name__ == "__main__":
    main(*sys.argv[1:])
