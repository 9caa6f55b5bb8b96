"""Running a student's function in their own kernel, without hanging it or flooding the page."""

import builtins
import contextlib
import ctypes
import io
import linecache
import signal
import sys
import threading
import time
import traceback
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from types import FrameType
from typing import Any, NoReturn, TypeVar

from heldout.kit.display import Block, card, ipython_shell, listing, stop
from heldout.kit.imports import student_module_path
from heldout.kit.language import translated
from heldout.messages import plural, say
from heldout.values.call import NO_INPUT

Result = TypeVar("Result")

MAX_PRINTED_LINES = 6
MAX_PRINTED_WIDTH = 200
_MAX_PLACES = 3
_TICK_SECONDS = 0.05

# Jupyter may redraw a slider in a thread of its own while a cell runs. Whatever swaps the output
# streams or matplotlib's style holds this lock, or two threads could restore them out of order.
ONE_AT_A_TIME = threading.RLock()


class OutOfTime(BaseException):
    """The error that interrupts a student's code when its time is up.

    It is not an Exception, so that a student's `except Exception` lets it through.
    """

    # The call stack at half time. The innermost of these calls still running holds the loop.
    half_time_frames: Sequence[FrameType] = ()


class _StillOutOfTime(OutOfTime):
    """The error for code that caught OutOfTime: it is raised again inside the `except` clause."""

    def __init__(self) -> None:
        for frame in _timed_frames(sys._getframe(1)):
            frame.f_trace = _raise_at_next_line
        sys.settrace(lambda *_: None)


def _raise_at_next_line(frame: FrameType, event: str, argument: Any) -> Any:
    """Raise OutOfTime when the frame reaches its next line. This is a trace function."""
    if event == "line":
        raise OutOfTime
    return _raise_at_next_line


def _timed(work: Callable[[], Result]) -> Result:
    """Call `work`. This frame marks the stack: only code under it is ever interrupted."""
    return work()


def _timed_frames(frame: FrameType | None) -> list[FrameType]:
    """Return the frames from `frame` out to `_timed`, or none if it is not under `_timed`."""
    frames = []
    while frame and frame.f_code is not _timed.__code__:
        frames.append(frame)
        frame = frame.f_back
    return frames if frame else []


class TimeLimit:
    """An allowance of seconds that all calls of `run` share."""

    def __init__(self, seconds: float) -> None:
        self.seconds = seconds
        self.renew()

    def renew(self) -> None:
        """Restore the whole allowance."""
        self._used, self._last_tick, self._raised = 0.0, time.monotonic(), False
        self._at_half_time: list[FrameType] = []

    def run(self, work: Callable[[], Result]) -> Result:
        """Return `work()`, or raise OutOfTime from inside it once the allowance is spent."""
        main = threading.current_thread() is threading.main_thread()
        timer = (
            self._tick_by_signal if main and hasattr(signal, "setitimer") else self._tick_by_thread
        )
        tracer, self._last_tick = sys.gettrace(), time.monotonic()
        try:
            with timer():
                return _timed(work)
        except OutOfTime as error:
            error.half_time_frames = self._at_half_time
            raise
        finally:
            if self._raised:
                sys.settrace(tracer)

    def _tick(self, frame: FrameType | None) -> type[OutOfTime] | None:
        """Count the time since the last tick, and return the error to raise in `frame`, if any."""
        now = time.monotonic()
        elapsed, self._last_tick = now - self._last_tick, now
        frames = _timed_frames(frame)
        modules = {str(frame.f_globals.get("__name__")) for frame in frames}
        # A first import can be slow and must not be left half done. A debugger waits for a person.
        if not modules or modules & {"importlib._bootstrap", "bdb"}:
            return None
        self._used += elapsed
        if self._used >= self.seconds / 2 and not self._at_half_time:
            self._at_half_time = frames
        if self._used < self.seconds:
            return None
        again, self._raised = self._raised, True
        return _StillOutOfTime if again else OutOfTime

    @contextlib.contextmanager
    def _tick_by_signal(self) -> Iterator[None]:
        """Tick on SIGALRM. A signal also interrupts a sleep, or arithmetic on a huge integer."""

        def ring(number: int, frame: FrameType | None) -> None:
            if error := self._tick(frame):
                raise error

        handler = signal.signal(signal.SIGALRM, ring)
        timer = signal.setitimer(signal.ITIMER_REAL, _TICK_SECONDS, _TICK_SECONDS)
        try:
            yield
        finally:
            signal.setitimer(signal.ITIMER_REAL, *timer)
            signal.signal(signal.SIGALRM, handler or signal.SIG_DFL)

    @contextlib.contextmanager
    def _tick_by_thread(self) -> Iterator[None]:
        """Tick from a second thread, since Windows and a slider's thread have no SIGALRM."""
        target, done = threading.get_ident(), threading.Event()

        def watch() -> None:
            while not done.wait(_TICK_SECONDS):
                if error := self._tick(sys._current_frames().get(target)):
                    raise_in = ctypes.pythonapi.PyThreadState_SetAsyncExc
                    raise_in(ctypes.c_ulong(target), ctypes.py_object(error))

        with contextlib.suppress(RuntimeError):  # Python in a browser has no threads either
            threading.Thread(target=watch, daemon=True).start()
        try:
            yield
        finally:
            done.set()


class CapturedOutput(io.StringIO):
    """A stand-in for stdout and stderr that keeps the first few lines and counts the rest."""

    def __init__(self) -> None:
        super().__init__()
        self.lines: list[str] = []
        self.count = 0
        self._in_line = False

    def write(self, text: str) -> int:
        for piece in text.splitlines(keepends=True):
            self.count += not self._in_line
            if self.count <= MAX_PRINTED_LINES:
                start = self.lines.pop() if self._in_line else ""
                self.lines.append((start + piece.rstrip("\r\n"))[:MAX_PRINTED_WIDTH])
            self._in_line = not piece.endswith("\n")
        return len(text)

    def blocks(self, caption: str = "") -> list[Block]:
        """Return a listing of what was printed, or no blocks if nothing was."""
        more = self.count - len(self.lines)
        rest = plural("... and {n:,} more line", "... and {n:,} more lines", more)
        lines = self.lines + ([translated(rest)] if more else [])
        return [listing(caption or say("Your code printed:"), "\n".join(lines))] if lines else []


@contextlib.contextmanager
def captured(printed: CapturedOutput) -> Iterator[None]:
    """Send to `printed` all that would appear under the cell: text, warnings and `display`.

    As in the grader, `input` has nothing to read. A debugger can still ask its user.
    """
    publisher = getattr(ipython_shell(), "display_pub", None)
    figures = _open_figures()

    def as_text(data: Mapping[str, Any], *_: Any, **__: Any) -> None:
        """Print the plain text of what IPython was asked to display."""
        print(data.get("text/plain", translated(say("(a picture)"))), file=printed)

    def no_input(prompt: object = "", /) -> str:
        """Stand in for `input`: raise EOFError, unless a debugger is asking."""
        if any(each.f_globals.get("__name__") == "bdb" for each in _timed_frames(sys._getframe())):
            return ask(prompt)
        raise EOFError(NO_INPUT)

    with ONE_AT_A_TIME, contextlib.redirect_stdout(printed), contextlib.redirect_stderr(printed):
        ask, builtins.input = builtins.input, no_input
        if publisher:
            original, publisher.publish = publisher.publish, as_text
        try:
            yield
        finally:
            builtins.input = ask
            if publisher:
                publisher.publish = original
            for number in _open_figures() - figures:
                sys.modules["matplotlib.pyplot"].close(number)


def _open_figures() -> set[int]:
    """Return the numbers of pyplot's open figures, without importing pyplot."""
    return set(getattr(sys.modules.get("matplotlib.pyplot"), "get_fignums", list)())


def student_frames(
    error: BaseException, namespace: Mapping[str, Any]
) -> dict[str, tuple[FrameType, int]]:
    """Return each of the student's functions that `error` stopped, with its line, innermost first.

    After an endless loop, the first is the function that holds the loop.
    """
    places: dict[str, tuple[FrameType, int]] = {}
    name: str = say("your code")
    half_time_frames = error.half_time_frames if isinstance(error, OutOfTime) else ()
    for frame, line in traceback.walk_tb(error.__traceback__):
        if frame.f_globals is namespace or student_module_path(frame.f_globals):
            if places and half_time_frames and frame not in half_time_frames:
                break
            code = frame.f_code
            # A comprehension or lambda is named "<...>", and counts as the function around it.
            name = code.co_name if code.co_name.isidentifier() else name
            places.pop(name, None)
            places[name] = frame, line or code.co_firstlineno
    return dict(reversed(places.items()))


def student_error_lines(error: BaseException, namespace: Mapping[str, Any]) -> list[Block]:
    """Return listings of the lines where `error` stopped the student's code, innermost first."""
    blocks: list[Block] = []
    for name, (frame, line) in list(student_frames(error, namespace).items())[:_MAX_PLACES]:
        if frame.f_globals is not namespace:
            file = Path(frame.f_code.co_filename).name
            caption = say("In {name}, at line {line} of {file}:", name=name, line=line, file=file)
        elif blocks:
            caption = say("Called by {name}, at line {line} of its cell:", name=name, line=line)
        else:
            caption = say("In {name}, at line {line} of its cell:", name=name, line=line)
        blocks.append(listing(caption, linecache.getline(frame.f_code.co_filename, line).strip()))
    return blocks


def stop_interrupted(error: KeyboardInterrupt, namespace: Mapping[str, Any]) -> NoReturn:
    """End the cell, showing where the student's code was and nothing of the kit's."""
    stop(card("STOPPED", say("Interrupted."), student_error_lines(error, namespace)).text)
