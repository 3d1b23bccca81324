"""Proven limits on a classifier's error. The public names are exported by `pytsvm` itself."""
