"""Reading the folders and archives that students hand in, within limits on their size.

Start reading at `submission.py`, which walks through the files of one submission.
"""
