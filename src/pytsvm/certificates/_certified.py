"""What the certified estimators share: the way through `fit`, and what they keep of it."""

import dataclasses
from collections.abc import Mapping
from typing import Any, ClassVar

import numpy as np
from sklearn.base import BaseEstimator, MetaEstimatorMixin
from sklearn.dummy import DummyClassifier
from sklearn.utils import Tags, get_tags
from sklearn.utils.validation import check_is_fitted, validate_data

from pytsvm._columns import (
    as_table,
    check_column_order,
    column_labels,
    records_as_frame,
    with_marked_gaps,
)
from pytsvm._lowering import quickly
from pytsvm._support import (
    Floats,
    Indices,
    Rows,
    Rule,
    StateReader,
    check_parameters,
    is_dask,
    is_dask_array,
    transformers,
)
from pytsvm.certificates._certificate import Certificate
from pytsvm.certificates._flow import Certified, outer_selection
from pytsvm.certificates._lowered import CertifiedFunction
from pytsvm.certificates._plan import Plan
from pytsvm.certificates._rows import as_rows, take, without_columns
from pytsvm.certificates._split import draw_certifying
from pytsvm.certificates._targets import without_target_transformer
from pytsvm.certificates._terms import plain
from pytsvm.certificates.methods import CertifiedFit
from pytsvm.population import Population, Sketch, rough_hashes

# So many prior rows fix the bins of the population, and so many certifying rows are counted.
_MOST_BINNED = 1000
_MOST_COUNTED = 10_000
_MOST_COUNTED_APART = 20  # classes, for a check at another prevalence


class CertifiedEstimator(MetaEstimatorMixin, CertifiedFunction):
    """Holds a fitted model, its certificate, and how the rows and the candidates were used."""

    _parameter_rules: ClassVar[dict[str, Rule]]

    estimator: BaseEstimator | None
    estimator_: BaseEstimator
    certificate_: Certificate
    population_: Population | None
    prior_indices_: Indices
    training_indices_: Indices
    _is_pairwise: bool
    _column_labels: list[str] | None = None  # the oldest pickles do not have it

    @property
    def certifying_indices_(self) -> Indices:
        """The certifying rows, in rising order."""
        check_is_fitted(self)
        certificate, record = self.certificate_, self.certificate_.record
        if record.n_loaded is None:
            return np.setdiff1d(np.arange(certificate.n_samples), self.prior_indices_)
        n_rows, seed = certificate.n_samples, record.seed or 0
        return np.sort(draw_certifying(n_rows, certificate.n_certifying, seed))

    def _given_estimator(self) -> BaseEstimator:
        raise NotImplementedError

    def _score_of(self, model: BaseEstimator, X: Rows) -> Floats:
        """Return one number for each row, whose shift shows that the model meets other rows."""
        raise NotImplementedError

    def _check_parameters(self) -> None:
        values = {name: getattr(self, name) for name in self._parameter_rules}
        check_parameters(type(self).__name__, self._parameter_rules, values)

    def _keep(self, certified: Certified, own: Mapping[str, Any]) -> None:
        """Set the fitted attributes, those of the subclass among them."""
        plan, fit, certificate = certified
        assert fit.selection is not None
        selection, population = outer_selection(plan, fit.selection), self._population(plan, fit)
        validate_data(self, plan.X, skip_check_array=True)
        attributes = {
            **self._column_attributes(),
            "estimator_": fit.model,
            "certificate_": certificate,
            "population_": population,
            "best_params_": dict(selection.params),
            "search_results_": selection.results,
            "prior_indices_": plan.sample.positions(plan.split.prior),
            "training_indices_": plan.sample.positions(fit.trained_on),
            "_is_pairwise": plan.pairwise,
            "_column_labels": column_labels(plan.X),
        }
        self._set_fitted(attributes | dict(own))
        record = dataclasses.replace(certificate.record, model_digest=self._certified_digest)
        self.certificate_ = dataclasses.replace(certificate, record=record)
        self._stated_digest = self._certified_digest

    def _population(self, plan: Plan, fit: CertifiedFit) -> Population:
        split = plan.free_split()
        binned, counted = split.prior[:_MOST_BINNED], split.certifying[:_MOST_COUNTED]
        parts, scores = [take(plan.X, rows) for rows in (binned, counted)], None
        # A model's scores on rows that it has learnt from are not those of new rows.
        if fit.unseen is not None and len(binned):
            first, second = (
                self._score_of(fit.model, plan.narrow(take(X), fit.trained_on)) for X in parts
            )
            scores = (first, second)
        sketch = Sketch.of(rough_hashes(plan.sample.row_digests), plan.sample.groups)
        groups, labels, classes = plan.groups(counted), plan.y[counted], []
        if groups is None and len(plan.goal.classes) <= _MOST_COUNTED_APART:
            classes = [np.flatnonzero(labels == label) for label in plan.goal.classes]
        return Population.of(parts[0], parts[1], groups, scores, sketch, classes)

    def _as_recorded(self, X: Any) -> Rows:
        """Return X as its rows are recorded: dicts as a frame, and each gap marked as one."""
        reads_frames = self.estimator is None or hasattr(self, "feature_names_in_")
        if reads_frames and isinstance(X, list | tuple) and X and isinstance(X[0], Mapping):
            X = as_table(X)
        first_step, *_ = *transformers(self.estimator), self.estimator
        source = getattr(first_step, "source", None)
        if not isinstance(source, dict) or not source.get("missing") or is_dask_array(X):
            return X
        if is_dask(X):
            return X.map_partitions(with_marked_gaps, source)
        return with_marked_gaps(X, source)

    def _own_columns(self, X: Rows) -> Rows:
        """Return X without the columns that were left out in fitting."""
        left_out = self.certificate_.record.left_out
        return without_columns(X, left_out) if left_out else X

    def _model_input(self, X: Rows) -> Rows:
        """Return X for the model, which checks X itself unless it does not see all of it."""
        check_is_fitted(self)
        check_column_order(X, self._column_labels)
        if hasattr(self, "feature_names_in_"):
            X = records_as_frame(X, self.feature_names_in_)
        X = self._own_columns(X)
        if self._is_pairwise or isinstance(self.estimator_, DummyClassifier):
            X = as_rows(X)
            validate_data(self, X, skip_check_array=True, reset=False)
        return take(X, columns=self.training_indices_) if self._is_pairwise else X

    def _ask_model(self, method: str, X: Rows) -> Any:
        """Return what a method of the fitted model gives for what `_model_input` made of X."""
        found = quickly(self.estimator_, method, X)
        return getattr(self.estimator_, method)(X) if found is None else found

    def _get_state(self) -> dict[str, Any]:
        check_is_fitted(self)
        return self._pickled_state() | {"search_results": plain(self.search_results_)}

    def _pickled_state(self) -> dict[str, Any]:
        state = {
            "estimator_": self.estimator_,
            "certificate": self.certificate_,
            "best_params": self.best_params_,
            "search_results": self.search_results_,
            "prior_indices": self.prior_indices_,
            "training_indices": self.training_indices_,
            "pairwise": self._is_pairwise,
            **self._column_state(),
        }
        if self._column_labels:
            state["column_labels"] = self._column_labels
        if self.population_ is not None:
            state["population"] = self.population_.to_dict()
        return state

    def _read_state(self, reader: StateReader) -> dict[str, Any]:
        """Return every attribute that `_keep` sets, but for the model and the subclass's own."""
        certificate, population = reader.scalar("certificate", Certificate), None
        if "population" in reader:
            population = Population.from_dict(reader.scalar("population", dict))
        attributes = {
            "certificate_": certificate,
            "population_": population,
            "best_params_": reader.scalar("best_params", dict),
            "search_results_": reader.scalar("search_results", list),
            "_is_pairwise": reader.scalar("pairwise", bool),
            "_column_labels": reader.column_labels(),
        }
        for key in ("prior_indices", "training_indices"):
            rows = attributes[f"{key}_"] = reader.array(key, "iu", (None,))
            if np.any((rows < 0) | (rows >= certificate.n_samples)):
                reader.refuse(key, "points outside the certified rows")
        return attributes | reader.columns()

    def _read_model(self, reader: StateReader) -> BaseEstimator:
        model = reader.entry("estimator_")
        if not reader.is_pickle:
            if model is None or not self._parameter_rules["estimator"].accepts(model):
                reader.refuse("estimator_", f"is no model for a {type(self).__name__}")
            check_is_fitted(model)
        return model

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        estimator = self._given_estimator()
        if self._parameter_rules["estimator"].accepts(estimator):
            tags.input_tags = get_tags(without_target_transformer(estimator)).input_tags
        return tags
