"""Joins the weights of classes and of rows."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from pytsvm._engine import TrainingRows
from pytsvm._support import Floats, all_finite, weights_from_table
from pytsvm.estimators._inputs import TrainingData


class TrainingSummary(NamedTuple):
    """What a fitted estimator keeps of its training data, wherever the rows were."""

    classes: NDArray[Any]  # like the next two, empty unless it is a classifier
    class_weight: Floats
    class_totals: Floats  # the weight of each class's rows; on Dask, how many have any
    has_row_weights: bool
    n_features: int | None
    feature_names: NDArray[Any] | None

    @property
    def takes_part(self) -> NDArray[np.bool_]:
        """For each class, whether any of its rows has weight. A lone class keeps its rivals."""
        has_weight = self.class_totals > 0
        return has_weight if has_weight.sum() > 1 else np.ones_like(has_weight)

    def column_attributes(self) -> dict[str, Any]:
        """Return the fitted attributes against which new rows are checked."""
        found = {"n_features_in_": self.n_features, "feature_names_in_": self.feature_names}
        return {name: value for name, value in found.items() if value is not None}


def weigh(class_weight: Any, data: TrainingData) -> tuple[TrainingRows, TrainingSummary]:
    """Return the rows for the engine, each with its class's weight times its own."""
    classes, labels, own = data.classes, data.labels, data.sample_weight
    of_classes = class_weights(class_weight, classes, np.bincount(labels, minlength=len(classes)))
    of_rows = of_classes.take(labels) if len(classes) else np.ones(len(labels))
    if own is not None:
        with np.errstate(over="ignore"):
            of_rows *= own
        if not all_finite(of_rows):
            raise ValueError("class_weight times sample_weight is too large to represent.")
    totals: NDArray[Any] = np.empty(0)
    if len(classes):
        totals = np.bincount(labels, of_rows, len(classes))
        if not data.is_part:
            check_class_totals(totals)
    elif not of_rows.any():
        raise ValueError("All weights are zero: at least one row needs a weight above zero.")
    has_row_weights = own is not None and bool((own != 1).any())
    return TrainingRows(data.X, labels, of_rows, data.targets), TrainingSummary(
        classes, of_classes, totals, has_row_weights, data.n_features, data.feature_names
    )


def class_weights(class_weight: Any, classes: NDArray[Any], class_sizes: NDArray[Any]) -> Floats:
    if class_weight is None:
        return np.ones(len(classes))
    if isinstance(class_weight, str):
        return class_sizes.sum() / (len(classes) * class_sizes.astype(np.float64))
    return weights_from_table(class_weight, classes)


def check_class_totals(totals: NDArray[Any]) -> None:
    n_classes = np.count_nonzero(totals)
    if n_classes == 0:
        raise ValueError("All weights are zero: rows of two classes need a weight above zero.")
    if n_classes == 1:
        raise ValueError(
            "With this sample_weight and class_weight, only one class has rows with a weight above "
            "zero; two are needed."
        )
