"""The results of `certify`, as text for people and as JSON for programs."""

import json
import sys
import textwrap
from typing import Any, TextIO

import pytsvm
from pytsvm.certificates import METHODS, Certificate, confidence, percent_up
from pytsvm.cli._models import ModelOptions, show_params
from pytsvm.cli._record import seed_text
from pytsvm.io.tables import Dataset
from pytsvm.plot import Certified, Comparison, Table, main_tables, more_rows_table, verdict

# Of a longer table, a terminal shows this many lines.
_MOST_LINES = 30


def statement(certificate: Certificate, stream: TextIO) -> str:
    """A program gets the sentence on one line, and a person gets a line for each warning in it."""
    if not stream.isatty():
        return certificate.sentence
    return "\n  ! ".join([certificate._claim, *certificate._cautions])


def as_json(comparison: Comparison, data: Dataset, shortcuts: list[str]) -> str:
    kept, (winner, shared) = comparison.model.certificate_, comparison.best()
    document: dict[str, Any] = {
        "n_samples": data.X.shape[0],
        "n_features": data.X.shape[1],
        "classes": kept.details.get("classes", []),
        "target": data.source["target"],
        "sentence": kept.sentence,
        "useful": not kept._is_useless,
        "warnings": list(kept._cautions),
        "kept": comparison.kept,
        "seed": kept.details["seed"],
        "version": pytsvm.__version__,
        "shortcuts": shortcuts,
        "results": [
            {"model": name, **model.certificate_.to_dict()} for name, model in comparison.results
        ],
        "unproved": [
            {"model": name, "method": method, "reason": reason}
            for name, method, reason in comparison.failures
        ],
        "best": {"model": winner, **shared.to_dict()},
    }
    document["results"][comparison.kept].update(kept.to_dict())
    return json.dumps(document, indent=2, allow_nan=False)


def kept_as_text(name: str, model: Certified, data: Dataset, options: ModelOptions) -> str:
    """Give the kept model's claim, and then its details."""
    certificate = model.certificate_
    blocks = [[f"!! {headline}"]] if (headline := verdict(certificate)) else []
    blocks.append([statement(certificate, sys.stdout)])
    tables = [*main_tables(certificate), more_rows_table(model, data.X, data.y)]
    blocks += [_as_lines(table) for table in tables if table and table.rows]
    params = show_params(model.best_params_)
    kept = f"{name}, {certificate.method}{f' ({params})' * bool(params)}"
    seed = seed_text(model, options)
    blocks.append([f"Kept: {kept}. Seed {seed}; pytsvm {pytsvm.__version__}."])
    return _paragraphs(blocks)


def comparison_as_text(comparison: Comparison) -> str:
    if comparison.is_of_error_rates:
        return _paragraphs(_methods_by_models(comparison))
    lines = _as_lines(comparison.table())
    return _paragraphs([lines + _note_of_groups(comparison.model.certificate_)])


def _note_of_groups(certificate: Certificate) -> list[str]:
    return ["  Each group counts once in these limits."] * ("n_groups" in certificate.details)


def _paragraphs(blocks: list[list[str]]) -> str:
    return "\n" + "\n\n".join("\n".join(block) for block in blocks)


def _aligned(rows: list[list[str]]) -> list[str]:
    """A label may hold anything, and a line of the table must stay one line."""
    rows = [[cell if cell.isprintable() else repr(cell) for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return [("  " + "   ".join(map(str.ljust, row, widths))).rstrip() for row in rows]


def _as_lines(table: Table) -> list[str]:
    rows = [[*row.cells, row.remark] for row in table.rows[:_MOST_LINES]]
    lines = [f"{table.title}:", *_aligned([[*table.header, ""]] * bool(table.header) + rows)]
    if len(table.rows) > len(rows):
        lines.append(f"  ... and {len(table.rows) - len(rows):,} more, which --json lists.")
    return lines + [f"  {line}" for line in textwrap.wrap(table.note, 98, break_on_hyphens=False)]


def _methods_by_models(comparison: Comparison) -> list[list[str]]:
    certificates = {
        (name, model.certificate_.method): model.certificate_ for name, model in comparison.results
    }
    kept_entry = list(certificates)[comparison.kept]
    failed = [(name, method) for name, method, _ in comparison.failures]
    entries = [*certificates, *failed]
    texts = dict.fromkeys(failed, "not proved")
    for cell, each in certificates.items():
        gibbs = "" if each.gibbs_bound is None else f" (Gibbs {percent_up(each.gibbs_bound)})"
        marks = " *" * (cell == kept_entry) + " !" * each._is_constant
        texts[cell] = f"{percent_up(each.risk_bound):>6}{gibbs}{marks}"
    names = list(dict.fromkeys(name for name, _ in entries))
    rows = [["method", *(f"{name:>6}" for name in names)]]
    rows += [
        [method, *(texts.get((name, method), f"{'-':>6}") for name in names)]
        for method in METHODS
        if any(used == method for _, used in entries)
    ]

    kept, (winner, shared) = certificates[kept_entry], comparison.best()
    level = confidence(kept.delta)
    lines = [f"Limits on the error rate on new rows, each with {level} confidence:"]
    lines += [*_aligned(rows), "  * The kept model.", *_note_of_groups(kept)]
    if any(each._is_constant for each in certificates.values()):
        lines.append("  ! This model predicts one class for every given row.")
    if any(each.gibbs_bound is not None for each in certificates.values()):
        lines.append("  A Gibbs bound is about a randomised version of the model only.")
    baseline = kept.details["majority_error"]
    lines.append(f"  Always predicting the commonest class is wrong on {baseline:.1%} of the rows.")
    best = (
        f"Best of these {len(entries)}, with the {level} confidence shared: "
        f"{percent_up(shared.risk_bound)} ({winner}, {shared.method}){' !' * shared._is_constant}"
    )
    return [lines, [best]]
