"""For whom, at what prevalence and in which period a certificate holds."""

import json

import numpy as np
import pandas as pd
import pytest
from certificates import reference
from certificates.samples import (
    blobs,
    certifying_rows,
    check_recomputes,
    for_tables,
    in_subgroup,
    rates,
    ward,
)
from sklearn.linear_model import Ridge

from pytsvm import (
    SVC,
    CertifiedClassifier,
    CertifiedDetector,
    CertifiedRegressor,
    certify,
    certify_predictions,
)
from pytsvm.certificates import best_of

X, y, COSTS = ward(1200)
GROUPS = np.arange(1200) // 3
GOALS = [
    {},
    {"cost": "balanced"},
    {"cost": {"sick": 3}},
    {"min_recall": {"sick": 0.7}},
    {"min_precision": {"sick": 0.7}},
    {"max_error": 0.15},
]
each_goal = pytest.mark.parametrize("goal", GOALS, ids=str)
by_rows_and_groups = pytest.mark.parametrize("groups", [None, GROUPS], ids=["rows", "groups"])


def quick(**options):
    return CertifiedClassifier(for_tables(), **{"method": "holdout", "random_state": 0} | options)


@each_goal
@by_rows_and_groups
def test_a_subgroups_bounds_follow_from_its_certifying_rows(goal, groups):
    model = quick(**goal).fit(X, y, groups=groups, by=["sex", {"age": [40]}])
    certificate, rows = model.certificate_, certifying_rows(model)
    predicted, accepted = model.predict(X), model.accepts(X)
    assert list(dict.fromkeys(bound.subgroup for bound in certificate.subgroups)) == [
        *[("sex", "F"), ("sex", "M")],
        *[("age", "under 40"), ("age", "40 or more")],
    ]
    for bound in certificate.subgroups:
        column, label = bound.subgroup
        is_member = X["sex"] == label if column == "sex" else in_subgroup(X["age"], label)
        own = rows[is_member[rows]]
        numbers = None if groups is None else groups[own]
        seen = rates(y[own], predicted[own], accepted[own], numbers, model.cost)
        assert bound.observed == pytest.approx(seen[bound.name, bound.label])
        assert certificate.bound(bound.name, bound.label, subgroup=bound.subgroup) == bound
    check_recomputes(certificate)
    if groups is None:
        check_recomputes(best_of([certificate] * 3))
        assert certificate.claimed == quick(**goal).fit(X, y).certificate_.claimed


@by_rows_and_groups
@pytest.mark.parametrize("interval", ["constant", "adaptive"])
def test_the_subgroups_of_an_interval(groups, interval):
    model = CertifiedRegressor(for_tables(Ridge()), interval=interval, coverage=0.8)
    certificate = model.fit(X, COSTS, groups=groups, by="sex").certificate_
    rows, (low, high) = certifying_rows(model), model.predict_interval(X).T
    is_outside = ((low > COSTS) | (high < COSTS))[rows][X["sex"][rows] == "M"]
    bound = certificate.bound("outside", subgroup=("sex", "M"))
    assert (bound.observed if groups is None else bound.pooled) == pytest.approx(is_outside.mean())
    check_recomputes(certificate)
    check_recomputes(best_of([certificate] * 2))


@by_rows_and_groups
def test_the_subgroups_of_a_detector(groups):
    model = CertifiedDetector().fit(X, groups=groups, by="sex")
    rows = certifying_rows(model)
    is_flagged = model.predict(X.iloc[rows][X["sex"][rows] == "F"]) == -1
    bound = model.certificate_.bound("false-alarm", subgroup=("sex", "F"))
    assert (bound.observed if groups is None else bound.pooled) == pytest.approx(is_flagged.mean())
    check_recomputes(model.certificate_)


def test_bands_are_the_prior_parts_quartiles_and_gaps_are_a_subgroup():
    ages = X["age"].where(np.arange(1200) % 10 > 0)
    model = quick().fit(X, y, by=ages)
    errors = [bound for bound in model.certificate_.subgroups if bound.name == "error"]
    edges = np.nanquantile(ages[model.prior_indices_], [0.25, 0.5, 0.75], method="higher")
    assert [bound.subgroup[1] for bound in errors] == [
        f"under {edges[0]:g}",
        f"{edges[0]:g} to under {edges[1]:g}",
        f"{edges[1]:g} to under {edges[2]:g}",
        f"{edges[2]:g} or more",
        "(missing)",
    ]
    assert errors[-1].n == ages[certifying_rows(model)].isna().sum()
    assert sum(bound.n for bound in errors) == 600


def test_a_subgroup_without_rows_has_no_limit():
    certificate = quick().fit(X, y, by={"age": [200]}).certificate_
    bound = certificate.bound("error", subgroup=("age", "200 or more"))
    assert (bound.low, bound.high, bound.n, bound.observed) == (0, 1, 0, None)
    assert "no such certifying rows" in bound.text


@pytest.mark.parametrize("n", [60, 1200])
def test_without_a_prior_part_the_rows_that_set_the_bands_are_not_counted(n):
    certificate = certify_predictions(y[:n], y[:n], by=X[["u", "sex"]][:n])
    sizes = {"u": [], "sex": []}
    for bound in certificate.subgroups:
        if bound.name == "error":
            sizes[bound.subgroup[0]].append(bound.n)
    assert [(len(each), sum(each)) for each in sizes.values()] == [(4, 0.9 * n), (2, n)]
    check_recomputes(certificate)


@pytest.mark.parametrize(
    ("options", "keywords", "cause"),
    [
        ({}, {"by": "ward"}, "names 'ward', but X has"),
        ({}, {"by": X["age"][1:]}, "one value for each of 1200 rows"),
        ({}, {"by": ["age", X["age"]]}, "two columns of one name"),
        ({}, {"by": {"sex": [1]}}, "cannot divide 'sex'.*text"),
        ({}, {"by": {"age": [np.nan]}}, "not finite"),
        ({}, {"by": X["u"].astype(str)}, "at most 200 categories"),
        ({"method": "pick-to-learn"}, {"by": "sex"}, "no proof for subgroups.*holdout"),
        ({"method": "pick-to-learn"}, {"time": "age"}, "no proof for rows in time order"),
        ({}, {"time": "sex"}, "a number or a date in every row"),
        ({}, {"time": X["age"].where(X["age"] > 20)}, "has no value. Give it a date"),
        ({}, {"time": np.ones(1200)}, "starts later than the others"),
    ],
)
def test_bad_columns_beside_the_rows(options, keywords, cause):
    with pytest.raises(ValueError, match=cause):
        quick(**options).fit(X, y, **keywords)


def test_an_unknown_subgroup_is_explained():
    for by, cause in [
        ("sex", r"has \[\('sex', 'F'\), \('sex', 'M'\)\]"),
        (None, "name the column"),
    ]:
        with pytest.raises(ValueError, match=cause):
            quick().fit(X, y, by=by).certificate_.bound("error", subgroup=("sex", "X"))


@pytest.mark.parametrize("goal", GOALS[:4], ids=str)
def test_a_weak_spot_is_found_without_being_asked_for(goal):
    certificate = quick(**goal).fit(*ward(3000, noise_if_young=0.5)[:2]).certificate_
    spot = next(bound for bound in certificate.weak_spots if bound.subgroup[0] == "age")
    assert (
        np.mean(in_subgroup(np.arange(18, 90), spot.subgroup[1]) == (np.arange(18, 90) < 32)) > 0.85
    )
    assert spot.excludes(certificate.bound(spot.name, spot.label))
    assert f"Weak spot: {spot.title}" in str(certificate)
    check_recomputes(certificate)
    evenly = quick(**goal).fit(*ward(3000)[:2]).certificate_
    assert "age" not in [bound.subgroup[0] for bound in evenly.weak_spots]


@pytest.mark.parametrize("kind", ["text", "gaps"])
def test_a_weak_spot_may_be_a_category_or_the_gaps(kind):
    rows, labels, _ = ward(3000, noise_if_young=0.5)
    is_young = rows.pop("age") < 32
    rows["form"] = np.where(is_young, "short", "long")
    if kind == "gaps":
        rows["form"] = np.where(is_young, np.nan, np.random.default_rng(0).random(3000))
    model = quick().fit(rows, labels)
    spot = model.certificate_.weak_spots[0]
    assert spot.subgroup == ("form", "short" if kind == "text" else "(missing)")
    assert spot.n == is_young[certifying_rows(model)].sum()


@pytest.mark.parametrize("options", [*GOALS, {"method": "pick-to-learn"}], ids=str)
def test_another_prevalence_follows_from_the_two_recalls(options):
    signed = quick(**options).fit(X, y).certificate_
    certificate = signed.at_prevalence({"sick": 0.01})
    recall, specificity = (signed.bound("recall", label).low for label in ("sick", "well"))
    right, wrong = 0.01 * recall, 0.99 * (1 - specificity)
    precision = certificate.bound("precision", "sick")
    assert (precision.low, precision.prevalence) == (pytest.approx(right / (right + wrong)), 0.01)
    assert certificate.risk_bound == pytest.approx(0.01 * (1 - recall) + wrong)
    assert "class 'sick' is 1% of new rows" in certificate.sentence
    assert signed.bound("precision", "sick").prevalence == np.mean(y == "sick")
    recalls = [bound for bound in certificate.claimed if bound.name == "recall"]
    assert sum(bound.delta for bound in recalls) == pytest.approx(0.01)
    assert signed.at_prevalence({"well": 0.5}).at_prevalence({"sick": 0.01}) == certificate
    check_recomputes(certificate)


def test_a_required_precision_names_its_prevalence():
    sentence = quick(min_precision={"sick": 0.7}).fit(X, y).certificate_.sentence
    assert f"(at a prevalence of {np.mean(y == 'sick'):.1%})" in sentence


def test_the_prevalences_of_three_classes():
    signed = CertifiedClassifier(SVC(), method="holdout").fit(*blobs(600, n_classes=3)).certificate_
    certificate = signed.at_prevalence(pd.Series({0: 0.1, 2: 0.6}))
    assert certificate.prevalence.shares == pytest.approx([0.1, 0.3, 0.6])
    check_recomputes(certificate)
    for shares, cause in [
        ({0: 0.1}, "each of the 3 classes, or all but one"),
        ({0: 0.5, 1: 0.6}, "add up to 1.1"),
        ({0: 0.1, 1: 0.1, 2: 0.1}, "add up to 0.3"),
        ({0: 0.1, 7: 0.1}, "names 7, which is not a class"),
        ({0: 0, 1: 0.1}, "strictly between 0 and 1"),
        (0.01, "takes labels with shares"),
    ]:
        with pytest.raises(ValueError, match=cause):
            signed.at_prevalence(shares)


def test_a_prevalence_needs_recalls_of_rows():
    with pytest.raises(ValueError, match="cannot go with groups"):
        quick().fit(X, y, groups=GROUPS).certificate_.at_prevalence({"sick": 0.01})
    with pytest.raises(ValueError, match="needs a limit on each class's recall"):
        certify(SVC().fit(*blobs()), *blobs()).at_prevalence({1: 0.01})


DAYS = pd.Timestamp("2021-01-01") + pd.to_timedelta(
    np.random.default_rng(0).permutation(1200) // 7, unit="D"
)


@pytest.mark.parametrize("keep", [None, ["day"]])
def test_the_latest_rows_certify_and_their_dates_are_no_feature(keep):
    model = quick(keep=keep).fit(X.assign(day=DAYS), y, time="day")
    certificate, latest = model.certificate_, DAYS[certifying_rows(model)]
    assert DAYS[model.prior_indices_].max() < latest.min()
    assert abs(len(latest) - 600) <= 3
    dates = f"('day' from {latest.min():%Y-%m-%d} to {latest.max():%Y-%m-%d})"
    assert f"the {len(latest)} latest rows {dates} are independent" in certificate.sentence
    assert model.feature_names_in_.tolist() == ["age", "sex", "u"]
    assert [bound.subgroup[0] for bound in certificate.periods] == ["day"] * 4
    assert sum(bound.n for bound in certificate.periods) == len(latest)
    assert not certificate.cautions
    assert quick().fit(X, y, time=DAYS).certificate_.bounds == certificate.bounds
    check_recomputes(certificate)


def test_a_group_goes_by_its_earliest_row():
    model = quick().fit(X, y, time=DAYS, groups=GROUPS)
    starts, rows = pd.Series(DAYS).groupby(GROUPS).transform("min"), certifying_rows(model)
    assert not set(GROUPS[rows]) & set(GROUPS[model.prior_indices_])
    assert starts[model.prior_indices_].max() < starts[rows].min()
    check_recomputes(model.certificate_)


def test_a_rate_that_moves_within_its_limit_is_cautioned():
    labels = np.where((DAYS > "2021-03-27") & (DAYS < "2021-04-18"), "well", y)
    sentence = quick().fit(X, labels, time=pd.Series(DAYS, name="day")).certificate_.sentence
    assert "drift in the error rate along 'day'" in sentence


def test_a_feature_that_is_called_time_stays_when_the_dates_come_beside_it():
    model = quick().fit(X.rename(columns={"u": "time"}), y, time=DAYS.to_numpy())
    assert "time" in model.feature_names_in_
    assert model.certificate_.risk_bound < 0.15


def test_tuning_by_time_never_learns_from_later_rows():
    class Spy(Ridge):
        def fit(self, X, y):
            self.latest_ = X[:, 0].max()
            return super().fit(X, y)

        def predict(self, X):
            asked.append(np.mean(X[:, 0] > self.latest_))
            return super().predict(X)

    asked, times = [], np.random.default_rng(0).random(300)
    model = CertifiedRegressor(Spy(), param_grid={"alpha": [1, 2]})
    model.fit(times[:, None], COSTS[:300], time=times)
    assert asked[:15] == [1] * 15


@by_rows_and_groups
def test_a_column_of_predictions_gets_the_bounds_of_its_model(groups):
    fitted = for_tables().fit(*ward(300, seed=1)[:2])
    expected = certify(fitted, X, y, "holdout", groups=groups, by="sex")
    certificate = certify_predictions(y, fitted.predict(X), groups=groups, by=X["sex"])
    assert certificate.bounds == expected.bounds
    assert "neither fitted nor tuned on the given rows" in certificate.sentence
    check_recomputes(certificate)


def test_predictions_are_judged_and_never_learnt_from():
    opposite = np.where(y == "sick", "well", "sick")
    assert certify_predictions(y, opposite).bound("error").low > 0.99
    unsure = np.where(np.arange(1200) < 100, "unsure", y)
    assert certify_predictions(y, unsure).risk_bound == pytest.approx(
        reference.binomial(100, 1200, 0.01)
    )


def test_predicted_numbers_get_an_interval():
    predicted = np.exp(X["u"])
    certificate = certify_predictions(COSTS, predicted)
    k = certificate.details["allowed_outside"]
    assert certificate.goal.half_width == pytest.approx(np.sort(abs(COSTS - predicted))[-1 - k])
    assert "at least 90% of new rows lie within" in certificate.sentence
    check_recomputes(certificate)
    whole = certify_predictions(COSTS.round(), predicted, coverage=0.8)
    assert json.loads(json.dumps(whole.to_dict()))["details"]["coverage"] == 0.8


@pytest.mark.parametrize(
    ("predicted", "cause"),
    [
        (COSTS, "have fractions, and y has classes"),
        (1 * (y == "sick"), r"are \[0, 1\], and y has the classes \['sick', 'well'\]"),
        (np.where(y == "sick", "Sick", y), "Write both in the same way"),
        (y[1:], "1,200 rows, but predicted has 1,199"),
        (np.where(X["u"] > 2, None, y), "Some predictions are missing"),
        (np.where(X["u"] > 2, 1, y.astype(object)), "predictions are no labels"),
    ],
)
def test_bad_predictions(predicted, cause):
    with pytest.raises(ValueError, match=cause):
        certify_predictions(y, predicted)
