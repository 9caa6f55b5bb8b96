"""Whose files are whose: class folders and downloads. Learning platforms' are in `lms`."""
