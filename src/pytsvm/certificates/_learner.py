"""Learns from the prior part alone: the candidate, the feature space, and a first model."""

import dataclasses
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator, clone
from sklearn.dummy import DummyClassifier

from pytsvm._engine import Growth
from pytsvm._support import Chunk, Indices, Rows, apply_transformers, final_step
from pytsvm.auto import AutoEstimator, spread_last_step, with_last_step
from pytsvm.cells import LocalEstimator
from pytsvm.certificates._candidates import (
    FeatureSpace,
    configure,
    settle_candidates,
    transform_for,
)
from pytsvm.certificates._criteria import ERROR_RATE, MEAN_ABSOLUTE_ERROR, Criterion
from pytsvm.certificates._plan import Plan, Selection
from pytsvm.certificates._risks import Predictions
from pytsvm.certificates._scores import as_class_scores
from pytsvm.certificates._tuning import Fold, for_tuning, out_of_fold, tune
from pytsvm.estimators import fit_blocks, fit_together
from pytsvm.search import can_share


class Learner:
    """Everything but the last step is frozen once this is made, so it is a constant in a proof.

    The last step of a table model is the kernel machine inside it.
    """

    def __init__(self, plan: Plan) -> None:
        self._plan = plan = settle_candidates(plan, by_bound=False)
        prior = plan.split.prior
        self.selection = tune(plan)
        self._params = self.selection.params
        model = configure(plan.estimator, self._params, plan.seed)
        self._space = FeatureSpace(model, plan.rows(prior), plan.targets(prior))
        self._table: AutoEstimator | None = None
        self._folds: list[Fold] | None = None
        self._growth = Growth()

        self.final = clone(final_step(model))  # unfitted, with nothing left to take from the rows
        self.final.set_params(**self._space.frozen_params(self.final))
        self.first = self._fit_prior()  # the same, fitted on the prior rows
        if isinstance(self.first, AutoEstimator):
            self._open(self.first)

    def transform(self, X: Rows) -> Rows:
        """Return the rows as the last step sees them."""
        features = self._space.transform(X)
        return (
            features if self._table is None else apply_transformers(self._table.pipeline_, features)
        )

    def model_with(self, last: BaseEstimator) -> BaseEstimator:
        """Return the whole model that ends in this fitted step."""
        if self._table is not None:
            last = with_last_step(self._table, last)
        return self._plan.whole(self._space.model_with(last))

    def refit(self, rows: Indices, previous: BaseEstimator | None = None) -> BaseEstimator:
        """Fit a last step on these rows, which start with those of any `previous` one."""
        plan = self._plan
        # Transformed afresh: the last bits of a row's features can depend on its batch.
        features, y, weights = self.transform(plan.rows(rows)), plan.y[rows], plan.weights(rows)
        model = clone(self.final)
        if previous is None or len(previous.classes_) < len(np.unique(y)):
            return self._fit(model, features, rows)
        if isinstance(previous, LocalEstimator):
            return model.fit(features, y, weights, previous=previous)
        if can_share(previous):
            return fit_together([model], features, y, weights, [previous], self._growth)[0]
        return self._fit(model, features, rows)

    def out_of_fold(self, most_rows: int | None = None) -> list[Fold]:
        """Return the folds of the tuning rows, or of so many. The first answer is kept."""
        if self._folds is None:
            plan = self._plan if self._plan.goal.needs_scores else for_tuning(self._plan)
            self._folds = out_of_fold(plan, self._params, plan.tuning_rows[:most_rows])
        return self._folds

    def _fit_prior(self) -> BaseEstimator:
        plan, features, rows = self._plan, self._space.prior_features, self._plan.split.prior
        model, whole = self._fit(clone(self.final), features, rows), plan.sample.whole
        if whole is None or isinstance(model, DummyClassifier):
            return model
        # That was a sample of the prior rows. The last step goes on to learn from them all.
        assert whole.prior is not None
        assert whole.prior_census is not None
        chunks = whole.prior.map(_transformed, self._space.model_with(self.final))
        if isinstance(model, AutoEstimator):
            sample = Chunk(features, plan.y[rows], plan.weights(rows), whole.positions[rows])
            spread_last_step(model, sample, chunks, whole.prior_census)
        else:
            blocks = [(part.X, part.y, part.weights) for part in chunks.parts]
            fit_blocks(model, blocks, features.shape[1], getattr(model, "feature_names_in_", None))
        return model

    def _fit(self, model: BaseEstimator, features: Rows, rows: Indices) -> BaseEstimator:
        """If the rows hold one class, the constant model takes the place of this one."""
        plan = self._plan
        y, beside = plan.targets(rows), dict[str, Any]()
        if plan.goal.has_classes and len(np.unique(y)) == 1:
            return DummyClassifier().fit(features, y)
        if plan.sample.weights is not None:
            beside["sample_weight"] = plan.weights(rows)
        if isinstance(model, AutoEstimator):
            time = plan.sample.time
            beside |= {"groups": plan.groups(rows), "time": time and time.numbers[rows]}
            if loss := self._table_criterion().loss:
                beside["loss"] = loss
        return model.fit(features, y, **beside)

    def _table_criterion(self) -> Criterion:
        """Return what a table model tunes itself by. Costs steer it by class weights."""
        plan = self._plan
        own = plan.goal.criterion(plan.y[plan.tuning_rows])
        if own and own.loss:
            return own
        return ERROR_RATE if plan.goal.has_classes else MEAN_ABSOLUTE_ERROR

    def _open(self, table: AutoEstimator) -> None:
        """Freeze all of a table model but its kernel machine, and take over what it has tuned."""
        self._table, self.first = table, final_step(table.pipeline_)
        self.final = clone(self.first)
        self._folds = self._folds_of(table)
        if len(self.selection.results) == 1:
            criterion = self._table_criterion()
            is_weighted = getattr(table, "class_weight", None) is not None and not criterion.loss
            self.selection = Selection(
                self._params | table.best_params_,
                table.search_results_,
                sum(len(fold.rows) for fold in self._folds),
                f"weighted {criterion.name}" if is_weighted else criterion.name,
                table.cv_error_,
            )

    def _folds_of(self, table: AutoEstimator) -> list[Fold]:
        plan, tested = self._plan, table.out_of_fold_
        if tested is None:
            return []
        rows = plan.split.prior[tested.rows]
        said = Predictions.of(plan.y[rows], tested.predictions, plan.groups(rows))
        if plan.scaling is not None:
            said = dataclasses.replace(said, predicted=plan.scaling.unscaled(said.predicted))
        if plan.goal.needs_scores:
            scores = plan.goal.scores_from(as_class_scores(tested.scores))
            said = dataclasses.replace(said, scores=scores)
        masks = (tested.folds == fold for fold in np.unique(tested.folds))
        return [Fold(rows[mask], said.at(mask)) for mask in masks]


def _transformed(model: BaseEstimator, chunk: Chunk) -> Chunk:
    return dataclasses.replace(chunk, X=transform_for(model, chunk.X))
