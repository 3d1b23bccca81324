"""Gaps that were filled from the targets, and stretches of rows that stand twice."""

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import Ridge, RidgeClassifier
from sklearn.pipeline import make_pipeline

from pytsvm import CertifiedClassifier, CertifiedRegressor, certify_predictions
from pytsvm.certificates.guards._filled import _is_filled_in
from pytsvm.exceptions import Refusal
from pytsvm.io import TableEncoder

N = 1000


def table(seed=0):
    """Return features, a class, a measurement, and which rows have a gap."""
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(rng.normal(size=(N, 3))).add_prefix("x")
    score = X["x0"] + rng.normal(size=N)
    return X, (X["x1"] + score > 0).astype(int), score, rng.random(N) < 0.3


def classify(X, y, **options):
    return CertifiedClassifier(RidgeClassifier(), **options).fit(X, y).certificate_


def regress(X, y, **options):
    return CertifiedRegressor(Ridge(), **options).fit(X, y).certificate_


@pytest.mark.parametrize("top", [1, 10])
@pytest.mark.parametrize("after", [lambda c: c, lambda c: c.round(2), lambda c: (c - 3) / 1.7])
def test_a_coarse_column_that_was_filled_by_class_is_refused(top, after):
    X, y, score, gaps = table()
    pain = (top / 2 + score * top / 5).round().clip(0, top).mask(gaps)
    with pytest.raises(Refusal, match="'pain' has gaps that were filled"):
        classify(X.assign(pain=after(pain.fillna(pain.groupby(y).transform("mean")))), y)
    assert classify(X.assign(pain=after(pain.fillna(pain.mean()))), y).n_samples == N


def test_gaps_of_one_class_may_be_filled_with_the_mean_of_all_rows_but_not_its_own():
    X, y, score, gaps = table()
    lab = score.round(2).mask(gaps & (y == 1))
    with pytest.raises(Refusal, match="'lab' has gaps that were filled"):
        classify(X.assign(lab=lab.fillna(lab[y == 1].mean())), y)
    assert classify(X.assign(lab=lab.fillna(lab.mean())), y).n_samples == N


def test_the_centre_of_a_designed_experiment_is_no_filler():
    X, *_ = table()
    dose = np.random.default_rng(0).permutation(np.tile([-2.0, -1, 0, 1, 2], N // 5))
    assert CertifiedClassifier().fit(X.assign(dose=dose), abs(dose) < 2).certificate_.is_useful


@pytest.mark.parametrize(
    ("scale", "fill"),
    [
        (lambda s: (5 + s).round().clip(0, 10), lambda y: y.fillna(y.mean())),
        (lambda s: np.exp(8 + s).round(), lambda y: np.log1p(y.fillna(y.mean()))),
        (lambda s: np.exp(8 + s).round(), lambda y: np.log10(y.fillna(y.mean()))),
        (lambda s: s.round(1), lambda y: y.interpolate(limit_direction="both")),
    ],
)
def test_a_filled_target_is_refused(scale, fill):
    X, _, score, gaps = table()
    with pytest.raises(Refusal, match="as if gaps had been filled"):
        regress(X, fill(scale(score).mask(gaps)))
    assert regress(X, fill(scale(score))).n_samples == N


def test_the_sentence_takes_a_very_common_target_for_measured():
    X, _, score, gaps = table()
    hours = (30 + 8 * score).round()
    assert "fill no gaps" not in regress(X, hours).sentence
    hours[gaps] = 40
    said = f"the {np.sum(hours == 40)} targets of 40 were measured, and fill no gaps"
    assert said in regress(X, hours).sentence


def test_predictions_are_refused_for_filled_targets():
    X, _, score, gaps = table()
    for filler in (score[~gaps].mean(), X["x0"]):
        with pytest.raises(Refusal, match="as if gaps had been filled"):
            certify_predictions(score.mask(gaps, filler), X["x0"])
    assert certify_predictions(score.mask(gaps, X["x0"]), X["x0"], assume=["measured"]).is_useful
    rounded = (30 + 8 * X["x0"]).round()
    assert certify_predictions(rounded + (score - X["x0"]).round(), rounded, coverage=0.9).is_useful


def test_predictions_are_refused_beside_a_filled_column_but_not_beside_their_results():
    X, y, score, gaps = table()
    said = (X["x0"] > 0).astype(int)
    lab = score.mask(gaps, score[~gaps].groupby(y).mean()[y].to_numpy())
    with pytest.raises(Refusal, match=r"'lab' has gaps.*If the model did not read it"):
        certify_predictions(y, said, X=X.assign(lab=lab))
    chance = (0.5 + X["x0"] / 4).clip(0, 1).round(1)
    results = X.assign(label=y, chance=chance, miss=chance - y, right=said == y)
    assert certify_predictions(y, said, X=results).n_samples == N


@pytest.mark.parametrize("has_classes", [True, False])
def test_exports_that_overlap_are_refused(has_classes):
    X, y, score, _ = table()
    rows, certify = np.r_[:600, 560:N], classify if has_classes else regress
    X, y = X.to_numpy()[rows], (y if has_classes else score).to_numpy()[rows]
    with pytest.raises(Refusal, match="40 consecutive rows repeat an earlier row"):
        certify(X, y)
    assert certify(X, y, allow_copies=True).n_samples == N + 40


@pytest.mark.parametrize("labels", [["no", "yes"], ["well", "sick"]])
@pytest.mark.parametrize("smoothing", [0, 10])
def test_a_rate_that_leaves_each_row_out_is_refused_whichever_class_it_counts(labels, smoothing):
    X, y, _, _ = table()
    region = np.random.default_rng(1).integers(4, size=N)
    others = [y.groupby(region).transform("sum") - y, y.groupby(region).transform("size") - 1]
    X = X.assign(region=region, rate=(others[0] + smoothing * y.mean()) / (others[1] + smoothing))
    with pytest.raises(Refusal, match="'rate' follows the mean target"):
        classify(X, np.array(labels)[y])


def test_a_scale_with_a_floor_and_a_ceiling_is_no_filled_column():
    for seed in range(5):
        rng = np.random.default_rng(seed)
        X = pd.DataFrame({"x": rng.normal(size=3000), "score": rng.normal(10, 9, 3000)})
        y = X["x"] + rng.normal(size=3000) > 0
        assert classify(X.assign(score=X["score"].round().clip(0, 20)), y).n_samples == 3000


def test_gaps_that_were_filled_by_the_band_of_a_target_are_refused():
    X, _, score, gaps = table()
    known = X["x0"].mask(gaps)
    for bands, is_honest in [(pd.qcut(score, 5, labels=False), False), (X["x1"] > 0, True)]:
        filled = X.assign(x0=known.fillna(known.groupby(bands).transform("median")))
        if is_honest:
            assert regress(filled, score).n_samples == N
        else:
            with pytest.raises(Refusal, match="'x0' has one common value for each band"):
                regress(filled, score)


@pytest.mark.parametrize("groups", [None, np.arange(N) % 200], ids=["copies", "groups"])
def test_neither_groups_nor_copies_hide_gaps_that_were_filled_from_other_rows(groups):
    X, y, _, gaps = table()
    known = X["x0"].round(1).mask(gaps | np.roll(gaps, 500))
    model = CertifiedClassifier(RidgeClassifier(), allow_copies=groups is None)
    with pytest.raises(Refusal, match="'x0' often repeats the row above"):
        model.fit(X.assign(x0=known.groupby(y).ffill().fillna(0)), y, groups=groups)


def test_a_patients_own_trait_is_not_taken_for_one_that_was_carried_down():
    X, y, _, _ = table()
    patient = np.arange(N) // 4
    X, y = X.assign(x0=X["x0"].to_numpy()[patient]), y.to_numpy()[patient]
    order, model = np.argsort(y, kind="stable"), CertifiedClassifier(RidgeClassifier())
    assert model.fit(X.iloc[order], y[order], groups=patient[order]).certificate_.n_samples == N


def test_whole_targets_that_were_filled_by_category_are_refused():
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"kind": rng.integers(40, size=6000), "x": rng.normal(size=6000)})
    y = (rng.normal(50, 4, 40)[X["kind"]] + X["x"] + rng.normal(0, 4, 6000)).round()
    known = y.mask(rng.random(6000) < 0.35)
    with pytest.raises(Refusal, match="mean or median as their target"):
        regress(X, known.fillna(known.groupby(X["kind"]).transform("median")))
    assert regress(X, y).n_samples == 6000


def test_gaps_that_were_filled_from_the_last_row_of_their_class_are_refused():
    X, y, _, _ = table()
    known = X["x0"].round(1).mask(np.random.default_rng(1).random(N) < 0.4)
    with pytest.raises(Refusal, match="'x0' often repeats the row above"):
        classify(X.assign(x0=known.groupby(y).ffill().fillna(0)), y)
    assert classify(X.assign(x0=known.ffill().fillna(0)), y).n_samples == N


@pytest.mark.parametrize("has_classes", [True, False])
def test_gaps_that_were_interpolated_in_the_order_of_the_target_are_refused(has_classes):
    X, y, score, gaps = table()
    fit, target = (classify, y) if has_classes else (regress, score)
    order = np.argsort(target, kind="stable")
    X, target = X.iloc[order].reset_index(drop=True), target.to_numpy()[order]
    assert fit(X, target).n_samples == N
    with pytest.raises(Refusal, match=r"'x0' often repeats .* halfway between"):
        fit(X.assign(x0=X["x0"].mask(gaps).interpolate().bfill()), target)


def test_a_column_that_was_clipped_in_each_class_is_refused():
    def clipped(values):
        return values.clip(*values.quantile([0.1, 0.9]))

    X, y, _, _ = table()
    with pytest.raises(Refusal, match="'x0' was cut off at other limits in each class"):
        classify(X.assign(x0=X["x0"].groupby(y).transform(clipped)), y)
    assert classify(X.assign(x0=clipped(X["x0"])), y).n_samples == N


@pytest.mark.parametrize("columns", [["x0"], ["x0", "x1"]])
def test_a_sensor_that_saturates_where_the_target_is_extreme_is_honest(columns):
    X, _, score, _ = table()
    X = X.assign(x0=(3 * score + X["x2"]).clip(-1.5, 1.5).round(2))[columns]
    assert classify(X, score > 0).n_samples == N
    assert classify(X, score > 1.6, cost="balanced").n_samples == N
    assert regress(X, score).n_samples == N


def test_a_column_that_one_class_lacks_limits_the_sentence():
    X, y, _, gaps = table()
    model = CertifiedClassifier(make_pipeline(TableEncoder(), RidgeClassifier()))
    proviso = "'x2' is empty in new rows of class 0 too"
    assert proviso in model.fit(X.assign(x2=X["x2"].mask(y == 0)), y).certificate_.sentence
    assert proviso not in model.fit(X.assign(x2=X["x2"].mask(gaps)), y).certificate_.sentence


def test_a_rare_class_at_the_ceiling_of_a_scale_was_not_filled_from_its_last_row():
    X, _, score, _ = table()
    marks = (10 + 4 * score + X["x2"]).round().clip(-10, 18)
    assert classify(X.assign(marks=marks), score > 2, cost="balanced").n_samples == N


@pytest.mark.parametrize("shift", [0, 1000], ids=["at the floor", "in the middle"])
def test_a_pile_of_zeros_hides_no_filler(shift):
    X, y, score, gaps = table()
    is_zero = np.random.default_rng(1).random(N) < 0.15
    balance = (np.exp(8 + score / 3) - 2 * shift).round(2).mask(is_zero, 0).mask(gaps)
    with pytest.raises(Refusal, match="'balance' has gaps that were filled"):
        classify(X.assign(balance=balance.fillna(balance.groupby(y).transform("median"))), y)
    with pytest.raises(Refusal, match="as if gaps had been filled"):
        regress(X, balance.fillna(balance.median()))
    assert (
        "targets of 3000 were measured"
        in regress(X, balance.fillna(3000.0)[::-1].to_numpy()).sentence
    )
    assert classify(X.assign(balance=balance.fillna(balance.median())), y).n_samples == N


@pytest.mark.parametrize("label", [0, 1])
@pytest.mark.parametrize("seed", range(4))
def test_gaps_of_one_class_may_be_filled_with_the_median_of_all_rows_but_not_its_own(label, seed):
    X, y, score, gaps = table(seed)
    lab = (100 + 10 * score).round(1).mask(gaps & (y == label))
    with pytest.raises(Refusal, match="'lab' has gaps that were filled"):
        classify(X.assign(lab=lab.fillna(lab[y == label].median())), y)
    for filler in (lab.median(), 100):
        assert classify(X.assign(lab=lab.fillna(filler)), y).n_samples == N


def test_a_class_whose_median_is_zero_hides_no_filler_in_a_part_of_the_table():
    X, y, score, gaps = table()
    is_zero = np.random.default_rng(1).random(N) < 0.7 - 0.4 * y
    spend = np.exp(3 + score / 3).round(2).mask(is_zero, 0).mask(gaps)
    X["spend"] = spend.fillna(spend.groupby(y).transform("median"))
    with pytest.raises(Refusal, match="'spend' has gaps that were filled"):
        classify(X[:700], y[:700])


@pytest.mark.parametrize("usual", [0, 40])
def test_a_standard_value_that_one_class_mostly_has_is_no_filler(usual):
    for seed in range(10):
        X, y, *_ = table(seed)
        rng = np.random.default_rng(100 + seed)
        is_usual = rng.random(N) < np.where(y, 0.05, 0.5)
        hours = np.where(is_usual, usual, rng.normal(usual + 12 * y, 8).round(1))
        assert classify(X.assign(hours=hours), y).n_samples == N


def test_an_imputer_that_had_the_target_shows_in_the_last_columns_of_a_wide_table():
    _, _, score, gaps = table()
    rng = np.random.default_rng(1)
    wide = pd.DataFrame(rng.normal(size=(N, 70)).round(2)).add_prefix("m")
    lab = (score + rng.normal(size=N)).round(1)
    with pytest.raises(Refusal, match="'lab' has cells of more decimals"):
        regress(wide.assign(lab=lab.mask(gaps, score)), score)
    assert regress(wide.assign(lab=lab.mask(gaps, wide["m0"] / 7)), score).n_samples == N


@pytest.mark.parametrize(
    ("keys", "centre", "scale"),
    [
        (["kind", "brand"], "median", np.array),
        (["brand"], "median", np.log),
        (["kind"], "mean", np.log1p),
    ],
    ids=["two keys", "many categories", "logarithm"],
)
def test_a_target_that_was_filled_in_small_cells_or_before_a_logarithm(keys, centre, scale):
    X, _, score, gaps = table()
    rng = np.random.default_rng(1)
    X["kind"], X["brand"] = rng.integers(3, size=N), rng.integers(25, size=N)
    price = np.exp(6 + score / 3 + X["kind"] / 2).round()
    known = price.mask(gaps)
    filled = known.fillna(known.groupby([X[key] for key in keys]).transform(centre))
    with pytest.raises(Refusal, match="mean or median as their target"):
        regress(X, scale(filled))
    list_prices = price.mask(gaps, 400 + 10 * X["brand"] + 200 * X["kind"])
    assert regress(X, scale(list_prices)).n_samples == N


def test_an_interpolated_target_shows_after_rounding():
    X, _, score, gaps = table()
    with pytest.raises(Refusal, match="halfway between"):
        regress(X, (10 * score).mask(gaps).interpolate(limit_direction="both").round(2))


def test_the_median_of_a_small_class_shows_among_whole_numbers():
    X, _, score, _ = table()
    rng = np.random.default_rng(1)
    y = 1 * (score > 1.2)
    lab = pd.Series(rng.normal(100 + 12 * y, 15).round()).mask((rng.random(N) < 0.6) & (y == 1))
    with pytest.raises(Refusal, match="'lab' has gaps that were filled"):
        classify(X.assign(lab=lab.fillna(lab[y == 1].median().round())), y)


@pytest.mark.parametrize("centre", ["mean", "median"])
def test_gaps_that_were_filled_in_each_of_many_small_classes(centre):
    X, _, _, gaps = table()
    y = np.random.default_rng(1).integers(50, size=N)
    lab = (X["x0"] + y / 10).round(2).mask(gaps)
    filled = X.assign(x0=lab.fillna(lab.groupby(y).transform(centre)).mask(X.index == 7))
    with pytest.raises(Refusal, match="'x0' has gaps that were filled"):
        certify_predictions(y, y, X=filled)
    assert classify(X.assign(x0=lab.fillna(lab.agg(centre))), y).n_samples == N


def test_whole_days_that_peak_on_each_route_and_a_sweep_are_no_filled_targets():
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"route": rng.integers(60, size=3000), "load": rng.normal(size=3000)})
    days = rng.integers(3, 90, 60)[X["route"]] + rng.laplace(0, 0.6, 3000).round()
    assert regress(X, days, keep=["route"]).n_samples == 3000
    X["quantity"], X["unit"] = np.arange(3000) % 5, rng.uniform(5, 50, 600).repeat(5)
    quotes = (X["unit"] * X["quantity"]).round(2)
    assert (
        certify_predictions(quotes, X["load"], X=X, groups=np.arange(3000) // 5).n_samples == 3000
    )


def test_whole_numbers_that_were_filled_in_large_categories():
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"kind": rng.integers(40, size=6000), "load": rng.normal(size=6000)})
    days = (100 + rng.normal(0, 30, 40)[X["kind"]] + rng.normal(0, 10, 6000)).round()
    known = pd.Series(days).mask(rng.random(6000) < 0.35)
    with pytest.raises(Refusal, match="mean or median as their target"):
        regress(X, known.fillna(known.groupby(X["kind"]).transform("median")), keep=["kind"])


def test_the_hour_of_the_day_hides_no_interpolated_target():
    X, _, score, gaps = table()
    with pytest.raises(Refusal, match="halfway between"):
        regress(X.assign(hour=np.arange(N) % 24), score.mask(gaps).interpolate().bfill())


def test_the_sentence_takes_zeros_between_losses_and_gains_for_measured():
    X, _, score, gaps = table()
    assert f"the {gaps.sum()} targets of 0 were" in regress(X, score.mask(gaps, 0)).sentence
    assert "targets of 0" not in regress(X, score.clip(lower=0)).sentence


def test_values_that_crowd_beside_the_floor_are_no_fillers():
    rng = np.random.default_rng(0)
    counts = rng.multinomial(N, [0.3, 0.45, 0.25])
    own = np.r_[np.zeros(counts[0]), np.full(counts[1], 0.01), rng.uniform(0.02, 9, counts[2])]
    is_own = np.arange(2 * N) < N
    values = np.r_[own, rng.uniform(1, 9, N)].round(2)
    assert not _is_filled_in(values, is_own, 1 / 20)
    values[values == 0.01] = 0.5
    values[:N:50] = rng.uniform(0.02, 0.4, N // 50).round(2)
    values[1:N:50] = rng.uniform(0.6, 0.9, N // 50).round(2)
    assert _is_filled_in(values, is_own, 1 / 20)


def test_the_traits_of_sites_and_products_in_a_sorted_table_are_not_carried_down():
    X, y, _, _ = table()
    order, traits = np.argsort(y, kind="stable"), X["x0"].round(3).to_numpy()
    X, y = X.iloc[order].reset_index(drop=True), y.to_numpy()[order]
    assert classify(X.assign(beds=traits[order // 25]), y).n_samples == N
    assert classify(X.assign(size=traits[order // 5]), y, allow_copies=True).n_samples == N


def test_a_column_that_was_nearly_all_gaps_is_found_carried_down_too():
    X, _, score, _ = table()
    order, is_known = np.argsort(score), np.random.default_rng(1).random(N) < 0.1
    X, score = (each.iloc[order].reset_index(drop=True) for each in (X, score))
    with pytest.raises(Refusal, match="'x1' often repeats the row above"):
        regress(X.assign(x1=X["x1"].round(1).where(is_known).ffill().bfill()), score)


def test_so_is_a_coarse_one_in_many_rows():
    rng = np.random.default_rng(0)
    X, y = pd.DataFrame({"x": rng.normal(size=8000)}), rng.random(8000) < 0.5
    age = pd.Series(rng.integers(20, 60, 8000)).mask(rng.random(8000) < 0.5)
    with pytest.raises(Refusal, match="'age' often repeats the row above"):
        classify(X.assign(x=X["x"] + y, age=age.groupby(y).ffill().fillna(40)), y)
