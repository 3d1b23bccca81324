"""Refuses a table whose natural repeats were removed, or merged into a column of counts.

Each kind of row then counts once, however common it is, so the rows are no draws from the source.
"""

import numpy as np

from pytsvm._columns import name_words, word_set
from pytsvm.certificates._rows import column_names, without_columns
from pytsvm.certificates._sample import Sample
from pytsvm.certificates.guards._examined import ranks
from pytsvm.exceptions import Option, Refusal
from pytsvm.population import row_digests, short_hashes

_COUNTS = word_set("count counts freq frequency n size weight proportion")
_NO_ACCIDENT = 1e-4


def refuse_removed_repeats(sample: Sample) -> None:
    """Of K classes, two draws with equal features have the same with a chance of 1/K or more."""
    n_classes = len(sample.classes())
    if sample.groups is not None or n_classes < 2:
        return
    names = column_names(sample.X)
    counts = [name for name in names if _COUNTS.issuperset(name_words(name))][-1:]
    digests = [sample.row_digests]
    if counts and len(names) > 1:
        digests.append(row_digests(without_columns(sample.X, counts)))
    for features in (ranks(short_hashes(each)) for each in digests):
        n_repeats = len(features) - features.max() - 1
        if (1 - 1 / n_classes) ** n_repeats > _NO_ACCIDENT:
            continue
        if len(np.unique(features * n_classes + ranks(sample.y))) == len(features):
            raise Refusal(
                f"{n_repeats:,} rows have the features of an earlier row, and never its class too. "
                "So repeats were removed or counted, and a rare kind of row would weigh as much as "
                "a common one. Give the rows as they came, or repeat each as often as its count "
                "says. If new rows will be without repeats too, say ",
                Option("allow_copies", True),
                ".",
            )
