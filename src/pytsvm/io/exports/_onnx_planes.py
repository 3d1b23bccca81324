"""The router and the planes' values in ONNX's operators."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pytsvm._predictor import Csr, Planes, as_scipy
from pytsvm._support import Floats
from pytsvm.io.exports._graph import Graph

# Where ‖x‖² + ‖z‖² − 2x·z is over this share of ‖x‖², it has lost at most about three digits.
_CANCELLING = 2e-3
# Where gamma·‖x‖² is below this, an RBF kernel's value loses no more than that, however near z is.
_HARMLESS = 100.0


class Cell:
    """The model that some rows go to, which with a router is known only when the graph runs.

    The models differ in their arrays alone. Those are stacked, so that one set of nodes serves all.
    """

    def __init__(self, graph: Graph, models: Sequence[Planes], number: str | None = None) -> None:
        self.graph, self.models, self._number = graph, models, number
        self.first = models[0]

    def take(self, array_of: Callable[[Planes], NDArray[Any]]) -> str:
        """Return the tensor of this cell's array. The arrays may differ in their length."""
        if self._number is None:
            return self.graph.constant(array_of(self.first))
        arrays, n_bytes = [], 0
        for model in self.models:
            arrays.append(array_of(model))
            n_bytes += arrays[-1].nbytes
            self.graph.require_room(n_bytes)
        ends = np.cumsum([0, *map(len, arrays)])[:, None]
        start, end = (self.graph.add("Gather", each, self._number) for each in (ends, ends[1:]))
        return self.graph.add("Slice", np.concatenate(arrays), start, end, [0])


def by_cell(
    graph: Graph,
    centres: Floats | None,
    models: Sequence[Planes],
    X: str,
    width: int,
    compute: Callable[[Cell, str], str],
) -> str:
    """Return the `width` columns that `compute` gives for each row, in the model of its cell."""
    add = graph.add
    if len({_shared_fields(model) for model in models}) > 1:
        raise ValueError("ONNX export needs the same kernel and the same rule in every cell.")
    row_cost = max(
        *(model.rows.shape[0] for model in models),
        len(models[0].intercept),
        models[0].rule.n_classes ** 2,
    )

    def in_cell(number: str | None, rows: str) -> str:
        cell = Cell(graph, models, number)
        return graph.in_batches(rows, row_cost, lambda batch: compute(cell, batch))

    if centres is None:
        return in_cell(None, X)

    def routed(rows: str) -> str:
        nearest = _nearest(graph, centres, rows)

        def fill_in(results: str, number: str) -> str:
            own = add("Transpose", add("NonZero", add("Equal", nearest, number)))
            return add("ScatterND", results, own, in_cell(number, add("GatherND", rows, own)))

        present = add("Unique", nearest)
        return graph.reduce(
            graph.for_each_row(rows, np.zeros(width)), [(present, np.int64)], fill_in
        )

    return graph.in_batches(X, len(centres) * width, routed)


def _shared_fields(model: Planes) -> tuple[object, ...]:
    rule = model.rule
    ranks = None if rule.tie_ranks is None else rule.tie_ranks.tobytes()
    voting = (rule.against_rest, rule.break_ties, rule.scores_pairs, rule.earlier_wins_boundary)
    return model.kernel, model.gamma, model.degree, model.coef0, rule.kind, voting, ranks


def _nearest(graph: Graph, centres: Floats, X: str) -> str:
    """Sum the squares a column at a time, so that they round as they do in the core."""
    add = graph.add

    def add_column(total: str, of_rows: str, of_centres: str) -> str:
        differences = add("Sub", add("Unsqueeze", of_rows, [1]), of_centres)
        return add("Add", total, add("Mul", differences, differences))

    zeros = graph.for_each_row(X, np.zeros(len(centres)))
    squares = graph.reduce(zeros, [(add("Transpose", X), float), (centres.T, float)], add_column)
    return add("ArgMin", squares, axis=1, keepdims=0)


def plane_values(cell: Cell, X: str) -> str:
    graph, add, model = cell.graph, cell.graph.add, cell.first
    intercept = cell.take(lambda each: each.intercept)
    if model.kernel == "linear":
        return add(
            "Add", add("MatMul", X, cell.take(lambda each: _weights(graph, each))), intercept
        )
    coef = cell.take(lambda each: _with_a_row(graph, each.coef))
    if model.kernel == "precomputed":
        K = add("Gather", X, cell.take(_picked_columns), axis=1)
    elif model.kernel in ("rbf", "laplace"):
        K = _radial_kernel(cell, X)
    else:
        Z = cell.take(lambda each: _with_a_row(graph, each.rows))
        K = add("Add", graph.times(add("MatMul", X, add("Transpose", Z)), model.gamma), model.coef0)
        K = add("Pow", K, float(model.degree)) if model.kernel == "poly" else add("Tanh", K)
    return add("Add", add("MatMul", K, coef), intercept)


def _weights(graph: Graph, model: Planes) -> Floats:
    """Return a column of weights for each linear plane."""
    if model.coef is None:
        return graph.dense(model.rows).T
    graph.require_room(8 * model.rows.shape[1] * len(model.intercept))
    return graph.dense(as_scipy(model.rows).T @ as_scipy(model.coef))


def _with_a_row(graph: Graph, matrix: Floats | Csr | None) -> Floats:
    """A model without support vectors gets one, whose coefficients are zero."""
    assert matrix is not None
    return graph.dense(matrix) if matrix.shape[0] else np.zeros((1, matrix.shape[1]))


def _picked_columns(model: Planes) -> NDArray[np.int64]:
    assert isinstance(model.rows, Csr)
    return model.rows.indices.astype(np.int64) if model.rows.shape[0] else np.zeros(1, np.int64)


def _radial_kernel(cell: Cell, X: str) -> str:
    """Take ‖x‖² + ‖z‖² − 2x·z about a centre, and then the differences wherever that cancels."""
    graph, add, gamma = cell.graph, cell.graph.add, cell.first.gamma
    Z = cell.take(lambda each: _with_a_row(graph, each.rows))
    centre = cell.take(lambda each: np.median(_with_a_row(graph, each.rows), axis=0))
    near_X, near_Z = add("Sub", X, centre), add("Transpose", add("Sub", Z, centre))
    of_X = add("ReduceSum", add("Mul", near_X, near_X), [1])
    of_Z = add("ReduceSum", add("Mul", near_Z, near_Z), [0])
    # One product gives all three terms: (x, ‖x‖², 1)·(−2z, 1, ‖z‖²).
    left = graph.side_by_side(near_X, add("Pad", of_X, [0, 0, 0, 1], 1.0))
    right = add("Concat", add("Mul", near_Z, -2.0), add("Pad", of_Z, [1, 0, 0, 0], 1.0), axis=0)
    squares = add("MatMul", left, right)

    def from_differences(pairs: str) -> str:
        rows, vectors = (add("Gather", pairs, side, axis=1) for side in (0, 1))
        differences = add("Sub", add("Gather", X, rows), add("Gather", Z, vectors))
        return add("ReduceSum", add("Mul", differences, differences), [1])

    def mended() -> str:
        # NaN, from norms that overflow, is not greater either.
        is_sound = add("Greater", squares, graph.times(of_X, _CANCELLING))
        pairs = add("Transpose", add("NonZero", add("Not", is_sound)))
        exact = graph.in_batches(pairs, cell.first.rows.shape[1], from_differences, np.int64)
        return add("ScatterND", squares, pairs, add("Squeeze", exact, [1]))

    def decayed(distances: str) -> str:
        # `times` is not needed, since a branch or a root keeps this from the MatMul.
        return add("Exp", add("Mul", distances, -gamma))

    if cell.first.kernel == "laplace":
        return decayed(add("Sqrt", mended()))
    is_finite = add("Less", add("ReduceMax", of_Z), np.inf)
    limit = add("Where", is_finite, add("Div", _HARMLESS, gamma), 0.0)
    is_harmless = add("Less", add("ReduceMax", of_X), limit)
    return graph.choose(is_harmless, lambda: decayed(squares), lambda: decayed(mended()))
