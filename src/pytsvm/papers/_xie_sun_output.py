"""Xie and Sun's tables and their figure, from the records of a run."""

from collections import defaultdict
from collections.abc import Sequence
from statistics import fmean, stdev
from typing import Any

from pytsvm.certificates import PacBayes, PriorPacBayes
from pytsvm.papers._datasets import SOURCES
from pytsvm.papers._tables import markdown_table
from pytsvm.papers._xie_sun_published import published
from pytsvm.papers._xie_sun_run import DELTA, FAMILIES, Protocol
from pytsvm.papers._xie_sun_stages import ETAS
from pytsvm.plot import new_figure

Row = dict[str, Any]

_KEYS = ("dataset", "share", "rate", "learnt_prior", "model")
_AVERAGED = (
    "printed_bound",
    "coin_bound",
    "valid_gibbs_bound",
    "valid_risk_bound",
    "test_error",
    "certified_test_error",
)
_MODEL_NAMES = {"svm": "SVM", "twin": "Twin"}

_LEGEND = f"""\
- **Published**, **Printed** and **Coin** are values of the paper's formula: from its tables, from
  this run, and for a classifier that flips a coin. None of them is a guarantee.
- **Valid Gibbs** is pytsvm's certificate for the same quantity, the error of a randomised model.
  **Valid risk** bounds the error of `predict`. In Tables 1 to 5 both come from whichever of
  `"{PacBayes.name}"` and `"{PriorPacBayes.name}"` has the lower Gibbs bound, each at half of δ.
- **Error** is the test error: the published one, that of our model by the paper's protocol, and
  that of the certified model, which is chosen by its bound. **Gap** is Gibbs bound less error.
- † marks a certified model that predicts one class, with the number of splits on which it does."""


def summarise(records: Sequence[Row]) -> list[Row]:
    """Return a row for each entry, in per cent, with means and deviations over the splits."""
    cells = defaultdict(list)
    for record in records:
        cells[tuple(record[key] for key in _KEYS)].append(record)
    rows = []
    for key, splits in cells.items():
        row = dict(zip(_KEYS, key, strict=True)) | {"m": splits[0]["m"], "n_splits": len(splits)}
        paper = published(*key)
        row |= {f"published_{name}": value for name, value in paper._asdict().items()}
        for name in _AVERAGED:
            values = [100 * split[name] for split in splits]
            row[name] = fmean(values)
            row[f"{name}_std"] = stdev(values) if len(values) > 1 else None
        row["published_gap"] = None if paper.error is None else paper.bound - paper.error
        row["printed_gap"] = row["printed_bound"] - row["test_error"]
        row["valid_gap"] = row["valid_gibbs_bound"] - row["certified_test_error"]
        row["n_one_class"] = sum(split["predicts_one_class"] for split in splits)
        row["n_unconverged_fits"] = sum(not split["converged"] for split in splits)
        row["n_unconverged_searches"] = sum(not split["search_converged"] for split in splits)
        rows.append(row)
    return rows


def _line(row: Row) -> dict[str, str]:
    def with_spread(name: str) -> str:
        spread = row[f"{name}_std"]
        return f"{row[name]:.1f}" + ("" if spread is None else f" ± {spread:.1f}")

    def as_published(name: str) -> str:
        return "–" if row[name] is None else f"{row[name]:.2f}"

    mark = f" †{row['n_one_class']}" if row["n_one_class"] else ""
    return {
        "Model": _MODEL_NAMES[row["model"]],
        "Published": as_published("published_bound"),
        "Printed": with_spread("printed_bound"),
        "Coin": f"{row['coin_bound']:.2f}",
        "Valid Gibbs": with_spread("valid_gibbs_bound") + mark,
        "Valid risk": f"{row['valid_risk_bound']:.1f}",
        "Error, published": as_published("published_error"),
        "Error, ours": with_spread("test_error"),
        "Error, certified": f"{row['certified_test_error']:.1f}",
        "Gap, published": as_published("published_gap"),
        "Gap, printed": f"{row['printed_gap']:.1f}",
        "Gap, valid": f"{row['valid_gap']:.1f}",
    }


def _choices(protocol: Protocol) -> str:
    etas = ", ".join(f"{eta:g}" for eta in ETAS)
    choices = {
        "Rows": "CMC's classes 1 and 3 (1,140 rows, the size that the published bounds imply); a "
        "seeded, balanced draw of 2,000 CBCL training images and of 2,400 MNIST digits",
        "Features": "pixels divided by 255; tables standardised on the training rows, with "
        "categories as their codes",
        "Splits": "random and not stratified, with seeds from 0; a rate takes the first rows of "
        "the training part, and the test part stays the same",
        "Search": "accuracy over five stratified folds, with gamma = 1/(2σ²); a tie goes to the "
        "smallest penalties, then to the smallest σ",
        "Twin model": f'`TwinSVC(ridge={protocol.ridge:g}, distance="perpendicular")`; with no '
        "ridge the kernel problem has no unique solution",
        "Bias": "the weight of a constant feature of 1",
        "u": "the best from 0.1 to 100, by a scan and a local search",
        "Table 6": "the first half of the training rows gives the prior, and the second the "
        f"posterior; both use the parameters found on all of them; η is the best of {etas}",
        "Charges": "as in the paper, the printed values pay nothing for σ, η or the scaling",
    }
    rows = [{"Left open by the paper": name, "Here": text} for name, text in choices.items()]
    return markdown_table(rows)


def as_markdown(rows: Sequence[Row], protocol: Protocol) -> str:
    splits = "one split" if protocol.n_splits == 1 else f"{protocol.n_splits} splits"
    grid = ", ".join(f"{value:g}" for value in protocol.grid)
    parts = [
        f"Per cent, as mean ± standard deviation over {splits}, at δ = {DELTA}. "
        f"The penalties and σ are searched over {grid}.",
        _LEGEND,
    ]
    if protocol.most_rows is not None:
        parts.append(
            f"**This quick run keeps {protocol.most_rows} rows of each set, so its figures cannot "
            "be compared with the published ones.**"
        )
    for number, (name, source) in enumerate(SOURCES.items(), start=1):
        table = [
            {"Rate": f"{row['rate']}%", **_line(row)}
            for row in rows
            if row["dataset"] == name and row["share"] == 80
        ]
        if table:
            parts += [f"### Table {number}: {source.title}", markdown_table(table)]
    table = [
        {
            "Set": SOURCES[row["dataset"]].title,
            "Prior": "learnt" if row["learnt_prior"] else "zero-mean",
            **{name: text for name, text in _line(row).items() if "published" not in name},
        }
        for row in rows
        if row["share"] == 90
    ]
    parts += ["### Table 6: both priors, with 90% of the rows for training", markdown_table(table)]
    searched = [row for row in rows if not row["learnt_prior"]]
    parts.append(
        f"Of {sum(row['n_splits'] for row in searched)} searches, "
        f"{sum(row['n_unconverged_searches'] for row in searched)} had a candidate that stopped "
        f"short of the solver's tolerance. Of {sum(row['n_splits'] for row in rows)} final fits, "
        f"{sum(row['n_unconverged_fits'] for row in rows)} did."
    )
    return "\n\n".join([*parts, "### Choices", _choices(protocol)])


def draw(rows: Sequence[Row]) -> Any:
    """Draw Tables 1 to 5, with one panel for each set and family."""
    names = list(dict.fromkeys(row["dataset"] for row in rows))
    figure = new_figure(max(2.2 * len(names) + 0.6, 7), 5.6)
    panels = figure.subplots(2, len(names), sharex=True, sharey=True, squeeze=False)
    styles: dict[str, dict[str, Any]] = {
        "coin_bound": {"label": "A coin's bound", "color": "0.75", "linewidth": 5},
        "published_bound": {"label": "Published", "color": "k", "marker": "x", "linestyle": ""},
        "printed_bound": {"label": "Printed formula", "color": "C1", "marker": "."},
        "valid_gibbs_bound": {"label": "Valid Gibbs bound", "color": "C0", "marker": "."},
        "test_error": {"label": "Test error", "color": "C2", "linestyle": "--"},
    }
    for family, line in zip(FAMILIES, panels, strict=True):
        for name, ax in zip(names, line, strict=True):
            wanted = (name, family, 80)
            cells = [row for row in rows if (row["dataset"], row["model"], row["share"]) == wanted]
            rates = [cell["rate"] for cell in cells]
            for column, style in styles.items():
                ax.plot(rates, [cell[column] for cell in cells], **style)
            ax.set_xticks(rates)
            ax.set_title(SOURCES[name].title if family == "svm" else "", fontsize="medium")
            ax.set_xlabel("Training rate (%)" if family == "twin" else "")
        line[0].set_ylabel(f"{_MODEL_NAMES[family]}: error (%)")
    panels[0, 0].set_ylim(bottom=0)
    handles = panels[0, 0].get_legend_handles_labels()
    figure.legend(*handles, loc="outside upper center", ncols=3 if len(names) < 4 else 5)
    return figure
