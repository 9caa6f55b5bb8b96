"""Showing results to people: terminal text, `grades.csv`, the report and feedback pages.

Start reading at `folder.py`, which writes a results folder from the gradebook. `location.py` finds
and opens such a folder, `page.py` loads the templates, and `render.py` renders notebooks.
"""
