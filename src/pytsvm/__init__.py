"""Fast SVMs and twin SVMs that come with a proven bound on their error."""

__version__ = "0.1.0"
