"""From a path to its bytes, unpacked, and from bytes to lines. Neither is ever held whole."""

import bz2
import codecs
import contextlib
import gzip
import io
import itertools
import lzma
import os
import sys
import tempfile
import zipfile
import zlib
from collections.abc import Iterable, Iterator
from typing import IO, Any

from pytsvm.io.tables._fields import Line
from pytsvm.io.tables._reading import Reading, check_limit

_PACKINGS: dict[bytes, Any] = {b"\x1f\x8b": gzip.open, b"\xfd7zXZ\x00": lzma.open}
_PACKINGS |= {b"BZh%d1AY&SY" % level: bz2.open for level in range(1, 10)}
_ENCODINGS = ["utf-8", "utf-8-sig", "cp1252"]
_ENCODINGS += [f"utf-{bits}{order}" for bits in (16, 32) for order in ("", "-le", "-be")]
_ENCODINGS += ["ascii"]
_BLOCK = 2**16
ZIP_SIGNATURE = b"PK\x03\x04"
UNPACKING_ERRORS = (OSError, EOFError, RuntimeError, zlib.error, lzma.LZMAError, zipfile.BadZipFile)


@contextlib.contextmanager
def opened(path: str | os.PathLike[str]) -> Iterator[IO[bytes]]:
    """Yield a file, or standard input for "-", that can be read again, with any packing undone."""
    with contextlib.ExitStack() as stack:
        stream: Any = sys.stdin.buffer if path == "-" else stack.enter_context(open(path, "rb"))
        if path == "-" or not os.path.isfile(path):
            pipe, stream = stream, stack.enter_context(tempfile.TemporaryFile())
            stream.writelines(read_blocks(pipe))
        check_limit("bytes", stream.seek(0, os.SEEK_END))
        stream.seek(0)
        unpack = next((f for mark, f in _PACKINGS.items() if stream.peek().startswith(mark)), None)
        try:
            yield stack.enter_context(unpack(stream)) if unpack else stream
        except UNPACKING_ERRORS as error:
            raise ValueError(f"it is cut short or damaged ({error})") from error


def read_blocks(stream: IO[bytes], size: int = _BLOCK) -> Iterator[bytes]:
    for count, block in enumerate(iter(lambda: stream.read(size), b"")):
        check_limit("bytes", count * size + len(block))
        yield block


class Text:
    """The lines of a stream, which is first measured against the limits."""

    def __init__(self, stream: IO[bytes], reading: Reading) -> None:
        self._stream = stream
        self.skipped = set(reading.options.skip_lines)
        self.n_lines = 1
        sample, unbroken = b"", 0
        stream.seek(0)
        for block in read_blocks(stream):
            n_ends = block.count(b"\n") or block.count(b"\r")
            self.n_lines += n_ends
            unbroken = 0 if n_ends else unbroken + len(block)
            check_limit("lines", self.n_lines - 1)
            check_limit("bytes in a line", unbroken)
            if not sample or (len(sample) <= 2 * _BLOCK and not block.isascii()):
                sample += block
        self.n_bytes = stream.tell()
        if absent := [n for n in self.skipped if n not in range(1, self.n_lines + 1)]:
            raise ValueError(f"--skip-lines {absent[0]} is not one of its {self.n_lines:,} lines")
        self.encoding = reading.options.encoding or _encoding_of(sample, reading)
        try:
            "".encode(self.encoding)
        except LookupError:
            raise ValueError(f"--encoding {self.encoding} is not one that Python knows") from None

    def blocks(self, start: int = 1, size: int = _BLOCK) -> Iterator[Line]:
        """Yield runs of whole lines from line `start` on, with "\\n" for every kind of line end."""
        decoder = io.IncrementalNewlineDecoder(codecs.getincrementaldecoder(self.encoding)(), True)
        number, rest = 1, ""
        self._stream.seek(0)
        for block in itertools.chain(read_blocks(self._stream, size), [b""]):
            try:
                text = rest + decoder.decode(block, not block).replace("\ufeff", "")
            except UnicodeError as error:
                number += block.count(b"\n", 0, getattr(error, "start", 0))
                raise ValueError(
                    f"line {number} is not text in {self.encoding}. If the file is text, name its "
                    "encoding with --encoding, such as cp1252, cp1251, gbk or shift_jis"
                ) from error
            if not block and text.strip("\x00\x1a"):  # DOS ends a text file with Ctrl-Z
                text = text.removesuffix("\x1a").removesuffix("\n") + "\n"
            text, end, rest = text.replace("\x00", "").rpartition("\n")
            first, number = number, number + text.count("\n") + len(end)
            if max(first, start) < number:
                yield max(first, start), text.split("\n", max(start - first, 0))[-1]

    def lines(self, blocks: Iterable[Line] | None = None, empty: bool = False) -> Iterator[Line]:
        """Yield the lines of the blocks or the file that are not skipped, nor by default empty."""
        for first, text in self.blocks() if blocks is None else blocks:
            if not empty and not text.strip("\n "):
                continue
            for number, line in enumerate(text.split("\n"), first):
                if (empty or line.strip(" ")) and number not in self.skipped:
                    yield number, line


def _encoding_of(sample: bytes, reading: Reading) -> str:
    import chardet

    found = chardet.detect(sample, include_encodings=_ENCODINGS, compat_names=False)["encoding"]
    if found != "cp1252":
        return found or "utf-8"
    # Text that is not Unicode does not show its code page, but a model knows its training file's.
    encoding = reading.source.get("encoding") or found
    reading.remark(f"Read as {encoding} (--encoding sets another)")
    return encoding
