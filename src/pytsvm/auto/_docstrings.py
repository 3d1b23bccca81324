"""The parts of their docstrings that `AutoSVC` and `AutoSVR` share."""

import inspect
from typing import TypeVar

_Documented = TypeVar("_Documented")

_SHARED = {
    "parameters": """
    cell_rows : int, "auto" or None, default="auto"
        A large table is divided into cells of about this many rows, each with a model of its own.
        "auto" is 2,000, for tables of more than 6,000 rows. None fits one model on all rows.
    model_params : dict, default=None
        Parameters of the last step that are fixed, not tuned, such as ``{"C": 3}``.
    source : dict, default=None
        How the training file was read, for `pytsvm.io.TableEncoder` to store.
    n_threads : int, default=None
        The most threads to use. None means every core. The model does not depend on it.
    random_state : int, RandomState or None, default=0
        Draws the samples and the folds. None is a fixed seed too.
    verbose : bool, default=False
        Whether to show progress on standard error.
    """,
    "attributes": """
    feature_importances_ : ndarray of shape (n_features,)
        How much each column moves a smooth fit of the target on the warped rows. They sum to 1.
        For rows that are not warped, each column's share of the variance.
    pipeline_ : Pipeline
        The fitted steps: "encoder", "warper" unless the rows are not warped, and "model".
    best_params_ : dict
        The parameters of the last step that were chosen or fixed.
    search_results_ : list of dict
        The "params" and the "cv_error" of each candidate.
    cv_error_ : float or None
        The chosen candidate's weighted error rate, `loss` or mean absolute error, or None if the
        rows are too few for folds. It is optimistic, since the warp has learnt from the same rows.
    out_of_fold_ : pytsvm.auto.OutOfFold or None
        That candidate's predictions of the rows that were left out. Files and pickles drop them.
    n_features_in_ : int
        The number of columns.
    feature_names_in_ : ndarray of str
        Their names, if `X` was a data frame whose names are strings.
    """,
    "rows": """
    X : data frame, array-like or sparse matrix of shape (n_samples, n_features)
        The rows. Any of them may have gaps, and a frame's columns may hold text or dates. A Dask
        array or DataFrame is read chunk by chunk, and what is predicted for it is a Dask array.
    """,
    "beside_rows": """
    sample_weight : array-like of shape (n_samples,), default=None
        A factor on each row's loss. A row of weight 0 takes no part.
    groups : array-like of shape (n_samples,), default=None
        Rows of one group, such as a patient, are left out together, so that the model is tuned for
        new groups. So are the copies of a row.
    time : array-like of shape (n_samples,), default=None
        When each row arose, as numbers or dates. Each fold is then predicted from earlier rows.
    """,
}


def with_shared_docs(documented: _Documented) -> _Documented:
    """Replace each `{name}` in the docstring of a class or a method."""
    if documented.__doc__ is not None:
        parts = {name: inspect.cleandoc(text) for name, text in _SHARED.items()}
        documented.__doc__ = inspect.cleandoc(documented.__doc__)
        for name, text in parts.items():
            documented.__doc__ = documented.__doc__.replace(f"{{{name}}}", text)
    return documented
