"""Thin doors from other platforms to the one engine."""
