"""onnxruntime computes from an exported model what Python computes."""

import json

import numpy as np
import pandas as pd
import pytest
import scipy.sparse as sp
from estimators.primal import gram
from estimators.samples import blobs, planes_may_collapse
from numpy.testing import assert_allclose, assert_array_equal
from runtimes import assert_answers, run_onnx, start_onnx
from shipped import CASES, shipped
from sklearn.base import clone, is_regressor
from sklearn.compose import TransformedTargetRegressor
from sklearn.decomposition import PCA
from sklearn.frozen import FrozenEstimator
from sklearn.impute import SimpleImputer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler, Normalizer, OneHotEncoder, StandardScaler

import pytsvm
from pytsvm import SVC, SVR, CertifiedClassifier, TwinSVC, export
from pytsvm.cli import main
from pytsvm.estimators import KernelEstimator
from pytsvm.io import TableEncoder
from pytsvm.io.exports import _graph

pytest.importorskip("onnx")
onnxruntime = pytest.importorskip("onnxruntime")

pytestmark = planes_may_collapse

ESTIMATORS = [
    each
    for each in (getattr(pytsvm, name) for name in pytsvm.__all__)
    if isinstance(each, type) and issubclass(each, KernelEstimator)
]
NEW = blobs(200, n_classes=4, seed=1, apart=0.7)[0]


@pytest.fixture
def runtime(tmp_path):
    return lambda model: start_onnx(model, tmp_path)


def feed(X):
    return {"X": X.toarray() if sp.issparse(X) else np.asarray(X, dtype=float)}


def assert_same(session, model, X, inputs=None):
    predictions, scores, *others = session.run(None, inputs or feed(X))
    if is_regressor(model):
        assert_allclose(predictions, model.predict(X), rtol=0, atol=1e-9)
    else:
        assert_array_equal(predictions, model.predict(X))
        assert_allclose(scores, model.decision_function(X), rtol=0, atol=1e-9)
    assert scores.dtype == np.float64
    return others


@pytest.mark.parametrize("name", CASES)
def test_every_kind_of_model(runtime, name):
    model, rows = shipped(name)
    if name == "certified_constant":
        rows = rows * np.nan  # it reads no cell
    session = runtime(model)
    found = run_onnx(session, rows)
    assert_answers(found, *shipped(name))
    assert list(found)[-1] == "probabilities" or "probabilities" not in found
    assert all(len(each) == 0 for each in run_onnx(session, rows[:0]).values())


@pytest.mark.parametrize("Estimator", ESTIMATORS)
@pytest.mark.parametrize("kernel", ["linear", "rbf", "laplace", "poly"])
@pytest.mark.parametrize("n_classes", [2, 4])
def test_every_estimator(runtime, Estimator, kernel, n_classes):
    X, y = blobs(80, n_classes=n_classes, apart=1.5)
    # A linear detector has nothing to find in rows about the origin.
    model = Estimator(kernel=kernel, coef0=0.3).fit(X + 1, y)
    assert_same(runtime(model), model, NEW)


@pytest.mark.parametrize(
    "model",
    [
        SVC(kernel="sigmoid", gamma=0.03, coef0=-0.2),
        SVC(break_ties=True),
        SVC(decision_function_shape="ovo"),
        TwinSVC(distance="perpendicular", rank=20),
        TwinSVC(multi_class="ovr", penalty="coef", class_weight={1: 0}),
        make_pipeline(
            StandardScaler(), make_pipeline(MinMaxScaler(clip=True), "passthrough"), SVC()
        ),
        make_pipeline(PCA(1, whiten=True), StandardScaler(), SVC(kernel="linear")),
        make_pipeline(PCA(2), make_pipeline(StandardScaler(with_mean=False), TwinSVC())),
    ],
)
def test_options_and_pipelines(runtime, model):
    model = clone(model).fit(*blobs(120, n_classes=4, apart=0.4))
    assert_same(runtime(model), model, NEW)


def test_awkward_rows(runtime):
    X, y = blobs(60)
    for model, rows, new in [
        (SVC(gamma=0.5), X + 1e9, NEW + 1e9),
        (SVC(), sp.csr_matrix(X * (X > 0)), sp.csr_matrix(NEW)),
        (SVC(kernel="poly"), X[:, :1], NEW[:, :1]),
        (SVC(kernel="precomputed"), gram(X, X), gram(NEW, X)),
        (CertifiedClassifier(SVC(kernel="precomputed")), gram(X, X), gram(NEW, X)),
        (SVR(epsilon=10), X, NEW),
    ]:
        assert_same(runtime(model.fit(rows, y)), model, new)


@pytest.mark.parametrize("kernel", ["rbf", "laplace"])
@pytest.mark.parametrize("apart", [0, 16, 1e4, 1e9])
def test_distances_between_near_rows_that_are_far_from_the_others(runtime, kernel, apart):
    X, y = blobs(90)
    X[::2, 0] += apart
    model = SVC(kernel=kernel, gamma=0.5).fit(X, y)
    new = np.r_[X, X + 1e-7, NEW, NEW + np.array([apart, 0, 0])]
    # Neither side of this shares the expansion ‖x‖² + ‖z‖² − 2x·z.
    distances = np.linalg.norm(new[:, None] - model.support_vectors_, axis=2)
    K = np.exp(-0.5 * distances ** (2 if kernel == "rbf" else 1))
    scores = run_onnx(runtime(model), new)["scores"]
    assert_allclose(scores, K @ model.dual_coef_[0] + model.intercept_, rtol=0, atol=1e-11)


def test_a_row_between_two_centres_goes_to_the_first(runtime):
    X = np.array([[-2.0], [-1], [1], [2]]) + 1e8
    model = pytsvm.LocalSVR(SVR(kernel="linear"), X[[3, 0]]).fit(X, [0, 1, 50, 30])
    new = 1e8 + np.array([[0], [-1e-7], [1e-7]])
    assert model.apply(new).tolist() == [0, 1, 0]
    assert_allclose(run_onnx(runtime(model), new)["scores"], model.predict(new), rtol=1e-6)


def test_infinity_is_refused_before_a_step_can_hide_it(runtime):
    model = make_pipeline(MinMaxScaler(clip=True), SVC()).fit(*blobs())
    with pytest.raises(ValueError, match="infinity"):
        model.predict([[0, np.inf, 0]])
    with pytest.raises(Exception, match="NaN or infinity"):
        run_onnx(runtime(model), [[0, np.inf, 0]])


@pytest.mark.parametrize("categories", [["a", "b"], [1, 2]])
def test_an_unknown_category_is_refused_if_the_encoder_refuses_it(runtime, categories):
    table = pd.DataFrame({"kind": categories * 3})
    session = runtime(make_pipeline(OneHotEncoder(), SVC()).fit(table, [0, 1] * 3))
    assert run_onnx(session, table)["predictions"].tolist() == [0, 1] * 3
    with pytest.raises(Exception, match="column 0 has an unknown category"):
        run_onnx(session, table + table)


@pytest.mark.parametrize("Classifier", [SVC, TwinSVC])
@pytest.mark.parametrize("labels", [[False, True], [3, -1, 7], [2.0, 1.0], ["é", "b", "a"]])
def test_labels_and_ties(runtime, Classifier, labels):
    model = Classifier(gamma=1.0, tol=1e-12).fit(np.arange(len(labels))[:, None] * 100.0, labels)
    session = runtime(model)
    assert_same(session, model, [[1e4], [0.0], [100.0]])
    assert json.loads(session.get_modelmeta().custom_metadata_map["classes"]) == sorted(labels)


def test_rows_go_through_in_batches(runtime, monkeypatch):
    model = SVC().fit(*blobs(80, n_classes=3))
    monkeypatch.setattr(_graph, "_BATCH_VALUES", 7 * len(model.support_))
    session = runtime(model)
    for n_rows in 1, 7, 8, 200:
        assert_same(session, model, NEW[:n_rows])
    assert [each.shape for each in session.run(None, feed(NEW[:0]))] == [(0,), (0, 3)]


@pytest.mark.parametrize("step", [SimpleImputer(add_indicator=True), TableEncoder()])
def test_gaps_are_filled_or_refused(runtime, step):
    X, y = blobs(80)
    X[::7, 1] = np.nan
    model = make_pipeline(MinMaxScaler(clip=True), step, SVC()).fit(X, y)
    assert_same(runtime(model), model, np.where(NEW > 2, np.nan, NEW))
    for value in np.nan, np.inf:
        with pytest.raises(Exception, match="NaN or infinity"):
            runtime(SVC().fit(*blobs())).run(None, feed([[0, value, 0]]))


def test_a_table_with_text_and_dates(runtime):
    X, y = blobs(90)
    homes = np.array(["own", "Own", "New York", "café", "12", None], dtype=object)
    table = pd.DataFrame(
        {
            "scores": X[:, 0],
            "home": homes[(np.arange(90) % 3) + 3 * y],
            "day": pd.Timestamp("2020-01-01") + pd.to_timedelta(100 * X[:, 1], "D").round("h"),
            "id": [f"n{37 * at % 90}" for at in range(90)],
        }
    )
    model = CertifiedClassifier(make_pipeline(TableEncoder(), SVC())).fit(table, y)
    new = table[:14].assign(
        home=[*homes, "OWN", " new  york", "CAFE\u0301", "+12.0", "120", "boat", " ", "'own'"],
        scores=[np.nan, *X[:13, 2]],
    )
    days = (new["day"] - pd.Timestamp(0)) / pd.Timedelta(days=1)
    columns = new.assign(day=days, home=new["home"].fillna(""))
    session = runtime(model)
    assert_same(session, model, new, {name: columns[[name]].to_numpy() for name in columns})
    metadata = session.get_modelmeta().custom_metadata_map
    assert metadata["certificate"] == model.certificate_.sentence
    assert (
        pytsvm.Certificate.from_dict(json.loads(metadata["certificate_json"])) == model.certificate_
    )


@pytest.mark.parametrize(
    ("options", "n_classes"),
    [
        ({}, 3),
        ({"method": "pac-bayes"}, 2),
        ({"min_recall": {0: 0.8}}, 2),
        ({"cost": "balanced"}, 2),
        ({"max_error": 0.15}, 2),
        ({"max_error": 0.25}, 3),
    ],
)
def test_certified_classifiers(runtime, options, n_classes):
    model = CertifiedClassifier(
        make_pipeline(StandardScaler(), SVC()), delta=0.1, random_state=0, **options
    )
    model.fit(*blobs(600, n_classes=n_classes, apart=0.8 if n_classes == 2 else 1.3))
    others = assert_same(runtime(model), model, NEW)
    if "max_error" in options:
        assert_array_equal(others[0], model.accepts(NEW))
        assert 0 < others[0].mean() < 1


@pytest.mark.parametrize(("n_seen", "n_classes"), [(1, 2), (1, 3), (2, 3), (3, 4)])
def test_a_class_that_the_certified_model_never_saw(runtime, n_seen, n_classes):
    X, y = blobs(60, n_classes=max(n_seen, 2))
    model = CertifiedClassifier(SVC(), method="holdout", random_state=0).fit(X, y)
    y = 1 + y % n_seen
    unseen = np.setdiff1d(np.arange(60), model.prior_indices_)
    y[unseen[: n_classes - n_seen]] = [0, 9][: n_classes - n_seen]
    with pytest.warns(UserWarning, match="one class") if n_seen == 1 else np.errstate():
        model.fit(X, y)
    assert len(model.estimator_.classes_) == n_seen
    assert_same(runtime(model), model, NEW)


@pytest.mark.parametrize("method", ["holdout", "support-count"])
def test_certified_regressors(runtime, method):
    X = blobs(300)[0]
    scaled = TransformedTargetRegressor(SVR(epsilon=0.3), transformer=StandardScaler())
    model = pytsvm.CertifiedRegressor(make_pipeline(StandardScaler(), scaled), method=method)
    model.fit(X, 50 + 7 * X[:, 0])
    (interval,) = assert_same(runtime(model), model, NEW)
    assert_allclose(interval, model.predict_interval(NEW), rtol=0, atol=1e-9)


def test_a_scaled_target(runtime):
    X, y = blobs(80)
    inner = make_pipeline(MinMaxScaler(), SVR(kernel="linear"))
    model = TransformedTargetRegressor(inner, transformer=StandardScaler())
    model = make_pipeline(FrozenEstimator(PCA(2).fit(X)), model).fit(X, 1000 / 3 * y + X[:, 0])
    assert_same(runtime(model), model, NEW)


class Renamed(TwinSVC):
    pass


class Contrary(SVC):
    def predict(self, X):
        return 1 - super().predict(X)


def test_what_cannot_be_exported_is_named(runtime, tmp_path):
    X, y = blobs()
    model = Renamed().fit(X, y)
    assert_same(runtime(model), model, NEW)
    for model, cause in [
        (Contrary(), "Contrary"),
        (CertifiedClassifier(Contrary()), "Contrary"),
        (SVC(kernel=gram), "callable"),
        (make_pipeline(Normalizer(), SVC()), "Normalizer"),
        (pytsvm.WarmGridSearchCV(SVC(), {"C": [1]}), "best_estimator_"),
    ]:
        with pytest.raises(ValueError, match=cause):
            export(model.fit(X, y), tmp_path / "refused.onnx")
    with pytest.raises(ValueError, match="not fitted"):
        export(SVC(), tmp_path / "refused.onnx")
    with pytest.raises(ValueError, match="names no format"):
        export(SVC().fit(X, y), tmp_path / "refused.bin")
    assert not list(tmp_path.glob("refused*"))


def test_the_command(tmp_path, capsys):
    model = make_pipeline(StandardScaler(), SVC()).fit(*blobs())
    pytsvm.save(model, saved := str(tmp_path / "saved"))
    assert main(["export", saved, str(tmp_path / "out"), "--format", "onnx"]) == 0
    assert_same(onnxruntime.InferenceSession(tmp_path / "out"), model, NEW)
    assert main(["export", saved, str(tmp_path / "out.libsvm")]) == 2
    assert "ONNX" in capsys.readouterr().err
