"""The tables of the estimators. Each yields its header, then its timed rows."""

from typing import Any

import numpy as np
import runs
from cases import DENSE, MOST_ROWS, TEXT, TWIN_ROWS
from formats import Rows, formatted, seconds, with_means
from timing import apart

SIZES = (100, 1000, TWIN_ROWS, MOST_ROWS)
FAMILY_ROWS = 7500


def _ratio(name: str, work: str, n_rows: int = MOST_ROWS, peer: str = "sklearn") -> float:
    ours, theirs = (apart(runs.svc, library, name, n_rows)[work] for library in ("pytsvm", peer))
    return theirs / ours


def sizes() -> Rows:
    """SVC.fit: how many times as fast as scikit-learn's, by the number of rows"""
    yield ["Set", *(f"{n_rows:,} rows" for n_rows in SIZES)]
    yield from with_means([name, *(_ratio(name, "fit", n) for n in SIZES)] for name in DENSE)


def fit() -> Rows:
    """SVC.fit on at most 20,000 rows, beside intelex, and the dual objectives"""
    yield ["Set", "pytsvm", "× intelex", "Objective", "scikit-learn", "intelex"]

    def row(name: str) -> list[Any]:
        found = [apart(runs.svc, library, name, MOST_ROWS) for library in runs.MODULES]
        objectives = [f"{each['objective']:.2f}" for each in found]
        return [name, seconds(found[0]["fit"]), _ratio(name, "fit", peer="intelex"), *objectives]

    yield from with_means(map(row, DENSE))


def predict() -> Rows:
    """SVC.decision_function on 2,000 rows, and predict on one row"""
    yield ["Set", "2,000 rows", "× scikit-learn", "One row", "× scikit-learn"]

    def cells(name: str, work: str) -> list[Any]:
        return [seconds(apart(runs.svc, "pytsvm", name, MOST_ROWS)[work]), _ratio(name, work)]

    yield from with_means(
        [name, *cells(name, "predict"), *cells(name, "one row")] for name in DENSE
    )


def family() -> Rows:
    """Regression, novelty, the ν forms and probabilities, on 7,500 rows, and the dual objectives"""
    theirs = "scikit-learn"
    yield ["Model", "Set", "pytsvm", f"× {theirs}", "Objective", theirs, "Log loss", theirs]
    for kind, name in [
        ("SVR", "ccpp"),
        ("NuSVR", "ccpp"),
        ("OneClassSVM", "magic"),
        ("NuSVC", "magic"),
        ("SVC", "magic"),
    ]:
        ours, peer = found = [
            apart(runs.family, library, kind, name, FAMILY_ROWS)
            for library in ("pytsvm", "sklearn")
        ]
        objectives = [f"{each['objective']:.2f}" for each in found]
        losses = [f"{each['log loss']:.4f}" if "log loss" in each else "" for each in found]
        times = [seconds(ours["fit"]), peer["fit"] / ours["fit"]]
        yield formatted([f"`{kind}`", name, *times, *objectives, *losses])


def twin() -> Rows:
    """Exact TwinSVC.fit on 5,000 rows"""
    yield ["Set", "Ridge 1", "× scikit-learn's SVC", "Time ÷ our SVC's", "Ridge 0.01 ÷ ridge 1"]

    def row(name: str) -> list[Any]:
        usual, stiff = (apart(runs.twin, name, ridge, 0)["fit"] for ridge in (1.0, 0.01))
        ours, theirs = (
            apart(runs.svc, library, name, TWIN_ROWS)["fit"] for library in ("pytsvm", "sklearn")
        )
        return [name, seconds(usual), theirs / usual, usual / ours, stiff / usual]

    yield from with_means(map(row, DENSE))


def sparse_twin() -> Rows:
    """TwinSVC(epsilon=0.3) on 5,000 rows, beside the exact twin"""
    yield ["Set", "Fit × exact", "Predict × exact", "Rows kept", "Test error", "Exact twin's"]

    def row(name: str) -> list[Any]:
        sparse, exact = found = [apart(runs.twin, name, 1.0, epsilon) for epsilon in (0.3, 0)]
        ratios = [exact[work] / sparse[work] for work in ("fit", "predict")]
        return [name, *ratios, f"{sparse['kept']:.0%}", *(f"{f['error']:.2%}" for f in found)]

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
    """Rank 500 on covtype"""
    yield ["Model", "Time", "× as fast", "Test error"]
    found = {kind: apart(runs.low_rank, kind) for kind in ("Nystroem with LinearSVC", "TwinSVC")}
    theirs = next(iter(found.values()))["fit"]
    for kind, each in found.items():
        yield [kind, seconds(each["fit"]), f"{theirs / each['fit']:.3g}", f"{each['error']:.2%}"]


def search() -> Rows:
    """WarmGridSearchCV on a 5 × 5 × 5 twin grid, with 1,000 rows and five folds"""
    yield ["Set", "Time", "× GridSearchCV", "Largest difference in a mean score"]
    for name in ["magic", "adult"]:
        ours, theirs = (apart(runs.search, kind, name, 1000) for kind in ("warm", "plain"))
        difference = np.abs(ours["scores"] - theirs["scores"]).max()
        yield formatted([name, seconds(ours["fit"]), theirs["fit"] / ours["fit"], difference])


def scaling() -> Rows:
    """Generated rows of 20 columns"""
    yield ["Model", "10,000 rows", "100,000", "1,000,000", "Largest growth"]
    for kind, key, value in [
        ("SVC", "kernel", "linear"),
        ("TwinSVC", "kernel", "linear"),
        ("LeastSquaresTwinSVC", "kernel", "linear"),
        ("TwinSVC", "rank", 100),
    ]:
        times = np.array([apart(runs.generated, kind, key, value, 10**k) for k in (4, 5, 6)])
        growth = (times[1:] / times[:-1]).max()
        yield [f"`{kind}({key}={value!r})`", *map(seconds, times), f"{growth:.3g}"]


def memory() -> Rows:
    """What SVC.fit adds to the peak memory, in MB"""
    yield ["Rows × columns", "Input", "`cache_size`", "Support vectors", "Added"]
    for n_rows, n_features, cache_size in [(50_000, 20, 200), (10_000, 500, 200)]:
        found = apart(runs.memory, n_rows, n_features, cache_size)
        sizes = [found["input"], cache_size, found["kept"], found["added"]]
        yield [f"{n_rows:,} × {n_features}", *(f"{size:.0f}" for size in sizes)]


def rate() -> Rows:
    """The RBF loop in float32, counting its dot products alone, beside SGEMM and Laplace's"""
    yield ["Columns", "GFLOP/s", "SGEMM", "Share", "Laplace ÷ RBF"]
    peak = apart(runs.product_rate)
    for n_features in (4, 16, 64, 256):
        rbf, laplace = (apart(runs.kernel_rate, n_features, name) for name in ("rbf", "laplace"))
        shares = [f"{rbf / peak:.0%}", f"{laplace / rbf:.2f}"]
        yield [str(n_features), f"{rbf:.0f}", f"{peak:.0f}", *shares]
