"""No method is wrong more often than δ allows, on sources where every model's error is known.

PYTSVM_COVERAGE_SAMPLES sets the number of samples for each case. The default is a quick version.
"""

import os

import numpy as np
import pytest
from certificates import reference
from certificates.samples import METHODS
from scipy import stats
from sklearn.feature_selection import SelectKBest
from sklearn.pipeline import make_pipeline

from pytsvm import SVC, AutoSVC, CertifiedClassifier, TwinSVC, certify
from pytsvm.certificates import best_of
from pytsvm.certificates._geometry import Geometry

pytestmark = pytest.mark.filterwarnings("ignore:.*(predicts one class|plane collapsed)")

N_SAMPLES = int(os.environ.get("PYTSVM_COVERAGE_SAMPLES", "20"))
DELTA = 0.25
IS_QUICK = N_SAMPLES <= 20
CASES = [(SVC, method) for method in METHODS]
CASES += [(TwinSVC, method) for method in METHODS if method != "support-count"]


class Disc:
    """Points of a lattice, labelled by a disc with some noise. A model's error is a finite sum."""

    points = np.stack(np.meshgrid(*[np.linspace(-2, 2, 25)] * 2), axis=-1).reshape(-1, 2)
    chance_of_one = np.where((points**2).sum(axis=1) < 2.5, 0.97, 0.03)

    def draw(self, rng, n):
        at = rng.integers(len(self.points), size=n)
        return self.points[at], (rng.random(n) < self.chance_of_one[at]).astype(int)

    def error(self, model):
        return np.abs(model.predict(self.points) - self.chance_of_one).mean()

    def gibbs_error(self, model, posterior):
        as_ones = Geometry(model, self.points, np.ones(len(self.points))).at(posterior["rho"])
        says_zero = reference.gaussian_losses(as_ones.margins, posterior["u"], 0)
        return np.mean(says_zero * self.chance_of_one + (1 - says_zero) * (1 - self.chance_of_one))


def noise(rng, n, n_features=100 if IS_QUICK else 300):
    """Labels are fair coins, so every model errs on half of the new rows."""
    return rng.normal(size=(n, n_features)), rng.integers(2, size=n)


def correlations(X, y):
    return np.abs((y - y.mean()) @ X)


def share_wrong(is_wrong, n_samples=N_SAMPLES):
    """The share of samples with a wrong bound, and whether it is too large for chance."""
    count = sum(is_wrong(np.random.default_rng(seed)) for seed in range(n_samples))
    print(f"wrong on {count} of {n_samples} samples")
    return count / n_samples, count > stats.binom.isf(0.002, n_samples, DELTA)


@pytest.mark.parametrize(("kind", "method"), [*CASES, (AutoSVC, "auto"), (AutoSVC, "holdout")])
def test_coverage_on_a_learnable_source(kind, method):
    source, bounds = Disc(), []
    model = CertifiedClassifier(kind(), method=method, delta=DELTA, random_state=0)

    def is_wrong(rng):
        model.fit(*source.draw(rng, 300), X_unlabeled=source.draw(rng, 400)[0])
        certificate = model.certificate_
        claims = [(source.error(model), certificate.risk_bound)]
        if certificate.gibbs_bound is not None:
            error = source.gibbs_error(model.estimator_, certificate.details["gibbs"])
            claims.append((error, certificate.gibbs_bound))
        bounds.append(min(bound for _, bound in claims))
        return any(error > bound for error, bound in claims)

    share, is_too_large = share_wrong(is_wrong)
    assert not is_too_large, share
    assert np.median(bounds) < 0.5, "a bound that a coin meets proves nothing"


@pytest.mark.parametrize(("kind", "method"), CASES)
def test_coverage_on_noise_with_feature_selection_and_a_wide_grid(kind, method):
    name = kind.__name__.lower()
    grid = {
        "selectkbest__k": [3, 20],
        f"{name}__gamma": [0.01, 0.3, 10],
        f"{name}__{'C' if kind is SVC else 'ridge'}": [0.1, 10],
    }
    pipeline = make_pipeline(SelectKBest(correlations), kind())
    model = CertifiedClassifier(
        pipeline, method=method, delta=DELTA, param_grid=grid, random_state=0
    )

    def is_wrong(rng):
        certificate = model.fit(*noise(rng, 60), X_unlabeled=noise(rng, 60)[0]).certificate_
        return min(certificate.risk_bound, certificate.gibbs_bound or 1) < 0.5

    share, is_too_large = share_wrong(is_wrong, 10 if IS_QUICK else N_SAMPLES)
    assert not is_too_large, share


@pytest.mark.parametrize("method", ["auto", "pick-to-learn", "prior-pac-bayes"])
def test_coverage_of_the_table_model_on_noise(method):
    """Its warp reads the labels, and would find a pattern in any rows that it saw."""
    model = CertifiedClassifier(method=method, delta=DELTA)

    def is_wrong(rng):
        certificate = model.fit(*noise(rng, 60, 30)).certificate_
        return min(certificate.risk_bound, certificate.gibbs_bound or 1) < 0.5

    share, is_too_large = share_wrong(is_wrong, 10 if IS_QUICK else N_SAMPLES)
    assert not is_too_large, share


@pytest.mark.parametrize("method", ["pac-bayes", "support-count", "holdout"])
def test_coverage_of_certify(method):
    source = Disc()

    def is_wrong(rng):
        X, y = source.draw(rng, 200)
        model = SVC(gamma=1.0, C=3.0).fit(X, y)
        rows = source.draw(rng, 200) if method == "holdout" else (X, y)
        return source.error(model) > certify(model, *rows, method, DELTA, 1).risk_bound

    share, is_too_large = share_wrong(is_wrong)
    assert not is_too_large, share


@pytest.mark.parametrize("method", ["holdout", "pick-to-learn"])
def test_selecting_features_before_the_split_is_caught(method):
    model = CertifiedClassifier(SVC(), method=method, delta=DELTA, random_state=0)
    model.set_params(assume=["unselected"])  # or a guard would refuse these columns

    def is_wrong(rng):
        X, y = noise(rng, 60, 300)
        leaky = SelectKBest(correlations, k=20).fit_transform(X, y)
        return model.fit(leaky, y).certificate_.risk_bound < 0.5

    share, is_too_large = share_wrong(is_wrong, 10 if IS_QUICK else N_SAMPLES)
    assert is_too_large, share


@pytest.mark.parametrize("shares_delta", [True, False])
def test_the_best_of_several_seeds_holds_only_with_delta_shared(shares_delta):
    def is_wrong(rng):
        X, y = noise(rng, 60, 3 if IS_QUICK else 300)
        models = [
            CertifiedClassifier(SVC(kernel="linear"), method="holdout", delta=DELTA, random_state=s)
            for s in range(12)
        ]
        certificates = [model.fit(X, y).certificate_ for model in models]
        if shares_delta:
            return best_of(certificates).risk_bound < 0.5
        return min(certificate.risk_bound for certificate in certificates) < 0.5

    share, is_too_large = share_wrong(is_wrong)
    assert is_too_large != shares_delta, share
