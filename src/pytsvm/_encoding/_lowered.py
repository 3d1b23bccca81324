"""A fitted `TableEncoder` as the steps of a predictor."""

from typing import Any

import numpy as np

from pytsvm._columns import category_key, key_places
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
            blocks = map(_indicators, np.flatnonzero(is_text).tolist(), encoder.categories_)
            marks = (Indicators(column, width=1, gap=0) for column in encoder.marked_)
            steps.append(Encode(integers(np.flatnonzero(~is_text)), (*blocks, *marks)))
        zeros, ones = np.zeros(n_indicators), np.ones(n_indicators)
        steps.append(Fill(np.r_[encoder.fill_, zeros]))
        steps.append(Affine(np.r_[encoder.center_, zeros], np.r_[encoder.scale_, ones]))
    return Transform(columns, tuple(steps), Notes(source=encoder.source))


def _indicators(column: int, categories: list[str]) -> Indicators:
    exact = {text: position for position, text in enumerate(categories)}
    alike = key_places(categories)
    gap = exact.pop("", alike.get(category_key(""), NO_INDICATOR))
    return Indicators(
        column,
        width=len(categories),
        categories=tuple(exact),
        positions=tuple(exact.values()),
        keys=tuple(alike),
        key_positions=tuple(alike.values()),
        gap=gap,
    )
