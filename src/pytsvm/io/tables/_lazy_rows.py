"""Parquet that is too large for one machine: settled on a sample, and read by Dask's workers."""

import dataclasses
import os
from collections import Counter
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from pytsvm._columns import counted, is_identifier_name, quoted, tells_time, text_key
from pytsvm._support import MOST_CLASSES, compute, lazily, share
from pytsvm.io.tables._dataset import Dataset, Schema
from pytsvm.io.tables._new_rows import NewRowsReader
from pytsvm.io.tables._options import ReadOptions
from pytsvm.io.tables._reading import Reading
from pytsvm.io.tables._table import Table, TextColumn
from pytsvm.io.tables._training_rows import read_table
from pytsvm.io.tables.formats._parquet import Piece, Pieces
from pytsvm.io.tables.formats._recognise import naming_errors
from pytsvm.io.tables.settle._doubts import check_unlabelled
from pytsvm.io.tables.settle._independence import Identifiers, may_identify
from pytsvm.io.tables.settle._labels import read_labels

_MOST_CODES = 3


@dataclasses.dataclass(kw_only=True)
class LazyDataset(Dataset):
    """Its `X`, `y` and `beside` are Dask collections."""

    sample: Dataset
    n_rows: int
    sizes: dict[Any, int]  # of the classes, in order. For numbers: the lowest and the highest.

    def distinct_targets(self) -> list[Any]:
        return list(self.sizes)

    def describe(self, name: str) -> list[str]:
        size = f"{counted(self.n_rows, 'row')}, {counted(self.X.shape[1], 'feature')}"
        details = [
            *self._describe_target(self.sizes),
            f"The columns were judged by a sample of {counted(len(self.sample.X), 'row')}:",
            *(f"  {line}" for line in self.sample._describe_columns()),
            *self.notes.remarks,
        ]
        if details[-1].endswith(":"):
            details[-1] = details[-1][:-1]
        return [f"Read {name} ({self.format}): {size}", *(f"  {line}" for line in details)]


class _Recipe(NamedTuple):
    """How a worker reads a piece."""

    path: str
    options: ReadOptions
    schema: Schema
    dates: list[str]  # columns that were left out, and are the index, for the guard against drift
    spellings: Mapping[str, Mapping[str, str]]  # of each column's categories, by their keys
    labels: Mapping[str, Any] | None = None  # the class of each text, once all are known


def read_lazily(path: str | os.PathLike[str], options: ReadOptions | None = None) -> Dataset:
    """Read Parquet to learn from, as Dask collections. Every worker must see the same path.

    The target, the types and the unused columns are settled as in :func:`read_training_rows`, on
    runs of rows from all over the table. The workers then count the labels of all the rows.

    Parameters
    ----------
    path : str or path
        A Parquet file, or a folder of them.
    options : ReadOptions, optional
        The answers to what the file leaves open. It must have a target.

    Returns
    -------
    Dataset
        Its `X` is a Dask DataFrame, and its `y` and `beside` are Dask Series.

    Examples
    --------
    >>> import pandas as pd, pathlib, tempfile
    >>> from pytsvm.io import read_lazily
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     path = pathlib.Path(folder, "loans.parquet")
    ...     pd.DataFrame({"rate": [1.5, 7.25], "repaid": ["yes", "no"]}).to_parquet(path)
    ...     read_lazily(path).y.compute().tolist()
    ['yes', 'no']
    """
    import dask.dataframe as dd

    options = options or ReadOptions()
    with naming_errors(path):
        pieces = Pieces.of(Path(path).absolute())
        on_sample = Reading(dataclasses.replace(options, skip_unlabeled=True))
        on_sample.is_sample = True
        sample = read_table(table := pieces.sample(on_sample), on_sample)
    if sample.y is None or options.group is not None:
        raise ValueError("Rows that are read lazily need a target, and cannot have groups.")
    with naming_errors(path):
        _check_identifiers(pieces, table, sample, Reading(options))
    dates = [name for name, cells in sample.notes.stamps.items() if tells_time(name, cells)]
    applied = ReadOptions(
        beside=[*options.beside, *dates], skip_lines=options.skip_lines, keep=list(sample.X)
    )
    recipe = _Recipe(os.fspath(path), applied, Schema.like(sample), dates, _spellings(sample))
    shared, lazy_pieces = share(recipe), [share(piece) for piece in pieces.all]
    counts = compute([lazily(_count_targets, shared, piece) for piece in lazy_pieces])

    reading = Reading(options)
    with naming_errors(path):
        n_rows, sizes, labels = _settle_targets(counts, sample, reading)
    shared = share(recipe._replace(labels=labels))
    parts = [lazily(_read_labelled, shared, piece) for piece in lazy_pieces]

    def joined(columns: list[Any], like: Any) -> Any:
        return dd.from_delayed(columns, meta=like.iloc[:0], verify_meta=False)

    X = joined([part.X for part in parts], sample.indexed_by(dates))
    y = joined([part.y for part in parts], _as_series(np.array(list(sizes), _type_of(sizes))))
    beside = {
        wanted: joined([part.beside[wanted] for part in parts], column)
        for wanted, column in sample.beside.items()
    }
    notes = reading.notes
    notes.converted, notes.of_unread = sample.notes.converted, sample.notes.of_unread
    notes.cautions[:0] = sample.notes.cautions
    source = sample.source | {"n_unlabelled": notes.n_unlabelled}
    return LazyDataset(
        sample.format, X, y, notes, source, beside=beside, sample=sample, n_rows=n_rows, sizes=sizes
    )


def _check_identifiers(pieces: Pieces, table: Table, sample: Dataset, reading: Reading) -> None:
    """Refuse a column that is left out, and repeats only far apart, as in stacked snapshots.

    The guards of a certificate do the same for the features.
    """
    read = {*sample.X, sample.source["target"], *(each.name for each in sample.beside.values())}
    unread = [each for each in table.columns if each.name not in read and may_identify(each)]
    unread.sort(key=lambda column: not is_identifier_name(column.name))
    places = [table.places[column] for column in unread[:_MOST_CODES]]
    if not places or reading.options.infer_group or len(table.columns[0].lines) == pieces.n_rows:
        return
    tasks = [lazily(Piece.of_some_values, share(own), places, pieces.n_rows) for own in pieces.all]
    for at, parts in zip(places, zip(*compute(tasks), strict=True), strict=True):
        if any(len(lines) for _, lines in parts):
            some = pieces.joined(parts, reading)
            features = [column for column in some.columns if column.name in sample.X]
            target = some.find(sample.source["target"], "--target")
            labels = target.values if sample.source["numeric_target"] else target.text.codes
            rows = np.isfinite(labels)
            Identifiers([some.columns[at]], features, rows, labels[rows]).check_within(None)


def _spellings(sample: Dataset) -> dict[str, dict[str, str]]:
    columns = [*(column for _, column in sample.X.items()), *sample.beside.values()]
    return {
        column.name: {text_key(text): text for text in column.dropna().unique()}
        for column in columns
        if column.dtype == object and not sample.source["exact_text"]
    }


def _respelt(column: Any, recipe: _Recipe) -> Any:
    """Return categories as the sample spells them, so that a subgroup holds all of its rows."""
    if (usual := recipe.spellings.get(column.name)) is None:
        return column
    own = {text: usual.get(text_key(text), text) for text in column.dropna().unique()}
    return column if list(own) == list(own.values()) else column.map(own).astype(object)


def _settle_targets(
    counts: list[Counter[Any]], sample: Dataset, reading: Reading
) -> tuple[int, dict[Any, int], dict[str, Any] | None]:
    """Return the number of labelled rows, the sizes of the classes, and the class of each text."""
    total: Counter[Any] = Counter()
    for of_piece in counts:
        total.update(of_piece)
    n_unlabelled = reading.notes.n_unlabelled = total.pop(None, 0)
    n_rows = total.total()
    if n_unlabelled:
        rows = f"{counted(n_unlabelled, 'row')} with no label"
        check_unlabelled(rows, n_unlabelled, n_rows + n_unlabelled, reading)
    if sample.source["numeric_target"]:
        return n_rows, {min(total): 0, max(total): 0}, None

    _check_class_count(len(total), sample.source)
    texts = list(total)
    column = TextColumn.of(sample.source["target"], texts, np.arange(len(texts)), reading)
    column.counts = np.bincount(column.codes, [total[text] for text in texts]).astype(np.int64)
    classes = read_labels(column, as_text=sample.y.dtype == object).tolist()
    sizes: Counter[Any] = Counter()
    for text, label in zip(texts, classes, strict=True):
        sizes[label] += total[text]
    return n_rows, dict(sorted(sizes.items())), dict(zip(texts, classes, strict=True))


def _check_class_count(count: int, source: Mapping[str, Any]) -> None:
    if count > MOST_CLASSES:
        raise ValueError(
            f"the target, {quoted(source['target'])}, has over {MOST_CLASSES:,} classes, which is "
            "the limit. If it holds quantities, say --task numbers"
        )


def _read(recipe: _Recipe, piece: Piece) -> Dataset:
    reading = Reading(recipe.options, recipe.schema, in_parts=True)
    with naming_errors(recipe.path):
        data = NewRowsReader(reading, recipe.schema, ()).read_table(piece.table(reading))
        if data.y is None:
            raise ValueError(". ".join(reading.notes.cautions) or "a part has no target")
    return data


def _count_targets(recipe: _Recipe, piece: Piece) -> Counter[Any]:
    """Count each text, and the gaps as None. All numbers count as the lowest, or the highest."""
    y = _read(recipe, piece).y
    if y.dtype == object:
        counts = Counter(y.tolist())
        with naming_errors(recipe.path):
            _check_class_count(len(counts) - (None in counts), recipe.schema.source)
        return counts
    present = y[~np.isnan(y)]
    counts = Counter({None: len(y) - len(present)})
    if len(present):
        counts[float(present.min())] += len(present) - 1
        counts[float(present.max())] += 1
    return counts


def _read_labelled(recipe: _Recipe, piece: Piece) -> Dataset:
    import pandas as pd

    data = _read(recipe, piece)
    rows = np.flatnonzero(pd.notna(data.y))
    y = data.y[rows]
    if recipe.labels is not None:
        codes, texts = pd.factorize(y)
        classes = [recipe.labels[text] for text in texts]
        y = np.array(classes, dtype=_type_of(recipe.labels.values()))[codes]
    data.X, data.y = data.X.take(rows).reset_index(drop=True), _as_series(y)
    for wanted, column in data.beside.items():
        data.beside[wanted] = _respelt(column.take(rows).reset_index(drop=True), recipe)
    for name in recipe.spellings.keys() & set(data.X):
        data.X[name] = _respelt(data.X[name], recipe)
    if recipe.dates:
        data.X = data.X.set_index([data.beside[name] for name in recipe.dates])
    return data


def _type_of(values: Any) -> type:
    first = next(iter(values))
    return object if isinstance(first, str) else type(first)


def _as_series(y: np.ndarray) -> Any:
    import pandas as pd

    return pd.Series(y, dtype=y.dtype)
