"""Hands the options for reading a file to the readers, and says what they read."""

import argparse
import dataclasses
import os
from collections.abc import Callable, Mapping
from typing import Any

from pytsvm._columns import quoted
from pytsvm.cli._console import warn
from pytsvm.io import Dataset, ReadOptions, read_lazily, read_training_rows

# The entry of a model's `source` with which `verify` reads the file again.
_STORED_OPTIONS = "options"
READ_LAZILY = "read_lazily"
_LARGE_FILE = 2**24


def stated(options: ReadOptions) -> dict[str, Any]:
    """Return the options that differ from their defaults, as plain values."""
    defaults = dataclasses.asdict(ReadOptions())
    return {
        name: list(value) if isinstance(value, tuple) else value
        for name, value in dataclasses.asdict(options).items()
        if value != defaults[name]
    }


def read_options(args: argparse.Namespace) -> ReadOptions:
    given = {field.name: vars(args).get(field.name) for field in dataclasses.fields(ReadOptions)}
    return ReadOptions(**{name: value for name, value in given.items() if value is not None})


def read_for_training(path: str, options: ReadOptions, lazily: bool) -> Dataset:
    data = read_lazily(path, options) if lazily else read_training_rows(path, options)
    if lazily:
        data.source[READ_LAZILY] = True
    data.source[_STORED_OPTIONS] = stated(options)
    return data


def rows_at_hand(data: Dataset) -> tuple[Any, Any]:
    """Return X and y for a report, which does without rows that are on a cluster."""
    return (None, None) if data.source.get(READ_LAZILY) else (data.X, data.y)


def is_large(path: str) -> bool:
    """Return whether reading will take long enough to deserve a progress bar."""
    return os.path.isdir(path) or (os.path.isfile(path) and os.path.getsize(path) > _LARGE_FILE)


def stored_options(source: Mapping[str, Any]) -> dict[str, Any] | None:
    """Return the options with which a model's own file was read, if the model has them."""
    stored = source.get(_STORED_OPTIONS)
    if not isinstance(stored, dict):
        return None
    names = {field.name for field in dataclasses.fields(ReadOptions)}
    return {name: value for name, value in stored.items() if name in names}


def announce(data: Dataset, name: str, say: Callable[[str], None]) -> None:
    say("\n".join(data.describe(name)))
    for caution in data.notes.cautions:
        warn(caution)


def has_numeric_target(data: Dataset) -> bool:
    return bool(data.source.get("numeric_target"))


def check_target_varies(data: Dataset) -> None:
    if data.y is None:
        return
    values = data.distinct_targets()
    if len(values) < 2:
        noun = "value" if has_numeric_target(data) else "class"
        raise ValueError(
            f"The target, {quoted(data.source['target'])}, has one {noun}, {quoted(values[0])}, "
            "and a model needs two. If the target is another column, name it with --target."
        )


def subgroups_by(args: argparse.Namespace, data: Dataset) -> list[Any] | None:
    """Return --by as the library takes it: each column, with its edges if it has any."""
    divisions = []
    for column, edges in args.by:
        if column not in data.beside:
            raise ValueError(f"--by needs named columns, which a {data.format} file does not have.")
        divisions.append(data.beside[column] if edges is None else (data.beside[column], edges))
    return divisions or None


def stamped(data: Dataset) -> Dataset:
    """Show the guards the target's name, durations, and as an index the left-out dates."""
    data = data.with_units()
    if hasattr(data.X, "dask") or not hasattr(data.X, "iloc"):
        return data
    import pandas as pd

    X, y = data.indexed_by(list(data.notes.stamps)), data.y
    if y is not None:
        y = pd.Series(y, X.index, y.dtype, name=data.source.get("target"))
    beside = {name: column.set_axis(X.index) for name, column in data.beside.items()}
    return dataclasses.replace(data, X=X, y=y, beside=beside)
