"""Runs every snippet of the README and the docs, a page at a time, in an empty folder.

`python`, `pycon` and `console` blocks are run. An `sh` block is for a command that installs, builds
or takes long: it is checked as far as it can be without running it.
"""

import doctest
import re
import shlex
import subprocess
import textwrap
from itertools import dropwhile, takewhile
from pathlib import Path
from unittest import mock

import pytest

from pytsvm.cli._main import parse

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
FENCE = re.compile(r"^( *)```+([^\n]*)\n(.*?)^\1```", re.MULTILINE | re.DOTALL)
# Output, data, formulas and Sphinx's directives. The files that these include have their own tests.
NOT_CODE = re.compile(r"text|json|csv|math|\{(?!code).*")
FILE_OF_THE_PROJECT = re.compile(r"run\.py|(\.ci|benchmarks|examples|tests)/[\w./-]+")
# A command follows "$ ", and goes on after a backslash. The other lines are its output.
COMMAND = re.compile(r"^\$ ((?:.*\\\n)*.*)", re.MULTILINE)
POSIX_ONLY = re.compile(r"['$`]|<<|^\w+=")


def run_page(page):
    text = page.read_text(encoding="utf-8")
    namespace = {"__name__": "__main__"}
    for match in FENCE.finditer(text):
        language, code = match[2], textwrap.dedent(match[3])
        line = text.count("\n", 0, match.start(3))
        if language == "console":
            run_commands(code)
        elif language == "sh":
            check_commands(code)
        elif language not in ("python", "pycon"):
            assert NOT_CODE.fullmatch(language), f"line {line}: nothing runs a {language!r} block"
        elif code.startswith(">>>"):
            session = doctest.DocTestParser().get_doctest(code, {}, page.name, str(page), line)
            session.globs = namespace
            runner = doctest.DocTestRunner(
                optionflags=doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE
            )
            assert not runner.run(session, clear_globs=False).failed
        else:
            # The empty lines make a traceback point into the page.
            exec(compile("\n" * line + code, str(page), "exec"), namespace)


def run_commands(transcript):
    commands = COMMAND.findall(transcript)
    assert commands, "a console block has no line that starts with '$ '"
    for command in commands:
        # Windows' shell knows neither the backslash that continues a line, nor these marks.
        command = command.replace("\\\n", " ")
        assert not POSIX_ONLY.search(command), f"{command}\nneeds a POSIX shell"
        result = subprocess.run(command, shell=True, capture_output=True, encoding="utf-8")
        assert result.returncode == 0, f"{command}\n{result.stderr}"


def check_commands(script):
    for line in script.replace("\\\n", " ").splitlines():
        words = shlex.split(line.removeprefix("$ "), comments=True)
        for word in filter(FILE_OF_THE_PROJECT.fullmatch, words):
            assert (ROOT / word).exists(), f"{line}: there is no {word}"
        words = list(dropwhile(lambda word: "=" in word, words))
        if words[:1] == ["pytsvm"]:
            try:
                parse(list(takewhile(lambda word: word not in (">", "|", "&&"), words[1:])))
            except ValueError as error:
                raise AssertionError(f"{line}: {error}") from None


@pytest.mark.parametrize(
    "page",
    [page for page in PAGES if FENCE.search(page.read_text(encoding="utf-8"))],
    ids=lambda page: page.relative_to(ROOT).as_posix(),
)
def test_page_runs(page):
    run_page(page)


@pytest.mark.parametrize(
    "block",
    [
        "python\nassert x == 2",
        "python\n>>> x\n2",
        "console\n$ exit \\\n1",
        "console\nls",
        "console\n$ echo 'quoted'",
        "sh\npython benchmarks/absent.py",
        "sh\nA=1 pytsvm certify --absent",
        "py\nx = 1",
    ],
)
def test_a_wrong_snippet_is_caught(block, tmp_path):
    page = tmp_path / "page.md"
    page.write_text(f"```python\nx = 1\n```\n\n```{block}\n```\n")
    with pytest.raises(AssertionError):
        run_page(page)


def test_a_continued_command_reaches_the_shell_as_one_line():
    with mock.patch("subprocess.run", return_value=mock.Mock(returncode=0)) as run:
        run_commands("$ pytsvm certify \\\n--json\n")
    assert run.call_args.args[0].split(" ") == ["pytsvm", "certify", "", "--json"]
