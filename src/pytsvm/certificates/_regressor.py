"""A regressor whose predictions come with a certified interval."""

import dataclasses
from typing import Any, TypeVar

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, RegressorMixin, clone
from sklearn.frozen import FrozenEstimator
from sklearn.utils import Tags, check_consistent_length, get_tags
from sklearn.utils.validation import check_is_fitted, validate_data

from pytsvm._predictor import Predictor
from pytsvm._support import (
    Floats,
    StateReader,
    check_parameters,
    check_targets,
    in_memory,
    public_in,
)
from pytsvm.certificates import _wording
from pytsvm.certificates._assemble import certificate_from
from pytsvm.certificates._candidates import list_candidates
from pytsvm.certificates._certificate import Certificate
from pytsvm.certificates._certified import CertifiedEstimator, terms_and_assumptions
from pytsvm.certificates._intervals import constant_half_width
from pytsvm.certificates._lowered import regressor_function
from pytsvm.certificates._options import REGRESSOR_RULES
from pytsvm.certificates._overlap import has_training_rows
from pytsvm.certificates._plan import CertifiedFit, Plan, Selection
from pytsvm.certificates._planning import make_plan, settle_candidates
from pytsvm.certificates._risks import OUTSIDE, interval_about
from pytsvm.certificates._rows import Rows, Split, as_rows, take
from pytsvm.certificates._scores import bare_model
from pytsvm.certificates._targets import TargetScaling, without_target_transformer
from pytsvm.certificates.goals import Interval
from pytsvm.certificates.methods import REGRESSION_METHODS, HoldOut, Method, SupportCount
from pytsvm.estimators import SVR

_Class = TypeVar("_Class")


def _with_method_names(cls: type[_Class]) -> type[_Class]:
    """Write the methods' names, which their own files define, into the class's docstring."""
    for field, kind in [("{hold_out}", HoldOut), ("{support_count}", SupportCount)]:
        cls.__doc__ = cls.__doc__ and cls.__doc__.replace(field, f'"{kind.name}"')
    return cls


@public_in("pytsvm")
@_with_method_names
class CertifiedRegressor(RegressorMixin, CertifiedEstimator):
    """Fit and tune a regressor, and prove how many new rows lie within ±w of its prediction.

    The rows are split at random into a prior part and a certifying part. Whatever fixes the
    feature space, and the target's scale, is learnt from the prior part alone. Put all
    preprocessing inside `estimator`: a scaler that has seen every row voids the certificate.

    Parameters
    ----------
    estimator : regressor, default=None
        Any scikit-learn regressor or Pipeline. None means ``SVR()``. To scale the target, wrap the
        regressor in ``TransformedTargetRegressor(transformer=StandardScaler())``. A model that is
        already fitted goes in a `sklearn.frozen.FrozenEstimator`; every row then certifies, and
        must be new to it.
    method : {{hold_out}, {support_count}}, default={hold_out}
        {hold_out} learns from the prior part, and finds the narrowest interval that proves
        `coverage`. {support_count} fits an SVR on all rows, and proves what share of new rows lie
        in its own tube, of half-width ``epsilon``.
    coverage : float, default=0.9
        The least share of new rows in the interval. {support_count} ignores it.
    delta : float, default=0.01
        The chance that the certificate is wrong.
    param_grid : dict, list of dicts or "auto", default=None
        Candidates, as for `sklearn.model_selection.GridSearchCV`. "auto" is a fixed grid for SVR,
        NuSVR and TwinSVR, which leaves ``epsilon`` as it is. {hold_out} chooses the least
        cross-validated mean absolute error inside the prior part, and {support_count} the least
        bound.
    prior_fraction : float, "auto" or None, default="auto"
        The share of rows in the prior part. "auto" and None mean half; for {support_count} they
        mean a tenth, or no rows if nothing needs them.
    max_tuning_rows : int, default=None
        If the prior part is larger than this, the candidate is chosen on this many of its rows
        alone, which is faster. The certificate holds all the same.
    random_state : int, RandomState or None, default=0
        Seeds the split, and any ``random_state=None`` inside `estimator`. Trying seeds until the
        interval looks good voids the certificate.
    n_jobs : int, default=None
        The number of joblib's workers for the search.
    verbose : bool, default=False
        Whether to show progress on standard error.

    Attributes
    ----------
    certificate_ : Certificate
        Its `risk_bound` limits the share of new rows outside `predict_interval`.
    half_width_ : float
        Half the width of the interval, in the units of y.
    estimator_ : regressor
        The fitted model.
    best_params_ : dict
        The chosen candidate.
    search_results_ : list of dict
        For each candidate, its "params" and either its "cv_error", which is a mean absolute error
        in the units of y, or its "risk_bound".
    prior_indices_ : ndarray of int
        The rows of the prior part. All others certify.
    training_indices_ : ndarray of int
        The rows that the model's last step was fitted on, in order.
    n_features_in_ : int
        The number of features, if X has columns.
    feature_names_in_ : ndarray of str
        Their names, if X has any.

    See Also
    --------
    CertifiedClassifier : The same for classes.

    Examples
    --------
    >>> from sklearn.datasets import make_friedman1
    >>> from pytsvm import SVR, CertifiedRegressor
    >>> X, y = make_friedman1(1000, noise=1, random_state=0)
    >>> model = CertifiedRegressor(SVR(C=30)).fit(X, y)
    >>> model.certificate_.risk_bound <= 0.1, model.half_width_ < 4
    (True, True)
    >>> model.predict_interval(X).shape
    (1000, 2)
    """

    half_width_: float

    def __init__(
        self,
        estimator: BaseEstimator | None = None,
        *,
        method: str = HoldOut.name,
        coverage: float = 0.9,
        delta: float = 0.01,
        param_grid: Any = None,
        prior_fraction: float | str | None = "auto",
        max_tuning_rows: int | None = None,
        random_state: Any = 0,
        n_jobs: int | None = None,
        verbose: bool = False,
    ) -> None:
        self.estimator = estimator
        self.method = method
        self.coverage = coverage
        self.delta = delta
        self.param_grid = param_grid
        self.prior_fraction = prior_fraction
        self.max_tuning_rows = max_tuning_rows
        self.random_state = random_state
        self.n_jobs = n_jobs
        self.verbose = verbose

    def fit(self, X: Rows, y: ArrayLike, groups: ArrayLike | None = None) -> "CertifiedRegressor":
        """Tune, fit and certify.

        Parameters
        ----------
        X : array-like, sparse matrix or data frame
            The rows, in any form that `estimator` takes.
        y : array-like of shape (n_samples,)
            Their targets.
        groups : array-like of shape (n_samples,), default=None
            For the hold-out, each row's patient, site or other unit, if these and not the rows are
            independent. The coverage is then that of a random row of a new group, each group
            counting once.

        Returns
        -------
        self
            The fitted regressor.

        Raises
        ------
        ValueError
            If there are too few rows to prove `coverage`. It says how many that would take.
        """
        self._check_parameters()
        method = REGRESSION_METHODS[self.method]
        if groups is not None and not method.takes_goals:
            raise ValueError(
                f"method={method.name!r} has no proof for groups, since its model learns from the "
                f"certifying rows. method={HoldOut.name!r} has one."
            )
        X, y = _check_rows(X, y)
        plan, fit = self._run(method, X, y, groups)
        certifying = plan.predictions(fit.model, plan.split.certifying, fit.trained_on)
        terms, assumptions = terms_and_assumptions(plan, fit, groups is not None)
        terms |= {"task": Interval.name, **method.interval_terms(plan, fit.model, certifying)}
        certificate = self._certificate(method, plan, fit, terms, assumptions)

        validate_data(self, X, skip_check_array=True)
        attributes = self._fit_attributes(plan, fit, certificate)
        self._set_fitted(attributes | {"half_width_": terms["half_width"]})
        return self

    def predict(self, X: Rows) -> Floats:
        """Predict targets.

        Parameters
        ----------
        X : array-like, sparse matrix or data frame
            The rows.

        Returns
        -------
        ndarray of shape (n_samples,)
            The middle of each row's interval.
        """
        check_is_fitted(self)
        if self._is_pairwise:  # the model does not see all of X, so it cannot check it
            X = as_rows(X)
            validate_data(self, X, skip_check_array=True, reset=False)
            X = take(X, columns=self.training_indices_)
        return self.estimator_.predict(X)

    def predict_interval(self, X: Rows) -> Floats:
        """Return the intervals whose coverage the certificate proves.

        The coverage is an average over new rows. It can be lower for rows of some one kind.

        Parameters
        ----------
        X : array-like, sparse matrix or data frame
            The rows.

        Returns
        -------
        ndarray of shape (n_samples, 2)
            The prediction less and plus ``half_width_``. Both ends belong to the interval.
        """
        return interval_about(self.predict(X), self.half_width_)

    def _function(self) -> Predictor:
        return regressor_function(self)

    def _given_estimator(self) -> BaseEstimator:
        return SVR() if self.estimator is None else self.estimator

    def _run(
        self, method: Method, X: Rows, y: Floats, groups: ArrayLike | None
    ) -> tuple[Plan, CertifiedFit]:
        """Split the rows and fit the model. Both results are in the caller's own terms."""
        estimator, goal = self._given_estimator(), Interval(np.empty(0), None, float(self.coverage))
        names = (field.name for field in dataclasses.fields(_Options) if field.init)
        options = _Options(*(getattr(self, name) for name in names))
        is_auto = isinstance(self.param_grid, str)
        candidates = list_candidates(None if is_auto else self.param_grid)
        scaling = TargetScaling.of(estimator, candidates)
        if is_frozen := isinstance(estimator, FrozenEstimator):
            options.prior_fraction = None  # the split is put aside, so 0 is no fault
        if scaling is None:
            plan = make_plan(method, options, estimator, X, y, goal, groups, needs_prior=is_auto)
            plan = _without_prior(plan) if is_frozen else plan
            plan = settle_candidates(method, plan)
            return plan, method.run(plan)

        if not is_auto:
            inner = map(scaling.inner_params, candidates)
            options.param_grid = [{name: [v] for name, v in each.items()} for each in inner]
        bare = without_target_transformer(clone(estimator))
        plan = make_plan(method, options, bare, X, y, goal, groups, needs_prior=True)
        scaler = scaling.fit_scaler(y[plan.split.prior])
        scaled = np.asarray(scaler.transform(y[:, None].copy())).ravel()
        plan = settle_candidates(method, dataclasses.replace(plan, y=scaled))
        fit = method.run(plan)
        unit = float(scaler.scale_[0]) if scaler.with_std else 1.0
        selection = _in_outer_terms(fit.selection, scaling, unit)
        fit = dataclasses.replace(
            fit, model=scaling.put_back(fit.model, scaler), selection=selection
        )
        candidates = list(map(scaling.outer_params, plan.candidates))
        return dataclasses.replace(plan, estimator=estimator, candidates=candidates, y=y), fit

    def _certificate(
        self,
        method: Method,
        plan: Plan,
        fit: CertifiedFit,
        terms: dict[str, Any],
        assumptions: tuple[str, ...],
    ) -> Certificate:
        given = plan.predictions(fit.model, np.arange(len(plan.y)), fit.trained_on)
        share = terms["coverage"]
        if share is None:
            share = 1 - method.risk_bound(terms | {"delta": float(self.delta), "n_compared": 1})
        else:
            assumptions += ("The coverage, too, was chosen before any result was seen.",)
        terms = terms | {"constant_half_width": constant_half_width(given, share)}
        name = type(bare_model(_unfrozen(fit.model))).__name__
        return certificate_from(
            method,
            self.delta,
            name,
            given,
            OUTSIDE.loss(given, terms["half_width"]),
            terms,
            assumptions,
        )

    def _check_parameters(self) -> None:
        values = {name: getattr(self, name) for name in REGRESSOR_RULES}
        check_parameters(type(self).__name__, REGRESSOR_RULES, values)

    def _get_state(self) -> dict[str, Any]:
        check_is_fitted(self)
        return self._pickled_state() | {"search_results": _wording.plain(self.search_results_)}

    def _pickled_state(self) -> dict[str, Any]:
        return super()._pickled_state() | {"half_width": float(self.half_width_)}

    def _read_state(self, reader: StateReader) -> dict[str, Any]:
        attributes, model = super()._read_state(reader), reader.entry("estimator_")
        half_width = reader.scalar("half_width", float, 0)
        if not reader.is_pickle:
            if half_width != attributes["certificate_"].details.get("half_width"):
                reader.refuse("half_width", "is not the one that was certified")
            if model is None or not REGRESSOR_RULES["estimator"].accepts(model):
                reader.refuse("estimator_", "is not a regressor")
            check_is_fitted(model)
        return attributes | {"estimator_": model, "half_width_": half_width}

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        estimator = self._given_estimator()
        if REGRESSOR_RULES["estimator"].accepts(estimator):
            tags.input_tags = get_tags(without_target_transformer(estimator)).input_tags
        return tags


@dataclasses.dataclass
class _Options:
    """The regressor's parameters as a plan reads them."""

    delta: float
    param_grid: Any
    prior_fraction: float | str | None
    max_tuning_rows: int | None
    random_state: Any
    n_jobs: int | None
    verbose: bool
    # No method for regression has a Gaussian prior or a Gibbs bound.
    prior: str = dataclasses.field(default="", init=False)
    optimize: str = dataclasses.field(default="risk", init=False)


def _check_rows(X: Rows, y: ArrayLike | None) -> tuple[Rows, Floats]:
    """Check lengths and targets. X stays as it is, for it may hold text or missing values."""
    if y is None:
        raise ValueError("CertifiedRegressor requires y to be passed, but the target y is None.")
    X, targets = as_rows(in_memory(X)), check_targets(y)
    check_consistent_length(X, targets)
    if len(targets) < 2:
        raise ValueError(f"Found {len(targets)} sample(s): that is too few rows to certify.")
    return X, targets


def _unfrozen(model: BaseEstimator) -> BaseEstimator:
    return model.estimator if isinstance(model, FrozenEstimator) else model


def _without_prior(plan: Plan) -> Plan:
    """Let every row certify a model that is already fitted."""
    if plan.candidates != [{}] or plan.pairwise:
        raise ValueError("A frozen regressor takes neither a param_grid nor a precomputed kernel.")
    if has_training_rows(_unfrozen(plan.estimator), plan.X, len(plan.y)):
        raise ValueError(
            "A frozen regressor needs rows that it has not seen, and these are, or include, its "
            "training rows. To use those, let CertifiedRegressor do the fitting."
        )
    return dataclasses.replace(plan, split=Split(np.arange(0), np.arange(len(plan.y))))


def _in_outer_terms(selection: Selection, scaling: TargetScaling, unit: float) -> Selection:
    """Give a search on the scaled target the names and the units that the caller uses."""

    def restated(figures: dict[str, Any]) -> dict[str, Any]:
        error = figures.get("cv_error")
        return figures if error is None else figures | {"cv_error": error * unit}

    results = [
        restated(each) | {"params": scaling.outer_params(each["params"])}
        for each in selection.results
    ]
    return Selection(scaling.outer_params(selection.params), results, restated(selection.terms))
