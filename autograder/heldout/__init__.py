"""An assignment kit in which one trusted process scores and student code only computes."""

__version__ = "0.4.0"
