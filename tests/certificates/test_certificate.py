import dataclasses

import numpy as np
import pytest
from certificates import reference
from certificates.samples import FOR_ANY_CLASSIFIER, METHODS, blobs, check_recomputes
from sklearn.linear_model import RidgeClassifier

from pytsvm import SVC, SVR, AutoSVC, Certificate, CertifiedClassifier, TwinSVC, certify
from pytsvm.certificates import best_of, why_not
from pytsvm.certificates._figures import confidence, percent_up


@pytest.fixture(scope="module")
def certificates():
    X, y = blobs(300)
    models = [CertifiedClassifier(SVC(), method=method, param_grid="auto") for method in METHODS]
    return [model.fit(X, y, X_unlabeled=blobs(500, seed=1)[0]).certificate_ for model in models]


@pytest.mark.filterwarnings("ignore:.*(predicts one class|collapsed)")
@pytest.mark.parametrize("seed", range(48))
def test_every_bound_can_be_recomputed_from_its_details(seed):
    rng, method = np.random.default_rng(seed), METHODS[seed % 6]
    X, y = blobs(rng.choice([4, 9, 40, 150]), seed, gap=rng.uniform(1, 6))
    y[:2] = 0, 1
    kind = SVC if method == "support-count" or rng.random() < 0.5 else TwinSVC
    model = CertifiedClassifier(
        kind(kernel=str(rng.choice(["rbf", "linear", "poly"]))),
        method=method,
        delta=10 ** rng.uniform(-4, -0.3),
        param_grid={"coef0": [0.0, 1.0]} if rng.random() < 0.5 else None,
        prior=str(rng.choice(["elongated", "spherical"])),
        random_state=seed,
    ).fit(X, y, X_unlabeled=X[::2] + 0.1)
    check_recomputes(model.certificate_)
    assert model.certificate_.details["seed"] == seed
    assert model.certificate_.training_error == np.mean(model.predict(X) != y)


@pytest.mark.parametrize("method", ["pac-bayes", "support-count", "holdout"])
def test_the_bounds_of_certify_can_be_recomputed(method):
    X, y = blobs(400)
    rows = blobs(seed=1) if method == "holdout" else (X, y)
    check_recomputes(certify(SVC().fit(X, y), *rows, method, n_candidates=3))


def test_best_of_shares_delta(certificates):
    best = best_of(certificates)
    check_recomputes(best)
    shared = [
        reference.bounds(each.method, {**each.details, "delta": 0.01 / 6})[0]
        for each in certificates
    ]
    assert best.risk_bound == pytest.approx(min(shared))
    assert best.risk_bound > min(each.risk_bound for each in certificates)
    assert (best.delta, best.details["compared_index"]) == (0.01, np.argmin(shared))
    assert "best of 6" in best.sentence
    assert best_of([best, best]).details["n_compared"] == 12
    assert all(each.details["n_compared"] == 1 for each in certificates)


def test_best_of_by_the_gibbs_bound(certificates):
    best = best_of(certificates, by="gibbs")
    check_recomputes(best)
    assert best.gibbs_bound > min(each.gibbs_bound for each in certificates[:2])


def test_best_of_refuses(certificates):
    other = dataclasses.replace(certificates[0], delta=0.05)
    for arguments, cause in [
        (([],), "at least one"),
        (([certificates[0], other],), "same delta"),
        ((certificates[2:], "gibbs"), "Gibbs"),
        ((certificates, "luck"), "'risk' or 'gibbs'"),
    ]:
        with pytest.raises(ValueError, match=cause):
            best_of(*arguments)


def test_why_not_names_the_methods_that_apply():
    def applicable(estimator, n_classes):
        return [method for method in METHODS if why_not(method, estimator, n_classes) is None]

    assert applicable(SVC(), 2) == applicable(AutoSVC(), 2) == METHODS
    assert applicable(TwinSVC(), 2) == METHODS[:2] + FOR_ANY_CLASSIFIER
    for estimator, n_classes in [(SVC(), 3), (SVC(kernel="sigmoid"), 2), (RidgeClassifier(), 2)]:
        assert applicable(estimator, n_classes) == FOR_ANY_CLASSIFIER
    assert applicable(SVR(), 0) == ["support-count", "holdout"]
    assert "skews probabilities" in why_not("pick-to-learn", SVC(probability=True), 2)


def test_a_certificate_explains_itself(certificates):
    for certificate in certificates:
        assert "i.i.d." in certificate.assumptions[0]
        text, page = " ".join(str(certificate).split()), certificate._repr_html_()
        for part in [certificate.sentence, *certificate.assumptions, *certificate.details]:
            assert part in text
        for part in ["99% confidence", "SVC", percent_up(certificate.risk_bound)]:
            assert part in certificate.sentence
            assert part in page
        assert ("Gibbs bound" in text) == ("pac-bayes" in certificate.method)
        assert len(text) < 3000
        with pytest.raises(dataclasses.FrozenInstanceError):
            certificate.risk_bound = 0


def test_the_notebook_view_escapes_text(certificates):
    marked = dataclasses.replace(certificates[0], assumptions=("<b>",))
    assert "&lt;b&gt;" in marked._repr_html_()


def test_a_useless_bound_and_a_constant_model_are_marked(certificates):
    assert "commonest" not in certificates[4].sentence
    X, _ = blobs()
    y = np.arange(200) % 10 == 0
    with pytest.warns(UserWarning, match="predicts one class"):
        certificate = CertifiedClassifier(SVC(C=1e-3), method="holdout").fit(X, y).certificate_
    assert "no better than always predicting the commonest class" in certificate.sentence
    assert "10.0%" in certificate.sentence
    for view in (str, repr, Certificate._repr_html_):
        assert "predicts one class" in " ".join(view(certificate).split())


def test_printed_figures_are_rounded_to_the_safe_side():
    assert [percent_up(p) for p in (0.12301, 0.123, 1.0, 0.0000101)] == [
        "12.4%",
        "12.3%",
        "100.0%",
        "0.002%",
    ]
    assert [confidence(d) for d in (0.1, 0.0005, 1e-30)] == ["90%", "99.95%", "1 - 1e-30"]


@pytest.mark.parametrize(
    "change", [{"risk_bound": "low"}, {"risk_bound": 2}, {"details": {}}, {"details": 3}]
)
def test_from_dict_refuses_other_things(certificates, change):
    with pytest.raises(ValueError, match="not a certificate"):
        Certificate.from_dict(certificates[0].to_dict() | change)


def test_the_sentence_names_the_conditions_of_its_method(certificates):
    (X, y), by_method = blobs(), dict(zip(METHODS, certificates, strict=True))
    model = SVC().fit(X, y)
    for certificate, condition in [
        (by_method["disagreement"], "500 unlabelled"),
        (by_method["support-count"], "exact optimum"),
        (certify(model, *blobs(seed=1), "holdout"), "neither fitted nor tuned"),
        (certify(model, X, y), "paid for"),
    ]:
        assert condition in certificate.sentence
        assert condition not in by_method["holdout"].sentence


def test_parameters_that_come_from_the_rows_break_a_stated_assumption(certificates):
    for certificate in [*certificates, best_of(certificates)]:
        assert any("candidates was computed" in text for text in certificate.assumptions)
