"""A category's mean target is found beside gaps, and in a panel of equal groups."""

import numpy as np
import pandas as pd
import pytest
from sklearn.impute import SimpleImputer
from sklearn.linear_model import Ridge, RidgeClassifier
from sklearn.pipeline import make_pipeline

from pytsvm import CertifiedClassifier, CertifiedRegressor
from pytsvm.exceptions import Refusal

N = 2400
IS_MEAN = "'rate' follows the mean target"


def table(has_classes, effects=0, seed=0):
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(rng.normal(size=(N, 3))).add_prefix("x")
    score = X["x0"] + effects + 1.5 * rng.normal(size=N)
    return X, 1 * (score > 0) if has_classes else score


def fit(X, y, **beside):
    kind, model = CertifiedRegressor, Ridge()
    if y.dtype.kind == "i":
        kind, model = CertifiedClassifier, RidgeClassifier()
    return kind(make_pipeline(SimpleImputer(), model)).fit(X, y, **beside).certificate_


@pytest.mark.parametrize("has_classes", [True, False])
@pytest.mark.parametrize("n_gaps", [1, 200])
def test_rows_without_a_category_hide_nothing(has_classes, n_gaps):
    rng = np.random.default_rng(1)
    town, effects = pd.Series(rng.integers(500, size=N)), rng.normal(size=500)
    X, y = table(has_classes, effects[town])
    earlier = table(has_classes, effects[town], seed=2)[1]
    town = town.mask(np.arange(N) < n_gaps)
    with pytest.raises(Refusal, match=IS_MEAN):
        fit(X.assign(rate=town.map(y.groupby(town).mean())), y)
    assert fit(X.assign(rate=town.map(earlier.groupby(town).mean())), y).n_samples == N


@pytest.mark.parametrize("filler", [0, 0.5, 1])
def test_nor_do_such_rows_once_they_are_filled(filler):
    town = pd.Series(np.random.default_rng(1).integers(800, size=N)).mask(np.arange(N) < 400)
    X, y = table(has_classes=True)
    with pytest.raises(Refusal, match=IS_MEAN):
        fit(X.assign(rate=town.map(y.groupby(town).mean()).fillna(filler)), y)


@pytest.mark.parametrize("has_classes", [True, False])
@pytest.mark.parametrize("weight", [0, 5])
@pytest.mark.parametrize("of_towns", [False, True])
def test_nor_do_groups_of_one_size(has_classes, weight, of_towns):
    rng, store = np.random.default_rng(1), np.arange(N) // 6
    category = rng.integers(130, size=400)[store] if of_towns else store
    effects = rng.normal(size=400)[category]
    X, y = table(has_classes, effects)

    def rate(target):
        own = target.groupby(category)
        return (own.transform("sum") + weight * target.mean()) / (own.transform("size") + weight)

    with pytest.raises(Refusal, match=IS_MEAN):
        fit(X.assign(rate=rate(y)), y, groups=store)
    earlier = table(has_classes, effects, seed=2)[1]
    assert fit(X.assign(rate=rate(earlier)), y, groups=store).n_samples == N


def test_a_column_that_is_zero_in_one_class_passes():
    X, y = table(has_classes=True)
    rate = np.random.default_rng(1).exponential(size=N).round(1) * (X["x1"] > 0) * y
    assert fit(X.assign(rate=rate), y).n_samples == N


@pytest.mark.filterwarnings("ignore:The certified model predicts one class")
@pytest.mark.parametrize("n_classes", [2, 3])
def test_a_column_that_one_class_alone_has_passes(n_classes):
    for seed in range(10):
        rng = np.random.default_rng(seed)
        y = np.minimum(rng.integers(2 * n_classes, size=130), n_classes - 1)
        X = pd.DataFrame({"ward": rng.integers(3, size=130), "dose": rng.normal(size=130).round()})
        X["dose"] = X["dose"].where(y == n_classes - 1)
        assert fit(X, y).n_samples == 130


def test_groups_do_not_hide_the_mean_of_a_few_categories_that_were_dropped():
    town = np.random.default_rng(1).integers(6, size=N)
    X, y = table(False, town)
    with pytest.raises(Refusal, match=IS_MEAN):
        fit(X.assign(rate=y.groupby(town).transform("mean")), y, groups=np.arange(N) // 4)
