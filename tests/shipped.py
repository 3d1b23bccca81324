"""A fitted model of every kind that can leave Python, each with rows that it has not seen."""

import functools
import warnings
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn import calibration
from sklearn.calibration import CalibratedClassifierCV
from sklearn.compose import ColumnTransformer, TransformedTargetRegressor, make_column_selector
from sklearn.decomposition import PCA
from sklearn.frozen import FrozenEstimator
from sklearn.impute import SimpleImputer
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import MinMaxScaler, OneHotEncoder, StandardScaler

import pytsvm
from pytsvm import SVC, SVR, LeastSquaresTwinSVC, NonSymmetricSVC, TwinSVC
from pytsvm.io import TableEncoder

N_NEW = 40


class Shipped(NamedTuple):
    model: Any
    rows: Any  # an array, a sparse matrix or a data frame


def blobs(labels, n_rows=60, gap=1.5):
    """Overlapping classes, and a target for regression if there are no labels."""
    random = np.random.RandomState(len(labels))
    classes = np.arange(n_rows + N_NEW) % max(len(labels), 1)
    X = random.normal(size=(len(classes), 3)) + gap * np.c_[np.cos(2 * classes), classes, -classes]
    if len(labels) == 0:
        return X, np.sin(X[:, 0]) + X[:, 1] + 0.2 * random.normal(size=len(X))
    return X, np.asarray(labels)[classes]


def with_gaps(rows, gap=np.nan):
    X, y = rows[0].copy(), rows[1]
    X[::5, 0] = X[3::7, 2] = gap
    return np.c_[X, np.full(len(X), gap)], y


def thinned(rows, width=3):
    """Sparse rows, which hold their class in the first columns and noise in the others."""
    X, y = rows
    noise = sparse.random(len(X), width - 3, density=0.004, random_state=0)
    return sparse.hstack([sparse.csr_matrix(X * (abs(X) > 0.6)), noise], "csr"), y


def table(rows):
    X, y = rows
    homes = np.array(["own", "rent", "Zürich", "1", None], dtype=object)
    home = homes[np.digitize(X[:, 1], [-0.5, 0.3, 1, 2])]
    home[-6:] = [" OWN", "ZU\u0308RICH", "+1.0", "boat", "'rent'", ""]
    since = pd.Timestamp("1969-12-01") + pd.to_timedelta((5000 * X[:, 2]).round(), unit="h")
    frame = pd.DataFrame({"home": home, "income": 1e4 * X[:, 0], "since": since})
    frame["größe"] = np.where(X[:, 0] > 0, "S", "XL")
    frame.loc[::6, "income"] = frame.loc[1::9, "since"] = None
    return frame, y


def with_counter(rows):
    """A certified model leaves out a column that counts the rows."""
    return rows[0].assign(row=np.arange(len(rows[1]))), rows[1]


def with_rare_class(rows):
    """The first class has one row, which the certified model is not trained on."""
    X, y = rows[0], rows[1].copy()
    given = np.arange(len(y) - N_NEW)
    # The split looks at the number of rows alone.
    y[np.setdiff1d(given, certified(SVC()).fit(X[given], given % 2).training_indices_)[0]] = -1
    return X, y


def certified(estimator, method="holdout", **options):
    return pytsvm.CertifiedClassifier(
        estimator, method=method, param_grid=None, random_state=0, **options
    )


def scaled(estimator):
    return make_pipeline(StandardScaler(), estimator)


def with_scaled_target(regressor, **options):
    return TransformedTargetRegressor(regressor, transformer=StandardScaler(**options))


def encoded(estimator):
    return make_pipeline(TableEncoder(), estimator)


def by_column(estimator, **options):
    """The Pipeline that people write for a table of text and numbers."""
    numbers = make_pipeline(SimpleImputer(add_indicator=True), StandardScaler())
    parts = [
        ("texts", OneHotEncoder(**options), make_column_selector("home|größe")),
        ("numbers", numbers, ["income"]),
    ]
    return make_pipeline(ColumnTransformer(parts), estimator)


def one_kind_of_gap(rows):
    return rows[0].assign(home=rows[0]["home"].replace("", None)), rows[1]


TWO, FOUR, NUMBERS = blobs(["no", "yes"]), blobs([3, 5, 7, 9]), blobs([])
MANY, MANY_OF_THREE = blobs(["no", "yes"], 240), blobs([0, 1, 2], 240)
POSITIVE = (blobs([], 240)[0], np.exp(blobs([], 240)[1] / 2))
ABSTAINING = {"max_error": 0.15, "delta": 0.2}
SINGLE = (TWO[0].astype(np.float32), TWO[1])

# Each is an estimator and its rows, of which the last N_NEW are held back.
CASES = {
    "svc": (SVC(), TWO),
    "svc_votes": (SVC(kernel="poly", coef0=1), FOUR),
    "svc_break_ties": (SVC(kernel="sigmoid", gamma=0.05, break_ties=True), FOUR),
    "svc_pairs": (SVC(kernel="linear", decision_function_shape="ovo"), FOUR),
    "svc_sparse": (SVC(), thinned(FOUR)),
    "svc_long_sparse": (SVC(gamma=0.2), thinned(TWO, 2500)),
    "svc_probabilities": (SVC(probability=True, random_state=0), TWO),
    "nu_svc": (pytsvm.NuSVC(nu=0.4, probability=True, random_state=0), FOUR),
    "non_symmetric": (NonSymmetricSVC(), FOUR),
    "twin": (TwinSVC(distance="perpendicular"), TWO),
    "twin_votes": (TwinSVC(kernel="linear"), FOUR),
    "twin_against_rest": (TwinSVC(multi_class="ovr", rank=12, random_state=0), FOUR),
    "least_squares": (LeastSquaresTwinSVC(penalty="coef"), TWO),
    "sparse_twin": (TwinSVC(epsilon=0.1), TWO),
    "gep": (pytsvm.GEPSVC(), FOUR),
    "twin_svr": (pytsvm.TwinSVR(), NUMBERS),
    "svr": (SVR(), NUMBERS),
    "svr_constant": (SVR(epsilon=100), NUMBERS),
    "nu_svr": (pytsvm.NuSVR(kernel="linear"), NUMBERS),
    "one_class": (scaled(pytsvm.OneClassSVM(nu=0.3)), TWO),
    "standard_scaler": (scaled(TwinSVC()), SINGLE),
    "sparse_scaler": (make_pipeline(StandardScaler(with_mean=False), SVC()), thinned(TWO)),
    "min_max_scaler": (make_pipeline(MinMaxScaler((-1, 2), clip=True), SVC()), TWO),
    "imputer": (make_pipeline(SimpleImputer(add_indicator=True), SVC()), with_gaps(TWO)),
    "imputer_single": (make_pipeline(SimpleImputer(), SVC()), with_gaps(SINGLE)),
    "imputer_marked": (
        make_pipeline(SimpleImputer(missing_values=-999, keep_empty_features=True), SVR()),
        with_gaps(NUMBERS, -999),
    ),
    "pca": (make_pipeline(PCA(2), SVC()), FOUR),
    "pca_whitened_single": (make_pipeline(PCA(2, whiten=True), SVC()), SINGLE),
    "nested": (
        Pipeline(
            [
                ("front", make_pipeline(SimpleImputer(strategy="constant"), "passthrough")),
                ("frozen", FrozenEstimator(MinMaxScaler().fit([[-9] * 3, [9] * 3]))),
                ("none", None),
                ("back", scaled(SVC())),
            ]
        ),
        TWO,
    ),
    "encoder": (encoded(TwinSVC()), table(FOUR)),
    "encoder_of_array": (encoded(SVR()), with_gaps(NUMBERS)),
    "encoder_of_wide_sparse": (encoded(SVC(kernel="linear")), thinned(TWO, 600)),
    "one_hot": (by_column(SVC(), handle_unknown="ignore"), one_kind_of_gap(table(FOUR))),
    "one_hot_infrequent": (
        by_column(SVR(), handle_unknown="infrequent_if_exist", max_categories=3),
        one_kind_of_gap(table(NUMBERS)),
    ),
    "one_hot_of_numbers": (
        make_pipeline(
            ColumnTransformer(
                [("codes", OneHotEncoder(drop="first"), [1])], remainder="passthrough"
            ),
            SVC(),
        ),
        (np.sign(TWO[0]) + TWO[0] * [1, 0, 1], TWO[1]),
    ),
    "laplace": (SVC(kernel="laplace"), FOUR),
    "warper": (make_pipeline(pytsvm.ColumnWarper(), SVC()), TWO),
    "cells": (pytsvm.LocalSVC(SVC(probability=True, random_state=0), FOUR[0][:6]), FOUR),
    "cells_of_twins": (pytsvm.LocalSVC(TwinSVC(multi_class="ovr"), FOUR[0][:6]), FOUR),
    "cells_of_numbers": (pytsvm.LocalSVR(SVR(kernel="linear"), NUMBERS[0][:3]), NUMBERS),
    "auto": (pytsvm.AutoSVC(probability=True), table(FOUR)),
    "auto_in_cells": (pytsvm.AutoSVC("twin", cell_rows=20), table(TWO)),
    "auto_of_logarithm": (pytsvm.AutoSVR(target="log"), table((NUMBERS[0], np.exp(NUMBERS[1])))),
    "calibrated": (CalibratedClassifierCV(encoded(SVC()), cv=2), table(TWO)),
    "calibrated_isotonic": (scaled(CalibratedClassifierCV(TwinSVC(), method="isotonic")), FOUR),
    "certified_calibrated": (
        certified(CalibratedClassifierCV(SVC(), cv=2), cost={"no": 1, "yes": 8}),
        MANY,
    ),
    "certified": (certified(encoded(TwinSVC()), "pick-to-learn"), table(MANY)),
    "certified_pac_bayes": (certified(SVC(), "pac-bayes"), MANY),
    "certified_three": (certified(scaled(SVC())), MANY_OF_THREE),
    "certified_recall": (certified(encoded(SVC()), min_recall={"yes": 0.8}), table(MANY)),
    "certified_cost": (certified(TwinSVC(), cost={"no": 1, "yes": 8}), MANY),
    "certified_abstaining": (certified(scaled(SVC()), **ABSTAINING), blobs([0, 1], 2000, 0.8)),
    "certified_abstaining_three": (
        certified(SVC(), **ABSTAINING),
        blobs([0, 1, 2], 2000, 1),
    ),
    "certified_abstaining_pairs": (
        certified(SVC(probability=True, decision_function_shape="ovo"), **ABSTAINING),
        blobs([0, 1, 2], 2000, 1),
    ),
    "scaled_target": (with_scaled_target(scaled(SVR()), with_mean=False), NUMBERS),
    "certified_regressor": (
        pytsvm.CertifiedRegressor(encoded(with_scaled_target(SVR())), coverage=0.8),
        table(blobs([], 240)),
    ),
    "certified_adaptive": (pytsvm.CertifiedRegressor(coverage=0.8), table(blobs([], 240))),
    "certified_adaptive_positive": (
        pytsvm.CertifiedRegressor(pytsvm.AutoSVR(target="identity"), coverage=0.8),
        table(POSITIVE),
    ),
    "certified_adaptive_logarithm": (
        pytsvm.CertifiedRegressor(pytsvm.AutoSVR(target="log"), coverage=0.8),
        table(POSITIVE),
    ),
    "certified_constant_about_logarithm": (
        pytsvm.CertifiedRegressor(pytsvm.AutoSVR(target="log"), coverage=0.8, interval="constant"),
        table(POSITIVE),
    ),
    "certified_auto_recall": (pytsvm.CertifiedClassifier(min_recall={"yes": 0.8}), table(MANY)),
    "certified_without_counter": (certified(encoded(SVC())), with_counter(table(MANY))),
    "certified_detector": (pytsvm.CertifiedDetector(), (MANY[0], np.ones(len(MANY[0])))),
    "certified_tube": (
        pytsvm.CertifiedRegressor(SVR(epsilon=0.6), method="support-count"),
        blobs([], 240),
    ),
    "certified_unseen_class": (certified(SVC()), with_rare_class(MANY_OF_THREE)),
    "certified_unseen_third": (certified(SVC()), with_rare_class(blobs([0, 1], 60))),
    "certified_constant": (certified(scaled(SVC())), with_rare_class(blobs([0], 60))),
}
if hasattr(calibration, "_TemperatureScaling"):  # from scikit-learn 1.8
    # It takes numeric labels for columns of the scores, and with others reads past their end.
    CASES["calibrated_temperature"] = (
        CalibratedClassifierCV(SVC(), method="temperature"),
        blobs([0, 1, 2, 3]),
    )


@functools.cache
def shipped(name):
    estimator, (X, y) = CASES[name]
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", UserWarning)  # of empty columns and constant models
        estimator.fit(X[:-N_NEW], y[:-N_NEW])
    rows = X[-N_NEW:]
    if name == "certified_without_counter":
        rows = rows.drop(columns="row")
    return Shipped(estimator, rows if isinstance(rows, pd.DataFrame) else rows.astype(np.float64))


def scores_of(model, rows):
    """Python's scores, one row of them for each row. A regressor's score is its prediction."""
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Skipping features")
        if hasattr(model, "predict_proba") and not hasattr(model, "decision_function"):
            scores = model.predict_proba(rows)
            return np.diff(scores) if scores.shape[1] == 2 else scores
        scores = getattr(model, "decision_function", model.predict)(rows)
    return scores.reshape(rows.shape[0], -1)


def predictions_of(model, rows):
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Skipping features")
        return model.predict(rows)
