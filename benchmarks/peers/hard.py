"""The tables of the cases that are hardest for the solver."""

from typing import Any

import runs
from cases import DENSE, MOST_ROWS
from formats import Rows, seconds, with_means
from timing import apart


def _beside(peer: str, *arguments: Any, run: Any = runs.svc) -> list[str]:
    """Our time, the ratio of the peer's to it, and both objectives."""
    ours, theirs = found = [apart(run, library, *arguments) for library in ("pytsvm", peer)]
    objectives = [f"{each['objective']:.7g}" for each in found]
    return [seconds(ours["fit"]), f"{theirs['fit'] / ours['fit']:.3g}", *objectives]


def large_c() -> Rows:
    """SVC.fit at C = 1000, on 10,000 rows, and the dual objectives"""
    yield ["Set", "pytsvm", "× scikit-learn", "Objective", "scikit-learn"]
    for name in ["magic", "covtype"]:
        yield [name, *_beside("sklearn", f"{name}-1000", 10_000)]


def long_rows() -> Rows:
    """SVC.fit on long rows, with a tenth of the labels flipped, and the dual objectives"""
    yield ["Set", "pytsvm", "× intelex", "Objective", "intelex"]
    yield ["mnist38-flipped", *_beside("intelex", "mnist38-flipped", MOST_ROWS)]


def linear_rows() -> Rows:
    """SVC(kernel="linear") on mnist38, beside scikit-learn's, and the primal objectives"""
    yield ["Rows", "pytsvm", "× scikit-learn", "Objective", "scikit-learn"]
    for n_rows in (500, 1000, 1600, 3000, 5000):
        yield [f"{n_rows:,}", *_beside("sklearn", "mnist38", n_rows, run=runs.linear_svc)]


def many_classes() -> Rows:
    """SVC.fit on many small classes, with each process's peak memory and the sum of multipliers"""
    theirs = "scikit-learn"
    yield ["Classes × rows", "pytsvm", f"× {theirs}", "Peak MB", theirs, "Multipliers", theirs]
    for shape in [(100, 10), (300, 10), (1000, 5)]:
        ours, peer = found = [
            apart(runs.many_classes, name, *shape) for name in ("pytsvm", "sklearn")
        ]
        sizes = [f"{each[key]:.0f}" for key in ("peak", "multipliers") for each in found]
        ratio = f"{peer['fit'] / ours['fit']:.3g}"
        yield ["{:,} × {}".format(*shape), seconds(ours["fit"]), ratio, *sizes]


def sparse_twin() -> Rows:
    """TwinSVC(epsilon=0.3) on 10,000 rows, beside the exact twin"""
    yield ["Set", "Fit × exact", "Predict × exact", "Rows kept", "Test error", "Exact twin's"]

    def row(name: str) -> list[Any]:
        sparse, exact = found = [apart(runs.twin, name, 1.0, epsilon) for epsilon in (0.3, 0)]
        ratios = [exact[work] / sparse[work] for work in ("fit", "predict")]
        return [name, *ratios, f"{sparse['kept']:.0%}", *(f"{f['error']:.2%}" for f in found)]

    yield from with_means(map(row, DENSE))
