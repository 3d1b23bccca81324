"""The public reader, and saying what was read."""

import os
import sys
import warnings
from collections.abc import Sequence
from typing import Any

import numpy as np

from pytsvm._columns import counted, listed, quoted
from pytsvm.io.tables._records import Dataset, ReadOptions
from pytsvm.io.tables._training_rows import read_training_rows


def read_data(
    path: str | os.PathLike[str],
    target: str | int | None = None,
    *,
    separator: str | None = None,
    decimal: str | None = None,
    encoding: str | None = None,
    header: int | None = None,
    skip_lines: Sequence[int] = (),
    sheet: str | None = None,
    dates: str | None = None,
    missing: Sequence[str] = (),
    text: Sequence[str | int] = (),
    drop: Sequence[str | int] = (),
    keep: Sequence[str | int] = (),
    exact_text: bool = False,
    first_index: int | None = None,
    n_features: int | None = None,
    group: str | int | None = None,
    numeric_target: bool = False,
    verbose: bool = False,
) -> tuple[Any, ...]:
    """Read features and labels from a data file.

    The format is recognised by content: CSV, TSV or space-separated text, Excel (.xlsx), ARFF,
    KEEL, LIBSVM or .npz, each also compressed. Nothing is scaled, encoded or imputed, since a
    certificate needs those steps inside its pipeline: see :class:`pytsvm.io.TableEncoder`.
    Messages name the keywords as the command line does, ``--skip-lines`` for `skip_lines`.

    Parameters
    ----------
    path : str or path
        The file.
    target : str or int, optional
        The column of classes, by name or by index from 0. By default the last column, or one
        named like "target" or "label". For .npz, the name of an array.
    separator, decimal, encoding : str, optional
        One character, "tab" or "space"; "." or ","; an encoding other than Unicode or cp1252.
    header, skip_lines : int and sequence of int, optional
        The line of the column names, or 0 if there is none, and lines to leave out; counted from 1.
    sheet : str, optional
        The sheet of a workbook. By default the first that holds a table.
    dates : {"dmy", "mdy"}, optional
        The order in dates such as 01/02/2024.
    missing : sequence of str
        Further texts that stand for a missing value, such as "-999".
    text, drop, keep : sequence of str or int
        Columns to read as categories, to leave out, and to keep though they look like row numbers.
    exact_text : bool, default=False
        Keep apart texts that differ in letter case, read "NA" as a category, and labels as written.
    first_index, n_features : int, optional
        The first index of a LIBSVM file (by default 1, or 0 if that occurs), and its width.
    group : str or int, optional
        The column, or "qid" in LIBSVM's format, that says which rows belong together.
    numeric_target : bool, default=False
        Read the target as numbers, for a regressor.
    verbose : bool, default=False
        Say on standard error what was read and what was left out.

    Returns
    -------
    X : pandas.DataFrame, numpy.ndarray or scipy.sparse.csr_matrix
        An array from .npz, a sparse matrix from LIBSVM, and otherwise a frame of numbers, dates
        and text whose ``attrs["notes"]`` lists what was left out or decided.
    y : numpy.ndarray
        Integers if every label is a whole number, and otherwise strings; or floats.
    groups : numpy.ndarray
        Each row's group as a string. It is returned only if `group` is given.

    Raises
    ------
    ValueError
        If the file is faulty, ambiguous or past a limit. The message gives the line and a way out.

    Warns
    -----
    UserWarning
        If a decision may be unwanted, as when rows without a label are left out.

    Examples
    --------
    >>> import pathlib, pytsvm, tempfile
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     path = pathlib.Path(folder, "loans.csv")
    ...     _ = path.write_text("rate;home;repaid\\n1,5;own;yes\\n7,25;rent;no\\n2;own;yes\\n")
    ...     X, y = pytsvm.read_data(path)
    >>> X["rate"].tolist(), X["home"].tolist(), y.tolist()
    ([1.5, 7.25, 2.0], ['own', 'rent', 'own'], ['yes', 'no', 'yes'])
    """
    given = {name: value for name, value in locals().items() if name not in ("path", "verbose")}
    data = read_training_rows(path, ReadOptions(**given))
    if verbose:
        print(*describe(data, os.fspath(path)), sep="\n", file=sys.stderr)
    for caution in data.notes.cautions:
        warnings.warn(f"{os.fspath(path)}: {caution}", stacklevel=2)
    if hasattr(data.X, "attrs"):
        data.X.attrs["notes"] = data.notes.remarks + data.notes.cautions
    return (data.X, data.y) if group is None else (data.X, data.y, data.groups)


def describe(data: Dataset, name: str) -> list[str]:
    """Lines on the rows, features, target and classes, and the remarks on what was decided."""
    X, target, lines = data.X, quoted(data.source.get("target")), []
    if data.source.get("numeric_target"):
        lines.append(f"Target {target}, from {data.y.min():g} to {data.y.max():g}")
    elif "target" in data.source:
        classes, counts = np.unique(data.y, return_counts=True)
        labels = (quoted(label) if isinstance(label, str) else label for label in classes)
        sizes = [f"{label} ({counted(n, 'row')})" for label, n in zip(labels, counts, strict=True)]
        count = counted(len(sizes), "class", "classes")
        lines.append(f"Target {target}, {count}: {listed(sizes, 10)}")
    if hasattr(X, "columns"):
        if texts := [f"{quoted(c)} ({X[c].nunique():,})" for c in X.columns[X.dtypes == "object"]]:
            lines.append(f"Text columns, with their numbers of categories: {listed(texts, 20)}")
        if dates := [quoted(column) for column, dtype in X.dtypes.items() if dtype.kind == "M"]:
            lines.append(f"Date columns: {listed(dates)}")
        if gaps := [f"{quoted(column)} ({n:,})" for column, n in X.isna().sum().items() if n]:
            lines.append(f"Missing values, to be imputed: {listed(gaps)}")
    elif isinstance(X, np.ndarray) and (n_gaps := int(np.isnan(X).sum())):
        lines.append(f"Missing values, to be imputed: {n_gaps:,}")
    format = data.format + ", no header" * (data.source.get("has_header") is False)
    size = f"{counted(X.shape[0], 'row')}, {counted(X.shape[1], 'feature')}"
    return [f"Read {name} ({format}): {size}", *(f"  {s}" for s in lines + data.notes.remarks)]
