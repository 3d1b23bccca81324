"""A hold-out on just the rows to which a step outside the model was fitted."""

import numpy as np
import pytest
from scipy import sparse
from sklearn.decomposition import PCA
from sklearn.feature_extraction.text import CountVectorizer, TfidfVectorizer
from sklearn.linear_model import SGDClassifier
from sklearn.neural_network import MLPClassifier
from sklearn.preprocessing import MinMaxScaler, StandardScaler, scale

from pytsvm import certify, certify_predictions
from pytsvm.exceptions import Refusal

pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")


def table(n_rows=1500, n_columns=20, seed=0):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(n_rows, n_columns))
    return 50 + 10 * X, 1 * (X[:, 0] + rng.normal(size=n_rows) > 0)


def ways(model, X, y):
    return [
        lambda **options: certify(model, X, y, "holdout", **options),
        lambda **options: certify_predictions(y, model.predict(X), X=X, **options),
    ]


def only_new_rows_certify(step, model, X, y, sign):
    learnt, new = step.fit_transform(X[:500]), step.transform(X[500:])
    model.fit(learnt, y[:500])
    for way in ways(model, learnt, y[:500]):
        with pytest.raises(Refusal, match=sign):
            way()
    for way in ways(model, new, y[500:]):
        assert way().n_samples == len(y) - 500
    return certify(model, learnt, y[:500], "holdout", assume=["unseen"]), model.score(new, y[500:])


@pytest.mark.parametrize("dtype", [np.float64, np.float32])
@pytest.mark.parametrize("step", [StandardScaler(), PCA(whiten=True), MinMaxScaler()], ids=str)
def test_a_network_is_not_certified_on_its_scaled_rows(step, dtype):
    X, y = table()
    network = MLPClassifier(solver="lbfgs", max_iter=300, random_state=0)
    false, score = only_new_rows_certify(step, network, X.astype(dtype), y, "a scaler was fitted")
    assert false.risk_bound < 1 - score


@pytest.mark.parametrize(
    "step",
    [TfidfVectorizer(), TfidfVectorizer(min_df=3), CountVectorizer(max_features=600)],
    ids=str,
)
def test_nor_is_any_model_on_the_texts_that_gave_its_vocabulary(step):
    rng = np.random.default_rng(0)
    words = rng.zipf(1.15, size=(3000, 40)) % 20_000
    texts = [" ".join(f"w{word}" for word in row) for row in words]
    y = 1 * ((words < 10).sum(axis=1) + 3 * rng.normal(size=3000) > 15)
    model = SGDClassifier(random_state=0)
    false, score = only_new_rows_certify(step, model, texts, y, "a vocabulary was fitted")
    assert false.risk_bound < 1 - score


def passes(X, y, **options):
    return certify_predictions(y, np.roll(y, 1), X=X, **options).n_samples == len(y)


def test_a_part_of_a_scaled_table_passes():
    for seed in range(100):
        X, y = table(400, 2 + seed % 10, seed)
        assert passes(scale(X)[:200], y[:200])
        assert passes(MinMaxScaler().fit_transform(X)[:100], y[:100])


def test_a_grid_about_zero_and_subjects_that_were_scaled_by_themselves_pass():
    X, y = table(900, 3)
    steps = np.linspace(-1, 1, 30)
    grid = np.stack(np.meshgrid(steps, steps), axis=-1).reshape(-1, 2)
    assert passes(np.random.default_rng(0).permutation(grid), y)
    own = np.vstack([scale(part) for part in np.split(X, 90)])
    assert passes(own, y, groups=np.arange(900) // 10)


@pytest.mark.parametrize("rate", [0.5, 2, 5, 10, 30])
def test_sparse_rows_that_are_new_pass_however_many_use_each_column(rate):
    rng = np.random.default_rng(0)
    for _ in range(5):
        assert passes(
            sparse.csr_matrix(1.0 * (rng.random((300, 3000)) < rate / 300)), table(300)[1]
        )


def test_full_columns_and_those_of_a_design_pass_in_a_sparse_matrix():
    X, y = table(600, 25)
    stores = np.eye(40)[np.random.default_rng(0).permutation(600) % 40]
    for rows in (X, np.hstack([X[:, :3], stores])):
        assert passes(sparse.csr_matrix(rows), y)
