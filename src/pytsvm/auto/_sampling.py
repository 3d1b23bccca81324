"""Counts and samples the rows of a Dask collection. No result depends on how it is chunked."""

import dataclasses
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pytsvm._support import (
    Chunk,
    Chunks,
    Floats,
    Indices,
    check_class_count,
    check_labels,
    encode_labels,
)
from pytsvm.auto._units import mixed_bits

# All but the last step is learnt from a sample of at most so many rows, and about so many values.
SAMPLE_ROWS = 100_000
_SAMPLE_VALUES = 1 << 23
_LEAST_SHARE_OF_SAMPLE = 0.15
# A rare class is sampled more densely, to give about this many rows, or all that it has.
_ROWS_OF_RARE_CLASS = 50


def sample_size(n_columns: int) -> int:
    size = _SAMPLE_VALUES / max(n_columns, 1)
    return int(np.clip(size, _LEAST_SHARE_OF_SAMPLE * SAMPLE_ROWS, SAMPLE_ROWS))


def is_small(chunks: Chunks) -> bool:
    """Return whether a sample would be so much of the rows that they are better loaded."""
    return chunks.n_rows <= 2 * sample_size(chunks.n_columns)


@dataclasses.dataclass(frozen=True)
class Census:
    """Each array has an entry for each class. A regressor's rows count as one class."""

    classes: NDArray[Any]
    sizes: Indices
    weighted_sizes: Indices  # the rows with a weight above 0
    totals: Floats  # of the weights
    firsts: Indices  # the position of the first row
    lowest: float  # of a regressor's targets that have weight

    @classmethod
    def of(cls, chunks: Chunks) -> "Census":
        counts = chunks.gather("Counting the rows", _count, chunks.has_classes)
        parts = [part for part in counts if part is not None]

        def joined(name: str) -> NDArray[Any]:
            return np.concatenate([getattr(part, name) for part in parts])

        classes, labels = encode_labels(check_labels(joined("classes")))
        if len(classes) > 1:
            check_class_count(classes)
        firsts = np.full(len(classes), chunks.n_rows)
        np.minimum.at(firsts, labels, joined("firsts"))
        return cls(
            classes,
            np.bincount(labels, joined("sizes")).astype(np.int64),
            np.bincount(labels, joined("weighted_sizes")).astype(np.int64),
            np.bincount(labels, joined("totals")).astype(np.float64),
            firsts,
            min(part.lowest for part in parts),
        )

    def labels_of(self, chunk: Chunk) -> Indices:
        """Return the position of each row's class."""
        if len(self.classes) == 1:
            return np.zeros(len(chunk), dtype=np.intp)
        present, labels = encode_labels(chunk.y)
        return np.searchsorted(self.classes, present)[labels]


def _count(has_classes: bool, chunk: Chunk) -> Census | None:
    if not len(chunk):
        return None
    classes, labels = encode_labels(chunk.y if has_classes else np.zeros(len(chunk), np.intp))
    if len(classes) > 1:
        check_class_count(classes)
    weights = np.ones(len(chunk)) if chunk.weights is None else chunk.weights
    return Census(
        classes,
        np.bincount(labels),
        np.bincount(labels[weights > 0], minlength=len(classes)),
        np.bincount(labels, weights).astype(np.float64),
        chunk.positions[np.unique(labels, return_index=True)[1]],
        0.0 if has_classes else float(chunk.y[weights > 0].min(initial=np.inf)),
    )


def draw_sample(chunks: Chunks, census: Census, seed: int) -> Chunk:
    """Return a sample of the rows with weight, in their order, which has each of their classes."""
    if not census.weighted_sizes.any():
        raise ValueError("All weights are zero: at least one row needs a weight above zero.")
    shares = np.maximum(
        sample_size(chunks.n_columns) / census.weighted_sizes.sum(),
        _ROWS_OF_RARE_CLASS / np.maximum(census.weighted_sizes, 1),
    )
    return Chunk.joined(chunks.gather("Sampling the rows", sampled, census, shares, seed))


def sampled(census: Census, shares: Floats, seed: int, chunk: Chunk) -> Chunk:
    """Keep each row that has weight with its class's chance, by a hash of its position."""
    offset = mixed_bits(np.array([seed + 1], dtype=np.uint64))
    hashes = mixed_bits(mixed_bits(chunk.positions.astype(np.uint64)) + offset)
    is_kept = (hashes >> np.uint64(11)) / 2**53 < shares[census.labels_of(chunk)]
    if chunk.weights is not None:
        is_kept &= chunk.weights > 0
    return chunk.at(is_kept)
