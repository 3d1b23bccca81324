"""The columns that `predict` writes, and writing them as CSV."""

import csv
import io
import itertools
import re
import sys
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator

from pytsvm._support import final_step, progress_bar, replacing
from pytsvm.certificates import CertifiedClassifier, CertifiedRegressor, Rows, take
from pytsvm.cli._console import harmless, shows_progress, tell
from pytsvm.io.tables import counted

_ROWS_PER_STEP = 20_000
# A spreadsheet runs a cell that starts like this, unless it is a plain number.
_FORMULA = re.compile(r"[\t\r\n]|\s*[=+@＝＋－＠-]")
_NUMBER = re.compile(r"\s*[+-]?[0-9.,]*[0-9](?:[eE][+-]?[0-9]+)?\s*|-inf")


def answers(model: BaseEstimator, X: Rows, with_scores: bool) -> dict[str, np.ndarray]:
    """Return what the model says of each row, by the name of its column."""
    n_rows, parts = X.shape[0], []
    with progress_bar("Predicting", n_rows, shows_progress() and n_rows > _ROWS_PER_STEP) as bar:
        for start in range(0, n_rows, _ROWS_PER_STEP):
            rows = np.arange(start, min(start + _ROWS_PER_STEP, n_rows))
            parts.append(_answers(model, take(X, rows), with_scores))
            bar.advance(len(rows))
    return {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}


def _answers(model: BaseEstimator, X: Rows, with_scores: bool) -> dict[str, np.ndarray]:
    columns = {"prediction": np.ravel(model.predict(X))}
    if isinstance(model, CertifiedRegressor):
        columns["lower"], columns["upper"] = model.predict_interval(X).T
    if isinstance(model, CertifiedClassifier) and "min_lead" in model.certificate_.details:
        columns["accepted"] = model.accepts(X)
    if with_scores and hasattr(model, "decision_function"):
        scores = model.decision_function(X)
        names = ["score"] if scores.ndim == 1 else _score_names(model)
        columns |= zip(names, scores.reshape(len(scores), -1).T, strict=True)
    if with_scores and hasattr(model, "predict_proba"):
        names = [f"probability_{label}" for label in model.classes_]
        columns |= zip(names, model.predict_proba(X).T, strict=True)
    return columns


def _score_names(model: BaseEstimator) -> list[str]:
    final = final_step(model.estimator_ if isinstance(model, CertifiedClassifier) else model)
    if getattr(final, "decision_function_shape", "") == "ovo" and len(final.classes_) > 2:
        return [f"score_{a}_vs_{b}" for a, b in itertools.combinations(final.classes_, 2)]
    return [f"score_{label}" for label in model.classes_]


def _as_plain_text(cell: str) -> str:
    return f"'{cell}" if _FORMULA.match(cell) and not _NUMBER.fullmatch(cell) else cell


def write_csv(names: list[str], columns: list[list[str]], path: str | None) -> None:
    text = io.StringIO()
    rows = [names, *zip(*columns, strict=True)]
    # Where semicolons separate fields, a spreadsheet would start a new cell after an unquoted one.
    has_separators = any(re.search("[;\t]", "".join(cells)) for cells in (names, *columns))
    quoting: Any = csv.QUOTE_ALL if has_separators else csv.QUOTE_MINIMAL
    csv.writer(text, lineterminator="\n", quoting=quoting).writerows(
        map(_as_plain_text, row) for row in rows
    )
    if path is not None:
        with replacing(path) as file:
            file.write(text.getvalue().encode())
        tell(f"Wrote {counted(len(rows) - 1, 'prediction')} to {path}")
        return
    if isinstance(sys.stdout, io.TextIOWrapper) and not sys.stdout.isatty():
        sys.stdout.reconfigure(encoding="utf-8")
    sys.stdout.write(harmless(text.getvalue()) if sys.stdout.isatty() else text.getvalue())
    sys.stdout.flush()
