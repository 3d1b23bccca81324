"""Which columns of a file of new rows are a model's features, its target and its groups."""

from dataclasses import dataclass

import numpy as np

from pytsvm._columns import check_label_order, counted, listed, positional_name, quoted, text_key
from pytsvm.io.tables._dataset import Schema
from pytsvm.io.tables._reading import Reading
from pytsvm.io.tables._table import Column, Names, Table
from pytsvm.io.tables.settle._labels import match_labels
from pytsvm.io.tables.settle._roles import counts_rows
from pytsvm.io.tables.settle._task import ENOUGH_ROWS


@dataclass(frozen=True)
class Matching:
    """Places among the file's columns."""

    features: list[tuple[int, str, int]]  # the place in the model, the name there, and the place
    target: int | None
    group: int | None
    target_name: str


def settle_matching(table: Table, schema: Schema, reading: Reading) -> Matching:
    options, columns = reading.options, table.columns
    if schema.n_features > len(columns) and not (table.has_header and reading.model_names):
        raise ValueError(
            f"its {counted(len(columns), 'column')} cannot be matched by position to the model's "
            f"{counted(schema.n_features, 'feature')}"
        )
    names = list(schema.names or map(positional_name, range(schema.n_features)))
    label, group = schema.source.get("target") or "the target", schema.source.get("group")
    stated = {}
    if options.target is not None:
        stated[label] = table.find(options.target, "--target")
    if options.group is not None:
        group = group or "the groups"
        stated[group] = table.find(options.group, "--group")
        own = Names(columns).match(group)
        if options.independent and own not in (None, stated[group]):
            raise ValueError(
                f"the model was certified by {quoted(group)}, and other groups give another rate. "
                "Leave out --group"
            )
    taken = table.find_all(options.drop, "--drop") | set(stated.values())

    if table.has_header and reading.model_names:
        wanted = [name for name in (*names, label, group) if name and name not in stated]
        found = _match_by_name(wanted, columns) | stated
        needed = [name for j, name in enumerate(names) if schema.uses(j)]
        if lacking := [quoted(name) for name in needed if name not in found]:
            what = "columns" if len(lacking) > 1 else "column"
            present = listed([quoted(column.name) for column in columns])
            raise ValueError(f"it lacks the model's {what} {listed(lacking)}. It has {present}")
        taken.update(found.values())
        if extra := [quoted(column.name) for column in columns if column not in taken]:
            reading.remark(f"The model does not use {listed(extra)}")
            reading.notes.unused = extra
    else:
        available = [column for column in columns if column not in taken]
        found = _match_by_position(names, label, set(stated), available, schema) | stated
        check_label_order([found[name].name for name in names], schema.labels)
        reading.remark("Matched the columns by position, for want of names")

    features = [found[name] for name in names if name in found]
    table.check_readable(found[name] for j, name in enumerate(names) if schema.uses(j))
    if not table.has_header and options.header is None:
        _check_first_row(features, schema)
    places = {name: table.places[column] for name, column in found.items()}
    matched = [(j, name, places[name]) for j, name in enumerate(names) if name in places]
    return Matching(matched, places.get(label), places.get(group or ""), label)


def _match_by_name(wanted: list[str], columns: list[Column]) -> dict[str, Column]:
    """Match equal names first, so that a name that is merely alike cannot take their columns."""
    free = {column.name: column for column in columns}
    found = {name: free.pop(name) for name in wanted if name in free}
    alike = Names(free.values())
    for name in wanted:
        if name not in found and (column := alike.match(name)) and column.name in free:
            found[name] = free.pop(column.name)
    return found


def _check_first_row(features: list[Column], schema: Schema) -> None:
    """Refuse a first row of text alone that may be names, since it is like no other."""
    if schema.count("text") < len(features) or not schema.categories:
        return
    for column in (feature.text for feature in features):
        first = column.codes[0]
        is_known = text_key(column.texts[first]) in schema.categories
        if is_known or column.missing[first] or column.counts[first] > 1 or len(column.codes) == 1:
            return
    line = features[0].lines[0]
    raise ValueError(
        f"the model knows no value on line {line}, which could be names or data. Say which with "
        f"--header {line} or --no-header"
    )


def _layouts(
    names: list[str], label: str, stated: set[str], columns: list[Column], schema: Schema
) -> tuple[list[list[str]], int]:
    """Return the orders of names that a file may have, and the most columns that it may have.

    They are the training file's, with or without its target, its unused columns and row numbers.
    """
    needed = {*names, label}
    whole = schema.source.get("columns") or [*names, label]
    bare = [name for name in whole if name in needed]
    layouts = [whole, bare]
    if len(columns) > len(names) and counts_rows(columns[0]):
        numbered = [["", *whole] if whole[0] in needed else whole, ["", *bare]]
        # In a short file, a feature may count 1, 2, 3 by chance.
        layouts = numbered + layouts if len(columns[0].values) < ENOUGH_ROWS else numbered
    widest = len(layouts[0])
    layouts = [[name for name in layout if name not in stated] for layout in layouts]
    return [[name for name in layout if name != label] for layout in layouts] + layouts, widest


def _match_by_position(
    names: list[str], label: str, stated: set[str], columns: list[Column], schema: Schema
) -> dict[str, Column]:
    """Return the one layout that fits best: first by the kinds of columns, then by the labels."""
    layouts, widest = _layouts(names, label, stated, columns, schema)
    while len(columns) > widest and not columns[-1].n_filled:
        columns = columns[:-1]
    by_fit: dict[tuple[bool, bool], dict[tuple[Column, ...], dict[str, Column]]] = {}
    for layout in layouts:
        if len(layout) != len(columns) or not set(names) <= set(layout):
            continue
        match = dict(zip(layout, columns, strict=True))
        features = tuple(match[name] for name in names)
        has_kinds = not any(
            c.n_words and schema.kind(j) == "number" for j, c in enumerate(features)
        )
        has_classes = label not in match or _holds_classes(match[label], schema)
        if has_classes or _holds_placeholders(match[label]):
            by_fit.setdefault((has_kinds, has_classes), {})[features] = match
    best = by_fit[max(by_fit)] if by_fit else {}
    if len(best) != 1:
        raise ValueError(
            f"its {counted(len(columns), 'column')} cannot be matched by position to the model's "
            f"{counted(len(names), 'feature')} ({listed([*map(quoted, names)], 4)}). Give it a "
            "header with those names, or point out other columns with --target and --drop"
        )
    return best.popitem()[1]


def _holds_classes(column: Column, schema: Schema) -> bool:
    if not len(schema.classes):
        return True
    text = column.text
    known = np.array(match_labels(text.texts, schema.classes), bool) | text.missing
    return bool(text.counts @ known > len(text.codes) / 2)


def _holds_placeholders(column: Column) -> bool:
    """Return whether a column could stand in for labels that are not known yet."""
    text = column.text
    is_constant = len(text.texts) == 1 and (len(text.codes) > 1 or text.values[0] in (0, -1))
    return is_constant or not text.numbers.any()
