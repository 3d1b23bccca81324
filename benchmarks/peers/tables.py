"""Tables for docs/reference/measurements.md. Each yields its header, then its timed rows."""

from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np
import runs
from cases import DENSE, MOST_ROWS, REGRESSION, TEXT, TWIN_ROWS
from cell_sized import cell_sized
from command import command, covtype
from formats import Rows, seconds, with_means
from hard import large_c, linear_rows, long_rows, many_classes, sparse_twin
from timing import apart

# scikit-learn takes minutes on more.
SVR_ROWS = 20_000
FAMILY_ROWS = 12_000


@cache
def _svc(library: str, name: str, n_rows: int = MOST_ROWS, simd: str | None = None) -> Any:
    predicts = name in DENSE and n_rows == MOST_ROWS
    return apart(runs.svc, library, name, n_rows, predicts, simd=simd)


def _ratios(name: str, work: str, simd: str | None = None) -> list[float]:
    ours = _svc("pytsvm", name, MOST_ROWS, simd)[work]
    return [_svc(peer, name, MOST_ROWS, None)[work] / ours for peer in ("sklearn", "intelex")]


def fit() -> Rows:
    """SVC.fit: how many times as fast as each peer, and the dual objectives"""
    yield ["Set", "pytsvm", "× scikit-learn", "× intelex", "Objective", "scikit-learn", "intelex"]

    def row(name: str) -> list[Any]:
        found = [_svc(library, name, MOST_ROWS, None) for library in runs.MODULES]
        objectives = [f"{each['objective']:.2f}" for each in found]
        return [name, seconds(found[0]["fit"]), *_ratios(name, "fit"), *objectives]

    yield from with_means(map(row, DENSE))


def predict() -> Rows:
    """SVC.decision_function in float64, and predict on one row"""
    yield ["Set", "pytsvm", "× scikit-learn", "× intelex", "One row", "× scikit-learn"]

    def row(name: str) -> list[Any]:
        ours = _svc("pytsvm", name, MOST_ROWS, None)
        one_row = [seconds(ours["one row"]), _ratios(name, "one row")[0]]
        return [name, seconds(ours["predict"]), *_ratios(name, "predict"), *one_row]

    yield from with_means(map(row, DENSE))


def avx2() -> Rows:
    """pytsvm held to AVX2, beside peers that use all that the CPU has"""
    yield ["Set", "Fit × scikit-learn", "× intelex", "Decision × scikit-learn", "× intelex"]
    yield from with_means(
        [name, *_ratios(name, "fit", "avx2"), *_ratios(name, "predict", "avx2")] for name in DENSE
    )


def small() -> Rows:
    """SVC.fit on few rows"""
    yield ["Set", "100 rows", "× scikit-learn", "500 rows", "× scikit-learn"]

    def cells(name: str, n_rows: int) -> list[Any]:
        ours = _svc("pytsvm", name, n_rows)["fit"]
        return [seconds(ours), _svc("sklearn", name, n_rows)["fit"] / ours]

    yield from with_means([name, *cells(name, 100), *cells(name, 500)] for name in DENSE)


def other() -> Rows:
    """SVC.fit on sparse text, and on 26 classes"""
    yield ["Set", "pytsvm", "× scikit-learn", "Objective", "scikit-learn"]
    for name in [*TEXT, "letter-26"]:
        ours, theirs = _svc("pytsvm", name), _svc("sklearn", name)
        objectives = [f"{each['objective']:.2f}" for each in (ours, theirs)]
        yield [name, seconds(ours["fit"]), f"{theirs['fit'] / ours['fit']:.3g}", *objectives]


def svr() -> Rows:
    """SVR.fit on standardised targets, with at most 20,000 rows, and the dual objectives"""
    yield [
        "Set",
        "Rows",
        "pytsvm",
        "× scikit-learn",
        "× intelex",
        "Objective",
        "scikit-learn",
        "intelex",
    ]

    def row(name: str) -> list[Any]:
        found = [apart(runs.family, library, "SVR", {}, name, SVR_ROWS) for library in runs.MODULES]
        ours, objectives = found[0], [f"{each['objective']:.2f}" for each in found]
        ratios = [peer["fit"] / ours["fit"] for peer in found[1:]]
        return [name, f"{ours['rows']:,}", seconds(ours["fit"]), *ratios, *objectives]

    yield from with_means(map(row, REGRESSION))


def family() -> Rows:
    """The ν models and probabilities, with at most 12,000 rows, and the dual objectives"""
    yield [
        "Model",
        "Set",
        "pytsvm",
        "× scikit-learn",
        "Objective",
        "scikit-learn",
        "Log loss",
        "scikit-learn",
    ]

    def row(kind: str, parameters: dict[str, Any], name: str) -> list[Any]:
        ours, theirs = found = [
            apart(runs.family, library, kind, parameters, name, FAMILY_ROWS)
            for library in ("pytsvm", "sklearn")
        ]
        objectives = [f"{each['objective']:.2f}" for each in found]
        losses = [f"{each['log loss']:.4f}" if "log loss" in each else "" for each in found]
        ratio = theirs["fit"] / ours["fit"]
        return [f"`{kind}`", name, seconds(ours["fit"]), ratio, *objectives, *losses]

    classes = ["letter", "magic", "adult"]
    for kind, parameters, names in [
        ("OneClassSVM", {"nu": 0.1}, classes),
        ("NuSVC", {"nu": 0.4}, classes),
        ("NuSVR", {"nu": 0.5}, REGRESSION),
        ("SVC", {"probability": True, "random_state": 0}, classes),
    ]:
        yield from with_means(row(kind, parameters, name) for name in names)


def twin() -> Rows:
    """Exact TwinSVC.fit on 10,000 rows"""
    yield ["Set", "Ridge 1", "× scikit-learn's SVC", "Time ÷ our SVC's", "Ridge 0.01 ÷ ridge 1"]

    def row(name: str) -> list[Any]:
        usual, stiff = (apart(runs.twin, name, ridge)["fit"] for ridge in (1.0, 0.01))
        ours, theirs = (_svc(library, name, TWIN_ROWS)["fit"] for library in ("pytsvm", "sklearn"))
        return [name, seconds(usual), theirs / usual, usual / ours, stiff / usual]

    yield from with_means(map(row, DENSE))


def linear() -> Rows:
    """The linear kernel beside LinearSVC(loss="hinge"), and the primal objectives"""
    yield ["Set", "LinearSVC", "SVC × as fast", "TwinSVC × as fast", "Objective", "LinearSVC"]
    for name in ["covtype", *TEXT]:
        theirs, *ours = (apart(runs.linear, kind, name) for kind in ("LinearSVC", "SVC", "TwinSVC"))
        ratios = [f"{theirs['fit'] / each['fit']:.3g}" for each in ours]
        objectives = [f"{each['objective']:.2f}" for each in (ours[0], theirs)]
        yield [name, seconds(theirs["fit"]), *ratios, *objectives]


def rank() -> Rows:
    """Rank 1000 on covtype"""
    yield ["Model", "Time", "× as fast", "Test error"]
    found = {kind: apart(runs.low_rank, kind) for kind in ("Nystroem with LinearSVC", "TwinSVC")}
    theirs = next(iter(found.values()))["fit"]
    for kind, each in found.items():
        yield [kind, seconds(each["fit"]), f"{theirs / each['fit']:.3g}", f"{each['error']:.2%}"]


def search() -> Rows:
    """WarmGridSearchCV on a 7 × 7 × 7 twin grid, with 1,000 rows and five folds"""
    yield ["Set", "Time", "× GridSearchCV", "Largest difference in a mean score"]

    def row(name: str) -> list[Any]:
        ours, theirs = (apart(runs.search, kind, name, 1000) for kind in ("warm", "plain"))
        difference = np.abs(ours["scores"] - theirs["scores"]).max()
        return [name, seconds(ours["fit"]), theirs["fit"] / ours["fit"], f"{difference:.2g}"]

    yield from with_means(map(row, DENSE))


def scaling() -> Rows:
    """Generated rows of 20 columns"""
    yield ["Model", "10,000 rows", "100,000", "1,000,000", "Largest growth"]
    for kind, key, value in [
        ("SVC", "kernel", "linear"),
        ("TwinSVC", "kernel", "linear"),
        ("LeastSquaresTwinSVC", "kernel", "linear"),
        ("TwinSVC", "rank", 200),
    ]:
        times = np.array([apart(runs.generated, kind, {key: value}, 10**k) for k in (4, 5, 6)])
        growth = (times[1:] / times[:-1]).max()
        yield [f"`{kind}({key}={value!r})`", *map(seconds, times), f"{growth:.3g}"]


def memory() -> Rows:
    """What SVC.fit adds to the peak memory, in MB"""
    yield ["Rows × columns", "Input", "`cache_size`", "Support vectors", "Added"]
    for n_rows, n_features, cache_size in [(100_000, 20, 200), (20_000, 500, 200)]:
        found = apart(runs.memory, n_rows, n_features, cache_size)
        sizes = [found["input"], cache_size, found["kept"], found["added"]]
        yield [f"{n_rows:,} × {n_features}", *(f"{size:.0f}" for size in sizes)]


def rate() -> Rows:
    """The RBF loop in float32, counting its dot products alone, beside SGEMM and Laplace's"""
    yield ["Columns", "GFLOP/s", "SGEMM", "Share", "Laplace ÷ RBF"]
    peak = apart(runs.product_rate)
    for n_features in (4, 16, 64, 256, 784):
        rbf, laplace = (apart(runs.kernel_rate, n_features, name) for name in ("rbf", "laplace"))
        shares = [f"{rbf / peak:.0%}", f"{laplace / rbf:.2f}"]
        yield [str(n_features), f"{rbf:.0f}", f"{peak:.0f}", *shares]


_ALL = [
    fit,
    predict,
    avx2,
    small,
    cell_sized,
    other,
    large_c,
    long_rows,
    many_classes,
    svr,
    family,
    twin,
    sparse_twin,
    linear_rows,
    linear,
    rank,
    search,
    scaling,
    memory,
    rate,
    command,
    covtype,
]
TABLES: dict[str, Callable[[], Rows]] = {table.__name__: table for table in _ALL}
