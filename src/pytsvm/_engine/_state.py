"""The planes of a model as entries of its state. See docs/reference/model-format.md."""

from typing import Any

import numpy as np

from pytsvm._engine._expansion import KernelExpansion
from pytsvm._engine._kernel import KERNEL_NAMES, Kernel
from pytsvm._support import Matrix, StateReader, is_sparse

_CENTRE_SAMPLE = 63


def expansion_state(expansion: KernelExpansion) -> dict[str, Any]:
    kernel = expansion.kernel
    state = {
        "kernel": kernel.name,
        "gamma": kernel.gamma,
        "degree": kernel.degree,
        "coef0": kernel.coef0,
        "rows": expansion.rows,
        "intercept": expansion.intercept,
    }
    if kernel.function is not None:
        state["function"] = kernel.function
    if not expansion.holds_weights:
        state["coef"] = expansion.coef
    return state


def read_expansion(reader: StateReader, n_features: int | None, n_planes: int) -> KernelExpansion:
    intercept = reader.array("intercept", "f", (n_planes,))
    if "function" in reader and callable(reader.entry("function")):
        # Only a pickle can hold code, and the samples that go with it may be any objects.
        kernel = Kernel("callable", function=reader.entry("function"))
        coef = reader.matrix("coef", (None, n_planes))
        return KernelExpansion(kernel, reader.entry("rows"), coef, intercept)
    kernel = Kernel(
        reader.scalar("kernel", str),
        reader.scalar("gamma", float, 0),
        reader.scalar("degree", int, 0),
        reader.scalar("coef0", float),
    )
    if kernel.name not in KERNEL_NAMES or kernel.degree >= 2**31:
        reader.refuse("kernel", "is unknown")
    if n_features is None:
        reader.refuse("n_features", "is missing")
    if kernel.name == "linear" and "coef" not in reader:
        return KernelExpansion.linear(reader.matrix("rows", (n_planes, n_features)), intercept)
    rows = reader.matrix("rows", (None, n_features))
    if kernel.name == "precomputed" and not (is_sparse(rows) and (np.diff(rows.indptr) == 1).all()):
        reader.refuse("rows", "does not pick columns of a precomputed kernel")
    if kernel.is_radial and not reader.is_pickle and _fills_in(rows):
        reader.refuse("rows", "would take too much memory")
    coef = reader.matrix("coef", (rows.shape[0], n_planes))
    return KernelExpansion(kernel, rows, coef, intercept)


def _fills_in(rows: Matrix) -> bool:
    """Return whether sparse rows would grow out of proportion when a radial kernel centres them.

    The core subtracts the medians of an even sample of rows (kernel/layout.cpp). If those rows are
    dense and the rest empty, a small file asks for gigabytes. The limit is the C++ loader's.
    """
    n_rows = rows.shape[0]
    if isinstance(rows, np.ndarray) or n_rows <= _CENTRE_SAMPLE:
        return False
    sample = rows[(2 * np.arange(_CENTRE_SAMPLE) + 1) * n_rows // (2 * _CENTRE_SAMPLE)]
    counts = np.unique(sample.indices, return_counts=True)[1]
    return int(np.sum(2 * counts >= _CENTRE_SAMPLE)) * n_rows > 64 * rows.nnz + 2**20
