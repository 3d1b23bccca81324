"""Dependent rows that no identifier gives away, and honest tables that resemble them."""

import numpy as np
import pandas as pd
import pytest
from sklearn.compose import make_column_transformer
from sklearn.pipeline import make_pipeline

from pytsvm import (
    SVC,
    SVR,
    CertifiedClassifier,
    CertifiedRegressor,
    certify,
    certify_predictions,
    check,
)
from pytsvm._columns import (
    Witnesses,
    follows_row_order,
    is_identifier_name,
    is_repeating_identifier,
)
from pytsvm.cli._main import main
from pytsvm.exceptions import Refusal
from pytsvm.io import read_data


def visits(n_patients=80, n_visits=4, seed=0):
    """Each patient has three measurements and a state of their own, and fresh results each time."""
    rng = np.random.default_rng(seed)
    patient = rng.permutation(np.repeat(np.arange(n_patients), n_visits))
    own = rng.normal([55, 170, 75], [15, 9, 12], (n_patients, 3)).round(1)
    X = pd.DataFrame(own[patient], columns=["age", "height", "weight"])
    for lab in range(6):
        X[f"lab{lab}"] = rng.normal(size=len(X)).round(2)
    return X, rng.choice(["sick", "well"], n_patients)[patient], patient


def measurements(n_rows=300, seed=0):
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(rng.normal(size=(n_rows, 4)).round(2)).add_prefix("x")
    return X, np.where(X["x0"] + rng.normal(size=n_rows) > 0, "sick", "well")


def oversampled():
    X, y = measurements()
    rng = np.random.default_rng(1)
    rows = rng.permutation(np.r_[np.arange(300), rng.choice(np.flatnonzero(y == "sick")[:8], 50)])
    y = np.where(np.isin(np.arange(300), np.flatnonzero(y == "sick")[:20]), "sick", "well")
    return X.iloc[rows].reset_index(drop=True), y[rows]


def test_rows_of_one_patient_are_refused_though_no_column_names_them():
    X, y, patient = visits()
    with pytest.raises(Refusal, match=r"240 of 320 rows .* 'age', 'height', 'weight', .* groups"):
        CertifiedClassifier(SVC()).fit(X, y)
    with pytest.raises(Refusal, match="in the columns 0, 1, 2,"):
        CertifiedClassifier(SVC()).fit(X.to_numpy(), y)
    with pytest.raises(Refusal, match="in the columns 'age', 'weight', and"):
        CertifiedClassifier(SVC()).fit(X.drop(columns="height"), y)
    with pytest.raises(Refusal, match="row of another group"):
        CertifiedClassifier(SVC()).fit(X, y, groups=np.arange(320) // 2)
    with pytest.raises(Refusal, match="share its target"):
        CertifiedRegressor(SVR()).fit(X, np.sin(patient))
    assert CertifiedClassifier().fit(X, y, groups=patient).certificate_.risk_bound > 0.5
    assert CertifiedClassifier(allow_copies=True).fit(X, y).certificate_.n_samples == 320


def test_a_table_that_was_stacked_on_itself_with_a_mark_is_refused():
    X, y = measurements()
    stacked = pd.concat([X.assign(part=1), X.assign(part=2)])
    with pytest.raises(Refusal, match="300 of 600 rows agree"):
        CertifiedClassifier(SVC()).fit(stacked, np.r_[y, y])


def test_an_identifier_that_is_kept_settles_it():
    X, y, patient = visits()
    model = CertifiedClassifier(keep=["unit_id"]).fit(X.assign(unit_id=patient), y)
    assert model.certificate_.n_samples == 320


@pytest.mark.parametrize("seed", range(10))
def test_columns_that_merely_go_together_pass(seed):
    rng = np.random.default_rng(seed)
    size = rng.normal(50, 8, 600).round()
    town = rng.normal(size=(60, 3))[rng.integers(60, size=600)]
    noise = rng.normal(size=600)
    tables = {
        "one measurement in three units": (np.c_[size, size * 2.54, size**2], size > 50),
        "rounded and correlated": (
            (size[:, None] + rng.normal(0, 0.5, (600, 4))).round(),
            size > 50,
        ),
        "figures joined by town": (town, town[:, 0] + noise > 0),
    }
    for name, (table, y) in tables.items():
        assert certify_predictions(y, y, X=np.c_[table, noise]).n_samples == 600, name


@pytest.mark.parametrize("seed", range(3))
def test_rows_that_repeat_by_nature_pass_though_a_column_restates_another(seed):
    rng = np.random.default_rng(seed)
    age, ward = rng.integers(20, 60, 1000), rng.integers(8, size=1000)
    X = pd.DataFrame({"age": age, "born": 2024 - age, "months": 12 * age, "ward": ward})
    y = age + rng.normal(0, 10, 1000) > 40
    assert certify_predictions(y, age > 40, X=X).n_samples == 1000


@pytest.mark.parametrize("n_rows", [500, 4000])
def test_rows_that_repeat_by_nature_pass_though_a_column_follows_from_two(n_rows):
    rng = np.random.default_rng(0)
    height, weight = rng.normal([170, 75], [6, 8], (n_rows, 2)).round().T
    X = pd.DataFrame({"height": height, "weight": weight, "bmi": weight / (height / 100) ** 2})
    y = X["bmi"] + rng.normal(0, 3, n_rows) > 28
    assert certify_predictions(y, X["bmi"] > 28, X=X).n_samples == n_rows


@pytest.mark.parametrize("spell", [int, "case {}".format])
@pytest.mark.filterwarnings("ignore:Column 'tag' is a date or a counter")
def test_copies_are_found_though_each_has_a_name_of_its_own(spell):
    X, y = oversampled()
    X["tag"] = [*map(spell, np.random.default_rng(2).permutation(len(X)))]
    for keep in (None, ["tag"]):
        with pytest.raises(Refusal, match="50 of the 70 rows of class 'sick' repeat"):
            CertifiedClassifier(keep=keep).fit(X, y)


def test_predictions_for_copies_are_refused(tmp_path, capsys):
    X, y = oversampled()
    said = np.where(X["x0"] > 0, "sick", "well")
    with pytest.raises(Refusal, match="50 of the 70 rows of class 'sick' repeat"):
        certify_predictions(y, said, X=X)
    with pytest.raises(Refusal, match="'mrn' looks like an identifier"):
        certify_predictions(y, said, X=X.assign(mrn=np.arange(350) // 2))
    X.assign(vendor=said, state=y).to_csv(tmp_path / "rows.csv")
    command = [
        "certify",
        str(tmp_path / "rows.csv"),
        "--target",
        "state",
        "--predictions",
        "vendor",
    ]
    assert main(command) == 2
    assert "50 of the 70 rows" in capsys.readouterr().err
    assert main([*command, "--allow-copies"]) == 0


def test_the_target_may_not_be_read_as_a_feature():
    X, y = measurements()
    table = X.assign(state=(y == "sick") * 1)
    with pytest.raises(Refusal, match="'state' of X is the target itself"):
        CertifiedClassifier(SVC()).fit(table, table["state"])
    fitted = SVC().fit(table[:100], table["state"][:100])
    with pytest.raises(Refusal, match="'state' of X is the target itself"):
        certify(fitted, table[100:], table["state"][100:], "holdout")
    picking = make_pipeline(make_column_transformer(("passthrough", ["x0", "x1"])), SVC())
    assert CertifiedClassifier(picking).fit(table, table["state"]).certificate_.risk_bound > 0.2


def test_a_number_that_only_has_a_columns_name_is_not_that_column():
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"size": rng.lognormal(size=200), "other": rng.normal(size=200)})
    y = 2 * X["size"] + rng.normal(0, 0.3, 200)
    assert y.name == "size"
    assert CertifiedRegressor().fit(X, y).certificate_.is_useful
    with pytest.raises(Refusal, match="'size' of X is the target itself"):
        CertifiedRegressor().fit(X, np.log(X["size"]))


def test_check_sees_an_identifier_that_the_model_was_not_given():
    model = CertifiedClassifier(SVC()).fit(*measurements())
    X, y = measurements(seed=1)
    X["patient_id"] = np.arange(300) // 5
    with pytest.raises(Refusal, match="'patient_id' looks like an identifier"):
        check(model, X, y)
    by_patient = check(model, X, y, groups=X["patient_id"])
    assert by_patient.certificate.evidence.n_groups == 60
    assert "no row of any of these groups" in str(by_patient)
    assert check(model, X, y, keep=["patient_id"]).certificate.n_certifying == 300
    assert check(model, X).verdict == "no-drift-seen"


def test_given_rows_are_known_in_any_spelling_that_the_model_reads_alike():
    X, y = measurements()
    X["sex"] = np.where(X["x1"] > 0, "F", "M")
    model = CertifiedClassifier().fit(X, y)
    with pytest.raises(ValueError, match="rows that it was given"):
        check(model, X.assign(sex=X["sex"].str.lower() + " "), y)


def test_a_precision_at_one_prevalence_is_not_confirmed_at_another():
    model = CertifiedClassifier(SVC()).fit(*measurements())
    model.certificate_ = model.certificate_.at_prevalence({"sick": 0.01})
    X, y = measurements(seed=1)
    with pytest.raises(Refusal, match="another prevalence cannot go with groups"):
        check(model, X, y, groups=np.arange(300) // 2)
    fresh = check(model, X, y).certificate
    assert fresh.bound("precision", "sick").prevalence == 0.01
    assert model.certificate_.assumptions[-1] in fresh.assumptions


def test_names_that_hospitals_give_their_identifiers():
    names = [
        "study_no",
        "Fallnummer",
        "Patientennummer",
        "patient_pseudonym",
        "PatientID_x",
        "SEQN",
    ]
    assert all(map(is_identifier_name, names))
    assert not any(map(is_identifier_name, ["study_hours", "fall", "mouse_x", "screening"]))


def test_dates_in_no_order_limit_the_sentence_to_their_range():
    rng = np.random.default_rng(0)
    days = pd.date_range("2023-01-01", periods=300)[rng.permutation(300)]
    X = pd.DataFrame({"u": rng.normal(size=300), "seen": days})
    sentence = CertifiedClassifier().fit(X, days.month > 5).certificate_.sentence
    assert "and that 'seen' lies from 2023-01-01 to 2023-10-27 in new rows too" in sentence


@pytest.mark.parametrize("name", ["patient_id", "record", "seq"])
def test_serial_numbers_are_not_learnt_after_a_shuffle(name, tmp_path):
    X, _ = measurements()
    table = X.assign(**{name: np.arange(300)}, state=np.repeat(["sick", "well"], 150))
    table.sample(frac=1, random_state=0).to_csv(tmp_path / "rows.csv", index=False)
    read = read_data(tmp_path / "rows.csv", "state")[0]
    assert read.shape[1] == 4


def test_a_counter_that_is_a_little_mixed_is_known_under_any_name():
    rng = np.random.default_rng(0)
    mixed = np.argsort(np.arange(300) + rng.normal(0, 5, 300)).astype(float)
    assert follows_row_order("x7", mixed)
    assert follows_row_order("x7", np.arange(300.0) + rng.integers(4, size=300))
    assert follows_row_order("x7", rng.permutation(mixed))
    assert not follows_row_order("record", rng.integers(300, size=300).astype(float))


@pytest.mark.parametrize("n_subjects", [6, 12, 13])
def test_a_bare_id_of_few_subjects_is_an_identifier(n_subjects):
    assert is_repeating_identifier("ID", np.repeat(np.arange(1.0, n_subjects + 1), 20), Witnesses())


def test_check_refuses_labels_whose_index_is_in_another_order():
    X, y = measurements()
    model = CertifiedClassifier(SVC()).fit(X, y)
    X, y = measurements(seed=1)
    with pytest.raises(ValueError, match="index of y is in another order"):
        check(model, X.sample(frac=1, random_state=0), pd.Series(y))
