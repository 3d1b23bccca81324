"""The transformer that turns a file's columns into numbers for a kernel."""

from collections import Counter
from typing import Any

import numpy as np
import scipy.sparse
from numpy.typing import NDArray
from sklearn.base import TransformerMixin
from sklearn.utils.validation import _check_feature_names_in, check_array, check_is_fitted

from pytsvm._columns import (
    Kind,
    as_pandas,
    category_places,
    column_kind,
    column_numbers,
    column_texts,
    is_frame,
    listed,
    quoted,
    text_key,
)
from pytsvm._encoding._lowered import lowered_encoder
from pytsvm._lowering import Transform
from pytsvm._support import StatefulEstimator, StateReader, public_in

# Wider sparse input, or more categories than this, are not made dense.
_WIDEST_DENSE = 500


@public_in("pytsvm.io")
class TableEncoder(TransformerMixin, StatefulEstimator):
    """Impute, standardise and one-hot encode what :func:`pytsvm.read_data` returns.

    This is the first step of the commands' pipelines. In a Pipeline inside
    :class:`pytsvm.CertifiedClassifier` it learns from the prior rows alone.

    - A column of numbers or dates has its gaps filled with its median and is standardised.
      One that holds only 0 and 1 is an indicator already, and keeps its scale.
    - A column of text gets an indicator for each category that occurs at least twice, a gap
      being a category. Any other value sets none of them.
    - A sparse matrix of more than 500 columns stays sparse, and each column is divided by its
      largest absolute value.

    The columns of a pandas, polars or Arrow table are matched by name, and others are ignored.

    Parameters
    ----------
    source : dict, optional
        How the training file was read, which ``pytsvm predict`` needs to read another in the same
        way. It has no effect on `fit` or `transform`.

    Attributes
    ----------
    n_features_in_ : int
        The number of columns.
    feature_names_in_ : ndarray of str
        Their names, if `X` was a data frame whose names are strings.
    kinds_ : list of {"number", "date", "text"} or None
        What each column holds; None if `X` was not a data frame.
    fill_, center_, scale_ : ndarray
        For each column that is not text, the value that fills a gap, the one subtracted, and the
        divisor. Dates are days since 1970. Where a matrix stays sparse, the first two are empty.
    categories_ : list of list of str
        For each column of text, the categories with an indicator; "" is the gap.

    Examples
    --------
    >>> import pandas as pd
    >>> from pytsvm.io import TableEncoder
    >>> X = pd.DataFrame({"age": [20, 20, 40, 40], "home": ["own", "rent", "own", "rent"]})
    >>> TableEncoder().fit(X).transform(pd.DataFrame({"home": ["Rent", "boat"], "age": [50, None]}))
    array([[2., 0., 1.],
           [0., 0., 0.]])
    """

    def __init__(self, *, source: dict[str, Any] | None = None) -> None:
        self.source = source

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.sparse = True
        return tags

    def fit(self, X: Any, y: object = None) -> "TableEncoder":
        """Learn the medians, scales and categories of `X`."""
        self.__dict__.pop("feature_names_in_", None)
        self.kinds_: list[Kind] | None = None
        if is_frame(X := as_pandas(X)):
            if 0 in X.shape:
                raise ValueError(f"X has no rows or no columns: its shape is {X.shape}")
            # In the rows of a file, the reader has settled already which texts are dates.
            self.kinds_ = [column_kind(column, self.source is None) for _, column in X.items()]
            if all(isinstance(name, str) for name in X.columns):
                self.feature_names_in_ = np.array(X.columns, dtype=object)
        else:
            X = _check_matrix(X)
        self.n_features_in_ = X.shape[1]
        numbers, texts = self._split(X)
        self.categories_ = [_recurring(*column) for column in texts]
        if scipy.sparse.issparse(numbers) and numbers.shape[1] > _WIDEST_DENSE:
            largest = abs(numbers).max(axis=0).toarray().ravel()
            self.fill_, self.center_ = np.empty(0), np.empty(0)
            self.scale_ = np.where(largest > 0, largest, 1.0)
        else:
            statistics = [_statistics(column) for column in _dense(numbers).T]
            self.fill_, self.center_, self.scale_ = np.reshape(statistics, (-1, 3)).T.copy()
        learnt = ("kinds_", "categories_", "fill_", "center_", "scale_")
        self._set_fitted(self._column_attributes() | {name: vars(self)[name] for name in learnt})
        return self

    def transform(self, X: Any) -> Any:
        """Return the numeric columns, then the indicators, as an array or a CSR matrix."""
        check_is_fitted(self)
        X = as_pandas(X)
        numbers, texts = self._split(X if is_frame(X) else _check_matrix(X))
        if len(self.center_) < len(self.scale_):
            numbers = scipy.sparse.csr_matrix(numbers, copy=True)
            numbers.data = np.nan_to_num(numbers.data) / self.scale_[numbers.indices]
            return numbers
        numbers = _dense(numbers)
        numbers = np.where(np.isnan(numbers), self.fill_, numbers)
        numbers -= self.center_
        numbers /= self.scale_
        indicators = [
            _indicators(*column, categories)
            for column, categories in zip(texts, self.categories_, strict=True)
        ]
        n_indicators = sum(map(len, self.categories_))
        if n_indicators > _WIDEST_DENSE:
            return scipy.sparse.hstack([scipy.sparse.csr_matrix(numbers), *indicators], "csr")
        if n_indicators:
            return np.hstack([numbers, *(block.toarray() for block in indicators)])
        # With no number and no recurring category, a model still needs a column to be fitted on.
        return numbers if numbers.shape[1] else np.zeros((len(numbers), 1))

    def get_feature_names_out(self, input_features: Any = None) -> NDArray[np.object_]:
        """Name the columns of `transform`'s result. An indicator is called ``column_category``."""
        check_is_fitted(self)
        names = _check_feature_names_in(self, input_features)
        is_text = np.array(self.kinds_ or ["number"] * len(names)) == "text"
        indicators = [
            f"{name}_{category or 'nan'}"
            for name, categories in zip(names[is_text], self.categories_, strict=True)
            for category in categories
        ]
        distinct: dict[str, None] = {}
        for name in [*names[~is_text], *indicators] or ["constant"]:
            while name in distinct:  # polars takes no name twice
                name += "_"
            distinct[name] = None
        return np.array(list(distinct), dtype=object)

    def column_sources(self) -> NDArray[np.intp]:
        """Return, for each column of `transform`'s result, the column of `X` that it comes from."""
        if self.kinds_ is None:
            return np.arange(self.n_features_in_)
        is_text = np.array(self.kinds_) == "text"
        sizes = [len(categories) for categories in self.categories_]
        sources = np.r_[np.flatnonzero(~is_text), np.repeat(np.flatnonzero(is_text), sizes)]
        return sources if len(sources) else np.zeros(1, dtype=np.intp)

    def count_unseen(self, X: Any) -> dict[str, int]:
        """Count, for each column of text that has any, the rows that set no indicator."""
        check_is_fitted(self)
        if not self.categories_:
            return {}
        X = as_pandas(X)
        names = getattr(self, "feature_names_in_", range(self.n_features_in_))
        text_names = [n for n, kind in zip(names, self.kinds_ or (), strict=True) if kind == "text"]
        return {
            str(name): count
            for name, column, known in zip(
                text_names, self._split(X)[1], self.categories_, strict=True
            )
            if (count := len(X) - _indicators(*column, known).nnz)
        }

    def _typical_distances(self, X: Any) -> dict[str, float]:
        """For each column of a frame that is not text, the median size of its standard scores."""
        names = getattr(self, "feature_names_in_", range(self.n_features_in_))
        numeric = [str(n) for n, k in zip(names, self.kinds_ or (), strict=True) if k != "text"]
        # A sample of the rows is enough, and bounds what a sparse matrix takes when made dense.
        sample = X[:: X.shape[0] // 1000 + 1]
        scores = np.abs(_dense(self._split(sample)[0]) - self.center_) / self.scale_
        return dict(zip(numeric, np.median(np.nan_to_num(scores), axis=0).tolist(), strict=True))

    def _split(self, X: Any) -> tuple[Any, list[tuple[NDArray[np.intp], list[str]]]]:
        """The numbers as a matrix, and each column of text as codes and distinct texts."""
        if is_frame(X) and hasattr(self, "feature_names_in_"):
            if lacking := [quoted(n) for n in self.feature_names_in_ if n not in X.columns]:
                raise ValueError(f"X lacks the columns {listed(lacking)}")
            X = X[list(self.feature_names_in_)]
        if X.shape[1] != self.n_features_in_:
            raise ValueError(
                f"X has {X.shape[1]} features, but TableEncoder is expecting "
                f"{self.n_features_in_} features as input"
            )
        kinds: list[Kind] = self.kinds_ or []
        if not is_frame(X):
            if set(kinds) - {"number"}:
                raise ValueError("X must be a data frame, since some columns hold text or dates")
            return X, []
        kinds = kinds or ["number"] * X.shape[1]
        numbers, texts = [], []
        for kind, (_, column) in zip(kinds, X.items(), strict=True):
            if kind == "text":
                texts.append(column_texts(column))
            else:
                numbers.append(column_numbers(column, kind))
        return _check_matrix(np.column_stack(numbers)) if numbers else np.empty((len(X), 0)), texts

    def _lower(self) -> Transform:
        return lowered_encoder(self)

    def _get_state(self) -> dict[str, Any]:
        names = getattr(self, "feature_names_in_", None)
        output = getattr(self, "_sklearn_output_config", {}).get("transform")
        return {
            "n_features": self.n_features_in_,
            "feature_names": None if names is None else list(names),
            "kinds": self.kinds_,
            "fill": self.fill_,
            "center": self.center_,
            "scale": self.scale_,
            "categories": self.categories_,
        } | ({"output": output} if output else {})

    def _read_state(self, reader: StateReader) -> dict[str, Any]:
        width, names, kinds = map(reader.entry, ("n_features", "feature_names", "kinds"))
        categories = [[str(text) for text in column] for column in reader.entry("categories")]
        fill, center, scale = (
            np.asarray(reader.entry(name), dtype=np.float64) for name in ("fill", "center", "scale")
        )
        shape = (int(width) - len(categories),)
        if not reader.is_pickle and not (
            all(each is None or len(each) == width for each in (names, kinds))
            and set(kinds or []) <= {"number", "date", "text"}
            and (kinds or []).count("text") == len(categories)
            and scale.shape == shape
            and fill.shape == center.shape in (shape, shape if kinds else (0,))
            and np.isfinite(np.concatenate([fill, center, scale])).all()
            and (scale > 0).all()
        ):
            raise ValueError("the encoder's columns, scales and categories do not agree")
        if "output" in reader:
            self.set_output(transform=reader.scalar("output", str))
        attributes = {"n_features_in_": int(width), "kinds_": kinds, "categories_": categories}
        if names is not None:
            attributes["feature_names_in_"] = np.array([str(name) for name in names], dtype=object)
        return attributes | {"fill_": fill, "center_": center, "scale_": scale}


def as_cells(
    X: Any, names: list[str], kinds: list[Kind]
) -> tuple[NDArray[np.float64], dict[int, tuple[NDArray[np.intp], list[str]]]]:
    """Return a table's numbers and dates as the encoder reads them, each in its own column.

    Each column of text is left at zero there, and comes as codes and distinct texts instead.
    """
    encoder = TableEncoder()
    encoder.n_features_in_, encoder.kinds_ = len(kinds), kinds
    if names:
        encoder.feature_names_in_ = np.array(names, dtype=object)
    X = as_pandas(X)
    numbers, texts = encoder._split(X if is_frame(X) else _check_matrix(X))
    is_text = np.array(kinds) == "text"
    cells = np.zeros((numbers.shape[0], len(kinds)))
    cells[:, ~is_text] = _dense(numbers)
    return cells, dict(zip(np.flatnonzero(is_text).tolist(), texts, strict=True))


def _check_matrix(X: Any) -> Any:
    return check_array(X, accept_sparse="csr", dtype=np.float64, ensure_all_finite="allow-nan")


def _dense(X: Any) -> NDArray[np.float64]:
    return X.toarray() if scipy.sparse.issparse(X) else X


def _statistics(column: NDArray[np.float64]) -> tuple[float, float, float]:
    """The fill, centre and scale of a column."""
    gaps = np.isnan(column)
    present = column[~gaps]
    if np.isin(present, (0, 1)).all():
        return float(np.median(present)) if len(present) else 0.0, 0.0, 1.0
    if present.min() == present.max():
        return present[0], present[0], 1.0
    # Dividing by a power of two is exact, and keeps the squares from overflowing.
    unit = np.ldexp(0.5, np.frexp(np.abs(present).max())[1])
    median = np.median(present / unit)
    filled = np.where(gaps, median, column / unit)
    return median * unit, filled.mean() * unit, filled.std() * unit or 1.0


def _recurring(codes: NDArray[np.intp], texts: list[str]) -> list[str]:
    counts: Counter[str] = Counter()
    for text, count in zip(
        texts, np.bincount(codes % len(texts), minlength=len(texts)), strict=True
    ):
        counts[text] += count
    return sorted((t for t, count in counts.items() if count > 1), key=lambda t: (text_key(t), t))


def _indicators(codes: NDArray[np.intp], texts: list[str], categories: list[str]) -> Any:
    places = category_places(codes, texts, categories)
    rows = np.flatnonzero(places >= 0)
    shape = (len(codes), len(categories))
    return scipy.sparse.csr_matrix((np.ones(len(rows)), (rows, places[rows])), shape=shape)
