"""Settles from the options whether the target holds classes or numbers, if they say."""

import argparse
from collections.abc import Sequence

from pytsvm.cli._arguments import CLASSIFIERS, DETECTOR, GOALS_FOR_CLASSES, REGRESSORS

_FOR_CLASSES = (*GOALS_FOR_CLASSES, "prevalence")
_METHODS_FOR_BOTH = ("holdout", "support-count")


def wants_numbers(args: argparse.Namespace, models: Sequence[str]) -> bool | None:
    """Return None if no option says, and refuse options that disagree."""
    given = vars(args)
    for_numbers = [f"--model {name}" for name in models if name in REGRESSORS]
    for_classes = [f"--model {name}" for name in models if name in CLASSIFIERS]
    if args.task is not None:
        (for_numbers if args.task == "numbers" else for_classes).append(f"--task {args.task}")
    if given.get("coverage") is not None:
        for_numbers.append("--coverage")
    for name in _FOR_CLASSES:
        if given.get(name) is not None:
            for_classes.append("--" + name.replace("_", "-"))
    for method in given.get("method", ()):
        if method not in _METHODS_FOR_BOTH:
            for_classes.append(f"--method {method}")

    if DETECTOR in models and (for_numbers or for_classes):
        raise ValueError(
            f"--model {DETECTOR} learns from rows without a target, so it cannot go with "
            f"{[*for_numbers, *for_classes][0]}."
        )
    if for_numbers and for_classes:
        raise ValueError(
            f"{for_numbers[0]} is for a target of numbers, and {for_classes[0]} for classes, so "
            "they cannot go together."
        )
    return bool(for_numbers) if for_numbers or for_classes else None
