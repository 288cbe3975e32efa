"""Sphinx's settings. build.py gathers the pages that they apply to."""

import kelpy

project = "kelpy"
release = kelpy.__version__
extensions = ["myst_parser", "sphinx.ext.autodoc", "sphinx.ext.autosummary", "sphinx.ext.napoleon"]

myst_heading_anchors = 6  # GitHub's anchors, on every level of heading
smartquotes_action = "D"  # only dashes, since quoted values such as "dna" are there to be copied

default_role = "py:obj"  # a name in single backticks is a link if it is public, and otherwise code
autodoc_typehints = "none"  # the docstrings give the types in words
autodoc_preserve_defaults = True
autosummary_generate = False
napoleon_google_docstring = False
napoleon_custom_sections = [("Attributes", "params_style")]  # which keeps the underscore of `classes_`
napoleon_use_param = False
napoleon_use_rtype = False
toc_object_entries_show_parents = "hide"

html_theme = "furo"
html_title = f"kelpy {release}"
html_static_path = ["static"]
html_css_files = ["style.css"]
html_copy_source = False
html_show_copyright = False
