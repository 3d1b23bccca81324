"""A statement counts the rows that its words name, whatever type holds them."""

import dataclasses
import json
import re

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import dump_svmlight_file
from sklearn.ensemble import RandomForestClassifier
from sklearn.model_selection import TunedThresholdClassifierCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler

from pytsvm import (
    SVC,
    CertifiedClassifier,
    CertifiedDetector,
    CertifiedRegressor,
    certify,
    certify_predictions,
    check,
    load,
    plot,
    save,
    verify,
)
from pytsvm.cli import main
from pytsvm.io import ReadOptions, load_predictor, read_lazily
from pytsvm.report import summary, write_report


def rows(n_rows, seed=0):
    rng = np.random.default_rng(seed)
    y = rng.integers(2, size=n_rows)
    return pd.DataFrame({"a": rng.normal(3.3 * y), "b": rng.normal(size=n_rows)}), y


def printed(capsys, *arguments):
    assert main(list(map(str, arguments))) == 0
    return " ".join(capsys.readouterr().out.split())


def sizes_of_bands(by):
    _, y = rows(600)
    bounds = certify_predictions(y, y, by=by).bounds
    return {each.subgroup[1]: each.n for each in bounds if each.subgroup and each.name == "error"}


@pytest.mark.parametrize("types", [["f8"], ["f4"], ["f4", "f8"], ["f2"]], ids=str)
def test_a_value_on_an_edge_is_in_the_band_above_at_any_precision(types):
    tenths = np.random.default_rng(1).integers(50, 66, 600)
    level = pd.Series(tenths / 10, name="level")
    for each in types:
        level = level.astype(each)
    assert sizes_of_bands((level, [5.7, 6.1, 6.2])) == {
        "under 5.7": sum(tenths < 57),
        "5.7 to under 6.1": sum((tenths >= 57) & (tenths < 61)),
        "6.1 to under 6.2": sum(tenths == 61),
        "6.2 or more": sum(tenths >= 62),
    }


def test_an_edge_that_single_precision_cannot_hold_is_exact():
    values = pd.Series(2.0**24 + np.random.default_rng(1).integers(2, size=600), name="count")
    assert sizes_of_bands((values, [2**24 + 1]))["under 16777217"] == sum(values == 2**24)


def test_the_last_bits_of_a_value_or_an_edge_move_no_row():
    tenths = np.random.default_rng(1).integers(1, 70, 600)
    sizes = sizes_of_bands((pd.Series(tenths / 10 / 100), [0.056]))
    assert sizes["under 0.056"] == sum(tenths < 56)
    sizes = sizes_of_bands((pd.Series(tenths / 10), list(np.arange(0.1, 0.8, 0.2))))
    assert sizes["0.3 to under 0.5"] == sum((tenths == 3) | (tenths == 4))


@pytest.mark.parametrize("kind", [np.timedelta64, pd.Timedelta])
def test_durations_are_divided_at_durations(kind):
    minutes = np.random.default_rng(1).integers(90, size=600)
    wait = pd.Series(pd.to_timedelta(minutes, "m"), name="wait")
    assert sizes_of_bands((wait, [kind(20, "m")]))["under 0:20:00"] == sum(minutes < 20)
    with pytest.raises(ValueError, match="it holds durations, so give a timedelta"):
        sizes_of_bands((wait, [20]))
    with pytest.raises(ValueError, match="it holds plain numbers"):
        sizes_of_bands((pd.Series(minutes), [kind(20, "m")]))


def test_edges_in_another_unit_are_refused():
    shares = pd.Series(np.random.default_rng(1).uniform(0.05, 0.9, 600))
    for values, edges in [(shares, [20, 60]), (shares, [0, 2, 20]), (100 * shares, [0.2, 0.6])]:
        with pytest.raises(ValueError, match="seem to be in another unit"):
            sizes_of_bands((values, edges))
    assert sizes_of_bands((100 * shares, [95])) == {"under 95": 600, "95 or more": 0}


def test_the_command_takes_edges_as_the_file_writes_its_cells(tmp_path, capsys):
    rate, hour = np.random.default_rng(1).integers([[99], [24]], size=(2, 600))
    table = rows(600)[0].assign(
        rate=[f"{each}%" for each in rate], arrive=[f"{each}:00" for each in hour]
    )
    table.assign(label=table["b"] > 0, said=table["b"] > 0.1).to_csv(tmp_path / "t", index=False)
    command = ["certify", str(tmp_path / "t"), "--predictions", "said", "--json"]
    document = json.loads(printed(capsys, *command, "--by", "rate=29%", "--by", "arrive=8:00"))
    bounds = document["results"][0]["bounds"]
    sizes = {b["subgroup"][1]: b["n"] for b in bounds if b["subgroup"] and b["name"] == "error"}
    assert (sizes["under 0.29"], sizes["under 8:00:00"]) == (sum(rate < 29), sum(hour < 8))
    assert main([*command, "--by", "rate=29"]) != 0 != main([*command, "--by", "arrive=8"])


def test_check_knows_the_unit_of_a_column_that_the_model_does_not_read(tmp_path, capsys):
    save(CertifiedClassifier(SVC()).fit(*rows(300)), tmp_path / "model")
    X, y = rows(600, seed=1)
    minutes = np.random.default_rng(2).integers(60, size=600)
    X.assign(wait=[f"0:{each:02}:00" for each in minutes], y=y).to_csv(tmp_path / "t", index=False)
    command = ["check", str(tmp_path / "model"), str(tmp_path / "t"), "--target", "y", "--json"]
    bounds = json.loads(printed(capsys, *command, "--by", "wait=0:20"))["certificate"]["bounds"]
    first = next(bound for bound in bounds if bound["subgroup"])
    assert (first["subgroup"], first["n"]) == (["wait", "under 0:20:00"], sum(minutes < 20))
    assert main([*command, "--by", "wait=0,20"]) != 0


def test_subgroups_of_a_cost_are_refused_at_another_prevalence(capsys):
    options = ["--cost", "malignant=5", "--prevalence", "malignant=0.1", "--by", "mean radius"]
    assert main(["certify", *options]) != 0
    assert "cannot go with both --cost and --prevalence" in capsys.readouterr().err
    model = CertifiedClassifier(SVC(), cost={1: 5}).fit(*rows(300))
    model.certificate_ = model.certificate_.at_prevalence({1: 0.1})
    with pytest.raises(ValueError, match="no rate to limit at the signed prevalence"):
        check(model, *rows(300, seed=1), by="b")


def test_the_sentence_names_the_unit_of_a_target_that_was_converted(tmp_path, capsys):
    X, _ = rows(200)
    X.assign(yields=(50 + 5 * X["a"] + X["b"] ** 2).map("{:.1f}%".format)).to_csv(tmp_path / "t")
    text = printed(capsys, "certify", tmp_path / "t", "--target", "yields")
    assert "that the target is counted as a fraction, with 12% as 0.12 (" in text


def test_rows_that_are_read_lazily_get_the_spellings_of_the_sample(tmp_path):
    pytest.importorskip("dask.dataframe")
    X, y = rows(300)
    X.assign(sex=["F", "f", "F", "M", None] * 60, y=y).to_parquet(tmp_path / "t")
    data = read_lazily(tmp_path / "t", ReadOptions(beside=["sex"]))
    for column in (data.X["sex"], data.beside["sex"]):
        assert column.compute().value_counts().to_dict() == {"F": 180, "M": 60}


def test_with_a_time_a_precision_names_the_prevalence_of_the_latest_rows():
    rng = np.random.default_rng(0)
    y = 1 * (rng.random(2000) < np.repeat([0.05, 0.4], 1000))
    model = CertifiedClassifier(SVC(), min_precision={1: 0.6})
    certificate = model.fit(rng.normal(3 * y)[:, None], y, time=np.arange(2000)).certificate_
    assert certificate.bound("precision", 1).prevalence == y[1000:].mean()
    assert certificate.record.majority_error == pytest.approx(y[1000:].mean())


@pytest.mark.parametrize(
    ("goal", "kept"),
    [({}, set()), ({"max_error": 0.2}, set()), ({"min_recall": {1: 0.7}}, {"recall"})],
)
def test_at_another_prevalence_weak_spots_and_periods_keep_only_recalls(goal, kept):
    X, y = rows(3000)
    X["a"] -= np.where(X["b"] < -0.8, 3 * y, 0)
    own = CertifiedClassifier(SVC(), **goal).fit(X, y, time=np.arange(3000)).certificate_
    other = own.at_prevalence({1: 0.01})
    assert own.weak_spots
    assert {bound.name for bound in (*other.weak_spots, *other.periods)} == kept
    assert ("Each period" in summary(other)) == bool(kept)


def first_days(zone):
    months = np.random.default_rng(1).choice(pd.date_range("2024-01", periods=6, freq="MS"), 600)
    return pd.Series(months, name="since").dt.tz_localize(zone)


@pytest.mark.parametrize(
    ("zone", "edge", "label"),
    [
        (None, "2024-03-01", "2024-03-01"),
        ("Europe/Berlin", "2024-03-01", "2024-03-01 00:00:00+01:00"),
        ("Europe/Berlin", "2024-03-01T00:00Z", "2024-03-01 01:00:00+01:00"),
        ("America/Lima", pd.Timestamp("2024-03-01 00:01"), "2024-03-01 00:01:00-05:00"),
    ],
)
def test_an_edge_is_in_the_time_zone_of_its_column(zone, edge, label):
    since = first_days(zone)
    assert sizes_of_bands((since, [edge]))[f"before {label}"] == sum(since < label)


@pytest.mark.parametrize("edge", ["2024-03-01T00:00+01:00", "01/03/2024", 2024, None])
def test_an_edge_in_doubt_is_refused(edge):
    with pytest.raises(ValueError, match="cannot divide 'since'"):
        sizes_of_bands((first_days(None), [edge]))


@pytest.mark.parametrize("format", ["csv", "parquet"])
def test_the_command_says_that_its_edge_is_in_utc(tmp_path, capsys, format):
    pytest.importorskip("pyarrow")
    since, path = first_days("Europe/Berlin"), tmp_path / "rows"
    table = pd.DataFrame({"since": since, "a": 1 * (rows(600)[0]["a"] > 1.6), "y": rows(600)[1]})
    getattr(table, f"to_{format}")(path, index=False)
    for options in (["--predictions", "a"], ["--keep", "since"]):
        text = printed(capsys, "certify", path, "--by", "since=2024-03-01", *options)
        assert "before 2024-03-01 00:00:00+00:00" in text


def test_groups_of_unequal_sizes_do_not_confirm_a_rate_over_rows():
    model = CertifiedClassifier(SVC(), method="holdout").fit(*rows(300))
    X, y = rows(4000, seed=1)
    assert check(model, X, y, groups=np.arange(4000) // 2).verdict == "confirmed"

    is_hard = np.arange(4000) < 1500
    groups = np.where(is_hard, np.arange(4000) // 50, np.arange(4000))
    y = np.where(is_hard & (np.random.default_rng(2).random(4000) < 0.4), 1 - y, y)
    result = check(model, X, y, groups=groups)
    assert result.certificate.risk_bound < model.certificate_.risk_bound < 1 - model.score(X, y)
    assert result.verdict == "undecided"
    assert "That confirms nothing" in str(result)


def test_groups_of_one_size_do_not_confirm_a_recall_by_row():
    model = CertifiedClassifier(SVC(), min_recall={1: 0.7}).fit(*rows(300))
    X, y = rows(4000, seed=1)
    assert check(model, X, y).statements[0].verdict == "confirmed"
    assert check(model, X, y, groups=np.arange(4000) // 2).statements[0].verdict == "undecided"


def test_a_precision_is_not_confirmed_where_its_class_is_commoner():
    def rare(n_rows, seed):
        X, y = rows(n_rows, seed)
        is_kept = (y == 0) | (np.random.default_rng(9).random(n_rows) < 0.15)
        return X[is_kept], y[is_kept]

    model = CertifiedClassifier(SVC(), min_precision={1: 0.6}).fit(*rare(2000, 0))
    assert check(model, *rare(9000, 1)).statements[0].verdict == "confirmed"
    X, y = rows(4000, seed=1)
    result = check(model, X + np.array([0.8, 0]), y)
    assert result.statements[0].fresh.is_as_good_as(result.statements[0].signed)
    assert result.statements[0].verdict == "undecided"
    assert f"at a prevalence of {100 * y.mean():.3g}%" in summary(result)


@pytest.mark.parametrize("goal", [{"min_recall": {1: 0.8}}, {"min_precision": {1: 0.8}}], ids=str)
def test_a_recall_is_not_confirmed_by_rows_that_were_labelled_where_flagged(goal):
    def patients(n_rows, shift, seed):
        rng = np.random.default_rng(seed)
        y = 1 * (rng.random(n_rows) < 0.3)
        return rng.normal(size=(n_rows, 2)) + np.outer(y, [shift, 0]), y

    def recall_in(X, y):
        statements = check(model, X, y).statements
        return next(s for s in statements if (s.signed.name, s.signed.label) == ("recall", 1))

    model = CertifiedClassifier(SVC(), **goal).fit(*patients(3000, 2.5, seed=0))
    assert recall_in(*patients(8000, 3, seed=1)).verdict == "confirmed"
    X, y = patients(12_000, 1.5, seed=2)
    assert recall_in(X, y).verdict == "contradicted"
    is_labelled = (model.predict(X) == 1) | (np.arange(len(y)) % 10 == 0)
    recall = recall_in(X[is_labelled], y[is_labelled])
    assert recall.fresh.is_as_good_as(recall.signed)
    assert recall.verdict == "undecided"
    assert "Label a random share" in recall.obstacle


@pytest.mark.parametrize("seed", range(5))
def test_a_class_that_was_never_missed_casts_no_doubt_on_random_rows(seed):
    def patients(n_rows, seed):
        rng = np.random.default_rng(seed)
        y = 1 * (rng.random(n_rows) < 0.3)
        return rng.normal(size=(n_rows, 2)) + np.outer(y, [5, 0]), y

    model = CertifiedClassifier(SVC(), cost="balanced").fit(*patients(600, seed))
    assert check(model, *patients(5000, 100 + seed)).verdict == "confirmed"


def test_at_a_signed_prevalence_unknown_labels_are_refused():
    model = CertifiedClassifier(SVC(), method="holdout").fit(*rows(300))
    model.certificate_ = model.certificate_.at_prevalence({1: 0.05})
    X, y = rows(1000, seed=1)
    with pytest.raises(ValueError, match="y has the label 2"):
        check(model, X, y * (1 + (X["b"] > 0)))


def test_predict_does_not_judge_a_file_by_the_error_at_another_prevalence(tmp_path, capsys):
    X, y = rows(4000)
    X["a"] -= 2 * y * (X["b"] > 0)
    model = CertifiedClassifier(SVC(class_weight={0: 20}), method="holdout").fit(X, y)
    model.certificate_ = model.certificate_.at_prevalence({1: 0.01})
    save(model, tmp_path / "model")
    X.assign(y=y).to_csv(tmp_path / "t", index=False)
    assert main(["predict", str(tmp_path / "model"), str(tmp_path / "t"), "--target", "y"]) == 0
    assert 1 - model.score(X, y) > 2 * model.certificate_.risk_bound
    assert "does worse" not in capsys.readouterr().err


def test_a_certificate_by_site_is_not_checked_by_patient(tmp_path, capsys):
    for name, seed in [("old", 0), ("new", 1)]:
        X, y = rows(600, seed)
        table = X.assign(site=np.arange(600) // 6, patient=np.arange(600) // 2, y=y)
        table.to_csv(tmp_path / name, index=False)
    printed(capsys, "certify", tmp_path / "old", "--group", "site", "--save", tmp_path / "model")
    command = ["check", str(tmp_path / "model"), str(tmp_path / "new"), "--group"]
    assert main([*command, "site"]) == 0 != main([*command, "patient"])
    assert "certified by 'site'" in capsys.readouterr().err
    with pytest.raises(ValueError, match="The certificate is by 'site'"):
        check(load(tmp_path / "model"), table, y, groups="patient")


def test_with_a_time_the_typical_and_the_constant_width_are_those_of_the_latest_rows():
    rng = np.random.default_rng(0)
    is_wild = rng.random(2000) < np.repeat([0.2, 0.8], 1000)
    X = np.column_stack([is_wild, rng.normal(size=2000)])
    y = X[:, 1] + rng.normal(size=2000) * np.where(is_wild, 10, 1)
    model = CertifiedRegressor().fit(X, y, time=np.arange(2000))
    widths = np.diff(model.predict_interval(X[1000:])) / 2
    assert model.half_width_ == pytest.approx(np.median(widths))
    constant = model.certificate_.goal.constant_half_width
    assert constant == pytest.approx(np.quantile(abs(y[1000:]), 0.9), rel=0.05)


def test_a_comparison_says_that_an_interval_varies(tmp_path, capsys):
    X, _ = rows(200)
    X.assign(price=X["a"] + X["b"] ** 2).to_csv(tmp_path / "t", index=False)
    text = printed(capsys, "certify", tmp_path / "t", "--compare")
    assert "svr (kept) holdout varies; typically ±" in text


def test_beside_predictions_groups_and_subgroups_may_be_named():
    X, y = rows(600)
    X = X.assign(person=np.arange(600) // 2, code=2**60 + (X["b"] > 0))
    certificate = certify_predictions(y, y, X=X, groups="person", by="code")
    assert certificate.evidence.n_groups == 300
    assert {b.subgroup[1] for b in certificate.subgroups} == {str(2**60), str(2**60 + 1)}


def test_a_class_that_the_rows_lack_still_counts_for_a_fitted_model():
    (X, y), (new, labels) = rows(300), rows(400, seed=1)
    y[:3] = 2
    certificate = certify(SVC().fit(X, y), new, labels, method="holdout")
    assert certificate.bound("recall", 2).low == 0
    assert certificate.bound("balanced-error").high > 1 / 3
    with pytest.raises(ValueError, match="one share for each of the 3 classes"):
        certificate.at_prevalence({0: 0.1})


def test_a_prevalence_names_the_class_that_has_the_rest():
    _, y = rows(200)
    sentence = certify_predictions(y, y).at_prevalence({1: 0.1}).sentence
    assert "class 1 is 10% of new rows and class 0 is the rest" in sentence


def test_rows_of_no_known_class_count_in_a_prevalence():
    model = CertifiedClassifier(SVC(), method="holdout").fit(*rows(300))
    X, y = rows(1000, seed=1)
    y[X["b"] > 1] = 2
    assert check(model, X, y).certificate.bound("precision", 1).prevalence == np.mean(y == 1)


def test_a_column_of_groups_is_remembered_from_python(tmp_path, capsys):
    (X, y), (new, labels) = rows(600), rows(600, seed=1)
    sites = np.char.add("s", (np.arange(600) // 6).astype(str))
    model = CertifiedClassifier().fit(X.assign(site=sites), y, groups="site")
    new = new.assign(site=sites, patient=np.arange(600) // 2)
    with pytest.raises(ValueError, match="The certificate is by 'site'"):
        check(model, new, labels, groups="patient")
    save(model, tmp_path / "model")
    new.assign(y=labels).to_csv(tmp_path / "t", index=False)
    command = ["check", str(tmp_path / "model"), str(tmp_path / "t"), "--target", "y"]
    assert main(command) == 0 != main([*command, "--group", "patient"])


def test_a_mean_over_groups_does_not_contradict_a_rate_that_holds_by_row():
    model = CertifiedClassifier(SVC(), method="holdout").fit(*rows(300))
    X, y = rows(4000, seed=1)
    is_alone = (model.predict(X) != y) | (np.arange(4000) % 20 == 0)
    groups = np.where(is_alone, np.arange(4000) + 100, np.arange(4000) // 100)
    (statement,) = check(model, X, y, groups=groups, allow_copies=True).statements
    assert statement.fresh.excludes(statement.signed)
    assert statement.verdict == "undecided"


def test_a_report_is_only_of_the_certified_model_and_its_rows_in_order(tmp_path):
    pytest.importorskip("matplotlib")
    X, y = rows(400)
    forest = CertifiedClassifier(RandomForestClassifier(10)).fit(X, y)
    write_report(tmp_path / "page.html", forest, X, y)
    assert "at its prevalence of" in (tmp_path / "page.html").read_text(encoding="utf-8")
    with pytest.raises(ValueError, match="in the same order"):
        write_report(tmp_path / "page.html", forest, X[::-1], y[::-1])
    model = CertifiedClassifier(SVC()).fit(X, y)
    forest.certificate_ = model.certificate_
    with pytest.raises(ValueError, match="is that of another model"):
        summary(forest)
    model.estimator_.fit(X, 1 - y)
    with pytest.raises(ValueError, match="refitted or changed"):
        write_report(tmp_path / "page.html", model)


def test_no_bound_by_row_is_drawn_for_a_model_that_was_certified_by_group():
    pytest.importorskip("matplotlib")
    X, y = rows(400)
    model = CertifiedClassifier(SVC()).fit(X, y, groups=np.arange(400) // 4)
    for display in (plot.BoundCurveDisplay, plot.TrainingSizeDisplay):
        with pytest.raises(ValueError, match="certified by group"):
            display.from_estimator(model, X, y)


def test_where_all_rows_certify_the_outlook_asks_for_no_others():
    _, y = rows(3000)
    forecasts = certify_predictions(y, y).outlook()
    assert [each.n_samples for each in forecasts] == [3000, 6000, 12000, 30000]


def test_verify_compares_the_width_that_the_sentence_states():
    X, _ = rows(200)
    model = CertifiedRegressor(interval="constant").fit(X, y := X["a"] + X["b"] ** 2)
    goal = dataclasses.replace(model.certificate_.goal, half_width=model.half_width_ / 2)
    model.certificate_ = dataclasses.replace(model.certificate_, goal=goal)
    with pytest.raises(ValueError, match="does not have the certificate's half_width"):
        verify(model, X, y)


def test_byte_strings_match_their_texts_or_are_refused(tmp_path):
    X, y = rows(400)
    texts = X[["b"]].assign(home=np.where(y, "own", "rent"))
    as_bytes = texts.assign(home=texts["home"].map(str.encode).astype(object))
    for learnt in (texts, as_bytes):
        model = CertifiedClassifier(allow_copies=True).fit(learnt, y)
        save(model, tmp_path / "model")
        for each in (model, load_predictor(tmp_path / "model")):
            assert each.predict(texts).tolist() == each.predict(learnt).tolist() == y.tolist()
            if learnt is texts:
                with pytest.raises(ValueError, match="'home' holds byte strings such as"):
                    each.predict(as_bytes[:1])


def test_a_detector_is_not_certified_on_rows_that_are_marked_as_outliers():
    X, y = rows(400)
    for marks in (2 * y - 1, y, np.where(y, "normal", "attack")):
        with pytest.raises(ValueError, match=r"marks some rows as outliers.*Give those alone"):
            CertifiedDetector().fit(X, marks)
    assert CertifiedDetector().fit(X, pd.array([True, None] * 200)).certificate_.n_samples == 400
    assert CertifiedDetector().fit(X[y == 1], y[y == 1]).certificate_.n_samples == y.sum()


@pytest.mark.parametrize(
    ("name", "values", "is_mark"),
    [
        ("is_anomaly", [0, 1], True),
        ("Class", [0, 1], True),
        ("label", ["normal.", "smurf.", "neptune."], True),
        ("label", [0, 1, 2], True),
        ("attack_type", ["none", "dos", "scan"], True),
        ("result", ["pass", "fail"], True),
        ("status", ["normal", "anomaly"], True),
        ("attack_cat", ["Normal", "DoS", "Worms"], True),
        ("is_anomaly", ["x", ""], True),
        ("is_anomaly", ["0", ""], False),
        ("is_anomaly", ["no", ""], False),
        ("class", ["economy", "business"], False),
        ("y", [0, 1, 2, 3], False),
        ("result", range(25), False),
        ("ecg", ["normal", "abnormal"], False),
        ("pressure", ["normal", "high"], False),
        ("label", ["normal"], False),
    ],
)
def test_nor_on_rows_that_a_column_marks_so(name, values, is_mark, tmp_path, capsys):
    X, _ = rows(400)
    marked = X.assign(**{name: np.random.default_rng(0).choice(values, 400)})
    marked.to_csv(path := tmp_path / "rows.csv", index=False)
    for options in ([], ["--drop", name]):
        assert main(["certify", str(path), "--model=one-class", *options]) == 2 * is_mark
        assert ("mark some rows as outliers" in capsys.readouterr().err) == is_mark
        assert main(["certify", str(path), "--model=one-class", "--keep", name, *options]) == 0
    if is_mark:
        with pytest.raises(ValueError, match=re.escape(f"say keep=['{name}']")):
            CertifiedDetector().fit(pd.read_csv(path))
    assert CertifiedDetector(keep=[name]).fit(pd.read_csv(path)).certificate_.risk_bound < 0.3
    assert main(["train", str(path), "--model=one-class", "--save", str(tmp_path / "m")]) == 0


def test_nor_is_it_checked_on_such_rows(tmp_path, capsys):
    save(model := CertifiedDetector().fit(rows(400)[0]), tmp_path / "m")
    X, y = rows(400, seed=1)
    with pytest.raises(ValueError, match="'label' seems to mark some rows as outliers"):
        check(model, X.assign(label=y), np.ones(400))
    X.assign(label=y).to_csv(tmp_path / "new.csv", index=False)
    command = ["check", str(tmp_path / "m"), str(tmp_path / "new.csv")]
    assert (main(command), main([*command, "--ordinary"])) == (0, 2)
    assert "'label' seems to mark" in capsys.readouterr().err


def test_nor_on_a_matrix_with_such_labels(tmp_path, capsys):
    X, y = rows(400)
    np.savez(tmp_path / "rows.npz", X=X.to_numpy(), y=y)
    dump_svmlight_file(X, 2 * y - 1, str(tmp_path / "rows.svm"))
    for name in ("rows.npz", "rows.svm"):
        assert main(["certify", str(tmp_path / name), "--model=one-class"]) == 2
        assert "mark some rows as outliers" in capsys.readouterr().err
        assert main(["certify", str(tmp_path / name), "--model=one-class", "--keep=label"]) == 0


def test_training_rows_are_recognised_behind_a_tuned_threshold():
    X, y = rows(400)
    model = TunedThresholdClassifierCV(make_pipeline(MinMaxScaler(), SVC())).fit(X, y)
    with pytest.raises(ValueError, match="rows that the model has not seen"):
        certify(model, X, y, method="holdout")
    assert certify(model, *rows(400, seed=1), method="holdout").risk_bound < 0.15


@pytest.mark.parametrize("coded", [lambda said: 2 * said - 1, lambda said: said + 1])
def test_predictions_in_another_coding_are_refused(coded):
    X, y = rows(400)
    with pytest.raises(ValueError, match="Write both in the same way"):
        certify_predictions(y, coded((X["a"] > 1.65).astype(int)))


def test_an_answer_that_is_no_class_counts_as_an_error():
    X, y = rows(400)
    y[:12] = 2  # which is never predicted
    said = np.where(abs(X["a"] - 1.65) < 0.3, -1, X["a"] > 1.65)
    certificate = certify_predictions(y, said)
    assert certificate.bound("error").observed == pytest.approx(np.mean(said != y))


@pytest.mark.parametrize("start", [pd.Timedelta(0), pd.Timestamp("2024-01-01")])
def test_a_target_of_durations_or_dates_needs_a_unit(start):
    X, _ = rows(200)
    stay = pd.to_timedelta(X["a"] + 9, unit="h")
    with pytest.raises(ValueError, match="Choose their unit"):
        CertifiedRegressor().fit(X, start + stay)
    with pytest.raises(ValueError, match="Choose their unit"):
        certify_predictions(X["a"], start + stay)
    with pytest.raises(ValueError, match="Choose their unit"):
        CertifiedRegressor().fit(X, np.array(list((start + stay).to_numpy()), dtype=object))
    with pytest.raises(ValueError, match="Choose their unit"):
        certify_predictions(stay, stay + pd.Timedelta(seconds=1))


def test_check_does_not_claim_to_count_labels_that_it_refuses(tmp_path, capsys):
    X, y = rows(600)
    save(CertifiedClassifier(SVC(), cost="balanced").fit(X, y), tmp_path / "model")
    X, y = rows(300, seed=1)
    y[:20] = 7
    X.assign(y=y).to_csv(tmp_path / "new.csv", index=False)
    assert main(["check", str(tmp_path / "model"), str(tmp_path / "new.csv"), "--target=y"]) == 2
    output = capsys.readouterr()
    assert "the label 7" in output.err
    assert "count as errors" not in output.out


@pytest.mark.parametrize("beside", [{"groups": "patient"}, {"by": "b"}, {}])
def test_columns_beside_predictions_must_be_in_the_order_of_the_labels(beside):
    X, y = rows(400)
    X, y = X.assign(patient=X.index // 2), pd.Series(y)
    said = (X["a"] > 1.65).astype(int)
    with pytest.raises(ValueError, match="index of y is in another order"):
        certify_predictions(y, said, X=X.sort_values("b"), **beside)
    with pytest.raises(ValueError, match="index of predicted is in another order"):
        certify_predictions(y.to_numpy(), said, X=X.sort_values("b"), **beside)


def test_given_predictions_get_no_advice_that_needs_a_fit():
    X, y = rows(400)
    certificate = certify_predictions(y, (X["a"] > 3.8).astype(int))
    assert certificate.sentence.endswith("Class 1 is mostly missed.")
