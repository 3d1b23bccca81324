"""The five data sets of Xie and Sun, at their sizes."""

import hashlib
import warnings
import zipfile
from collections.abc import Iterable
from dataclasses import dataclass
from http.client import HTTPException
from pathlib import Path

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.datasets import fetch_openml
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import StandardScaler

from pytsvm._support import cached_attribute


@dataclass(frozen=True)
class SetOrigin:
    title: str
    file: str
    n_features: int
    labels: tuple[int, int]  # of the two classes that take part, in the file
    openml_id: int | None = None
    openml_labels: tuple[str, ...] = ()
    images_per_class: int | None = None  # None for a table, of which every row takes part


SOURCES = {
    "cmc": SetOrigin("CMC", "cmc.npz", 9, (1, 3), 23, ("1", "3")),
    "faces": SetOrigin("Face detection", "cbcl.npz", 361, (0, 1), images_per_class=1000),
    "digits": SetOrigin("Handwritten digits", "mnist38.npz", 784, (3, 8), 554, ("3", "8"), 1200),
    "pima": SetOrigin("Pima", "pima.npz", 8, (0, 1), 37, ("tested_negative", "tested_positive")),
    "german": SetOrigin("German credit", "german.npz", 20, (1, 2), 31, ("good", "bad")),
}


@dataclass(frozen=True, eq=False)
class PaperRows:
    name: str
    title: str
    X: np.ndarray
    y: np.ndarray  # 0 and 1
    is_scaled: bool

    @cached_attribute
    def digest(self) -> str:
        return hashlib.sha256(self.X.tobytes() + self.y.astype(np.int8).tobytes()).hexdigest()

    def pipeline(self, estimator: BaseEstimator) -> Pipeline:
        """Return the estimator as the step "model", behind a scaler if the features need one."""
        scaler = [] if self.is_scaled else [("scaler", StandardScaler())]
        return Pipeline([*scaler, ("model", estimator)])

    def shuffled(self, seed: int) -> tuple[np.ndarray, np.ndarray]:
        # RandomState's stream is the same in every version of NumPy.
        order = np.random.RandomState(seed).permutation(len(self.y))
        return self.X[order], self.y[order]

    def sample(self, n_rows: int) -> "PaperRows":
        X, y = self.shuffled(0)
        return PaperRows(self.name, self.title, X[:n_rows], y[:n_rows], self.is_scaled)


def load_datasets(names: Iterable[str], folder: Path | None) -> tuple[list[PaperRows], list[str]]:
    """Return the sets that can be had, and a sentence about each that cannot."""
    datasets, skipped = [], []
    for name in names:
        source = SOURCES[name]
        try:
            X, y = _fetch(source) if folder is None else _read(source, folder / source.file)
            datasets.append(_select(name, X, y))
        except ValueError as error:
            skipped.append(f"{source.title} was skipped: {error}.")
    return datasets, skipped


def _read(source: SetOrigin, path: Path) -> tuple[np.ndarray, np.ndarray]:
    if not path.is_file():
        raise ValueError(f"the data folder has no {source.file}")
    try:
        with path.open("rb") as file, np.load(file, allow_pickle=False) as arrays:
            return arrays["X"], arrays["y"]
    except (OSError, ValueError, KeyError, TypeError, EOFError, zipfile.BadZipFile) as error:
        raise ValueError(f"{source.file} is not an archive of arrays X and y") from error


def _fetch(source: SetOrigin) -> tuple[np.ndarray, np.ndarray]:
    if source.openml_id is None:
        raise ValueError(f"it is not on OpenML; give a --data-dir that holds {source.file}")
    # The faster "pandas" parser gives no codes for categories, and with some versions of pandas it
    # fails on classes that are named by digits.
    try:
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "A network error")
            X, names = fetch_openml(
                data_id=source.openml_id, return_X_y=True, as_frame=False, parser="liac-arff"
            )
    except (OSError, ValueError, EOFError, HTTPException) as error:
        raise ValueError(f"OpenML did not deliver set {source.openml_id} ({error})") from error
    matches = [np.asarray(names).astype(str) == name for name in source.openml_labels]
    return X, np.select(matches, source.labels, default=-1)


def _select(name: str, X: np.ndarray, y: np.ndarray) -> PaperRows:
    source = SOURCES[name]
    if X.ndim != 2 or X.shape[1] != source.n_features or y.shape != X.shape[:1]:
        raise ValueError(f"it must have {source.n_features} features and one label for each row")
    if y.dtype.kind not in "iufb":
        raise ValueError(f"its labels must be the numbers {source.labels}")
    classes = [np.flatnonzero(y == label) for label in source.labels]
    needed = source.images_per_class or 100
    if min(map(len, classes)) < needed:
        raise ValueError(f"it must have {needed} rows with each of the labels {source.labels}")
    if source.images_per_class:
        random = np.random.RandomState(0)
        classes = [random.choice(rows, needed, replace=False) for rows in classes]
    rows = np.sort(np.concatenate(classes))
    X = np.array(X[rows], dtype=float)
    if not np.isfinite(X).all():
        raise ValueError("it holds NaN or infinity")
    is_image = source.images_per_class is not None
    labels = (y[rows] == source.labels[1]).astype(int)
    return PaperRows(name, source.title, X / 255 if is_image else X, labels, is_image)
