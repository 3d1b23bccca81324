"""An auditor confirms a certificate from its model and its data, or learns what does not match."""

import copy
import dataclasses
import functools

import numpy as np
import pytest
from certificates.samples import METHODS, blobs, certifying_rows, for_tables, ward
from released.answers import FOLDER, RECORDS
from released.rows import ROWS
from sklearn.frozen import FrozenEstimator

from pytsvm import (
    SVC,
    SVR,
    Certificate,
    CertifiedClassifier,
    CertifiedDetector,
    CertifiedRegressor,
    TwinSVC,
    _core,
    load,
    save,
    verify,
)
from pytsvm.certificates import with_scaled_target

X, y = blobs(400)
GROUPS, TIMES = np.arange(400) // 2, np.random.default_rng(0).random(400)
TARGETS = X[:, 0] + y
COUNTS = "predicting the certifying rows gives the counts"


def classifier(**options):
    return CertifiedClassifier(SVC(), **options)


CASES = {
    **{method: (classifier(method=method), {}) for method in METHODS},
    "twin": (CertifiedClassifier(TwinSVC(), method="prior-pac-bayes", prior="spherical"), {}),
    "table": (CertifiedClassifier(), {}),
    "table, pac-bayes": (CertifiedClassifier(method="pac-bayes"), {}),
    "given seed": (classifier(random_state=5), {"groups": GROUPS[::-1]}),
    "groups": (classifier(), {"groups": GROUPS[::-1]}),
    "time": (classifier(), {"time": TIMES, "groups": GROUPS}),
    "cost": (classifier(cost={1: 3}), {}),
    "min_recall": (classifier(min_recall={1: 0.8}), {}),
    "min_recall, groups": (classifier(min_recall={1: 0.7}), {"groups": GROUPS}),
    "min_precision": (classifier(min_precision={1: 0.8}), {}),
    "max_error": (classifier(max_error=0.1), {}),
    "interval": (CertifiedRegressor(SVR()), {}),
    "interval, groups": (CertifiedRegressor(), {"groups": GROUPS}),
    "tube": (CertifiedRegressor(with_scaled_target(SVR()), method="support-count"), {}),
    "frozen": (CertifiedRegressor(FrozenEstimator(SVR().fit(*blobs(seed=1)))), {}),
    "detector": (CertifiedDetector(), {}),
}


@functools.cache
def fitted(case):
    """Return the model, and the arguments that verify it."""
    model, keywords = CASES[case]
    targets = {CertifiedClassifier: y, CertifiedRegressor: TARGETS}.get(type(model))
    unlabeled = {"X_unlabeled": blobs(seed=1)[0]} if case == "disagreement" else {}
    return model.fit(X, targets, **keywords, **unlabeled), {"X": X, "y": targets, **keywords}


@pytest.mark.parametrize("case", CASES)
def test_an_honest_certificate_is_confirmed_without_training(case, tmp_path, monkeypatch):
    model, arguments = fitted(case)
    if case != "frozen":
        save(model, tmp_path / "model")
        model = load(tmp_path / "model")
    monkeypatch.setattr(_core, "solve_planes", None)
    result = verify(model, **arguments)
    assert result.confirmed[0] == "the data are those that were certified"
    assert result.confirmed[-1] == "the counts give the bounds"
    assert "the stored seed gives the split" in result.confirmed
    assert (COUNTS in result.confirmed) == (case != "disagreement")
    assert "nobody tried other seeds" in str(result)


def test_what_was_not_given_is_not_shown():
    model, arguments = fitted("time")
    result = verify(model, **arguments | {"time": None})
    assert "that the certifying rows are the latest by 'time'" in result.not_shown
    assert "the stored seed gives the split" not in result.confirmed
    rows, labels, _ = ward(400)
    rows = rows.assign(day=TIMES)
    model = CertifiedClassifier(for_tables()).fit(rows, labels, time="day", by="sex")
    result = verify(model, rows[rows.columns[::-1]], labels)
    assert "the stored seed gives the split" in result.confirmed
    assert "the counts within subgroups" in result.not_shown


def test_other_data_are_named():
    model, arguments = fitted("groups")
    moved, relabelled = X.copy(), y.copy()
    moved[7, 1] += 1e-9
    relabelled[7] ^= 1
    for changes, cause in [
        ({"X": X[2:], "y": y[2:], "groups": GROUPS[2:]}, "on 400 rows, and these are 398"),
        ({"X": moved}, "data's digest"),
        ({"y": relabelled}, "data's digest"),
        ({"X": X[::-1], "y": y[::-1]}, "data's digest"),
        ({"groups": np.roll(GROUPS, 1)}, "data's digest"),
        ({"groups": None}, "with 200 groups, and these rows have none"),
        ({"y": 1 - y}, "losses|measured"),
    ]:
        with pytest.raises(ValueError, match=cause):
            verify(model, **arguments | changes)
    model, arguments = fitted("time")
    with pytest.raises(ValueError, match="does not give the model's split"):
        verify(model, **arguments | {"time": -TIMES})


def forged(case, path, change, recompute=False):
    """Return the model with one field of its certificate changed, and perhaps bounds to match."""
    model = copy.deepcopy(fitted(case)[0])
    fields = place = model.certificate_.to_dict()
    for key in path[:-1]:
        place = place[key]
    place[path[-1]] = change(place[path[-1]])
    model.certificate_ = Certificate.from_dict(fields)
    if recompute:
        model.certificate_ = model.certificate_._with()
    return model


def less_one(count):
    return count - 1


def halved(value):
    return value / 2


@pytest.mark.parametrize(
    ("case", "path", "change", "cause"),
    [
        ("holdout", ["seed"], less_one, "seed is not the one that the data give"),
        ("given seed", ["seed"], less_one, "seed does not give the model's split"),
        ("holdout", ["n_certifying"], lambda n: 2 * n, "number of rows or groups"),
        ("holdout", ["measured", "error", 0, 0], less_one, "'measured'"),
        ("holdout", ["measured", "recall", 1, 1], lambda n: 2 * n, "'measured'"),
        ("holdout", ["n_errors"], less_one, "'n_errors'"),
        ("holdout", ["confusion", 0, 0], less_one, "'confusion'"),
        ("groups", ["losses", "error", 0, "losses", 1], halved, "losses for its 'error' bound"),
        ("min_recall", ["goal", "n_missable"], less_one, "do not prove the rate"),
        ("min_precision", ["goal", "required"], lambda _: 0.99, "do not prove the rate"),
        ("max_error", ["goal", "required"], lambda _: 0.01, "do not prove the rate"),
        ("interval", ["allowed_outside"], less_one, "do not prove the rate"),
        ("interval, groups", ["coverage"], lambda _: 0.95, "do not prove the rate"),
        ("pick-to-learn", ["n_compression"], less_one, "'n_compression'"),
        ("support-count", ["n_compression"], less_one, "'n_compression'"),
        ("tube", ["n_compression"], less_one, "'n_compression'"),
        ("pac-bayes", ["risk", "empirical_loss"], halved, "'risk'"),
        ("prior-pac-bayes", ["gibbs", "kl"], halved, "'gibbs'"),
    ],
)
def test_a_changed_term_is_named_though_the_bounds_follow_from_it(case, path, change, cause):
    with pytest.raises(ValueError, match=cause):
        verify(forged(case, ["details", *path], change, recompute=True), **fitted(case)[1])


@pytest.mark.parametrize(
    ("case", "path", "cause"),
    [
        ("holdout", ["risk_bound"], "risk_bound"),
        ("disagreement", ["risk_bound"], "risk_bound"),
        ("pac-bayes", ["gibbs_bound"], "gibbs_bound"),
        ("holdout", ["delta"], "delta is not the one"),
        ("holdout", ["bounds", 2, "low"], "Recall of 1"),
        ("cost", ["bounds", -1, "high"], "Mean cost"),
    ],
)
def test_a_changed_figure_is_named(case, path, cause):
    with pytest.raises(ValueError, match=cause):
        verify(forged(case, path, halved), **fitted(case)[1])


def restored(model, **changes):
    """Return it as a file with these entries changed would load."""
    other = copy.deepcopy(model)
    other._set_state(model._get_state() | changes)
    return other


def test_another_model_or_another_split_is_named():
    model = fitted("holdout")[0]
    better = restored(model, estimator_=SVC(gamma=5).fit(X, y))
    with pytest.raises(ValueError, match="model's digest is not the one in its certificate"):
        verify(better, X, y)
    record = dataclasses.replace(model.certificate_.record, model_digest=better._certified_digest)
    better = restored(better, certificate=dataclasses.replace(model.certificate_, record=record))
    with pytest.raises(ValueError, match="learnt from rows that its certificate counts as unseen"):
        verify(better, X, y)
    with pytest.raises(ValueError, match="seed does not give the model's split"):
        verify(restored(model, prior_indices=certifying_rows(model)), X, y)


@pytest.mark.parametrize("name", ["format_2/certified_holdout", "format_2/certified_pac_bayes"])
def test_an_older_file_is_confirmed_but_for_its_digests(name):
    given, labels, *_ = ROWS[RECORDS[name]["rows"]]
    result = verify(load(FOLDER / f"{name}.model"), given, labels)
    assert COUNTS in result.confirmed
    assert sum("no digest" in text for text in result.not_shown) == 2
