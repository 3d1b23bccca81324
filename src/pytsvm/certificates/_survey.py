"""The digest of all the rows of a Dask collection, and how often they repeat.

A random sample would hide copies, since it seldom holds two rows of one kind. So they are sampled
by a hash of their content, which keeps all of a kind or none.
"""

import hashlib
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pytsvm._support import Chunk, Chunks, Indices, Rows, lazily
from pytsvm.auto import Census
from pytsvm.certificates.guards import MOST_ROWS, Repeats
from pytsvm.population import row_digests, short_hashes

# The digest is that of the digests of blocks of so many rows, whatever the chunks are.
_BLOCK_ROWS = 1 << 18
_EXACT_BYTES = 16  # of a row's digest
_RECORD = np.dtype([("row", np.uint8, _EXACT_BYTES), ("target", "<f8")])
_TALLY = np.dtype([("part", "f8"), ("key", "u8"), ("position", "i8"), ("count", "i8")])
_MERGED_AT_ONCE = 8


def survey(chunks: Chunks, census: Census) -> tuple[str, list[Repeats]]:
    """Return the SHA-256 of the rows and their targets, and how often each class's rows repeat."""
    import dask.array as da

    records = chunks.tasks(_records, census, chunks.has_classes)
    starts = np.cumsum([0, *chunks.sizes[:-1]]).tolist()
    arrays = [
        da.from_delayed(lazily(_as_bytes, own), (size * _RECORD.itemsize,), np.uint8)
        for own, size in zip(records, chunks.sizes, strict=True)
    ]
    blocks = da.concatenate(arrays).rechunk(_BLOCK_ROWS * _RECORD.itemsize)
    digests = [lazily(_sha256, block) for block in blocks.to_delayed(optimize_graph=False)]
    tallies = [
        lazily(_tally, own, start, chunks.has_classes)
        for own, start in zip(records, starts, strict=True)
    ]
    while len(tallies) > 1:
        groups = range(0, len(tallies), _MERGED_AT_ONCE)
        tallies = [lazily(_merged, *tallies[at : at + _MERGED_AT_ONCE]) for at in groups]
    tally, *of_blocks = chunks.compute("Taking the digest", [*tallies, *digests])

    repeats = []
    for at, size in enumerate(census.sizes.tolist()):
        own = tally[tally["part"] == census.firsts[at]]
        label = census.classes[at : at + 1].tolist()[0] if chunks.has_classes else None
        n_repeats = size * (1 - len(own) / own["count"].sum())
        repeats.append(Repeats(label, own["position"], own["count"], size, n_repeats))
    return hashlib.sha256(b"".join(of_blocks)).hexdigest(), repeats


def checksum(X: Rows) -> bytes:
    return _sha256(row_digests(X)) if X.shape[0] else b""


def _records(census: Census, has_classes: bool, chunk: Chunk) -> NDArray[np.void]:
    """A label stands as the first row that has it, which no renaming of the labels changes."""
    records = np.empty(len(chunk), _RECORD)
    records["row"] = row_digests(chunk.X)[:, :_EXACT_BYTES]
    records["target"] = census.firsts[census.labels_of(chunk)] if has_classes else chunk.y + 0.0
    return records


def _as_bytes(records: NDArray[np.void]) -> NDArray[np.uint8]:
    return records.view(np.uint8)


def _sha256(block: NDArray[Any]) -> bytes:
    return hashlib.sha256(np.ascontiguousarray(block).data).digest()


def _tally(records: NDArray[np.void], start: int, has_classes: bool) -> NDArray[np.void]:
    tally = np.empty(len(records), _TALLY)
    tally["part"] = records["target"] if has_classes else 0
    tally["key"] = short_hashes(records["row"]) + records["target"].copy().view("<u8")
    tally["position"], tally["count"] = np.arange(start, start + len(records)), 1
    return _merged(tally)


def _merged(*tallies: NDArray[np.void]) -> NDArray[np.void]:
    """Keep each class's distinct rows with the least keys. Their counts stay exact."""
    tally = np.concatenate(tallies)
    tally = tally[np.lexsort((tally["key"], tally["part"]))]
    is_new = (tally["key"][1:] != tally["key"][:-1]) | (tally["part"][1:] != tally["part"][:-1])
    firsts: Indices = np.flatnonzero(np.r_[True, is_new])
    distinct = tally[firsts]
    distinct["count"] = np.add.reduceat(tally["count"], firsts)
    ranks = np.arange(len(distinct)) - np.searchsorted(distinct["part"], distinct["part"])
    return distinct[ranks < MOST_ROWS]
