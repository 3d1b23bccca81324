"""The models that were certified on the same rows, of which one is kept."""

import copy
from collections.abc import Sequence
from typing import NamedTuple

from pytsvm.certificates import (
    Certificate,
    CertifiedClassifier,
    CertifiedRegressor,
    best_of,
    claimed_bounds,
    confidence,
    describe_bound,
    number_up,
    percent_up,
)
from pytsvm.plot._report_tables import Row, Table, headline_claims, is_regression, limit_text

Certified = CertifiedClassifier | CertifiedRegressor


class Comparison(NamedTuple):
    results: Sequence[tuple[str, Certified]]  # each with its name
    kept: int = 0
    failures: Sequence[tuple[str, str, str]] = ()  # a name, a method, and why it gave no model
    chosen: Certified | None = None  # the kept model, if its certificate pays for its choice

    @property
    def model(self) -> Certified:
        return self.chosen or self.results[self.kept][1]

    def keeping_best(self) -> "Comparison":
        shared = self.best()[1]
        index = shared.details["compared_index"]
        chosen = copy.copy(self.results[index][1])
        chosen.certificate_ = shared
        return self._replace(kept=index, chosen=chosen)

    @property
    def is_of_error_rates(self) -> bool:
        """Whether the sentences claim the error rate, by which `best` chooses."""
        certificate = self.model.certificate_
        return not (certificate.details.get("goal") or is_regression(certificate))

    def best(self) -> tuple[str, Certificate]:
        """Return the least limit on the error rate. The tries that failed take a share of δ too."""
        certificates = [model.certificate_ for _, model in self.results]
        shared = best_of(certificates + certificates[:1] * len(self.failures))
        return self.results[shared.details["compared_index"]][0], shared

    def table(self) -> Table:
        """List what each model's sentence claims."""
        titles = list(_claims(self.model.certificate_))
        has_gibbs = any(model.certificate_.gibbs_bound is not None for _, model in self.results)
        header, rows = ["Model", "Method", *titles, *["Gibbs bound"] * has_gibbs], []
        for index, (name, model) in enumerate(self.results):
            certificate = model.certificate_
            cells = [name + " (kept)" * (index == self.kept), certificate.method]
            cells += _claims(certificate).values()
            if has_gibbs:
                gibbs = certificate.gibbs_bound
                cells.append("–" if gibbs is None else percent_up(gibbs))
            rows.append(Row(cells, _remark(certificate)))
        for name, method, _ in self.failures:
            rows.append(Row([name, method, *["-"] * (len(header) - 2)], "not proved"))
        note = self._note() + (
            " A Gibbs bound is about a randomised version of the model only." * has_gibbs
        )
        return Table("All models and methods", header, rows, note)

    def _note(self) -> str:
        kept = self.model.certificate_
        note = f"Each line holds alone, with {confidence(kept.delta)} confidence."
        if not self.is_of_error_rates:
            n_tried = len(self.results) + len(self.failures)
            return f"{note} To choose a model by these figures, divide --delta by {n_tried}."
        name, best = self.best()
        return (
            f"{note} Picking the lowest costs a share of that confidence. With it paid, the best "
            f"is {percent_up(best.risk_bound)}, for {name} by {best.method}."
        ) + " That model predicts one class." * best._is_constant


def _claims(certificate: Certificate) -> dict[str, str]:
    bounds = headline_claims(claimed_bounds(certificate))
    claims = {describe_bound(bound)[0]: limit_text(bound) for bound in bounds}
    if is_regression(certificate):
        return {"Interval": f"±{number_up(certificate.details['half_width'])}", **claims}
    return claims


def _remark(certificate: Certificate) -> str:
    if certificate._is_constant:
        return "predicts one class"
    return "no better than ignoring the data" * certificate._is_useless
