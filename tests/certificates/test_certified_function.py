"""The function that is shipped is the one that was certified, on rows that it had not seen."""

import copy
import pickle

import numpy as np
import pandas as pd
import pytest
from certificates.samples import METHODS, blobs, check_recomputes
from scipy import sparse
from sklearn.calibration import CalibratedClassifierCV
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LinearRegression, RidgeClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from pytsvm import (
    SVC,
    SVR,
    CertifiedClassifier,
    CertifiedDetector,
    CertifiedRegressor,
    OneClassSVM,
    TwinSVC,
    certify,
    check,
    export,
    load,
    load_predictor,
    save,
    verify,
)
from pytsvm.certificates import best_of

X, y = blobs(300)
NEW, LABELS = blobs(300, seed=1)
GIVEN = "rows that it was given"


def test_refitting_a_frozen_part_leaves_the_certified_model_alone(tmp_path):
    scaler, svc, svr = StandardScaler().fit(NEW), SVC().fit(NEW, LABELS), SVR().fit(NEW, LABELS)
    grid = {"standardscaler": [FrozenEstimator(scaler)]}
    models = [
        CertifiedClassifier(make_pipeline(FrozenEstimator(scaler), SVC())),
        CertifiedClassifier(make_pipeline(StandardScaler(), SVC()), param_grid=grid),
        CertifiedClassifier(CalibratedClassifierCV(FrozenEstimator(svc))),
        CertifiedRegressor(FrozenEstimator(svr)),
    ]
    expected = [model.fit(X, y).predict(X) for model in models]
    scaler.fit(NEW + 9), svc.fit(NEW, 1 - LABELS), svr.fit(NEW, -LABELS)
    for model, predicted in zip(models, expected, strict=True):
        assert np.array_equal(model.predict(X), predicted)
        assert np.array_equal(pickle.loads(pickle.dumps(model)).predict(X), predicted)


def certified(kind):
    pipeline = make_pipeline(StandardScaler(), SVC())
    return {
        "pipeline": lambda: CertifiedClassifier(pipeline, method="holdout"),
        "threshold": lambda: CertifiedClassifier(SVC(), min_recall={1: 0.8}),
        "table": lambda: CertifiedClassifier(method="holdout"),
        "regressor": lambda: CertifiedRegressor(SVR()),
        "adaptive": lambda: CertifiedRegressor(SVR(), interval="adaptive"),
        "detector": CertifiedDetector,
    }[kind]().fit(X, None if kind == "detector" else y)


CHANGES = [
    ("pipeline", lambda model: model.estimator_.fit(NEW, LABELS)),
    ("pipeline", lambda model: model.estimator_[0].fit(NEW)),
    ("threshold", lambda model: model.estimator_.estimator.fit(NEW, LABELS)),
    ("threshold", lambda model: setattr(model.estimator_, "threshold_", 0.0)),
    ("table", lambda model: model.estimator_.fit(NEW, LABELS)),
    ("regressor", lambda model: model.estimator_.fit(NEW, LABELS)),
    ("regressor", lambda model: setattr(model, "half_width_", 0.01)),
    ("adaptive", lambda model: model._adaptive.spread.fit(NEW, LABELS)),
    ("detector", lambda model: model.estimator_.fit(NEW)),
]


@pytest.mark.parametrize(("kind", "change"), CHANGES)
def test_a_model_that_was_changed_is_not_shipped_with_its_old_certificate(kind, change, tmp_path):
    model, path = certified(kind), tmp_path / "model"
    save(model, path)
    saved, loaded = path.read_bytes(), load(path)
    change(model), change(loaded)
    for changed in (model, loaded, pickle.loads(pickle.dumps(model)), copy.deepcopy(model)):
        for use in [
            lambda each: save(each, path),
            lambda each: export(each, tmp_path / "model.onnx"),
            lambda each: check(each, NEW),
            lambda each: verify(each, X, y),
        ]:
            with pytest.raises(ValueError, match="refitted or changed after it was certified"):
                use(changed)
    assert path.read_bytes() == saved
    assert not (tmp_path / "model.onnx").exists()


def test_the_best_of_several_is_saved_with_the_bound_that_pays_for_the_choice(tmp_path):
    models = [CertifiedClassifier(each, method="holdout").fit(X, y) for each in (SVC(), TwinSVC())]
    best = best_of([model.certificate_ for model in models])
    kept, other = (
        models[at] for at in (best.record.compared_index, best.record.compared_index - 1)
    )
    assert best.risk_bound > kept.certificate_.risk_bound
    kept.certificate_ = other.certificate_ = best
    save(kept, tmp_path / "model")
    loaded = load(tmp_path / "model")
    assert loaded.certificate_ == best
    assert "the best of 2" in load_predictor(tmp_path / "model").sentence
    assert "the counts give the bounds" in verify(loaded, X, y).confirmed
    with pytest.raises(ValueError, match="that of another model"):
        save(other, tmp_path / "model")


@pytest.mark.parametrize("method", METHODS)
def test_a_certified_model_knows_all_the_rows_that_it_was_given(method, tmp_path):
    model = CertifiedClassifier(SVC(), method=method).fit(X, y, X_unlabeled=NEW + 0.1)
    save(model, tmp_path / "model")
    unused = np.setdiff1d(np.arange(300), model.training_indices_[model.estimator_.support_])
    many, labels = blobs(5000, seed=2)
    for each in (model, load(tmp_path / "model"), pickle.loads(pickle.dumps(model))):
        for rows in [
            (X[unused], y[unused]),
            (X[unused[:12]], y[unused[:12]]),
            (X[::-1].astype(np.float32), y[::-1]),
            (sparse.csr_matrix(X), y),
            (np.r_[many, X[unused[:30]]], np.r_[labels, y[unused[:30]]]),
        ]:
            with pytest.raises(ValueError, match=GIVEN):
                certify(each, *rows, "holdout")
    assert certify(model, NEW, LABELS, "holdout").n_certifying == 300


def test_given_rows_are_known_with_their_columns_in_any_order_and_inside_other_models():
    frame = pd.DataFrame(X, columns=list("abc"))
    model = CertifiedClassifier(method="holdout").fit(frame, y)
    with pytest.raises(ValueError, match=GIVEN):
        check(model, frame[list("cab")].assign(note="again"), y)
    pipeline = make_pipeline("passthrough", CertifiedClassifier(RidgeClassifier())).fit(X, y)
    with pytest.raises(ValueError, match=GIVEN):
        certify(pipeline, X[200:], y[200:], "holdout")
    with pytest.raises(ValueError, match=GIVEN):
        CertifiedRegressor(FrozenEstimator(CertifiedRegressor(SVR()).fit(X, y))).fit(X[99:], y[99:])


@pytest.mark.parametrize("write", [save, export])
def test_steps_before_a_certified_model_are_not_shipped_under_its_certificate(write, tmp_path):
    pipeline = make_pipeline(StandardScaler(), CertifiedClassifier(SVC())).fit(X, y)
    with pytest.raises(
        ValueError, match=r"does not cover the StandardScaler.*Put the steps inside"
    ):
        write(pipeline, tmp_path / "model.onnx")
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("step", [0.05, 0.2, 0.6, 1.5, 4])
def test_new_rows_that_equal_given_ones_by_chance_are_new(step):
    model = CertifiedClassifier(RidgeClassifier(), method="holdout").fit(np.round(X / step), y)
    for seed, n_rows in enumerate([20, 300, 300, 5000], start=1):
        rows, labels = blobs(n_rows, seed)
        assert check(model, np.round(rows / step), labels).n_samples == n_rows


def test_abstention_says_which_class_is_refused():
    """Class 0 is plain, and the other two are hard to tell apart."""
    rng = np.random.default_rng(0)
    labels = rng.choice(3, 1500, p=[0.7, 0.15, 0.15])
    rows = rng.normal(size=(1500, 2)) + 8 * (labels > 0)[:, None]
    model = CertifiedClassifier(RidgeClassifier(), max_error=0.03).fit(rows, labels)
    unseen = np.setdiff1d(np.arange(1500), model.prior_indices_)
    for label in range(3):
        share = model.accepts(rows[unseen[labels[unseen] == label]]).mean()
        assert model.certificate_.bound("accepted-in-class", label).observed == pytest.approx(share)
    assert "The classes 1, 2 are mostly not accepted" in model.certificate_.sentence
    check_recomputes(model.certificate_)


def test_a_detector_is_not_judged_by_labels_of_0_and_1():
    with pytest.raises(ValueError, match=r"-1 for an outlier.*y has \[0, 1\]"):
        certify(OneClassSVM().fit(X), NEW, LABELS, "holdout")
    with pytest.raises(ValueError, match=r"y has the label 0.*only of \[1\]"):
        check(CertifiedDetector().fit(X), NEW, LABELS)


def test_a_frozen_regressor_may_predict_a_column():
    column, flat = (
        CertifiedRegressor(FrozenEstimator(LinearRegression().fit(NEW, targets))).fit(X, y)
        for targets in (LABELS[:, None], LABELS)
    )
    assert column.half_width_ == pytest.approx(flat.half_width_)
    np.testing.assert_allclose(column.predict_interval(X), flat.predict_interval(X), atol=1e-9)
    assert column.certificate_.bounds == flat.certificate_.bounds
