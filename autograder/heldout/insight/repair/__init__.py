"""Finding the smallest change to a student's own code that makes a failed task right.

Start at `repairer.py`. docs/explain.md says how the search goes.
"""
