"""Reading rows for a model that exists, in the way that was settled for its training rows."""

import os
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from pytsvm._columns import counted, listed, on_lines, positional_name, quoted, text_key
from pytsvm.io.tables._columns import Column, Table
from pytsvm.io.tables._formats import parsing
from pytsvm.io.tables._labels import match_labels, read_groups
from pytsvm.io.tables._notation import apply, as_frame, settle, stated_form
from pytsvm.io.tables._records import Dataset, Kind, Notation, Reading, ReadOptions, Schema
from pytsvm.io.tables._roles import ENOUGH_ROWS, counts_rows, find_column, match_name


def read_new_rows(
    path: str | os.PathLike[str], options: ReadOptions, schema: Schema, copy: Sequence[str] = ()
) -> Dataset:
    """Read every record, and the columns that `copy` names as they are written.

    `y` is None, or the labels as text with None for a gap, or a numeric target with NaN for one.
    """
    reading, copied, y, width = Reading(options, schema), {}, None, len(schema.kinds)
    with parsing(path, reading) as parsed:
        if isinstance(table := parsed, Table):
            for column in (find_column(wanted, table.columns, "--copy").text for wanted in copy):
                codes, cells = column.written
                copied[column.name] = [cells[code].replace("\r", "\n") for code in codes]
            features, target, group = _match(table, schema, reading)
            values = _values(dict(zip(features, schema.kinds, strict=True)), table, reading)
            X: Any = as_frame(values) if schema.names else np.column_stack(list(values.values()))
            if schema.names and (blank := X.isna().all(axis=1).to_numpy()).any():
                reading.remark(f"Took {on_lines(features[0].text.lines[blank])} for a row of gaps")
        elif copy:
            raise ValueError(f"--copy does not apply to a {table.format} file")
        elif set(schema.kinds) != {"number"}:
            raise ValueError("it holds numbers alone, and the model needs columns of text or dates")
        elif (X := table.X).shape[1] != width:
            raise ValueError(f"it has {counted(X.shape[1], 'column')}, and the model takes {width}")
        else:
            target, group, table = table.labels, table.groups, Table(table.format, [])
        is_numeric = options.numeric_target or schema.source.get("numeric_target")
        kind: Kind = "number" if is_numeric else "text"
        try:
            (y,) = _values({target: kind}, table, reading).values() if target else [None]
        except ValueError as error:
            reading.caution(f"Did not read the target, because of {error}")
        groups = read_groups(group.text) if group and schema.source.get("group") else None
    return Dataset(table.format, X, y, reading.notes, groups=groups, copied=copied)


def _values(kinds: Mapping[Column, Kind], table: Table, reading: Reading) -> dict[str, Any]:
    if "notation" not in reading.source:  # a model from Python, or from version 0.1.0, has none
        settled = settle(kinds, table, reading)
        return apply({c: Notation(*each[:2]) for c, each in settled.items()}, table, reading)
    notations = {}
    for column, kind in kinds.items():
        stored = reading.source["notation"].get(column.name, [None])
        _, form, unit = stored if stored[0] == kind else Notation(kind)
        notations[column] = Notation(kind, stated_form(column, kind, table, reading) or form, unit)
    return apply(notations, table, reading)


def _match(table: Table, schema: Schema, reading: Reading) -> tuple[list[Column], Any, Any]:
    """The model's features, its target and its groups, each renamed as the model knows it."""
    names = list(schema.names or map(positional_name, range(len(schema.kinds))))
    label, group = schema.source.get("target", "the target"), schema.source.get("group")
    options, columns = reading.options, table.columns
    target = None if options.target is None else find_column(options.target, columns, "--target")
    found = {label: target} if target else {}
    taken = {target, *(find_column(wanted, columns, "--drop") for wanted in options.drop)}
    if table.has_header and reading.header:
        free, wanted = {c.name: c for c in columns}, [*names, *filter(None, (label, group))]
        found = {name: free.pop(name) for name in wanted if name in free} | found
        found |= {n: free.pop(m) for n in wanted if n not in found and (m := match_name(n, free))}
        if lacking := [quoted(name) for name in names if name not in found]:
            what = f"column{'s' * (len(lacking) > 1)} {listed(lacking)}"
            present = listed([quoted(column.name) for column in columns])
            raise ValueError(f"it lacks the model's {what}. It has {present}")
        if extra := [quoted(name) for name, column in free.items() if column not in taken]:
            reading.remark(f"The model does not use {listed(extra)}")
    else:
        available = [column for column in columns if column not in taken]
        found = _match_by_position(names, label, bool(found), available, schema) | found
        reading.remark("Matched the columns by position, for want of names")
    for name, column in found.items():
        column.name = name
    features = [found[name] for name in names]
    if empty := [quoted(column.name) for column in features if not column.n_filled]:
        reading.caution(f"There are no values in {listed(empty)}")
    if set(schema.kinds) == {"text"} and schema.categories and not table.has_header:
        firsts = (column.text.texts[column.text.codes[0]] for column in features)
        if all(text and text_key(text) not in schema.categories for text in firsts):
            reading.caution("The model knows no value in the first row. For names, say --header")
    return features, found.get(label), found.get(group)


def _match_by_position(
    names: list[str], label: str, is_label_taken: bool, columns: list[Column], schema: Schema
) -> dict[str, Column]:
    """Find the one layout that fits: the training file's, less its target or unused columns."""
    whole, needed = schema.source.get("columns") or [*names, label], {*names, label}
    layouts = [whole, [name for name in whole if name in needed]]
    if len(columns) > len(names) and counts_rows(columns[0]):
        numbered = [["", *whole] if whole[0] in needed else whole, ["", *layouts[1]]]
        layouts = numbered + layouts * (len(columns[0].values) < ENOUGH_ROWS)
    while len(columns) > len(layouts[0]) and not columns[-1].n_filled:
        columns = columns[:-1]
    layouts = [[n for n in each if n != label] for each in layouts] + layouts * (not is_label_taken)
    matches: dict[Any, Any] = {}  # by how well they fit: first the kinds, then the labels
    for match in (dict(zip(n, columns, strict=True)) for n in layouts if len(n) == len(columns)):
        kinds = zip(names, schema.kinds, strict=True)
        has_kinds = not any(kind == "number" and match[name].n_words for name, kind in kinds)
        has_classes = are_stand_ins = label not in match or not len(schema.classes)
        if not has_classes:
            target, n_rows = match[label].text, len(columns[0].values)
            known = np.array(match_labels(target.texts, schema.classes), bool) | target.missing
            is_constant = len(target.texts) == 1 and (n_rows > 1 or target.values[0] in (0, -1))
            has_classes = target.counts @ known > n_rows / 2
            are_stand_ins = is_constant or not target.numbers.any()
        if has_classes or are_stand_ins:
            matches.setdefault((has_kinds, has_classes), {})[tuple(map(match.get, names))] = match
    if not matches or len(matches[max(matches)]) > 1:
        raise ValueError(
            f"its {counted(len(columns), 'column')} cannot be matched by position to the model's "
            f"{counted(len(names), 'feature')} ({listed([*map(quoted, names)], 4)}). Give it a "
            "header with those names, or point out other columns with --target and --drop"
        )
    return matches[max(matches)].popitem()[1]
