"""The table of one row and of a small batch, from a default model that was saved and loaded."""

import tempfile
from functools import partial
from pathlib import Path

from cases import REGRESSION, load_frame
from formats import Rows, seconds
from timing import apart, best_time

import pytsvm

SETS = ["german", "magic", "ccpp"]
TRAINING_ROWS = 5000
BATCHES = (1, 100)


def _ours(name: str) -> dict[int, list[float]]:
    X, y = load_frame(name, TRAINING_ROWS)
    model = pytsvm.CertifiedRegressor() if name in REGRESSION else pytsvm.CertifiedClassifier()
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "model")
        pytsvm.save(model.fit(X, y), path)
        loaded, predictor = pytsvm.load(path), pytsvm.load_predictor(path)
    answer = predictor.predict_interval if name in REGRESSION else predictor.predict
    found = {}
    for n_rows in BATCHES:
        frame = X.iloc[:n_rows].copy()
        forms = [frame, frame.to_numpy(), frame.to_dict("records")]
        calls = [partial(loaded.predict, frame), *(partial(answer, rows) for rows in forms)]
        found[n_rows] = [best_time(call, n_calls=30) for call in calls]
    return found


def _catboost(name: str) -> dict[int, float]:
    from catboost import CatBoostClassifier, CatBoostRegressor

    X, y = load_frame(name, TRAINING_ROWS)
    kind = CatBoostRegressor if name in REGRESSION else CatBoostClassifier
    texts = list(X.select_dtypes(exclude="number"))
    model = kind(cat_features=texts, verbose=False, allow_writing_files=False).fit(X, y)
    return {n: best_time(partial(model.predict, X.iloc[:n].copy()), n_calls=30) for n in BATCHES}


def serving() -> Rows:
    """load(...).predict on a frame beside CatBoost's, and load_predictor on each form of rows"""
    yield ["Set", "Rows", "`load`", "× CatBoost", "`load_predictor`: frame", "array", "dicts"]
    for n_rows in BATCHES:
        for name in SETS:
            loaded, *by_form = apart(_ours, name)[n_rows]
            ratio = apart(_catboost, name)[n_rows] / loaded
            yield [name, str(n_rows), seconds(loaded), f"{ratio:.3g}", *map(seconds, by_form)]
