"""The model file as a container: a ZIP archive of one JSON document and arrays, with a checksum."""

import hashlib
import io
import json
import os
import zipfile
from collections import Counter
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from pytsvm._support import FORMAT
from pytsvm.io.tables import UNPACKING_ERRORS, ZIP_SIGNATURE, parse_array

_DOCUMENT = "model.json"
# The archive's comment, and so the end of the file, is this tag and the SHA-256 of all before it.
_TAG = b"pytsvm sha256:"
_DIGEST_LENGTH = 64
_NAME_OFFSET = 30  # where a ZIP archive has the name of its first member
_END_RECORD = b"PK\x05\x06"
# How often the document may name one member, so that a small file cannot ask for much memory.
_MOST_USES = 8


class ArrayWriter:
    """Collects a file's arrays. Equal ones share a member."""

    def __init__(self) -> None:
        self.members: dict[str, NDArray[Any]] = {}
        self._names: dict[tuple[object, ...], str] = {}
        self._uses: Counter[str] = Counter()

    def add(self, array: NDArray[Any]) -> dict[str, str]:
        """Return what stands for the array in the document."""
        array = array.astype(array.dtype.newbyteorder("<"), order="C", copy=False)
        content = hashlib.sha256(array.reshape(-1).view(np.uint8).data).digest()
        key = (array.dtype.str, array.shape, content)
        if key not in self._names or self._uses[self._names[key]] == _MOST_USES:
            self._names[key] = f"arrays/{len(self.members)}.npy"
            self.members[self._names[key]] = array
        self._uses[self._names[key]] += 1
        return {"type": "array", "member": self._names[key]}


class Container(NamedTuple):
    format: int
    document: dict[str, Any]
    read_array: Callable[[str], NDArray[Any]]


def container_bytes(document: Mapping[str, Any], arrays: ArrayWriter) -> bytes:
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        text = json.dumps({"format": FORMAT, **document}, indent=1, allow_nan=False)
        archive.writestr(_member(_DOCUMENT), text)
        for name, array in arrays.members.items():
            with archive.open(_member(name), "w", force_zip64=array.nbytes > 2**30) as stream:
                np.lib.format.write_array(stream, array, allow_pickle=False)
        archive.comment = _TAG + bytes(_DIGEST_LENGTH)
    with buffer.getbuffer() as content:
        content[-_DIGEST_LENGTH:] = _digest(content[:-_DIGEST_LENGTH])
    return buffer.getvalue()


def _member(name: str) -> zipfile.ZipInfo:
    # With a fixed date and system, equal models give equal files.
    member = zipfile.ZipInfo(name, date_time=(1980, 1, 1, 0, 0, 0))
    member.create_system, member.external_attr = 3, 0o644 << 16
    return member


def _digest(body: memoryview) -> bytes:
    return hashlib.sha256(body).hexdigest().encode()


def read_container(
    path: str | os.PathLike[str],
) -> Container:
    """Open a file, unless it is cut short, altered or in a newer format."""
    with open(path, "rb") as file:
        start = file.read(_NAME_OFFSET + len(_DOCUMENT))
        if not start.startswith(ZIP_SIGNATURE[: len(start)]) and _DOCUMENT.encode() not in start:
            if start.startswith(b"\x80"):
                raise ValueError("it is a pickle, not a pytsvm model file")
            raise ValueError("it is not a pytsvm model file")
        content = start + file.read()
    try:
        archive = zipfile.ZipFile(io.BytesIO(content))
        document = json.loads(_read_stored(archive, _DOCUMENT))
        version = document["format"]
    except (*UNPACKING_ERRORS, ValueError, KeyError, TypeError, OverflowError) as error:
        raise ValueError(_what_is_wrong(content)) from error
    # Before the checksum, which a later format may compute in another way.
    if type(version) is int and version > FORMAT:
        raise ValueError(
            f"it is in format {version}, which is newer than the format {FORMAT} of this "
            "version. Upgrade pytsvm"
        )
    if content[-_DIGEST_LENGTH:] != _digest(memoryview(content)[:-_DIGEST_LENGTH]):
        raise ValueError(_what_is_wrong(content))
    if version not in range(1, FORMAT + 1):
        raise ValueError(f"it was altered: there is no format {version!r}")

    uses: Counter[str] = Counter()

    def read_array(name: str) -> NDArray[Any]:
        uses[name] += 1
        if uses[name] > _MOST_USES:
            raise ValueError(f"it names one array over {_MOST_USES} times")
        return parse_array(_read_stored(archive, name))

    if sum(member.file_size for member in archive.infolist()) > len(content):
        raise ValueError("it was altered: its members are larger than the file")
    return Container(version, document, read_array)


def _read_stored(archive: zipfile.ZipFile, name: str) -> bytes:
    member = archive.getinfo(name)
    if member.compress_type != zipfile.ZIP_STORED and member.file_size > 2**26:
        raise ValueError(f"{name} is compressed")
    return archive.read(name)


def _what_is_wrong(content: bytes) -> str:
    name = content[_NAME_OFFSET : _NAME_OFFSET + len(_DOCUMENT)]
    has_tag = content[:-_DIGEST_LENGTH].endswith(_TAG)
    if not has_tag and not _DOCUMENT.encode().startswith(name):
        return "it is not a pytsvm model file"
    # The last record of an archive takes 22 bytes, and states the length of the comment after it.
    end = content.rfind(_END_RECORD, -200)
    tail = content[end:] if end >= 0 else b""
    is_complete = len(tail) >= 22 + int.from_bytes(tail[20:22], "little")
    if has_tag or is_complete or _TAG in content[:-_DIGEST_LENGTH]:
        return "it was altered or damaged after it was saved: its checksum does not match"
    return f"it is cut short, after {len(content):,} bytes. Copy or save it again"
