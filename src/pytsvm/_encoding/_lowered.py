"""A fitted `TableEncoder` as the steps of a predictor."""

from typing import Any

import numpy as np

from pytsvm._lowering import Transform, columns_of
from pytsvm._predictor import (
    NO_INDICATOR,
    Affine,
    Encode,
    Fill,
    Indicators,
    Notes,
    Select,
    Step,
    floats,
    integers,
)


def lowered_encoder(encoder: Any) -> Transform:
    used = getattr(encoder, "used_columns_", None)
    columns = columns_of(encoder, encoder.kinds_, is_open=used is not None)
    steps: list[Step] = [] if used is None else [Select(integers(used))]
    n_numbers = len(encoder.scale_)
    n_indicators = sum(map(len, encoder.categories_)) + len(encoder.marked_)
    if n_numbers + n_indicators == 0:
        # With nothing to encode there is one column of zeros.
        steps = [Select(integers([0]))] if columns.open else []
        steps.append(Encode(integers([]), (Indicators(column=0, width=1),)))
    elif len(encoder.center_) < n_numbers:
        steps += [Fill(np.zeros(n_numbers)), Affine(divide=floats(encoder.scale_))]
    else:
        if columns.has("text") or encoder.marked_:
            is_text = np.array([columns.kind(at) == "text" for at in range(columns.count)])
            blocks = [
                _indicators(column, encoder.categories_[j], *encoder._matching(j))
                for j, column in enumerate(np.flatnonzero(is_text).tolist())
            ]
            marks = (_gap_mark(column, encoder.gap_codes_) for column in encoder.marked_)
            steps.append(Encode(integers(np.flatnonzero(~is_text)), (*blocks, *marks)))
        steps += _gap_steps(encoder, n_numbers + n_indicators)
        zeros, ones = np.zeros(n_indicators), np.ones(n_indicators)
        steps.append(Fill(np.r_[encoder.fill_, zeros]))
        steps.append(Affine(np.r_[encoder.center_, zeros], np.r_[encoder.scale_, ones]))
    return Transform(columns, tuple(steps), Notes(source=encoder.source))


def _gap_mark(column: int, gap_codes: list[tuple[int, float]]) -> Indicators:
    codes = tuple(code for own, code in gap_codes if own == column)
    return Indicators(column, width=1, categories=codes, positions=(0,) * len(codes), gap=0)


def _gap_steps(encoder: Any, width: int) -> list[Fill]:
    """Turn each code of a gap into NaN in its columns, and into itself in the others."""
    steps: dict[float, Fill] = {}
    sources = encoder.column_sources()[: len(encoder.scale_)] if encoder.gap_codes_ else []
    for column, code in encoder.gap_codes_:
        if code not in steps:
            steps[code] = Fill(np.full(width, code), marker=code)
        steps[code].values[np.searchsorted(sources, column)] = np.nan
    return list(steps.values())


def _indicators(
    column: int, categories: list[str], alike: dict[str, int], types: list[str]
) -> Indicators:
    exact = {text: position for position, text in enumerate(categories)}
    gap = exact.pop("", alike.get("", NO_INDICATOR))
    return Indicators(
        column,
        width=len(categories),
        categories=tuple(exact),
        positions=tuple(exact.values()),
        keys=tuple(alike),
        key_positions=tuple(alike.values()),
        gap=gap,
        cell_types=tuple(types),
    )
