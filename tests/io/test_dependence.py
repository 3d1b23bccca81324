"""Which columns show that rows depend on one another, or on their place in the file."""

import numpy as np
import pytest

from pytsvm._columns import Witnesses, follows_row_order, is_repeating_identifier

N = 400
ROWS = np.arange(N, dtype=float)
SORTED_CLASSES = np.repeat([0, 1, 2], [100, 170, 130])


def repeats(name, values, others=(), **witnesses):
    return is_repeating_identifier(name, values, Witnesses(others, **witnesses))


def rng(seed=0):
    return np.random.default_rng(seed)


def texts(pattern, numbers):
    return np.array([pattern.format(int(number)) for number in numbers], dtype=object)


def days(numbers):
    return np.datetime64("2024-01-01", "us") + np.asarray(numbers, int) * np.timedelta64(1, "D")


PATIENTS = rng().integers(1000, 1090, N).astype(float)


@pytest.mark.parametrize(
    "name",
    [
        "patient_id",
        "PatientID",
        "patientid",
        "MRN",
        "subject",
        "subject#",
        "customer no",
        "Cust. Nr.",
        "id",
        "id_client",
        "USUBJID",
        "medical record number",
        "policy_number",
        "Kundennummer",
        "user",
        "store_id",
        "email",
    ],
)
def test_an_identifier_is_known_by_its_name(name):
    assert repeats(name, PATIENTS)
    assert repeats(name, texts("P{}", PATIENTS))
    assert not repeats(name, rng().permutation(ROWS))


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("region_id", ROWS % 7),
        ("subject", np.array(["maths", "art", "music", "sport"] * 100, dtype=object)),
        ("device", ROWS % 4),
        ("patient", ROWS % 2),
        ("household", rng().geometric(0.25, N).astype(float)),
        ("patient_age", PATIENTS - 1000),
        ("number_of_users", PATIENTS),
        ("paid", PATIENTS),
        ("zip code", PATIENTS),
        ("id", ROWS // 2 + 0.5),
        ("id", np.r_[ROWS, 7]),
        ("id", np.r_[ROWS, [np.nan] * 50]),
    ],
)
def test_categories_and_measurements_are_no_identifiers(name, values):
    assert not repeats(name, values)


def test_a_few_subjects_are_subjects():
    assert repeats("subject", ROWS % 5)
    assert repeats("subject", texts("S{}", ROWS % 5))


def test_only_an_identifier_that_spans_groups_repeats():
    patient, visit = ROWS // 8, ROWS // 2
    assert not repeats("visit_id", visit, groups=patient)
    assert repeats("patient_id", patient, groups=visit)


def test_an_identifier_of_any_name_is_known_by_its_rows_being_alike():
    unit = rng().integers(80, size=N)
    alike = list(rng(1).normal(size=(4, 80))[:, unit] + rng(2).normal(0, 0.1, (4, N)))
    assert repeats("Akte", unit.astype(float), others=alike)
    assert repeats("column 1", texts("x{}", unit), others=alike)
    assert not repeats("town", texts("x{}", unit), others=rng().normal(size=(4, N)))
    skewed = list(np.exp(unit / 8) * rng().lognormal(0, 0.2, (4, N)))
    assert not repeats("x", unit.astype(float), others=skewed)
    smooth = list(unit + rng().normal(0, 0.3, (4, N)))
    assert not repeats("x", unit.astype(float), others=smooth)


ORDERED = {
    "a counter": ("x", 5000 + ROWS),
    "falling": ("x", -10 * ROWS),
    "even ties": ("x", ROWS // 3),
    "uneven ties": ("x", 70_000.0 + rng().integers(0, 3, N).cumsum()),
    "small gaps": ("x", rng().integers(1, 6, N).cumsum() * 1.0),
    "large gaps": ("x", rng().integers(1, 900, N).cumsum() * 1.0),
    "a tenth of the rows": ("x", np.sort(rng().choice(10 * N, N, replace=False)) * 1.0),
    "by its name": ("Invoice No", rng().geometric(0.01, N).cumsum() * 1.0),
    "a few weeks": ("week", ROWS // 80),
    "seconds": ("x", 1.7e9 + rng().exponential(500, N).cumsum()),
    "dates as numbers": ("x", 20240101 + ROWS // 40 * 100),
    "dates": ("x", days(ROWS // 50)),
    "dates a little mixed": ("x", days(ROWS + rng().integers(-9, 9, N))),
    "dates with gaps": ("x", np.where(ROWS % 7 == 0, np.datetime64("NaT"), days(-ROWS))),
    "months as text": ("x", texts("2024-{:02}", ROWS // 40 + 1)),
    "months by name": ("x", np.repeat(np.array(["Nov 2023", "Dec 2023", "Jan 2024"], object), 90)),
    "tickets as text": ("x", texts("T-{}", 990 + ROWS // 2)),
    "batches as text": ("batch", texts("B{}", ROWS // 30)),
}


@pytest.mark.parametrize("case", ORDERED)
def test_dates_and_counters_follow_the_order(case):
    name, values = ORDERED[case]
    assert follows_row_order(name, values)
    # A run of whole numbers still tells where each row stood.
    assert follows_row_order(name, rng().permutation(values)) == (case == "a counter")


def test_a_counter_may_start_afresh_with_each_class():
    labels = np.repeat(np.arange(16), 25)
    assert follows_row_order("x", ROWS % 25, labels)
    assert not follows_row_order("x", ROWS % 25, rng().permutation(labels))
    assert follows_row_order("x", np.r_[0:100, 0:170, 0:130] * 1.0, SORTED_CLASSES)
    by_class = np.argsort(rng().permutation(SORTED_CLASSES), kind="stable")
    assert follows_row_order("x", by_class * 1.0, SORTED_CLASSES)
    assert follows_row_order("x", days(by_class))


@pytest.mark.parametrize(
    "name", ["age", "reaction_time", "year_built", "price index", "birth_date"]
)
def test_a_name_can_mark_a_measurement(name):
    values = np.sort(rng().integers(18, 90, N)) * 1.0
    assert not follows_row_order(name, days(values) if "date" in name else values)


def test_sorted_measurements_of_any_name_stay():
    draws = [
        lambda random, n: random.normal(170, 10, n).round(),
        lambda random, n: random.normal(101_300, 900, n).round(),
        lambda random, n: random.lognormal(10, 1, n).round(),
        lambda random, n: random.integers(18, 90, n) * 1.0,
        lambda random, n: random.integers(0, 10**6, n) * 1.0,
        lambda random, n: random.integers(1, 200, n) * 50.0,
        lambda random, n: random.random(n),
        lambda random, n: random.random(n).round(2),
    ]
    lost = [
        follows_row_order("x", np.sort(draw(rng(seed), n)))
        for draw in draws
        for n in (30, 100, 1000)
        for seed in range(25)
    ]
    assert np.mean(lost) <= 0.005
