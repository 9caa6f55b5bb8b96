"""Reading a submission and running its code on the cases. The gradebook works out the points.

Start reading at `submission.py`, and then `tasks.py`, which grades one student's code. `trials.py`
chooses the processes, `diagnosis.py` and `reasons.py` explain failures, and `pool.py` spreads a
class over the cores.
"""
