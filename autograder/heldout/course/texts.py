"""The author's words that pages show. A gradebook keeps them, so that pages need no course."""

import msgspec

from heldout.course.answers import Answer, read_answer
from heldout.course.folder import Folder
from heldout.course.suite import Suite


class Texts(msgspec.Struct):
    """Stored as JSON, so give a new field a default."""

    answers: dict[str, Answer] = {}  # the model answer and rubric of each written item


def read_texts(folder: Folder, suite: Suite) -> Texts:
    return Texts({item.name: read_answer(folder, item.name) for item in suite.written})
