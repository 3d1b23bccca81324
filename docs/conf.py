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


def as_plain_text(app, env, node, text):
    """Inherited docstrings point into scikit-learn's manual, which the build does not fetch."""
    if node["reftype"] in ("ref", "term") and node["refdoc"].startswith("reference/generated/"):
        return text


def setup(app):
    app.connect("missing-reference", as_plain_text)
