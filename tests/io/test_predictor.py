"""A model file's predictor gives its estimator's answers, for rows in every form."""

import datetime
import pickle
import subprocess
import sys
from decimal import Decimal
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import scipy.sparse as sp
from numpy.testing import assert_array_equal
from runtimes import assert_answers
from shipped import CASES, MANY, NUMBERS, TWO, blobs, certified, encoded, scaled, shipped, table
from sklearn.base import clone
from sklearn.compose import ColumnTransformer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

import pytsvm
from pytsvm import SVC, AutoSVC, AutoSVR, export, load, load_predictor, save
from pytsvm._lowering import lower, quickly
from pytsvm._support import final_step


@pytest.fixture
def opened(tmp_path):
    def save_and_open(model):
        save(model, tmp_path / "model")
        return load_predictor(tmp_path / "model")

    return save_and_open


@pytest.mark.parametrize("name", CASES)
def test_every_kind_of_model(opened, name, tmp_path):
    model, rows = shipped(name)
    predictor = opened(model)
    answers = predictor.answer(rows)
    assert_answers(answers._asdict(), model, rows)
    assert_array_equal(predictor.predict(rows), answers.predictions)
    assert predictor.has_probabilities == hasattr(model, "predict_proba")
    certificate = getattr(model, "certificate_", None)
    assert predictor.sentence == (certificate and certificate.sentence)
    for copy in load(tmp_path / "model"), pickle.loads(pickle.dumps(model)):
        assert lower(copy).digest == predictor.digest


def test_the_cases_reach_every_part_of_an_interval():
    intervals = [lower(shipped(name).model).output.interval for name in CASES if "adaptive" in name]
    assert all(each.spread is not None for each in intervals)
    assert any(each.of_logarithm for each in intervals)
    assert any(each.lowest is not None for each in intervals)
    assert "row" not in lower(shipped("certified_without_counter").model).feature_names


def test_rows_in_every_form(opened):
    model, rows = shipped("encoder")
    predictor = opened(model)
    assert predictor.feature_names == ("home", "income", "since", "größe")
    assert predictor.column_kinds == ("text", "number", "date", "text")
    assert predictor.categories[3] == ("S", "XL")
    assert predictor.count_unseen(rows) == model[0].count_unseen(rows) != {}
    expected, records = model.decision_function(rows), rows.to_dict("records")
    in_other_types = [
        record | {"income": Decimal(record["income"]), "since": str(record["since"]), "id": 7}
        for record in records
    ]
    for X in (
        rows.iloc[:, ::-1].assign(further="x"),
        rows.astype({"home": "category", "income": "Float64"}),
        records,
        in_other_types,
        rows.to_numpy(),
        rows.to_numpy().tolist(),
    ):
        assert_array_equal(predictor.decision_function(X), expected)
    assert_array_equal(predictor.decision_function(pd.concat([rows] * 3))[-len(rows) :], expected)
    assert_array_equal(predictor.decision_function(records[0]), expected[:1])
    assert (
        predictor.decision_function([]).shape == predictor.answer(rows[:0]).scores.shape == (0, 4)
    )
    assert_array_equal(pickle.loads(pickle.dumps(predictor)).decision_function(rows), expected)


def test_the_callers_sparse_rows_are_left_as_they_are(opened):
    X = sp.csr_array(([1.0, 2.0, 0.5], [2, 0, 2], [0, 3]), shape=(1, 3))
    model = shipped("svc").model
    assert opened(model).decision_function(X) == pytest.approx(
        model.decision_function([[2, 0, 1.5]])
    )
    assert X.indices.tolist() == [2, 0, 2]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda row: {"home": "own"}, "Row 0 lacks the columns 'income', 'since', 'größe'"),
        (lambda row: row | {"income": "high"}, "'income' must hold numbers"),
        (lambda row: row | {"income": np.inf}, "infinity.*income"),
        (lambda row: row | {"since": "soon"}, "'since' must hold dates"),
        (lambda row: row | {"since": 2020}, "'since' must hold dates"),
        (lambda row: row | {"home": ["own"]}, "'home' holds lists"),
        (lambda row: list(row.values()), "rows and columns"),
        (lambda row: [list(row.values())[:3]], "3 columns, but the model takes 4"),
        (lambda row: pd.DataFrame([row]).iloc[:, [0, 0, 1, 2, 3]], "several columns named 'home'"),
        (lambda row: sp.csr_matrix((1, 4)), "cannot hold"),
    ],
)
def test_a_bad_row_is_named(opened, change, message):
    row = {"home": "own", "income": 3, "since": datetime.date(1970, 5, 1), "größe": None}
    predictor = opened(shipped("encoder").model)
    assert len(predictor.predict(row)) == 1
    with pytest.raises(ValueError, match=message):
        predictor.predict(change(row))


def test_a_dropped_column_need_not_be_given_and_a_strict_encoder_refuses_only_what_is_there(opened):
    X = pd.DataFrame({"id": list("pqrstu"), "kind": list("aaabbb")})
    model = make_pipeline(ColumnTransformer([("kind", OneHotEncoder(), ["kind"])]), SVC())
    predictor = opened(model.fit(X, [0, 0, 0, 1, 1, 1]))
    assert predictor.column_kinds == ("unused", "text")
    assert predictor.predict({"kind": "b"}).tolist() == [1]
    assert predictor.predict(pd.concat([X] * 20)).sum() == 60
    for kind in "B", None:
        with pytest.raises(ValueError, match="kind"):
            predictor.predict({"kind": kind})


@pytest.mark.parametrize(
    "labels",
    [
        np.array([0.5, 2], np.float32) * 2,
        np.array([1, 2**63], np.uint64),
        np.array([False, True]),
        np.array(["a", "é"], object),
        np.array(["2020-01-01", "2021-05-06"], "M8[D]"),
        np.array([3, 90], "m8[s]"),
    ],
    ids=lambda labels: labels.dtype.name,
)
def test_labels_keep_their_type(opened, labels):
    predictor = opened(SVC().fit([[0], [1]], labels))
    assert_array_equal(predictor.predict([[0], [1]]), labels, strict=True)


def test_what_only_an_estimator_can_run_is_saved_and_says_so(tmp_path):
    X, y = table(TWO)
    passing = ColumnTransformer([("kept", "passthrough", ["größe"])])
    model = make_pipeline(passing, OneHotEncoder(), SVC()).fit(X, y)
    save(model, tmp_path / "model")
    assert_array_equal(load(tmp_path / "model").decision_function(X), model.decision_function(X))
    with pytest.raises(ValueError, match=r"only with pytsvm\.load\. Text or dates pass through"):
        load_predictor(tmp_path / "model")
    with pytest.raises(ValueError, match="Cannot save this certified model"):
        save(certified(clone(model)).fit(X, y), tmp_path / "model")


def test_predicting_imports_neither_scikit_learn_nor_pandas(opened, tmp_path):
    opened(shipped("certified_recall").model)
    program = """
import sys, pytsvm
row = {"home": "Own", "income": 5.0, "since": None, "größe": "S"}
assert pytsvm.load_predictor(sys.argv[1]).predict(row)[0] in ("no", "yes")
assert not {"sklearn", "pandas", "scipy"} & set(sys.modules)
"""
    subprocess.run([sys.executable, "-c", program, tmp_path / "model"], check=True)


# A certified model that was changed


CHANGES = {
    "model": lambda model, X, y: model.estimator_[-1].fit(X, y[::-1]),
    "scaler": lambda model, X, y: model.estimator_[0].fit(X + 1),
    "in place": lambda model, X, y: model.estimator_[0].mean_.fill(0),
    "step": lambda model, X, y: model.estimator_.steps.insert(0, ("new", StandardScaler().fit(X))),
}


@pytest.mark.parametrize("change", CHANGES)
@pytest.mark.parametrize("origin", ["fit", "load", "pickle"])
def test_a_certified_model_that_was_changed_does_not_leave(change, origin, tmp_path):
    X, y = MANY
    model = certified(scaled(SVC())).fit(X, y)
    save(model, tmp_path / "model")
    if origin == "load":
        model = load(tmp_path / "model")
    CHANGES[change](model, X, y)
    if origin == "pickle":
        model = pickle.loads(pickle.dumps(model))
    for whole in model, make_pipeline(model):
        for write in save, export:
            with pytest.raises(ValueError, match="refitted or changed after it was certified"):
                write(whole, tmp_path / "changed.onnx")
    assert not (tmp_path / "changed.onnx").exists()
    save(model.fit(X, y), tmp_path / "model")


@pytest.mark.parametrize("suffix", [".model", ".pickle"])
def test_nor_does_one_from_an_older_format(suffix, tmp_path):
    stored = (Path(__file__).parents[1] / "released/format_2/certified_recall").with_suffix(suffix)
    model = load(stored) if suffix == ".model" else pickle.loads(stored.read_bytes())
    save(model, tmp_path / "model")
    final_step(model.estimator_).threshold_ += 1
    with pytest.raises(ValueError, match="refitted or changed"):
        save(model, tmp_path / "model")


def test_a_changed_interval_does_not_leave(tmp_path):
    model = pytsvm.CertifiedRegressor(pytsvm.SVR(), coverage=0.7).fit(*blobs([], 240))
    model.estimator_.fit(*NUMBERS)
    with pytest.raises(ValueError, match="refitted or changed"):
        save(model, tmp_path / "model")


# A few rows of an estimator


@pytest.mark.parametrize("name", ["encoder", "encoder_of_array", "auto", "auto_in_cells"])
def test_a_few_rows_get_the_bits_that_they_get_among_many(name):
    model, rows = shipped(name)
    pipeline = getattr(model, "pipeline_", model)
    for method in "predict", "decision_function", "predict_proba":
        if hasattr(pipeline, method):
            expected = getattr(pipeline, method)(rows)
            assert_array_equal(quickly(pipeline, method, rows), expected, strict=True)
            assert_array_equal(quickly(pipeline, method, rows[3:4]), expected[3:4], strict=True)


@pytest.mark.parametrize("name", ["pca", "one_hot", "encoder_of_wide_sparse", "calibrated", "svc"])
def test_no_shortcut_is_taken_where_the_bits_could_differ(name):
    model, rows = shipped(name)
    assert quickly(model, "predict", rows.toarray() if sp.issparse(rows) else rows) is None


def test_the_shortcut_follows_a_pipeline_that_changes():
    X, y = table(blobs([0, 1, 2]))
    model, rows = encoded(SVC()).fit(X, y), X[:5]
    for change in (
        lambda: None,
        lambda: model[-1].fit(model[0].transform(X), y[::-1]),
        lambda: model[-1].set_params(decision_function_shape="ovo"),
        lambda: model[0].fit(X.assign(income=X["income"] * 2)),
        lambda: model.set_params(svc=SVC(C=9).fit(model[0].transform(X), y)),
    ):
        change()
        assert_array_equal(quickly(model, "decision_function", rows), model.decision_function(rows))


@pytest.mark.parametrize("Auto", [AutoSVC, AutoSVR])
def test_a_few_bad_rows_get_the_error_that_many_get(Auto):
    X, y = table(blobs([0, 1], 120))
    model = Auto().fit(X, y)
    assert_array_equal(model.predict(X[:9]), model.predict(X)[:9], strict=True)
    for bad, message in [
        (X.drop(columns="home"), "lacks the columns 'home'"),
        (X.assign(since=3.0), "must hold dates"),
        (np.zeros(X.shape), "must be a data frame"),
    ]:
        for rows in bad, bad[:1]:
            with pytest.raises(ValueError, match=message):
                model.predict(rows)
