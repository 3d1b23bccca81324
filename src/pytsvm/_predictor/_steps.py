"""What a row holds, and the steps that prepare it for the models.

docs/reference/model-format.md gives the arithmetic of each.
"""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Literal, TypeAlias

import numpy as np
from numpy.typing import NDArray

from pytsvm._predictor._plain import NOT_IN_DIGEST, Part

Floats: TypeAlias = NDArray[np.float64]
Integers: TypeAlias = NDArray[np.int64]
ColumnKind: TypeAlias = Literal["number", "date", "text", "unused"]

# Two positions that set no indicator: the cell counts for nothing, or its row is refused.
NO_INDICATOR, REFUSED = -1, -2


@dataclass(frozen=True)
class Columns(Part, type_name="columns"):
    """`kinds` is None if all are numbers. If `open` is true, a row may have further columns."""

    count: int
    names: tuple[str, ...] | None = None
    kinds: tuple[ColumnKind, ...] | None = None
    open: bool = False
    # By these, Python refuses plain numbers for durations, a time zone that was dropped or added,
    # and numbered columns in another order.
    durations: tuple[int, ...] = field(default=(), metadata=NOT_IN_DIGEST)
    zones: tuple[tuple[int, bool], ...] = field(default=(), metadata=NOT_IN_DIGEST)
    labels: tuple[str, ...] | None = field(default=None, metadata=NOT_IN_DIGEST)

    def kind(self, column: int) -> ColumnKind:
        return "number" if self.kinds is None else self.kinds[column]

    def has(self, kind: ColumnKind) -> bool:
        return kind == "number" if self.kinds is None else kind in self.kinds


class Step(Part):
    """Turns a row into another."""

    def n_outputs(self, n_inputs: int) -> int:
        return n_inputs


def width_after(steps: Iterable[Step], width: int) -> int:
    for step in steps:
        width = step.n_outputs(width)
    return width


@dataclass(frozen=True, eq=False)
class Select(Step, type_name="select"):
    columns: Integers

    def n_outputs(self, n_inputs: int) -> int:
        return len(self.columns)


@dataclass(frozen=True, eq=False)
class Fill(Step, type_name="fill"):
    """Puts `values[j]` where column j holds the marker. None stands for NaN."""

    values: Floats
    marker: float | None = None


@dataclass(frozen=True, eq=False)
class Gaps(Step, type_name="gaps"):
    """Gives 1 where a column holds the marker, and 0 elsewhere."""

    marker: float | None = None


@dataclass(frozen=True, eq=False)
class Affine(Step, type_name="affine"):
    """Does those of its four operations that it has, in this order."""

    subtract: Floats | None = None
    divide: Floats | None = None
    multiply: Floats | None = None
    add: Floats | None = None


@dataclass(frozen=True, eq=False)
class Clip(Step, type_name="clip"):
    low: float
    high: float


@dataclass(frozen=True, eq=False)
class Project(Step, type_name="project"):
    """Gives `matrix @ x - offset`, where `offset` is `matrix @ centre` as some BLAS rounded it."""

    matrix: Floats
    centre: Floats
    offset: Floats = field(metadata=NOT_IN_DIGEST)

    def __post_init__(self) -> None:
        # The digest vouches for the offset only through the centre. It may be of single precision.
        room = 1e-3 * (np.abs(self.matrix) @ np.abs(self.centre)) + 1e-37
        if not (np.abs(self.matrix @ self.centre - self.offset) <= room).all():
            raise ValueError("a projection's offset is not that of its centre")

    def n_outputs(self, n_inputs: int) -> int:
        return len(self.matrix)


@dataclass(frozen=True, eq=False)
class PiecewiseLinear(Step, type_name="piecewise_linear"):
    """Interpolates column j between the knots from `offsets[j]` up to `offsets[j + 1]`."""

    offsets: Integers
    knots: Floats
    values: Floats


@dataclass(frozen=True, eq=False)
class Branches(Step, type_name="branches"):
    """Gives the row to each list of steps, and puts their results side by side."""

    branches: tuple[tuple[Step, ...], ...]

    def n_outputs(self, n_inputs: int) -> int:
        return sum(width_after(steps, n_inputs) for steps in self.branches)


@dataclass(frozen=True, eq=False)
class Indicators(Part, type_name="indicators"):
    """`width` zeros, of which a column's cell sets the one at its position.

    That is the position of its category, or else of its `category_key`, or else `other`.
    `cell_types` are those that training had, by which a column of another type is refused.
    """

    column: int
    width: int
    categories: tuple[str, ...] | tuple[float, ...] = ()
    positions: tuple[int, ...] = ()
    keys: tuple[str, ...] = ()
    key_positions: tuple[int, ...] = ()
    gap: int = NO_INDICATOR
    other: int = NO_INDICATOR
    cell_types: tuple[str, ...] = ()


@dataclass(frozen=True, eq=False)
class Encode(Step, type_name="encode"):
    """Gives the columns in `numbers` as they are, and then the indicators."""

    numbers: Integers
    indicators: tuple[Indicators, ...]

    def n_outputs(self, n_inputs: int) -> int:
        return len(self.numbers) + sum(block.width for block in self.indicators)
