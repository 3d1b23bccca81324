"""The model file. Opening its predictor needs no scikit-learn, so each part loads on use."""

from typing import TYPE_CHECKING

from pytsvm._lazy import load_on_use

if TYPE_CHECKING:
    from pytsvm.io.models._calibration import ScoreCalibration
    from pytsvm.io.models._estimators import is_model
    from pytsvm.io.models._libsvm import SVM_TYPES
    from pytsvm.io.models._libsvm_order import KERNEL_TYPES, PairwiseLayout
    from pytsvm.io.models._loading import load, load_predictor
    from pytsvm.io.models._saving import file_content, provenance, save
else:
    __getattr__, __dir__ = load_on_use(
        __name__,
        {
            "_calibration": ["ScoreCalibration"],
            "_estimators": ["is_model"],
            "_libsvm": ["SVM_TYPES"],
            "_libsvm_order": ["KERNEL_TYPES", "PairwiseLayout"],
            "_loading": ["load", "load_predictor"],
            "_saving": ["file_content", "provenance", "save"],
        },
    )

__all__: list[str] = []  # the public names are in pytsvm.io
