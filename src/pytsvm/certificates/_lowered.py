"""The function that a certified estimator computes, and the check that it is the certified one."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from pytsvm._lowering import (
    CannotLower,
    Transform,
    bare,
    before,
    columns_of,
    constant_predictor,
    inside,
    lower,
    with_interval,
    with_labels,
    with_min_lead,
    with_names_of,
    with_source,
)
from pytsvm._predictor import Interval, Predictor, Select, integers
from pytsvm._support import StatefulEstimator, final_step, transformers
from pytsvm.certificates._intervals import FLOOR
from pytsvm.certificates._models import is_stand_in
from pytsvm.exceptions import Refusal
from pytsvm.population import Population


class CertifiedFunction(StatefulEstimator):
    """Records the digest of its function whenever it is fitted or loaded.

    `save` and `export` lower it, and so refuse it once a part has been refitted or changed.
    """

    population_: Population | None
    _certified_digest: str | None  # None for a function that only Python can run
    _stated_digest: str | None  # what its certificate said then, perhaps in another release's terms

    def _function(self) -> Predictor:
        """Return what it computes now."""
        raise NotImplementedError

    def _check_unchanged(self) -> None:
        """Refuse a model that is not the one that its certificate is about, where that shows."""
        if self._certified_digest is not None:
            self._lower()
        self._check_certificate()

    def _check_certificate(self: Any) -> None:
        if self.certificate_.record.model_digest != self._stated_digest:
            raise Refusal(
                f"The certificate of this {type(self).__name__} is that of another model."
            )

    def _lower(self: Any) -> Predictor:
        function, name = self._function(), type(self).__name__
        certificate, population = self.certificate_, self.population_
        if function.digest != self._certified_digest:
            raise Refusal(
                f"A part of this {name} was refitted or changed after it was certified, so the "
                "certificate is not about what it predicts now. Call its own fit again."
            )
        self._check_certificate()
        notes = replace(
            function.notes,
            certificate=certificate.to_dict(),
            sentence=certificate.sentence,
            population=population and population.to_dict(),
        )
        return replace(function, notes=notes)

    def _set_fitted(self, attributes: Mapping[str, Any]) -> None:
        super()._set_fitted(attributes)
        self._record_digest()

    def _record_digest(self: Any) -> None:
        self._stated_digest = self.certificate_.record.model_digest
        try:
            self._certified_digest = self._function().digest
        except CannotLower:
            self._certified_digest = None

    def __setstate__(self, attributes: dict[str, Any]) -> None:
        super().__setstate__(attributes)
        # A pickle that has the digest may have been made after a refit.
        if "_certified_digest" in attributes:
            self._certified_digest = attributes["_certified_digest"]
            self._stated_digest = attributes["_stated_digest"]
        elif "certificate_" in attributes:  # format 1 pickled the attributes, and no state
            self.population_ = None
            self._record_digest()


def classifier_function(model: Any) -> Predictor:
    return with_min_lead(with_labels(inner_function(model), model.classes_), model._min_lead)


def regressor_function(model: Any) -> Predictor:
    function, width = inner_function(model), model._width
    if width.spread is None:
        return with_interval(function, Interval(width.factor))
    spread = inside(lower(width.spread), width.spread.n_features_in_)
    interval = Interval(
        width.factor,
        spread=spread,
        floor=FLOOR,
        of_logarithm=width.of_logarithm,
        lowest=width.lowest,
    )
    return with_interval(function, interval)


def inner_function(model: Any) -> Predictor:
    if is_stand_in(model.estimator_):
        constant = constant_predictor(columns_of(model), final_step(model.estimator_).classes_)
        first_step, *_ = *transformers(model.estimator), model.estimator
        return with_source(constant, getattr(first_step, "source", None))
    function = bare(lower(model.estimator_))
    if model._is_pairwise:
        picking = Transform(columns_of(model), (Select(integers(model.training_indices_)),))
        return before(picking, function)
    return with_names_of(model, function)
