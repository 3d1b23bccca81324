"""What a table shows in one order must not be lost in another, nor beside its dates."""

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.model_selection import train_test_split

from pytsvm import CertifiedClassifier, CertifiedRegressor, certify_predictions
from pytsvm.cli import main
from pytsvm.exceptions import Caution, Refusal

pytestmark = pytest.mark.filterwarnings("ignore:Column 'day' is a date")
DAYS = pd.date_range("2023-01-01", periods=2000, freq="8h")


def table(n_rows=2000, seed=0):
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(rng.normal(size=(n_rows, 6)).round(3)).add_prefix("x")
    return X.assign(y=1 * (X["x0"] + rng.normal(size=n_rows) > 0.3))


def sentence(rows, **beside):
    model = CertifiedClassifier(LogisticRegression(), method="holdout")
    return model.fit(rows.drop(columns="y"), rows["y"], **beside).certificate_.sentence


def regressor(X, y, **beside):
    return CertifiedRegressor(Ridge()).fit(X, y, **beside)


@pytest.mark.parametrize(
    "reordered",
    [
        lambda rows: rows.sort_values("day"),
        lambda rows: rows.sample(frac=1, random_state=0).drop(columns="day"),
        lambda rows: pd.concat([own for _, own in rows.groupby("y")]).drop(columns="day"),
        lambda rows: train_test_split(rows.drop(columns="day"), random_state=0)[0],
    ],
    ids=["sorted", "shuffled", "stacked", "split"],
)
def test_a_filter_shows_in_any_order(reordered):
    rows = table().assign(day=np.random.default_rng(0).permutation(DAYS))
    assert "would pass the filter" in sentence(reordered(rows[rows["x1"] < 0.35]))
    assert "filter" not in sentence(reordered(rows))


def test_a_split_of_any_usual_size_is_no_filter():
    rows = table(1237)
    for seed, size in enumerate([0.1, 0.15, 0.2, 0.25, 0.3, 0.33, 1 / 3, 0.4, 0.5]):
        for part in train_test_split(rows, test_size=size, random_state=seed):
            assert "filter" not in sentence(part)


@pytest.mark.parametrize("has_index", [True, False])
def test_row_numbers_in_a_file_show_it_in_any_order(has_index, tmp_path, capsys):
    rows = table() if has_index else table().assign(id=np.arange(2000) + 1)
    for given, is_limited in [(rows[rows["x1"] < 0.35], True), (rows, False)]:
        given.sample(frac=1, random_state=0).to_csv(tmp_path / "rows.csv", index=has_index)
        assert main(["certify", str(tmp_path / "rows.csv"), "--target=y", "--kernel=linear"]) == 0
        assert ("pass the filter" in " ".join(capsys.readouterr().out.split())) == is_limited


def visits(noise):
    rows = table(200).iloc[np.arange(2000) // 10].reset_index(drop=True)
    rows.iloc[:, :6] += noise * np.random.default_rng(1).normal(size=(2000, 6))
    return rows


def test_times_do_not_hide_visits_that_stand_together():
    days = np.sort(np.random.default_rng(0).choice(DAYS, (200, 10))).ravel()
    with pytest.raises(Refusal, match="In the given order, rows are much like the next row"):
        sentence(visits(0.45).assign(day=days), time="day")
    assert "one source" in sentence(table().assign(day=days), time="day")


def test_nor_does_a_column_that_comes_in_blocks():
    arm = np.repeat([1, 0], 1000)
    with pytest.raises(Refusal, match="much like the next row"):
        sentence(visits(0.6).assign(arm=arm))
    for keys in (["arm"], ["arm", "y"], ["arm", "x0"], ["y", "arm"]):
        assert "2,000 given rows" in sentence(table().assign(arm=arm).sort_values(keys))


def test_classes_that_came_in_turn_limit_the_sentence_to_their_period():
    by_class = table().sort_values("y", ignore_index=True)
    assert "whose classes came in turn along 'day'" in sentence(by_class.assign(day=DAYS))
    with pytest.raises(Refusal, match="change with 'day'"):
        sentence(table().assign(day=DAYS, y=np.arange(2000) // 500), time="day")
    assert "period" not in sentence(table().assign(day=DAYS).sort_values("y", kind="stable"))


@pytest.mark.parametrize("beside", [{}, {"time": "day"}], ids=str)
def test_a_running_total_is_drift(beside):
    X = table().drop(columns="y").assign(day=DAYS)
    with pytest.raises(Refusal, match=r"(change with|along) 'day'"):
        regressor(X, np.exp(X["x0"]).cumsum(), **beside)


def test_a_panel_keeps_its_numbered_stores():
    rng, store = np.random.default_rng(0), np.arange(2000) // 100
    X = pd.DataFrame({"store": [f"S{k}" for k in store], "day": np.tile(DAYS[:100], 20)})
    X["price"] = rng.normal(size=2000)
    y = rng.normal(0, 30, 20)[store] - 10 * X["price"] + rng.normal(size=2000)
    model = CertifiedRegressor().fit(X, y, time="day")
    assert model.certificate_.record.left_out == ["day"]
    assert model.half_width_ < 5


def test_a_subjects_measurement_is_no_mean_target_though_the_design_evens_those_out():
    rng, subject = np.random.default_rng(0), np.arange(3600) // 30
    X = pd.DataFrame({"dose": np.arange(3600) % 5, "size": rng.normal(size=120).round(2)[subject]})
    y = 5 * X["size"] + 6 * X["dose"] + rng.normal(0, 2, 3600) + rng.normal(0, 0.5, 120)[subject]
    assert regressor(X, y, groups=subject).certificate_.n_samples == 3600


@pytest.mark.parametrize("combine", [np.add, np.subtract, np.multiply, np.divide])
def test_the_parts_of_a_target_must_be_known_before_it(combine):
    X = np.exp(table().drop(columns="y") / 2)
    y = (100 * combine(X["x1"], X["x4"])).round(1)
    said = regressor(X, y).certificate_.sentence
    assert [name for name in X if f"'{name}' is known for a new row before" in said] == ["x1", "x4"]
    noise = np.random.default_rng(0).normal(size=2000)
    assert "is known" not in regressor(X, y + noise).certificate_.sentence


def test_dates_that_one_class_lacks_are_no_turn():
    rows = table()
    X = rows.drop(columns="y").assign(treated_on=pd.Series(DAYS).where(rows["y"] == 1))
    assert "in turn" not in certify_predictions(rows["y"], 1 * (X["x0"] > 0), X=X).sentence


def test_a_second_split_and_random_identifiers_are_no_filter():
    rows = table(1437)
    rest = train_test_split(rows, test_size=0.2, random_state=0)[0]
    for part in train_test_split(rest, test_size=0.2, random_state=0):
        assert "filter" not in sentence(part)
    ids = 1000 + np.random.default_rng(0).permutation(9000)[:1437]
    with pytest.warns(Caution, match="It was left out"):
        assert "filter" not in sentence(rows.assign(patient_id=ids))
