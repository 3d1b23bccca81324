"""Dated rows whose latest ones contradict the certificate."""

import numpy as np
import pandas as pd
import pytest
from scipy.signal import lfilter

from pytsvm import (
    SVC,
    CertifiedClassifier,
    CertifiedDetector,
    CertifiedRegressor,
    certify_predictions,
    read_data,
)
from pytsvm.cli import main
from pytsvm.exceptions import Caution, Refusal

pytestmark = pytest.mark.filterwarnings("ignore:Column 'day' is a date")
DAYS = pd.date_range("2023-01-01", periods=2000, freq="8h")
WORSENING = np.where(np.arange(2000) < 1400, 0.1, 2.0)


def rows(noise, seed=0):
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(rng.normal(size=(2000, 3))).add_prefix("x")
    return X, X["x0"].to_numpy() + noise * rng.normal(size=2000)


@pytest.mark.parametrize("method", ["holdout", "pick-to-learn"])
def test_rows_that_grow_harder_are_refused_until_the_latest_certify(method):
    X, y = rows(WORSENING)
    model = CertifiedClassifier(SVC(), method=method)
    with pytest.raises(Refusal, match=r"rows change with 'day'.* as time"):
        model.fit(X.assign(day=DAYS), y > 0)
    with pytest.raises(Refusal, match="rows change with their index"):
        model.fit(X.set_axis(DAYS)[::-1], y[::-1] > 0)
    overall = model.fit(X, y > 0).certificate_.risk_bound
    latest = CertifiedClassifier(SVC(), prior_fraction=0.75).fit(X, y > 0, time=DAYS)
    X_new, y_new = rows(2.0, seed=1)
    assert overall < 1 - latest.score(X_new, y_new > 0) < latest.certificate_.risk_bound


@pytest.mark.parametrize("goal", [{}, {"min_recall": {True: 0.8}}, {"max_error": 0.12}], ids=str)
def test_a_change_among_the_latest_rows_is_refused_until_those_after_it_certify(goal):
    X, y = rows(np.where(np.arange(2000) < 1750, 0.1, 2.0))
    with pytest.raises(Refusal, match=r"in their last period .* prior_fraction=0\.875"):
        CertifiedClassifier(SVC(), **goal).fit(X, y > 0, time=DAYS)
    mixed = CertifiedClassifier(SVC(), assume=["same-period"]).fit(X, y > 0, time=DAYS)
    after = CertifiedClassifier(SVC(), prior_fraction=0.875).fit(X, y > 0, time=DAYS)
    X_new, y_new = rows(2.0, seed=1)
    assert mixed.certificate_.risk_bound < 1 - mixed.score(X_new, y_new > 0)
    assert after.certificate_.risk_bound > 1 - after.score(X_new, y_new > 0)


SPELLINGS = {
    "dates": DAYS,
    "months": DAYS.strftime("%Y-%m"),
    "numbers": DAYS.strftime("%Y%m%d").astype(int),
    "seconds": DAYS.to_numpy().astype("M8[s]").astype(int),
    "weeks": DAYS.strftime("%G-W%V"),
    "month first": DAYS.strftime("%m/%d/%Y"),
}


@pytest.mark.parametrize("spelling", SPELLINGS)
@pytest.mark.filterwarnings("ignore:Column 'day' holds texts")
def test_dates_count_however_they_are_written(spelling):
    X, y = rows(WORSENING)
    dated = X.assign(day=SPELLINGS[spelling])
    with pytest.raises(Refusal, match="rows change with 'day'"):
        CertifiedClassifier(SVC()).fit(dated, y > 0, groups=np.arange(2000) // 2)
    with pytest.raises(Refusal, match=r"rows change with 'day'.* give those alone"):
        certify_predictions(y > 0, X["x0"] > 0, X=dated)
    shuffled = np.random.default_rng(0).permutation(2000)
    model = CertifiedClassifier().fit(dated.iloc[shuffled], y[shuffled] > 0)
    assert "and that 'day' lies from " in model.certificate_.sentence


def test_a_counter_of_days_and_dates_as_groups_count_too():
    X, y = rows(WORSENING)
    with pytest.raises(Refusal, match="rows change with 'day'"):
        CertifiedClassifier(SVC()).fit(X.assign(day=np.arange(2000) // 3), y > 0)
    with pytest.raises(Refusal, match="rows change with their groups"):
        CertifiedClassifier(SVC()).fit(X, y > 0, groups=DAYS.strftime("%Y-%m-%d"))


def test_a_rise_is_refused_though_the_latest_rows_alone_would_not_contradict_the_bound():
    y = np.arange(2000) % 2
    is_wrong = np.arange(2000) % np.where(np.arange(2000) < 1500, 25, 9) == 0
    with pytest.raises(Refusal, match=r"11\.2% in the latest quarter and 4\.0% before"):
        certify_predictions(pd.Series(y, DAYS), y ^ is_wrong)


def test_dates_that_the_reader_left_out_or_that_divide_subgroups_count_too(tmp_path):
    X, y = rows(WORSENING)
    with pytest.raises(Refusal, match="rows change with 'day'"):
        CertifiedClassifier(SVC()).fit(X, y > 0, by=pd.Series(DAYS, name="day"))
    X.assign(day=DAYS, y=1 * (y > 0)).to_csv(tmp_path / "rows.csv", index=False)
    X, y = read_data(tmp_path / "rows.csv")
    with pytest.raises(Refusal, match="rows change with 'day'"):
        CertifiedClassifier(SVC()).fit(X, y)
    latest = CertifiedClassifier(SVC(), prior_fraction=0.75).fit(X, y, time="day")
    assert latest.certificate_.record.time == "day"


def test_a_site_whose_dates_start_afresh_is_a_feature():
    X, y = rows(0.3)
    stacked = X.assign(day=np.tile(DAYS[:500], 4), site=np.repeat(list("abcd"), 500))
    assert list(CertifiedClassifier().fit(stacked, y > 0).certificate_.record.left_out) == ["day"]


def test_the_command_takes_subgroups_beside_shuffled_serial_numbers(tmp_path):
    X, y = rows(0.3)
    X = X.assign(ref=np.random.default_rng(0).permutation(2000), y=1 * (y > 0))
    X.to_csv(tmp_path / "rows.csv", index=False)
    assert main(["certify", str(tmp_path / "rows.csv"), "--by", "x1", "--kernel", "linear"]) == 0


@pytest.mark.parametrize("seed", range(3))
def test_rows_that_share_their_days_luck_need_the_days_as_groups(seed):
    X, y = rows(0.3, seed)
    day = np.arange(2000) // 40
    shifted = y + np.random.default_rng(seed).normal(size=50)[day]
    model = CertifiedRegressor(coverage=0.7)
    with pytest.raises(Refusal, match=r"errors come in spells: along 'time'.* as groups"):
        model.fit(X, shifted, time=day)
    assert model.fit(X, shifted, time=day, groups=day).certificate_.evidence.n_groups == 25
    assert model.fit(X, y, time=day).certificate_.is_useful


def wandering(n_columns, noise, seed):
    rng = np.random.default_rng(seed)
    level = lfilter([0.06], [1, -0.998], rng.normal(size=(6000, n_columns)), axis=0)[4000:]
    return pd.DataFrame(level + rng.normal(0, noise, level.shape)).add_prefix("x")


@pytest.mark.parametrize("seed", range(3))
def test_a_detector_that_only_fills_in_between_its_rows_is_refused(seed):
    X = rows(0, seed)[0] + np.linspace(0, 1, 2000)[:, None] * [4, 3, 0]
    with pytest.raises(Refusal, match="latest quarter and"):
        CertifiedDetector().fit(X.assign(day=DAYS))
    assert CertifiedDetector().fit(rows(0, seed)[0].assign(day=DAYS)).certificate_.risk_bound < 0.1


def test_a_model_that_cannot_follow_its_inputs_is_refused_by_the_trial_alone():
    X, y = rows(0.1)
    X["x1"] = 0.3 * X["x1"] + np.linspace(0, 6, 2000)
    with pytest.raises(Refusal, match="Error rate: for a model fitted on earlier rows alone"):
        CertifiedClassifier(SVC()).fit(X.assign(day=DAYS), y > np.sin(2 * X["x1"]))


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("groups", [None, np.arange(2000) // 4])
def test_a_level_that_wanders_is_refused_though_the_latest_rows_certify(groups, seed):
    X, y = rows(0.5, seed)
    with pytest.raises(Refusal, match=r"come in spells|Even the latest rows change"):
        CertifiedRegressor().fit(X, y + wandering(1, 0, seed)["x0"], time=DAYS, groups=groups)
    assert CertifiedRegressor().fit(X, y, time=DAYS, groups=groups).certificate_.is_useful


def test_a_series_without_dates_limits_the_sentence():
    X, y = rows(1)
    series = X.assign(x2=wandering(1, 0.1, 0)["x0"] + np.sin(np.arange(2000) / 9))
    proviso = "new rows are from the stretch that the given ones cover"
    assert proviso in CertifiedClassifier(SVC()).fit(series, y > 0).certificate_.sentence
    for order in (np.arange(2000), np.argsort(y > 0), np.argsort(X["x0"] + X["x1"])):
        model = CertifiedClassifier(SVC()).fit(X.to_numpy()[order], y[order] > 0)
        assert proviso not in model.certificate_.sentence


@pytest.mark.parametrize(
    ("name", "form", "is_limited"),
    [
        ("book", "FY2{}", True),
        ("season", "202{}/24", True),
        ("intake", "Spring 201{}", True),
        ("hospital", "H{}", True),
        ("product", "A1{}", False),
    ],
)
def test_periods_in_words_and_sites_limit_the_sentence(name, form, is_limited):
    X, y = rows(0.3)
    X[name] = [*map(form.format, np.random.default_rng(0).integers(4, size=2000))]
    sentence = CertifiedClassifier().fit(X, y > 0).certificate_.sentence
    assert (f"'{name}' has one of its 4 given values in new rows too" in sentence) == is_limited


def test_every_column_of_dates_is_tried():
    X, y = rows(WORSENING)
    dated = X.assign(opened=np.random.default_rng(0).permutation(DAYS), day=DAYS)
    with pytest.raises(Refusal, match="rows change with 'day'"):
        certify_predictions(y > 0, X["x0"] > 0, X=dated)


@pytest.mark.filterwarnings("ignore:Column 'season' is a date")
def test_a_column_that_moves_on_with_the_dates_is_left_out_with_them(tmp_path, capsys):
    X, y = rows(0.3)
    dated = X.assign(day=DAYS, season=[f"S{at // 400}" for at in range(2000)], rule=DAYS.year % 2)
    model = CertifiedRegressor().fit(dated, y)
    assert list(model.certificate_.record.left_out) == ["day", "season"]
    dated.assign(price=(y + np.linspace(0, 6, 2000)).round(2)).to_csv(
        tmp_path / "a.csv", index=False
    )
    assert main(["certify", str(tmp_path / "a.csv")]) == 2
    assert "rows change with 'day'" in capsys.readouterr().err


def test_a_year_under_any_name_limits_the_sentence():
    X, y = rows(0.3)
    model = CertifiedClassifier().fit(X.assign(YrSold=2018 + np.arange(2000) * 7 % 5), y > 0)
    assert "'YrSold' lies from 2018 to 2022 in new rows too" in model.certificate_.sentence


def test_steady_rows_are_seldom_refused():
    rng, y, n_refused = np.random.default_rng(0), pd.Series(np.arange(400) % 2, DAYS[:400]), 0
    for rate in np.repeat([0.02, 0.1, 0.3], 100):
        try:
            certify_predictions(y, y ^ (rng.random(400) < rate))
        except Refusal:
            n_refused += 1
    assert n_refused <= 2


def test_a_recall_that_fades_is_refused_though_the_error_stays_low():
    rng = np.random.default_rng(0)
    y = rng.random(6000) < 0.1
    X = pd.DataFrame(rng.normal(size=(6000, 2))).add_prefix("x")
    X["x0"] += y * np.where(np.arange(6000) < 4800, 4, 0.5)
    X["day"] = pd.date_range("2023", periods=6000, freq="h")
    with pytest.raises(Refusal, match=r"Recall of True: .* at least 70"):
        CertifiedClassifier(SVC(), min_recall={True: 0.7}).fit(X, y)


def test_an_interval_that_the_latest_rows_leave_is_refused():
    X, y = rows(WORSENING)
    with pytest.raises(Refusal, match="rows change with 'day'"):
        CertifiedRegressor().fit(X.assign(day=DAYS), y)


def test_a_target_that_rises_with_the_date_is_refused():
    X, y = rows(0.3)
    with pytest.raises(Refusal, match=r"errors follow the dates, with a rank correlation of 0\.9"):
        CertifiedRegressor().fit(X.set_axis(DAYS), y + np.linspace(0, 3, 2000))
    assert CertifiedRegressor().fit(X.set_axis(DAYS), y).certificate_.is_useful


@pytest.mark.parametrize("noise", [0.5, WORSENING[::-1]], ids=["steady", "improving"])
def test_rows_that_grow_no_harder_pass(noise):
    X, y = rows(noise)
    assert CertifiedClassifier(SVC()).fit(X.assign(day=DAYS), y > 0).certificate_.is_useful


@pytest.mark.parametrize("spelling", SPELLINGS)
def test_the_command_sees_the_dates_that_it_leaves_out(spelling, tmp_path, capsys):
    X, y = rows(WORSENING)
    X.assign(day=SPELLINGS[spelling], said=1 * (X["x0"] > 0), state=1 * (y > 0)).to_csv(
        tmp_path / "rows.csv", index=False
    )
    command = ["certify", str(tmp_path / "rows.csv"), "--target", "state", "--kernel", "linear"]
    assert main(command) == 2
    assert "give the dates as --time" in capsys.readouterr().err
    assert main([*command, "--time", "day", "--prior-fraction", "0.75"]) == 0
    assert main([*command, "--drop", "day"]) == 2
    assert main([*command, "--drop", "day", "--keep", "day"]) == 0
    assert main([*command[:4], "--predictions", "said"]) == 2
    assert "give those alone" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("name", "form"),
    [
        ("seen", "%d%b%Y:%H:%M:%S"),
        ("seen", "%A, %B %d, %Y"),
        ("seen", "%Ym%m"),
        ("seen", "week of %d-%b, year %y"),
        ("visit_date", "le %d du mois %m de %Y à %Hh"),
    ],
)
@pytest.mark.filterwarnings("ignore:.*Column")
def test_dates_in_a_rare_or_unknown_form_show_drift_too(name, form, tmp_path, capsys):
    X, y = rows(WORSENING)
    X.assign(**{name: DAYS.strftime(form)}, y=1 * (y > 0)).to_csv(tmp_path / "a.csv", index=False)
    assert main(["certify", str(tmp_path / "a.csv"), "--kernel", "linear"]) == 2
    assert f"rows change with '{name}'" in capsys.readouterr().err
    with pytest.raises(Refusal, match=f"rows change with '{name}'"):
        CertifiedClassifier(SVC()).fit(*read_data(tmp_path / "a.csv"))


def test_unread_dates_in_no_order_limit_the_sentence_and_ranks_do_not():
    X, y = rows(0.1)
    days = np.random.default_rng(0).permutation(DAYS.strftime("%d-%b"))
    X = X.assign(seen=days, rank=[f"Decile {at % 10}" for at in range(2000)])
    sentence = CertifiedClassifier().fit(X, y > 0).certificate_.sentence
    assert "'seen' lies in the period of the given rows" in sentence
    assert "rank" not in sentence


def test_times_that_were_read_with_day_and_month_swapped_are_refused():
    X, y = rows(0.1)
    guessed = pd.to_datetime(DAYS.strftime("%d/%m/%Y"), format="mixed")
    with pytest.raises(Refusal, match="day and month swapped"):
        CertifiedClassifier(SVC()).fit(X, y > 0, time=guessed)


def test_a_steady_rise_is_seen_though_the_periods_overlap():
    X, y = rows(0)
    every = np.repeat([7, 7, 7, 7, 7, 6, 5, 4], 250)
    flipped = (y > 0) ^ (np.arange(2000) % every == 0)
    model = CertifiedClassifier(SVC(kernel="linear"))
    with pytest.raises(Refusal, match="in their last period"):
        model.fit(X, flipped, time=DAYS)
    model.set_params(assume=["same-period"]).fit(X, flipped, time=DAYS)
    periods = model.certificate_.periods
    assert min(each.high for each in periods) > max(each.low for each in periods)
    assert "drift in the error rate along" in model.certificate_.sentence


def with_falling_assay(fall):
    """The sick are missed more and grow fewer, so the error rate hardly moves."""
    rng, is_late = np.random.default_rng(0), np.arange(2000) >= 1750
    y = 1 * (rng.random(2000) < np.where(is_late, 0.25, 0.4))
    X = pd.DataFrame(rng.normal(size=(2000, 2)), DAYS, ["assay", "noise"])
    return X.assign(assay=X["assay"] + 1.5 * y - fall * is_late), y


@pytest.mark.parametrize("time", [None, DAYS], ids=["random", "time"])
def test_a_recall_that_falls_is_refused_though_the_sentence_does_not_state_it(time):
    model = CertifiedClassifier(SVC(), method="holdout")
    assert model.fit(*with_falling_assay(0), time=time).certificate_.at_prevalence({1: 0.1})
    with pytest.raises(Refusal, match=r"change with .* Recall of 1: .* in the latest"):
        model.fit(*with_falling_assay(1.1), time=time)


def test_so_is_that_of_given_predictions():
    X, y = with_falling_assay(1)
    with pytest.raises(Refusal, match=r"Recall of 1: .* in the latest"):
        certify_predictions(y, 1 * (X["assay"] > 0.75), X=X)


def with_late_errors(is_affected, seed=0):
    """Return dated labels, and predictions that fail more often on some of the latest rows."""
    rng = np.random.default_rng(seed)
    y, is_late = pd.Series(rng.integers(2, size=2000), DAYS), np.arange(2000) >= 1700
    return y, y.to_numpy() ^ (rng.random(2000) < np.where(is_late & is_affected, 0.7, 0.1))


def test_drift_shows_in_groups_that_span_the_period():
    patient = np.random.default_rng(1).integers(100, size=2000)
    with pytest.raises(Refusal, match="rows change with their index"):
        certify_predictions(*with_late_errors(True), groups=patient)
    for seed in range(20):
        assert certify_predictions(*with_late_errors(False, seed), groups=patient).risk_bound < 0.2


def test_drift_shows_in_a_subgroup_though_not_in_all_rows():
    device = pd.Series(np.where(np.arange(2000) % 20, "a", "b"), DAYS, name="device")
    y, said = with_late_errors(device == "b")
    assert certify_predictions(y, said).risk_bound < 0.15
    with pytest.raises(Refusal, match="Error rate where 'device' is 'b': over all of them"):
        certify_predictions(y, said, by=device)
    assert certify_predictions(*with_late_errors(False), by=device).subgroups


@pytest.mark.parametrize("time", [None, DAYS], ids=["random", "time"])
def test_labels_that_have_not_ripened_are_refused(time):
    X, risk = rows(1.0)
    X, will_default = X.set_axis(DAYS), risk > 1
    is_known = np.random.default_rng(1).exponential(0.5, 2000) < np.linspace(1, 0, 2000)
    with pytest.raises(Refusal, match=r"Class True is .* of the latest .* not all known yet"):
        certify_predictions(will_default & is_known, X["x0"] > 2, X=X)
    with pytest.raises(Refusal, match=r"Class True is .* of the latest .* not all known yet"):
        CertifiedClassifier(SVC()).fit(X, will_default & is_known, time=time)
    assert CertifiedClassifier(SVC()).fit(X, will_default, time=time).certificate_.risk_bound < 0.25
    model = CertifiedClassifier(SVC(), assume=["same-period"]).fit(
        X, will_default & is_known, time=time
    )
    assert model.certificate_.risk_bound < 1 - model.score(X, will_default)


@pytest.mark.parametrize("seed", range(5))
def test_large_groups_that_differ_from_small_ones_are_no_drift(seed):
    rng = np.random.default_rng(seed)
    is_sick = rng.random(500) < 0.4
    patient = np.repeat(np.arange(500), np.where(is_sick, 8, 1))
    y = pd.Series(is_sick[patient], rng.choice(DAYS, len(patient)))
    said = y.to_numpy() ^ (rng.random(len(y)) < np.where(y, 0.4, 0.02))
    assert certify_predictions(y, said, groups=patient).risk_bound < 0.3


def test_a_class_that_often_lacks_its_date_or_has_an_older_one_does_not_fade():
    X, risk = rows(1.0)
    y, rng = risk > 0.5, np.random.default_rng(1)
    seen = pd.Series(rng.permutation(DAYS)).mask(rng.random(2000) < np.where(y, 0.7, 0.05))
    older = pd.Series(rng.permutation(DAYS)) - pd.to_timedelta(150 * y, "D")
    for beside in (X.assign(seen=seen), X.assign(last_purchase=older)):
        assert certify_predictions(y, y ^ (rng.random(2000) < 0.1), X=beside).risk_bound < 0.15


def test_the_last_of_many_classes_may_fade_too():
    rng = np.random.default_rng(0)
    y = np.where(rng.random(2000) < np.linspace(0.4, 0, 2000), 11, rng.integers(11, size=2000))
    with pytest.raises(Refusal, match=r"Class 11 is .* of the latest"):
        certify_predictions(pd.Series(y, DAYS), y)


def rare_class_that_turns(angle, seed):
    rng, n_rows = np.random.default_rng(seed), 6000
    X, y = rng.normal(size=(n_rows, 4)), rng.random(n_rows) < 0.06
    turned = np.linspace(0, angle, n_rows)
    X[y, :2] += 3.5 * np.c_[np.cos(turned), np.sin(turned)][y]
    days = pd.date_range("2023-01-01", periods=n_rows, freq="2h")
    return pd.DataFrame(X).add_prefix("x").assign(day=days), y


@pytest.mark.parametrize("seed", range(2))
@pytest.mark.parametrize("goal", [{"cost": "balanced"}, {"min_recall": {True: 0.8}}], ids=str)
def test_a_rare_class_that_moves_on_is_refused_though_the_error_hardly_does(goal, seed):
    model = CertifiedClassifier(**goal)
    with pytest.raises(Refusal, match=r"rows change with 'day'\. Recall of True"):
        model.fit(*rare_class_that_turns(3.5, seed))
    assert model.fit(*rare_class_that_turns(0, seed)).certificate_.bound("recall", True).low >= 0.8


@pytest.mark.parametrize("mark", ["unknown", "-", "0000-00-00"])
@pytest.mark.parametrize("form", ["%Y-%m-%d", "%Y.%m"])
def test_a_few_placeholders_do_not_hide_the_dates(mark, form):
    X, y = rows(WORSENING)
    day = pd.Series(DAYS.strftime(form)).mask(np.arange(2000) % 50 == 0, mark)
    with pytest.raises(Refusal, match="rows change with 'day'"):
        certify_predictions(y > 0, X["x0"] > 0, X=X.assign(day=day))
    with pytest.raises(Refusal, match="rows change with 'day'"):
        CertifiedRegressor().fit(X.assign(day=day), y)


def test_nor_do_they_hide_the_weeks():
    X, y = rows(WORSENING)
    week = pd.Series(np.arange(2000) // 40).astype(str).mask(np.arange(2000) == 7, "?")
    with pytest.warns(Caution), pytest.raises(Refusal, match="rows change with 'week'"):
        CertifiedRegressor().fit(X.assign(week=week), y)
