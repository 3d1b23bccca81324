"""What the readers return, and what they need to know of a model."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any, Literal

import numpy as np

from pytsvm._columns import (
    CLOCK,
    Kind,
    clean,
    column_kind,
    counted,
    days_as_durations,
    is_frame,
    is_missing,
    listed,
    quoted,
    text_key,
)

if TYPE_CHECKING:
    from pytsvm._predictor import Predictor

MOST_COLUMNS = 100_000  # of a table; a wider model takes a sparse matrix
CONVERSIONS = {"%": "as a fraction, with 12% as 0.12", CLOCK: "in days", "UTC": "in UTC"}


@dataclass
class Notes:
    """What was decided on the user's behalf. Only a caution deserves a warning."""

    remarks: list[str] = field(default_factory=list)
    cautions: list[str] = field(default_factory=list)
    # These three bear on what a certificate means.
    n_unlabelled: int = 0  # rows left out for want of a label
    merged_labels: dict[str, list[str]] = field(default_factory=dict)  # a class's spellings
    of_unread: list[str] = field(default_factory=list)  # provisos from columns that are no features
    unused: list[str] = field(default_factory=list)  # new rows' other columns, quoted
    judged: list[int] = field(default_factory=list)  # a matrix's columns that the guards have seen
    # The first and the last day in each column of dates, be it a feature or not.
    periods: dict[str, tuple[str, str]] = field(default_factory=dict)
    # The columns whose values are not as they were written, each with one of `CONVERSIONS`.
    converted: dict[str, str] = field(default_factory=dict)
    # The dates that are no features, and the columns that follow the order of the rows.
    stamps: dict[str, Any] = field(default_factory=dict, repr=False, compare=False)

    def conversion(self, name: str | None) -> str | None:
        """Say how a column's values differ from what the file has, if they do."""
        return CONVERSIONS[self.converted[name]] if name in self.converted else None

    def provisos(self) -> list[str]:
        """Return the conditions that these decisions add to a certificate's sentence."""
        provisos = list(self.of_unread)
        if self.n_unlabelled:
            left_out = counted(self.n_unlabelled, "row")
            provisos.append(
                f"rows without a label ({left_out}, left out) are no part of that source"
            )
        if merged := [" = ".join(map(quoted, each)) for each in self.merged_labels.values()]:
            provisos.append(f"the labels that were merged mean the same ({listed(merged, 4)})")
        return provisos


@dataclass
class Dataset:
    """The rows of a file, and what was decided in reading them.

    Attributes
    ----------
    format : str
        Such as "comma-separated text".
    X : pandas.DataFrame, numpy.ndarray or scipy.sparse.csr_matrix
        The features.
    y : numpy.ndarray or None
        The labels or numbers, if the file has them.
    notes : object
        Its `remarks` and `cautions` are lists of sentences.
    source : dict
        How a training file is written, as plain values. A model stores it to read later files.
    groups : numpy.ndarray or None
        Each row's group, as text.
    copied : dict
        The columns that were to be copied, by name, as they are written.
    beside : dict
        A pandas Series for each item of the option `beside`.
    predictions : numpy.ndarray or None
        The column that the option `predictions` names, spelled like `y`.
    others : pandas.DataFrame or None
        Beside `predictions`, the file's other columns, with a number for each distinct text.

    Examples
    --------
    >>> import pathlib, tempfile
    >>> from pytsvm.io import read_training_rows
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     path = pathlib.Path(folder, "loans.csv")
    ...     _ = path.write_text("rate,repaid\\n1.5,yes\\n7.25,no\\n")
    ...     print(*read_training_rows(path).describe("loans.csv"), sep="\\n")
    Read loans.csv (comma-separated text): 2 rows, 1 feature
      Target 'repaid', 2 classes: 'no' (1 row), 'yes' (1 row)
    """

    format: str
    X: Any
    y: Any
    notes: Notes = field(default_factory=Notes)
    source: dict[str, Any] = field(default_factory=dict)
    groups: Any = None
    copied: dict[str, list[str]] = field(default_factory=dict)
    beside: dict[str | int, Any] = field(default_factory=dict)
    predictions: Any = None
    others: Any = None

    def indexed_by(self, stamps: list[str]) -> Any:
        """Return the frame `X`, with these left-out dates or counters as its index.

        :meta private:
        """
        if not stamps:
            return self.X
        cells = [np.asarray(self.notes.stamps[name]) for name in stamps]
        return self.X.set_index(cells).rename_axis(stamps)

    def with_units(self) -> "Dataset":
        """Type the durations beside `X` as such, so that a statement can say so.

        :meta private:
        """
        durations = {
            key: days_as_durations(column).rename(column.name)
            for key, column in self.beside.items()
            if self.notes.converted.get(column.name) == CLOCK
        }
        return replace(self, beside=self.beside | durations)

    def describe(self, name: str) -> list[str]:
        """Return lines on the rows, features and target of the file `name`, and the remarks."""
        format = self.format
        if self.source.get("has_header") is False:
            format += ", no header"
        size = f"{counted(self.X.shape[0], 'row')}, {counted(self.X.shape[1], 'feature')}"
        sizes = {}
        if self.source.get("numeric_target") and self.y is not None:
            sizes = {self.y.min(): 0, self.y.max(): 0}
        elif self.source.get("target") is not None:
            sizes = dict(zip(*np.unique(self.y, return_counts=True), strict=True))
        details = self._describe_target(sizes) + self._describe_columns()
        return [f"Read {name} ({format}): {size}", *(f"  {line}" for line in details)]

    def distinct_targets(self) -> list[Any]:
        """Return the classes in order, or for numbers at least the lowest and the highest."""
        return np.unique(self.y).tolist()

    def _describe_columns(self) -> list[str]:
        lines = _describe_features(self.X)
        for unit, words in CONVERSIONS.items():
            if names := [quoted(name) for name, own in self.notes.converted.items() if own == unit]:
                lines.append(f"Read {listed(names)} {words}")
        if self.source.get("first_index") == 1:
            lines.append("Columns are named from 0: x0 is index 1 of the file")
        return lines + self.notes.remarks

    def _describe_target(self, counts: dict[Any, int]) -> list[str]:
        if self.source.get("target") is None:
            return []
        target = quoted(self.source["target"])
        if self.source.get("numeric_target"):
            return [f"Target {target}, numbers from {min(counts):g} to {max(counts):g}"]
        sizes = []
        for label, count in counts.items():
            shown = quoted(label) if isinstance(label, str) else label
            sizes.append(f"{shown} ({counted(count, 'row')})")
        return [f"Target {target}, {counted(len(sizes), 'class', 'classes')}: {listed(sizes, 10)}"]


def _describe_features(X: Any) -> list[str]:
    if isinstance(X, np.ndarray) and (n_gaps := int(np.isnan(X).sum())):
        return [f"Missing values, to be imputed: {n_gaps:,}"]
    if not is_frame(X):
        return []
    lines = []
    if texts := [f"{quoted(c)} ({X[c].nunique():,})" for c in X if X[c].dtype.kind == "O"]:
        lines.append(f"Text columns, with their numbers of categories: {listed(texts, 20)}")
    if dates := [quoted(column) for column, dtype in X.dtypes.items() if dtype.kind == "M"]:
        lines.append(f"Date columns: {listed(dates)}")
    if gaps := [f"{quoted(column)} ({n:,})" for column, n in X.isna().sum().items() if n]:
        lines.append(f"Missing values, to be imputed: {listed(gaps)}")
    return lines


@dataclass(frozen=True)
class Schema:
    """The columns that a model takes, by which its new rows are read.

    Attributes
    ----------
    kinds : sequence of {"number", "date", "text", "unused"}, or int
        What each column holds. An integer stands for so many columns of numbers.
    names : sequence of str or None
        Their names, if they have any.
    source : dict
        `Dataset.source` of the training rows, if the model has it.
    classes : sequence
        A classifier's labels.
    categories : collection of str
        The categories that the model knows, in any of its columns.
    further_columns : {"refuse", "ignore", "keep"}, default="refuse"
        What to do with a LIBSVM index past the model's columns. "ignore" is for a model that
        ignores every column which it has not seen in use, and "keep" for one that takes wider rows.
    like_gaps : mapping
        By the position of a column, those of its categories that look like gaps, such as "NA".
    durations : sequence of int
        The columns of numbers that the model takes as durations.
    labels : sequence of str or None
        The labels of columns that have no names, if the model was fitted on such a frame.
    fractions : collection of int
        The columns that are known to lie mostly from −1 to 1, so that 12% is 0.12 in them.

    Examples
    --------
    >>> from pytsvm.io import Schema
    >>> Schema(["number", "text"], ["rate", "home"], categories=["own", "rent"]).n_features
    2
    """

    kinds: Sequence[Kind | Literal["unused"]] | int
    names: Sequence[str] | None = None
    source: dict[str, Any] = field(default_factory=dict)
    classes: Sequence[Any] = ()
    categories: Collection[str] = ()
    further_columns: Literal["refuse", "ignore", "keep"] = "refuse"
    like_gaps: Mapping[int, Collection[str]] = field(default_factory=dict)
    durations: Sequence[int] = ()
    labels: Sequence[str] | None = None
    fractions: Collection[int] = ()

    def __post_init__(self) -> None:
        object.__setattr__(self, "categories", frozenset(map(text_key, self.categories)))

    @classmethod
    def like(cls, data: Dataset) -> "Schema":
        """Return the schema of a `TableEncoder` that is fitted on these training rows."""
        has_classes = data.y is not None and not data.source.get("numeric_target")
        classes = np.unique(data.y).tolist() if has_classes else []
        if not is_frame(data.X):
            return cls(data.X.shape[1], None, data.source, classes, further_columns="ignore")
        kinds = [column_kind(column) for _, column in data.X.items()]
        categories = set()
        for (_, column), kind in zip(data.X.items(), kinds, strict=True):
            if kind == "text":
                categories.update(column.dropna())
        return cls(kinds, list(data.X.columns), data.source, classes, categories)

    @classmethod
    def of(cls, predictor: "Predictor") -> "Schema":
        """Return the schema of a saved model, as :func:`pytsvm.load_predictor` gives it."""
        classes = predictor.classes
        source = dict(predictor.source or {}) | {"numeric_target": classes is None}
        if group := (predictor.certificate or {}).get("details", {}).get("group"):
            source["group"] = source.get("group") or group
        further: Literal["refuse", "ignore", "keep"] = "refuse"
        if predictor.takes_wider_rows:
            # A model of LIBSVM's own counts further columns, and one of ours ignores them.
            further = "ignore" if "notation" in source else "keep"
        like_gaps = {
            j: own
            for j, texts in predictor.categories.items()
            if (own := [text for text in texts if is_missing(clean(text))])
        }
        is_wide = predictor.n_features > MOST_COLUMNS
        return cls(
            predictor.n_features if is_wide else predictor.column_kinds,
            predictor.feature_names,
            source,
            () if classes is None else classes.tolist(),
            [text for texts in predictor.categories.values() for text in texts],
            further,
            like_gaps,
            predictor.columns.durations,
            predictor.columns.labels,
            {j for j, (mean, spread) in predictor.column_scales.items() if abs(mean) + spread <= 1},
        )

    @property
    def n_features(self) -> int:
        """The number of columns."""
        return self.kinds if isinstance(self.kinds, int) else len(self.kinds)

    def count(self, kind: Kind) -> int:
        """Return the number of columns of a kind."""
        if isinstance(self.kinds, int):
            return self.kinds if kind == "number" else 0
        return self.kinds.count(kind) + (self.kinds.count("unused") if kind == "text" else 0)

    def kind(self, j: int) -> Kind:
        """Return what column `j` is read as. Any cell of an unused column can be read as text."""
        kind = "number" if isinstance(self.kinds, int) else self.kinds[j]
        return "text" if kind == "unused" else kind

    def uses(self, j: int) -> bool:
        """Return whether the model needs column `j`."""
        return isinstance(self.kinds, int) or self.kinds[j] != "unused"

    def with_durations(self, X: Any) -> Any:
        """Return a frame of the model's named columns with its `durations`, which were days."""
        names = [X.columns[j] for j in self.durations]
        return X.assign(**{name: days_as_durations(X[name]) for name in names}) if names else X
