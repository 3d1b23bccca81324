import datetime
import pickle
import warnings
from decimal import Decimal

import numpy as np
import pandas as pd
import pytest
import scipy.sparse
from sklearn.compose import make_column_transformer
from sklearn.impute import SimpleImputer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MaxAbsScaler, OneHotEncoder, StandardScaler

from pytsvm import load, save
from pytsvm.exceptions import Caution
from pytsvm.io import TableEncoder


def sample(seed, colours):
    random = np.random.default_rng(seed)
    size = np.where(random.random(60) < 0.2, np.nan, random.normal(5, 3, 60))
    return pd.DataFrame({"colour": random.choice(colours, 60), "size": size})


def test_it_equals_scikit_learns_transformers_on_new_rows():
    seen, new = sample(0, ["red", "green"]), sample(1, ["red", "green", "blue"])
    reference = make_column_transformer(
        (make_pipeline(SimpleImputer(strategy="median"), StandardScaler()), ["size"]),
        (OneHotEncoder(handle_unknown="ignore"), ["colour"]),
    ).fit(seen)
    encoder = TableEncoder().fit(seen)
    before = new.copy()
    found = encoder.transform(new[["size", "colour"]].assign(other=1))
    np.testing.assert_allclose(found, reference.transform(new), atol=1e-12)
    assert encoder.count_unseen(new) == {"colour": (new["colour"] == "blue").sum()}
    pd.testing.assert_frame_equal(new, before)


def test_gaps_are_a_category_and_a_single_occurrence_is_not():
    X = pd.DataFrame({"a": ["x", "x", None, None, "once"]})
    assert TableEncoder().fit_transform(X).tolist() == [[0, 1], [0, 1], [1, 0], [1, 0], [0, 0]]


def test_indicator_constant_empty_and_huge_columns():
    X = np.array([[0, 7, np.nan, 1e308], [1, 7, np.nan, -1e308]])
    assert TableEncoder().fit_transform(X).tolist() == [[0, 0, 0, 1], [1, 0, 0, -1]]


def test_dates_are_numbers():
    X = pd.DataFrame({"when": pd.to_datetime(["2024-01-01", None, "2024-01-03"])})
    np.testing.assert_allclose(TableEncoder().fit_transform(X).ravel(), [-(1.5**0.5), 0, 1.5**0.5])


def test_dates_in_another_notation_are_named_with_the_remedy():
    days = pd.Series(pd.date_range("2024-01-01", periods=30))
    written = pd.DataFrame({"when": days.dt.strftime("%d/%m/%Y")})
    with pytest.raises(ValueError, match=r"'01/01/2024' is not written like.*pandas.to_datetime"):
        TableEncoder().fit(days.to_frame("when")).transform(written)
    with pytest.warns(Caution, match=r"'when'.*'01/01/2024'.*categories.*pandas.to_datetime"):
        TableEncoder().fit(written)
    assert TableEncoder().fit(written.astype("category")).kinds_ == ["text"]


def test_narrow_sparse_rows_give_the_dense_result_and_wide_ones_stay_sparse():
    wide = scipy.sparse.random(40, 600, density=0.3, format="csr", random_state=0)
    found = TableEncoder().fit_transform(wide)
    np.testing.assert_allclose(found.toarray(), MaxAbsScaler().fit_transform(wide).toarray())
    narrow = wide[:, :20]
    np.testing.assert_array_equal(
        *(TableEncoder().fit_transform(X) for X in (narrow, narrow.toarray()))
    )


@pytest.mark.parametrize("n_used", [0, 3, 600])
def test_sparse_columns_that_were_not_in_use_count_for_nothing(n_used):
    used = scipy.sparse.csr_matrix(np.random.default_rng(0).normal(size=(5, n_used)))
    unused = scipy.sparse.csr_matrix(([9.0], ([2], [77])), shape=(5, 2**30))
    seen, new = (scipy.sparse.hstack([each, used], "csr") for each in (0 * unused, unused))
    encoder = TableEncoder().fit(seen)
    assert encoder.used_columns_.tolist() == list(range(2**30, 2**30 + n_used))
    expected = TableEncoder().fit_transform(used) if n_used else np.zeros((5, 1))
    for each in (encoder, pickle.loads(pickle.dumps(encoder))):
        assert abs(each.transform(new) - expected).max() == 0


DAYS = [19_000, None, 19_003, 19_010]
DATES = [day and datetime.date(1970, 1, 1) + datetime.timedelta(day) for day in DAYS]
AS_NUMBERS = {
    "decimals": pd.Series([day and Decimal(day) for day in DAYS]),
    "objects": pd.Series(DAYS, dtype=object),
    "nullable integers": pd.Series(DAYS, dtype="Int64"),
    "dates": pd.Series(DATES),
    "dates as text": pd.Series([date and date.isoformat() for date in DATES]),
    "zoned": pd.to_datetime(pd.Series(DATES)).dt.tz_localize("Asia/Tokyo"),
    "periods": pd.to_datetime(pd.Series(DATES)).dt.to_period("D"),
    "durations": pd.to_timedelta(pd.Series(DAYS), unit="D"),
    "times": pd.Series([day and datetime.time(day - 19_000) for day in DAYS]),
}


@pytest.mark.parametrize("case", AS_NUMBERS)
@pytest.mark.parametrize("library", ["pandas", "arrow in pandas", "arrow", "polars"])
def test_whatever_has_an_order_is_one_number(case, library):
    X = pd.DataFrame({"a": AS_NUMBERS[case]})
    if library != "pandas" and case != "periods":
        X = pytest.importorskip("pyarrow").table(X)
        if library == "polars":
            X = pytest.importorskip("polars").from_arrow(X)
        elif library == "arrow in pandas":
            X = X.to_pandas(types_mapper=pd.ArrowDtype)
    expected = TableEncoder().fit_transform(np.array(DAYS, dtype=float)[:, None])
    np.testing.assert_allclose(TableEncoder().fit_transform(X), expected, atol=1e-9)


@pytest.mark.parametrize("dtype", [object, "boolean"])
def test_booleans_with_gaps_are_one_indicator(dtype):
    X = pd.DataFrame({"a": pd.Series([True, None, False, True], dtype=dtype)})
    assert TableEncoder().fit_transform(X).ravel().tolist() == [1, 1, 0, 1]


def test_lazy_frames_and_lists_are_refused_by_name():
    with pytest.raises(ValueError, match="'a' holds lists"):
        TableEncoder().fit(pd.DataFrame({"a": [[1], [2]]}))
    with pytest.raises(ValueError, match=r"lazy.*collect"):
        TableEncoder().fit(pytest.importorskip("polars").LazyFrame({"a": [1.0, 2.0]}))


def test_many_categories_give_sparse_rows():
    found = TableEncoder().fit_transform(pd.DataFrame({"a": [f"c{i // 2}" for i in range(1200)]}))
    assert (found.shape, found.nnz) == ((1200, 600), 1200)


@pytest.mark.parametrize(
    ("X", "message"),
    [
        (pd.DataFrame({"size": [1.0]}), "lacks the columns 'colour'"),
        (pd.DataFrame({"colour": ["red"], "size": ["big"]}), "'size' must hold numbers"),
        (pd.DataFrame({"colour": ["red"], "size": [np.inf]}), "infinity"),
        (np.zeros((1, 2)), "data frame"),
        (np.zeros((1, 3)), "3 features"),
    ],
)
def test_rows_that_do_not_fit_are_refused(X, message):
    with pytest.raises(ValueError, match=message):
        TableEncoder().fit(sample(0, ["red"])).transform(X)


@pytest.mark.parametrize("output", ["pandas", "polars"])
def test_set_output_names_the_columns_and_survives_saving(tmp_path, output):
    pytest.importorskip(output)
    X = pd.DataFrame({"a": ["b", "b", None, None], "a_b": [1.0, 2, 3, 4]})
    encoder = TableEncoder().set_output(transform=output).fit(X)
    save(encoder, tmp_path / "m")
    found = load(tmp_path / "m").transform(X)
    assert type(found).__module__.startswith(output)
    assert list(found.columns) == ["a_b", "a_nan", "a_b_"]
    np.testing.assert_array_equal(found, TableEncoder().fit_transform(X))


def test_numbers_that_came_as_texts_are_pointed_out():
    X = pd.DataFrame({"total": [*map(str, np.arange(40) / 4), " "]})
    with pytest.warns(Caution, match=r"'total' holds texts such as '0\.0'.*pandas\.to_numeric"):
        TableEncoder().fit(X)
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        for meant in (X.astype("category"), X[:10], X[:-1:4]):
            TableEncoder().fit(meant)


def test_an_array_with_dates_is_refused_by_name():
    X = pd.DataFrame({"size": [1.0, 2.0], "day": pd.date_range("2024", periods=2)})
    with pytest.raises(ValueError, match="Give texts and dates in a data frame"):
        TableEncoder().fit(X.to_numpy())
