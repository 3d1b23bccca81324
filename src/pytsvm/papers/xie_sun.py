"""The bounds of Xie and Sun's "PAC-Bayes bounds for twin support vector machines", as printed.

**For twin models these values are not guarantees.** Theorems 3.1 and 3.2 split the input space into
four regions that depend on the sample and pay nothing for them, and there are distributions on
which they fall below the true error almost always. They are here to compare with the paper's
tables. For a bound that holds, use :class:`pytsvm.CertifiedClassifier`.
"""

from pytsvm.papers._printed import printed_bound, printed_prior_bound

__all__ = ["printed_bound", "printed_prior_bound"]
