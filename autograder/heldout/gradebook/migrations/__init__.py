"""Migrations from the formats of earlier releases. Each is named after the format that it reads.

Start reading at `upgrade` in `gradebook_3.py`. `results_1.py` is for results with no gradebook.
"""
