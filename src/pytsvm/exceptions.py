"""Errors and warnings that carry their remedy as data.

Python spells a remedy as a parameter, and the command as an option.
"""

import dataclasses
from collections.abc import Callable

__all__ = ["Caution", "Option", "Refusal"]


@dataclasses.dataclass(frozen=True)
class Option:
    """A parameter that a message names.

    Attributes
    ----------
    parameter : str
        Its name in Python.
    value : object, default=None
        The value that it has or should have. None names the parameter alone.

    Examples
    --------
    >>> from pytsvm.exceptions import Option
    >>> print(Option("allow_copies", True))
    allow_copies=True
    """

    parameter: str
    value: object = None

    def __str__(self) -> str:
        return self.parameter if self.value is None else f"{self.parameter}={self.value!r}"


class _Message(Exception):
    def spelled(self, spell: Callable[[Option], str]) -> str:
        """Return the message, with each `Option` in it as `spell` writes it."""
        return "".join(spell(part) if isinstance(part, Option) else str(part) for part in self.args)

    def __str__(self) -> str:
        return self.spelled(str)


class Refusal(_Message, ValueError):
    """A `ValueError` whose arguments are the parts of its message: texts and `Option` values.

    Examples
    --------
    >>> from pytsvm.exceptions import Option, Refusal
    >>> refusal = Refusal("Rows repeat. Say ", Option("allow_copies", True), ".")
    >>> refusal.spelled(lambda option: "--" + option.parameter.replace("_", "-"))
    'Rows repeat. Say --allow-copies.'
    """


class Caution(_Message, UserWarning):
    """A warning whose arguments are the parts of its message, as those of a `Refusal` are.

    Examples
    --------
    >>> from pytsvm.exceptions import Caution, Option
    >>> print(Caution("One class is mostly missed. Use ", Option("cost", "balanced"), "."))
    One class is mostly missed. Use cost='balanced'.
    """
