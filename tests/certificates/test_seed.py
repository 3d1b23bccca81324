"""The default seed comes from the content of the data, and from nothing else."""

import numpy as np
import pandas as pd
import pytest
from certificates.samples import Cells, blobs
from scipy import sparse, stats
from sklearn.dummy import DummyClassifier
from sklearn.linear_model import Ridge

from pytsvm import SVC, CertifiedClassifier, CertifiedRegressor, certify
from pytsvm.certificates._split import Split

pytestmark = pytest.mark.filterwarnings("ignore:.*predicts one class")

X, y = blobs(100)
X = np.round(np.where(X > 0, X, 0) * 64) / 64  # exact in single precision


def split_of(X, y, **keywords):
    model = CertifiedClassifier(DummyClassifier(), method="holdout").fit(X, y, **keywords)
    return sorted(model.prior_indices_)


def with_repeated_entries(X):
    """Each entry is stored as two halves, and the columns run backwards."""
    rows, columns = np.nonzero(X[:, ::-1])
    columns = X.shape[1] - 1 - columns
    offsets = 2 * np.r_[0, np.count_nonzero(X, axis=1).cumsum()]
    return sparse.csr_matrix((np.repeat(X[rows, columns] / 2, 2), columns.repeat(2), offsets))


@pytest.mark.parametrize(
    "store",
    [
        np.float32,
        np.asfortranarray,
        np.ndarray.tolist,
        lambda X: np.where(X == 0, -0.0, X),
        sparse.csc_matrix,
        with_repeated_entries,
        lambda X: pd.DataFrame(X, index=range(100, 0, -1), columns=list("abc")),
        lambda X: pd.DataFrame(X).astype("Float64"),
        lambda X: pytest.importorskip("polars").DataFrame(X),
    ],
)
def test_the_split_is_the_same_however_the_rows_are_stored(store):
    assert split_of(store(X), y) == split_of(X, y)


def test_the_split_is_the_same_however_texts_labels_and_groups_are_written():
    frame = pd.DataFrame({"size": X[:, 0], "kind": np.where(X[:, 1] > 1, "big", None)})
    expected = split_of(frame, y)
    for kind in ("category", "string", object):
        assert split_of(frame.astype({"kind": kind}), y) == expected
    for labels in (y == 1, 1.0 * y, np.array(["well", "sick"])[y]):
        assert split_of(frame, labels) == expected
    groups = np.arange(100) // 3
    for names in (groups.astype(str), -groups):
        assert split_of(X, y, groups=names) == split_of(X, y, groups=groups)


def test_any_change_of_the_data_gives_another_split():
    moved, relabelled, groups = X.copy(), y.copy(), np.arange(100) // 2
    moved[99, 2] += 1e-9
    relabelled[99] ^= 1
    splits = [split_of(*data) for data in [(X, y), (moved, y), (X, relabelled), (X[::-1], y[::-1])]]
    splits += [split_of(X, y, groups=groups), split_of(X, y, groups=np.r_[groups[:-1], 0])]
    assert len(set(map(tuple, splits))) == 6
    first, second = (CertifiedRegressor(Ridge()).fit(X, X[:, 0] + shift) for shift in (0, 1))
    assert first.certificate_.record.seed != second.certificate_.record.seed


def test_sorted_rows_are_certified_as_often_as_delta_says():
    """With the rows sorted by whether they are wrong, one fixed split can be unlucky for all."""
    rate, n, delta = 0.3, 60, 0.2

    def sample(seed):
        rng = np.random.default_rng(seed)
        return np.c_[np.zeros(n), rng.random(n)], np.sort(rng.random(n) < rate)

    def n_wrong(random_state, n_samples):
        model = CertifiedClassifier(Cells(), method="holdout", delta=delta)
        model.set_params(random_state=random_state)
        fits = (model.fit(*sample(seed)) for seed in range(n_samples))
        return sum(fit.certificate_.risk_bound < rate for fit in fits)

    unlucky = min(range(100), key=lambda seed: np.sum(Split.draw(n, 0.5, seed).certifying >= 42))
    assert n_wrong(unlucky, 30) > stats.binom.isf(0.001, 30, delta)
    assert n_wrong("auto", 100) <= stats.binom.isf(0.001, 100, delta)


@pytest.mark.parametrize("method", ["pac-bayes", "support-count"])
@pytest.mark.parametrize("kernel", ["linear", "rbf"])
def test_repeated_entries_of_a_sparse_matrix_count_as_their_sum(method, kernel):
    repeated, plain = with_repeated_entries(X), sparse.csr_matrix(X)
    model = SVC(kernel=kernel, gamma=0.3)
    certified = CertifiedClassifier(model, method=method)
    assert certified.fit(repeated, y).certificate_ == certified.fit(plain, y).certificate_
    first, second = (
        certify(model.fit(plain, y), rows, y, method, n_candidates=1) for rows in (repeated, plain)
    )
    assert first == second
    assert repeated.nnz == 2 * plain.nnz
