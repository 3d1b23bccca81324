import numpy as np
import pytest
from certificates.samples import blobs, certifying_rows
from scipy import sparse
from sklearn import svm
from sklearn.base import clone
from sklearn.exceptions import ConvergenceWarning

from pytsvm import SVC, CertifiedClassifier, certify

KINDS = [SVC, svm.SVC]


def count(model, X, y, n_candidates=1):
    return certify(model, X, y, "support-count", n_candidates=n_candidates)


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("container", [np.asarray, sparse.csr_matrix])
def test_the_counted_rows_decide_the_model(kind, container):
    X, y = blobs()
    X = container(X)
    model = kind(gamma=0.3, tol=1e-6, class_weight={0: 2, 1: 0.5}).fit(X, y)
    counted = (2 * y - 1) * model.decision_function(X) <= 1 + 1e-6
    counted[model.support_] = True
    details = count(model, X, y).details
    assert (details["n_compression"], details["n_pins"]) == (counted.sum(), 0)
    assert counted.sum() < 100
    smaller = clone(model).fit(X[counted], y[counted])
    np.testing.assert_allclose(smaller.decision_function(X), model.decision_function(X), atol=1e-4)


@pytest.mark.parametrize("kind", KINDS)
def test_two_more_rows_pin_the_intercept_when_no_multiplier_is_free(kind):
    X, y = np.array([[-0.1], [0.1], [-5.5], [7.0], [-20.0], [20.0]]), np.array([0, 1] * 3)
    model = kind(kernel="linear", C=1.0).fit(X, y)
    details = count(model, X, y).details
    assert (details["n_support"], details["n_pins"], details["n_compression"]) == (2, 2, 4)
    with_pins, without = (clone(model).fit(X[:n], y[:n]).intercept_[0] for n in (4, 2))
    assert with_pins == pytest.approx(model.intercept_[0], abs=1e-6)
    assert abs(without - model.intercept_[0]) > 0.1


def test_copies_of_a_support_vector_count():
    X, y = np.array([[-1.0], [1.0]] * 5 + [[-3.0], [3.0]]), np.array([0, 1] * 6)
    assert count(SVC(kernel="linear", C=100).fit(X, y), X, y).details["n_support"] == 10


def test_a_hard_margin_has_free_multipliers():
    X, y = blobs(gap=8)
    model = SVC(kernel="linear", C=np.inf).fit(X, y)
    details = count(model, X, y).details
    assert (details["n_support"], details["n_pins"]) == (len(model.support_), 0)


def test_prior_rows_are_not_counted():
    X, y = blobs()
    model = CertifiedClassifier(SVC(), method="support-count", prior_fraction=0.5).fit(X, y)
    counted = (2 * y - 1) * model.decision_function(X) <= 1.001
    assert model.certificate_.details["n_support"] == counted[certifying_rows(model)].sum()


def test_a_candidate_that_did_not_converge_has_no_bound():
    with pytest.warns(ConvergenceWarning):
        model = CertifiedClassifier(
            SVC(), method="support-count", param_grid={"max_iter": [2, -1]}
        ).fit(*blobs())
    assert model.search_results_[0]["risk_bound"] == 1
    assert model.best_params_ == {"max_iter": -1}


@pytest.mark.parametrize("kind", KINDS)
def test_gamma_from_the_rows_is_paid_for(kind):
    X, y = blobs()
    assert count(kind().fit(X, y), X, y, 3).details["n_choices"] == 3 * 2**63
    assert count(kind(gamma=0.3).fit(X, y), X, y, 3).details["n_choices"] == 3


@pytest.mark.parametrize("kind", KINDS)
def test_refusals(kind):
    X, y = blobs()
    model = kind(gamma=0.3).fit(X, y)
    spare = np.setdiff1d(np.arange(len(y)), model.support_)[-1]
    relabelled = y.copy()
    relabelled[spare] ^= 1
    with pytest.warns(ConvergenceWarning):
        unfinished = kind(gamma=0.3, max_iter=2).fit(X, y)
    balanced = kind(gamma=0.3, class_weight="balanced").fit(X, y)
    cases = [
        ((model, X, y, None), "n_candidates"),
        ((unfinished, X, y), "converge"),
        ((kind(gamma=0.3, class_weight="balanced").fit(X, y), X, y), "balanced"),
        ((balanced.set_params(class_weight=None), X, y), "changed after"),
        ((clone(model).fit(X, y, sample_weight=np.full(len(y), 2.0)), X, y), "row weights"),
        ((clone(model).fit(X, y, sample_weight=np.linspace(0.1, 1, len(y))), X, y), "row weights"),
        ((model, *blobs(seed=1)), "training rows"),
        ((model, X[:-1], y[:-1]), "training rows"),
        ((model, X, relabelled), "training rows or labels"),
    ]
    for arguments, cause in cases:
        with pytest.raises(ValueError, match=f"{cause}.*pac-bayes"):
            count(*arguments)


def test_a_solver_that_wrongly_reports_convergence_gets_no_bound():
    X, y = blobs()
    X += 1000  # scikit-learn's single-precision kernel loses the differences between the rows
    with pytest.warns(ConvergenceWarning, match="optimality conditions"):
        model = CertifiedClassifier(svm.SVC(kernel="linear"), method="support-count").fit(X, y)
    assert model.estimator_.fit_status_ == 0
    assert model.certificate_.risk_bound == 1


def test_copies_count_where_the_solver_misses_its_tolerance():
    X, y = blobs(100)
    X, y = np.tile(X, (3, 1)), np.tile(y, 3)
    model = svm.SVC(gamma=0.3, C=100, tol=1e-12).fit(X, y)
    certificate = certify(model, X, y, "support-count", n_candidates=1, allow_copies=True)
    assert certificate.details["n_support"] >= 3 * len(set(model.support_ % 100))
