"""Reading data files, and saving, loading and exporting models."""

from typing import TYPE_CHECKING

from pytsvm._lazy import load_on_use

if TYPE_CHECKING:
    from pytsvm.io._encoder import TableEncoder
    from pytsvm.io.exports import FORMATS, export
    from pytsvm.io.models import (
        ScoreCalibration,
        load,
        load_predictor,
        save,
    )
    from pytsvm.io.tables import (
        Dataset,
        ReadOptions,
        Schema,
        match_labels,
        read_data,
        read_lazily,
        read_new_batches,
        read_new_rows,
        read_training_rows,
    )
else:
    __getattr__, __dir__ = load_on_use(
        __name__,
        {
            "_encoder": ["TableEncoder"],
            "exports": ["FORMATS", "export"],
            "models": [
                "ScoreCalibration",
                "load",
                "load_predictor",
                "save",
            ],
            "tables": [
                "Dataset",
                "ReadOptions",
                "Schema",
                "match_labels",
                "read_data",
                "read_lazily",
                "read_new_batches",
                "read_new_rows",
                "read_training_rows",
            ],
        },
    )

__all__ = [
    "Dataset",
    "ReadOptions",
    "Schema",
    "TableEncoder",
    "export",
    "load",
    "load_predictor",
    "match_labels",
    "read_data",
    "read_lazily",
    "read_new_batches",
    "read_new_rows",
    "read_training_rows",
    "save",
]
