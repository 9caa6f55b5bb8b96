"""One zip that is both a Gradescope autograder and an Otter one, and the ways there and back.

`bundle` builds it. In it, `setup.sh` prepares the image and runs `selftest`, and `run_autograder`
runs `run`, which writes what `results` makes of the engine's result, with its `lateness` and its
`repairs`.

`upload` sends collected work through `client`, and `scores` takes in the marks given there.
"""
