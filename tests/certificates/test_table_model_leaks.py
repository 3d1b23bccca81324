"""Whatever the prior part is to decide stays as it is when the certifying rows change.

The seed is an integer here, since the default one comes from all rows.
"""

import numpy as np
import pandas as pd
import pytest
from certificates.samples import certifying_rows
from sklearn.base import clone
from sklearn.linear_model import RidgeClassifier
from sklearn.pipeline import make_pipeline

from pytsvm import AutoSVC, AutoSVR, CertifiedClassifier, CertifiedRegressor
from pytsvm.certificates import features_of, kernel_machine
from pytsvm.io import TableEncoder

pytestmark = pytest.mark.filterwarnings("ignore:.*predicts one class")


def table(n, seed, noise=0.05, shift=0.0):
    """Return a frame with text and gaps, its classes, and a positive target."""
    rng = np.random.default_rng(seed)
    u, v = rng.normal(size=(2, n))
    X = pd.DataFrame(
        {
            "u": u,
            "v": np.where(rng.random(n) < 0.1, np.nan, (1 + shift) * v + shift),
            "age": rng.integers(18, 90, n) + 20 * shift,
            "kind": rng.choice(["a", "b", "z" if shift else "c"], n),
        }
    )
    y = (u > 0) ^ (rng.random(n) < noise)
    return X, y, np.exp(u + shift + rng.normal(0, 0.2, n))


def before_and_after(model, n=240, noise=0.05, other_noise=0.15, **keywords):
    """Fit it twice, the second time with certifying rows from another source."""
    at = 2 if isinstance(model, CertifiedRegressor) else 1
    given, others = table(n, 0, noise), table(n, 1, other_noise, shift=1.0)
    first = clone(model).set_params(random_state=0).fit(given[0], given[at], **keywords)
    is_kept = np.isin(np.arange(n), first.prior_indices_)
    X = given[0].where(pd.Series(is_kept), others[0], axis=0)
    second = clone(first).fit(X, np.where(is_kept, given[at], others[at]), **keywords)
    assert np.array_equal(first.prior_indices_, second.prior_indices_)
    assert first.certificate_.record.data_digest != second.certificate_.record.data_digest
    return first, second


PROBE = pd.concat([table(50, 2)[0], table(50, 3, shift=1.0)[0]])


def check_same_feature_space(first, second):
    assert first.search_results_ == second.search_results_
    assert first.best_params_ == second.best_params_
    features = [features_of(each.estimator_, PROBE) for each in (first, second)]
    np.testing.assert_array_equal(*features)
    machines = [kernel_machine(each.estimator_) for each in (first, second)]
    assert repr(machines[0].get_params()) == repr(machines[1].get_params())
    if hasattr(machines[0], "centres_"):
        np.testing.assert_array_equal(machines[0].centres_, machines[1].centres_)


GROUPS = np.arange(240) // 3
WEIGHTS = np.random.default_rng(0).uniform(0.5, 2, 240)


@pytest.mark.parametrize(
    ("estimator", "options", "keywords"),
    [
        (None, {"method": "holdout"}, {}),
        (None, {"cost": "balanced"}, {"groups": GROUPS}),
        (None, {"cost": {True: 3}}, {"sample_weight": WEIGHTS}),
        (None, {}, {"time": np.arange(240)}),
        (AutoSVC(cell_rows=40), {"method": "holdout"}, {}),
        (AutoSVC("twin"), {"method": "holdout"}, {}),
        (AutoSVC(probability=True), {}, {}),
    ],
    ids=["plain", "groups", "weights", "time", "cells", "twin", "probabilities"],
)
def test_a_held_out_table_model_is_the_prior_parts_alone(estimator, options, keywords):
    first, second = before_and_after(CertifiedClassifier(estimator, **options), **keywords)
    check_same_feature_space(first, second)
    assert first.certificate_.record.model_digest == second.certificate_.record.model_digest
    np.testing.assert_array_equal(first.decision_function(PROBE), second.decision_function(PROBE))


@pytest.mark.parametrize(
    ("estimator", "method"),
    [
        (None, "pick-to-learn"),
        (AutoSVC(cell_rows=40), "pick-to-learn"),
        (None, "pac-bayes"),
        (None, "prior-pac-bayes"),
        (None, "support-count"),
    ],
)
def test_only_the_kernel_machine_learns_from_certifying_rows(estimator, method):
    first, second = before_and_after(CertifiedClassifier(estimator, method=method))
    check_same_feature_space(first, second)
    assert not np.array_equal(first.decision_function(PROBE), second.decision_function(PROBE))
    for term in ("batch_size", "weight_peak", "n_choices"):
        assert first.certificate_.details.get(term) == second.certificate_.details.get(term)


@pytest.mark.parametrize(
    ("noise", "other_noise", "method"), [(0.01, 0.5, "pick-to-learn"), (0.4, 0.0, "holdout")]
)
def test_the_prior_part_alone_chooses_the_method(noise, other_noise, method):
    fits = before_and_after(CertifiedClassifier(), noise=noise, other_noise=other_noise)
    assert [each.certificate_.method for each in fits] == [method, method]


@pytest.mark.parametrize(
    ("estimator", "keywords"),
    [
        (None, {}),
        (AutoSVR(target="identity"), {"groups": np.arange(300) // 3}),
        (AutoSVR(cell_rows=40), {}),
    ],
    ids=["plain", "groups", "cells"],
)
def test_the_certifying_rows_set_one_factor_of_an_interval_and_no_more(estimator, keywords):
    first, second = before_and_after(CertifiedRegressor(estimator), 300, **keywords)
    check_same_feature_space(first, second)
    np.testing.assert_array_equal(first.predict(PROBE), second.predict(PROBE))
    widths = [each._width for each in (first, second)]
    assert widths[0].factor != widths[1].factor
    assert len({(width.of_logarithm, width.lowest) for width in widths}) == 1
    scales = [width.scales(first.estimator_, PROBE) for width in widths]
    np.testing.assert_array_equal(*scales)
    assert np.ptp(scales[0]) > 0
    assert chosen(first) == chosen(second)


def chosen(model):
    """Return the suspects and the bands of age with their shares of δ, and the stakes."""
    details = model.certificate_.details
    entries = [*details.get("suspects", ()), *details.get("subgroups", ())]
    further = [each for tallies in details.get("losses", {}).values() for each in tallies]
    assert len(details["suspects"]) == 3
    rates = [[each[key] for key in ("subgroup", "risk", "at", "delta")] for each in entries]
    return rates, [each.get("stake") for each in further[:1]]


@pytest.mark.parametrize(
    ("goal", "groups"),
    [
        ({}, None),
        ({}, np.arange(600) // 6),
        ({"cost": {True: 3}}, None),
        ({"min_recall": {True: 0.8}}, None),
    ],
    ids=["plain", "groups", "cost", "min_recall"],
)
def test_the_prior_part_alone_chooses_suspects_bands_and_stakes(goal, groups):
    model = CertifiedClassifier(make_pipeline(TableEncoder(), RidgeClassifier()), **goal)
    first, second = before_and_after(model, 600, other_noise=0.45, groups=groups, by="age")
    assert chosen(first) == chosen(second)
    if groups is not None or "cost" in goal:
        assert chosen(first)[1] != [None]


def test_the_prior_part_alone_fixes_the_bins_of_the_population():
    first, second = before_and_after(CertifiedClassifier(method="holdout"))
    assert first.population_.bins == second.population_.bins
    assert first.population_.counts.n == len(certifying_rows(first))
