"""New rows that another program has written or read give the same answers, or a refusal."""

import datetime
import enum

import numpy as np
import pandas as pd
import pytest

from pytsvm import AutoSVC, CertifiedClassifier, CertifiedDetector, load, save
from pytsvm.cli import main
from pytsvm.io import TableEncoder, load_predictor


def table(labels):
    X = pd.DataFrame(np.random.default_rng(0).normal(size=(60, 4)).round(2), columns=labels)
    return X, 1 * (X.iloc[:, 0] > 0)


@pytest.mark.parametrize("labels", [[2021, 2022, 2023, 2024], [3, 2, 1, 0], [0.5, 1.0, 1.5, 2.0]])
@pytest.mark.parametrize("format", ["csv", "excel", "parquet"])
@pytest.mark.filterwarnings("ignore:The DataFrame has column names")
def test_a_header_of_numbers_is_known_by_the_labels_of_the_frame(tmp_path, capsys, labels, format):
    pytest.importorskip({"csv": "pandas", "excel": "openpyxl", "parquet": "pyarrow"}[format])
    X, y = table(labels)
    model, path = AutoSVC().fit(X, y), tmp_path / "new.xlsx"
    save(model, tmp_path / "model")
    getattr(X, f"to_{format}")(path, index=False)
    assert main(["predict", str(tmp_path / "model"), str(path)]) == 0
    assert capsys.readouterr().out.split()[1:] == list(map(str, model.predict(X)))
    getattr(X.iloc[:, ::-1], f"to_{format}")(path, index=False)
    assert main(["predict", str(tmp_path / "model"), str(path)]) != 0
    assert "Put the columns in that order" in capsys.readouterr().err


def test_times_of_day_as_categories_match_however_they_are_written():
    spellings = [
        ["08:00", "09:30", "walk-in"],
        ["8:00", "9:30", "walk-in"],
        [datetime.time(8), datetime.time(9, 30), "walk-in"],
    ]
    frames = [pd.DataFrame({"slot": each * 10}) for each in spellings]
    for learnt in frames:
        encoder = TableEncoder().fit(learnt)
        assert all(np.array_equal(encoder.transform(X)[:3], np.eye(3)) for X in frames)


@pytest.mark.parametrize("written", [["5%", "10%"], ["$5", "$10"], ["0,05", "0,1"]])
def test_amounts_for_numbers_are_refused_among_known_words(written):
    numbers, amounts = (
        pd.DataFrame({"rate": [*each, *["exempt"] * 6] * 5}) for each in ([0.05, 0.1], written)
    )
    with pytest.raises(ValueError, match="'rate' holds amounts such as"):
        TableEncoder().fit(numbers).transform(amounts)
    with pytest.raises(ValueError, match="'rate' holds numbers such as"):
        TableEncoder().fit(amounts).transform(numbers)


def test_small_percentages_without_their_sign_are_refused(tmp_path):
    X, y = table(list("abcd"))
    X["a"] = (0.4 + X["a"] / 8).round(2)
    X.assign(a=X["a"].map("{}%".format), y=y).to_csv(tmp_path / "t", index=False)
    assert main(["train", str(tmp_path / "t"), "--save", str(tmp_path / "model")]) == 0
    for model in (load(tmp_path / "model"), load_predictor(tmp_path / "model")):
        assert np.mean(model.predict(X.assign(a=X["a"] / 100)) == y) > 0.9
        with pytest.raises(ValueError, match="Divide it by 100"):
            model.predict(X)


def test_a_certified_detector_answers_for_a_dask_frame():
    dd = pytest.importorskip("dask.dataframe")
    X, _ = table(list("abcd"))
    model = CertifiedDetector().fit(X)
    for method in (model.predict, model.decision_function):
        lazy, expected = method(dd.from_pandas(X, npartitions=3)), method(X)
        assert lazy.dtype == expected.dtype
        np.testing.assert_allclose(lazy.compute(), expected)


def test_new_versions_are_just_new_categories():
    encoder = TableEncoder().fit(pd.DataFrame({"version": ["1.2", "1.3", "beta"] * 10}))
    encoded = encoder.transform(pd.DataFrame({"version": ["1.3", "1.3.1", "1.3.2"] * 10}))
    assert encoded[:3].tolist() == [[0, 1, 0], [0, 0, 0], [0, 0, 0]]


def test_members_of_an_enum_are_their_strings_or_are_refused(tmp_path):
    X, y = table(list("abcd"))
    X = X[["b"]].assign(home=np.where(y, "own", "rent"))
    save(CertifiedClassifier().fit(X, y), tmp_path / "model")
    values = {"OWN": "own", "RENT": "rent"}
    strings, plain = enum.Enum("Home", values, type=str), enum.Enum("Home", values)
    for model in (load(tmp_path / "model"), load_predictor(tmp_path / "model")):
        assert model.predict([{"b": 0, "home": each} for each in strings]).tolist() == [1, 0]
        with pytest.raises(ValueError, match=r"objects such as Home\.OWN"):
            model.predict([{"b": 0, "home": plain.OWN}])


def test_rows_that_carry_their_names_are_matched_by_them(tmp_path):
    X, y = table(list("abcd"))
    fitted = CertifiedClassifier().fit(X, y)
    save(fitted, tmp_path / "model")
    turned = X.iloc[:, ::-1]
    for model in (fitted, fitted.estimator_, load_predictor(tmp_path / "model")):
        for rows in (list(turned.itertuples()), [row for _, row in turned.iterrows()]):
            assert model.predict(rows).tolist() == fitted.predict(X).tolist()
