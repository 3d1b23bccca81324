"""The cells of a table."""

from collections.abc import Iterable, Iterator
from statistics import geometric_mean
from typing import Any

Rows = Iterator[list[str]]


def seconds(value: float) -> str:
    return f"{value:.3g} s" if value >= 0.01 else f"{1000 * value:.3g} ms"


def formatted(row: list[Any]) -> list[str]:
    """Formats the ratios, which are the cells that are not text."""
    return [cell if isinstance(cell, str) else f"{cell:.3g}" for cell in row]


def with_means(rows: Iterable[list[Any]]) -> Rows:
    """Formats the rows, and adds the means of their ratios."""
    seen = []
    for row in rows:
        seen.append(row)
        yield formatted(row)
    columns = list(zip(*seen, strict=True))[1:]
    means = ["" if isinstance(c[0], str) else f"**{geometric_mean(c):.3g}**" for c in columns]
    yield ["geometric mean", *means]
