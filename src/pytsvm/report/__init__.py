"""A certificate or a check, set out for people: as text, or as a page to sign."""

from pytsvm.report._comparison import Comparison
from pytsvm.report._inputs import importances
from pytsvm.report._page import write_report
from pytsvm.report._text import summary

__all__ = ["Comparison", "importances", "summary", "write_report"]
