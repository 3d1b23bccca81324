"""Mistakes that were made on a whole table, of which a split then gives only a part."""

import numpy as np
import pandas as pd
import pytest
from scipy.spatial import KDTree
from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor
from sklearn.feature_selection import SelectKBest
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.model_selection import (
    GroupKFold,
    GroupShuffleSplit,
    cross_val_predict,
    train_test_split,
)
from sklearn.multiclass import OneVsOneClassifier, OneVsRestClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, StandardScaler

from pytsvm import (
    SVC,
    CertifiedClassifier,
    CertifiedRegressor,
    OneClassSVM,
    certify,
    certify_predictions,
)
from pytsvm.exceptions import Refusal


def patients(n_rows, seed=0):
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(rng.normal(100, 15, size=(n_rows, 6)).round()).add_prefix("x")
    return X, pd.Series(X["x0"] + X["x1"] + 25 * rng.normal(size=n_rows) > 200, name="sick") * 1


def visits(n_visits, noise=5):
    groups = pd.Series(np.arange(3000) // n_visits)
    X, y = (each.iloc[groups].reset_index(drop=True) for each in patients(3000))
    X[["x4", "x5"]] += np.random.default_rng(1).normal(0, noise, size=(3000, 2)).round()
    return X, y, groups


def routes(X, y, rows=None):
    """Return both ways to certify a forest on its test rows, and that forest."""
    train, test = rows or train_test_split(np.arange(len(y)), test_size=0.2, random_state=0)
    model = RandomForestClassifier(30, random_state=0).fit(X.iloc[train], y.iloc[train])
    X, y = X.iloc[test], y.iloc[test]
    return model, [
        lambda **options: certify(model, X, y, "holdout", **options),
        lambda **options: certify_predictions(y, model.predict(X), X=X, **options),
    ]


@pytest.mark.parametrize(
    ("n_visits", "noise", "sign"),
    [(2, 5, "split it by those"), (3, 5, "split it by those"), (2, 0, "repeat")],
)
def test_visits_or_copies_that_were_split_by_row(n_visits, noise, sign):
    model, ways = routes(*visits(n_visits, noise)[:2])
    for way in ways:
        with pytest.raises(Refusal, match=sign):
            way()
        false = way(allow_copies=True, assume=["unseen"])
        assert false.risk_bound < 1 - model.score(*patients(5000, seed=2))


def test_visits_that_differ_in_every_column_show_by_the_index():
    X, y, _ = visits(2)
    X += np.random.default_rng(2).normal(0, 3, size=X.shape)
    for way in routes(X, y)[1]:
        with pytest.raises(Refusal, match="side by side"):
            way()


def test_a_table_that_was_sorted_by_class_and_size_certifies():
    X, y = patients(3000)
    X = X.assign(y=y, **{f"x{at}": X["x0"] + X[f"x{at}"] / 200 for at in range(1, 6)})
    X = X.sort_values(["y", "x0"], ignore_index=True)
    for way in routes(X.drop(columns="y"), X["y"])[1]:
        assert way().n_samples == 600


def test_a_few_pairs_show_by_the_errors_on_them():
    X, y = (pd.concat([each, each], ignore_index=True) for each in patients(5000))
    rows = train_test_split(np.arange(10_000), test_size=0.1, random_state=0)
    for way in routes(X, y, rows)[1]:
        with pytest.raises(Refusal, match="far worse on the rows that repeat"):
            way()


def test_rows_that_repeat_by_nature_certify():
    X, y = patients(3000)
    for way in routes((X[["x0", "x1", "x2"]] / 4).round(), y)[1]:
        assert way().n_samples == 600


def test_a_detector_that_has_learnt_other_visits():
    X = visits(4)[0] + np.random.default_rng(2).normal(0, 3, size=(3000, 6))
    X, X_test = train_test_split(X, test_size=0.2, random_state=0)
    model = OneClassSVM(nu=0.05).fit(X)
    with pytest.raises(Refusal, match="side by side"):
        certify(model, X_test, method="holdout")
    new = train_test_split(patients(3000, seed=5)[0], test_size=0.2, random_state=0)[1]
    assert certify(model, new, method="holdout").n_samples == 600


def test_rows_that_were_interpolated_before_the_split():
    rng = np.random.default_rng(0)
    common, rare = rng.normal(size=(560, 10)), rng.normal(0.35, size=(140, 10))
    own = rng.integers(140, size=420)
    other = KDTree(rare).query(rare[own], 6)[1][np.arange(420), rng.integers(1, 6, size=420)]
    made = rare[own] + rng.random((420, 1)) * (rare[other] - rare[own])
    X, y = np.vstack([common, rare, made]), np.arange(1120) >= 560
    X, X_test, y, y_test = train_test_split(X, y, test_size=0.2, random_state=0)
    with pytest.raises(Refusal, match="SMOTE"):
        certify(RandomForestClassifier(20, random_state=0).fit(X, y), X_test, y_test, "holdout")


def test_a_sharp_share_and_a_price_that_repeats_are_no_encodings():
    rng = np.random.default_rng(0)
    X, risk = patients(1500)[0] / 15, rng.normal(size=1500)
    y = risk + 0.3 * rng.normal(size=1500) > 0
    X["positive"] = rng.binomial(12, 1 / (1 + np.exp(-risk))) / 12
    assert CertifiedClassifier(SVC()).fit(X, y).certificate_.n_samples == 1500
    usual = rng.choice(rng.lognormal(3, 1, 200).round(2), (1500, 1))
    other = (usual * rng.lognormal(0, 0.4, (1500, 6))).round(2)
    orders = np.where(rng.random((1500, 6)) < 0.6, usual, other)
    X["earlier"] = [row[: 1 + at % 5].mean() for at, row in enumerate(orders)]
    assert CertifiedRegressor(Ridge()).fit(X, orders[:, 5]).certificate_.n_samples == 1500


@pytest.mark.parametrize("n_visits", [2, 3, 5])
def test_groups_do_not_mend_a_split_by_row(n_visits):
    X, y, groups = visits(n_visits)
    rows = train_test_split(np.arange(3000), test_size=0.2, random_state=0)
    for way in routes(X, y, rows)[1]:
        with pytest.raises(Refusal, match="missing from within the groups"):
            way(groups=groups.iloc[rows[1]])
    rows = next(GroupShuffleSplit(test_size=0.2, random_state=0).split(X, groups=groups))
    rows = rows[0], np.random.default_rng(0).choice(rows[1], 400, replace=False)
    model, ways = routes(X, y, rows)
    for way in ways:
        bound = way(groups=groups.iloc[rows[1]]).risk_bound
        assert bound > 1 - model.score(*patients(5000, seed=2))


def test_a_split_by_row_of_the_patients_whom_a_filter_kept():
    X, y, groups = visits(6)
    kept = np.flatnonzero((np.random.default_rng(0).random(500) < 0.5)[groups])
    rows = train_test_split(kept, random_state=0)
    for way in routes(X, y, rows)[1]:
        with pytest.raises(Refusal, match="missing from within the groups"):
            way(groups=groups.iloc[rows[1]])


def test_a_fold_of_mostly_single_rows_certifies():
    sizes = 1 + (np.random.default_rng(0).random(3000) < 0.15)
    (X, y), groups = patients(3000), pd.Series(np.repeat(np.arange(3000), sizes)[:3000])
    rows = next(GroupKFold(5).split(X, groups=groups))
    for way in routes(X, y, rows)[1]:
        assert way(groups=groups.iloc[rows[1]]).n_samples == 600


def test_columns_that_follow_from_one_are_no_interpolation():
    rng = np.random.default_rng(0)
    net = rng.lognormal(4, 0.6, 3000).round(2)
    X = pd.DataFrame({"net": net, "vat": 0.19 * net, "gross": 1.19 * net}).round(2)
    y = pd.Series(np.log(net) + rng.normal(0, 0.6, 3000) > 4.45)
    for way in routes(X.assign(age=rng.integers(18, 80, 3000)), y)[1]:
        assert way().n_samples == 600


@pytest.mark.parametrize("wrapper", [OneVsOneClassifier, OneVsRestClassifier])
def test_the_members_of_a_wrapper_get_rows_as_it_gives_them(wrapper):
    X = patients(1200)[0] / 15
    y, steps = np.digitize(X["x0"] + X["x1"], [13, 14]), [StandardScaler(), LogisticRegression()]
    if wrapper is OneVsRestClassifier:
        steps.insert(0, FunctionTransformer(lambda rows: rows.assign(sum=rows["x0"] + rows["x1"])))
    model = wrapper(make_pipeline(*steps)).fit(X[:600], y[:600])
    assert certify(model, X[600:], y[600:], "holdout").risk_bound < 0.15


def with_means(y, others=None):
    X, _ = patients(len(y))
    codes = pd.Series(np.random.default_rng(3).integers(1000, size=len(y)))
    means = (y if others is None else others).groupby(codes).mean()
    return X.assign(area=codes.map(means))


def test_a_category_that_its_mean_class_replaced():
    y = patients(2500)[1]
    X = with_means(y)
    for way in routes(X, y)[1]:
        with pytest.raises(Refusal, match="'area' follows the mean target"):
            way()
    with pytest.raises(Refusal, match="'area' follows the mean target"):
        CertifiedClassifier(SVC()).fit(X[:2000], y[:2000])
    for way in routes(with_means(y, patients(2500, seed=1)[1]), y)[1]:
        assert way().n_samples == 500


@pytest.mark.parametrize("spread", [30, 5])
def test_a_category_that_its_mean_number_replaced_and_a_list_price(spread):
    rng = np.random.default_rng(4)
    y = pd.Series(rng.normal(200, spread, size=2500).round(1))

    def certified(X):
        model = RandomForestRegressor(10, random_state=0).fit(X[:2000], y[:2000])
        return CertifiedRegressor(FrozenEstimator(model)).fit(X[2000:], y[2000:])

    with pytest.raises(Refusal, match="'area' follows the mean target"):
        certified(with_means(y))
    asked = y.where(rng.random(2500) < 0.3, (y + rng.normal(10, 10, size=2500)).round())
    assert certified(patients(2500)[0].assign(asked=asked)).certificate_.n_samples == 500


@pytest.mark.parametrize("rounded", [np.floor, np.round])
def test_a_target_that_is_a_rounded_measurement(rounded):
    X = patients(600)[0].assign(points=np.random.default_rng(1).normal(11, 3.5, 600).round(1))
    model = CertifiedRegressor(Ridge()).fit(X, rounded(X["points"]).rename("mark"))
    assert model.certificate_.n_samples == 600


def test_predictions_from_columns_that_all_rows_selected():
    rng = np.random.default_rng(0)
    y = rng.integers(2, size=300)
    X = SelectKBest(k=50).fit_transform(rng.normal(size=(300, 5000)), y)
    with pytest.raises(Refusal, match="selected from more"):
        certify_predictions(y, cross_val_predict(LogisticRegression(), X, y), X=X)


def test_a_split_is_no_filter():
    y = train_test_split(patients(1000)[1], random_state=0)[1]
    assert "filter" not in certify_predictions(y, y.to_numpy()).sentence
    assert "filter" in certify_predictions(y.sort_index(), y.sort_index().to_numpy()).sentence


def test_the_top_of_a_table_that_was_sorted_by_its_only_column_is_a_filter():
    X, y = patients(1000)
    top = X["x0"].sort_values().index[:600]
    rows = X.loc[top, ["x0"]].to_numpy()
    assert "filter" in certify_predictions(y[top], y[top].to_numpy(), X=rows).sentence
