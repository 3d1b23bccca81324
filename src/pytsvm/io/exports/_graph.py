"""A small builder of ONNX graphs. Only this module imports onnx."""

from __future__ import annotations

import itertools
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import DTypeLike, NDArray

from pytsvm._predictor import Csr, as_scipy
from pytsvm._support import Floats, Matrix, to_dense

# The first with RegexFullMatch, which onnxruntime has had since 1.17, and its version of the file.
_OPSET, _IR_VERSION = 20, 9
# A protocol buffer holds less than 2 GB.
_MOST_BYTES = 2**31 - 2**26
_PREFIX = "pytsvm/"
# 32 MB: the size of the largest matrix that a batch of rows may need.
_BATCH_VALUES = 1 << 22


class Port(NamedTuple):
    """An input or an output: a tensor with one entry, or `width` entries, for each row."""

    name: str
    dtype: DTypeLike
    width: int | None = None


class Graph:
    """Collects nodes. A tensor is known by its name, and any other operand becomes a constant."""

    def __init__(self) -> None:
        try:
            import onnx
        except ImportError as error:
            raise ValueError("ONNX export needs onnx: pip install 'pytsvm[onnx]'.") from error
        self._onnx = onnx
        self._numbers = itertools.count()
        self._inputs: list[Port] = []
        self._nodes: list[Any] = []
        self._constants: list[Any] = []
        self._n_bytes = 0

    def input(self, name: str, dtype: DTypeLike, width: int) -> str:
        self._inputs.append(Port(name, dtype, width))
        return name

    def add(self, operator: str, *operands: Any, name: str = "", **attributes: Any) -> str:
        """Add a node, and return its result. onnxruntime's errors quote the node's `name`."""
        return self.add_several(operator, 1, *operands, name=name, **attributes)[0]

    def add_several(
        self, operator: str, n_results: int, *operands: Any, name: str = "", **attributes: Any
    ) -> list[str]:
        inputs = [each if isinstance(each, str) else self.constant(each) for each in operands]
        results = [self._new_name() for _ in range(n_results)]
        make_node = self._onnx.helper.make_node
        self._nodes.append(make_node(operator, inputs, results, results[0] + name, **attributes))
        return results

    def constant(self, value: Any) -> str:
        array: NDArray[Any] = np.asarray(value)
        if array.dtype.kind in "fi":
            array = array.astype(np.float64 if array.dtype.kind == "f" else np.int64, copy=False)
        self.require_room(array.nbytes)
        self._n_bytes += array.nbytes
        self._constants.append(self._onnx.numpy_helper.from_array(array, self._new_name()))
        return self._constants[-1].name

    # Arithmetic

    def cast(self, tensor: str, dtype: DTypeLike) -> str:
        return self.add("Cast", tensor, to=self._type(dtype))

    def columns(self, matrix: str, places: Any) -> str:
        return self.add("Gather", matrix, np.asarray(places, dtype=np.int64), axis=1)

    def side_by_side(self, *matrices: str) -> str:
        return self.add("Concat", *matrices, axis=1)

    def for_each_row(self, matrix: str, values: Any) -> str:
        """Return a matrix with as many rows as this one, each of which holds the values."""
        shape = self.add("Concat", self.add("Shape", matrix, end=1), [len(values)], axis=0)
        return self.add("Expand", values, shape)

    def clip(self, tensor: str, low: Any, high: Any) -> str:
        """Unlike the operator Clip, this leaves NaN as it is."""
        tensor = self.add("Where", self.add("Less", tensor, low), low, tensor)
        return self.add("Where", self.add("Greater", tensor, high), high, tensor)

    def times(self, tensor: str, factors: Any) -> str:
        return self.add("Mul", tensor, self._unfusable(factors))

    def divide(self, tensor: str, divisors: Any) -> str:
        return self.add("Div", tensor, self._unfusable(divisors))

    def _unfusable(self, value: Any) -> Any:
        """Keep onnxruntime from folding a single number into a MatMul, which it does in float32."""
        if isinstance(value, str) or np.size(value) > 1:
            return value
        # The number of rows is not known in advance, so neither is this zero.
        zero = self.add("Mul", self.cast(self.add("Size", self._inputs[0].name), float), 0.0)
        return self.add("Add", zero, np.asarray(value, dtype=float))

    def dense(self, matrix: Matrix | Csr) -> Floats:
        """Return a matrix as an array, unless the file could not hold it."""
        self.require_room(8 * matrix.shape[0] * matrix.shape[1])
        return to_dense(as_scipy(matrix))

    def require_room(self, n_bytes: int) -> None:
        if self._n_bytes + n_bytes > _MOST_BYTES:
            raise ValueError(
                f"As dense matrices this model takes over {(self._n_bytes + n_bytes) / 2**30:,.1f} "
                "GB, and an ONNX file holds 2. Use pytsvm.save, and load the model in C++."
            )

    # Refusing rows

    def refuse(self, tensor: str, faults: str, message: str) -> str:
        """Return a tensor of doubles, through a node that fails if any of `faults` is true.

        ONNX has no assertion, so the node is given an index that is too large.
        """
        n_faults = self.add("ReduceSum", self.cast(faults, np.int64), keepdims=0)
        return self.add("Add", tensor, self.add("Gather", [0.0], n_faults, name=f": {message}"))

    def require_finite(self, tensor: str, message: str) -> str:
        total = self.add("ReduceSum", self.add("Sub", tensor, tensor), keepdims=0)
        return self.refuse(tensor, self.add("IsNaN", total), message)

    # Branches and loops

    def choose(self, condition: str, then: Callable[[], str], otherwise: Callable[[], str]) -> str:
        """Return one of two tensors of doubles, and compute only that one."""
        branches = self._body([], then), self._body([], otherwise)
        return self.add("If", condition, then_branch=branches[0], else_branch=branches[1])

    def in_batches(
        self, matrix: str, row_cost: int, compute: Callable[[str], str], dtype: DTypeLike = float
    ) -> str:
        """Return the matrix of doubles that `compute` gives, a batch of the rows at a time.

        `row_cost` is the length of the longest row that `compute` makes of one of these.
        """
        add, most_rows = self.add, max(1, _BATCH_VALUES // row_cost)
        n_rows = add("Shape", matrix, end=1)
        n_before_last = add("Max", add("Sub", n_rows, [1]), [0])
        count = add("Add", add("Div", n_before_last, [most_rows]), [1])
        size = add("Add", add("Div", n_before_last, count), [1])
        # The batches must be equal, so rows of zeros fill the last.
        pads = add("Concat", [0, 0], add("Sub", add("Mul", count, size), n_rows), [0], axis=0)
        shape = add("Concat", count, size, add("Shape", matrix, start=1), axis=0)
        batches = add("Reshape", add("Pad", matrix, pads), shape)
        body = self._body([dtype], compute)
        stacked = add("Scan", batches, body=body, num_scan_inputs=1)
        return add("Slice", add("Flatten", stacked, axis=2), [0], n_rows, [0])

    def reduce(
        self, start: str, sequences: Sequence[tuple[Any, DTypeLike]], update: Callable[..., str]
    ) -> str:
        """Return what is left of `start` after `update(state, *entries)` for each entry in turn.

        The state is a tensor of doubles, and keeps its shape. No sequence may be empty.
        """
        tensors, dtypes = zip(*sequences, strict=True)
        body = self._body([float, *dtypes], update)
        return self.add("Scan", start, *tensors, body=body, num_scan_inputs=len(tensors))

    def _body(self, dtypes: Sequence[DTypeLike], compute: Callable[..., str]) -> Any:
        helper, outer, self._nodes = self._onnx.helper, self._nodes, []
        names = [self._new_name() for _ in dtypes]
        result = self.add("Identity", compute(*names))
        inputs = [
            helper.make_tensor_value_info(name, self._type(dtype), None)
            for name, dtype in zip(names, dtypes, strict=True)
        ]
        output = helper.make_tensor_value_info(result, self._type(float), None)
        body = helper.make_graph(self._nodes, self._new_name(), inputs, [output])
        self._nodes = outer
        return body

    # The file

    def to_bytes(self, outputs: Mapping[str, Port], metadata: Mapping[str, str]) -> bytes:
        helper, ports = self._onnx.helper, []
        for name, port in outputs.items():
            while any(name == each.name for each in self._inputs):
                name += "_"
            self._nodes.append(helper.make_node("Identity", [port.name], [name]))
            ports.append(self._describe(port._replace(name=name)))
        inputs = list(map(self._describe, self._inputs))
        model = helper.make_model(
            helper.make_graph(self._nodes, "pytsvm", inputs, ports, self._constants),
            ir_version=_IR_VERSION,
            opset_imports=[helper.make_opsetid("", _OPSET)],
            producer_name="pytsvm",
        )
        helper.set_model_props(model, dict(metadata))
        return model.SerializeToString()

    def _describe(self, port: Port) -> Any:
        shape: list[Any] = ["rows"] if port.width is None else ["rows", port.width]
        return self._onnx.helper.make_tensor_value_info(port.name, self._type(port.dtype), shape)

    def _new_name(self) -> str:
        return f"{_PREFIX}{next(self._numbers)}"

    def _type(self, dtype: DTypeLike) -> int:
        return self._onnx.helper.np_dtype_to_tensor_dtype(np.dtype(dtype))
