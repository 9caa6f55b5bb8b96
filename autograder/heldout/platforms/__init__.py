"""Adapters through which nbgrader, Gradescope, Otter and pytest grade with heldout's engine.

Start reading at `pytest_plugin.py`, the smallest, or at the platform that you need.
"""
