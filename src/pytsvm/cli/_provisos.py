"""What only the command knows of the rows, and a certificate must say to be true."""

import argparse
import dataclasses
from collections.abc import Callable

from pytsvm import Certificate
from pytsvm.cli._goals import by_class
from pytsvm.io import Dataset

_PARSING = (
    "How to parse the file (its layout, the number of columns, the target, the unused columns, the "
    "type of each column and which spellings mean the same) was worked out from {}, and is "
    "taken to be what any other sample from the source would give. No scale, imputed value or "
    "category code comes from the certifying rows."
)
_LABELLED_ONLY = "Rows without a label were left out, so the source is that of the rows with one."


def annotator(
    args: argparse.Namespace, data: Dataset, seed_is_random: bool = False
) -> Callable[[Certificate], Certificate]:
    """Return a function that restates a certificate as the options and the file say."""
    prevalence = _prevalence(args, data)
    judged = "all rows" if args.scheduler is None else "a sample, and from all labels"
    assumptions = [] if args.file is None else [_PARSING.format(judged)]
    if data.notes.n_unlabelled:
        assumptions.append(_LABELLED_ONLY)
    provisos = data.notes.provisos()
    if conversion := data.notes.conversion(data.source["target"]):
        provisos.append(f"the target is counted {conversion}")

    def annotate(certificate: Certificate) -> Certificate:
        if prevalence is not None:
            certificate = certificate.at_prevalence(prevalence)
        if seed_is_random:
            record = dataclasses.replace(certificate.record, seed_origin="random")
            certificate = dataclasses.replace(certificate, record=record)
        return certificate.annotated(
            target=data.source["target"],
            group=data.source.get("group"),
            provisos=provisos,
            assumptions=assumptions,
        )

    return annotate


def _prevalence(args: argparse.Namespace, data: Dataset) -> dict[object, float] | None:
    if args.prevalence is None:
        return None
    if data.groups is not None:
        raise ValueError(
            "--prevalence cannot go with --group: a mean of the groups' own recalls gives no "
            "precision."
        )
    if args.min_precision or args.max_error:
        flag = "--min-precision" if args.min_precision else "--max-error"
        raise ValueError(
            f"--prevalence cannot go with {flag}, which is proved at the file's own prevalence "
            "alone. With --min-recall or --cost, the sentence gives the precision and the error."
        )
    if args.by and any(isinstance(cost, tuple) for cost in args.cost or ()):
        raise ValueError(
            "--by limits a mean cost at the file's own prevalence alone, so it cannot go with both "
            "--cost and --prevalence. Leave out one of the three."
        )
    return by_class(args.prevalence, "--prevalence", data)
