"""Weka's ARFF, dense and sparse, and KEEL's dialect of it.

SciPy's reader takes neither KEEL's files, sparse rows nor strings, and its errors name no line.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from pytsvm._columns import clean, counted, is_missing, quoted, text_key
from pytsvm.io.tables._fields import Line, Row
from pytsvm.io.tables._reading import Reading, check_limit
from pytsvm.io.tables._table import Column, Notation, Table
from pytsvm.io.tables.apply._cells import in_batches, joined, read_columns
from pytsvm.io.tables.formats._content import Text
from pytsvm.io.tables.settle._names import distinct_names

# An escaped quotation mark opens nothing, or a line full of them would take quadratic time.
_QUOTED = r"""(?<!\\)(?:'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*")"""
_TYPE = rf"(\{{.*)|(numeric|real|integer|string|date)\b\s*({_QUOTED}|[^\s%]*)"
_ATTRIBUTE = re.compile(rf"@attribute\s+({_QUOTED}|[^\s{{]+)\s*(?:{_TYPE})", re.IGNORECASE)
# Within a list of values: a quoted one, in which a brace is text, or the end of the list.
_LIST_END = re.compile(rf"(?<=[\s,{{])(?:{_QUOTED})|(\}})")
# One value and its comma. The optional number in front is the index in a sparse row.
_FIELD = re.compile(rf"\s*((?:(?:\d+\s+)?(?:{_QUOTED}))?[^,]*),")
_TOKEN = re.compile(rf"{_QUOTED}|[^\s,]+")  # to Weka, blanks set values apart as commas do
_NUMBER = Notation("number", ".")
# From the letters of Java's SimpleDateFormat to those of strptime.
_DATE_CODES = dict(zip("yMdHhmsSaEDXZz", "YmdHIMSfpajzzZ", strict=True))
_DATE_CODES |= {"yy": "y", "MMM": "b", "MMMM": "B", "EEEE": "A"}


def _content(text: Text) -> Iterator[Line]:
    lines = ((number, line.strip()) for number, line in text.lines())
    return (line for line in lines if line[1] and not line[1].startswith(("%", "```")))


def is_arff(text: Text) -> bool:
    return bool(re.match(r"(?i)@(relation|attribute)\s", next(_content(text), (0, ""))[1]))


class _Attribute(NamedTuple):
    name: str
    notation: Notation | None
    categories: list[str]


def read_arff(text: Text, reading: Reading) -> Table:
    content = _content(text)
    attributes, roles, data_line = _read_head(content)
    check_limit("columns", len(attributes))
    check_limit("cells", (text.n_lines - data_line) * len(attributes))
    columns = _read_rows(content, attributes, reading)

    keys = [text_key(attribute.name) for attribute in attributes]
    outputs = roles.get("output", [])
    used = set(roles.get("input", keys)) - set(outputs)
    unused = [j for j, key in enumerate(keys) if key not in used]
    return Table(
        "KEEL" if roles else "ARFF",
        columns,
        has_header=True,
        declared={j: each.notation for j, each in enumerate(attributes) if each.notation},
        declared_target=keys.index(outputs[0]) if outputs else None,
        declared_unused=dict.fromkeys(unused, "which is not among the @inputs"),
    )


def _read_head(content: Iterator[Line]) -> tuple[list[_Attribute], dict[str, list[str]], int]:
    """Return the attributes, the keys of KEEL's inputs and outputs, and the line of @data."""
    attributes, roles, number = [], {}, 0
    for number, line in content:
        if match := _ATTRIBUTE.match(line):
            notation = _notation((match[3] or "string").lower(), _unquote(match[4] or ""))
            categories = _categories(match[2], number) if match[2] else []
            attributes.append(_Attribute(clean(_unquote(match[1])), notation, categories))
        elif match := re.match(r"(?i)@(input|output)s?\s+(.*?)(?:\s%|$)", line):
            keys = roles[match[1].lower()] = list(map(text_key, _values(_FIELD, match[2])))
            if not set(keys) <= {text_key(attribute.name) for attribute in attributes}:
                raise ValueError(f"line {number} names something that is not an attribute")
        elif re.match(r"(?i)@data\b", line):
            break
        elif not re.match(r"(?i)@relation\b", line):
            raise ValueError(f"line {number} ({quoted(line)}) is no attribute that can be read")
    return attributes, roles, number


def _categories(text: str, number: int) -> list[str]:
    """Return the values of the list with which a text starts. The first stays the first."""
    end = next((match.start() for match in _LIST_END.finditer(text) if match[1]), None)
    if end is None:
        raise ValueError(f"line {number} has a list of values that no }} closes")
    # Weka takes {a b} for two values and KEEL for one, so both are let through.
    fields, tokens = _values(_FIELD, text[1:end]), _values(_TOKEN, text[1:end])
    if len(fields) > 1:
        return fields + tokens
    return tokens + fields if tokens else []


def _read_rows(
    content: Iterator[Line], attributes: list[_Attribute], reading: Reading
) -> list[Column]:
    width = len(attributes)
    # A sparse row leaves out zeros, and the first category counts as zero.
    zeros = [each.categories[0] if each.categories else "0" for each in attributes]
    # A comment starts at any %, but KEEL's files also have values such as 5% and 10%-20%.
    has_percent = any("%" in value for each in attributes for value in each.categories)
    comment = re.compile(rf"({_QUOTED})|(?:\s%{'' if has_percent else '|%(?!,|$)'}).*")
    rows = (_row(n, comment.sub(r"\1", s).strip() if "%" in s else s, zeros) for n, s in content)
    batches = [joined(list(batch.rows)) for batch in in_batches(rows, width)] if width else []
    if not batches:
        raise ValueError("it has no @attribute lines, or no rows after @data")
    for attribute in attributes:
        # "a" may be declared beside "A", or a category be called "NA".
        distinct = set(attribute.categories) - {"", "?", "<null>"}
        if len(set(map(text_key, distinct))) < len(distinct) or any(map(is_missing, distinct)):
            reading.exact_text = True

    # A column that is declared to hold text is given a word, so that it is read as text at once.
    sample = ["0.5" if each.notation == _NUMBER else "a" for each in attributes]
    columns = read_columns(lambda: batches, [Row(0, sample)], width, reading)
    names = distinct_names([attribute.name for attribute in attributes], reading)
    for column, name, attribute in zip(columns, names, attributes, strict=True):
        column.name = name
        if attribute.categories:
            known = {"", *map(text_key, attribute.categories)}
            odd = np.array([text_key(text) not in known for text in column.text.texts])
            column.text.refuse(odd, "is not a declared value", "Correct it, or see --skip-lines")
    return columns


def _notation(kind: str, pattern: str) -> Notation | None:
    def translated(match: re.Match[str]) -> str:
        return match[2] or f"%{_DATE_CODES.get(match[0]) or _DATE_CODES.get(match[1], '%')}"

    if kind != "date":
        return Notation("text") if kind == "string" else _NUMBER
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
    is_sparse = line.startswith("{") and line.endswith("}")
    fields = _FIELD.findall(f"{line[1:-1] if is_sparse else line},")
    if any(field[:1] in ("'", '"') and not re.match(_QUOTED, field) for field in fields):
        raise fault("has a quotation mark that is not closed")
    if is_sparse:
        cells = list(zeros)
        for field in filter(None, fields):
            entry = re.fullmatch(r"(\d{1,9})\s+(.+)", field)
            if not entry or int(entry[1]) >= len(cells):
                raise fault(f"has {quoted(field)}, which is not an index and a value")
            cells[int(entry[1])] = _unquote(entry[2])
        return Row(number, cells)
    if fields[len(zeros) :] == [""]:  # a comma ends the line
        fields.pop()
    if len(fields) < len(zeros):
        fields = _TOKEN.findall(line)
    if len(fields) != len(zeros):
        raise fault(f"has {counted(len(fields), 'value')} for {len(zeros):,} attributes")
    return Row(number, [_unquote(field) for field in fields])
