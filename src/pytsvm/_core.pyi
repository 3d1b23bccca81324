"""The compiled core.

A matrix is a two-dimensional array or a SciPy CSR matrix with sorted, distinct indices; other
number types are converted. Every function checks its input (ValueError), releases the GIL and
hears Ctrl-C. `progress` is called on the calling thread with the share of the work that is done.
"""

from collections.abc import Callable, Sequence
from typing import Any, Literal, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.sparse import csr_matrix

_Matrix: TypeAlias = NDArray[Any] | csr_matrix
_Floats: TypeAlias = NDArray[np.float64]

# Kernels

class Kernel:
    def __init__(
        self, name: str, gamma: float = 1.0, degree: int = 3, coef0: float = 0.0
    ) -> None: ...

class Expansion:
    def __init__(
        self, kernel: Kernel, rows: _Matrix, coef: _Matrix, intercept: ArrayLike
    ) -> None: ...
    def evaluate(self, X: _Matrix, n_threads: int = 1) -> _Floats: ...

def kernel_matrix(kernel: Kernel, X: _Matrix, Z: _Matrix, n_threads: int = 1) -> _Floats: ...
def simd_paths() -> list[str]: ...
def simd_path() -> str: ...

# Solver

class Settings:
    def __init__(
        self,
        *,
        tol: float = 1e-3,
        max_iter: int = -1,
        cache_size: float = 200.0,
        shrinking: bool = True,
        n_threads: int = 1,
        progress: Callable[[float], object] | None = None,
        prepare_thread: Callable[[], object] | None = None,
    ) -> None: ...

class Solution:
    beta: _Floats
    values: _Floats
    weights: _Floats
    bias: float
    tube: float
    objective: float
    kkt_violation: float
    n_iter: int
    status: Literal["converged", "iteration_limit", "stalled", "unbounded"]

def solve_qp(
    kernel: Kernel,
    X: _Matrix,
    p: ArrayLike,
    lower: ArrayLike,
    upper: ArrayLike,
    diagonal: ArrayLike,
    has_bias: bool,
    settings: Settings,
    sum: float = 0.0,
    epsilon: ArrayLike = ...,
    absolute_sum: float | None = None,
    rows: ArrayLike = ...,
) -> Solution: ...

# Planes, as structured arrays.

# subset, loss, target, cost: see problems.hpp.
LOSS_TERM: np.dtype[np.void]
# plane, row, beta.
MULTIPLIER: np.dtype[np.void]
# bias; squared_norm, βᵀKβ; lowest and highest, of g on the plane's rows; kkt_violation; status;
# n_iter, which is 0 for a constant; begin and end, of its multipliers that are not zero.
PLANE_SUMMARY: np.dtype[np.void]

class Growth: ...

def solve_planes(
    kernel: Kernel,
    X: _Matrix,
    subsets: ArrayLike,
    weights: ArrayLike,
    terms: NDArray[np.void],
    ridges: ArrayLike,
    targets: ArrayLike,
    has_bias: bool,
    start: NDArray[np.void],
    keeps_weights: bool,
    settings: Settings,
    growth: Growth | None = None,
) -> tuple[NDArray[np.void], _Floats, _Floats, NDArray[np.void]]:
    """Return the summaries, the mean of g for each term, the weights and the multipliers."""

def find_support(
    summaries: NDArray[np.void], pool: NDArray[np.void], subsets: ArrayLike
) -> tuple[NDArray[np.void], NDArray[np.int32], NDArray[np.int32]]: ...

class DecisionRule:
    def __init__(self, fields: object) -> None: ...
    def score(self, values: _Floats) -> _Floats: ...
    def choose(self, values: _Floats) -> NDArray[np.int32]: ...
    def half_spaces(self) -> list[float]: ...

class Model:
    def __init__(self, planes: Expansion, rule: DecisionRule) -> None: ...
    def decision_function(self, X: _Matrix, n_threads: int = 1) -> _Floats: ...
    def classify(self, X: _Matrix, n_threads: int = 1) -> NDArray[np.int32]: ...

class Predictor(Model):
    """Runs the predictor of a document in format 3, whose member "0" is the first of `arrays`.

    A row holds a text as the code that `encode` gives it. `run` returns an array for each of
    `outputs`: "class", "scores", "probabilities", "accepted" or "interval".
    """

    def __init__(self, document: str, arrays: Sequence[NDArray[Any]]) -> None: ...
    def encode(self, column: int, texts: list[str]) -> _Floats: ...
    def run(self, X: _Matrix, outputs: Sequence[str], n_threads: int = 1) -> list[NDArray[Any]]: ...

commit: str  # that the core was built from, or ""

# Probabilities: see probability.hpp.

def fit_sigmoids(
    values: _Floats, classes: ArrayLike, weights: ArrayLike, n_threads: int = 1
) -> tuple[_Floats, _Floats]: ...
def class_probabilities(values: _Floats, a: _Floats, b: _Floats, n_classes: int) -> _Floats: ...

# The warp: see warp/warp.hpp.

def learn_warp(
    X: _Matrix,
    targets: ArrayLike,
    has_classes: bool,
    weights: ArrayLike,
    units: ArrayLike,
    sources: ArrayLike,
    seed: int,
    settings: Settings,
) -> tuple[NDArray[np.int64], _Floats, _Floats]:
    """Return where each column's knots start, the knots and their values."""

def piecewise_linear(
    X: _Matrix, offsets: ArrayLike, knots: _Floats, values: _Floats, n_threads: int = 1
) -> _Floats:
    """Return the mapped array, or the mapped entries of a CSR matrix."""

# Cells

class Router:
    def __init__(self, centres: _Floats) -> None: ...
    def route(self, X: _Matrix, n_threads: int = 1) -> NDArray[np.int32]: ...
    def serving(self, margins: _Floats, X: _Matrix, n_threads: int = 1) -> NDArray[np.int32]: ...
    def partition(
        self,
        X: _Matrix,
        weights: _Floats,
        least_rows: int,
        n_threads: int = 1,
        progress: Callable[[float], object] | None = None,
    ) -> tuple[_Floats, NDArray[np.int64], NDArray[np.int32]]:
        """Return the margins, where each cell's rows start, and the rows. No weights keeps all."""

def digest_rows(X: _Matrix) -> NDArray[np.uint64]: ...
def merge_copies(
    X: _Matrix, labels: ArrayLike, weights: _Floats, targets: _Floats, most: int
) -> tuple[_Floats, _Floats]:
    """Return new weights and targets. There may be no targets."""

def find_centres(sample: _Floats, rows_per_cell: float, n_threads: int = 1) -> _Floats: ...

# Bounds

def kl_inverse(q: ArrayLike, c: ArrayLike, n_threads: int = 1) -> _Floats: ...
def gaussian_loss(
    margins: ArrayLike, scales: Sequence[float], threshold: float, n_threads: int = 1
) -> float: ...
def radial_centre(rows: _Matrix) -> tuple[list[int], list[float]]: ...
def search_scales(
    margins: ArrayLike,
    divergences: Sequence[Sequence[Sequence[float]]],
    confidence: float,
    thresholds: Sequence[float],
) -> list[tuple[list[float], float]]: ...
