"""The papers that pytsvm implements, as they are printed, and the code that reruns them."""

from pytsvm.papers import xie_sun

__all__ = ["xie_sun"]
