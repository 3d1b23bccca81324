"""Writes the remedies in the library's messages as the command's options."""

import shlex
from collections.abc import Mapping

from pytsvm.cli._arguments import all_flags
from pytsvm.exceptions import Caution, Option, Refusal

# The other parameters that have a flag have it under their own name.
_FLAGS = {
    "groups": "--group",
    "n_threads": "--threads",
    "random_state": "--seed",
    "X_unlabeled": "--unlabeled",
}


def flag_of(parameter: str) -> str:
    return _FLAGS.get(parameter, "--" + parameter.replace("_", "-"))


def spell(option: Option) -> str:
    """Return what a user would type for a parameter and its value."""
    flag, value = flag_of(option.parameter), option.value
    if option.parameter == "numeric_target":
        return "--task numbers" if value else "--task classes"
    if flag not in all_flags():
        setting = option.parameter if value is None else f"{option.parameter}={value}"
        return f"--set {shlex.quote(setting)}"
    if value is None or value is True:
        return flag
    if isinstance(value, Mapping):
        words = [f"{label}={number:g}" for label, number in value.items()]
    elif isinstance(value, list | tuple):
        words = [str(each) for each in value]
    else:
        words = [str(value)]
    return " ".join(_joined(flag, word) for word in words)


def _joined(flag: str, word: str) -> str:
    # After a space, a word that starts with a minus sign would be taken for an option.
    between = "=" if word.startswith("-") else " "
    return flag + between + shlex.quote(word)


def spelled(message: object) -> str:
    """Return the text of an error or a warning."""
    if isinstance(message, Warning) and message.args and isinstance(message.args[0], Caution):
        message = message.args[0]  # as in scikit-learn's ConvergenceWarning
    if isinstance(message, Refusal | Caution):
        return message.spelled(spell)
    return str(message)
