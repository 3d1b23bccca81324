"""The commands with --scheduler."""

import json

import numpy as np
import pandas as pd
import pytest
from cluster.lazy_rows import table
from numpy.testing import assert_array_equal

import pytsvm
from pytsvm._support import _memory
from pytsvm.cli import main
from pytsvm.io import ReadOptions, read_lazily, read_training_rows
from pytsvm.io.tables.formats import _parquet

QUICK = ["--set", "cell_rows=300", "--set", "C=10"]


@pytest.fixture
def folder(tmp_path):
    """Parts that are sorted by class, with an identifier, a gap and a rare class at the end."""
    frame, target = table(1800)
    frame["shop"] = np.arange(1800) % 2 == 0
    frame.insert(0, "id", np.arange(1800))
    frame["sold"] = np.where(target > 1.7, "yes", "no")
    frame = frame.sort_values("sold", kind="stable").reset_index(drop=True)
    frame.loc[1797:, "sold"] = ["Yes", None, "maybe"]
    (tmp_path / "sales").mkdir()
    for part in range(3):
        rows = frame.iloc[600 * part : 600 * (part + 1)]
        rows.to_parquet(tmp_path / "sales" / f"part-{part}.parquet", row_group_size=250)
    return tmp_path / "sales"


def test_the_workers_read_what_one_machine_reads(folder, monkeypatch):
    monkeypatch.setattr(_parquet, "_CELLS_IN_A_PIECE", 2000)
    monkeypatch.setattr(_parquet, "_SAMPLED_CELLS", 2400)
    options = ReadOptions(drop=["shop"], beside=["shop"], skip_lines=[700])
    lazy, whole = read_lazily(folder, options), read_training_rows(folder, options)
    assert lazy.X.npartitions == 6
    assert "maybe" not in lazy.sample.y
    assert lazy.describe("sales")[:2] == whole.describe("sales")[:2]
    assert lazy.y.compute().tolist() == whole.y.tolist()
    assert lazy.notes.merged_labels == whole.notes.merged_labels
    assert lazy.notes.n_unlabelled == 1
    found = lazy.X.compute()
    assert list(found) == ["size", "town", "born"]
    for name in found:
        assert_array_equal(found[name], whole.X[name])
    assert_array_equal(lazy.beside["shop"].compute(), whole.beside["shop"])


def test_certify_and_verify(folder, client, capsys):
    saved, cluster = str(folder.parent / "m.model"), ["--scheduler", client.scheduler.address]
    command = ["certify", str(folder), *cluster, *QUICK, "--by", "town", "--save", saved, "--json"]
    assert main(command) == 0
    result = json.loads(capsys.readouterr().out)
    assert (result["n_samples"], result["classes"]) == (1799, ["maybe", "no", "yes"])
    assert result["best"]["details"]["n_loaded"] < 1500
    assert result["best"]["risk_bound"] < 0.1
    assert "rows without a label (1 row, left out)" in result["sentence"]
    assert main(["verify", saved, str(folder)]) == 0


def test_dates_that_are_left_out_still_show_drift(tmp_path, client, capsys):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.normal(size=(3000, 3)), columns=list("abc"))
    frame["day"] = pd.date_range("2023", periods=3000, freq="h")
    command = ["certify", str(tmp_path / "a.parquet"), "--scheduler", client.scheduler.address]
    for late_noise, status in [(0.1, 0), (2, 2)]:
        noise = np.where(np.arange(3000) < 2200, 0.1, late_noise) * rng.normal(size=3000)
        frame.assign(sold=np.where(frame["a"] + noise > 0, "yes", "no")).to_parquet(command[1])
        assert main([*command, *QUICK]) == status
    assert "rows change with 'day'" in capsys.readouterr().err


def test_train_a_regressor(tmp_path, client):
    frame, target = table(1500)
    frame.assign(price=target).to_parquet(tmp_path / "prices.parquet")
    files = [str(tmp_path / "prices.parquet"), "--save", str(tmp_path / "m.model")]
    assert main(["train", *files, "--scheduler", client.scheduler.address, *QUICK]) == 0
    assert pytsvm.load(tmp_path / "m.model").score(*table(300, seed=1)) > 0.95


def test_refusals(folder, client, capsys, monkeypatch):
    cluster = ["--scheduler", client.scheduler.address]
    (folder.parent / "text.csv").write_text("a,b\n1,2\n")
    monkeypatch.setattr(_memory, "total_memory", lambda: 100_000)
    for arguments, cause in [
        ([str(folder)], "With --scheduler"),
        ([str(folder), *cluster, "--group", "town"], "cannot go with --group"),
        ([str(folder), *cluster, "--model", "gep"], "cannot go with --model gep"),
        ([str(folder.parent / "text.csv"), *cluster], "it is not Parquet"),
        (cluster, "needs a FILE"),
    ]:
        assert main(["certify", *arguments]) == 2
        assert cause in capsys.readouterr().err


def test_a_sample_shows_a_filter_and_no_holes_of_its_own(tmp_path, monkeypatch):
    monkeypatch.setattr(_parquet, "_CELLS_IN_A_PIECE", 2000)
    monkeypatch.setattr(_parquet, "_SAMPLED_CELLS", 2400)
    frame, target = table(3000)
    frame = frame.assign(id=np.arange(3000), price=target)
    for rows, is_filtered in [(frame, False), (frame[target < np.median(target)], True)]:
        rows.to_parquet(tmp_path / "a.parquet", index=False, row_group_size=250)
        data = read_lazily(tmp_path / "a.parquet")
        assert len(data.sample.X) < len(rows)
        assert any("pass the filter" in each for each in data.notes.provisos()) == is_filtered


@pytest.mark.parametrize("spelt", [False, True])
@pytest.mark.parametrize("drop", [(), ["customer_id"]])
def test_an_identifier_that_repeats_only_beyond_the_sample(tmp_path, monkeypatch, spelt, drop):
    monkeypatch.setattr(_parquet, "_SAMPLED_CELLS", 2500)
    monkeypatch.setattr(_parquet, "_ROWS_OF_SOME_VALUES", 500)
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.normal(size=(4000, 3)), columns=list("abc"))
    frame["sold"] = np.where(frame["a"] > 0, "yes", "no")
    numbers, options = rng.permutation(10**6)[:4000], ReadOptions(target="sold", drop=drop)
    numbers = np.char.add("C", numbers.astype(str)) if spelt else numbers
    frame.assign(customer_id=numbers).to_parquet(tmp_path / "once")
    assert list(read_lazily(tmp_path / "once", options).X) == list("abc")
    frame.assign(customer_id=np.tile(numbers[:1000], 4)).to_parquet(tmp_path / "monthly")
    with pytest.raises(ValueError, match="'customer_id' looks like an identifier, but repeats"):
        read_lazily(tmp_path / "monthly", options)


def test_each_dropped_date_shows_drift(tmp_path, client, capsys):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.normal(size=(6000, 3)), columns=list("abc"))
    days = rng.integers(600, size=(2, 6000))
    frame["signup_date"], frame["order_date"] = np.datetime64("2023-01-01", "s") + 86400 * days
    command = ["certify", str(tmp_path / "a.parquet"), "--scheduler", client.scheduler.address]
    command += ["--drop", "signup_date", "--drop", "order_date", "--by", "b"]
    for shift, status in [(0, 0), (1, 2)]:
        is_sold = frame["a"] > shift * (days[1] > 450)
        frame.assign(sold=np.where(is_sold, "yes", "no")).to_parquet(command[1])
        assert main([*command, *QUICK]) == status
    assert "'order_date'" in capsys.readouterr().err
