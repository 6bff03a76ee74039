import skaspf

project, release = "skaspf", skaspf.__version__
extensions = ["myst_parser", "sphinx.ext.autodoc", "sphinx.ext.napoleon"]
html_theme = "furo"
exclude_patterns = ["_build"]
myst_heading_anchors = 3
autodoc_typehints = "none"
autodoc_member_order = "bysource"
napoleon_use_ivar = True


def setup(app):
    """Leave out the methods that scikit-learn supplies, which its own docs describe."""

    def is_scikit_learns(app, what, name, member, skip, options):
        return (getattr(member, "__module__", None) or "").startswith("sklearn.") or None

    app.connect("autodoc-skip-member", is_scikit_learns)
