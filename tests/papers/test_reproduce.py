import csv
import functools

import joblib
import numpy as np
import pytest
import sklearn.svm
from numpy.testing import assert_allclose
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from pytsvm.cli._main import parse
from pytsvm.extremes import error_distribution
from pytsvm.papers import _command, _feng_stages, _xie_sun_stages
from pytsvm.papers._datasets import load_datasets


def reproduce(paper, folder, out, *options):
    data = [] if folder is None else ["--data-dir", str(folder)]
    return _command.run(parse(["reproduce", paper, "--quick", "--out", str(out), *data, *options]))


def read_csv(path):
    with path.open(encoding="utf-8") as file:
        return list(csv.DictReader(file))


def test_xie_sun_writes_every_cell_and_names_what_it_skipped(small_folder, tmp_path, capsys):
    assert reproduce("xie-sun", small_folder, tmp_path) == 0
    printed = capsys.readouterr()
    assert printed.out == (tmp_path / "xie-sun.md").read_text(encoding="utf-8")
    assert "Table 4: Pima" in printed.out
    assert "Table 1:" not in printed.out
    assert "CMC was skipped" in printed.out
    assert "CMC was skipped" in printed.err
    assert (tmp_path / "xie-sun.png").read_bytes().startswith(b"\x89PNG")

    cells = read_csv(tmp_path / "cells.csv")
    assert [int(cell["m"]) for cell in cells] == [64, 64, 160, 160, 180, 180, 90, 90]
    published = [64.06, 64.05, 59.40, 59.39, 58.41, 58.28, 59.02, 58.62]
    assert [float(cell["published_bound"]) for cell in cells] == published
    for cell in cells:
        assert float(cell["certified_test_error"]) < float(cell["valid_risk_bound"])
        assert float(cell["printed_bound"]) < float(cell["coin_bound"]) + 0.1
    methods = [split["valid_method"] for split in read_csv(tmp_path / "splits.csv")[4:]]
    assert methods == ["pac-bayes"] * 2 + ["prior-pac-bayes"] * 2


def test_the_search_is_scikit_learns_on_the_training_rows(small_folder):
    (data,), _ = load_datasets(["pima"], small_folder)
    grid = [0.1, 1.0, 10.0]
    found = _xie_sun_stages.search(data, "svm", None, grid, split=3, share=80, rate=60)
    rows = np.random.RandomState(3).permutation(300)[:144]
    expected = GridSearchCV(
        make_pipeline(StandardScaler(), sklearn.svm.SVC()),
        {"svc__C": grid, "svc__gamma": [50, 0.5, 0.005]},
    ).fit(data.X[rows], data.y[rows])
    assert_allclose(list(found["parameters"].values()), list(expected.best_params_.values()))
    assert_allclose(found["cv_error"], 1 - expected.best_score_)


def test_an_interrupted_run_resumes_with_the_same_result(small_folder, tmp_path, monkeypatch):
    reproduce("xie-sun", small_folder, tmp_path / "whole")
    search, searches = _xie_sun_stages.search, []

    @functools.wraps(search)
    def interrupted_once(*arguments, **settings):
        searches.append(settings)
        if len(searches) == 4:
            raise KeyboardInterrupt
        return search(*arguments, **settings)

    monkeypatch.setattr(_xie_sun_stages, "search", interrupted_once)
    out = tmp_path / "resumed"
    with pytest.raises(KeyboardInterrupt):
        reproduce("xie-sun", small_folder, out)
    reproduce("xie-sun", small_folder, out)
    assert len(searches) == 6 + 1

    next((out / "stages" / "certificate").iterdir()).write_text('{"result": {"val')
    reproduce("xie-sun", small_folder, out)
    assert len(searches) == 6 + 1
    assert read_csv(out / "splits.csv") == read_csv(tmp_path / "whole" / "splits.csv")

    with np.load(small_folder / "pima.npz") as arrays:
        X, y = arrays["X"], arrays["y"]
    np.savez(small_folder / "pima.npz", X=X[:, ::-1], y=y)
    reproduce("xie-sun", small_folder, out)
    assert len(searches) == 6 + 1 + 6


@pytest.mark.filterwarnings("ignore::ResourceWarning")
def test_a_dask_cluster_gives_the_one_machine_result(small_folder, tmp_path):
    distributed = pytest.importorskip("distributed")
    runs = [("xie-sun", "splits.csv"), ("feng", "real.csv")]
    for paper, _ in runs:
        reproduce(paper, small_folder, tmp_path / "here")
    with (
        distributed.LocalCluster(
            n_workers=2,
            threads_per_worker=1,
            host="127.0.0.1",
            dashboard_address=None,
            scheduler_kwargs={"dashboard": False, "dashboard_address": "127.0.0.1:0"},
        ) as cluster,
        distributed.Client(cluster) as client,
    ):

        def count_tasks():
            counts = client.run(lambda dask_worker: dask_worker.state.executed_count)
            return sum(counts.values())

        with joblib.parallel_config(backend="dask"):
            reproduce("xie-sun", small_folder, tmp_path / "there")
        after_first = count_tasks()
        reproduce(
            "feng", small_folder, tmp_path / "there", "--scheduler", cluster.scheduler_address
        )
        assert count_tasks() > after_first > 0
    for _, table in runs:
        assert read_csv(tmp_path / "there" / table) == read_csv(tmp_path / "here" / table)


def test_feng_needs_no_data_and_agrees_with_its_simulation(tmp_path, capsys):
    assert reproduce("feng", None, tmp_path) == 0
    assert "Pima was skipped" in capsys.readouterr().out
    assert (tmp_path / "feng.png").read_bytes().startswith(b"\x89PNG")
    assert [row["data"] for row in read_csv(tmp_path / "real.csv")] == ["Breast cancer"]
    theorems = read_csv(tmp_path / "theorems.csv")
    assert len(theorems) == 32
    for row in theorems:
        assert abs(float(row["simulated"]) - float(row["exact"])) < 4 * float(row["simulated_se"])


def test_the_square_root_rule_beats_the_svm_on_the_papers_model():
    found = {rule: each["mean"] for rule, each in _feng_stages.fitted(20, 100.0, 2000).items()}
    assert_allclose(20 * error_distribution(20, 100, exact=True).mean(), 0.238, atol=5e-4)
    for rule, expected in {"svm": 0.238, "feng": 0.155, "sqrt": 0.137}.items():
        mean, error = found[rule]
        assert abs(mean - expected) < 3 * error < 0.02


def test_bad_options_are_named(small_folder, tmp_path):
    (tmp_path / "file").touch()
    for arguments, cause in [
        (("xie-sun", None, tmp_path), "None of the data sets"),
        (("feng", tmp_path / "absent", tmp_path), "--data-dir"),
        (("feng", small_folder, tmp_path / "file"), "--out"),
        (("feng", small_folder, tmp_path, "--jobs", "0"), "--jobs"),
        (("feng", small_folder, tmp_path, "--splits", "1"), "--splits"),
    ]:
        with pytest.raises(ValueError, match=cause):
            reproduce(*arguments)
