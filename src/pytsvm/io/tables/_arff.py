"""Weka's ARFF, dense and sparse, and KEEL's dialect of it.

SciPy's reader takes neither KEEL's files, sparse rows nor strings, and its errors name no line.
"""

import re
from collections.abc import Iterator

import numpy as np

from pytsvm._columns import clean, counted, is_missing, quoted, text_key
from pytsvm.io.tables._cells import in_batches, joined, read_columns
from pytsvm.io.tables._columns import Table
from pytsvm.io.tables._content import Line, Text
from pytsvm.io.tables._layout import name_columns
from pytsvm.io.tables._records import Notation, Reading, Row, check_limit

_QUOTED = r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*\""""
_TYPE = rf"\{{((?:{_QUOTED}|[^}}])*)\}}|(numeric|real|integer|string|date)\b\s*({_QUOTED}|[^\s%]*)"
_ATTRIBUTE = re.compile(rf"@attribute\s+({_QUOTED}|[^\s{{]+)\s*(?:{_TYPE})", re.IGNORECASE)
# One value and its comma. The optional number in front is the index in a sparse row.
_FIELD = re.compile(rf"\s*((?:(?:\d+\s+)?(?:{_QUOTED}))?[^,]*),")
_TOKEN = re.compile(rf"{_QUOTED}|[^\s,]+")  # to Weka, blanks set values apart as commas do
# From the letters of Java's SimpleDateFormat to those of strptime.
_DATE_CODES = dict(zip("yMdHhmsSaEDXZz", "YmdHIMSfpajzzZ", strict=True))
_DATE_CODES |= {"yy": "y", "MMM": "b", "MMMM": "B", "EEEE": "A"}


def _content(text: Text) -> Iterator[Line]:
    lines = ((number, line.strip()) for number, line in text.lines())
    return (line for line in lines if line[1] and not line[1].startswith(("%", "```")))


def is_arff(text: Text) -> bool:
    return bool(re.match(r"(?i)@(relation|attribute)\s", next(_content(text), (0, ""))[1]))


def read_arff(text: Text, reading: Reading) -> Table:
    content, names, notations, categories, roles, number = _content(text), [], [], [], {}, 0
    for number, line in content:
        if match := _ATTRIBUTE.match(line):
            names.append(clean(_unquote(match[1])))
            notations.append(_notation((match[3] or "string").lower(), _unquote(match[4] or "")))
            # Weka takes {a b} for two values and KEEL for one, so both are let through.
            fields, tokens = (_values(pattern, match[2] or "") for pattern in (_FIELD, _TOKEN))
            categories.append(fields + tokens if len(fields) > 1 else tokens and tokens + fields)
        elif match := re.match(r"(?i)@(input|output)s?\s+(.*?)(?:\s%|$)", line):
            roles[match[1].lower()] = keys = list(map(text_key, _values(_FIELD, match[2])))
            if not set(keys) <= set(map(text_key, names)):
                raise ValueError(f"line {number} names something that is not an attribute")
        elif re.match(r"(?i)@data\b", line):
            break
        elif not re.match(r"(?i)@relation\b", line):
            raise ValueError(f"line {number} ({quoted(line)}) is no attribute that can be read")
    check_limit("columns", width := len(names))
    check_limit("cells", (text.n_lines - number) * width)
    # A sparse row leaves out zeros, and the first category counts as zero.
    zeros = [values[0] if values else "0" for values in categories]
    # A comment starts at any %, but KEEL's files also have values such as 5% and 10%-20%.
    has_percent = any("%" in value for values in categories for value in values)
    comment = re.compile(rf"({_QUOTED})|(?:\s%{'' if has_percent else '|%(?!,|$)'}).*")
    rows = (_row(n, comment.sub(r"\1", s).strip() if "%" in s else s, zeros) for n, s in content)
    batches = [joined(list(batch.rows)) for batch in in_batches(rows, width)] if width else []
    if not batches:
        raise ValueError("it has no @attribute lines, or no rows after @data")
    for distinct in (set(values) - {"", "?", "<null>"} for values in categories):
        # "a" may be declared beside "A", or a category be called "NA".
        are_alike = len(set(map(text_key, distinct))) < len(distinct)
        reading.exact_text |= are_alike or any(map(is_missing, distinct))
    # A column that is declared to hold text is given a word, so that it is read as text at once.
    sample = [Row(0, ["0.5" if n and n.kind == "number" else "a" for n in notations])]
    name_columns(columns := read_columns(lambda: batches, sample, width, reading), names, reading)
    for column, values in zip(columns, categories, strict=True):
        if values:
            odd = ~np.isin(list(map(text_key, column.text.texts)), ["", *map(text_key, values)])
            column.text.refuse(odd, "is not a declared value", "Correct it, or see --skip-lines")
    by_key = dict(zip(map(text_key, names), columns, strict=True))
    target = next((by_key[key] for key in roles.get("output", ())), None)
    used = set(roles.get("input", by_key)) - set(roles.get("output", ()))
    unused = [column for key, column in by_key.items() if key not in used]
    declared = {column: each for column, each in zip(columns, notations, strict=True) if each}
    return Table("KEEL" if roles else "ARFF", columns, True, None, declared, target, unused)


def _notation(kind: str, pattern: str) -> Notation | None:
    def translated(match: re.Match[str]) -> str:
        return match[2] or f"%{_DATE_CODES.get(match[0]) or _DATE_CODES.get(match[1], '%')}"

    if kind != "date":
        return Notation("text") if kind == "string" else Notation("number", ".")
    form = re.sub(r"([A-Za-z])\1*|'([^']+)'", translated, pattern)
    return Notation("date", form) if form else None


def _values(pattern: re.Pattern[str], text: str) -> list[str]:
    return [_unquote(field) for field in pattern.findall(f"{text},")]


def _unquote(field: str) -> str:
    if len(field := field.strip()) > 1 and field[0] in "'\"" and field[-1] == field[0]:
        return re.sub(r"\\(.)", lambda m: " " if m[1] in "nrt" else m[1], field[1:-1])
    return "" if field in ("?", "<null>") else field


def _row(number: int, line: str, zeros: list[str]) -> Row:
    def fault(problem: str) -> ValueError:
        way_out = f"Correct it, or leave it out with --skip-lines {number}"
        return ValueError(f"line {number} {problem}. {way_out}")

    if re.search(r",\s*\{[^{}]*\}$", line):
        raise fault("has a row weight, and weighted rows cannot be read")
    is_sparse, cells = line.startswith("{") and line.endswith("}"), list(zeros)
    fields = _FIELD.findall(f"{line[1:-1] if is_sparse else line},")
    if any(field[:1] in ("'", '"') and not re.match(_QUOTED, field) for field in fields):
        raise fault("has a quotation mark that is not closed")
    for field in filter(None, fields if is_sparse else ()):
        if not (entry := re.fullmatch(r"(\d{1,9})\s+(.+)", field)) or int(entry[1]) >= len(cells):
            raise fault(f"has {quoted(field)}, which is not an index and a value")
        cells[int(entry[1])] = _unquote(entry[2])
    if not is_sparse:
        fields = fields[:-1] if fields[len(zeros) :] == [""] else fields
        cells = list(map(_unquote, _TOKEN.findall(line) if len(fields) < len(zeros) else fields))
    if len(cells) != len(zeros):
        raise fault(f"has {counted(len(cells), 'value')} for {len(zeros):,} attributes")
    return Row(number, cells)
