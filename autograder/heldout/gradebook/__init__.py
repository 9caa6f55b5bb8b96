"""What was handed in, what it did and what people decided, and the grades that follow.

Start reading at `changes.py`, through which everything is written, and then `term.py`, through
which everything is read. `totals.py` works out one student's grade.
"""
