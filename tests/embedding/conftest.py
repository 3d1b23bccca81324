from collections import defaultdict
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.datasets import load_breast_cancer
from sklearn.preprocessing import scale

import pytsvm

pytest.register_assert_rewrite("embedding.cpp_answers")


@pytest.fixture(scope="session")
def examples():
    return Path(__file__).parents[2] / "examples"


@pytest.fixture(scope="session")
def cancer():
    X, y = load_breast_cancer(return_X_y=True)
    order = np.random.default_rng(0).permutation(len(y))
    return scale(X)[order], y[order]


@pytest.fixture(scope="session")
def programs(build_cpp):
    return build_cpp(Path(__file__).parent / "program")


def cell_line(cell):
    if isinstance(cell, str):
        return "t" + cell.encode(errors="surrogateescape").hex()
    if isinstance(cell, pd.Timestamp):
        cell = (cell - pd.Timestamp(0)) / pd.Timedelta(days=1)
    return "nan" if pd.isna(cell) else repr(float(cell))


@pytest.fixture
def ask(programs, run, tmp_path):
    """Runs use_model, and returns the values that it printed under each name."""

    def run_program(command, subject, rows, *more):
        rows = rows.toarray() if sparse.issparse(rows) else rows
        cells = np.asarray(rows, dtype=object).ravel()
        (tmp_path / "cells").write_text("".join(f"{cell_line(cell)}\n" for cell in cells))
        files = (tmp_path / "cells", tmp_path / "copy.model")
        answers = defaultdict(list)
        for line in run(programs / "use_model", command, subject, *files, *more).splitlines():
            name, value = line.split(" ")
            answers[name].append(bytes.fromhex(value).decode())
        return answers

    return run_program


@pytest.fixture
def ask_about(ask, tmp_path):
    def save_and_run(model, rows):
        pytsvm.save(model, tmp_path / "saved.model")
        return ask("load", tmp_path / "saved.model", rows)

    return save_and_run
