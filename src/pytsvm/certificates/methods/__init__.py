"""The ways to prove a bound, one file each, and the one registry of them."""

from pytsvm.certificates.methods._automatic import Automatic
from pytsvm.certificates.methods._base import CertifiedFit, Method
from pytsvm.certificates.methods._disagreement import Disagreement, DisagreementEvidence
from pytsvm.certificates.methods._hold_out import HoldOut
from pytsvm.certificates.methods._hold_out_evidence import HoldOutEvidence
from pytsvm.certificates.methods._pac_bayes import (
    PacBayes,
    PacBayesEvidence,
    PriorPacBayes,
    best_posteriors,
    moved_posterior,
)
from pytsvm.certificates.methods._pick_to_learn import PickToLearn
from pytsvm.certificates.methods._selection import SelectionByBound
from pytsvm.certificates.methods._support_count import SupportCount
from pytsvm.certificates.methods._tables import divided
from pytsvm.certificates.methods._tube_count import BoundaryCount, TubeCount

__all__: list[str] = []

METHODS: dict[str, Method] = {
    kind.name: kind()
    for kind in (PacBayes, PriorPacBayes, SupportCount, PickToLearn, HoldOut, Disagreement)
}
REGRESSION_METHODS: dict[str, Method] = {kind.name: kind() for kind in (HoldOut, TubeCount)}
NOVELTY_METHODS: dict[str, Method] = {kind.name: kind() for kind in (HoldOut, BoundaryCount)}
