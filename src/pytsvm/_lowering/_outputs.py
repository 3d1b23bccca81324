"""What an estimator that wraps another does to that one's predictor."""

from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pytsvm._lowering._transform import CannotLower
from pytsvm._predictor import (
    Classes,
    ColumnKind,
    Columns,
    Constant,
    Interval,
    Notes,
    Numbers,
    Predictor,
    integers,
)

# Unnamed columns past this number are those of a sparse matrix: numbers, and too many to list.
_WIDEST_TABLE = 100_000


def constant_predictor(columns: Columns, classes: NDArray[Any]) -> Predictor:
    """Return the predictor of the one label in `classes`, whatever the row holds."""
    if columns.names is not None or columns.count <= _WIDEST_TABLE:
        kinds: tuple[ColumnKind, ...] = ("unused",)
        columns = replace(columns, kinds=kinds * columns.count)
    return Predictor(columns, (), None, (Constant(0),), Classes.of(classes))


def bare(predictor: Predictor) -> Predictor:
    """Return it without what an estimator that wraps it does not pass on."""
    output = predictor.output
    if isinstance(output, Classes):
        output = replace(output, min_lead=None)
    else:
        output = replace(output, interval=None)
    return replace(predictor, output=output, notes=Notes(source=predictor.notes.source))


def _classes(predictor: Predictor) -> Classes:
    if not isinstance(predictor.output, Classes):
        raise CannotLower("A regressor stands in the place of a classifier.")
    return predictor.output


def _numbers(predictor: Predictor) -> Numbers:
    if not isinstance(predictor.output, Numbers):
        raise CannotLower("A classifier stands in the place of a regressor.")
    return predictor.output


def with_labels(predictor: Predictor, classes: NDArray[Any]) -> Predictor:
    """Return a classifier among these classes, some of which it may never have seen."""
    output, wide = _classes(predictor), Classes.of(classes)
    if len(output.labels) == len(wide.labels):
        return predictor
    places = {label: place for place, label in enumerate(wide.labels)}
    if output.known is not None or not all(label in places for label in output.labels):
        raise CannotLower("A classifier does not have the classes of the one around it.")
    known = integers([places[label] for label in output.labels])
    output = replace(output, labels=wide.labels, label_type=wide.label_type, known=known)
    return replace(predictor, output=output)


def with_threshold(predictor: Predictor, threshold: float) -> Predictor:
    predictor = bare(predictor)
    output = _classes(predictor)
    if len(output.labels) != 2 or output.known is not None:
        raise CannotLower("A threshold is put on a classifier that does not know two classes.")
    total = float(threshold) + (output.threshold or 0.0)
    return replace(predictor, output=replace(output, threshold=total))


def with_min_lead(predictor: Predictor, min_lead: float | None) -> Predictor:
    min_lead = None if min_lead is None else float(min_lead)
    return replace(predictor, output=replace(_classes(predictor), min_lead=min_lead))


def with_scaled_target(
    predictor: Predictor, scale: float, centre: float, exponential: bool = False
) -> Predictor:
    """Return the predictor of `prediction * scale + centre`, or of its exponential."""
    predictor = bare(predictor)
    inner = _numbers(predictor)
    if inner.exponential:
        raise CannotLower("The target is scaled again after its exponential is taken.")
    output = Numbers(float(inner.scale * scale), float(inner.centre * scale + centre), exponential)
    return replace(predictor, output=output)


def with_interval(predictor: Predictor, interval: Interval) -> Predictor:
    if not np.isfinite(interval.factor):
        raise CannotLower("Its interval is infinite.")
    return replace(predictor, output=replace(_numbers(predictor), interval=interval))


def inside(predictor: Predictor, count: int) -> Predictor:
    """Return it as a part of another predictor, whose steps hand it `count` numbers."""
    return replace(bare(predictor), columns=Columns(count), notes=Notes())
