"""What people put around an SVM comes back from a model file bit for bit."""

import pickle

import numpy as np
import pandas as pd
import pytest
import scipy.sparse as sp
from sklearn import calibration
from sklearn.calibration import CalibratedClassifierCV
from sklearn.compose import ColumnTransformer, make_column_selector
from sklearn.datasets import make_classification
from sklearn.decomposition import PCA
from sklearn.frozen import FrozenEstimator
from sklearn.impute import SimpleImputer
from sklearn.model_selection import StratifiedKFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler, OneHotEncoder, StandardScaler

from pytsvm import SVC, CertifiedClassifier, TwinSVC, load, save
from pytsvm._lowering import _calibration, lower
from pytsvm.io import load_predictor
from pytsvm.io.models._stored_models import STORED_MODELS

pytestmark = pytest.mark.filterwarnings("ignore:Skipping features", "ignore:All-NaN")

has_temperature = hasattr(calibration, "_TemperatureScaling")
needs_temperature = pytest.mark.skipif(not has_temperature, reason="needs scikit-learn 1.8")
METHODS = ["sigmoid", "isotonic", pytest.param("temperature", marks=needs_temperature)]

X, y = make_classification(120, 30, n_informative=6, n_classes=3, random_state=0)
NEW = 2 * np.random.RandomState(1).normal(size=(25, 30))
NAMES = np.array(["ash", "elm", "oak"])


def with_gaps(rows, gap=np.nan):
    rows = rows.copy()
    rows[::3, 1] = rows[::4, 5] = rows[:, 2] = gap
    return rows


@pytest.fixture
def reloaded(tmp_path):
    def save_and_load(model):
        save(model, tmp_path / "first")
        loaded = load(tmp_path / "first")
        save(loaded, tmp_path / "second")
        assert (tmp_path / "first").read_bytes() == (tmp_path / "second").read_bytes()
        return loaded

    return save_and_load


def assert_same(ours, theirs):
    ours, theirs = (each.toarray() if sp.issparse(each) else each for each in (ours, theirs))
    np.testing.assert_array_equal(ours, theirs, strict=True)


def assert_transforms_alike(loaded, step, rows):
    assert repr(loaded) == repr(step)
    assert {n for n in vars(step) if n[0] != "_"} == {n for n in vars(loaded) if n[0] != "_"}
    assert_same(loaded.get_feature_names_out(), step.get_feature_names_out())
    for some in rows, rows[:1]:
        assert_same(loaded.transform(some), step.transform(some))


@pytest.mark.parametrize("dtype", [np.float64, np.float32])
@pytest.mark.parametrize(
    "step",
    [
        MinMaxScaler(),
        MinMaxScaler((-1, 2.5), clip=True),
        SimpleImputer(),
        SimpleImputer(strategy="median", add_indicator=True),
        SimpleImputer(strategy="most_frequent", add_indicator=True, keep_empty_features=True),
        SimpleImputer(strategy="constant", fill_value=0.1, keep_empty_features=True),
        SimpleImputer(strategy="constant", keep_empty_features=True),
    ],
    ids=str,
)
def test_columns_with_gaps(step, dtype, reloaded):
    loaded = reloaded(step.fit(with_gaps(X).astype(dtype)))
    rows = with_gaps(NEW)
    rows[0, 7] = np.nan
    assert_transforms_alike(loaded, step, rows)
    assert_transforms_alike(loaded, step, rows.astype(dtype))


@pytest.mark.parametrize(
    ("parameters", "rows"),
    [
        ({}, sp.csr_matrix(with_gaps(X))),
        ({}, X),
        ({"missing_values": -99, "strategy": "most_frequent"}, with_gaps(X, -99).astype(int)),
        ({"strategy": "constant"}, np.array([["a", np.nan], [np.nan, "b"]], dtype=object)),
        ({"missing_values": None, "strategy": "most_frequent"}, np.array([["a"], [None]])),
    ],
    ids=["sparse", "no gaps", "integers", "text", "None"],
)
def test_imputer_of_other_tables(parameters, rows, reloaded):
    step = SimpleImputer(add_indicator=True, **parameters).fit(rows)
    assert_transforms_alike(reloaded(step), step, rows)


@pytest.mark.parametrize("dtype", [np.float64, np.float32])
@pytest.mark.parametrize("solver", ["full", "covariance_eigh", "arpack", "randomized"])
@pytest.mark.parametrize(("n_rows", "n_components"), [(120, 7), (20, 7), (120, 1)])
def test_pca(solver, dtype, n_rows, n_components, reloaded):
    step = PCA(n_components, svd_solver=solver, whiten=n_rows == 20, random_state=0)
    loaded = reloaded(step.fit(X[:n_rows].astype(dtype)))
    for rows in NEW, NEW.astype(dtype), np.asfortranarray(NEW), sp.csr_matrix(NEW):
        assert_transforms_alike(loaded, step, rows)
    assert_same(loaded.score_samples(NEW), step.score_samples(NEW))


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("kind", ["ensemble", "single", "frozen", "frozen ensemble"])
@pytest.mark.parametrize("labels", [y == 1, NAMES[y]], ids=["two", "three"])
def test_calibration(method, kind, labels, reloaded):
    inner = make_pipeline(StandardScaler(), TwinSVC())
    if "frozen" in kind:
        inner = FrozenEstimator(inner.fit(X[:60], labels[:60]))
    model = CalibratedClassifierCV(inner, method=method, cv=2, ensemble="ensemble" in kind)
    loaded = reloaded(model.fit(X, labels))
    for rows in X, NEW:
        assert_same(loaded.predict_proba(rows), model.predict_proba(rows))
        assert_same(loaded.predict(rows), model.predict(rows))
    assert loaded.n_features_in_ == 30


def test_calibration_of_a_constant_score(reloaded):
    model = CalibratedClassifierCV(SVC(), method="isotonic", cv=2).fit(0 * X, y == 1)
    assert_same(reloaded(model).predict_proba(NEW), model.predict_proba(NEW))


def test_a_certified_pipeline_of_them_all_on_a_data_frame(reloaded):
    frame = pd.DataFrame(with_gaps(X)).add_prefix("x")
    steps = SimpleImputer(add_indicator=True), MinMaxScaler(), PCA(0.9)
    pipeline = make_pipeline(*steps, CalibratedClassifierCV(SVC(), cv=2))
    model = CertifiedClassifier(pipeline.set_output(transform="pandas"), method="holdout")
    loaded = reloaded(model.fit(frame, NAMES[y]))
    assert loaded.certificate_ == model.certificate_
    assert_same(loaded.estimator_.predict_proba(frame), model.estimator_.predict_proba(frame))


@pytest.mark.parametrize(
    ("model", "named"),
    [
        (SimpleImputer(strategy=np.max), "strategy, which is a callable"),
        (SimpleImputer(missing_values=pd.NA), "missing_values, which is a pandas.*NAType"),
        (CalibratedClassifierCV(SVC(), cv=StratifiedKFold(2)), "cv, which is a .*StratifiedKFold"),
        (CalibratedClassifierCV(cv=2), "estimators, which is a .*LinearSVC"),
        (CalibratedClassifierCV(CalibratedClassifierCV(SVC(), cv=2), cv=2), "no decision_function"),
    ],
)
def test_what_a_file_cannot_hold_is_named(model, named, tmp_path):
    with pytest.raises(ValueError, match=named):
        save(model.fit(X, y), tmp_path / "model")
    assert not list(tmp_path.iterdir())


def test_a_frozen_model_must_be_fitted(tmp_path):
    with pytest.raises(ValueError, match="not fitted"):
        save(FrozenEstimator(SVC()), tmp_path / "model")


@needs_temperature
def test_temperature_names_the_version_that_it_needs(tmp_path, monkeypatch):
    save(CalibratedClassifierCV(SVC(), method="temperature", cv=2).fit(X, y), tmp_path / "model")
    monkeypatch.delattr(calibration, "_TemperatureScaling")
    with pytest.raises(ValueError, match=r"needs scikit-learn 1\.8"):
        load(tmp_path / "model")


SIGMOID = CalibratedClassifierCV(SVC(), cv=2)
ISOTONIC = CalibratedClassifierCV(SVC(), cv=2, method="isotonic")


@pytest.mark.parametrize(
    ("model", "entry", "change"),
    [
        (MinMaxScaler(), "min", lambda old: old[1:]),
        (SimpleImputer(), "statistics", lambda old: old[1:]),
        (SimpleImputer(), "fill_dtype", lambda old: "U3"),
        (SimpleImputer(add_indicator=True), "indicated", lambda old: np.array([30])),
        (SimpleImputer(add_indicator=True), "indicated", lambda old: np.array([3, 1])),
        (PCA(3), "components", lambda old: old[:, 1:]),
        (PCA(3), "components", lambda old: old * np.nan),
        (PCA(3), "explained_variance", lambda old: old[1:]),
        (PCA(3), "layout", lambda old: "K"),
        (SIGMOID, "method", lambda old: "beta"),
        (SIGMOID, "classes", lambda old: old[1:]),
        (SIGMOID, "estimators", lambda old: [None, None]),
        (SIGMOID, "calibrators", lambda old: old[1:]),
        (SIGMOID, "calibrators", lambda old: [each[1:] for each in old]),
        (SIGMOID, "calibrators", lambda old: [[a * np.nan for a in each] for each in old]),
        (ISOTONIC, "calibrators", lambda old: [[a[:, ::-1] for a in each] for each in old]),
    ],
)
def test_states_are_checked(model, entry, change):
    stored = STORED_MODELS[type(model).__name__]
    state = stored.get_state(model.fit(X, y))
    with pytest.raises(ValueError, match=f"inconsistent: '{entry}'"):
        stored.set_state(
            stored.cls(**stored.get_params(model)), state | {entry: change(state[entry])}
        )


TABLE = pd.DataFrame(
    {
        "size": X[:, 0],
        "tree": [*NAMES[y][:-8].tolist(), "fir", "yew", *[np.nan] * 6],
        "grade": y % 2,
        "price": X[:, 1],
    }
)


@pytest.mark.filterwarnings("ignore:Found unknown categories")
@pytest.mark.parametrize("drop", [None, "first", "if_binary", np.array(["oak", 1], dtype=object)])
@pytest.mark.parametrize("unknown", ["ignore", "infrequent_if_exist"])
@pytest.mark.parametrize("rare", [{}, {"min_frequency": 7}, {"min_frequency": 2, "dtype": int}])
def test_one_hot_encoder(reloaded, drop, unknown, rare):
    X = TABLE[["tree", "grade"]]
    encoder = OneHotEncoder(drop=drop, handle_unknown=unknown, **rare)
    model = make_pipeline(encoder, SVC()).fit(X, y)
    new, loaded = pd.concat([X, pd.DataFrame({"tree": ["Oak"], "grade": [5]})]), reloaded(model)
    assert_same(loaded[0].transform(new), encoder.transform(new))
    assert_same(loaded[0].get_feature_names_out(), encoder.get_feature_names_out())
    np.testing.assert_allclose(
        lower(model).decision_function(new), model.decision_function(new), rtol=0, atol=1e-9
    )


@pytest.mark.parametrize(
    "columns",
    [
        ["price", "size"],
        [-1, 0],
        np.array([True, False, False, True]),
        slice("grade", "price"),
        slice(0, 4, 3),
        pd.Index(["size"], dtype=object),
        [],
        make_column_selector(dtype_include=np.number),
        make_column_selector(dtype_include=[float, "int64"]),
    ],
)
@pytest.mark.parametrize("remainder", ["drop", "passthrough", MinMaxScaler()], ids=str)
def test_column_transformer(reloaded, columns, remainder):
    texts = make_pipeline(
        SimpleImputer(strategy="constant", fill_value="none"), OneHotEncoder(sparse_output=False)
    )
    parts = [("numbers", StandardScaler(), columns), ("texts", texts, ["tree"])]
    steps = ColumnTransformer(parts, remainder=remainder).set_output(transform="pandas")
    model = make_pipeline(steps, SVC()).fit(TABLE, y)
    loaded = reloaded(model)
    pd.testing.assert_frame_equal(loaded[0].transform(TABLE), steps.transform(TABLE))
    assert loaded[0].output_indices_ == steps.output_indices_
    assert_same(loaded.fit(TABLE, y).predict(TABLE), model.predict(TABLE))
    np.testing.assert_allclose(
        lower(model).decision_function(TABLE), model.decision_function(TABLE), rtol=0, atol=1e-9
    )


def test_a_loaded_calibration_reads_scores_whatever_scikit_learn_prefers(reloaded, monkeypatch):
    model = CalibratedClassifierCV(SVC(), cv=2).fit(X, y)
    expected = model.predict_proba(NEW)
    # As versions before 1.10 fit it: on the scores of members that also have probabilities.
    for member in model.calibrated_classifiers_:
        member.estimator.probability = True
    monkeypatch.setattr(_calibration, "_PREFERS_PROBABILITIES", False)
    loaded = reloaded(model)

    monkeypatch.setattr(_calibration, "_PREFERS_PROBABILITIES", True)
    values = calibration._get_response_values

    def preferring_probabilities(estimator, X, response_method, **options):
        return values(estimator, X, ["predict_proba", "decision_function"], **options)

    monkeypatch.setattr(calibration, "_get_response_values", preferring_probabilities)
    for each in loaded, reloaded(loaded), pickle.loads(pickle.dumps(loaded)):
        assert_same(each.predict_proba(NEW), expected)
    with pytest.raises(ValueError, match=r"depends on scikit-learn's version.*probability=False"):
        reloaded(model)


@pytest.mark.parametrize(
    ("marker", "fitted_on"), [(-999.9, np.float32), (-999.9, np.float64), (99999999, np.float32)]
)
def test_a_marker_is_found_in_single_precision(marker, fitted_on, tmp_path):
    model = make_pipeline(SimpleImputer(missing_values=marker, add_indicator=True), SVC())
    save(model.fit(with_gaps(X, marker).astype(fitted_on), y), tmp_path / "model")
    for dtype in (np.float32, np.float64):
        rows = with_gaps(NEW / 2, marker).astype(dtype)
        shipped = load_predictor(tmp_path / "model").decision_function(rows)
        np.testing.assert_allclose(shipped, model.decision_function(rows), atol=1e-5)
