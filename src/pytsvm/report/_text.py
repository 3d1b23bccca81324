"""A certificate or a check as the text that the command prints."""

from collections.abc import Callable

from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator

from pytsvm._columns import quoted
from pytsvm._support import Rows, public_in
from pytsvm.certificates import Certificate, Check
from pytsvm.exceptions import Option
from pytsvm.report import _certificate_tables as tables
from pytsvm.report import _checks
from pytsvm.report._inputs import importances
from pytsvm.report._regression import interval_table, narrowing_table
from pytsvm.report._subject import Subject, is_regression
from pytsvm.report._table import Row, Table, as_text

_MOST_COLUMNS = 8
_LEAST_IMPORTANCE = 0.02


@public_in("pytsvm.report")
def summary(
    subject: BaseEstimator | Certificate | Check,
    X: Rows | None = None,
    y: ArrayLike | None = None,
    *,
    spell: Callable[[Option], str] = str,
    cautions_apart: bool = True,
) -> str:
    """Return the sentence, the weak spots and the tables that the command prints.

    Parameters
    ----------
    subject : certified model, AutoSVC, AutoSVR, Certificate or Check
        What to set out. Of a table model with no certificate, it gives the columns that matter.
    X, y : default=None
        The rows that a regressor was certified on, for an estimate of what more rows would give.
    spell : callable, default=str
        Writes a `pytsvm.exceptions.Option` in a caution.
    cautions_apart : bool, default=True
        Give each caution a line of its own. Otherwise the whole sentence is one line.

    Returns
    -------
    str

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from pytsvm import CertifiedClassifier
    >>> from pytsvm.report import summary
    >>> print(summary(CertifiedClassifier().fit(*load_iris(return_X_y=True, as_frame=True))))
    With 99% confidence, ...
    Each class:
    ...
    Columns that matter:
      'petal ...
    """
    if isinstance(subject, Check):
        return _paragraphs(_about_check(subject))
    if hasattr(subject, "warp_curves"):
        return _paragraphs([_importance_table(subject)])
    about = Subject.of(subject, X, y)
    certificate = about.certificate
    headline = tables.headline(certificate)
    cautions = [caution.spelled(spell) for caution in certificate.cautions]
    statement = ("\n  ! " if cautions_apart else " ").join([certificate.claim, *cautions])
    return _paragraphs(
        [
            headline and f"!! {headline}",
            "\n".join([statement, *_weak_spot_lines(certificate)]),
            tables.note_on_weak_spots(certificate),
            *main_tables(certificate),
            *tables.subgroup_tables(certificate),
            _importance_table(about.model),
            more_rows_table(about),
        ]
    )


def main_tables(certificate: Certificate) -> list[Table]:
    if is_regression(certificate):
        return [interval_table(certificate)]
    if certificate.goal.has_classes:
        return tables.class_tables(certificate)
    return [tables.overall_table(certificate)]


def more_rows_table(subject: Subject) -> Table | None:
    if not is_regression(subject.certificate):
        return tables.outlook_table(subject.certificate)
    unseen = subject.unseen()
    return None if unseen is None else narrowing_table(unseen)


def _weak_spot_lines(certificate: Certificate) -> list[str]:
    return [f"  ! Weak spot. {sentence}" for sentence in tables.weak_spots(certificate)]


def _importance_table(model: BaseEstimator | None) -> Table:
    shares = list(importances(model).items())
    shown = [(name, share) for name, share in shares[:_MOST_COLUMNS] if share >= _LEAST_IMPORTANCE]
    if len(shown) == len(shares) - 1:
        shown = shares
    rows = [Row([quoted(name), f"{share:4.0%}"]) for name, share in shown]
    if rows and len(shown) < len(shares):
        rest = sum(share for _, share in shares[len(shown) :])
        rows.append(Row([f"the other {len(shares) - len(shown):,}", f"{rest:4.0%}"]))
    note = "Each one's share in how the model tells rows apart. That shows no cause."
    return Table("Columns that matter", [], rows, [note])


def _about_check(check: Check) -> list[str | Table | None]:
    lines = [_checks.verdict_sentence(check)]
    lines += [f"  ! {sentence}" for sentence in _checks.drift_sentences(check)]
    if check.certificate is None:
        return ["\n".join(lines)]
    return [
        "\n".join(lines + _weak_spot_lines(check.certificate)),
        _checks.statements_table(check),
        *main_tables(check.certificate),
        *tables.subgroup_tables(check.certificate),
    ]


def _paragraphs(parts: list[str | Table | None]) -> str:
    """Leave out what is empty, and tables that have no rows."""
    texts = []
    for part in parts:
        if isinstance(part, Table):
            part = as_text(part) if part.rows else None
        if part:
            texts.append(part)
    return "\n\n".join(texts)
