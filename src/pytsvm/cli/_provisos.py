"""What only the command knows of the rows, and a certificate must say to be true."""

import functools
from collections.abc import Callable

from pytsvm.certificates import Certificate, annotate, fingerprints
from pytsvm.cli._console import warn
from pytsvm.io.tables import Dataset, counted, listed, quoted

_PARSING = (
    "How to parse the file (its layout, the number of columns, the target, the unused columns, the "
    "type of each column and which spellings mean the same) was worked out from all rows, and is "
    "taken to be what any other sample from the source would give. Scales, imputed values and "
    "category codes come from the prior rows alone."
)
_LABELLED_ONLY = "Rows without a label were left out, so the source is that of the rows with one."


def annotator(
    data: Dataset, is_from_file: bool, seed_is_random: bool
) -> Callable[[Certificate], Certificate]:
    """Return a function that writes these things into a certificate of the rows."""
    notes = data.notes
    return functools.partial(
        annotate,
        target=data.source["target"],
        group=data.source.get("group"),
        provisos=_provisos(data),
        warnings=_warn_of_copies(data),
        assumptions=[_PARSING] * is_from_file + [_LABELLED_ONLY] * bool(notes.n_unlabelled),
        seed_is_random=seed_is_random,
        advises_options=True,
    )


def _provisos(data: Dataset) -> list[str]:
    provisos = []
    if n_unlabelled := data.notes.n_unlabelled:
        left_out = counted(n_unlabelled, "row")
        provisos.append(f"rows without a label ({left_out}, left out) are no part of that source")
    if merged := [" = ".join(map(quoted, each)) for each in data.notes.merged_labels.values()]:
        provisos.append(f"the labels that were merged mean the same ({listed(merged, 4)})")
    return provisos


def _warn_of_copies(data: Dataset) -> list[str]:
    """Oversampling puts copies of the certifying rows among the prior rows.

    Copies within a group do no harm, since a group is never divided.
    """
    n_rows = len(data.y)
    rows = list(zip(fingerprints(data.X), data.y.tolist(), strict=True))
    units = range(n_rows) if data.groups is None else data.groups
    n_repeats = len(set(zip(rows, units, strict=True))) - len(set(rows))
    if n_repeats <= n_rows / 5:
        return []
    where = "" if data.groups is None else " of another group"
    warning = (
        f"{n_repeats:,} of the {n_rows:,} rows repeat an earlier row{where}. If they are copies, "
        "and not separate observations that happen to agree, the bounds do not hold."
    )
    warn(warning)
    return [warning]
