"""The state of one reading of a file, and how much a file may hold."""

from collections.abc import Sequence

from pytsvm.io.tables._dataset import MOST_COLUMNS, Notes, Schema
from pytsvm.io.tables._options import ReadOptions

LIMITS = {
    "bytes": 2**31,
    "lines": 50_000_000,
    "bytes in a line": 2**25,
    "cells": 100_000_000,
    "columns": MOST_COLUMNS,
    "categories": 10_000,
    "sparse columns": 2**24,  # the solver keeps dense vectors of this length
}
CELLS_IN_A_PART = 500_000  # of a file that is read in parts
_FEWER_ROWS = "Take a sample of its rows, or store it as Parquet, which --scheduler can spread"


def check_limit(what: str, count: int, way_out: str = _FEWER_ROWS) -> None:
    most = LIMITS[what]
    if count > most:
        if what == "columns":
            way_out = "Wider data can be given in LIBSVM's format"
        raise ValueError(f"{count:,} {what} or more pass the limit of {most:,} {what}. {way_out}")


class Reading:
    """One reading of a file: for the model that `schema` describes, or else to learn from."""

    def __init__(
        self, options: ReadOptions, schema: Schema | None = None, in_parts: bool = False
    ) -> None:
        self.options = options
        self.schema = schema
        self.in_parts = in_parts
        self.is_sample = False  # of a table whose labels are counted and merged apart
        self.notes = Notes()
        self.source = schema.source if schema else {}
        self.missing = (*options.missing, *self.source.get("missing", ()))
        self.exact_text: bool = options.exact_text or self.source.get("exact_text", False)
        self.spelt_labels: list[str] | None = None  # how the file writes boolean labels, in order
        self.goes_by_row = False  # whether each new row is read by its own decimal mark
        # The model's names, unless they were made up for a file that had none.
        self.model_names: Sequence[str] = ()
        if schema and schema.names and self.source.get("has_header", True):
            self.model_names = schema.names

    def remark(self, text: str) -> None:
        self.notes.remarks.append(text)

    def caution(self, text: str) -> None:
        self.notes.cautions.append(text)
