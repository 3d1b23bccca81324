"""An outside C++ program loads, uses, trains and saves models, and must agree with Python."""

import subprocess
import unicodedata
import zipfile
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from embedding.cpp_answers import assert_agrees, assert_close, is_constant
from released.answers import FILES, FOLDER, RECORDS
from released.rows import ROWS
from scipy import sparse
from shipped import CASES, FOUR, NUMBERS, TWO, blobs, encoded, scores_of, shipped
from sklearn.base import clone
from sklearn.preprocessing import StandardScaler

import pytsvm
from pytsvm._columns import category_key
from pytsvm.cli import main
from pytsvm.io.models import _container
from pytsvm.io.models._estimators import EstimatorWriter

TESTS = Path(__file__).parents[1]
FORMAT_1 = TESTS / "io" / "format_1"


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


PIECES = [
    *"aAsSkK10.+-' \t\x1f\x00\x7f\x85\xa0ßẞ\u212aİıſσςΣéÉeﬁ٣\u200b\ufeff\u3000가각\u0958ệỆêЙи",
    *("\u0301", "\u0323", "\u0345", "\u1100", "\u1161", "\u11a8", "\x1b[1;31m", "ǎ", "𐐀𐐨"),
]


def random_texts(pieces, count):
    random = np.random.default_rng(0)
    texts = [
        "".join(pieces[i] for i in random.integers(len(pieces), size=n % 5)) for n in range(count)
    ]
    # Some versions of pandas take texts for equal that differ only after a zero byte.
    return list({text.partition("\x00")[0]: text for text in texts}.values())


def column_of(texts):
    return pd.DataFrame({"text": pd.Series(texts, dtype=object)})


def model_of_categories(texts):
    """Predicts another number for each category."""
    targets = np.arange(1, len(texts) + 1) / len(texts)
    model = encoded(pytsvm.SVR(kernel="linear", epsilon=0))
    return model.fit(column_of(texts * 2), np.tile(targets, 2))


def test_categories_are_matched_as_in_python(ask_about):
    texts = random_texts(PIECES, 2500)
    model = model_of_categories([*texts[:300], "1", "-0"])
    rows = column_of([*texts, "+1.00", "+-0.", 1.0, 1.5, None])
    assert model[0].transform(rows[300:]).sum() > 200  # those that match, but not exactly
    assert_agrees(ask_about(model, rows), model, rows)


def test_other_readers_spellings_and_codes_for_gaps_are_in_the_file(ask_about):
    X = pd.DataFrame({"zip": ["01234", "True", None] * 4, "age": [20.0, 30, 60, np.nan] * 3})
    model = encoded(pytsvm.SVR(kernel="linear", epsilon=0))
    model[0].set_params(source={"missing": ["999"], "gap_codes": {"age": [999.0]}})
    model.fit(X, np.arange(12) % 3 + np.arange(12) % 4)
    rows = X.fillna({"zip": "NA", "age": 999}).replace({"01234": "1234.0", "True": "TRUE"})
    np.testing.assert_array_equal(model.predict(rows), model.predict(X))
    assert_agrees(ask_about(model, rows), model, rows)


@pytest.fixture
def ask_in_format_2(ask, tmp_path):
    def save_and_run(model, rows):
        model[0].aliases_ = []  # which that format does not have
        arrays = _container.ArrayWriter()
        estimator = EstimatorWriter(arrays).encode(model, "the model")
        content = _container.container_bytes({"format": 2, "model": estimator}, arrays)
        (tmp_path / "old.model").write_bytes(content)
        return ask("load", tmp_path / "old.model", rows)

    return save_and_run


def test_format_2_matches_common_letters_as_python_does(ask_in_format_2):
    blocks = [(0x20, 0x180), (0x386, 0x3CF), (0x400, 0x460), (0x1EA0, 0x1EFA), (0xFB00, 0xFB07)]
    letters = [chr(code) for first, end in blocks for code in range(first, end)]
    spellings = [unicodedata.normalize("NFD", letter) for letter in letters]
    # One category for each key, in a spelling that is not the letter's own.
    known = {category_key(letter): f" {letter}" for letter in letters}
    model = model_of_categories([*known.values(), "Việt", "東京", "서울"])
    rows = column_of([*letters, *spellings, "VIÊ\u0323T", "東 京", "大阪", "부산", "boat"])
    assert model[0].transform(rows).sum() == len(rows) - 3
    assert_agrees(ask_in_format_2(model, rows), model, rows)


@pytest.mark.parametrize(
    ("category", "cell"),
    [("Երևան", "ԵՐԵՒԱՆ"), ("서울", unicodedata.normalize("NFD", "서울")), ("ǎ", "a\u030c")],
)
def test_format_2_refuses_a_spelling_that_it_cannot_judge(category, cell, ask_in_format_2):
    model = model_of_categories([category, "other"])
    assert model[0].transform(column_of([cell])).sum() == 1
    [error] = ask_in_format_2(model, column_of([cell]))["error"]
    assert "Load the file in Python, and save it again" in error
    rows = column_of([category, f" {category}", "OTHER", "boat"])
    assert_agrees(ask_in_format_2(model, rows), model, rows)


@pytest.mark.parametrize("first_index", [0, 1])
def test_further_columns_count_for_a_model_from_libsvm(first_index, tmp_path):
    svmutil = pytest.importorskip("libsvm.svmutil")
    X, y = FOUR

    def nodes(rows):
        return [dict(enumerate(row, first_index)) for row in rows.tolist()]

    theirs = svmutil.svm_train(y, nodes(X[:, :2]), "-q -g 0.5")
    svmutil.svm_save_model(str(tmp_path / "model.libsvm"), theirs)
    expected = svmutil.svm_predict([], nodes(X), theirs, "-q")[0]
    assert expected != svmutil.svm_predict([], nodes(X[:, :2]), theirs, "-q")[0]
    pytsvm.save(pytsvm.load(tmp_path / "model.libsvm"), tmp_path / "saved.model")
    for name in ("model.libsvm", "saved.model"):
        predictor = pytsvm.load_predictor(tmp_path / name)
        assert predictor.source == {"first_index": first_index}
        for rows in (X, sparse.csr_matrix(X)):
            assert predictor.predict(rows).tolist() == expected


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
