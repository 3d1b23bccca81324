"""A `Model` in ONNX's operators. It follows decision_rule.cpp, and the tests hold the two equal."""

import numpy as np
import scipy.sparse

from pytsvm._engine import DecisionRule, KernelExpansion, Model
from pytsvm._support import squared_norms
from pytsvm.io.exports._graph import Graph, Port

# 32 MB: the size of one batch's kernel values, or of its planes' values if they are more.
_BATCH_VALUES = 1 << 22


def add_model(graph: Graph, model: Model, X: Port) -> list[Port]:
    """Return the scores and, unless it is a regression, the number of each row's class."""
    expansion, rule = model.expansion, model.rule
    if expansion.kernel.name == "callable":
        raise ValueError("A callable kernel is Python code, which no other program can run.")

    def compute(batch: str) -> list[Port]:
        values = _plane_values(graph, expansion, batch)
        return _decide(graph, rule, graph.require_finite(values, "the kernel overflows"))

    X = X._replace(name=graph.require_finite(X.name, "the rows hold NaN or infinity"))
    widest = max(expansion.coef.shape[0], rule.n_planes)
    return graph.in_batches(X, max(1, _BATCH_VALUES // widest), compute)


def _plane_values(graph: Graph, expansion: KernelExpansion, X: str) -> str:
    add, kernel = graph.add, expansion.kernel
    if expansion.coef.shape[0] == 0:
        zeros = add("Mul", add("Slice", X, [0], [1], [1]), 0.0)
        return add("Add", zeros, expansion.intercept)
    if kernel.name == "linear":
        return add("Add", add("MatMul", X, graph.dense(expansion.weights).T), expansion.intercept)
    if kernel.name == "precomputed":
        K = add("Gather", X, expansion.rows.indices, axis=1)
    elif kernel.name == "laplace":
        raise ValueError("The Laplace kernel cannot be exported to ONNX.")
    elif kernel.name == "rbf":
        # Centring keeps ‖x‖² + ‖z‖² − 2x·z from cancelling.
        Z = graph.dense(expansion.rows)
        centre = np.median(Z, axis=0)
        X, Z = add("Sub", X, centre), Z - centre
        norms = add("Add", add("ReduceSum", add("Mul", X, X), [1]), squared_norms(Z))
        squares = add("Max", add("Sub", norms, add("MatMul", X, 2 * Z.T)), 0.0)
        K = add("Exp", graph.times(squares, -kernel.gamma))
    else:
        K = graph.times(add("MatMul", X, graph.dense(expansion.rows).T), kernel.gamma)
        K = add("Add", K, kernel.coef0)
        K = add("Pow", K, float(kernel.degree)) if kernel.name == "poly" else add("Tanh", K)
    return add("Add", add("MatMul", K, graph.dense(expansion.coef)), expansion.intercept)


def _decide(graph: Graph, rule: DecisionRule, values: str) -> list[Port]:
    add, n_classes = graph.add, rule.n_classes
    if rule.kind == "regression":
        return [Port(add("ReduceMean", values, [1], keepdims=0), float)]
    # By how much a row favours the later class of each binary problem.
    if rule.kind == "twin":
        sizes = add("Abs", add("Mul", values, rule.scaled(np.ones(rule.n_planes))))
        sides = (add("Slice", sizes, [first], [rule.n_planes], [1], [2]) for first in (0, 1))
        leads = add("Sub", *sides)
    else:
        leads = values if n_classes == 2 else add("Neg", values)
    wins = "Greater" if rule.earlier_wins_boundary else "GreaterOrEqual"
    if n_classes == 2:
        scores = add("Squeeze", leads, [1])
        return [Port(scores, float), Port(graph.cast(add(wins, scores, 0.0), np.int64), np.int64)]
    if rule.against_rest:
        scores = ranking = _against_rest(graph, rule, leads)
    else:
        scores, ranking = _vote(graph, rule, leads, add(wins, leads, 0.0))
    chosen = Port(add("ArgMax", ranking, axis=1, keepdims=0), np.int64)
    if rule.scores_pairs:
        return [Port(values, float, rule.n_planes), chosen]
    return [Port(scores, float, n_classes), chosen]


def _against_rest(graph: Graph, rule: DecisionRule, leads: str) -> str:
    if rule.takes_part is None or rule.takes_part.all():
        return leads
    add = graph.add
    lowest = add("ReduceMin", add("Where", rule.takes_part, leads, np.inf), [1])
    below = add("Sub", add("Sub", lowest, add("Abs", lowest)), 1.0)
    return add("Where", rule.takes_part, leads, below)


def _vote(graph: Graph, rule: DecisionRule, leads: str, later_wins: str) -> tuple[str, str]:
    """Return each class's score, and the value whose largest is the class that is chosen."""
    add, n_classes = graph.add, rule.n_classes
    if rule.break_ties and rule.scores_pairs:
        raise ValueError("break_ties must be False when decision_function_shape is 'ovo'.")
    earlier, later = np.triu_indices(n_classes, 1)
    identity = scipy.sparse.identity(n_classes, format="csr")
    sides = add("Identity", graph.dense(identity[later] - identity[earlier]))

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
