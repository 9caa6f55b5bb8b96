"""Running an nbgrader course whose stock commands grade through heldout's engine.

Start reading at `config.py`, which installs the replacements for nbgrader's commands, and then at
`autograde.py`. `sync.py` keeps nbgrader's database in step with heldout's gradebook, and
`course.py` sets up a course.
"""
