"""Warnings that point at the caller's line, however deep in pytsvm they arise."""

import inspect
import warnings


def warn_caller(message: str | Warning, category: type[Warning] = UserWarning) -> None:
    """Warn with a text of some category, or with a warning that is already made."""
    frame, level = inspect.currentframe(), 1
    while frame is not None and frame.f_globals.get("__name__", "").startswith("pytsvm."):
        frame, level = frame.f_back, level + 1
    warnings.warn(message, category, stacklevel=level)
