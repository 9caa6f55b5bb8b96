"""Thin adapters from other platforms to the one engine."""
