"""Ways round a certificate, each of which is refused or is stated in it."""

import pickle

import numpy as np
import pandas as pd
import pytest
from certificates.samples import METHODS, Cells, blobs
from scipy import sparse
from sklearn import svm
from sklearn.base import clone
from sklearn.calibration import CalibratedClassifierCV
from sklearn.compose import make_column_transformer
from sklearn.decomposition import PCA
from sklearn.ensemble import VotingClassifier
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LogisticRegression, RidgeClassifier
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import FunctionTransformer, StandardScaler, scale

from pytsvm import SVC, Certificate, CertifiedClassifier, TwinSVC, certify, load, save
from pytsvm.certificates._split import is_sorted_by

X, y = blobs(300, gap=1.5)
NEW = blobs(300, seed=1, gap=1.5)
KERNEL_MODELS = [SVC(), svm.SVC(), TwinSVC(), make_pipeline(StandardScaler(), svm.SVC())]


@pytest.mark.parametrize("model", KERNEL_MODELS, ids=str)
def test_training_rows_are_known_by_their_content(model):
    weights = {} if isinstance(model, Pipeline) else {"sample_weight": np.arange(300) > 0}
    model.fit(X, y, **weights)
    mixed = np.r_[NEW[0], X[:150]], np.r_[NEW[1], y[:150]]
    for rows in [(X, y), (X[::-1], y[::-1]), (X[100:], y[100:]), mixed]:
        with pytest.raises(ValueError, match="rows that it was given"):
            certify(model, *rows, "holdout")
    assert certify(model, *NEW, "holdout").risk_bound < 0.3


def test_a_few_sparse_support_vectors_are_known():
    rows, labels = blobs(300, gap=9)
    model = svm.SVC(kernel="linear").fit(sparse.csr_matrix(rows), labels)
    assert len(model.support_) < 6
    with pytest.raises(ValueError, match="rows that it was given"):
        certify(model, sparse.csr_matrix(rows[::-1]), labels[::-1], "holdout")


@pytest.mark.parametrize("step", [0.1, 0.3, 0.6, 1.5, 4])
@pytest.mark.parametrize("model", KERNEL_MODELS[::2], ids=str)
def test_rows_that_repeat_by_chance_are_new(model, step):
    model.fit(np.round(X / step), y)
    for n_rows in (20, 300):
        assert certify(model, np.round(NEW[0][:n_rows] / step), NEW[1][:n_rows], "holdout")


def test_a_model_that_depends_on_its_batch_is_refused_wherever_the_step_is():
    words = pd.DataFrame({"word": np.where(y == y[0], "yes", "no"), "x": X[:, 0]})
    for codes in (lambda c: c.factorize()[0], lambda c: c.astype("category").cat.codes):
        step = FunctionTransformer(lambda rows, codes=codes: rows.assign(word=codes(rows["word"])))
        with pytest.raises(ValueError, match="differently in different batches"):
            CertifiedClassifier(make_pipeline(step, SVC())).fit(words, y)
    scaled = make_pipeline(FunctionTransformer(scale), SVC())
    with pytest.raises(ValueError, match="differently in different batches"):
        CertifiedClassifier(GridSearchCV(scaled, {"svc__C": [1, 3]})).fit(X, y)
    with pytest.raises(ValueError, match="differently in different batches"):
        certify(scaled.fit(X, y), *NEW, "holdout")
    assert certify(make_pipeline(FunctionTransformer(np.tanh), SVC()).fit(X, y), *NEW, "holdout")


@pytest.mark.parametrize("to_sparse", [False, True])
@pytest.mark.parametrize("step", [scale, lambda column: 1e4 + scale(column)])
def test_a_large_column_hides_no_step_that_learns_from_its_batch(step, to_sparse):
    rows = np.c_[X, 1e5 * np.exp(X[:, 0])]
    steps = [make_column_transformer((FunctionTransformer(step), [0]), remainder="passthrough")]
    steps += [FunctionTransformer(sparse.csr_matrix)] * to_sparse
    with pytest.raises(ValueError, match="differently in different batches"):
        CertifiedClassifier(make_pipeline(*steps, SVC())).fit(rows, y)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_rounding_in_an_empty_component_is_no_dependence_on_the_batch(dtype):
    rows = np.c_[X, X @ [1, 2, 3], np.full(300, 0.1)].astype(dtype)
    assert CertifiedClassifier(make_pipeline(PCA(), SVC()), method="holdout").fit(rows, y)


@pytest.mark.parametrize("method", METHODS)
def test_a_given_seed_is_a_proviso_where_the_rows_are_sorted(method):
    order, model = np.argsort(y), CertifiedClassifier(SVC(), method=method, random_state=7)
    certificate = model.fit(X, y, X_unlabeled=NEW[0]).certificate_
    assert "sorted" not in certificate.sentence
    assert any("confidence is over the draw" in text for text in certificate.assumptions)
    sentence = model.fit(X[order], y[order], X_unlabeled=NEW[0]).certificate_.sentence
    assert "the seed was chosen at random, since the rows are sorted by class" in sentence


@pytest.mark.filterwarnings("ignore:.*predicts one class")
def test_a_seed_that_nobody_chose_is_recorded_and_needs_no_proviso():
    for random_state, origin in [(None, "random"), ("auto", "data")]:
        model = CertifiedClassifier(Cells(), method="holdout", random_state=random_state)
        certificate = model.fit(abs(X), np.sort(y)).certificate_
        assert (certificate.record.seed_origin, certificate.record.sorted) == (origin, True)
        assert "seed" not in certificate.sentence
        again = clone(model).set_params(random_state=certificate.record.seed)
        assert np.array_equal(again.fit(abs(X), np.sort(y)).prior_indices_, model.prior_indices_)


def test_sorted_labels_are_told_from_shuffled_ones():
    rng = np.random.default_rng(0)
    for sizes in [(15, 15), (995, 5), (50, 50, 50), (400, 3, 100)]:
        labels = np.repeat(range(len(sizes)), sizes)
        assert is_sorted_by(labels, True)
        assert is_sorted_by(np.tile(labels, 2), True)
        assert not any(is_sorted_by(rng.permutation(labels), True) for _ in range(200))


def test_a_frozen_model_inside_another_is_a_proviso_of_the_sentence():
    frozen = FrozenEstimator(LogisticRegression().fit(*NEW))
    for estimator in [
        CalibratedClassifierCV(frozen),
        VotingClassifier([("old", frozen), ("new", RidgeClassifier())]),
        GridSearchCV(Pipeline([("model", SVC())]), {"model": [frozen]}, cv=2),
    ]:
        sentence = CertifiedClassifier(estimator, method="holdout").fit(X, y).certificate_.sentence
        assert "frozen parts were not fitted on any given row" in sentence
    for size in (1, 2):
        model = CertifiedClassifier(CalibratedClassifierCV(frozen))
        model.fit(X, y, groups=np.arange(len(y)) // size)
        assert "not fitted on any row of the given groups" in model.certificate_.sentence


def test_a_model_with_probabilities_does_not_learn_from_picked_rows():
    calibrated = make_pipeline(StandardScaler(), CalibratedClassifierCV(RidgeClassifier(), cv=2))
    for estimator in (calibrated, LogisticRegression()):
        certificate = CertifiedClassifier(estimator).fit(X[:80], y[:80]).certificate_
        assert certificate.method == "holdout"
        assert "probab" not in certificate.sentence
    with pytest.raises(ValueError, match=r"skews probabilities.*holdout"):
        CertifiedClassifier(calibrated, method="pick-to-learn").fit(X, y)
    other = CertifiedClassifier(LogisticRegression(), method="pick-to-learn").fit(X[:80], y[:80])
    assert any("For probabilities" in text for text in other.certificate_.assumptions)


def test_what_the_caller_knows_is_kept_in_the_certificate(tmp_path):
    model = CertifiedClassifier(SVC()).fit(X, y, groups=np.arange(300) // 2)
    before = model.certificate_
    model.certificate_ = before.annotated(
        target="outcome",
        group="patient",
        provisos=["rows without a label are no part of the source"],
        assumptions=["The column 'mrn' is a category."],
    )
    save(model, tmp_path / "model")
    for certificate in [
        load(tmp_path / "model").certificate_,
        pickle.loads(pickle.dumps(model)).certificate_,
        Certificate.from_dict(model.certificate_.to_dict()),
    ]:
        for text in [
            "'outcome'",
            "by 'patient'",
            "and that rows without a label",
        ]:
            assert text in certificate.sentence
            assert text not in before.sentence
        assert certificate.assumptions == (*before.assumptions, "The column 'mrn' is a category.")
        assert certificate.bounds == before.bounds
