"""Proven limits on a classifier's error. Import them from `pytsvm`."""

from pytsvm.certificates._certificate import Certificate
from pytsvm.certificates._certify import certify
from pytsvm.certificates._classifier import CertifiedClassifier
from pytsvm.certificates._kl import kl_inverse

__all__ = ["Certificate", "CertifiedClassifier", "certify", "kl_inverse"]
