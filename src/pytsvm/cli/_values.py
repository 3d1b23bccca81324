"""Turns the text of an option into its value, or says what form it must have."""

import argparse
import ast
import contextlib
import datetime
import math
import re
from collections.abc import Callable

BALANCED = "balanced"
RANDOM = "random"
_MOST_LINES_IN_A_RANGE = 10**7


def _number(text: str) -> float:
    try:
        return float(text)
    except ValueError:
        return math.nan


def probability(text: str) -> float:
    if not 0 < _number(text) < 1:
        raise argparse.ArgumentTypeError(f"{text!r} is not a number between 0 and 1, such as 0.05")
    return float(text)


def _positive(text: str) -> float:
    if not 0 < _number(text) < math.inf:
        raise argparse.ArgumentTypeError(f"{text!r} is not a number above 0")
    return float(text)


def whole_number(text: str, lowest: int = 1) -> int:
    if not (text.isdecimal() and lowest <= _number(text) < 2**32):
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number from {lowest} to 2^32-1")
    return int(text)


def seed(text: str) -> int | str:
    return text if text == RANDOM else whole_number(text, lowest=0)


def _labelled(text: str, number: Callable[[str], float], form: str) -> tuple[str, float]:
    # A label may hold an equals sign, as "<=50K" does, and a number never does.
    label, _, value = text.rpartition("=")
    if not label:
        raise argparse.ArgumentTypeError(f"{text!r} is not {form}")
    return label, number(value)


def class_rate(text: str) -> tuple[str, float]:
    return _labelled(text, probability, "a class and a rate, such as sick=0.9")


def cost(text: str) -> str | tuple[str, float]:
    if text == BALANCED:
        return text
    return _labelled(text, _positive, f"{BALANCED}, or a class and a cost, such as fraud=20")


def division(text: str) -> tuple[str, list[object] | None]:
    """Read COL or COL=EDGE,... A column's name may hold an equals sign, as "age>=60" does."""
    column, _, rest = text.rpartition("=")
    if not column or column[-1] in "<>=":
        return text, None
    try:
        return column, [_edge(edge.strip()) for edge in rest.split(",")]
    except ValueError:
        return text, None


def _edge(text: str) -> object:
    """Read a number, a percentage, a time such as 8:00, or a date."""
    if math.isfinite(number := _number(text.removesuffix("%"))):
        return number / 100 if text.endswith("%") else number
    if clock := re.fullmatch(r"(\d{1,6}):([0-5]\d)(?::([0-5]\d))?", text):
        hours, minutes, seconds = map(int, clock.groups("0"))
        return datetime.timedelta(hours=hours, minutes=minutes, seconds=seconds)
    return datetime.datetime.fromisoformat(text).isoformat()


def setting(text: str) -> tuple[str, object]:
    """Read the value as a Python literal, or as a number such as inf, or else as text."""
    name, equals, value = text.partition("=")
    if not (name and equals):
        raise argparse.ArgumentTypeError(f"{text!r} is not NAME=VALUE, such as gamma=0.1")
    with contextlib.suppress(ValueError, SyntaxError, TypeError, MemoryError, RecursionError):
        return name, ast.literal_eval(value)
    with contextlib.suppress(ValueError):
        return name, float(value)
    return name, value


def line_numbers(text: str) -> list[int]:
    numbers: list[int] = []
    for part in text.split(","):
        first, _, last = part.strip().partition("-")
        is_range = (first + last).isdecimal()
        if not is_range or not 0 <= int(last or first) - int(first or 0) < _MOST_LINES_IN_A_RANGE:
            raise argparse.ArgumentTypeError(f"{text!r} is not a list of lines such as 1-3,250")
        numbers += range(int(first or 1), int(last or first) + 1)
    return numbers
