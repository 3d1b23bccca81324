"""One self-contained HTML page to sign, with what matters most at the top."""

import os
from collections.abc import Callable, Mapping, Sequence

from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator

from pytsvm._support import Rows, public_in, replacing
from pytsvm.certificates import Certificate, Check
from pytsvm.exceptions import Option
from pytsvm.report import _checks, _html, _pictures
from pytsvm.report._certificate_tables import (
    headline,
    note_on_weak_spots,
    subgroup_tables,
    weak_spots,
)
from pytsvm.report._comparison import Comparison, comparison_table
from pytsvm.report._inputs import inputs_table, population_facts
from pytsvm.report._making import making_facts
from pytsvm.report._subject import Subject
from pytsvm.report._text import main_tables, more_rows_table

_Facts = list[tuple[str, str]]


@public_in("pytsvm.report")
def write_report(
    path: str | os.PathLike[str],
    subject: BaseEstimator | Certificate | Check,
    X: Rows | None = None,
    y: ArrayLike | None = None,
    *,
    title: str = "",
    population: Mapping[str, str] | None = None,
    record: Mapping[str, str] | None = None,
    cautions: Sequence[str] = (),
    comparison: Comparison | None = None,
    spell: Callable[[Option], str] = str,
) -> None:
    """Write a page to sign. It is one file, which appears whole or not at all.

    Its pictures need matplotlib.

    Parameters
    ----------
    path : str or path
        Where to write it.
    subject : certified model, Certificate or Check
        What it is about.
    X, y : default=None
        The rows that were certified. They give the list of inputs, and the curves.
    title : str, default=""
        The name of the rows, such as that of their file.
    population, record : dict, default=None
        Further lines, by their headings, on whom the rows are about and on what identifies the run.
    cautions : sequence of str
        Warnings to stand beside the certificate's own.
    comparison : Comparison, default=None
        All that was tried, to be shown last.
    spell : callable, default=str
        Writes a `pytsvm.exceptions.Option` in a caution.

    Examples
    --------
    >>> from pathlib import Path
    >>> from sklearn.datasets import load_iris
    >>> from pytsvm import CertifiedClassifier
    >>> from pytsvm.report import write_report
    >>> X, y = load_iris(return_X_y=True, as_frame=True)
    >>> write_report("iris.html", CertifiedClassifier().fit(X, y), X, y, title="Fisher's irises")
    >>> "petal width" in Path("iris.html").read_text(encoding="utf-8")
    True
    """
    about_rows = list((population or {}).items())
    if isinstance(subject, Check):
        heading = f"Check on {title}" if title else "Check"
        parts, appendix = _about_check(subject, about_rows, cautions), []
    else:
        about = Subject.of(subject, X, y)
        heading = _heading(about.certificate, title)
        own = [caution.spelled(spell) for caution in about.certificate.cautions]
        parts = _about_certificate(about, about_rows, [*own, *cautions])
        appendix = [] if comparison is None else _about_comparison(comparison)
    if record:
        parts.append(_html.facts("Record", record.items()))
    page = _html.document(heading, [*parts, _html.SIGNATURE, *appendix])
    with replacing(path) as file:
        file.write(page.encode("utf-8", "replace"))  # a file's name can hold bytes that are no text


def _heading(certificate: Certificate, title: str) -> str:
    target = certificate.record.target
    names = ([] if target is None else [repr(target)]) + ([title] if title else [])
    return f"Certificate for {' in '.join(names)}" if names else "Certificate"


def _warnings(cautions: Sequence[str], certificate: Certificate | None) -> list[str]:
    spots = [] if certificate is None else weak_spots(certificate)
    parts = [_html.text("p", caution, "warning") for caution in cautions]
    return parts + [_html.text("p", spot, "spot") for spot in spots]


def _about_rates(certificate: Certificate) -> list[str]:
    return [
        _html.side_by_side(main_tables(certificate)),
        *map(_html.figure, _pictures.pictures_of_subgroups(certificate)),
        *map(_html.table, subgroup_tables(certificate)),
    ]


def _about_certificate(subject: Subject, population: _Facts, cautions: list[str]) -> list[str]:
    certificate = subject.certificate
    verdict, note = headline(certificate), note_on_weak_spots(certificate)
    return [
        "" if verdict is None else _html.text("p", verdict, "verdict"),
        _html.text("p", certificate.claim, "claim"),
        *_warnings(cautions, certificate),
        "" if note is None else _html.text("p", note, "note"),
        *_about_rates(certificate),
        _html.facts("Population", population + population_facts(subject)),
        _html.table(inputs_table(subject)),
        *map(_html.figure, _pictures.pictures_of_model(subject)),
        *map(_html.figure, _pictures.pictures_of_unseen_rows(subject)),
        _html.table(more_rows_table(subject)),
        _html.facts("How it was made", making_facts(certificate)),
        _html.bullets("Assumptions", certificate.assumptions),
    ]


def _about_comparison(comparison: Comparison) -> list[str]:
    failures = (f"{name}, {method}: {reason}" for name, method, reason in comparison.failures)
    return [
        _html.table(comparison_table(comparison)),
        *(_html.text("p", failure, "note") for failure in failures),
        *map(_html.figure, _pictures.pictures_of_comparison(comparison)),
    ]


def _about_check(check: Check, population: _Facts, cautions: Sequence[str]) -> list[str]:
    fresh, look = check.certificate, "verdict" if _checks.is_alarming(check) else "claim"
    parts = [
        _html.text("p", _checks.verdict_sentence(check), look),
        *_warnings([*_checks.drift_sentences(check), *cautions], fresh),
    ]
    if fresh is None:
        return [*parts, _html.facts("Population", [*population, ("Rows", f"{check.n_samples:,}")])]
    return [
        *parts,
        _html.table(_checks.statements_table(check)),
        *_about_rates(fresh),
        _html.facts("Population", population + population_facts(Subject(fresh))),
        _html.bullets("Assumptions", fresh.assumptions),
    ]
