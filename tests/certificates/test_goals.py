import pickle
import pickletools
import sys

import numpy as np
import pandas as pd
import pytest
from certificates import reference
from certificates.samples import METHODS, Cells, blobs, certifying_rows, check_recomputes, rates
from sklearn.base import clone
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.linear_model import LogisticRegression, RidgeClassifier
from sklearn.metrics import balanced_accuracy_score, confusion_matrix, roc_auc_score
from sklearn.model_selection import cross_val_score
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from pytsvm import (
    SVC,
    AutoSVC,
    Certificate,
    CertifiedClassifier,
    LeastSquaresTwinSVC,
    TwinSVC,
    certify,
    load,
    save,
)
from pytsvm.certificates import best_of, stratified_folds, tuning_scorer
from pytsvm.certificates._risks import Predictions
from pytsvm.certificates.goals import MaxError

GOALS = [
    {"method": "holdout"},
    {"cost": "balanced"},
    {"cost": {"sick": 4}},
    {"min_recall": {"sick": 0.7}},
    {"min_recall": {"well": 0.8}},
    {"min_precision": {"sick": 0.55}},
    {"max_error": 0.12},
]
each_goal = pytest.mark.parametrize("goal", GOALS, ids=str)


def patients(n=800, seed=0, share=0.25, gap=2.2):
    """Rows in groups of unequal size, most of whose rows share a class."""
    rng = np.random.default_rng(seed)
    groups = rng.integers(n // 2, size=n)
    is_sick = (rng.random(n) < share)[groups] ^ (rng.random(n) < 0.01)
    X = rng.normal(size=(n, 2)) + gap * is_sick[:, None] * [1, 0]
    return X, np.where(is_sick, "sick", "well"), groups


X, y, GROUPS = patients()


@each_goal
@pytest.mark.parametrize("groups", [None, GROUPS], ids=["rows", "groups"])
def test_bounds_follow_from_details_and_details_from_predictions(goal, groups):
    model = CertifiedClassifier(RidgeClassifier(), delta=0.05, random_state=0, **goal)
    model.fit(X, y, groups=groups)
    certificate, rows = model.certificate_, certifying_rows(model)
    check_recomputes(certificate)
    check_recomputes(best_of([certificate, certificate]))
    predicted, accepted = model.predict(X[rows]), model.accepts(X[rows])
    seen = rates(y[rows], predicted, accepted, None if groups is None else groups[rows], model.cost)
    for bound in certificate.bounds:
        assert bound.observed == pytest.approx(seen[bound.name, bound.label])
    assert certificate.details["confusion"] == confusion_matrix(y[rows], predicted).tolist()
    assert certificate.method == "holdout"
    assert accepted.all() == ("max_error" not in goal)
    for each in (model, model.estimator_):
        assert np.array_equal(model.classes_[1 * (each.decision_function(X[rows]) > 0)], predicted)
    # The balanced error is the recalls' mean, and takes no share of its own.
    claimed = [bound for bound in certificate.claimed if bound.name != "balanced-error"]
    assert sum(bound.delta for bound in claimed) == pytest.approx(0.05)
    assert ("misclassifies" in certificate.sentence) == ("method" in goal or "max_error" in goal)
    is_conditional = any(bound.name not in ("error", "cost") for bound in claimed)
    wordings = [text in certificate.sentence for text in ("each group counting once", "own rates")]
    assert wordings == ([False, False] if groups is None else [not is_conditional, is_conditional])


@each_goal
def test_certifying_rows_decide_no_more_than_is_paid_for(goal):
    model = CertifiedClassifier(SVC(), param_grid={"C": [0.1, 1]}, random_state=0, **goal)
    first, changed = clone(model).fit(X, y), X.copy()
    rows = certifying_rows(first)
    if "min_recall" in goal:  # whose threshold may see the rows of its own class
        rows = rows[y[rows] != next(iter(goal["min_recall"]))]
    changed[rows] += np.random.default_rng(0).normal(scale=0.2, size=(len(rows), 2))
    second = model.fit(changed, y)
    assert second.search_results_ == first.search_results_
    before, after = (each.certificate_.details for each in (first, second))
    if "thresholds" in before.get("goal", ()):
        assert before["goal"]["thresholds"] == after["goal"]["thresholds"]
    else:
        assert np.array_equal(first.decision_function(X), second.decision_function(X))


def test_no_threshold_after_a_failure_is_kept(monkeypatch):
    # The second threshold lets in ten errors. The third dilutes them, and would pass alone.
    leads = np.repeat([3.0, 2.0, 1.0], [60, 10, 900])
    rows = Predictions(np.zeros(len(leads)), leads == 2, scores=leads)
    monkeypatch.setattr(MaxError, "listed", lambda *_: np.array([2.5, 1.5, 0.5]))
    assert reference.binomial(10, 970, 0.005) < 0.1
    assert MaxError.stated(0.1, np.arange(2)).settled(rows, rows, 0.01, 2000).min_lead == 2.5


def test_the_tests_do_not_start_among_a_few_lucky_rows():
    """The model errs on 5% at any lead, but by chance on none of the best 100 prior rows."""
    leads = np.arange(1000.0, 0, -1)
    is_wrong = np.arange(1000) % 20 == 19
    prior, certifying = (
        Predictions(np.zeros(1000), wrong, scores=leads)
        for wrong in (is_wrong & (leads <= 900), is_wrong)
    )
    assert reference.binomial(5, 100, 0.005) > 0.1
    chosen = MaxError.stated(0.1, np.arange(2)).settled(prior, certifying, 0.01, 2000)
    assert chosen.min_lead == 0


@pytest.mark.parametrize("label", ["sick", "well"])
def test_min_recall_cuts_at_the_order_statistic(label):
    model = CertifiedClassifier(SVC(), min_recall={label: 0.8}).fit(X, y)
    rows = certifying_rows(model)
    own = X[rows[y[rows] == label]]
    assert np.sum(model.predict(own) != label) == model.certificate_.details["goal"]["n_missable"]
    assert model.certificate_.bound("recall", label).low >= 0.8
    # The row at the threshold stays on its side, alone or in any batch.
    assert [model.predict(row[None])[0] for row in own] == model.predict(own).tolist()


class Unscored(Cells):
    decision_function = property()


@pytest.mark.filterwarnings("ignore:.*predicts one class")
@pytest.mark.parametrize("estimator", [Cells(), KNeighborsClassifier(3), Unscored()], ids=str)
def test_tied_scores_stay_on_the_required_side(estimator):
    coarse = np.clip(np.round(X[:, :1]), 0, 2)
    model = CertifiedClassifier(estimator, min_recall={"sick": 0.6}, param_grid=[{}, {}])
    details = model.fit(coarse, y).certificate_.details
    assert details["measured"]["recall"][0][0] < details["goal"]["n_missable"]
    check_recomputes(model.certificate_)


@pytest.mark.filterwarnings("ignore:.*predicts one class")
@pytest.mark.parametrize("goal", GOALS[1:5], ids=str)
def test_a_prior_part_of_one_class(goal, tmp_path):
    model = CertifiedClassifier(SVC(), random_state=0, **goal)
    labels = y.copy()
    labels[model.fit(X, y).prior_indices_] = "well"
    certificate = model.fit(X, labels).certificate_
    check_recomputes(certificate)
    assert set(model.predict(X)) == set(goal.get("min_recall", ["well"]))
    assert "predicts one class" in certificate.sentence
    assert not certificate.is_useful
    save(model, tmp_path / "model")
    assert np.array_equal(load(tmp_path / "model").predict(X), model.predict(X))


@pytest.mark.parametrize(
    ("goal", "groups", "message"),
    [
        ({"min_recall": {"sick": 0.99}}, None, r"rows of class 'sick'. Proof takes 528 such rows"),
        ({"min_recall": {"sick": 0.95}}, GROUPS, r"Proof takes 104 such groups, .* rows in all"),
        ({"max_error": 0.02}, None, r"would take [\d,]+ such rows, which is about [\d,]+ rows"),
        ({"max_error": 0.04}, GROUPS, r"would take [\d,]+ such groups"),
        ({"min_precision": {"sick": 0.999}}, None, r"no mistake would take 5,296 such rows"),
    ],
)
def test_a_requirement_that_cannot_be_proved_is_refused(goal, groups, message):
    model = CertifiedClassifier(RidgeClassifier(), **goal)
    with pytest.raises(ValueError, match=f"cannot be proved.*{message}"):
        model.fit(X, y, groups=groups)
    assert not hasattr(model, "estimator_")


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"cost": "fair"}, "'cost'"),
        ({"cost": {"sick": -1}}, "'cost'"),
        ({"cost": {}}, "'cost'"),
        ({"cost": {"ill": 2}}, "cost names 'ill', which is not a class"),
        ({"min_recall": 0.9}, "'min_recall'"),
        ({"min_recall": {"sick": 1}}, "'min_recall'"),
        ({"min_recall": {"sick": 0.5, "well": 0.5}}, "one label"),
        ({"min_precision": {1: 0.5}}, "min_precision names 1"),
        ({"max_error": 5}, "'max_error'"),
        ({"max_error": 0.1, "cost": "balanced"}, "one goal, not for cost and max_error"),
        ({"prior_fraction": "most"}, "'prior_fraction'"),
    ]
    + [({"method": name, "max_error": 0.1}, "no proof.*holdout") for name in METHODS[:4]],
)
def test_bad_goals(options, cause):
    with pytest.raises(ValueError, match=cause):
        CertifiedClassifier(SVC(), **options).fit(X, y)


@pytest.mark.parametrize(
    "goal", [{"cost": "balanced"}, {"cost": {2: 3}}, {"max_error": 0.1}], ids=str
)
def test_three_classes(goal):
    rows, labels = blobs(600, n_classes=3)
    model = CertifiedClassifier(SVC(), param_grid={"C": [0.1, 1]}, **goal).fit(rows, labels)
    check_recomputes(model.certificate_)
    ranked = np.sort(model.decision_function(rows))
    min_lead = model.certificate_.details.get("min_lead", 0)
    assert np.array_equal(model.accepts(rows), ranked[:, 2] - ranked[:, 1] >= min_lead)
    with pytest.raises(ValueError, match="min_recall needs two classes, not 3"):
        CertifiedClassifier(min_recall={0: 0.5}).fit(rows, labels)


def test_a_goal_gives_class_weights_unless_the_user_did():
    def ratio(estimator, **goal):
        model = CertifiedClassifier(estimator, random_state=0, **goal)
        weights = model.fit(X, y).estimator_.class_weight_
        return weights[0] / weights[1]

    prior = y[CertifiedClassifier(SVC(), method="holdout", random_state=0).fit(X, y).prior_indices_]
    balanced = np.sum(prior == "well") / np.sum(prior == "sick")
    assert ratio(SVC(), cost="balanced") == pytest.approx(balanced)
    assert ratio(SVC(), min_recall={"sick": 0.7}) == pytest.approx(balanced)
    assert ratio(SVC(), cost={"sick": 4}) == pytest.approx(4)
    assert ratio(SVC(class_weight={"sick": 2}), cost={"sick": 4}) == 2
    assert ratio(SVC(), max_error=0.2) == 1


@pytest.mark.parametrize(
    ("weights", "goal", "metric"),
    [
        ("balanced", {}, balanced_accuracy_score),
        (None, {"cost": "balanced"}, balanced_accuracy_score),
        (None, {"min_recall": {"sick": 0.7}}, roc_auc_score),
    ],
)
def test_tuning_minimises_the_loss_of_the_goal(weights, goal, metric):
    grid = {"gamma": [0.1, 30]}
    model = CertifiedClassifier(SVC(class_weight=weights), param_grid=grid, **goal).fit(X, y)
    rows, labels = X[model.prior_indices_], y[model.prior_indices_]
    for result in model.search_results_:
        svc = SVC(class_weight="balanced", **result["params"])
        scoring = metric.__name__.removesuffix("_score")
        scores = cross_val_score(svc, rows, labels, cv=stratified_folds(labels), scoring=scoring)
        assert result["cv_error"] == pytest.approx(1 - scores.mean(), abs=0.005)


def test_the_scorer_for_a_search_keeps_balanced_weights():
    assert tuning_scorer(SVC(), y) == "accuracy"
    model = make_pipeline(StandardScaler(), SVC(class_weight="balanced")).fit(X, y)
    expected = balanced_accuracy_score(y, model.predict(X))
    assert tuning_scorer(model, y)(model, X, y) == pytest.approx(expected)


def test_a_cost_moves_the_threshold_of_a_model_without_class_weights():
    (rows, labels, _), (new, truth, _) = (patients(3000, seed, 0.06, 1.5) for seed in (1, 2))
    plain, balanced = (
        CertifiedClassifier(KNeighborsClassifier(40), method="holdout", cost=cost).fit(rows, labels)
        for cost in (None, "balanced")
    )
    assert balanced_accuracy_score(truth, plain.predict(new)) < 0.6
    assert balanced_accuracy_score(truth, balanced.predict(new)) > 0.7
    assert "Class 'sick' is mostly missed" in plain.certificate_.sentence
    assert 'cost="balanced" or min_recall' in plain.certificate_.sentence
    assert "mostly missed" not in balanced.certificate_.sentence


@pytest.mark.filterwarnings("ignore:.*predicts one class")
@pytest.mark.parametrize("method", METHODS)
def test_every_method_cautions_of_a_missed_class(method):
    rows, labels, _ = patients(300, share=0.1, gap=0.5)
    model = CertifiedClassifier(SVC(), method=method).fit(rows, labels, X_unlabeled=rows + 0.1)
    assert "Class 'sick' is mostly missed" in model.certificate_.sentence


@pytest.mark.filterwarnings("ignore:.*predicts one class")
@pytest.mark.parametrize("goal", GOALS[1:5], ids=str)
def test_a_useless_model_is_marked_under_each_goal(goal):
    noise = np.random.default_rng(1).normal(size=X.shape)
    for rows, is_useless in [(X, False), (noise, True)]:
        certificate = CertifiedClassifier(RidgeClassifier(), **goal).fit(rows, y).certificate_
        assert ("no better than" in certificate.sentence) == is_useless


@pytest.mark.parametrize("method", ["pick-to-learn", "support-count"])
def test_the_compression_is_counted_by_class(method):
    model = CertifiedClassifier(SVC(), method=method).fit(X, y)
    rows, details = certifying_rows(model), model.certificate_.details
    if method == "support-count":
        margins = np.where(y == "well", 1, -1) * model.decision_function(X)
        counts = (margins <= 1 + details["tol"]) | np.isin(range(800), model.estimator_.support_)
    else:
        counts = np.isin(range(800), model.training_indices_) | (model.predict(X) != y)
    by_class = [counts[rows][y[rows] == label] for label in model.classes_]
    assert details["measured"]["recall"] == [[each.sum(), len(each)] for each in by_class]
    check_recomputes(model.certificate_)


def test_the_weights_of_the_compression_bound_ignore_the_certifying_rows():
    first = CertifiedClassifier(RidgeClassifier(), method="pick-to-learn", random_state=0).fit(X, y)
    changed = X.copy()
    changed[certifying_rows(first)] *= -1
    before, after = first.certificate_.details, clone(first).fit(changed, y).certificate_.details
    assert after["n_compression"] > 1.5 * before["n_compression"]
    assert [after[key] for key in ("weight_peak", "class_peaks")] == [
        before[key] for key in ("weight_peak", "class_peaks")
    ]
    even = reference.compression(before["n_compression"], 400, 0.01)
    assert first.certificate_.risk_bound < 0.98 * even


@pytest.mark.parametrize(
    ("n", "options", "n_certifying"),
    [
        (10_000, {}, 3200),
        (10_000, {"method": "holdout"}, 3200),
        (4097, {}, 2049),
        (4200, {}, 2073),
        (10_000, {"prior_fraction": None}, 5000),
        (10_000, {"cost": "balanced"}, 5000),
    ],
)
def test_a_large_sample_certifies_on_fewer_rows(n, options, n_certifying):
    rows, labels, _ = patients(n)
    model = CertifiedClassifier(Cells(), **options).fit(np.clip(rows, 0, 5), labels)
    assert model.certificate_.n_certifying == n_certifying


def test_a_missing_bound_is_explained():
    certificate = certify(SVC().fit(X, y), X, y)
    for arguments, cause in [
        (("recall", "sick"), "no 'recall' bound.*'pick-to-learn', 'holdout'"),
        (("error", "sick"), r"one of \[None\], not 'sick'"),
        (("sensitivity",), "name is one of error, recall"),
    ]:
        with pytest.raises(ValueError, match=cause):
            certificate.bound(*arguments)


class Spy(RidgeClassifier):
    """Column 0 names the group. It is asked about its own groups or about others, never both."""

    def fit(self, X, y):
        self.seen_ = set(X[:, 0])
        return super().fit(X[:, 1:], y)

    def decision_function(self, X):
        assert self.seen_ == set(X[:, 0]) or self.seen_.isdisjoint(X[:, 0])
        return super().decision_function(X[:, 1:])


def test_no_group_is_on_both_sides_of_the_split_or_of_a_fold():
    model = CertifiedClassifier(
        Spy(), cost="balanced", param_grid={"alpha": [1, 10]}, keep=[0], random_state=0
    )
    model.fit(np.c_[GROUPS, X], y, groups=pd.Series(GROUPS).map("P{:03}".format))
    prior = set(GROUPS[model.prior_indices_])
    assert len(prior) == len(set(GROUPS)) // 2
    assert model.certificate_.bound("error").n == len(set(GROUPS)) - len(prior)
    # Neither the groups' sizes nor the rows' order has a say.
    rows = np.unique(GROUPS, return_index=True)[1][::-1].repeat(2)
    model.fit(np.c_[GROUPS, X][rows], y[rows], groups=GROUPS[rows].tolist())
    assert set(GROUPS[rows][model.prior_indices_]) == prior


class Reversed(LogisticRegression):
    """The same model, with its classes listed from the last."""

    def fit(self, X, y):
        super().fit(X, y)
        self.classes_, self.coef_ = self.classes_[::-1], -self.coef_
        self.intercept_ = -self.intercept_
        return self


@each_goal
def test_the_order_of_a_models_own_classes_changes_nothing(goal):
    usual, model = (
        CertifiedClassifier(kind(), delta=0.05, **goal).fit(X, y)
        for kind in (LogisticRegression, Reversed)
    )
    assert model.certificate_.bounds == usual.certificate_.bounds
    assert np.array_equal(model.predict(X), usual.predict(X))
    assert model.predict_proba(X) == pytest.approx(usual.predict_proba(X))


def test_groups_of_one_row_are_rows():
    model = CertifiedClassifier(RidgeClassifier(), method="holdout")
    assert model.fit(X, y, groups=range(800)).certificate_ == clone(model).fit(X, y).certificate_


def test_certify_takes_groups():
    fitted = LogisticRegression().fit(*patients(seed=1)[:2])
    certificate = certify(fitted, X, y, "holdout", n_candidates=3, groups=GROUPS)
    check_recomputes(certificate)
    losses = pd.Series(fitted.predict(X) != y).groupby(GROUPS).mean()
    assert certificate.risk_bound == pytest.approx(reference.betting(losses, 0.01 / 3))
    assert "no other row of the given groups" in certificate.sentence
    alone = certify(fitted, X, y, "holdout", groups=range(len(y)))
    assert "no other row of the given groups" in alone.sentence


@pytest.mark.parametrize(
    ("groups", "method", "cause"),
    [
        (GROUPS[1:], "auto", "one group for each of 800 rows"),
        (np.where(GROUPS == 3, np.nan, GROUPS), "auto", "missing"),
        (["a", None] * 400, "auto", "missing"),
        (["a", np.nan] * 400, "auto", "missing"),
        (pd.array(["a", None] * 400, dtype="string"), "auto", "missing"),
        (np.zeros(800), "auto", "one group"),
        (GROUPS, "pick-to-learn", "no proof for groups.*holdout"),
    ],
)
def test_bad_groups(groups, method, cause):
    with pytest.raises(ValueError, match=cause):
        CertifiedClassifier(method=method).fit(X, y, groups=groups)


@pytest.mark.parametrize("goal", GOALS[2:], ids=str)
def test_a_goal_survives_saving_and_pickling(goal, tmp_path):
    pipeline = make_pipeline(StandardScaler(), TwinSVC())
    model = CertifiedClassifier(pipeline, delta=0.1, random_state=0, **goal)
    model.fit(X, y, groups=GROUPS)
    save(model, tmp_path / "whole")
    save(model.estimator_, tmp_path / "inner")
    pickled = pickle.dumps(model)
    for copy in (load(tmp_path / "whole"), pickle.loads(pickled)):
        assert copy.certificate_ == model.certificate_
        assert np.array_equal(copy.decision_function(X), model.decision_function(X))
        assert np.array_equal(copy.accepts(X), model.accepts(X))
    for copy in (load(tmp_path / "inner"), pickle.loads(pickle.dumps(model.estimator_))):
        assert np.array_equal(copy.predict(X), model.predict(X))
    opcodes = list(pickletools.genops(pickle.dumps(model, protocol=3)))
    names = {name for opcode, name, _ in opcodes if opcode.name == "GLOBAL"}
    # A method is pickled as a call of getattr.
    assert "builtins getattr" not in names
    for module, name in (name.split() for name in names if name.startswith("pytsvm")):
        assert "._" not in module
        assert name in sys.modules[module].__all__


def test_the_last_step_carries_the_threshold():
    pipeline = make_pipeline(StandardScaler(), SVC())
    model = CertifiedClassifier(pipeline, min_recall={"sick": 0.9}).fit(X, y)
    step, features = model.estimator_[-1], model.estimator_[:-1].transform(X)
    shifted = step.estimator.decision_function(features) - model.certificate_.details["threshold"]
    assert np.array_equal(step.decision_function(features), shifted)
    assert np.array_equal(step.support_, step.estimator.support_)
    assert "this SVC recognises" in model.certificate_.sentence
    with pytest.raises(AttributeError, match="without the threshold"):
        step.intercept_  # noqa: B018
    with pytest.raises(ValueError, match="belongs to one fit"):
        model.estimator_.fit(X, y)
    with pytest.raises(ValueError, match=r"does not apply.*ThresholdClassifier"):
        certify(step, features, y)


def test_a_precomputed_kernel_with_a_goal():
    model = CertifiedClassifier(
        SVC(kernel="linear", tol=1e-8), min_recall={"sick": 0.7}, random_state=0
    )
    expected = model.fit(X, y, groups=GROUPS).predict(X)
    model.set_params(estimator__kernel="precomputed").fit(X @ X.T, y, groups=GROUPS)
    assert np.array_equal(model.predict(X @ X.T), expected)


@pytest.mark.parametrize("method", ["holdout", "pick-to-learn", "pac-bayes"])
def test_a_certificate_without_the_classes_counts_has_the_bound_on_its_error(method):
    fields = CertifiedClassifier(SVC(), method=method).fit(X, y).certificate_.to_dict()
    del fields["bounds"]
    for key in ("measured", "classes", "class_sizes", "mostly_missed", "confusion"):
        fields["details"].pop(key, None)
    certificate = Certificate.from_dict(fields)
    assert [(each.name, each.high) for each in certificate.bounds] == [
        ("error", fields["risk_bound"])
    ]
    assert best_of([certificate] * 2).risk_bound > certificate.risk_bound


def test_a_dask_array_gets_the_same_bounds():
    da = pytest.importorskip("dask.array")
    chunks, new = da.from_array(X, chunks=(150, 2)), patients(seed=1)
    for goal in (GOALS[0], GOALS[3]):
        model = CertifiedClassifier(LeastSquaresTwinSVC(kernel="linear"), **goal)
        assert (
            clone(model).fit(chunks, y).certificate_.bounds == model.fit(X, y).certificate_.bounds
        )
    for groups in (None, GROUPS):
        lazy, eager = (
            certify(model.fit(*new[:2]).estimator_, rows, y, "holdout", groups=groups)
            for rows in (chunks, X)
        )
        assert lazy == eager
        assert len(lazy.bounds) == 6


def test_a_model_that_cannot_reach_the_requirement_is_told_so():
    noise = np.random.default_rng(1).normal(size=X.shape)
    with pytest.raises(ValueError, match="More rows are unlikely to help"):
        CertifiedClassifier(RidgeClassifier(), min_precision={"sick": 0.6}).fit(noise, y)
    with pytest.raises(ValueError, match="only one class"):
        CertifiedClassifier(min_recall={"sick": 0.6}).fit(X, np.full(len(X), "sick"))


@pytest.mark.parametrize("kind", ["M8[D]", "M8[ns]", "m8[s]", "S"])
@pytest.mark.parametrize("goal", [GOALS[1], GOALS[2], GOALS[3], GOALS[5]], ids=str)
def test_labels_that_are_times_or_bytes(kind, goal, tmp_path):
    sick, well = np.array([1, 2]).astype(kind)
    labels, ((name, value),) = np.where(y == "sick", sick, well), goal.items()
    own = {name: value if isinstance(value, str) else {sick: value["sick"]}}
    tuned = CertifiedClassifier(SVC(), param_grid={"gamma": [30, 0.3]})
    expected = clone(tuned).set_params(**goal).fit(X, y)
    save(tuned.set_params(**own).fit(X, labels), tmp_path / "model")
    model = load(tmp_path / "model")
    assert model.search_results_ == expected.search_results_
    assert np.array_equal(model.predict(X) == sick, expected.predict(X) == "sick")
    found = model.certificate_.bound("recall", sick)
    assert found.low == expected.certificate_.bound("recall", "sick").low


def test_a_cost_at_another_prevalence_is_compared_with_a_constant_rule_there():
    rng = np.random.default_rng(0)
    y = (rng.random(2000) < 0.4).astype(int)
    X = rng.normal(size=(2000, 2)) + 1.2 * y[:, None]
    certificate = CertifiedClassifier(SVC(), cost={1: 20}).fit(X, y).certificate_
    rare = certificate.at_prevalence({1: 0.02})
    assert rare.bound("cost").high > 20 * 0.02
    assert not rare.is_useful
    assert "always predicting 0, whose mean cost there is 0.4" in rare.sentence


def _area_under_risk_coverage(is_wrong, scores):
    """The mean, over how many of the surest rows are accepted, of their errors per given row."""
    return np.cumsum(is_wrong[np.argsort(-abs(scores))]).mean() / len(scores)


def test_under_max_error_the_table_model_is_tuned_to_rank_its_errors_last():
    X, y = blobs(600)
    model = CertifiedClassifier(max_error=0.2, random_state=0).fit(X, y)
    table, record = model.estimator_, model.certificate_.record
    left_out = table.out_of_fold_
    is_wrong = left_out.predictions != y[model.prior_indices_][left_out.rows]
    assert record.tuned_by == "area under the risk-coverage curve"
    assert record.cv_error == pytest.approx(_area_under_risk_coverage(is_wrong, left_out.scores))
    assert 0 < record.cv_error == min(each["cv_error"] for each in table.search_results_)


@pytest.mark.parametrize("model", ["svm", "twin"])
def test_under_a_required_rate_the_table_model_is_tuned_to_rank_the_classes(model):
    X, y = blobs(900)
    certified = CertifiedClassifier(AutoSVC(model), min_recall={1: 0.7}, random_state=0).fit(X, y)
    table, record = certified.estimator_, certified.certificate_.record
    left_out = table.out_of_fold_
    area = roc_auc_score(y[certified.prior_indices_][left_out.rows], left_out.scores)

    assert record.cv_error == pytest.approx(1 - area)
    assert 0 < record.cv_error == min(each["cv_error"] for each in table.search_results_)


@pytest.mark.parametrize("label", [0, 1])
def test_min_precision_weighs_a_rare_class_by_the_requirement(label):
    rng = np.random.default_rng(0)
    y = np.where(rng.random(3000) < 0.1, label, 1 - label)
    X = rng.normal(size=(3000, 2)) + 2.5 * y[:, None]
    model = CertifiedClassifier(SVC(), min_precision={label: 0.5}).fit(X, y)
    weights = model.estimator_.estimator.class_weight
    assert weights[label] == pytest.approx(2 * weights[1 - label])
    assert np.mean([weights[each] for each in y[model.prior_indices_]]) == pytest.approx(1)


@pytest.mark.parametrize("labels", [("well", "sick"), (1, 2), (2, 1)])
def test_a_cost_reaches_a_model_that_numbers_its_classes(labels):
    X, y = blobs(600)
    y, boosting = np.array(labels)[y], HistGradientBoostingClassifier(max_iter=5)
    model = CertifiedClassifier(boosting, cost={labels[1]: 4}).fit(X, y)
    weights = model.estimator_.estimator.class_weight
    dear = sorted(labels).index(labels[1])
    assert weights[dear] == pytest.approx(4 * weights[1 - dear])


def test_under_max_error_a_grid_is_searched_by_the_same_area():
    X, y = blobs(600)
    model = CertifiedClassifier(SVC(), param_grid={"C": [0.1, 100]}, max_error=0.2).fit(X, y)
    X, y = X[model.prior_indices_], y[model.prior_indices_]
    for result in model.search_results_:
        areas = []
        for train, test in stratified_folds(y):
            fitted = SVC(**result["params"]).fit(X[train], y[train])
            is_wrong = fitted.predict(X[test]) != y[test]
            areas.append(_area_under_risk_coverage(is_wrong, fitted.decision_function(X[test])))
        assert result["cv_error"] == pytest.approx(np.mean(areas), rel=0.02)
