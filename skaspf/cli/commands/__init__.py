"""One module a command: ``NAME.py`` holds the function ``NAME``, whose docstring is its help.

All of them are imported for ``skaspf --help``, so they import NumPy and everything heavier inside their functions.
"""
