"""The gradebook stores a term's submissions, runs and decisions, and works out the grades.

Start reading at `changes.py`, through which decisions are written, and then `term.py`, through
which they are read. `totals.py` works out one student's grade.
"""
