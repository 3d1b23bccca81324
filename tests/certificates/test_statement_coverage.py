"""No table, weak spot, prevalence, interval or verdict is wrong more often than δ allows.

Each source is a finite population, so a model's true rates are known. Each case is run once more
with a mistake put into the method, which the same test has to catch.
"""

import dataclasses
import functools
import os

import numpy as np
import pytest
from certificates.samples import Cells, in_subgroup
from scipy import stats
from sklearn.base import BaseEstimator, RegressorMixin

from pytsvm import (
    Bound,
    CertifiedClassifier,
    CertifiedRegressor,
    certify_predictions,
    check,
)
from pytsvm.certificates import _bounds, _limits, _sample
from pytsvm.certificates._prevalence import Prevalence
from pytsvm.certificates._split import Split
from pytsvm.certificates._subgroups import SubgroupTally
from pytsvm.certificates._tally import Tally
from pytsvm.certificates._tuning import Fold
from pytsvm.certificates.methods import _interval, _tables
from pytsvm.population import Population

pytestmark = pytest.mark.filterwarnings("ignore:.*predicts one class")

N_SAMPLES = int(os.environ.get("PYTSVM_COVERAGE_SAMPLES", "200"))
DELTA = 0.25


class Source:
    """Column 0 is a cell and column 1 a place in it. The others are noise, of four values each."""

    def __init__(self, n_noise=0, group_size=1):
        rng, n_groups = np.random.default_rng(0), 2000
        self.size, self.groups = group_size, np.repeat(np.arange(n_groups), group_size)
        self.y = (rng.random(n_groups) < 0.45).astype(int)[self.groups]
        shared = rng.normal(size=n_groups)[self.groups]
        places = stats.norm.cdf(shared + 1.6 * self.y - 0.8 + rng.normal(0, 0.2, len(self.y)))
        noise = rng.integers(4, size=(len(self.y), n_noise))
        self.X = np.c_[np.floor(20 * places), places, noise]
        self.ages = rng.integers(18, 90, n_groups)[self.groups]
        self.prices = np.exp(places + (0.1 + 0.5 * places) * rng.normal(size=n_groups)[self.groups])

    def draw(self, rng, n):
        """Return the numbers of the rows of n groups, and the groups if they have several rows."""
        drawn = rng.integers(2000, size=n)
        rows = (self.size * drawn[:, None] + np.arange(self.size)).ravel()
        return rows, np.repeat(np.arange(n), self.size) if self.size > 1 else None

    def rate(self, bound, predicted=None, accepted=None, is_outside=None):
        """Return the true value of what a bound limits, each group counting once."""
        where = np.ones(len(self.y), dtype=bool)
        if bound.subgroup is not None and bound.subgroup[0] != "time":
            column, label = bound.subgroup
            where = in_subgroup(self.ages if column == "by" else self.X[:, int(column[1:])], label)
        if bound.name == "outside":
            values = is_outside
        elif bound.name == "accepted":
            values = accepted
        else:
            values = (predicted == self.y) == bound.is_success
        conditions = {"recall": self.y, "precision": predicted}
        if bound.name in conditions:
            where &= conditions[bound.name] == bound.label
        if bound.name == "accepted-error":
            where &= accepted
        sizes = np.bincount(self.groups[where])
        totals = np.bincount(self.groups[where], values[where])
        return np.mean(totals[sizes > 0] / sizes[sizes > 0]) if len(sizes) else bound.low

    def misses(self, bounds, **said):
        """Return whether some true rate is outside the limits of its bound."""
        return any(not each.low <= self.rate(each, **said) <= each.high for each in bounds)

    def is_worse(self, bounds, **said):
        """Return whether some true rate is beyond the limit that a sentence would state."""
        return self.misses(map(one_side, bounds), **said)

    def is_outside(self, model):
        low, high = model.predict_interval(self.X).T
        return (self.prices < low) | (self.prices > high)


def one_side(bound, that_matters=True):
    if bound.is_success == that_matters:
        return dataclasses.replace(bound, high=np.inf)
    return dataclasses.replace(bound, low=0.0)


class Ranked(Cells):
    def decision_function(self, X):
        return X[:, 1] % 1 - 0.5


class Curve(RegressorMixin, BaseEstimator):
    def fit(self, X, y):
        self.scale_ = np.median(y / np.exp(X[:, 1]))
        return self

    def predict(self, X):
        return self.scale_ * np.exp(X[:, 1])


ROWS, NOISY, GROUPS = Source(), Source(n_noise=6), Source(group_size=4)
# Here a place hides behind a random whole number, so every suspect is one by chance.
HIDDEN = Source(n_noise=6)
HIDDEN.X[:, 0] = 0
HIDDEN.X[:, 1] += np.random.default_rng(1).integers(1000, size=2000)
# The rows are drawn with replacement, so some repeat. No guard may spare a bound its test.
OPTIONS = {"delta": DELTA, "allow_copies": True, "assume": ["unselected", "same-period"]}


# Each case takes a generator, and returns whether a statement about its sample is wrong.


def subgroups(rng, source=ROWS, n=300, **goal):
    rows, groups = source.draw(rng, n)
    model = CertifiedClassifier(Ranked(), **OPTIONS, **goal)
    model.fit(source.X[rows], source.y[rows], groups=groups, by=source.ages[rows])
    said = {"predicted": model.predict(source.X), "accepted": model.accepts(source.X)}
    assert len(model.certificate_.subgroups) >= 8
    return source.misses(model.certificate_.subgroups, **said)


def subgroups_of_an_interval(rng, source=ROWS, n=200):
    rows, groups = source.draw(rng, n)
    model = CertifiedRegressor(Curve(), coverage=0.7, **OPTIONS)
    model.fit(source.X[rows], source.prices[rows], groups=groups, by=source.ages[rows])
    return source.misses(model.certificate_.subgroups, is_outside=source.is_outside(model))


def weak_spots(rng, **goal):
    """A suspect's limit on its better side is what proves it weak, reported or not."""
    rows, _ = HIDDEN.draw(rng, 300)
    model = CertifiedClassifier(Ranked(), method="holdout", **OPTIONS, **goal)
    certificate = model.fit(HIDDEN.X[rows], HIDDEN.y[rows]).certificate_
    suspects = [each.bound(certificate.goal, 1) for each in certificate.evidence.suspects]
    assert set(certificate.weak_spots) <= set(suspects) != set()
    limits = [one_side(bound, that_matters=False) for bound in suspects]
    return HIDDEN.misses(limits, predicted=model.predict(HIDDEN.X))


def prevalence(rng, **goal):
    """The sentences for all prevalences hold together."""
    rows, _ = ROWS.draw(rng, 200)
    model = CertifiedClassifier(Ranked(), method="holdout", **OPTIONS, **goal)
    predicted = model.fit(ROWS.X[rows], ROWS.y[rows]).predict(ROWS.X)
    specificity, recall = (np.mean(predicted[ROWS.y == label] == label) for label in (0, 1))
    for share in (0.01, 0.9):
        right, wrong = share * recall, (1 - share) * (1 - specificity)
        certificate = model.certificate_.at_prevalence({1: share})
        if certificate.bound("precision", 1).low > right / (right + wrong):
            return True
        if certificate.risk_bound < share * (1 - recall) + wrong:
            return True
    return False


def time(rng, table):
    """The earlier half of the rows is from another source, in which no model is ever wrong."""
    rows, _ = ROWS.draw(rng, 300)
    times, y = rng.permutation(300), ROWS.y[rows]
    y = np.where(times < 150, ROWS.X[rows, 1] > 0.5, y)
    model = CertifiedClassifier(Cells(), **OPTIONS).fit(ROWS.X[rows], y, time=times)
    predicted = model.predict(ROWS.X)
    if table == "periods":
        return ROWS.misses(model.certificate_.periods, predicted=predicted)
    return ROWS.is_worse(model.certificate_.claimed, predicted=predicted)


def predictions(rng, source, table):
    (rows, groups), predicted = source.draw(rng, 100), (source.X[:, 1] > 0.5).astype(int)
    by = source.ages[rows] if table == "subgroups" else None
    certificate = certify_predictions(
        source.y[rows], predicted[rows], groups=groups, by=by, delta=DELTA
    )
    if table == "subgroups":
        return source.misses(certificate.subgroups, predicted=predicted)
    recalls = [certificate.bound("recall", label) for label in (0, 1)]
    return source.is_worse(recalls, predicted=predicted)


def predicted_numbers(rng):
    (rows, _), predicted = ROWS.draw(rng, 60), np.exp(ROWS.X[:, 1])
    certificate = certify_predictions(ROWS.prices[rows], predicted[rows], delta=DELTA, coverage=0.8)
    is_outside = np.abs(ROWS.prices - predicted) > certificate.goal.half_width
    return ROWS.is_worse(certificate.claimed, is_outside=is_outside)


def adaptive_interval(rng, source=ROWS, estimator=Curve()):  # noqa: B008
    rows, groups = source.draw(rng, 100)
    model = CertifiedRegressor(estimator, coverage=0.8, interval="adaptive", **OPTIONS)
    model.fit(source.X[rows], source.prices[rows], groups=groups)
    return source.is_worse(model.certificate_.claimed, is_outside=source.is_outside(model))


def betting(rng):
    """Most groups have a small loss and a few the largest, which a sample easily lacks."""
    values, chances = np.array([0, 0.1, 0.3, 1]), np.array([0.5, 0.3, 0.17, 0.03])
    prior, seen = (Tally.of_losses(rng.choice(values, 60, p=chances)) for _ in range(2))
    return seen.guided_by(prior, DELTA).upper(DELTA) < values @ chances


@functools.cache
def signed(goal):
    rng = np.random.default_rng(0)
    rows, _ = ROWS.draw(rng, 400)
    goals = {"min_recall": {1: 0.7}} if goal else {}
    model = CertifiedClassifier(Ranked(), method="holdout", **OPTIONS, **goals)
    return model.fit(ROWS.X[rows] + rng.uniform(0, 1e-3, (400, 2)), ROWS.y[rows])


def verdict(rng, unwanted, goal=None):
    """Each true rate is right at its signed limit, so neither verdict may be given often."""
    model, y = signed(goal), rng.integers(2, size=200)
    limits = [1 - model.certificate_.risk_bound] * 2
    if goal:
        limits = [model.certificate_.bound("recall", label).low for label in (0, 1)]
    said = np.where(rng.random(200) < np.array(limits)[y], y, 1 - y)
    X = 0.99 * said[:, None] * [19, 1] + rng.uniform(0, 1e-3, (200, 2))
    return any(each.verdict == unwanted for each in check(model, X, y).statements)


def drift(rng):
    """Both samples are drawn afresh, since the stored shares are chance too."""
    (rows, _), (new, _) = NOISY.draw(rng, 200), NOISY.draw(rng, 100)
    model = CertifiedClassifier(Ranked(), method="pick-to-learn", prior_fraction=0.8, **OPTIONS)
    return check(model.fit(NOISY.X[rows], NOISY.y[rows]), NOISY.X[new]).verdict == "drifted"


# Each mistake takes pytest's monkeypatch.


def pay_for_nothing_in_a_table(monkeypatch):
    """Neither for the other entries nor for the threshold."""

    def alone(self, goal, n_paid):
        label = goal.label_at(self.rate.at)
        bound = _bounds.measured_bound(self.rate.risk, label, self.tally, DELTA, 1)
        return dataclasses.replace(bound, subgroup=self.subgroup)

    monkeypatch.setattr(SubgroupTally, "bound", alone)


def ignore_groups(monkeypatch):
    monkeypatch.setattr(_sample, "number_groups", lambda groups, n_rows: None)


def find_suspects_among_certifying_rows(monkeypatch):
    at_suspects = _tables._Counter.at_suspects

    def leaking(self):
        guides = Fold(self.plan.split.certifying, self.unseen)
        return at_suspects(dataclasses.replace(self, guides=guides))

    monkeypatch.setattr(_tables._Counter, "at_suspects", leaking)


def find_suspects_there_and_pay_for_nothing(monkeypatch):
    find_suspects_among_certifying_rows(monkeypatch)
    pay_for_nothing_in_a_table(monkeypatch)


def take_the_observed_recalls(monkeypatch):
    restated = Prevalence.restated

    def without_margin(self, bounds, *rest):
        seen = [dataclasses.replace(bound, low=bound.observed) for bound in bounds]
        return restated(self, seen, *rest)

    monkeypatch.setattr(Prevalence, "restated", without_margin)


def split_at_random(monkeypatch):
    monkeypatch.setattr(Split, "_by_time", lambda self, times: self)


def take_the_observed_rate(monkeypatch):
    monkeypatch.setattr(Tally, "upper", lambda self, delta: self.loss / max(self.n, 1))


def take_the_observed_quantile(monkeypatch):
    def quantile(goal, needed, *_):
        return float(np.quantile(needed, goal.coverage, method="lower"))

    monkeypatch.setattr(_interval, "least_factor", quantile)


def give_every_stake_the_whole_weight(monkeypatch):
    log_wealths = _limits._log_wealths
    monkeypatch.setattr(_limits, "_log_wealths", lambda *terms: log_wealths(*terms) + np.log(3.9))


def judge_by_the_observed_rate(monkeypatch):
    def is_worse(self, other):
        return self.observed < other.low if self.is_success else self.observed > other.high

    monkeypatch.setattr(Bound, "excludes", is_worse)


def take_the_stored_shares_for_exact(monkeypatch):
    changes = Population._proved_changes

    def against_many(self, counts, delta):
        many = functools.reduce(lambda total, _: total + total, range(10), self.counts)
        return changes(dataclasses.replace(self, counts=many), counts, delta)

    monkeypatch.setattr(Population, "_proved_changes", against_many)


with_options = functools.partial
CASES = {
    "subgroups": (subgroups, pay_for_nothing_in_a_table),
    "subgroups, min_recall": (
        with_options(subgroups, min_recall={1: 0.7}),
        pay_for_nothing_in_a_table,
    ),
    "subgroups, min_precision": (
        with_options(subgroups, min_precision={1: 0.65}),
        pay_for_nothing_in_a_table,
    ),
    "subgroups, max_error": (with_options(subgroups, max_error=0.22), pay_for_nothing_in_a_table),
    "subgroups, groups": (with_options(subgroups, source=GROUPS, n=150), ignore_groups),
    "subgroups, interval": (subgroups_of_an_interval, pay_for_nothing_in_a_table),
    "subgroups, interval, groups": (
        with_options(subgroups_of_an_interval, source=GROUPS, n=100),
        take_the_observed_rate,
    ),
    "weak spots": (weak_spots, find_suspects_among_certifying_rows),
    "weak spots, min_recall": (
        with_options(weak_spots, min_recall={1: 0.7}),
        find_suspects_there_and_pay_for_nothing,
    ),
    "prevalence": (prevalence, take_the_observed_recalls),
    "prevalence, min_recall": (
        with_options(prevalence, min_recall={1: 0.7}),
        take_the_observed_recalls,
    ),
    "time": (with_options(time, table="sentence"), split_at_random),
    "time, periods": (with_options(time, table="periods"), pay_for_nothing_in_a_table),
    "predictions": (
        with_options(predictions, source=ROWS, table="recalls"),
        take_the_observed_rate,
    ),
    "predictions, groups": (
        with_options(predictions, source=GROUPS, table="recalls"),
        ignore_groups,
    ),
    "predictions, subgroups": (
        with_options(predictions, source=ROWS, table="subgroups"),
        pay_for_nothing_in_a_table,
    ),
    "predictions, numbers": (predicted_numbers, take_the_observed_quantile),
    "adaptive interval": (adaptive_interval, take_the_observed_quantile),
    "adaptive interval, groups": (
        with_options(adaptive_interval, source=GROUPS),
        take_the_observed_quantile,
    ),
    "betting": (betting, give_every_stake_the_whole_weight),
    "contradicted": (with_options(verdict, unwanted="contradicted"), judge_by_the_observed_rate),
    "contradicted, min_recall": (
        with_options(verdict, unwanted="contradicted", goal="min_recall"),
        judge_by_the_observed_rate,
    ),
    "confirmed": (with_options(verdict, unwanted="confirmed"), take_the_observed_rate),
    "drift": (drift, take_the_stored_shares_for_exact),
}


def count_wrong(is_wrong, n_samples):
    """Return whether too many samples are wrong for chance, and how many were not refused."""
    allowed, n_wrong, n_certified = stats.binom.isf(0.001, n_samples, DELTA), 0, 0
    for seed in range(n_samples):
        try:
            n_wrong += bool(is_wrong(np.random.default_rng(seed)))
        except ValueError as error:
            if "cannot be proved" not in str(error):
                raise
            continue
        n_certified += 1
        if n_wrong > allowed:
            break
    print(f"wrong on {n_wrong} of {n_certified} samples")
    return n_wrong > allowed, n_certified


@pytest.mark.parametrize("case", CASES)
def test_coverage(case):
    is_too_often, n_certified = count_wrong(CASES[case][0], N_SAMPLES)
    assert not is_too_often
    assert n_certified > N_SAMPLES / 2, "a refusal is never wrong, and proves nothing"


@pytest.mark.parametrize("case", CASES)
def test_a_mistake_in_the_method_is_caught(case, monkeypatch):
    is_wrong, make_mistake = CASES[case]
    signed(None), signed("min_recall")  # before the mistake
    make_mistake(monkeypatch)
    assert count_wrong(is_wrong, 30)[0] or count_wrong(is_wrong, 200)[0]


def test_coverage_of_the_table_models_interval():
    is_too_often, _ = count_wrong(with_options(adaptive_interval, estimator=None), N_SAMPLES // 10)
    assert not is_too_often
