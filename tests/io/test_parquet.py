"""Parquet files and folders, and reading new rows a batch at a time."""

import datetime
import gzip
import sys
import tracemalloc
from decimal import Decimal

import numpy as np
import pandas as pd
import pytest

from pytsvm import read_data
from pytsvm.io import (
    ReadOptions,
    Schema,
    TableEncoder,
    read_new_batches,
    read_new_rows,
    read_training_rows,
)
from pytsvm.io.tables.apply import _cells
from pytsvm.io.tables.formats import _delimited, _grid, _parquet

pa = pytest.importorskip("pyarrow")
pq = pytest.importorskip("pyarrow.parquet")

NOON = datetime.datetime(2024, 3, 17, 12)
# Each column as it is stored, and as it is read.
TYPES = {
    "whole": (pa.array([3, None, 1], pa.uint8()), [3, np.nan, 1]),
    "single": (pa.array([1.125, None, 8.5], pa.float32()), [1.125, np.nan, 8.5]),
    "decimal": (pa.array([Decimal("1.234"), None, Decimal("0.1")]), [1.234, np.nan, 0.1]),
    "truth": (pa.array([True, None, False]), [1, np.nan, 0]),
    "code": (pa.array(["007", None, "12"]), ["007", None, "12"]),
    "category": (pa.array(["b", None, "a"]).dictionary_encode(), ["b", None, "a"]),
    "day": (pa.array([NOON.date(), None, None]), [NOON.replace(hour=0), pd.NaT, pd.NaT]),
    "zoned": (pa.array([NOON, None, NOON], pa.timestamp("ns", "+09:00")), [NOON, pd.NaT, NOON]),
    "clock": (pa.array([NOON.time(), None, None], pa.time32("ms")), [0.5, np.nan, np.nan]),
    "took": (pa.array([datetime.timedelta(hours=36), None, None]), [1.5, np.nan, np.nan]),
}


def test_types_are_kept(tmp_path, write):
    stored = {name: array for name, (array, _) in TYPES.items()}
    pq.write_table(pa.table(stored | {"y": ["01", "2", "01"]}), tmp_path / "a")
    for path in (tmp_path / "a", write(gzip.compress((tmp_path / "a").read_bytes()))):
        data = read_training_rows(path)
        assert data.y.tolist() == ["01", "2", "01"]
        for X in (data.X, read_new_rows(path, ReadOptions(), Schema.like(data)).X):
            for name, (_, values) in TYPES.items():
                assert [*map(str, X[name])] == [*map(str, pd.Series(values, dtype=X[name].dtype))]
                assert (X[name].dtype == object) == isinstance(values[0], str)


def loans(n_rows=60):
    random = np.random.default_rng(0)
    return pd.DataFrame(
        {
            "rate": random.integers(1000, 9999, n_rows) / 1000,
            "home": random.choice(["own", "rent"], n_rows),
            "insured": random.random(n_rows) < 0.5,
            "since": pd.Timestamp(2020, 1, 1)
            + pd.to_timedelta(random.integers(999, size=n_rows), "D"),
            "repaid": random.integers(2, size=n_rows),
        }
    )


@pytest.mark.parametrize(("learnt", "new"), [("csv", "parquet"), ("parquet", "csv")])
def test_a_model_of_one_format_reads_the_other(tmp_path, learnt, new):
    loans().to_csv(tmp_path / "csv", index=False)
    loans().to_parquet(tmp_path / "parquet")
    data = read_training_rows(tmp_path / learnt)
    found = read_new_rows(tmp_path / new, ReadOptions(), Schema.like(data))
    pd.testing.assert_frame_equal(found.X, data.X)
    assert found.y.tolist() == data.y.astype(str).tolist()


def test_a_folder_is_its_parts_in_order(tmp_path):
    frame = loans()
    (tmp_path / "_SUCCESS").touch()
    for i in range(12):
        part = frame.iloc[5 * i : 5 * i + 5].set_axis([9, 7, 5, 3, 2])
        part.astype({"home": "category"}).to_parquet(tmp_path / f"part.{i}.parquet")
    X, y = read_data(tmp_path)
    assert list(X) == ["rate", "home", "insured", "since"]
    assert (X["rate"].tolist(), y.tolist()) == (frame["rate"].tolist(), frame["repaid"].tolist())
    frame.drop(columns="home").to_parquet(tmp_path / "part.12.parquet")
    with pytest.raises(ValueError, match=r"'part\.12\.parquet' has other columns"):
        read_data(tmp_path)
    (tmp_path / "notes.txt").write_text("a,y")
    with pytest.raises(ValueError, match=r"'notes\.txt' is none"):
        read_data(tmp_path)


def test_the_keys_in_the_names_of_folders_are_columns(tmp_path):
    loans().to_parquet(tmp_path / "rows", partition_cols=["home"])
    X, y = read_data(tmp_path / "rows")
    expected = loans().sort_values("home", kind="stable")
    assert (X["home"].tolist(), y.tolist()) == (list(expected["home"]), list(expected["repaid"]))


def test_faults_are_named_with_a_way_out(tmp_path, write):
    path = tmp_path / "a"
    pq.write_table(pa.table({"tags": [[1], [2]], "a": [-999, np.inf], "y": [0, 1]}), path)
    with pytest.raises(ValueError, match=r"'tags' holds 'list.*--drop 'tags'"):
        read_data(path)
    with pytest.raises(ValueError, match="line 2: 'inf' in column 'a' is infinite"):
        read_data(path, drop="tags")
    X, _ = read_data(path, drop="tags", missing=-999, skip_lines=2, keep="a")
    np.testing.assert_equal(X["a"].tolist(), [np.nan])
    with pytest.raises(ValueError, match="not valid Parquet"):
        read_data(write(path.read_bytes()[:-30]))


def test_a_text_may_start_like_parquet(write):
    assert list(read_data(write("PAR1,y\n5,p\n6,q\n"))[0]) == ["PAR1"]


@pytest.fixture
def small_parts(monkeypatch):
    for module in (_grid, _parquet):
        monkeypatch.setattr(module, "CELLS_IN_A_PART", 2000)
    for module in (_cells, _delimited):
        monkeypatch.setattr(module, "rows_per_batch", lambda width: 400)


WRITERS = {
    "parquet": lambda frame, path: frame.to_parquet(path, row_group_size=300),
    "csv": lambda frame, path: frame.to_csv(path, index=False),
    "quoted": lambda frame, path: frame.to_csv(path, index=False, quoting=1),
    "no header": lambda frame, path: frame.to_csv(path, index=False, header=False),
    "decimal commas": lambda frame, path: frame.to_csv(path, index=False, sep=";", decimal=","),
}


@pytest.mark.usefixtures("small_parts")
@pytest.mark.parametrize("form", WRITERS)
@pytest.mark.parametrize("is_stored", [True, False])
def test_batches_add_up_to_the_whole_file(tmp_path, form, is_stored):
    frame = loans(1500).assign(insured=0.25)
    frame.loc[1000:, "since"] = None
    WRITERS[form](frame, tmp_path / "a")
    data = read_training_rows(tmp_path / "a")
    schema = Schema.like(data)
    if not is_stored:
        schema = Schema(schema.kinds, schema.names, {"has_header": form != "no header"})
    batches = list(read_new_batches(tmp_path / "a", ReadOptions(), schema, copy=["2"]))
    assert len(batches) > 2
    pd.testing.assert_frame_equal(pd.concat([b.X for b in batches], ignore_index=True), data.X)
    assert [text for b in batches for text in b.copied.popitem()[1]] == frame["home"].tolist()
    remarks = [remark for batch in batches for remark in batch.notes.remarks]
    assert len(remarks) == len(set(remarks))


@pytest.mark.usefixtures("small_parts")
def test_totals_and_faults_are_found_in_the_last_batch(write):
    rows = "a,b\n" + "1.5,2\n2.5,3\n" * 2000
    schema = Schema(2, ["a", "b"])
    batches = list(read_new_batches(write(rows + "8000,10000\n"), ReadOptions(), schema))
    assert sum(len(batch.X) for batch in batches) == 4000
    assert "line 4002" in batches[-1].notes.cautions[0]
    with pytest.raises(ValueError, match=r"data\.csv: line 4002: 'ten'"):
        list(read_new_batches(write(rows + "ten,1\n"), ReadOptions(), schema))


@pytest.mark.usefixtures("small_parts")
@pytest.mark.parametrize("form", ["csv", "parquet"])
def test_the_memory_of_batches_does_not_grow_with_the_file(tmp_path, form):
    def peak(n_rows):
        WRITERS[form](loans(n_rows), tmp_path / "a")
        tracemalloc.start()
        for _ in read_new_batches(tmp_path / "a", ReadOptions(), Schema(1, ["rate"])):
            # The interpreter caches up to 4,096 attribute names, which outweigh a batch.
            (getattr(sys, "_clear_internal_caches", None) or sys._clear_type_cache)()
        most = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return most

    # Now and then one of the interpreter's own tables grows while the memory is traced.
    assert peak(5000) * 2 > min(peak(25_000) for _ in range(3))


@pytest.mark.parametrize("frequency", ["M", "Q", "D"])
def test_a_pandas_period_is_its_first_day(tmp_path, frequency):
    periods = pd.Series(loans()["since"].dt.to_period(frequency)).mask(np.arange(60) == 3)
    loans().assign(since=periods).to_parquet(tmp_path / "a")
    found = read_training_rows(tmp_path / "a").X["since"]
    assert found.tolist() == periods.dt.to_timestamp().tolist()


@pytest.mark.usefixtures("small_parts")
@pytest.mark.parametrize(
    "last_part", [pd.RangeIndex(9000, 7500, -3), pd.Index(np.arange(50, 550) ** 2)]
)
def test_a_named_index_is_a_column_though_only_its_ends_are_stored(
    tmp_path, monkeypatch, last_part
):
    ids = [pd.RangeIndex(100, 1100), last_part]
    for at, own in enumerate(ids):
        part = loans(len(own)).set_axis(own.rename("id"))
        part.to_parquet(tmp_path / f"part.{at}.parquet", row_group_size=300)
    expected = [*ids[0], *ids[1]]
    assert read_data(tmp_path, keep="id")[0]["id"].tolist() == expected
    data = read_training_rows(tmp_path, ReadOptions(drop=["id"]))
    batches = read_new_batches(tmp_path, ReadOptions(), Schema.like(data), copy=["id"])
    assert [int(text) for batch in batches for text in batch.copied["id"]] == expected
    monkeypatch.setattr(_parquet, "_CELLS_IN_A_PIECE", 2000)
    pieces = _parquet.Pieces.of(tmp_path).all
    assert len(pieces) > 2
    assert [n for piece in pieces for n in piece.rows()[0]["id"].to_pylist()] == expected


def test_such_an_index_is_not_that_of_rows_that_were_filtered_since(tmp_path):
    arrow = pa.Table.from_pandas(loans().set_axis(pd.RangeIndex(100, 160, name="age")))
    pq.write_table(arrow.slice(10), tmp_path / "a")
    assert "age" not in read_data(tmp_path / "a")[0]


def test_a_mark_for_gaps_is_found_in_single_precision(tmp_path):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.normal(size=(60, 2)), columns=list("ab"))
    frame.loc[::5, "b"] = -999.9
    frame = frame.astype(np.float32)
    frame.assign(y=frame["a"] > 0).to_parquet(tmp_path / "t")
    data = read_training_rows(tmp_path / "t", ReadOptions(missing=["-999.9"]))
    np.testing.assert_array_equal(data.X["b"], frame["b"].where(frame["b"] > -900))
    encoder = TableEncoder(source=data.source).fit(data.X)
    np.testing.assert_array_equal(encoder.transform(frame), encoder.transform(data.X))
