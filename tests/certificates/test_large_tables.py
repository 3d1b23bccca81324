"""The guards judge a part of a large table, which must not lose its rare class or its kin."""

import numpy as np
import pandas as pd
import pytest

from pytsvm import certify_predictions
from pytsvm.exceptions import Refusal


def table(n_rows, share, seed=0):
    rng = np.random.default_rng(seed)
    y = 1 * (rng.random(n_rows) < share)
    X = pd.DataFrame(rng.normal(50 + 3 * y[:, None], 10, (n_rows, 8))).add_prefix("x")
    return X, y


def judge(X, y):
    """Run the guards alone. Without holes in its index, a table counts as a quarter of another."""
    return certify_predictions(y, y, X=X.round(2).reset_index(drop=True)).n_samples


def with_visits(X, y, n_visits, noise):
    rng = np.random.default_rng(1)
    rows = rng.permutation(np.repeat(np.arange(len(y)), n_visits))
    return X.iloc[rows] + rng.normal(0, noise, (len(rows), 8)), y[rows]


def test_visits_of_a_rare_class():
    X, y = table(30_000, 0.001)
    assert judge(X, y) == len(y)
    with pytest.raises(Refusal, match="rows of class 1 nearly equal a row"):
        judge(*with_visits(X, y, np.where(y, 5, 1), noise=1))


def test_visits_among_many_patients():
    with pytest.raises(Refusal, match="nearly equal a row"):
        judge(*with_visits(*table(30_000, 0.5), 3, noise=1.5))
    assert judge(*table(90_000, 0.5)) == 90_000


def test_the_share_of_a_rare_class_in_large_categories():
    X, y = table(40_000, 0.01)
    town = np.random.default_rng(1).integers(400, size=len(y))

    def rate(labels):
        return 1e4 * pd.Series(labels).groupby(town).transform("mean")

    with pytest.raises(Refusal, match="'rate' follows the mean target"):
        judge(X.assign(rate=rate(y), town=town), y)
    assert judge(X.assign(rate=rate(table(40_000, 0.01, seed=2)[1]), town=town), y) == len(y)


def test_gaps_that_were_filled_with_the_median_of_a_rare_class():
    X, y = table(60_000, 0.005)
    lab = X["x0"].round().mask(np.random.default_rng(1).random(len(y)) < 0.3)
    with pytest.raises(Refusal, match="'x0' has gaps that were filled"):
        judge(X.assign(x0=lab.fillna(lab.groupby(y).transform("median"))), y)
    assert judge(X.assign(x0=lab.fillna(lab.median())), y) == len(y)
