"""The command as a process: its outputs, its streams, signals and warnings."""

import os
import signal
import subprocess
import sys
import warnings
from pathlib import Path

import pytest

from pytsvm import SVC, save
from pytsvm.cli import _files, _train

on_posix = pytest.mark.skipif(os.name != "posix", reason="needs POSIX signals and descriptors")
TRAIN = ("train", "rows.csv", "--model", "svm", "--set", "C=1", "--set", "gamma=1", "--save", "m")


@pytest.fixture(autouse=True)
def rows(run, make_loans):
    make_loans(40).to_csv("rows.csv", index=False)


def test_a_read_only_file_is_not_replaced(run, monkeypatch):
    Path("m").write_text("old")
    # A mode would not stop the superuser.
    monkeypatch.setattr(os, "access", lambda path, mode: Path(path).name != "m")
    outcome = run(*TRAIN, status=2)
    assert (outcome.out, "m is read-only" in outcome.err) == ("", True)
    with pytest.raises(PermissionError, match="read-only"):
        save(SVC().fit([[0], [1]], [0, 1]), "m")
    assert Path("m").read_text() == "old"


def test_a_file_in_a_read_only_folder_is_found_before_the_work(run, monkeypatch):
    def refuse(dir):
        raise PermissionError

    Path("m").write_text("old")
    monkeypatch.setattr(_files.tempfile, "TemporaryFile", refuse)
    outcome = run(*TRAIN, status=2)
    assert (outcome.out, "cannot be written to" in outcome.err) == ("", True)


@on_posix
def test_sigterm_leaves_no_part_of_a_file(run, monkeypatch):
    monkeypatch.setattr(os, "fsync", lambda _: signal.raise_signal(signal.SIGTERM))
    with pytest.raises(SystemExit, match="143"):
        run(*TRAIN)
    assert os.listdir() == ["rows.csv"]
    assert signal.getsignal(signal.SIGTERM) == signal.SIG_DFL


@on_posix
def test_ctrl_c_during_the_imports_gives_no_traceback():
    # The current folder comes first on the path, so this is imported in place of scikit-learn.
    Path("sklearn.py").write_text("import signal; signal.raise_signal(signal.SIGINT)")
    done = subprocess.run(
        [sys.executable, "-m", "pytsvm", "certify"],
        capture_output=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )
    assert (done.returncode, done.stderr) == (130, b"pytsvm: interrupted\n")


def test_closed_streams(run, monkeypatch):
    with monkeypatch.context() as closed:
        closed.setattr(sys, "stdout", None)
        run(*TRAIN)
        assert "output is closed" in run("predict", "m", "rows.csv", status=2).err
    with monkeypatch.context() as closed:
        closed.setattr(sys, "stdin", None)
        assert "it is empty" in run("predict", "m", "-", status=2).err
        closed.setattr(sys, "stderr", None)
        assert set(run("predict", "m", "rows.csv").out.split()) == {"prediction", "yes", "no"}


@pytest.mark.filterwarnings("always")
def test_a_warning_is_shown_once_and_without_advice_for_python(run, monkeypatch):
    def tune(*_):
        for violation in (0.5, 0.25, 0.5):
            warnings.warn(f"Off by {violation}. Try a StandardScaler.", stacklevel=1)
        return {}, None

    monkeypatch.setattr(_train, "_tune", tune)
    assert run(*TRAIN).err == "pytsvm: warning: Off by 0.5.\n"
