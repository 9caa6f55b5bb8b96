"""Exporting grades: a platform's sheet, its zip of feedback, and the sheet of a whole term.

Start reading at `sheet_export.py`. `readiness.py` decides which totals are ready to export.
"""
