"""The `train` command."""

import argparse
import dataclasses
from typing import Any, NamedTuple

from sklearn.base import BaseEstimator

from pytsvm import save
from pytsvm._columns import quoted
from pytsvm._support import progress_bar
from pytsvm.certificates import tune_parameters
from pytsvm.cli import _models, _reading
from pytsvm.cli._arguments import DETECTOR
from pytsvm.cli._cluster import connection
from pytsvm.cli._console import show, shows_progress
from pytsvm.cli._outputs import check_outputs
from pytsvm.cli._task import wants_numbers
from pytsvm.io import Dataset
from pytsvm.report import summary


class _Trained(NamedTuple):
    model: BaseEstimator
    params: dict[str, Any]
    cv_error: float | None


def run(args: argparse.Namespace) -> int:
    check_outputs({"--save": args.save}, [args.file])
    with connection(args):
        return _read_and_train(args)


def _read_and_train(args: argparse.Namespace) -> int:
    reading = dataclasses.replace(
        _reading.read_options(args),
        numeric_target=wants_numbers(args, [args.model]),
        has_target=args.model != DETECTOR,
        # Nothing is certified, so these need no decision of the user's.
        infer_group=True,
        skip_unlabeled=True,
    )
    with progress_bar("Reading", None, shows_progress() and _reading.is_large(args.file)):
        data = _reading.read_for_training(args.file, reading, args.scheduler is not None)
    _reading.announce(data, args.file, show)
    _reading.check_target_varies(data)
    options = _models.ModelOptions.of(args, show)
    name = args.model or options.usual_models(_reading.has_numeric_target(data))[0]
    options.check_settings([name])
    model, params, cv_error = _train(name, data, options)
    save(model, args.save)

    if options.is_table_model(name) and (columns := summary(model)):
        show(f"\n{columns}")
    shown = _models.show_params({**options.settings, **params}) or "default parameters"
    show(f"\nSaved the {name} ({shown}) to {args.save}")
    if cv_error is not None:
        error = _error_text(cv_error, data, options)
        show(f"Cross-validated {error}. That is an estimate, and tuning flatters it.")
    show("For a model with a guarantee, use pytsvm certify --save.")
    return 0


def _train(name: str, data: Dataset, options: _models.ModelOptions) -> _Trained:
    model = options.estimator(name, data)
    if name == DETECTOR:
        return _Trained(_fit(model, data), {}, None)
    if options.is_table_model(name):
        _fit(model, data, groups=data.groups)
        return _Trained(model, model.best_params_, model.cv_error_)
    n_tuning = options.tuning_rows(data.X.shape[0])
    if n_tuning is not None:
        show(_models.shortcut_sentence(_models.tuning_shortcut(n_tuning)))
    params, cv_error = tune_parameters(
        model,
        data.X,
        data.y,
        groups=data.groups,
        fixed=options.settings,
        max_tuning_rows=n_tuning,
        random_state=options.seed or 0,
        verbose=shows_progress(),
    )
    return _Trained(_fit(model.set_params(**params), data), params, cv_error)


def _fit(model: BaseEstimator, data: Dataset, **beside: Any) -> BaseEstimator:
    _models.set_verbose(model, shows_progress())
    with progress_bar("Training", None, shows_progress()):
        model.fit(data.X, data.y, **beside)
    _models.set_verbose(model, False)
    return model


def _error_text(error: float, data: Dataset, options: _models.ModelOptions) -> str:
    by = "" if data.groups is None else f", with folds by {quoted(data.source['group'])}"
    if _reading.has_numeric_target(data):
        return f"mean absolute error{by}: {error:.4g}"
    weights = options.settings.get("class_weight")
    if weights == "balanced":
        return f"balanced error{by}: {error:.1%}"
    is_weighted = weights is not None and options.kernel in (None, "auto")
    return f"{'weighted error' if is_weighted else 'error'}{by}: {error:.1%}"
