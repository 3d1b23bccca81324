"""Choosing the subcommand, and turning every expected failure into one message."""

import argparse
import contextlib
import errno
import importlib
import io
import os
import shlex
import signal
import sys
import threading
from collections.abc import Iterator, Sequence
from typing import NoReturn

import pytsvm
from pytsvm.cli._console import silence, tell, warning_once

# Each module has `add_arguments(parser)` and `run(args)`, and is imported only when it is wanted.
_COMMANDS = {
    "certify": ("pytsvm.cli._certify", "tune models on a file and prove limits on their error"),
    "train": ("pytsvm.cli._train", "tune and save a model of all rows, with no certificate"),
    "predict": ("pytsvm.cli._predict", "predict each row's class or number with a saved model"),
    "export": ("pytsvm.cli._export", "write a saved model for onnxruntime or LIBSVM"),
    "reproduce": ("pytsvm.papers._command", "rerun the experiments of a paper"),
}
_BAD_INPUT = 2
# What a shell reports for a program that SIGINT or SIGPIPE has ended.
_INTERRUPTED, _BROKEN_PIPE = 130, 141
_ON_WINDOWS = os.name == "nt"


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise ValueError(f"{message} (see {self.prog} --help)")


def _parse(argv: Sequence[str]) -> argparse.Namespace:
    parser = _Parser(prog="pytsvm", description=pytsvm.__doc__)
    parser.add_argument("--version", action="version", version=f"pytsvm {pytsvm.__version__}")
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    for name, (module_name, summary) in _COMMANDS.items():
        description = f"{summary[0].upper()}{summary[1:]}."
        command = commands.add_parser(name, help=summary, description=description)
        if name in argv[:1]:
            module = importlib.import_module(module_name)
            module.add_arguments(command)
            command.set_defaults(run=module.run, command_line=shlex.join(["pytsvm", *argv]))
    if not argv:
        parser.print_help(sys.stderr)
    return parser.parse_args(argv)


def _is_closed_pipe(error: OSError) -> bool:
    """Windows reports a closed pipe as EINVAL. So it does a bad path, but then names the file."""
    is_unnamed_einval = error.errno == errno.EINVAL and error.filename is None
    return isinstance(error, BrokenPipeError) or (_ON_WINDOWS and is_unnamed_einval)


@contextlib.contextmanager
def _unwinding_on_signals() -> Iterator[None]:
    """Turn a request to end into an exception, so that a file that is half written is removed."""

    def end(number: int, _: object) -> NoReturn:
        raise KeyboardInterrupt if number == signal.SIGINT else SystemExit(128 + number)

    names = ("SIGINT", "SIGTERM", "SIGHUP")
    numbers = [getattr(signal, name) for name in names if hasattr(signal, name)]
    with contextlib.ExitStack() as stack:
        for number in numbers if threading.current_thread() is threading.main_thread() else ():
            # A signal that the caller handles or ignores, as nohup does, is left alone.
            if signal.getsignal(number) in (signal.SIG_DFL, signal.default_int_handler):
                stack.callback(signal.signal, number, signal.signal(number, end))
        yield


@contextlib.contextmanager
def _usable_streams() -> Iterator[None]:
    """Python has None for a standard stream that the process was started without."""
    with contextlib.ExitStack() as stack:
        for name, mode in (("stdin", "r"), ("stdout", "w"), ("stderr", "w")):
            if getattr(sys, name) is None:
                setattr(sys, name, stack.enter_context(open(os.devnull, mode, encoding="utf-8")))
                stack.callback(setattr, sys, name, None)
        if isinstance(sys.stdout, io.TextIOWrapper):
            sys.stdout.reconfigure(errors="backslashreplace")
        yield


def main(argv: Sequence[str] | None = None) -> int:
    """Run the ``pytsvm`` command.

    Parameters
    ----------
    argv : sequence of str, optional
        The arguments; by default those of the process.

    Returns
    -------
    int
        The exit status: 0, or 2 for bad input.

    Examples
    --------
    >>> from pytsvm.cli import main
    >>> main(["certify", "--model", "svm"])
    Read ... 569 rows, 30 features
    ...
    0
    """
    with _usable_streams():
        return _run(sys.argv[1:] if argv is None else argv)


def _run(argv: Sequence[str]) -> int:
    try:
        with _unwinding_on_signals(), warning_once():
            args = _parse(argv)
            status = args.run(args)
        sys.stdout.flush()
        return status
    except KeyboardInterrupt:
        tell("pytsvm: interrupted")
        return _INTERRUPTED
    except OSError as error:
        try:
            sys.stdout.flush()
        except OSError:
            silence(sys.stdout)
        if _is_closed_pipe(error):
            silence(sys.stdout)
            return _BROKEN_PIPE
        message = f"{error.filename}: {error.strerror}" if error.filename else str(error)
    except MemoryError as error:
        message = f"There is not enough memory. {error}".strip()
    except ValueError as error:
        message = str(error)
    tell(f"pytsvm: error: {message}")
    return _BAD_INPUT
