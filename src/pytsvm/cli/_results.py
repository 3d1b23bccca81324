"""The results of `certify`, as text for people and as JSON for programs."""

import json
import sys
from typing import Any

import pytsvm
from pytsvm import Certificate
from pytsvm.cli._models import show_params
from pytsvm.cli._reading import rows_at_hand
from pytsvm.cli._record import seed_text
from pytsvm.cli._spelling import spell, spelled
from pytsvm.io import Dataset
from pytsvm.report import Comparison, summary


def sentence_of(certificate: Certificate) -> str:
    """Return the sentence, with any advice in it written as options."""
    return " ".join([certificate.claim, *map(spelled, certificate.cautions)])


def as_json(
    kept: Certificate, comparison: Comparison, data: Dataset, further: dict[str, Any]
) -> str:
    """`kept` differs from its entry in the comparison if it pays for being the best."""
    results = [{"model": name, **each.to_dict()} for name, each in comparison.results]
    results[comparison.kept].update(kept.to_dict())
    winner, shared = comparison.best()
    document = {
        "n_samples": kept.n_samples,
        "n_features": data.X.shape[1],
        "classes": results[comparison.kept]["details"].get("classes", []),
        "target": data.source["target"],
        "sentence": sentence_of(kept),
        "useful": kept.is_useful,
        "warnings": [spelled(caution) for caution in kept.cautions],
        "weak_spots": results[comparison.kept]["weak_spots"],
        "kept": comparison.kept,
        "seed": kept.record.seed,
        "version": pytsvm.__version__,
        **further,
        "results": results,
        "unproved": [
            {"model": name, "method": method, "reason": reason}
            for name, method, reason in comparison.failures
        ],
        "best": {"model": comparison.results[winner][0], **shared.to_dict()},
    }
    return json.dumps(document, indent=2, allow_nan=False)


def as_text(subject: Any, data: Dataset) -> str:
    """A program gets the sentence on one line, and a person gets a line for each caution."""
    text = summary(subject, *rows_at_hand(data), spell=spell, cautions_apart=sys.stdout.isatty())
    return f"\n{text}"


def about_fit(name: str, certificate: Certificate) -> str:
    kept = f"{name}, {certificate.method}"
    if certificate.record.params:
        kept += f" ({show_params(certificate.record.params)})"
    return f"\nKept: {kept}. Seed {seed_text(certificate)}; pytsvm {pytsvm.__version__}."
