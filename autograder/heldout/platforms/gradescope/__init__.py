"""Building the autograder zip for Gradescope and Otter, and exchanging work with Gradescope.

Start reading at `bundle.py`, which builds the zip. In the zip, `setup.sh` prepares the image and
runs `selftest.py`. `run_autograder` runs `run.py`, which grades a submission and writes the
results.json that `results.py` lays out, with help from `lateness.py` and `repairs.py`.

`upload.py` sends collected work through `client.py`, and `scores.py` imports Gradescope's marks.
"""
