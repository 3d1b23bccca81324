"""Writes seeds/: small files in today's format that hold every kind of step, model and output.

The C++ tests and the fuzzer damage them. Run it from `tests/` when the format gains a part:

    python -m fuzz.write_seeds
"""

import tempfile
from dataclasses import replace
from pathlib import Path

import numpy as np
from released.rows import ROWS
from sklearn.calibration import CalibratedClassifierCV
from sklearn.compose import make_column_transformer
from sklearn.decomposition import PCA
from sklearn.impute import SimpleImputer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler, OneHotEncoder

import pytsvm
from pytsvm import SVC, SVR, CertifiedClassifier, TwinSVC
from pytsvm._lowering import inside, lower, with_interval, with_scaled_target
from pytsvm._predictor import Interval
from pytsvm.cells import LocalSVC
from pytsvm.io import TableEncoder
from pytsvm.io.models._container import ArrayWriter, container_bytes
from pytsvm.io.models._saving import _predictor_entries

FOLDER = Path(__file__).with_name("seeds")
LINEAR = SVC(kernel="linear")
MIXED = make_column_transformer(
    (make_pipeline(SimpleImputer(add_indicator=True), MinMaxScaler(clip=True)), ["rate"]),
    (OneHotEncoder(handle_unknown="ignore"), ["home"]),
)

# Each is an estimator, and the name of its rows.
ESTIMATORS = {
    "sparse": (SVC(probability=True, decision_function_shape="ovo"), "sparse_three"),
    "twin_against_rest": (TwinSVC(multi_class="ovr", rank=4), "weightless_class"),
    "encoder": (make_pipeline(TableEncoder(), LINEAR), "respelt"),
    "encoder_of_sparse": (make_pipeline(TableEncoder(), LINEAR), "wide_sparse"),
    "mixed": (make_pipeline(MIXED, PCA(2, whiten=True), LINEAR), "table"),
    "cells": (
        make_pipeline(pytsvm.ColumnWarper(), LocalSVC(SVC(kernel="laplace"), [[-1, 0], [1, 0]])),
        "three",
    ),
    "isotonic": (CalibratedClassifierCV(LINEAR, method="isotonic", cv=2), "three"),
    "sigmoid": (CalibratedClassifierCV(make_pipeline(TableEncoder(), LINEAR), cv=2), "table"),
    "temperature": (CalibratedClassifierCV(LINEAR, method="temperature", cv=2), "two"),
    "certified": (CertifiedClassifier(LINEAR, cost={"yes": 8}, random_state=0), "many"),
}
LIBSVM = (
    "svm_type c_svc\nkernel_type rbf\ngamma 1\nnr_class 3\ntotal_sv 3\nrho 0 0 0\nlabel 3 1 2\n"
    "nr_sv 1 1 1\nSV\n1 1 1:1\n-1 1 1:2\n-1 -1 2:3\n"
)


def fitted(estimator, rows):
    X, y, _, options = ROWS[rows]
    return lower(estimator.fit(X, y, **options))


def imported(text):
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "model").write_text(text)
        return lower(pytsvm.load(Path(folder, "model")))


def predictors():
    made = {name: fitted(*case) for name, case in ESTIMATORS.items()}
    made["libsvm"] = imported(LIBSVM)
    made["constant"] = imported(
        "svm_type c_svc\nkernel_type linear\nnr_class 1\ntotal_sv 0\nlabel 3\nSV\n"
    )
    three = fitted(LINEAR, "three")
    labels = ("ash", "beech", "elm", "oak")
    output = replace(three.output, labels=labels, known=np.array([0, 2, 3]), min_lead=1.0)
    made["abstaining"] = replace(three, output=output)
    regressor = fitted(SVR(kernel="linear"), "numbers")
    interval = Interval(0.1, inside(regressor, 2), floor=0.5, of_logarithm=True, lowest=0.0)
    made["interval"] = with_interval(with_scaled_target(regressor, 0.1, 1, True), interval)
    return made


if __name__ == "__main__":
    for name, predictor in predictors().items():
        # With no estimator, which C++ does not read, all damage falls on what it does read.
        arrays = ArrayWriter()
        content = container_bytes(_predictor_entries(predictor, arrays), arrays)
        (FOLDER / f"{name}.model").write_bytes(content)
