"""A predictor's inputs and steps in ONNX's operators. Rows are a matrix of doubles."""

import functools
from collections.abc import Callable, Sequence

import numpy as np

from pytsvm._predictor import (
    NO_INDICATOR,
    REFUSED,
    Affine,
    Branches,
    Clip,
    Encode,
    Fill,
    Gaps,
    Indicators,
    PiecewiseLinear,
    Predictor,
    Project,
    Select,
    Step,
)
from pytsvm.io.exports._graph import Graph
from pytsvm.io.exports._onnx_patterns import KeyPatterns

NOT_FINITE = "the rows hold NaN or infinity"


def add_inputs(graph: Graph, predictor: Predictor) -> str:
    """Declare the graph's inputs, and return the rows as the steps leave them."""
    columns = predictor.columns
    if not columns.has("text"):
        X = used = graph.input("X", float, columns.count)
        if columns.has("unused"):
            used = graph.columns(X, np.flatnonzero(np.array(columns.kinds) != "unused"))
        X = graph.refuse(X, graph.add("IsInf", used), NOT_FINITE)
        return add_steps(graph, predictor.steps, X)

    # A tensor holds numbers or text, so each column is an input of its own.
    inputs = {}
    for column, name in enumerate(columns.names or [f"x{at}" for at in range(columns.count)]):
        if columns.kind(column) == "text":
            inputs[column] = graph.input(name or "unnamed", object, 1)
        elif columns.kind(column) != "unused":
            numbers = graph.input(name or "unnamed", float, 1)
            inputs[column] = graph.refuse(numbers, graph.add("IsInf", numbers), NOT_FINITE)
    encode, folding = predictor.steps[0], predictor.folding()
    assert isinstance(encode, Encode)
    patterns = KeyPatterns(folding)
    parts = [inputs[column] for column in encode.numbers.tolist()]
    for block in encode.indicators:
        if columns.kind(block.column) == "text":
            locate = functools.partial(_text_positions, patterns=patterns)
        else:
            locate = functools.partial(_number_positions)
        # A block that reads an unused column needs only the number of rows.
        cells = inputs.get(block.column) or next(iter(inputs.values()))
        parts.append(_indicators(graph, block, cells, locate))
    return add_steps(graph, predictor.steps[1:], graph.side_by_side(*parts))


def add_steps(graph: Graph, steps: Sequence[Step], X: str) -> str:
    for step in steps:
        X = add_step(step, graph, X)
    return X


@functools.singledispatch
def add_step(step: Step, graph: Graph, X: str) -> str:
    raise ValueError(f"The step {step.type_name!r} cannot be exported to ONNX.")


@add_step.register
def _select(step: Select, graph: Graph, X: str) -> str:
    return graph.columns(X, step.columns)


def _is_marker(graph: Graph, X: str, marker: float | None) -> str:
    return graph.add("IsNaN", X) if marker is None else graph.add("Equal", X, float(marker))


@add_step.register
def _fill(step: Fill, graph: Graph, X: str) -> str:
    return graph.add("Where", _is_marker(graph, X, step.marker), step.values, X)


@add_step.register
def _gaps(step: Gaps, graph: Graph, X: str) -> str:
    return graph.cast(_is_marker(graph, X, step.marker), float)


@add_step.register
def _affine(step: Affine, graph: Graph, X: str) -> str:
    if step.subtract is not None:
        X = graph.add("Sub", X, step.subtract)
    if step.divide is not None:
        X = graph.divide(X, step.divide)
    if step.multiply is not None:
        X = graph.times(X, step.multiply)
    if step.add is not None:
        X = graph.add("Add", X, step.add)
    return X


@add_step.register
def _clip(step: Clip, graph: Graph, X: str) -> str:
    return graph.clip(X, float(step.low), float(step.high))


@add_step.register
def _project(step: Project, graph: Graph, X: str) -> str:
    return graph.add("Sub", graph.add("MatMul", X, step.matrix.T), step.offset)


@add_step.register
def _piecewise_linear(step: PiecewiseLinear, graph: Graph, X: str) -> str:
    add, first, last = graph.add, step.offsets[:-1], step.offsets[1:] - 1
    with np.errstate(all="ignore"):  # from one column's last knot to the next one's first
        slopes = np.r_[np.diff(step.values) / np.diff(step.knots), 0.0]
    slopes[last] = 0
    knots, X = graph.constant(step.knots), graph.clip(X, step.knots[first], step.knots[last])
    # A binary search for the last knot that is at most x.
    found = add("Expand", first, add("Shape", X))
    for power in reversed(range(int((last - first).max()).bit_length())):
        tried = add("Min", add("Add", found, 2**power), last)
        found = add("Where", add("LessOrEqual", add("Gather", knots, tried), X), tried, found)
    rise = add("Mul", add("Sub", X, add("Gather", knots, found)), add("Gather", slopes, found))
    return add("Add", add("Gather", step.values, found), rise)


@add_step.register
def _branches(step: Branches, graph: Graph, X: str) -> str:
    return graph.side_by_side(*(add_steps(graph, steps, X) for steps in step.branches))


@add_step.register
def _encode(step: Encode, graph: Graph, X: str) -> str:
    blocks = [
        _indicators(graph, block, graph.columns(X, [block.column]), _number_positions)
        for block in step.indicators
    ]
    return graph.side_by_side(graph.columns(X, step.numbers), *blocks)


def _indicators(
    graph: Graph, block: Indicators, cells: str, locate: Callable[[Graph, Indicators, str], str]
) -> str:
    possible = {*block.positions, *block.key_positions, block.gap, block.other}
    if possible == {NO_INDICATOR}:
        return graph.for_each_row(cells, np.zeros(block.width))
    positions = locate(graph, block, cells)
    indicators = graph.cast(graph.add("Equal", positions, np.arange(block.width)), float)
    if REFUSED in possible:
        is_refused = graph.add("Equal", positions, REFUSED)
        return graph.refuse(
            indicators, is_refused, f"column {block.column} has an unknown category"
        )
    return indicators


def _first_match(graph: Graph, matches: Sequence[str], positions: Sequence[int]) -> str:
    """Return the position that goes with each row's first match, or with none the last position."""
    table = graph.side_by_side(*matches, graph.for_each_row(matches[0], [True]))
    first = graph.add("ArgMax", graph.cast(table, np.int32), axis=1)
    return graph.add("Gather", list(positions), first)


def _number_positions(graph: Graph, block: Indicators, cells: str) -> str:
    matches = [graph.add("IsNaN", cells)]
    if block.categories:
        matches.append(graph.add("Equal", cells, np.array(block.categories, dtype=float)))
    return _first_match(graph, matches, [block.gap, *block.positions, block.other])


def _text_positions(graph: Graph, block: Indicators, cells: str, patterns: KeyPatterns) -> str:
    add, gap = graph.add, np.array([""], dtype=object)
    # Each distinct text is matched once. With the gap there is one even if there are no rows.
    texts = add("Concat", gap, add("Squeeze", cells, [1]), axis=0)
    distinct, _, places = graph.add_several("Unique", 3, texts)
    distinct = add("Unsqueeze", distinct, [1])
    matches = [add("Equal", distinct, np.array(["", *block.categories], dtype=object))]
    spellings: dict[int, list[str]] = {}
    for key, position in zip(block.keys, block.key_positions, strict=True):
        spellings.setdefault(position, []).append(patterns.of(key))
    for each in spellings.values():
        matches.append(add("RegexFullMatch", distinct, pattern="|".join(each)))
    positions = [block.gap, *block.positions, *spellings, block.other]
    of_cells = add("Slice", places, [1], add("Shape", places))
    return add("Gather", _first_match(graph, matches, positions), of_cells)
