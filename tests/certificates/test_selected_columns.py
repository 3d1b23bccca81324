"""Columns that were selected or projected with the targets of the certifying rows."""

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.feature_selection import SelectKBest, chi2, f_classif, f_regression
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.pipeline import make_pipeline

from pytsvm import CertifiedClassifier, CertifiedRegressor
from pytsvm.certificates._sample import Sample
from pytsvm.certificates.guards._selected import _chance_of_crowding, refuse_supervised_columns
from pytsvm.cli import main
from pytsvm.exceptions import Refusal


def noise(n_classes, n_columns=4000):
    rng = np.random.default_rng(0)
    y = rng.integers(n_classes, size=200) if n_classes else rng.normal(size=200)
    return rng.normal(size=(200, n_columns)), y


def certified(n_classes, *steps, **options):
    if n_classes:
        return CertifiedClassifier(make_pipeline(*steps, LogisticRegression()), **options)
    return CertifiedRegressor(make_pipeline(*steps, Ridge()), **options)


@pytest.mark.parametrize("n_classes", [0, 2, 4])
def test_the_best_columns_of_noise_are_refused(n_classes):
    X, y = noise(n_classes)
    step = SelectKBest(f_classif if n_classes else f_regression, k=40)
    with pytest.raises(Refusal, match="selected from more"):
        certified(n_classes).fit(step.fit_transform(X, y), y)
    inside = certified(n_classes, step).fit(X, y).certificate_
    assert not n_classes or inside.risk_bound > 1 - 1 / n_classes


def test_the_refused_bound_would_be_false():
    X, y = noise(2)
    chosen = SelectKBest(k=40).fit_transform(X, y)
    assert certified(2, assume=["unselected"]).fit(chosen, y).certificate_.risk_bound < 0.4


def test_in_a_file_with_further_columns(tmp_path, capsys):
    X, y = noise(2)
    frame = pd.DataFrame(SelectKBest(k=40).fit_transform(X, y).round(3)).add_prefix("gene")
    frame.assign(age=(50 + 9 * X[:, 0]).round(), sick=y).to_csv(tmp_path / "t.csv", index=False)
    assert main(["certify", str(tmp_path / "t.csv")]) == 2
    assert "selected from more" in capsys.readouterr().err


def test_words_that_were_selected_are_refused():
    rng = np.random.default_rng(0)
    X, y = sparse.csr_matrix(rng.poisson(0.03, size=(1000, 5000))), rng.integers(2, size=1000)
    refuse_supervised_columns(Sample(X, y), has_classes=True)
    with pytest.raises(Refusal, match="selected from more"):
        certified(2).fit(SelectKBest(chi2, k=300).fit_transform(X, y), y)


def test_far_values_are_no_sign():
    for seed in range(20):
        rng = np.random.default_rng(seed)
        X, y = np.exp(3 * rng.normal(size=(600, 40))), np.arange(600) % 20
        refuse_supervised_columns(Sample(X, y), has_classes=True)


@pytest.mark.parametrize(("n_classes", "dtype"), [(2, np.float32), (3, np.float64)])
def test_discriminants_of_all_rows_are_refused(n_classes, dtype):
    X, y = noise(n_classes, 100)
    X = X.astype(dtype)
    with pytest.raises(Refusal, match="Column 0 has a variance of exactly 1"):
        certified(n_classes).fit(LinearDiscriminantAnalysis().fit_transform(X, y), y)
    inside = certified(n_classes, LinearDiscriminantAnalysis()).fit(X, y).certificate_
    assert inside.risk_bound > 1 - 1 / n_classes


def test_columns_of_equal_worth_are_hardly_ever_refused():
    n_refused = 0
    for seed in range(300):
        rng = np.random.default_rng(seed)
        y, shared = rng.integers(2, size=100), rng.choice([0, 1, 3]) * rng.normal(size=(100, 1))
        X = rng.normal(size=(100, 20)) + shared
        X = X / X.std() + rng.uniform(0.6, 1.4) * y[:, None]
        try:
            refuse_supervised_columns(Sample(X.round(seed % 3), y), has_classes=True)
        except Refusal:
            n_refused += 1
    assert n_refused <= 1


@pytest.mark.parametrize(("count", "span", "n_scores"), [(3, 0.3, 6), (10, 1.0, 20), (18, 2.2, 20)])
def test_the_chance_of_crowding_agrees_with_a_simulation(count, span, n_scores):
    scores = np.sort(np.random.default_rng(0).normal(size=(200_000, n_scores)))
    observed = np.mean(scores[:, count - 1] - scores[:, 0] < span)
    assert observed <= _chance_of_crowding(count, span, n_scores) <= 1.2 * observed


@pytest.mark.parametrize("n_classes", [0, 2, 3])
def test_many_rows_of_each_group_hide_no_selection(n_classes):
    (X, y), groups = noise(n_classes, 2000), np.arange(3000) // 15
    X, y = X[groups] + 0.5 * np.random.default_rng(1).normal(size=(3000, 2000)), y[groups]
    y[::100] = y[::-100]  # some groups have a row of another class
    chosen = SelectKBest(f_classif if n_classes else f_regression, k=50).fit_transform(X, y)
    with pytest.raises(Refusal, match="selected from more"):
        certified(n_classes).fit(chosen, y, groups=groups)
    assert certified(n_classes).fit(X[:, :50], y, groups=groups).certificate_.n_samples == 3000


def test_nor_do_skewed_columns():
    X, y = noise(2, 2000)
    X = np.exp(X)
    with pytest.raises(Refusal, match="selected from more"):
        certified(2).fit(SelectKBest(k=30).fit_transform(X, y), y)
    refuse_supervised_columns(Sample(X[:, :30], y), has_classes=True)


def test_columns_of_whole_groups_pass_though_each_group_has_both_classes():
    groups = np.arange(3000) // 6
    for seed in range(20):
        rng = np.random.default_rng(seed)
        X = rng.normal(size=(500, 12))[groups]
        y = X.sum(axis=1) / 4 + 1.4 * rng.normal(size=3000) > 0.5
        refuse_supervised_columns(Sample(X, y, groups), has_classes=True)


def test_words_that_were_selected_by_their_counts_are_refused_though_their_scores_tie():
    rng = np.random.default_rng(0)
    X = sparse.csr_matrix(rng.poisson(200 / np.arange(200, 10_000) / 20, size=(1000, 9800)))
    y = rng.integers(2, size=1000)
    with pytest.raises(Refusal, match="selected from more"):
        refuse_supervised_columns(Sample(SelectKBest(chi2, k=500).fit_transform(X, y), y), True)
    refuse_supervised_columns(Sample(X[:, :500], y), True)
