"""Everything that the command prints goes through here, so that users' text stays text."""

import contextlib
import os
import re
import sys
import warnings
from collections.abc import Iterator
from typing import TextIO

from pytsvm.cli._spelling import spelled
from pytsvm.exceptions import Caution

# What a terminal acts on: control codes but for the line feed, separators of lines, and the marks
# that turn the direction of writing. A lone surrogate is a byte of a name that is not text.
_CONTROL = re.compile(r"[\x00-\x09\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")
_warned: set[str] = set()


def harmless(text: str) -> str:
    r"""Write each control code as its escape, such as \x1b. Lines stay lines."""
    return _CONTROL.sub(lambda found: ascii(found[0])[1:-1], text)


def one_line(text: str) -> str:
    return harmless(text).replace("\n", r"\n")


def show(text: str) -> None:
    """Print a result on standard output."""
    sys.stdout.write(harmless(text) + "\n")
    sys.stdout.flush()


def tell(text: str) -> None:
    """Print a remark on standard error."""
    try:
        sys.stderr.write(harmless(text) + "\n")
        sys.stderr.flush()
    except OSError:
        silence(sys.stderr)  # the results may still have a reader


def warn(message: str | Exception) -> str | None:
    """Show a warning and return its text, unless it has been shown."""
    key = text = spelled(message)
    if isinstance(message, Warning) and not isinstance(message, Caution):
        # A search repeats a solver's warning for many candidates, with other figures each time.
        key = "".join(filter(str.isalpha, text))
    if key in _warned:
        return None
    _warned.add(key)
    tell(f"pytsvm: warning: {one_line(text)}")
    return text


def _show_warning(message: Warning | str, *_: object, **__: object) -> None:
    warn(message)


@contextlib.contextmanager
def showing_warnings() -> Iterator[None]:
    """Show the library's warnings in the block as the command's own."""
    _warned.clear()
    with warnings.catch_warnings():
        warnings.showwarning = _show_warning
        yield


def silence(stream: TextIO) -> None:
    """Python flushes a stream once more as it exits, and would complain of one that is broken."""
    with contextlib.suppress(OSError, ValueError), open(os.devnull, "wb") as nowhere:
        os.dup2(nowhere.fileno(), stream.fileno())


def shows_progress() -> bool:
    return sys.stderr.isatty()
