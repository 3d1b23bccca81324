"""What is refused in a frame is refused in whatever else holds the same rows."""

import uuid

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.compose import make_column_transformer
from sklearn.datasets import dump_svmlight_file
from sklearn.feature_extraction import DictVectorizer
from sklearn.linear_model import Ridge, RidgeClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from pytsvm import (
    CertifiedClassifier,
    CertifiedRegressor,
    certify_predictions,
    check,
    read_data,
    save,
    verify,
)
from pytsvm.cli import main
from pytsvm.exceptions import Refusal

CONTAINERS = pytest.mark.parametrize(
    "hold", [np.asarray, sparse.csr_matrix, sparse.csc_array, np.ndarray.tolist]
)


@pytest.fixture
def command(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)

    def run(line, status):
        assert main(line.split()) == status
        return " ".join("".join(capsys.readouterr()).split())

    return run


def fit(X, y, keep=None, **beside):
    return CertifiedClassifier(RidgeClassifier(), method="holdout", keep=keep).fit(X, y, **beside)


def independent(n_rows=1000, width=5):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(n_rows, width)).round(3)
    return X, 1 * (X[:, 0] + rng.normal(size=n_rows) > 0.5)


def visits(n_patients=200, n_each=6):
    """The first column numbers the patients, whose visits are too unlike to show without it."""
    rng = np.random.default_rng(0)
    patient = rng.permutation(np.repeat(np.arange(n_patients), n_each))
    traits = rng.normal(size=(n_patients, 6))
    X = (traits[patient] + 0.45 * rng.normal(size=(len(patient), 6))).round(3)
    is_sick = 0.7 * traits[:, 0] + rng.normal(size=n_patients) > 0
    return np.c_[1000 + patient, X], 1 * is_sick[patient]


@CONTAINERS
def test_an_identifier_that_repeats(hold):
    X, y = visits()
    with pytest.raises(Refusal, match="Column 0 looks like an identifier"):
        fit(hold(X), y)
    assert fit(hold(X[:, 1:]), y, groups=X[:, 0]).certificate_.record.n_given_groups == 200


@pytest.mark.parametrize("hold", [np.asarray, sparse.csr_matrix, pd.DataFrame, np.ndarray.tolist])
def test_an_identifier_that_indicators_spell(hold):
    X, y = visits()
    with pytest.raises(Refusal, match="indicators in columns 6 to 205 spell an identifier"):
        fit(hold(np.c_[X[:, 1:], pd.get_dummies(X[:, 0])]), y)
    X, y = independent()
    town = np.random.default_rng(1).integers(100, size=len(y))
    assert fit(hold(np.c_[X, pd.get_dummies(town)]), y).certificate_.risk_bound < 0.4


@pytest.mark.parametrize(
    "hold", [pd.DataFrame.to_numpy, lambda X: X.to_numpy().tolist(), lambda X: X.to_dict("records")]
)
def test_dates_along_which_the_errors_rise(hold):
    X, y = independent()
    rows = pd.DataFrame(X).add_prefix("x").assign(seen=pd.date_range("2022", periods=len(y)))
    is_wrong = np.random.default_rng(1).random(len(y)) < np.linspace(0, 0.7, len(y)) ** 2
    with pytest.raises(Refusal, match=r"The rows change with (column 5|'seen')"):
        certify_predictions(y, y ^ is_wrong, X=hold(rows))


def test_dates_without_a_name_limit_the_sentence():
    X, y = independent()
    rows = pd.DataFrame(X).assign(seen=pd.date_range("2022", periods=len(y))).to_numpy()
    model = make_pipeline(make_column_transformer((StandardScaler(), [0, 1])), RidgeClassifier())
    sentence = CertifiedClassifier(model).fit(rows, y).certificate_.sentence
    assert "column 5 lies from 2022-01-01 to 2024-09-26 in new rows too" in sentence


@CONTAINERS
def test_a_number_for_each_row(hold):
    X, y = independent()
    order = np.argsort(y, kind="stable")
    with pytest.raises(Refusal, match="Column 5 is a date or a counter"):
        fit(hold(np.c_[X[order], np.arange(len(y))]), y[order])
    assert fit(hold(X[order]), y[order]).certificate_.risk_bound < 0.35


@CONTAINERS
def test_gaps_that_were_filled_by_class(hold):
    X, y = independent(width=20)
    own = pd.Series(X[:, 13] + y).mask(np.arange(len(y)) % 2 == 0)
    X[:, 13] = own.fillna(own.groupby(y).transform("mean"))
    with pytest.raises(Refusal, match="Column 13 "):
        fit(hold(X), y)
    X[:, 13] = own.fillna(own.mean())
    assert fit(hold(X), y).certificate_.risk_bound < 0.35


@pytest.mark.parametrize("name", ["rows.npz", "rows.svm"])
def test_an_identifier_in_a_file_of_numbers(command, name):
    X, y = visits()
    np.savez("rows.npz", X=X, y=y)
    dump_svmlight_file(X, y, "rows.svm", zero_based=False)
    assert "feature 1 looks like an identifier" in command(f"certify {name}", 2)
    command(f"certify {name} --keep 1 --allow-copies --kernel linear", 0)
    command(f"train {name} --kernel linear --save m", 0)


@pytest.mark.parametrize("name", ["rows.npz", "rows.svm"])
def test_serial_numbers_in_the_middle_of_a_wide_file(command, name):
    X, y = independent(400, width=150)
    X[:, 75] = 1 + np.random.default_rng(1).permutation(400)
    np.savez("rows.npz", X=X, y=y)
    dump_svmlight_file(X, y, "rows.svm", zero_based=False)
    assert "feature 76 follows the order of the rows" in command(f"certify {name}", 2)


def test_an_identifier_in_bytes(command):
    pytest.importorskip("pyarrow")
    X, y = visits()
    ids = [uuid.UUID(int=int(number) << 90).bytes for number in X[:, 0]]
    pd.DataFrame(X[:, 1:]).add_prefix("x").assign(patient=ids, y=y).to_parquet("rows.parquet")
    assert "'patient' looks like an identifier" in command("certify rows.parquet --drop patient", 2)
    assert "a new group by 'patient'" in command("certify rows.parquet --group patient", 0)


def test_an_identifier_beside_predictions_that_only_the_rows_show(command):
    X, y = visits(40, 30)
    rows = pd.DataFrame(X[:, 1:]).add_prefix("x").assign(said=1 * (X[:, 1] > 0), y=y)
    rows.insert(0, "file", [f"s{number:.0f}_img{at}.png" for at, number in enumerate(X[:, 0])])
    rows.to_csv("rows.csv", index=False)
    assert "column 'file'" in command("certify rows.csv --target y --predictions said", 2)


def test_the_reader_tells_the_estimator_the_name_of_the_target(tmp_path):
    X, _ = independent()
    price = np.exp(5 + X[:, 0]).round(2)
    rows = pd.DataFrame({"a": X[:, 1], "log_price": np.log(price), "price": price})
    rows.to_csv(tmp_path / "rows.csv", index=False)
    with pytest.raises(Refusal, match="'log_price' of X is the target itself"):
        CertifiedRegressor(Ridge()).fit(*read_data(tmp_path / "rows.csv"))


def upsampled(rows):
    sick = rows[rows["y"] == 1]
    return pd.concat([rows, sick, sick]).sample(frac=1, random_state=0)


def test_copies_of_one_class_within_their_groups():
    X, y = independent()
    rows = pd.DataFrame(X).add_prefix("x").assign(y=y, patient=np.arange(len(y)) % 100)

    def fit_by_patient(own):
        own = own.reset_index(drop=True)
        return fit(own.filter(like="x"), own["y"], groups=own["patient"].to_numpy())

    for copied in (upsampled(rows), rows.groupby("y").sample(900, replace=True, random_state=0)):
        with pytest.raises(Refusal, match="repeat an earlier row, which"):
            fit_by_patient(copied)
        with pytest.raises(Refusal, match="repeat an earlier row, which"):
            certify_predictions(copied["y"], 1 * (copied["x0"] > 0), groups=copied["patient"])
    # Copies of all rows, and traits that never change, leave each group's mixture as it is.
    static = rows.assign(**{f"x{at}": X[rows["patient"], at] for at in range(5)})
    counts = np.random.default_rng(1).poisson(0.2 + 3 * y, size=(2, len(y)))
    diary = static.assign(x3=counts[0], x4=counts[1])
    rng = np.random.default_rng(2)
    product = np.where(rng.random(len(y)) < 0.7 * y, 0, rng.integers(12, size=len(y)))
    offers = static.assign(**{f"x{at}": X[product, at] for at in (2, 3, 4)})
    for harmless in (pd.concat([rows, rows]), static, diary, offers):
        assert fit_by_patient(harmless).certificate_.record.n_given_groups == 100


def test_copies_among_predictions_show_in_their_index():
    X, y = independent()
    rows = pd.DataFrame({"y": y, "said": 1 * (X[:, 0] > 0.5)})
    copied = upsampled(rows)
    with pytest.raises(Refusal, match="rows repeat an earlier row"):
        certify_predictions(copied["y"], copied["said"])
    stacked = rows.set_axis(np.arange(len(y)) % 250)
    assert certify_predictions(stacked["y"], stacked["said"]).n_samples == len(y)


def test_check_asks_whether_a_column_holds_the_labels(command):
    X, y = independent(2000)
    rows = pd.DataFrame(X).add_prefix("x")
    save(CertifiedClassifier().fit(rows[:1000], y[:1000]), "m")
    rows[1000:].to_csv("plain.csv", index=False)
    rows.assign(sick=1 - y)[1000:].to_csv("new.csv", index=False)
    assert "also has 'sick'. Name the labels with --target" in command("check m new.csv", 2)
    assert "Contradicted" in command("check m new.csv --target sick", 1)
    assert "No drift seen" in command("check m new.csv --no-labels", 0)
    assert "No drift seen" in command("check m plain.csv", 0)


def waits(n_rows):
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"dose": rng.normal(size=n_rows), "ward": rng.choice(list("abc"), n_rows)})
    return X, X["dose"].to_numpy() + rng.normal(size=n_rows) > 0


@pytest.mark.parametrize("was_frame", [True, False])
def test_check_and_verify_take_rows_that_are_dicts(was_frame):
    X, y = waits(900)
    rows = X.to_dict("records")
    model = CertifiedClassifier().fit(X[:400] if was_frame else rows[:400], y[:400])
    assert verify(model, rows[:400], y[:400]).confirmed
    assert check(model, rows[400:], y[400:]).certificate.n_samples == 500
    with pytest.raises(ValueError, match="rows that the model has not seen"):
        check(model, rows[:400], y[:400])


def test_durations_verify_in_polars_too():
    polars, (X, y) = pytest.importorskip("polars"), waits(400)
    X["wait"] = pd.to_timedelta(np.random.default_rng(1).integers(9000, size=400), "s")
    X.loc[3, "wait"] = None
    assert verify(CertifiedClassifier().fit(X, y), polars.from_pandas(X), y).confirmed


def test_dicts_stay_dicts_for_a_model_that_reads_them():
    X, y = waits(900)
    rows, pipeline = X.to_dict("records"), make_pipeline(DictVectorizer(), RidgeClassifier())
    model = CertifiedClassifier(pipeline).fit(rows[:400], y[:400])
    assert verify(model, rows[:400], y[:400]).confirmed
    assert check(model, rows[400:], y[400:]).certificate.n_samples == 500
