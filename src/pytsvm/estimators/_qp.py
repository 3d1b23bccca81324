"""The solver itself, for those who build their own models on it."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
import scipy.sparse as sp
from numpy.typing import ArrayLike, NDArray
from sklearn.utils import check_array

from pytsvm import _core
from pytsvm._engine import Kernel, SolverOptions
from pytsvm._support import (
    BOOLEAN,
    NONE,
    NOT_NEGATIVE,
    Floats,
    Matrix,
    canonical_csr,
    check_parameters,
    is_symmetric,
    number_rule,
    progress_bar,
    public_in,
    single_threaded_blas,
)
from pytsvm.estimators._parameters import KERNEL_RULES, SOLVER_RULES

_RULES = {
    **KERNEL_RULES,
    **SOLVER_RULES,
    "has_bias": BOOLEAN,
    "shrinking": BOOLEAN,
    "sum": number_rule(math.isfinite, "a finite number"),
    "absolute_sum": NONE | NOT_NEGATIVE,
}


@public_in("pytsvm")
@dataclass(frozen=True, eq=False)
class QPResult:
    """What `solve_qp` found. The model is ``g(x) = Σ beta[j]·k(x_j, x) + bias``.

    Attributes
    ----------
    beta : ndarray of shape (n,)
        The multipliers.
    bias : float
        The multiplier of ``Σβ = sum``, or the midpoint of its interval where it is not unique.
    status : {"converged", "iteration_limit", "stalled", "unbounded"}
        Why the solver stopped. "stalled" means that rounding errors barred further progress.
    n_iter : int
        The solver's steps.
    kkt_violation : float
        The largest violation of the optimality conditions, which `tol` bounds.
    equality_residual : float
        ``|Σβ − sum|``, or 0 without a bias.
    objective : float
        The objective's value at `beta`.
    values : ndarray of shape (n,)
        ``g`` on each variable's row. With a radial kernel and a loose `tol`, some are in single
        precision.
    tube : float
        The multiplier of ``Σ|β| = absolute_sum``, which acts as a further `epsilon`; otherwise 0.
        It is the half-width of a ν-SVR's tube, and minus the margin of a ν-SVC.

    Examples
    --------
    >>> from pytsvm import solve_qp
    >>> result = solve_qp([[1.0, 0.0], [0.0, 1.0]], [1.0, -1.0], -10, 10)
    >>> result.status, result.beta.round(3).tolist()
    ('converged', [1.0, -1.0])
    """

    beta: Floats
    bias: float
    status: str
    n_iter: int
    kkt_violation: float
    equality_residual: float
    objective: float
    values: Floats
    tube: float = 0.0


def solve_qp(
    K: Any,
    p: ArrayLike,
    lower: ArrayLike,
    upper: ArrayLike,
    diagonal: ArrayLike | None = None,
    tol: float = 1e-3,
    *,
    kernel: Any = "precomputed",
    gamma: float | str = "scale",
    degree: int = 3,
    coef0: float = 0.0,
    has_bias: bool = True,
    sum: float = 0.0,
    epsilon: ArrayLike | None = None,
    absolute_sum: float | None = None,
    rows: ArrayLike | None = None,
    max_iter: int = -1,
    cache_size: float | str = "auto",
    shrinking: bool = True,
    n_threads: int | None = None,
    verbose: bool = False,
) -> QPResult:
    """Minimise ``½ βᵀ(K + D)β − pᵀβ + Σ ε|β|`` subject to ``Σβ = sum`` and ``lower ≤ β ≤ upper``.

    Parameters
    ----------
    K : array-like of shape (n, n), or array-like or sparse matrix of shape (n, n_features)
        A symmetric positive semi-definite matrix. If `kernel` is given, the rows whose kernel
        matrix it is; a built-in kernel's matrix is then never formed in full.
    p : float or array-like of shape (n,)
        The linear term.
    lower, upper : float or array-like of shape (n,)
        The range of each multiplier. They may be infinite.
    diagonal : float or array-like of shape (n,), default=None
        The diagonal of ``D``, not negative. None is 0.
    tol : float, default=1e-3
        The largest violation of the optimality conditions that is accepted.
    kernel : str or callable, default="precomputed"
        How `K` is read. The names are those of `SVC`.
    gamma, degree, coef0
        The kernel's parameters, as in `SVC`.
    has_bias : bool, default=True
        False drops the constraint on ``Σβ``, and the bias is then 0.
    sum : float, default=0.0
        What the multipliers add up to.
    epsilon : float or array-like of shape (n,), default=None
        The weight of each ``|β|``, not negative. None is 0.
    absolute_sum : float, default=None
        Adds the second equality of the ν forms, ``Σ|β| = absolute_sum``. As in LIBSVM, a multiplier
        that may take either sign then stands for a positive and a negative part. The equality,
        `epsilon` and `diagonal` count both parts, even where they cancel.
    rows : array-like of int, default=None
        The row of `K` that each variable is on, so that a row can have several losses. The other
        vectors, and those of the result, then have one entry for each of `rows`.
    max_iter : int, default=-1
        The limit on the solver's steps. -1 stands for a generous limit.
    cache_size : float or "auto", default="auto"
        The budget in MB for kernel values and factors. "auto" is a quarter of the memory.
    shrinking : bool, default=True
        Whether the solver sets aside rows that seem settled.
    n_threads : int, default=None
        None means the usable cores.
    verbose : bool, default=False
        Whether to show progress on standard error.

    Returns
    -------
    QPResult
        Check its `status`: a problem that was not solved raises no error and gives no warning.

    Examples
    --------
    The dual of a linear SVM with ``C = 10``:

    >>> import numpy as np
    >>> from pytsvm import solve_qp
    >>> X, y = np.array([[0.0], [1.0], [3.0], [4.0]]), np.array([-1, -1, 1, 1])
    >>> result = solve_qp(X @ X.T, y, np.minimum(0, 10 * y), np.maximum(0, 10 * y), tol=1e-9)
    >>> (result.beta @ X).round(3).tolist(), round(result.bias, 3)
    ([1.0], -2.0)
    """
    options = dict(locals())
    check_parameters("solve_qp", _RULES, options)
    X = _check_matrix(K, is_square=kernel == "precomputed")
    row_of = np.arange(X.shape[0]) if rows is None else _check_rows(rows, X.shape[0])
    # The core wants the variables of one row side by side.
    order = np.argsort(row_of, kind="stable")
    back = np.argsort(order, kind="stable")
    p, lower, upper = (
        _vector("p", p, order),
        _vector("lower", lower, order),
        _vector("upper", upper, order),
    )
    diagonal = _vector("diagonal", 0.0 if diagonal is None else diagonal, order)
    epsilon = () if epsilon is None else _vector("epsilon", epsilon, order)
    resolved = Kernel.resolve(kernel, gamma, degree, coef0, X)
    if resolved.name == "callable":
        X = resolved.gram(X)
    if not resolved.is_native and not is_symmetric(X):
        raise ValueError("K must be symmetric. (K + K.T) / 2 states the same objective.")

    with progress_bar("Solving", 1.0, verbose) as bar, single_threaded_blas:
        solver = SolverOptions(tol, max_iter, cache_size, shrinking, n_threads)
        settings = solver.native(bar.update if verbose else None)
        found = _core.solve_qp(
            resolved.native(),
            X,
            p,
            lower,
            upper,
            diagonal,
            bool(has_bias),
            settings,
            sum,
            epsilon,
            absolute_sum,
            () if rows is None else row_of[order],
        )
    return QPResult(
        beta=found.beta[back],
        bias=found.bias,
        status=found.status,
        n_iter=found.n_iter,
        kkt_violation=found.kkt_violation,
        equality_residual=abs(float(found.beta.sum() - sum)) if has_bias else 0.0,
        objective=found.objective,
        values=found.values[back],
        tube=found.tube,
    )


def _check_matrix(K: Any, is_square: bool) -> Matrix:
    if sp.issparse(K):
        if is_square:
            raise ValueError("K must be dense, unless `kernel` says that it holds rows.")
        K = canonical_csr(K, "K")
    K = check_array(K, accept_sparse="csr", dtype=np.float64, order="C", input_name="K")
    if is_square and K.shape[0] != K.shape[1]:
        raise ValueError(
            f"K must be square, but its shape is {K.shape}. To give rows, name their `kernel`."
        )
    return K


def _check_rows(rows: ArrayLike, n_rows: int) -> NDArray[np.intp]:
    row_of = np.asarray(rows)
    is_list = row_of.ndim == 1 and row_of.size > 0 and row_of.dtype.kind in "iu"
    if not is_list or row_of.min() < 0 or row_of.max() >= n_rows:
        raise ValueError(f"rows must be a list of one or more integers from 0 to {n_rows - 1}.")
    return row_of.astype(np.intp)


def _vector(name: str, values: ArrayLike, order: NDArray[np.intp]) -> Floats:
    """Return one number for each variable, in the given order."""
    vector, n = np.asarray(values), len(order)
    if vector.dtype.kind not in "biuf" or vector.shape not in ((), (n,)):
        raise ValueError(
            f"{name} must be a number or {n} numbers, one for each variable, but it has shape "
            f"{vector.shape} and type {vector.dtype}."
        )
    if np.isnan(vector).any():
        raise ValueError(f"{name} contains NaN.")
    return np.full(n, vector, dtype=np.float64)[order]
