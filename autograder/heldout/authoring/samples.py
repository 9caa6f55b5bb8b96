"""Answers to fill a notebook with: the reference's, or one of the author's variants."""

import re

from heldout.authoring.comments import translated_code
from heldout.course.answers import read_answer, read_keys
from heldout.course.folder import AssignmentFolder
from heldout.course.source import standalone_source
from heldout.course.spec import Variant
from heldout.course.suite import Suite
from heldout.errors import UserError


def reference_fill(folder: AssignmentFolder, suite: Suite) -> dict[str, str]:
    """Return the right answer to every item by name, for `make_notebook`."""
    names = [task.name for task in suite.tasks]
    code = {
        name: standalone_source(folder.course, folder.reference, [name], names) for name in names
    }
    catalogue = folder.catalogue
    code = {name: translated_code(source, catalogue) for name, source in code.items()}
    letters = read_keys(folder.english, suite.questions)
    written = {item.name: read_answer(folder, item.name).text for item in suite.written}
    return code | letters | written


def variant_code(folder: AssignmentFolder, suite: Suite, variant: Variant) -> str:
    """Return a mistake or alternative as the cell that a student would have written."""
    own = variant.function.__name__
    path = folder.path / ("mistakes.py" if variant.hint else "alternatives.py")
    names = [task.name for task in suite.tasks]
    code = standalone_source(folder.course, path, [own], names)
    for later in names[names.index(variant.task) :]:
        if re.search(rf"(?<![\w.]){later}\(", code):
            raise UserError(f"{path}: {own} may call only tasks before {variant.task}, not {later}")
    return re.sub(rf"(?<![\w.]){own}(?=\()|(?<=class ){own}\b", variant.task, code)
