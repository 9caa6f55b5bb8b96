"""What student code may use on every supported grader. It needs only the standard library."""
