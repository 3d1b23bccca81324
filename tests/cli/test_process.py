"""The command as a process: its outputs, its streams, signals and warnings."""

import csv
import os
import signal
import subprocess
import sys
import warnings
from pathlib import Path

import pytest

from pytsvm import SVC, save
from pytsvm.cli import _outputs, _train
from pytsvm.exceptions import Caution, Option

on_posix = pytest.mark.skipif(os.name != "posix", reason="needs POSIX signals and descriptors")
TRAIN = ("train", "rows.csv", "--kernel", "rbf", "--set", "C=1", "--set", "gamma=1", "--save", "m")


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
    monkeypatch.setattr(_outputs.tempfile, "TemporaryFile", refuse)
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
    Path("sklearn.py").write_text(
        "import signal\ntry: signal.raise_signal(signal.SIGINT)\nexcept: raise ImportError"
    )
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
def test_a_warning_is_shown_once_and_with_its_remedy_as_an_option(run, monkeypatch):
    def tune(*_, **__):
        for violation in (0.5, 0.25, 0.5):
            warnings.warn(f"Off by {violation}.", stacklevel=1)
            warnings.warn(Caution("Try ", Option("max_iter", 9), "."), stacklevel=1)
        return {}, None

    monkeypatch.setattr(_train, "tune_parameters", tune)
    assert (
        run(*TRAIN).err == "pytsvm: warning: Off by 0.5.\npytsvm: warning: Try --set max_iter=9.\n"
    )


def run_apart(*arguments, setup="pass", **options):
    script = f"import sys, pytsvm.cli; {setup}; sys.exit(pytsvm.cli.main())"
    command = [sys.executable, "-c", script, *arguments]
    return subprocess.run(command, stderr=subprocess.PIPE, text=True, **options)


@on_posix
@pytest.mark.parametrize(
    ("command", "unbuffered"),
    [("predict m rows.csv", "1"), ("predict m rows.csv", ""), ("certify --help", "1")],
)
def test_output_that_is_cut_short_is_a_failure(run, command, unbuffered):
    run(*TRAIN)
    full_disk = "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (99, 99))"
    environment = os.environ | {"PYTHONUNBUFFERED": unbuffered, "PYTHONDONTWRITEBYTECODE": "1"}
    with open("cut", "w") as cut:
        done = run_apart(*command.split(), setup=full_disk, stdout=cut, env=environment)
    assert Path("cut").stat().st_size == 99
    assert done.returncode == 2
    assert done.stderr.endswith("File too large\n")


@pytest.mark.parametrize(
    "command",
    [
        "train - --save rows.csv",
        "certify - --save link",
        "certify - --report ./rows.csv",
        "predict m - --output rows.csv",
    ],
)
def test_no_output_replaces_the_file_on_standard_input(run, monkeypatch, command):
    before = Path("rows.csv").read_bytes()
    os.link("rows.csv", "link")
    with open("rows.csv") as rows:
        monkeypatch.setattr(sys, "stdin", rows)
        assert "the file on standard input" in run(*command.split(), status=2).err
    assert Path("rows.csv").read_bytes() == before


@pytest.mark.parametrize(
    ("command", "redirected_to", "message"),
    [
        ("predict m rows.csv", "rows.csv", "a file that this command reads"),
        ("certify rows.csv --json --save out", "out", "would overwrite"),
    ],
)
def test_standard_output_is_no_other_file_of_the_command(
    run, monkeypatch, command, redirected_to, message
):
    with open(redirected_to, "a") as output, monkeypatch.context() as patch:
        patch.setattr(sys, "stdout", output)
        assert message in run(*command.split(), status=2).err


@on_posix
def test_anothers_file_in_a_shared_folder_is_found_before_the_work(run, monkeypatch):
    Path("m").write_text("old")
    Path().chmod(0o1777)
    monkeypatch.setattr(os, "geteuid", lambda: os.getuid() + 1)
    outcome = run(*TRAIN, status=2)
    assert (outcome.out, "belongs to another user" in outcome.err) == ("", True)


@pytest.mark.parametrize("command", ["certify", "train"])
@pytest.mark.parametrize(
    "setting",
    [
        "class_weight={'yes':0}",
        "class_weight={'yes':'a'}",
        "class_weight={'maybe':2}",
        "class_weight=[1]",
        "kernel=[]",
        "kernel=precomputed",
        "C={1}",
        "C=1j",
        "gamma=-1",
        "random_state=-1",
        "C=" + "(" * 500,
    ],
    ids=lambda setting: setting[:25],
)
def test_a_bad_setting_gets_one_short_message(run, command, setting):
    (line,) = run(command, "rows.csv", "--save=m", "--set", setting, status=2).err.splitlines()
    assert "Traceback" not in line
    assert len(line) < 300 + len(setting)
    assert os.listdir() == ["rows.csv"]


# Clearing the screen, in seven and in eight bits; a title; a return; and writing from the right.
CODES = ["\x1b[2J", "\x9b2J", "\x1b]0;t\x07", "\r", "\u202e"]


@pytest.mark.parametrize("code", CODES, ids=ascii)
def test_no_control_code_reaches_a_terminal(run, make_loans, monkeypatch, code):
    rows = make_loans(60).replace({"yes": f"y{code}s", "own": f"o{code}n"})
    rows.columns = [f"{name[:2]}{code}{name[2:]}" for name in rows]
    name = f"a{code}.csv" if os.name == "posix" else "a.csv"
    rows.to_csv(name, index=False, quoting=csv.QUOTE_ALL)
    save(SVC().fit([[0], [1]], [f"p{code}", "q"]), "plain")
    Path("numbers.csv").write_text("0\n1\n")
    # Progress bars, which go to standard error, have codes of their own.
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    outcomes = [
        run("certify", name, *TRAIN[2:], "--by", 2),
        run("predict", "m", name, "--copy", 2, "--scores"),
        run("predict", "plain", "numbers.csv", "--scores"),
        run("verify", "m", name),
        run("check", "m", name, "--no-labels"),
        run("train", name, "--save", "m"),
        run("certify", f"no{code}", status=2),
        run("certify", f"--no{code}", status=2),
    ]
    for outcome in outcomes:
        assert "".join(outcome).replace("\n", "").isprintable()
    assert ascii(f"p{code}")[1:-1] in outcomes[2].out


def test_a_pipe_gets_the_labels_as_they_are(run):
    save(SVC().fit([[0], [1]], ["p\x1b", "q"]), "m")
    Path("numbers.csv").write_text("0\n1\n")
    assert run("predict", "m", "numbers.csv").out == "prediction\np\x1b\nq\n"
