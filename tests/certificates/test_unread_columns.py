"""A column that the model does not read still tells where the rows come from."""

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import RidgeClassifier

from pytsvm import CertifiedClassifier, certify_predictions, read_data
from pytsvm.cli import main
from pytsvm.exceptions import Caution, Refusal

N = 1200
DAYS = pd.date_range("2022-01-01", periods=N, freq="12h")
OF_SITES = "'hospital' has one of its 12 given values in new rows too"


def table(noise=0.02):
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.normal(size=(N, 3)).round(3), columns=list("abc"))
    return X.assign(y=1 * ((X["a"] > 0) ^ (rng.random(N) < noise)))


def drifting():
    return table(np.where(np.arange(N) < N / 2, 0.02, 0.3))


def at_sites():
    sites = np.random.default_rng(1).integers(12, size=N)
    return table().assign(hospital=[f"St {'ABCDEFGHIJKL'[at]}" for at in sites])


def fit(rows, **beside):
    model = CertifiedClassifier(RidgeClassifier())
    return model.fit(rows.drop(columns="y"), rows["y"], **beside).certificate_


@pytest.fixture
def command(tmp_path, capsys):
    def run(rows, *options, status=0):
        rows.to_csv(tmp_path / "rows.csv", index=False)
        assert main(["certify", str(tmp_path / "rows.csv"), "--target", "y", *options]) == status
        return " ".join("".join(capsys.readouterr()).split())

    return run


STAMPS = {
    "dates": DAYS,
    "unix": DAYS.as_unit("s").astype("int64"),
    "months": DAYS.strftime("%Y-%m"),
    "quarters": DAYS.to_period("Q").astype(str),
    "basic": DAYS.strftime("%Y%m%dT%H%M%S"),
    "gaps": DAYS.where(np.arange(N) % 5 > 0),
}


@pytest.mark.parametrize("stamps", STAMPS.values(), ids=STAMPS.keys())
def test_drift_shows_along_dropped_dates_in_any_order(command, stamps):
    for rows, status in [(drifting(), 2), (table(0.1), 0)]:
        shuffled = rows.assign(seen=stamps).sample(frac=1, random_state=0)
        said = command(shuffled, "--drop", "seen", status=status)
        assert ("The rows change with 'seen'" in said) == bool(status)


@pytest.mark.parametrize("name", ["day", "hour", "invoice_no"])
@pytest.mark.parametrize("numbers", [range(1, N + 1), range(7, 7 * N + 1, 7)], ids=["ones", "7"])
def test_drift_shows_along_a_time_that_numbers_the_rows(command, name, numbers):
    index = pd.Index(numbers, name=name)
    if name != "hour" or numbers.step == 1:
        said = command(drifting().set_axis(index).reset_index(), status=2)
        assert f"The rows change with '{name}'" in said
    with pytest.raises(Refusal, match=f"The rows change with '{name}'"):
        fit(drifting().set_axis(index))
    assert "one source (" in command(table(0.1).set_axis(index).reset_index())
    assert "one source (" in fit(table(0.1).set_axis(index)).sentence


@pytest.mark.parametrize("form", ["months", "quarters", "unix"])
def test_drift_shows_along_periods_that_divide_subgroups(command, form):
    month = pd.Series(STAMPS[form], name="seen")
    with pytest.raises(Refusal, match="The rows change with 'seen'"):
        fit(drifting(), by=month)
    said = command(drifting().assign(seen=month), "--drop", "seen", "--by", "seen", status=2)
    assert "The rows change with 'seen'" in said
    assert fit(table(0.1), by=month).subgroups


def test_shuffled_weeks_beside_the_table_limit_the_sentence():
    rows = drifting().assign(week=np.arange(N) // 14).sample(frac=1, random_state=0)
    proviso = "'week' lies in the period of the given rows"
    assert proviso in fit(rows.drop(columns="week"), by=rows["week"]).sentence
    assert proviso in fit(rows.set_index("week")).sentence


UNREAD = {
    "week": DAYS.strftime("%G-W%V"),
    "date": DAYS.strftime("%d. Mon%m %Y"),
    "invoice_no": [f"INV-{number}" for number in range(500, 500 + N)],
    "created_at": DAYS.strftime("%a %b %d %H:%M:%S +0000 %Y"),
}


@pytest.mark.filterwarnings("ignore:Column")
@pytest.mark.parametrize("name", UNREAD)
@pytest.mark.parametrize("step", [1, -1], ids=["oldest first", "newest first"])
def test_the_numerals_in_unread_dates_show_which_end_is_the_latest(command, name, step):
    rows = table(np.where(np.arange(N) < 0.8 * N, 0.02, 0.3)).assign(**{name: UNREAD[name]})[::step]
    assert f"The rows change with '{name}'" in command(rows, status=2)
    with pytest.raises(Refusal, match=f"The rows change with '{name}'"):
        fit(rows.set_index(name))


def test_shuffled_stamps_that_cannot_be_read_limit_the_sentence(command):
    rows = drifting().assign(created_at=UNREAD["created_at"]).sample(frac=1, random_state=0)
    for options in ([], ["--drop", "created_at"]):
        assert "'created_at' lies in the period of the given rows" in command(rows, *options)


def test_a_shuffled_week_limits_it_as_a_feature_and_beside_predictions():
    rows = drifting().assign(week=np.arange(N) // 14).sample(frac=1, random_state=0)
    assert "'week' lies from 0 to 85 in new rows too" in fit(rows).sentence
    certificate = certify_predictions(rows["y"], 1 * (rows["a"] > 0), X=rows.drop(columns="y"))
    assert "'week' lies in the period of the given rows" in certificate.sentence


def test_two_years_show_drift_in_a_file_that_is_sorted_by_class(command):
    rows = drifting().assign(year=2023 + 2 * np.arange(N) // N).sort_values("y", kind="stable")
    assert "The rows change with 'year'" in command(rows, "--drop", "year", status=2)


def test_the_last_rows_are_the_latest_though_they_lack_a_date(command):
    is_dated = np.arange(N) < 0.8 * N
    for noise, status in [(0.3, 2), (0.02, 0)]:
        rows = table(np.where(is_dated, 0.02, noise)).assign(seen=DAYS.where(is_dated))
        assert ("The rows change with 'seen'" in command(rows, status=status)) == bool(status)


def test_a_date_that_follows_from_the_outcome_is_not_that_of_the_rows(command):
    rows = drifting().assign(discharge_date=DAYS).sample(frac=1, random_state=0)
    rows["flagged"] = rows["discharge_date"].where(rows["y"] == 1)
    said = command(rows, "--drop", "flagged", "--drop", "discharge_date")
    assert (
        "and that 'discharge_date' lies in the period of the given rows in new rows too (" in said
    )


def test_dropped_dates_in_an_unknown_form_limit_the_sentence(command):
    rows = drifting().assign(date=DAYS.strftime("%Y week %U")).sample(frac=1, random_state=0)
    assert "'date' lies in the period of the given rows" in command(rows, "--drop", "date")


@pytest.mark.parametrize("name", ["week", "week_no", "day", "reaction_time", "weeks_pregnant"])
def test_a_dropped_count_of_periods_limits_it_in_a_shuffled_file(command, name):
    rows = drifting().assign(**{name: np.arange(N) // 14}).sample(frac=1, random_state=0)
    is_limited = f"'{name}' lies in the period of the given rows" in command(rows, "--drop", name)
    assert is_limited == (name in ("week", "week_no", "day"))


def test_numbered_machines_are_sites_and_their_own_counts_no_filter(command):
    rows = table().assign(machine=np.arange(N) // 200 + 1)
    rows["id"] = 1000 * rows["machine"] + np.arange(N) % 200
    said = command(rows, "--drop", "machine")
    assert "'machine' has one of its 6 given values" in said
    assert "filter" not in said


def test_a_count_is_no_site_and_infinity_no_row_number(command):
    rows = table().assign(k=np.r_[np.arange(N - 1), np.inf])
    rows["days_in_hospital"] = np.random.default_rng(1).poisson(4, N)
    said = command(rows, "--drop", "k", "--drop", "days_in_hospital")
    assert "one source (" in said


@pytest.mark.parametrize("ids", [[f"P{k:05}" for k in range(N)], range(N, 0, -1)], ids=["P", "N"])
def test_codes_and_falling_numbers_show_a_filter_too(command, ids):
    rows = table().assign(id=ids)
    assert "would pass the filter" in command(rows[rows["b"] < 0.3])
    assert "filter" not in command(rows)


def test_sites_limit_the_sentence_though_they_are_dropped(command, tmp_path):
    assert OF_SITES in command(at_sites(), "--drop", "hospital")
    X, y = read_data(tmp_path / "rows.csv", target="y", drop=["hospital"], verbose=False)
    assert OF_SITES in fit(X.assign(y=y)).sentence
    assert OF_SITES not in command(at_sites(), "--group", "hospital")
    nested = at_sites().assign(trust=lambda rows: rows["hospital"].str[-1])
    assert OF_SITES not in command(nested, "--group", "trust", "--drop", "hospital")


def test_sites_in_the_index_or_beside_the_table_limit_it_too():
    rows = at_sites()
    indexed = rows.set_index("hospital")
    assert OF_SITES in fit(indexed).sentence
    assert OF_SITES in fit(table(), by=rows["hospital"]).sentence
    assert OF_SITES not in fit(indexed, groups="hospital").sentence


@pytest.mark.parametrize("name", ["id", "index", "serial"])
def test_holes_in_a_column_of_row_numbers_show_a_filter(command, name):
    rows = table().assign(**{name: np.arange(N) + 1})
    left = rows[rows["b"] < 0.3].reset_index(drop=True)
    proviso = f"the filter that left {len(left):,} of {np.ptp(left[name]) + 1:,} in '{name}'"
    assert proviso in command(left)
    assert "filter" not in command(rows)
    with pytest.warns(Caution, match="It was left out"):
        assert proviso in fit(left).sentence
    assert proviso in fit(left.set_index(name)).sentence


def test_times_that_stayed_behind_when_the_table_was_sorted_are_refused():
    rows = table().assign(seen=DAYS, ward=np.arange(N) % 3)
    by_b = rows.sort_values("b", ignore_index=True)
    for X in (by_b, by_b.astype({"seen": str}), by_b.set_index("seen")):
        with pytest.raises(Refusal, match="X's dates, 'seen', in another order"):
            fit(X, time=rows["seen"].to_numpy())
    with pytest.raises(Refusal, match="X's column 'seen' in another order"):
        fit(by_b, time=rows["seen"])
    with pytest.raises(Refusal, match="X's column 'ward' in another order"):
        fit(by_b, time="seen", by=rows["ward"])
    assert fit(by_b, time=by_b["seen"], by=by_b["ward"]).record.time == "seen"


@pytest.mark.parametrize("is_shuffled", [False, True])
def test_copies_in_another_precision_are_refused(is_shuffled):
    rows = table(0.2)
    rows[list("abc")] += np.random.default_rng(1).normal(0, 1e-3, (N, 3))
    for copies in (rows.astype(dict.fromkeys("abc", "float32")), rows.round(7)):
        both = pd.concat([rows, copies])
        both = both.sample(frac=1, random_state=0) if is_shuffled else both
        with pytest.raises(Refusal, match=r"nearly equal a row|much like the row"):
            fit(both.reset_index(drop=True))
