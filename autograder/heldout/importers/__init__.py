"""Splitting a class's folder or download into attempts, each with whose it is said to be.

Start reading at `finding.py`. The importers for learning platforms are in the `lms` package.
"""
