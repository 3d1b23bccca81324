"""The rows of data, without the comments, repeated headers, totals and notes among them."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator

from pytsvm._columns import clean, on_lines, quoted, text_key
from pytsvm.io.tables._fields import Row, wrong_width
from pytsvm.io.tables._grammar import is_value
from pytsvm.io.tables._reading import Reading
from pytsvm.io.tables.apply._cells import Batch, joined
from pytsvm.io.tables.apply._totals import SUBTOTAL
from pytsvm.io.tables.settle._layout import Layout, is_comment, is_record, is_row, trimmed

_TOTAL = re.compile(
    r"(grand |sub-? ?)?(totals?|totale|totaal|sum|summe|summa|suma|somme|gesamt(summe|ergebnis)?"
    r"|overall|итого|всего|合計|合计|总计)( général| general| \(.*\)| (of|for|all) .*| \d{4})? ?:?",
    re.IGNORECASE,
)
_QUARTILES = ("25%", "50%", "75%")
_MOST_TOTALS = 3  # under one name
_STATISTIC = re.compile(r"(average|avg|mean|median|count|min|max|std|sd):?", re.IGNORECASE)


class Body:
    def __init__(self, layout: Layout, separator: str | None, reading: Reading) -> None:
        self._layout = layout
        self._separator = separator
        self._reading = reading
        self._left_out = dict(layout.left_out)
        words = re.findall(rb"\w+", " ".join(layout.repeated_header or ["_"]).encode())
        names = rb"\W+".join(words[:5])
        # How a line starts that may be no row of data.
        self._unusual = re.compile(rb"\n\W*(?:\n|```|%s|(?i:sub\W*|grand )(?i:total))" % names)

    def rows_of(self, batches: Iterable[Batch]) -> Iterator[Batch]:
        """Yield the rows of data. A regular batch is taken apart only if a line may be none."""
        # What looks like a footer is held back until more data show that it is none.
        held: list[Row] = []
        for batch in batches:
            if not held and self._is_all_data(batch):
                yield batch
                continue
            rows = [trimmed(row, self._layout.width) for row in batch.rows]
            rows = [row for row in rows if self._is_in_body(row)]
            end = len(rows)
            while end > 0 and self._is_footer(rows[end - 1]):
                end -= 1
            if end > 0:
                yield self._checked(held + rows[:end])
                held = []
            held += rows[end:]
        if n_data := self._n_data(held):
            yield self._checked(held[:n_data])
        self._left_out["totals or notes below the table"] = held[n_data:]

    def _n_data(self, last: list[Row]) -> int:
        """Return how many of the last rows are data after all, once they are seen together."""
        starts = [row.cells[0].strip() if len(row.cells) > 1 else "" for row in last]
        counts = Counter(filter(None, starts))
        is_summary = sum(bool(_STATISTIC.fullmatch(start)) for start in counts) > 1
        for i in reversed(range(len(last))):
            # In a sorted file, the last rows may all be of a category such as "Total".
            if counts[starts[i]] > _MOST_TOTALS or not self._is_footer(last[i], is_summary):
                return i + 1
        return 0

    def report_left_out(self) -> None:
        """Say which lines were left out since the last report."""
        # Predictions are written one to a row, so there a line that is left out shifts the rest.
        say = self._reading.caution if self._reading.schema else self._reading.remark
        for why, rows in self._left_out.items():
            if rows:
                lines = on_lines(sorted({row.line for row in rows}))
                say(f"Left out {lines}, {why}: {quoted(clean(' '.join(rows[0].cells)))}")
        self._left_out = {}

    def _is_all_data(self, batch: Batch) -> bool:
        if not batch.content or self._unusual.search(b"\n" + batch.content):
            return False
        last = batch.content[batch.content.rfind(b"\n", 0, -1) + 1 : -1].decode()
        return not self._is_footer(Row(batch.lines[-1], last.split(batch.separator)))

    def _is_in_body(self, row: Row) -> bool:
        names, width = self._layout.repeated_header, self._layout.width
        first = row.cells[0].strip()
        if names and first == names[0] and [cell.strip() for cell in row.cells] == names:
            why = "where the header is repeated"
        elif len(row.cells) != width and is_comment(row):
            why = "a comment"
        elif SUBTOTAL.fullmatch(first) and not self._may_be_category(row):
            why = "a total"
        elif is_row(row, width, self._reading.schema):
            return True
        elif self._reading.schema:
            why = "which holds no values"
        else:
            return False
        self._left_out.setdefault(why, []).append(row)
        return False

    def _may_be_category(self, row: Row) -> bool:
        """Surgery may be subtotal. In rows to learn from, only the whole column can tell."""
        if self._reading.schema:
            return self._is_category(row.cells[0])
        return len(row.cells) == self._layout.width and 0 not in self._layout.profile.of_values

    def _is_category(self, text: str) -> bool:
        schema = self._reading.schema
        return schema is not None and text_key(text) in schema.categories

    def _is_footer(self, row: Row, in_summary: bool = True) -> bool:
        profile, schema = self._layout.profile, self._reading.schema
        filled = [j for j, cell in enumerate(row.cells) if cell.strip()]
        if not filled or row.line == self._layout.start:
            return False
        j, first = filled[0], clean(row.cells[filled[0]])
        if profile.counts(j)[text_key(first)] > 1 or self._is_category(first):
            return False
        if is_value(first):  # pandas' describe() has these rows
            return first in _QUARTILES and not any(
                text.endswith("%") for text in profile.counts(j).keys() - _QUARTILES
            )
        votes = profile.votes(row)
        # "average" is also a category, unless it lacks a label, or is among numbers or by "max".
        is_odd = in_summary or j in profile.of_values or len(filled) < len(profile.filled)
        if schema and not schema.count("text"):
            is_odd = True
        if _TOTAL.fullmatch(first) or (_STATISTIC.fullmatch(first) and is_odd):
            return not votes.known
        if is_record(row, profile, schema) or votes.for_data:
            return False
        is_short = len(row.cells) < profile.width and len(filled) <= 2
        stands_alone = len(filled) == 1 and len(profile.filled) > 1 and votes.words > 0
        return is_short or stands_alone

    def _checked(self, rows: list[Row]) -> Batch:
        for row in rows:
            if len(row.cells) != self._layout.width:
                raise wrong_width(row, self._layout.width, self._separator)
        batch = joined(rows)
        if self._separator and b"\r" in batch.content:
            for row in rows:
                self._check_line_breaks(row, self._separator)
        return batch

    def _check_line_breaks(self, row: Row, separator: str) -> None:
        """Refuse a field that two stray quotation marks have made of the rows between them."""
        lines = separator.join(row.cells).split("\n")
        if len(lines) == 1:
            return
        for line in lines:
            cells = line.split(separator)
            votes = self._layout.profile.votes(Row(row.line, cells))
            if len(cells) != self._layout.width or votes.words or not votes.for_data:
                return
        last = row.line + len(lines) - 1
        raise ValueError(
            f"a quotation runs across lines {row.line} to {last}, each of which looks like a row. "
            f"Take out its marks, or say --skip-lines {row.line}-{last}"
        )
