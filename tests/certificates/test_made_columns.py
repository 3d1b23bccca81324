"""Columns that were made from the target, and columns that mark a model's training rows."""

import numpy as np
import pandas as pd
import pytest

from pytsvm import CertifiedClassifier, CertifiedRegressor, certify_predictions
from pytsvm.cli import main
from pytsvm.exceptions import Refusal

N = 800


def table(seed=0):
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(rng.normal(100, 20, (N, 3)).round()).add_prefix("x")
    return X, pd.Series(X["x0"] + rng.normal(0, 30, N) > 110, name="sick").astype(int), rng


def test_a_copy_of_the_target_that_a_join_left_is_refused(tmp_path, capsys):
    X, y, _ = table()
    with pytest.raises(Refusal, match="'sick_y' of X is the target itself"):
        CertifiedClassifier().fit(X.assign(sick_y=y), y.rename("sick_x"))
    X.assign(sick_y=y, sick=y).to_csv(tmp_path / "rows.csv", index=False)
    command = ["certify", str(tmp_path / "rows.csv"), "--target", "sick"]
    assert main(command) == 2
    assert "'sick_y' of X is the target itself" in capsys.readouterr().err
    assert main([*command, "--drop", "sick_y"]) == 0


@pytest.mark.parametrize("kind", [CertifiedClassifier, CertifiedRegressor])
def test_the_mean_target_of_each_category_is_refused_unless_other_rows_gave_it(kind):
    X, y, rng = table()
    y = y if kind is CertifiedClassifier else y + rng.normal(size=N)
    town = rng.integers(300, size=N)
    with pytest.raises(Refusal, match="'rate' is the mean of the target"):
        kind().fit(X.assign(rate=y.groupby(town).transform("mean").round(3)), y)
    earlier = table(1)[1].groupby(town).transform("mean")
    assert kind().fit(X.assign(rate=earlier), y).certificate_.n_samples == N


@pytest.mark.parametrize("centre", ["mean", "median"])
def test_gaps_that_were_filled_by_class_are_refused(centre):
    X, y, rng = table()
    measured = X["x0"].mask(rng.random(N) < 0.4)
    with pytest.raises(Refusal, match="'x0' has gaps that were filled with the mean or the median"):
        CertifiedClassifier().fit(
            X.assign(x0=measured.fillna(measured.groupby(y).transform(centre))), y
        )
    for honest in (measured, measured.fillna(measured.agg(centre))):
        assert CertifiedClassifier().fit(X.assign(x0=honest), y).certificate_.n_samples == N


@pytest.mark.parametrize(
    ("name", "parts", "is_refused"),
    [
        ("x", ["Train", "Test"], True),
        ("split", ["training set", "calibration", "test set"], True),
        ("cohort", ["derivation", "validation"], True),
        ("is_train", [True, False], True),
        ("split", ["test"], False),
        ("travel", ["train", "bus"], False),
        ("team", ["training", "testing", "sales"], False),
        ("training", [True, False], False),
    ],
)
def test_predictions_for_rows_that_are_marked_as_training_rows(name, parts, is_refused):
    X, y, rng = table()
    X[name] = rng.choice(parts, N)
    if is_refused:
        with pytest.raises(Refusal, match=f"'{name}' marks some rows as training rows"):
            certify_predictions(y, y, X=X)
    else:
        assert certify_predictions(y, y, X=X).n_samples == N
