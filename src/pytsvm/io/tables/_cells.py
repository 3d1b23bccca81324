"""From the rows of a table to its columns, through pandas' C parser, a batch at a time."""

import io
import itertools
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from pytsvm._columns import is_missing
from pytsvm.io.tables._columns import Column, NumberColumn, TextColumn
from pytsvm.io.tables._records import Reading, Row
from pytsvm.io.tables._values import parse_number

# What shows that a mark does not group thousands, among plain numbers with one on each line.
_DECIMALS = re.compile(r"([.,])(?:(?<![0-9].)|(?<=[-\n]0.)|(?<=[0-9]{4}.)|(?![0-9]{3}\n))")


class Batch(NamedTuple):
    """Some rows, and if they have one width, their lines: unquoted, with "\\r" for a line break."""

    rows: Iterable[Row]
    lines: Any = ()
    content: bytes = b""
    separator: str = "\x1f"


def rows_per_batch(width: int) -> int:
    """Few enough to take little memory, and enough to hide what pandas spends on each column."""
    return max(64, 80_000 // width)


def in_batches(rows: Iterator[Row], width: int) -> Iterator[Batch]:
    return map(Batch, iter(lambda: list(itertools.islice(rows, rows_per_batch(width))), []))


def joined(rows: Sequence[Row]) -> Batch:
    text = "".join("\0".join(row.cells).replace("\n", "\r") + "\n" for row in rows)
    text = re.sub("(?m)^(?=\n)", " ", text) if len(rows[0].cells) == 1 else text
    content = text.replace("\x1f", " ").replace("\0", "\x1f").encode()
    return Batch((), np.array([row.line for row in rows]), content)


def read_columns(
    batches: Callable[[], Iterable[Batch]], sample: Sequence[Row], width: int, reading: Reading
) -> list[Column]:
    """Columns of plain numbers as such, and the others as text. `batches` may be called again."""
    import pandas as pd

    shown, texts, gaps, written = {}, [], {"", "NA", "?"}, dict[int, TextColumn]()
    for j, cells in enumerate(zip(*(row.cells for row in sample), strict=True)):
        distinct = "\n".join(["", *set(map(str.strip, cells)), ""])
        words = set(re.findall(r"(?m)^[0-9eE.,+-]*[^0-9eE.,+\n-].*|^[.-]+$", distinct))
        # Labels are wanted as they are written, and a second pass for them is thus spared.
        may_be_labels = j in (0, width - 1) and len(set(cells)) <= len(cells) / 2
        if may_be_labels or not all(is_missing(word, among_numbers=True) for word in words):
            texts.append(j)
            continue
        gaps |= words
        if match := _DECIMALS.search(re.sub(r"(?m)^\D*\n", "\n", distinct) if words else distinct):
            shown[j] = match[1]
    mark = reading.options.decimal or max(".,", key=list(shown.values()).count)
    options: dict[str, Any] = {"decimal": mark, "na_values": gaps, "keep_default_na": False}
    options |= {"lineterminator": "\n", "quoting": 3, "skip_blank_lines": False, "header": None}
    if tuple(map(int, pd.__version__.split(".")[:2])) < (3, 1):
        options["float_precision"] = "round_trip"  # later versions always round correctly
    # A cell's text decides whether it is the user's mark for a gap, and makes the message.
    odd = [np.inf, -np.inf, *(v for text in reading.missing for v in parse_number(text)[:2])]

    def read(texts: Sequence[int], used: Sequence[int]) -> dict[int, Any]:
        # Looking a cell up in one of these gives its code, and a new code to a new text.
        codes: dict[int, Any] = {j: defaultdict(itertools.count().__next__) for j in texts}
        options["converters"] = {j: codes[j].__getitem__ for j in texts}
        options["usecols"] = used if len(used) < width else None
        lines, parts, kinds = [], [], np.zeros(len(used), dtype=int)
        for _, numbers, content, separator in batches():
            options["skipinitialspace"] = separator != " " and b" " in content  # which is slower
            frame = pd.read_csv(io.BytesIO(content), sep=separator, low_memory=False, **options)
            found = np.array([{"i": 0, "f": 1}.get(dtype.kind, 2) for dtype in frame.dtypes])
            kinds = np.maximum(kinds, found)  # whole numbers, then other numbers, then anything
            parts.append(np.zeros((len(used), len(numbers))))
            parts[-1][found < 2] = (frame.loc[:, found < 2] if 2 in found else frame).to_numpy().T
            lines.append(numbers)
        if not parts:
            raise ValueError("it has column names but no rows of data")
        values, all_lines, columns = np.hstack(parts), np.concatenate(lines), dict[int, Any]()
        kinds[np.isin(values, odd).any(axis=1)] = 2
        for j, row, kind in zip(used, values, kinds.tolist(), strict=True):
            if j in codes:
                columns[j] = TextColumn(row.astype(np.intp), list(codes[j]), all_lines, reading)
            elif kind < 2:
                columns[j] = NumberColumn(row, mark if kind else None, j in shown, j, reread)
        return columns

    def reread(j: int) -> TextColumn:
        if j not in written:  # after a few passes over the file, one more reads all that is left
            wanted = [k for k in range(width) if k not in written] if len(written) > 5 else [j]
            written.update(read(wanted, wanted))
        return written[j]

    columns = read(texts + [j for j in shown if shown[j] != mark], range(width))
    if failed := [j for j in range(width) if j not in columns]:
        columns |= read(failed, failed)
    return [columns[j] for j in range(width)]
