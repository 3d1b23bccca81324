"""The main ratios of the other tables, in one."""

from collections.abc import Callable, Iterable

from cell_sized import cell_sized
from command import job, start_up
from formats import Rows
from hard import large_c, long_rows
from serving import SETS, serving
from tables import linear, rate


def _cells(table: Callable[[], Rows], column: str, titles: Iterable[str]) -> str:
    """Return a column's cell in the first row that has each title."""
    header, *rows = table()
    cells = (next(row for row in rows if row[0] == title)[header.index(column)] for title in titles)
    return ", ".join(cell.strip("*") for cell in cells)


def summary() -> Rows:
    """The main ratios"""
    yield ["Work", "Beside", "× as fast"]
    mean, text = ["geometric mean"], ["sms", "reuters"]
    certify = "`pytsvm certify FILE`, as a mean"
    yield [certify, "a script with CatBoost", _cells(job, "× CatBoost", mean)]
    yield [certify, "an SVM tuned by hand", _cells(job, "× by hand", mean)]
    for command, _, beside, ratio in list(start_up())[1:]:
        yield [command, beside, ratio]
    yield [
        f"One row of a frame: {', '.join(SETS)}",
        "CatBoost",
        _cells(serving, "× CatBoost", SETS),
    ]
    ratio = _cells(cell_sized, "× scikit-learn", mean)
    yield ["`SVC.fit` on 3,000 rows and one thread, as a mean", "scikit-learn", ratio]
    ratio = _cells(rate, "Laplace ÷ RBF", ["16", "64"])
    yield ["A Laplace kernel value, at 16 and 64 columns", "an RBF value", ratio]
    yield ["The RBF loop at 16 columns", "SGEMM", _cells(rate, "Share", ["16"])]
    yield [
        "`SVC.fit` at `C=1000`, as a mean",
        "scikit-learn",
        _cells(large_c, "× scikit-learn", mean),
    ]
    ratio = _cells(long_rows, "× intelex", ["mnist38-flipped"])
    yield ["`SVC.fit` on long, noisy rows", "intelex", ratio]
    ratio = _cells(linear, "TwinSVC × as fast", text)
    yield [f"Linear `TwinSVC`: {', '.join(text)}", "`LinearSVC`", ratio]
