"""What can be learnt from a whole class. It informs people, and never changes a grade.

Start reading at `entries.py` for similar work, and at `class_repairs.py` for repairs.
"""
