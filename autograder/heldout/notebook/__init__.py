"""Reading a student's files into cells, and parsing the code cells into statements.

Start reading at `work.py`, which finds the file to grade. `documents.py` reads a file's cells,
`program.py` parses them, and `model.py` has the types that they return.
"""
