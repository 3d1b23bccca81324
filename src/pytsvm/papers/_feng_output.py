"""The tables and the figure of the Feng reproduction."""

from collections.abc import Mapping, Sequence
from itertools import groupby
from typing import Any

from pytsvm.papers._feng_run import PENALTIES, ROWS_PER_CLASS, SIZES, Effort, Row
from pytsvm.papers._feng_stages import FITTED_RULES
from pytsvm.papers._tables import markdown_table
from pytsvm.plot import MeanErrorDisplay, new_figure

_RULE_NAMES = {"svm": "SVC", "feng": "Eq. 9", "sqrt": "Square root"}


def _figure(row: Row, name: str, form: str = ".4f") -> str:
    if row[name] is None:
        return "–"
    error = row.get(f"{name}_se")
    return f"{row[name]:{form}}" + ("" if error is None else f" ± {error:{form.lstrip('+')}}")


def _theorems(rows: Sequence[Row], t: int) -> str:
    figures = ("paper", "limit", "exact", "simulated", "fitted")
    return markdown_table(
        [
            {"Source": row["source"], "Quantity": row["quantity"], "L": f"{row['L']:g}"}
            | {name.capitalize(): _figure(row, name) for name in figures}
            for row in rows
            if row["t"] == t
        ]
    )


def _estimators(rows: Sequence[Row]) -> str:
    return markdown_table(
        [
            {"t": str(t), "L": f"{L:g}"}
            | {_RULE_NAMES[row["rule"]]: _figure(row, "mean", ".3f") for row in group}
            for (t, L), group in groupby(rows, lambda row: (row["t"], row["L"]))
        ]
    )


def _universality(rows: Sequence[Row]) -> str:
    return markdown_table(
        [
            {"Classes": classes} | {f"t = {row['t']:,}": _figure(row, "mean") for row in group}
            for classes, group in groupby(rows, lambda row: row["classes"])
        ]
    )


def _comparison(rows: Sequence[Row]) -> str:
    table = []
    for row in rows:
        line = {"Data": row["data"], "SVC's error": _figure(row, "svm_error", ".2f")}
        for rule in FITTED_RULES[1:]:
            name = _RULE_NAMES[rule]
            line[f"{name}: change"] = _figure(row, f"{rule}_change", "+.2f")
            line[f"{name}: wins, losses"] = f"{row[f'{rule}_wins']}, {row[f'{rule}_losses']}"
        table.append(line)
    return markdown_table(table)


def as_markdown(tables: Mapping[str, Sequence[Row]], effort: Effort) -> str:
    parts = [
        "A figure after ± is a standard error. X is the lowest positive row. **Limit** is the true "
        "value as t grows, and **Exact** the true value at this t. **Simulated** is the mean of "
        f"{effort.n_simulated:,} trials of a rule that is told L. **Fitted** is that of "
        f"{effort.n_fitted:,} fits of `SVC` or `NonSymmetricSVC`, with the linear kernel and a "
        "hard margin; they estimate L from the rows."
    ]
    for t in SIZES:
        parts += [f"### The theorems at t = {t}", _theorems(tables["theorems"], t)]
    penalties = ", ".join(f"{C:g}" for C in PENALTIES)
    cut = "" if effort.most_rows is None else f" This quick run keeps {effort.most_rows} rows."
    parts += [
        "### The estimators on the paper's model",
        "t × mean error of the fitted estimators.",
        _estimators(tables["estimators"]),
        "### Other distributions",
        "t × mean error of the SVM, simulated. The classes meet at 0, except in the last row.",
        _universality(tables["universality"]),
        "### More dimensions",
        "Test error in per cent, and its change under `NonSymmetricSVC` on the same samples; a "
        f"negative change is a gain. Each row is {effort.n_generated} samples of {ROWS_PER_CLASS} "
        "rows a class, with the linear kernel. Along the first feature the negative class is L "
        "times as wide as the positive; the other features are noise. Slabs are the paper's model, "
        "with a hard margin. The normal classes overlap, and have C = 1.",
        _comparison(tables["generated"]),
        "### Real data",
        f"The same over {effort.n_splits} random 80/20 splits, with the RBF kernel. Each estimator "
        f"chooses its own C from {penalties} by five-fold cross-validation. The splits share rows, "
        f"so these standard errors understate the uncertainty.{cut}",
        _comparison(tables["real"]),
    ]
    return "\n\n".join(parts)


def draw(tables: Mapping[str, Sequence[Row]]) -> Any:
    """Draw the exact laws as lines, and the fitted estimators as points."""
    figure = new_figure(11, 4.6)
    panels = figure.subplots(1, len(SIZES), sharey=True)
    for t, ax in zip(SIZES, panels, strict=True):
        lines = MeanErrorDisplay.from_rules(t, exact=True, ax=ax).lines_
        for rule in FITTED_RULES:
            rows = [row for row in tables["estimators"] if (row["t"], row["rule"]) == (t, rule)]
            ax.errorbar(
                *([row[name] for row in rows] for name in ("L", "mean", "mean_se")),
                fmt="o",
                color=lines[rule].get_color(),
                label=f"{rule}, fitted",
            )
        ax.get_legend().remove()
        ax.label_outer()
    figure.legend(*panels[0].get_legend_handles_labels(), loc="outside right center")
    return figure
