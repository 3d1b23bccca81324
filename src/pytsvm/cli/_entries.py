"""Which models `certify` fits by which methods.

That follows from the options and the number of classes, and never from a result.
"""

import argparse
from typing import NamedTuple

import numpy as np

from pytsvm.certificates import METHODS, REGRESSION_METHODS, bare_model
from pytsvm.cli import _arguments
from pytsvm.cli._goals import goal_for_classes
from pytsvm.cli._models import ModelOptions
from pytsvm.cli._reading import has_numeric_target
from pytsvm.cli._spelling import flag_of
from pytsvm.io.tables import Dataset

AUTO, HOLDOUT, _DISAGREEMENT = "auto", "holdout", "disagreement"


class Entry(NamedTuple):
    """A model and a method, by their names on the command line."""

    model: str
    method: str

    def __str__(self) -> str:
        return self.model if self.method == AUTO else f"{self.model}, {self.method}"


class Entries(NamedTuple):
    kept: Entry  # Its method may be "auto", which comes to mean that of one of the compared.
    compared: list[Entry]  # empty unless a comparison is asked for


def plan_entries(args: argparse.Namespace, data: Dataset, options: ModelOptions) -> Entries:
    names = list(dict.fromkeys(args.model)) or options.usual_models(has_numeric_target(data))
    methods = _methods(args, data)
    obstacles = {
        Entry(name, method): _obstacle(Entry(name, method), data, options)
        for name in names
        for method in methods
    }
    possible = [entry for entry, obstacle in obstacles.items() if obstacle is None]
    for method in args.method:
        if all(entry.method != method for entry in possible):
            able = "holdout takes" if has_numeric_target(data) else "pick-to-learn and holdout take"
            raise ValueError(
                f"--method {method} does not apply: {obstacles[Entry(names[0], method)]}. "
                f"{able} any model."
            )
    if args.method:
        kept = next(entry for entry in possible if entry.method == args.method[0])
    else:
        kept = Entry(names[0], HOLDOUT if methods == [HOLDOUT] else AUTO)
    options.check_settings(args.model or [kept.model])
    return Entries(kept, possible if _asks_for_comparison(args) else [])


def _asks_for_comparison(args: argparse.Namespace) -> bool:
    adds_method = args.unlabeled is not None and not args.method
    is_repeated = len(set(args.model)) > 1 or len(set(args.method)) > 1
    return args.compare or args.best or adds_method or is_repeated


def _methods(args: argparse.Namespace, data: Dataset) -> list[str]:
    """List the methods that the options name, or else all that they allow."""
    asked = list(args.method)
    if args.unlabeled is not None:
        asked.append(_DISAGREEMENT)
    demand = _demand_for_holdout(args)
    for method in asked:
        if demand is not None and method != HOLDOUT:
            option = "--unlabeled" if method == _DISAGREEMENT else f"--method {method}"
            raise ValueError(
                f"{option} cannot go with {demand}, for which only --method {HOLDOUT} has a proof."
            )
    if args.method and (_DISAGREEMENT in args.method) != (args.unlabeled is not None):
        raise ValueError(f"--method {_DISAGREEMENT} and --unlabeled FILE need each other.")
    if has_numeric_target(data):
        return _regression_methods(args, asked)
    if demand is not None:
        return [HOLDOUT]
    if args.method:
        return [method for method in _arguments.METHODS if method in args.method]
    return [method for method in _arguments.METHODS if method != _DISAGREEMENT or method in asked]


def _demand_for_holdout(args: argparse.Namespace) -> str | None:
    """Return the flag of an option that needs rows which the model never saw."""
    goal = goal_for_classes(args)
    if goal is not None:
        return flag_of(goal)
    return None if args.group is None else "--group"


def _regression_methods(args: argparse.Namespace, asked: list[str]) -> list[str]:
    """An SVR's own tube is seldom the interval that is wanted, so it is counted only on request."""
    if not set(asked) <= set(REGRESSION_METHODS):
        raise ValueError(
            f"A regressor takes --method {' or '.join(REGRESSION_METHODS)}, and no --unlabeled."
        )
    if args.coverage is not None and asked and HOLDOUT not in asked:
        raise ValueError(
            f"--coverage needs --method {HOLDOUT}. The interval of {asked[0]} is the SVR's tube, "
            "whose half-width in standard deviations of the target is --set epsilon=E."
        )
    return list(dict.fromkeys(asked)) or [HOLDOUT]


def _obstacle(entry: Entry, data: Dataset, options: ModelOptions) -> str | None:
    estimator = options.estimator(entry.model, data)
    if has_numeric_target(data):
        return REGRESSION_METHODS[entry.method].obstacle(bare_model(estimator), 0)
    return METHODS[entry.method].obstacle(estimator, len(np.unique(data.y)))
