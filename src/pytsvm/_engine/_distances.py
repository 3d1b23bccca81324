"""RBF kernel matrices for several gammas from one matrix of distances."""

import numpy as np

from pytsvm._engine._kernel import Kernel
from pytsvm._support import MEGABYTE, Floats, Matrix, cached_attribute, row_chunks, squared_norms

# On shorter rows the core computes a kernel value faster than NumPy takes its exponential.
_SHORTEST_ROW = 256


class SharedDistances:
    def __init__(self, X: Matrix, n_threads: int) -> None:
        self._X = X
        self._n_threads = n_threads

    @staticmethod
    def pay_off(X: Matrix, n_gammas: int, megabytes: float) -> bool:
        """Return whether sharing is faster, and two matrices fit in half of the budget."""
        return (
            n_gammas >= 3
            and isinstance(X, np.ndarray)
            and X.shape[1] >= _SHORTEST_ROW
            and 2 * 8 * len(X) ** 2 <= megabytes * MEGABYTE / 2
        )

    def gram(self, gamma: float) -> Floats:
        distances = self._squared_distances
        gram = np.empty_like(distances)
        with np.errstate(over="ignore", under="ignore"):
            # Pieces that stay in the processor's cache.
            for chunk in row_chunks(len(gram), 32 * len(gram)):
                np.exp(np.multiply(distances[chunk], -gamma, out=gram[chunk]), out=gram[chunk])
        return gram

    @cached_attribute
    def _squared_distances(self) -> Floats:
        # Centring keeps ‖x‖² + ‖z‖² − 2x·z from cancelling.
        centred = self._X - self._X.mean(axis=0)
        distances = Kernel("linear").matrix(centred, centred, self._n_threads)
        norms = squared_norms(centred)
        for chunk in row_chunks(len(norms), 32 * len(norms)):
            block = distances[chunk]
            np.maximum(norms[chunk, None] + norms - 2 * block, 0.0, out=block)
        np.fill_diagonal(distances, 0.0)
        return distances
