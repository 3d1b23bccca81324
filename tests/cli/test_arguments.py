"""The choices of the options, the spelling of remedies, and what help imports."""

import subprocess
import sys

import pytest

from pytsvm.certificates import METHOD_NAMES
from pytsvm.certificates._assumptions import PROVISO_OF
from pytsvm.cli import _arguments, _models, _values
from pytsvm.cli._spelling import spell
from pytsvm.exceptions import Option
from pytsvm.io import FORMATS
from pytsvm.papers._datasets import SOURCES


def test_the_choices_are_the_librarys():
    assert list(_arguments.METHODS) == list(METHOD_NAMES)
    assert list(_arguments.ASSUMED) == list(PROVISO_OF)
    assert list(_arguments.EXPORT_FORMATS) == list(FORMATS)
    assert [*_arguments.CLASSIFIERS, *_arguments.REGRESSORS, _arguments.DETECTOR] == list(
        _models.MODELS
    )
    assert {name: source.file for name, source in SOURCES.items()} == _arguments.PAPER_FILES


@pytest.mark.parametrize(
    ("option", "typed"),
    [
        (Option("groups"), "--group"),
        (Option("exact_text", True), "--exact-text"),
        (Option("keep", ["a b", "c"]), "--keep 'a b' --keep c"),
        (Option("cost", "balanced"), "--cost balanced"),
        (Option("min_recall", {-1: 0.9}), "--min-recall=-1=0.9"),
        (Option("delta", 0.05), "--delta 0.05"),
        (Option("numeric_target", False), "--task classes"),
        (Option("rank", 500), "--set rank=500"),
    ],
)
def test_a_remedy_is_spelt_as_it_would_be_typed(option, typed):
    assert spell(option) == typed


@pytest.mark.parametrize(
    ("text", "division"),
    [
        ("sex", ("sex", None)),
        ("age=40, 60.5", ("age", [40, 60.5])),
        ("day=2024-01-31", ("day", ["2024-01-31T00:00:00"])),
        ("age>=60", ("age>=60", None)),
        ("sex=F", ("sex=F", None)),
    ],
)
def test_a_column_and_its_edges(text, division):
    assert _values.division(text) == division


def test_help_and_mistakes_need_no_numpy():
    script = """
import contextlib, sys
from pytsvm.cli import main
for line in ["--help", "--version", "certify --help", "reproduce --help"]:
    with contextlib.suppress(SystemExit):
        main(line.split())
assert main(["certify", "--modle", "svm"]) == main(["predict"]) == 2
assert "numpy" not in sys.modules
"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert "--min-recall" in done.stdout
