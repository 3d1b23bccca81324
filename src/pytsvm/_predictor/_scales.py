"""Reads off a predictor's first steps how it standardises its columns."""

from collections.abc import Sequence

from pytsvm._predictor._steps import Affine, Columns, Encode, Fill, Step


def column_scales(columns: Columns, steps: Sequence[Step]) -> dict[int, tuple[float, float]]:
    """Return what is subtracted from each column of numbers, and the divisor, by its position."""
    positions: Sequence[int] = range(columns.count)
    for step in steps:
        if isinstance(step, Encode):
            positions = step.numbers.tolist()
        elif isinstance(step, Affine) and step.subtract is not None and step.divide is not None:
            # Indicators follow the numbers, and have no position here.
            scales = zip(positions, step.subtract.tolist(), step.divide.tolist(), strict=False)
            return {at: (mean, unit) for at, mean, unit in scales if columns.kind(at) == "number"}
        elif not isinstance(step, Fill):
            break
    return {}
