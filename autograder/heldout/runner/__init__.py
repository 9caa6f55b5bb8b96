"""Running untrusted code, which gets inputs and returns plain data.

The grader's side is `client` and `session`. The other side is a fresh interpreter that has never
loaded an expected value: `zygote` forks a keeper for each worker, and a keeper forks a confined
`child` for each task.
"""
