"""Talking to the user on standard error."""

import sys


def tell(message: str) -> None:
    print(message, file=sys.stderr)


def warn(message: str) -> None:
    tell(f"pytsvm: warning: {message}")


def shows_progress() -> bool:
    return sys.stderr.isatty()
