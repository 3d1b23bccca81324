"""Confirms a certificate from its model and its own data, without training anything."""

import dataclasses
import math
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from pytsvm._columns import as_pandas
from pytsvm._support import Rows, in_memory, is_dask
from pytsvm.certificates._certificate import Certificate
from pytsvm.certificates._certified import CertifiedEstimator
from pytsvm.certificates._check import goal_of, signed_certificate, targets_for
from pytsvm.certificates._collection import certifying_sample
from pytsvm.certificates._plan import Options, Plan
from pytsvm.certificates._rows import (
    as_certified,
    as_rows,
    column_names,
    index_names,
    ordinary_labels,
)
from pytsvm.certificates._sample import Sample
from pytsvm.certificates._split import Split, settle_seed
from pytsvm.certificates._terms import plain
from pytsvm.certificates.goals import FalseAlarms, Interval
from pytsvm.certificates.methods import METHODS, REGRESSION_METHODS

_NEVER_SHOWN = (
    "that the model learnt only from the rows that the method allows",
    "that nobody tried other seeds or options, or looked at the certifying rows",
    "that the rows are independent draws from the source of the new ones",
)


class Verification(NamedTuple):
    """What `verify` has confirmed, and what it cannot show. Each entry is a clause."""

    confirmed: tuple[str, ...]
    not_shown: tuple[str, ...]

    def __str__(self) -> str:
        lines = ["Verified:", *(f"  - {text}" for text in self.confirmed)]
        return "\n".join([*lines, "Not shown:", *(f"  - {text}" for text in self.not_shown)])


def verify(
    model: CertifiedEstimator,
    X: Rows,
    y: ArrayLike | None = None,
    *,
    groups: ArrayLike | None = None,
    time: Any = None,
) -> Verification:
    """Confirm a model's certificate from the data that it was certified on. Nothing is trained.

    The digests must match, the stored seed must give the split, predicting the certifying rows
    must give the counts, and the counts must give the bounds.

    Parameters
    ----------
    model : CertifiedClassifier, CertifiedRegressor or CertifiedDetector
        It is not changed.
    X, y, groups, time
        As they were given to its `fit`. Without `time`, a split by time is confirmed only if X has
        that column.

    Returns
    -------
    pytsvm.certificates.Verification
        Its `confirmed` and `not_shown` say how far the confirmation reaches.

    Raises
    ------
    ValueError
        It names the first thing that does not match.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from pytsvm import SVC, CertifiedClassifier, verify
    >>> X, y = load_iris(return_X_y=True)
    >>> model = CertifiedClassifier(SVC(), method="holdout").fit(X, y)
    >>> verify(model, X, y).confirmed[0]
    'the data are those that were certified'
    >>> verify(model, X[1:], y[1:])
    Traceback (most recent call last):
    ValueError: The model was certified on 150 rows, and these are 149.
    """
    certificate = signed_certificate(model, "verify")
    record, goal = certificate.record, goal_of(model)
    is_detector = isinstance(goal, FalseAlarms)
    sample = _sample_of(model, model._as_recorded(X), y, groups, time, is_detector)
    confirmed, not_shown = [], []

    _check_data(certificate, sample)
    if record.data_digest is None:
        not_shown.append(
            "that the data are those that were certified, as this format has no digest"
        )
    else:
        confirmed.append("the data are those that were certified")
    if record.model_digest is None:
        not_shown.append("that the model is the one that was certified, as it has no digest")
    elif record.model_digest != model._certified_digest:
        raise ValueError("The model's digest is not the one in its certificate.")
    else:
        confirmed.append("the model is the one that was certified")

    split = _stored_split(model, sample)
    if record.time is not None and sample.time is None:
        not_shown.append(f"that the certifying rows are the latest by {record.time!r}")
    else:
        _check_split(certificate, sample, split)
        confirmed.append("the stored seed gives the split")

    plan = Plan(Options(certificate.delta), sample, goal, model, split, record.seed or 0)
    methods = METHODS if goal.has_classes or is_detector else REGRESSION_METHODS
    recount = methods[certificate.method].recount(plan, certificate.evidence)
    for name, value in plain(recount.terms).items():
        if not _agrees(certificate.details.get(name), value):
            raise ValueError(f"The certifying rows do not give the certificate's {name!r}.")
    if recount.terms:
        confirmed.append("predicting the certifying rows gives the counts")
    if recount.trusted:
        not_shown.append(recount.trusted)

    if isinstance(goal, Interval) and not _agrees(goal.half_width, vars(model)["half_width_"]):
        raise ValueError("The model's interval does not have the certificate's half_width.")
    _check_bounds(certificate)
    confirmed.append("the counts give the bounds")
    return Verification(tuple(confirmed), (*not_shown, *_NEVER_SHOWN))


def _sample_of(
    model: CertifiedEstimator, X: Rows, y: Any, groups: Any, time: Any, is_detector: bool
) -> Sample:
    record = model.certificate_.record
    if record.n_loaded is not None and y is not None and groups is None:
        sample = certifying_sample(model, X if is_dask(X) else as_pandas(as_rows(X)), y)
        return dataclasses.replace(sample, y=targets_for(model, sample.y))
    targets = ordinary_labels(X) if y is None and is_detector else targets_for(model, y)
    is_column = record.time in record.left_out and record.time in column_names(X)
    if time is None and (is_column or record.time in index_names(X)):
        time = record.time
    sample = Sample.of(in_memory(X), targets, y, groups=groups, time=time)
    return dataclasses.replace(sample, X=as_certified(model, sample.X))


def _check_data(certificate: Certificate, sample: Sample) -> None:
    record, n_rows = certificate.record, sample.n_given
    if n_rows != certificate.n_samples:
        raise ValueError(
            f"The model was certified on {certificate.n_samples:,} rows, and these are {n_rows:,}."
        )
    n_groups = None if sample.groups is None else int(sample.groups.max()) + 1
    if n_groups != record.n_given_groups:
        raise ValueError(
            f"The model was certified with {record.n_given_groups or 'no'} groups, and these rows "
            f"have {n_groups or 'none'}."
        )
    digest = sample.digest(certificate.goal.has_classes)
    if record.data_digest not in (None, digest):
        raise ValueError(
            "The data's digest is not the certificate's: a value, a label, a group or the order of "
            "the rows differs."
        )
    if record.seed_origin == "data" and record.seed != settle_seed("auto", digest):
        raise ValueError("The certificate's seed is not the one that the data give.")


def _stored_split(model: CertifiedEstimator, sample: Sample) -> Split:
    certificate, split = model.certificate_, Split(model.prior_indices_, model.certifying_indices_)
    if sample.whole is not None:
        if np.isin(split.prior, split.certifying).any():
            raise ValueError("The certificate's seed does not give the model's split.")
        split = sample.whole.split
    certifying = split.certifying
    n_groups = None if sample.groups is None else len(np.unique(sample.groups[certifying]))
    stated = {certificate.n_certifying, certificate.evidence.n_certifying}
    if stated != {len(certifying)} or n_groups != certificate.evidence.n_groups:
        raise ValueError(
            "The model's split does not have the certificate's number of rows or groups."
        )
    return split


def _check_split(certificate: Certificate, sample: Sample, stored: Split) -> None:
    if sample.whole is not None:  # its certifying rows were fetched by the seed
        return
    record = certificate.record
    groups, seed = sample.groups_to_deal(record.seed_origin), record.seed or 0
    n_units = len(sample.y) if groups is None else groups.max() + 1
    n_prior = len(stored.prior if groups is None else np.unique(groups[stored.prior]))
    fraction = (n_prior + 0.5) / n_units if n_prior else 0.0
    times = sample.time.numbers if sample.time and record.time else None
    drawn = Split.of(len(sample.y), fraction, seed, groups, times)
    if not np.array_equal(np.sort(drawn.prior), np.sort(stored.prior)):
        raise ValueError("The certificate's seed does not give the model's split.")


def _check_bounds(certificate: Certificate) -> None:
    computed = certificate._with()
    if certificate.delta != computed.delta:
        raise ValueError("The certificate's delta is not the one that its bounds were computed at.")
    for name in ("risk_bound", "gibbs_bound"):
        if not _agrees(getattr(certificate, name), getattr(computed, name)):
            raise ValueError(f"The counts do not give the certificate's {name}.")
    if len(certificate.bounds) != len(computed.bounds):
        raise ValueError("The counts do not give the certificate's number of bounds.")
    for stated, bound in zip(certificate.bounds, computed.bounds, strict=True):
        stated = dataclasses.replace(stated, prevalence=stated.prevalence or bound.prevalence)
        if not _agrees(plain(vars(stated)), plain(vars(bound))):
            raise ValueError(f"The counts do not give the bound on this rate: {stated.title}.")


def _agrees(stored: Any, found: Any) -> bool:
    """Compare plain values, allowing for another machine's rounding. `found` may have more keys."""
    if isinstance(stored, Mapping) and isinstance(found, Mapping):
        return all(name in found and _agrees(value, found[name]) for name, value in stored.items())
    if isinstance(stored, list) and isinstance(found, list):
        return len(stored) == len(found) and all(map(_agrees, stored, found))
    if isinstance(stored, float | int) and isinstance(found, float | int):
        return math.isclose(stored, found, rel_tol=1e-9, abs_tol=1e-9)
    return bool(stored == found)
