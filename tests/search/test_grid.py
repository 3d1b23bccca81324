"""WarmGridSearchCV gives what GridSearchCV gives."""

import warnings
from typing import ClassVar

import numpy as np
import pandas as pd
import pytest
import scipy.sparse as sp
from estimators.primal import gram
from estimators.samples import blobs, planes_may_collapse, row_weights
from numpy.testing import assert_allclose, assert_array_equal
from sklearn import config_context
from sklearn.base import clone
from sklearn.decomposition import PCA
from sklearn.exceptions import ConvergenceWarning, FitFailedWarning
from sklearn.feature_selection import SelectKBest
from sklearn.linear_model import LogisticRegression, RidgeClassifier
from sklearn.metrics import accuracy_score, hinge_loss, make_scorer
from sklearn.model_selection import GridSearchCV, GroupKFold, ParameterGrid
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks

from pytsvm import SVC, LeastSquaresTwinSVC, NonSymmetricSVC, TwinSVC, WarmGridSearchCV, _core
from pytsvm.search import _fold
from pytsvm.search._candidates import fit_candidates

pytestmark = planes_may_collapse

X, y = blobs(75, 4, apart=0.6)
TIGHT = {"tol": 1e-8}


def compare(estimator, grid, X=X, y=y, fit_params=None, n_jobs=None, **options):
    options = {"cv": 3, **options}
    warm = WarmGridSearchCV(estimator, grid, n_jobs=n_jobs, **options).fit(X, y, **fit_params or {})
    plain = GridSearchCV(estimator, grid, **options).fit(X, y, **fit_params or {})
    assert list(warm.cv_results_) == list(plain.cv_results_)
    for key, expected in plain.cv_results_.items():
        if key.endswith("_time"):
            assert warm.cv_results_[key].shape == expected.shape
        elif key.startswith("param"):
            assert list(map(str, warm.cv_results_[key])) == list(map(str, expected))
        else:
            assert_allclose(warm.cv_results_[key], expected, atol=1e-6, err_msg=key)
    fitted = [{name for name in vars(each) if name.endswith("_")} for each in (warm, plain)]
    assert fitted[0] == fitted[1]
    if plain.refit:
        assert warm.best_index_ == plain.best_index_
        assert_array_equal(warm.predict(X), plain.predict(X))
    return warm


def pipeline(classifier):
    return Pipeline([("scale", StandardScaler()), ("pick", SelectKBest(k=3)), ("svm", classifier)])


class CountingScaler(StandardScaler):
    fitted_sizes: ClassVar[list[int]] = []

    def fit(self, X, y=None):
        self.fitted_sizes.append(len(X))
        return super().fit(X, y)


class Contrary(SVC):
    def predict(self, X):
        return 1 - super().predict(X)


@pytest.mark.parametrize("n_classes", [2, 3])
@pytest.mark.parametrize(
    ("estimator", "grid"),
    [
        (SVC(**TIGHT), {"C": [0.3, 10], "gamma": ["scale", 1], "class_weight": [None, {"a": 3}]}),
        (NonSymmetricSVC(**TIGHT), {"rule": ["sqrt", "feng"], "kernel": ["linear", "poly", gram]}),
        (TwinSVC(**TIGHT), {"C1": [0.1, 1], "C2": [0.1, 1], "distance": ["raw", "perpendicular"]}),
        (TwinSVC(**TIGHT), [{"rank": [10, 20]}, {"penalty": ["coef"]}, {"multi_class": ["ovr"]}]),
        (LeastSquaresTwinSVC(**TIGHT), {"ridge": [0.1, 1], "kernel": ["linear", "rbf"]}),
        (LogisticRegression(), {"fit_intercept": [False, True]}),
    ],
)
def test_same_results(estimator, grid, n_classes):
    X, y = blobs(75, 4, n_classes, apart=0.6)
    compare(estimator, grid, X, np.array(list("cab"))[y], return_train_score=True)


@pytest.mark.parametrize(
    "options",
    [
        {"scoring": "roc_auc"},
        {"scoring": make_scorer(hinge_loss, response_method="decision_function")},
        {"scoring": ["f1", "accuracy"], "refit": "f1"},
        {"scoring": {"auc": "roc_auc"}, "refit": False},
        {"scoring": lambda model, X, y: len(model[-1].support_) + model.score(X, y)},
        {"scoring": lambda model, X, y: {"a": model.score(X, y), "b": 1}, "refit": "a"},
        {"refit": lambda results: 1},
    ],
)
def test_scoring_and_refit(options):
    compare(pipeline(SVC(**TIGHT)), {"svm__C": [0.3, 3], "pick__k": [1, 3]}, **options)


def test_pipelines_whose_steps_are_searched():
    frame = pd.DataFrame(X, columns=list("abcd"))
    grid = [
        {"pick": ["passthrough", PCA(2)], "svm__C": [0.3, 3]},
        {"svm": [TwinSVC(**TIGHT)], "svm__ridge": [0.1, 1]},
        {"svm": [LogisticRegression(), Contrary()]},
    ]
    search = compare(pipeline(SVC(**TIGHT)), grid, frame, pd.Series(y))
    assert search.feature_names_in_.tolist() == list("abcd")
    assert not hasattr(grid[1]["svm"][0], "classes_")


def test_other_kinds_of_rows():
    grid = {"C": [0.3, 3]}
    compare(SVC(**TIGHT), grid, sp.coo_matrix(X))
    compare(SVC(**TIGHT), grid, X.tolist(), y.tolist())
    compare(SVC(kernel="precomputed", **TIGHT), grid, gram(X, X))
    compare(Pipeline([("svm", SVC(kernel="precomputed", **TIGHT))]), {"svm__C": [1]}, gram(X, X))


def test_weights_and_groups():
    weights, groups = row_weights(len(y)), np.arange(len(y)) % 7
    fit_params = {"sample_weight": weights, "groups": groups}
    compare(TwinSVC(**TIGHT), {"C1": [0.1, 1]}, fit_params=fit_params, cv=GroupKFold(3))
    for name in "svm__sample_weight", "scale__sample_weight":
        compare(pipeline(SVC(**TIGHT)), {"svm__C": [0.3, 3]}, fit_params={name: weights})


def test_a_fold_that_lacks_a_class():
    labels = np.where(np.arange(len(y)) < 4, 2, y)
    compare(SVC(**TIGHT), {"C": [1, 3]}, y=labels, cv=[(np.arange(20, 75), np.arange(20))])


def test_workers_and_a_small_budget_change_nothing(monkeypatch):
    from joblib import parallel_config

    grid = {"C1": [0.1, 1], "gamma": [0.1, 0.3, 1]}
    with parallel_config(backend="threading"):
        compare(TwinSVC(**TIGHT), grid, n_jobs=4)
    monkeypatch.setattr(_fold, "_MOST_VALUES", 1)
    compare(TwinSVC(**TIGHT), grid)


def test_work_is_shared(monkeypatch):
    n_planes, solve_planes = [], _core.solve_planes

    def counting(*arguments):
        n_planes.append(len(arguments[4]))
        return solve_planes(*arguments)

    monkeypatch.setattr(_core, "solve_planes", counting)
    monkeypatch.setattr(CountingScaler, "fitted_sizes", [])
    values = [0.1, 0.3, 1]
    grid = {
        "svm__C1": values,
        "svm__C2": values,
        "svm__gamma": values,
        "scale__with_std": [True, False],
    }
    model = Pipeline([("scale", CountingScaler()), ("svm", TwinSVC())])
    WarmGridSearchCV(model, grid, cv=3, refit=False).fit(X, y)
    assert CountingScaler.fitted_sizes == [50] * (3 * 2)
    assert n_planes == [6] * (3 * 2 * 3)


@pytest.mark.parametrize(
    "grid",
    [
        {"svm__C": [1, -1]},
        {"svm__degree": [2, 5000], "svm__kernel": ["poly"]},
        {"pick__k": [2, -1]},
    ],
)
@pytest.mark.parametrize("options", [{}, {"scoring": ["accuracy", "f1"], "refit": "f1"}])
def test_failed_candidates(grid, options):
    with pytest.warns(FitFailedWarning, match="3 fits failed out of a total of 6"):
        compare(pipeline(SVC(**TIGHT)), grid, error_score=0, **options)
    with pytest.raises(ValueError, match=r"parameter|large|overflow"):
        WarmGridSearchCV(pipeline(SVC()), grid, error_score="raise").fit(X, y)


def test_bad_searches():
    with pytest.raises(ValueError, match=r"(?s)All the 5 fits failed.*NaN"):
        WarmGridSearchCV(SVC(), {"C": [1]}).fit(X * np.nan, y)
    with pytest.raises(ValueError, match="Invalid parameter 'D'"):
        WarmGridSearchCV(SVC(), {"D": [1]}).fit(X, y)
    with pytest.raises(ValueError, match="No fits"):
        WarmGridSearchCV(SVC(), []).fit(X, y)
    with pytest.raises(ValueError, match="must return a number"):
        WarmGridSearchCV(SVC(), {"C": [1]}, scoring=lambda model, X, y: "good").fit(X, y)
    with pytest.warns(UserWarning, match="Scoring failed"):
        search = WarmGridSearchCV(SVC(), {"C": [1]}, scoring="neg_log_loss", error_score=-9).fit(
            X, y
        )
    assert search.best_score_ == -9


def test_unfinished_fits_are_reported():
    with pytest.warns(ConvergenceWarning):
        WarmGridSearchCV(SVC(), {"max_iter": [1]}, refit=False).fit(X, y)


def test_progress(capfd):
    WarmGridSearchCV(SVC(), {"C": [1, 2]}, verbose=True).fit(X, y)
    out, err = capfd.readouterr()
    assert out == ""
    assert "Searching" in err


@pytest.mark.parametrize(
    "final", [SVC(**TIGHT), LogisticRegression(), RidgeClassifier(copy_X=False)]
)
@pytest.mark.parametrize("scoring", [None, lambda model, X, y: model.score(X, y)])
def test_steps_that_work_in_place(final, scoring):
    model = Pipeline([("scale", StandardScaler(copy=False, with_mean=False)), ("final", final)])
    grid = {"final__class_weight": [None, "balanced", {0: 2}]}
    compare(model, grid, 3 * X + 2, scoring=scoring, refit=False)
    # GridSearchCV itself scores its training rows after the step has changed them.
    options = {"scoring": scoring, "return_train_score": True, "refit": False}
    ours = WarmGridSearchCV(model, grid, **options).fit(3 * X + 2, y)
    theirs = GridSearchCV(model.set_params(scale__copy=True), grid, **options).fit(3 * X + 2, y)
    assert_allclose(ours.cv_results_["mean_train_score"], theirs.cv_results_["mean_train_score"])


def test_nested_pipelines():
    model = Pipeline([("first", StandardScaler()), ("rest", pipeline(SVC(**TIGHT)))])
    grid = [
        {"rest__svm__C": [0.3, 3], "rest__pick__k": [1, 2]},
        {"rest": [SVC(**TIGHT)], "rest__C": [0.1]},
        {"rest__steps": [[("svm", TwinSVC(**TIGHT))]]},
    ]
    compare(model, grid)


def test_weights_under_metadata_routing_with_several_metrics():
    with config_context(enable_metadata_routing=True):
        scoring = {
            "weighted": make_scorer(accuracy_score).set_score_request(sample_weight=True),
            "plain": make_scorer(accuracy_score).set_score_request(sample_weight=False),
        }
        model = SVC(**TIGHT).set_fit_request(sample_weight=True)
        weights = {"sample_weight": row_weights(len(y))}
        compare(model, {"C": [0.3, 3]}, fit_params=weights, scoring=scoring, refit="plain")


@pytest.mark.skipif(not hasattr(GridSearchCV, "set_callbacks"), reason="no callbacks yet")
def test_callbacks_hear_of_every_fit():
    from sklearn.callback import FitCallback

    class Listener(FitCallback):
        def __init__(self):
            self.tasks = []

        def setup(self, estimator, context): ...
        def teardown(self, estimator, context): ...
        def on_fit_task_end(self, estimator, context): ...
        def on_fit_task_begin(self, estimator, context):
            self.tasks.append(context.task_name)

    ours, theirs = Listener(), Listener()
    WarmGridSearchCV(SVC(), {"C": [1, 2]}).set_callbacks(ours).fit(X, y)
    GridSearchCV(SVC(), {"C": [1, 2]}).set_callbacks(theirs).fit(X, y)
    assert ours.tasks == theirs.tasks != []


def test_progress_under_the_multiprocessing_back_end():
    from joblib import parallel_config

    with parallel_config(backend="multiprocessing"), warnings.catch_warnings():
        warnings.filterwarnings("ignore", ".*use of fork", DeprecationWarning)
        search = WarmGridSearchCV(SVC(), {"C": [1, 2]}, n_jobs=2, verbose=True).fit(X, y)
    assert search.best_score_ == GridSearchCV(SVC(), {"C": [1, 2]}).fit(X, y).best_score_


def test_fit_candidates():
    model = pipeline(TwinSVC(**TIGHT))
    candidates = list(ParameterGrid({"svm__C1": [0.1, 1], "pick__k": [2, 3]}))
    candidates += [{"svm": LogisticRegression()}, {"steps": [("only", SVC())]}]
    for fitted, parameters in zip(fit_candidates(model, candidates, X, y), candidates, strict=True):
        expected = clone(model).set_params(**clone(parameters, safe=False)).fit(X, y)
        assert repr(fitted) == repr(expected)
        assert_allclose(fitted.decision_function(X), expected.decision_function(X), atol=1e-5)
    assert not hasattr(model[0], "mean_")


@parametrize_with_checks([WarmGridSearchCV(SVC(), {"C": [1, 10]}, cv=2, error_score="raise")])
def test_conventions(estimator, check):
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "The least populated class")
        warnings.filterwarnings("ignore", "invalid value encountered in cast")
        check(estimator)


@pytest.mark.filterwarnings("ignore:One or more of the test scores are non-finite")
def test_there_is_no_best_among_candidates_without_a_score():
    def of_first_only(model, X, y):
        return 0.5 if model.C == 1 else np.nan

    assert WarmGridSearchCV(SVC(), {"C": [3, 1]}, scoring=of_first_only).fit(X, y).best_index_ == 1
    with pytest.raises(ValueError, match="No candidate has a score on every fold"):
        WarmGridSearchCV(SVC(), {"C": [3, 9]}, scoring=of_first_only).fit(X, y)
