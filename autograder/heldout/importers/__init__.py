"""Whose files are whose: class folders, platforms' downloads and rosters."""
