"""Judges each statement of a signed certificate by the limits that new rows prove."""

import dataclasses
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from pytsvm._support import Indices
from pytsvm.certificates._bounds import Bound
from pytsvm.certificates._certificate import Certificate
from pytsvm.certificates._risks import BALANCED_ERROR, RECALL, RISKS

CONFIRMED, UNDECIDED, CONTRADICTED = "confirmed", "undecided", "contradicted"
_OTHER_UNIT = (
    "The signed rates count each row once, and the new ones each group, however many of its rows "
    "bear on them. That confirms nothing. For a source like this, certify by group."
)


class Statement(NamedTuple):
    """One statement of the signed sentence, with the new rows' limits on its rate."""

    signed: Bound
    fresh: Bound
    obstacle: str | None = None  # why those limits cannot confirm it, if they cannot

    @property
    def verdict(self) -> str:
        """One of "confirmed", "undecided" and "contradicted"."""
        by_row = dataclasses.replace(self.fresh, observed=self.fresh.pooled)
        is_fine_by_row = by_row.observed is not None and not self.signed.is_broken_by(by_row)
        if self.fresh.excludes(self.signed) and not (self.obstacle and is_fine_by_row):
            return CONTRADICTED
        is_proved = self.obstacle is None and self.fresh.is_as_good_as(self.signed)
        return CONFIRMED if is_proved else UNDECIDED


def statements_of(
    signed: Certificate, fresh: Certificate, groups: Indices | None
) -> tuple[Statement, ...]:
    statements = []
    for bound in signed.claimed:
        own = fresh.bound(bound.name, bound.label)
        obstacle = _other_prevalence(bound, own) or _followed_up(bound, signed, fresh)
        if signed.evidence.n_groups is None and not _is_rate_of_rows(bound, groups):
            obstacle = _OTHER_UNIT
        statements.append(Statement(bound, own, obstacle))
    return tuple(statements)


def verdict_of(statements: Sequence[Statement]) -> str:
    verdicts = {statement.verdict for statement in statements}
    return next(each for each in (CONTRADICTED, UNDECIDED, CONFIRMED) if each in verdicts)


def _is_rate_of_rows(bound: Bound, groups: Indices | None) -> bool:
    """A mean over groups is one over rows if all their rows count, and each has equally many."""
    counts_all = RISKS[bound.name].condition is None and bound.name != BALANCED_ERROR.name
    return groups is None or (counts_all and not np.ptp(np.bincount(groups)))


def _other_prevalence(signed: Bound, fresh: Bound) -> str | None:
    """The odds of a precision are in proportion to those of its class."""
    old, new = signed.prevalence, fresh.prevalence
    if old is None or new is None or not fresh.is_as_good_as(signed):
        return None
    if _holds_if_thinned(signed, fresh, old * (1 - new), (1 - old) * new):
        return None
    return (
        f"Class {signed.label!r} is {new:.1%} of these rows and was {old:.1%} of the signed ones. "
        "At that former share, its precision would not be confirmed."
    )


def _followed_up(bound: Bound, signed: Certificate, fresh: Certificate) -> str | None:
    """Labelling mostly the rows with one answer raises its odds in each class by one factor.

    Another class shows it by misses beyond its signed limit (after Begg and Greenes, 1983).
    """
    own = fresh.bound(bound.name, bound.label)
    if bound.name != RECALL.name or not own.is_as_good_as(bound):
        return None
    for old in signed.bounds:
        if old.name != RECALL.name or old.subgroup is not None:
            continue
        new = fresh.bound(old.name, old.label)
        if new.observed is None or not new.excludes(old):
            continue
        rise = (1 - old.low) * new.observed, (1 - new.observed) * old.low
        if not _holds_if_thinned(bound, own, *rise):
            return (
                f"The recall of {old.label!r} is {new.observed:.1%} here and was at least "
                f"{old.limit}, as if mostly the rows that the model put in class {bound.label!r} "
                f"had been labelled. The recall of {bound.label!r} would then seem higher than it "
                "is. Label a random share of all new rows."
            )
    return None


def _holds_if_thinned(signed: Bound, fresh: Bound, of_right: float, of_wrong: float) -> bool:
    """Return whether the fresh limit is as good with these weights on right and wrong rows."""
    right, wrong = fresh.low * of_right, (1 - fresh.low) * of_wrong
    return right >= signed.low * (right + wrong)
