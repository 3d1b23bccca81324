import pytsvm

project = "pytsvm"
release = pytsvm.__version__
copyright = "the pytsvm developers"

extensions = ["myst_parser", "numpydoc", "sphinx.ext.autodoc", "sphinx.ext.autosummary"]
exclude_patterns = ["_build"]
html_theme = "furo"

myst_enable_extensions = ["dollarmath"]
myst_heading_anchors = 4

default_role = "literal"
templates_path = ["_templates"]
autodoc_typehints = "none"
numpydoc_show_class_members = False
