"""The states of scikit-learn's transformers. See docs/reference/model-format.md.

Arrays keep their type, so that float32 stays float32. A column that was all NaN has NaN in them.
"""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator
from sklearn.decomposition import PCA
from sklearn.impute import MissingIndicator, SimpleImputer
from sklearn.preprocessing import MinMaxScaler, StandardScaler

from pytsvm._support import StateReader

Fields = Mapping[str, Any]

_MIN_MAX_ARRAYS = ("scale", "min", "data_min", "data_max", "data_range")
_PCA_SPECTRUM = ("explained_variance", "explained_variance_ratio", "singular_values")
# The ways in which PCA's solvers leave the components in memory. Each makes a product add its terms
# in another order, and so changes the last bits.
_LAYOUTS: dict[str, Callable[[NDArray[Any]], NDArray[Any]]] = {
    "rows": np.ascontiguousarray,
    "rows, reversed": lambda matrix: matrix[::-1].copy()[::-1],
    "columns": np.asfortranarray,
    "columns, with gaps": lambda matrix: np.asfortranarray(np.pad(matrix, ((0, 1), (0, 0))))[:-1],
}


def transformer_state(step: BaseEstimator, *attributes: str, **others: Any) -> Fields:
    """Return the entries that every transformer has, these fitted attributes, and the others."""
    state = {
        "n_features": step.n_features_in_,
        "feature_names": getattr(step, "feature_names_in_", None),
        "output": getattr(step, "_sklearn_output_config", {}).get("transform"),
        **{name: getattr(step, f"{name}_") for name in attributes},
        **others,
    }
    return {name: value for name, value in state.items() if value is not None}


def begin_state(step: BaseEstimator, state: Fields) -> tuple[StateReader, int]:
    """Set what every transformer has, and return a reader and the number of columns."""
    reader = StateReader(state)
    width = reader.scalar("n_features", int, 1)
    vars(step).update(reader.columns())
    if "output" in reader:
        step.set_output(transform=reader.scalar("output", str))
    return reader, width


def standard_scaler_state(scaler: StandardScaler) -> Fields:
    seen = np.atleast_1d(scaler.n_samples_seen_)
    return transformer_state(scaler, "mean", "var", "scale", n_samples_seen=seen)


def set_standard_scaler_state(scaler: StandardScaler, state: Fields) -> None:
    reader, width = begin_state(scaler, state)
    seen = reader.array("n_samples_seen", "iuf", (None,))
    scaler.n_samples_seen_ = seen[0] if len(seen) == 1 else seen
    needs = {"mean": scaler.with_mean, "var": scaler.with_std, "scale": scaler.with_std}
    for name, is_needed in needs.items():
        value = reader.array(name, "fi", (width,)) if is_needed or name in reader else None
        setattr(scaler, f"{name}_", value)


def min_max_scaler_state(scaler: MinMaxScaler) -> Fields:
    return transformer_state(scaler, *_MIN_MAX_ARRAYS, "n_samples_seen")


def set_min_max_scaler_state(scaler: MinMaxScaler, state: Fields) -> None:
    reader, width = begin_state(scaler, state)
    low, high = scaler.feature_range
    if not float(low) < float(high):
        reader.refuse("feature_range", "is empty")
    scaler.n_samples_seen_ = reader.scalar("n_samples_seen", int, 1)
    for name in _MIN_MAX_ARRAYS:
        setattr(scaler, f"{name}_", reader.array(name, "fi", (width,)))


def imputer_state(imputer: SimpleImputer) -> Fields:
    statistics = imputer.statistics_
    # Early versions of scikit-learn fill in the statistics as they are; later ones cast them.
    fill_dtype = getattr(imputer, "_fill_dtype", statistics.dtype)
    if statistics.dtype == object and fill_dtype.kind != "O":
        statistics = np.array(statistics.tolist())  # later versions hold a constant as objects
    return transformer_state(
        imputer,
        statistics=statistics,
        fit_dtype=imputer._fit_dtype.name,
        fill_dtype=fill_dtype.name,
        indicated=None if imputer.indicator_ is None else imputer.indicator_.features_,
    )


def set_imputer_state(imputer: SimpleImputer, state: Fields) -> None:
    reader, width = begin_state(imputer, state)
    imputer.statistics_ = reader.array("statistics", "biufO", (width,))
    for name in ("fit_dtype", "fill_dtype"):
        dtype = np.dtype(reader.scalar(name, str))
        if dtype.kind not in "iufO":
            reader.refuse(name, "is not a type of numbers or of objects")
        setattr(imputer, f"_{name}", dtype)
    imputer.indicator_ = None
    if imputer.add_indicator or "indicated" in reader:
        columns = reader.array("indicated", "i", (None,))
        if (np.diff(columns, prepend=-1, append=width) <= 0).any():
            reader.refuse("indicated", "is not a list of columns in order")
        # The imputer fits its indicator on a mask of the gaps, so one row of a mask rebuilds it.
        indicator = MissingIndicator(missing_values=imputer.missing_values, error_on_new=False)
        indicator._fit(np.isin(np.arange(width), columns)[None], precomputed=True)
        imputer.indicator_ = indicator


def pca_state(pca: PCA) -> Fields:
    return transformer_state(
        pca,
        "components",
        "mean",
        *_PCA_SPECTRUM,
        "n_samples",
        noise_variance=np.atleast_1d(pca.noise_variance_),
        layout=_layout(pca.components_),
        # For the C++ library, which could not round this as NumPy does in single precision.
        projected_mean=(pca.mean_.reshape(1, -1) @ pca.components_.T)[0],
    )


def set_pca_state(pca: PCA, state: Fields) -> None:
    reader, width = begin_state(pca, state)
    components = reader.array("components", "fi", (None, width))
    pca.mean_ = reader.array("mean", "fi", (width,))
    if not (np.isfinite(components).all() and np.isfinite(pca.mean_).all()):
        reader.refuse("components", "or 'mean' holds NaN or infinity")
    layout = reader.scalar("layout", str)
    if layout not in _LAYOUTS:
        reader.refuse("layout", "is unknown")
    pca.components_ = _LAYOUTS[layout](components)
    pca.n_components_ = len(components)
    for name in _PCA_SPECTRUM:
        setattr(pca, f"{name}_", reader.array(name, "fi", (len(components),)))
    pca.noise_variance_ = reader.array("noise_variance", "fi", (1,))[0]
    pca.n_samples_ = reader.scalar("n_samples", int, 1)


def _layout(matrix: NDArray[Any]) -> str:
    if matrix.flags.c_contiguous:
        return "rows"
    if matrix.strides[0] < 0:
        return "rows, reversed"
    return "columns" if matrix.flags.f_contiguous else "columns, with gaps"
