"""What later rows show of a signed model."""

import functools
import json
import pickle

import numpy as np
import pytest
from certificates import reference
from certificates.samples import blobs, check_recomputes, for_tables, rates, ward
from released.answers import FOLDER, RECORDS
from released.rows import ROWS
from scipy import sparse
from sklearn.linear_model import Ridge

from pytsvm import (
    SVC,
    CertifiedClassifier,
    CertifiedDetector,
    CertifiedRegressor,
    check,
    load,
    save,
)
from pytsvm.cli import main

X, y, COSTS = ward(1000)
NEW, LABELS, NEW_COSTS = ward(3000, seed=1)
OPPOSITE = np.where(LABELS == "sick", "well", "sick")


@functools.cache
def signed(method="holdout"):
    return CertifiedClassifier(for_tables(SVC()), method=method).fit(X, y)


@pytest.mark.parametrize(
    "options",
    [
        {"method": "holdout"},
        {"method": "pick-to-learn"},
        {"cost": "balanced"},
        {"cost": {"sick": 3}},
        {"min_recall": {"sick": 0.7}},
        {"min_precision": {"sick": 0.7}},
        {"max_error": 0.12},
    ],
    ids=str,
)
def test_each_signed_statement_is_judged_with_the_signed_threshold(options):
    model = CertifiedClassifier(for_tables(), random_state=0, **options).fit(X, y)
    before, result = pickle.dumps(model), check(model, NEW, LABELS)
    seen = rates(LABELS, model.predict(NEW), model.accepts(NEW), costs=model.cost)
    assert [each.signed for each in result.statements] == model.certificate_.claimed
    for each in result.statements:
        assert each.fresh.observed == pytest.approx(seen[each.signed.name, each.signed.label])
    measured = [each.fresh for each in result.statements if each.fresh.name != "balanced-error"]
    assert sum(bound.delta for bound in measured) == pytest.approx(0.01)
    assert (result.verdict, result.drifted, result.n_samples) == ("confirmed", (), 3000)
    assert check(model, NEW[:12], LABELS[:12]).verdict == "undecided"
    assert check(model, NEW, OPPOSITE).verdict == "contradicted"
    assert json.loads(json.dumps(result.to_dict(), allow_nan=False))["verdict"] == "confirmed"
    assert pickle.dumps(model) == before
    check_recomputes(result.certificate)


def test_the_verdict_turns_where_a_fresh_limit_passes_the_signed_one():
    model, rows = signed(), NEW[:400]
    predicted, limit = model.predict(rows), model.certificate_.risk_bound
    most = max(k for k in range(80) if reference.binomial(k, 400, 0.01) <= limit)
    fewest = min(k for k in range(99) if 1 - reference.binomial(400 - k, 400, 0.01) > limit)

    def verdict(n_wrong):
        wrong = np.where(predicted == "sick", "well", "sick")
        return check(model, rows, np.where(np.arange(400) < n_wrong, wrong, predicted)).verdict

    verdicts = [verdict(n_wrong) for n_wrong in (most, most + 1, fewest - 1, fewest)]
    assert verdicts == ["confirmed", "undecided", "undecided", "contradicted"]


def test_one_contradicted_statement_decides():
    model = CertifiedClassifier(for_tables(), min_recall={"sick": 0.7}).fit(X, y)
    result = check(model, NEW, np.where(NEW["u"] < -0.5, "sick", LABELS))
    assert result.statements[0].verdict == result.verdict == "contradicted"
    assert "Recall of 'sick': contradicted" in str(result)
    only_sick = check(model, NEW[LABELS == "sick"], LABELS[LABELS == "sick"])
    assert [each.verdict for each in only_sick.statements] == ["confirmed", "undecided"]


@pytest.mark.parametrize("interval", ["constant", "adaptive"])
def test_an_interval_is_checked_at_its_signed_width(interval):
    model = CertifiedRegressor(for_tables(Ridge()), interval=interval).fit(X, COSTS)
    result, (low, high) = check(model, NEW, NEW_COSTS, by="sex"), model.predict_interval(NEW).T
    fresh = result.certificate
    assert fresh.bounds[0].observed == np.mean((low > NEW_COSTS) | (high < NEW_COSTS))
    assert fresh.goal.half_width == model.half_width_
    errors = np.abs(model.predict(NEW) - NEW_COSTS)
    assert fresh.goal.mean_absolute_error == pytest.approx(errors.mean())
    assert len(fresh.subgroups) == 2
    assert result.verdict != "contradicted"
    assert check(model, NEW, 3 * NEW_COSTS).verdict == "contradicted"
    check_recomputes(fresh)


def test_a_detector_is_checked_on_rows_that_are_known_to_be_ordinary():
    model, ordinary = CertifiedDetector().fit(X), np.ones(3000, dtype=int)
    assert check(model, NEW, ordinary).verdict == "confirmed"
    assert check(model, NEW.assign(u=3 * NEW["u"]), ordinary).verdict == "contradicted"


def test_a_signed_prevalence_is_that_of_the_check():
    model = CertifiedClassifier(for_tables(), method="holdout").fit(X, y)
    model.certificate_ = model.certificate_.at_prevalence({"sick": 0.01})
    result = check(model, NEW, LABELS)
    assert result.certificate.bound("precision", "sick").prevalence == 0.01
    assert [each.signed.name for each in result.statements] == [
        *["recall"] * 2,
        "precision",
        "error",
    ]
    check_recomputes(result.certificate)


def test_drift_is_judged_at_the_signed_prevalence(tmp_path, capsys):
    model = CertifiedClassifier(for_tables(SVC()), method="holdout").fit(X, y)
    rare = NEW[(LABELS == "well") | (np.arange(3000) % 12 == 0)]
    assert (check(model, NEW).verdict, check(model, rare).verdict) == ("no-drift-seen", "drifted")
    model.certificate_ = model.certificate_.at_prevalence({"sick": 0.05})
    save(model, path := tmp_path / "model")
    for own in (model, load(path)):
        assert (check(own, NEW).drifted, check(own, rare).verdict) == (("u",), "no-drift-seen")
    for rows, has_drifted in [(NEW, True), (rare, False)]:
        rows.to_csv(tmp_path / "new.csv", index=False)
        assert main(["predict", str(path), str(tmp_path / "new.csv")]) == 0
        assert ("These rows differ" in capsys.readouterr().err) == has_drifted


def test_a_mixture_of_the_classes_has_the_margin_of_its_weights():
    population = signed().population_
    sick, well = population.by_class
    own = population.at_shares([sick.n / 500, well.n / 500]).counts
    assert own.totals[2] / own.n == pytest.approx(population.counts.totals[2] / 500)
    assert own.n in (499, 500)
    assert population.at_shares([1 - 1e-9, 1e-9]).counts.n == sick.n


def test_groups_count_once_and_must_be_given():
    model = CertifiedClassifier(for_tables()).fit(X, y, groups=np.arange(1000) // 4)
    with pytest.raises(ValueError, match="counts groups, so give those of the new rows"):
        check(model, NEW, LABELS)
    groups = np.arange(3000) // 5
    assert check(model, NEW, LABELS, groups=groups).statements[0].fresh.n == 600
    # A few large groups are no evidence of drift, though their rows would be.
    alike = NEW.assign(u=np.repeat([1.0, 2.0, -0.5], 1000))
    assert check(model, alike, groups=np.arange(3000) // 1000).verdict == "no-drift-seen"
    assert check(model, alike, groups=np.arange(3000)).drifted == ("u",)


@pytest.mark.parametrize("method", ["holdout", "pick-to-learn", "pac-bayes"])
def test_drift_is_named_by_column(method):
    model = signed(method)
    result = check(model, NEW)
    assert (result.verdict, result.certificate, result.statements) == ("no-drift-seen", None, ())
    for changes, expected in [
        ({"age": NEW["age"] - 15}, ("age",)),
        ({"sex": NEW["sex"].where(NEW.index % 2 > 0, "X")}, ("sex",)),
        ({"u": NEW["u"].where(NEW.index % 4 > 0)}, ("u",)),
        ({"age": NEW["age"] + 15, "u": 1000 * NEW["u"]}, ("u", "age")),
    ]:
        result = check(model, NEW.assign(**changes))
        assert (result.verdict, result.drifted) == ("drifted", expected)


def test_the_score_shows_drift_that_no_column_does():
    u, v = np.random.default_rng(0).normal(size=(2, 2000))
    model = CertifiedClassifier(SVC(kernel="linear"), method="holdout")
    model.fit(np.c_[u, v][:1000], (u > v)[:1000])
    result = check(model, np.c_[u, u][1000:])
    assert (result.verdict, result.drifted, result.has_drifted_score) == ("drifted", (), True)


def test_a_change_too_small_to_matter_is_no_drift_in_a_huge_file():
    rng = np.random.default_rng(0)
    rows = rng.normal(size=(20_000, 2))
    model = CertifiedRegressor(Ridge()).fit(rows, rows[:, 0])
    new = rng.normal(size=(200_000, 2))
    assert check(model, new + 0.1).verdict == "no-drift-seen"
    assert check(model, new + np.array([0, 0.2])).drifted == ("x1",)


def test_how_the_new_rows_are_stored_is_no_drift():
    for rows in (NEW[["u", "sex", "age"]], NEW.astype({"sex": "category", "age": float})):
        assert check(signed(), rows.assign(note="later")).verdict == "no-drift-seen"
    rng = np.random.default_rng(0)
    given, new = rng.choice([0, 0.1, 0.3, 0.7], size=(2, 2000, 2))
    model = CertifiedClassifier(SVC(), method="holdout").fit(given, given[:, 0] > 0.2)
    for rows in (new.astype(np.float32), sparse.csr_matrix(new), new * (1 - 1e-15)):
        assert check(model, rows).verdict == "no-drift-seen"


def test_a_model_of_format_2_is_checked_with_labels_alone():
    name = "format_2/certified_holdout"
    model, (given, labels, new, _) = load(FOLDER / f"{name}.model"), ROWS[RECORDS[name]["rows"]]
    assert check(model, new, model.predict(new)).statements[0].fresh.observed == 0
    with pytest.raises(ValueError, match="kept no record of its rows"):
        check(model, new)
    with pytest.raises(ValueError, match="rows that it was given"):
        check(model, given, labels)


def test_bad_arguments():
    for arguments, keywords, cause in [
        ((SVC().fit(*blobs()), NEW), {}, "needs a certified model, and a SVC is none"),
        ((CertifiedClassifier(), NEW), {}, "not fitted"),
        ((signed(), NEW), {"by": "sex"}, "needs the rows' labels"),
        ((signed(), NEW[["age", "sex"]]), {}, "lacks 'u'"),
        ((signed(), NEW, 1 * (LABELS == "sick")), {}, "y has the label 0"),
        ((signed(), NEW, LABELS[1:]), {}, "inconsistent"),
        ((signed(), NEW[:0]), {}, "no rows"),
        ((signed(), X, y), {}, "rows that it was given.*verify"),
    ]:
        with pytest.raises(ValueError, match=cause):
            check(*arguments, **keywords)
