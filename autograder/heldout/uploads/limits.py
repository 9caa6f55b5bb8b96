"""The limits on submissions, classes and rosters. docs/submissions.md has the same figures."""

MB = 1024 * 1024

FILE_BYTES = 64 * MB
SUBMISSION_BYTES = 256 * MB
SUBMISSION_FILES = 2_000
FOLDER_DEPTH = 20
ARCHIVE_DEPTH = 3
JSON_CONTAINERS = 2_000_000
RIVALS = 20  # files that could each be the one to grade

CELLS = 5_000
CODE_CHARS = 500_000
STATEMENT_CHARS = 100_000
# Each operator can add a level to the syntax tree, and Python 3.10 crashes on a very deep one.
STATEMENT_OPERATORS = 20_000
STATEMENTS = 10_000
SYNTAX_PROBLEMS = 100

CLASS_BYTES = 8 * 1024 * MB
CLASS_FILES = 100_000
ROSTER_BYTES = 16 * MB
ROSTER_CELLS = 5_000_000
