"""Where the table is among a file's first rows: its width, its header and its first row of data."""

import re
from dataclasses import dataclass

from pytsvm._columns import clean
from pytsvm.io.tables._dataset import Schema
from pytsvm.io.tables._fields import Row, usual_width
from pytsvm.io.tables._reading import Reading, check_limit
from pytsvm.io.tables.settle._header import UNIT, Expected, Profile, find_header

_RULE = re.compile(r"(?=.*---)[-=+|: ]*|={3,}|```\w*")


@dataclass(frozen=True)
class Layout:
    width: int
    header: Row | None
    start: int  # the line of the first row of data
    profile: Profile  # what the columns usually hold
    sample: list[Row]  # some rows of data
    repeated_header: list[str] | None  # the names, if no row of data could equal them
    left_out: dict[str, list[Row]]  # the rows above the data, by the reason


def settle_layout(head: list[Row], reading: Reading) -> Layout:
    schema, stated = reading.schema, reading.options.header
    content = [row for row in head if _has_content(row)]
    if not content and schema:
        content = head
    if not content:
        raise ValueError("it is empty")
    width = usual_width([row for row in content if not is_comment(row)] or content)
    check_limit("columns", width)
    if width < 2 and not schema and reading.options.has_target:
        raise ValueError(f"line {content[-1].line} has one field. See --separator")
    trimmed_rows = (trimmed(row, width) for row in head)
    rows = [row for row in trimmed_rows if is_row(row, width, schema)] or content

    # Files that were joined end to end repeat their header, which must not pass for a category.
    first = next((row for row in rows if len(row.cells) == width), rows[0])
    once = [row for row in rows if row.cells != first.cells or row is first]
    profile = Profile(once, width, reading.missing)
    if len(once) < len(rows) and (schema or _could_be_data(first, profile)):
        once, profile = rows, Profile(rows, width, reading.missing)

    expected = Expected(reading)
    if stated is None:
        header = expected.find_header(once, profile) if schema else find_header(once, profile)
    else:
        header = next((row for row in rows if row.line == stated), None)
        if stated and header is None:
            raise ValueError(f"--header {stated:d} names a line that is empty or is not there")

    repeated_header = None
    if header is None:
        start = next((i for i, row in enumerate(rows) if _starts_data(row, profile, schema)), 0)
        left_out = {"above the table": rows[:start]}
    else:
        profile.of_values = expected.value_columns(header, profile)
        start = below = rows.index(header) + 1
        while start < min(len(rows) - 1, below + 2) and _holds_units(rows[start], profile, schema):
            start += 1
        left_out = {
            "above the header": [row for row in rows[: below - 1] if _has_content(row)],
            "units or a second header": rows[below:start],
        }
        if schema and not reading.model_names and not stated:
            left_out["taken for column names (see --no-header)"] = [header]
        votes = profile.votes(header)
        could_be_data = expected.knows(header) if schema else votes.for_data
        if votes.words or not could_be_data:
            repeated_header = [cell.strip() for cell in header.cells]

    first_line = rows[start].line if start < len(rows) else head[-1].line + 1
    # The last row may be a total.
    sample = [row for row in rows[start:] if len(row.cells) == width][:-1][:100]
    return Layout(width, header, first_line, profile, sample, repeated_header, left_out)


def trimmed(row: Row, width: int) -> Row:
    """Return the row without empty cells past the last column, or the "#" of NumPy's header."""
    if len(row.cells) > width and not "".join(row.cells[width:]).strip():
        return Row(row.line, row.cells[:width])
    if len(row.cells) == width + 1 and row.cells[0] == "#":
        return Row(row.line, ["# " + row.cells[1], *row.cells[2:]])
    return row


def is_comment(row: Row) -> bool:
    return row.cells[0].lstrip().startswith(("#", "%", "//"))


def is_row(row: Row, width: int, schema: Schema | None) -> bool:
    """Return whether a row holds something. For a model, a row of gaps is a row like any other."""
    if _has_content(row):
        return True
    return schema is not None and len(row.cells) == width and not "".join(row.cells).strip()


def is_record(row: Row, profile: Profile, schema: Schema | None) -> bool:
    """Return whether a model can read the row."""
    if schema is None or len(row.cells) != profile.width:
        return False
    return not profile.votes(row).words or schema.count("text") == schema.n_features


def _has_content(row: Row) -> bool:
    return any(text and not _RULE.fullmatch(text) for text in map(str.strip, row.cells))


def _starts_data(row: Row, profile: Profile, schema: Schema | None) -> bool:
    votes = profile.votes(row)
    if len(row.cells) == profile.width and (profile.is_full(row) or not votes.for_names):
        return True
    if is_record(row, profile, schema):
        return True
    return votes.for_data > votes.for_names and not is_comment(row)


def _holds_units(row: Row, profile: Profile, schema: Schema | None) -> bool:
    if is_record(row, profile, schema):
        return False
    if not "".join(row.cells).strip("-– "):
        return True
    votes = profile.votes(row)
    if votes.for_data:
        return False
    # One word alone is more likely a faulty value, and gets that message, unless it is a unit.
    has_brackets = any(cell.lstrip().startswith(("(", "[")) for cell in row.cells)
    return votes.words > 1 or has_brackets or all(UNIT.fullmatch(clean(c)) for c in row.cells)


def _could_be_data(row: Row, profile: Profile) -> bool:
    votes = profile.votes(row)
    return votes.for_data > 0 and not votes.words
