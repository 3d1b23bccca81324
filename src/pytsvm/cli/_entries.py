"""Which models `certify` fits by which methods.

That follows from the options and the number of classes, and never from a result.
"""

import argparse
import dataclasses
from typing import NamedTuple

from pytsvm.certificates import METHOD_NAMES, why_not
from pytsvm.cli._arguments import DETECTOR
from pytsvm.cli._goals import goal_for_classes
from pytsvm.cli._models import ModelOptions
from pytsvm.cli._reading import has_numeric_target
from pytsvm.cli._spelling import flag_of
from pytsvm.io import Dataset

AUTO, HOLDOUT, _DISAGREEMENT = "auto", "holdout", "disagreement"
_TAKE_ANY_MODEL = (AUTO, HOLDOUT, "pick-to-learn")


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
            raise ValueError(
                f"--method {method} does not apply: {obstacles[Entry(names[0], method)]}. "
                f"--method {HOLDOUT} takes any model."
            )
    if args.method:
        kept = next(entry for entry in possible if entry.method == args.method[0])
    else:
        kept = Entry(names[0], HOLDOUT if methods == [HOLDOUT] else AUTO)
    options_of(kept, options).check_settings(args.model or [kept.model])
    return Entries(kept, possible if _asks_for_comparison(args) else [])


def note_on_kernels(entries: Entries, options: ModelOptions) -> str | None:
    """Say so if the compared entries of one model are not all the same kind of machine."""
    plain = [
        each for each in entries.compared if options_of(each, options).kernel != options.kernel
    ]
    methods = list(dict.fromkeys(entry.method for entry in plain))
    if not methods:
        return None
    return f"For {', '.join(methods)}, the kernel is rbf, on standardised columns (see --kernel)."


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
        return [method for method in METHOD_NAMES if method in args.method]
    return [method for method in METHOD_NAMES if method != _DISAGREEMENT or method in asked]


def _demand_for_holdout(args: argparse.Namespace) -> str | None:
    """Return the flag of an option that needs rows which the model never saw."""
    goal = goal_for_classes(args)
    if goal is not None:
        return flag_of(goal)
    demands = {
        "--group": args.group,
        "--by": args.by,
        "--time": args.time,
        "--prevalence": args.prevalence,
        f"--model {DETECTOR}": DETECTOR in args.model,
    }
    return next((flag for flag, is_given in demands.items() if is_given), None)


def _regression_methods(args: argparse.Namespace, asked: list[str]) -> list[str]:
    """An SVR's own tube is seldom the interval that is wanted, so it is counted only on request."""
    if args.unlabeled is not None:
        raise ValueError("--unlabeled is for classes, and the target holds numbers.")
    if args.coverage is not None and asked and HOLDOUT not in asked:
        raise ValueError(
            f"--coverage needs --method {HOLDOUT}. The interval of {asked[0]} is the SVR's tube, "
            "whose half-width in standard deviations of the target is --set epsilon=E."
        )
    return list(dict.fromkeys(asked)) or [HOLDOUT]


def options_of(entry: Entry, options: ModelOptions) -> ModelOptions:
    """Fit the options to a method that is about the planes of one machine."""
    if entry.method in _TAKE_ANY_MODEL or not options.is_table_model(entry.model):
        return options
    if options.kernel is None:
        # Such a bound needs a machine that was tuned for it, or a tube that the user has chosen.
        return dataclasses.replace(options, kernel="rbf")
    return dataclasses.replace(options, settings={"cell_rows": None, **options.settings})


def _obstacle(entry: Entry, data: Dataset, options: ModelOptions) -> str | None:
    if entry.model == DETECTOR:
        return None
    n_classes = 0 if has_numeric_target(data) else len(data.distinct_targets())
    estimator = options_of(entry, options).estimator(entry.model, data)
    return why_not(entry.method, estimator, n_classes)
