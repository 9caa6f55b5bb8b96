"""Reading and running submissions in the students' environment, which nbgrader may not be in."""

import pickle
import subprocess
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, redirect_stdout, suppress
from typing import Any

from heldout import environment
from heldout.errors import Unreadable, UserError
from heldout.grading.assignment import FrozenAssignment
from heldout.grading.reading import Reading
from heldout.grading.submission import read, run_work
from heldout.runner.client import Sandbox
from heldout.runner.session import open_runner

# Takes "layers", or "read" and a submission, or "run" and the work that was read.
Engine = Callable[..., Any]


@contextmanager
def open_engine(frozen: FrozenAssignment) -> Iterator[Engine]:
    """Yield an engine in this process if it fits, and otherwise in one that runs this module."""
    python = environment.other_python(frozen.folder)
    if not python:
        with Sandbox() as sandbox:
            yield lambda *request: _answer(frozen, sandbox, *request)
        return
    command, pipe = [str(python), "-I", "-m", __name__], subprocess.PIPE
    with subprocess.Popen(command, stdin=pipe, stdout=pipe, env=environment.variables()) as process:

        def ask(*request: object) -> Any:
            assert process.stdin and process.stdout
            try:
                pickle.dump((frozen.folder.in_language(frozen.language), request), process.stdin)
                process.stdin.flush()
                answer = pickle.load(process.stdout)  # written by heldout, never by a student
            except (BrokenPipeError, EOFError):
                raise UserError("the grading process stopped") from None
            if isinstance(answer, str):
                raise UserError(answer)
            return answer

        yield ask


def _answer(frozen: FrozenAssignment, sandbox: Sandbox, step: str, given: Any = None) -> Any:
    if step == "layers":
        return sandbox.layers
    if step == "run":
        with open_runner(sandbox) as runner:
            return run_work(frozen, runner, given)
    if isinstance(given, Unreadable):
        return Reading("unreadable", given.reason), None
    return read(frozen, given)


def _serve() -> None:
    """Answer requests until nbgrader hangs up. A refusal goes back as its message."""
    answers, frozen = sys.stdout.buffer, None
    # What an author's judge prints must not come between the answers.
    with Sandbox() as sandbox, redirect_stdout(sys.stderr), suppress(EOFError, KeyboardInterrupt):
        while True:
            folder, request = pickle.load(sys.stdin.buffer)
            try:
                frozen = frozen or FrozenAssignment(folder)
                answer = _answer(frozen, sandbox, *request)
            except UserError as error:
                answer = str(error)
            pickle.dump(answer, answers)
            answers.flush()


if __name__ == "__main__":
    _serve()
