"""Runs a subcommand, and turns every expected failure into one message and an exit status."""

import argparse
import contextlib
import errno
import gc
import importlib
import io
import os
import shlex
import signal
import sys
import threading
from collections.abc import Iterator, Sequence
from typing import NoReturn

from pytsvm.cli._arguments import SUBCOMMANDS, make_parser
from pytsvm.cli._console import one_line, showing_warnings, silence, tell
from pytsvm.cli._spelling import spelled

_BAD_INPUT = 2
# What a shell reports for a program that SIGINT or SIGPIPE has ended.
_INTERRUPTED, _BROKEN_PIPE = 130, 141
_ON_WINDOWS = os.name == "nt"


def main(argv: Sequence[str] | None = None) -> int:
    """Run the ``pytsvm`` command.

    Parameters
    ----------
    argv : sequence of str, optional
        The arguments; by default those of the process.

    Returns
    -------
    int
        The exit status: 0; 1 if `check` or `verify` finds fault; 2 for bad input or lost output.

    Examples
    --------
    >>> from pytsvm.cli import main
    >>> main(["certify"])
    Read ... 569 rows, 30 features
    ...
    0
    """
    with _usable_streams():
        try:
            with _unwinding_on_signals(), showing_warnings():
                return _run(argv)
        except KeyboardInterrupt:
            tell("pytsvm: interrupted")
            return _INTERRUPTED
        except OSError as error:
            if _is_closed_pipe(error):
                return _BROKEN_PIPE
            message = f"{error.filename}: {error.strerror}" if error.filename else str(error)
        except MemoryError as error:
            message = f"There is not enough memory. {error}".strip()
        except ValueError as error:
            message = spelled(error)
        tell(f"pytsvm: error: {one_line(' '.join(message.splitlines()))}")
        return _BAD_INPUT


def parse(argv: Sequence[str]) -> argparse.Namespace:
    parser = make_parser()
    if not argv:
        parser.print_help(sys.stderr)
    return parser.parse_args(argv, argparse.Namespace(command_line=shlex.join(["pytsvm", *argv])))


def _run(argv: Sequence[str] | None) -> int:
    owns_process = argv is None
    try:
        args = parse(sys.argv[1:] if argv is None else argv)
        with _importing_for_good() if owns_process else contextlib.nullcontext():
            module = importlib.import_module(SUBCOMMANDS[args.command].module)
        return module.run(args)
    finally:
        _flush_results()


@contextlib.contextmanager
def _importing_for_good() -> Iterator[None]:
    """Keep the collector off what is imported. Searching that for cycles takes as long as a fit."""
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.enable()


def _flush_results() -> None:
    try:
        sys.stdout.flush()
    except OSError:
        silence(sys.stdout)
        raise


def _is_closed_pipe(error: OSError) -> bool:
    """Windows reports a closed pipe as EINVAL. So it does a bad path, but then names the file."""
    is_unnamed_einval = error.errno == errno.EINVAL and error.filename is None
    return isinstance(error, BrokenPipeError) or (_ON_WINDOWS and is_unnamed_einval)


@contextlib.contextmanager
def _unwinding_on_signals() -> Iterator[None]:
    """Turn a request to end into an exception, so that a file that is half written is removed."""
    requests: list[BaseException] = []

    def end(number: int, _: object) -> NoReturn:
        is_ctrl_c = number == signal.SIGINT
        requests.append(KeyboardInterrupt() if is_ctrl_c else SystemExit(128 + number))
        raise requests[-1]

    with contextlib.ExitStack() as stack:
        for number in _unhandled_signals():
            stack.callback(signal.signal, number, signal.signal(number, end))
        try:
            yield
        except Exception:
            # Some libraries turn an exception in their import into an ImportError.
            if requests:
                raise requests[0] from None
            raise


def _unhandled_signals() -> list[int]:
    """Leave out a signal that the caller handles or ignores, as nohup does."""
    if threading.current_thread() is not threading.main_thread():
        return []
    names = ("SIGINT", "SIGTERM", "SIGHUP")
    numbers = [getattr(signal, name) for name in names if hasattr(signal, name)]
    defaults = (signal.SIG_DFL, signal.default_int_handler)
    return [number for number in numbers if signal.getsignal(number) in defaults]


@contextlib.contextmanager
def _usable_streams() -> Iterator[None]:
    with contextlib.ExitStack() as stack:
        # Python has None for a standard stream that the process was started without.
        for name, mode in (("stdin", "r"), ("stdout", "w"), ("stderr", "w")):
            if getattr(sys, name) is None:
                setattr(sys, name, stack.enter_context(open(os.devnull, mode, encoding="utf-8")))
                stack.callback(setattr, sys, name, None)
        # Under PYTHONUNBUFFERED, Python would drop in silence what a full disk does not take.
        if type(getattr(sys.stdout, "buffer", None)) is io.FileIO:
            descriptor, encoding = sys.stdout.fileno(), sys.stdout.encoding
            buffered = stack.enter_context(open(descriptor, "w", encoding=encoding, closefd=False))
            stack.enter_context(contextlib.redirect_stdout(buffered))
        if isinstance(sys.stdout, io.TextIOWrapper):
            sys.stdout.reconfigure(errors="backslashreplace")
        yield
