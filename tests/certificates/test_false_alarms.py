import copy
import json

import numpy as np
import pytest
from certificates import reference
from scipy import sparse
from sklearn import svm
from sklearn.covariance import EllipticEnvelope
from sklearn.neighbors import LocalOutlierFactor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from pytsvm import SVC, Certificate, OneClassSVM, certify

COUNT = "support-count"
KINDS = [OneClassSVM, svm.OneClassSVM]
X, NEW = np.random.RandomState(0).randn(2, 200, 2)


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("form", [np.asarray, sparse.csr_matrix])
def test_the_support_count_is_the_rows_on_or_outside_the_boundary(kind, form):
    model = kind(nu=0.1, gamma=0.5).fit(form(X))
    certificate = certify(model, form(X), method=COUNT, n_candidates=3)
    count, (bound,) = certificate.details["n_compression"], certificate.bounds
    assert 20 <= len(model.support_) <= count == np.sum(model.decision_function(form(X)) <= 1e-3)
    assert certificate.risk_bound == pytest.approx(reference.compression(count, 200, 0.01 / 3))
    assert (bound.name, bound.high, bound.observed) == ("false-alarm", certificate.risk_bound, None)
    assert certificate.training_error == np.mean(model.predict(form(X)) == -1)
    assert "this OneClassSVM flags at most" in certificate.sentence
    assert "two that were seen" not in str(certificate)
    assert Certificate.from_dict(json.loads(json.dumps(certificate.to_dict()))) == certificate


def test_a_gamma_from_the_rows_is_paid_for():
    certificate = certify(OneClassSVM(nu=0.1).fit(X), X, method=COUNT, n_candidates=1)
    assert certificate.details["n_choices"] == 2**63


def test_a_boundary_between_two_rows_counts_the_row_that_places_it():
    rows = np.array([[1.0], [2.0], [4.0], [8.0], [9.0], [10.0]])
    model = OneClassSVM(kernel="linear", nu=2 / 6).fit(rows)
    details = certify(model, rows, method=COUNT, n_candidates=1).details
    assert model.predict([[2.9], [3.1]]).tolist() == [-1, 1]
    assert (details["n_support"], details["n_pins"]) == (2, 2)


@pytest.mark.parametrize(
    "detector",
    [
        make_pipeline(StandardScaler(), OneClassSVM(nu=0.1)),
        EllipticEnvelope(random_state=0),
        LocalOutlierFactor(novelty=True, contamination=0.1),
    ],
)
def test_a_hold_out_counts_the_alarms_of_any_detector(detector):
    is_flagged = detector.fit(X).predict(NEW) == -1
    bound = certify(detector, NEW, method="holdout", n_candidates=2).bound("false-alarm")
    assert bound.high == pytest.approx(reference.binomial(is_flagged.sum(), 200, 0.005))
    assert bound.low == pytest.approx(1 - reference.binomial(np.sum(~is_flagged), 200, 0.005))
    assert bound.observed == is_flagged.mean() > 0

    groups = np.minimum(np.arange(200) // 2, 80)
    losses = [is_flagged[groups == group].mean() for group in range(81)]
    certificate = certify(detector, NEW, method="holdout", groups=groups)
    assert certificate.risk_bound == pytest.approx(reference.betting(losses, 0.01))
    assert certificate.details["measured"] == {"false-alarm": [[pytest.approx(sum(losses)), 81]]}
    assert "each group counting once" in certificate.sentence


def test_with_labels_a_detector_is_still_tested_as_a_classifier():
    model, y = OneClassSVM(nu=0.1).fit(X), np.resize([1, 1, -1], 200)
    bound = certify(model, NEW, y, "holdout").bounds[0]
    assert (bound.name, bound.observed) == ("error", np.mean(model.predict(NEW) != y))


@pytest.mark.parametrize("kind", KINDS)
def test_what_has_no_proof_is_refused(kind):
    model = kind(nu=0.1, gamma=0.5).fit(X)

    def refit(**options):
        weights = options.pop("sample_weight", None)
        return kind(nu=0.1, gamma=0.5, **options).fit(X, sample_weight=weights)

    def changed(**options):
        return copy.deepcopy(model).set_params(**options)

    moved = X.copy()
    moved[np.argmax(model.decision_function(X))] = 9
    cases = [
        (model, X, {"method": "pac-bayes"}, "no proof for false alarms.*'support-count'"),
        (model, X, {"n_candidates": None}, "needs n_candidates"),
        (model, X, {"y": np.ones(200)}, "leave y out"),
        (model, X, {"groups": np.arange(200) // 2}, "no proof for groups"),
        (model, NEW, {}, "not the model's training rows"),
        (model, X[::-1], {}, "not the model's training rows"),
        (model, moved, {}, "not the optimum"),
        (model, X[::-1], {"method": "holdout"}, "rows that the model has not seen"),
        (model, X[:0], {"method": "holdout"}, "no rows"),
        (refit(sample_weight=np.full(200, 0.5)), X, {}, "row weights"),
        (refit(sample_weight=np.resize([0.5, 1.5], 200)), X, {}, "row weights"),
        (refit(kernel="sigmoid"), X, {}, "positive semi-definite"),
        (changed(nu=0.2), X, {}, "nu was changed"),
        (changed(gamma=1.0), X, {}, "kernel parameters were changed"),
        (make_pipeline(StandardScaler(), kind()).fit(X), X, {}, "Pipeline's transformers"),
        (LocalOutlierFactor(novelty=True).fit(X), X, {}, "needs a OneClassSVM.*'holdout'"),
        (SVC().fit(X, X[:, 0] > 0), NEW, {"method": "holdout"}, "requires y"),
    ]
    for fitted, rows, options, message in cases:
        with pytest.raises(ValueError, match=message):
            certify(fitted, rows, **{"method": COUNT, "n_candidates": 1, **options})
