"""A hold-out on rows that a fitted model has learnt from, as the means that it keeps show."""

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.base import BaseEstimator, is_regressor
from sklearn.compose import make_column_transformer
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.ensemble import (
    HistGradientBoostingClassifier,
    RandomForestClassifier,
    VotingClassifier,
)
from sklearn.feature_extraction.text import CountVectorizer, TfidfVectorizer
from sklearn.feature_selection import RFE
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import Lasso, LogisticRegression, Perceptron, Ridge
from sklearn.model_selection import train_test_split
from sklearn.multiclass import OneVsRestClassifier
from sklearn.naive_bayes import BernoulliNB, GaussianNB, MultinomialNB
from sklearn.neighbors import NearestNeighbors
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import LinearSVC
from sklearn.tree import DecisionTreeClassifier

from pytsvm import CertifiedClassifier, CertifiedRegressor, certify, check, verify
from pytsvm.exceptions import Refusal

SEEN = "rows that the model has not seen"
CATBOOST = {"iterations": 60, "verbose": 0, "allow_writing_files": False, "thread_count": 1}
TREES = {
    "histograms": lambda: HistGradientBoostingClassifier(max_iter=40),
    "forest": lambda: RandomForestClassifier(20, random_state=0),
    "lightgbm": lambda: pytest.importorskip("lightgbm").LGBMClassifier(verbose=-1, n_jobs=1),
    "xgboost": lambda: pytest.importorskip("xgboost").XGBClassifier(n_jobs=1),
    "xgboost of numbers": lambda: pytest.importorskip("xgboost").XGBRegressor(n_jobs=1),
    "catboost": lambda: pytest.importorskip("catboost").CatBoostClassifier(**CATBOOST),
}


def table(n_rows, n_columns=20, seed=0):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(n_rows, n_columns))
    return X, X[:, 0] + X[:, 1] * X[:, 2] + rng.normal(size=n_rows)


def texts(n_rows):
    rng = np.random.default_rng(0)
    words = rng.zipf(1.15, size=(n_rows, 20)) % 20_000
    X = np.array([" ".join(f"w{word}" for word in row) for row in words], dtype=object)
    return X, ((words < 10).sum(axis=1) + 2 * rng.normal(size=n_rows) > 7) * 1


def certificate(model, X, y, **options):
    if is_regressor(model):
        return CertifiedRegressor(FrozenEstimator(model), **options).fit(X, y).certificate_
    return certify(model, X, y, "holdout", **options)


def only_new_rows_certify(model, X, y, whole_table=True, second_split=True):
    rows = np.arange(len(y))
    train, test = train_test_split(rows, test_size=0.2, random_state=0)
    model.fit(X[train], y[train])
    seen = [train]
    if whole_table:
        seen.append(rows)
    if second_split:
        seen.append(train_test_split(rows, test_size=0.2, random_state=1)[1])
    for given in seen:
        with pytest.raises(ValueError, match=SEEN):
            certificate(model, X[given], y[given])
    assert certificate(model, X[test], y[test]).n_samples == len(test)


@pytest.mark.parametrize("n_classes", [2, 3])
@pytest.mark.parametrize("name", TREES)
def test_trees_are_not_certified_on_their_rows_nor_after_a_second_split(name, n_classes):
    model, (X, y) = TREES[name](), table(2000)
    if not is_regressor(model):
        y = y.argsort().argsort() * n_classes // len(y)
    only_new_rows_certify(model, X, y)


@pytest.mark.parametrize(
    ("package", "kind", "options"),
    [
        ("xgboost", "XGBRFClassifier", {"n_estimators": 70}),
        ("xgboost", "XGBClassifier", {"scale_pos_weight": 2.5}),
        ("xgboost", "XGBClassifier", {"booster": "dart", "n_estimators": 20}),
        ("xgboost", "XGBClassifier", {"tree_method": "exact", "gamma": 1}),
        ("catboost", "CatBoostClassifier", CATBOOST | {"grow_policy": "Lossguide"}),
        ("catboost", "CatBoostClassifier", CATBOOST | {"auto_class_weights": "Balanced"}),
        ("catboost", "CatBoostRegressor", CATBOOST),
    ],
)
def test_other_settings_of_a_booster(package, kind, options):
    model, (X, y) = getattr(pytest.importorskip(package), kind)(**options), table(1000)
    only_new_rows_certify(model, X, y if is_regressor(model) else y > 0.5, second_split=False)


def test_a_booster_that_gives_no_record_still_certifies():
    X, y = table(600)
    model = pytest.importorskip("catboost").CatBoostClassifier(grow_policy="Lossguide", **CATBOOST)
    y = np.digitize(y, [-1, 1])
    assert certify(model.fit(X[:300], y[:300]), X[300:], y[300:], "holdout").n_samples == 300


def test_tf_idf_knows_its_texts_in_a_column_of_a_table_too():
    X, y = texts(2000)
    only_new_rows_certify(make_pipeline(TfidfVectorizer(), LogisticRegression(C=10)), X, y)
    encoder = make_column_transformer((TfidfVectorizer(), 0), remainder="passthrough")
    X = np.column_stack([X, np.random.default_rng(0).normal(size=len(y))])
    only_new_rows_certify(make_pipeline(encoder, LogisticRegression()), X, y)


@pytest.mark.parametrize("model", [MultinomialNB(), BernoulliNB()], ids=str)
def test_naive_bayes_knows_its_texts(model):
    only_new_rows_certify(make_pipeline(CountVectorizer(), model), *texts(2000), second_split=False)


@pytest.mark.parametrize("weight", [1, 0.001])
def test_rare_words_and_small_weights_are_no_sign(weight):
    rng = np.random.default_rng(0)
    y, X = rng.random(2000) < 0.1, rng.poisson(0.01, size=(2000, 2000))
    X[:, 0] += y * rng.poisson(2, size=2000)
    model = MultinomialNB(alpha=weight, fit_prior=False)
    model.fit(X[:1000], y[:1000], sample_weight=[weight] * 1000)
    assert certify(model, sparse.csr_matrix(X[1000:]), y[1000:], "holdout").n_samples == 1000


@pytest.mark.parametrize(
    "model",
    [
        LogisticRegression(),
        LogisticRegression(class_weight="balanced"),
        LinearSVC(),
        Ridge(),
        VotingClassifier([("line", LogisticRegression())]),
        OneVsRestClassifier(LogisticRegression()),
        RFE(LogisticRegression(), step=25),
        Lasso(0.01),
        GaussianNB(),
        LinearDiscriminantAnalysis(),
    ],
    ids=str,
)
def test_a_linear_model_is_not_certified_on_its_rows(model):
    X, y = table(500, n_columns=100)
    y = y if is_regressor(model) else np.where(y > 0.5, "yes", "no")
    only_new_rows_certify(model, X, y, whole_table=False, second_split=False)


def test_a_split_by_a_category_is_no_sign_for_a_scaler():
    X, y = table(2000, n_columns=3)
    regions = np.random.default_rng(1).integers(20, size=2000)
    X = np.column_stack([X, np.eye(20)[regions]])
    X, X_new, y, y_new = train_test_split(X, y > 0, stratify=regions, random_state=0)
    model = make_pipeline(StandardScaler(), LogisticRegression()).fit(X, y)
    assert certify(model, X_new, y_new, "holdout").n_samples == 500


def test_a_scaler_shows_that_most_of_a_table_was_learnt():
    X, y = table(1000, n_columns=40)
    model = make_pipeline(StandardScaler(), Perceptron()).fit(X[:800], y[:800] > 0)
    with pytest.raises(Refusal, match="what its StandardScaler keeps"):
        certify(model, X, y > 0, "holdout")


def test_a_split_by_class_is_no_sign_though_the_leaves_are_classes():
    rng = np.random.default_rng(0)
    y = np.repeat(np.arange(40), 50)
    X = rng.normal(size=(40, 8))[y] + 0.35 * rng.normal(size=(len(y), 8))
    train, test = train_test_split(np.arange(len(y)), test_size=0.5, stratify=y, random_state=0)
    model = DecisionTreeClassifier(max_leaf_nodes=40, random_state=0).fit(X[train], y[train])
    assert certify(model, X[test], y[test], "holdout").n_samples == 1000


def test_new_rows_are_hardly_ever_refused():
    for seed in range(40):
        X, y = table(600, n_columns=3 + seed % 5, seed=seed)
        model = RandomForestClassifier(5, random_state=0).fit(X[:300], y[:300] > 0)
        assert certify(model, X[300:], y[300:] > 0, "holdout").n_samples == 300


def test_weights_are_not_taken_for_a_small_number_of_rows():
    xgboost, (X, y) = pytest.importorskip("xgboost"), table(3000)
    model = xgboost.XGBClassifier(n_jobs=1).fit(X[:2000], y[:2000] > 0, sample_weight=[0.07] * 2000)
    assert certify(model, X[2000:], y[2000:] > 0, "holdout").n_samples == 1000


def test_a_second_run_of_one_design_needs_the_users_word():
    X, y = table(1000)
    rng = np.random.default_rng(1)
    model = HistGradientBoostingClassifier(max_iter=20).fit(X, y > 0)
    again = X[:800], X[:800, 0] + X[:800, 1] * X[:800, 2] + rng.normal(size=800) > 0
    with pytest.raises(Refusal, match="the same design"):
        certify(model, *again, "holdout")
    assert certify(model, *again, "holdout", assume=["unseen"]).risk_bound > 0.25


def test_a_certified_forest_knows_its_rows_after_rounding():
    X, y = table(2700, n_columns=8)
    forest = RandomForestClassifier(30, random_state=0)
    model = CertifiedClassifier(forest, method="holdout").fit(X[:2000], y[:2000] > 0)
    with pytest.raises(ValueError, match=SEEN):
        check(model, X.round(3), y > 0)
    assert check(model, X[2000:].round(3), y[2000:] > 0).certificate.n_samples == 700


@pytest.mark.parametrize("container", [list, pd.Series, lambda rows: np.array(rows, dtype=str)])
def test_a_certified_model_knows_its_texts_in_any_container(container):
    X, y = texts(1000)
    pipeline = make_pipeline(CountVectorizer(), Perceptron())
    model = CertifiedClassifier(pipeline).fit(list(X[:600]), y[:600])
    assert verify(model, container(X[:600]), y[:600]).confirmed
    assert check(model, container(X[600:]), y[600:]).certificate.n_samples == 400
    with pytest.raises(ValueError, match=SEEN):
        check(model, container(X[:600]), y[:600])


@pytest.mark.parametrize("seed", range(3))
def test_a_forest_knows_its_rows_of_the_class_that_was_not_oversampled(seed):
    X, score = table(2000, seed=seed)
    y, rng = score > 1.5, np.random.default_rng(0)
    rare = np.flatnonzero(y[:1500])
    made = np.mean(X[rng.choice(rare, (2, 1000))], axis=0)
    model = TREES["forest"]().fit(np.r_[X[:1500], made], np.r_[y[:1500], [True] * 1000])
    with pytest.raises(ValueError, match=SEEN):
        certify(model, X, y, method="holdout")
    assert certify(model, X[1500:], y[1500:], method="holdout").n_samples == 500


class SMOTE(BaseEstimator):
    """As imbalanced-learn's, it keeps the rare rows."""

    def fit(self, X, y):
        self.nn_k_ = NearestNeighbors().fit(X[y])
        return self

    def transform(self, X):
        return X


def test_a_step_that_oversamples_knows_its_rows():
    X, score = table(2000)
    y, net = score > 1.5, MLPClassifier(8, max_iter=50, tol=1, random_state=0)
    model = make_pipeline(SMOTE(), net).fit(X[:1500], y[:1500])
    with pytest.raises(ValueError, match=SEEN):
        certify(model, X, y, method="holdout")
    assert certify(model, X[1500:], y[1500:], method="holdout").n_samples == 500
