"""Fast SVMs and twin SVMs that come with a proven bound on their error."""

from typing import TYPE_CHECKING

from pytsvm._lazy import load_on_use

if TYPE_CHECKING:
    from pytsvm._include import get_include
    from pytsvm._predictor import Predictor
    from pytsvm.auto import AutoSVC, AutoSVR, ColumnWarper
    from pytsvm.cells import LocalSVC, LocalSVR
    from pytsvm.certificates import (
        Bound,
        Certificate,
        CertifiedClassifier,
        CertifiedDetector,
        CertifiedRegressor,
        Check,
        certify,
        certify_predictions,
        check,
        kl_inverse,
        rows_needed,
        verify,
    )
    from pytsvm.estimators import (
        GEPSVC,
        SVC,
        SVR,
        LeastSquaresTwinSVC,
        NonSymmetricSVC,
        NuSVC,
        NuSVR,
        OneClassSVM,
        QPResult,
        TwinSVC,
        TwinSVR,
        solve_qp,
    )
    from pytsvm.io import export, load, load_predictor, read_data, save
    from pytsvm.search import WarmGridSearchCV
else:
    __getattr__, __dir__ = load_on_use(
        __name__,
        {
            "_include": ["get_include"],
            "cells": ["LocalSVC", "LocalSVR"],
            "_predictor": ["Predictor"],
            "auto": ["AutoSVC", "AutoSVR", "ColumnWarper"],
            "certificates": [
                "Bound",
                "Certificate",
                "CertifiedClassifier",
                "CertifiedDetector",
                "CertifiedRegressor",
                "Check",
                "certify",
                "certify_predictions",
                "check",
                "kl_inverse",
                "rows_needed",
                "verify",
            ],
            "estimators": [
                "GEPSVC",
                "SVC",
                "SVR",
                "LeastSquaresTwinSVC",
                "NonSymmetricSVC",
                "NuSVC",
                "NuSVR",
                "OneClassSVM",
                "QPResult",
                "TwinSVC",
                "TwinSVR",
                "solve_qp",
            ],
            "io": ["export", "load", "load_predictor", "read_data", "save"],
            "search": ["WarmGridSearchCV"],
        },
    )

__version__ = "0.1.0"

__all__ = [
    "GEPSVC",
    "SVC",
    "SVR",
    "AutoSVC",
    "AutoSVR",
    "Bound",
    "Certificate",
    "CertifiedClassifier",
    "CertifiedDetector",
    "CertifiedRegressor",
    "Check",
    "ColumnWarper",
    "LeastSquaresTwinSVC",
    "LocalSVC",
    "LocalSVR",
    "NonSymmetricSVC",
    "NuSVC",
    "NuSVR",
    "OneClassSVM",
    "Predictor",
    "QPResult",
    "TwinSVC",
    "TwinSVR",
    "WarmGridSearchCV",
    "certify",
    "certify_predictions",
    "check",
    "export",
    "get_include",
    "kl_inverse",
    "load",
    "load_predictor",
    "read_data",
    "rows_needed",
    "save",
    "solve_qp",
    "verify",
]
