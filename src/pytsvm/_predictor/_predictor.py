"""The function that a fitted model computes, as plain data."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

from pytsvm._predictor._folding import Folding, folding_for
from pytsvm._predictor._models import Classes, Constant, Numbers, Planes
from pytsvm._predictor._plain import NOT_IN_TREE, Part, digest
from pytsvm._predictor._steps import Columns, Encode, Floats, Indicators, Step


@dataclass(frozen=True, eq=False)
class Notes:
    """What travels with a predictor, and changes none of its predictions."""

    certificate: Mapping[str, Any] | None = None  # Certificate.to_dict()
    sentence: str | None = None
    source: Mapping[str, Any] | None = None  # how the command read the training file
    population: Mapping[str, Any] | None = None  # a summary of the certifying rows


@dataclass(frozen=True, eq=False)
class Predictor(Part, type_name="predictor"):
    """A row goes through the steps, to the model of its nearest centre, and to the output."""

    columns: Columns
    steps: tuple[Step, ...]
    centres: Floats | None
    models: tuple[Planes | Constant, ...]
    output: Classes | Numbers
    notes: Notes = field(default=Notes(), metadata=NOT_IN_TREE)

    @property
    def digest(self) -> str:
        """The SHA-256 of the function, in hexadecimal digits."""
        return digest(self)

    @property
    def has_probabilities(self) -> bool:
        if isinstance(self.output, Classes) and self.output.calibration is not None:
            return True
        planes = [model for model in self.models if isinstance(model, Planes)]
        return bool(planes) and all(model.sigmoids is not None for model in planes)

    def text_indicators(self) -> Iterator[Indicators]:
        """Yield each block of indicators that reads a column of text."""
        if self.steps and isinstance(self.steps[0], Encode):
            for block in self.steps[0].indicators:
                if self.columns.kind(block.column) == "text":
                    yield block

    def folding(self) -> Folding | None:
        """Return what a program without Unicode's tables needs to match its categories."""
        keys = [key for block in self.text_indicators() for key in block.keys]
        return folding_for(keys) if keys else None
