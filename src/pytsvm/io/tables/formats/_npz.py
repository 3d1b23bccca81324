"""NumPy's archives of arrays, read without pickle."""

import io
import math
import zipfile
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pytsvm._columns import is_identifier_name, listed, quoted
from pytsvm.io.tables._reading import Reading, check_limit
from pytsvm.io.tables._table import NumericRows, TextColumn

_LABELS = ("y", "Y", "target", "labels")


def parse_array(content: bytes) -> NDArray[Any]:
    """Return the array in a .npy file. Its stated size is checked before any is allocated."""
    stream = io.BytesIO(content)
    try:
        major, _ = np.lib.format.read_magic(stream)
        shape, _, dtype = getattr(np.lib.format, f"read_array_header_{min(major, 2)}_0")(stream)
    except Exception as error:  # NumPy lets the errors of Python's own parser through
        raise ValueError("an array in it has a damaged header") from error
    if dtype.hasobject:
        way_out = "Save it with astype(float) or astype(str)"
        raise ValueError(f"an array in it holds Python objects, which could run code. {way_out}")
    if math.prod(shape) * dtype.itemsize != len(content) - stream.tell():
        raise ValueError(f"an array in it does not have the size of its shape {shape}")
    stream.seek(0)
    return np.lib.format.read_array(stream, allow_pickle=False)


def read_npz(archive: zipfile.ZipFile, reading: Reading) -> NumericRows:
    """Read the arrays X and y, or else the only matrix and the only vector."""
    target, group = reading.options.target, reading.options.group
    arrays = {n.removesuffix(".npy"): parse_array(archive.read(n)) for n in archive.namelist()}
    contents = listed([f"{quoted(name)} {array.shape}" for name, array in arrays.items()])
    matrices = [name for name, a in arrays.items() if a.ndim == 2 and name not in ("y", target)]
    if (features := _choose(matrices, ("X", "x", "data", "features"))) is None:
        raise ValueError(f"it needs a two-dimensional array named X, and holds {contents}")
    if (X := arrays[features]).dtype.kind not in "biuf" or not X.size:
        raise ValueError(f"{quoted(features)} must hold real numbers, not {X.shape} of {X.dtype}")
    check_limit("columns", X.shape[1])
    if np.isinf(X := X.astype(np.float64)).any():
        row, column = np.argwhere(np.isinf(X))[0]
        raise ValueError(f"{features}[{row}, {column}] is infinite. Use NaN for a missing value")

    def vector(name: Any, flag: str) -> TextColumn:
        if name not in arrays:
            raise ValueError(f"{flag} {quoted(name)} is not one of its arrays: {contents}")
        if arrays[name].shape not in ((len(X),), (len(X), 1)):
            raise ValueError(f"it needs one label for each row, and holds {contents}")
        cells, known_as = arrays[name].ravel().astype(str).tolist(), name in (target, group)
        return TextColumn.of(name if known_as else "label", cells, range(1, len(X) + 1), reading)

    if group is None and reading.source.get("group") in arrays:
        group = reading.source["group"]
    vectors = [name for name in arrays if name not in (features, group)]
    name = _choose(vectors, _LABELS) if target is None else target
    labels = None
    # Without a target, labels may still show that some rows are not ordinary.
    if name is not None and (reading.options.has_target or name in _LABELS):
        labels = vector(name, "--target")
    if not reading.options.has_target:
        name = None
    if unused := [other for other in vectors if other != name]:
        reading.remark(f"Left out the arrays {listed([*map(quoted, unused)])}")
    if group is None and name is not None:  # the guards judge it, as they do a column
        identifiers = (other for other in unused if is_identifier_name(other) or other == "groups")
        group = next((other for other in identifiers if arrays[other].shape == (len(X),)), None)
    return NumericRows("NumPy .npz", X, labels, None if group is None else vector(group, "--group"))


def _choose(names: list[str], usual: tuple[str, ...]) -> str | None:
    return next((name for name in usual if name in names), names[0] if len(names) == 1 else None)
