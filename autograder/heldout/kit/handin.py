"""The hand-in list."""

import sys

from heldout.kit.checks import Checker
from heldout.kit.display import card, checklist, tell


def summary() -> None:
    """List what is done and what is not, before you hand in."""
    checker = Checker(sys._getframe(1).f_globals)
    states = {name: checker.status(name) for name in [*checker.tasks, *checker.questions]}
    rows = [(status.word, name, status.remark) for name, status in states.items()]
    ready = sum(status.ready for status in states.values())
    word = "READY" if ready == len(rows) else "NOT READY"
    tell(card(word, f"{ready} of {len(rows)} are done.", [checklist(rows)]))
