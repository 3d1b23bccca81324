"""Finds before the work, not after it, that a result has no place or would destroy a file."""

import contextlib
import os
import stat
import sys
import tempfile
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TextIO

STANDARD_INPUT = "-"
# Equal for every name and link of one file: its device and inode, or the path that it will have.
_Identity = tuple[int, int] | str


def check_outputs(
    outputs: Mapping[str, str | None], inputs: Sequence[str | None], prints_results: bool = True
) -> None:
    """Check the files to write, each under the name of its option, against the files to read."""
    read = {_identity(path) for path in inputs if path not in (None, STANDARD_INPUT)}
    on_input, on_output = _file_behind(sys.stdin), _file_behind(sys.stdout)
    if STANDARD_INPUT in inputs and on_input is not None:
        read.add(on_input)
    taken = set(read)
    if prints_results and on_output is not None:
        if on_output in read:
            raise ValueError("Standard output is a file that this command reads.")
        taken.add(on_output)
    for flag, path in outputs.items():
        if path is None:
            continue
        _check_place(path, f"{flag} {path}")
        folders = [os.path.realpath(each) for each in inputs if each and os.path.isdir(each)]
        if any(Path(os.path.realpath(path)).is_relative_to(folder) for folder in folders):
            raise ValueError(f"{flag} {path} is in the folder of parts that this command reads.")
        if _identity(path) == on_input:
            raise ValueError(f"{flag} {path} would overwrite the file on standard input.")
        if _identity(path) in taken and not _is_stream(path):
            raise ValueError(f"{flag} {path} would overwrite another of this command's files.")
        taken.add(_identity(path))


def _identity(path: str) -> _Identity:
    try:
        status = os.stat(path)
    except OSError:
        return os.path.realpath(path)
    return status.st_dev, status.st_ino


def _file_behind(stream: TextIO) -> _Identity | None:
    """Identify the ordinary file to which a standard stream is redirected, if it is."""
    try:
        status = os.fstat(stream.fileno())
    except (OSError, ValueError):
        return None
    return (status.st_dev, status.st_ino) if stat.S_ISREG(status.st_mode) else None


def _is_stream(path: str) -> bool:
    """A pipe or a device is written to. A file is replaced by a new one in its folder."""
    return os.path.exists(path) and not os.path.isfile(path)


def _check_place(path: str, option: str) -> None:
    place = Path(os.path.realpath(path))
    with contextlib.suppress(FileNotFoundError, NotADirectoryError):
        os.stat(path)  # raises for a name that is too long, or a loop of links
    if place.is_dir() or path.endswith(("/", os.sep)):
        raise ValueError(f"{option} is a folder. Give the name of a file.")
    if place.is_socket():
        raise ValueError(f"{option} is a socket. Give the name of a file.")
    if os.path.exists(path) and not os.access(path, os.W_OK):
        raise ValueError(f"{option} is read-only, and is not replaced.")
    if _is_stream(path):
        return
    try:
        with tempfile.TemporaryFile(dir=place.parent) as trial:
            trial.write(b"a full disk takes an empty file, but not this")
    except OSError as error:
        raise ValueError(
            f"{option}: its folder does not exist or cannot be written to ({error.strerror})."
        ) from error
    if place.exists() and _is_kept_by_sticky_folder(place):
        raise ValueError(f"{option} belongs to another user, who alone may replace it.")


def _is_kept_by_sticky_folder(file: Path) -> bool:
    """In a folder such as /tmp, only the superuser and the two owners may replace a file."""
    folder = file.parent.stat()
    if not folder.st_mode & stat.S_ISVTX:
        return False
    return os.geteuid() not in (0, folder.st_uid, file.stat().st_uid)
