"""Running a student's notebook in one confined process, and an instructor's tests in another.

`pair` is the grader's interface. `student` and `tester` run in the two processes, and talk over a
`channel`. A value crosses it as one of the `copies`, or stays behind one of the `handles`.
"""
