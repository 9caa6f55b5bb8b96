"""Recording, answering and closing regrade requests. A change of points is a separate decision."""

from dataclasses import dataclass, field

from heldout.course.points import Points
from heldout.errors import UserError, unknown_name_error
from heldout.gradebook.decisions import Reply, Request
from heldout.gradebook.grade import TOTAL
from heldout.gradebook.stored_decisions import Decision
from heldout.gradebook.student_record import StudentRecord
from heldout.text import storable_text


@dataclass
class RegradeRequest:
    """A student's regrade request, with the replies to it."""

    asked: Decision
    item: str
    replies: list[tuple[Decision, str]] = field(default_factory=list)
    is_open: bool = True


def regrade_requests(record: StudentRecord) -> list[RegradeRequest]:
    """Return the student's regrade requests, oldest first."""
    found: dict[int, RegradeRequest] = {}
    for decision in record.decisions:
        action = decision.action
        if isinstance(action, Request):
            found[decision.number] = RegradeRequest(decision, action.item)
        elif isinstance(action, Reply) and action.request in found:
            found[action.request].replies.append((decision, action.text))
            found[action.request].is_open = not action.closes
    return list(found.values())


def request(points: Points, record: StudentRecord, item: str) -> Request:
    """Return the action that records a student's request to regrade an item or the total."""
    items = [*points.items, TOTAL]
    if item not in items:
        raise unknown_name_error("item", item, items)
    return Request(record.key, item)


def reply(record: StudentRecord, number: int, text: str, closes: bool) -> Reply:
    """Return the action that answers the open regrade request `number`, and may close it."""
    regrade = next((each for each in regrade_requests(record) if each.asked.number == number), None)
    if regrade is None or not regrade.is_open:
        raise UserError(f"{record.id} has no open request {number}")
    if not text.strip() and not (closes and regrade.replies):
        raise UserError("write the answer that the student will read")
    return Reply(record.key, number, storable_text(text.strip()), closes)
