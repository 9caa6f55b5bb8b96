"""What was handed in, what it did and what people decided, and the grades that follow."""
