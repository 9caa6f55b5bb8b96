"""Finding the smallest change to a student's own code that makes a failed task right.

Start reading at `repairer.py`, then `search.py`, and see `lines.py` for how code is represented.
docs/explain.md describes the search. These terms are used throughout:

- A candidate is an edited version of the student's function, which may or may not be right.
- A donor is a right solution that a repair may borrow code from. An origin says whose code it is.
- A part is a node of a line's syntax tree. The size of code is its number of parts.
- A header is a line that opens a block, such as `if x:`.
- A penalty says how unlikely an edit is to be the repair. Low penalties are tried first.
- A price says how much of a diff there is to read. A repair's cost is its price plus surcharges.
- A fingerprint is a hash of a value. A rare value is one that is unlikely to come up by chance.
- Work measures the search's effort from counts alone, so that results don't depend on load.
"""
