"""One zip that is both a Gradescope autograder and an Otter one.

`bundle` builds it. In it, `setup.sh` prepares the image and runs `selftest`, and `run_autograder`
runs `run`, which writes what `results` makes of the engine's result.
"""
