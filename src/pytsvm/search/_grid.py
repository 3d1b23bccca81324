"""The grid search."""

import math
from collections import Counter
from time import perf_counter
from typing import Any

import numpy as np
from joblib import effective_n_jobs
from sklearn import get_config
from sklearn.base import BaseEstimator, clone, is_classifier
from sklearn.exceptions import FitFailedWarning
from sklearn.model_selection import GridSearchCV, ParameterGrid, check_cv
from sklearn.utils import indexable
from sklearn.utils.parallel import Parallel, delayed

from pytsvm._support import count_rows, final_prefix, progress_bar, public_in, warn_caller
from pytsvm.exceptions import Option, Refusal
from pytsvm.search._candidates import (
    Family,
    as_arguments,
    divide,
    joins_batches,
    sort_into_families,
)
from pytsvm.search._fold import FoldResult, SearchInput, evaluate_fold
from pytsvm.search._scoring import Scoring


@public_in("pytsvm")
class WarmGridSearchCV(GridSearchCV):
    """`sklearn.model_selection.GridSearchCV` that shares work among its candidates.

    In each fold, every distinct setting of a Pipeline's transformers is fitted once. For pytsvm's
    models, each kernel is computed once, each ridge is factored once, solutions start from
    those for a neighbouring C, and a twin plane that several candidates have is solved once. Any
    other estimator is fitted candidate by candidate.

    The models differ from those fitted one by one by less than their `tol`, so a score can differ
    where a row lies that close to the boundary.

    Parameters
    ----------
    estimator : estimator or Pipeline
        The model to tune.
    param_grid : dict or list of dicts
        The values to try for each parameter.
    cv : int, splitter or iterable, default=5
        The folds. A number gives folds without shuffling, stratified for a classifier.
    scoring : str, callable, list or dict, default=None
        The metric or metrics. None is the estimator's `score`.
    refit : bool, str or callable, default=True
        Whether to fit the best candidate on all rows. With several metrics, the name of the one
        that decides.
    n_jobs : int, default=None
        How many joblib workers share the folds and kernels.
    verbose : bool, default=False
        Whether to show progress on standard error.
    pre_dispatch : int or str, default="2*n_jobs"
        How many tasks joblib prepares ahead.
    error_score : float or "raise", default=nan
        The score of a candidate whose fit fails.
    return_train_score : bool, default=False
        Whether `cv_results_` holds scores on the training rows too.

    Attributes
    ----------
    cv_results_ : dict of ndarrays
        As in `GridSearchCV`. Time spent on shared work is divided among those who share it.
    best_estimator_, best_score_, best_params_, best_index_
        The best candidate, as in `GridSearchCV`, whose other attributes are here too.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from pytsvm import TwinSVC, WarmGridSearchCV
    >>> grid = {"C1": [0.1, 1], "C2": [0.1, 1], "gamma": [0.1, 1000]}
    >>> search = WarmGridSearchCV(TwinSVC(), grid).fit(*load_iris(return_X_y=True))
    >>> search.best_params_["gamma"]
    0.1
    """

    def __init__(
        self,
        estimator: BaseEstimator,
        param_grid: Any,
        cv: Any = 5,
        scoring: Any = None,
        refit: Any = True,
        n_jobs: int | None = None,
        verbose: bool = False,
        *,
        pre_dispatch: int | str = "2*n_jobs",
        error_score: float | str = np.nan,
        return_train_score: bool = False,
    ) -> None:
        super().__init__(
            estimator,
            param_grid,
            scoring=scoring,
            n_jobs=n_jobs,
            refit=refit,
            cv=cv,
            verbose=verbose,
            pre_dispatch=pre_dispatch,
            error_score=error_score,
            return_train_score=return_train_score,
        )

    def fit(self, X: Any, y: Any = None, **params: Any) -> "WarmGridSearchCV":
        """Score every candidate on every fold, then fit the best one on all rows.

        Parameters
        ----------
        X : array-like or sparse matrix of shape (n_samples, n_features)
            The rows.
        y : array-like of shape (n_samples,), default=None
            Their labels or targets, if there are any.
        **params
            As in `GridSearchCV.fit`. With anything but `groups` and the final step's
            `sample_weight`, with weights under metadata routing, or with scikit-learn's callbacks,
            no work is shared.

        Returns
        -------
        self
            The fitted search.
        """
        self._validate_params()
        scorers, refit_metric = self._get_scorers()
        X, y = indexable(X, y)
        routed = self._get_routed_params_for_fit(params)
        fit_params, score_params = dict(routed.estimator.fit), dict(routed.scorer.score)
        weight_key = f"{final_prefix(self.estimator)}sample_weight"
        if (
            set(fit_params) - {weight_key}
            or set(score_params) - {"sample_weight"}
            or (set(params) - {"groups"} and get_config()["enable_metadata_routing"])
            or _has_callbacks(self)
        ):
            return super().fit(X, y, **params)
        weights: Any = fit_params.get(weight_key)
        if np.ndim(weights) and len(weights) != count_rows(X):
            raise ValueError(f"{weight_key} has {len(weights)} values for {count_rows(X)} rows.")

        splitter = check_cv(self.cv, y, classifier=is_classifier(self.estimator))
        splits = list(splitter.split(X, y, **routed.splitter.split))
        candidates = list(ParameterGrid(self.param_grid))
        if not splits or not candidates:
            raise ValueError("No fits were performed: there are no folds or no candidates.")
        scorers = getattr(scorers, "_scorers", scorers)
        is_accuracy = self.scoring is None or self.scoring == "accuracy"
        scoring = Scoring(scorers, is_accuracy, self.error_score)
        families = sort_into_families(self.estimator, candidates)
        sharing = frozenset(
            position
            for family in families
            for position, member in family.members.items()
            if joins_batches(member)
        )
        search = SearchInput(X, y, weights, score_params, scoring, self.return_train_score, sharing)
        outcomes = self._evaluate(search, families, splits, len(candidates))
        _report_failures(outcomes, self.error_score)

        metrics = _spread_error_scores(outcomes)
        if metrics is not None and callable(self.scoring):
            self._check_refit_for_multimetric(metrics)
            refit_metric = self.refit
        results = self._format_results(candidates, len(splits), outcomes)
        found = {"multimetric_": metrics is not None, "n_splits_": len(splits), "scorer_": scorers}
        if self.refit or metrics is None:
            found.update(self._best_of(results, refit_metric))
        if self.refit:
            found.update(self._refit(found["best_params_"], X, y, fit_params))
        self.__dict__.pop("feature_names_in_", None)
        self.__dict__.update(found, cv_results_=results)
        return self

    def _evaluate(
        self, search: SearchInput, families: list[Family], splits: list[Any], n_candidates: int
    ) -> list[FoldResult]:
        """Return the results by candidate, and then by fold."""
        n_workers = effective_n_jobs(self.n_jobs)
        if n_workers > 1:
            # Twice as many jobs as workers, since some kernels take far longer than others.
            families = divide(families, math.ceil(2 * n_workers / len(splits)))
        jobs = [(fold, family) for fold in range(len(splits)) for family in families]
        outcomes: dict[tuple[int, int], FoldResult] = {}
        with progress_bar("Searching", n_candidates * len(splits), self.verbose) as bar:
            advance = bar.advance if n_workers == 1 else None
            options = {"n_jobs": n_workers, "pre_dispatch": self.pre_dispatch}
            try:
                parallel = Parallel(**options, return_as="generator" if self.verbose else "list")
            except ValueError:  # a back end that cannot hand over its results one by one
                parallel = Parallel(**options)
            results = parallel(
                delayed(evaluate_fold)(search, family, *splits[fold], advance)
                for fold, family in jobs
            )
            for (fold, _), of_family in zip(jobs, results, strict=True):
                for position, outcome in of_family.items():
                    outcomes[position, fold] = outcome
                bar.update(len(outcomes))
        return [outcomes[key] for key in sorted(outcomes)]

    def _best_of(self, results: dict[str, Any], metric: str) -> dict[str, Any]:
        if not callable(self.refit) and np.isnan(results[f"mean_test_{metric}"]).all():
            raise Refusal(
                "No candidate has a score on every fold, so none is the best. Use another ",
                Option("scoring"),
                " or ",
                Option("cv"),
                "; ",
                Option("error_score", "raise"),
                " shows why a fit or a score fails.",
            )
        index = self._select_best_index(self.refit, metric, results)
        best = {"best_index_": index, "best_params_": results["params"][index]}
        if not callable(self.refit):
            best["best_score_"] = results[f"mean_test_{metric}"][index]
        return best

    def _refit(
        self, parameters: dict[str, Any], X: Any, y: Any, fit_params: dict[str, Any]
    ) -> dict[str, Any]:
        model = clone(self.estimator).set_params(**clone(parameters, safe=False))
        started = perf_counter()
        model.fit(X, *as_arguments(y), **fit_params)
        found = {"best_estimator_": model, "refit_time_": perf_counter() - started}
        if hasattr(model, "feature_names_in_"):
            found["feature_names_in_"] = model.feature_names_in_
        return found


def _has_callbacks(search: BaseEstimator) -> bool:
    """Return whether it, or an estimator in it, has callbacks, which must hear of every fit."""
    return any(hasattr(part, "_skl_callbacks") for part in [search, *search.get_params().values()])


def _report_failures(outcomes: list[FoldResult], error_score: float | str) -> None:
    reasons = [each["fit_error"] for each in outcomes if each["fit_error"] is not None]
    if not reasons:
        return
    if len(reasons) == len(outcomes):
        raise Refusal(f"All the {len(outcomes)} fits failed. The first said: ", *reasons[0].args)
    errors = Counter(map(str, reasons))
    details = "\n".join(f"{count} failed with:\n{error}" for error, count in errors.items())
    warn_caller(
        f"{errors.total()} fits failed out of a total of {len(outcomes)}, and score {error_score}. "
        f"error_score='raise' stops at the first.\n{details}",
        FitFailedWarning,
    )


def _spread_error_scores(outcomes: list[FoldResult]) -> dict[str, Any] | None:
    """Give each failure its score under every metric. Return one dict of scores, if several."""
    scores = (each["test_scores"] for each in outcomes)
    metrics = next((score for score in scores if isinstance(score, dict)), None)
    if metrics is not None:
        for outcome in outcomes:
            for key in outcome.keys() & {"test_scores", "train_scores"}:
                if not isinstance(outcome[key], dict):
                    outcome[key] = dict.fromkeys(metrics, outcome[key])
    return metrics
