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
    lower,
    with_interval,
    with_labels,
    with_min_lead,
    with_names_of,
    with_source,
)
from pytsvm._predictor import Interval, Predictor, Select, integers
from pytsvm._support import StatefulEstimator, final_step, transformers
from pytsvm.certificates._models import is_stand_in
from pytsvm.exceptions import Refusal


class CertifiedFunction(StatefulEstimator):
    """Records the digest of its function whenever it is fitted or loaded.

    `save` and `export` lower it, and so refuse it once a part has been refitted or changed.
    """

    _certified_digest: str | None  # None for a function that only Python can run

    def _function(self) -> Predictor:
        """Return what it computes now."""
        raise NotImplementedError

    def _lower(self: Any) -> Predictor:
        function = self._function()
        if function.digest != self._certified_digest:
            raise Refusal(
                f"A part of this {type(self).__name__} was refitted or changed after it was "
                "certified, so the certificate is not about what it predicts now. Call its own fit "
                "again."
            )
        certificate = self.certificate_
        notes = replace(
            function.notes, certificate=certificate.to_dict(), sentence=certificate.sentence
        )
        return replace(function, notes=notes)

    def _set_fitted(self, attributes: Mapping[str, Any]) -> None:
        super()._set_fitted(attributes)
        self._record_digest()

    def _record_digest(self) -> None:
        try:
            self._certified_digest = self._function().digest
        except CannotLower:
            self._certified_digest = None

    def __setstate__(self, attributes: dict[str, Any]) -> None:
        super().__setstate__(attributes)
        # A pickle that has the digest may have been made after a refit.
        if "_certified_digest" in attributes:
            self._certified_digest = attributes["_certified_digest"]
        elif "certificate_" in attributes:  # format 1 pickled the attributes, and no state
            self._record_digest()


def classifier_function(model: Any) -> Predictor:
    return with_min_lead(with_labels(_inner_function(model), model.classes_), model._min_lead)


def regressor_function(model: Any) -> Predictor:
    return with_interval(_inner_function(model), Interval(float(model.half_width_)))


def _inner_function(model: Any) -> Predictor:
    if is_stand_in(model.estimator_):
        constant = constant_predictor(columns_of(model), final_step(model.estimator_).classes_)
        first_step, *_ = *transformers(model.estimator), model.estimator
        return with_source(constant, getattr(first_step, "source", None))
    function = bare(lower(model.estimator_))
    if model._is_pairwise:
        picking = Transform(columns_of(model), (Select(integers(model.training_indices_)),))
        return before(picking, function)
    return with_names_of(model, function)
