"""Rows that are evidently no independent draws are refused, and honest ones are not."""

import numpy as np
import pandas as pd
import pytest
from certificates.samples import blobs
from scipy import sparse
from sklearn.base import clone
from sklearn.compose import make_column_transformer
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.linear_model import Ridge, RidgeClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from pytsvm import (
    SVC,
    CertifiedClassifier,
    CertifiedDetector,
    CertifiedRegressor,
    certify,
    certify_predictions,
    check,
    read_data,
)
from pytsvm.exceptions import Refusal
from pytsvm.io import TableEncoder

pytestmark = pytest.mark.filterwarnings("ignore:.*predicts one class")


def quick(**options):
    pipeline = make_pipeline(TableEncoder(), RidgeClassifier())
    return CertifiedClassifier(pipeline, method="holdout", random_state=0, **options)


def oversampled(n_rare=20, times=5, n=600):
    """Return rows, labels, and the numbers of the rows once each rare one is there so often."""
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(n, 6)), np.where(np.arange(n) < n_rare, "rare", "usual")
    return X, y, rng.permutation(np.r_[np.arange(n), np.repeat(np.arange(n_rare), times - 1)])


FORMS = {
    "array": lambda X: X,
    "rounded": lambda X: X.round(1),
    "sparse": lambda X: sparse.csr_matrix(np.where(X > -0.3, X, 0)),
    "wide and sparse": lambda X: sparse.hstack([sparse.csr_matrix((len(X), 5000)), X]).tocsr(),
    "frame with text and gaps": lambda X: (
        pd.DataFrame(np.where(X > 1.5, np.nan, X))
        .add_prefix("c")
        .assign(kind=np.where(X[:, 0] > 0, "a", "b"))
    ),
}


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("times", [2, 5])
def test_copies_of_a_rare_class_are_refused(form, times):
    X, y, rows = oversampled(times=times)
    counts = f"{20 * (times - 1)} of the {20 * times} rows of class 'rare' repeat"
    with pytest.raises(ValueError, match=f"{counts}.*cost='balanced'.*allow_copies=True"):
        quick().fit(FORMS[form](X[rows]), y[rows])
    assert quick().fit(FORMS[form](X), y).certificate_.n_samples == 600


def test_copies_that_are_said_to_be_real_are_a_stated_assumption():
    X, y, rows = oversampled()
    certificate = quick(allow_copies=True).fit(X[rows], y[rows]).certificate_
    assert any("are no copies" in text for text in certificate.assumptions)
    assert not any("copies" in text for text in quick().fit(X, y).certificate_.assumptions)


def test_copies_of_texts_are_refused():
    X, y, rows = oversampled()
    texts = [" ".join(f"w{int(50 * value)}" for value in abs(row)) for row in X]
    model = CertifiedClassifier(make_pipeline(CountVectorizer(), RidgeClassifier()))
    with pytest.raises(ValueError, match="80 of the 100 rows of class 'rare' repeat"):
        model.fit([texts[row] for row in rows], y[rows])


def test_copies_do_no_harm_within_a_group_alone():
    X, y, rows = oversampled()
    assert quick().fit(X[rows], y[rows], groups=rows).certificate_.record.n_given_groups == 600
    with pytest.raises(ValueError, match="repeat an earlier row of another group"):
        quick().fit(X[rows], y[rows], groups=np.arange(len(rows)) // 2)


def test_every_way_to_a_certificate_refuses_copies():
    (X, y), twice = blobs(150), np.tile(np.arange(150), 2)
    signed = quick().fit(*blobs(seed=1))
    for call in [
        lambda: CertifiedRegressor(Ridge()).fit(X[twice, 1:], X[twice, 0]),
        lambda: CertifiedDetector().fit(X[twice]),
        lambda: CertifiedClassifier(SVC(), method="pac-bayes").fit(X[twice], y[twice]),
        lambda: certify(SVC().fit(X[twice], y[twice]), X[twice], y[twice]),
        lambda: certify(signed.estimator_, X[twice], y[twice], "holdout"),
        lambda: check(signed, X[twice], y[twice]),
    ]:
        with pytest.raises(ValueError, match="repeat an earlier row"):
            call()


def indicators(rng, n):
    return np.hstack([np.eye(size)[rng.integers(size, size=n)] for size in (3, 4, 5, 6)])


HONEST = {
    "a few categories": lambda rng, n: rng.integers(3, size=(n, 4)),
    "uneven categories": lambda rng, n: rng.geometric(0.6, (n, 5)),
    "rounded measurements": lambda rng, n: rng.normal(size=(n, 2)).round(1),
    "one measurement": lambda rng, n: rng.normal(170, 10, (n, 1)).round(),
    "columns that go together": lambda rng, n: np.round(
        rng.normal(size=(n, 1)) + rng.normal(0, 0.4, (n, 6))
    ),
    "indicators": indicators,
    "rare words": lambda rng, n: sparse.csr_matrix(rng.random((n, 200)) < 0.005, dtype=float),
    "many rows of zeros": lambda rng, n: rng.normal(size=(n, 4)) * (rng.random((n, 1)) < 0.4),
}


@pytest.mark.parametrize("kind", HONEST)
@pytest.mark.parametrize("n", [100, 1500])
def test_rows_that_repeat_by_nature_are_certified(kind, n):
    rng = np.random.default_rng(0)
    X = HONEST[kind](rng, n)
    model = CertifiedClassifier(RidgeClassifier(), method="holdout")
    assert model.fit(X, rng.random(n) < 0.2).certificate_.n_samples == n


def visits(n_patients=100, each=4):
    rng = np.random.default_rng(0)
    patient = np.repeat(np.arange(n_patients), each)
    X = rng.normal(size=(n_patients, 3))[patient] + rng.normal(0, 0.02, (len(patient), 3))
    return pd.DataFrame(X, columns=list("abc")), pd.Series(1 * (X[:, 0] > 0)), pd.Series(patient)


@pytest.mark.parametrize("name", ["patient_id", "mrn", "zq"])
@pytest.mark.parametrize("spell", [int, "P{:04}".format], ids=["int", "str"])
def test_an_identifier_that_repeats_is_refused_unless_it_names_the_groups(name, spell):
    X, y, patient = visits()
    X[name] = (patient * 7919 % 10007).map(spell)
    with pytest.raises(ValueError, match=rf"'{name}' looks like an identifier.*groups.*keep="):
        quick().fit(X, y)
    assert quick().fit(X, y, groups=X[name]).certificate_.evidence.n_groups == 50
    assert quick(keep=[name]).fit(X, y).certificate_.evidence.n_groups is None


def test_an_identifier_is_found_in_the_index_and_by_every_way_to_a_certificate():
    X, y, patient = visits()
    indexed = X.set_index(patient.rename("patient_id"))
    with pytest.raises(ValueError, match="'patient_id' looks like an identifier"):
        quick().fit(indexed, y.to_numpy())
    fitted = quick().fit(pd.DataFrame(blobs()[0], columns=list("abc")), blobs()[1])
    for call in [
        lambda: CertifiedRegressor(Ridge()).fit(indexed, X["a"].to_numpy()),
        lambda: CertifiedDetector().fit(indexed),
        lambda: certify(fitted.estimator_, indexed, y.to_numpy(), "holdout"),
        lambda: check(fitted, indexed, y.to_numpy()),
    ]:
        with pytest.raises(ValueError, match="'patient_id' looks like an identifier"):
            call()


def test_an_identifier_that_spans_the_given_groups_is_refused():
    X, y, patient = visits()
    with pytest.raises(ValueError, match="'patient_id' looks like an identifier"):
        quick().fit(X.assign(patient_id=patient.map("P{}".format)), y, groups=np.arange(400) // 2)


def test_a_code_of_a_few_values_is_a_feature():
    region = np.random.default_rng(0).integers(1, 5, 400)
    X = pd.DataFrame({"u": blobs(400)[0][:, 0], "region_id": region})
    assert quick().fit(X, region > 2).certificate_.risk_bound < 0.05


def sorted_file():
    """The classes follow each other, so a column that rises would tell them apart."""
    X = pd.DataFrame(np.random.default_rng(0).normal(size=(400, 2)), columns=["u", "v"])
    return X, np.arange(400) // 200


RISING = {
    "ticket": 5000 + np.arange(400),
    "q": 9000 - 3 * np.arange(400),
    "admitted": pd.date_range("2021-01-01", periods=400),
    "day": pd.date_range("2021-01-01", periods=400).strftime("%Y-%m-%d"),
}


@pytest.mark.parametrize("name", RISING)
def test_a_column_that_follows_the_order_of_the_rows_is_left_out(name):
    X, y = sorted_file()
    dated = X.assign(**{name: RISING[name]})
    with pytest.warns(UserWarning, match=f"'{name}' is a date or a counter.*left out.*keep="):
        model = quick().fit(dated, y)
    assert model.certificate_.bounds == quick().fit(X, y).certificate_.bounds
    assert model.certificate_.risk_bound > 0.5
    assert list(model.certificate_.record.left_out) == [name]
    assert np.array_equal(model.predict(dated), model.predict(X))
    assert quick(keep=[name]).fit(dated, y).certificate_.risk_bound < 0.1


def test_a_counter_that_cannot_be_left_out_is_refused_if_the_model_reads_it():
    X, y = sorted_file()
    dated = X.assign(ticket=RISING["ticket"])
    with pytest.raises(ValueError, match=r"Column 2 is a date or a counter.*keep=\[2\]"):
        quick().fit(dated.to_numpy(), y)
    assert quick(keep=[2]).fit(dated.to_numpy(), y).certificate_.risk_bound < 0.1

    def reading(*names):
        encoder = make_column_transformer((StandardScaler(), list(names)))
        return CertifiedClassifier(make_pipeline(encoder, RidgeClassifier()), method="holdout")

    assert reading("u", "v").fit(dated, y).certificate_.risk_bound > 0.45
    with pytest.raises(ValueError, match="'ticket' is a date or a counter"):
        reading("u", "ticket").fit(dated, y)
    with pytest.raises(ValueError, match="'ticket' is a date or a counter"):
        certify(RidgeClassifier().fit(dated[::2], y[::2]), dated[1::2], y[1::2], "holdout")


@pytest.mark.parametrize("as_array", [False, True])
def test_a_measurement_by_which_the_rows_are_sorted_stays(as_array):
    age = np.sort(np.random.default_rng(0).integers(18, 90, 400))
    X = sorted_file()[0].assign(age=age)
    certificate = quick().fit(X.to_numpy() if as_array else X, age > 54).certificate_
    assert certificate.risk_bound < 0.1
    assert not certificate.record.left_out


@pytest.mark.parametrize("kind", [CertifiedClassifier, CertifiedRegressor, CertifiedDetector])
def test_groups_are_given_by_keyword_alone(kind):
    X, y, patient = visits()
    with pytest.raises(TypeError, match="positional"):
        kind().fit(X, y, patient)


def test_groups_that_the_reader_took_out_must_be_given(tmp_path):
    X, y, patient = visits()
    X.assign(patient=patient, y=y).to_csv(tmp_path / "rows.csv", index=False)
    X, y, groups = read_data(tmp_path / "rows.csv", group="patient")
    refusal = r"read with the groups in 'patient'.* as groups"
    with pytest.raises(Refusal, match=refusal):
        quick().fit(X[:300].copy(), y[:300])
    with pytest.raises(Refusal, match=refusal):
        certify_predictions(y, y[::-1], X=X)
    assert quick().fit(X, y, groups=groups).certificate_.record.n_given_groups == len(set(groups))
    first = np.unique(groups, return_index=True)[1]
    one_of_each = X.iloc[first].reset_index(drop=True)
    assert quick(keep=["patient"]).fit(one_of_each, y[first]).certificate_.n_samples == len(first)


@pytest.mark.parametrize("name", ["groups", "sample_weight", "by", "time"])
def test_a_series_whose_index_is_in_another_order_is_refused(name):
    X, y, patient = visits()
    X = X.sample(frac=1, random_state=0)
    with pytest.raises(ValueError, match=f"index of {name} is in another order"):
        quick().fit(X, y[X.index], **{name: patient})
    with pytest.raises(ValueError, match=f"index of {name} is in another order"):
        quick().fit(X.to_numpy(), y[X.index], **{name: patient})
    aligned = quick(keep=["by"], allow_copies=True).fit(X, y[X.index], **{name: patient[X.index]})
    by_place = clone(aligned).fit(X, y[X.index], **{name: patient[X.index].to_numpy()})
    assert aligned.certificate_ == by_place.certificate_


def test_predictions_whose_index_is_in_another_order_are_refused():
    _, y, patient = visits()
    with pytest.raises(ValueError, match="index of predicted is in another order"):
        certify_predictions(y, y[::-1])
    with pytest.raises(ValueError, match="index of groups is in another order"):
        certify_predictions(y, y, groups=patient[::-1])


def test_a_recall_by_group_is_worded_as_a_mean_with_the_pooled_rate_beside_it():
    """Of 100 clinics, 90 have one case that is found, and 10 have nine that are missed."""
    clinic, place = np.divmod(np.arange(1000), 10)
    y = place < np.where(clinic < 10, 9, 1)
    certificate = certify_predictions(y, y & (clinic >= 10), groups=clinic)
    recall = certificate.bound("recall", True)
    assert (recall.observed, recall.pooled, recall.n) == (pytest.approx(0.9), 0.5, 100)
    assert "observed 90.0%, on 100 groups; 50.0% if each row counts once" in recall.text

    X = (y & (clinic >= 10))[:, None] + np.random.default_rng(0).normal(0, 0.01, (1000, 2))
    model = quick(min_recall={True: 0.6}).fit(X, y, groups=clinic)
    rows = np.setdiff1d(np.flatnonzero(y), model.prior_indices_)
    sentence = model.certificate_.sentence
    assert "the mean of the own rates of new groups" in sentence
    assert "random row" not in sentence
    assert f"the recall of True is {model.predict(X[rows]).mean():.1%}" in sentence
