"""A pandas index that pairs the rows otherwise than their order does is refused."""

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import RidgeClassifier
from sklearn.model_selection import train_test_split

from pytsvm import SVC, AutoSVC, AutoSVR, CertifiedClassifier, certify_predictions

N = 400


@pytest.fixture
def rows():
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.normal(size=(N, 2)), columns=["a", "b"])
    return X, (X["a"] + rng.normal(0, 0.5, N) > 0).astype(int)


def certificate(X, y, **beside):
    return CertifiedClassifier(RidgeClassifier(), random_state=0).fit(X, y, **beside).certificate_


@pytest.mark.parametrize("name", ["groups", "by", "time", "sample_weight"])
@pytest.mark.parametrize("share", [0.5, 0.75])
def test_a_series_from_another_split_is_refused(rows, name, share):
    X, _, y, _ = train_test_split(*rows, train_size=share, stratify=rows[1], random_state=0)
    other, _ = train_test_split(pd.Series(np.arange(N) % 7), train_size=share, random_state=0)
    with pytest.raises(ValueError, match=f"index of {name} names other rows than that of X"):
        certificate(X, y, **{name: other})
    # The index of y is left to tell.
    with pytest.raises(ValueError, match=f"index of {name} names other rows than that of y"):
        certificate(X.reset_index(drop=True), y, **{name: other})


def test_predictions_for_the_other_half_are_refused(rows):
    one, other = train_test_split(rows[1], train_size=0.5, random_state=0)
    with pytest.raises(ValueError, match="index of predicted names other rows"):
        certify_predictions(one, other)


@pytest.mark.parametrize(
    "index",
    [
        pd.Index(np.arange(N), dtype="Int64"),
        pd.Index(np.random.default_rng(0).permutation(N) + 1000, name="id"),
        pd.Index(np.arange(N) + 1),
        pd.Index([f"row {at:03}" for at in range(N)]),
        pd.MultiIndex.from_product([["ward"], range(N)]),
    ],
    ids=["nullable", "named", "renumbered", "texts", "levels"],
)
@pytest.mark.parametrize("is_of_y", [False, True])
def test_rows_that_were_labelled_afresh_and_split_together_go_by_position(rows, index, is_of_y):
    X, y = rows
    given = (X, y.set_axis(index)) if is_of_y else (X.set_axis(index), y)
    X, _, y, _ = train_test_split(*given, random_state=0)
    found = certify_predictions(y, (X["a"] > 0).astype(int))
    assert found.evidence.n_errors == np.sum((X["a"].to_numpy() > 0) != y.to_numpy())


def test_loc_is_advised_only_where_it_gives_each_row_once(rows):
    X, y = rows
    with pytest.raises(ValueError, match=r"pass y\.loc\[X\.index\]"):
        certificate(X[::-1], y)
    twice = np.arange(N) // 2
    with pytest.raises(ValueError, match="by index, take both from one frame"):
        certificate(X.set_axis(twice)[::-1], y.set_axis(twice))


def test_a_polars_frame_has_no_index_to_disagree_with(rows):
    polars = pytest.importorskip("polars")
    X, y = (part.sample(frac=1, random_state=0) for part in rows)
    weights = 1.0 + y
    model = AutoSVC().fit(polars.from_pandas(X), y, sample_weight=weights)
    assert np.array_equal(model.predict(X), AutoSVC().fit(X, y, weights.to_numpy()).predict(X))


def test_a_series_that_groupby_has_sorted_is_refused(rows):
    X, y = rows
    patients = pd.Series(np.arange(N) % 50).groupby(np.arange(N) % 3).apply(lambda own: own)
    assert patients.index.nlevels == 2
    with pytest.raises(ValueError, match="index of groups is in another order"):
        certificate(X, y, groups=patients)
    in_order = patients.sort_index(level=1)
    assert certificate(X, y, groups=in_order) == certificate(X, y, groups=in_order.to_numpy())


def test_values_that_were_looked_up_go_by_position(rows):
    X, _, y, _ = train_test_split(*rows, random_state=0)
    weights = pd.Series({0: 2.0, 1: 1.0})[y]
    assert certificate(X, y, sample_weight=weights) == certificate(X, y, sample_weight=[*weights])


def test_labels_that_have_no_order_go_by_position(rows):
    y = rows[1]
    mixed = y.set_axis([pd.Timestamp("2024-01-01").to_pydatetime(), *range(1, N)])
    assert certify_predictions(y, mixed).evidence.n_errors == 0


@pytest.mark.parametrize("kind", [AutoSVC, AutoSVR])
def test_the_table_model_alone_refuses_targets_in_another_order(rows, kind):
    X, y = rows
    shuffled = X.sample(frac=1, random_state=0)
    with pytest.raises(ValueError, match=r"pass y\.loc\[X\.index\]"):
        kind().fit(shuffled, y)
    predicted = kind().fit(shuffled, y.loc[shuffled.index]).predict(X)
    assert np.mean((predicted > 0.5) == y) > 0.8


def test_an_array_of_groups_that_stayed_behind_when_the_frame_was_shuffled():
    rng = np.random.default_rng(0)
    groups, people = np.arange(1200) // 8, rng.normal(size=(150, 8))
    y = (people[:, 0] + rng.normal(size=150) > 0)[groups]
    X = pd.DataFrame(people[groups] + 2 * rng.normal(size=(1200, 8))).add_prefix("x")
    X, model = X.sample(frac=1, random_state=0), CertifiedClassifier(SVC())
    with pytest.raises(ValueError, match="in the order of their index"):
        model.fit(X, y[X.index], groups=groups)
    assert model.fit(X, y[X.index], groups=groups[X.index]).certificate_.n_samples == 1200


def test_groups_that_were_sorted_with_a_frame_that_had_been_sorted_by_class():
    rng = np.random.default_rng(0)
    y = np.arange(1200) >= 600
    X = pd.DataFrame(rng.normal(size=(1200, 4)) + y[:, None]).add_prefix("x")
    groups = rng.integers(150, size=1200)
    order = np.argsort(groups, kind="stable")
    model = CertifiedClassifier(SVC()).fit(X.iloc[order], y[order], groups=groups[order])
    assert model.certificate_.risk_bound < 0.3
