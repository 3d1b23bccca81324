"""The user's answers to what a file leaves open."""

import numbers
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

_CHOICES: dict[str, Any] = {
    "decimal": (".", ","),
    "dates": ("dmy", "mdy", "ymd"),
    "first_index": (0, 1),
    "numeric_target": (True, False),
}
_LEAST = {"header": 0, "n_features": 1}
_LISTS = ("skip_lines", "missing", "text", "drop", "keep", "beside")


@dataclass(frozen=True)
class ReadOptions:
    """How to read a file. :func:`pytsvm.read_data` describes the options that are not listed here.

    Attributes
    ----------
    numeric_target : bool, optional
        Whether the target holds numbers or classes. By default the reader decides.
    ask_task : bool, default=True
        Refuse a target that could hold either. Otherwise it holds classes.
    has_target : bool, default=True
        False for rows that have no labels, such as those of a novelty detector.
    beside : sequence of str or int
        Columns to return in `Dataset.beside`. They are features too, unless they are in `drop`.
    predictions : str or int, optional
        A column of another model's predictions, to return in place of any features.
    infer_group : bool, default=False
        Take an identifier that repeats as the `group`. Otherwise it is refused.
    independent : bool, default=False
        Refuse an identifier that repeats in new rows too, as rows that test a model require.
        Without a target, also refuse rows that a column marks as outliers.

    Examples
    --------
    >>> from pytsvm.io import ReadOptions
    >>> ReadOptions(target="price", numeric_target=True, drop="notes").drop
    ('notes',)
    """

    target: str | int | None = None
    separator: str | None = None
    decimal: str | None = None
    encoding: str | None = None
    header: int | None = None
    skip_lines: Sequence[int] = ()
    sheet: str | None = None
    dates: str | None = None
    missing: Sequence[str] = ()
    text: Sequence[str | int] = ()
    drop: Sequence[str | int] = ()
    keep: Sequence[str | int] = ()
    exact_text: bool = False
    merge_labels: bool = False
    skip_unlabeled: bool = False
    first_index: int | None = None
    n_features: int | None = None
    group: str | int | None = None
    numeric_target: bool | None = None
    ask_task: bool = True
    has_target: bool = True
    beside: Sequence[str | int] = ()
    predictions: str | int | None = None
    infer_group: bool = False
    independent: bool = False

    def __post_init__(self) -> None:
        for name, allowed in _CHOICES.items():
            value = getattr(self, name)
            if value is not None and value not in allowed:
                raise ValueError(f"{name} must be one of {allowed}, not {value!r}")
        for name, least in _LEAST.items():
            value = getattr(self, name)
            is_valid = isinstance(value, numbers.Integral) and least <= int(value) < 2**31
            if value is not None and not is_valid:
                raise ValueError(f"{name} must be a whole number from {least}, not {value!r}")
        for name in _LISTS:
            value = getattr(self, name)
            items = (value,) if isinstance(value, str | numbers.Real) else tuple(value)
            if name == "missing":
                items = tuple(map(str, items))
            object.__setattr__(self, name, items)
        if self.exact_text and self.merge_labels:
            raise ValueError("--exact-text and --merge-labels contradict each other")
        if not self.has_target and self.target is not None:
            raise ValueError("--target does not apply where rows have no labels. Say --drop")
