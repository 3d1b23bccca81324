"""Fits an estimator to a part of the training rows, in which some classes may be lacking."""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from pytsvm.estimators._base import KernelEstimator
from pytsvm.estimators._fitting import solve_in_batches
from pytsvm.estimators._inputs import TrainingData

# Rows on the margin of an SVM score ±1, and are less sure than those of a part with one class.
_SCORE_OF_ONE_CLASS = 2.0


def fit_part(estimator: KernelEstimator, data: TrainingData) -> NDArray[np.void]:
    """Fit it in place, with no warning, and return the solver's summary of each plane.

    The model has planes for all of `data.classes`, so its scores mean what those of any other part
    do. A class that is lacking loses each of its pairs to a constant plane.
    """
    (batch,) = solve_in_batches({0: estimator}, replace(data, is_part=True))
    (fit,) = batch.shared.fits
    if np.count_nonzero(batch.summary.class_totals) == 1:
        fit = replace(fit, planes=fit.planes.with_bias(_SCORE_OF_ONE_CLASS * fit.planes.bias))
    estimator._adopt(fit, batch.summary)
    # Nothing starts from these multipliers, and there may be thousands of parts.
    estimator.__dict__.pop("_warm_start", None)
    if hasattr(estimator, "predict_proba"):
        _allow_for_lacking_classes(estimator.probB_, data)
    return fit.planes.summary


def _allow_for_lacking_classes(offsets: NDArray[np.float64], data: TrainingData) -> None:
    """Give a class that none of n rows has the odds 1 : n + 1, by Laplace's rule of succession."""
    counts = np.bincount(data.labels, minlength=len(data.classes))
    earlier, later = (counts[side] for side in np.triu_indices(len(counts), 1))
    lacks_one = (earlier == 0) | (later == 0)
    offsets[lacks_one] = np.log((later + 1) / (earlier + 1))[lacks_one]
