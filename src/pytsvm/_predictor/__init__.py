"""The function that a fitted model computes, as plain data. Importing this needs NumPy alone.

A model file stores it, the C++ library runs it, the exporters translate it, and a certificate's
digest covers it. None of them knows the name of an estimator's class.
"""

from pytsvm._predictor._folding import Folding
from pytsvm._predictor._models import (
    STRINGS,
    Calibration,
    Classes,
    Constant,
    Csr,
    Interval,
    Member,
    Numbers,
    Planes,
    Rule,
    as_scipy,
    stored_matrix,
)
from pytsvm._predictor._plain import floats, from_tree, integers, to_tree
from pytsvm._predictor._predictor import Notes, Predictor
from pytsvm._predictor._rows import FEW_ROWS
from pytsvm._predictor._steps import (
    NO_INDICATOR,
    REFUSED,
    Affine,
    Branches,
    Clip,
    ColumnKind,
    Columns,
    Encode,
    Fill,
    Gaps,
    Indicators,
    PiecewiseLinear,
    Project,
    Select,
    Step,
    width_after,
)

__all__: list[str] = []
