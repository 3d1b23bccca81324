"""Each of the package's models is certified by the methods that take it."""

import numpy as np
import pytest
from certificates.samples import METHODS, blobs
from scipy import sparse
from sklearn.datasets import load_breast_cancer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from pytsvm import (
    SVC,
    CertifiedClassifier,
    LeastSquaresTwinSVC,
    NonSymmetricSVC,
    TwinSVC,
    _core,
    read_data,
)

ALL_BUT_SUPPORT_COUNT = [method for method in METHODS if method != "support-count"]


@pytest.mark.filterwarnings("ignore:.*plane collapsed")
@pytest.mark.parametrize("method", ALL_BUT_SUPPORT_COUNT)
@pytest.mark.parametrize(
    ("estimator", "container"),
    [
        (NonSymmetricSVC(), np.asarray),
        (SVC(kernel="linear"), sparse.csr_matrix),
        (TwinSVC(kernel="linear"), np.asarray),
        (TwinSVC(kernel="linear"), sparse.csr_matrix),
        (TwinSVC(rank=20), np.asarray),
        (LeastSquaresTwinSVC(rank=20), sparse.csr_matrix),
    ],
    ids=lambda value: getattr(value, "__name__", str(value)),
)
def test_the_bound_is_useful_and_above_the_error_on_new_rows(estimator, container, method):
    (X, y), (new, labels) = blobs(400), blobs(4000, seed=1)
    model = CertifiedClassifier(estimator, method=method, param_grid="auto")
    model.fit(container(X), y, X_unlabeled=container(blobs(400, seed=2)[0]))
    assert type(model.estimator_) is type(estimator)
    assert 1 - model.score(container(new), labels) < model.certificate_.risk_bound < 0.5


def test_support_count_refuses_a_moved_boundary():
    with pytest.raises(ValueError, match=r"NonSymmetricSVC.*holdout"):
        CertifiedClassifier(NonSymmetricSVC(), method="support-count").fit(*blobs())


def check_gibbs_bound_beats_a_coin(kind, method, X, y):
    pipeline = make_pipeline(StandardScaler(), kind())
    model = CertifiedClassifier(pipeline, method=method, param_grid="auto").fit(X, y)
    assert model.certificate_.gibbs_bound < 0.5


@pytest.mark.parametrize("method", ["pac-bayes", "prior-pac-bayes"])
@pytest.mark.parametrize("kind", [SVC, TwinSVC])
def test_gibbs_bound_on_breast_cancer(kind, method):
    check_gibbs_bound_beats_a_coin(kind, method, *load_breast_cancer(return_X_y=True))


@pytest.mark.parametrize("method", ["pac-bayes", "prior-pac-bayes"])
@pytest.mark.parametrize("kind", [SVC, TwinSVC])
def test_gibbs_bound_on_diabetes(kind, method, data_dir):
    check_gibbs_bound_beats_a_coin(kind, method, *read_data(data_dir / "formats" / "diabetes.csv"))


@pytest.fixture
def solver_calls(monkeypatch):
    """How many planes each call of the solver is given."""
    calls, solve_planes = [], _core.solve_planes

    def record(*arguments):
        calls.append(len(arguments[4]))
        return solve_planes(*arguments)

    monkeypatch.setattr(_core, "solve_planes", record)
    return calls


@pytest.mark.parametrize(
    ("method", "expected"),
    # A hold-out also fits the chosen candidate on five folds, to look for its weak spots.
    [("pac-bayes", [3] * 5), ("holdout", [3] * 25 + [1] * 6)],
)
def test_candidates_that_share_a_kernel_are_solved_together(solver_calls, method, expected):
    CertifiedClassifier(SVC(), method=method, param_grid="auto").fit(*blobs())
    assert solver_calls == expected


def test_a_round_of_pick_to_learn_starts_from_the_last():
    X, y = blobs(1000, gap=1.5)
    model = CertifiedClassifier(SVC(), method="pick-to-learn").fit(X, y)
    rows = model.training_indices_
    cold = SVC(gamma=model.estimator_.gamma).fit(X[rows], y[rows])
    assert model.estimator_.n_iter_[0] < 0.7 * cold.n_iter_[0]
