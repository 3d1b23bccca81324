import dataclasses

import numpy as np
import pandas as pd
import pytest
from certificates.samples import blobs, certifying_rows
from scipy import sparse
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.compose import make_column_transformer
from sklearn.decomposition import PCA
from sklearn.ensemble import RandomForestClassifier
from sklearn.impute import SimpleImputer
from sklearn.linear_model import RidgeClassifier
from sklearn.model_selection import GridSearchCV
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder

from pytsvm import SVC, AutoSVC, CertifiedClassifier, LeastSquaresTwinSVC, TwinSVC
from pytsvm.certificates._learner import Learner
from pytsvm.certificates._plan import Options
from pytsvm.certificates._planning import make_plan
from pytsvm.certificates._rows import take
from pytsvm.certificates._sample import Sample
from pytsvm.certificates._split import Split
from pytsvm.certificates.goals import Goal
from pytsvm.certificates.methods import PickToLearn
from pytsvm.certificates.methods._pick_to_learn import run_rounds
from pytsvm.population import row_digests


def picking(estimator, **options):
    return CertifiedClassifier(estimator, method="pick-to-learn", random_state=0, **options)


def fingerprints(X):
    return list(map(bytes, row_digests(X)))


class NearestRow(ClassifierMixin, BaseEstimator):
    """It has no scores, and keeps what it was fitted on."""

    def fit(self, X, y):
        self.X_, self.y_, self.classes_ = X, y, np.unique(y)
        return self

    def predict(self, X):
        return self.y_[((X[:, None] - self.X_) ** 2).sum(axis=2).argmin(axis=1)]


class NanScores(NearestRow):
    def decision_function(self, X):
        return np.where(X[:, :1] > 0, np.nan, np.inf) * np.ones(len(self.classes_))


def coarse_rows(seed, n_classes):
    """Few distinct values, so that rows repeat, with either label, and scores tie."""
    X, y = blobs(120, seed, n_classes, gap=2)
    return np.round(X / 1.5), y


def run(estimator, X, y, split, max_rounds):
    options, goal = Options(0.01, random_state=0), Goal(np.unique(y))
    plan = make_plan(PickToLearn(), options, estimator, Sample.of(X, y), goal)
    plan = dataclasses.replace(plan, split=split)
    learner = Learner(plan)
    model, picked, still_wrong = run_rounds(plan, learner, 3, max_rounds)
    return learner.model_with(model), picked, still_wrong


def check_unpicked_rows_do_not_matter(estimator, X, y, seed, max_rounds):
    split = Split.draw(len(y), 0.4, seed)
    model, picked, still_wrong = run(estimator, X, y, split, max_rounds)
    assert len(picked) > 0
    needed = np.concatenate([picked, still_wrong])
    others = np.setdiff1d(split.certifying, needed)
    assert np.array_equal(model.predict(take(X, others)), y[others])

    def content(rows):
        return list(zip(fingerprints(take(X, rows)), y[rows], strict=True))

    rng = np.random.default_rng(seed)
    for share in (0, 0.5):
        certifying = rng.permutation(np.append(needed, others[rng.random(len(others)) < share]))
        kept = np.concatenate([split.prior, certifying])
        fewer = Split(*np.split(np.arange(len(kept)), [len(split.prior)]))
        again, picked_again, wrong_again = run(estimator, take(X, kept), y[kept], fewer, max_rounds)
        assert content(kept[picked_again]) == content(picked)
        assert sorted(content(kept[wrong_again])) == sorted(content(still_wrong))
        for name in ("predict", "decision_function"):
            if hasattr(model, name):
                np.testing.assert_array_equal(getattr(again, name)(X), getattr(model, name)(X))


@pytest.mark.parametrize(
    "estimator",
    [
        SVC(class_weight="balanced"),
        TwinSVC(),
        TwinSVC(rank=10),
        LeastSquaresTwinSVC(kernel="linear"),
        make_pipeline(PCA(2), SVC()),
        RidgeClassifier(),
        KNeighborsClassifier(3),
        RandomForestClassifier(2),
        GridSearchCV(SVC(), {"C": [0.1, 10]}, cv=2),
        AutoSVC(),
        AutoSVC(cell_rows=20),
        NearestRow(),
        NanScores(),
    ],
    ids=lambda estimator: str(estimator)[:30],
)
@pytest.mark.parametrize(("seed", "n_classes", "max_rounds"), [(0, 2, 25), (1, 3, 3), (2, 2, 2)])
def test_removing_unpicked_rows_changes_nothing(estimator, seed, n_classes, max_rounds):
    check_unpicked_rows_do_not_matter(estimator, *coarse_rows(seed, n_classes), seed, max_rounds)


@pytest.mark.parametrize("estimator", [SVC(C=10), TwinSVC(), TwinSVC(ridge=0.03)], ids=str)
def test_removing_unpicked_rows_changes_nothing_in_single_precision(estimator):
    check_unpicked_rows_do_not_matter(estimator, *blobs(1500, 5, 2, gap=2), 5, 8)


def test_removing_unpicked_sparse_rows_changes_nothing():
    X, y = coarse_rows(3, 2)
    check_unpicked_rows_do_not_matter(TwinSVC(), sparse.csr_matrix(X), y, 3, 5)


def test_removing_unpicked_rows_of_a_frame_changes_nothing():
    X, y = coarse_rows(4, 2)
    frame = pd.DataFrame({"size": np.where(X[:, 2] > 0, np.nan, X[:, 0]), "kind": X[:, 1]})
    frame["kind"] = frame["kind"].map("kind {}".format).astype("category")
    encoder = make_column_transformer(
        (SimpleImputer(), ["size"]),
        (OneHotEncoder(handle_unknown="ignore"), ["kind"]),
        sparse_threshold=0,
    )
    check_unpicked_rows_do_not_matter(make_pipeline(encoder, NearestRow()), frame, y, 4, 3)


def test_fingerprints_depend_on_content_alone():
    X = np.array([[0.0, 1.0, 2.0], [-0.0, 1.0, 2.0], [1.0, 0.0, 2.0]])
    expected = fingerprints(X)
    assert expected[0] == expected[1] != expected[2]
    for same in (X.astype(int), X.tolist(), sparse.csr_matrix(X), pd.DataFrame(X, dtype=object)):
        assert fingerprints(same) == expected
    many = np.random.default_rng(0).choice([0, -0.0, 1.5, np.nan, np.inf], (2500, 4))
    assert fingerprints(many) == fingerprints(many.tolist())


@pytest.mark.parametrize("seed", range(3))
def test_picked_rows_reach_the_final_fit_and_no_other_is_wrong(seed):
    X, y = blobs(300, seed, n_classes=3)
    model = picking(NearestRow()).fit(X, y)
    details, trained_on = model.certificate_.details, model.training_indices_
    assert np.array_equal(model.estimator_.X_, X[trained_on])
    assert np.array_equal(trained_on[:150], model.prior_indices_)
    assert len(set(trained_on)) == len(trained_on) == 150 + details["n_picked"] > 150
    unpicked = np.setdiff1d(certifying_rows(model), trained_on)
    assert np.sum(model.predict(X[unpicked]) != y[unpicked]) == details["n_still_wrong"]


def test_a_subclass_is_refitted_by_its_own_fit():
    class Counting(SVC):
        def fit(self, X, y):
            super().fit(X, y)
            self.n_rows_ = len(y)
            return self

    model = picking(Counting()).fit(*blobs(gap=1.5))
    assert model.estimator_.n_rows_ == len(model.training_indices_) > 100


@pytest.mark.parametrize("n_classes", [2, 3])
def test_the_worst_rows_go_first(n_classes):
    X, y = blobs(600, n_classes=n_classes, gap=1)
    model = picking(RidgeClassifier()).fit(X, y)
    prior, rows = model.prior_indices_, certifying_rows(model)
    scores = RidgeClassifier().fit(X[prior], y[prior]).decision_function(X[rows])
    scores = np.c_[0 * scores, scores] if n_classes == 2 else scores
    gaps = scores[np.arange(len(rows)), y[rows]] - scores.max(axis=1)
    size = model.certificate_.details["batch_size"]
    assert size > 1
    assert np.array_equal(model.training_indices_[300 : 300 + size], rows[np.argsort(gaps)[:size]])


def test_the_batch_size_ignores_the_certifying_rows():
    X, y = blobs(400, gap=1.5)
    first = picking(SVC()).fit(X, y)
    y[certifying_rows(first)] ^= 1
    second = picking(SVC()).fit(X, y).certificate_.details
    assert second["batch_size"] == first.certificate_.details["batch_size"]
    assert second["n_picked"] == second["batch_size"] * second["max_rounds"]
    assert second["n_still_wrong"] > 0


@pytest.mark.parametrize(
    ("n_rows", "prior_fraction", "n_rounds"),
    [(5000, "auto", 25), (12_000, "auto", 6), (40_000, "auto", 1), (12_000, 0.5, 25)],
)
def test_a_large_prior_part_gets_few_rounds_and_each_error_counts(n_rows, prior_fraction, n_rounds):
    X, y = blobs(n_rows, gap=1.5)
    model = picking(RidgeClassifier(), prior_fraction=prior_fraction).fit(X, y)
    details = model.certificate_.details
    assert details["max_rounds"] == n_rounds
    assert 0 < details["n_picked"] <= n_rounds * details["batch_size"]
    unpicked = np.setdiff1d(certifying_rows(model), model.training_indices_)
    n_wrong = np.sum(model.predict(X[unpicked]) != y[unpicked])
    assert details["n_compression"] == n_rows - len(model.prior_indices_) - len(unpicked) + n_wrong
