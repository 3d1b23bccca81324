"""Checks a signed model on later or external rows."""

import dataclasses
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils.validation import check_is_fitted

from pytsvm._columns import listed, quoted
from pytsvm._support import Rows, check_parameters, check_targets, count_rows, in_memory, public_in
from pytsvm.certificates._assumptions import NO_ROW_OF_GROUPS
from pytsvm.certificates._certificate import Certificate
from pytsvm.certificates._certified import CertifiedEstimator
from pytsvm.certificates._flow import certify_whole_period
from pytsvm.certificates._options import ROW_RULES
from pytsvm.certificates._plan import Options
from pytsvm.certificates._rows import (
    as_certified,
    as_rows,
    column_names,
    given_labels,
    ordinary_labels,
    take,
)
from pytsvm.certificates._sample import Sample
from pytsvm.certificates._statements import CONTRADICTED, Statement, statements_of, verdict_of
from pytsvm.certificates._terms import plain
from pytsvm.certificates.goals import Goal, Interval
from pytsvm.certificates.guards import refuse_drift
from pytsvm.certificates.methods import HoldOut
from pytsvm.exceptions import Option, Refusal

_IF_NEW_GROUPS = (
    "This holds only if the model was given no row of any of these groups. It keeps no names of "
    "groups, so leave out those that it knows."
)


@public_in("pytsvm")
@dataclasses.dataclass(frozen=True)
class Check:
    """What new rows show of a signed model. `check` makes it, and printing it shows all of it.

    Attributes
    ----------
    verdict : str
        With labels, "contradicted" if any statement is, "confirmed" if all are, and otherwise
        "undecided". Without, "drifted" or "no-drift-seen", since nothing can then be confirmed.
    certificate : Certificate or None
        With labels, that of the new rows alone.
    statements : tuple
        For each statement of the signed sentence, its `signed` and `fresh` bounds and `verdict`.
    drifted : tuple of str
        The columns in which a share of the rows has changed by more than 0.05, the furthest first.
        Drift voids the certificate's assumption, and does not prove its bound false.
    has_drifted_score : bool
        Whether the model's score has, which a hold-out can tell.
    n_samples : int
        The number of new rows.

    Examples
    --------
    >>> from sklearn.datasets import make_moons
    >>> from pytsvm import SVC, CertifiedClassifier, check
    >>> model = CertifiedClassifier(SVC()).fit(*make_moons(400, noise=0.2, random_state=0))
    >>> X, y = make_moons(400, noise=0.2, random_state=1)
    >>> check(model, X + [0, 1]).drifted
    ('x1',)
    """

    verdict: str
    certificate: Certificate | None
    statements: tuple[Statement, ...]
    drifted: tuple[str, ...]
    has_drifted_score: bool
    n_samples: int

    @property
    def provisos(self) -> list[str]:
        """What the verdict rests on, and the rows cannot show."""
        if self.certificate is None:
            return []
        provisos = [
            _IF_NEW_GROUPS if each == NO_ROW_OF_GROUPS else f"This holds only if {each}."
            for each in self.certificate.record.provisos
        ]
        return [
            *dict.fromkeys(filter(None, (each.obstacle for each in self.statements))),
            *provisos,
        ]

    def to_dict(self) -> dict[str, Any]:
        """Return the fields as plain values that `json.dumps` accepts."""
        statements = [
            {"verdict": each.verdict, "signed": vars(each.signed), "fresh": vars(each.fresh)}
            for each in self.statements
        ]
        certificate = self.certificate and self.certificate.to_dict()
        return plain(vars(self) | {"certificate": certificate, "statements": statements})

    def __str__(self) -> str:
        lines = [f"{self.verdict.capitalize()}, on {self.n_samples:,} new rows.", *self.provisos]
        for each in self.statements:
            signed = f"at {'least' if each.signed.is_success else 'most'} {each.signed.limit}"
            lines.append(
                f"{each.fresh.title}: {each.verdict}. Signed {signed}; now {each.fresh.text}."
            )
        if self.drifted:
            lines.append(f"Drifted: {listed([*map(quoted, self.drifted)], 20)}.")
        if self.has_drifted_score:
            lines.append("The model's score has drifted.")
        return "\n".join(lines)


def check(
    model: CertifiedEstimator,
    X: Rows,
    y: ArrayLike | None = None,
    *,
    groups: ArrayLike | None = None,
    by: Any = None,
    allow_copies: bool | None = None,
    assume: list[str] | None = None,
    keep: list[str] | None = None,
) -> Check:
    """Check a certified model on rows that it has not seen.

    With labels, the rows are a hold-out for the model as it was signed, with its threshold, its
    abstention and its interval. Without, they are compared with the rows that certified it. On
    rows from the certified source, the chance of "drifted" is at most the certificate's `delta`,
    and so is that of contradicting a sentence that is true.

    Parameters
    ----------
    model : CertifiedClassifier, CertifiedRegressor or CertifiedDetector
        It is not changed.
    X : array-like, sparse matrix or data frame
        The new rows.
    y : array-like of shape (n_samples,), default=None
        Their labels or targets. For a detector, 1 for each, if all are known to be ordinary.
    groups : array-like of shape (n_samples,) or str, default=None
        Each row's group. A model that was certified by group needs them, and they must be new.
    by : Series, data frame, str, dict or list, default=None
        As for `CertifiedClassifier.fit`. It needs `y`.
    allow_copies : bool, default=None
        As for `CertifiedClassifier`. None means the model's own setting.
    assume : list of str, default=None
        As for `CertifiedClassifier`, of the new rows alone.
    keep : list of str, default=None
        Columns that look like identifiers and are categories, besides those that the model keeps.

    Returns
    -------
    Check

    Examples
    --------
    >>> from sklearn.datasets import make_moons
    >>> from pytsvm import SVC, CertifiedClassifier, check
    >>> model = CertifiedClassifier(SVC()).fit(*make_moons(400, noise=0.2, random_state=0))
    >>> X, y = make_moons(4000, noise=0.2, random_state=1)
    >>> check(model, X, y).verdict, check(model, X, 1 - y).verdict
    ('confirmed', 'contradicted')
    """
    signed = signed_certificate(model, "check")
    check_parameters("check", {"assume": ROW_RULES["assume"]}, {"assume": assume})
    if signed.evidence.n_groups is not None and groups is None:
        raise Refusal(
            "The certificate counts groups, so give those of the new rows, as ",
            Option("groups"),
            ".",
        )
    _check_unit(signed.record.group, groups, X)
    if y is None and by is not None:
        raise Refusal(Option("by"), " needs the rows' labels.")
    X = as_rows(model._as_recorded(in_memory(X)))
    targets = ordinary_labels(X) if y is None else targets_for(model, y)
    sample = Sample.of(X, targets, y, groups=groups, by=by)
    drifted, has_drifted_score = _drift(model, sample, y is None)
    if y is None:
        verdict = "drifted" if drifted or has_drifted_score else "no-drift-seen"
        return Check(verdict, None, (), drifted, has_drifted_score, count_rows(X))

    allow_copies = model.allow_copies if allow_copies is None else allow_copies
    kept = [*(model.keep or ()), *(keep or ())]
    options = Options(signed.delta, allow_copies=allow_copies, assume=assume, keep=kept)
    certified = certify_whole_period(HoldOut(), options, model, sample, goal_of(model).frozen())
    fresh = certified.certificate
    fresh = dataclasses.replace(
        fresh, record=dataclasses.replace(fresh.record, model=signed.record.model)
    )
    fresh = fresh.annotated(target=signed.record.target, group=signed.record.group)
    if signed.prevalence is not None:
        fresh = fresh._at(signed.prevalence)
        if by is not None and not fresh.subgroups:
            raise Refusal(Option("by"), " has no rate to limit at the signed prevalence.")
    statements = statements_of(signed, fresh, sample.groups)
    verdict = verdict_of(statements)
    if verdict != CONTRADICTED:  # a model that has broken down must get its verdict
        refuse_drift(*certified)
    return Check(verdict, fresh, statements, drifted, has_drifted_score, len(targets))


def _check_unit(signed: str | None, groups: Any, X: Rows) -> None:
    """A mean over patients says nothing of one over sites."""
    name = groups if isinstance(groups, str) else getattr(groups, "name", None)
    if signed in column_names(X) and name not in (None, signed):
        raise Refusal(
            f"The certificate is by {quoted(signed)}, so give that column as ",
            Option("groups"),
            f", and not {quoted(name)}.",
        )


def signed_certificate(model: object, caller: str) -> Certificate:
    if not isinstance(model, CertifiedEstimator):
        raise ValueError(f"{caller} needs a certified model, and a {type(model).__name__} is none.")
    check_is_fitted(model)
    model._check_unchanged()
    return model.certificate_


def goal_of(model: CertifiedEstimator) -> Goal:
    """A certificate holds the classes as JSON would, and the model as they were given."""
    goal = model.certificate_.goal
    return dataclasses.replace(goal, classes=model.classes_) if goal.has_classes else goal


def targets_for(model: CertifiedEstimator, y: ArrayLike | None) -> np.ndarray:
    """A label that is no class counts as an error, unless that would hide a slip in writing it."""
    goal = goal_of(model)
    if isinstance(goal, Interval) and y is not None:
        return check_targets(y)
    labels = given_labels(y)
    known, given = goal.classes.tolist() or [1], np.unique(labels).tolist()
    unknown = [label for label in given if label not in known]
    if unknown and (unknown == given or goal.name or model.certificate_.prevalence):
        raise ValueError(
            f"y has the label {unknown[0]!r}, and the certificate speaks only of {known[:10]}. "
            "Write the labels as the model has them, or leave those rows out."
        )
    return labels


def _drift(
    model: CertifiedEstimator, sample: Sample, is_needed: bool
) -> tuple[tuple[str, ...], bool]:
    population, delta = model.population_, model.certificate_.delta
    X = as_certified(model, sample.X)
    # This also checks the rows' columns.
    scores = model._score_of(model.estimator_, model._model_input(take(X)))
    lack = "was stored in a format that kept no record of its rows. Until it is certified again"
    if population is not None and (prevalence := model.certificate_.prevalence) is not None:
        population = population.at_shares(prevalence.shares)
        lack = "has no record of each class's rows. At a signed prevalence"
    if population is None:
        if is_needed:
            raise ValueError(f"This model {lack}, it can be checked with labels alone.")
        return (), False
    # A model scores the rows that it learnt from unlike any others, so only their columns count.
    is_new = not population.has_given_rows(X)
    counts = population.count(X, sample.groups, scores if is_new else None)
    return population.drifted(counts, delta), population.has_drifted_score(counts, delta)
