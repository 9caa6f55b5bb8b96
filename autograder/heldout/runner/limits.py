"""What one student's process may use. The same on every machine, so that grades are too."""

TASK_SECONDS = 10.0  # of CPU time, plus any time spent asleep
MEMORY_BYTES = 400 * 2**20  # beyond Python and numpy; fits Gradescope's default 768 MB
SCRATCH_BYTES = 32 * 2**20
SCRATCH_FILES = 500
OPEN_FILES = 32
THREADS = 32
REPLY_BYTES = 8_000_000  # all replies together

# The exit status of a process that has no memory left to say so with.
OUT_OF_MEMORY_STATUS = 86
