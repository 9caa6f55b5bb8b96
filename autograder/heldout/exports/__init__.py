"""Grades on their way out: a platform's sheet, its feedback archive, and the term's sheet."""
