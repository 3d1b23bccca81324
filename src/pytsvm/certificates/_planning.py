"""Turns an estimator, its options and its rows into the plan for one method."""

import dataclasses
from collections.abc import Mapping

import numpy as np
from sklearn.base import BaseEstimator, clone, is_classifier
from sklearn.frozen import FrozenEstimator
from sklearn.utils import check_array
from sklearn.utils.validation import has_fit_parameter

from pytsvm._support import (
    Rows,
    check_class_count,
    final_step,
    in_memory,
    is_dask_array,
    transformers,
)
from pytsvm.auto import AutoEstimator
from pytsvm.certificates._candidates import (
    configure,
    is_pairwise,
    list_candidates,
    needs_prior_rows,
)
from pytsvm.certificates._models import bare_model, has_gamma, has_planes, is_svc, model_name
from pytsvm.certificates._parts import calibrates, has_frozen_part, with_own_parts
from pytsvm.certificates._plan import Options, Plan
from pytsvm.certificates._sample import Sample
from pytsvm.certificates._split import Split, seed_origin, settle_seed
from pytsvm.certificates._targets import TargetScaling, without_target_transformer
from pytsvm.certificates.goals import Goal, Interval
from pytsvm.certificates.methods import (
    METHODS,
    REGRESSION_METHODS,
    Automatic,
    HoldOut,
    Method,
    SelectionByBound,
)
from pytsvm.estimators import (
    KernelClassifier,
    KernelEstimator,
    check_training_rows,
)
from pytsvm.exceptions import Option, Refusal


def choose_method(
    name: str, methods: Mapping[str, Method], goal: Goal, sample: Sample, estimator: BaseEstimator
) -> Method:
    """Return the named method, or the default, if it has a proof for all that is asked."""
    asked = {
        "this goal": bool(goal.name) and goal.has_classes,
        "an adaptive interval": isinstance(goal, Interval) and bool(goal.is_adaptive),
        "groups": sample.has_groups,
        "subgroups": bool(sample.by),
        "rows in time order": sample.time is not None,
        "rows that stay on Dask's workers": sample.whole is not None,
    }
    demands = [demand for demand, is_asked in asked.items() if is_asked]
    if name == Automatic.name:
        # Picked rows would skew the probabilities, which nothing in the certificate shows.
        has_probabilities = calibrates(estimator) or hasattr(estimator, "predict_proba")
        return HoldOut() if demands or has_probabilities else Automatic()
    method = methods[name]
    if sample.weights is not None and isinstance(method, SelectionByBound):
        demands.append("row weights")
    if demands and not isinstance(method, HoldOut):
        raise Refusal(
            Option("method", name),
            f" has no proof for {demands[0]}, since its model may learn from the certifying rows. ",
            Option("method", HoldOut.name),
            " has one.",
        )
    return method


def make_plan(
    method: Method, options: Options, estimator: BaseEstimator, sample: Sample, goal: Goal
) -> Plan:
    """Check that the method applies to every candidate, then draw the split."""
    is_auto = isinstance(options.param_grid, str)
    candidates = list_candidates(None if is_auto else options.param_grid)
    if has_frozen_part([estimator, candidates]):
        # scikit-learn shares a frozen part with its owner, who could go on to refit it.
        estimator, candidates = with_own_parts((estimator, candidates))
    if scaling := TargetScaling.of(estimator, candidates):
        estimator = without_target_transformer(clone(estimator))
        candidates = [scaling.inner_params(params) for params in candidates]

    models = [configure(estimator, params, 0) for params in candidates]
    if len(goal.classes) == 1 or isinstance(final_step(estimator), KernelClassifier):
        check_class_count(goal.classes)
    for model in models:
        _check_model(model, is_auto, has_weights=sample.weights is not None)
        check_applies(method, model, len(goal.classes))
    if is_dask_array(sample.X):
        sample = dataclasses.replace(sample, X=in_memory(sample.X))
    pairwise = _check_layout(models, sample.X)

    needs_prior = bool(scaling) or any(
        needs_prior_rows(model)
        or (is_auto and (has_gamma(final_step(model)) or not goal.has_classes))
        for model in models
    )
    if sample.whole is None:
        seed = settle_seed(options.random_state, sample.digest(goal.has_classes))
        split = draw_split(method, options, sample, goal, needs_prior, seed)
    else:
        seed, split = sample.whole.seed, sample.whole.split
    scaling = scaling and scaling.fitted(sample.y[split.prior])
    return Plan(options, sample, goal, estimator, split, seed, candidates, pairwise, scaling)


def plan_for_fitted(options: Options, fitted: BaseEstimator, sample: Sample, goal: Goal) -> Plan:
    """Let every row certify."""
    seed = settle_seed(options.random_state, sample.digest(goal.has_classes))
    return Plan(options, sample, goal, fitted, Split(np.arange(0), np.arange(len(sample.y))), seed)


def draw_split(
    method: Method, options: Options, sample: Sample, goal: Goal, needs_prior: bool, seed: int
) -> Split:
    given, n_rows = options.prior_fraction, len(sample.y)
    may_spare = given == "auto" and not goal.name and not sample.has_groups
    fraction = method.prior_fraction(needs_prior, may_spare, n_rows)
    if given == 0 and fraction > 0:
        able = [
            repr(name) for name, each in METHODS.items() if not each.prior_fraction(False, False, 0)
        ]
        raise ValueError(
            f"prior_fraction=0 leaves no prior rows, and method={method.name!r} needs some here. "
            f"Only {' and '.join(able)} can do without, for a model with no transformers, "
            "scaled target, gamma='scale', class_weight='balanced' or automatic grid."
        )
    if given is not None and not isinstance(given, str):
        fraction = float(given)
    times = None if sample.time is None else sample.time.numbers
    groups = sample.groups_to_deal(seed_origin(options.random_state))
    return Split.of(n_rows, fraction, seed, groups, times)


def why_not(method: str, estimator: BaseEstimator, n_classes: int) -> str | None:
    """Say why a method does not apply to a model, or return None if it does.

    Parameters
    ----------
    method : str
        One of `METHOD_NAMES`.
    estimator : classifier or regressor
        The model, which need not be fitted.
    n_classes : int
        The number of classes, or 0 for a regressor.

    Returns
    -------
    str or None
        A clause such as "it needs two classes, not 3".

    Examples
    --------
    >>> from pytsvm import SVC
    >>> from pytsvm.certificates import why_not
    >>> why_not("pac-bayes", SVC(), 3)
    'it needs two classes, not 3'
    """
    if n_classes:
        return METHODS[method].obstacle(estimator, n_classes)
    if method not in REGRESSION_METHODS:
        return "it has no proof for a regressor"
    is_scaled = TargetScaling.of(estimator, []) is not None
    model = without_target_transformer(estimator) if is_scaled else estimator
    return REGRESSION_METHODS[method].obstacle(model, 0)


def check_applies(method: Method, estimator: BaseEstimator, n_classes: int) -> None:
    if reason := method.obstacle(estimator, n_classes):
        # scikit-learn's checks look for the first sentence.
        lead = "Only binary classification is supported. " if "two classes" in reason else ""
        raise Refusal(
            lead,
            Option("method", method.name),
            f" does not apply: {reason}. ",
            Option("method", HoldOut.name),
            f" takes any {'classifier' if n_classes else 'regressor'}.",
        )


def _check_model(model: BaseEstimator, is_auto: bool, has_weights: bool) -> None:
    final = bare_model(model)
    if isinstance(final, FrozenEstimator) and is_classifier(model):
        raise ValueError(
            "CertifiedClassifier has to fit the classifier itself, and this one is frozen. Use "
            f"certify with method={HoldOut.name!r}, on rows that it has not seen."
        )
    if isinstance(final, KernelEstimator | AutoEstimator):
        final._check_parameters()
    elif is_svc(final):
        final._validate_params()
    if is_auto and not (has_planes(final) or isinstance(final, AutoEstimator)):
        raise ValueError(
            f"param_grid='auto' knows SVMs and twin SVMs only. Give {model_name(final)} a grid in "
            "scikit-learn's form, or param_grid=None."
        )
    if has_weights and not has_fit_parameter(final, "sample_weight"):
        raise ValueError(f"The fit of {model_name(final)} takes no sample_weight.")


def _check_layout(models: list[BaseEstimator], X: Rows) -> bool:
    """Return whether X is a square matrix of kernel values. Also refuse bad rows before any fit."""
    if isinstance(models[0], KernelEstimator):
        check_training_rows(models[0], X)
    if not any(map(is_pairwise, models)):
        return False
    if not all(is_pairwise(model) and not transformers(model) for model in models):
        raise ValueError(
            "A precomputed X cannot be combined with transformers, or with candidates that take "
            "plain rows. Pass the kernel as a function instead."
        )
    n_rows, n_columns = check_array(X, accept_sparse="csr").shape
    if n_rows != n_columns:
        raise ValueError(f"A precomputed X must be a square matrix, not {n_rows} × {n_columns}.")
    return True
