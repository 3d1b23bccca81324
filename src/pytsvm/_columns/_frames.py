"""The numbers, dates and texts in a data frame, whatever types it keeps them in."""

import datetime
import numbers
import re
from collections.abc import Mapping, Sequence
from decimal import Decimal
from typing import Any, Literal, TypeAlias

import numpy as np
from numpy.typing import NDArray

from pytsvm._columns._categories import category_key
from pytsvm._columns._dates import has_offset
from pytsvm._columns._text import TRUTHS, is_missing, listed, quoted

Kind: TypeAlias = Literal["number", "date", "text"]
# Each row's place in a list of texts; that list; and whether any cell was a string to begin with.
Texts: TypeAlias = tuple[NDArray[np.intp], list[str], bool]

_DAY = datetime.timedelta(days=1)
_ISO_DATE = re.compile(r"\d{4}-\d\d-\d\d([ T]\d\d:\d\d(:\d\d(\.\d+)?)? ?(Z|[+-]\d\d(:?\d\d)?)?)?")
_NOT_A_TIME = -(2**63)  # the integer that NumPy reads as NaT
_DURATIONS = (datetime.time, datetime.timedelta, np.timedelta64)
_NUMBERS = (numbers.Real, Decimal, np.bool_, *_DURATIONS)


def is_frame(X: Any) -> bool:
    """Return whether `X` is a pandas data frame."""
    return hasattr(X, "iloc") and hasattr(X, "columns")


def as_pandas(X: Any) -> Any:
    """Return a table of polars, Arrow or another library as a pandas frame; all else as it is."""
    if is_frame(X) or isinstance(X, np.ndarray):
        return X
    import narwhals.stable.v2 as narwhals

    table = narwhals.from_native(X, pass_through=True)
    if isinstance(table, narwhals.LazyFrame):
        raise ValueError("X is a lazy frame, which holds no rows yet. Pass X.collect().")
    if not isinstance(table, narwhals.DataFrame):
        return X
    import pandas as pd

    columns = {}
    for column in table.iter_columns():
        if column.dtype.is_integer() and _is_too_long_for_floats(column):
            values = pd.Series(column.to_list(), dtype=object)
        elif column.dtype.is_numeric() or column.dtype == narwhals.Boolean:
            values = column.cast(narwhals.Float64).to_numpy()
        elif column.dtype in (narwhals.Date, narwhals.Datetime):
            values = column.dt.timestamp("us").fill_null(_NOT_A_TIME).to_numpy().astype("M8[us]")
            if zone := getattr(column.dtype, "time_zone", None):
                values = pd.Series(values).dt.tz_localize("UTC").dt.tz_convert(zone)
        elif column.dtype == narwhals.Duration:
            values = pd.to_timedelta(column.to_list())
        else:
            values = pd.Series(column.to_list(), dtype=object)
        if column.dtype in (narwhals.Categorical, narwhals.Enum):
            values = pd.Categorical(values)
        columns[column.name] = values
    return pd.DataFrame(columns)


def _is_too_long_for_floats(integers: Any) -> bool:
    return max(-(integers.min() or 0), integers.max() or 0) > 2**53


def _are_records(X: Any) -> bool:
    """Return whether X is a dict for one row, or a list of such dicts."""
    if isinstance(X, list | tuple):
        return len(X) > 0 and all(isinstance(row, Mapping) for row in X)
    return isinstance(X, Mapping) and not hasattr(X, "tocsr")  # SciPy's DOK matrix is a dict


def as_table(X: Any) -> Any:
    """Return as a pandas frame any table of mixed columns, be it dicts, lists or objects."""
    are_records = isinstance(X, list | tuple) and _are_records(X)
    are_objects = isinstance(X, np.ndarray) and X.dtype.kind == "O" and X.ndim == 2
    are_lists = isinstance(X, list | tuple) and _are_lists_of_cells(X)
    if not (are_records or are_objects or are_lists):
        return as_pandas(X)
    import pandas as pd

    # Dicts that hold the words of texts have few keys in common, and would make a vast frame.
    if are_records and 2 * sum(map(len, X)) < len(X) * len(set().union(*X)):
        return X
    return pd.DataFrame(X if are_objects else list(X)).infer_objects()


def _are_lists_of_cells(X: Sequence[Any]) -> bool:
    """Lists of unequal lengths are no rows of a table, but the words of texts or the like."""
    are_lists = len(X) > 0 and all(type(row) in (list, tuple) for row in X)
    if not are_lists or len(set(map(len, X))) > 1:
        return False
    return not any(isinstance(cell, list | tuple | dict | np.ndarray) for cell in X[0])


def named_rows_as_dicts(X: Any, names: Sequence[str]) -> Any:
    """Return a list of named tuples or pandas rows as dicts, if they have these columns."""
    if not (isinstance(X, list | tuple) and len(X) and len(names)):
        return X
    if all(hasattr(row, "_asdict") for row in X):
        rows = [row._asdict() for row in X]
    elif all(hasattr(row, "iloc") and row.ndim == 1 for row in X):
        rows = [row.to_dict() for row in X]
    else:
        return X
    return rows if rows[0].keys() >= set(names) else X


def records_as_frame(X: Any, names: Sequence[str]) -> Any:
    """Return rows that are dicts as a pandas frame of these columns; all else as it is."""
    if not _are_records(X := named_rows_as_dicts(X, names)):
        return X
    if not len(names):
        raise ValueError("The model's columns have no names, so give each row as a list.")
    import pandas as pd

    records = [X] if isinstance(X, Mapping) else X
    for number, record in enumerate(records):
        if lacking := [quoted(name) for name in names if name not in record]:
            raise ValueError(f"Row {number} lacks the columns {listed(lacking)}.")
    cells = [[record[name] for name in names] for record in records]
    return pd.DataFrame(cells, columns=list(names), dtype=object).infer_objects()


def column_kind(column: Any) -> Kind:
    """Return what a pandas column holds. Durations and times of day are numbers of days.

    Texts such as "2024-03-17" are dates, unless their type is categorical.
    """
    if column.dtype.kind in "biufm":
        return "number"
    if column.dtype.kind == "M" or column.dtype.name.startswith("period"):
        return "date"
    if column.dtype.name == "category":
        return "text"
    present = column.dropna().to_numpy(dtype=object)
    types = set(map(type, present))
    if not types:
        return "text"
    if all(issubclass(each, _NUMBERS) for each in types):
        return "number"
    if all(issubclass(each, datetime.date | np.datetime64) for each in types):
        return "date"
    if types == {str} and all(map(_ISO_DATE.fullmatch, present)):
        return "text" if _to_datetime(present, "coerce").hasnans else "date"
    return "text"


def holds_durations(column: Any) -> bool:
    """Return whether a pandas column holds durations or times of day."""
    if column.dtype.kind in "biufmM":
        return bool(column.dtype.kind == "m")
    types = set(map(type, column.dropna()))
    return bool(types) and all(issubclass(each, _DURATIONS) for each in types)


def time_zone(column: Any) -> Any:
    """Return the zone of a pandas column of dates: its type's, UTC for offsets, or else None."""
    if column.dtype.kind == "M":
        return getattr(getattr(column.dtype, "pyarrow_dtype", column.dtype), "tz", None)
    return "UTC" if True in have_zones(column) else None


def have_zones(column: Any) -> set[bool]:
    """Return whether each date of a pandas column has a zone. Bare days among times pass."""
    if column.dtype.kind == "M":
        return set() if column.isna().all() else {time_zone(column) is not None}
    dates = [text for text in column_texts(column)[1] if text[:1].isdigit()]
    return set(map(has_offset, [text for text in dates if ":" in text] or dates))


def days_as_durations(days: Any) -> Any:
    """Return the durations from which `column_numbers` gives this pandas column."""
    import pandas as pd

    microseconds, nanoseconds = (days * 86_400e6).round(), (days * 86_400e9).round()
    nanoseconds = nanoseconds.mask(microseconds / 86_400e6 == days, 1000 * microseconds)
    return nanoseconds * pd.Timedelta(1, "ns")


def column_numbers(column: Any, kind: Kind) -> NDArray[np.float64]:
    """Return a pandas column of numbers or dates as floats, with NaN for a gap.

    Dates are days since 1970, in UTC.
    """
    try:
        if kind == "date":
            return (_instants(column) - np.datetime64(0, "us")) / np.timedelta64(1, "D")
        return _floats(column)
    except (TypeError, ValueError) as error:
        raise ValueError(f"Column {quoted(column.name)} must hold {kind}s: {error}") from error


def frame_numbers(X: Any) -> NDArray[np.float64] | None:
    """Return a pandas frame as floats if NumPy holds all its columns as numbers, and else None.

    That spares what pandas spends on handing out each column. The array may be the frame's own.
    """
    if all(isinstance(each, np.dtype) and each.kind in "biuf" for each in X.dtypes.tolist()):
        return X.to_numpy(dtype=np.float64)
    return None


def _floats(column: Any) -> NDArray[np.float64]:
    if column.dtype.kind == "M":
        raise TypeError("it holds dates")
    if column.dtype.kind in "biuf":
        return column.to_numpy(dtype=np.float64, na_value=np.nan)
    present, values = column.notna().to_numpy(), np.full(len(column), np.nan)
    values[present] = [_as_float(value) for value in column[present]]
    return values


def _as_float(value: Any) -> float:
    if isinstance(value, str):
        word = value.strip().casefold()
        if word in TRUTHS:
            return TRUTHS[word]
        return np.nan if is_missing(word, among_numbers=True) else float(value)
    if isinstance(value, datetime.time):
        value = datetime.datetime.combine(datetime.date.min, value, None) - datetime.datetime.min
    if isinstance(value, np.timedelta64):
        return float(value / np.timedelta64(1, "D"))
    return value / _DAY if isinstance(value, datetime.timedelta) else float(value)


def _instants(column: Any) -> NDArray[np.datetime64]:
    column = column.infer_objects()  # periods, from a list of dicts
    if column.dtype.name.startswith("period"):
        column = column.dt.to_timestamp()
    if isinstance(column.dtype, np.dtype) and column.dtype.kind == "M":
        return column.to_numpy(dtype="M8[us]")
    if getattr(column.dtype, "tz", None) is not None:
        return column.dt.tz_convert(None).to_numpy(dtype="M8[us]")
    if column.dtype.kind in "biufm" and column.notna().any():
        raise TypeError(f"it holds {column.dtype}")
    if any(issubclass(each, numbers.Real) for each in set(map(type, column.dropna()))):
        raise TypeError("it holds numbers")
    cells = column.to_numpy(dtype=object)
    try:
        return _to_datetime(cells, "raise").tz_localize(None).to_numpy("M8[us]")
    except ValueError as error:
        unread = cells[_to_datetime(cells, "coerce").isna() & column.notna().to_numpy()]
        example = next(filter(None, map(str, unread)), "")
        raise ValueError(
            f"{quoted(example)} is not written like 2024-03-17. Convert the column with "
            "pandas.to_datetime and its format"
        ) from error


def _to_datetime(values: NDArray[np.object_], errors: str) -> Any:
    import pandas as pd

    return pd.to_datetime(values, format="ISO8601", utc=True, errors=errors)


def column_texts(column: Any) -> Texts:
    """Return a pandas column as codes and distinct texts. A gap has the code -1 and the text ""."""
    try:
        codes, distinct = column.factorize()
    except (TypeError, NotImplementedError) as error:
        raise ValueError(
            f"Column {quoted(column.name)} holds lists or other objects, and must hold numbers, "
            "dates or text. Leave it out, or make columns of its parts."
        ) from error
    cells = list(distinct)
    # A member of an enum of strings equals its value, and yet prints as its name.
    texts = [str.__str__(cell) if isinstance(cell, str) else str(cell) for cell in cells]
    return codes, [*texts, ""], any(isinstance(cell, str) for cell in cells)


def category_places(
    column: Texts, categories: Sequence[str], alike: Mapping[str, int]
) -> NDArray[np.intp]:
    """Return the place of each row's text among the categories, or -1.

    A text that is no category has the place of its key in `alike`.
    """
    codes, texts, _ = column
    exact = {text: j for j, text in enumerate(categories)}
    places = [exact[text] if text in exact else alike.get(category_key(text), -1) for text in texts]
    return np.array(places, dtype=np.intp)[codes]


def plain_columns(X: Any) -> dict[str, NDArray[Any]]:
    """Return a frame's columns by name, as floats, `datetime64` or texts with None for a gap.

    An array or a sparse matrix has no named columns, and gives none.
    """
    if not is_frame(X := as_pandas(X)):
        return {}
    columns: dict[str, NDArray[Any]] = {}
    for name, column in X.items():
        kind = column_kind(column)
        if kind == "text":
            codes, texts, _ = column_texts(column)
            columns[str(name)] = np.array([*texts[:-1], None], dtype=object)[codes]
        else:
            columns[str(name)] = _instants(column) if kind == "date" else _floats(column)
    return columns
