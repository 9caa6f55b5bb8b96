"""A student's files to cells, and cells to statements and written answers."""
