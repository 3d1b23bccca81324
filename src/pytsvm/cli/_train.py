"""The `train` command."""

import argparse
import dataclasses
from typing import Any

import numpy as np
from sklearn.base import is_classifier
from sklearn.model_selection import PredefinedSplit
from sklearn.pipeline import Pipeline

from pytsvm._support import progress_bar
from pytsvm.certificates import (
    Rows,
    auto_candidates,
    bare_model,
    for_few_rows,
    is_balanced,
    stratified_folds,
    take,
    tuning_scorer,
)
from pytsvm.cli import _models, _reading
from pytsvm.cli._arguments import REGRESSORS
from pytsvm.cli._console import show, shows_progress
from pytsvm.cli._outputs import check_outputs
from pytsvm.io import save
from pytsvm.io.tables import Dataset, quoted, read_training_rows
from pytsvm.search import WarmGridSearchCV

_N_FOLDS = 5
_Folds = list[tuple[np.ndarray, np.ndarray]]


def run(args: argparse.Namespace) -> int:
    check_outputs({"--save": args.save}, [args.file])
    is_numeric = args.model in REGRESSORS
    reading = dataclasses.replace(_reading.read_options(args), numeric_target=is_numeric)
    data = read_training_rows(args.file, reading)
    _reading.announce(data, args.file, show)
    _reading.check_target_varies(data)
    options = _models.ModelOptions.of(args, show)
    name = args.model or options.usual_models(is_numeric)[0]
    options.check_settings([name])
    n_rows, seed = data.X.shape[0], options.seed or 0
    pipeline, fixed = options.estimator(name, data), dict(options.settings)
    n_tuning = options.tuning_rows(n_rows)
    if n_tuning is not None:
        show(_models.shortcut_sentence(_models.tuning_shortcut(n_tuning)))

    rows = np.random.RandomState(seed).permutation(n_rows)[:n_tuning]
    with progress_bar("Training", 2, shows_progress()) as bar:
        folds = _folds(data, rows, seed)
        searched = for_few_rows(pipeline, len(rows)) if len(rows) < n_rows else pipeline
        params, error = _tune(searched, fixed, take(data.X, rows), data.y[rows], folds)
        bar.advance()
        template = bare_model(pipeline.set_params(**params)).set_params(verbose=shows_progress())
        pipeline.fit(data.X, data.y)
    # A step that scales the target fits a copy of its regressor.
    for model in (template, bare_model(pipeline)):
        model.set_params(verbose=False)
    save(pipeline, args.save)

    shown = _models.show_params(fixed | params) or "default parameters"
    show(f"\nSaved the {type(template).__name__} ({shown}) to {args.save}")
    if error is not None:
        kind, figure = f"{'balanced ' * is_balanced(pipeline)}error", f"{error:.1%}"
        if is_numeric:
            kind, figure = "mean absolute error", f"{error:.4g}"
        kind += "" if data.groups is None else f", by {quoted(data.source['group'])}"
        show(f"Cross-validated {kind}: {figure}. That is an estimate, and tuning flatters it.")
    show("For a model with a guarantee, use pytsvm certify --save.")
    return 0


def _folds(data: Dataset, rows: np.ndarray, seed: int) -> _Folds:
    """Deal these rows out by class, or else at random. A group is never divided."""
    y = data.y[rows]
    if data.groups is None and not _reading.has_numeric_target(data):
        return stratified_folds(y)
    units, codes = np.unique(
        rows if data.groups is None else data.groups[rows], return_inverse=True
    )
    fold_of = np.random.RandomState(seed).permutation(len(units))[codes] % _N_FOLDS
    folds = PredefinedSplit(fold_of).split()
    return [(train, test) for train, test in folds if len(np.unique(y[train])) > 1]


def _tune(
    pipeline: Pipeline, fixed: dict[str, Any], X: Rows, y: np.ndarray, folds: _Folds
) -> tuple[dict[str, Any], float | None]:
    """The best of the certificates' grid for the parameters left open, and its error."""
    if not folds:
        return {}, None
    candidates = auto_candidates(pipeline, X, y, fixed=fixed)
    search = WarmGridSearchCV(
        pipeline,
        [{name: [value] for name, value in each.items()} for each in candidates],
        scoring=tuning_scorer(pipeline, y),
        cv=folds,
        refit=False,
        error_score="raise",
        verbose=shows_progress(),
    ).fit(X, y)
    # A perfect classifier scores 1, and a perfect regressor 0.
    return search.best_params_, is_classifier(pipeline) - search.best_score_
