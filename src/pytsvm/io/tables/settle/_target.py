"""Which column is the target, where neither the user nor the file says."""

import re
from collections.abc import Sequence
from itertools import compress

from pytsvm._columns import (
    Witnesses,
    follows_row_order,
    is_date,
    is_identifier_name,
    is_repeating_identifier,
    listed,
    name_key,
    name_words,
    quoted,
    word_set,
)
from pytsvm._support import MOST_CLASSES
from pytsvm.exceptions import Option, Refusal
from pytsvm.io.tables._reading import Reading
from pytsvm.io.tables._table import Column, NumberColumn, has_fractions
from pytsvm.io.tables.settle._task import (
    CLASS_WORDS,
    ENOUGH_ROWS,
    FEW_CLASSES,
    NUMBER_WORDS,
    can_be_classes,
    can_be_numbers,
    has_few_classes,
    holds_numbers,
    levels,
)

# How surely a name marks the target. A feature is hardly ever called "label", but may well be
# called "class", and "result" even more so.
_LIKELY, _USUAL, _SURE = 1, 2, 3
_RANKS = (
    dict.fromkeys(["survived", "diagnosis", "churn", "species", "result", "response"], _LIKELY)
    | dict.fromkeys(["class", "outcome", "y"], _USUAL)
    | dict.fromkeys(["target", "label", "labels"], _SURE)
)
_OUTCOME_WORDS = word_set(
    "class label target outcome result risk grade rating quality decision cultivar party edible"
    " passed failed sick disease default fraud spam repaid approved admitted died churned"
)
_COMMENT_NAME = re.compile(r"(note|remark|comment)s?|unnamed:\d+")
_POSITION = re.compile(r"column\d+")
_SPLIT_NAME = re.compile(r"split|fold")
_FEATURE_NAME = re.compile(
    r"sex|gender|age|year|month|(week)?day|hour|season|\w*rooms|numberof\w+|region|city|town"
    r"|country|site|branch|store|shop|colou?r|(x|f|v|c|var|col|feat|feature|attr)\d+"
)


def guess_target(columns: Sequence[Column], reading: Reading) -> tuple[Column, Sequence[Column]]:
    """Return the target, and the annotations that follow the data. Refuse if it has a rival."""
    end = _end_of_data(columns, reading)
    return _last_or_named(columns[:end], reading), columns[end:]


def names_target(name: str) -> bool:
    return name_key(name) in _RANKS


def _either(one: Column, other: Column) -> ValueError:
    names = f"{quoted(one.name)} or {quoted(other.name)}"
    return ValueError(f"the target could be {names}. Say which with --target")


def _is_mostly_empty(column: Column) -> bool:
    return column.n_filled < len(column.values) / 2


def is_annotation(column: Column) -> bool:
    key = name_key(column.name)
    if names_target(column.name):
        return False
    if _COMMENT_NAME.fullmatch(key) or _SPLIT_NAME.fullmatch(key):
        return True
    if is_identifier_name(column.name) and column.text.counts.max() == 1:
        return not has_fractions(column)
    return _is_mostly_empty(column) and column.n_words > 0 and not has_few_classes(column)


def _end_of_data(columns: Sequence[Column], reading: Reading) -> int:
    """Return where the comments, folds or identifiers start that people add on the right."""
    end = len(columns)
    while end > 2 and is_annotation(columns[end - 1]):
        end -= 1
    for column in columns[end:]:
        # "Remarks" may be pass and fail.
        is_comment = _COMMENT_NAME.fullmatch(name_key(column.name))
        is_clear = names_target(columns[end - 1].name) or _is_mostly_empty(column)
        if is_comment and not is_clear and has_few_classes(column):
            raise _either(columns[end - 1], column)
    return end


def _last_or_named(columns: Sequence[Column], reading: Reading) -> Column:
    """Return the last column, unless the name of another says that it is the target."""
    last, is_numeric = columns[-1], reading.options.numeric_target
    ranks = {column: _RANKS.get(name_key(column.name), 0) for column in columns}
    if any(name_key(column.name) == "x" for column in columns[:-1]):  # then y is a coordinate
        ranks |= {column: 0 for column in columns[:-1] if name_key(column.name) == "y"}
    if is_numeric is None:
        is_numeric = bool(holds_numbers(last))

    def could_be_target(column: Column) -> bool:
        if reading.options.numeric_target is not None:
            return can_be_numbers(column) if is_numeric else can_be_classes(column)
        return can_be_classes(column) or is_numeric or ranks[column] == _SURE

    named = [c for c in columns[:-1] if ranks[c] >= max(ranks[last], 1) and could_be_target(c)]
    if named:
        best = max(named, key=ranks.__getitem__)
        if rivals := [c for c in (*named, last) if c is not best and ranks[c] == ranks[best]]:
            raise _either(best, rivals[0])
        # Beside a usual name, the last column is a rival only if it is a target of the same sort.
        is_rival = has_few_classes(last) or (is_numeric and bool(holds_numbers(best)))
        if is_numeric and NUMBER_WORDS.intersection(name_words(last.name)):
            is_rival = True
        if ranks[best] == _LIKELY or (ranks[best] == _USUAL and is_rival):
            raise _either(best, last)
        reading.remark(f"Took {quoted(best.name)} as the target for its name (see --target)")
        return best

    if ranks[last] or len(columns) == 1:
        return last
    if _is_mostly_empty(last) and last.n_filled:
        raise ValueError(
            f"the last column, {quoted(last.name)}, is mostly empty. Name the target with --target"
        )
    if len(columns) > 2 and _describes_rows(last):
        raise _either(columns[-2], last)
    if not reading.options.numeric_target and (rival := _leading_classes(columns, is_numeric)):
        raise _either(rival, last)
    return last


def _describes_rows(column: Column) -> bool:
    """Return whether a column is a date, a counter or an identifier, which is seldom predicted."""
    if isinstance(column, NumberColumn):
        if column.instants is not None:
            return True
    elif column.n_words and all(map(is_date, compress(column.texts, column.words))):
        return True
    values = column.text.cells() if column.n_words else column.values
    if not can_be_classes(column):
        return follows_row_order(column.name, values)
    names_classes = CLASS_WORDS.intersection(name_words(column.name)[:-1])  # as species_id does
    return not names_classes and is_repeating_identifier(column.name, values, Witnesses())


def _leading_classes(columns: Sequence[Column], is_last_numeric: bool) -> Column | None:
    """Return the first column, if it looks more like a target than the last does."""
    first, last = columns[0], columns[-1]
    is_unique = first.n_filled >= ENOUGH_ROWS and len(levels(first)) > 0.9 * first.n_filled
    is_identifier = is_identifier_name(first.name) or (is_last_numeric and columns[1].n_words)
    if len(columns) > 2 and is_unique and is_identifier:
        first = columns[1]
    if _FEATURE_NAME.fullmatch(name_key(first.name)) or not can_be_classes(first):
        return None
    is_first_named = bool((CLASS_WORDS | _OUTCOME_WORDS).intersection(name_words(first.name)))
    words = _OUTCOME_WORDS | (NUMBER_WORDS if is_last_numeric else CLASS_WORDS)
    if words.intersection(name_words(last.name)[-1:]):
        return None
    if is_last_numeric:
        is_rival = has_few_classes(first) or first.n_words > 0
    else:
        is_rival = _stands_out(first, columns)
    # Many a table starts with a category. If the last column has a name that could be a target's,
    # it takes a name, or a long run of measurements after the first, to cast doubt on it.
    key = name_key(last.name)
    is_last_unnamed = len(key) <= 2 or _FEATURE_NAME.fullmatch(key) or _POSITION.fullmatch(key)
    leads_measurements = (
        is_last_numeric
        and len(columns) > 8
        and not any(column.n_words or has_few_classes(column) for column in columns[2:])
    )
    return first if is_rival and (is_first_named or is_last_unnamed or leads_measurements) else None


def _stands_out(first: Column, columns: Sequence[Column]) -> bool:
    """Return whether a leading column differs from the others more than the last does."""
    own, before_last, last = (list(levels(c)[: MOST_CLASSES + 1]) for c in (first, *columns[-2:]))
    in_words = [column for column in columns if column.n_words]
    if len(own) < 2:
        return False
    if in_words == [first] and len(last) > 2:
        return True
    if len(columns) > 2 and last == before_last != own:  # the last is on a feature's scale
        return len(own) <= len(last)
    if len(own) >= len(last):
        return False
    if first.n_words:
        return True
    # Many numbers are data, and so are numbers on a scale that other columns share.
    if len(own) > FEW_CLASSES or in_words == [columns[-1]]:
        return False
    return len(own) == 2 or not any(list(levels(c)) == own for c in columns[1:-1][:20])


def check_target(target: Column, others: Sequence[Column], is_numeric: bool) -> None:
    """Refuse a target that does not hold what it is to be read as."""
    problem: list[str | Option]
    if not target.n_filled:
        problem = ["has no values"]
    elif can_be_numbers(target) if is_numeric else can_be_classes(target):
        return
    elif is_numeric:
        problem = ["is not numbers"]
    else:
        count = len(levels(target))
        problem = [
            f"has {count:,} distinct values in {len(target.values):,} rows, so it holds "
            "measurements or names, not classes"
        ]
        if count > MOST_CLASSES:
            problem.append(f" ({MOST_CLASSES:,} is the limit)")
        if can_be_numbers(target):
            problem += [". For a regression, say ", Option("numeric_target", True)]
    if others:
        problem.append(". Name another column with --target")
    if not is_numeric and (likely := [quoted(c.name) for c in others if has_few_classes(c)]):
        problem.append(f"; these have few values: {listed(likely)}")
    raise Refusal(f"the target, {quoted(target.name)}, ", *problem)
