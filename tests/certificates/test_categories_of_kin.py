"""Rows that are kin by their categories, as in a clinic's table, a survey or a log of states."""

import numpy as np
import pandas as pd
import pytest
from scipy.signal import lfilter

from pytsvm import CertifiedClassifier, CertifiedDetector
from pytsvm.exceptions import Refusal

N = 1500


def table(n_visits, n_lasting, n_varying=0, changed=0, gaps=0, is_weighed=False):
    rng = np.random.default_rng(0)
    person = rng.permutation(np.arange(N) // n_visits)
    traits = rng.integers(5, size=(N, n_lasting))[person]
    traits = np.where(
        rng.random(traits.shape) < changed, rng.integers(5, size=traits.shape), traits
    )
    codes = np.c_[traits, rng.integers(5, size=(N, n_varying))]
    X = pd.DataFrame(np.array(list("abcde"))[codes]).add_prefix("q")
    X = X.mask(rng.random(X.shape) < gaps).assign(pulse=rng.normal(80, 9, N).round(1))
    if is_weighed:
        for name in ("weight", "waist"):
            X[name] = (rng.normal(80, 14, N)[person] + rng.normal(size=N)).round(1)
    return X, (rng.random(N) < 0.5)[person] | (X["pulse"] > 95)


@pytest.mark.parametrize(
    "shape",
    [
        {"n_lasting": 6, "n_varying": 7},
        {"n_lasting": 15, "gaps": 0.15},
        {"n_lasting": 6, "n_varying": 1, "changed": 0.08, "is_weighed": True},
    ],
    ids=str,
)
@pytest.mark.filterwarnings("ignore:The certified model predicts one class")
def test_visits_are_refused_and_single_ones_pass(shape):
    with pytest.raises(Refusal, match="as groups"):
        CertifiedClassifier().fit(*table(5, **shape))
    assert CertifiedClassifier().fit(*table(1, **shape)).certificate_.n_samples == N


def test_a_category_that_differs_in_two_indicators_makes_no_gap():
    X = pd.get_dummies(table(1, 6)[0])
    assert CertifiedDetector().fit(X).certificate_.n_samples == N


def test_a_log_of_states_is_refused_in_its_order():
    rng = np.random.default_rng(0)
    levels = lfilter([0.25], [1, -0.97], rng.normal(size=(3000, 8)), axis=0)
    X = pd.DataFrame((2 + levels[:, :7]).round().clip(0, 4)).add_prefix("state")
    X["noise"] = rng.normal(size=3000)
    with pytest.raises(Refusal, match="much like the next row"):
        CertifiedClassifier().fit(X, levels[:, 0] + levels[:, 7] > 0)


@pytest.mark.parametrize("seed", [1, 2])
def test_sizes_that_follow_from_a_products_options_are_no_traits(seed):
    rng = np.random.default_rng(seed)
    options = rng.integers([4, 3, 3, 2], size=(1000, 4))
    effects = rng.normal(size=(4, 4, 4))[np.arange(4), options].sum(axis=1)
    X = np.c_[options, effects[:, :3] + rng.normal(0, 0.5, (1000, 3))].round(2)
    y = effects[:, 3] > np.median(effects[:, 3])
    assert CertifiedClassifier().fit(X, y).certificate_.risk_bound < 0.1
