"""The limits on one student's process. They are the same on every machine, so grades are too.

Seconds are CPU time plus time spent asleep. docs/containment.md states the same figures.
"""

TASK_SECONDS = 10.0
STATEMENT_SECONDS = 5.0  # for each top-level statement
PATIENT_SECONDS = 30.0  # once top-level statements have used this much, the rest get less:
HURRIED_STATEMENT_SECONDS = 0.5
LOADING_SECONDS = 150.0  # past this, or past RESTARTS, the code can't be loaded at all
RESTARTS = 100
NOTEBOOK_SECONDS = 500.0  # for all the cells and tests of a notebook that has test cells
PATIENT_HANGS = 4  # once this many of those have run out of time, the rest get a tenth of it
STAND_IN_CALLS = 20_000  # that one top-level statement sends to the reference

MEMORY_BYTES = 400 * 2**20  # beyond Python and numpy; fits Gradescope's default 768 MB
RESERVED_BYTES = 64 * 2**20  # of those, kept from top-level statements for the functions
SCRATCH_BYTES = 32 * 2**20
SCRATCH_FILES = 500
SCRATCH_DEPTH = 20
OPEN_FILES = 32
THREADS = 32
REPLY_BYTES = 8_000_000  # all replies of one task together

# A child holds itself to the limits on files and threads, exactly. It is also watched from
# outside, in case it evades them, and killed at this many times the limit.
WATCHED_MARGIN = 3
