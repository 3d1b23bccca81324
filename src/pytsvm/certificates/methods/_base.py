"""What every method of proving a bound provides."""

import abc
import dataclasses
from typing import Any, ClassVar, NamedTuple

from sklearn.base import BaseEstimator

from pytsvm._support import Indices
from pytsvm.certificates._evidence import Evidence
from pytsvm.certificates._intervals import Width
from pytsvm.certificates._learner import Learner
from pytsvm.certificates._plan import Plan, Selection
from pytsvm.certificates._risks import ERROR, Predictions
from pytsvm.certificates._split import USUAL_PRIOR
from pytsvm.certificates.goals import Goal


@dataclasses.dataclass(frozen=True)
class CertifiedFit:
    """A fitted model, with the evidence for its bounds and what they assume."""

    model: BaseEstimator
    trained_on: Indices  # the rows of the last fit, in order
    selection: Selection | None  # None for a model that came fitted
    goal: Goal  # with whatever the rows have settled
    evidence: Evidence
    assumptions: tuple[str, ...]
    width: Width | None = None  # of a regressor's interval
    unseen: Predictions | None = None  # on the certifying rows, if the model saw none of them
    given: Predictions | None = None  # on all rows, if the proof has computed them on its way

    def on_certifying_rows(self, plan: Plan) -> Predictions:
        """Return the model's answers for those, whether or not it has learnt from some."""
        if self.unseen is not None:
            return self.unseen
        if self.given is not None:
            return self.given.at(plan.split.certifying)
        return plan.predictions(self.model, plan.split.certifying, self.trained_on)


class Recount(NamedTuple):
    """The terms that the rows and the model give without any training."""

    terms: dict[str, Any]
    trusted: str = ""  # what only training again could confirm


class Method(abc.ABC):
    """A way to fit a model and prove a limit on its risk. See docs/reference/proofs.md."""

    name: ClassVar[str]
    evidence: ClassVar[type[Evidence]]
    risks: ClassVar[tuple[str, ...]] = (ERROR.name,)  # those that it has a proof for

    def obstacle(self, estimator: BaseEstimator, n_classes: int) -> str | None:
        """Say why the method does not apply to the estimator, if it does not."""
        return None

    def prior_fraction(self, needs_prior: bool, may_spare: bool, n_rows: int) -> float:
        """Return the default share of the prior part.

        `needs_prior` says that the feature space has to be learnt, and `may_spare` that a large
        sample may certify on fewer than half of its rows.
        """
        return USUAL_PRIOR

    @abc.abstractmethod
    def run(self, plan: Plan) -> CertifiedFit:
        """Choose a candidate, fit it, and collect the evidence."""

    def run_on_fitted(self, plan: Plan) -> CertifiedFit:
        """Collect the evidence for `plan.estimator`, if `evidence` has a `fitted_proviso`."""
        raise NotImplementedError

    @abc.abstractmethod
    def recount(self, plan: Plan, evidence: Any) -> Recount:
        """Compute the terms of the evidence again. `plan.estimator` is the certified estimator."""


class CrossValidated(Method):
    """The prior part alone chooses the candidate, which is free."""

    def run(self, plan: Plan) -> CertifiedFit:
        return self.certify(plan, Learner(plan))

    @abc.abstractmethod
    def certify(self, plan: Plan, learner: Learner) -> CertifiedFit:
        """Go on from what was learnt on the prior part."""
