"""Certificates of several models and methods on the same rows, of which one is kept."""

import dataclasses
from collections.abc import Sequence

from pytsvm._support import public_in
from pytsvm.certificates import (
    METHOD_NAMES,
    Certificate,
    best_of,
    confidence,
    percent_up,
)
from pytsvm.report._certificate_tables import BY_GROUP, has_groups, limit_text, main_claims
from pytsvm.report._regression import interval_text
from pytsvm.report._subject import is_regression
from pytsvm.report._table import Row, Table, aligned, as_text

_GIBBS = "A Gibbs bound is about a randomised version of the model only."


@public_in("pytsvm.report")
@dataclasses.dataclass(frozen=True)
class Comparison:
    """All that was tried on one table. Printing it shows the limits side by side.

    Attributes
    ----------
    results : sequence of (str, Certificate)
        Each model's name, with its certificate.
    kept : int, default=0
        The place of the model that is kept.
    failures : sequence of (str, str, str)
        The name, the method and the reason of each try that gave no certificate.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from pytsvm import SVC, CertifiedClassifier, TwinSVC
    >>> from pytsvm.report import Comparison
    >>> X, y = load_iris(return_X_y=True)
    >>> models = {"svm": CertifiedClassifier(SVC()), "twin": CertifiedClassifier(TwinSVC())}
    >>> print(Comparison([(name, m.fit(X, y).certificate_) for name, m in models.items()]))
    Limits on the error rate on new rows, each with 99% confidence:
    ...
    Best of these 2, with the 99% confidence shared: ...
    """

    results: Sequence[tuple[str, Certificate]]
    kept: int = 0
    failures: Sequence[tuple[str, str, str]] = ()

    @property
    def n_tried(self) -> int:
        """The number of results and failures."""
        return len(self.results) + len(self.failures)

    def best(self) -> tuple[int, Certificate]:
        """Return the place of the least `risk_bound`, and a certificate that pays for the choice.

        The tries that failed take a share of `delta` too.
        """
        certificates = [certificate for _, certificate in self.results]
        shared = best_of(certificates + certificates[:1] * len(self.failures))
        assert shared.record.compared_index is not None
        return shared.record.compared_index, shared

    def __str__(self) -> str:
        if is_of_error_rates(self):
            return _methods_by_models(self)
        return as_text(comparison_table(self))


def is_of_error_rates(comparison: Comparison) -> bool:
    """Return whether the sentences claim the error rate, by which `best` chooses."""
    return [bound.name for bound in comparison.results[0][1].claimed] == ["error"]


def comparison_table(comparison: Comparison) -> Table:
    """List what each model's sentence claims."""
    kept = comparison.results[comparison.kept][1]
    has_gibbs = any(each.gibbs_bound is not None for _, each in comparison.results)
    header, rows = ["Model", "Method", *_claims(kept)], []
    if has_gibbs:
        header.append("Gibbs bound")
    for index, (name, certificate) in enumerate(comparison.results):
        shown = f"{name} (kept)" if index == comparison.kept else name
        cells = [shown, certificate.method, *_claims(certificate).values()]
        if has_gibbs:
            gibbs = certificate.gibbs_bound
            cells.append("–" if gibbs is None else percent_up(gibbs))
        rows.append(Row(cells, _remark(certificate)))
    for name, method, _ in comparison.failures:
        rows.append(Row([name, method, *("-" for _ in header[2:])], "not proved"))

    notes = [f"Each line holds alone, with {confidence(kept.delta)} confidence."]
    if is_of_error_rates(comparison):
        notes.append(f"{_best_line(comparison)}.")
    else:
        notes.append(f"To choose a model by these figures, divide delta by {comparison.n_tried}.")
    if has_gibbs:
        notes.append(_GIBBS)
    if has_groups(kept):
        notes.append(BY_GROUP)
    return Table("All models and methods", header, rows, notes)


def _claims(certificate: Certificate) -> dict[str, str]:
    claims = {bound.title: limit_text(bound) for bound in main_claims(certificate.claimed)}
    if is_regression(certificate):
        return {"Interval": interval_text(certificate), **claims}
    return claims


def _remark(certificate: Certificate) -> str:
    if certificate.record.predicts_one_class:
        return "predicts one class"
    return "" if certificate.is_useful else "no better than ignoring the data"


def _best_line(comparison: Comparison) -> str:
    index, shared = comparison.best()
    which = f"{comparison.results[index][0]}, {shared.method}"
    if shared.record.predicts_one_class:
        which += ", which predicts one class"
    return (
        f"Best of these {comparison.n_tried}, with the {confidence(shared.delta)} confidence "
        f"shared: {percent_up(shared.risk_bound)} ({which})"
    )


def _methods_by_models(comparison: Comparison) -> str:
    texts = {}
    for index, (name, certificate) in enumerate(comparison.results):
        texts[name, certificate.method] = _limit_with_marks(certificate, index == comparison.kept)
    texts |= {(name, method): "not proved" for name, method, _ in comparison.failures}
    names = list(dict.fromkeys(name for name, _ in texts))
    rows = [["method", *(f"{name:>6}" for name in names)]]
    for method in METHOD_NAMES:
        if any((name, method) in texts for name in names):
            rows.append([method, *(texts.get((name, method), f"{'-':>6}") for name in names)])

    kept = comparison.results[comparison.kept][1]
    notes = ["* The kept model."]
    if has_groups(kept):
        notes.append(BY_GROUP)
    if any(each.record.predicts_one_class for _, each in comparison.results):
        notes.append("! This model predicts one class for every given row.")
    if any(each.gibbs_bound is not None for _, each in comparison.results):
        notes.append(_GIBBS)
    baseline = kept.record.majority_error
    notes.append(f"Always predicting the commonest class is wrong on {baseline:.1%} of the rows.")
    title = f"Limits on the error rate on new rows, each with {confidence(kept.delta)} confidence:"
    lines = [title, *aligned(rows), *(f"  {note}" for note in notes), "", _best_line(comparison)]
    return "\n".join(lines)


def _limit_with_marks(certificate: Certificate, is_kept: bool) -> str:
    text = f"{percent_up(certificate.risk_bound):>6}"
    if certificate.gibbs_bound is not None:
        text += f" (Gibbs {percent_up(certificate.gibbs_bound)})"
    if is_kept:
        text += " *"
    if certificate.record.predicts_one_class:
        text += " !"
    return text
