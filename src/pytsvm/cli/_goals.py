"""Turns the options that state a goal into parameters of a certified model."""

import argparse
from typing import Any

from pytsvm._columns import listed, quoted
from pytsvm.cli._arguments import GOALS_FOR_CLASSES
from pytsvm.cli._reading import has_numeric_target
from pytsvm.cli._spelling import flag_of
from pytsvm.cli._values import BALANCED
from pytsvm.io import Dataset, match_labels

_COVERAGE = 0.9


def goal_for_classes(args: argparse.Namespace) -> str | None:
    """Name the parameter of the goal that is stated, if it is one for a classifier."""
    return next((name for name in GOALS_FOR_CLASSES if getattr(args, name) is not None), None)


def goal_parameters(args: argparse.Namespace, data: Dataset) -> dict[str, Any]:
    """Return the goal as an argument of the certified estimator, or nothing if there is none."""
    name = goal_for_classes(args)
    if has_numeric_target(data):
        return {"coverage": args.coverage or _COVERAGE}
    if name is None:
        return {}
    if name == "max_error":
        return {name: args.max_error}
    if name == "cost":
        return {name: _costs(args.cost, data)}
    return {name: _required_rate(getattr(args, name), flag_of(name), data)}


def _costs(costs: list[Any], data: Dataset) -> str | dict[Any, float]:
    if BALANCED not in costs:
        return by_class(costs, "--cost", data)
    if set(costs) != {BALANCED}:
        raise ValueError(f"--cost {BALANCED} sets every class's cost, so it stands alone.")
    return BALANCED


def _required_rate(rates: list[tuple[str, float]], flag: str, data: Dataset) -> dict[Any, float]:
    if len(rates) > 1:
        raise ValueError(f"{flag} takes one class. The other's rate is reported.")
    n_classes = len(data.distinct_targets())
    if n_classes != 2:
        raise ValueError(
            f"{flag} needs two classes, and {quoted(data.source['target'])} has {n_classes:,}. "
            "Merge the other classes, or use --cost, which takes them all."
        )
    return by_class(rates, flag, data)


def by_class(pairs: list[tuple[str, float]], flag: str, data: Dataset) -> dict[Any, float]:
    """Replace each text by the class that it spells, which may be a number."""
    classes = {str(label): label for label in data.distinct_targets()}
    values: dict[Any, float] = {}
    for text, value in pairs:
        (name,) = match_labels([text], list(classes))
        if name is None:
            raise ValueError(
                f"{flag} names {quoted(text)}, but the classes of {quoted(data.source['target'])} "
                f"are {listed([quoted(name) for name in classes])}."
            )
        if classes[name] in values:
            raise ValueError(f"{flag} names the class {quoted(name)} twice.")
        values[classes[name]] = value
    return values
