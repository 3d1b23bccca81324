"""What is read as the time of a row, and what is refused."""

import io

import numpy as np
import pandas as pd
import pytest

from pytsvm import SVC, CertifiedClassifier, verify
from pytsvm._columns import as_times, period_without_year
from pytsvm.cli import main
from pytsvm.exceptions import Refusal

DAYS = pd.Series(pd.date_range("2023-01-01", periods=600), name="t")
MONTHS = DAYS.dt.to_period("M").dt.to_timestamp()


@pytest.mark.parametrize(
    "form",
    [
        *("%m.%Y", "%m%Y", "%Y-%m", "%m/%Y", "%b %Y", "%B %Y", "%b-%y", "%Y%m", "%d%m%Y", "%m%d%Y"),
        *("%m/%d/%Y", "%d/%m/%Y", "%d.%m.%Y", "%d/%m/%y", "%d-%b-%y", "%B %d, %Y", "%Y%m%d"),
    ],
)
def test_times_are_read_as_the_dates_that_they_spell(form):
    texts = DAYS.dt.strftime(form)
    meant = DAYS if "%d" in form else MONTHS
    for written in (texts, pd.read_csv(io.StringIO(texts.to_csv()))["t"], texts.astype("category")):
        assert as_times(written).tolist() == meant.tolist()


@pytest.mark.parametrize("form", ["%m/%d/%y %I:%M %p", "%d.%m.%Y %H:%M", "%d%b%Y:%H:%M:%S"])
def test_times_of_day_and_gaps_are_kept(form):
    meant = (DAYS + pd.Timedelta(minutes=817)).mask(DAYS.index % 7 == 0)
    assert as_times(meant.dt.strftime(form).str.upper()).tolist() == meant.tolist()


def test_times_in_several_zones_are_instants():
    written = pd.Series(["03/17/2024 23:30 -05:00", "03/18/2024 01:00 +01:00", "03/19/2024"])
    assert as_times(written).dt.strftime("%d %H:%M").tolist() == [
        "18 04:30",
        "18 00:00",
        "19 00:00",
    ]


def test_quarters_and_unpadded_months_are_read_from_text():
    quarters, year = DAYS.dt.to_period("Q"), DAYS.dt.year.astype(str)
    for written in (quarters.astype(str), "Q" + DAYS.dt.quarter.astype(str) + " " + year):
        assert as_times(written).tolist() == quarters.dt.to_timestamp().tolist()
    assert as_times(year + "." + DAYS.dt.month.astype(str)).tolist() == MONTHS.tolist()


@pytest.mark.parametrize(
    ("written", "doubt"),
    [
        *(
            (DAYS.dt.strftime(form).astype(float), "have the year last")
            for form in ("01%m%Y", "%d%m%y", "%V.%G", "%m.%y")
        ),
        (MONTHS.dt.strftime("%m/%d/%Y"), "the day or the month first"),
        (DAYS.dt.strftime("%y/%m/%d"), "the year first or last"),
        (DAYS.dt.strftime("%b-%d"), "in a day or in a year"),
        *(
            (pd.Series([float(f"2023.{n + 1}") for n in range(last)], name="t"), ".1 and .10")
            for last in (10, 12, 52)
        ),
    ],
)
def test_times_with_two_readings_are_refused(written, doubt):
    with pytest.raises(ValueError, match=f"times in 't', such as .*{doubt}.* Write them as"):
        as_times(written)


@pytest.mark.parametrize(
    "column",
    [
        *(DAYS.dt.strftime(form).astype(float) for form in ("%y%m%d", "%G%V", "%Y", "%Y.%m")),
        DAYS.dt.strftime("%G.%V").astype(float)[80:280],
        *(pd.Series(2020 + np.arange(40) / parts).round(2) for parts in (4, 10, 12, 52)),
        pd.Series(np.arange(1, 200_000, 7)),
        pd.Series(np.arange(12_000, 12_090)),
        pd.Series(np.arange(200_001, 200_090)),
        pd.Series(np.arange(8, 96) / 8),
        pd.Series(["red", None, "03/17/2024"]),
        pd.Series(["03/17/2024", "soon"]),
        pd.Series(["12 High St", "3 Mill Rd"]),
        pd.Series([None, None]),
        pd.Series([], dtype=float),
    ],
)
def test_what_spells_no_dates_stays_as_it_is(column):
    assert as_times(column) is column


X = pd.DataFrame(np.random.default_rng(0).normal(size=(600, 2)), columns=["a", "b"])
y = (X["a"] > 0).to_numpy()


def certified(rows=X, **beside):
    return CertifiedClassifier(SVC(), method="holdout").fit(rows, y, **beside)


@pytest.mark.parametrize(("form", "period"), [("%m", "month"), ("%V", "week"), ("%U", "week")])
@pytest.mark.parametrize("groups", [None, np.arange(600) // 3, np.arange(600) % 100])
def test_numbers_that_start_afresh_each_year_are_refused(form, period, groups):
    numbers = DAYS.dt.strftime(form).astype(int).to_numpy()
    for time in (numbers, numbers[::-1]):
        with pytest.raises(Refusal, match=f"{period} numbers that start afresh.* with their year"):
            certified(time=time, groups=groups)


def test_a_year_and_a_month_that_were_joined_without_a_zero_are_refused():
    with pytest.raises(ValueError, match="a year and a month without its zero"):
        certified(time=[int(f"{day.year}{day.month}") for day in DAYS])


def test_days_of_the_year_and_days_that_count_back_are_refused():
    with pytest.raises(Refusal, match="day numbers that start afresh"):
        certified(time=np.arange(200, 800) % 365 + 1)
    for name in ["days_ago", "weeksUntilClose", "hours remaining"]:
        with pytest.raises(Refusal, match=f"'{name}' counts back"):
            certified(time=pd.Series(np.arange(600)[::-1], name=name))


@pytest.mark.parametrize("name", ["weekday", "DayOfWeek", "order_dow"])
def test_a_weekday_is_a_time_only_within_one_week(name):
    days = pd.Series(np.arange(600) // 10 % 7, name=name)
    with pytest.raises(Refusal, match="is a day of the week"):
        certified(time=days)
    assert certified(time=days.sort_values(ignore_index=True))


def test_one_row_a_month_is_refused_where_a_year_or_a_group_shows_the_calendar():
    months = np.arange(600) % 12 + 1
    with pytest.raises(Refusal, match="month numbers that start afresh"):
        certified(X.assign(year=1970 + np.arange(600) // 12), time=months)
    with pytest.raises(Refusal, match="month numbers that start afresh"):
        certified(time=months, groups=np.arange(600) // 36)


@pytest.mark.parametrize(
    "time",
    [
        np.arange(600) % 12 + 1,  # patients, one after another
        np.arange(600) // 50 + 1,  # one year
        np.random.default_rng(0).integers(1, 13, 600),
        pd.Series(np.arange(600) // 10 % 12 + 1, name="months_since_baseline"),
    ],
)
def test_months_since_a_baseline_are_times(time):
    model = certified(time=time)
    assert time[model.certifying_indices_].min() >= time[model.prior_indices_].max()


@pytest.mark.parametrize(
    ("times", "fault", "shown"),
    [
        (DAYS, None, "no value"),
        (DAYS.dt.strftime("%m/%d/%Y"), None, "no value"),
        (DAYS.dt.strftime("%m/%d/%Y"), "02/30/2023", "'02/30/2023'"),
        (DAYS.dt.strftime("%Y-%m-%d"), "pending", "'pending'"),
        (DAYS.dt.strftime("%b %Y"), "2023", "'2023'"),
        (DAYS.dt.strftime("%Y%m%d"), "soon", "'soon'"),
        (DAYS.dt.day_of_year * 1.5, np.inf, "'inf'"),
    ],
)
def test_the_first_row_without_a_time_is_named(times, fault, shown):
    times = times.mask(times.index.isin([41, 300]), fault)
    with pytest.raises(Refusal, match=f"row 42 .* of 't' has {shown}. Give it a date"):
        certified(time=times)


def test_a_level_of_the_index_is_found_by_its_name():
    beside = pd.DataFrame({"t": DAYS, "who": np.arange(600) // 2, "site": ["n", "s"] * 300})
    rows = X.set_index(pd.MultiIndex.from_frame(beside))
    named = certified(rows, time="t", groups="who", by="site")
    given = certified(time=DAYS, groups=beside["who"], by=beside["site"])
    assert named.certificate_.to_dict() == given.certificate_.to_dict()
    assert "the stored seed gives the split" in verify(named, rows, y, groups="who").confirmed


@pytest.mark.parametrize("rows_a_month", [1, 4])
def test_months_that_start_afresh_with_each_patient_are_no_calendar(rows_a_month):
    visits = np.arange(600) // rows_a_month
    assert period_without_year("month", visits % 12 + 1.0, visits // 12, []) is None


def dated_rows():
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.normal(size=(600, 2)), columns=["a", "b"])
    return X, X["a"] + rng.normal(0, 0.3, 600) > 0, rng


@pytest.mark.filterwarnings("ignore:Column 'sold' is a date")
def test_numbers_that_do_not_rise_with_the_calendar_are_no_time():
    X, y, rng = dated_rows()
    X, shuffled = X.assign(sold=DAYS), rng.permutation(600)
    model = CertifiedClassifier()
    with pytest.raises(Refusal, match="'tenure' falls as 'sold' rises"):
        model.fit(X.assign(tenure=600 - X.index).iloc[shuffled], y[shuffled], time="tenure")
    with pytest.raises(Refusal, match="'hour' does not rise with 'sold'"):
        model.fit(X.assign(hour=rng.integers(24, size=600)), y, time="hour")
    split = X.drop(columns="sold").assign(month=DAYS.dt.month, year=DAYS.dt.year).iloc[shuffled]
    with pytest.raises(Refusal, match="'month' starts afresh with each value of 'year'"):
        model.fit(split, y[shuffled], time="month")
    X = X.assign(step=X.index // 3, joined=rng.permutation(DAYS))
    assert model.fit(X, y, time="step").certificate_.record.time == "step"


def test_a_time_of_day_is_a_time_only_within_one_day(tmp_path, capsys):
    X, y, _ = dated_rows()
    for step, code in [("97s", 0), ("97min", 2)]:
        clock = pd.date_range("2024", periods=600, freq=step).strftime("%H:%M:%S")
        X.assign(clock=clock, y=y).to_csv(tmp_path / "rows.csv", index=False)
        assert main(["certify", str(tmp_path / "rows.csv"), "--time", "clock"]) == code
    assert "'clock' is a time of day, without its date" in capsys.readouterr().err


@pytest.mark.parametrize("last_day", [720, 2000])
def test_the_sentence_says_if_the_latest_groups_were_cut_short(last_day):
    rng = np.random.default_rng(0)
    patient = np.arange(3600) // 12
    day = rng.integers(720, size=300)[patient] + 60 * (np.arange(3600) % 12)
    X = rng.normal(size=(3600, 2))[day < last_day]
    model = CertifiedClassifier(SVC(kernel="linear"))
    model.fit(X, X[:, 0] > 0, groups=patient[day < last_day], time=day[day < last_day])
    assert ("followed no longer" in model.certificate_.sentence) == (last_day == 720)


@pytest.mark.parametrize("form", ["%U%Y", "%m%y"])
def test_weeks_from_zero_and_short_months_before_their_year_are_refused(form):
    with pytest.raises(ValueError, match="seem to have the year last"):
        as_times((DAYS - pd.Timedelta(days=365)).dt.strftime(form).astype(int))
