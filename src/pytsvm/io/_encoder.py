"""The encoder's public home. Models use it too, so its code lies in a lower layer."""

from pytsvm._encoding import TableEncoder

__all__ = ["TableEncoder"]
