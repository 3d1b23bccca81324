"""`Bound`, and how tallies become bounds."""

import dataclasses
from collections.abc import Callable, Sequence
from typing import Any

from pytsvm._support import public_in
from pytsvm.certificates._figures import cost_text, percent_down, percent_up
from pytsvm.certificates._limits import ROUND_UP, binomial_bound
from pytsvm.certificates._risks import BALANCED_ERROR, RISKS, Risk
from pytsvm.certificates._tally import Tally


@public_in("pytsvm")
@dataclasses.dataclass(frozen=True)
class Bound:
    """Proven limits on one rate of a model, on new rows.

    The bounds that a certificate's sentence states hold together. Any other holds alone, except
    that the recalls of all classes hold together, and so do the bounds of all subgroups.

    Attributes
    ----------
    name : str
        "error", "recall", "precision", "balanced-error", "cost", "accepted", "accepted-in-class" or
        "accepted-error"; for a regressor "outside", and for a one-class model "false-alarm".
    label : object
        The class that the rate is about, or None.
    low, high : float
        The limits. Each is one-sided, and a side with no proof is the end of the range.
    observed : float or None
        The rate on the certifying rows, if the model was not fitted on any of them.
    n : int
        The number of rows, or of groups, that the limits were computed on.
    delta : float
        The chance that `low` is wrong, and likewise `high`.
    subgroup : tuple or None
        A column and one of its categories or bands, if the rate is that of those rows alone.
    pooled : float or None
        With groups the rate is the mean of the groups' own rates. This is the observed rate with
        each row counted once, for which nothing is proved.
    prevalence : float or None
        For a precision, the share of its class among the rows that it is for: as stated, or else
        as observed.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from pytsvm import SVC, CertifiedClassifier
    >>> model = CertifiedClassifier(SVC(), method="holdout").fit(*load_iris(return_X_y=True))
    >>> recall = model.certificate_.bound("recall", 0)
    >>> recall.title, recall.low > 0.7, recall.observed
    ('Recall of 0', True, 1.0)
    """

    name: str
    label: Any
    low: float
    high: float
    observed: float | None
    n: int
    delta: float
    subgroup: tuple[str, Any] | None = None
    pooled: float | None = None
    prevalence: float | None = None

    def __post_init__(self) -> None:
        if self.subgroup is not None:  # JSON gives a list
            object.__setattr__(self, "subgroup", tuple(self.subgroup))

    @property
    def is_success(self) -> bool:
        """Whether a higher rate is a better one, so that `low` is the limit that matters."""
        return RISKS[self.name].is_success

    @property
    def title(self) -> str:
        """The name of the rate, such as "Recall of 'sick'"."""
        title = RISKS[self.name].title.format(label=self.label)
        if self.prevalence is not None:
            title += f" at a prevalence of {100 * self.prevalence:.3g}%"
        if self.subgroup is not None:
            title += f" where {self.subgroup[0]!r} is {self.subgroup[1]!r}"
        return title

    @property
    def limit(self) -> str:
        """The limit that matters, as a figure that is rounded towards the safe side."""
        return self._end(is_upper=not self.is_success)

    @property
    def range(self) -> str:
        """Both limits, such as "4.1% to 9.8%"."""
        return f"{self._end(is_upper=False)} to {self._end(is_upper=True)}"

    @property
    def text(self) -> str:
        """The limit that matters, or both for a subgroup, and what was observed."""
        if self.subgroup is None:
            text = f"at {'least' if self.is_success else 'most'} {self.limit}"
        elif self.n == 0:
            return "no limit, since there are no such certifying rows"
        else:
            text = self.range
        if self.observed is None:
            return text
        form = ".1%" if RISKS[self.name].is_rate else ".3g"
        seen = f"observed {self.observed:{form}}, on {self.n:,}"
        if self.pooled is not None:
            seen += f" groups; {self.pooled:{form}} if each row counts once"
        return f"{text} ({seen})"

    def is_as_good_as(self, other: "Bound") -> bool:
        """Return whether this proves all that the limit of `other` claims."""
        return self.low >= other.low if self.is_success else self.high <= other.high

    def excludes(self, other: "Bound") -> bool:
        """Return whether both limits lie on the wrong side of the limit of `other`."""
        return self.high < other.low if self.is_success else self.low > other.high

    def is_broken_by(self, other: "Bound") -> bool:
        """Return whether the rate that `other` has observed lies beyond this limit."""
        seen = other.observed
        return seen is not None and (seen < self.low if self.is_success else seen > self.high)

    def _end(self, is_upper: bool) -> str:
        value = self.high if is_upper else self.low
        if not RISKS[self.name].is_rate:
            return cost_text(value, is_upper)
        return percent_up(value) if is_upper else percent_down(value)


def upper_bound(risk: Risk, label: Any, limit: float, n: int, delta: float) -> Bound:
    """Make the bound of a risk that is limited from above alone, and was not observed."""
    low, high = (1 - limit, 1.0) if risk.is_success else (0.0, limit)
    return Bound(risk.name, label, low, high, None, n, delta)


def measured_bound(risk: Risk, label: Any, tally: Tally, delta: float, n_paid: int) -> Bound:
    """Limit a risk on both sides, for a model that is one of `n_paid` fixed beforehand."""
    shown, other = (tally.opposite(), tally) if risk.is_success else (tally, tally.opposite())
    low, high = 1 - other.upper(delta / n_paid), shown.upper(delta / n_paid)
    observed = shown.loss / tally.n if tally.n else None
    return Bound(risk.name, label, low, high, observed, tally.n, delta, pooled=shown.pooled)


def nested_bound(
    risk: Risk, label: Any, tally: Tally, delta: float, n_paid: int, most_loss: int | None
) -> Bound:
    """Limit a risk that only grows as a threshold moves one way, wherever these rows have put it.

    It pays for each whole number that the loss could be, up to `most_loss` if that is known.
    """
    n_totals = 1 + (tally.n if most_loss is None else min(most_loss, tally.n))
    paid = delta / (n_paid * n_totals)
    most, least = tally.rounded_up().upper(paid), 1 - tally.opposite().rounded_up().upper(paid)
    low, high = (1 - most, 1 - least) if risk.is_success else (least, most)
    return dataclasses.replace(measured_bound(risk, label, tally, delta, 1), low=low, high=high)


def one_sided(bound: Bound, figure: float) -> Bound:
    """Put `figure` on the side that matters, and leave the other side without proof."""
    low, high = (figure, 1.0) if bound.is_success else (0.0, figure)
    return dataclasses.replace(bound, low=low, high=high)


def balanced_bound(recalls: Sequence[Bound], delta: float) -> Bound:
    """Average the limits of recalls that hold together at `delta`."""

    def missed(values: Sequence[float]) -> float:
        return sum(1 - value for value in values) / len(values)

    seen = [recall.observed for recall in recalls if recall.observed is not None]
    low, high = missed([each.high for each in recalls]), missed([each.low for each in recalls])
    observed = missed(seen) if len(seen) == len(recalls) else None
    n = sum(recall.n for recall in recalls)
    return Bound(BALANCED_ERROR.name, None, low, high, observed, n, delta)


def derived_limits(
    sizes: Sequence[int], miss_limit: Callable[[int, float], float], delta: float
) -> tuple[float, list[float]]:
    """Limit the error rate, and 1 less each precision, from the two classes' rates of misses.

    `miss_limit(at, δ)` limits a class's rate of misses. Each class takes a third of δ, and each
    side of the limit on the classes' shares takes a sixth.
    """
    third = delta / 3
    misses = [miss_limit(at, third) for at in (0, 1)]
    errors, false_shares = [], []
    for at in (0, 1):
        others = binomial_bound(sizes[1 - at], sum(sizes), third / 2)  # the most that they can be
        errors.append((1 - others) * misses[at] + others * misses[1 - at])
        right, wrong = (1 - others) * (1 - misses[at]), others * misses[1 - at]
        false_shares.append(min(1.0, wrong / (right + wrong) * ROUND_UP))
    return min(1.0, max(errors) * ROUND_UP), false_shares


def find(bounds: Sequence[Bound], risk: Risk, label: Any = None) -> Bound:
    """Return the bound of a risk over all rows."""
    wanted = (risk.name, label, None)
    return next(bound for bound in bounds if (bound.name, bound.label, bound.subgroup) == wanted)
