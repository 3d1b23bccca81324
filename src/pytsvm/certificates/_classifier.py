"""A classifier that comes with a certificate."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.dummy import DummyClassifier
from sklearn.utils import Tags
from sklearn.utils.metaestimators import available_if

from pytsvm._predictor import Predictor
from pytsvm._support import Floats, Rows, StateReader, final_step, lazy_on_dask, public_in
from pytsvm.auto import AutoSVC
from pytsvm.certificates._certified import CertifiedEstimator
from pytsvm.certificates._collection import given_sample
from pytsvm.certificates._flow import fit_and_certify
from pytsvm.certificates._lowered import classifier_function
from pytsvm.certificates._models import is_stand_in
from pytsvm.certificates._options import CLASSIFIER_RULES
from pytsvm.certificates._plan import Options
from pytsvm.certificates._planning import choose_method
from pytsvm.certificates._rows import given_labels
from pytsvm.certificates._scores import leads, signed_scores
from pytsvm.certificates.goals import stated_goal
from pytsvm.certificates.methods import METHODS, SelectionByBound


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
        Any scikit-learn classifier or Pipeline that the method takes. None means ``AutoSVC()``.
    method : str, default="auto"
        "auto" is "holdout" with a goal, `groups`, `by` or `time`, which no other method takes,
        and for a model with probabilities. Otherwise the prior part chooses: "holdout" if it is
        noisy or shows a weak spot, and else "pick-to-learn".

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
        and twin SVMs; `AutoSVC` tunes itself. The first three methods choose by cross-validation
        inside the prior part, and the others by the bound itself.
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
    allow_copies : bool, default=False
        Rows that repeat far more than chance gives are refused, since no bound holds for copies.
        True says that they are separate observations that happen to agree.
    assume : list of str, default=None
        What you know of the rows though they look otherwise: some of "measured", "unselected",
        "unseen" and "same-period". A refusal names the word that settles it, and the sentence
        then states that as a proviso.
    keep : list, default=None
        Columns that are ordinary features, though they look like an identifier that repeats, which
        is refused, or like a date or a counter that follows the rows' order, which is left out.
    random_state : "auto", int, RandomState or None, default="auto"
        Seeds the split, and any ``random_state=None`` inside `estimator`. "auto" takes the seed
        from the SHA-256 of the data. Trying seeds until the result looks good voids the
        certificate.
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
    population_ : pytsvm.population.Population
        What `check` compares later rows with. None in a model of format 1 or 2.
    best_params_ : dict
        The chosen candidate.
    search_results_ : list of dict
        For each candidate, its "params" and either its "cv_error", which is the loss that tuning
        minimised, or its "risk_bound" and "gibbs_bound". Where `max_tuning_rows` applies, these
        two only rank models of the tuning rows, and are no guarantees.
    prior_indices_ : ndarray of int
        The rows of the prior part. Of a large Dask collection, only those that were sampled.
    certifying_indices_ : ndarray of int
        The rows that certify.
    training_indices_ : ndarray of int
        The rows that the model's last step was fitted on, in order. Of a large Dask collection it
        has learnt from all that do not certify, and these are the sampled ones.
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

    _parameter_rules = CLASSIFIER_RULES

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
        allow_copies: bool = False,
        assume: list[str] | None = None,
        keep: list[str | int] | None = None,
        random_state: Any = "auto",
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
        self.allow_copies = allow_copies
        self.assume = assume
        self.keep = keep
        self.random_state = random_state
        self.n_jobs = n_jobs
        self.verbose = verbose

    def fit(
        self,
        X: Rows,
        y: ArrayLike,
        *,
        X_unlabeled: Rows | None = None,
        groups: ArrayLike | None = None,
        sample_weight: ArrayLike | None = None,
        by: Any = None,
        time: Any = None,
    ) -> "CertifiedClassifier":
        """Tune, fit and certify.

        Parameters
        ----------
        X : array-like, sparse matrix or data frame
            The rows, in any form that `estimator` takes, or as a Dask array or DataFrame.
        y : array-like of shape (n_samples,)
            Their labels.
        X_unlabeled : array-like, sparse matrix or data frame, default=None
            Further rows from the same source, for "disagreement". Other methods ignore it.
        groups : array-like of shape (n_samples,) or str, default=None
            Each row's patient, site or other unit, if these and not the rows are independent. The
            bounds are then about a random row of a new group, each group counting once. A text
            names a column of X.
        sample_weight : array-like of shape (n_samples,), default=None
            Weights for training alone. Each row counts once in the bounds.
        by : Series, data frame, str, dict or list, default=None
            Columns beside X, or names of its own, in whose categories or bands each rate is limited
            too. A number's bands are the prior part's quartiles, unless ``{"age": [40, 60]}`` or
            ``(series, [40, 60])`` gives the edges.
        time : Series or str, default=None
            Each row's date or number, or the name of that column, which is then no feature. The
            latest rows certify, and the earlier ones are the prior part.

        Returns
        -------
        self
            The fitted classifier.

        Raises
        ------
        ValueError
            If the rows are evidently not independent, or cannot prove a required rate. It says
            what would settle that.
        """
        self._check_parameters()
        estimator = self._given_estimator()
        beside = {"groups": groups, "sample_weight": sample_weight, "by": by, "time": time}
        sample = given_sample(
            self, self._as_recorded(X), y, given_labels, X_unlabeled=X_unlabeled, **beside
        )
        goal = stated_goal(self, sample.classes())
        method = choose_method(self.method, METHODS, goal, sample, estimator)
        certified = fit_and_certify(method, Options.of(self), estimator, sample, goal)
        self._keep(certified, {"classes_": goal.classes})
        return self

    @lazy_on_dask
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
        return self._ask_model("predict", X)

    @lazy_on_dask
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
    @lazy_on_dask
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
            scores = self._ask_model("predict_proba", X)
            if len(self.classes_) == 2:
                return self._widen(scores, 0.0) @ [-1.0, 1.0]
        else:
            scores = self._ask_model("decision_function", X)
            n_seen = len(self.estimator_.classes_)
            by_pairs = getattr(final_step(self.estimator_), "decision_function_shape", "") == "ovo"
            if n_seen == len(self.classes_) or (by_pairs and n_seen > 2):
                return scores
        return self._widen(np.c_[-scores, scores] if scores.ndim == 1 else scores, -np.inf)

    @available_if(_model_has("predict_proba"))
    @lazy_on_dask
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
        return self._widen(self._ask_model("predict_proba", X), 0.0)

    def _given_estimator(self) -> BaseEstimator:
        return AutoSVC() if self.estimator is None else self.estimator

    def _is_stand_in(self) -> bool:
        return is_stand_in(self.estimator_)

    @property
    def _min_lead(self) -> float | None:
        return self.certificate_.goal.min_lead

    def _score_of(self, model: BaseEstimator, X: Rows) -> Floats:
        if len(model.classes_) == 2:
            return signed_scores(model, X, np.sort(model.classes_))
        return leads(model, X)

    def _widen(self, columns: NDArray[Any], filler: float) -> NDArray[Any]:
        """Turn a column for each class that the model saw into one for each of `classes_`."""
        wide = np.full((len(columns), len(self.classes_)), filler)
        wide[:, np.searchsorted(self.classes_, self.estimator_.classes_)] = columns
        return wide

    def _function(self) -> Predictor:
        return classifier_function(self)

    def _get_state(self) -> dict[str, Any]:
        state = super()._get_state()
        if self._is_stand_in():
            position = np.searchsorted(self.classes_, self.estimator_.classes_[0])
            state |= {"estimator_": None, "constant_class": int(position)}
        return state

    def _pickled_state(self) -> dict[str, Any]:
        return super()._pickled_state() | {"classes": self.classes_}

    def _read_state(self, reader: StateReader) -> dict[str, Any]:
        attributes, classes = super()._read_state(reader), reader.classes()
        return attributes | {"classes_": classes, "estimator_": _read_model(reader, classes)}

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        method = METHODS.get(self.method) if isinstance(self.method, str) else None
        is_binary = isinstance(method, SelectionByBound) or self.min_recall or self.min_precision
        tags.classifier_tags.multi_class = not is_binary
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
