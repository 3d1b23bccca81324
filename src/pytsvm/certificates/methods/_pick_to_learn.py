"""Pick-to-learn (Paccagnan, Campi and Garatti, NeurIPS 2023), a batch of rows at a time.

The bound holds only if removing rows that were not picked would leave the whole run as it is. So
nothing here may depend on how many such rows there are, on their positions, or on their content.
"""

import dataclasses
import math

import numpy as np
from sklearn.base import BaseEstimator

from pytsvm._support import Indices, Rows, progress_bar
from pytsvm.certificates._assumptions import ROW_BY_ROW
from pytsvm.certificates._evidence import CompressionEvidence, Evidence
from pytsvm.certificates._learner import Learner
from pytsvm.certificates._limits import PEAK_WEIGHT, best_peak
from pytsvm.certificates._parts import calibrates
from pytsvm.certificates._plan import Plan, Selection
from pytsvm.certificates._risks import BALANCED_ERROR, ERROR, PRECISION, RECALL, Predictions
from pytsvm.certificates._rows import count_by_class, take
from pytsvm.certificates._scores import class_scores
from pytsvm.certificates._split import USUAL_PRIOR, sparing_fraction
from pytsvm.certificates._tally import Tally
from pytsvm.certificates._tuning import Fold
from pytsvm.certificates.goals import Goal
from pytsvm.certificates.methods._base import CertifiedFit, CrossValidated, Recount
from pytsvm.certificates.methods._hold_out import HoldOut
from pytsvm.population import row_digests

MAX_ROUNDS = 25
# Up to this many prior rows, a fit is cheap enough for all the rounds.
_FEW_ROWS = 4000
# Larger batches pick rows that a refit would have put right, and so loosen the bound.
_FEWEST_BATCHES = 12
_SKEWED = (
    "The model learnt from rows that were picked for being hard, so its probabilities are not "
    f"those of new rows. For probabilities, use the {HoldOut.name} method."
)


@dataclasses.dataclass(frozen=True, kw_only=True)
class PickToLearnEvidence(CompressionEvidence):
    method = "pick-to-learn"

    batch_size: int
    max_rounds: int
    n_picked: int
    n_still_wrong: int

    def formula(self, goal: Goal) -> str:
        return (
            "risk_bound = compression(n_compression, m, d), Campi and Garatti's limit, with "
            f"{PEAK_WEIGHT} of the weight on j = weight_peak"
        )

    def grown(self, factor: int) -> Evidence:
        return dataclasses.replace(
            self,
            n_certifying=self.n_certifying * factor,
            n_compression=self.n_compression * factor,
            by_class=[(k * factor, m * factor) for k, m in self.by_class],
            weight_peak=self.weight_peak and self.weight_peak * factor,
            class_peaks=[peak and peak * factor for peak in self.class_peaks],
        )


class PickToLearn(CrossValidated):
    name = PickToLearnEvidence.method
    evidence = PickToLearnEvidence
    risks = (ERROR.name, RECALL.name, PRECISION.name, BALANCED_ERROR.name)

    def obstacle(self, estimator: BaseEstimator, n_classes: int) -> str | None:
        if calibrates(estimator):
            return "it learns from rows that are picked for being hard, which skews probabilities"
        return None

    def prior_fraction(self, needs_prior: bool, may_spare: bool, n_rows: int) -> float:
        return sparing_fraction(n_rows) if may_spare else USUAL_PRIOR

    def certify(self, plan: Plan, learner: Learner) -> CertifiedFit:
        selection, folds = learner.selection, learner.out_of_fold()
        error = fold_error(folds) if folds else 0.5
        if folds and selection.cv_error is None:
            found = {"params": selection.params, "cv_error": error}
            selection = Selection(selection.params, [found], len(plan.tuning_rows), cv_error=error)
        m = len(plan.split.certifying)
        max_rounds = count_rounds(len(plan.split.prior), m)
        batch_size = max(1, math.ceil(m * error / max(max_rounds, _FEWEST_BATCHES) - 1e-9))
        last, picked, still_wrong = run_rounds(plan, learner, batch_size, max_rounds)

        by_class = _by_class(plan, np.concatenate([picked, still_wrong]))
        weight_peak, class_peaks = _peaks(plan, folds, [size for _, size in by_class])
        evidence = PickToLearnEvidence(
            delta=plan.delta,
            n_certifying=m,
            batch_size=batch_size,
            max_rounds=max_rounds,
            n_picked=len(picked),
            n_still_wrong=len(still_wrong),
            n_compression=len(picked) + len(still_wrong),
            by_class=by_class,
            weight_peak=weight_peak,
            class_peaks=class_peaks,
        )
        is_skewed = len(picked) > 0 and hasattr(last, "predict_proba")
        assumptions = (ROW_BY_ROW, _SKEWED) if is_skewed else (ROW_BY_ROW,)
        model, trained_on = learner.model_with(last), np.concatenate([plan.split.prior, picked])
        return CertifiedFit(model, trained_on, selection, plan.goal, evidence, assumptions)

    def recount(self, plan: Plan, evidence: PickToLearnEvidence) -> Recount:
        picked = plan.estimator.training_indices_[len(plan.split.prior) :]
        left = np.setdiff1d(plan.split.certifying, picked)
        still_wrong = left
        if len(left):
            said = plan.predictions(plan.estimator, left, left)
            still_wrong = left[said.predicted != said.y]
        terms = {
            "n_picked": len(picked),
            "n_still_wrong": len(still_wrong),
            "n_compression": len(picked) + len(still_wrong),
            "measured": {RECALL.name: _by_class(plan, np.concatenate([picked, still_wrong]))},
        }
        return Recount(
            terms, "that the model was fitted on the picked rows, and picked by the rule"
        )


def fold_error(folds: list[Fold]) -> float:
    return float(np.mean([np.mean(said.predicted != said.y) for _, said in folds]))


def count_rounds(n_prior: int, n_certifying: int) -> int:
    """Return the cap on rounds, which depends on the sizes of the split alone.

    A row counts alike whether it is picked or still wrong, so stopping early costs the bound
    little. It costs the model less, the more the prior rows outnumber those that could be picked,
    and a refit takes a time that grows with their square.
    """
    share = min(1.0, max(n_certifying, _FEW_ROWS) / n_prior)
    return max(1, round(MAX_ROUNDS * share**2))


def _by_class(plan: Plan, compression: Indices) -> list[tuple[int, int]]:
    counts = count_by_class(plan.y[compression], plan.goal.classes)
    sizes = count_by_class(plan.y[plan.split.certifying], plan.goal.classes)
    return list(zip(counts, sizes, strict=True))


def _peaks(plan: Plan, folds: list[Fold], sizes: list[int]) -> tuple[int | None, list[int | None]]:
    """Place the bounds' weights by the prior part's errors and the classes' sizes alone."""
    if not folds:
        return None, []
    rows, classes = Predictions.joined([fold.predictions for fold in folds]), plan.goal.classes

    def peak(tally: Tally, m: int, delta: float) -> int | None:
        return best_peak(tally.loss / tally.n, m, delta) if tally.n else None

    class_peaks = [
        peak(RECALL.measure(rows, label), m, plan.delta / len(classes))
        for label, m in zip(classes, sizes, strict=True)
    ]
    return peak(ERROR.measure(rows), sum(sizes), plan.delta), class_peaks


def run_rounds(
    plan: Plan, learner: Learner, batch_size: int, max_rounds: int
) -> tuple[BaseEstimator, Indices, Indices]:
    """Return the last model, the rows picked in order, and the unpicked rows it gets wrong."""
    certifying, trained_on = plan.split.certifying, plan.split.prior
    labels = plan.y[certifying]
    features = learner.transform(take(plan.X, certifying))
    left, model = np.arange(len(certifying)), learner.first
    with progress_bar("Picking rows", max_rounds, plan.options.verbose) as bar:
        for n_rounds in range(max_rounds + 1):
            wrong = left
            if len(left):
                predicted = model.predict(plan.narrow(take(features, left), trained_on))
                wrong = left[predicted != labels[left]]
            if len(wrong) == 0 or n_rounds == max_rounds:
                break
            margins = _margins(model, plan.narrow(take(features, wrong), trained_on), labels[wrong])
            batch = wrong[_worst(plan, certifying[wrong], margins, batch_size)]
            left = np.setdiff1d(left, batch)
            trained_on = np.concatenate([trained_on, certifying[batch]])
            model = learner.refit(trained_on, model)
            bar.advance()
        bar.update(max_rounds)
    return model, trained_on[len(plan.split.prior) :], certifying[wrong]


def _margins(model: BaseEstimator, features: Rows, y: np.ndarray) -> np.ndarray:
    """Return the true class's score less the best other one; −∞ where the model gives none."""
    margins = np.full(len(y), -np.inf)
    scores = class_scores(model, features)
    if scores is None:
        return margins
    is_true = y[:, None] == np.asarray(model.classes_)
    with np.errstate(invalid="ignore", over="ignore"):
        own = np.where(is_true, scores, -np.inf).max(axis=1)
        gaps = own - np.where(is_true, -np.inf, scores).max(axis=1)
        # A matrix product rounds a row differently at different places in a batch. Dropping the
        # last bits keeps equal scores equal.
        return np.where(np.isnan(gaps), margins, gaps).astype(np.float32)


def _worst(plan: Plan, rows: np.ndarray, margins: np.ndarray, count: int) -> np.ndarray:
    """Return the places of the `count` lowest margins, in order. Ties go by the rows' content."""
    contenders = np.flatnonzero(margins <= np.sort(margins)[:count][-1])
    rows = rows[contenders]
    contents = map(bytes, row_digests(plan.rows(rows, plan.split.prior)))
    weights = np.ones(len(rows)) if plan.sample.weights is None else plan.sample.weights[rows]
    columns = (margins[contenders].tolist(), contents, plan.y[rows].tolist(), weights.tolist())
    keys = list(zip(*columns, strict=True))
    return contenders[sorted(range(len(keys)), key=keys.__getitem__)[:count]]
