"""Runs a model in onnxruntime, and compares what any runtime says with its estimator."""

import warnings

import numpy as np
import pandas as pd
import pytest
import scipy.sparse
from numpy.testing import assert_allclose, assert_array_equal

from pytsvm import export


def start_onnx(model, folder):
    onnx, onnxruntime = pytest.importorskip("onnx"), pytest.importorskip("onnxruntime")
    export(model, folder / "model.onnx")
    onnx.checker.check_model(folder / "model.onnx", full_check=True)
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads, options.log_severity_level = 1, 4
    return onnxruntime.InferenceSession(folder / "model.onnx", options)


def run_onnx(session, X):
    """Return each output by name, for rows in any form that Python takes."""
    inputs = session.get_inputs()
    if isinstance(X, pd.DataFrame) and inputs[0].name != "X":
        feed = {each.name: _column(X[each.name], each.type)[:, None] for each in inputs}
    elif isinstance(X, pd.DataFrame):
        feed = {"X": np.column_stack([_column(column, "") for _, column in X.items()])}
    else:
        feed = {"X": X.toarray() if scipy.sparse.issparse(X) else np.asarray(X, dtype=float)}
    names = [each.name for each in session.get_outputs()]
    return dict(zip(names, session.run(None, feed), strict=True))


def _column(column, tensor_type):
    if tensor_type == "tensor(string)":
        return column.astype(object).where(column.notna(), "").to_numpy(dtype=object)
    if column.dtype.kind == "M":
        column = (column - pd.Timestamp(0)) / pd.Timedelta(days=1)
    return pd.to_numeric(column, errors="coerce").to_numpy(dtype=float)


def assert_answers(found, model, X):
    """`found` has the outputs of an ONNX model, or the fields of `Predictor.answer`."""
    methods = {
        "predictions": "predict",
        "scores": "decision_function",
        "probabilities": "predict_proba",
        "interval": "predict_interval",
    }
    if getattr(model, "max_error", None) is not None:
        methods["accepted"] = "accepts"
    for name, method in methods.items():
        if not hasattr(model, method):
            continue
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Skipping features")
            expected = getattr(model, method)(X)
        if expected.dtype.kind == "f":
            assert_allclose(found[name], expected, rtol=0, atol=1e-9, err_msg=name)
        else:
            assert_array_equal(found[name], expected, err_msg=name)
