"""What kind of model an estimator is."""

from sklearn import svm
from sklearn.base import BaseEstimator
from sklearn.dummy import DummyClassifier
from sklearn.frozen import FrozenEstimator

from pytsvm._engine import KERNELS_WITH_GAMMA, Kernel
from pytsvm._support import Rows, apply_transformers, final_step, has_own_rule, replaced_methods
from pytsvm.auto import AutoEstimator
from pytsvm.certificates._scores import ThresholdClassifier
from pytsvm.certificates._targets import without_target_transformer
from pytsvm.estimators import (
    SVC,
    KernelClassifier,
    KernelEstimator,
    TwinClassifier,
    model_of,
)


def unfrozen(model: BaseEstimator) -> BaseEstimator:
    return model.estimator if isinstance(model, FrozenEstimator) else model


def bare_model(model: BaseEstimator) -> BaseEstimator:
    """Return the last step of a model, without any threshold or transformer of its target."""
    final = final_step(without_target_transformer(model))
    return final.estimator if isinstance(final, ThresholdClassifier) else final


def kernel_machine(model: BaseEstimator) -> BaseEstimator:
    """Return the same, or for a table model its own last step, or one like it if it is unfitted."""
    final = bare_model(model)
    if not isinstance(final, AutoEstimator):
        return final
    if hasattr(final, "pipeline_"):
        return final_step(final.pipeline_)
    return final._new_model(dict(final.model_params or {}))


def features_of(model: BaseEstimator, X: Rows) -> Rows:
    """Return the rows as the `kernel_machine` of a fitted model sees them."""
    features, final = apply_transformers(without_target_transformer(model), X), bare_model(model)
    if isinstance(final, AutoEstimator):
        return apply_transformers(final.pipeline_, features)
    return features


def is_stand_in(estimator: BaseEstimator) -> bool:
    """Return whether a constant took the model's place, as its training rows held one class."""
    final = final_step(estimator)
    return isinstance(final, DummyClassifier) and len(getattr(final, "classes_", ())) == 1


def model_name(estimator: BaseEstimator) -> str:
    final = bare_model(unfrozen(estimator))
    return "constant model" if is_stand_in(final) else type(final).__name__


def is_kernel_model(model: BaseEstimator) -> bool:
    """Return whether it predicts by the planes of an SVM or a twin SVM, however it found them."""
    return isinstance(model, KernelClassifier | svm.SVC) and not has_own_rule(model)


def has_planes(model: BaseEstimator) -> bool:
    """Return the same for a model of any task: a classifier, a regressor or a one-class model."""
    kinds = (KernelEstimator, svm.SVC, svm.SVR, svm.NuSVR, svm.OneClassSVM)
    return isinstance(model, kinds) and not has_own_rule(model)


def has_own_methods(model: BaseEstimator) -> bool:
    """Return whether it is an SVM or a twin SVM that a subclass makes predict in another way."""
    return isinstance(model, KernelClassifier | svm.SVC) and has_own_rule(model)


def is_svc(model: BaseEstimator) -> bool:
    """Return whether it solves the SVM's own problem, and predicts by the solution."""
    return isinstance(model, SVC | svm.SVC) and replaced_methods(model) <= {"score"}


def uses_kernel_of(fitted: BaseEstimator, stated: BaseEstimator) -> bool:
    """Return whether a model was fitted with the kernel that the parameters of `stated` name."""
    used, gamma = model_of(fitted).expansion.kernel, stated.gamma
    if isinstance(gamma, str):
        is_auto = gamma == "auto" and used.is_native
        gamma = 1 / fitted.n_features_in_ if is_auto else used.gamma
    named = Kernel.resolve(stated.kernel, gamma, stated.degree, stated.coef0, None)
    return named == used if used.is_native else named.name == used.name


def check_stated_kernel(fitted: BaseEstimator) -> None:
    if not uses_kernel_of(fitted, stated=fitted):
        raise ValueError(
            "The model's kernel parameters were changed after it was fitted, so they do not show "
            "what the bound has to pay for. Fit it again."
        )


def is_twin(model: BaseEstimator) -> bool:
    return isinstance(model, TwinClassifier)


def has_gamma(model: BaseEstimator) -> bool:
    return has_planes(model) and model.kernel in KERNELS_WITH_GAMMA
