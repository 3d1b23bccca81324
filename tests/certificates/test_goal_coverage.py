"""No bound of a class, a goal or groups is wrong more often than its δ allows.

Each source is a finite population, so a model's true rates are known. Each case is run once more
with a mistake put into the method, which the same test has to catch.
"""

import functools
import os

import numpy as np
import pytest
from certificates.samples import Cells, rates
from scipy import stats

from pytsvm import SVC, CertifiedClassifier
from pytsvm.certificates import _evidence, _sample
from pytsvm.certificates._split import Split
from pytsvm.certificates._tally import Tally
from pytsvm.certificates.goals import _recall, _required

pytestmark = pytest.mark.filterwarnings("ignore:.*predicts one class")

N_SAMPLES = int(os.environ.get("PYTSVM_COVERAGE_SAMPLES", "200"))
DELTA = 0.25


class Population:
    """Groups of rows, which are drawn with replacement. Without groups, each is one row."""

    def __init__(self, n_cells, shares, grouped=False):
        rng, n_groups = np.random.default_rng(0), 1500
        labels = rng.choice(len(shares), n_groups, p=shares)
        places = stats.norm.cdf(rng.normal(2.0 * labels - 1.2) / 1.5)
        # The large groups are the easy ones, so counting rows flatters a model.
        self.sizes = (
            np.where(np.abs(places - 0.5) > 0.3, 7, 2) if grouped else np.ones(n_groups, int)
        )
        self.groups = np.repeat(np.arange(n_groups), self.sizes)
        self.X = np.c_[np.floor(n_cells * places), places][self.groups]
        self.y = labels[self.groups]
        if grouped:  # so that some groups hold both classes
            self.y = np.where(rng.random(len(self.y)) < 0.03, 1 - self.y, self.y)
        self.grouped = grouped

    def draw(self, rng, n):
        drawn = rng.integers(len(self.sizes), size=n)
        sizes, ends = self.sizes[drawn], np.cumsum(self.sizes)[drawn]
        rows = np.repeat(ends - np.cumsum(sizes), sizes) + np.arange(sizes.sum())
        groups = np.repeat(np.arange(n), sizes) if self.grouped else None
        return self.X[rows], self.y[rows], groups

    def rates(self, model):
        accepted = model.accepts(self.X) if model.max_error else None
        return rates(self.y, model.predict(self.X), accepted, self.groups, model.cost)


class Ranked(Cells):
    """Its scores are the rows' places, no two of which are equal."""

    def decision_function(self, X):
        return X[:, 1] - 0.5


@functools.cache
def source(name):
    return {
        "tied": lambda: Population(8, [0.7, 0.3]),
        "fine": lambda: Population(40, [0.7, 0.3]),
        "rare": lambda: Population(40, [0.6, 0.35, 0.05]),
        "groups": lambda: Population(12, [0.6, 0.4], grouped=True),
    }[name]()


def learn_from_certifying_rows(monkeypatch):
    draw = Split.draw

    def overlapping(*arguments):
        rows = draw(*arguments).certifying[:80]
        return Split(rows, rows)

    monkeypatch.setattr(Split, "draw", overlapping)


def tune_threshold_on_certifying_rows(monkeypatch):
    """Keep whichever threshold meets the requirement on those rows, with no margin."""
    settled = _required.RequiredRate.settled

    def without_margin(*arguments):
        with monkeypatch.context() as patch:
            patch.setattr(Tally, "upper", lambda self, delta: self.loss / max(self.n, 1))
            return settled(*arguments)

    monkeypatch.setattr(_recall, "binomial_bound", lambda k, m, delta: k / m)
    monkeypatch.setattr(_required.RequiredRate, "settled", without_margin)


def let_ties_fall_on_the_other_side(monkeypatch):
    monkeypatch.setattr(_recall, "just_below", lambda values, scores: values + 1e-6)


def ignore_groups(monkeypatch):
    monkeypatch.setattr(_sample, "number_groups", lambda groups, n_rows: None)


def forget_most_of_the_compression(monkeypatch):
    bound = _evidence.compression_bound
    monkeypatch.setattr(_evidence, "compression_bound", lambda k, *rest: bound(k // 8, *rest))


RANKED = {"estimator": Ranked()}
HOLD_OUT, SMALL_PRIOR = {"method": "holdout"}, {"prior_fraction": 0.06}
PICKING = {"method": "pick-to-learn"}
CASES = {
    "classes": ("fine", HOLD_OUT, learn_from_certifying_rows),
    "classes, one absent": ("rare", HOLD_OUT | SMALL_PRIOR, learn_from_certifying_rows),
    "pick-to-learn": ("fine", PICKING, forget_most_of_the_compression),
    "pick-to-learn, one absent": ("rare", PICKING | SMALL_PRIOR, forget_most_of_the_compression),
    "support-count": (
        "tied",
        {"method": "support-count", "estimator": SVC(gamma=0.2)},
        forget_most_of_the_compression,
    ),
    "balanced": ("fine", {"cost": "balanced"}, learn_from_certifying_rows),
    "cost": ("fine", {"cost": {1: 3}}, learn_from_certifying_rows),
    "min_recall": ("fine", RANKED | {"min_recall": {1: 0.7}}, tune_threshold_on_certifying_rows),
    "min_recall, tied": ("tied", {"min_recall": {0: 0.7}}, let_ties_fall_on_the_other_side),
    "min_precision": (
        "fine",
        RANKED | {"min_precision": {1: 0.62}},
        tune_threshold_on_certifying_rows,
    ),
    "max_error": ("fine", RANKED | {"max_error": 0.19}, tune_threshold_on_certifying_rows),
    "groups": ("groups", {}, ignore_groups),
    "groups, balanced": ("groups", {"cost": "balanced"}, ignore_groups),
    "groups, cost": ("groups", {"cost": {1: 2}}, ignore_groups),
    "groups, min_recall": ("groups", {"min_recall": {1: 0.7}}, ignore_groups),
    "groups, min_precision": ("groups", {"min_precision": {1: 0.65}}, ignore_groups),
    "groups, max_error": ("groups", {"max_error": 0.22}, ignore_groups),
}


def statements(model, truth):
    """Yield each statement's name, its δ, and whether it is wrong."""

    def wrong_sides(bound):
        true = truth[bound.name, bound.label]
        return (False, False) if true is None else (true < bound.low, true > bound.high)

    def is_wrong(bound):
        return wrong_sides(bound)[not bound.is_success]

    certificate = model.certificate_
    yield "the sentence", DELTA, any(map(is_wrong, certificate.claimed))
    recalls = [bound for bound in certificate.bounds if bound.name == "recall"]
    yield "the recalls", DELTA, any(map(is_wrong, recalls))
    for bound in certificate.bounds:
        for side, wrong in zip(("low", "high"), wrong_sides(bound), strict=True):
            yield f"{side} of {bound.name} {bound.label}", bound.delta, wrong


def wrong_too_often(case, n_samples):
    """Return the statements that fail too often for chance, and the number of certificates."""
    name, options, _ = CASES[case]
    population, counts, deltas, n_certified = source(name), {}, {}, 0
    model = CertifiedClassifier(Cells(), delta=DELTA, allow_copies=True, random_state=0)
    model.set_params(**options)
    # Pick-to-learn refits once for each error, so it gets fewer rows.
    n_drawn = 80 if case.startswith("pick-to-learn") else 200
    for seed in range(n_samples):
        X, y, groups = population.draw(np.random.default_rng(seed), n_drawn)
        try:
            model.fit(X, y, groups=groups)
        except ValueError as error:
            if "cannot be proved" not in str(error):
                raise
            continue
        n_certified += 1
        for key, delta, is_wrong in statements(model, population.rates(model)):
            counts[key], deltas[key] = counts.get(key, 0) + is_wrong, delta
        if failing := {key: n for key, n in counts.items() if n > allowed(n_samples, deltas[key])}:
            return failing, n_certified
    print(f"{n_certified} certified, wrong: {counts['the sentence']}, {counts['the recalls']}")
    return {}, n_certified


@functools.cache
def allowed(n_samples, delta):
    return stats.binom.isf(0.001, n_samples, delta)


@pytest.mark.parametrize("case", CASES)
def test_coverage(case):
    failing, n_certified = wrong_too_often(case, N_SAMPLES)
    assert not failing
    assert n_certified > N_SAMPLES / 2, "a refusal is never wrong, and proves nothing"


@pytest.mark.parametrize("case", CASES)
def test_a_mistake_in_the_method_is_caught(case, monkeypatch):
    CASES[case][2](monkeypatch)
    is_subtle = CASES[case][2] is tune_threshold_on_certifying_rows
    assert wrong_too_often(case, 150 if is_subtle else 40)[0]
