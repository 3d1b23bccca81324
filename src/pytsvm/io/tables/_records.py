"""What the stages of reading hand to one another, and how much a file may hold."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from pytsvm._columns import Kind

LIMITS = {"bytes": 2**31, "lines": 50_000_000, "bytes in a line": 2**25, "cells": 100_000_000}
LIMITS |= {"columns": 100_000, "categories": 10_000}
LIMITS |= {"sparse columns": 2**24}  # the solver keeps dense vectors of this length


def check_limit(what: str, count: int, way_out: str = "Take a sample of its rows") -> None:
    if count > (most := LIMITS[what]):
        way_out = "Wider data can be given in LIBSVM's format" if what == "columns" else way_out
        raise ValueError(f"{count:,} {what} or more pass the limit of {most:,} {what}. {way_out}")


@dataclass(frozen=True)
class ReadOptions:
    """The user's answers to what a file leaves open. `read_data` describes each."""

    target: str | int | None = None
    separator: str | None = None
    decimal: str | None = None
    encoding: str | None = None
    header: int | None = None
    skip_lines: Sequence[int] = ()
    sheet: str | None = None
    dates: str | None = None
    missing: Sequence[str] = ()
    text: Sequence[str | int] = ()
    drop: Sequence[str | int] = ()
    keep: Sequence[str | int] = ()
    exact_text: bool = False
    first_index: int | None = None
    n_features: int | None = None
    group: str | int | None = None
    numeric_target: bool = False

    def __post_init__(self) -> None:
        choices: dict[str, Any] = {"decimal": (".", ","), "dates": ("dmy", "mdy")}
        choices |= {"first_index": (0, 1), "header": range(2**31), "n_features": range(1, 2**31)}
        for name, allowed in choices.items():
            value = getattr(self, name)
            number = value.__index__() if hasattr(value, "__index__") else -1
            if value is not None and (number if type(allowed) is range else value) not in allowed:
                raise ValueError(f"{name} must be one of {allowed}, not {value!r}")
        for name in ("skip_lines", "missing", "text", "drop", "keep"):
            value = getattr(self, name)
            listed = (value,) if isinstance(value, str | int | float) else tuple(value)
            object.__setattr__(self, name, tuple(map(str, listed)) if name == "missing" else listed)


class Notation(NamedTuple):
    """How a column is written. `form` is None where the file does not show it."""

    kind: Kind
    form: str | None = None  # a decimal mark; or for dates "dmy", "mdy" or a strptime pattern
    unit: str | None = None


@dataclass
class Notes:
    """What was decided on the user's behalf. A caution is a decision that may be unwanted."""

    remarks: list[str] = field(default_factory=list)
    cautions: list[str] = field(default_factory=list)
    # The rest bears on what a certificate means.
    n_unlabelled: int = 0  # rows left out for want of a label
    merged_labels: dict[str, list[str]] = field(default_factory=dict)  # a class's spellings
    repeated_identifiers: dict[str, int] = field(default_factory=dict)  # with their distinct values
    is_target_guessed: bool = False
    rival_target: str | None = None


class Schema(NamedTuple):
    """The features that a model takes, and the `source` of the file that it learnt from."""

    kinds: Sequence[Kind]
    names: Sequence[str] | None
    source: dict[str, Any]
    classes: Sequence[Any] = ()
    categories: Collection[str] = ()  # the `text_key` of each that the model knows

    @classmethod
    def like(cls, data: "Dataset") -> "Schema":
        codes = [dtype.kind for dtype in getattr(data.X, "dtypes", ())] or "f" * data.X.shape[1]
        kinds: Any = [{"O": "text", "M": "date"}.get(code, "number") for code in codes]
        classes = () if data.source.get("numeric_target") else list(set(data.y))
        return cls(kinds, list(getattr(data.X, "columns", ())) or None, data.source, classes)


class Reading:
    """One reading of a file: for the model that `schema` describes, or else to learn from."""

    def __init__(self, options: ReadOptions, schema: Schema | None = None) -> None:
        self.options, self.schema, self.notes = options, schema, Notes()
        self.remark, self.caution = self.notes.remarks.append, self.notes.cautions.append
        self.source = schema.source if schema else {}
        self.missing = (*options.missing, *self.source.get("missing", ()))
        self.exact_text: bool = options.exact_text or self.source.get("exact_text", False)
        # The model's names, unless they were made up for a file that had none.
        self.header = (schema and self.source.get("has_header", True) and schema.names) or ()


class Row(NamedTuple):
    line: int
    cells: list[str]


@dataclass
class Dataset:
    """Rows for a model. `source` is what was settled, which a model stores to read later files."""

    format: str
    X: Any
    y: Any  # None where a file of new rows has no labels
    notes: Notes
    source: dict[str, Any] = field(default_factory=dict)
    groups: Any = None  # each row's group, as text
    copied: dict[str, list[str]] = field(default_factory=dict)
