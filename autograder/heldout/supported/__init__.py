"""The modules, names and syntax that student code may use on every supported grader.

Start reading at `rules.py`. The package needs only the standard library and `messages.py`.
"""
