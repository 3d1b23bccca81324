"""A classifier that comes with a certificate."""

import dataclasses
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.dummy import DummyClassifier
from sklearn.utils import get_tags
from sklearn.utils.metaestimators import available_if
from sklearn.utils.validation import check_is_fitted, validate_data

from pytsvm._predictor import Predictor
from pytsvm._support import (
    StateReader,
    check_parameters,
    final_step,
    in_memory,
    is_dask_array,
    public_in,
    with_whole_rows,
)
from pytsvm.certificates import _wording
from pytsvm.certificates._assemble import assemble
from pytsvm.certificates._certified import CertifiedEstimator, terms_and_assumptions
from pytsvm.certificates._chunked import run_in_chunks, works_in_chunks
from pytsvm.certificates._lowered import classifier_function
from pytsvm.certificates._models import is_stand_in, model_name
from pytsvm.certificates._options import CLASSIFIER_RULES
from pytsvm.certificates._planning import (
    choose_method,
    make_plan,
    settle_candidates,
    with_unlabeled,
)
from pytsvm.certificates._rows import Rows, as_rows, check_labelled, given_labels, take
from pytsvm.certificates._scores import bare_model, leads
from pytsvm.certificates._sharing import SharedWork
from pytsvm.certificates.goals import stated_goal
from pytsvm.certificates.methods import METHODS
from pytsvm.estimators import TwinSVC


def _model_has(name: str) -> Callable[[Any], bool]:
    def check(self: "CertifiedClassifier") -> bool:
        is_learnt = hasattr(self, "estimator_") and not self._is_stand_in()
        return hasattr(self.estimator_ if is_learnt else self._given_estimator(), name)

    return check


@public_in("pytsvm")
class CertifiedClassifier(ClassifierMixin, CertifiedEstimator):
    """Fit and tune a classifier, and prove a limit on its error.

    The rows are split at random into a prior part and a certifying part. Whatever fixes the
    feature space (a Pipeline's transformers, ``gamma="scale"``, balanced class weights) is learnt
    from the prior part alone, and every choice made with the certifying rows is paid for. Put all
    preprocessing inside `estimator`: a scaler that has seen every row voids the certificate.

    Parameters
    ----------
    estimator : classifier, default=None
        Any scikit-learn classifier or Pipeline that the method takes. None means ``TwinSVC()``.
    method : str, default="auto"
        "auto" is "pick-to-learn", or "holdout" with a goal or groups, which no other method takes.
        For any classifier and any number of classes:

        - "pick-to-learn" learns from the prior part and every other row that it gets wrong.
        - "holdout" learns from the prior part.
        - "disagreement" learns from all rows, and needs unlabelled rows as well.

        For two classes, learning from all rows:

        - "pac-bayes" and "prior-pac-bayes" take SVMs and twin SVMs.
        - "support-count" takes an SVC.
    delta : float, default=0.01
        The chance that the certificate is wrong.
    param_grid : dict, list of dicts or "auto", default=None
        Candidates, as for `sklearn.model_selection.GridSearchCV`. "auto" is a fixed grid for SVMs
        and twin SVMs. The first three methods choose by cross-validation inside the prior part,
        and the others by the bound itself.
    prior_fraction : float, "auto" or None, default="auto"
        The share of rows in the prior part. None means half; for "pac-bayes" and "support-count"
        it means a tenth, or no rows if nothing needs them. "auto" is the same, except that without
        a goal or groups, "pick-to-learn" and "holdout" certify on at most 32√n of the n rows.
    cost : "balanced" or dict, default=None
        A goal: the least mean error of the classes, or the least mean cost. A dict gives the cost
        of missing a row of a class, and 1 for any class that it leaves out. There may be one goal
        at most. The model is tuned for it, its threshold is set, and the certificate is about it.
    min_recall : dict, default=None
        A goal: the least recall of one of two classes, such as ``{"sick": 0.9}``.
    min_precision : dict, default=None
        A goal: the least precision of one of two classes, such as ``{"fraud": 0.8}``.
    max_error : float, default=None
        A goal: the largest error rate among the rows that the model `accepts`.
    prior : {"elongated", "spherical"}, default="elongated"
        The shape of the prior that "prior-pac-bayes" builds from the prior part's model.
    optimize : {"gibbs", "risk"}, default="gibbs"
        The bound by which the PAC-Bayes methods choose a candidate.
    max_tuning_rows : int, default=None
        If the prior part is larger than this, the candidate is chosen on this many of its rows
        alone, which is faster. A method that would search on all rows does the same once the prior
        part has half as many. The certificate holds all the same.
    random_state : int, RandomState or None, default=0
        Seeds the split, and any ``random_state=None`` inside `estimator`. Trying seeds until the
        bound looks good voids the certificate.
    n_jobs : int, default=None
        The number of joblib's workers for the search.
    verbose : bool, default=False
        Whether to show progress on standard error.

    Attributes
    ----------
    certificate_ : Certificate
        Its `risk_bound` limits the error rate of `predict`, and its `bounds` limit other rates.
    estimator_ : classifier
        The fitted model. If the rows it learns from hold one class, it predicts that class.
        Where a goal moved the threshold, its last step holds the model as `estimator` and the
        threshold as `threshold_`, and predicts with both.
    best_params_ : dict
        The chosen candidate.
    search_results_ : list of dict
        For each candidate, its "params" and either its "cv_error", which is the loss that tuning
        minimised, or its "risk_bound" and "gibbs_bound". Where `max_tuning_rows` applies, these
        two only rank models of the tuning rows, and are no guarantees.
    prior_indices_ : ndarray of int
        The rows of the prior part. All others certify.
    training_indices_ : ndarray of int
        The rows that the model's last step was fitted on, in order.
    classes_ : ndarray of shape (n_classes,)
        The labels.
    n_features_in_ : int
        The number of features, if X has columns.
    feature_names_in_ : ndarray of str
        Their names, if X has any.

    See Also
    --------
    certify : Certify a model that is already fitted.

    Examples
    --------
    >>> from sklearn.datasets import load_breast_cancer
    >>> from sklearn.pipeline import make_pipeline
    >>> from sklearn.preprocessing import StandardScaler
    >>> from pytsvm import SVC, CertifiedClassifier
    >>> X, y = load_breast_cancer(return_X_y=True)
    >>> model = CertifiedClassifier(make_pipeline(StandardScaler(), SVC())).fit(X, y)
    >>> model.certificate_.risk_bound < 0.15
    True
    """

    # A model that was pickled by release 0.1 has none of these.
    cost: str | Mapping[Any, float] | None = None
    min_recall: Mapping[Any, float] | None = None
    min_precision: Mapping[Any, float] | None = None
    max_error: float | None = None
    _min_lead: float | None = None

    def __init__(
        self,
        estimator: BaseEstimator | None = None,
        *,
        method: str = "auto",
        delta: float = 0.01,
        param_grid: Any = None,
        prior_fraction: float | str | None = "auto",
        cost: str | Mapping[Any, float] | None = None,
        min_recall: Mapping[Any, float] | None = None,
        min_precision: Mapping[Any, float] | None = None,
        max_error: float | None = None,
        prior: str = "elongated",
        optimize: str = "gibbs",
        max_tuning_rows: int | None = None,
        random_state: Any = 0,
        n_jobs: int | None = None,
        verbose: bool = False,
    ) -> None:
        self.estimator = estimator
        self.method = method
        self.delta = delta
        self.param_grid = param_grid
        self.prior_fraction = prior_fraction
        self.cost = cost
        self.min_recall = min_recall
        self.min_precision = min_precision
        self.max_error = max_error
        self.prior = prior
        self.optimize = optimize
        self.max_tuning_rows = max_tuning_rows
        self.random_state = random_state
        self.n_jobs = n_jobs
        self.verbose = verbose

    def fit(
        self, X: Rows, y: ArrayLike, X_unlabeled: Rows = None, groups: ArrayLike | None = None
    ) -> "CertifiedClassifier":
        """Tune, fit and certify.

        Parameters
        ----------
        X : array-like, sparse matrix or data frame
            The rows, in any form that `estimator` takes.
        y : array-like of shape (n_samples,)
            Their labels.
        X_unlabeled : array-like, sparse matrix or data frame, default=None
            Further rows from the same source, for "disagreement". Other methods ignore it.
        groups : array-like of shape (n_samples,), default=None
            Each row's patient, site or other unit, if these and not the rows are independent. The
            bounds are then about a random row of a new group, each group counting once.

        Returns
        -------
        self
            The fitted classifier.

        Raises
        ------
        ValueError
            If the data cannot prove a required rate. It says how many rows that would take.
        """
        return self._fit(X, y, X_unlabeled, groups)

    def _fit(
        self,
        X: Rows,
        y: ArrayLike,
        X_unlabeled: Rows,
        groups: ArrayLike | None,
        shared: SharedWork | None = None,
    ) -> "CertifiedClassifier":
        """Fit, with the same result whether or not work is shared with other models of X."""
        self._check_parameters()
        estimator = self._given_estimator()
        y = given_labels(y)
        classes = np.unique(y)
        goal = stated_goal(self, classes)
        method = choose_method(self.method, goal, groups is not None)
        is_plain = not goal.name and groups is None
        in_chunks = is_dask_array(X) and is_plain and works_in_chunks(method, self, estimator)
        X, y = check_labelled(with_whole_rows(X) if in_chunks else in_memory(X), y)
        plan = make_plan(method, self, estimator, X, y, goal, groups)
        if in_chunks:
            fit, given = run_in_chunks(method, plan)
        else:
            plan = settle_candidates(method, dataclasses.replace(plan, shared=shared))
            if method.needs_unlabeled:
                plan = with_unlabeled(method, plan, in_memory(X_unlabeled))
            fit = method.run(plan)
            given = plan.predictions(fit.model, np.arange(len(y)), fit.trained_on)
        terms, assumptions = terms_and_assumptions(plan, fit, groups is not None)
        name = model_name(bare_model(fit.model))
        certificate = assemble(method, self.delta, name, given, terms, assumptions)

        validate_data(self, X, skip_check_array=True)
        own = {"classes_": classes, "_min_lead": fit.terms.get("min_lead")}
        self._set_fitted(self._fit_attributes(plan, fit, certificate) | own)
        return self

    def predict(self, X: Rows) -> NDArray[Any]:
        """Predict labels. This is the function whose error the certificate limits.

        Parameters
        ----------
        X : array-like, sparse matrix or data frame
            The rows.

        Returns
        -------
        ndarray of shape (n_samples,)
            Labels from ``classes_``.
        """
        X = self._model_input(X)
        return self.estimator_.predict(X)

    def accepts(self, X: Rows) -> NDArray[np.bool_]:
        """Say which rows the model answers for. Without `max_error` it accepts them all.

        Parameters
        ----------
        X : array-like, sparse matrix or data frame
            The rows.

        Returns
        -------
        ndarray of bool, of shape (n_samples,)
            False where the model abstains. `predict` labels those rows too.
        """
        X = self._model_input(X)
        return leads(self.estimator_, X) >= (self._min_lead or 0.0)

    @available_if(_model_has("decision_function"))
    def decision_function(self, X: Rows) -> NDArray[Any]:
        """Return the model's scores.

        Parameters
        ----------
        X : array-like, sparse matrix or data frame
            The rows.

        Returns
        -------
        ndarray of shape (n_samples,) or (n_samples, n_classes)
            A class that the model never saw scores minus infinity.
        """
        X = self._model_input(X)
        if self._is_stand_in():
            scores = self.estimator_.predict_proba(X)
            if len(self.classes_) == 2:
                return self._widen(scores, 0.0) @ [-1.0, 1.0]
        else:
            scores = self.estimator_.decision_function(X)
            n_seen = len(self.estimator_.classes_)
            by_pairs = getattr(final_step(self.estimator_), "decision_function_shape", "") == "ovo"
            if n_seen == len(self.classes_) or (by_pairs and n_seen > 2):
                return scores
        return self._widen(np.c_[-scores, scores] if scores.ndim == 1 else scores, -np.inf)

    @available_if(_model_has("predict_proba"))
    def predict_proba(self, X: Rows) -> NDArray[Any]:
        """Return the model's probabilities. The certificate says nothing about them.

        They ignore a goal's threshold. Class weights and picked rows both skew them, so for
        calibrated ones use the hold-out method and no class weights.

        Parameters
        ----------
        X : array-like, sparse matrix or data frame
            The rows.

        Returns
        -------
        ndarray of shape (n_samples, n_classes)
            A class that the model never saw has probability 0.
        """
        X = self._model_input(X)
        return self._widen(self.estimator_.predict_proba(X), 0.0)

    def _function(self) -> Predictor:
        return classifier_function(self)

    def _given_estimator(self) -> BaseEstimator:
        return TwinSVC() if self.estimator is None else self.estimator

    def _is_stand_in(self) -> bool:
        return is_stand_in(self.estimator_)

    def _model_input(self, X: Rows) -> Rows:
        """Return X for the model, which checks X itself unless it does not see all of it."""
        check_is_fitted(self)
        if self._is_pairwise or isinstance(self.estimator_, DummyClassifier):
            X = as_rows(X)
            validate_data(self, X, skip_check_array=True, reset=False)
        return take(X, columns=self.training_indices_) if self._is_pairwise else X

    def _widen(self, columns: NDArray[Any], filler: float) -> NDArray[Any]:
        """Turn a column for each class that the model saw into one for each of `classes_`."""
        wide = np.full((len(columns), len(self.classes_)), filler)
        wide[:, np.searchsorted(self.classes_, self.estimator_.classes_)] = columns
        return wide

    def _check_parameters(self) -> None:
        values = {name: getattr(self, name) for name in CLASSIFIER_RULES}
        check_parameters(type(self).__name__, CLASSIFIER_RULES, values)

    def _get_state(self) -> dict[str, Any]:
        check_is_fitted(self)
        state = self._pickled_state() | {"search_results": _wording.plain(self.search_results_)}
        if self._is_stand_in():
            position = np.searchsorted(self.classes_, self.estimator_.classes_[0])
            state |= {"estimator_": None, "constant_class": int(position)}
        return state

    def _pickled_state(self) -> dict[str, Any]:
        abstention = {} if self._min_lead is None else {"min_lead": self._min_lead}
        return super()._pickled_state() | {"classes": self.classes_} | abstention

    def _read_state(self, reader: StateReader) -> dict[str, Any]:
        attributes, classes = super()._read_state(reader), reader.classes()
        min_lead = reader.scalar("min_lead", float, 0) if "min_lead" in reader else None
        if not reader.is_pickle and min_lead != attributes["certificate_"].details.get("min_lead"):
            reader.refuse("min_lead", "is not the one that was certified")
        model = _read_model(reader, classes)
        return attributes | {"classes_": classes, "estimator_": model, "_min_lead": min_lead}

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        estimator = self._given_estimator()
        if CLASSIFIER_RULES["estimator"].accepts(estimator):
            tags.input_tags = get_tags(estimator).input_tags
        binary = [name for name, method in METHODS.items() if method.selects_by_bound]
        tags.classifier_tags.multi_class = self.method not in binary and not (
            self.min_recall or self.min_precision
        )
        return tags


def _read_model(reader: StateReader, classes: np.ndarray) -> BaseEstimator:
    if "constant_class" in reader:
        position = reader.scalar("constant_class", int, 0)
        if position >= len(classes):
            reader.refuse("constant_class", "is not one of the classes")
        return DummyClassifier().fit([None], classes[[position]])
    model = reader.entry("estimator_")
    if reader.is_pickle:
        return model
    if not (hasattr(model, "predict") and hasattr(model, "classes_")):
        reader.refuse("estimator_", "is not a fitted classifier")
    if not set(model.classes_.tolist()) <= set(classes.tolist()):
        reader.refuse("estimator_", "predicts other classes")
    return model
