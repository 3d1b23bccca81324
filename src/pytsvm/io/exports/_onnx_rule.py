"""From the planes' values to scores, a class and probabilities, in ONNX's operators.

This follows decision_rule.cpp and probability.cpp, and the tests hold them equal.
"""

import numpy as np
import scipy.sparse

from pytsvm._predictor import Planes, Rule
from pytsvm._support import Floats
from pytsvm.io.exports._graph import Graph
from pytsvm.io.exports._onnx_planes import Cell

_LEAST_PROBABILITY = 1e-7


def n_scores(model: Planes) -> int:
    if model.rule.n_classes <= 2:
        return 1
    return len(model.intercept) if model.rule.gives_pairs else model.rule.n_classes


def decide(cell: Cell, values: str) -> tuple[str, str]:
    """Return a classifier's scores, and a column with the number of each row's class."""
    graph, add, rule = cell.graph, cell.graph.add, cell.first.rule
    # By how much a row favours the later class of each binary problem.
    if rule.kind == "twin":
        sizes = add("Abs", add("Mul", values, cell.take(_plane_scales)))
        n_planes = len(cell.first.intercept)
        leads = add("Sub", *(graph.columns(sizes, range(side, n_planes, 2)) for side in (0, 1)))
    else:
        leads = values if rule.n_classes == 2 else add("Neg", values)
    later_wins = add("Greater" if rule.earlier_wins_boundary else "GreaterOrEqual", leads, 0.0)
    if rule.n_classes == 2:
        return leads, graph.cast(later_wins, float)
    if rule.against_rest:
        scores = ranking = _against_rest(cell, leads)
    else:
        scores, ranking = _vote(graph, rule, leads, later_wins)
    return values if rule.gives_pairs else scores, graph.cast(add("ArgMax", ranking, axis=1), float)


def _plane_scales(model: Planes) -> Floats:
    scales = model.rule.plane_scales
    return np.ones(len(model.intercept)) if scales is None else scales


def _against_rest(cell: Cell, leads: str) -> str:
    add, everyone = cell.graph.add, np.ones(cell.first.rule.n_classes, dtype=bool)
    takes_part = cell.take(
        lambda model: everyone if model.rule.takes_part is None else model.rule.takes_part
    )
    lowest = add("ReduceMin", add("Where", takes_part, leads, np.inf), [1])
    below = add("Sub", add("Sub", lowest, add("Abs", lowest)), 1.0)
    return add("Where", takes_part, leads, below)


def _vote(graph: Graph, rule: Rule, leads: str, later_wins: str) -> tuple[str, str]:
    """Return each class's score, and the value whose largest is the class that is chosen."""
    add, n_classes = graph.add, rule.n_classes
    if rule.break_ties and rule.scores_pairs:
        raise ValueError("break_ties must be False when decision_function_shape is 'ovo'.")
    earlier, later = np.triu_indices(n_classes, 1)
    identity = scipy.sparse.identity(n_classes, format="csr")
    sides = graph.constant(graph.dense(identity[later] - identity[earlier]))

    def count(wins: str) -> str:
        # A class has the vote of each pair in which it is the earlier one, unless the later wins.
        won = add("MatMul", graph.cast(wins, float), sides)
        return add("Add", won, np.arange(n_classes - 1.0, -1, -1))

    sums = add("MatMul", leads, sides)
    squeezed = add("Div", sums, add("Mul", add("Add", add("Abs", sums), 1.0), 3.0))
    scores = add("Add", count(later_wins), squeezed)
    if rule.break_ties:
        return scores, scores
    ranks = np.arange(n_classes) if rule.tie_ranks is None else rule.tie_ranks
    on_boundary = add("And", add("Equal", leads, 0.0), ranks[later] > ranks[earlier])
    votes = count(add("Or", add("Greater", leads, 0.0), on_boundary))
    return scores, add("Sub", votes, ranks / n_classes)


def sigmoid(graph: Graph, scores: str, a: object, b: object) -> str:
    """Return 1 / (1 + exp(a·s + b))."""
    exponent = graph.add("Add", graph.times(scores, a), b)
    return graph.add("Reciprocal", graph.add("Add", graph.add("Exp", exponent), 1.0))


def pairwise_probabilities(cell: Cell, values: str) -> str:
    graph, add, n_classes = cell.graph, cell.graph.add, cell.first.rule.n_classes
    sigmoids = cell.take(lambda model: np.asarray(model.sigmoids))
    a, b = (add("Gather", sigmoids, line) for line in (0, 1))
    of_earlier = sigmoid(graph, add("Neg", values) if n_classes == 2 else values, a, b)
    of_earlier = graph.clip(of_earlier, _LEAST_PROBABILITY, 1 - _LEAST_PROBABILITY)
    of_later = add("Sub", 1.0, of_earlier)
    if n_classes == 2:
        return graph.side_by_side(of_earlier, of_later)

    # r[i, j] is the probability of i in its pair with j, and 0 on the diagonal.
    earlier, later = np.triu_indices(n_classes, 1)
    places = np.zeros((n_classes, n_classes), dtype=np.int64)
    places[earlier, later] = 1 + np.arange(len(earlier))
    places[later, earlier] = 1 + len(earlier) + np.arange(len(earlier))
    entries = graph.side_by_side(graph.for_each_row(values, [0.0]), of_earlier, of_later)
    r, transposed = graph.columns(entries, places), graph.columns(entries, places.T)
    # The probabilities are a multiple of (Q + 11ᵀ)⁻¹1, with Q = diag(Σⱼ r[j, i]²) − r ∘ rᵀ.
    diagonal = add("Mul", add("ReduceSum", add("Mul", r, r), [1]), np.eye(n_classes))
    matrix = add("Add", add("Sub", diagonal, add("Mul", r, transposed)), 1.0)
    solution = _solve_for_ones(graph, matrix, n_classes)
    return add("Div", solution, add("ReduceSum", solution, [1]))


def _solve_for_ones(graph: Graph, matrices: str, size: int) -> str:
    """Solve Ax = 1 for each positive definite A by Gauss-Jordan, which then needs no pivoting."""
    add = graph.add

    def eliminate(system: str, pivot: str, is_pivot: str) -> str:
        row, column = (add("Gather", system, pivot, axis=axis) for axis in (1, 2))
        row = add("Div", row, add("Gather", row, pivot, axis=2))
        return add("Where", is_pivot, row, add("Sub", system, add("Mul", column, row)))

    system = add("Pad", matrices, [0, 0, 0, 0, 0, 1], 1.0)
    pivots, masks = np.arange(size)[:, None], np.eye(size, dtype=bool)[:, :, None]
    solved = graph.reduce(system, [(pivots, np.int64), (masks, bool)], eliminate)
    return add("Gather", solved, size, axis=2)
