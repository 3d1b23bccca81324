"""What is read as the time of a row, and what is refused."""

import io

import numpy as np
import pandas as pd
import pytest

from pytsvm._columns import as_times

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
