"""The prior rows alone fix the feature space, and every other choice is paid for."""

from typing import ClassVar

import numpy as np
import pytest
from certificates.samples import METHODS, blobs, certifying_rows
from sklearn import svm
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.frozen import FrozenEstimator
from sklearn.gaussian_process.kernels import RBF
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import FunctionTransformer, MinMaxScaler, StandardScaler, scale

from pytsvm import SVC, CertifiedClassifier, TwinSVC


def seeded(estimator, **options):
    """The default seed comes from all rows, so that changing any of them would move the split."""
    return CertifiedClassifier(estimator, random_state=0, **options)


class Recorder(TransformerMixin, BaseEstimator):
    """Notes the row numbers in the last column, and drops that column."""

    seen: ClassVar[set[int]] = set()

    def __init__(self, factor=1.0):
        self.factor = factor

    def fit(self, X, y=None):
        self.seen.update(X[:, -1].astype(int).tolist())
        self.n_features_in_ = X.shape[1]
        return self

    def transform(self, X):
        return X[:, :-1] * self.factor


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize(
    "options",
    [
        {},
        {"param_grid": "auto"},
        {"param_grid": {"record": [Recorder(), Recorder()], "rest__record__factor": [1, 2]}},
        {"param_grid": {"rest__svc__C": [0.5, 1]}, "max_tuning_rows": 10},
    ],
    ids=["as given", "auto", "transformers", "few rows"],
)
def test_no_certifying_row_reaches_a_transformer(method, options):
    X, y = blobs(150)
    X = np.column_stack([X, np.arange(150), np.arange(150)])
    inner = Pipeline([("record", Recorder()), ("svc", SVC())])
    pipeline = Pipeline([("record", Recorder()), ("rest", inner)])
    Recorder.seen.clear()
    model = seeded(pipeline, method=method, keep=[3, 4], **options)
    model.fit(X, y, X_unlabeled=X + 1000)
    assert Recorder.seen == set(model.prior_indices_) != set()
    assert len(Recorder.seen) + model.certificate_.n_certifying == 150


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("kind", [SVC, svm.SVC])
def test_gamma_and_class_weights_come_from_the_prior_rows(method, kind):
    X, y = blobs()
    model = seeded(kind(class_weight="balanced"), method=method)
    prior = model.fit(X, y, X_unlabeled=X + 1).prior_indices_
    assert model.estimator_.gamma == pytest.approx(1 / (3 * X[prior].var()))
    weights = len(prior) / (2 * np.bincount(y[prior]))
    assert model.estimator_.class_weight == pytest.approx(dict(enumerate(weights)))


@pytest.mark.filterwarnings("ignore:.*predicts one class")
@pytest.mark.parametrize("method", METHODS)
def test_the_split_and_the_grid_ignore_the_certifying_rows(method):
    X, y = blobs(100)
    first = seeded(SVC(), method=method, param_grid="auto").fit(X, y, X_unlabeled=X + 1)
    rows = certifying_rows(first)
    X[rows], y[rows] = 3 * X[rows], y[rows] * (rows % 2)
    second = seeded(SVC(), method=method, param_grid="auto").fit(X, y, X_unlabeled=X + 1)
    assert np.array_equal(first.prior_indices_, second.prior_indices_)
    for before, after in zip(first.search_results_, second.search_results_, strict=True):
        assert before["params"] == after["params"]
        assert before.get("cv_error") == after.get("cv_error")


@pytest.mark.parametrize(
    ("grid", "n_feature_maps", "n_candidates"),
    [
        ({"svc__C": [0.1, 1, 10]}, 1, 3),
        ({"svc__C": [0.1, 1], "svc__gamma": [0.1, 1, "scale"]}, 3, 6),
        ({"svc__kernel": ["linear", "rbf"], "svc__gamma": [0.1, 1]}, 3, 4),
        ({"svc__kernel": ["poly"], "svc__degree": [1, 3], "svc__coef0": [0, 1]}, 4, 4),
        ({"scale__with_std": [True, False], "svc__C": [0.1, 1]}, 2, 4),
        ({"scale": [MinMaxScaler(), StandardScaler(), "passthrough"], "svc__C": [1, 2]}, 3, 6),
        ({"svc": [SVC(), TwinSVC()]}, 2, 2),
        ({"svc": [TwinSVC()], "svc__ridge": [1, 10], "svc__rank": [None, 20]}, 1, 4),
        ({"svc__kernel": [RBF()], "svc__kernel__length_scale": [1, 2, 4], "svc__C": [1, 2]}, 3, 6),
        ("auto", 5, 15),
    ],
)
def test_choices_are_paid_for(grid, n_feature_maps, n_candidates):
    X, y = blobs(100)
    pipeline = Pipeline([("scale", StandardScaler()), ("svc", SVC())])
    expected = {"pac-bayes": n_feature_maps, "prior-pac-bayes": n_candidates}
    if "svc" not in grid:
        expected["support-count"] = n_candidates
    for method, n_paid in expected.items():
        model = seeded(pipeline, method=method, param_grid=grid).fit(X, y)
        assert model.certificate_.details["n_candidates"] == n_paid
        assert len(model.search_results_) == n_candidates


@pytest.mark.parametrize(
    ("model", "prior", "n_choices"),
    [
        (SVC(), "elongated", 4 * 4),
        (SVC(kernel="linear"), "elongated", 13 * 4),
        (SVC(), "spherical", 4 * 4 * 17),
        (TwinSVC(), "spherical", 4 * 4 * 17 * 17),
    ],
)
def test_the_fixed_grids_are_paid_for(model, prior, n_choices):
    certified = seeded(model, method="prior-pac-bayes", prior=prior).fit(*blobs(60))
    assert certified.certificate_.details["n_choices"] == n_choices


@pytest.mark.parametrize(
    ("model", "options", "n_prior"),
    [
        (SVC(gamma=0.3), {}, 0),
        (SVC(gamma="auto"), {}, 0),
        (SVC(kernel="linear"), {"param_grid": "auto"}, 0),
        (SVC(), {"param_grid": {"gamma": [0.1, 1]}}, 0),
        (SVC(), {}, 10),
        (SVC(gamma=0.3), {"param_grid": "auto"}, 10),
        (SVC(gamma=0.3), {"param_grid": {"class_weight": [None, "balanced"]}}, 10),
        (make_pipeline(StandardScaler(), SVC(gamma=0.3)), {}, 10),
        (SVC(gamma=0.3), {"prior_fraction": 0.3}, 30),
    ],
)
@pytest.mark.parametrize("method", ["pac-bayes", "support-count"])
def test_the_prior_part_is_empty_only_where_nothing_needs_it(model, options, n_prior, method):
    certified = seeded(model, method=method, **options).fit(*blobs(100))
    assert certified.certificate_.n_certifying == 100 - n_prior


@pytest.mark.parametrize("method", METHODS)
def test_a_transformer_that_learns_from_each_batch_is_refused(method):
    X, y = blobs()
    pipeline = make_pipeline(FunctionTransformer(scale), SVC())
    with pytest.raises(ValueError, match="differently in different batches"):
        CertifiedClassifier(pipeline, method=method).fit(X, y, X_unlabeled=X + 1)


@pytest.mark.parametrize("kind", [SVC, svm.SVC, TwinSVC])
@pytest.mark.parametrize("method", ["pac-bayes", "prior-pac-bayes"])
def test_each_setting_of_a_kernel_object_is_paid_for_and_used(kind, method):
    X, y = blobs(100)
    scales, kernel = [0.5, 4.0], RBF()
    grids = [{"kernel__length_scale": scales}, {"kernel": [RBF(scale) for scale in scales]}]
    grids.append({"kernel": [kernel], "kernel__length_scale": scales})
    models = [
        CertifiedClassifier(kind(kernel=kernel), method=method, param_grid=grid).fit(X, y)
        for grid in grids
    ]
    bounds = [[result["gibbs_bound"] for result in model.search_results_] for model in models]
    assert bounds[0] == bounds[1] == bounds[2]
    assert len(set(bounds[0])) == models[0].certificate_.details["n_candidates"] == 2
    assert kernel.length_scale == 1


@pytest.mark.parametrize("method", METHODS)
def test_a_frozen_transformer_is_a_stated_assumption(method):
    X, y = blobs(60)
    scaler = StandardScaler().fit(blobs(seed=1)[0])
    for step, is_stated in [(scaler, False), (FrozenEstimator(scaler), True)]:
        pipeline = Pipeline([("scale", "passthrough"), ("svc", SVC())])
        model = seeded(pipeline, method=method, param_grid={"scale": [step, None]})
        assumptions = " ".join(model.fit(X, y, X_unlabeled=X + 1).certificate_.assumptions)
        assert ("frozen" in assumptions) == is_stated
        assert "depends on that row alone" in assumptions or model.best_params_["scale"] is None


def test_a_frozen_classifier_is_refused():
    X, y = blobs(60)
    frozen = FrozenEstimator(SVC().fit(X, y))
    for estimator in (frozen, make_pipeline(StandardScaler(), frozen)):
        with pytest.raises(ValueError, match=r"frozen.*certify"):
            CertifiedClassifier(estimator).fit(X, y)
