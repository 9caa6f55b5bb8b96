"""Grading with an instructor's own test cells.

`scripts` makes each test ready to run, once for a class. `running` takes one student's notebooks
through them, and `failures` describes a failed assertion.
"""
