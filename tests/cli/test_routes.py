"""A saved model is one function, whichever program has read the rows that it is given."""

import io

import numpy as np
import pandas as pd
import pytest
from runtimes import run_onnx, start_onnx
from sklearn.pipeline import make_pipeline

from pytsvm import SVC, CertifiedClassifier, check, load, load_predictor, save, verify
from pytsvm.io import TableEncoder, read_data

QUICK = ("--model", "svm", "--kernel", "linear")


def table(cells, n_rows=240):
    """The label says whether the column `c` holds the first of the cells."""
    random = np.random.default_rng(0)
    which = random.integers(len(cells), size=n_rows)
    noise = random.normal(size=n_rows).round(3)
    column = np.array(cells, dtype=object)[which]
    return pd.DataFrame({"c": column, "noise": noise, "y": (which == 0).astype(int)})


def fitted(rows):
    return make_pipeline(TableEncoder(), SVC(kernel="linear")).fit(rows[["c", "noise"]], rows["y"])


def commands_predictions(run, path="rows.csv"):
    return pd.read_csv(io.StringIO(run("predict", "m", path).out))["prediction"].tolist()


def assert_every_route(run, expected):
    """The model is in `m`, and the rows are in `rows.csv`."""
    polars, arrow = pytest.importorskip("polars"), pytest.importorskip("pyarrow.csv")
    model, predictor = load("m"), load_predictor("m")
    frame = pd.read_csv("rows.csv")[["c", "noise"]]
    texts = pd.read_csv("rows.csv", dtype={"c": str}, keep_default_na=False)[["c", "noise"]]
    routes = {
        "pandas": frame,
        "texts": texts,
        "polars": polars.read_csv("rows.csv").drop("y"),
        "arrow": arrow.read_csv("rows.csv").select(["c", "noise"]),
    }
    for name, X in routes.items():
        assert model.predict(X).tolist() == expected, name
        assert model.predict(X[:30]).tolist() == expected[:30], name
        assert predictor.predict(X).tolist() == expected, name
    for X in (frame, texts):
        assert [predictor.predict(row)[0] for row in X[:12].to_dict("records")] == expected[:12]
    assert commands_predictions(run) == expected
    return model, frame, texts


@pytest.mark.parametrize(
    "cells",
    [
        ["True", "False"],
        ["FALSE", "TRUE", ""],
        ["01234", "02345", "10001"],
        ["01234", "02345", ""],
        ["250.10", "250.20", "401.00"],
        ["NA", "EU", "AS"],
        ["null", "EU", "AS"],
        ["None", "Basic", "Gold"],
        ["2024-03-17", "2024-03-18"],
    ],
    ids=" ".join,
)
def test_the_commands_categories_are_found_by_every_reader(cells, run, tmp_path):
    rows = table(cells)
    rows.to_csv("rows.csv", index=False)
    run("train", "rows.csv", "--text", "c", "--save", "m", *QUICK)
    model, frame, texts = assert_every_route(run, rows["y"].tolist())
    session = start_onnx(model, tmp_path)
    for X in (texts, frame.assign(c=frame["c"].map(str))):
        assert run_onnx(session, X)["predictions"].tolist() == rows["y"].tolist()


@pytest.mark.parametrize(
    ("learnt", "written"),
    [
        ([True, False], ["TRUE", "FALSE"]),
        ([0, 1], ["False", "True"]),
        (["1", "0"], ["true", "false"]),
        (["NA", "EU", "AS"], ["NA", "EU", "AS"]),
        ([None, "Basic", "Gold"], ["None", "Basic", "Gold"]),
        (["1234", "2345", "10001"], ["01234", "02345", "10001"]),
    ],
    ids=str,
)
def test_a_model_from_python_finds_its_values_in_a_file(learnt, written, run):
    save(fitted(table(learnt)), "m")
    rows = table(written)
    rows.to_csv("rows.csv", index=False)
    assert_every_route(run, rows["y"].tolist())


@pytest.mark.parametrize(
    ("learnt", "written"),
    [(["Male", "Female", "Other"], ["M", "F", "Other"]), (["Y", "N"], ["yes", "no"])],
    ids=str,
)
def test_a_first_letter_stands_for_a_sex_or_an_answer(learnt, written, run, tmp_path):
    save(fitted(table(learnt)), "m")
    rows = table(written)
    rows.to_csv("rows.csv", index=False)
    model, frame, _ = assert_every_route(run, rows["y"].tolist())
    assert run_onnx(start_onnx(model, tmp_path), frame)["predictions"].tolist() == [*rows["y"]]


@pytest.mark.parametrize(
    ("learnt", "written"),
    [
        (["low", "medium", "high"], ["L", "M", "H"]),
        (["own", "rent"], ["Owner", "Renter", None]),
        (["male", "female", "mixed"], ["M", "F"]),
    ],
    ids=str,
)
def test_other_words_for_all_categories_are_refused(learnt, written, run):
    model = fitted(table(learnt))
    save(model, "m")
    X = table(written).drop(columns="y")
    for route in (model, load_predictor("m")):
        for rows in (X, pd.concat([X] * 5), X.drop_duplicates("c"), X[:40].to_dict("records")):
            with pytest.raises(ValueError, match="look like other spellings of"):
                route.predict(rows)
        for new in (["boat", "tent"], written[:1], ["Lower", "Higher"], [*written, learnt[0]]):
            assert len(route.predict(table(new).drop(columns="y"))) == len(X)


def test_none_beside_gaps_is_one_of_them_as_in_pandas(run):
    rows = table(["None", "", "Gold"])
    rows.to_csv("rows.csv", index=False)
    assert "read 'None' as one of its gaps" in run("train", "rows.csv", "--save", "m", *QUICK).out
    assert load_predictor("m").categories == {0: ("Gold",)}
    assert_every_route(run, commands_predictions(run))


@pytest.mark.parametrize("mark", ["NA", "?"])
def test_a_category_that_looks_like_a_gap_stays_apart_from_the_gaps(mark, run):
    rows = table([mark, None, "EU"])
    save(fitted(rows), "m")
    rows.to_csv("rows.csv", index=False)
    assert commands_predictions(run) == rows["y"].tolist()


def test_booleans_and_digits_are_one_population(run):
    rows = table([True, False], 600)
    rows.to_csv("rows.csv", index=False)
    run("certify", "rows.csv", "--save", "m", *QUICK)
    model, X = load("m"), table([1, 0], 600)[["c", "noise"]].astype(float)
    assert model.predict(X).tolist() == rows["y"].tolist()
    X["noise"] = np.random.default_rng(1).normal(size=len(X))
    assert check(model, X).verdict != "drifted"


@pytest.mark.parametrize("model", [QUICK, ()], ids=["linear", "table model"])
def test_a_code_for_a_gap_is_part_of_the_function(model, run, tmp_path):
    rows = table([70, 40, 45, 999, -1])
    rows["c"] += np.where(rows["c"].isin([999, -1]), 0, rows["noise"][::-1].to_numpy())
    rows.to_csv("rows.csv", index=False)
    run("train", "rows.csv", "--missing", "999", "--missing=-1", "--save", "m", *model)
    model, frame, _ = assert_every_route(run, rows["y"].tolist())
    scores = model.decision_function(frame.replace([999, -1], np.nan))
    assert (frame["c"] == 999).any()
    np.testing.assert_array_equal(model.decision_function(frame), scores)
    np.testing.assert_allclose(load_predictor("m").decision_function(frame.to_numpy()), scores)
    np.testing.assert_allclose(run_onnx(start_onnx(model, tmp_path), frame)["scores"], scores)


def test_a_code_marks_a_gap_that_tells_and_a_gap_among_categories(run):
    rows = table([0, 40, 41, 42])
    rows.insert(0, "home", np.random.default_rng(1).choice(["own", "rent", "0"], len(rows)))
    rows.assign(y=rows["y"] + 1).to_csv("rows.csv", index=False)
    run("train", "rows.csv", "--missing", "0", "--save", "m")
    X = pd.read_csv("rows.csv").drop(columns="y")
    scores = load("m").decision_function(X.replace([0, "0"], np.nan))
    assert (scores > 0).tolist() == (rows["y"] == 1).tolist()
    for model in (load("m"), load_predictor("m")):
        np.testing.assert_allclose(model.decision_function(X), scores)


@pytest.mark.parametrize(
    ("learnt", "given", "cause"),
    [
        (["yes", "no"], [True, False], "holds booleans such as '.*', but .* from words"),
        (["red", "green"], [1, 2], "holds numbers such as '.', but .* from words"),
        (["17/03/2024", "18/03/2024"], pd.date_range("2024-03-17", periods=2), "holds dates"),
        (["010", "10"], [10, 10], "codes that differ only as text"),
    ],
)
def test_a_column_of_another_type_is_refused(learnt, given, cause, tmp_path):
    model, X = fitted(table(learnt)), table(list(given))[["c", "noise"]].infer_objects()
    save(model, tmp_path / "m")
    for each in (load(tmp_path / "m"), load_predictor(tmp_path / "m")):
        for rows in (X, X[:1]):
            with pytest.raises(ValueError, match=f"Column 'c' .*{cause}"):
                each.predict(rows)


def test_a_file_of_another_type_is_refused_but_new_categories_are_not(run):
    save(fitted(table(["red", "green"])), "m")
    table([1, 2]).to_csv("rows.csv", index=False)
    assert "holds numbers" in run("predict", "m", "rows.csv", status=2).err
    for rows in (table([1, 2], 1), table(["blue", "pink"]), table(["red", "green"] * 2 + [1, 2])):
        rows.to_csv("rows.csv", index=False)
        assert len(commands_predictions(run)) == len(rows)


def test_a_type_that_training_had_is_taken_though_it_made_no_category():
    rows = table(["never", "once"]).astype({"c": object})
    rows.loc[rows["y"] == 0, "c"] = np.arange(len(rows))[rows["y"] == 0]
    numbers = rows[rows["y"] == 0][["c", "noise"]]
    assert not fitted(rows).predict(numbers).any()


def test_dates_match_the_texts_that_were_learnt():
    rows = table(["2024-03-17", "2024-03-18"]).astype({"c": "category"})
    X = rows[["c", "noise"]].assign(c=pd.to_datetime(rows["c"].astype(str)))
    assert fitted(rows).predict(X).tolist() == rows["y"].tolist()


@pytest.mark.parametrize(("false", "true"), [("False", "True"), ("FALSE", "TRUE")])
def test_true_and_false_are_boolean_labels(false, true, run):
    rows = table(["a", "b"], 400)
    X, y = rows[["c", "noise"]], rows["y"] == 1
    written = np.where(y, true, false)
    rows.assign(y=written).to_csv("rows.csv", index=False)
    run("certify", "rows.csv", "--min-recall", f"{true}=0.8", "--save", "m", *QUICK)
    model = load("m")
    assert model.predict(X).dtype == load_predictor("m").predict(X).dtype == bool
    assert model.score(X, y) > 0.9
    new = X.assign(noise=X["noise"] + 0.0001)
    assert check(model, new, y).verdict != "contradicted"
    said = run("predict", "m", "rows.csv").out.split()[1:]
    assert said == np.where(model.predict(X), true, false).tolist()
    run("verify", "m", "rows.csv")
    new.assign(y=rows["y"]).to_csv("digits.csv", index=False)
    assert "none of" not in run("check", "m", "digits.csv").out
    assert read_data("rows.csv", exact_text=True)[1].tolist() == written.tolist()


DAYS = pd.Series(pd.date_range("2023-01-01", periods=600))


@pytest.mark.parametrize("form", ["%m.%Y", "%b %Y", "%d%m%Y", "%m/%d/%Y", "%d%b%Y", "%Y%m%d"])
def test_the_latest_rows_are_those_of_the_latest_dates(form, run):
    rows = table(["a", "b"], 600).assign(time=DAYS.dt.strftime(form))
    rows.to_csv("rows.csv", index=False)
    run("certify", "rows.csv", "--target", "y", "--time", "time", "--save", "m", *QUICK)
    run("verify", "m", "rows.csv")
    X = pd.read_csv("rows.csv").drop(columns="y")
    for model in (load("m"), CertifiedClassifier().fit(X, rows["y"], time="time")):
        first, _, last = model.certificate_.record.dates
        assert (first, last) == ("2023-01-01", "2024-08-22" if "%d" in form else "2024-08-01")
    assert "time" in model.certificate_.record.left_out


def certified(rows):
    """Return the model, and what `load` and `load_predictor` make of it."""
    model = CertifiedClassifier(make_pipeline(TableEncoder(), SVC(kernel="linear")))
    save(model.fit(rows.drop(columns="y"), rows["y"]), "m")
    return model, load("m"), load_predictor("m")


def test_plain_numbers_are_refused_for_durations(run):
    rows = table(pd.to_timedelta([95, 1635], "m"), 400).infer_objects()
    X, expected = rows[["c", "noise"]], rows["y"].tolist()
    milliseconds = pd.read_json(io.StringIO(X.assign(c=X["c"] // pd.Timedelta(1, "ms")).to_json()))
    for model in certified(rows):
        assert model.predict(X).tolist() == model.predict(X.to_dict("records")).tolist() == expected
        for wrong in (milliseconds, milliseconds[:2], milliseconds.to_dict("records")):
            with pytest.raises(ValueError, match=r"'c' must hold durations.*to_timedelta"):
                model.predict(wrong)
    rows.assign(c=np.where(rows["y"], "1:35:00", "27:15:00")).to_csv("rows.csv", index=False)
    assert commands_predictions(run) == expected
    pytest.importorskip("pyarrow")
    rows.to_parquet("rows.parquet")
    assert commands_predictions(run, "rows.parquet") == expected
    run("verify", "m", "rows.parquet", "--target", "y")
    rows.assign(noise=rows["noise"] + 1e-4).to_parquet("new.parquet")
    assert "rifted" not in run("check", "m", "new.parquet", "--target", "y").out
    X.assign(c=rows["y"]).to_csv("rows.csv", index=False)
    assert "must hold durations" in run("predict", "m", "rows.csv", status=2).err


def timed(days):
    """The label says whether a row is from the first half of so many days."""
    rows = table([0], 400)
    shares = np.random.default_rng(1).random(400)
    times = pd.Timestamp("2024-03-17") + pd.to_timedelta(shares * days, "D").round("s")
    return rows.assign(c=times, y=(shares < 0.5).astype(int))


def in_tokyo(rows):
    return rows.assign(c=rows["c"].dt.tz_localize("+09:00"))


@pytest.mark.filterwarnings("ignore:Column 'c' is a date")
@pytest.mark.parametrize("had_zone", [True, False])
def test_a_time_zone_that_was_dropped_or_added_is_refused(run, had_zone):
    learnt, other = [timed(1), in_tokyo(timed(1))][:: -1 if had_zone else 1]
    problem = f"'c' has dates {'without' if had_zone else 'with'} a time zone"
    X, wrong = learnt[["c", "noise"]], other[["c", "noise"]]
    for model in certified(learnt):
        expected = model.predict(X).tolist()
        assert np.mean(expected == learnt["y"]) > 0.95
        assert model.predict(X.astype({"c": str})).tolist() == expected
        assert len(model.predict({"c": None, "noise": 0.0})) == 1
        for rows in (wrong, wrong[:2], wrong.astype({"c": str}), wrong[:1].to_dict("records")):
            with pytest.raises(ValueError, match=problem):
                model.predict(rows)
    learnt.to_csv("rows.csv", index=False)
    other.to_csv("other.csv", index=False)
    assert commands_predictions(run) == expected
    assert problem in run("predict", "m", "other.csv", status=2).err
    for command in ("train", "certify"):
        run(command, "rows.csv", "--save", "m", *QUICK)
        assert commands_predictions(run) == load("m").predict(X).tolist()
        assert problem in run("predict", "m", "other.csv", status=2).err
    run("verify", "m", "rows.csv")


@pytest.mark.filterwarnings("ignore:Column 'c' is a date")
def test_each_written_date_needs_its_offset_and_a_blank_needs_none(run):
    learnt = in_tokyo(timed(1))
    X = learnt[["c", "noise"]].astype({"c": str})
    mixed = X.assign(c=X["c"].mask(X.index > 300, X["c"].str[:19]))
    for model in certified(learnt):
        for first in ("", "2024-03-17"):
            odd = X.assign(c=X["c"].mask(X.index == 0, first))
            assert model.predict(odd)[1:].tolist() == model.predict(X)[1:].tolist()
        with pytest.raises(ValueError, match="'c' has dates without a time zone"):
            model.predict(mixed)
    mixed.to_csv("rows.csv", index=False)
    assert "lacks the offset from UTC" in run("predict", "m", "rows.csv", status=2).err


def test_a_frame_of_periods_and_its_parquet_file_are_the_same_rows(run):
    pytest.importorskip("pyarrow")
    rows = timed(3000)
    rows["c"] = rows["c"].dt.to_period("W")
    for model in certified(rows):
        records = rows[["c", "noise"]].to_dict("records")
        assert model.predict(records).tolist() == model.predict(rows[["c", "noise"]]).tolist()
    rows.to_parquet("rows.parquet")
    run("verify", "m", "rows.parquet", "--target", "y")


@pytest.mark.filterwarnings("ignore:Column 'c' is a date")
@pytest.mark.usefixtures("run")  # for its empty folder
def test_among_years_a_date_without_a_zone_is_in_utc():
    rows = in_tokyo(timed(1000))
    X = rows[["c", "noise"]]
    for model in certified(rows):
        naive = X.assign(c=X["c"].dt.tz_convert(None))
        assert model.predict(naive).tolist() == model.predict(X).tolist()


@pytest.mark.parametrize(("learnt", "given"), [("float64", "float32"), ("float32", "float64")])
def test_levels_match_in_either_precision(learnt, given, run):
    rows = table([0.1, 0.2, 0.3, 0.6])
    X = rows[["c", "noise"]].astype({"c": given})
    for model in certified(rows.astype({"c": learnt}).astype({"c": "category"})):
        for route in (X, X.astype({"c": "category"}), X.to_dict("records")):
            assert model.predict(route).tolist() == rows["y"].tolist()


@pytest.mark.parametrize(("first", "too_short"), [(10**17 + 1, "float64"), (10**8 + 1, "float32")])
def test_long_codes_keep_their_digits_or_are_refused(first, too_short, run):
    polars = pytest.importorskip("polars")
    rows = table([first, first + 1, first + 2]).astype({"c": "int64"})
    X = polars.DataFrame(rows[["c", "noise"]].to_dict("list"))
    for model in certified(rows.astype({"c": "category"})):
        assert model.predict(X).tolist() == rows["y"].tolist()
        with pytest.raises(ValueError, match=r"'c' holds floats .* lost digits"):
            model.predict(rows.astype({"c": too_short}))
        assert len(model.predict(rows.assign(c=7.0))) == len(rows)  # a new category


@pytest.mark.parametrize("labels", [[0, 1], [1, 0], [400.5, 401.5]])
@pytest.mark.parametrize("inner", [None, SVC()])
def test_numbered_columns_in_another_order_are_refused(labels, inner, run):
    rows = table([1.0, -1.0])
    X, y = rows[["c", "noise"]].astype(float).set_axis(labels, axis=1), rows["y"]
    model = CertifiedClassifier(inner).fit(X, y)
    save(model, "m")
    for each in (
        model,
        load("m"),
        load_predictor("m"),
        make_pipeline(TableEncoder(), SVC()).fit(X, y),
    ):
        for same in (X, X.to_numpy(), X.set_axis([1, 2], axis=1)):
            assert each.predict(same).tolist() == y.tolist()
        for wrong in (X[labels[::-1]], X[labels[::-1]][:3]):
            with pytest.raises(ValueError, match=r"columns in the order .* fitted on"):
                each.predict(wrong)


def test_dicts_and_dask_frames_are_rows(run):
    rows = table(["a", "b"])
    records, expected = rows.to_dict("records"), rows["y"].tolist()
    models = certified(rows)
    for model in (*models, fitted(rows)):
        assert model.predict(records).tolist() == expected
        assert model.predict(records[0]).tolist() == expected[:1]
        with pytest.raises(ValueError, match="Row 1 lacks the columns 'noise'"):
            model.predict([records[0], {"c": "a"}])
    assert SVC().fit(rows[["y"]], expected).predict(records).tolist() == expected
    with pytest.raises(ValueError, match="no names, so give each row as a list"):
        SVC().fit(rows[["y"]].to_numpy(), expected).predict(records)
    lazy = pytest.importorskip("dask.dataframe").from_pandas(rows, npartitions=2)
    assert models[-1].predict(lazy).tolist() == expected


def test_check_and_verify_read_marks_as_the_command_did(run):
    def raw(seed):
        random = np.random.default_rng(seed)
        rows = table(["a", "b", "unknown"], 900).assign(noise=random.normal(size=900).round(3))
        rows["dose"] = random.choice(["1.5", "2.5", "unknown"], 900)
        return rows.assign(
            age=np.where(random.random(900) < 0.3, 999, random.integers(20, 80, 900))
        )

    raw(1).to_csv("rows.csv", index=False)
    marks = ("--missing", "999", "--missing", "unknown")
    run("certify", "rows.csv", "--target", "y", *marks, "--save", "m", *QUICK)
    X, new = pd.read_csv("rows.csv"), raw(2).drop(columns="y")
    y, model = X.pop("y"), load("m")
    again = CertifiedClassifier(model.estimator).fit(X, y)
    for each in (model, again):
        assert verify(each, X, y).confirmed[0] == "the data are those that were certified"
        assert check(each, new).verdict == "no-drift-seen"
        assert check(each, new.assign(age=999)).drifted == ("age",)
    assert X["age"].max() == 999


def test_percentages_must_come_as_fractions(run):
    rows = table([f"{share}%" for share in (61, 35, 42, 48)])
    rows.to_csv("rows.csv", index=False)
    run("certify", "rows.csv", "--save", "m", *QUICK)
    whole = rows[["c", "noise"]].assign(c=rows["c"].str.rstrip("%").astype(float))
    for model in (load("m"), load_predictor("m")):
        assert model.predict(whole.assign(c=whole["c"] / 100)).tolist() == commands_predictions(run)
        for X in (whole, whole[:1]):
            with pytest.raises(ValueError, match=r"'c' was learnt from percentages.*Divide it by"):
                model.predict(X)


def test_a_model_from_a_file_of_durations_refuses_seconds(run):
    pytest.importorskip("pyarrow")
    rows = table([3, 20, 26, 31])
    rows["c"] = pd.to_timedelta(rows["c"].astype(int), "h")
    rows.to_parquet("rows.parquet")
    run("certify", "rows.parquet", "--save", "m", *QUICK)
    X = rows[["c", "noise"]]
    for model in (load("m"), load_predictor("m")):
        assert model.predict(X).tolist() == rows["y"].tolist()
        with pytest.raises(ValueError, match=r"'c' was learnt from durations.*to_timedelta"):
            model.predict(X.assign(c=X["c"].dt.total_seconds()))
