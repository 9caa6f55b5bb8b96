"""Running untrusted code: source text and calls go in, and outcomes come out.

    with Sandbox() as sandbox, open_runner(sandbox) as runner:
        with Process(runner, Program(["def double(x): return 2 * x"])) as process:
            [[outcome]] = process.call([Calls([Call("double", {"x": 4})])], seconds=1)

Start reading at `process.py`. The grader's side is `client`, `session` and `process`, which can be
imported on any system. The other side is a fresh interpreter that has never loaded an expected
value: `zygote` forks a `keeper` for each worker, and a keeper forks each confined `child`.
"""
