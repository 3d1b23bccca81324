"""Proven limits on a model's error. The main names are also in `pytsvm`."""

from pytsvm.certificates._bounds import Bound
from pytsvm.certificates._candidates import AutoGrid, auto_candidates
from pytsvm.certificates._certificate import Certificate, Forecast, best_of
from pytsvm.certificates._certified import CertifiedEstimator
from pytsvm.certificates._certify import certify
from pytsvm.certificates._check import Check, Statement, check
from pytsvm.certificates._classifier import CertifiedClassifier
from pytsvm.certificates._criteria import is_balanced, tuning_scorer
from pytsvm.certificates._curve import bound_against_u
from pytsvm.certificates._detector import CertifiedDetector
from pytsvm.certificates._figures import confidence, number_up, percent_up
from pytsvm.certificates._limits import kl_inverse, rows_needed
from pytsvm.certificates._models import (
    bare_model,
    features_of,
    is_kernel_model,
    is_twin,
    kernel_machine,
)
from pytsvm.certificates._planning import why_not
from pytsvm.certificates._predictions import certify_predictions
from pytsvm.certificates._regressor import CertifiedRegressor
from pytsvm.certificates._rows import check_labelled, take
from pytsvm.certificates._scores import ThresholdClassifier, leads
from pytsvm.certificates._targets import set_fitted_parts, with_scaled_target
from pytsvm.certificates._training import tune_parameters
from pytsvm.certificates._tuning import stratified_folds
from pytsvm.certificates._verify import Verification, verify
from pytsvm.certificates.goals import Interval
from pytsvm.certificates.methods import (
    METHODS,
    Disagreement,
    HoldOut,
    HoldOutEvidence,
    PacBayes,
    PickToLearn,
    PriorPacBayes,
)

METHOD_NAMES = tuple(METHODS)

__all__ = [
    "METHOD_NAMES",
    "AutoGrid",
    "Bound",
    "Certificate",
    "CertifiedClassifier",
    "CertifiedDetector",
    "CertifiedRegressor",
    "Check",
    "ThresholdClassifier",
    "best_of",
    "certify",
    "certify_predictions",
    "check",
    "kl_inverse",
    "rows_needed",
    "tune_parameters",
    "verify",
    "why_not",
]
