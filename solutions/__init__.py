"""The reference solutions: one plain numpy module for each assignment. For staff only."""
