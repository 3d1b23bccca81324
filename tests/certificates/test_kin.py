"""Rows that are alike without being equal, the marks that they leave, and honest look-alikes."""

import re
from uuid import UUID

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from scipy.spatial import KDTree
from sklearn.base import BaseEstimator
from sklearn.calibration import CalibratedClassifierCV
from sklearn.compose import make_column_transformer
from sklearn.datasets import load_breast_cancer, make_blobs
from sklearn.ensemble import (
    BaggingClassifier,
    GradientBoostingClassifier,
    RandomForestClassifier,
    VotingClassifier,
)
from sklearn.feature_extraction import DictVectorizer
from sklearn.frozen import FrozenEstimator
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.impute import SimpleImputer
from sklearn.kernel_ridge import KernelRidge
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.multiclass import OneVsRestClassifier
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC as TheirSVC
from sklearn.tree import DecisionTreeClassifier

from pytsvm import (
    SVC,
    SVR,
    CertifiedClassifier,
    CertifiedDetector,
    CertifiedRegressor,
    certify,
    certify_predictions,
    check,
)
from pytsvm.certificates.guards._examined import Examined
from pytsvm.certificates.guards._neighbours import find_clumps
from pytsvm.cli import main
from pytsvm.exceptions import Caution, Refusal
from pytsvm.io import TableEncoder

N = 600
PATIENT = np.arange(N) // 5
SHUFFLED = np.random.default_rng(0).permutation(N)


def independent(n_rows=N, seed=0, n_columns=5):
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(rng.normal(size=(n_rows, n_columns)).round(3)).add_prefix("x")
    return X, (X["x0"] + 1.3 * rng.normal(size=n_rows) > 0).to_numpy() * 1


def visits(spread, patient=PATIENT, n_columns=5):
    """A patient's rows vary by `spread` round a point of their own, and have one label."""
    X, y = independent(patient.max() + 1, n_columns=n_columns)
    noise = np.random.default_rng(1).normal(0, spread, (len(patient), n_columns))
    return (X.iloc[patient].reset_index(drop=True) + noise).round(3), y[patient]


def judge(X, y, **options):
    """Run the guards alone."""
    return certify_predictions(y, y, X=X, **options)


@pytest.mark.parametrize(
    ("n_patients", "n_visits", "spread", "n_columns"),
    [
        (300, 2, 0.04, 5),
        (120, 5, 0.1, 5),
        (30, 60, 0.05, 3),
        (120, 5, 0.5, 30),
        (8000, 4, 0.02, 6),
        (25, 200, 0.1, 6),
        (25, 600, 0.1, 6),
    ],
)
def test_shuffled_visits_are_refused_without_any_mark(n_patients, n_visits, spread, n_columns):
    patient = np.random.default_rng(2).permutation(np.repeat(np.arange(n_patients), n_visits))
    X, y = visits(spread, patient, n_columns)
    with pytest.raises(Refusal, match=r"rows nearly equal a row, and share .* as groups"):
        judge(X.to_numpy(), y)
    with pytest.raises(Refusal, match="rows nearly equal a row"):
        judge(sparse.csr_array(X.to_numpy()), y)
    assert judge(X, y, groups=patient).evidence.n_groups == n_patients
    assert judge(X, y, allow_copies=True).n_samples == len(y)


@pytest.mark.parametrize(("n_columns", "share"), [(20, 0.3), (10, 0.2)])
def test_gaps_do_not_hide_shuffled_visits(n_columns, share):
    rng = np.random.default_rng(2)
    patient = rng.permutation(np.arange(1500) // 5)
    gaps = rng.random((1500, n_columns)) < share
    X, y = visits(0.15, patient, n_columns)
    with pytest.raises(Refusal, match="rows nearly equal a row"):
        judge(X.mask(gaps), y)
    X, y = visits(0.15, np.arange(1500), n_columns)
    assert judge(X.mask(gaps), y).n_samples == 1500


def test_the_groups_that_the_refusal_asks_for_give_a_true_bound():
    X, y = visits(0.04)
    X_new, y_new = independent(3000, seed=3)
    for options, beside, holds in [
        ({"allow_copies": True}, {}, False),
        ({}, {"groups": PATIENT}, True),
    ]:
        model = CertifiedClassifier(SVC(C=10, gamma=2), **options).fit(X, y, **beside)
        assert (1 - model.score(X_new, y_new) <= model.certificate_.risk_bound) == holds


def test_visits_are_refused_for_a_number_too():
    X, _ = visits(0.04)
    with pytest.raises(Refusal, match="much like the next row"):
        CertifiedRegressor(SVR()).fit(X, np.sin(PATIENT * 5.0) + SHUFFLED / 1e5)


def test_visits_in_a_row_are_refused_though_fresh_results_hide_them():
    X, y = visits(0.1, n_columns=4)
    X = X.join(independent(seed=4)[0].add_prefix("lab_"))
    with pytest.raises(Refusal, match=r"much like the next row.* as groups"):
        judge(X, y)
    assert judge(X, y, groups=PATIENT).evidence.n_groups == 120


def series():
    rng, kernel = np.random.default_rng(0), np.hanning(15)
    waves = np.array([np.convolve(rng.normal(size=2014), kernel, "valid") for _ in range(7)]).T
    return pd.DataFrame(waves[:, :6]).add_prefix("x"), waves[:, 6] > 0


def test_a_series_is_refused_until_its_stretches_are_groups():
    X, y = series()
    with pytest.raises(Refusal, match="much like the next row") as refusal:
        judge(X, y)
    length = int(re.search(r"stretches of at least (\d+) rows", str(refusal.value))[1])
    assert 10 <= length <= 100
    hours = np.arange(2000)
    with pytest.raises(Refusal, match="much like the next row"):
        CertifiedClassifier(SVC()).fit(X[::-1], y[::-1], time=hours)
    with pytest.raises(Refusal, match=r"groups are stretches of one series.* as time"):
        CertifiedClassifier(SVC()).fit(X, y, groups=hours // length)
    model = CertifiedClassifier(SVC()).fit(X, y, time=hours, groups=hours // length)
    assert model.certificate_.risk_bound > 0.5


def test_a_series_is_refused_though_most_columns_are_noise():
    X, y = series()
    X = X[["x0", "x1"]].join(independent(2000, n_columns=10)[0].add_prefix("noise_"))
    with pytest.raises(Refusal, match="much like the next row"):
        judge(X, y)


@pytest.mark.parametrize(
    ("patient", "message"),
    [
        (np.arange(1200) // 40, "the next row"),
        (np.arange(1200) % 60, "the row that stands 60 further"),
    ],
    ids=["in blocks", "in waves"],
)
def test_visits_that_differ_as_much_as_patients_are_known_by_their_order(patient, message):
    X, y = visits(1.0, patient, n_columns=6)
    with pytest.raises(Refusal, match=f"much like {message}"):
        judge(X.to_numpy(), y)
    assert judge(X, y, groups=patient).n_samples == 1200


def test_a_shuffled_series_is_put_back_in_order():
    X, y = series()
    rows = np.random.default_rng(0).permutation(2000)
    with pytest.raises(Refusal, match="In the order of the index, rows are much like the next"):
        judge(X.iloc[rows], y[rows])
    dated = X.assign(at=pd.date_range("2024", periods=2000, freq="h")).iloc[rows]
    with pytest.raises(Refusal, match="In the order of 'at', rows are much like the next"):
        judge(dated.reset_index(drop=True), y[rows])


def test_a_detector_refuses_kin_though_they_have_no_target():
    with pytest.raises(Refusal, match=r"rows nearly equal a row\. Rows of one person"):
        CertifiedDetector().fit(visits(0.04)[0].iloc[SHUFFLED].to_numpy())
    with pytest.raises(Refusal, match="much like the next row"):
        CertifiedDetector().fit(series()[0])
    assert CertifiedDetector().fit(visits(0.04)[0], groups=PATIENT).certificate_.n_samples == N


@pytest.mark.parametrize(("n_patients", "n_visits"), [(150, 4), (40, 50)])
def test_patients_are_known_by_all_their_categories_together(n_patients, n_visits):
    rng = np.random.default_rng(0)
    patient = rng.permutation(np.repeat(np.arange(n_patients), n_visits))
    X = pd.DataFrame(rng.choice(list("abcde"), (n_patients, 7))[patient]).add_prefix("c")
    X["lab"] = rng.normal(size=len(X))
    with pytest.raises(Refusal, match="agree with an earlier row in the columns 'c0', 'c1'"):
        judge(X, rng.integers(2, size=n_patients)[patient])
    rule = pd.DataFrame(rng.choice(list("abc"), (N, 5))).add_prefix("c").assign(lab=X["lab"][:N])
    assert judge(rule, (rule["c0"] == "a") ^ (rule["c1"] == "b")).n_samples == N


@pytest.mark.parametrize(("n_subjects", "n_rows"), [(10, 60), (60, 25)])
def test_a_code_that_fixes_the_label_of_rows_that_are_somewhat_alike(n_subjects, n_rows):
    subject = np.random.default_rng(0).permutation(np.repeat(np.arange(n_subjects), n_rows))
    X, _ = visits(0.7, subject, n_columns=12)
    X["video"] = [f"clip {number}" for number in subject]
    with pytest.raises(Refusal, match="'video' looks like an identifier"):
        judge(X, subject % 2)
    assert judge(X, X["x0"] > 0, allow_copies=True).n_samples == len(X)


def _born(patient):
    days = np.random.default_rng(5).integers(20_000, size=120)
    return pd.Timestamp("1940") + pd.to_timedelta(days[patient], unit="D")


# Each patient's rows are too unlike for the measurements to give them away.
MARKS = {
    "index": (lambda X: X.set_axis(PATIENT * 7 % 120), "The index looks like an identifier"),
    "level": (
        lambda X: X.set_axis(pd.MultiIndex.from_arrays([PATIENT, np.arange(N) % 5])),
        "The index looks like an identifier",
    ),
    "birth": (lambda X: X.assign(dob=_born(PATIENT)), "'dob' looks like an identifier"),
    "code": (lambda X: X.assign(code=PATIENT * 37 % 1009), "'code' looks like an identifier"),
    "baseline": (
        lambda X: X.assign(weight=(70 + 10 * np.sin(PATIENT)).round(3)),
        "'weight' looks like an identifier",
    ),
    "start": (
        lambda X: X.assign(file=[f"P{at // 5:03}_v{at % 5}.wav" for at in range(N)]),
        "'file' holds an identifier that repeats, such as 'P060' in 'P060_v0.wav'",
    ),
    "end": (
        lambda X: X.assign(file=[f"take{at % 5}-P{at // 5:03}" for at in range(N)]),
        "'file' holds an identifier that repeats, such as 'P060' in 'take2-P060'",
    ),
    "merged": (
        lambda X: X.assign(patient=np.where(np.arange(N) % 5, np.nan, PATIENT)),
        "'patient' names a person or thing on the first of its rows alone",
    ),
}


@pytest.mark.parametrize("mark", MARKS)
def test_any_mark_of_the_patient_is_enough(mark, tmp_path, capsys):
    add, message = MARKS[mark]
    X, y = visits(1.5)
    with pytest.raises(Refusal, match=message):
        judge(add(X), y)
    assert judge(add(X), y, groups=PATIENT).evidence.n_groups == 120
    assert judge(add(X), independent()[1]).n_samples == N
    if mark not in ("index", "level"):
        add(X).assign(y=y).to_csv(tmp_path / "rows.csv", index=False)
        command = ["certify", str(tmp_path / "rows.csv"), "--target", "y", "--kernel", "linear"]
        assert main(command) == 2
        assert message in capsys.readouterr().err
        assert main([*command, "--keep", message.split("'")[1]]) == 0


def test_a_mark_in_an_array_or_among_the_subgroups():
    X, y = visits(1.5)
    with pytest.raises(Refusal, match=r"Column 5 looks like an identifier.*keep=\[5\]"):
        judge(np.c_[X, PATIENT * 37 % 1009], y)
    with pytest.raises(Refusal, match="'mrn' looks like an identifier"):
        judge(X.to_numpy(), pd.Series(y, pd.Index(PATIENT, name="mrn")))
    with pytest.raises(Refusal, match="'mrn' looks like an identifier"):
        judge(X, y, by=pd.Series(PATIENT, name="mrn"))


def test_groups_may_be_named_and_their_numbers_are_no_feature():
    X, y = visits(1.5)
    X = X.assign(unit=np.argsort(np.argsort(y[::5], kind="stable"))[PATIENT]).iloc[SHUFFLED]
    model = CertifiedClassifier(SVC()).fit(X, y[SHUFFLED], groups="unit")
    assert model.certificate_.record.n_given_groups == 120
    assert list(model.certificate_.record.left_out) == ["unit"]
    with pytest.raises(Refusal, match="groups names 'ward', but X has"):
        model.fit(X, y, groups="ward")


def test_groups_are_one_however_they_are_spelled_and_their_names_are_no_feature():
    X, y = visits(1.5)
    spellings = ["P{}", "p{}", "P{} "]
    X["who"] = [spellings[at % 3].format(at // 5) for at in range(N)]
    record = CertifiedClassifier().fit(X, y, groups=X["who"]).certificate_.record
    assert (record.n_given_groups, list(record.left_out)) == (120, ["who"])


@pytest.mark.parametrize("kind", [CertifiedClassifier, CertifiedRegressor])
def test_labels_in_another_order_are_refused_even_if_they_then_tell_something(kind):
    X, y = independent()
    y = pd.Series(np.sort(y))
    with pytest.raises(ValueError, match="index of y is in another order"):
        kind().fit(X.sort_values(X.columns[0]), y)


def test_labels_whose_index_repeats_a_part_of_that_of_the_rows_go_by_position():
    X, y = independent()
    joined = pd.concat([pd.Series(y[:200]), pd.Series(y[200:])])
    assert CertifiedClassifier().fit(X, joined).certificate_.is_useful


def smote(X, y, rng):
    rare = X[y == 1]
    first = rng.integers(len(rare), size=len(y) - 2 * len(rare))
    second = KDTree(rare).query(rare[first], 6)[1][
        np.arange(len(first)), rng.integers(1, 6, len(first))
    ]
    made = rare[first] + rng.random((len(first), 1)) * (rare[second] - rare[first])
    return np.r_[X, made], np.r_[y, np.ones(len(made), int)]


@pytest.mark.parametrize("n_rare", [15, 60, 200])
@pytest.mark.parametrize("form", ["whole", "scaled", "single"])
def test_rows_that_smote_made_are_refused(n_rare, form):
    rng = np.random.default_rng(0)
    X, y = rng.normal(50, 10, (N, 6)).round(), 1 * (np.arange(N) < n_rare)
    X = X if form == "whole" else StandardScaler().fit_transform(X)
    assert judge(X, y, assume=["unseen"]).n_samples == N  # though the scaler has seen them
    X, y = smote(X, y, rng)
    with pytest.raises(Refusal, match=r"class 1 look interpolated.*cost='balanced'"):
        judge(X.astype(np.float32) if form == "single" else X, y)


@pytest.mark.parametrize("decimals", [0, 2, 6])
def test_rows_that_smote_made_are_refused_after_rounding(decimals):
    rng = np.random.default_rng(0)
    X, y = smote(rng.normal(0, 100, (N, 10)).round(2), 1 * (np.arange(N) < 40), rng)
    with pytest.raises(Refusal, match=r"of class 1 .*cost='balanced'"):
        judge(X.round(decimals), y)


@pytest.mark.parametrize("cut", [np.trunc, np.round])
@pytest.mark.parametrize("seed", range(3))
def test_whole_numbers_that_smote_made_are_refused_in_any_order(cut, seed):
    rng = np.random.default_rng(seed)
    X, y = rng.normal(100, 20, (1500, 6)).round(), 1 * (np.arange(1500) < 250)
    assert judge(X[:500], y[:500]).n_samples == 500
    X, y = smote(X, y, rng)
    rows = rng.permutation(len(y))
    with pytest.raises(Refusal, match="class 1 look interpolated"):
        judge(cut(X[rows]), y[rows])


def test_a_class_that_the_last_rows_fill_up_is_refused_whatever_its_columns():
    rng = np.random.default_rng(0)
    X, y = rng.integers(2, size=(N, 30)), 1 * (rng.random(N) < 0.2)
    X, y = smote(X, y, rng)
    X = pd.DataFrame(X.astype(int)).add_prefix("x")
    rows = rng.permutation(len(y))
    for table, labels in [(X, y), (X.iloc[rows], y[rows])]:
        with pytest.raises(Refusal, match="rows that came last are all of class 1, and fill it up"):
            judge(table, labels)


@pytest.mark.parametrize("seed", range(5))
def test_a_class_that_comes_last_by_a_hidden_sort_passes(seed):
    X, _ = independent(seed=seed)
    score = X["x0"] + X["x1"]
    y = score + np.random.default_rng(9).normal(0, 0.2 + seed / 4, N) > 0
    assert judge(X.to_numpy()[score.argsort()], y.to_numpy()[score.argsort()]).n_samples == N


def test_keeping_an_identifier_settles_only_the_kin_that_it_names():
    X, y = visits(0.05)
    rng = np.random.default_rng(0)
    assert judge(X.assign(unit_id=PATIENT), y, keep=["unit_id"]).n_samples == N
    for others in (rng.integers(20, size=120)[PATIENT], rng.integers(20, size=N)):
        with pytest.raises(Refusal, match="much like the next row"):
            judge(X.assign(unit_id=others), y, keep=["unit_id"])


@pytest.mark.parametrize(("n_patients", "n_visits"), [(50, 40), (100, 15)])
@pytest.mark.parametrize("seed", range(3))
def test_patients_with_many_visits_are_known_by_their_age_and_height(n_patients, n_visits, seed):
    rng = np.random.default_rng(seed)
    patient = rng.permutation(np.repeat(np.arange(n_patients), n_visits))
    people = rng.normal([55, 170, 78, 0], [18, 9, 14, 1], (n_patients, 4))[patient]
    X = pd.DataFrame(people[:, :2].round(), columns=["age", "height"])
    X["weight"] = (people[:, 2] + rng.normal(size=len(X))).round(1)
    X["pulse"] = rng.normal(75, 10, len(X)).round()
    noise = rng.normal(0, 0.5, len(X))
    with pytest.raises(Refusal, match="agree with an earlier row in the columns 'age'"):
        judge(X, people[:, 3] + noise > 0)
    assert judge(X, X["age"] / 18 + 2 * noise > 3).n_samples == len(X)


def test_an_identifier_is_found_in_any_kind_of_table():
    X, y = visits(1.5)
    names = [f"P{at:03}" for at in PATIENT]
    indexed = pd.Series(y, pd.Index(names, name="mrn"))
    paths = [f"/data/study/2024/scans/raw/axial/{name}/{at}.png" for at, name in enumerate(names)]
    cases = [
        (pd.get_dummies(X.assign(mrn=names)), y, "columns that start with 'mrn' spell"),
        (X.assign(mrn=names).to_dict("records"), y, "'mrn' looks like an identifier"),
        (X.assign(mrn=names).to_numpy(), y, "Column 5 looks like an identifier"),
        (X.assign(file=paths), y, "'file' holds an identifier that repeats"),
        (X, indexed, "'mrn' looks like an identifier"),
        (X.set_axis([UUID(int=int(at) * 7919**9) for at in PATIENT]), y, "The index looks like"),
        (None, indexed, "'mrn' looks like an identifier"),
    ]
    for table, labels, message in cases:
        with pytest.raises(Refusal, match=message):
            judge(table, labels)
        assert judge(table, labels, groups=PATIENT).evidence.n_groups == 120


def test_an_array_of_identifiers_beside_the_rows_is_not_passed_over(tmp_path, capsys):
    X, y = independent()
    np.savez(tmp_path / "rows.npz", X=X, y=y, patient_id=PATIENT)
    command = ["certify", str(tmp_path / "rows.npz"), "--kernel", "linear"]
    assert main(command) == 2
    assert "--group 'patient_id'" in capsys.readouterr().err
    assert (
        main([*command, "--group", "patient_id"]) == main([*command, "--keep", "patient_id"]) == 0
    )


def test_a_counter_among_dicts_is_refused_if_the_model_reads_it():
    X, y = independent()
    model = CertifiedClassifier(
        make_pipeline(DictVectorizer(), StandardScaler(with_mean=False), SVC())
    )
    assert model.fit(X.to_dict("records"), y).certificate_.is_useful
    with pytest.raises(Refusal, match="'week' is a date or a counter"):
        model.fit(X.assign(week=np.arange(N) // 7).to_dict("records"), y)


@pytest.mark.parametrize("seed", range(5))
def test_a_value_that_is_measured_mostly_in_one_class_makes_no_identifier(seed):
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(
        {"age": rng.integers(18, 90, 1500), "weight": rng.normal(78, 15, 1500).round(1)}
    )
    y = (X["age"] - 54) / 20 + rng.normal(size=1500) > 0
    is_measured = rng.random(1500) < np.where(y, 0.95, 0.05)
    X["troponin"] = np.where(is_measured, rng.lognormal(size=1500).round(2), np.nan)
    assert judge(X, y).n_samples == 1500


@pytest.mark.parametrize("per_scan", [1, 5])
def test_groups_that_divide_a_patient_who_is_in_their_names_are_refused(per_scan):
    patient = np.arange(1200) // 10
    X, y = visits(1.5, patient)
    scans = [f"P{at // 10:03}_V{at % 10 // per_scan}" for at in range(1200)]
    with pytest.raises(Refusal, match="name of each group holds an identifier that repeats"):
        judge(X, y, groups=scans)
    by_site = [f"H{at % 7}_P{at:03}" for at in patient]
    assert judge(X, y, groups=by_site).evidence.n_groups == 120


def test_groups_of_a_patient_and_a_visit_are_refused():
    X, y = visits(1.5)
    pairs = pd.MultiIndex.from_arrays([1000 + PATIENT, np.arange(N) % 5])
    for groups in (pairs, pd.Series(list(pairs))):
        with pytest.raises(Refusal, match="name of each group holds an identifier that repeats"):
            judge(X, y, groups=groups)


def test_a_number_that_all_rows_of_a_subject_have_as_their_target_names_the_subject():
    patient = np.random.default_rng(0).permutation(np.arange(1200) // 20)
    X, _ = visits(0.4, patient, n_columns=8)
    with pytest.raises(Refusal, match="Rows that have the same target are much alike"):
        judge(X, np.sin(patient))
    assert judge(X, np.sin(patient), groups=patient).evidence.n_groups == 60
    X, _ = independent()
    assert judge(X, X.sum(axis=1).round(1)).n_samples == N


@pytest.mark.parametrize("spell", [float, "note {}".format])
def test_copies_are_found_in_a_table_of_one_column(spell):
    rng = np.random.default_rng(0)
    X, y = pd.DataFrame({"a": [*map(spell, rng.normal(size=N).round(4))]}), 1 * (SHUFFLED < 50)
    rows = rng.permutation(np.r_[np.arange(N), rng.choice(np.flatnonzero(y), 500)])
    with pytest.raises(Refusal, match="of class 1 repeat an earlier row"):
        judge(X.iloc[rows].reset_index(drop=True), y[rows])
    fees = np.where(SHUFFLED < 200, rng.choice([5, 10, 25], N), rng.lognormal(size=N))
    assert judge(fees[:, None], SHUFFLED < 200).n_samples == N


def test_groups_are_one_with_or_without_leading_zeros():
    X, y = visits(1.5)
    names = [f"{patient:0{at % 2 * 4}}" for at, patient in enumerate(PATIENT)]
    assert judge(X, y, groups=names).evidence.n_groups == 120


def test_a_second_column_of_groups_does_not_replace_the_first(capsys):
    assert main(["certify", "rows.csv", "--group", "patient", "--group", "site"]) == 2
    assert "--group takes one column" in capsys.readouterr().err


def test_a_few_customers_with_many_rows_are_found_among_those_with_one():
    X, y = independent(700, n_columns=6)
    rows = np.random.default_rng(0).permutation(np.r_[np.arange(700), np.arange(1200) % 25])
    X = X.iloc[rows].reset_index(drop=True).join(independent(1900, 1, 2)[0].add_prefix("order_"))
    with pytest.raises(Refusal, match="1,200 of 1,900 rows agree with an earlier row"):
        judge(X, y[rows])


def test_jittered_copies_of_a_rare_class_are_refused():
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(N, 6)), 1 * (np.arange(N) < 30)
    copies = X[rng.integers(30, size=300)] + rng.normal(0, 0.05, (300, 6))
    with pytest.raises(Refusal, match=r"rows of class 1 nearly equal a row.*cost='balanced'"):
        judge(np.r_[X, copies], np.r_[y, [1] * 300])


def test_a_frame_that_was_resampled_is_known_by_its_index():
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.integers(4, size=(N, 4))).add_prefix("x")
    y = rng.integers(2, size=N)
    rows = np.r_[np.arange(N), rng.choice(np.flatnonzero(y), 40, replace=False)]
    with pytest.raises(Refusal, match="40 of the 640 rows repeat an earlier row"):
        judge(X.iloc[rows], y[rows])
    assert judge(X.set_axis(np.arange(N) % 300), y).n_samples == N


@pytest.mark.parametrize("seed", range(8))
def test_honest_tables_that_look_alike_pass(seed):
    rng = np.random.default_rng(seed)
    X, y = independent(seed=seed)
    size, ward = rng.lognormal(size=N), rng.integers(6, size=N)
    shape = np.c_[size, size**2, size**3] * rng.normal(1, 0.02, (N, 3))
    by_ward, by_class = np.lexsort((size, ward)), np.lexsort((size, y))
    cancer, diagnosis = load_breast_cancer(return_X_y=True)
    mixed = rng.permutation(len(diagnosis))
    tables = {
        "many classes, far apart": make_blobs(N, 8, centers=40, random_state=seed),
        "the same, in order": make_blobs(N, 8, centers=40, shuffle=False, random_state=seed),
        "sorted twice": (np.c_[shape, ward][by_ward], (ward % 2 == (size > 1))[by_ward]),
        "sorted by class and size": (shape[by_class], y[by_class]),
        "sorted by a town that fixes the label": (
            np.c_[shape, ward, size.round()][by_ward],
            ward[by_ward] % 2,
        ),
        "a few round amounts": (X.assign(fee=np.where(y, 5.5 * ward, size.round(2))), y),
        "labels in turn": (X, np.arange(N) % 3),
        "in layers": (np.c_[ward, size], ward % 2),
        "a fine grid": (rng.integers(30, size=(N, 3)) / 7, y),
        "a sharp rule": (X, X["x0"] * X["x1"] > 0),
        "one measurement in three units": (np.outer(size, [1, 2.54, 0.3]), y),
        "shifted after rounding": (X + 5.1 * y[:, None], y),
        "four digits": (cancer[mixed], diagnosis[mixed]),
        "two tables, stacked": (X.set_axis(np.arange(N) % 300), np.sort(y)),
        "names": (X.assign(ref=[f"{rng.integers(99)}-{at}" for at in SHUFFLED]), y),
    }
    for name, (table, labels) in tables.items():
        assert judge(table, np.asarray(labels) * 1).n_samples == len(labels), name


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("x9", np.arange(N)),
        ("x9", np.arange(N) * 7 // 4),
        ("level_0", np.arange(N) * 5),
        ("mrn", np.arange(N) * 911 + 17),
        ("x9", np.arange(N) * 86.4),
    ],
    ids=["a run", "with gaps", "an index", "an identifier", "a clock"],
)
def test_a_column_that_numbers_the_rows_is_not_learnt(name, values):
    X, y = independent()
    order = np.argsort(y, kind="stable")
    if values.dtype.kind == "f":
        values, rows = values + np.random.default_rng(0).uniform(0, 40, N), np.arange(N)
    else:
        rows = SHUFFLED
    table = X.iloc[order].assign(**{name: values}).iloc[rows]
    with pytest.warns(Caution, match=f"'{name}' is a date or a counter"):
        model = CertifiedClassifier().fit(table, y[order][rows])
    assert model.certificate_.risk_bound > 0.25


def test_a_column_that_may_be_a_time_limits_the_sentence_to_its_range():
    X, y = independent()
    X = X.assign(q=np.linspace(0, 1, N), year=2010 + SHUFFLED % 9)
    sentence = CertifiedClassifier().fit(X, y).certificate_.sentence
    assert "'q' lies from 0 to 1 in new rows too" in sentence
    assert "'year' lies from 2010 to 2018 in new rows too" in sentence


class Sampler(BaseEstimator):
    def fit(self, X, y):
        return self


class Resampling(Pipeline):
    """As imbalanced-learn's, it has a step that takes no part in predicting."""

    def fit(self, X, y):
        self[-1].fit(X, y)
        return self

    def predict(self, X):
        return self[-1].predict(X)

    decision_function = predict


@pytest.mark.parametrize(
    "model",
    [
        RandomForestClassifier(20, random_state=0),
        DecisionTreeClassifier(random_state=0),
        GradientBoostingClassifier(n_estimators=5, random_state=0),
        KNeighborsClassifier(1),
        BaggingClassifier(max_features=4, random_state=0),
        CalibratedClassifierCV(TheirSVC(), cv=2),
        VotingClassifier([("svm", TheirSVC()), ("line", LogisticRegression())]),
        make_pipeline(StandardScaler(), LogisticRegression()),
        OneVsRestClassifier(TheirSVC()),
        RandomForestClassifier(20, min_samples_leaf=4, random_state=0),
        make_pipeline(TableEncoder(), LogisticRegression()),
        make_pipeline(
            make_column_transformer((StandardScaler(), ["x0", "x1"])), LogisticRegression()
        ),
        Resampling([("resample", Sampler()), ("svm", TheirSVC())]),
        GridSearchCV(make_pipeline(StandardScaler(), TheirSVC()), {"svc__C": [1, 10]}, cv=2),
    ],
    ids=lambda model: type(model).__name__,
)
def test_a_model_of_scikit_learn_is_not_certified_on_its_own_rows(model):
    X, y = independent()
    model.fit(X, y)
    with pytest.raises(ValueError, match="rows that the model has not seen"):
        certify(model, X.iloc[SHUFFLED], y[SHUFFLED], "holdout")
    for n_rows in (N, 10 * N):
        assert certify(model, *independent(n_rows, seed=1), "holdout").risk_bound > 0.25


def test_a_scaler_knows_its_rows_though_they_have_gaps():
    X, y = independent()
    X.iloc[3, 1] = np.nan
    model = make_pipeline(StandardScaler(), SimpleImputer(), LogisticRegression()).fit(X, y)
    with pytest.raises(ValueError, match="rows that the model has not seen"):
        certify(model, X, y, "holdout")


def test_a_model_that_learnt_other_visits_of_the_patients_is_refused():
    patient = np.arange(1200) // 6
    X, y = visits(0.05, patient)
    by_row, by_patient = np.arange(1200) % 2 == 0, patient % 2 == 0
    model = SVC(C=10).fit(X[by_row], y[by_row])
    with pytest.raises(ValueError, match=r"near twins of these rows.*Split the table by group"):
        certify(model, X[~by_row], y[~by_row], "holdout", groups=patient[~by_row])
    model.fit(X[by_patient], y[by_patient])
    rest = ~by_patient
    assert certify(model, X[rest], y[rest], "holdout", groups=patient[rest]).risk_bound > 0.3


def test_a_forest_is_not_certified_on_all_rows_after_it_learnt_most():
    X, y = independent()
    model = RandomForestClassifier(20, random_state=0).fit(X[:450], y[:450])
    with pytest.raises(ValueError, match="rows that the model has not seen"):
        certify(model, X, y, "holdout")


@pytest.mark.parametrize("model", [TheirSVC(), RandomForestClassifier(20, random_state=0)])
def test_rows_that_a_model_has_seen_are_known_in_a_dask_array(model):
    da = pytest.importorskip("dask.array")
    X, y = independent()
    X = X.to_numpy()
    with pytest.raises(ValueError, match="rows that the model has not seen"):
        certify(model.fit(X[:450], y[:450]), da.from_array(X, chunks=200), y, "holdout")


def test_rows_that_a_model_has_seen_are_known_after_rounding():
    X, y = independent()
    with pytest.raises(ValueError, match="or their near twins"):
        certify(SVC().fit(X, y), X.round(2), y, "holdout")
    model = CertifiedClassifier(SVC()).fit(X, y)
    with pytest.raises(ValueError, match="or their near twins"):
        check(model, X.round(2), y)
    X_new, y_new = independent(seed=1)
    assert check(model, X_new.round(2), y_new).verdict != "contradicted"


@pytest.mark.parametrize("model", [KernelRidge(kernel="rbf"), GaussianProcessRegressor(alpha=0.1)])
def test_a_regressor_that_stores_its_rows_is_not_certified_on_them(model):
    X, X_new = independent(200)[0], independent(200, seed=1)[0]
    certified = CertifiedRegressor(FrozenEstimator(model.fit(X, X["x0"] * X["x1"])))
    with pytest.raises(ValueError, match="rows that the model has not seen"):
        certified.fit(X, X["x0"] * X["x1"])
    assert certified.fit(X_new, X_new["x0"] * X_new["x1"]).certificate_.n_samples == 200


def test_shuffled_visits_are_sought_in_the_columns_that_the_model_goes_by():
    patient = np.random.default_rng(0).permutation(np.arange(1200) // 6)
    X, y = visits(0.05, patient, n_columns=4)
    X = X.join(independent(1200, seed=4, n_columns=30)[0].add_prefix("vital_"))
    with pytest.raises(Refusal, match="in the columns that the model goes by"):
        CertifiedClassifier().fit(X, y)
    assert CertifiedClassifier().fit(X, y, groups=patient).certificate_.risk_bound > 0.3


def test_patches_of_one_class_count_only_if_classes_are_judged_apart():
    rng, y = np.random.default_rng(0), np.arange(2000) % 5
    X = rng.normal(size=(2000, 4))
    X[y == 1] = rng.normal(size=(16, 4))[rng.integers(16, size=400)] + X[y == 1] / 100
    rows = Examined(X, np.zeros(4, dtype=bool), y, True, np.arange(2000))
    assert y[find_clumps(rows).row] == 1
    assert find_clumps(rows, by_class=False) is None


def test_one_measurement_that_many_visits_repeat_is_a_mark():
    rng, customer = np.random.default_rng(0), np.arange(1500) % 100
    X = independent(1500)[0].assign(income=rng.integers(20_000, 90_000, 100)[customer])
    with pytest.raises(Refusal, match="'income' looks like an identifier"):
        judge(X, rng.integers(2, size=100)[customer])


@pytest.mark.parametrize("row", range(6))
def test_one_row_that_was_copied_many_times_is_refused(row):
    X, y = independent(400)
    rows = np.r_[np.arange(400), [row] * 300]
    with pytest.raises(Refusal, match=r"300 of the \d+ rows of class . repeat"):
        judge(X.to_numpy()[rows], y[rows])


def test_a_file_name_that_fixes_the_label_of_many_windows_is_a_mark():
    rng, recording = np.random.default_rng(0), np.arange(1500) % 60
    X = independent(1500)[0].assign(file=[f"rec_{number}.wav" for number in recording])
    rows = rng.permutation(1500)
    with pytest.raises(Refusal, match="'file' looks like an identifier"):
        judge(X.iloc[rows], rng.integers(2, size=60)[recording][rows])


def test_a_constant_measurement_that_tells_a_noisy_number_is_a_mark():
    rng = np.random.default_rng(0)
    patient = rng.integers(60, size=1500)
    X = independent(1500)[0].assign(height=rng.normal(170, 9, 60).round(1)[patient])
    with pytest.raises(Refusal, match="'height' looks like an identifier"):
        judge(X, rng.normal(size=60)[patient] + rng.normal(0, 0.3, 1500))


@pytest.mark.parametrize("seed", range(6))
def test_a_detector_refuses_a_random_walk(seed):
    walk = np.random.default_rng(seed).normal(size=(1000, 5)).cumsum(axis=0)
    with pytest.raises(Refusal, match=r"much like the next row|nearly equal a row"):
        CertifiedDetector().fit(walk)


def test_shuffled_visits_are_put_back_in_the_order_of_a_date_that_is_a_feature():
    X, y = visits(1.0, np.arange(N) // 10, n_columns=12)
    X["at"] = pd.date_range("2024", periods=N, freq="h")
    with pytest.raises(Refusal, match="In the order of 'at', rows are much like the next"):
        judge(X.iloc[SHUFFLED].reset_index(drop=True), y[SHUFFLED])


@pytest.mark.parametrize("seed", range(3))
def test_visits_of_a_minority_of_patients_are_refused(seed):
    patient = np.random.default_rng(seed).permutation(np.r_[np.arange(1000), np.arange(270) % 30])
    X, y = visits(0.03, patient)
    with pytest.raises(Refusal, match="rows nearly equal a row"):
        judge(X, y)
    assert judge(X, y, groups=patient).evidence.n_groups == 1000


def test_a_few_large_customers_among_many_small_ones_are_refused():
    rng = np.random.default_rng(0)
    X, y = independent()
    customer = rng.permutation(np.r_[np.arange(200), np.arange(600) % 15])
    X = X.iloc[customer].reset_index(drop=True).assign(amount=rng.lognormal(size=800))
    with pytest.raises(Refusal, match="rows agree with an earlier row in the columns"):
        judge(X, np.asarray(y)[customer])


def test_a_table_without_its_natural_repeats_is_refused():
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.choice(4, (4000, 6), p=[0.7, 0.1, 0.1, 0.1])).add_prefix("q")
    table["y"] = rng.random(4000) < 0.3
    for merged in (table.drop_duplicates(), table.value_counts().reset_index()):
        with pytest.raises(Refusal, match="repeats were removed or counted"):
            judge(merged.drop(columns="y"), merged["y"])
    assert judge(table.drop(columns="y"), table["y"]).n_samples == 4000


@pytest.mark.parametrize(("n_patients", "n_months"), [(25, 20), (50, 10), (30, 36)])
def test_patients_are_known_though_they_grow_older(n_patients, n_months):
    rng = np.random.default_rng(0)
    month, patient = np.divmod(np.arange(n_patients * n_months), n_patients)

    def measured(mean, spread, noise):
        return (
            rng.normal(mean, spread, n_patients)[patient] + rng.normal(0, noise, len(month))
        ).round()

    X = pd.DataFrame(
        {
            "age": np.floor(rng.uniform(25, 80, n_patients)[patient] + month / 12),
            "sex": rng.integers(2, size=n_patients)[patient],
            "height": measured(170, 9, 0),
            "pressure": measured(130, 12, 10),
            "pulse": measured(72, 7, 8),
            "glucose": measured(100, 14, 12),
        }
    )
    y = rng.integers(2, size=n_patients)[patient]
    with pytest.raises(Refusal, match="as groups"):
        judge(X, y)
    assert judge(X, y, groups=patient).evidence.n_groups == n_patients


def test_oversampling_is_refused_where_rows_also_repeat_by_nature():
    rng = np.random.default_rng(0)
    X, y = rng.integers(1, 11, (1050, 3)), np.arange(1050) >= 1000
    assert judge(X, y).n_samples == 1050
    rows = rng.permutation(np.r_[np.arange(1050), rng.integers(1000, 1050, 950)])
    with pytest.raises(Refusal, match="rows of class True repeat an earlier row"):
        judge(X[rows], y[rows])


def test_a_number_that_follows_from_coarse_columns_makes_no_copies():
    X = np.random.default_rng(0).integers(1, 21, (2000, 2))
    model = CertifiedRegressor().fit(X, X[:, 0] * 2.5 + X[:, 1] ** 2)
    assert model.certificate_.risk_bound < 0.2


@pytest.mark.parametrize("seed", range(3))
def test_a_few_numbered_subjects_are_known_under_any_name(seed):
    rng = np.random.default_rng(seed)
    pig = rng.permutation(np.arange(320) % 16)
    X = pd.DataFrame(rng.normal(size=(16, 12))[pig] + 0.7 * rng.normal(size=(320, 12)))
    X, y = X.add_prefix("x").assign(pig=1000 + pig), rng.permutation(16)[pig] % 2
    with pytest.raises(Refusal, match="'pig' looks like an identifier"):
        judge(X, y)


@pytest.mark.parametrize("seed", range(5))
def test_classes_along_columns_that_are_often_zero_are_no_clumps(seed):
    rng = np.random.default_rng(seed)
    level, dose = rng.normal(size=(2, 1000))
    X = pd.DataFrame({"level": level, "dose": np.where(dose > 0.3, dose.round(2), 0)})
    assert judge(X, np.digitize(level + 3 * X["dose"], [-0.1, 1.5])).n_samples == 1000


def test_groups_whose_numbers_differ_in_leading_zeros_alone_are_one():
    patient = np.arange(1200) // 10
    X, y = visits(1.5, patient)
    names = [f"P-{at:04}" if row % 2 else f"P{at}" for row, at in enumerate(patient)]
    assert judge(X, y, groups=names).evidence.n_groups == 120


@pytest.mark.parametrize("seed", [3, 12])
def test_products_with_their_prices_are_not_taken_for_interpolated_rows(seed):
    rng = np.random.default_rng(seed)
    product, a, b = rng.integers(0, 60, 2000), *rng.normal(size=(2, 2000))
    others = rng.choice(3, 2000), rng.integers(0, 2, 2000), rng.integers(18, 90, 2000)
    X = np.column_stack([a, b, *others[1:], product, (rng.random(60) * 90).round(2)[product]])
    y = a + 0.2 * rng.normal(size=2000) > 0
    assert CertifiedClassifier(LogisticRegression(max_iter=999)).fit(X, y).certificate_.is_useful
