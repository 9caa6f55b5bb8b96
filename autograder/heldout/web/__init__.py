"""The marking app. It reads and adds to the gradebook, and never runs a student's code.

Start reading at `visit.py`, which every page is built on. To add a page, write a module in pages/
that has a `routes` and a template, list it in app.py, and link to it. tests/web/test_routes.py then
finds it and tries it.
"""
