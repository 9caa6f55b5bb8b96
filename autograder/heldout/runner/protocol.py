"""What the grader, a keeper and a child say to each other."""

import os
import pickle
import struct
from dataclasses import replace

from heldout.messages import say
from heldout.values.call import MAX_ERROR_LENGTH, OUT_OF_MEMORY, OUTCOME_KINDS, Outcome, failed_call
from heldout.values.wire import MAX_MESSAGE_BYTES, NotPlain, dumps, loads

# These are a child's file descriptors. The student's process and the reference's are peers.
GRADER, PEER = 3, 4

# A keeper first sends its pid and its scratch folder, or else this word and why it can't work.
REFUSED = "refused"

# A keeper is sent a pid to stop, or START with a child's descriptors. It replies with an exit
# status or a pid.
NUMBER = struct.Struct("i")
START = 0

# The exit status of a child that ran out of memory and could not send a reply.
OUT_OF_MEMORY_STATUS = 86

OUT_OF_TIME = Outcome("out of time", message=say("did not finish in time"))
OVER_A_LIMIT = Outcome("over a limit", message=say("used too many threads, files or bytes of disk"))
GARBLED = Outcome("garbled", message=say("sent the grader something that is not a result"))
_BROKEN_LIMITS = {outcome.kind: outcome for outcome in (OUT_OF_MEMORY, OUT_OF_TIME, OVER_A_LIMIT)}


class ChildEnded(Exception):
    """The error raised when a child's code has ended it. `outcome` says what happened."""

    def __init__(self, outcome: Outcome) -> None:
        self.outcome = outcome


def request(method: str, *arguments: object) -> bytes:
    """Encode a call to a method of `Child`. Pickles go to a child, and never come back."""
    return pickle.dumps((method, *arguments), pickle.HIGHEST_PROTOCOL)


def reply_line(outcome: Outcome) -> bytes:
    """Encode an outcome as one line of JSON, or encode a failure if it is too large."""
    why = [outcome.cause, outcome.detail] if outcome.cause or outcome.detail else outcome.message
    line = dumps([outcome.kind, outcome.value, why, outcome.file, outcome.line])
    if len(line) > MAX_MESSAGE_BYTES:
        return reply_line(failed_call("not plain", "bytes"))
    return line


def send_line(descriptor: int, line: bytes) -> None:
    data = line + b"\n"
    while data:
        data = data[os.write(descriptor, data) :]


def read_outcome(line: bytes) -> Outcome:
    """Decode a child's reply. Raise ChildEnded if it is malformed or reports a broken limit."""
    try:
        reply = loads(line)
    except NotPlain:
        raise ChildEnded(GARBLED) from None
    match reply:
        case [str(kind), *_] if kind in _BROKEN_LIMITS and isinstance(reply, list):
            raise ChildEnded(_BROKEN_LIMITS[kind])
        case [str(kind), value, [str(cause), str(detail)], str(file), int(number)] if (
            kind in OUTCOME_KINDS
        ):
            # The sentence is made here, so no template ever comes from the student's process.
            outcome = failed_call(kind, cause, detail)
            return replace(outcome, value=value, file=file[:100], line=number)
        case [str(kind), value, str(message), str(file), int(number)] if kind in OUTCOME_KINDS:
            return Outcome(kind, value, message[:MAX_ERROR_LENGTH], file[:100], number)
    raise ChildEnded(GARBLED)


def error_name(outcome: Outcome) -> str:
    """Return the name of the exception that was raised, such as "NameError", or ""."""
    return outcome.cause if outcome.kind == "raised" else ""
