"""Reading an assignment's tables, once they are known to match its sources."""

from heldout.course.folder import AssignmentFolder
from heldout.course.suite import Suite, stored_suite
from heldout.errors import UserError


def read_suite(folder: AssignmentFolder) -> Suite:
    """Return the stored cases with the author's present wording.

    Raises UserError if more than wording has changed since they were frozen.
    """
    suite = stored_suite(folder)
    if suite.sources == folder.sources_digest():
        return suite
    if folder.is_imported:
        raise UserError(f"{folder.imported} has changed; run: heldout tables {folder.name}")
    from heldout.course.drift import update_wording  # it freezes, which most commands never need

    return update_wording(folder, suite)
