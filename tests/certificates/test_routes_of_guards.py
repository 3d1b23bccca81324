"""A mistake that is refused when a certified estimator fits is refused on every other route."""

import functools

import numpy as np
import pandas as pd
import pytest
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import Ridge

from pytsvm import (
    SVC,
    AutoSVC,
    CertifiedClassifier,
    CertifiedDetector,
    CertifiedRegressor,
    certify,
    check,
    save,
)
from pytsvm.cli import main
from pytsvm.exceptions import Refusal

DAYS = pd.date_range("2024-01-01", periods=2000, freq="4h")


def source(n=2000, seed=0, gaps=0.0, lead=3.0):
    rng = np.random.default_rng(seed)
    y = pd.Series(rng.integers(2, size=n), name="sick")
    X = pd.DataFrame(rng.normal(size=(n, 3))).add_prefix("x")
    return X.assign(x0=(X["x0"] + lead * y).mask(rng.random(n) < gaps)), y


def worse_at_the_end(seed=1, share=0.1):
    return source(seed=seed, lead=np.where(np.arange(2000) < 2000 * (1 - share), 6, 0.3))


@functools.cache
def signed():
    return CertifiedClassifier().fit(*source(400, gaps=0.05))


def by_certify(model, X, y):
    return certify(model, X, y, method="holdout")


@pytest.mark.parametrize("route", [check, by_certify])
def test_a_signed_model_is_not_judged_on_gaps_that_were_filled_by_class(route):
    X, y = source(seed=1, gaps=0.5)
    assert route(signed(), X, y).n_samples == 2000
    with pytest.raises(Refusal, match="'x0' has gaps that were filled"):
        route(signed(), X.fillna(X.groupby(y).transform("mean")), y)


@pytest.mark.parametrize("route", [check, by_certify])
def test_a_signed_model_is_not_confirmed_on_rows_whose_latest_are_worse(route):
    X, y = worse_at_the_end()
    assert route(signed(), X, y).n_samples == 2000
    with pytest.raises(Refusal, match=r"rows change with 'day'.* give those alone"):
        route(signed(), X.assign(day=DAYS), y)


def test_a_model_that_has_broken_down_is_contradicted_whatever_the_dates_show():
    X, y = worse_at_the_end(share=0.7)
    assert check(signed(), X.assign(day=DAYS), y).verdict == "contradicted"


def test_the_command_checks_along_the_dates_of_the_labelled_rows(tmp_path, capsys):
    model, rows = tmp_path / "model", tmp_path / "rows.csv"
    save(signed(), model)
    command = ["check", str(model), str(rows), "--target", "sick", "--skip-unlabeled"]
    for (X, y), status in [(worse_at_the_end(), 2), (source(seed=1), 0)]:
        X.assign(day=DAYS, sick=y.astype("Int64").mask(y.index % 50 == 0)).to_csv(rows, index=False)
        assert main(command) == status
    assert "rows change with 'day'" in capsys.readouterr().err


def test_dates_in_a_parquet_index_without_a_name_count(tmp_path, capsys):
    pytest.importorskip("pyarrow")
    X, y = worse_at_the_end()
    X.assign(target=y).set_axis(DAYS).to_parquet(tmp_path / "rows.parquet")
    assert main(["certify", str(tmp_path / "rows.parquet"), "--kernel", "linear"]) == 2
    assert "rows change with" in capsys.readouterr().err


@pytest.mark.parametrize("method", ["pac-bayes", "support-count"])
def test_a_model_that_has_learnt_from_every_row_shows_drift_too(method):
    def on_training_rows(X, y):
        X, y = X.set_axis(DAYS), y.to_numpy()
        return certify(SVC(gamma=0.2).fit(X, y), X, y, method=method, n_candidates=1)

    assert on_training_rows(*source()).is_useful
    with pytest.raises(Refusal, match="rows change with their index"):
        on_training_rows(*worse_at_the_end())


def test_targets_that_are_a_fitted_models_own_predictions_are_refused():
    X, _ = source()
    y = X["x0"] + np.random.default_rng(1).normal(size=2000)
    ridge = Ridge().fit(X[:500], y[:500])
    X, y, model = X[500:], y[500:], CertifiedRegressor(FrozenEstimator(ridge))
    assert model.fit(X, y).certificate_.is_useful
    with pytest.raises(Refusal, match="just their prediction as their target"):
        model.fit(X, y.mask(y.index % 2 == 0, ridge.predict(X)))


def visits(seed):
    """Thirty subjects, who stay the same in four columns of fourteen."""
    rng = np.random.default_rng(seed)
    subject = rng.permutation(3000) % 30
    own = rng.normal(size=(30, 4))[subject] + rng.normal(0, 0.03, (3000, 4))
    return np.c_[own, rng.normal(0, 0.3, (3000, 10))], rng.integers(2, size=30)[subject]


@pytest.mark.parametrize("seed", range(3))
def test_kin_are_sought_in_the_columns_that_any_model_goes_by(seed):
    X, y = visits(seed)
    for model in (None, SVC(gamma=0.3, C=10)):
        with pytest.raises(Refusal, match="in the columns that the model goes by"):
            CertifiedClassifier(model).fit(X, y)
    with pytest.raises(Refusal, match="in the columns that the model goes by"):
        certify(model.fit(X, y), X, y, method="support-count", n_candidates=1)


def test_a_model_in_cells_knows_its_training_rows():
    X, y = source(3000, lead=1)
    model = AutoSVC(cell_rows=500).fit(X, y)
    assert by_certify(model, *source(seed=1, lead=1)).is_useful
    with pytest.raises(ValueError, match="needs rows that the model has not seen"):
        by_certify(model, X[::2], y[::2])


@pytest.mark.parametrize(("spread", "is_limited"), [(2, True), (0.3, False)])
def test_a_category_whose_rows_are_much_alike_limits_the_sentence(spread, is_limited):
    rng = np.random.default_rng(0)
    pump = rng.integers(25, size=2000)
    X = pd.DataFrame(rng.normal(0, spread, (25, 8))[pump] + rng.normal(size=(2000, 8)))
    model = CertifiedDetector().fit(X.add_prefix("x").assign(pump=[f"A{at}" for at in pump]))
    assert ("'pump' has one of its 25 given values" in model.certificate_.sentence) == is_limited
