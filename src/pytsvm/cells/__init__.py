"""Local models on the cells of a k-means partition, for more rows than one kernel model takes."""

from pytsvm.cells._centres import SAMPLED_PER_CELL, find_centres
from pytsvm.cells._cluster import fit_on_workers
from pytsvm.cells._fitting import fit_cell
from pytsvm.cells._local import LocalEstimator, LocalSVC, LocalSVR
from pytsvm.cells._partition import Partition, serving_cells

__all__ = [
    "LocalEstimator",
    "LocalSVC",
    "LocalSVR",
    "Partition",
    "find_centres",
    "fit_cell",
    "serving_cells",
]
