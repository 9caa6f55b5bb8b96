"""Plain values: their wire format, comparison and diffs.

Start reading at `case.py`, which judges what a call returned. `call.py` makes the call, `wire.py`
copies its result as plain data, and `compare.py` compares that with the expected value.

These modules are also shipped to students inside `kit.py`, so they use numpy and the standard
library only, import one another by name, and never repeat a top-level name.
"""
