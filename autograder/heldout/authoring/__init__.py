"""Turning what an author writes into frozen tables, starters and solved notebooks.

Start reading at `scaffold.py`, which takes a new assignment from its sources to its tables and
starter. `audit/` checks the hidden cases, and `translation/` checks translations.
"""
