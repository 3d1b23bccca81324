"""The scripts in examples/ run, and show what they say."""

import runpy
from pathlib import Path

import pytest
from sklearn.metrics import log_loss

EXAMPLES = Path(__file__).parents[2] / "examples"

CLAIMS = {
    "require_sensitivity.py": lambda model, X_new, y_new, **_: (
        0.9
        <= model.certificate_.bound("recall", "sick").low
        < model.score(X_new[y_new == "sick"], y_new[y_new == "sick"])
    ),
    "compare_twins.py": lambda scores, friedman, **_: (
        scores.shape == (6, 6) and scores.mean(axis=0).min() > 0.8 and 0 < friedman.pvalue < 1
    ),
    "certify_and_save.py": lambda model, X_new, y_new, **_: (
        1 - model.score(X_new, y_new) < model.certificate_.risk_bound < 0.1
    ),
    "price_intervals.py": lambda low, high, y_new, next_year, **_: (
        low.min() > 0
        and ((low <= y_new) & (y_new <= high)).mean() > 0.9
        and next_year.verdict == "contradicted"
    ),
    "tune_and_calibrate.py": lambda model, X_new, y_new, **_: (
        log_loss(y_new, model.predict_proba(X_new)) < 0.3
    ),
    "draw_twin_planes.py": lambda models, X, y, **_: (
        models[0].score(X, y) < 0.8 < models[1].score(X, y) and Path("twin_planes.png").exists()
    ),
}


@pytest.mark.parametrize("script", sorted(EXAMPLES.glob("*.py")), ids=lambda path: path.name)
def test_example(script):
    assert CLAIMS[script.name](**runpy.run_path(str(script), run_name="__main__"))
