"""Lowered transformers, and how they join each other and a predictor.

A predictor reads text in its first step alone. So where several transformers read text side by
side, their encoding is gathered into one step, and each then selects its own part of the result.
"""

import dataclasses
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, TypeVar

import numpy as np
from numpy.typing import ArrayLike

from pytsvm._predictor import (
    ColumnKind,
    Columns,
    Encode,
    Indicators,
    Notes,
    Predictor,
    Select,
    Step,
    integers,
    width_after,
)


class CannotLower(ValueError):
    """Only Python can run the model. The message is a sentence that says why."""


@dataclasses.dataclass(frozen=True, eq=False)
class Transform:
    """The columns that a transformer takes, and its steps."""

    columns: Columns
    steps: tuple[Step, ...]
    notes: Notes = dataclasses.field(default_factory=Notes)

    @property
    def n_outputs(self) -> int:
        return width_after(self.steps, self.columns.count)


Lowered = TypeVar("Lowered", Transform, Predictor)


def columns_of(
    estimator: Any, kinds: Sequence[ColumnKind] | None = None, is_open: bool = False
) -> Columns:
    """Return the columns that an estimator was fitted on."""
    if not hasattr(estimator, "n_features_in_"):
        raise CannotLower(f"The {type(estimator).__name__} was not fitted on rows with columns.")
    names = getattr(estimator, "feature_names_in_", None)
    return Columns(
        count=int(estimator.n_features_in_),
        names=None if names is None else tuple(map(str, names)),
        kinds=None if kinds is None or set(kinds) == {"number"} else tuple(kinds),
        open=is_open,
        durations=tuple(getattr(estimator, "durations_", ())),
        zones=tuple(getattr(estimator, "zones_", ())),
        labels=_labels_of(estimator),
    )


def _labels_of(estimator: Any) -> tuple[str, ...] | None:
    return tuple(getattr(estimator, "_column_labels", None) or ()) or None


def with_names_of(estimator: Any, lowered: Lowered) -> Lowered:
    """Give the columns the names that an outer estimator saw, if it saw any."""
    names = getattr(estimator, "feature_names_in_", None)
    if names is None:
        labels = _labels_of(estimator) or lowered.columns.labels
        return replace(lowered, columns=replace(lowered.columns, labels=labels))
    return replace(lowered, columns=replace(lowered.columns, names=tuple(map(str, names))))


def with_source(lowered: Lowered, source: Mapping[str, Any] | None) -> Lowered:
    return replace(lowered, notes=replace(lowered.notes, source=source))


def before(first: Transform, rest: Lowered) -> Lowered:
    """Return what applies `first`, and then `rest` to its result."""
    if first.n_outputs != rest.columns.count:
        raise CannotLower(
            f"One step gives {first.n_outputs} columns, and the next takes {rest.columns.count}."
        )
    if rest.columns.has("text") or rest.columns.has("date"):
        raise CannotLower(
            "Text or dates pass through one step before another encodes them. Encode them in "
            "the first step that sees them, or after a SimpleImputer."
        )
    joined = replace(rest, columns=first.columns, steps=first.steps + rest.steps)
    return with_source(joined, first.notes.source)


def side_by_side(
    count: int, parts: Sequence[tuple[ArrayLike, Transform]]
) -> tuple[list[ColumnKind], tuple[Step, ...], list[tuple[Step, ...]]]:
    """Let several transforms each read some of `count` columns.

    Return the kinds of those columns, the steps that all share, and the steps of each after those.
    """
    placed = [(integers(columns), part) for columns, part in parts]
    kinds: list[ColumnKind] = ["unused"] * count
    for columns, part in placed:
        for own, column in enumerate(columns.tolist()):
            kind = part.columns.kind(own)
            if kinds[column] == "unused":
                kinds[column] = kind
            elif kind not in ("unused", kinds[column]):
                raise CannotLower(f"Column {column} is read as {kinds[column]} and as {kind}.")
    if "text" not in kinds:
        return kinds, (), [_selecting(columns, count) + part.steps for columns, part in placed]

    split = [_split_encoding(columns, part) for columns, part in placed]
    shared = Encode(
        integers(np.concatenate([encode.numbers for encode, _ in split])),
        tuple(block for encode, _ in split for block in encode.indicators),
    )
    branches, next_number, next_indicator = [], 0, len(shared.numbers)
    for encode, steps in split:
        n_numbers = len(encode.numbers)
        n_indicators = encode.n_outputs(count) - n_numbers
        own_outputs = np.r_[
            next_number : next_number + n_numbers, next_indicator : next_indicator + n_indicators
        ]
        branches.append(_selecting(own_outputs, shared.n_outputs(count)) + steps)
        next_number, next_indicator = next_number + n_numbers, next_indicator + n_indicators
    return kinds, (shared,), branches


def _selecting(columns: ArrayLike, count: int) -> tuple[Step, ...]:
    columns = integers(columns)
    is_all = len(columns) == count and np.array_equal(columns, np.arange(count))
    return () if is_all else (Select(columns),)


def _split_encoding(columns: Any, part: Transform) -> tuple[Encode, tuple[Step, ...]]:
    """Return the encoding with which a part begins, in the outer columns, and its later steps."""
    if not part.columns.has("text"):
        # Its unused columns may be text to another part, so a used one stands in for them.
        is_used = np.array([part.columns.kind(own) != "unused" for own in range(len(columns))])
        if not is_used.any():
            return Encode(columns[:0], (Indicators(int(columns[0]), len(columns)),)), part.steps
        return Encode(np.where(is_used, columns, columns[is_used][0]), ()), part.steps
    encode = part.steps[0]
    assert isinstance(encode, Encode)
    blocks = tuple(replace(block, column=int(columns[block.column])) for block in encode.indicators)
    return Encode(columns[encode.numbers], blocks), part.steps[1:]
