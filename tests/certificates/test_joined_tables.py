"""Rows that a join or an oversampler has repeated, where no column is fine enough to name them."""

import numpy as np
import pandas as pd
import pytest

from pytsvm import CertifiedClassifier, CertifiedDetector, CertifiedRegressor
from pytsvm.certificates._sample import Sample
from pytsvm.certificates.guards._excerpts import Excerpts
from pytsvm.certificates.guards._subjects import find_subjects
from pytsvm.exceptions import Refusal


def with_orders(customers, n_orders):
    rng = np.random.default_rng(1)
    rows = rng.permutation(np.repeat(np.arange(len(customers)), n_orders))
    joined = customers.iloc[rows].reset_index(drop=True)
    return joined.assign(
        product=rng.choice(list("abcdefgh"), len(rows)), qty=rng.integers(1, 5, len(rows))
    )


def ratings(n_rows, n_columns):
    rng = np.random.default_rng(0)
    answers = pd.DataFrame(rng.integers(1, 6, (n_rows, n_columns))).add_prefix("q")
    return answers.assign(y=(4 * answers["q0"] + 8 * rng.normal(size=n_rows)).round(2))


@pytest.mark.parametrize("has_classes", [True, False])
def test_customers_answers_beside_their_orders(has_classes):
    def fit(rows):
        X, y = rows.drop(columns="y"), rows["y"]
        return (
            CertifiedClassifier().fit(X, y > 12) if has_classes else CertifiedRegressor().fit(X, y)
        )

    with pytest.raises(Refusal, match="agree with an earlier row in the columns 'q0'"):
        fit(with_orders(ratings(300, 10), 5))
    assert fit(with_orders(ratings(1500, 10), 1)).certificate_.n_samples == 1500


def test_a_detector_refuses_subjects_whose_measurements_repeat_but_not_powers_of_one():
    rng = np.random.default_rng(0)
    subjects = pd.DataFrame(rng.normal(size=(150, 6)).round(2)).add_prefix("m")
    amounts = rng.normal(size=1200)
    with pytest.raises(Refusal, match="agree with an earlier row in the columns 'm0'"):
        CertifiedDetector().fit(with_orders(subjects, 8).assign(amount=amounts))
    with pytest.raises(Refusal, match="agree with an earlier row"):
        CertifiedDetector().fit(with_orders(subjects[:30], 40).assign(amount=amounts))
    age = rng.integers(20, 80, 1200)
    powers = pd.DataFrame({"a": age, "b": age**2, "c": np.log(age), "d": (age - 50.2) ** 2})
    rows = Excerpts.of(Sample(powers.assign(amount=amounts), np.ones(1200)), False).examined[0]
    assert find_subjects(rows, np.zeros(5, dtype=bool)) is None


def test_ratings_that_were_oversampled_to_balance_the_classes():
    rows = ratings(3000, 5)
    X, y = rows.drop(columns="y").to_numpy(), (rows["y"] > 25).to_numpy()
    rng = np.random.default_rng(0)
    drawn = np.r_[np.flatnonzero(~y), rng.choice(np.flatnonzero(y), np.sum(~y))]
    drawn = rng.permutation(drawn)
    with pytest.raises(Refusal, match="rows of class True repeat"):
        CertifiedClassifier().fit(X[drawn], y[drawn])
    halves = rows["y"].rank(method="first") > 1500
    assert CertifiedClassifier().fit(X, halves.to_numpy()).certificate_.n_samples == 3000


def test_equal_classes_pass_though_one_has_few_possible_answers():
    rng = np.random.default_rng(0)
    X = np.vstack([rng.integers(3, 6, (1000, 4)), rng.integers(1, 6, (1000, 4))])
    assert CertifiedClassifier().fit(X, np.arange(2000) < 1000).certificate_.n_samples == 2000
