"""LIBSVM's text. scikit-learn's reader refuses unsorted indices, and its errors name no line."""

import itertools
import re
from typing import Any

import numpy as np
import scipy.sparse

from pytsvm._columns import counted, on_lines, quoted
from pytsvm.io.tables._columns import NumericRows, text_column
from pytsvm.io.tables._content import Text
from pytsvm.io.tables._records import LIMITS, Reading

_PAIR = r"[0-9]+:[+-]?(?:[0-9]+(?:\.[0-9]*)?|\.[0-9]+)(?:[eE][+-]?[0-9]+)?"
_LINE = re.compile(rf"(?:([^\s:,]+)(?: |$))?(?:qid:(\d+)(?: |$))?((?:{_PAIR}(?: |$))*)")


def _content(line: str) -> str:
    return "" if line.startswith("```") else " ".join(line.partition("#")[0].split())


def is_libsvm(text: Text, reading: Reading) -> bool:
    lines = filter(None, (_content(line[:10_000]) for _, line in text.lines()))
    sample = [line.split()[:100] for line in itertools.islice(lines, 50)]
    with_fields = [fields for fields in sample if len(fields) > 1 or ":" in fields[0]]
    if reading.schema and not with_fields:  # rows of zeros have a label at most
        could_be = len(reading.schema.kinds) > 1 and reading.source.get("first_index") is not None
        return could_be and not any(re.search("[,;|]", fields[0]) for fields in sample)
    pair = re.compile(r"(qid|-?\d+):[^:,;]+")
    return sum(all(map(pair.fullmatch, f[1:] or f)) for f in with_fields) > len(with_fields) / 2


def read_libsvm(text: Text, reading: Reading) -> NumericRows:
    """Read the rows. Unless it is known, the first index is 1, or 0 if that occurs."""
    options, schema, records = reading.options, reading.schema, list[Any]()
    for number, line in text.lines(empty=schema is not None):
        if (content := _content(line)) or (schema and not line.strip()):
            if not (match := _LINE.fullmatch(content)):
                raise _malformed(content, number)
            records.append((number, *match.groups("")))
    if any(record[1] for record in records):
        records = [record for record in records if any(record[1:])]
    elif empty := [record[0] for record in records if not any(record[1:])]:
        reading.caution(f"Read as zeros the empty {on_lines(empty)}, since no row has a label")
    if not records:
        raise ValueError("it is empty")
    numbers, labels, queries, pairs = zip(*records, strict=True)
    rows = np.repeat(np.arange(len(pairs)), [text.count(":") for text in pairs])
    flat = np.fromstring(" ".join(filter(None, pairs)).replace(":", " "), sep=" ")
    indices, values, most = flat[0::2], flat[1::2], LIMITS["sparse columns"]

    def refuse(faulty: np.ndarray, problem: str) -> None:
        if faulty.any():
            raise ValueError(f"line {numbers[rows[faulty.argmax()]]} has {problem}")

    stated = options.first_index
    first: Any = reading.source.get("first_index") if stated is None else stated
    if first is None and ((first := int(0 not in indices)) == 0 or schema):
        reading.remark(f"Indices are counted from {first} (see --first-index)")
    refuse(indices < first, "index 0, but indices start at 1 here (see --first-index)")
    refuse(indices - first >= most, f"an index past the limit of {most:,}. Number them afresh")
    refuse(np.isinf(values), "a value too large for a floating-point number")
    columns = indices.astype(np.int64) - first
    refuse(np.diff(np.sort(rows * most + columns), prepend=-1) == 0, "the same index twice")
    if len(pairs) > 2 and np.array_equal(values[indices == 0], np.arange(len(pairs)) + 1):
        reading.caution(
            "Column 0 counts the rows, as in a file of precomputed kernel values. It is read as "
            "a feature like the others, so give the features and not the kernel"
        )
    found = int(columns.max(initial=0)) + 1
    width = len(schema.kinds) if schema else options.n_features or found
    refuse((columns >= width) & (schema is None), f"an index past n_features={width}")
    X = scipy.sparse.csr_matrix((values, (rows, columns)), (len(pairs), found))
    X.sort_indices()
    X.eliminate_zeros()
    if n_past := int((X.indices >= width).sum()):
        reading.caution(f"Ignored {counted(n_past, 'value')} past the model's {width:,} features")
    X.resize((len(pairs), width))
    target = text_column("label", labels, numbers, reading) if any(labels) else None
    groups = text_column("qid", queries, numbers, reading) if any(queries) else None
    if options.group is not None and (options.group != "qid" or groups is None):
        raise ValueError(f"--group {quoted(options.group)}: its only groups can be fields qid:N")
    return NumericRows("LIBSVM", X, target, groups, first)


def _malformed(line: str, number: int) -> ValueError:
    label, *fields = line.split()
    faulty = next((f for f in fields if not re.fullmatch(rf"{_PAIR}|qid:\d+", f)), label)
    problem = f"{quoted(faulty)} is not an index, a colon and a finite number"
    problem = f"{quoted(label)} is several labels, for one row" if "," in label else problem
    return ValueError(f"line {number}: {problem}. Correct it, or say --skip-lines {number}")
