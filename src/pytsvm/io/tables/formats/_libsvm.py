"""LIBSVM's text. scikit-learn's reader refuses unsorted indices, and its errors name no line."""

import itertools
import re
from typing import Any, NamedTuple

import numpy as np

from pytsvm._columns import counted, on_lines, quoted
from pytsvm.io.tables._reading import LIMITS, Reading
from pytsvm.io.tables._table import NumericRows, TextColumn
from pytsvm.io.tables.formats._content import Text

_PAIR = r"[0-9]+:[+-]?(?:[0-9]+(?:\.[0-9]*)?|\.[0-9]+)(?:[eE][+-]?[0-9]+)?"
_LINE = re.compile(rf"(?:([^\s:,]+)(?: |$))?(?:qid:(\d+)(?: |$))?((?:{_PAIR}(?: |$))*)")


def _content(line: str) -> str:
    return "" if line.startswith("```") else " ".join(line.partition("#")[0].split())


def is_libsvm(text: Text, reading: Reading) -> bool:
    lines = filter(None, (_content(line[:10_000]) for _, line in text.lines()))
    sample = [line.split()[:100] for line in itertools.islice(lines, 50)]
    with_fields = [fields for fields in sample if len(fields) > 1 or ":" in fields[0]]
    if reading.schema and not with_fields:  # rows of zeros have a label at most
        could_be = reading.schema.n_features > 1 and reading.source.get("first_index") is not None
        return could_be and not any(re.search("[,;|]", fields[0]) for fields in sample)
    pair = re.compile(r"(qid|-?\d+):[^:,;]+")
    return sum(all(map(pair.fullmatch, f[1:] or f)) for f in with_fields) > len(with_fields) / 2


class _Record(NamedTuple):
    line: int
    label: str
    query: str
    pairs: str


def read_libsvm(text: Text, reading: Reading) -> NumericRows:
    """Read the rows. Unless it is known, the first index is 1, or 0 if that occurs."""
    numbers, labels, queries, pairs = zip(*_records(text, reading), strict=True)
    entries = _Entries(pairs, numbers)
    first = reading.options.first_index
    if first is None:
        first = reading.source.get("first_index")
    if first is None:
        first = 0 if 0 in entries.indices else 1
        if first == 0 or reading.schema:
            reading.remark(f"Indices are counted from {first} (see --first-index)")
    in_column_zero = entries.values[entries.indices == 0]
    is_numbered = len(pairs) > 2 and np.array_equal(in_column_zero, np.arange(len(pairs)) + 1)
    if is_numbered and not reading.schema and reading.options.first_index is None:
        raise ValueError(
            "column 0 counts the rows, as in a file of precomputed kernel values. Give the "
            "features and not the kernel. If it is a feature, say --first-index 0"
        )
    X = _matrix(entries, first, reading)
    target = TextColumn.of("label", labels, numbers, reading) if any(labels) else None
    groups = TextColumn.of("qid", queries, numbers, reading) if any(queries) else None
    group = reading.options.group
    if group is not None and (group != "qid" or groups is None):
        raise ValueError(f"--group {quoted(group)}: its only groups can be fields qid:N")
    return NumericRows("LIBSVM", X, target, groups, first)


def _records(text: Text, reading: Reading) -> list[_Record]:
    records, empty_lines = [], set()
    for number, line in text.lines(empty=reading.schema is not None):
        if not line.strip():
            empty_lines.add(number)
        content = _content(line)
        if content or (reading.schema and number in empty_lines):
            if not (match := _LINE.fullmatch(content)):
                raise _malformed(content, number)
            records.append(_Record(number, *match.groups("")))
    if any(record.label for record in records):
        records = [record for record in records if record.line not in empty_lines]
    elif empty_lines and reading.schema:
        lines = on_lines(sorted(empty_lines))
        reading.remark(f"Read as zeros the empty {lines}, since no row has a label")
    if not records:
        raise ValueError("it is empty")
    return records


class _Entries:
    """The row, the index and the value of each pair in the file."""

    def __init__(self, pairs: tuple[str, ...], lines: tuple[int, ...]) -> None:
        self.lines = lines
        self.rows = np.repeat(np.arange(len(pairs)), [text.count(":") for text in pairs])
        flat = np.fromstring(" ".join(filter(None, pairs)).replace(":", " "), sep=" ")
        self.indices, self.values = flat[0::2], flat[1::2]

    def refuse(self, faulty: np.ndarray, problem: str) -> None:
        if faulty.any():
            raise ValueError(f"line {self.lines[self.rows[faulty.argmax()]]} has {problem}")


def _matrix(entries: _Entries, first: int, reading: Reading) -> Any:
    import scipy.sparse

    schema, stated, most = reading.schema, reading.options.n_features, LIMITS["sparse columns"]
    too_far = entries.indices - first >= most
    entries.refuse(too_far, f"an index past the limit of {most:,}. Number them afresh")
    entries.refuse(np.isinf(entries.values), "a value too large for a floating-point number")
    indices = entries.indices.astype(np.int64)
    places = np.sort(entries.rows * (most + 1) + indices)
    entries.refuse(np.diff(places, prepend=-1) == 0, "the same index twice")

    columns = indices - first
    found = int(columns.max(initial=0)) + 1
    width = schema.n_features if schema else stated or found
    if schema and schema.further_columns == "keep":
        width = max(width, found)
        if (columns < 0).any():  # to LIBSVM, index 0 is one more column that the model lacks
            columns[columns < 0] = width
            width += 1
    entries.refuse(columns < 0, "index 0, but indices start at 1 here (see --first-index)")

    is_past = (columns >= width) & (entries.values != 0)
    if schema is None:
        entries.refuse(is_past, f"an index past n_features={width}")
    elif schema.further_columns == "refuse" and stated != width:
        way_out = f"To take such values as zeros, say --n-features {width}"
        entries.refuse(is_past, f"an index past the model's {width:,} features. {way_out}")
    elif is_past.any():
        n_past = counted(int(is_past.sum()), "value")
        reading.remark(f"Ignored {n_past} past the model's {width:,} features")
    kept = ~is_past & (entries.values != 0)
    content = entries.values[kept], (entries.rows[kept], columns[kept])
    X = scipy.sparse.csr_matrix(content, (len(entries.lines), width))
    X.sort_indices()
    return X


def _malformed(line: str, number: int) -> ValueError:
    label, *fields = line.split()
    faulty = next((f for f in fields if not re.fullmatch(rf"{_PAIR}|qid:\d+", f)), label)
    problem = f"{quoted(faulty)} is not an index, a colon and a finite number"
    if "," in label:
        problem = f"{quoted(label)} is several labels, for one row"
    return ValueError(f"line {number}: {problem}. Correct it, or say --skip-lines {number}")
