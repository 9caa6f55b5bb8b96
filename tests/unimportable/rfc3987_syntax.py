"""Hides a package that Jupyter's server brings, and that jsonschema imports if it can.

It checks a format that no notebook has, and takes two seconds in each process that loads nbformat.
"""

raise ImportError("hidden while the tests run")
