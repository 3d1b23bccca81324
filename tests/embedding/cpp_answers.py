"""Compares what program/use_model.cpp printed with what Python says."""

import numpy as np
from shipped import predictions_of, scores_of
from sklearn.base import is_regressor

from pytsvm._lowering import lower


def assert_close(texts, expected, tolerance=1e-9):
    np.testing.assert_allclose(np.array(texts, float), np.ravel(expected), rtol=0, atol=tolerance)


def is_constant(model):
    return (
        hasattr(model, "certificate_") and model.certificate_.details["model"] == "constant model"
    )


def has_cells(predictor):
    calibration = getattr(predictor.output, "calibration", None)
    members = [member.predictor for member in calibration.members] if calibration else []
    return any(each.centres is not None for each in [predictor, *members])


def assert_agrees(answers, model, rows):
    assert not answers["error"]
    assert_close(answers["score"], scores_of(model, rows))
    assert answers["lone_score"] == answers["score"] == answers["sparse_score"]
    assert answers["repeated_allocations"] == ["0"] != answers["first_allocations"]
    # The first row to reach a cell lays out that cell's support vectors.
    assert answers["later_allocations"] == ["0"] or has_cells(lower(model))
    if is_regressor(model):
        assert_close(answers["prediction"], predictions_of(model, rows))
    else:
        assert answers["prediction"] == list(map(str, predictions_of(model, rows)))
        assert answers["label"] == list(map(str, getattr(model, "classes_", [-1, 1])))
    accepted = model.accepts(rows) if hasattr(model, "accepts") else [True] * rows.shape[0]
    assert answers["accepted"] == list(map(str, accepted))
    has_probabilities = hasattr(model, "predict_proba") and not is_constant(model)
    assert_close(answers["probability"], model.predict_proba(rows) if has_probabilities else [])
    has_interval = hasattr(model, "predict_interval")
    assert_close(answers["interval"], model.predict_interval(rows) if has_interval else [])
    assert answers["column"] == list(getattr(rows, "columns", []))
    if certificate := getattr(model, "certificate_", None):
        for field in ("method", "risk_bound", "delta"):
            assert answers[field] == [str(getattr(certificate, field))]
        assert answers["assumption"] == list(certificate.assumptions)
