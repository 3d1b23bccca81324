"""An outside C++ program loads, uses, trains and saves models, and must agree with Python."""

import subprocess
import zipfile
from collections import defaultdict
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from released.answers import FILES, FOLDER, RECORDS
from released.rows import ROWS
from scipy import sparse
from shipped import CASES, FOUR, NUMBERS, TWO, blobs, encoded, predictions_of, scores_of, shipped
from sklearn.base import clone, is_regressor
from sklearn.preprocessing import StandardScaler

import pytsvm
from pytsvm.cli import main

TESTS = Path(__file__).parents[1]
FORMAT_1 = TESTS / "io" / "format_1"


@pytest.fixture(scope="module")
def programs(build_cpp):
    return build_cpp(Path(__file__).parent / "program")


def cell_line(cell):
    if isinstance(cell, str):
        return "t" + cell.encode(errors="surrogateescape").hex()
    if isinstance(cell, pd.Timestamp):
        cell = (cell - pd.Timestamp(0)) / pd.Timedelta(days=1)
    return "nan" if pd.isna(cell) else repr(float(cell))


@pytest.fixture
def ask(programs, run, tmp_path):
    """Runs use_model, and returns the values that it printed under each name."""

    def run_program(command, subject, rows, *more):
        rows = rows.toarray() if sparse.issparse(rows) else rows
        cells = np.asarray(rows, dtype=object).ravel()
        (tmp_path / "cells").write_text("".join(f"{cell_line(cell)}\n" for cell in cells))
        files = (tmp_path / "cells", tmp_path / "copy.model")
        answers = defaultdict(list)
        for line in run(programs / "use_model", command, subject, *files, *more).splitlines():
            name, value = line.split(" ")
            answers[name].append(bytes.fromhex(value).decode())
        return answers

    return run_program


@pytest.fixture
def ask_about(ask, tmp_path):
    def save_and_run(model, rows):
        pytsvm.save(model, tmp_path / "saved.model")
        return ask("load", tmp_path / "saved.model", rows)

    return save_and_run


def assert_close(texts, expected, tolerance=1e-9):
    np.testing.assert_allclose(np.array(texts, float), np.ravel(expected), rtol=0, atol=tolerance)


def is_constant(model):
    return (
        hasattr(model, "certificate_") and model.certificate_.details["model"] == "constant model"
    )


def assert_agrees(answers, model, rows):
    assert not answers["error"]
    assert_close(answers["score"], scores_of(model, rows))
    assert answers["lone_score"] == answers["score"] == answers["sparse_score"]
    assert answers["later_allocations"] == ["0"] != answers["first_allocations"]
    if is_regressor(model):
        assert_close(answers["prediction"], predictions_of(model, rows))
    else:
        assert answers["prediction"] == list(map(str, predictions_of(model, rows)))
        assert answers["label"] == list(map(str, getattr(model, "classes_", [-1, 1])))
    accepted = model.accepts(rows) if hasattr(model, "accepts") else [True] * rows.shape[0]
    assert answers["accepted"] == list(map(str, accepted))
    has_probabilities = hasattr(model, "predict_proba") and not is_constant(model)
    assert_close(answers["probability"], model.predict_proba(rows) if has_probabilities else [])
    has_interval = hasattr(model, "predict_interval")
    assert_close(answers["interval"], model.predict_interval(rows) if has_interval else [])
    assert answers["column"] == list(getattr(rows, "columns", []))
    if certificate := getattr(model, "certificate_", None):
        for field in ("method", "risk_bound", "delta"):
            assert answers[field] == [str(getattr(certificate, field))]
        assert answers["assumption"] == list(certificate.assumptions)


@pytest.mark.parametrize("name", CASES)
def test_a_saved_model_is_the_same_function(name, ask_about, tmp_path):
    model, rows = shipped(name)
    answers = ask_about(model, rows)
    assert_agrees(answers, model, rows)
    certificate = getattr(model, "certificate_", None)
    assert answers["sentence"] == ([certificate.sentence] if certificate else [])
    assert (tmp_path / "copy.model").read_bytes() == (tmp_path / "saved.model").read_bytes()


def test_the_cases_reach_what_they_are_for():
    assert is_constant(shipped("certified_constant").model)
    for name in ("certified_unseen_class", "certified_unseen_third"):
        assert np.isinf(scores_of(*shipped(name))[:, 0]).all()
    for name in ("certified_recall", "certified_cost"):
        assert shipped(name).model.certificate_.details["threshold"] != 0
    for model, rows in map(shipped, ("certified_abstaining", "certified_abstaining_three")):
        assert 0 < model.accepts(rows).mean() < 1
    stored = {name for name in pytsvm.__all__ if hasattr(getattr(pytsvm, name), "_get_state")}
    used = {type(part).__name__ for case, _ in CASES.values() for part in parts_of(case)}
    assert stored <= used


def parts_of(estimator):
    return [estimator, *estimator.get_params().values()]


@pytest.mark.parametrize("path", sorted(FORMAT_1.glob("*.model")), ids=lambda path: path.stem)
def test_a_file_of_format_1(path, ask):
    model = pytsvm.load(path)
    rows = TWO[0]
    if path.stem.startswith("command"):
        rows = pd.read_csv(FORMAT_1 / "loans.csv", na_values=[-999], parse_dates=["since"])
        rows = rows[list(model.feature_names_in_)]
    answers = ask("load", path, rows)
    assert_agrees(answers, model, rows)
    if certificate := getattr(model, "certificate_", None):
        claim = certificate.sentence.partition(" confidence, ")[2].partition(", provided")[0]
        [sentence] = answers["sentence"]
        assert f"at least 1 - {certificate.delta}, {claim} " in sentence
        assert all(assumption in sentence for assumption in certificate.assumptions)
        assert ("no better than" in sentence) == ("no better than" in certificate.sentence)


NOT_FOR_CPP = ("/calibrated_", "/svc_precomputed")


@pytest.mark.parametrize(
    "name",
    [
        name
        for name in FILES
        if name != "format_2/encoder" and not any(map(name.count, NOT_FOR_CPP))
    ],
)
def test_a_released_file_gives_the_answers_that_it_gave(name, ask):
    record, path = RECORDS[name], FOLDER / f"{name}.model"
    rows, outputs = ROWS[record["rows"]].new, record["outputs"]
    answers = ask("load", path, rows)
    assert_agrees(answers, pytsvm.load(path), rows)
    scores = np.array(outputs.get("decision_function", outputs["predict"]), float)
    assert_close(answers["score"], scores)
    if "decision_function" in outputs:
        assert answers["prediction"] == list(map(str, outputs["predict"]))
    if "sentence" in record:
        assert answers["sentence"] == [record["sentence"]]


@pytest.mark.parametrize("name", [name for name in FILES if "/tie_" in name])
def test_ties_are_settled_as_in_python(name, ask_about):
    X, y, rows, _ = ROWS[RECORDS[name]["rows"]]
    released = pytsvm.load(FOLDER / f"{name}.model")
    for model in (released, clone(released).fit(X, y)):
        assert_agrees(ask_about(model, rows), model, rows)


def test_a_model_that_came_from_libsvm_keeps_its_ties(ask_about, tmp_path):
    # At 0 each pair is on its boundary, which LIBSVM gives to the class that it lists later.
    (tmp_path / "libsvm.txt").write_text(
        "svm_type c_svc\nkernel_type linear\nnr_class 3\ntotal_sv 3\nrho 0 0 0\nlabel 3 1 2\n"
        "nr_sv 1 1 1\nSV\n1 1 1:1\n-1 1 1:2\n-1 -1 1:3\n"
    )
    model, rows = pytsvm.load(tmp_path / "libsvm.txt"), np.array([[0.0], [1.0], [-1.0]])
    answers = ask_about(model, rows)
    assert answers["prediction"][0] == "2"
    assert_agrees(answers, model, rows)


@pytest.mark.parametrize(
    "labels",
    [
        np.array([False, True]),
        np.array([-128, 127], np.int8),
        np.array([-(2**63), 2**62, 2**62 + 1]),
        np.array([2**64 - 2, 2**64 - 1], np.uint64),
        np.array([-2, 0, 1e15]),
        np.array([-3, 512], np.float32),
        np.array([-3, 0, 512], np.float16),
        np.array(["", "é", "猫🐈"]),
        np.array(["a b", "é", "猫🐈"], object),
        np.array(["1600-02-29", "1969-12-31", "2100-03-01"], "M8[D]"),
        np.array(["1969-12-31T23:59:59.000000007", "2024-02-29T01:02:03"], "M8[ns]"),
        np.array(["1969-11", "2024-01"], "M8[M]"),
        np.array([-1, 5], "m8[s]"),
    ],
    ids=lambda labels: str(labels.dtype),
)
def test_labels_of_every_type(labels, ask_about):
    X, y = blobs(labels, 0)
    model = pytsvm.SVC().fit(X, y)
    assert_agrees(ask_about(model, X), model, X)


def test_categories_are_matched_as_in_python(ask_about):
    pieces = [
        *"aAsSkK10.+-' \t\x1f\x00\x7f\x85\xa0ßẞ\u212aİıſσςΣéÉeﬁ٣\u200b\ufeff\u3000가각\u0958",
        *("\u0301", "\u0323", "\u0345", "\u1100", "\u1161", "\u11a8", "\x1b[1;31m", "\x1b[", "𐐀𐐨"),
    ]
    random = np.random.default_rng(0)
    texts = [
        "".join(pieces[i] for i in random.integers(len(pieces), size=n % 5)) for n in range(2500)
    ]
    # Some versions of pandas take texts for equal that differ only after a zero byte.
    texts = list({text.partition("\x00")[0]: text for text in texts}.values())
    known = pd.DataFrame({"text": pd.Series([*texts[:300], "1", "-0"] * 2, dtype=object)})
    model = encoded(pytsvm.SVR(kernel="linear")).fit(known, np.tile(np.arange(302) / 300, 2))
    rows = pd.DataFrame(
        {"text": pd.Series([*texts, "+1.00", "+-0.", 1.0, 1.5, None], dtype=object)}
    )
    assert model[0].transform(rows[300:]).sum() > 200  # those that match, but not exactly
    assert_agrees(ask_about(model, rows), model, rows)


def test_an_archive_with_64_bit_records(ask_about, monkeypatch, tmp_path):
    monkeypatch.setattr(zipfile, "ZIP64_LIMIT", 2000)
    model, rows = shipped("svc")
    assert_agrees(ask_about(model, rows), model, rows)
    assert b"PK\x06\x06" in (tmp_path / "saved.model").read_bytes()


TWIN_PARAMS = {"C1": 0.5, "C2": 0.25, "ridge": 2}
TRAINED = {
    "svm": (pytsvm.SVC, {"C": 2}),
    "twin": (pytsvm.TwinSVC, TWIN_PARAMS),
    "least-squares": (pytsvm.LeastSquaresTwinSVC, TWIN_PARAMS),
    "svr": (pytsvm.SVR, {"C": 2, "epsilon": 0.25}),
}


@pytest.mark.parametrize("kernel", ["linear", "rbf"])
@pytest.mark.parametrize(
    ("kind", "n_classes"),
    [("svm", 2), ("svm", 4), ("twin", 2), ("twin", 4), ("least-squares", 4), ("svr", 0)],
)
def test_python_opens_what_cpp_trained(kind, n_classes, kernel, ask, tmp_path):
    X, y = {0: NUMBERS, 2: blobs([-4, 2]), 4: FOUR}[n_classes]
    answers = ask(kind, kernel, np.c_[X, y], "3")
    opened = pytsvm.load(tmp_path / "copy.model")
    assert_agrees(answers, opened, X)

    cls, params = TRAINED[kind]
    own = cls(kernel=kernel, gamma=0.5, tol=1e-8, **params).fit(X, y)
    assert type(opened) is cls
    assert opened.get_params() == own.get_params()
    assert_close(answers["score"], scores_of(own, X), 1e-4)
    names = ["support_", "n_support_", "dual_coef_", "support_vectors_", "intercept_"]
    for name in names if kind in ("svm", "svr") else ["plane_norms_"]:
        np.testing.assert_allclose(getattr(opened, name), getattr(own, name), atol=1e-3)


@pytest.mark.parametrize(
    ("name", "fault"),
    [
        ("calibrated_sigmoid", "'CalibratedClassifierCV', which C++ cannot run"),
        ("encoder", "'TableEncoder', which C++ cannot run as a model"),
        ("svc_precomputed", "precomputed"),
    ],
)
def test_what_cpp_cannot_run_in_format_2_is_refused_by_name(name, fault, ask):
    [error] = ask("load", FOLDER / "format_2" / f"{name}.model", TWO[0])["error"]
    assert error.startswith(f"Cannot load {FOLDER}")
    assert fault in error


def test_a_file_without_a_predictor_says_why(ask_about):
    [error] = ask_about(StandardScaler().fit(TWO[0]), TWO[0])["error"]
    assert "only Python can run it. A StandardScaler transforms rows" in error


def test_a_precomputed_kernel(ask_about):
    X, y = FOUR
    model, rows = pytsvm.SVC(kernel="precomputed").fit(X[:60] @ X[:60].T, y[:60]), X @ X[:60].T
    assert_agrees(ask_about(model, rows), model, rows)


def test_a_small_file_cannot_ask_for_much_memory(ask_about):
    model, n_rows = pytsvm.TwinSVR().fit(np.eye(50), np.arange(50)), 63_000
    rows = sparse.lil_matrix((n_rows, 50))
    rows[500::1000] = 1  # the rows from which the kernel's centre is taken
    crafted = replace(
        model._model.expansion, rows=rows.tocsr(), coef=sparse.csr_matrix((n_rows, 2))
    )
    model._model = replace(model._model, expansion=crafted)
    [error] = ask_about(model, np.eye(50))["error"]
    assert "'rows' would take too much memory" in error


@pytest.mark.parametrize(
    ("name", "row", "fault"),
    [
        ("svc", [1, np.nan, 1], "NaN"),
        ("pca", [1, np.nan, 1], "no step of the model fills it"),
        ("imputer_marked", [1, 1, np.nan, 1], "no step of the model fills it"),
        ("imputer", [1, 1, 1, np.inf], "infinity"),
        ("min_max_scaler", [1, np.inf, 1], "infinity"),
        ("svc", [1, 1], "2 cells are not whole rows of 3"),
        ("encoder", ["own", "much", 1, "S"], "column 1 takes numbers, not the text 'much'"),
        ("encoder", ["Z\udcfcrich", 1, 1, "S"], "UTF-8"),
    ],
)
def test_a_bad_row_is_refused(name, row, fault, ask_about):
    [error] = ask_about(shipped(name).model, [row])["error"]
    assert fault in error


def test_the_example_scores_rows_with_the_commands_model(programs, tmp_path):
    frame, y = CASES["certified"][1]
    frame = frame[["home", "income"]].round()
    frame.assign(repaid=y).to_csv(tmp_path / "loans.csv", index=False)
    path = tmp_path / "loans.model"
    assert main(["certify", str(tmp_path / "loans.csv"), "--save", str(path)]) == 0
    result = subprocess.run(
        [programs / "score_rows", path],
        input=frame.to_csv(sep="\t", index=False, header=False, lineterminator="\n"),
        capture_output=True,
        encoding="utf-8",
        check=True,
    )
    model = pytsvm.load(path)
    labels, scores = zip(*(line.split("\t") for line in result.stdout.splitlines()), strict=True)
    assert list(labels) == model.predict(frame).tolist()
    assert_close(scores, model.decision_function(frame), 1e-5)
    assert result.stderr.startswith(model.certificate_.sentence)
