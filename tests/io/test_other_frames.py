"""A polars or Arrow table gives what a pandas frame of the same values gives."""

import datetime

import numpy as np
import pandas as pd
import pytest
import sklearn
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from pytsvm import SVC, SVR, CertifiedClassifier, TwinSVC, WarmGridSearchCV, certify
from pytsvm.io import TableEncoder
from pytsvm.plot import BoundaryDisplay

RANDOM = np.random.default_rng(0)
NUMBERS = {"u": RANDOM.normal(size=80).tolist(), "v": RANDOM.integers(9, size=80).tolist()}
LABELS = ["pq"[u > 0] for u in NUMBERS["u"]]
MIXED = NUMBERS | {
    "gaps": [None, 1.5, 2.5, 4.0] * 20,
    "home": ["own", "rent", None, "own"] * 20,
    "day": [datetime.datetime(2024, 1, 1 + i % 9) if i % 7 else None for i in range(80)],
    "flag": [True, False] * 40,
}


@pytest.fixture(params=["polars", "pyarrow"])
def table(request):
    library = pytest.importorskip(request.param)
    return library.DataFrame if request.param == "polars" else library.table


def skip_unless_names_are_seen(table):
    if not hasattr(StandardScaler().fit(table(NUMBERS)), "feature_names_in_"):
        pytest.skip("this scikit-learn does not see the names in this version of the table")


def test_the_encoder(table):
    expected, encoder = TableEncoder().fit(pd.DataFrame(MIXED)), TableEncoder().fit(table(MIXED))
    assert encoder.kinds_ == expected.kinds_
    reordered = dict(reversed(MIXED.items()))
    reordered["day"] = [day and day.date() for day in MIXED["day"]]
    for each in (encoder, expected):
        found = each.transform(table(reordered))
        np.testing.assert_array_equal(found, expected.transform(pd.DataFrame(MIXED)))
    assert encoder.count_unseen(table(MIXED | {"home": ["boat"] * 80})) == {"home": 80}


@pytest.mark.parametrize("family", [SVC, TwinSVC, SVR])
def test_an_estimator_checks_the_names(table, family):
    skip_unless_names_are_seen(table)
    y = np.array(NUMBERS["u"]) > 0
    expected, model = (family().fit(make(NUMBERS), y) for make in (pd.DataFrame, table))
    assert model.feature_names_in_.tolist() == ["u", "v"]
    found = model.predict(table(NUMBERS))
    np.testing.assert_array_equal(found, expected.predict(pd.DataFrame(NUMBERS)))
    with pytest.raises(ValueError, match="feature names"):
        model.predict(table(dict(reversed(NUMBERS.items()))))


@pytest.mark.parametrize("columns", [NUMBERS, MIXED], ids=["bare", "encoded"])
def test_the_search_and_the_certificates(table, columns):
    if table.__name__ == "table" and sklearn.__version__.startswith("1.6."):
        pytest.skip("scikit-learn selects rows of an Arrow table from version 1.7")
    skip_unless_names_are_seen(table)

    def results(make):
        X, y = make(columns), make({"y": LABELS})["y"]
        model = make_pipeline(TableEncoder(), SVC()) if columns is MIXED else SVC()
        grid = {"svc__C" if columns is MIXED else "C": [0.1, 10]}
        search = WarmGridSearchCV(model, grid, cv=2).fit(X, y)
        found = [search.cv_results_["mean_test_score"].tolist(), search.predict(X).tolist()]
        for method in ("holdout", "pick-to-learn", "prior-pac-bayes", "disagreement"):
            extra = {"X_unlabeled": X} if method == "disagreement" else {}
            certified = CertifiedClassifier(model, method=method, random_state=0)
            certified.fit(X[:60], y[:60], **{name: rows[60:] for name, rows in extra.items()})
            found += [certified.certificate_.risk_bound, certified.predict(X).tolist()]
            assert certified.feature_names_in_.tolist() == list(columns)
        model.fit(X[:40], y[:40])
        if columns is NUMBERS:
            with pytest.raises(ValueError, match="rows that it was given"):
                certify(model, X[:40], y[:40], method="holdout")
        return [*found, certify(model, X[40:], y[40:], method="holdout").risk_bound]

    assert results(table) == results(pd.DataFrame)


def test_a_picture_names_its_axes(table):
    pyplot = pytest.importorskip("matplotlib.pyplot")
    model = SVC().fit(table(NUMBERS), LABELS)
    display = BoundaryDisplay.from_estimator(model, table(NUMBERS), LABELS, grid_resolution=5)
    pyplot.close("all")
    assert display.feature_names == ("u", "v")
