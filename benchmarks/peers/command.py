"""The tables that time the command as a user runs it: in a new process, imports included."""

import json
import tempfile
from functools import cache
from pathlib import Path
from typing import Any

import rivals
from cases import REGRESSION, load_frame
from formats import Rows, seconds, with_means
from timing import whole_process

SETS = ["spambase", "magic", "letter", "adult", "ccpp"]
_FOLDER = tempfile.TemporaryDirectory()


@cache
def _csv(name: str, n_rows: int | None = None) -> str:
    path = Path(_FOLDER.name, f"{name}-{n_rows or 'all'}.csv")
    X, y = load_frame(name, n_rows)
    X.assign(y=y).to_csv(path, index=False)
    return str(path)


def _pytsvm(*arguments: str) -> tuple[float, str]:
    return whole_process("-m", "pytsvm", *arguments)


def job() -> Rows:
    """pytsvm certify FILE, beside scripts that fit and test CatBoost, or tune an SVM by hand"""
    yield ["Set", "pytsvm", "Certified", "× CatBoost", "Its error", "× by hand", "Its error"]

    def row(name: str) -> list[Any]:
        ours, output = _pytsvm("certify", _csv(name), "--json", f"--threads={rivals.N_THREADS}")
        kept = json.loads(output)["results"][0]
        task, proved = "classes", f"{kept['risk_bound']:.1%}"
        if name in REGRESSION:
            task, proved = "numbers", f"±{kept['details']['half_width']:.3g}"
        cells: list[Any] = [name, seconds(ours), proved]
        for rival in ("catboost", "by-hand"):
            theirs, error = whole_process(rivals.__file__, rival, task, _csv(name))
            cells += [theirs / ours, error.strip()]
        return cells

    yield from with_means(map(row, SETS))


def start_up() -> Rows:
    """The commands that fit nothing, beside an import"""
    yield ["Command", "Time", "Beside", "× as fast"]
    model = Path(_FOLDER.name, "spambase.model")
    _pytsvm("certify", _csv("spambase"), "--save", str(model))
    for title, arguments, library in [
        ("`pytsvm --help`", ["--help"], "numpy"),
        ("`pytsvm predict`, 100 rows", ["predict", str(model), _csv("spambase", 100)], "pandas"),
    ]:
        ours, theirs = _pytsvm(*arguments)[0], whole_process("-c", f"import {library}")[0]
        yield [title, seconds(ours), f"`import {library}`", f"{theirs / ours:.3g}"]
