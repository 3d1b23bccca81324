"""Refuses unlabelled rows that are evidently from another source than the labelled ones."""

import numpy as np

from pytsvm._columns import listed, quoted
from pytsvm.certificates._plan import Plan
from pytsvm.certificates._rows import column_names, take, with_given_columns
from pytsvm.exceptions import Option, Refusal
from pytsvm.population import Population, Sketch

_FALSE_ALARMS = 1e-3


def refuse_foreign_unlabeled(plan: Plan) -> None:
    """Two models may agree on rows that are easier than the source's, or far from all of them."""
    unlabeled = with_given_columns(column_names(plan.X), take(plan.sample.X_unlabeled))
    prior, certifying = (take(plan.X, rows) for rows in (plan.split.prior, plan.split.certifying))
    no_rows = Sketch(np.empty(0, np.uint64), 0.0, 0)
    population = Population.of(prior, certifying, None, None, no_rows)
    if names := population.drifted(population.count(unlabeled), _FALSE_ALARMS):
        raise Refusal(
            "The rows of ",
            Option("X_unlabeled"),
            f" differ from the labelled ones in {listed([*map(quoted, names)])}, and the bound "
            "needs both to be from one source. Give such rows, or use ",
            Option("method", "holdout"),
            ".",
        )
