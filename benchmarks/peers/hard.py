"""The tables of the cases that are hardest for the solver."""

from typing import Any

import runs
from cases import MOST_ROWS, TEXT
from formats import Rows, formatted, seconds, with_means
from timing import apart


def _beside(peer: str, name: str, n_rows: int) -> list[Any]:
    """Our time, the ratio of the peer's to it, and both objectives."""
    ours, theirs = found = [apart(runs.svc, library, name, n_rows) for library in ("pytsvm", peer)]
    objectives = [f"{each['objective']:.7g}" for each in found]
    return [seconds(ours["fit"]), theirs["fit"] / ours["fit"], *objectives]


def large_c() -> Rows:
    """SVC.fit at C = 1000, on 10,000 rows, and the dual objectives"""
    yield ["Set", "pytsvm", "× scikit-learn", "Objective", "scikit-learn"]
    yield from with_means(
        [name, *_beside("sklearn", f"{name}-1000", 10_000)] for name in ["magic", "covtype"]
    )


def long_rows() -> Rows:
    """SVC.fit on long rows, with a tenth of the labels flipped, and the dual objectives"""
    yield ["Set", "pytsvm", "× intelex", "Objective", "intelex"]
    yield formatted(["mnist38-flipped", *_beside("intelex", "mnist38-flipped", MOST_ROWS)])


def other() -> Rows:
    """SVC.fit on sparse text and on 26 classes, with at most 10,000 rows"""
    yield ["Set", "pytsvm", "× scikit-learn", "Objective", "scikit-learn"]
    for name in [*TEXT, "letter-26"]:
        yield formatted([name, *_beside("sklearn", name, 10_000)])


def many_classes() -> Rows:
    """SVC.fit on many small classes, and the sums of the multipliers"""
    yield ["Classes × rows", "pytsvm", "× scikit-learn", "Multipliers", "scikit-learn"]
    for shape in [(100, 10), (300, 10)]:
        ours, peer = found = [
            apart(runs.many_classes, name, *shape) for name in ("pytsvm", "sklearn")
        ]
        sums = [f"{each['multipliers']:.0f}" for each in found]
        ratio = f"{peer['fit'] / ours['fit']:.3g}"
        yield ["{:,} × {}".format(*shape), seconds(ours["fit"]), ratio, *sums]
