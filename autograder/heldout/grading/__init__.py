"""One submission to one result, and a class in parallel."""
