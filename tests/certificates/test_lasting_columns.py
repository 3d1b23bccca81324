"""Shuffled visits that agree in some columns, and differ freely in many others."""

from decimal import Decimal

import numpy as np
import pandas as pd
import pyarrow
import pytest
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.linear_model import RidgeClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from pytsvm import SVC, CertifiedClassifier, CertifiedDetector
from pytsvm.exceptions import Refusal

ARE_KIN = "nearly equal a row.* as groups"
WORDS = ["never", "seldom", "sometimes", "often", "always"]


def visits(n_lasting, n_varying, gaps=0, n_visits=8):
    """The label is the patient's own, so a model gains much by recognising them."""
    rng, n_patients = np.random.default_rng(0), 1200 // n_visits
    traits, luck = rng.normal(size=(n_patients, n_lasting)), rng.normal(size=n_patients)
    patient = rng.permutation(np.arange(1200) // n_visits)
    lasting = traits[patient] + rng.normal(0, 0.1, (1200, n_lasting))
    X = pd.DataFrame(np.exp(np.c_[lasting, rng.normal(size=(1200, n_varying))])).add_prefix("m")
    return X.round(3).mask(rng.random(X.shape) < gaps), (traits[:, 0] + luck > 0)[patient], patient


@pytest.mark.parametrize("estimator", [None, HistGradientBoostingClassifier(max_iter=40)])
@pytest.mark.parametrize("shape", [(6, 12, 0), (8, 30, 0), (8, 30, 0.15), (12, 12, 0.15)], ids=str)
def test_they_are_refused_and_single_visits_pass(estimator, shape):
    model = CertifiedClassifier(estimator)
    with pytest.raises(Refusal, match=ARE_KIN):
        model.fit(*visits(*shape)[:2])
    assert model.fit(*visits(*shape, n_visits=1)[:2]).certificate_.n_samples == 1200


def test_their_groups_give_a_true_bound():
    X, y, patient = visits(6, 12)
    model = CertifiedClassifier().fit(X, y, groups=patient)
    X_new, y_new, _ = visits(6, 12, n_visits=1)
    assert 0.2 < np.mean(model.predict(X_new) != y_new) < model.certificate_.risk_bound


@pytest.mark.parametrize("shape", [(12, 12, 0), (12, 3, 0.15), (12, 0, 0.15)], ids=str)
def test_a_detector_refuses_them_too(shape):
    with pytest.raises(Refusal, match=ARE_KIN):
        CertifiedDetector().fit(visits(*shape)[0])
    assert CertifiedDetector().fit(visits(*shape, n_visits=1)[0]).certificate_.n_samples == 1200


@pytest.mark.parametrize("n_factors", [1, 2, 3])
def test_columns_that_measure_the_same_few_things_are_no_kin(n_factors):
    rng = np.random.default_rng(n_factors)
    factors = rng.normal(size=(1200, n_factors))
    alike = factors @ rng.normal(size=(n_factors, 8)) + rng.normal(0, 0.02, (1200, 8))
    X = np.c_[alike, rng.normal(size=(1200, 6))].round(2)
    assert CertifiedClassifier().fit(X, np.sin(3 * factors[:, 0]) > 0).certificate_.risk_bound < 0.3
    assert CertifiedDetector().fit(X).certificate_.n_samples == 1200


@pytest.mark.parametrize(
    "spelt",
    [
        lambda X: X.astype(object),
        lambda X: X.map(lambda cell: Decimal(f"{cell:.3f}")),
        lambda X: X.astype(pd.ArrowDtype(pyarrow.decimal128(12, 3))),
        lambda X: X.astype(str),
    ],
    ids=["objects", "decimals", "arrow", "texts"],
)
def test_numbers_are_judged_as_such_whatever_their_type(spelt):
    X, y, _ = visits(6, 0)
    model = CertifiedClassifier(make_pipeline(StandardScaler(), SVC()))
    with pytest.raises(Refusal, match=ARE_KIN):
        model.fit(given := spelt(X), y)
    assert given.equals(spelt(X))
    X, y, _ = visits(6, 0, n_visits=1)
    assert model.fit(spelt(X), y).certificate_.n_samples == 1200


@pytest.mark.parametrize("seed", range(4))
def test_plots_on_a_map_are_found_though_their_positions_look_like_serial_numbers(seed):
    rng = np.random.default_rng(seed)
    plot, y = rng.permutation(np.arange(1200) // 8), rng.random(150) < 0.5
    places = rng.uniform(300_000, 700_000, (150, 2))[plot] + rng.normal(0, 100, (1200, 2))
    X = pd.DataFrame(places.round(), columns=["easting", "northing"])
    with pytest.raises(Refusal, match=ARE_KIN):
        CertifiedClassifier().fit(X.assign(a=rng.normal(y[plot] / 3), b=rng.random(1200)), y[plot])


@pytest.mark.parametrize("spread", [0, 0.01])
def test_customers_are_found_in_a_large_join_whose_finest_column_is_of_their_orders(spread):
    rng = np.random.default_rng(0)
    traits, y = rng.normal(size=(60_000, 8)), rng.random(60_000) < 0.5

    def fit(customer):
        own = traits[customer] + rng.normal(0, spread, traits.shape)
        X = np.c_[own.round(2), rng.lognormal(5, 1, 60_000) + 200 * y[customer]]
        return CertifiedClassifier(RidgeClassifier()).fit(X, y[customer])

    with pytest.raises(Refusal, match="as groups"):
        fit(rng.permutation(np.arange(60_000) // 3))
    assert fit(np.arange(60_000)).certificate_.n_samples == 60_000


def test_columns_that_are_often_zero_last_too():
    X, y, _ = visits(8, 8)
    X.iloc[:, :8] = np.log(X.iloc[:, :8]).clip(lower=0)
    with pytest.raises(Refusal, match=ARE_KIN):
        CertifiedClassifier().fit(X, y)


@pytest.mark.parametrize("top", [4, 10])
def test_answers_on_short_scales_are_kin_though_each_changes_a_little(top):
    def answers(n_visits):
        X, y, _ = visits(24, 0, n_visits=n_visits)
        return (top / 2 + np.log(X) * top / 4).round().clip(0, top), y

    with pytest.raises(Refusal, match="as groups"):
        CertifiedClassifier().fit(*answers(5))
    assert CertifiedClassifier().fit(*answers(1)).certificate_.is_useful


def test_the_steps_of_short_scales_are_no_gaps():
    rng = np.random.default_rng(0)
    X = (1 + 0.75 * (rng.normal(size=(4000, 1)) + rng.normal(size=(4000, 8)))).round().clip(0, 2)
    assert CertifiedClassifier().fit(X, X[:, :4].sum(axis=1) > 4).certificate_.risk_bound < 0.05


@pytest.mark.parametrize(
    "spelt",
    [
        lambda Z: (Z + 2.5).clip(0, 4).astype(int).map(WORDS.__getitem__),
        lambda Z: (Z + 2.5).clip(0, 4).astype(int).astype("category"),
        lambda Z: Z > 0,
    ],
    ids=["words", "categories", "yes and no"],
)
def test_answers_of_any_type_are_kin_beside_measurements_that_vary(spelt):
    def answers(n_visits):
        X, y, _ = visits(40, 4, n_visits=n_visits)
        return spelt(np.log(X.iloc[:, :40])).join(X.iloc[:, 40:]), y

    with pytest.raises(Refusal, match=ARE_KIN):
        CertifiedClassifier().fit(*answers(5))
    assert CertifiedClassifier().fit(*answers(1)).certificate_.is_useful


@pytest.mark.parametrize("filler", [0, -999, 50])
def test_gaps_that_were_filled_with_one_value_hide_no_kin(filler):
    def filled(n_visits):
        X, y, _ = visits(12, 0, gaps=0.2, n_visits=n_visits)
        return (50 + 10 * np.log(X)).fillna(filler), y

    model = CertifiedClassifier(HistGradientBoostingClassifier(max_iter=20))
    with pytest.raises(Refusal, match=ARE_KIN):
        model.fit(*filled(5))
    assert model.fit(*filled(1)).certificate_.n_samples == 1200


def test_a_date_that_only_one_class_may_lack_is_no_oversampling():
    X, y, _ = visits(4, 0, n_visits=1)
    rng = np.random.default_rng(0)
    seen = pd.Series(pd.date_range("2020", periods=1200)[rng.permutation(1200)])
    X["last_visit"] = seen.mask(y & (rng.random(1200) < 0.5))
    assert CertifiedClassifier().fit(X, y).certificate_.is_useful


def test_bytes_that_are_no_text_are_categories():
    X, y, _ = visits(4, 0, n_visits=1)
    X["town"] = [b"K\xf6ln", b"Bonn 1"] * 600
    assert CertifiedClassifier().fit(X, y).certificate_.is_useful
