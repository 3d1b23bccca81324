"""Reading the labelled rows that a model learns from, and settling how their file is written."""

import os
from typing import Any

import numpy as np

from pytsvm._columns import counted, listed, on_lines, quoted
from pytsvm.io.tables._columns import Column, NumericRows, Table
from pytsvm.io.tables._doubts import doubt_classes, doubt_feature, doubt_identifier
from pytsvm.io.tables._formats import parsing
from pytsvm.io.tables._labels import merge_categories, read_groups, read_labels
from pytsvm.io.tables._notation import apply, as_frame, infer_kind, settle
from pytsvm.io.tables._records import Dataset, Kind, Reading, ReadOptions
from pytsvm.io.tables._roles import check_target, choose_roles, find_column


def read_training_rows(path: str | os.PathLike[str], options: ReadOptions) -> Dataset:
    reading, kinds = Reading(options), dict[Column, Kind]()
    with parsing(path, reading) as parsed:
        if isinstance(parsed, Table):
            table, (features, chosen, group) = parsed, choose_roles(parsed, reading)
            source: dict[str, Any] = {"columns": [column.name for column in table.columns]}
            source |= {"has_header": table.has_header, "separator": table.separator}
            kinds = _kinds(features, table, reading)
        elif parsed.labels is None:
            raise ValueError("it has no labels (in .npz: an array y, or the one --target names)")
        else:
            table = Table(parsed.format, [parsed.groups] if parsed.groups else [])
            chosen, group = parsed.labels, None if options.group is None else parsed.groups
            source = {"first_index": parsed.first_index}
            check_target(chosen, [], reading)
        target, kinds = chosen.text, kinds | ({chosen: "number"} if options.numeric_target else {})
        notations = settle(kinds, table, reading)
        values = apply(notations, table, reading)
        y = values.pop(target.name) if options.numeric_target else read_labels(target)
        labelled = ~np.isnan(y) if options.numeric_target else ~target.missing[target.codes]
        if not options.numeric_target:
            doubt_classes(y[labelled], target.lines[labelled], table is parsed, reading)
        groups = None if group is None else read_groups(group.text, labelled)[labelled]
        for column in (column for column in table.columns if column not in (chosen, group)):
            doubt_identifier(column, labelled, groups, reading)
    X = parsed.X if isinstance(parsed, NumericRows) else as_frame(values)
    if n_unlabelled := int((~labelled).sum()):
        gaps = [quoted(text) for text in np.array(target.texts, object)[target.missing] if text]
        lines, has_gaps = on_lines(target.lines[~labelled].tolist()), gaps and y.dtype != float
        way_out = f"; --exact-text makes a class of {listed(gaps)}" if has_gaps else ""
        reading.caution(f"Left out {counted(n_unlabelled, 'row')} with no label ({lines}){way_out}")
        X = X[labelled] if isinstance(parsed, NumericRows) else X[labelled].reset_index(drop=True)
    source["n_unlabelled"] = reading.notes.n_unlabelled = n_unlabelled
    # A sheet or an ARFF file does not show how its author writes numbers as text.
    unseen = None if table.separator else "."
    stored = {c.name: [k, None if f == unseen else f, u] for c, (k, f, u) in notations.items()}
    source |= {"notation": stored, "encoding": options.encoding, "missing": list(options.missing)}
    source |= {"exact_text": reading.exact_text, "numeric_target": options.numeric_target}
    source |= {"target": target.name, "group": group and group.name}
    return Dataset(parsed.format, X, y[labelled], reading.notes, source, groups)


def _kinds(features: list[Column], table: Table, reading: Reading) -> dict[Column, Kind]:
    as_text = {find_column(wanted, table.columns, "--text") for wanted in reading.options.text}
    kept = {find_column(wanted, table.columns, "--keep") for wanted in reading.options.keep}
    kinds: dict[Column, Kind] = dict.fromkeys(features, "text")
    for column in features:
        if column not in as_text:
            declared, is_first = table.declared.get(column), column is table.columns[0]
            kinds[column] = declared.kind if declared else infer_kind(column)
            doubt_feature(column, kinds[column], is_first, column in kept, reading)
        if kinds[column] == "text":
            merge_categories(column.text)
    return kinds
