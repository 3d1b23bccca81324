"""Lowers a fitted estimator to its `Predictor`.

One of pytsvm's classes takes part by a method `_lower`, which builds on the functions here.
"""

from pytsvm._lowering._calibration import CURVE_ATTRIBUTES, calibration_curves
from pytsvm._lowering._lower import lower, lower_transformer, refuse_uncertified_steps
from pytsvm._lowering._outputs import (
    bare,
    constant_predictor,
    inside,
    with_interval,
    with_labels,
    with_min_lead,
    with_scaled_target,
    with_threshold,
)
from pytsvm._lowering._quick import quickly
from pytsvm._lowering._transform import (
    CannotLower,
    Transform,
    before,
    columns_of,
    with_names_of,
    with_source,
)

__all__: list[str] = []
