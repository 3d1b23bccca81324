"""The reader for everyday use, which returns features and labels."""

import os
import sys
import warnings
from collections.abc import Sequence
from typing import Any

from pytsvm._columns import is_frame, tells_time
from pytsvm.exceptions import Caution
from pytsvm.io.tables._options import ReadOptions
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
    merge_labels: bool = False,
    skip_unlabeled: bool = False,
    first_index: int | None = None,
    n_features: int | None = None,
    group: str | int | None = None,
    numeric_target: bool | None = None,
    verbose: bool = False,
) -> tuple[Any, ...]:
    """Read features and labels from a data file.

    The format is recognised by content: CSV, TSV or space-separated text, Excel (.xlsx), Parquet,
    ARFF, KEEL, LIBSVM or .npz, each also compressed. Nothing is scaled, encoded or imputed, since a
    certificate needs those steps inside its pipeline: see :class:`pytsvm.io.TableEncoder`.
    Messages name most keywords as the command line does, ``--skip-lines`` for `skip_lines`.

    Parameters
    ----------
    path : str or path
        The file, or a folder of Parquet files.
    target : str or int, optional
        The column of classes, by name or by index from 0. By default the last column, or one
        named like "target" or "label". For .npz, the name of an array.
    separator, decimal, encoding : str, optional
        One character, "tab" or "space"; "." or ","; an encoding other than Unicode or cp1252.
    header, skip_lines : int and sequence of int, optional
        The line of the column names, or 0 if there is none, and lines to leave out; counted from 1.
    sheet : str, optional
        The sheet of a workbook. By default the first that holds a table.
    dates : {"dmy", "mdy", "ymd"}, optional
        The order in dates such as 01/02/2024 or 24/03/17.
    missing : sequence of str
        Further texts that stand for a missing value, such as "-999".
    text, drop, keep : sequence of str or int
        Columns to read as categories, to leave out, and to keep as features of independent rows
        though they look like identifiers, or like dates or counters that follow the rows' order.
    exact_text : bool, default=False
        Keep apart texts that differ in letter case, read "NA" as a category, and labels as written.
    merge_labels : bool, default=False
        Take labels that differ in letter case or the like for one class, even if each is frequent.
    skip_unlabeled : bool, default=False
        Leave out the rows that have no label, even if they are over a tenth of all.
    first_index, n_features : int, optional
        The first index of a LIBSVM file (by default 1, or 0 if that occurs), and its width.
    group : str or int, optional
        The column, or "qid" in LIBSVM's format, that says which rows belong together.
    numeric_target : bool, optional
        Read the target as numbers, for a regressor, or else as classes. By default it is read as
        numbers only where that is plain, as with prices, counts and fractions.
    verbose : bool, default=False
        Say on standard error what was read and what was left out.

    Returns
    -------
    X : pandas.DataFrame, numpy.ndarray or scipy.sparse.csr_matrix
        An array from .npz, a sparse matrix from LIBSVM, and otherwise a frame of numbers, dates
        and text whose ``attrs["notes"]`` lists what was left out or decided. Dates that were left
        out for following the order of the rows, and most in `drop`, are its index, which ``time``
        may name.
        A certificate from the frame says so if rows had no label, or labels were merged.
    y : numpy.ndarray
        Floats for numbers. For classes, integers if every label is whole, and otherwise strings.
    groups : numpy.ndarray
        Each row's group as a string. It is returned only if `group` is given, and the frame is
        then certified only with ``groups``.

    Raises
    ------
    ValueError
        If the file is faulty, ambiguous or past a limit, or an identifier repeats and is not the
        `group`. The message gives the line and a way out.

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
    data = read_training_rows(path, ReadOptions(**given, ask_task=False))
    if verbose:
        print(*data.describe(os.fspath(path)), sep="\n", file=sys.stderr)
    for caution in data.notes.cautions:
        warnings.warn(Caution(f"{os.fspath(path)}: {caution}"), stacklevel=2)
    if is_frame(data.X):
        stamps = data.notes.stamps.items()
        data.X = data.indexed_by([name for name, cells in stamps if tells_time(name, cells)])
        data.X.attrs["notes"] = data.notes.remarks + data.notes.cautions
        if provisos := data.notes.provisos():
            data.X.attrs["pytsvm_provisos"] = provisos
        data.X.attrs["pytsvm_target"] = data.source["target"]
        if data.groups is not None and len(set(data.groups)) < len(data.groups):
            data.X.attrs["pytsvm_group"] = data.source["group"]
    return (data.X, data.y) if group is None else (data.X, data.y, data.groups)
