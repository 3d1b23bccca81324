"""What every method of proving a bound provides."""

import abc

import numpy as np
from sklearn.base import BaseEstimator

from pytsvm.certificates._bounds import Bound, Details, n_paid, upper_bound
from pytsvm.certificates._plan import CertifiedFit, Plan, Terms
from pytsvm.certificates._risks import ERROR, Predictions
from pytsvm.certificates._rows import Rows
from pytsvm.certificates.goals import Goal, certified_goal


class Method(abc.ABC):
    """A way to fit a model and prove a limit on its risk. See docs/reference/proofs.md."""

    name: str
    formula: str  # in the names of `details`, with m rows and the share d of δ
    risks: tuple[str, ...] = (ERROR.name,)  # those that it has a proof for
    # Without prior rows of its own, a method needs them only to fix the feature space.
    learns_from_prior_rows = True
    selects_by_bound = False  # if not, it tunes by cross-validation in the prior part
    needs_unlabeled = False
    takes_goals = False  # and groups
    spares_rows = False  # whether a large sample certifies on fewer than half of its rows
    # If so, `terms_of` gives its terms, from counts that workers can make a chunk at a time.
    tests_on_unseen_rows = False
    fitted_proviso = ""  # what `certify` has to take on trust; empty if it cannot use the method

    def obstacle(self, estimator: BaseEstimator, n_classes: int) -> str | None:
        """Say why the method does not apply to the estimator, if it does not."""
        return None

    @abc.abstractmethod
    def run(self, plan: Plan) -> CertifiedFit:
        """Choose a candidate, fit it, and collect the terms of its bound."""

    def run_on_fitted(
        self, fitted: BaseEstimator, X: Rows, y: np.ndarray, delta: float, n_candidates: int | None
    ) -> tuple[Terms, list[str]]:
        """Return the terms and the assumptions for a model that may have learnt from these rows."""
        raise NotImplementedError

    def terms_of(self, unseen: Predictions, goal: Goal) -> Terms:
        """Return the terms for a model's predictions on rows that it has never seen."""
        raise NotImplementedError

    def interval_terms(self, plan: Plan, model: BaseEstimator, certifying: Predictions) -> Terms:
        """Return a fitted regressor's "half_width" and "coverage", and any terms behind them."""
        raise NotImplementedError

    @abc.abstractmethod
    def risk_bound(self, details: Details) -> float:
        """Compute the bound from `details` and from nothing else, rounding up."""

    def bounds(self, details: Details) -> list[Bound]:
        """Limit each risk that the method has a proof for. The first bound is `risk_bound`."""
        m, delta = details["n_certifying"], details["delta"]
        risk = certified_goal(details).main_risk
        return [upper_bound(risk, None, self.risk_bound(details), m, delta)]

    def formula_for(self, details: Details) -> str:
        return self.formula

    def gibbs_bound(self, details: Details) -> float | None:
        return None

    def provisos(self, details: Details, n_samples: int) -> list[str]:
        """List the conditions without which the sentence, quoted alone, would claim too much."""
        rows = f"{'new rows' if 'goal' in details else 'they'} and the {n_samples:,} given rows"
        if "n_groups" in details:
            rows = f"new groups and the {details['n_given_groups']:,} given groups"
        iid = f"{rows} are independent draws from one source"
        return [iid, self.fitted_proviso] if details["seed"] is None else [iid]


def paid_delta(details: Details) -> float:
    """Return what is left of δ once every choice made with the certifying rows is paid for."""
    return details["delta"] / n_paid(details)
