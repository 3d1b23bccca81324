"""A certificate in words: its claim, the cautions beside it, and the whole as text or HTML."""

import html
import json
import textwrap
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any

from pytsvm.certificates._bounds import Bound
from pytsvm.certificates._figures import confidence, percent, percent_up
from pytsvm.certificates._periods import moving_rates
from pytsvm.certificates._risks import ACCEPTED_IN_CLASS, RISKS
from pytsvm.certificates.goals import MOST_NAMED
from pytsvm.certificates.methods import DisagreementEvidence
from pytsvm.exceptions import Caution, Option

if TYPE_CHECKING:
    from pytsvm.certificates._certificate import Certificate

# Printing shows this many bounds at most.
_MOST_LINES = 60


def claim_of(certificate: "Certificate") -> str:
    record, evidence, claimed = certificate.record, certificate.evidence, certificate.claimed
    claims = certificate.goal.statement(record, claimed)
    if record.target is not None:
        claims += f" (target {record.target!r})"
    is_conditional = any(RISKS[bound.name].condition for bound in claimed)
    if evidence.n_groups is not None:
        by = "" if record.group is None else f" by {record.group!r}"
        if is_conditional:
            claims += (
                f", each rate being the mean of the own rates of new groups{by} that have such rows"
            )
        else:
            claims += f", for a random row of a new group{by}, each group counting once"
    best = ""
    if evidence.n_compared > 1:
        best = f", the best of {evidence.n_compared} with the confidence shared"
    sentences = [
        f"With {confidence(certificate.delta)} confidence, {claims}, provided that "
        f"{', and that '.join(_provisos(certificate))} ({certificate.method} bound{best})."
    ]
    if is_conditional and (pooled := [bound for bound in claimed if bound.pooled is not None]):
        rates = [f"{_in_sentence(bound)} is {bound.pooled:.1%}" for bound in pooled[:MOST_NAMED]]
        sentences.append(
            f"With each certifying row counted once, which proves nothing, {' and '.join(rates)}."
        )
    if record.is_weighted:
        sentences.append("The rows' weights acted on training alone, and no rate is weighted.")
    return " ".join(sentences)


def _provisos(certificate: "Certificate") -> list[str]:
    """List the conditions without which the sentence, quoted alone, would claim too much."""
    record, evidence, goal = certificate.record, certificate.evidence, certificate.goal
    if evidence.n_groups is None:
        unit, n_given, n_certifying = "rows", certificate.n_samples, certificate.n_certifying
        new = "new rows" if goal.name and goal.has_classes else "they"
    else:
        unit, n_given, n_certifying = "groups", record.n_given_groups or 0, evidence.n_groups
        new = "new groups"
    given = f"the {n_given:,} given {unit}"
    if record.time is not None:
        _, first, last = record.dates
        given = f"the {n_certifying:,} latest {unit} ({record.time!r} from {first} to {last})"
    if isinstance(evidence, DisagreementEvidence):
        drawn = f"{new}, {given} and the {evidence.n_unlabeled:,} unlabelled rows"
    else:
        drawn = f"{new} and {given}"
    provisos = [f"{drawn} are independent draws from one source"]
    if (prevalence := certificate.prevalence) is not None:
        shares = [
            f"class {goal.label_at(at)!r} is {percent(prevalence.shares[at])}"
            for at in prevalence.named
        ]
        provisos = [
            f"within each class new rows and {given} are independent draws from one source",
            f"{' and '.join(shares)} of new rows",
        ]
        for at in set(range(len(goal.classes))).difference(prevalence.named):
            provisos[-1] += f" and class {goal.label_at(at)!r} is the rest"
    if record.seed is None:
        provisos.append(evidence.fitted_proviso)
    if record.sorted and record.seed_origin == "given":
        key = "class" if goal.has_classes else "their target"
        provisos.append(f"the seed was chosen at random, since the {unit} are sorted by {key}")
    return [*provisos, *evidence.provisos, *record.provisos]


def cautions_of(certificate: "Certificate") -> tuple[Caution, ...]:
    record, cautions = certificate.record, []
    if record.predicts_one_class:
        cautions.append(Caution("The model predicts one class for every given row."))
    if baseline := baseline_of(certificate):
        cautions.append(Caution(f"This bound is no better than {baseline}."))
    if record.mostly_missed:
        # A model that came fitted takes no goal.
        advice = (
            () if record.seed is None else (". If that matters, use ", *certificate.goal.remedy)
        )
        cautions.append(Caution(_classes_are(record.mostly_missed), " mostly missed", *advice, "."))
    shares = [bound for bound in certificate.bounds if bound.name == ACCEPTED_IN_CLASS.name]
    if refused := [each.label for each in shares if each.n and (each.observed or 0) < 0.5]:
        cautions.append(Caution(f"{_classes_are(refused)} mostly not accepted."))
    if moving := moving_rates(certificate.evidence.periods(certificate.goal)):
        cautions.append(
            Caution(
                f"The certifying rows show drift in {_in_sentence(moving[0])} along "
                f"{record.time!r}, so they may not be from one source, and later rows may do worse."
            )
        )
    return (*cautions, *map(Caution, record.warnings))


def baseline_of(certificate: "Certificate") -> str | None:
    """Name a rule that ignores X and does as well as the claim, if there is one."""
    if certificate.prevalence is not None:
        return certificate.prevalence.baseline(certificate.claimed, certificate.goal)
    return certificate.goal.baseline(certificate.record, certificate.claimed)


def as_in_python(option: Option) -> str:
    """Spell an option as the manual's examples do."""
    if isinstance(option.value, str):
        return f"{option.parameter}={json.dumps(option.value)}"
    return str(option)


def _classes_are(labels: Sequence[Any]) -> str:
    named = ", ".join(map(repr, labels[:MOST_NAMED]))
    if len(labels) > MOST_NAMED:
        named += f" and {len(labels) - MOST_NAMED} more"
    return f"Class {named} is" if len(labels) == 1 else f"The classes {named} are"


def _in_sentence(bound: Bound) -> str:
    title = RISKS[bound.name].title.format(label=bound.label)
    return f"the {title[0].lower()}{title[1:]}"


def as_text(certificate: "Certificate") -> str:
    def wrap(text: str, first: str = "", rest: str = "") -> str:
        return textwrap.fill(
            text, 100, initial_indent=first, subsequent_indent=rest, break_on_hyphens=False
        )

    lines = [wrap(certificate.sentence), ""]
    lines += [wrap(f"{name}: {text}", "", "  ") for name, text in _figures(certificate)]
    lines += ["", "Assumptions", *(wrap(text, "  - ", "    ") for text in certificate.assumptions)]
    lines += ["", "Terms"]
    lines += [wrap(f"{name}: {text}", "  ", "    ") for name, text in certificate.terms()]
    return "\n".join(lines)


def as_html(certificate: "Certificate") -> str:
    def table(rows: Iterable[tuple[str, str]]) -> str:
        cell = '<{0} style="text-align: left">{1}</{0}>'.format
        body = "".join(
            f"<tr>{cell('th', html.escape(name))}{cell('td', html.escape(text))}</tr>"
            for name, text in rows
        )
        return f"<table>{body}</table>"

    assumptions = "".join(f"<li>{html.escape(text)}</li>" for text in certificate.assumptions)
    return (
        f"<div><p><strong>{html.escape(certificate.sentence)}</strong></p>"
        f"{table(_figures(certificate))}<p>Assumptions</p><ul>{assumptions}</ul>"
        f"<details><summary>Terms</summary>{table(certificate.terms())}</details></div>"
    )


def _figures(certificate: "Certificate") -> list[tuple[str, str]]:
    figures = [("Weak spot", f"{bound.title}: {bound.text}") for bound in certificate.weak_spots]
    figures.append(
        ("Risk bound", f"{percent_up(certificate.risk_bound)}, on {certificate.goal.limited}")
    )
    others = [*certificate.bounds[1:], *certificate.periods]
    figures += [(bound.title, bound.text) for bound in others[:_MOST_LINES]]
    if len(others) > _MOST_LINES:
        figures.append(("Further bounds", f"{len(others) - _MOST_LINES:,}, in bounds"))
    if others:
        tables = "the recalls, and the subgroups" if certificate.subgroups else "the recalls"
        alone = f"the sentence's hold together, and so do {tables}; any other holds alone"
        figures.append(("Of these bounds", alone))
    if certificate.gibbs_bound is not None:
        bound = percent_up(certificate.gibbs_bound)
        figures.append(("Gibbs bound", f"{bound}, on a randomised version of the model only"))
    return [
        *figures,
        (
            "Training error",
            f"{certificate.training_error:.1%}, which is no estimate of future error",
        ),
        ("Rows", f"{certificate.n_samples:,}, of which {certificate.n_certifying:,} certify"),
    ]
