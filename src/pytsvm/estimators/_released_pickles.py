"""Opens pickles from format 1, which held an estimator's attributes in place of its state."""

import sys
from types import SimpleNamespace
from typing import Any

from pytsvm._support import to_dense

# The entry of the state that each attribute becomes.
_ENTRIES = {
    **{
        f"{key}_": key
        for key in "classes class_weight n_iter converged support n_support plane_norms".split()  # noqa: SIM905
    },
    **{f"_{key}": key for key in ("has_row_weights", "against_rest", "takes_part", "plane_scales")},
    "n_features_in_": "n_features",
    "feature_names_in_": "feature_names",
    "support_vectors_": "support_vectors",
}

# Such pickles name these two classes, each in a module that this one stands in for.
Kernel = SimpleNamespace
sys.modules["pytsvm.estimators._kernel"] = sys.modules[__name__]
sys.modules["pytsvm.estimators._expansion"] = sys.modules[__name__]
# They also name each estimator by its file, and two of them shared this one.
sys.modules["pytsvm.estimators._twin"] = sys.modules["pytsvm.estimators"]


def KernelExpansion(kernel: Kernel, rows: Any, coef: Any, intercept: Any) -> dict[str, Any]:
    state = vars(kernel) | {"kernel": kernel.name, "rows": rows, "intercept": intercept}
    return state if kernel.name == "linear" else state | {"coef": coef}


def upgrade(attributes: dict[str, Any]) -> None:
    """Move the fitted attributes of such a pickle into a state of format 1."""
    state = attributes.pop("_planes") | {
        key: attributes.pop(name) for name, key in _ENTRIES.items() if name in attributes
    }
    state["kkt_violation"] = min(float(attributes.pop("kkt_violation_")), sys.float_info.max)
    if "dual_coef_" in attributes:
        state["dual_coef"] = to_dense(attributes.pop("dual_coef_"))
        state["n_training_rows"] = int(attributes.pop("shape_fit_")[0])
    attributes["_state"] = (1, state)
