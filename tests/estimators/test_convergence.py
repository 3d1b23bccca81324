"""A model that says that it converged is right, and one that is right says so."""

import itertools

import numpy as np
import pytest
from estimators import primal
from estimators.exact_twin import ExactTwin
from numpy.testing import assert_allclose
from scipy.optimize import linprog
from sklearn.base import clone
from sklearn.datasets import load_breast_cancer
from sklearn.ensemble import AdaBoostClassifier
from sklearn.exceptions import ConvergenceWarning
from sklearn.preprocessing import scale

from pytsvm import SVC, SVR, LeastSquaresTwinSVC, NuSVC, TwinSVC

pytestmark = pytest.mark.filterwarnings("ignore:A twin plane collapsed")


def awkward_rows(n, is_scaled):
    """Overlapping classes, with one column in large units and one that is seldom set."""
    generator = np.random.RandomState(0)
    y = generator.uniform(size=n) < 0.4
    X = generator.normal(size=(n, 5)) + 0.7 * y[:, None]
    X = np.c_[X * [1, 1, 3, 10, 2000] + [0, 0, 5, 30, 5000], y & (generator.uniform(size=n) < 0.1)]
    return scale(X) if is_scaled else X, y


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
@pytest.mark.parametrize("is_scaled", [True, False], ids=["scaled", "unscaled"])
@pytest.mark.parametrize("penalty", ["rkhs", "coef"])
@pytest.mark.parametrize("kernel", ["rbf", "linear"])
def test_twin_models_predict_as_the_optimum_over_the_grid(kernel, penalty, is_scaled):
    X, y = awkward_rows(460, is_scaled)
    form = {"kernel": kernel, "penalty": penalty, "gamma": 1 / X.var(axis=0).sum()}
    exact = ExactTwin(X[:60], y[:60], X[60:], **form)
    grid = itertools.product([TwinSVC, LeastSquaresTwinSVC], [1e-7, 1e-3, 1, 1e3], [1e-7, 0.1, 1e3])
    models = [family(C1=C, ridge=ridge, **form).fit(X[:60], y[:60]) for family, C, ridge in grid]
    converged = [model for model in models if model.converged_]
    assert len(converged) >= 21
    assert [model for model in converged if exact.disagreement(model) > 0.01] == []


def test_a_twin_model_that_runs_out_of_steps_on_flat_planes_says_so():
    X, y = awkward_rows(600, is_scaled=True)
    model = LeastSquaresTwinSVC(C1=1e-6, cache_size=0.01)
    enough = model.fit(X, y).n_iter_.min()
    with pytest.warns(ConvergenceWarning, match="max_iter"):
        model.set_params(max_iter=enough // 2).fit(X, y)
    assert not model.converged_
    assert model.kkt_violation_ > model.tol


def test_a_nu_that_leaves_no_margin_does_not_converge():
    X, y = awkward_rows(300, is_scaled=True)
    with pytest.warns(ConvergenceWarning, match="too narrow a margin"):
        assert not NuSVC(nu=0.05, kernel="linear").fit(X, y).converged_


@pytest.mark.parametrize(("seed", "n_features"), [(24, 1), (0, 1), (1, 2), (2, 4)])
def test_nu_svc_converges_just_where_a_margin_exists(seed, n_features):
    X, y = np.random.RandomState(seed).normal(size=(40, n_features)) / 100, np.arange(40) % 2
    # The largest nu at which multipliers can cancel to w = 0.
    signed = np.c_[X, np.ones(40)].T * (2 * y - 1)
    least = -linprog(-np.ones(40), A_eq=signed, b_eq=np.zeros(len(signed)), bounds=(0, 1)).fun / 40
    assert NuSVC(nu=(1 + least) / 2, kernel="linear").fit(X, y).converged_
    for nu in least / 2, 0.97 * least:
        with pytest.warns(ConvergenceWarning, match="too narrow a margin"):
            assert not NuSVC(nu=nu, kernel="linear").fit(X, y).converged_


@pytest.mark.parametrize("kernel", ["linear", "poly"])
@pytest.mark.parametrize("model", [SVR(), SVC(), SVC(probability=True)], ids=repr)
def test_an_infinite_cost_that_no_plane_meets_ends_soon(model, kernel):
    generator = np.random.RandomState(0)
    X, y = generator.normal(size=(100, 2)), generator.randint(3, size=100)
    with pytest.warns(ConvergenceWarning, match="C is infinite"):
        model = clone(model).set_params(C=np.inf, kernel=kernel).fit(X, y)
    assert not model.converged_
    assert np.max(model.n_iter_) < 1_000_000


def test_an_infinite_cost_that_takes_many_steps_is_still_met():
    generator = np.random.RandomState(0)
    X, y = generator.normal(size=(100, 2)), generator.randint(2, size=100)
    model = SVC(C=np.inf, gamma=1.0).fit(X, y)
    assert model.n_iter_ > 400_000
    assert (model.decision_function(X) * (2 * y - 1)).min() > 0.99


def test_the_linear_kernel_under_the_weights_of_boosting():
    X, y = load_breast_cancer(return_X_y=True)
    boosted = AdaBoostClassifier(SVC(kernel="linear"), n_estimators=5, random_state=0)
    models = boosted.fit(scale(X), y).estimators_
    assert all(model.converged_ for model in models)
    assert max(model.n_iter_[0] for model in models) < 100


@pytest.mark.parametrize("seed", range(6))
def test_small_uneven_weights_that_leave_few_rows_on_the_margin(seed):
    X, y = awkward_rows(300, is_scaled=True)
    weights = np.random.RandomState(seed).lognormal(0, 1.5, 300)
    weights /= np.where(y, weights[y].sum(), weights[~y].sum()) * 10.0 ** (seed % 3)
    model = SVC(kernel="linear").fit(X, y, weights)
    assert model.converged_
    assert_allclose(model.coef_[0], primal.svm_plane(X, 2.0 * y - 1, 1, weights)[:-1], atol=2e-3)


def test_a_large_C_on_unscaled_rows_is_judged_by_the_weights():
    X, y = awkward_rows(600, is_scaled=False)
    model = SVC(kernel="linear", C=1e7).fit(X, y)
    assert model.converged_
    # So large a C leaves the hinge alone, whose minimum does not depend on the columns' units.
    best = primal.with_ones(scale(X)) @ primal.svm_plane(scale(X), 2.0 * y - 1, 1e4, np.ones(600))
    losses = [np.maximum(0, 1 - (2 * y - 1) * g).sum() for g in (model.decision_function(X), best)]
    assert losses[0] == pytest.approx(losses[1], rel=1e-4)


@pytest.mark.parametrize("family", [TwinSVC, LeastSquaresTwinSVC])
@pytest.mark.parametrize("penalty", ["rkhs", "coef"])
def test_a_tiny_ridge_on_unscaled_rows_is_judged_by_the_weights(family, penalty):
    X, y = awkward_rows(900, is_scaled=False)
    X[:, 4] = 1000 * np.exp(X[:, 4] / 2000 - 2)
    model = family(kernel="linear", penalty=penalty, ridge=1e-7).fit(X[:500], y[:500])
    assert model.converged_
    assert ExactTwin(X[:500], y[:500], X[500:], "linear", penalty, 0).disagreement(model) <= 0.005


def test_a_convergence_warning_names_its_parameter_as_data():
    X, y = np.arange(40.0).reshape(20, 2), np.arange(20) % 2
    with pytest.warns(ConvergenceWarning, match=r"early \(max_iter=2\)") as caught:
        SVC(max_iter=2).fit(X, y)
    (caution,) = caught[0].message.args
    assert "early (<max_iter is 2>)" in caution.spelled(lambda o: f"<{o.parameter} is {o.value}>")
