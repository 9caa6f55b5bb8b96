"""Writing an assignment's tables, which keep their version for as long as they test the same."""

from contextlib import suppress

import msgspec

from heldout.course.answers import read_keys
from heldout.course.drift import drift, same_cases
from heldout.course.folder import AssignmentFolder
from heldout.course.suite import Suite, encode_suite, stored_suite
from heldout.errors import UserError
from heldout.grading.assignment import digest, tests_version


def tables_bytes(folder: AssignmentFolder, suite: Suite) -> bytes:
    """Return the bytes of the tables file that is to replace the stored one with `suite`.

    Platforms take a new version to mean new tests, so a change of words alone keeps the version.
    The rules of scoring change only with the cases, so rewording or voiding a task moves no other
    score.
    """
    with suppress(UserError, msgspec.DecodeError):  # nothing is stored yet, or a key is missing
        stored = stored_suite(folder)
        if same_cases(stored, suite):
            suite = msgspec.structs.replace(suite, rules=stored.rules)
        same = msgspec.structs.replace(suite, versions=stored.versions)
        if encode_suite(same) == encode_suite(stored):
            return folder.tables.read_bytes()
        is_same = (stored.seed, stored.notebooks) == (suite.seed, suite.notebooks)
        if is_same and not any(drift(stored, suite)):
            keys = read_keys(folder, stored.questions)
            same.versions = {digest(keys): tests_version(folder, stored, keys)}
            return encode_suite(same)
    return encode_suite(suite)
