"""SVR, NuSVR, NuSVC and OneClassSVM against their primal problems and against scikit-learn."""

import pickle

import numpy as np
import pandas as pd
import pytest
import scipy.sparse as sp
import sklearn.svm
from estimators import primal
from estimators.samples import each_of_family, output, problem_for, row_weights
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.exceptions import FitFailedWarning
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from pytsvm import SVR, NuSVC, NuSVR, OneClassSVM, WarmGridSearchCV, _core, load, save

ATTRIBUTES = ["support_", "n_support_", "dual_coef_", "intercept_", "support_vectors_"]


def dense(value):
    return value.toarray() if sp.issparse(value) else value


def linear_function(A, B):
    return A @ B.T


def solve_primal(model, features, y, weights):
    """Each loss is a slack above some constraints on (w, b, t), where t is a tube or a margin."""
    n, d = features.shape
    rows, ones = primal.with_ones(features), np.ones((n, 1))
    name, costs = type(model).__name__, getattr(model, "C", 1) * weights
    if name == "SVR":
        sides = [(sign * rows, 0 * ones, sign * y + model.epsilon) for sign in (1, -1)]
        price = 0
    elif name == "NuSVR":
        sides, price = [(sign * rows, -ones, sign * y) for sign in (1, -1)], model.nu * costs.sum()
    elif name == "NuSVC":
        sides = [(-(2 * y[:, None] - 1) * rows, ones, np.zeros(n))]
        price = -model.nu * costs.sum()
    else:
        sides, price = [(-rows, 0 * ones, np.zeros(n))], 0
    bias_price = model.nu * costs.sum() if name == "OneClassSVM" else 0
    sides.append((0 * rows, 0 * ones, np.zeros(n)))
    A = np.block([[plane, tube, -np.eye(n)] for plane, tube, _ in sides])
    P = np.diag(np.r_[np.ones(d), 0, price == 0, np.zeros(n)])
    q = np.r_[np.zeros(d), bias_price, price, costs]
    x = primal.minimise(P, q, A, np.concatenate([limit for *_, limit in sides]))[0]
    return rows @ x[: d + 1] / (x[d + 1] if name == "NuSVC" else 1)


@each_of_family
@pytest.mark.parametrize("kernel", ["rbf", "linear", "poly"])
def test_it_solves_its_primal_problem(Model, kernel):
    (X, y), weights = problem_for(Model), row_weights(60)
    model = Model(kernel=kernel, gamma=0.5, coef0=1, degree=2, tol=1e-6).fit(X, y, weights)
    features = primal.explicit_features(primal.gram(X, X, kernel, degree=2, coef0=1))
    assert_allclose(output(model, X), solve_primal(model, features, y, weights), atol=1e-3)
    assert model.converged_


@each_of_family
@pytest.mark.parametrize(
    ("kernel", "storage"),
    [
        *((kernel, np.asarray) for kernel in ("rbf", "linear", "poly", "sigmoid", linear_function)),
        ("rbf", sp.csr_matrix),
        ("linear", sp.csr_matrix),
        ("precomputed", lambda X: primal.gram(X, X)),
    ],
)
def test_it_equals_scikit_learn(Model, kernel, storage):
    (X, y), weights = problem_for(Model, 90, n_classes=3), row_weights(90)
    X, parameters = storage(X), {"kernel": kernel, "tol": 1e-6, "gamma": 0.05, "coef0": 0.1}
    if kernel == "sigmoid":
        # Here the problem is convex, so that there is only one optimum to find.
        parameters |= {"gamma": 0.02, "coef0": -1.5}
    ours = Model(**parameters).fit(X, y, weights)
    theirs = getattr(sklearn.svm, Model.__name__)(**parameters).fit(X, y, weights)
    assert_allclose(output(ours, X), output(theirs, X), atol=1e-3)
    names = [*ATTRIBUTES, "fit_status_", "shape_fit_", "coef_", "offset_", "class_weight_"]
    for name in names:
        assert hasattr(ours, name) == hasattr(theirs, name), name
        if hasattr(ours, name):
            found, expected = getattr(ours, name), getattr(theirs, name)
            if name == "n_support_" and Model is not NuSVC:
                expected = [len(theirs.support_)]  # scikit-learn 1.6 miscounts on sparse rows
            assert sp.issparse(found) == sp.issparse(expected), name
            assert_allclose(dense(found), dense(expected), atol=1e-2, rtol=1e-2, err_msg=name)
    assert np.shape(ours.n_iter_) == np.shape(theirs.n_iter_)


@each_of_family
def test_same_parameters_and_methods(Model):
    theirs = getattr(sklearn.svm, Model.__name__)()
    expected = theirs.get_params() | {"n_threads": None}
    assert Model().get_params() == expected | ({"probability": False} if Model is NuSVC else {})
    methods = [name for name in dir(theirs) if callable(getattr(theirs, name, None))]
    assert [name for name in methods if name[0] != "_" and not hasattr(Model(), name)] == []


@pytest.mark.parametrize("Model", [SVR, NuSVR, OneClassSVM])
def test_many_rows_in_single_precision(Model):
    X, y = problem_for(Model, 700)
    ours, theirs = Model().fit(X, y), getattr(sklearn.svm, Model.__name__)(tol=1e-5).fit(X, y)
    assert_allclose(output(ours, X), output(theirs, X), atol=1e-2)


def test_the_one_class_outputs_agree():
    X, _ = problem_for(OneClassSVM, 200)
    model = OneClassSVM(nu=0.2, tol=1e-6)
    labels, scores = model.fit_predict(X), model.decision_function(X)
    assert_array_equal(labels, np.where(scores >= 0, 1, -1))
    assert_allclose(model.score_samples(X) - model.offset_, scores, atol=1e-12)
    assert np.mean(scores < -1e-6) <= 0.2 <= len(model.support_) / 200
    # A row exactly on the boundary counts as inside, unless a state says otherwise.
    same = np.zeros((4, 2))
    assert_array_equal(model.set_params(kernel="linear").fit(same).decision_function(same), 0)
    assert_array_equal(model.predict(same), 1)
    model._set_state(model._get_state() | {"earlier_wins_boundary": True})
    assert_array_equal(pickle.loads(pickle.dumps(model)).predict(same), -1)


def test_class_weights_act_as_row_weights():
    X, y = problem_for(NuSVC, 90, n_classes=3)
    y = np.minimum(y, 1)
    by_class = NuSVC(nu=0.87, class_weight="balanced", tol=1e-7).fit(X, y)
    by_row = sklearn.svm.NuSVC(nu=0.87, tol=1e-7).fit(X, y, by_class.class_weight_[y])
    assert_allclose(by_class.decision_function(X), by_row.decision_function(X), atol=1e-4)


@each_of_family
@pytest.mark.parametrize("kernel", ["rbf", "linear", "precomputed"])
@pytest.mark.parametrize("storage", [sp.csr_matrix, lambda X: pd.DataFrame(X).add_prefix("x")])
def test_files_and_pickles_restore_everything(Model, kernel, storage, tmp_path):
    X, y = problem_for(Model, n_classes=3)
    X = primal.gram(X, X) if kernel == "precomputed" else storage(X)
    model = Model(kernel=kernel).fit(X, y)
    save(model, tmp_path / "model")
    assert b"pytsvm.estimators" not in pickle.dumps(model)
    for copy in load(tmp_path / "model"), pickle.loads(pickle.dumps(model)):
        assert_array_equal(output(copy, X), output(model, X))
        assert_array_equal(copy.predict(X), model.predict(X))
        assert set(vars(copy)) == set(vars(model)) - {"_warm_start"}
        for name in (name for name in vars(model) if name.endswith("_")):
            assert_array_equal(dense(getattr(copy, name)), dense(getattr(model, name)))


@pytest.mark.parametrize("Model", [SVR, OneClassSVM])
def test_every_missing_entry_is_refused(Model):
    state = Model().fit(*problem_for(Model))._get_state()
    for key in state:
        with pytest.raises(ValueError, match="inconsistent"):
            Model()._set_state({name: value for name, value in state.items() if name != key})


def mean_score(model, X, y=None):
    return model.decision_function(X).mean()


@pytest.mark.parametrize(
    ("Model", "grid", "scoring"),
    [
        (SVR, {"C": [0.3, 3], "epsilon": [0, 0.2]}, None),
        (NuSVR, {"C": [0.3, 3], "nu": [0.2, 0.7]}, "neg_mean_absolute_error"),
        (NuSVC, {"nu": [0.4, 0.5, 0.6, 0.7]}, "roc_auc"),
        (OneClassSVM, {"nu": [0.1, 0.2, 0.3, 0.4]}, mean_score),
    ],
)
def test_a_search_shares_work_and_gives_the_same_scores(Model, grid, scoring, monkeypatch):
    X, y = problem_for(Model)
    pipeline = make_pipeline(StandardScaler(), Model(tol=1e-7))
    prefix = f"{Model.__name__.lower()}__"
    grid = {prefix + name: values for name, values in grid.items()}
    options = {"scoring": scoring, "cv": 3, "return_train_score": True, "error_score": "raise"}
    plain = GridSearchCV(pipeline, grid, **options).fit(X, y)
    calls, solve = [], _core.solve_planes
    monkeypatch.setattr(_core, "solve_planes", lambda *given: calls.append(1) or solve(*given))
    warm = WarmGridSearchCV(pipeline, grid, **options).fit(X, y)
    assert len(calls) == 3 + 1
    for key in "mean_test_score", "mean_train_score":
        assert_allclose(warm.cv_results_[key], plain.cv_results_[key], atol=1e-4)
    assert_array_equal(warm.predict(X), plain.predict(X))


def test_a_search_weighs_a_regressors_rows():
    (X, y), weights = problem_for(SVR), row_weights(60)
    plain, warm = (
        Search(SVR(tol=1e-7), {"C": [0.3, 3]}, cv=2).fit(X, y, sample_weight=weights).cv_results_
        for Search in (GridSearchCV, WarmGridSearchCV)
    )
    assert_allclose(warm["mean_test_score"], plain["mean_test_score"], atol=1e-4)


def test_an_infeasible_nu_fails_alone_in_a_search():
    X, y = problem_for(NuSVC, 90, n_classes=3)
    with (
        pytest.warns(UserWarning, match="non-finite"),
        pytest.warns(FitFailedWarning, match="nu is infeasible"),
    ):
        search = WarmGridSearchCV(NuSVC(), {"nu": [0.5, 0.9]}, cv=2).fit(X, np.minimum(y, 1))
    assert np.isnan(search.cv_results_["mean_test_score"]).tolist() == [False, True]


def test_a_subclass_with_its_own_predict_is_scored_by_it():
    class Doubled(SVR):
        def predict(self, X):
            return 2 * super().predict(X)

    X, y = problem_for(SVR)
    plain, warm = (
        Search(Doubled(), {"C": [1]}, cv=2).fit(X, y).best_score_
        for Search in (GridSearchCV, WarmGridSearchCV)
    )
    assert warm == pytest.approx(plain)
