"""The models that a file can hold, and the fields of each. All of these are promised for good."""

import dataclasses
from collections.abc import Callable, Mapping
from typing import Any

from sklearn.calibration import CalibratedClassifierCV
from sklearn.compose import ColumnTransformer, TransformedTargetRegressor
from sklearn.decomposition import PCA
from sklearn.dummy import DummyClassifier
from sklearn.frozen import FrozenEstimator
from sklearn.impute import SimpleImputer
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import FunctionTransformer, MinMaxScaler, OneHotEncoder, StandardScaler

from pytsvm._encoding import TableEncoder
from pytsvm.auto import AutoSVC, AutoSVR, ColumnWarper
from pytsvm.cells import LocalSVC, LocalSVR
from pytsvm.certificates import (
    CertifiedClassifier,
    CertifiedDetector,
    CertifiedRegressor,
    ThresholdClassifier,
)
from pytsvm.estimators import (
    GEPSVC,
    SVC,
    SVR,
    LeastSquaresTwinSVC,
    NonSymmetricSVC,
    NuSVC,
    NuSVR,
    OneClassSVM,
    TwinSVC,
    TwinSVR,
)
from pytsvm.io.models import _calibration, _column_steps, _scaled_target, _transformers

Fields = Mapping[str, Any]


@dataclasses.dataclass(frozen=True)
class StoredModel:
    """How one class is taken apart and put together."""

    cls: type
    get_params: Callable[[Any], Fields] = lambda model: model.get_params(deep=False)
    get_state: Callable[[Any], Fields] = lambda model: model._get_state()
    set_state: Callable[[Any, Fields], None] = lambda model, state: model._set_state(state)


def _check_steps(pipeline: Pipeline, state: Fields) -> None:
    """All that a Pipeline learns is in its steps, so it has no state to set."""
    steps = [step for name, step in pipeline.steps if isinstance(name, str)]
    if not 0 < len(steps) == len(pipeline.steps) or not all(
        step is None or step == "passthrough" or hasattr(step, "fit") for step in steps
    ):
        raise ValueError("a Pipeline's steps are not named models")


def _check_frozen(frozen: FrozenEstimator, state: Fields) -> None:
    if not hasattr(frozen.estimator, "fit"):
        raise ValueError("a FrozenEstimator does not hold a model")


def _constant_state(model: DummyClassifier) -> Fields:
    """A file of LIBSVM's with one class loads as a DummyClassifier."""
    if len(model.classes_) != 1 or model.n_outputs_ != 1:
        raise ValueError("Cannot save a DummyClassifier of several classes. Use pickle.")
    return {"classes": model.classes_}


def _set_constant_state(model: DummyClassifier, state: Fields) -> None:
    model.fit([[0.0]], state["classes"])


def _named(*names: str) -> Callable[[Any], Fields]:
    """A fixed list of parameters, since scikit-learn's classes gain more over time."""
    return lambda model: {name: getattr(model, name) for name in names}


STORED_MODELS = {
    "SVC": StoredModel(SVC),
    "NuSVC": StoredModel(NuSVC),
    "SVR": StoredModel(SVR),
    "NuSVR": StoredModel(NuSVR),
    "OneClassSVM": StoredModel(OneClassSVM),
    "TwinSVC": StoredModel(TwinSVC),
    "LeastSquaresTwinSVC": StoredModel(LeastSquaresTwinSVC),
    "GEPSVC": StoredModel(GEPSVC),
    "TwinSVR": StoredModel(TwinSVR),
    "NonSymmetricSVC": StoredModel(NonSymmetricSVC),
    "LocalSVC": StoredModel(LocalSVC),
    "LocalSVR": StoredModel(LocalSVR),
    "AutoSVC": StoredModel(AutoSVC),
    "AutoSVR": StoredModel(AutoSVR),
    "ColumnWarper": StoredModel(ColumnWarper),
    "CertifiedClassifier": StoredModel(CertifiedClassifier),
    "CertifiedRegressor": StoredModel(CertifiedRegressor),
    "CertifiedDetector": StoredModel(CertifiedDetector),
    "ThresholdClassifier": StoredModel(ThresholdClassifier),
    "TableEncoder": StoredModel(TableEncoder),
    "StandardScaler": StoredModel(
        StandardScaler,
        _named("copy", "with_mean", "with_std"),
        _transformers.standard_scaler_state,
        _transformers.set_standard_scaler_state,
    ),
    "MinMaxScaler": StoredModel(
        MinMaxScaler,
        _named("feature_range", "copy", "clip"),
        _transformers.min_max_scaler_state,
        _transformers.set_min_max_scaler_state,
    ),
    "SimpleImputer": StoredModel(
        SimpleImputer,
        _named(
            "missing_values",
            "strategy",
            "fill_value",
            "copy",
            "add_indicator",
            "keep_empty_features",
        ),
        _transformers.imputer_state,
        _transformers.set_imputer_state,
    ),
    "PCA": StoredModel(
        PCA,
        _named(
            "n_components",
            "copy",
            "whiten",
            "svd_solver",
            "tol",
            "iterated_power",
            "n_oversamples",
            "power_iteration_normalizer",
            "random_state",
        ),
        _transformers.pca_state,
        _transformers.set_pca_state,
    ),
    "OneHotEncoder": StoredModel(
        OneHotEncoder,
        _named(
            "categories",
            "drop",
            "sparse_output",
            "dtype",
            "handle_unknown",
            "min_frequency",
            "max_categories",
            "feature_name_combiner",
        ),
        _column_steps.one_hot_state,
        _column_steps.set_one_hot_state,
    ),
    "ColumnTransformer": StoredModel(
        ColumnTransformer,
        _named(
            "transformers",
            "remainder",
            "sparse_threshold",
            "n_jobs",
            "transformer_weights",
            "verbose",
            "verbose_feature_names_out",
        ),
        _column_steps.column_transformer_state,
        _column_steps.set_column_transformer_state,
    ),
    "FunctionTransformer": StoredModel(
        FunctionTransformer,
        _named(
            "func",
            "inverse_func",
            "validate",
            "accept_sparse",
            "check_inverse",
            "feature_names_out",
        ),
        _transformers.transformer_state,
        _column_steps.set_identity_state,
    ),
    "DummyClassifier": StoredModel(DummyClassifier, _named(), _constant_state, _set_constant_state),
    "CalibratedClassifierCV": StoredModel(
        CalibratedClassifierCV,
        _named("estimator", "method", "cv", "n_jobs", "ensemble"),
        _calibration.calibrated_state,
        _calibration.set_calibrated_state,
    ),
    "TransformedTargetRegressor": StoredModel(
        TransformedTargetRegressor,
        _scaled_target.get_params,
        _scaled_target.get_state,
        _scaled_target.set_state,
    ),
    "FrozenEstimator": StoredModel(
        FrozenEstimator, _named("estimator"), lambda _: {}, _check_frozen
    ),
    "Pipeline": StoredModel(Pipeline, _named("steps"), lambda _: {}, _check_steps),
}
