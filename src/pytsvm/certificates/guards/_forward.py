"""Tries a model that has learnt from early rows alone, on other early rows and on the latest.

A random split hides that the model only fills in between the rows that it knows. If the rows are
independent draws, the two sets of tried rows fare alike, whatever the model.
"""

import warnings
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from pytsvm._support import Floats
from pytsvm.certificates._plan import Plan, Selection
from pytsvm.certificates._risks import Predictions
from pytsvm.certificates._rows import first_of_each
from pytsvm.certificates._tuning import score_fold

_FEWEST_TRIED, _MOST_TRIED, _MOST_LEARNT = 30, 1000, 2000


class Trial(NamedTuple):
    said: Predictions
    is_latest: NDArray[np.bool_]


def try_forward(plan: Plan, selection: Selection, dates: Floats, cut: float) -> Trial | None:
    """The latest rows are those from `cut` on. Return None if the rows are too few."""
    rows = np.random.default_rng(0).permutation(len(dates))
    if plan.sample.groups is not None:  # one row stands for its group
        rows = rows[first_of_each(plan.sample.groups[rows])]
    early, latest = rows[dates[rows] < cut], rows[dates[rows] >= cut][:_MOST_TRIED]
    tried, learnt = np.split(early, [min(len(early) // 3, _MOST_TRIED)])
    if min(len(tried), len(latest)) < _FEWEST_TRIED:
        return None
    # A table model also reports what it has tuned inside itself.
    settable = plan.estimator.get_params()
    params = {name: value for name, value in selection.params.items() if name in settable}
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            fold = score_fold(plan, params, learnt[:_MOST_LEARNT], np.r_[tried, latest])
    except ValueError:  # the model needs more rows or classes than these
        return None
    return Trial(fold.predictions, np.arange(len(fold.rows)) >= len(tried))
