import contextlib
import csv
import io
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import dump_svmlight_file, make_classification
from sklearn.preprocessing import StandardScaler

from pytsvm import SVC, AutoSVC, load, save
from pytsvm.cli import _predict, main
from pytsvm.io import Dataset, read_new_batches

FIXED = ("--model", "svm", "--kernel", "rbf", "--set", "C=10", "--set", "gamma=0.3")


@pytest.fixture(scope="module")
def model(tmp_path_factory, make_loans):
    """A model trained on a file with row numbers."""
    folder = tmp_path_factory.mktemp("model")
    make_loans(200).to_csv(folder / "loans.csv")
    assert main(["train", str(folder / "loans.csv"), "--save", str(folder / "m.tsvm")]) == 0
    return folder / "m.tsvm"


@pytest.fixture
def new(make_loans):
    return make_loans(50, seed=1)


def predictions(outcome):
    return [row["prediction"] for row in csv.DictReader(io.StringIO(outcome.out))]


def test_a_trained_model_has_learnt_and_reports_its_error(run, model, new):
    new.to_csv("new.csv", index=False)
    outcome = run("predict", model, "new.csv")
    n_wrong = sum(new["repaid"] != predictions(outcome))
    assert isinstance(load(model), AutoSVC)
    assert n_wrong < 10
    assert f"Wrong on {n_wrong} of 50 labelled rows" in outcome.err


LAYOUTS = {
    "no target": lambda rows: rows.drop(columns="repaid").to_csv(index=False),
    "empty target": lambda rows: rows.assign(repaid="").to_csv(index=False),
    "reversed": lambda rows: rows.iloc[:, ::-1].to_csv(index=False),
    "another column": lambda rows: rows.assign(note="seen").to_csv(),
    "other spellings": lambda rows: (
        rows.assign(home=rows["home"].str.upper())
        .rename(columns={"debt ratio": "Debt_Ratio"})
        .to_csv(sep=";", decimal=",")
    ),
    "no header": lambda rows: rows.to_csv(header=False, index=False),
    "no header, numbered": lambda rows: rows.to_csv(header=False),
    "no header or target, identifiers": lambda rows: (
        rows.iloc[:, :3].set_index(rows.index * 7 + 3).to_csv(header=False)
    ),
    "no header or target": lambda rows: rows.iloc[:, :3].to_csv(header=False, index=False),
    "no header or target, numbered": lambda rows: rows.iloc[:, :3].to_csv(header=False),
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_columns_are_matched_whatever_the_layout(run, model, new, layout):
    Path("new.csv").write_text(LAYOUTS[layout](new))
    assert predictions(run("predict", model, "new.csv")) == load(model).predict(new).tolist()


@pytest.mark.parametrize("header", ["", "income,home,debt ratio\n"])
def test_one_row_with_an_unseen_category_and_a_gap(run, model, header):
    Path("new.csv").write_text(header + "60000,boat,\n")
    outcome = run("predict", model, "new.csv")
    row = pd.DataFrame({"income": [60000], "home": ["boat"], "debt ratio": [np.nan]})
    assert predictions(outcome) == load(model).predict(row).tolist()
    assert "has not learnt, and ignores: 'home' (1 row)" in outcome.err


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("income,home\n5,own\n", "lacks the model's column 'debt ratio'"),
        ("5,own\n6,rent\n", "cannot be matched by position"),
        ("7,5,own,1,2\n9,6,rent,3,4\n", "cannot be matched by position"),
        ("income,home,debt ratio\n5,own,1\nlots,own,2\n", "line 3: 'lots' in column 'income'"),
        ("income,home,debt ratio\n5,own,1\nlots,own,high\n", "line 3: 'lots'"),
        ("1 1:5\n", "needs columns of text"),
    ],
)
def test_rows_that_do_not_fit_are_refused(run, model, content, message):
    Path("new.csv").write_text(content)
    assert message in run("predict", model, "new.csv", status=2).err


def test_what_a_spreadsheet_would_run_is_written_as_text(run):
    rows = [("=1+1", 0, "-1"), ("@A1", 0.1, "-1"), ("a;=b", 5, "=cmd()"), ("-2.5", 5.1, "=cmd()")]
    pd.DataFrame(rows, columns=["+who", "x", "y"]).to_csv("f.csv", index=False)
    run("train", "f.csv", "--drop", "+who", "--save", "m.tsvm", *FIXED)
    assert run("predict", "m.tsvm", "f.csv", "--copy", "+who", "-o", "out.csv").out == ""
    assert Path("out.csv").read_text().splitlines() == [
        '''"'+who","prediction"''',
        '''"'=1+1","-1"''',
        '''"'@A1","-1"''',
        '''"a;=b","'=cmd()"''',
        '''"-2.5","'=cmd()"''',
    ]


def test_a_column_in_another_unit_is_refused(run, model, make_loans):
    rows = make_loans(20, seed=5)
    rows.assign(income=rows["income"] * 100).to_csv("rows.csv", index=False)
    out, err = run("predict", model, "rows.csv", "-o", "out.csv", status=2)
    assert ("Most values in 'income' lie far" in err, "--keep 'income'" in err) == (True, True)
    assert (out, Path("out.csv").exists()) == ("", False)
    assert len(predictions(run("predict", model, "rows.csv", "--keep", "income"))) == 20
    # One rich customer is no fault of the file, even if there is no other.
    rows.loc[0, "income"] *= 100
    for n_rows in (1, 20):
        rows[:n_rows].to_csv("rows.csv", index=False)
        assert len(predictions(run("predict", model, "rows.csv"))) == n_rows


def test_a_label_that_is_no_class_counts_as_an_error(run, model, new):
    said = load(model).predict(new)
    new.assign(repaid=["in part"] * 10 + list(said[10:])).to_csv("new.csv", index=False)
    err = run("predict", model, "new.csv").err
    assert "Wrong on 10 of 50 labelled rows (20.0%)" in err
    assert "not among the model's classes: 'in part'" in err


def test_batches_are_written_as_they_come_and_add_up(run, model, new, monkeypatch):
    new.rename_axis("who").to_csv("new.csv")
    options = ("predict", model, "new.csv", "--scores", "--copy", "who")
    whole, seen = run(*options), []

    def in_three(*arguments):
        (data,) = read_new_batches(*arguments)
        for rows in (slice(0, 20), slice(20, 21), slice(21, 50)):
            seen.append(Path("out.csv").stat().st_size)
            copied = {"who": data.copied["who"][rows]}
            yield Dataset(data.format, data.X[rows], data.y[rows], copied=copied)

    monkeypatch.setattr(_predict, "read_new_batches", in_three)
    monkeypatch.setattr(_predict, "_ROWS_PER_STEP", 7)
    with open("out.csv", "w") as output, contextlib.redirect_stdout(output):
        err = run(*options).err
    assert 0 == seen[0] < seen[1] < seen[2]
    pd.testing.assert_frame_equal(pd.read_csv("out.csv"), pd.read_csv(io.StringIO(whole.out)))
    assert err.partition("Read 50 rows")[1:] == whole.err.partition("Read 50 rows")[1:]


def test_predicting_imports_neither_scikit_learn_nor_scipy(run, make_loans):
    make_loans().to_csv("rows.csv", index=False)
    run("certify", "rows.csv", "--save", "m")
    script = (
        "import sys, pytsvm.cli; assert pytsvm.cli.main(['predict', 'm', 'rows.csv']) == 0; "
        "assert not {'sklearn', 'scipy'} & set(sys.modules)"
    )
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert (done.returncode, "With 99% confidence" in done.stderr) == (0, True), done.stderr


def test_a_setting_that_fails_in_every_fit_gets_one_message(run, make_loans):
    make_loans().to_csv("rows.csv", index=False)
    said = run("train", "rows.csv", "--save", "m", "--set", "kernel=precomputed", status=2).err
    (line,) = said.splitlines()
    assert "square matrix" in line


def test_a_missing_code_is_remembered(run):
    Path("f.csv").write_text("x,y\n" + "0,low\n10,high\n11,high\n-99,high\n" * 3)
    run("train", "f.csv", "--missing=-99", "--save", "m.tsvm", *FIXED, "--kernel", "linear")
    assert predictions(run("predict", "m.tsvm", "f.csv"))[:4] == ["low", "high", "high", "high"]


@pytest.mark.parametrize("n_features", [6, 600])
def test_libsvm_indices_start_where_they_did_in_training(run, n_features):
    X, y = make_classification(40, n_features, random_state=0)
    dump_svmlight_file(X, y, "train", zero_based=True)
    run("train", "train", "--save", "m.tsvm", *FIXED)
    X[:, [0, -1]] = 0
    expected = load("m.tsvm").predict(X).astype(str).tolist()
    dump_svmlight_file(X, y, "narrow", zero_based=True)
    assert predictions(run("predict", "m.tsvm", "narrow")) == expected
    dump_svmlight_file(np.c_[X, np.ones(40)], y, "wide", zero_based=True)
    outcome = run("predict", "m.tsvm", "wide")
    assert predictions(outcome) == expected
    assert "Ignored 40 values" in outcome.err


@pytest.mark.parametrize("has_names", [False, True])
def test_a_model_saved_from_python(run, has_names):
    X, y = make_classification(30, 4, random_state=0)
    frame = pd.DataFrame(X, columns=list("abcd"))
    fitted = SVC().fit(frame if has_names else X, y)
    save(fitted, "m.tsvm")
    (frame.iloc[:, ::-1] if has_names else frame).assign(y=y).to_csv("f.csv", index=False)
    expected = fitted.predict(frame if has_names else X).astype(str).tolist()
    assert predictions(run("predict", "m.tsvm", "f.csv")) == expected
    save(StandardScaler().fit(X), "m.tsvm")
    assert "predicts nothing" in run("predict", "m.tsvm", "f.csv", status=2).err


def test_train_tunes_what_is_not_set(run, make_loans):
    make_loans().to_csv("f.csv", index=False)
    out = run("train", "f.csv", "--save", "m.tsvm", "--kernel", "rbf", "--set", "C=3").out
    final = load("m.tsvm")[-1]
    assert (final.C, type(final.gamma), final.shape_fit_[0]) == (3, float, 120)
    assert "Cross-validated error" in out
