"""Who is in the class, and which student a file, a row of a sheet or a typed name stands for.

Start reading at `matching.py`, which holds the one rule that everything else uses.
"""
