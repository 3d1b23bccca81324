"""The transformer that turns a file's columns into numbers for a kernel."""

from collections import Counter
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import scipy.sparse
from numpy.typing import NDArray
from sklearn.base import TransformerMixin
from sklearn.utils.validation import _check_feature_names_in, check_array, check_is_fitted

from pytsvm._columns import (
    Kind,
    Texts,
    alias_places,
    as_pandas,
    category_places,
    check_column_order,
    check_converted,
    check_durations,
    check_types,
    check_zone,
    column_kind,
    column_labels,
    column_numbers,
    column_texts,
    converted_columns,
    frame_numbers,
    holds_durations,
    is_date,
    is_frame,
    key_places,
    learnt_types,
    listed,
    quoted,
    records_as_frame,
    text_key,
    time_zone,
    written_numbers,
)
from pytsvm._encoding._lowered import lowered_encoder
from pytsvm._lowering import Transform
from pytsvm._support import (
    StatefulEstimator,
    StateReader,
    canonical_csr,
    public_in,
    select_columns,
    warn_caller,
)
from pytsvm.exceptions import Caution

# Wider sparse input, or more categories than this, are not made dense.
_WIDEST_DENSE = 500
# So few dates do well enough as categories.
_FEW_DATES = 12
# Beside a standard deviation of more days than this, the hours of a time zone count for little.
_FEW_DAYS = 100


@public_in("pytsvm.io")
class TableEncoder(TransformerMixin, StatefulEstimator):
    """Impute, standardise and one-hot encode a table as it is.

    This is the first step of the commands' pipelines. In a Pipeline inside
    :class:`pytsvm.CertifiedClassifier` it learns from the prior rows alone.

    - A column of numbers or dates has its gaps filled with its median and is standardised.
      One that holds only 0 and 1 is an indicator already, and keeps its scale. Booleans, decimals,
      durations and times of day are numbers, and texts such as "2024-03-17" are dates.
    - A column of text gets an indicator for each category that occurs at least twice, a gap
      being a category. It is also matched as another reader would give it: "01234" as 1234, "True"
      as 1, "NA" as a gap. Any other value sets none of them, but a column that has changed its
      type, as from words to numbers, is refused.
    - Of a sparse matrix, only the columns in which `fit` saw a value are kept. If those are more
      than 500, it stays sparse, and each is divided by its largest absolute value.

    The columns of a pandas, polars or Arrow table are matched by name, and others are ignored.
    So are those of a dict for one row, or a list of dicts, in `transform`.

    Parameters
    ----------
    source : dict, optional
        How the training file was read, which ``pytsvm predict`` needs to read another in the same
        way. `fit` takes from it the marks for gaps, such as 999.

    Attributes
    ----------
    n_features_in_ : int
        The number of columns.
    feature_names_in_ : ndarray of str
        Their names, if `X` was a data frame whose names are strings.
    kinds_ : list of {"number", "date", "text"} or None
        What each column holds; None if `X` was not a data frame.
    used_columns_ : ndarray of int or None
        The columns that are kept, if `X` was a sparse matrix.
    fill_, center_, scale_ : ndarray
        For each kept column that is not text, the value that fills a gap, the one subtracted, and
        the divisor. Dates are days since 1970. If rows stay sparse, the first two are empty.
    categories_ : list of list of str
        For each column of text, the categories with an indicator; "" is the gap.
    aliases_, cell_types_ : list
        For each column of text, further spellings with the place of their category, and the types
        that its cells had.
    gap_codes_ : list of (int, float)
        A column of numbers, and a number that stands for a gap in it.
    durations_ : list of int
        The columns of durations or times of day, for which plain numbers are refused.
    zones_ : list of (int, bool)
        A column of dates that lie close together, and whether they have a time zone. New dates
        must agree in that.
    marked_ : list of int
        The columns of numbers or dates whose gaps get an indicator, after all the others. Only
        :class:`pytsvm.AutoSVC` and :class:`pytsvm.AutoSVR` mark any, where gaps tell of the target.

    Examples
    --------
    >>> import pandas as pd
    >>> from pytsvm.io import TableEncoder
    >>> X = pd.DataFrame({"age": [20, 20, 40, 40], "home": ["own", "rent", "own", "rent"]})
    >>> TableEncoder().fit(X).transform(pd.DataFrame({"home": ["Rent", "boat"], "age": [50, None]}))
    array([[2., 0., 1.],
           [0., 0., 0.]])
    """

    kinds_: Any
    used_columns_: NDArray[np.int64] | None = None  # the oldest pickles do not have it
    marked_: Sequence[int] = ()  # nor these
    aliases_: Sequence[dict[str, int]] = ()
    cell_types_: Sequence[list[str]] = ()
    gap_codes_: Sequence[tuple[int, float]] = ()
    durations_: Sequence[int] = ()
    zones_: Sequence[tuple[int, bool]] = ()
    _column_labels: Sequence[str] | None = None

    def __init__(self, *, source: dict[str, Any] | None = None) -> None:
        self.source = source

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.sparse = True
        return tags

    def fit(self, X: Any, y: object = None) -> "TableEncoder":
        """Learn the medians, scales and categories of `X`."""
        X = _check_table(X)
        learnt: dict[str, Any] = {"n_features_in_": X.shape[1], "durations_": []}
        learnt["_column_labels"] = column_labels(X)
        kinds = used = None
        if is_frame(X):
            if 0 in X.shape:
                raise ValueError(f"X has no rows or no columns: its shape is {X.shape}")
            kinds = [column_kind(column) for _, column in X.items()]
            if self.source is None:  # a file's reader has settled what is a date
                _warn_of_written_values(X, kinds)
            learnt["durations_"] = [
                j for j, (_, own) in enumerate(X.items()) if holds_durations(own)
            ]
            if all(isinstance(name, str) for name in X.columns):
                learnt["feature_names_in_"] = np.array(X.columns, dtype=object)
        source = self.source or {}
        learnt["gap_codes_"] = [
            (column, float(code))
            for column, name in enumerate(learnt.get("feature_names_in_", ()))
            for code in source.get("gap_codes", {}).get(name, ())
            if kinds and kinds[column] == "number"
        ]
        numbers, texts = _split(X, kinds)
        numbers = _with_gaps(numbers, kinds, learnt["gap_codes_"])
        if scipy.sparse.issparse(numbers):
            # The width may come from other rows than these, so it must have no effect.
            used = np.unique(numbers.indices[numbers.data != 0]).astype(np.int64)
            numbers = select_columns(numbers, used)
        if used is not None and len(used) > _WIDEST_DENSE:
            fill, center, scale = np.empty(0), np.empty(0), np.zeros(len(used))
            np.fmax.at(scale, numbers.indices, abs(numbers.data))
            scale[scale == 0] = 1
        else:
            statistics = [_statistics(column) for column in _dense(numbers).T]
            fill, center, scale = np.reshape(statistics, (-1, 3)).T.copy()
        learnt |= {"kinds_": kinds, "used_columns_": used}
        learnt |= {"fill_": fill, "center_": center, "scale_": scale, "marked_": []}
        learnt["zones_"] = _zones(X, kinds or (), scale)
        categories = learnt["categories_"] = list(map(_recurring, texts))
        learnt["aliases_"] = [alias_places(own, source.get("missing", ())) for own in categories]
        learnt["cell_types_"] = [
            learnt_types(column[1], own) for column, own in zip(texts, categories, strict=True)
        ]
        self._set_fitted(learnt)
        return self

    def transform(self, X: Any) -> Any:
        """Return the numeric columns, then the indicators, as an array or a CSR matrix."""
        check_is_fitted(self)
        numbers, texts = self._read(X)
        if len(self.center_) < len(self.scale_):
            numbers = scipy.sparse.csr_matrix(numbers, copy=True)
            numbers.data = np.nan_to_num(numbers.data) / self.scale_[numbers.indices]
            return numbers
        numbers = _dense(numbers)
        gaps = np.isnan(numbers)
        numbers = np.where(gaps, self.fill_, numbers)
        numbers -= self.center_
        numbers /= self.scale_
        indicators = [
            _indicators(places, len(categories))
            for places, categories in zip(self._places(texts), self.categories_, strict=True)
        ]
        if self.marked_:
            places = np.searchsorted(self.column_sources()[: len(self.scale_)], self.marked_)
            indicators.append(scipy.sparse.csr_matrix(gaps[:, places], dtype=np.float64))
        n_indicators = sum(block.shape[1] for block in indicators)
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
        if self.used_columns_ is not None:
            names = names[self.used_columns_]
        is_text = np.zeros(len(names), dtype=bool)
        if self.kinds_:
            is_text = np.array(self.kinds_) == "text"
        indicators = [
            f"{name}_{category or 'nan'}"
            for name, categories in zip(names[is_text], self.categories_, strict=True)
            for category in categories
        ]
        indicators += [f"{names[column]}_nan" for column in self.marked_]
        distinct: dict[str, None] = {}
        for name in [*names[~is_text], *indicators] or ["constant"]:
            while name in distinct:  # polars takes no name twice
                name += "_"
            distinct[name] = None
        return np.array(list(distinct), dtype=object)

    def column_sources(self) -> NDArray[np.intp]:
        """Return, for each column of `transform`'s result, the column of `X` that it comes from."""
        check_is_fitted(self)
        if self.used_columns_ is not None:
            sources = self.used_columns_
        elif self.kinds_ is None:
            sources = np.arange(self.n_features_in_)
        else:
            is_text = np.array(self.kinds_) == "text"
            sizes = [len(categories) for categories in self.categories_]
            sources = np.r_[np.flatnonzero(~is_text), np.repeat(np.flatnonzero(is_text), sizes)]
        sources = np.r_[sources, np.array(self.marked_, dtype=np.intp)]
        return sources if len(sources) else np.zeros(1, dtype=np.intp)

    def count_unseen(self, X: Any) -> dict[str, int]:
        """Count, for each column of text that has any, the rows that set no indicator."""
        check_is_fitted(self)
        if not self.categories_:
            return {}
        counts = {}
        for name, places in zip(self._text_names(), self._places(self._read(X)[1]), strict=True):
            if count := int((places < 0).sum()):
                counts[name] = count
        return counts

    def _text_names(self) -> list[str]:
        names = getattr(self, "feature_names_in_", range(self.n_features_in_))
        return [str(names[j]) for j, kind in enumerate(self.kinds_ or ()) if kind == "text"]

    def _matching(self, j: int) -> tuple[dict[str, int], list[str]]:
        """Return the place of each key, and the types of cells, for the j-th column of text."""
        alike = key_places(self.categories_[j])
        return (alike | self.aliases_[j], self.cell_types_[j]) if self.aliases_ else (alike, [])

    def _places(self, texts: list[Texts]) -> list[NDArray[np.intp]]:
        """Return, for each column of text, the place of each row's category, or -1."""
        places = []
        for j, (name, column) in enumerate(zip(self._text_names(), texts, strict=True)):
            alike, types = self._matching(j)
            check_types(name, column, types, {*self.categories_[j], *alike})
            places.append(category_places(column, self.categories_[j], alike))
        return places

    def _mark_gaps(self, X: Any, are_telling: Callable[[Any], NDArray[np.bool_]]) -> None:
        """Mark the columns that `are_telling` picks from a matrix of their gaps in these rows."""
        if self.used_columns_ is None:
            columns = self.column_sources()[: len(self.scale_)]
            self.marked_ = columns[are_telling(np.isnan(self._read(X)[0]))].tolist()

    def _read(self, X: Any) -> tuple[Any, list[Texts]]:
        """Return the columns that were fitted: the numbers as a matrix, and the texts."""
        names = getattr(self, "feature_names_in_", ())
        X = _select(_check_table(records_as_frame(X, names)), names, self.n_features_in_)
        check_column_order(X, self._column_labels)
        if self.durations_ and not is_frame(X):
            raise ValueError("X must be a data frame, since some columns hold durations")
        for column in self.durations_:
            check_durations(X.iloc[:, column])
        numbers, texts = _split(X, self.kinds_)
        for column, had_zone in self.zones_:
            check_zone(X.iloc[:, column], had_zone)
        for column, unit in converted_columns(self.source, names).items():
            at = sum(kind != "text" for kind in self.kinds_[:column])
            scale = self.center_[at], self.scale_[at]
            check_converted(names[column], unit, numbers[:, at], *scale)
        if self.used_columns_ is None:
            return _with_gaps(numbers, self.kinds_, self.gap_codes_), texts
        if scipy.sparse.issparse(numbers):
            return select_columns(numbers, self.used_columns_), texts
        return numbers[:, self.used_columns_], texts

    def _lower(self) -> Transform:
        return lowered_encoder(self)

    def _get_state(self) -> dict[str, Any]:
        names = getattr(self, "feature_names_in_", None)
        output = getattr(self, "_sklearn_output_config", {}).get("transform")
        state = {
            "n_features": self.n_features_in_,
            "feature_names": None if names is None else list(names),
            "kinds": self.kinds_,
            "fill": self.fill_,
            "center": self.center_,
            "scale": self.scale_,
            "categories": self.categories_,
        }
        if self.used_columns_ is not None:
            state["used"] = self.used_columns_
        if self.marked_:
            state["marked"] = list(self.marked_)
        if self.aliases_:
            state["aliases"] = [list(map(list, own.items())) for own in self.aliases_]
            state["cell_types"] = list(self.cell_types_)
        if self.gap_codes_:
            state["gap_codes"] = list(map(list, self.gap_codes_))
        if self.durations_:
            state["durations"] = list(self.durations_)
        if self.zones_:
            state["zones"] = list(map(list, self.zones_))
        if self._column_labels:
            state["column_labels"] = list(self._column_labels)
        if output:
            state["output"] = output
        return state

    def _read_state(self, reader: StateReader) -> dict[str, Any]:
        names = reader.entry("feature_names")
        learnt = {
            "n_features_in_": int(reader.entry("n_features")),
            "kinds_": reader.entry("kinds"),
            "used_columns_": np.asarray(reader.entry("used")) if "used" in reader else None,
            "marked_": reader.scalar("marked", list) if "marked" in reader else [],
            "categories_": [list(map(str, column)) for column in reader.entry("categories")],
            "aliases_": [],
            "cell_types_": [],
            "gap_codes_": [],
            "zones_": [],
            "durations_": reader.scalar("durations", list) if "durations" in reader else [],
            "_column_labels": reader.column_labels(),
        }
        if "aliases" in reader:
            pairs = reader.entry("aliases")
            learnt["aliases_"] = [{str(key): int(place) for key, place in own} for own in pairs]
            learnt["cell_types_"] = [list(map(str, own)) for own in reader.entry("cell_types")]
        if "gap_codes" in reader:
            learnt["gap_codes_"] = [(int(j), float(code)) for j, code in reader.entry("gap_codes")]
        if "zones" in reader:
            learnt["zones_"] = [(int(j), bool(has_zone)) for j, has_zone in reader.entry("zones")]
        for name in ("fill", "center", "scale"):
            learnt[f"{name}_"] = np.asarray(reader.entry(name), dtype=np.float64)
        if names is not None:
            learnt["feature_names_in_"] = np.array([str(name) for name in names], dtype=object)
        if not reader.is_pickle and not _is_consistent(learnt):
            raise ValueError("the encoder's columns, scales and categories do not agree")
        if "output" in reader:
            self.set_output(transform=reader.scalar("output", str))
        return learnt


def _is_consistent(learnt: dict[str, Any]) -> bool:
    width, kinds, used = learnt["n_features_in_"], learnt["kinds_"], learnt["used_columns_"]
    fill, center, scale = learnt["fill_"], learnt["center_"], learnt["scale_"]
    shape = (width - len(learnt["categories_"]),)
    for column in learnt["marked_"]:
        is_column = used is None and type(column) is int and 0 <= column < width
        if not is_column or (kinds or [])[column : column + 1] == ["text"]:
            return False
    number_columns = {j for j, kind in enumerate(kinds or ()) if kind == "number"}
    if not number_columns.issuperset(column for column, _ in learnt["gap_codes_"]):
        return False
    if not number_columns.issuperset(learnt["durations_"]):
        return False
    date_columns = {j for j, kind in enumerate(kinds or ()) if kind == "date"}
    if not date_columns.issuperset(column for column, _ in learnt["zones_"]):
        return False
    if not len(learnt["aliases_"]) == len(learnt["cell_types_"]) in (0, len(learnt["categories_"])):
        return False
    for aliases, categories in zip(learnt["aliases_"], learnt["categories_"], strict=False):
        if not all(-1 <= place < len(categories) for place in aliases.values()):
            return False
    if used is not None:
        are_places = kinds is None and used.ndim == 1 and used.dtype.kind == "i"
        if not are_places or (np.diff(used, prepend=-1, append=width) <= 0).any():
            return False
        shape = used.shape
    return bool(
        all(each is None or len(each) == width for each in (learnt.get("feature_names_in_"), kinds))
        and set(kinds or []) <= {"number", "date", "text"}
        and (kinds or []).count("text") == len(learnt["categories_"])
        and scale.shape == shape
        and fill.shape == center.shape in (shape, shape if kinds else (0,))
        and np.isfinite(np.concatenate([fill, center, scale])).all()
        and (scale > 0).all()
    )


def _check_table(X: Any) -> Any:
    """Return X as a pandas frame, an array of floats, or a CSR matrix with no repeated entry."""
    X = as_pandas(X)
    if is_frame(X):
        return X
    if scipy.sparse.issparse(X):
        X = canonical_csr(X, "X")
    try:
        return check_array(X, accept_sparse="csr", dtype=np.float64, ensure_all_finite="allow-nan")
    except (TypeError, ValueError) as error:
        if not any(words in str(error) for words in ("convert string", "Timestamp", "datetime.")):
            raise
        raise ValueError(
            f"An array must hold numbers ({error}). Give texts and dates in a data frame."
        ) from error


def _select(X: Any, names: Sequence[str], width: int) -> Any:
    """Return the columns of these names, if X and the encoder both have names."""
    if is_frame(X) and len(names) and list(X.columns) != list(names):
        if lacking := [quoted(name) for name in names if name not in X.columns]:
            raise ValueError(f"X lacks the columns {listed(lacking)}")
        X = X[list(names)]
    if X.shape[1] != width:
        raise ValueError(
            f"X has {X.shape[1]} features, but TableEncoder is expecting {width} features as input"
        )
    return X


def _split(X: Any, kinds: Sequence[Kind] | None) -> tuple[Any, list[Texts]]:
    """Return the numbers and dates as a matrix, and the columns of text."""
    are_numbers = set(kinds or ()) <= {"number"}
    if not is_frame(X):
        if not are_numbers:
            raise ValueError("X must be a data frame, since some columns hold text or dates")
        return X, []
    if not len(X):
        raise ValueError("X has no rows")
    if are_numbers and (matrix := frame_numbers(X)) is not None and not np.isinf(matrix).any():
        return np.ascontiguousarray(matrix), []
    numbers, texts = [], []
    for j, (name, column) in enumerate(X.items()):
        kind = kinds[j] if kinds else "number"
        if kind == "text":
            texts.append(column_texts(column))
            continue
        numbers.append(column_numbers(column, kind))
        if np.isinf(numbers[-1]).any():
            raise ValueError(f"Column {quoted(name)} contains infinity. Use NaN for a gap.")
    return np.column_stack(numbers) if numbers else np.empty((len(X), 0)), texts


def _warn_of_written_values(X: Any, kinds: Sequence[Kind]) -> None:
    """Say that texts such as 01/02/2024 or 2.75 are categories, from which little can be learnt."""
    for (name, column), kind in zip(X.items(), kinds, strict=True):
        if kind != "text" or column.dtype.name == "category":
            continue
        first = list(map(str, column.iloc[:100].dropna()))
        if len(set(first)) > _FEW_DATES and all(map(is_date, first)):
            remedy = "to_datetime and their format"
        elif first and written_numbers(column) is not None:
            remedy = "to_numeric and errors='coerce'"
        else:
            continue
        warn_caller(
            Caution(
                f"Column {quoted(name)} holds texts such as {quoted(first[0])}, which count as "
                f"categories. Convert them with pandas.{remedy}, or if that is meant, give the "
                "column the type 'category'."
            )
        )


def _zones(X: Any, kinds: Sequence[Kind], scale: NDArray[np.float64]) -> list[tuple[int, bool]]:
    scaled = [j for j, kind in enumerate(kinds) if kind != "text"]
    return [
        (j, time_zone(X.iloc[:, j]) is not None)
        for at, j in enumerate(scaled)
        if kinds[j] == "date" and scale[at] < _FEW_DAYS and X.iloc[:, j].nunique() > 1
    ]


def _with_gaps(numbers: Any, kinds: Any, codes: Sequence[tuple[int, float]]) -> Any:
    """Return the numbers with NaN for each code of a gap."""
    if not codes:
        return numbers
    numbers, places = np.array(_dense(numbers)), np.cumsum(np.array(kinds) != "text") - 1
    for column, code in codes:
        values = numbers[:, places[column]]
        values[values == code] = np.nan
    return numbers


def _dense(X: Any) -> NDArray[np.float64]:
    return X.toarray() if scipy.sparse.issparse(X) else X


def _statistics(column: NDArray[np.float64]) -> tuple[float, float, float]:
    """Return the fill, centre and scale of a column."""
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


def _recurring(column: Texts) -> list[str]:
    codes, texts, _ = column
    counts: Counter[str] = Counter()
    for text, count in zip(texts, np.bincount(codes % len(texts)), strict=False):
        counts[text] += count
    return sorted((t for t, count in counts.items() if count > 1), key=lambda t: (text_key(t), t))


def _indicators(places: NDArray[np.intp], width: int) -> Any:
    rows = np.flatnonzero(places >= 0)
    shape = (len(places), width)
    return scipy.sparse.csr_matrix((np.ones(len(rows)), (rows, places[rows])), shape=shape)
