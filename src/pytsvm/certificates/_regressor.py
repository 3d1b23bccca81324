"""A regressor whose predictions come with a certified interval."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.frozen import FrozenEstimator

from pytsvm._predictor import Predictor
from pytsvm._support import (
    Floats,
    Rows,
    StateReader,
    check_targets,
    final_step,
    lazy_on_dask,
    public_in,
)
from pytsvm.auto import AutoSVR
from pytsvm.certificates._candidates import is_pairwise, list_candidates
from pytsvm.certificates._certified import CertifiedEstimator
from pytsvm.certificates._collection import given_sample
from pytsvm.certificates._flow import Certified, certify_fitted, fit_and_certify
from pytsvm.certificates._intervals import Width
from pytsvm.certificates._lowered import regressor_function
from pytsvm.certificates._options import REGRESSOR_RULES
from pytsvm.certificates._parts import with_own_parts
from pytsvm.certificates._plan import Options
from pytsvm.certificates._planning import check_applies, choose_method
from pytsvm.certificates._sample import Sample
from pytsvm.certificates.goals import Interval
from pytsvm.certificates.methods import REGRESSION_METHODS, HoldOut, Method
from pytsvm.estimators import SVR


@public_in("pytsvm")
class CertifiedRegressor(RegressorMixin, CertifiedEstimator):
    """Fit and tune a regressor, and prove how many new rows lie within its interval.

    The rows are split at random into a prior part and a certifying part. Whatever fixes the
    feature space, and the target's scale, is learnt from the prior part alone. Put all
    preprocessing inside `estimator`: a scaler that has seen every row voids the certificate.

    Parameters
    ----------
    estimator : regressor, default=None
        Any scikit-learn regressor or Pipeline. None means ``AutoSVR()``. To scale another's target,
        wrap it in ``TransformedTargetRegressor(transformer=StandardScaler())``. A model that is
        already fitted goes in a `sklearn.frozen.FrozenEstimator`; every row then certifies, and
        must be new to it.
    method : {"holdout", "support-count"}, default="holdout"
        "holdout" learns from the prior part, and finds the narrowest interval that proves
        `coverage`. "support-count" fits an SVR on all rows, and proves what share of new rows lie
        in its own tube, of half-width ``epsilon``.
    coverage : float, default=0.9
        The least share of new rows in the interval. "support-count" ignores it.
    interval : {"auto", "adaptive", "constant"}, default="auto"
        An adaptive interval is wider where the prior rows were harder to predict, and stays
        positive if their targets were. A constant one is the prediction ± ``half_width_``. "auto"
        is adaptive for `AutoSVR`.
    delta : float, default=0.01
        The chance that the certificate is wrong.
    param_grid : dict, list of dicts or "auto", default=None
        Candidates, as for `sklearn.model_selection.GridSearchCV`. "auto" is a fixed grid for SVR,
        NuSVR and TwinSVR, which leaves ``epsilon`` as it is. "holdout" chooses the least
        cross-validated mean absolute error inside the prior part, and "support-count" the least
        bound.
    prior_fraction : float, "auto" or None, default="auto"
        The share of rows in the prior part. "auto" and None mean half; for "support-count" they
        mean a tenth, or no rows if nothing needs them.
    max_tuning_rows : int, default=None
        If the prior part is larger than this, the candidate is chosen on this many of its rows
        alone, which is faster. The certificate holds all the same.
    allow_copies : bool, default=False
        Rows that repeat far more than chance gives are refused, since no bound holds for copies.
        True says that they are separate observations that happen to agree.
    assume : list of str, default=None
        As for `CertifiedClassifier`.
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
        Its `risk_bound` limits the share of new rows outside `predict_interval`.
    half_width_ : float
        Half the width of the interval, in the units of y. Of an adaptive one, its median on the
        prior rows, or with `time` on the latest.
    estimator_ : regressor
        The fitted model.
    population_ : pytsvm.population.Population
        What `check` compares later rows with. None in a model of format 1 or 2.
    best_params_ : dict
        The chosen candidate.
    search_results_ : list of dict
        For each candidate, its "params" and either its "cv_error", which is a mean absolute error
        in the units of y, or its "risk_bound".
    prior_indices_ : ndarray of int
        The rows of the prior part. Of a large Dask collection, only those that were sampled.
    certifying_indices_ : ndarray of int
        The rows that certify.
    training_indices_ : ndarray of int
        The rows that the model's last step was fitted on, in order. Of a large Dask collection it
        has learnt from all that do not certify, and these are the sampled ones.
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

    _parameter_rules = REGRESSOR_RULES

    half_width_: float
    _adaptive: Width | None

    def __init__(
        self,
        estimator: BaseEstimator | None = None,
        *,
        method: str = HoldOut.name,
        coverage: float = 0.9,
        interval: str = "auto",
        delta: float = 0.01,
        param_grid: Any = None,
        prior_fraction: float | str | None = "auto",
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
        self.coverage = coverage
        self.interval = interval
        self.delta = delta
        self.param_grid = param_grid
        self.prior_fraction = prior_fraction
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
        groups: ArrayLike | None = None,
        sample_weight: ArrayLike | None = None,
        by: Any = None,
        time: Any = None,
    ) -> "CertifiedRegressor":
        """Tune, fit and certify.

        Parameters
        ----------
        X : array-like, sparse matrix or data frame
            The rows, in any form that `estimator` takes, or as a Dask array or DataFrame.
        y : array-like of shape (n_samples,)
            Their targets.
        groups : array-like of shape (n_samples,) or str, default=None
            For the hold-out, each row's patient, site or other unit, if these and not the rows are
            independent. The coverage is then that of a random row of a new group, each group
            counting once.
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
            The fitted regressor.

        Raises
        ------
        ValueError
            If there are too few rows to prove `coverage`. It says how many that would take.
        """
        self._check_parameters()
        estimator = self._given_estimator()
        goal = Interval(coverage=float(self.coverage), is_adaptive=self._is_adaptive() or None)
        beside = {"groups": groups, "sample_weight": sample_weight, "by": by, "time": time}
        sample = given_sample(self, self._as_recorded(X), y, _given_targets, **beside)
        method = choose_method(self.method, REGRESSION_METHODS, goal, sample, estimator)
        if isinstance(estimator, FrozenEstimator):
            certified = self._certify_frozen(method, sample, goal)
        else:
            certified = fit_and_certify(method, Options.of(self), estimator, sample, goal)
        assert isinstance(certified.fit.goal, Interval)
        adaptive = certified.fit.width if goal.is_adaptive else None
        self._keep(certified, {"half_width_": certified.fit.goal.half_width, "_adaptive": adaptive})
        return self

    @lazy_on_dask
    def predict(self, X: Rows) -> Floats:
        """Predict targets.

        Parameters
        ----------
        X : array-like, sparse matrix or data frame
            The rows.

        Returns
        -------
        ndarray of shape (n_samples,)
            Each row's prediction.
        """
        X = self._model_input(X)
        return self._ask_model("predict", X)

    @lazy_on_dask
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
            The lower and the upper end, both of which belong to the interval.
        """
        X = self._model_input(X)
        predicted = np.ravel(self._ask_model("predict", X))
        return self._width.ends(predicted, self._width.scales(self.estimator_, X))

    @property
    def _width(self) -> Width:
        return self._adaptive or Width(float(self.half_width_))

    def _given_estimator(self) -> BaseEstimator:
        return AutoSVR() if self.estimator is None else self.estimator

    def _is_adaptive(self) -> bool:
        estimator = self._given_estimator()
        if self.interval == "auto":
            return isinstance(final_step(estimator), AutoSVR) and self.method == HoldOut.name
        if self.interval == "adaptive" and (
            isinstance(estimator, FrozenEstimator) or is_pairwise(estimator)
        ):
            raise ValueError(
                "An adaptive interval is learnt from the features of the prior rows. A frozen "
                "regressor and a precomputed kernel have none, so use interval='constant'."
            )
        return self.interval == "adaptive"

    def _certify_frozen(self, method: Method, sample: Sample, goal: Interval) -> Certified:
        """Let every row certify a copy of the model, which its owner cannot refit."""
        frozen = with_own_parts(self.estimator)
        is_searched = isinstance(self.param_grid, str) or list_candidates(self.param_grid) != [{}]
        if is_searched or is_pairwise(frozen):
            raise ValueError(
                "A frozen regressor takes neither a param_grid nor a precomputed kernel."
            )
        if sample.time is not None or sample.weights is not None:
            raise ValueError(
                "A frozen regressor learns nothing, so it takes no time and no weights."
            )
        check_applies(method, frozen, 0)
        return certify_fitted(method, Options.of(self), frozen, sample, goal)

    def _score_of(self, model: BaseEstimator, X: Rows) -> Floats:
        return np.ravel(model.predict(X))

    def _function(self) -> Predictor:
        return regressor_function(self)

    def _pickled_state(self) -> dict[str, Any]:
        state = super()._pickled_state() | {"half_width": float(self.half_width_)}
        return state if self._adaptive is None else state | vars(self._adaptive)

    def _read_state(self, reader: StateReader) -> dict[str, Any]:
        attributes, half_width = super()._read_state(reader), reader.scalar("half_width", float, 0)
        goal, adaptive = attributes["certificate_"].goal, None
        if not reader.is_pickle and half_width != getattr(goal, "half_width", None):
            reader.refuse("half_width", "is not the one that was certified")
        if getattr(goal, "is_adaptive", False):
            adaptive = Width(
                reader.scalar("factor", float, 0),
                reader.scalar("spread", SVR),
                reader.scalar("of_logarithm", bool),
                None if reader.entry("lowest") is None else reader.scalar("lowest", float),
            )
        own = {"half_width_": half_width, "_adaptive": adaptive}
        return attributes | own | {"estimator_": self._read_model(reader)}


def _given_targets(y: ArrayLike | None) -> Floats:
    if y is None:
        raise ValueError("CertifiedRegressor requires y to be passed, but the target y is None.")
    targets = check_targets(y)
    if len(targets) < 2:
        raise ValueError(f"Found {len(targets)} sample(s): that is too few rows to certify.")
    return targets
