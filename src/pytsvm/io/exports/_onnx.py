"""A predictor as an ONNX model. docs/reference/model-format.md gives the arithmetic."""

import json
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from pytsvm._predictor import (
    Calibration,
    Classes,
    Member,
    Numbers,
    PiecewiseLinear,
    Planes,
    Predictor,
    integers,
)
from pytsvm.io.exports._graph import Graph, Port
from pytsvm.io.exports._onnx_planes import Cell, by_cell, plane_values
from pytsvm.io.exports._onnx_rule import decide, n_scores, pairwise_probabilities, sigmoid
from pytsvm.io.exports._onnx_steps import NOT_FINITE, add_inputs, add_step, add_steps
from pytsvm.io.models import provenance

_LARGEST_SCORE = 1e300
_OVERFLOW = "the kernel overflows"


class _Classified(NamedTuple):
    """Matrices, each with a row for each row of the input."""

    chosen: str  # the place of the row's class
    scores: str
    n_scores: int
    probabilities: str | None = None
    are_pairs: bool = False  # whether the scores are those of pairs of classes


def to_onnx(predictor: Predictor) -> bytes:
    graph, output = Graph(), predictor.output
    X = add_inputs(graph, predictor)
    metadata = {key: value for key, value in provenance().items() if value is not None}
    metadata["digest"] = predictor.digest
    if predictor.feature_names is not None:
        metadata["feature_names"] = json.dumps(predictor.feature_names)
    if isinstance(output, Numbers):
        outputs = _number_outputs(graph, predictor, output, X)
    else:
        labels = _as_tensor(output.as_array())
        outputs = _class_outputs(graph, predictor, output, labels, X)
        metadata["classes"] = json.dumps(labels.tolist())
    if predictor.certificate is not None:
        metadata["certificate"] = predictor.sentence
        metadata["certificate_json"] = json.dumps(predictor.certificate)
    return graph.to_bytes(outputs, metadata)


def _vector(graph: Graph, column: str, dtype: Any = float) -> Port:
    return Port(graph.add("Squeeze", column, [1]), dtype)


def _planes(predictor: Predictor) -> list[Planes]:
    return [model for model in predictor.models if isinstance(model, Planes)]


# Numbers


def _number_outputs(graph: Graph, predictor: Predictor, output: Numbers, X: str) -> dict[str, Port]:
    add = graph.add
    modelled, predictions = _regress(graph, predictor, X)
    outputs = dict.fromkeys(("predictions", "scores"), _vector(graph, predictions))
    interval = output.interval
    if interval is None:
        return outputs
    half_width: str | float = float(interval.factor)
    if interval.spread is not None:
        spread = _regress(graph, interval.spread, add_steps(graph, interval.spread.steps, X))[1]
        half_width = graph.times(
            add("Add", add("Max", spread, 0.0), float(interval.floor)), half_width
        )
    middle = modelled if interval.of_logarithm else predictions
    ends = graph.side_by_side(add("Sub", middle, half_width), add("Add", middle, half_width))
    if interval.of_logarithm:
        ends = add("Exp", ends)
    if interval.lowest is not None:
        ends = add("Max", ends, float(interval.lowest))
    return outputs | {"interval": Port(ends, float, 2)}


def _regress(graph: Graph, predictor: Predictor, X: str) -> tuple[str, str]:
    """Return the modelled value and the prediction, for rows as the steps leave them."""
    output = predictor.output
    assert isinstance(output, Numbers)

    def compute(cell: Cell, rows: str) -> str:
        values = graph.require_finite(plane_values(cell, rows), _OVERFLOW)
        return graph.add("ReduceMean", values, [1])

    X = graph.require_finite(X, NOT_FINITE)
    scores = by_cell(graph, predictor.centres, _planes(predictor), X, 1, compute)
    modelled = graph.add("Add", graph.times(scores, output.scale), float(output.centre))
    return modelled, graph.add("Exp", modelled) if output.exponential else modelled


# Classes


def _class_outputs(
    graph: Graph, predictor: Predictor, output: Classes, labels: NDArray[Any], X: str
) -> dict[str, Port]:
    known = _classify(graph, predictor, X)
    found = _widened(graph, known, output)
    outputs = {
        "predictions": _vector(graph, graph.add("Gather", labels, found.chosen), labels.dtype),
        "scores": Port(found.scores, float, found.n_scores),
    }
    if found.n_scores == 1:
        outputs["scores"] = _vector(graph, found.scores)
    if output.min_lead is not None:
        accepted = graph.add("GreaterOrEqual", _lead(graph, known, output), float(output.min_lead))
        outputs["accepted"] = _vector(graph, accepted, bool)
    if found.probabilities is not None:
        outputs["probabilities"] = Port(found.probabilities, float, len(labels))
    return outputs


def _classify(graph: Graph, predictor: Predictor, X: str) -> _Classified:
    """Choose among the known classes, for rows as the steps leave them."""
    output = predictor.output
    assert isinstance(output, Classes)
    if output.calibration is not None:
        found = _calibrated(graph, output.calibration, output.n_known, X)
    elif _planes(predictor):
        found = _by_planes(graph, predictor, graph.require_finite(X, NOT_FINITE))
    else:
        found = _Classified(graph.for_each_row(X, [0]), graph.for_each_row(X, [1.0]), 1)
    if output.threshold is None:
        return found
    kept = graph.clip(found.scores, -_LARGEST_SCORE, _LARGEST_SCORE)
    scores = graph.add("Sub", kept, float(output.threshold))
    chosen = graph.cast(graph.add("GreaterOrEqual", scores, 0.0), np.int64)
    return found._replace(chosen=chosen, scores=scores)


def _by_planes(graph: Graph, predictor: Predictor, X: str) -> _Classified:
    models = _planes(predictor)
    rule, count = models[0].rule, n_scores(models[0])
    n_probabilities = rule.n_classes if predictor.has_probabilities else 0

    def compute(cell: Cell, rows: str) -> str:
        values = graph.require_finite(plane_values(cell, rows), _OVERFLOW)
        parts = decide(cell, values)
        if n_probabilities:
            return graph.side_by_side(*parts, pairwise_probabilities(cell, values))
        return graph.side_by_side(*parts)

    width = count + 1 + n_probabilities
    results = by_cell(graph, predictor.centres, models, X, width, compute)
    return _Classified(
        chosen=graph.cast(graph.columns(results, [count]), np.int64),
        scores=graph.columns(results, range(count)),
        n_scores=count,
        probabilities=graph.columns(results, range(count + 1, width)) if n_probabilities else None,
        are_pairs=rule.gives_pairs,
    )


def _calibrated(graph: Graph, calibration: Calibration, n_classes: int, X: str) -> _Classified:
    total, *others = (
        _member_probabilities(graph, calibration.method, member, n_classes, X)
        for member in calibration.members
    )
    for other in others:
        total = graph.add("Add", total, other)
    mean = graph.divide(total, float(len(calibration.members)))
    chosen = graph.add("ArgMax", mean, axis=1)
    if n_classes > 2:
        return _Classified(chosen, mean, n_classes, mean)
    scores = graph.add("Sub", graph.columns(mean, [1]), graph.columns(mean, [0]))
    return _Classified(chosen, scores, 1, mean)


def _member_probabilities(graph: Graph, method: str, member: Member, n_classes: int, X: str) -> str:
    add, predictor = graph.add, member.predictor
    assert isinstance(predictor.output, Classes)
    known = _classify(graph, predictor, add_steps(graph, predictor.steps, X))
    scores = _widened(graph, known, predictor.output).scores
    if method == "temperature":
        if n_classes == 2:
            scores = graph.side_by_side(add("Neg", scores), scores)
        logits = graph.times(scores, member.curves[0])
        shares = add("Exp", add("Sub", logits, add("ReduceMax", logits, [1])))
        return add("Div", shares, add("ReduceSum", shares, [1]))

    scores = graph.columns(scores, range(len(member.curves)))
    if method == "sigmoid":
        shares = sigmoid(graph, scores, *np.transpose(member.curves))
    else:
        offsets = integers(np.cumsum([0, *(curve.shape[1] for curve in member.curves)]))
        shares = add_step(PiecewiseLinear(offsets, *np.hstack(member.curves)), graph, scores)
    if n_classes == 2:
        return graph.side_by_side(add("Sub", 1.0, shares), shares)
    shares = _spread_out(graph, shares, member.classes, n_classes, 0.0)
    total = add("ReduceSum", shares, [1])
    return add("Where", add("Equal", total, 0.0), 1 / n_classes, add("Div", shares, total))


def _lead(graph: Graph, found: _Classified, output: Classes) -> str:
    """Return by how much the best class's score leads the second best."""
    add = graph.add
    scores = found.probabilities if found.are_pairs else found.scores
    if scores is None or output.n_known == 1:
        return graph.for_each_row(found.scores, [1.0])
    if output.n_known == 2:
        return add("Abs", scores)
    is_best = add("Equal", add("ArgMax", scores, axis=1), np.arange(output.n_known))
    others = add("Where", is_best, -np.inf, scores)
    return add("Sub", add("ReduceMax", scores, [1]), add("ReduceMax", others, [1]))


def _widened(graph: Graph, found: _Classified, output: Classes) -> _Classified:
    """Make room for the labels that the models never saw."""
    known, n_labels = output.known, len(output.labels)
    if known is None:
        return found
    found = found._replace(chosen=graph.add("Gather", known, found.chosen))
    if found.probabilities is not None:
        wide = _spread_out(graph, found.probabilities, known, n_labels, 0.0)
        found = found._replace(probabilities=wide)
    if found.are_pairs:
        return found
    if n_labels == 2:
        return found._replace(scores=graph.times(found.scores, 2.0 * known[0] - 1))
    scores = found.scores
    if len(known) == 2:
        scores = graph.side_by_side(graph.add("Neg", scores), scores)
    wide = _spread_out(graph, scores, known, n_labels, -np.inf)
    return found._replace(scores=wide, n_scores=n_labels)


def _spread_out(graph: Graph, matrix: str, places: Any, width: int, filler: float) -> str:
    """Put the matrix's columns at these places among `width`, and the filler in the others."""
    sources = np.full(width, len(places))
    sources[list(places)] = np.arange(len(places))
    return graph.columns(graph.side_by_side(matrix, graph.for_each_row(matrix, [filler])), sources)


def _as_tensor(classes: NDArray[Any]) -> NDArray[Any]:
    """Return labels as booleans, int64, uint64 or float64 if they are such, and else as text."""
    labels = np.array(classes.tolist()) if classes.dtype == object else classes
    if labels.dtype.kind == "f":
        return labels.astype(np.float64)
    if labels.dtype.kind in "iu" and np.can_cast(labels.dtype, np.int64):
        return labels.astype(np.int64)
    if labels.dtype.kind in "bu":
        return labels
    texts = [each.decode() if isinstance(each, bytes) else str(each) for each in classes]
    return np.array(texts, dtype=object)
