"""The frozen tests of an assignment: all that grading needs to know, as stored data."""

import contextlib
from pathlib import Path
from typing import Any

import msgspec

from heldout.course.cell_tests import CellTest, TestedNotebook, graded_tests
from heldout.course.folder import AssignmentFolder, Course
from heldout.course.spec import Question, Written
from heldout.errors import UserError, too_new_error
from heldout.supported.needs import NO_NEEDS, Needs
from heldout.values.case import Case, form_of
from heldout.values.signatures import ANY_SIGNATURE, KnownMistake

SUITE_FORMAT = 4

# The rules by which an assignment is scored are frozen with it. Under the first, which formats 1
# to 3 have, public cases don't count, a group's results are right or wrong as a whole, and the
# reference stands in only for functions that failed.
FIRST_RULES = 1
LATEST_RULES = 2


class Group(msgspec.Struct):
    """One behaviour's frozen hidden cases, which earn their points together."""

    behaviour: str
    weight: float
    cases: list[Case]
    uses: list[str] = []  # the functions that its experiment calls
    corner: str = ""  # the programming corner that it tests; none before format 4


class FrozenTask(msgspec.Struct):
    """A task as the tables store it: its public cases, hidden cases and known mistakes."""

    name: str
    points: float
    void: bool
    examples: list[Case]
    groups: list[Group]
    mistakes: list[KnownMistake]  # with signatures for the examples, then for the hidden cases
    example_corners: list[str] = []  # the corner that each example shows, or ""; none in format 1

    @property
    def hidden(self) -> list[Case]:
        """Return the hidden cases of all the groups, in order."""
        return [case for group in self.groups for case in group.cases]

    @property
    def sample_arguments(self) -> dict[str, Any]:
        """Return the arguments of a public case that shows how the function is called, or {}.

        The case must call the function directly, with as many arguments as any case gives it.
        """
        calls = [case.call for case in self.examples + self.hidden if not case.call.experiment]
        most = max((len(call.arguments) for call in calls if not call.using), default=0)
        public = (call for call in calls[: len(self.examples)] if not call.using)
        return next((call.arguments for call in public if len(call.arguments) == most), {})

    @property
    def public_mistakes(self) -> list[KnownMistake]:
        """Return the mistakes that the public cases reveal, with their signatures on those."""
        count = len(self.examples)
        cut = [KnownMistake(m.name, m.hint, m.marks[:count]) for m in self.mistakes]
        return [mistake for mistake in cut if any(label for label, _ in mistake.marks)]


class Suite(msgspec.Struct, omit_defaults=True):
    """An assignment's tables: its frozen tasks, questions, written items and needs."""

    format: int
    assignment: str
    seed: str
    sources: str  # Folder.sources_digest() at the time of freezing
    tasks: list[FrozenTask]
    questions: list[Question]
    written: list[Written]
    needs: Needs = NO_NEEDS
    code: dict[str, str] = {}  # Folder.code_digests() at that time; older tables have none
    # The version that these cases had before their words changed, by the digest of their keys.
    versions: dict[str, str] = {}
    rules: int = FIRST_RULES
    notebooks: list[TestedNotebook] = []  # those that have an instructor's own test cells
    features: list[str] = []  # by which an imported assignment's notebooks are recognised

    @property
    def cell_tests(self) -> list[CellTest]:
        """Return the instructor's own tests that are graded automatically."""
        return graded_tests(self.notebooks)

    @property
    def max_score(self) -> float:
        """Return the points of all that is graded automatically."""
        parts = (self.tasks, self.cell_tests, self.questions)
        return sum(item.points for items in parts for item in items)


class _Named(msgspec.Struct):
    name: str


class Outline(msgspec.Struct):
    """The parts of a stored suite that can be read without decoding any case."""

    format: int
    seed: str
    tasks: list[_Named]
    features: list[str] = []


def encode_suite(suite: Suite) -> bytes:
    """Encode a suite as JSON, with a line for each case and mistake so that diffs are readable."""
    data = msgspec.json.encode(suite, enc_hook=Case.pack)
    for opening in (b'{"name":', b'{"behaviour":', b'{"call":'):
        data = data.replace(opening, b"\n" + opening)
    return data + b"\n"


def _unpack(_: type, data: Any) -> Case:
    return Case.unpack(data)


def read_outline(path: Path) -> Outline:
    """Read a stored suite without its cases. Raise UserError if it is missing or damaged."""
    try:
        return msgspec.json.decode(path.read_bytes(), type=Outline)
    except (FileNotFoundError, msgspec.DecodeError):
        name = path.parent.parent.name
        raise UserError(f"{path} is missing or damaged; run: heldout tables {name}") from None


def stored_suite(folder: AssignmentFolder) -> Suite:
    """Read an assignment's tables, without checking that they match its sources."""
    if read_outline(folder.tables).format > SUITE_FORMAT:
        raise too_new_error(folder.tables)
    suite = msgspec.json.decode(folder.tables.read_bytes(), type=Suite, dec_hook=_unpack)
    give_tables_their_forms(suite.tasks)
    if suite.format == 1:
        for task in suite.tasks:
            _relax_format_1_signatures(task)
    return suite


def give_tables_their_forms(tasks: list[FrozenTask]) -> None:
    """Record in each experiment table's call the form of the results of the tasks it uses.

    The forms are worked out from those tasks' cases, and never stored.
    """
    forms = {task.name: form_of(task.examples + task.hidden) for task in tasks}
    for group in (group for task in tasks for group in task.groups):
        for case in group.cases:
            case.call.forms.update({name: forms[name] for name in group.uses})


def _relax_format_1_signatures(task: FrozenTask) -> None:
    """Let format 1's mistakes of shape, type or changed arguments match any experiment table.

    In that format such a mistake also failed the tables. Now it need not.
    """
    cases = task.examples + task.hidden
    for mistake in task.mistakes:
        pairs = list(zip(cases, mistake.marks))
        own = " ".join(label for case, (label, _) in pairs if not case.call.experiment)
        if {"shape", "type", "changed"} & set(own.split()):
            mistake.marks[:] = [ANY_SIGNATURE if c.call.experiment else mark for c, mark in pairs]


def function_names(course: Course) -> dict[str, frozenset[str]]:
    """Return the names by which each frozen assignment's notebooks are recognised.

    They are its graded functions or, for an imported assignment, its `features`.
    """
    names = {}
    for folder in course.assignments():
        with contextlib.suppress(UserError):
            outline = read_outline(folder.tables)
            names[folder.name] = frozenset(outline.features or (t.name for t in outline.tasks))
    return names
