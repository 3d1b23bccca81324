"""Columns that were made from the target, and columns that mark a model's training rows."""

import numpy as np
import pandas as pd
import pytest
from sklearn.impute import KNNImputer
from sklearn.linear_model import RidgeClassifier
from sklearn.preprocessing import TargetEncoder, maxabs_scale, minmax_scale, scale

from pytsvm import SVR, CertifiedClassifier, CertifiedRegressor, certify_predictions
from pytsvm.certificates.guards._imputed import imputed_from_target
from pytsvm.cli import main
from pytsvm.exceptions import Refusal

N = 800


def table(seed=0):
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(rng.normal(100, 20, (N, 3)).round()).add_prefix("x")
    return X, pd.Series(X["x0"] + rng.normal(0, 30, N) > 110, name="sick").astype(int), rng


def test_a_copy_of_the_target_that_a_join_left_is_refused(tmp_path, capsys):
    X, y, _ = table()
    with pytest.raises(Refusal, match="'sick_y' of X is the target itself"):
        CertifiedClassifier().fit(X.assign(sick_y=y), y.rename("sick_x"))
    X.assign(sick_y=y, sick=y).to_csv(tmp_path / "rows.csv", index=False)
    command = ["certify", str(tmp_path / "rows.csv"), "--target", "sick"]
    assert main(command) == 2
    assert "'sick_y' of X is the target itself" in capsys.readouterr().err
    assert main([*command, "--drop", "sick_y"]) == 0


def test_indicators_and_the_logarithm_of_the_target_are_copies_of_it():
    X, y, rng = table()
    with pytest.raises(Refusal, match="'state_well' of X is the target itself"):
        CertifiedClassifier().fit(X.assign(state_well=1 - y), y.rename("state_sick"))
    state = pd.Series(rng.choice(["mild", "severe", "well"], N), name="state")
    with pytest.raises(Refusal, match="'state_mild' of X is the target itself"):
        CertifiedClassifier().fit(pd.get_dummies(X.assign(state=state)), state)
    cost = pd.Series(rng.lognormal(5, 1, N).round(2))
    with pytest.raises(Refusal, match="'cost' of X is the target itself"):
        CertifiedRegressor().fit(X.assign(cost=cost), np.log(cost).round(2).rename("log_cost"))


def test_the_target_is_known_though_y_has_lost_its_name():
    X, y, rng = table()
    states = np.where(y, "sick", "well")
    for name, labels in [("target", y.to_numpy()), ("is_sick", states)]:
        with pytest.raises(Refusal, match=f"'{name}' of X is the target itself"):
            CertifiedClassifier().fit(X.assign(**{name: y}), labels)
    price = rng.lognormal(size=N)
    with pytest.raises(Refusal, match="'price' of X is the target itself"):
        CertifiedRegressor().fit(X.assign(price=price), price)
    assert CertifiedClassifier().fit(X.assign(smokes=y), states).certificate_.is_useful


@pytest.mark.parametrize("kind", [CertifiedClassifier, CertifiedRegressor])
def test_the_mean_target_of_each_category_is_refused_unless_other_rows_gave_it(kind):
    X, y, rng = table()
    y = y if kind is CertifiedClassifier else y + rng.normal(size=N)
    town = rng.integers(300, size=N)
    sums, sizes = (y.groupby(town).transform(each) for each in ("sum", "size"))
    smoothed = (sums + 10 * y.mean()) / (sizes + 10)
    for made in (
        X.assign(rate=(sums / sizes).round(3)),
        X.assign(town=[f"t{at}" for at in town], rate=smoothed),
        X.assign(town=town, rate=np.exp(smoothed)),
    ):
        with pytest.raises(Refusal, match="'rate' follows the mean target of each category"):
            kind().fit(made, y)
    earlier = table(1)[1].groupby(town).transform("mean")
    assert kind().fit(X.assign(town=town, rate=earlier), y).certificate_.n_samples == N


def test_encodings_are_found_among_many_columns_and_classes_and_without_the_own_row():
    X, y, rng = table()
    X = X.join(pd.DataFrame(rng.normal(size=(N, 120))).add_prefix("noise_"))
    town, labels = rng.integers(300, size=N), pd.Series(rng.integers(3, size=N))
    model = CertifiedClassifier(RidgeClassifier())
    with pytest.raises(Refusal, match="'rate' follows the mean target"):
        model.fit(X.assign(town=town, rate=(labels == 1).groupby(town).transform("mean")), labels)
    sums, sizes = (y.groupby(town % 4).transform(each) for each in ("sum", "size"))
    with pytest.raises(Refusal, match="'rate' follows the mean target"):
        model.fit(X.assign(town=town % 4, rate=(sums - y) / (sizes - 1)), y)


def test_groups_of_one_size_make_simple_ratios_by_nature():
    rng, patient = np.random.default_rng(0), np.arange(6000) // 20
    dose = rng.integers(25, size=300) / 25
    X = pd.DataFrame({"dose": dose[patient], "noise": rng.normal(size=6000)})
    y = (rng.random(300) < dose)[patient]
    assert CertifiedClassifier(RidgeClassifier()).fit(X, y, groups=patient).certificate_.is_useful


@pytest.mark.parametrize("seed", range(3))
def test_a_smoothed_mean_is_known_without_its_category(seed):
    rng = np.random.default_rng(seed)
    town, y = rng.integers(600, size=(2000, 1)), rng.integers(2, size=2000)
    encoded = TargetEncoder().fit(town, y).transform(town)
    with pytest.raises(Refusal, match="Column 0 follows the mean target of each category"):
        CertifiedClassifier(RidgeClassifier()).fit(np.c_[encoded, rng.normal(size=2000)], y)


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("n_towns", [40, 130, 500])
def test_a_heavily_smoothed_mean_is_known_by_its_side(n_towns, seed):
    X, y, rng = table(seed)
    of_town = y.groupby(rng.integers(n_towns, size=N)).transform
    rate = (of_town("sum") + 10 * y.mean()) / (of_town("size") + 10)
    with pytest.raises(Refusal, match="'rate' follows the mean target of each category"):
        CertifiedClassifier(RidgeClassifier()).fit(X.assign(rate=rate.round(3)), y)


@pytest.mark.parametrize("steepness", [4, 8, 16, 50])
def test_a_score_that_understates_the_risk_passes(steepness):
    X, _, rng = table(steepness)
    score = rng.integers(101, size=N) / 100
    y = rng.logistic(size=N) < steepness * (score - 0.5)
    assert (
        CertifiedClassifier(RidgeClassifier()).fit(X.assign(score=score), y).certificate_.is_useful
    )


@pytest.mark.parametrize("seed", range(10))
def test_a_true_rate_of_each_category_passes(seed):
    X, _, rng = table(seed)
    n_towns = [15, 60, 300][seed % 3]
    rate = rng.uniform(0.05, 0.95, n_towns)[rng.integers(n_towns, size=N)]
    model = CertifiedClassifier(RidgeClassifier()).fit(X.assign(rate=rate), rng.random(N) < rate)
    assert model.certificate_.n_samples == N


def test_a_grid_of_settings_passes():
    X = np.random.default_rng(0).permutation(np.indices((30, 20)).reshape(2, -1).T) / 7
    assert CertifiedRegressor().fit(X, X @ [1, 2]).certificate_.n_samples == 600


def test_a_target_whose_gaps_were_filled_with_its_mean_is_refused():
    X, _, rng = table()
    known = (X["x0"] + rng.normal(0, 5, N)).mask(rng.random(N) < 0.3)
    for filler in (known.mean(), known.mean().round(), known.median()):
        with pytest.raises(Refusal, match="target's mean or median as their target"):
            CertifiedRegressor().fit(X, known.fillna(filler))
    assert CertifiedRegressor().fit(X, (known - 100).fillna(0)).certificate_.n_samples == N


def test_gaps_that_were_filled_by_class_and_sex_are_refused():
    X, y, rng = table()
    X["sex"] = rng.integers(2, size=N)
    measured = (X["x0"] + 15 * X["sex"]).mask(rng.random(N) < 0.4)
    X["x0"] = measured.fillna(measured.groupby([y, X["sex"]]).transform("mean"))
    with pytest.raises(Refusal, match="'x0' has gaps that were filled"):
        CertifiedClassifier().fit(X, y)


@pytest.mark.parametrize("centre", ["mean", "median"])
def test_gaps_that_were_filled_by_class_are_refused(centre):
    X, y, rng = table()
    measured = X["x0"].mask(rng.random(N) < 0.4)
    with pytest.raises(Refusal, match="'x0' has gaps that were filled with the mean or the median"):
        CertifiedClassifier().fit(
            X.assign(x0=measured.fillna(measured.groupby(y).transform(centre))), y
        )
    for honest in (measured, measured.fillna(measured.agg(centre))):
        assert CertifiedClassifier().fit(X.assign(x0=honest), y).certificate_.n_samples == N


@pytest.mark.parametrize(
    ("name", "parts", "is_refused"),
    [
        ("x", ["Train", "Test"], True),
        ("split", ["training set", "calibration", "test set"], True),
        ("cohort", ["derivation", "validation"], True),
        ("is_train", [True, False], True),
        ("train", ["TRUE", "FALSE"], True),
        ("split", ["train"], True),
        ("used_for_training", [True, False], True),
        ("is_test", [True], False),
        ("split", ["test"], False),
        ("travel", ["train", "bus"], False),
        ("team", ["training", "testing", "sales"], False),
        ("training", [True, False], False),
    ],
)
def test_predictions_for_rows_that_are_marked_as_training_rows(name, parts, is_refused):
    X, y, rng = table()
    X[name] = rng.choice(parts, N)
    if is_refused:
        with pytest.raises(Refusal, match=f"'{name}' marks some rows as training rows"):
            certify_predictions(y, y, X=X)
    else:
        assert certify_predictions(y, y, X=X).n_samples == N


def test_another_models_predictions_are_not_guessed_to_be_the_truth(tmp_path, capsys):
    X, y, _ = table()
    X.assign(state=y, pred_a=1 * (X["x0"] > 110), pred_b=1 * (X["x0"] > 112)).to_csv(
        tmp_path / "rows.csv", index=False
    )
    command = ["certify", str(tmp_path / "rows.csv"), "--predictions", "pred_a"]
    assert main(command) == 2
    assert "'pred_b', seems to hold predictions too" in capsys.readouterr().err
    assert main([*command, "--target", "state"]) == 0


def test_each_categorys_count_of_a_class_is_refused():
    X, y, rng = table()
    town = rng.integers(200, size=N)
    X = X.assign(town=town, cases=y.groupby(town).transform("sum"))
    with pytest.raises(Refusal, match="'cases' follows the mean target of each category"):
        CertifiedClassifier().fit(X, y)


@pytest.mark.parametrize("centre", ["mean", "median"])
def test_the_centre_of_the_target_by_two_columns_is_refused(centre):
    X, _, rng = table()
    X = X.assign(town=rng.choice(list("abcdefgh"), N), kind=rng.choice(list("uvwxyz"), N))
    price = (X["x0"] + rng.normal(0, 30, N)).round(2).rename("price")
    usual = price.groupby([X["town"], X["kind"]]).transform(centre)
    with pytest.raises(Refusal, match="'usual' follows the mean target"):
        CertifiedRegressor().fit(X.assign(usual=usual), price)


def test_a_target_that_was_filled_in_each_category_is_refused():
    X, _, rng = table()
    kind = rng.integers(4, size=N)
    price = (X["x0"] + 40 * kind + rng.normal(0, 30, N)).round(2).mask(rng.random(N) < 0.3)
    filled = price.fillna(price.groupby(kind).transform("mean"))
    X["kind"] = np.array(list("abcd"))[kind]
    with pytest.raises(Refusal, match="that of their category"):
        CertifiedRegressor().fit(X, filled)
    assert CertifiedRegressor().fit(X[price.notna()], price.dropna()).certificate_.risk_bound < 0.2


def test_the_sentence_says_where_the_target_was_cut_off():
    X, _, rng = table()
    price = (X["x0"] + rng.normal(0, 30, N)).round(2)
    said = "a target above 150 counts as 150 in new rows too"
    assert said in CertifiedRegressor().fit(X, price.clip(upper=150)).certificate_.sentence
    assert "counts as" not in CertifiedRegressor().fit(X, price).certificate_.sentence


def test_the_sentence_says_what_it_assumes_of_another_models_predictions():
    X, y, rng = table()
    sentence = (
        CertifiedClassifier().fit(X.assign(forest_proba=rng.random(N)), y).certificate_.sentence
    )
    assert "'forest_proba' comes from no model that has learnt from the given rows" in sentence


@pytest.mark.parametrize(
    "coarsen", [lambda r: (100 * r).round(), lambda r: r.rank(method="dense"), lambda r: r > 0.4]
)
def test_a_rate_in_whole_numbers_is_refused_unless_other_rows_gave_it(coarsen):
    X, y, rng = table()
    town = rng.integers(200, size=N)
    own, earlier = (coarsen(each.groupby(town).transform("mean")) for each in (y, table(1)[1]))
    model = CertifiedClassifier(RidgeClassifier())
    with pytest.raises(Refusal, match="'rate' follows the mean target"):
        model.fit(X.assign(town=town, rate=own), y)
    assert model.fit(X.assign(town=town, rate=earlier), y).certificate_.n_samples == N


def test_bands_of_the_target_are_refused_and_other_columns_named_after_it_are_stated():
    X, _, rng = table()
    price = pd.Series(rng.lognormal(3, 0.5, N), name="price")
    for band in (
        pd.qcut(price, 10, labels=False),
        pd.cut(price, [0, 15, 30, 1e9], labels=[*"abc"]),
    ):
        with pytest.raises(Refusal, match="'price_band' of X is the target itself"):
            CertifiedRegressor().fit(X.assign(price_band=band), price)
    tier = rng.integers(3, size=N)
    model = CertifiedRegressor().fit(X.assign(price_tier=tier), 50 * tier + price.rank() / 40)
    assert "'price_tier' is known for a new row before its target is" in model.certificate_.sentence


@pytest.mark.parametrize("kind", [CertifiedClassifier, CertifiedRegressor])
@pytest.mark.parametrize("n_towns", [4, 30])
def test_the_mean_of_the_other_rows_is_refused_though_its_category_is_gone(kind, n_towns):
    X, y, rng = table()
    y = y if kind is CertifiedClassifier else y + rng.normal(size=N)
    town = rng.integers(n_towns, size=N)
    sums, sizes = (y.groupby(town).transform(each) for each in ("sum", "size"))
    with pytest.raises(Refusal, match="'rate' follows the mean target"):
        kind().fit(X.assign(rate=(sums - y) / (sizes - 1)), y)


@pytest.mark.parametrize("blank", [np.nan, 0])
def test_empty_rows_with_a_target_that_was_filled_down_are_refused(blank, tmp_path, capsys):
    X, y, rng = table()
    X["home"] = rng.choice(["own", "rent"], N)
    rows = X.reindex(range(N + 300)).fillna({"x0": blank, "x1": blank, "x2": blank})
    labels = y.reindex(rows.index, fill_value=0)
    with pytest.raises(Refusal, match="300 of the 1,100 rows, from row 801"):
        CertifiedClassifier().fit(rows, labels)
    rows.assign(sick=labels).to_csv(tmp_path / "rows.csv")
    assert main(["certify", str(tmp_path / "rows.csv")]) == 2
    assert "only gaps or zeros" in capsys.readouterr().err
    labels[N:] = rng.integers(2, size=300)
    assert CertifiedClassifier().fit(rows, labels).certificate_.n_samples == N + 300


@pytest.mark.parametrize("is_sorted", [False, True])
def test_customers_who_bought_nothing_are_no_empty_rows(is_sorted):
    X, y, rng = table()
    is_active = rng.random(N) < 0.7
    rows = X.mul(is_active, axis=0).assign(y=y * is_active)
    rows = rows.sort_values("x1", ascending=False) if is_sorted else rows
    model = CertifiedClassifier().fit(rows.drop(columns="y"), rows["y"])
    assert model.certificate_.n_samples == N


def test_a_rounded_risk_from_elsewhere_is_no_mean_of_the_other_rows():
    for seed in range(20):
        rng = np.random.default_rng(seed)
        X = pd.DataFrame({"risk": rng.integers(21, size=420) / 20, "x": rng.normal(size=420)})
        model = CertifiedClassifier(RidgeClassifier(), method="holdout")
        assert model.fit(X, rng.random(420) < X["risk"]).certificate_.is_useful


@pytest.mark.parametrize("n_towns", [60, 300])
@pytest.mark.parametrize("seed", range(3))
def test_a_weight_of_evidence_is_refused_unless_other_rows_gave_it(n_towns, seed):
    X, _, rng = table(seed)
    town, model = rng.integers(n_towns, size=N), CertifiedClassifier(RidgeClassifier())
    y, earlier = (pd.Series(rng.random(N) < rng.beta(6, 6, n_towns)[town]) for _ in range(2))

    def evidence(y):
        cases, others = (each.groupby(town).transform("sum") + 0.5 for each in (y, ~y))
        return np.log(others / (~y).sum() / cases * y.sum()).round(4)

    with pytest.raises(Refusal, match="'woe' follows the mean target"):
        model.fit(X.assign(woe=evidence(y)), y)
    assert model.fit(X.assign(woe=evidence(earlier)), y).certificate_.n_samples == N


def test_a_mark_on_just_the_categories_with_a_case_is_refused():
    X, y, rng = table()
    town, model = rng.integers(300, size=N), CertifiedClassifier(RidgeClassifier())
    with pytest.raises(Refusal, match="'hit' follows the mean target"):
        model.fit(X.assign(town=town, hit=y.groupby(town).transform("max")), y)
    town //= 20
    model.fit(X.assign(town=town, exposed=town % 2), y * (town % 2))
    assert model.certificate_.n_samples == N


def test_gaps_that_were_filled_from_above_in_a_table_sorted_by_class_are_refused():
    X, y, rng = table()
    X, y = X.mask(rng.random(X.shape) < 0.5), y.sort_values()
    with pytest.raises(Refusal, match="often repeats the row above"):
        CertifiedClassifier().fit(X.loc[y.index].assign(x0=X["x0"][y.index].ffill()), y)
    by_both = X.assign(y=y).sort_values(["y", "x0"])
    assert CertifiedClassifier().fit(by_both[list(X)], by_both["y"]).certificate_.n_samples == N


@pytest.mark.parametrize("seed", range(3))
def test_a_mean_that_was_cut_into_words_is_refused_unless_other_rows_gave_it(seed):
    X, _, rng = table(seed)
    town, model = rng.integers(160, size=N), CertifiedClassifier()
    y, earlier = (pd.Series(rng.random(N) < 0.5) for _ in range(2))

    def with_bands(y):
        bands = pd.cut(y.groupby(town).transform("mean"), 3, labels=["low", "mid", "high"])
        return X.assign(town=[f"t{each}" for each in town], risk=bands.astype(str))

    with pytest.raises(Refusal, match="'risk' follows the mean target"):
        model.fit(with_bands(y), y)
    assert model.fit(with_bands(earlier), y).certificate_.n_samples == N


def test_a_distance_to_a_centre_is_no_site():
    X, y, rng = table()
    X["km_to_centre"] = rng.integers(60, size=N) / 10
    assert "given values" not in CertifiedClassifier().fit(X, y).certificate_.sentence


@pytest.mark.parametrize("way", [{}, {"ascending": False, "method": "min"}, {"pct": True}])
def test_a_rank_by_the_target_is_a_copy_of_it(way):
    X, _, rng = table()
    score = (X["x0"] + rng.normal(0, 30, N)).round(1).rename("score")
    model = CertifiedRegressor()
    with pytest.raises(Refusal, match="'Overall rank' of X is the target itself"):
        model.fit(X.assign(**{"Overall rank": score.rank(**way)})[100:], score[100:])
    last_year = (score + rng.normal(0, 5, N)).rank(pct=True)
    assert model.fit(X.assign(rank=last_year), score).certificate_.is_useful


@pytest.mark.parametrize(
    "scaler", [scale, minmax_scale, maxabs_scale, lambda x: (x - x.mean()) / x.std()]
)
def test_a_column_that_was_scaled_in_each_class_is_refused(scaler):
    X, y, rng = table()
    X += rng.normal(size=X.shape)
    model = CertifiedClassifier(RidgeClassifier())
    with pytest.raises(Refusal, match="'x1' was scaled within each class"):
        model.fit(X.assign(x1=X["x1"].groupby(y).transform(scaler)), y)
    assert model.fit(X.apply(scaler), y).certificate_.n_samples == N


def measured_with_gaps(kind):
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.normal(50, 10, (2000, 4)).round(1)).add_prefix("x")
    y = X["x0"] + X["x1"] + rng.normal(-100, 20, 2000)
    return X.mask(rng.random(X.shape) < 0.3), y > 0 if kind is CertifiedClassifier else y


@pytest.mark.parametrize("kind", [CertifiedClassifier, CertifiedRegressor])
def test_gaps_that_neighbours_by_the_target_have_filled_are_refused(kind):
    X, y = measured_with_gaps(kind)
    imputer = KNNImputer().set_output(transform="pandas")
    with pytest.raises(Refusal, match="as if an imputer had been given the target"):
        kind().fit(imputer.fit_transform(X.assign(y=20 * scale(1.0 * y)))[X.columns], y)
    assert kind().fit(imputer.fit_transform(X), y).certificate_.n_samples == len(y)


def test_the_mean_of_a_town_is_an_honest_filler_though_it_tells_the_target_better():
    rng = np.random.default_rng(0)
    town, wealth = rng.integers(40, size=3000), rng.normal(size=40)
    income = pd.Series(50 + 5 * wealth[town] + rng.normal(0, 10, 3000)).round(1)
    income = income.mask(rng.random(3000) < 0.3)
    filled = income.fillna(income.groupby(town).transform("mean")).to_numpy()
    y = wealth[town] + rng.normal(0, 1.5, 3000)
    assert not list(imputed_from_target({"income": filled}, y, False))


def flats():
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"area": rng.lognormal(4.2, 0.25, 2000).round(1), "age": rng.random(2000)})
    return X, 3000 * X["area"] * rng.lognormal(0, 0.35, 2000), rng.random(2000) < 0.4


@pytest.mark.parametrize("decimals", [2, 10])
def test_targets_that_a_formula_has_filled_are_refused(decimals):
    X, price, is_gap = flats()
    filled = price.round(-2).mask(is_gap, (2987.3 * X["area"]).round(decimals))
    sign = "more decimals than the rest, and far nearer to its prediction"
    for y in (filled, np.log1p(filled)):
        with pytest.raises(Refusal, match=sign):
            CertifiedRegressor().fit(X, y)
    tube = CertifiedRegressor(SVR(kernel="linear", epsilon=10), method="support-count")
    with pytest.raises(Refusal, match=sign):
        tube.fit(X, filled / 1e4)
    with pytest.raises(Refusal, match=sign):
        certify_predictions(filled, 3001.5 * X["area"], coverage=0.9)


def test_targets_that_are_round_by_nature_are_not_taken_for_the_measured_ones():
    X, price, is_gap = flats()
    significant = price.map(lambda value: float(f"{value:.3g}"))
    metered = (3 * X["area"] + X["age"] ** 9).round(2).mask(is_gap, (price / 1000).round())
    for y in (
        metered,
        price.mask(is_gap, 0),
        price.clip(1.5e5, 2.5e5),
        significant,
        price.astype("f4"),
    ):
        assert CertifiedRegressor().fit(X, y).certificate_.n_samples == len(y)


def test_a_rank_within_each_year_is_a_copy_too_and_a_valve_is_none():
    X, _, rng = table()
    X["year"] = rng.integers(2015, 2020, N)
    score = (X["x0"] + rng.normal(0, 30, N)).round(1).rename("score")
    with pytest.raises(Refusal, match="'rank' of X is the target itself"):
        CertifiedRegressor().fit(X.assign(rank=score.groupby(X["year"]).rank()), score)
    valve = X.rename(columns={"x0": "valve_position"})
    assert CertifiedRegressor().fit(valve, 2.5 * X["x0"] + rng.random(N)).certificate_.is_useful


def test_a_regression_shows_among_measurements_of_eight_digits():
    X, y, rng = table()
    columns = {"x0": (X["x0"] + rng.random(N)).round(5).to_numpy(), "x1": X["x1"].to_numpy()}
    assert not list(imputed_from_target(columns, 1.0 * y.to_numpy(), True))
    columns["x0"] = np.where(rng.random(N) < 0.3, 90 + 20 * y + X["x1"] / np.pi**3, columns["x0"])
    assert list(imputed_from_target(columns, 1.0 * y.to_numpy(), True)) == ["x0"]


@pytest.mark.parametrize("seed", range(5))
def test_a_mean_rating_was_not_imputed_though_more_reviews_tell_more(seed):
    rng = np.random.default_rng(seed)
    quality, counts = rng.normal(3.5, 0.5, 2000), 1 + rng.lognormal(1.5, 1.5, 2000).astype(int)
    reviews = (rng.normal(each, 1, count) for each, count in zip(quality, counts, strict=True))
    stars = np.array([own.round().clip(1, 5).mean() for own in reviews]).round(2)
    assert not list(imputed_from_target({"stars": stars}, 1.0 * (quality > 3.5), True))


def test_files_of_cases_and_controls_that_were_written_apart():
    X, y, rng = table()
    for filler in (0, X["x1"].mean()):
        with pytest.raises(Refusal, match="'x1' has one value in all rows of a class"):
            CertifiedClassifier().fit(X.assign(x1=X["x1"].where(y == 1, filler)), y)
    sex = pd.Series(rng.choice(["Female", "Male"], N))
    proviso = "'sex' is 'F' or 'M' in new rows of class 0 too"
    for column, is_limited in [(sex.where(y == 1, sex.str[0]), True), (sex, False)]:
        sentence = CertifiedClassifier().fit(X.assign(sex=column), y).certificate_.sentence
        assert (proviso in sentence) == is_limited


def test_predictions_that_are_given_as_the_truth_are_refused():
    X, y, _ = table()
    predicted = (X["x0"] > 120).astype(int).rename("prediction")
    with pytest.raises(ValueError, match="as if they were swapped"):
        certify_predictions(predicted, y)
    assert certify_predictions(y, predicted).n_samples == N


def test_a_mean_rating_and_a_rate_are_honest_targets_too():
    rng = np.random.default_rng(0)
    liking, counts = rng.uniform(0.2, 0.8, 2000), rng.geometric(0.2, 2000)
    stars = 1 + rng.binomial(4 * counts, liking) / counts
    assert certify_predictions(stars, 1 + 4 * liking, coverage=0.9).n_samples == 2000
    counts = rng.choice([10, 20, 25, 50, 100, 317, 523, 771], 2000)
    rates = rng.binomial(counts, liking) / counts
    assert certify_predictions(rates, liking, coverage=0.9).n_samples == 2000
