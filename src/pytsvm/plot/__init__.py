"""Pictures of models, certificates and error laws, in the manner of scikit-learn's displays.

A ``from_...`` method computes a picture's values and draws them. The display keeps the values, so
its ``plot`` method can draw them again on other axes. Drawing needs matplotlib, which comes with
``pip install 'pytsvm[plot]'``.
"""

from pytsvm.plot._axes import (
    NEEDS_MATPLOTLIB,
    has_matplotlib,
    legend_above,
    literal,
    load,
    new_figure,
    show_as_percent,
)
from pytsvm.plot._bound_curves import BoundCurveDisplay, TrainingSizeDisplay
from pytsvm.plot._boundary import BoundaryDisplay
from pytsvm.plot._error_laws import ErrorLawDisplay, MeanErrorDisplay
from pytsvm.plot._grid_search import GridSearchDisplay
from pytsvm.plot._methods import MethodsDisplay
from pytsvm.plot._plane_values import PlaneValuesDisplay
from pytsvm.plot._rows import MOST_POINTS, class_label, some_rows
from pytsvm.plot._subgroups import SubgroupsDisplay, bounds_in_subgroups
from pytsvm.plot._warp import WarpDisplay, table_model_in

__all__ = [
    "BoundCurveDisplay",
    "BoundaryDisplay",
    "ErrorLawDisplay",
    "GridSearchDisplay",
    "MeanErrorDisplay",
    "MethodsDisplay",
    "PlaneValuesDisplay",
    "SubgroupsDisplay",
    "TrainingSizeDisplay",
    "WarpDisplay",
]
