"""The rows that the stored models were fitted to and asked about. They are never changed."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.metrics.pairwise import rbf_kernel


class Rows(NamedTuple):
    X: Any
    y: Any
    new: Any
    fit_options: dict = {}  # noqa: RUF012


def blobs(n_rows, labels, spread=0.8):
    """Classes round a circle. Unlike a Generator's, the stream of a RandomState never changes."""
    draws = np.random.RandomState(len(labels))
    classes = np.arange(n_rows + 12) % len(labels)
    angles = 2 * np.pi * classes / len(labels) + 0.5
    X = np.c_[np.cos(angles), np.sin(angles)] + spread * draws.randn(len(classes), 2)
    X = X.round(2)
    return Rows(X[:n_rows], np.array(labels)[classes[:n_rows]], X[n_rows:])


def converted(rows, convert):
    return rows._replace(X=convert(rows.X), new=convert(rows.new))


def precomputed(rows):
    return converted(rows, lambda X: rbf_kernel(X, rows.X, gamma=0.5))


def with_numeric_target(rows):
    noise = np.random.RandomState(0).randn(len(rows.X))
    return rows._replace(y=(10 + 3 * rows.X[:, 0] + np.sin(rows.X[:, 1]) + noise / 2).round(2))


def as_table(X):
    """Numbers with gaps, categories and dates."""
    days = pd.to_timedelta(np.round(100 * X[:, 1]), unit="D")
    return pd.DataFrame(
        {
            "rate": np.where(np.arange(len(X)) % 7 == 3, np.nan, X[:, 0]),
            "home": np.array(["own", "rent", "other"])[np.digitize(X[:, 1], [-0.5, 0.5])],
            "since": pd.Timestamp("2020-01-01") + days,
        }
    )


def with_respelt_categories(rows):
    """A table whose new rows spell each category in other ways."""
    known = np.array(["Zürich", "Straße", "1", "New York", "Σοφός", None], dtype=object)
    new = ["Zürich", "ZU\u0308RICH", "STRASSE", " straße ", "1.0", "+1", "new  york", "'New York'"]
    new += ["ΣΟΦΌΣ", "Zurich", "", None]
    towns = known[np.digitize(rows.X[:, 1], [-1, -0.5, 0, 0.5, 1])]
    return rows._replace(
        X=as_table(rows.X).assign(home=towns), new=as_table(rows.new).assign(home=new)
    )


def with_gaps(X, gap=np.nan):
    """Some gaps in the first column, and a last column of nothing else."""
    first = np.where(np.arange(len(X)) % 5 == 2, gap, X[:, 0])
    return np.c_[first, X[:, 1], np.full(len(X), gap)]


def widened(X):
    """Sparse rows whose columns lie far apart."""
    wide = np.zeros((len(X), 40))
    wide[:, [0, 39]] = X
    return sparse.csr_matrix(wide)


TWO = blobs(24, [-1, 1])
THREE = blobs(27, ["ash", "elm", "oak"])
MANY = blobs(160, ["no", "yes"], spread=0.55)
MANY_OF_THREE = blobs(120, [0, 1, 2], spread=0.4)
MANY_NUMBERS = with_numeric_target(MANY)

# The classes mirror each other, so the first new row, the origin, is exactly on a boundary. With
# the linear kernel its values are the intercepts, and no rounding can move it.
MIRROR = Rows(np.array([[-1.0], [1.0]]), np.array(["a", "b"]), np.array([[0.0], [-0.5], [0.5]]))
MIRROR_OF_THREE = Rows(
    np.array([[-1.0, 0.0], [1.0, 0.0], [0.0, 4.0]]),
    np.array(["a", "b", "c"]),
    np.array([[0.0, 0.0], [-0.5, 0.0], [0.5, 0.0], [0.0, 3.0]]),
)

ROWS = {
    "two": TWO,
    "three": THREE,
    "four": blobs(28, [2, 3, 5, 7]),
    "numbers": with_numeric_target(TWO),
    "many": MANY,
    "many_of_three": MANY_OF_THREE,
    "many_numbers": MANY_NUMBERS,
    "plenty": blobs(500, ["no", "yes"]),
    "plenty_of_three": blobs(600, [0, 1, 2], spread=0.6),
    "sparse": converted(TWO, sparse.csr_matrix),
    "sparse_three": converted(THREE, sparse.csr_matrix),
    "wide_sparse": converted(MANY, widened),
    "single": converted(TWO, lambda X: X.astype(np.float32))._replace(new=TWO.new),
    "named": converted(TWO, lambda X: pd.DataFrame(X, columns=["width", "height"])),
    "gaps": converted(TWO, with_gaps),
    "marked_gaps": converted(TWO, lambda X: with_gaps(X, -999.0)),
    "gram_two": precomputed(TWO),
    "gram_three": precomputed(THREE),
    "table": converted(MANY, as_table),
    "table_of_numbers": converted(MANY_NUMBERS, as_table),
    "respelt": with_respelt_categories(MANY),
    "date_labels": THREE._replace(y=np.datetime64("2024-02-28") + np.arange(27) % 3),
    "weightless_class": THREE._replace(fit_options={"sample_weight": 1.0 * (THREE.y != "elm")}),
    "unlabeled": MANY._replace(fit_options={"X_unlabeled": blobs(400, [0, 1], 0.55).X[200:]}),
    "grouped": MANY._replace(fit_options={"groups": np.arange(160) // 2}),
    # With one row of a class, the model's share of the rows holds only the others.
    "lopsided": MANY._replace(y=np.where(np.arange(160) == 1, "yes", "no")),
    "lopsided_three": MANY._replace(y=np.where(np.arange(160) == 1, "maybe", MANY.y)),
    "mirror": MIRROR,
    "many_mirrored": MIRROR._replace(X=np.tile(MIRROR.X, (20, 1)), y=np.tile(MIRROR.y, 20)),
    "mirror_of_three": MIRROR_OF_THREE,
    # Each class wins one pair at the new row, and the scores favour the last class.
    "cycle": blobs(12, ["a", "b", "c"])._replace(new=np.array([[0.05, -0.3]])),
}
