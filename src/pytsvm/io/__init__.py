"""Reading data files, and saving, loading and exporting models."""

from typing import TYPE_CHECKING

from pytsvm._lazy import load_on_use

if TYPE_CHECKING:
    from pytsvm.io._encoder import TableEncoder, as_cells
    from pytsvm.io.exports import FORMATS, export
    from pytsvm.io.models import (
        ScoreCalibration,
        file_content,
        is_model,
        load,
        load_predictor,
        save,
    )
    from pytsvm.io.tables import read_data
else:
    __getattr__, __dir__ = load_on_use(
        __name__,
        {
            "_encoder": ["TableEncoder", "as_cells"],
            "exports": ["FORMATS", "export"],
            "models": [
                "ScoreCalibration",
                "file_content",
                "is_model",
                "load",
                "load_predictor",
                "save",
            ],
            "tables": ["read_data"],
        },
    )

__all__ = ["TableEncoder", "export", "load", "load_predictor", "read_data", "save"]
