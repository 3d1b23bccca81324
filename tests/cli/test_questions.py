"""The default model, and for whom, at what prevalence and from when on a certificate holds."""

import json
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.stats import beta

from pytsvm import SVC, AutoSVC, AutoSVR, CertifiedClassifier, CertifiedDetector, TwinSVC, load

QUICK = ("--kernel=rbf", "--set=C=10", "--set=gamma=0.5")


def write(rows, name="a.csv"):
    rows.to_csv(name, index=False)
    return name


def result(outcome):
    document = json.loads(outcome.out)
    return document["results"][document["kept"]]


def bounds(outcome, name, label=None):
    found = [b for b in result(outcome)["bounds"] if (b["name"], b["label"]) == (name, label)]
    return {b["subgroup"] and tuple(b["subgroup"]): b for b in found}


def test_the_default_is_the_librarys_table_model_and_names_the_columns_that_matter(run, make_stays):
    rows = make_stays(400).drop(columns="admitted")
    document = json.loads(run("certify", write(rows), "--json", "--save=m").out)
    expected = CertifiedClassifier().fit(rows.drop(columns="outcome"), rows["outcome"])
    assert load("m").certificate_.bounds == expected.certificate_.bounds
    assert list(document["importances"]) == ["marker", "age", "sex"]
    assert "Columns that matter:\n  'marker'" in run("train", "a.csv", "--save=m").out


@pytest.mark.parametrize(
    ("options", "kind", "params"),
    [
        ("--set C=3 --set class_weight=balanced", SVC, {"C": 3}),
        ("--model twin --set ridge=2 --min-recall sick=0.7", TwinSVC, {"ridge": 2}),
        ("--group site --cost balanced --set gamma=0.3", SVC, {"gamma": 0.3}),
    ],
)
def test_the_table_model_takes_settings_goals_and_groups(run, make_stays, options, kind, params):
    rows = make_stays(300)
    rows.insert(0, "site", np.arange(300) // 2 if "site" in options else 1)
    run("certify", write(rows), "--save=m", *options.split())
    model = getattr(load("m").estimator_, "estimator", load("m").estimator_)
    assert (type(model), type(model.pipeline_[-1])) == (AutoSVC, kind)
    assert params.items() <= model.pipeline_[-1].get_params().items()


def test_dates_that_are_to_be_text_stay_text_in_the_table_model(run, make_stays):
    rows = make_stays(100).assign(admitted=["2024-01-01", "2024-02-01"] * 50)
    run("train", write(rows), "--text=admitted", "--save=m")
    assert load("m").pipeline_["encoder"].kinds_[0] == "text"


def test_numbers_are_told_from_classes_or_asked_about(run):
    random = np.random.default_rng(0)
    rows = pd.DataFrame({"u": random.normal(size=240).round(3)})
    out = run("certify", write(rows.assign(price=(50 + 9 * rows["u"]).round(2))), "--save=m").out
    assert ("Target 'price', numbers from" in out, type(load("m").estimator_)) == (True, AutoSVR)

    name = write(rows.assign(y=(rows["u"].rank() - 1).astype(int) // 10 + 5))
    err = run("train", name, *QUICK, "--save=m", status=2).err
    assert re.search("--task numbers .* --task classes", err)
    assert "24 classes" in run("train", name, *QUICK, "--save=m", "--task=classes").out
    assert "numbers from 5 to 28" in run("certify", name, *QUICK, "--coverage=0.8").out


def test_a_weak_spot_stands_right_under_the_sentence(run, make_stays):
    name = write(make_stays())
    assert "were not tested" in run("certify", name, *QUICK, "--method=pick-to-learn").out
    lines = run("certify", name, *QUICK, "--method=holdout").out.splitlines()
    (at,) = (at for at, line in enumerate(lines) if line.startswith("With 99%"))
    assert re.match(r"  ! Weak spot\. Error rate where 'age' is 'under 4\d", lines[at + 1])


def test_each_subgroup_gets_the_limits_of_its_own_certifying_rows(run, make_stays):
    rows = make_stays()
    options = ("--by=sex", "--by=age=45,70", "--drop=sex", "--save=m")
    errors = bounds(run("certify", write(rows), *QUICK, *options, "--json"), "error")
    model = load("m")
    unseen = rows.drop(index=model.prior_indices_)
    is_wrong = model.predict(unseen) != unseen["outcome"]
    assert list(model.feature_names_in_) == ["age", "marker"]
    members = {("sex", "F"): unseen["sex"] == "F", ("age", "under 45"): unseen["age"] < 45}
    for subgroup, is_member in members.items():
        k, n, bound = is_wrong[is_member].sum(), is_member.sum(), errors[subgroup]
        assert (bound["n"], bound["observed"]) == (n, pytest.approx(k / n))
        assert bound["high"] == pytest.approx(beta.ppf(1 - bound["delta"], k + 1, n - k))
    out = run("certify", "a.csv", *QUICK, *options).out
    assert re.search(r"age +under 45 .* worse than the whole", out)


def test_a_precision_at_another_prevalence(run, make_stays):
    options = ("--min-recall=sick=0.7", "--prevalence=sick=0.01", "--json", "--save=m")
    outcome = run("certify", write(make_stays()), *QUICK, *options)
    r, s = (bounds(outcome, "recall", label)[None]["low"] for label in ("sick", "well"))
    precision = bounds(outcome, "precision", "sick")[None]
    assert precision["low"] == pytest.approx(0.01 * r / (0.01 * r + 0.99 * (1 - s)))
    assert "at a prevalence of 1%" in load("m").certificate_.sentence


def test_the_latest_rows_certify_and_their_dates_are_named(run, make_stays):
    rows = make_stays().sample(frac=1, random_state=0).reset_index(drop=True)
    out = run("certify", write(rows), *QUICK, "--time=admitted", "--save=m").out
    model = load("m")
    earlier, latest = (
        rows["admitted"][model.prior_indices_],
        rows["admitted"].drop(model.prior_indices_),
    )
    assert earlier.max() < latest.min()
    assert f"'admitted' from {latest.min():%Y-%m-%d} to {latest.max():%Y-%m-%d}" in out
    assert ("Each period" in out, "admitted" in model.feature_names_in_) == (True, False)


def test_another_models_predictions_are_certified_and_are_no_feature(run, make_stays):
    rows = make_stays(500)
    other = rows["outcome"].map({"sick": "well", "well": "SICK"})
    rows.insert(1, "vendor", other.where(rows.index < 420, rows["outcome"]))
    outcome = run("certify", write(rows), "--predictions=vendor", "--by=sex", "--json")
    assert result(outcome)["risk_bound"] == pytest.approx(beta.ppf(0.99, 421, 80))
    assert not json.loads(outcome.out)["useful"]
    assert bounds(outcome, "error")["sex", "F"]["n"] == (rows["sex"] == "F").sum()


def test_another_models_numbers_get_an_interval(run):
    truth, noise = np.random.default_rng(0).normal(size=(2, 1000))
    rows = pd.DataFrame({"said": 10 * truth + noise, "price": 10 * truth}).round(3)
    details = result(run("certify", write(rows), "--predictions=said", "--json"))["details"]
    assert 1.64 < details["half_width"] < 1.9


def test_a_detector_learns_from_rows_without_a_target(run):
    def rows(seed, shift=0):
        values = np.random.default_rng(seed).normal(shift, size=(600, 3))
        return write(pd.DataFrame(values.round(3), columns=list("uvw")))

    assert "flags at most" in run("certify", rows(0), "--model=one-class", "--save=m").out
    assert "Verified" in run("verify", "m", "a.csv").out
    model = load("m")
    assert (type(model), model.n_features_in_) == (CertifiedDetector, 3)
    flagged = run("predict", "m", rows(1)).out.split().count("-1")
    assert 0 < flagged / 600 < model.certificate_.risk_bound < 0.2
    assert "No drift seen" in run("check", "m", "a.csv").out
    assert "Contradicted" in run("check", "m", rows(2, 2), "--ordinary", status=1).out
    run("train", rows(0), "--model=one-class", "--save=m")
    assert (
        run("predict", "m", rows(1, 9), "--keep=u", "--keep=v", "--keep=w").out.count("-1") == 600
    )


def test_the_report_names_the_population_and_only_the_kept_model(run, make_stays):
    pytest.importorskip("matplotlib")
    rows = make_stays(300)
    run("certify", write(rows), *QUICK, "--by=sex", "--report=page.html")
    page = Path("page.html").read_text(encoding="utf-8")
    days = f"{rows['admitted'].min():%Y-%m-%d} to {rows['admitted'].max():%Y-%m-%d}"
    share = f"'sick' {np.mean(rows['outcome'] == 'sick'):.1%}"
    assert all(words in page for words in ("a.csv (comma-sep", days, share, 'alt="The subgroups"'))
    assert "All models" not in page
