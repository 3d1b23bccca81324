"""Hands the options for reading a file to the readers, and says what they read."""

import argparse
import dataclasses
from collections.abc import Callable

import numpy as np

from pytsvm.cli._console import warn
from pytsvm.io.tables import Dataset, ReadOptions, quoted


def read_options(args: argparse.Namespace) -> ReadOptions:
    given = {field.name: vars(args).get(field.name) for field in dataclasses.fields(ReadOptions)}
    return ReadOptions(**{name: value for name, value in given.items() if value is not None})


def announce(data: Dataset, name: str, say: Callable[[str], None]) -> None:
    say("\n".join(data.describe(name)))
    for caution in data.notes.cautions:
        warn(caution)


def has_numeric_target(data: Dataset) -> bool:
    return bool(data.source.get("numeric_target"))


def check_target_varies(data: Dataset) -> None:
    values = np.unique(data.y).tolist()
    if len(values) < 2:
        noun = "value" if has_numeric_target(data) else "class"
        raise ValueError(
            f"The target, {quoted(data.source['target'])}, has one {noun}, {quoted(values[0])}, "
            "and a model needs two. If the target is another column, name it with --target."
        )
