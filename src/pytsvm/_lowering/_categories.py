"""scikit-learn's OneHotEncoder, and a SimpleImputer of text before an encoder, as indicators."""

from __future__ import annotations

import numbers
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np

from pytsvm._columns import category_key
from pytsvm._lowering._numeric import is_gap
from pytsvm._lowering._transform import CannotLower, Lowered, Transform, columns_of
from pytsvm._predictor import (
    NO_INDICATOR,
    REFUSED,
    ColumnKind,
    Encode,
    Fill,
    Indicators,
    integers,
)

if TYPE_CHECKING:
    from sklearn.impute import SimpleImputer
    from sklearn.preprocessing import OneHotEncoder


def one_hot_encoder(encoder: OneHotEncoder) -> Transform:
    kinds = [_kind(column, categories) for column, categories in enumerate(encoder.categories_)]
    blocks = tuple(_indicators(encoder, column, kind) for column, kind in enumerate(kinds))
    return Transform(columns_of(encoder, kinds), (Encode(integers([]), blocks),))


def _kind(column: int, categories: Any) -> ColumnKind:
    present = [each for each in categories if not is_gap(each)]
    if categories.dtype.kind in "OUT" and all(isinstance(each, str) for each in present):
        return "text"
    is_real = all(isinstance(each, numbers.Real | np.bool_) for each in present)
    if is_real and categories.dtype.kind != "m" and all(map(_is_double, present)):
        return "number"
    raise CannotLower(
        f"The categories of a OneHotEncoder's column {column} are neither texts nor numbers that "
        "a double holds. Turn them into text."
    )


def _is_double(number: Any) -> bool:
    return not isinstance(number, numbers.Integral) or int(float(number)) == int(number)


def _indicators(encoder: OneHotEncoder, column: int, kind: ColumnKind) -> Indicators:
    """The frequent categories have an indicator each, and the infrequent share the last."""
    categories = encoder.categories_[column].tolist()
    is_infrequent = np.zeros(len(categories), dtype=bool)
    if encoder._infrequent_enabled and encoder._infrequent_indices[column] is not None:
        is_infrequent[encoder._infrequent_indices[column]] = True
    positions = np.where(is_infrequent, np.sum(~is_infrequent), np.cumsum(~is_infrequent) - 1)
    if encoder.drop_idx_ is not None and encoder.drop_idx_[column] is not None:
        dropped = positions[encoder.drop_idx_[column]]
        positions = np.where(positions == dropped, NO_INDICATOR, positions - (positions > dropped))

    other = REFUSED if encoder.handle_unknown == "error" else NO_INDICATOR
    if is_infrequent.any() and encoder.handle_unknown in ("infrequent_if_exist", "warn"):
        other = int(positions[is_infrequent][0])
    named: dict[Any, int] = {}
    of_gaps = set()
    for category, position in zip(categories, positions.tolist(), strict=True):
        if is_gap(category) or category == "":
            of_gaps.add(position)
        else:
            named[str(category) if kind == "text" else float(category)] = position
    if len(of_gaps) > 1:
        raise CannotLower(
            f"A OneHotEncoder's column {column} has gaps of several kinds (None, NaN or the empty "
            "text), which only Python tells apart. Write them all as NaN."
        )
    return Indicators(
        column,
        width=int(positions.max()) + 1,
        categories=tuple(named),
        positions=tuple(named.values()),
        gap=of_gaps.pop() if of_gaps else other,
        other=other,
    )


def after_imputer(imputer: SimpleImputer, rest: Lowered) -> Lowered:
    """Put an imputer before what encodes text, by giving a gap the position of its filling."""
    fillings, marker, encode = imputer.statistics_.tolist(), imputer.missing_values, rest.steps[0]
    assert isinstance(encode, Encode)
    if (
        len(fillings) != rest.columns.count
        or any(map(is_gap, fillings))
        or rest.columns.has("date")
    ):
        raise CannotLower("A SimpleImputer of text fills dates, or adds or drops columns.")
    blocks = []
    for block in encode.indicators:
        filling = fillings[block.column]
        if rest.columns.kind(block.column) == "text":
            blocks.append(_filled(block, marker, str(filling)))
        elif isinstance(marker, str):
            blocks.append(block)
        else:
            blocks.append(_filled(block, marker, _as_number(filling)))
    steps = [replace(encode, indicators=tuple(blocks)), *rest.steps[1:]]
    if len(encode.numbers):
        if not is_gap(marker):
            raise CannotLower("A SimpleImputer of text and numbers has a marker other than NaN.")
        values = np.zeros(encode.n_outputs(len(fillings)))
        values[: len(encode.numbers)] = [_as_number(fillings[each]) for each in encode.numbers]
        steps.insert(1, Fill(values))
    return replace(rest, columns=columns_of(imputer, rest.columns.kinds), steps=tuple(steps))


def _as_number(filling: object) -> float:
    if not isinstance(filling, numbers.Real):
        raise CannotLower("A SimpleImputer fills a column of numbers with text.")
    return float(filling)


def _filled(block: Indicators, marker: Any, filling: str | float) -> Indicators:
    named: dict[Any, int] = dict(zip(block.categories, block.positions, strict=True))
    position = block.gap if filling == "" else named.get(filling)
    if position is None:
        alike = dict(zip(block.keys, block.key_positions, strict=True))
        position = alike.get(category_key(str(filling)), block.other)
    if is_gap(marker) or marker == "":
        if block.gap not in (position, block.other):
            raise CannotLower(
                "A column of text has gaps of several kinds (None, NaN or the empty text), of "
                "which a SimpleImputer fills only one. Write them all as NaN."
            )
        return replace(block, gap=position)
    if isinstance(marker, str) != isinstance(filling, str):
        raise CannotLower("A SimpleImputer of text has a number for its marker.")
    named[str(marker) if isinstance(marker, str) else float(marker)] = position
    return replace(block, categories=tuple(named), positions=tuple(named.values()))
