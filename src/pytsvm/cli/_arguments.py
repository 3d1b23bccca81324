"""The subcommands and their options.

Help and a mistyped option must not wait for NumPy, so the choices are written out here.
tests/cli/test_arguments.py holds them to the library's.
"""

import argparse
import functools
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple, NoReturn

import pytsvm
from pytsvm.cli import _values

CLASSIFIERS = ("svm", "twin", "ls-twin", "non-symmetric", "gep")
REGRESSORS = ("svr", "twin-svr")
DETECTOR = "one-class"
METHODS = (
    "pac-bayes",
    "prior-pac-bayes",
    "support-count",
    "pick-to-learn",
    "holdout",
    "disagreement",
)
ASSUMED = ("measured", "unselected", "unseen", "same-period")
KERNELS = ("auto", "laplace", "rbf", "linear", "poly")
GOALS_FOR_CLASSES = ("cost", "min_recall", "min_precision", "max_error")
EXPORT_FORMATS = ("onnx", "libsvm")
PAPER_FILES = {
    "cmc": "cmc.npz",
    "faces": "cbcl.npz",
    "digits": "mnist38.npz",
    "pima": "pima.npz",
    "german": "german.npz",
}
BUNDLED_DATA = "the breast-cancer set"
_FILE = "CSV, TSV, spaced text, .xlsx, Parquet, ARFF, LIBSVM or .npz, gzipped too; - for stdin"
_MODELS = (
    f"for classes {', '.join(CLASSIFIERS)}; for numbers {', '.join(REGRESSORS)}; for rows without "
    f"a target {DETECTOR} (default: svm or svr)"
)
_MODEL = "a file written by --save or by pytsvm.save"


def _add_certify(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("file", metavar="FILE", nargs="?", help=f"{_FILE} (default: {BUNDLED_DATA})")
    add("--save", metavar="MODEL", help="write the model, with its certificate")
    add("--report", metavar="FILE.html", help="write a page to sign")
    add("--json", action="store_true", help="print the results as one JSON object")
    add(
        "--delta",
        type=_values.probability,
        default=0.01,
        metavar="D",
        help="the chance that the certificate is wrong (default: 0.01)",
    )
    _add_goals(parser)

    add = parser.add_argument_group("what the certificate is about").add_argument
    _add_by(add)
    add(
        "--prevalence",
        type=_values.class_rate,
        action="append",
        metavar="LABEL=P",
        help="certify for rows in which a class has this share, such as sick=0.01",
    )
    add("--time", metavar="COL", help="learn from the earlier rows, and certify on the latest")
    add("--predictions", metavar="COL", help="fit nothing, and certify another model's output")
    _add_vouching(add)

    add = parser.add_argument_group("the model and the proof").add_argument
    add(
        "--model",
        choices=[*CLASSIFIERS, *REGRESSORS, DETECTOR],
        action="append",
        default=[],
        metavar="NAME",
        help=f"{_MODELS}. Several are compared, and the first is kept",
    )
    add(
        "--method",
        choices=METHODS,
        action="append",
        default=[],
        metavar="NAME",
        help=f"likewise, one of {', '.join(METHODS)} (default: chosen by rule)",
    )
    add(
        "--prior-fraction",
        type=_values.probability,
        metavar="SHARE",
        help="the share of the rows to learn from; the others certify (default: usually half)",
    )
    add("--compare", action="store_true", help="also show the SVM and the twin by every method")
    add(
        "--best",
        action="store_true",
        help="compare, and keep the model with the least bound, which then pays for the choice",
    )
    add(
        "--unlabeled",
        "--unlabelled",
        metavar="FILE",
        help="further rows from the same source, which the disagreement method needs",
    )
    _add_task(add)
    _add_fitting(add, default_seed="derived from the rows")
    _add_training_rows(_add_reading(parser))


def _add_by(add: Callable[..., object]) -> None:
    add(
        "--by",
        type=_values.division,
        action="append",
        default=[],
        metavar="COL[=EDGE,...]",
        help="also limit each rate in each category or band of a column; may be repeated",
    )


def _add_vouching(add: Callable[..., object]) -> None:
    add("--allow-copies", action="store_true", help="rows that repeat are separate observations")
    add(
        "--assume",
        choices=ASSUMED,
        action="append",
        metavar="WORD",
        help=f"settle a refusal by a proviso of the sentence: {', '.join(ASSUMED)}",
    )


def _add_goals(parser: argparse.ArgumentParser) -> None:
    section = parser.add_argument_group(
        "goals", "One at most. The model is tuned for it, and the certificate is about it."
    )
    add = section.add_mutually_exclusive_group().add_argument
    add(
        "--cost",
        type=_values.cost,
        action="append",
        metavar=f"{_values.BALANCED}|LABEL=N",
        help="count the classes alike, or give the cost of missing a row of a class (default: 1); "
        "may be repeated",
    )
    add(
        "--min-recall",
        type=_values.class_rate,
        action="append",
        metavar="LABEL=R",
        help="find at least this share of a class, such as sick=0.9",
    )
    add(
        "--min-precision",
        type=_values.class_rate,
        action="append",
        metavar="LABEL=P",
        help="be right on at least this share of the rows that are put in a class",
    )
    add(
        "--max-error",
        type=_values.probability,
        metavar="E",
        help="abstain on hard rows, and be wrong on at most this share of the others",
    )
    add(
        "--coverage",
        type=_values.probability,
        metavar="P",
        help="for numbers, the share of new rows within the interval (default: 0.9)",
    )


def _add_train(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("file", metavar="FILE", help=_FILE)
    add("--save", metavar="MODEL", required=True, help="where to write the model")
    add = parser.add_argument_group("the model").add_argument
    add(
        "--model",
        choices=[*CLASSIFIERS, *REGRESSORS, DETECTOR],
        metavar="NAME",
        help=_MODELS,
    )
    _add_task(add)
    _add_fitting(add, default_seed="0")
    _add_training_rows(_add_reading(parser))


def _add_task(add: Callable[..., object]) -> None:
    add(
        "--task",
        choices=["classes", "numbers"],
        help="what the target holds (default: told from its values, where that is plain)",
    )


def _add_fitting(add: Callable[..., object], default_seed: str) -> None:
    add(
        "--kernel",
        choices=KERNELS,
        help="auto, the default, learns a warp of each column; the others standardise",
    )
    add(
        "--set",
        type=_values.setting,
        action="append",
        default=[],
        metavar="NAME=VALUE",
        help="fix a parameter of the estimator, such as class_weight=balanced; may be repeated",
    )
    add(
        "--seed",
        type=_values.seed,
        metavar=f"N|{_values.RANDOM}",
        help=f"seeds the split of the rows; choose it before any result (default: {default_seed})",
    )
    _add_threads(add)
    _add_scheduler(add)
    add("--no-shortcuts", action="store_true", help="tune a kernel other than auto on all rows")


def _add_scheduler(add: Callable[..., object]) -> None:
    add("--scheduler", metavar="ADDRESS", help="leave a Parquet FILE's rows to this Dask cluster")


def _add_threads(add: Callable[..., object]) -> None:
    add("--threads", type=_values.whole_number, metavar="N", help="default: all usable cores")


def _add_predict(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("model", metavar="MODEL", help=_MODEL)
    add("file", metavar="FILE", help=_FILE)
    add("--output", "-o", metavar="FILE.csv", help="where to write (default: standard output)")
    add(
        "--copy",
        metavar="COL",
        action="append",
        default=[],
        help="copy a column, such as an identifier, beside the predictions; may be repeated",
    )
    add("--scores", action="store_true", help="also write the scores, and any probabilities")
    _add_threads(add)
    _add_new_rows(_add_reading(parser), has_groups=False)


def _add_check(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("model", metavar="MODEL", help="a certified model")
    add("file", metavar="FILE", help=f"later or external rows: {_FILE}")
    add("--report", metavar="FILE.html", help="write a page to sign")
    add("--json", action="store_true", help="print the results as one JSON object")
    _add_by(add)
    _add_vouching(add)
    add = parser.add_mutually_exclusive_group().add_argument
    add("--no-labels", action="store_true", help="ignore the labels, and look for drift alone")
    add("--ordinary", action="store_true", help="for a detector: all rows are known to be ordinary")
    add_reading = _add_reading(parser)
    _add_new_rows(add_reading, has_groups=True)
    _add_skip_unlabeled(add_reading)


def _add_verify(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("model", metavar="MODEL", help="a certified model")
    add("file", metavar="FILE", help="the file that it was certified on")
    _add_scheduler(add)
    add("--json", action="store_true", help="print the results as one JSON object")
    _add_training_rows(_add_reading(parser))


def _add_export(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("model", metavar="MODEL", help="a saved model, or a LIBSVM model file")
    add("out", metavar="OUT", help="the file to write")
    add("--format", choices=EXPORT_FORMATS, help="default: by the suffix of OUT, such as .onnx")


def _add_reproduce(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("paper", choices=["xie-sun", "feng"], help="the paper to rerun")
    add(
        "--data-dir",
        type=Path,
        metavar="FOLDER",
        help=f"a folder with {', '.join(PAPER_FILES.values())} (default: fetch from OpenML)",
    )
    add(
        "--out",
        type=Path,
        metavar="FOLDER",
        help="where the results go, and where an interrupted run resumes from "
        "(default: reproduction/PAPER, or reproduction/PAPER-quick)",
    )
    add("--quick", action="store_true", help="a small run that takes seconds")
    add(
        "--datasets",
        nargs="+",
        choices=list(PAPER_FILES),
        default=list(PAPER_FILES),
        metavar="NAME",
        help=f"some of {', '.join(PAPER_FILES)} (default: all)",
    )
    add("--splits", type=int, metavar="N", help="use only the first N splits of each set")
    add("--jobs", type=int, metavar="N", help="the number of processes; -1 for all cores")
    add("--scheduler", metavar="ADDRESS", help="run on the Dask cluster of this scheduler")


def _add_reading(parser: argparse.ArgumentParser) -> Callable[..., object]:
    """Add the options for any file, and return the function that adds more to their section."""
    add = parser.add_argument_group(
        "reading FILE", "COL is a column's name, or its number counted from 1."
    ).add_argument
    add("--drop", metavar="COL", action="append", help="leave out a column; may be repeated")
    add("--missing", metavar="TEXT", action=_AppendText, help="a further text that marks a gap")
    add("--separator", metavar="CHAR", help="one character, 'tab' or 'space'")
    add("--decimal", metavar="MARK", choices=[".", ","], help="the decimal mark, . or ,")
    add("--dates", choices=["dmy", "mdy", "ymd"], help="the order in dates such as 01/02/2024")
    add("--encoding", metavar="NAME", help="such as cp1251 or shift_jis")
    add("--header", metavar="LINE", type=int, help="the line of the column names")
    add("--no-header", dest="header", action="store_const", const=0, help="there are no names")
    add(
        "--skip-lines",
        metavar="LINES",
        type=_values.line_numbers,
        action="extend",
        help="lines to leave out, such as 1-3,250",
    )
    add("--sheet", metavar="NAME", help="the sheet of a workbook (default: the first table)")
    add("--first-index", type=int, choices=[0, 1], help="the first index of a LIBSVM file")
    return add


def _add_training_rows(add: Callable[..., object]) -> None:
    add("--target", metavar="COL", help="the column to predict (default: the last)")
    _add_group(add)
    add(
        "--keep",
        metavar="COL",
        action="append",
        help="a feature, though it looks like a counter, a date or an identifier",
    )
    add("--text", metavar="COL", action="append", help="read a column as categories")
    add(
        "--exact-text", action="store_true", help="'a' is not 'A', 'NA' is a category, 007 is not 7"
    )
    add("--merge-labels", action="store_true", help="labels that differ in case are one class")
    _add_skip_unlabeled(add)


def _add_new_rows(add: Callable[..., object], has_groups: bool) -> None:
    add("--target", metavar="COL", help="the true answers (default: the model's target, if there)")
    if has_groups:
        _add_group(add)
    add(
        "--keep",
        metavar="COL",
        action="append",
        help="take a column as it stands, though it is empty or seems to be in another unit",
    )
    add("--n-features", type=_values.whole_number, metavar="N", help="the width of a LIBSVM file")


class _OneGroup(argparse.Action):
    """A second --group would silently replace the first."""

    def __call__(self, parser: Any, namespace: Any, column: Any, option: Any = None) -> None:
        if getattr(namespace, self.dest) not in (None, column):
            parser.error("--group takes one column: name the unit that holds the others")
        setattr(namespace, self.dest, column)


def _add_group(add: Callable[..., object]) -> None:
    add(
        "--group",
        action=_OneGroup,
        metavar="COL",
        help="the column of patients or other units with many rows",
    )


def _add_skip_unlabeled(add: Callable[..., object]) -> None:
    add(
        "--skip-unlabeled",
        "--skip-unlabelled",
        action="store_true",
        help="leave out rows without a label, however many",
    )


class Subcommand(NamedTuple):
    summary: str
    add_arguments: Callable[[argparse.ArgumentParser], None]
    module: str  # It has `run(args)`, and is imported once the options are known to be sound.


SUBCOMMANDS = {
    "certify": Subcommand(
        "fit a model to a file, and prove how often it will be wrong",
        _add_certify,
        "pytsvm.cli._certify",
    ),
    "train": Subcommand(
        "tune and save a model of all rows, with no certificate", _add_train, "pytsvm.cli._train"
    ),
    "predict": Subcommand(
        "predict each row's class or number with a saved model", _add_predict, "pytsvm.cli._predict"
    ),
    "check": Subcommand(
        "see whether a certificate still holds on later rows", _add_check, "pytsvm.cli._check"
    ),
    "verify": Subcommand(
        "confirm a certificate from its model and its own file", _add_verify, "pytsvm.cli._verify"
    ),
    "export": Subcommand(
        "write a saved model for onnxruntime or LIBSVM", _add_export, "pytsvm.cli._export"
    ),
    "reproduce": Subcommand(
        "rerun the experiments of a paper", _add_reproduce, "pytsvm.papers._command"
    ),
}


class _AppendText(argparse.Action):
    """Before Python 3.13, argparse hands on the value of `--missing=--` as an empty list."""

    def __call__(self, _: Any, args: argparse.Namespace, text: Any, flag: Any = None) -> None:
        earlier = getattr(args, self.dest) or []
        setattr(args, self.dest, [*earlier, "--" if text == [] else text])


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise ValueError(f"{message} (see {self.prog} --help)")


def make_parser() -> argparse.ArgumentParser:
    parser = _Parser(prog="pytsvm", description=pytsvm.__doc__)
    parser.add_argument("--version", action="version", version=f"pytsvm {pytsvm.__version__}")
    choices = parser.add_subparsers(
        title="commands", dest="command", metavar="COMMAND", required=True
    )
    for name, (summary, add_arguments, _) in SUBCOMMANDS.items():
        description = f"{summary[0].upper()}{summary[1:]}."
        add_arguments(choices.add_parser(name, help=summary, description=description))
    return parser


@functools.cache
def all_flags() -> frozenset[str]:
    """Return the flags of every subcommand."""
    flags: set[str] = set()
    for subcommand in SUBCOMMANDS.values():
        parser = _Parser()
        subcommand.add_arguments(parser)
        flags.update(word.strip("[]") for word in parser.format_usage().split())
    return frozenset(flag for flag in flags if flag.startswith("--"))
