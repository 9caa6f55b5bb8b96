"""What can be learnt from a whole class. It informs people, and never changes a grade."""
