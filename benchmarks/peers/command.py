"""The tables that time `pytsvm certify` as a user runs it: in a new process, imports included.

Run with the name of a data file, this script does by hand what the command stands in for.
"""

import json
import os
import subprocess
import sys
import time
from collections.abc import Iterator
from pathlib import Path
from statistics import geometric_mean
from typing import Any

import numpy as np
from sklearn.model_selection import GridSearchCV, train_test_split
from sklearn.svm import SVC

SETS = ["magic", "letter", "adult"]
ONE_CELL = ["--model", "svm", "--method", "pick-to-learn"]
N_THREADS = 2
TUNING_ROWS = 3000


def by_hand(path: str) -> float:
    """Tune on the command's grid, fit on 80% of the rows, and return the error on the rest."""
    with np.load(path, allow_pickle=False) as data:
        X, y = data["X"].astype(float), data["y"]
    X, X_test, y, y_test = train_test_split(X, y, train_size=0.8, random_state=0)
    # As in the command, a column of 0 and 1 keeps its scale.
    is_indicator = np.isin(X, (0, 1)).all(axis=0)
    centre, spread = np.where(is_indicator, 0, X.mean(axis=0)), np.where(is_indicator, 1, X.std(0))
    X, X_test = (X - centre) / spread, (X_test - centre) / spread
    grid = {"C": [0.1, 1, 10], "gamma": np.array([0.25, 0.5, 1, 2, 4]) / (X.shape[1] * X.var())}
    search = GridSearchCV(SVC(), grid, n_jobs=N_THREADS, refit=False)
    search.fit(X[:TUNING_ROWS], y[:TUNING_ROWS])
    return 1 - SVC(**search.best_params_).fit(X, y).score(X_test, y_test)


def _timed(*arguments: str) -> tuple[float, Any]:
    """Return the seconds that a Python process takes, and the JSON that it prints."""
    # An installed package has its bytecode, so an untimed import writes it.
    environment = dict(os.environ)
    environment.pop("PYTHONDONTWRITEBYTECODE", None)
    subprocess.run([sys.executable, "-c", "from pytsvm import *"], env=environment, check=True)
    start = time.perf_counter()
    program = [sys.executable, *arguments]
    done = subprocess.run(program, capture_output=True, text=True, env=environment)
    if done.returncode:
        raise RuntimeError(f"{' '.join(arguments)} failed:\n{done.stderr}")
    return time.perf_counter() - start, json.loads(done.stdout)


def _path(name: str) -> str:
    return str(Path(os.environ["PYTSVM_DATA"], f"{name}.npz"))


def _certify(name: str, *options: str) -> tuple[float, str]:
    """Return the command's seconds, and the kept model's bound with that model's name."""
    program = ["-m", "pytsvm", "certify", _path(name), "--json"]
    seconds, document = _timed(*program, f"--threads={N_THREADS}", *options)
    kept = document["results"][document["kept"]]
    return seconds, f"{kept['risk_bound']:.2%} ({kept['model']})"


def command() -> Iterator[list[str]]:
    """pytsvm certify FILE, beside tuning, fitting and testing one scikit-learn SVC by hand"""
    ours = ["× by hand", "Kept bound"]
    yield ["Set", "By hand", "Test error", "Whole table", *ours, "svm, pick-to-learn", *ours]
    ratios: dict[bool, list[float]] = {False: [], True: []}
    for name in SETS:
        theirs, error = _timed(__file__, _path(name))
        row = [name, f"{theirs:.3g} s", f"{error:.2%}"]
        for is_one_cell, found in ratios.items():
            seconds, bound = _certify(name, *(ONE_CELL if is_one_cell else []))
            found.append(theirs / seconds)
            row += [f"{seconds:.3g} s", f"{found[-1]:.3g}", bound]
        yield row
    whole, one_cell = (f"**{geometric_mean(found):.3g}**" for found in ratios.values())
    yield ["geometric mean", "", "", "", whole, "", "", one_cell, ""]


def covtype() -> Iterator[list[str]]:
    """pytsvm certify on all 150,000 rows of covtype"""
    yield ["Time", "Kept bound"]
    seconds, bound = _certify("covtype")
    yield [f"{seconds:.0f} s", bound]


if __name__ == "__main__":
    print(by_hand(sys.argv[1]))
