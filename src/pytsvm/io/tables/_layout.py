"""From rows of cells to a table: names on top, and titles, units, totals and notes left out."""

import re
from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from pytsvm._columns import clean, counted, on_lines, positional_name, quoted, text_key
from pytsvm.io.tables._cells import Batch, joined, read_columns
from pytsvm.io.tables._columns import Column, Table
from pytsvm.io.tables._delimited import SEPARATOR_NAMES, Delimited
from pytsvm.io.tables._header import UNIT, Expected, Profile, find_header, is_value, usual_width
from pytsvm.io.tables._records import Reading, Row, check_limit

_TOTAL = re.compile(r"|(grand |sub)?(totals?|sum|summe|gesamt):?", re.IGNORECASE)
_STATISTIC = re.compile(r"(average|mean|median|count|min|max):?", re.IGNORECASE)
_RULE = re.compile(r"[-=+|: ]*---[-=+|: ]*|={3,}|```\w*")


class _Layout:
    """Where the table is, settled from the first rows, and which later rows are no part of it."""

    def __init__(self, head: list[Row], separator: str | None, reading: Reading) -> None:
        self.separator, self.reading, stated = separator, reading, reading.options.header
        self.left_out: dict[str, list[Row]] = {}
        if not (content := list(filter(_has_content, head)) or head * bool(reading.schema)):
            raise ValueError("it is empty")
        self.width = width = usual_width([r for r in content if not _is_comment(r)] or content)
        check_limit("columns", width)
        if width < 2 and not reading.schema:
            raise ValueError(f"line {content[-1].line} has one field. See --separator")
        rows = [row for row in map(self._fit, head) if self._is_row(row)] or content
        # Files that were joined end to end repeat their header.
        first = next((row for row in rows if len(row.cells) == width), rows[0])
        once = [row for row in rows if row.cells != first.cells or row is first]
        self.profile = profile = Profile(once, width, reading.missing)
        if len(once) < len(rows) and (reading.schema or profile.votes(first).for_data):
            once, self.profile = rows, (profile := Profile(rows, width, reading.missing))
        expected, header = Expected(reading), next((r for r in rows if r.line == stated), None)
        if stated is None:
            header = (expected.find_header if reading.schema else find_header)(once, profile)
        elif stated and header is None:
            raise ValueError(f"--header {stated:d} names a line that is empty or is not there")
        self.header, self.repeated = header, None
        if header is None:
            start = next((i for i, row in enumerate(rows) if self._starts_data(row)), 0)
            self.left_out["above the table"] = rows[:start]
        else:
            start = below = rows.index(header) + 1
            profile.of_values = expected.value_columns(header, profile)
            while start < min(len(rows) - 1, below + 2) and self._holds_units(rows[start]):
                start += 1
            self.left_out["above the header"] = list(filter(_has_content, rows[: below - 1]))
            self.left_out["units or a second header"] = rows[below:start]
            if reading.schema and not reading.header and not stated:
                self.left_out["taken for column names (see --no-header)"] = [header]
            votes = profile.votes(header)
            if votes.words or not (expected.knows(header) if reading.schema else votes.for_data):
                self.repeated = list(map(str.strip, header.cells))
        self.start = rows[start].line if start < len(rows) else head[-1].line + 1
        self.sample = [row for row in rows[start:] if len(row.cells) == width][:-1][:100]

    def _fit(self, row: Row) -> Row:
        """Drop empty cells past the last column, and the "#" before NumPy's header."""
        if len(row.cells) > self.width and not "".join(row.cells[self.width :]).strip():
            return Row(row.line, row.cells[: self.width])
        is_marked = len(row.cells) == self.width + 1 and row.cells[0] == "#"
        return Row(row.line, ["# " + row.cells[1], *row.cells[2:]]) if is_marked else row

    def _is_row(self, row: Row) -> bool:
        """For a model, a row of gaps is a record like any other."""
        is_whole = self.reading.schema is not None and len(row.cells) == self.width
        return _has_content(row) or (is_whole and not "".join(row.cells).strip())

    def _is_record(self, row: Row) -> bool:
        """Whether a model can read the row, which must then get a prediction."""
        if not (schema := self.reading.schema) or len(row.cells) != self.width:
            return False
        return not self.profile.votes(row).words or set(schema.kinds) == {"text"}

    def _starts_data(self, row: Row) -> bool:
        votes = self.profile.votes(row)
        if len(row.cells) == self.width and (self.profile.is_full(row) or not votes.for_names):
            return True
        return self._is_record(row) or (votes.for_data > votes.for_names and not _is_comment(row))

    def _holds_units(self, row: Row) -> bool:
        # One word alone is more likely a faulty value, and gets that message, unless it is a unit.
        votes, in_brackets = self.profile.votes(row), {c.lstrip()[:1] for c in row.cells} & {*"(["}
        are_units = all(UNIT.fullmatch(clean(cell)) for cell in row.cells)
        has_units = not votes.for_data and (votes.words > 1 or in_brackets or are_units)
        return not self._is_record(row) and bool(has_units or not "".join(row.cells).strip("-– "))

    def _is_footer(self, row: Row) -> bool:
        profile, filled = self.profile, [j for j, cell in enumerate(row.cells) if cell.strip()]
        first = clean(row.cells[j := min(filled, default=0)])
        is_data = is_value(first) or profile.counts(j)[text_key(first)] > 1
        if is_data or row.line == self.start or self._is_record(row):
            return False
        # "average" is also a category, unless it stands in a column of numbers or has no label.
        is_odd = j in profile.of_values or len(filled) < len(profile.filled)
        votes = profile.votes(row)
        if _TOTAL.fullmatch(first) or (_STATISTIC.fullmatch(first) and is_odd):
            return not votes.known
        is_short = len(row.cells) < self.width and len(filled) <= 2
        stands_alone = len(filled) == 1 and len(profile.filled) > 1 and votes.words > 0
        return not votes.for_data and (is_short or stands_alone)

    def _is_in_body(self, row: Row) -> bool:
        names = self.repeated
        if names and row.cells[0].strip() == names[0] and [*map(str.strip, row.cells)] == names:
            why = "where the header is repeated"
        elif len(row.cells) != self.width and _is_comment(row):
            why = "a comment"
        elif (is_row := self._is_row(row)) or not self.reading.schema:
            return is_row
        else:
            why = "which holds no values"
        self.left_out.setdefault(why, []).append(row)
        return False

    def body(self, batches: Iterable[Batch]) -> Iterator[Batch]:
        """The rows of data. A regular batch is taken apart only if one of its lines may be none."""
        names = rb"\W+".join(re.findall(rb"\w+", " ".join(self.repeated or ["_"]).encode())[:5])
        unusual, held = re.compile(rb"\n\W*(?:\n|```|%s)" % names), list[Row]()
        for batch in batches:
            if batch.content and not held and not unusual.search(b"\n" + batch.content):
                last = batch.content[batch.content.rfind(b"\n", 0, -1) + 1 : -1].decode()
                if not self._is_footer(Row(batch.lines[-1], last.split(batch.separator))):
                    yield batch
                    continue
            rows = list(filter(self._is_in_body, map(self._fit, batch.rows)))
            end = next((i for i in range(len(rows), 0, -1) if not self._is_footer(rows[i - 1])), 0)
            # What looks like a footer is held back until more data show that it is none.
            rows, held = (held + rows[:end], rows[end:]) if end else ([], held + rows)
            for row in (row for row in rows if len(row.cells) != self.width):
                raise self.wrong_width(row)
            if rows:
                yield (batch := joined(rows))
                self._doubt_line_breaks(rows if self.separator and b"\r" in batch.content else [])
        self.left_out["totals or notes below the table"] = held

    def _doubt_line_breaks(self, rows: list[Row]) -> None:
        """Two stray quotation marks make one field of all the rows between them."""
        mark, cautions = str(self.separator), self.reading.notes.cautions
        for number, lines in ((row.line, mark.join(row.cells).split("\n")) for row in rows):
            is_several = len(lines) > 1 and all(s.count(mark) == self.width - 1 for s in lines)
            if is_several and not any("as one row" in caution for caution in cautions):
                cautions.append(
                    f"Read lines {number} to {number + len(lines) - 1} as one row, since a "
                    "quotation runs across them. If they are several, take out its marks"
                )

    def wrong_width(self, row: Row) -> ValueError:
        name = SEPARATOR_NAMES.get(self.separator or "", self.separator)
        return ValueError(
            f"line {row.line} has {counted(len(row.cells), 'field')} where the other rows have "
            f"{self.width:,} (separator: {name}). Correct it, leave it out with --skip-lines "
            f"{row.line}, or name another separator with --separator"
        )

    def names(self, header: Row, columns: list[Column], is_quoted: bool) -> list[str]:
        names = [re.sub(r"^# ", "", clean(header.cells[0])), *map(clean, header.cells[1:])]
        n_unnamed, n_rows = self.width - len(names), len(columns[0].values)
        if n_unnamed >= 0 and all(c.n_filled < n_rows / 2 for c in columns[len(names) :]):
            return names + [""] * n_unnamed
        # R's write.table gives the column of row names no name. But with commas, a decimal comma
        # between two columns of whole numbers makes a header too short as well.
        is_whole = [not c.n_words and not (c.values > np.floor(c.values)).any() for c in columns]
        may_be_split = self.separator == "," and any(map(min, is_whole, is_whole[1:]))
        first, is_counting = columns[0], (np.diff(columns[0].values) == 1).all()
        is_sure = first.n_words or (is_whole[0] and (is_quoted or is_counting or not may_be_split))
        if n_unnamed == 1 and is_sure and len(first.text.texts) == n_rows:
            return ["", *names]
        if n_unnamed != 1 or may_be_split:
            raise self.wrong_width(header)
        self.reading.caution(f"Line {header.line} has one name too few: took it to be the last")
        return [*names, ""]


def build_table(source: Delimited | list[Row], format: str, reading: Reading) -> Table:
    """Find the table in delimited text, or among the rows of a sheet."""
    separator, schema = getattr(source, "separator", None), reading.schema
    head = source if isinstance(source, list) else source.head(reading.options.header or 0)
    layout = _Layout(head, separator, reading)
    start, width, header = layout.start, layout.width, layout.header

    def batches() -> Iterator[Batch]:
        if isinstance(source, list):
            return layout.body([Batch(row for row in source if row.line >= start)])
        return layout.body(source.batches(start, width))

    columns = read_columns(batches, layout.sample, width, reading)
    for why, rows in ((why, rows) for why, rows in layout.left_out.items() if rows):
        lines, text = on_lines(sorted({row.line for row in rows})), clean(" ".join(rows[0].cells))
        (reading.caution if schema else reading.remark)(f"Left out {lines}, {why}: {quoted(text)}")
    is_quoted = getattr(source, "quotes_first_column", False)
    names = layout.names(header, columns, is_quoted) if header else [""] * width
    # A separator at the end of each line, or a margin in a sheet, makes a column of nothing.
    used = [j for j, c in enumerate(columns) if names[j] or c.n_filled or any(c.text.texts)] or [0]
    if header is None:  # but in rows for a model, an empty column may be a feature
        has_margin = separator in (None, "|") and not (schema and width <= len(schema.kinds) + 1)
        used = list(range(used[0] * has_margin, width if schema else used[-1] + 1))
        if used[-1] + 1 < width:
            reading.remark(f"Left out what follows {positional_name(used[-1])}: it is empty")
    name_columns(kept := [columns[j] for j in used], [names[j] for j in used], reading)
    return Table(format, kept, header is not None, separator)


def _has_content(row: Row) -> bool:
    return any(text and not _RULE.fullmatch(text) for text in map(str.strip, row.cells))


def _is_comment(row: Row) -> bool:
    return row.cells[0].lstrip().startswith(("#", "%", "//"))


def name_columns(columns: Sequence[Column], names: Sequence[str], reading: Reading) -> None:
    """Give each column a name, no two alike."""
    taken = set()
    for j, (column, name) in enumerate(zip(columns, names, strict=True)):
        column.name = name or positional_name(j)
        while column.name in taken:
            column.name += f" ({positional_name(j)})"
        if name and column.name != name:
            reading.remark(f"A second column named {quoted(name)} is called {quoted(column.name)}")
        taken.add(column.name)
