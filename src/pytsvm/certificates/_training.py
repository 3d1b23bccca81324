"""Tunes a model over the certificates' grid and fits it on all rows, with no certificate."""

from collections.abc import Collection
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, clone, is_regressor
from sklearn.model_selection import PredefinedSplit

from pytsvm._support import Rows, public_in
from pytsvm.certificates._candidates import auto_candidates
from pytsvm.certificates._criteria import tuning_scorer
from pytsvm.certificates._rows import as_rows, take
from pytsvm.certificates._tuning import stratified_folds
from pytsvm.search import WarmGridSearchCV

_N_FOLDS = 5


class Tuned(NamedTuple):
    """The chosen parameters, and their cross-validated error if the rows could be divided."""

    params: dict[str, Any]
    cv_error: float | None


@public_in("pytsvm.certificates")
def tune_parameters(
    estimator: BaseEstimator,
    X: Rows,
    y: ArrayLike,
    *,
    groups: ArrayLike | None = None,
    fixed: Collection[str] = (),
    max_tuning_rows: int | None = None,
    random_state: int = 0,
    verbose: bool = False,
) -> Tuned:
    """Search the grid of ``param_grid="auto"`` by cross-validation, as ``pytsvm train`` does.

    It minimises the error rate, which is balanced under balanced class weights, or a regressor's
    mean absolute error. It proves nothing.

    Parameters
    ----------
    estimator : SVM, twin SVM, or a Pipeline that ends in one
        It is not changed.
    X, y : array-like
        The rows, and their labels or targets.
    groups : array-like of shape (n_samples,), default=None
        No fold divides a group.
    fixed : collection of str
        Parameters of the last step that are not tuned.
    max_tuning_rows : int, default=None
        Search on a sample of at most this many rows.
    random_state : int, default=0
        Seeds the sample and the folds.
    verbose : bool, default=False
        Show a progress bar.

    Returns
    -------
    params : dict
        For ``estimator.set_params``.
    cv_error : float or None
        Their error, which the search flatters. None if there are too few rows to search.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from pytsvm import SVC
    >>> from pytsvm.certificates import tune_parameters
    >>> params, cv_error = tune_parameters(SVC(C=3), *load_iris(return_X_y=True), fixed=["C"])
    >>> list(params), bool(cv_error < 0.1)
    (['gamma'], True)
    """
    y = np.asarray(y)
    rows = np.random.RandomState(random_state).permutation(len(y))[:max_tuning_rows]
    X, y = take(as_rows(X, y), rows), y[rows]
    if groups is None and not is_regressor(estimator):
        folds = stratified_folds(y)
    else:
        folds = _folds_of_units(rows if groups is None else np.asarray(groups)[rows], random_state)
        folds = [(train, test) for train, test in folds if len(np.unique(y[train])) > 1]
    if not folds:
        return Tuned({}, None)
    candidates = auto_candidates(estimator, X, y, fixed=fixed)
    search = WarmGridSearchCV(
        clone(estimator),
        [{name: [value] for name, value in each.items()} for each in candidates],
        scoring=tuning_scorer(estimator, y),
        cv=folds,
        refit=False,
        error_score="raise",
        verbose=verbose,
    ).fit(X, y)
    perfect_score = 0.0 if is_regressor(estimator) else 1.0
    return Tuned(search.best_params_, float(perfect_score - search.best_score_))


def _folds_of_units(units: np.ndarray, seed: int) -> list[tuple[np.ndarray, np.ndarray]]:
    distinct, codes = np.unique(units, return_inverse=True)
    fold_of = np.random.RandomState(seed).permutation(len(distinct))[codes] % _N_FOLDS
    return list(PredefinedSplit(fold_of).split())
