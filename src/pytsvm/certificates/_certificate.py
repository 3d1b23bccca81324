"""The result of every method."""

import copy
import dataclasses
import numbers
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from pytsvm._support import public_in
from pytsvm.certificates import _assumptions, _sentence
from pytsvm.certificates._bounds import Bound
from pytsvm.certificates._evidence import Evidence
from pytsvm.certificates._prevalence import Prevalence
from pytsvm.certificates._record import Record
from pytsvm.certificates._risks import OF_CLASSIFIERS, PRECISION, RECALL, RISKS
from pytsvm.certificates._split import rows_for_certifying
from pytsvm.certificates._terms import Terms, from_terms, plain, term_lines, terms_of
from pytsvm.certificates.goals import Goal, goal_from_terms
from pytsvm.certificates.methods import METHODS
from pytsvm.exceptions import Caution, Option, Refusal

_FIGURES = ("risk_bound", "gibbs_bound", "delta", "method", "n_samples", "n_certifying")
_GROWTHS = (1, 2, 4, 10)


class Forecast(NamedTuple):
    """What more rows would probably prove. It is an estimate, and proves nothing itself."""

    n_samples: int
    n_certifying: int
    claims: list[Bound]
    is_useful: bool


@public_in("pytsvm")
@dataclasses.dataclass(frozen=True, repr=False, eq=False)
class Certificate:
    """A proven limit on how often a model is wrong.

    With probability at least ``1 - delta`` over the draw of the sample, the error rate of the
    model's `predict` on new rows is at most `risk_bound`. The certified estimators and `certify`
    make certificates; printing one shows the guarantee, its assumptions and its terms. Under a
    goal, such as a required recall, the guarantee is about that goal.

    Attributes
    ----------
    risk_bound : float
        The limit on the error rate of `predict`; with groups, each group counting once. For a
        regressor it limits the share of rows outside the interval, and for a one-class model the
        share of false alarms.
    gibbs_bound : float or None
        For the PAC-Bayes methods, a limit on the error of a randomised version of the model. It is
        the figure that papers report, and is no limit on the error of `predict`.
    delta : float
        The chance that the certificate is wrong.
    method : str
        The name of the method.
    n_samples : int
        The number of labelled rows given.
    n_certifying : int
        How many of them the bound was computed on.
    training_error : float
        The model's error on all the given rows, or on those of a large Dask collection that came
        into memory. It is no estimate of its future error.
    assumptions : tuple of str
        What the guarantee rests on.
    bounds : tuple of Bound
        Limits on each rate that the method has a proof for, the error rate first. Those that
        `sentence` states hold together, and any other holds alone. See also `bound`.
    evidence, goal, record, prevalence
        Typed values: the terms of the proof; what was asked, with any threshold; the split, the
        search and the digests; and what `at_prevalence` was given. `details` has all their fields.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from pytsvm import CertifiedClassifier
    >>> certificate = CertifiedClassifier().fit(*load_iris(return_X_y=True)).certificate_
    >>> certificate.n_certifying, certificate.risk_bound < 0.3
    (75, True)
    """

    risk_bound: float
    gibbs_bound: float | None
    delta: float
    method: str
    n_samples: int
    n_certifying: int
    training_error: float
    assumptions: tuple[str, ...]
    bounds: tuple[Bound, ...]
    evidence: Evidence
    goal: Goal
    record: Record
    prevalence: Prevalence | None = None

    @classmethod
    def of(
        cls,
        evidence: Evidence,
        goal: Goal,
        record: Record,
        n_samples: int,
        training_error: float,
        assumptions: Sequence[str],
        prevalence: Prevalence | None = None,
    ) -> "Certificate":
        """Compute the bounds from the terms as they are stored, as any reader would."""
        details = _details(evidence, goal, record, prevalence)
        evidence, goal, record, prevalence = _parts(evidence.method, details)
        bounds = _bounds(evidence, goal, record, prevalence)
        return cls(
            bounds[0].high,
            evidence.gibbs_bound,
            evidence.delta,
            evidence.method,
            n_samples,
            evidence.n_certifying,
            training_error,
            tuple(assumptions),
            tuple(bounds),
            evidence,
            goal,
            record,
            prevalence,
        )

    @property
    def sentence(self) -> str:
        """The guarantee in plain words, with any caution that belongs beside it."""
        cautions = (caution.spelled(_sentence.as_in_python) for caution in self.cautions)
        return " ".join([self.claim, *cautions])

    @property
    def claim(self) -> str:
        """The guarantee alone."""
        return _sentence.claim_of(self)

    @property
    def cautions(self) -> tuple[Caution, ...]:
        """What a reader of the claim should know, such as that a class is mostly missed."""
        return _sentence.cautions_of(self)

    @property
    def claimed(self) -> list[Bound]:
        """The bounds that the sentence states."""
        if self.prevalence is not None:
            return self.prevalence.claimed(self.bounds, self.goal)
        return self.goal.claimed(self.bounds)

    @property
    def is_useful(self) -> bool:
        """Whether the claim is better than what a rule that ignores X would achieve."""
        return not self.record.predicts_one_class and _sentence.baseline_of(self) is None

    @property
    def subgroups(self) -> tuple[Bound, ...]:
        """The bounds in the subgroups that ``by`` asked for. They hold together."""
        return tuple(bound for bound in self.bounds if bound.subgroup is not None)

    @property
    def weak_spots(self) -> tuple[Bound, ...]:
        """Subgroups in which a rate of the sentence is proved to be worse than its limit.

        A hold-out tests the three that look worst in its prior part. Others may exist.
        """
        return self._applying(self.evidence.weak_spots(self.goal))

    @property
    def periods(self) -> tuple[Bound, ...]:
        """With ``time``, the rates of the sentence in a few periods of the certifying rows."""
        return self._applying(self.evidence.periods(self.goal))

    @property
    def details(self) -> dict[str, Any]:
        """The seed, the formula, and every term needed to recompute the bounds, as plain values."""
        return _details(self.evidence, self.goal, self.record, self.prevalence)

    def terms(self) -> list[tuple[str, str]]:
        """Return the name and the printed value of each entry of `details`."""
        return list(term_lines(self.details))

    def bound(self, name: str, label: Any = None, subgroup: tuple[str, Any] | None = None) -> Bound:
        """Return the limits on one rate.

        Parameters
        ----------
        name : str
            The name of a `Bound`, such as "recall".
        label : object, default=None
            The class, for "recall" and "precision".
        subgroup : tuple, default=None
            A column that ``by`` named, and one of its categories or bands, such as ``("sex", "F")``
            or ``("age", "under 60")``.

        Returns
        -------
        Bound

        Raises
        ------
        ValueError
            If the certificate has no such bound. The message says what would give one.
        """
        named = [bound for bound in self._bounds_in(subgroup) if bound.name == name]
        for bound in named:
            if bound.label == plain(label):
                return bound
        if named:
            labels = [bound.label for bound in named[:10]]
            raise ValueError(f"The label of a {name!r} bound is one of {labels}, not {label!r}.")
        if name not in RISKS:
            raise ValueError(f"A bound's name is one of {', '.join(RISKS)}, not {name!r}.")
        if subgroup is not None:
            names = sorted({bound.name for bound in self.subgroups})
            raise ValueError(f"The subgroups have bounds named {names}, and not {name!r}.")
        if not self.goal.has_classes or RISKS[name] not in OF_CLASSIFIERS:
            raise ValueError(
                f"A {name!r} bound is for another kind of model. The risk_bound of this "
                f"{self.record.model} is its {self.bounds[0].name!r} bound."
            )
        able = [repr(each.name) for each in METHODS.values() if name in each.risks]
        raise ValueError(
            f"This {self.method} certificate has no {name!r} bound. The methods with a proof for "
            f"one are {', '.join(able)}. A cost or abstention must be asked for, and a precision "
            "among more than two classes needs rows that the model never saw."
        )

    def at_prevalence(self, prevalence: Mapping[Any, float]) -> "Certificate":
        """Return the certificate for rows in which the classes have other shares.

        If only the shares change, no recall does. The precisions and the error rate follow from
        the recalls, and hold together with them at every prevalence at once. Subgroups, weak spots
        and periods keep only their recalls.

        Parameters
        ----------
        prevalence : dict
            The share of each class, or of all but one, such as ``{"sick": 0.01}``.

        Returns
        -------
        Certificate
        """
        if not any(bound.name == RECALL.name for bound in self.bounds):
            raise Refusal(
                Option("prevalence"),
                " needs a limit on each class's recall, which a classifier gets from ",
                Option("method", "holdout"),
                ".",
            )
        return self._at(Prevalence.stated(prevalence, self.goal))

    def _at(self, stated: Prevalence) -> "Certificate":
        if self.evidence.n_groups is not None:
            raise Refusal(
                "A statement at another ",
                Option("prevalence"),
                " cannot go with ",
                Option("groups"),
                ": a mean of the groups' own recalls gives no precision. Take one row of each.",
            )
        assumptions = dict.fromkeys([*self.assumptions, _assumptions.ONLY_SHARES_CHANGE])
        return self._with(prevalence=stated, assumptions=list(assumptions))

    def annotated(
        self,
        *,
        target: str | None = None,
        group: str | None = None,
        provisos: Sequence[str] = (),
        assumptions: Sequence[str] = (),
    ) -> "Certificate":
        """Return a certificate that also states what only the caller knows. No bound changes.

        Parameters
        ----------
        target, group : str, default=None
            The names of those two columns.
        provisos : sequence of str
            Clauses to follow "provided that".
        assumptions : sequence of str
            Further sentences for `assumptions`.

        Returns
        -------
        Certificate
        """
        record = dataclasses.replace(
            self.record,
            target=plain(self.record.target if target is None else target),
            group=plain(self.record.group if group is None else group),
            provisos=list(dict.fromkeys([*self.record.provisos, *provisos])),
        )
        return dataclasses.replace(
            self, record=record, assumptions=(*self.assumptions, *assumptions)
        )

    def outlook(self) -> list[Forecast]:
        """Estimate the claims on more rows, if the counts grew in proportion.

        The first entry is this certificate. The list is empty for a method whose model learns from
        all rows, since its terms would change too.
        """
        forecasts = []
        for factor in _GROWTHS:
            if (evidence := self.evidence.grown(factor)) is None:
                break
            larger = self._with(evidence=evidence, goal=self.goal.grown(factor))
            n_samples, m = self.n_samples * factor, evidence.n_certifying
            is_split = self.n_certifying < self.n_samples
            if factor > 1 and is_split and not self.goal.name and evidence.n_groups is None:
                n_samples = max(n_samples, rows_for_certifying(m))
            forecasts.append(Forecast(n_samples, m, larger.claimed, larger.is_useful))
        return forecasts

    def to_dict(self) -> dict[str, Any]:
        """Return the fields as plain values that `json.dumps` accepts."""
        return {
            **{name: getattr(self, name) for name in (*_FIGURES, "training_error")},
            "details": self.details,
            "assumptions": list(self.assumptions),
            "bounds": [plain(vars(bound)) for bound in self.bounds],
            "weak_spots": [plain(vars(bound)) for bound in self.weak_spots],
        }

    @classmethod
    def from_dict(cls, fields: Mapping[str, Any]) -> "Certificate":
        """Rebuild a certificate from the result of `to_dict`. Further keys are ignored."""
        try:
            figures = {name: fields[name] for name in (*_FIGURES, "training_error")}
            rates = [figures["risk_bound"], figures["delta"], figures["gibbs_bound"] or 0]
            if not all(isinstance(rate, numbers.Real) and 0 <= float(rate) <= 1 for rate in rates):
                raise ValueError("its bounds and delta must be numbers from 0 to 1")
            parts = _parts(fields["method"], copy.deepcopy(dict(fields["details"])))
            stored = fields.get("bounds", ())
            # A pickle of format 2 holds the objects themselves, without the newer fields.
            bounds = [Bound(**(vars(each) if isinstance(each, Bound) else each)) for each in stored]
            error, *others = bounds or _bounds(*parts)  # format 1 stored none
            bounds = [dataclasses.replace(error, high=figures["risk_bound"]), *others]
            named = dict(zip(("evidence", "goal", "record", "prevalence"), parts, strict=True))
            figures |= {
                "assumptions": tuple(fields["assumptions"]),
                "bounds": tuple(bounds),
                **named,
            }
            certificate = cls(**figures)
            str(certificate)  # reads every other field
        except KeyError as error:
            raise ValueError(f"This is not a certificate: it lacks {error}.") from error
        except (
            TypeError,
            ValueError,
            AttributeError,
            ArithmeticError,
            AssertionError,
            IndexError,
            StopIteration,
        ) as error:
            raise ValueError(f"This is not a certificate: {error}.") from error
        return certificate

    def __eq__(self, other: object) -> bool:
        """Models that differ by rounding alone have equal certificates, but not equal digests."""
        if not isinstance(other, Certificate):
            return NotImplemented
        own, others = self.to_dict(), other.to_dict()
        for fields in (own, others):
            fields["details"].pop("model_digest", None)
        return own == others

    def __getstate__(self) -> dict[str, Any]:
        return self.to_dict()

    def __setstate__(self, state: Mapping[str, Any]) -> None:
        vars(self).update(vars(self.from_dict(state)))

    def __repr__(self) -> str:
        fields = [
            f"{name}={getattr(self, name)!r}" for name in dict.fromkeys(["method", *_FIGURES])
        ]
        if self.record.predicts_one_class:
            fields.append("predicts one class")
        return f"Certificate({', '.join(fields)})"

    def __str__(self) -> str:
        return _sentence.as_text(self)

    def _repr_html_(self) -> str:
        return _sentence.as_html(self)

    def _with(self, **changes: Any) -> "Certificate":
        """Return the certificate with these parts changed, and its bounds computed again."""
        names = (
            "evidence",
            "goal",
            "record",
            "n_samples",
            "training_error",
            "assumptions",
            "prevalence",
        )
        return Certificate.of(**{name: getattr(self, name) for name in names} | changes)

    def _applying(self, bounds: Sequence[Bound]) -> tuple[Bound, ...]:
        """At another prevalence, the recalls alone are as they were counted."""
        return tuple(b for b in bounds if self.prevalence is None or b.name == RECALL.name)

    def _bounds_in(self, subgroup: tuple[str, Any] | None) -> list[Bound]:
        if subgroup is None:
            return [bound for bound in self.bounds if bound.subgroup is None]
        column, value = subgroup
        wanted = [(column, plain(value)), (column, str(value))]
        every = (*self.subgroups, *self.periods, *self.weak_spots)
        if found := [bound for bound in every if bound.subgroup in wanted]:
            return found
        known = list(dict.fromkeys(bound.subgroup for bound in self.subgroups))
        has = f"has {known[:20]}" if known else "has none: name the column in by, when fitting"
        raise ValueError(f"{subgroup!r} is no subgroup of this certificate, which {has}.")


def best_of(certificates: Sequence[Certificate], by: str = "risk") -> Certificate:
    """Return the certificate with the least bound, once each has its share of `delta`.

    Parameters
    ----------
    certificates : sequence of Certificate
        All that were tried, with one `delta`.
    by : {"risk", "gibbs"}, default="risk"
        The bound to go by.

    Returns
    -------
    Certificate
        Its ``record.compared_index`` says which one it is. To save that model with the bound that
        pays for the choice, make this its ``certificate_``.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from pytsvm import SVC, CertifiedClassifier, TwinSVC
    >>> from pytsvm.certificates import best_of
    >>> X, y = load_iris(return_X_y=True)
    >>> models = [CertifiedClassifier(each).fit(X, y) for each in (SVC(), TwinSVC())]
    >>> best_of([model.certificate_ for model in models]).evidence.n_compared
    2
    """
    if not certificates:
        raise ValueError("best_of needs at least one certificate.")
    if len({certificate.delta for certificate in certificates}) > 1:
        raise ValueError("The certificates to compare must have the same delta.")
    if by not in ("risk", "gibbs"):
        raise ValueError(f"by must be 'risk' or 'gibbs', not {by!r}.")
    shared = [_share(each, len(certificates), index) for index, each in enumerate(certificates)]
    ranked = [each for each in shared if getattr(each, f"{by}_bound") is not None]
    if not ranked:
        raise ValueError("None of the certificates has a Gibbs bound.")
    return min(ranked, key=lambda each: getattr(each, f"{by}_bound"))


def _share(certificate: Certificate, n_compared: int, index: int) -> Certificate:
    listed = (
        f"The {n_compared} certificates that were compared, with their methods, models and seeds, "
        "were listed before any result was seen."
    )
    evidence = certificate.evidence
    return certificate._with(
        evidence=dataclasses.replace(evidence, n_compared=evidence.n_compared * n_compared),
        record=dataclasses.replace(certificate.record, compared_index=index),
        assumptions=[
            listed if text == _assumptions.CHOSEN_BEFORE else text
            for text in certificate.assumptions
        ],
    )


def _bounds(
    evidence: Evidence, goal: Goal, record: Record, prevalence: Prevalence | None
) -> list[Bound]:
    bounds = evidence.bounds(goal)
    if prevalence is not None:
        return prevalence.restated(bounds, goal, evidence.delta)
    n_rows = max(sum(record.source_sizes), evidence.n_certifying)  # some may be of no known class
    shares = {repr(goal.label_at(at)): size / n_rows for at, size in enumerate(record.source_sizes)}
    return [
        dataclasses.replace(bound, prevalence=shares[repr(bound.label)])
        if bound.name == PRECISION.name and bound.subgroup is None
        else bound
        for bound in bounds
    ]


def _details(
    evidence: Evidence, goal: Goal, record: Record, prevalence: Prevalence | None
) -> dict[str, Any]:
    details = terms_of(record) | goal.terms() | evidence.terms()
    if prevalence is not None:
        details["prevalence"] = terms_of(prevalence)
    details["formula"] = details.pop("formula")  # last, after the terms that it names
    return plain(details)


def _parts(method: str, details: Terms) -> tuple[Evidence, Goal, Record, Prevalence | None]:
    if method not in METHODS:
        raise ValueError(f"the method {method!r} is not one of {', '.join(METHODS)}")
    record = from_terms(Record, details)
    if record.seed is not None and record.seed_origin is None:  # formats 1 and 2
        origin = "random" if details.get("seed_is_random") else "given"
        record = dataclasses.replace(record, seed_origin=origin)
    prevalence = from_terms(Prevalence, details["prevalence"]) if "prevalence" in details else None
    return (
        METHODS[method].evidence.from_terms(details),
        goal_from_terms(details),
        record,
        prevalence,
    )
