"""Plain values: their wire format, comparison and diffs.

These modules are also shipped to students inside `kit.py`, so they use numpy and the standard
library only, import one another by name, and never repeat a top-level name.
"""
