"""The `predict` command."""

import argparse
import os
import sys
from typing import Any

from sklearn.base import BaseEstimator, is_classifier, is_regressor
from sklearn.compose import TransformedTargetRegressor
from sklearn.pipeline import Pipeline

from pytsvm.certificates import CertifiedClassifier, CertifiedRegressor, Rows
from pytsvm.cli import _reading
from pytsvm.cli._agreement import compare_with_labels, compare_with_targets, warn_of_contradiction
from pytsvm.cli._columns import answers, write_csv
from pytsvm.cli._console import tell, warn
from pytsvm.cli._outputs import check_outputs
from pytsvm.cli._results import statement
from pytsvm.io import TableEncoder, load
from pytsvm.io.tables import Kind, Schema, counted, listed, quoted, read_new_rows, text_key

_DISTANT = 10  # standard deviations, for at least half of the rows


def run(args: argparse.Namespace) -> int:
    check_outputs({"--output": args.output}, [args.model, args.file], args.output is None)
    if args.output is None and getattr(sys.stdout, "name", None) == os.devnull:
        raise ValueError("Standard output is closed. Name a file with --output.")
    model = load(args.model)
    if not hasattr(model, "predict"):
        raise ValueError(f"{args.model} holds a {type(model).__name__}, which does not predict.")
    encoder = _first_step(model)
    schema = _schema(model, encoder)
    data = read_new_rows(args.file, _reading.read_options(args), schema, args.copy)
    _reading.announce(data, args.file, tell)
    if hasattr(encoder, "categories_") and (unseen := encoder.count_unseen(data.X)):
        columns = [f"{quoted(name)} ({counted(count, 'row')})" for name, count in unseen.items()]
        tell(f"  Categories that the model has not learnt, and ignores: {listed(columns)}")
    if getattr(encoder, "kinds_", None):
        _warn_of_distant_columns(encoder, data.X)

    said = answers(model, data.X, args.scores)
    texts = [list(map(str, column)) for column in said.values()]
    write_csv([*data.copied, *said], [*data.copied.values(), *texts], args.output)
    if "score" in said:
        above = quoted(model.classes_[1]) if is_classifier(model) else "an ordinary row"
        tell(f"A score above 0 stands for {above}.")
    if args.scores and is_regressor(model):
        warn("--scores adds nothing, since a regressor's prediction is its score.")
    if (accepted := said.get("accepted")) is not None:
        share = f"{accepted.sum():,} of {counted(len(accepted), 'row')} ({accepted.mean():.1%})"
        tell(f"Accepted {share}. The limit on the error is about the accepted rows alone.")

    labelled = None
    if data.y is not None and is_regressor(model):
        labelled = compare_with_targets(data, said)
    elif data.y is not None and is_classifier(model):
        labelled = compare_with_labels(data, said["prediction"], accepted, model.classes_)
    if isinstance(model, CertifiedClassifier | CertifiedRegressor):
        if labelled is not None:
            warn_of_contradiction(model.certificate_, labelled)
        tell(statement(model.certificate_, sys.stderr))
    return 0


def _first_step(model: BaseEstimator) -> BaseEstimator:
    """What receives the rows. Where a constant stands in for a certified model, it is unfitted."""
    if isinstance(model, CertifiedClassifier):
        return _first_step(model.estimator if model._is_stand_in() else model.estimator_)
    if isinstance(model, CertifiedRegressor):
        return _first_step(model.estimator_)
    if isinstance(model, TransformedTargetRegressor):
        return _first_step(model.regressor_)
    return _first_step(model[0]) if isinstance(model, Pipeline) else model


def _schema(model: BaseEstimator, first_step: BaseEstimator) -> Schema:
    holder = first_step if hasattr(first_step, "n_features_in_") else model
    if not hasattr(holder, "n_features_in_"):
        raise ValueError("The model does not record how many columns it takes.")
    names = getattr(holder, "feature_names_in_", None)
    names = None if names is None else names.tolist()
    kinds: list[Kind] = ["number"] * holder.n_features_in_
    classes = getattr(model, "classes_", ())
    source: dict[str, Any] = {"numeric_target": is_regressor(model)}
    if not isinstance(first_step, TableEncoder):
        return Schema(kinds, names, source, classes)
    source = (first_step.source or {}) | source
    if not hasattr(first_step, "kinds_") and names:
        # A constant model needs no values, and any cell can be read as text.
        kinds = [source.get("notation", {}).get(name, ["text"])[0] for name in names]
    categories = {
        text_key(text) for each in getattr(first_step, "categories_", ()) for text in each
    }
    kinds = getattr(first_step, "kinds_", None) or kinds
    return Schema(kinds, names, source, classes, categories, "ignore")


def _warn_of_distant_columns(encoder: TableEncoder, X: Rows) -> None:
    """Another unit, another decimal mark or swapped columns would otherwise pass unseen."""
    medians = encoder._typical_distances(X)
    if distant := [quoted(name) for name, distance in medians.items() if distance > _DISTANT]:
        warn(
            f"The values in {listed(distant)} lie far from those that the model learnt from. "
            "Check their unit, their decimal mark and the order of the columns."
        )
