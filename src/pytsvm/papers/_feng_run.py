"""Feng's claims, and the experiments that are set beside them."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product
from typing import Any, NamedTuple

import numpy as np
from sklearn.datasets import load_breast_cancer

from pytsvm._support import progress_bar
from pytsvm.extremes import (
    error_distribution,
    error_from_margin,
    mean_margin,
    minimum_distribution,
    minimum_moment,
)
from pytsvm.papers import _feng_stages as stages
from pytsvm.papers._datasets import PaperRows
from pytsvm.papers._stages import Stage, StageRunner

Row = dict[str, Any]

SIZES = (20, 200)
WIDTHS = (1.0, 4.0, 10.0, 100.0)
UNIVERSALITY_SIZES = (20, 200, 20_000)
PENALTIES = (0.1, 1.0, 10.0, 100.0)
ROWS_PER_CLASS = 20
_GENERATED = [
    *(("slabs", n_features, L) for n_features in (2, 10, 50) for L in (1.0, 10.0)),
    *(("normal", 10, L) for L in (1.0, 10.0)),
]


@dataclass(frozen=True)
class Effort:
    n_simulated: int = 1_000_000
    n_fitted: int = 10_000
    n_generated: int = 500
    n_splits: int = 20
    most_rows: int | None = None


QUICK = Effort(n_simulated=10_000, n_fitted=50, n_generated=5, n_splits=2, most_rows=200)


class _Claim(NamedTuple):
    source: str
    quantity: str
    statistic: str
    rule: str
    L: float
    paper: float | None


_CLAIMS = [
    _Claim("Lemma 1", "t × mean of X", "minimum", "svm", 1.0, 1.0),
    _Claim("Eq. 3", "t² × mean of X² exp(−X), as printed", "damped_as_printed", "svm", 1.0, 0.25),
    _Claim("Eq. 3", "t² × mean of X² exp(−tX)", "damped", "svm", 1.0, 0.25),
    _Claim("Theorem 1", "SVM, t × mean", "mean", "svm", 1.0, 1 / 4),
    _Claim("Theorem 2", "Worst machine, t × mean", "mean", "worst", 1.0, 1 / 2),
    _Claim("Theorem 3", "t × mean margin/8", "margin", "svm", 1.0, 1 / 4),
    _Claim("Theorem 4", "SVM, t² × variance", "variance", "svm", 1.0, 1 / 16),
    _Claim("Theorem 4", "Worst machine, t² × variance", "variance", "worst", 1.0, 1 / 4),
    _Claim("Section 3", "SVM, chance of an error above 1/(4t)", "tail", "svm", 1.0, 1 / math.e),
    _Claim("Eq. 8", "SVM, t × mean", "mean", "svm", 100.0, 1 / 4),
    _Claim("Eq. 8", "t × mean margin/(4(1 + L))", "margin", "svm", 100.0, 1 / 4),
    _Claim("Section 5", "Oracle, t × mean", "mean", "oracle", 100.0, 1.01 / 8),
    _Claim("Eq. 9", "Its rule, t × mean", "mean", "feng", 100.0, 1.01 / 8),
    _Claim("Eq. 9", "Its rule, t² × variance", "variance", "feng", 100.0, None),
    _Claim("–", "Square-root rule, t × mean", "mean", "sqrt", 100.0, None),
    _Claim("–", "Pitman's rule, t × mean", "mean", "pitman", 100.0, None),
]


def _theory(claim: _Claim, t: int, exact: bool) -> float:
    law = error_distribution(t, claim.L, claim.rule, exact)
    values = {
        "mean": lambda: t * law.mean(),
        "variance": lambda: t**2 * law.var(),
        "tail": lambda: law.sf(0.25 / t),
        "margin": lambda: t * error_from_margin(mean_margin(t, claim.L, exact), claim.L),
        "minimum": lambda: t * minimum_distribution(t, exact).mean(),
        "damped": lambda: t**2 * minimum_moment(t, 2, 1.0, exact),
        "damped_as_printed": lambda: t**2 * minimum_moment(t, 2, 1 / t if exact else 0.0, exact),
    }
    return float(values[claim.statistic]())


def _with_error(name: str, estimate: Sequence[float] | None) -> Row:
    value, error = estimate or (None, None)
    return {name: value, f"{name}_se": error}


def _theorem_row(claim: _Claim, t: int, simulated: Row, fitted: Row) -> Row:
    return {
        "source": claim.source,
        "quantity": claim.quantity,
        "t": t,
        "L": claim.L,
        "paper": claim.paper,
        "limit": _theory(claim, t, exact=False),
        "exact": _theory(claim, t, exact=True),
        **_with_error("simulated", simulated[claim.statistic]),
        **_with_error("fitted", fitted.get(claim.rule, {}).get(claim.statistic)),
    }


def _comparison_row(title: str, trials: Sequence[Sequence[float]]) -> Row:
    """Return the SVM's error, and each rule's change to it on the same samples, in per cent."""
    errors = 100 * np.array(trials)
    row = {"data": title, "n_trials": len(errors), "svm_error": float(errors[:, 0].mean())}
    for rule, change in zip(stages.FITTED_RULES[1:], errors.T[1:] - errors[:, 0], strict=True):
        row |= _with_error(f"{rule}_change", stages.estimate(change))
        row |= {f"{rule}_wins": int(np.sum(change < 0)), f"{rule}_losses": int(np.sum(change > 0))}
    return row


def _plan(datasets: Sequence[PaperRows], effort: Effort) -> dict[tuple[Any, ...], Stage]:
    plan: dict[tuple[Any, ...], Stage] = {}
    for t, claim in product(SIZES, _CLAIMS):
        settings = {"t": t, "L": claim.L, "rule": claim.rule, "n_trials": effort.n_simulated}
        plan["simulated", t, claim.L, claim.rule] = Stage(stages.simulated, settings)
    for t, L in product(SIZES, WIDTHS):
        plan["fitted", t, L] = Stage(stages.fitted, {"t": t, "L": L, "n_trials": effort.n_fitted})
    for laws, t in product(stages.CLASS_LAWS, UNIVERSALITY_SIZES):
        settings = {"laws": laws, "t": t, "n_trials": effort.n_simulated}
        plan["universality", laws, t] = Stage(stages.universality, settings)
    for kind, n_features, L in _GENERATED:
        settings = {"kind": kind, "n_features": n_features, "L": L, "t": ROWS_PER_CLASS}
        settings["n_trials"] = effort.n_generated
        plan["generated", kind, n_features, L] = Stage(stages.generated, settings)
    for data, split in product(datasets, range(effort.n_splits)):
        settings = {"split": split, "penalties": PENALTIES}
        plan["real", data.name, split] = Stage(stages.real, settings, data)
    return plan


def run_experiments(
    datasets: Sequence[PaperRows], effort: Effort, runner: StageRunner, show_progress: bool
) -> dict[str, list[Row]]:
    """Return the rows of each table, by its name."""
    X, y = load_breast_cancer(return_X_y=True)
    datasets = [PaperRows("cancer", "Breast cancer", X, y, is_scaled=False), *datasets]
    if effort.most_rows is not None:
        datasets = [data.sample(effort.most_rows) for data in datasets]
    plan = _plan(datasets, effort)
    with progress_bar("Feng's experiments", len(plan), show_progress) as bar:
        found = dict(zip(plan, runner.run(list(plan.values()), bar), strict=True))

    splits = range(effort.n_splits)
    return {
        "theorems": [
            _theorem_row(
                claim, t, found["simulated", t, claim.L, claim.rule], found["fitted", t, claim.L]
            )
            for t, claim in product(SIZES, _CLAIMS)
        ],
        "estimators": [
            {"t": t, "L": L, "rule": rule, **_with_error("mean", statistics["mean"])}
            for t, L in product(SIZES, WIDTHS)
            for rule, statistics in found["fitted", t, L].items()
        ],
        "universality": [
            {"classes": laws, "t": t, **_with_error("mean", found["universality", laws, t])}
            for laws, t in product(stages.CLASS_LAWS, UNIVERSALITY_SIZES)
        ],
        "generated": [
            _comparison_row(
                f"{kind.capitalize()}, {n_features} features, L = {L:g}",
                found["generated", kind, n_features, L],
            )
            for kind, n_features, L in _GENERATED
        ],
        "real": [
            _comparison_row(data.title, [found["real", data.name, split] for split in splits])
            for data in datasets
        ],
    }
