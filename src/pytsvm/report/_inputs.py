"""Whom a certificate is about, and what its model reads."""

from typing import Any

import numpy as np
from sklearn.pipeline import Pipeline

from pytsvm._columns import SECONDS_PER_DAY, counted, listed, quoted
from pytsvm._encoding import TableEncoder
from pytsvm._support import count_rows, is_sparse, public_in
from pytsvm.certificates import Certificate
from pytsvm.plot import table_model_in
from pytsvm.population import Column, dense_columns
from pytsvm.report._regression import figure
from pytsvm.report._subject import Subject, is_regression
from pytsvm.report._table import Row, Table

_MOST_CLASSES = 20
_MOST_CATEGORIES = 3


def population_facts(subject: Subject) -> list[tuple[str, str]]:
    certificate, record = subject.certificate, subject.certificate.record
    facts = [("Rows", f"{certificate.n_samples:,}, of which {certificate.n_certifying:,} certify")]
    if record.n_given_groups is not None:
        by = "" if record.group is None else f" by {quoted(record.group)}"
        n_certifying = certificate.evidence.n_groups
        facts.append(
            ("Groups", f"{record.n_given_groups:,}{by}, of which {n_certifying:,} certify")
        )
    if record.time is not None:
        _, first, last = record.dates
        facts.append(("Certifying rows", f"the latest, {quoted(record.time)} {first} to {last}"))
    target = "Target" if record.target is None else f"Target {quoted(record.target)}"
    if certificate.goal.has_classes:
        facts.append((target, _class_shares(certificate)))
    elif is_regression(certificate) and subject.y is not None:
        facts.append((target, _range(Column("", 0, "number", subject.y.astype(float)))))
    if record.left_out:
        facts.append(("Left out", listed([quoted(name) for name in record.left_out])))
    return facts


def _class_shares(certificate: Certificate) -> str:
    sizes = zip(certificate.goal.classes, certificate.record.class_sizes, strict=False)
    n = certificate.n_samples
    texts = [f"{quoted(label)} {size / n:.1%} ({counted(size, 'row')})" for label, size in sizes]
    return listed(texts, _MOST_CLASSES)


@public_in("pytsvm.report")
def importances(model: Any) -> dict[str, float]:
    """Return each column's share in how a table model tells rows apart, the largest first.

    Parameters
    ----------
    model : estimator
        A fitted `AutoSVC` or `AutoSVR`, or a certified model of one. Any other has no shares.

    Returns
    -------
    dict
        By the column's name.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from pytsvm import CertifiedClassifier
    >>> from pytsvm.report import importances
    >>> model = CertifiedClassifier().fit(*load_iris(return_X_y=True, as_frame=True))
    >>> next(iter(importances(model)))
    'petal ...'
    """
    table_model = None if model is None else table_model_in(model)
    if table_model is None:
        return {}
    return {curve.name: curve.importance for curve in table_model.warp_curves()}


def inputs_table(subject: Subject) -> Table | None:
    """List each column with its values in the given rows, its gaps, and what stands for those."""
    if subject.X is None:
        return None
    if is_sparse(subject.X):
        note = f"{subject.X.shape[1]:,} sparse columns of numbers. A value that is not given is 0."
        return Table("Inputs", [], [], [note])
    left_out = subject.certificate.record.left_out
    columns = [column for column in dense_columns(subject.X) if column.name not in left_out]
    if not columns:
        return None
    shares, fills = importances(subject.model), _fills(subject.model)
    columns.sort(key=lambda column: -shares.get(column.name, 0))
    n_rows, rows = count_rows(subject.X), []
    for column in columns:
        n_gaps = int(np.isnan(column.numbers).sum())
        gaps = f"{n_gaps:,} ({n_gaps / n_rows:.1%})" if n_gaps else "none"
        cells = [column.name, _values(column), gaps, fills.get(column.name, "up to the model")]
        if shares:
            cells.append(f"{shares.get(column.name, 0):.1%}")
        rows.append(Row(cells))
    header = ["Column", "Values in the given rows", "Gaps", "A gap is taken as"]
    notes = ["What stands for a gap was learnt without the certifying rows."]
    if shares:
        header.append("Importance")
        notes.append("Importance is the column's share in how the model tells rows apart.")
    n_further = np.shape(subject.X)[1] - len(columns) - len(left_out)
    if n_further > 0:
        notes.append(f"There are {n_further:,} further columns.")
    return Table("Inputs", header, rows, notes)


def _values(column: Column) -> str:
    present = column.numbers[~np.isnan(column.numbers)]
    if not len(present):
        return "none"
    if column.kind != "text":
        return _range(column)
    counts = np.bincount(present.astype(np.intp))
    commonest = np.argsort(-counts, kind="stable")[: np.count_nonzero(counts)]
    # A text that occurs once may be somebody's name.
    shown = [at for at in commonest[:_MOST_CATEGORIES] if counts[at] > 1]
    texts = [f"{quoted(column.texts[at])} {counts[at] / len(column.numbers):.0%}" for at in shown]
    if len(shown) < len(commonest):
        texts.append(counted(len(commonest) - len(shown), "other"))
    return ", ".join(texts)


def _range(column: Column) -> str:
    low, middle, high = (
        _value_text(column.kind, value) for value in np.nanquantile(column.numbers, [0, 0.5, 1])
    )
    return f"{low} to {high}, median {middle}"


def _value_text(kind: str, value: float) -> str:
    if kind == "date":
        return str(np.datetime64(round(value * SECONDS_PER_DAY), "s").astype("datetime64[D]"))
    return figure(value)


def _encoder_in(model: Any) -> TableEncoder | None:
    first = getattr(model, "estimator_", None)
    if not isinstance(first, Pipeline) and model is not None:
        first = getattr(table_model_in(model), "pipeline_", None)
    if isinstance(first, Pipeline) and isinstance(first[0], TableEncoder):
        return first[0]
    return None


def _fills(model: Any) -> dict[str, str]:
    """Say for each column what the model's encoder puts in the place of a gap."""
    encoder = _encoder_in(model)
    if encoder is None or not hasattr(encoder, "fill_"):
        return {}
    positions = range(encoder.n_features_in_)
    names = getattr(encoder, "feature_names_in_", [f"x{position}" for position in positions])
    numbers, categories, fills = iter(encoder.fill_), iter(encoder.categories_), {}
    for name, kind in zip(names, encoder.kinds_ or ["number" for _ in positions], strict=True):
        if kind != "text":
            fills[name] = f"the median, {_value_text(kind, next(numbers, 0.0))}"
        elif "" in next(categories):
            fills[name] = "a category of its own"
        else:
            fills[name] = "none of the categories"
    for position in encoder.marked_:
        fills[names[position]] += ", and a mark that it was a gap"
    return fills
