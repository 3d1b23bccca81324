"""A reader that stops early, as `head` does, ends the command without a message."""

import errno
import os
import sys

import pytest

from pytsvm.cli import _certify, _main, main


def run_raising(error, monkeypatch, tmp_path):
    def fail(args):
        raise error

    monkeypatch.setattr(_certify, "run", fail)
    # The command redirects the descriptor of its output, which must not be pytest's.
    with open(tmp_path / "output", "w") as output, monkeypatch.context() as patch:
        patch.setattr(sys, "stdout", output)
        return main(["certify"])


def test_a_closed_pipe(monkeypatch, capsys):
    reader, writer = os.pipe()
    os.close(reader)
    with open(writer, "w") as output, monkeypatch.context() as patch:
        patch.setattr(sys, "stdout", output)
        assert main(["certify", "--kernel", "rbf", "--method", "holdout"]) == 141
    assert capsys.readouterr().err == ""


@pytest.mark.parametrize(
    ("on_windows", "error", "status"),
    [
        (True, OSError(errno.EINVAL, "Invalid argument"), 141),
        (True, OSError(errno.EINVAL, "Invalid argument", "what?.csv"), 2),
        (True, OSError(errno.ENOSPC, "No space left on device"), 2),
        (False, OSError(errno.EINVAL, "Invalid argument"), 2),
    ],
)
def test_how_windows_reports_it(on_windows, error, status, monkeypatch, tmp_path, capsys):
    monkeypatch.setattr(_main, "_ON_WINDOWS", on_windows)
    assert run_raising(error, monkeypatch, tmp_path) == status
    assert (error.strerror in capsys.readouterr().err) == (status == 2)
