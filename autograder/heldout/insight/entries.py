"""The work to compare: a class, earlier terms and the reference. Nothing is run or written."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from heldout.course.answers import ModelAnswer
from heldout.course.source import standalone_source
from heldout.errors import UserError
from heldout.gradebook.attempts import Attempt
from heldout.gradebook.class_records import ClassRecords
from heldout.gradebook.courses import current_course, pinned_course
from heldout.gradebook.database import FILE_NAME
from heldout.gradebook.editions import Edition
from heldout.gradebook.opening import open_gradebook
from heldout.gradebook.stored_gradings import GradedFiles, graded_files, stored_run, work_in
from heldout.gradebook.term import Term
from heldout.gradebook.totals import counted_attempt
from heldout.grading.answers import SplitNotebook
from heldout.grading.pool import on_all_cores
from heldout.grading.run import TaskRun
from heldout.insight.pieces import (
    Piece,
    WorkPart,
    code_pieces,
    make_piece,
    phrases,
    plain_text,
    written_piece,
)
from heldout.insight.similar import Entry, SimilarPair, similar_pairs
from heldout.messages import Message
from heldout.notebook.cells import is_picture
from heldout.notebook.model import Work
from heldout.progress import with_progress
from heldout.text import join_first_few

_MIN_LISTED = 100
# The ways of failing in which a function gives outputs of its own.
_WRONG_OUTPUTS = ("", "near miss", "type", "shape", "changed arguments")


@dataclass
class Similarities:
    """The most alike pairs in a class, with notices about work that could not be compared."""

    pairs: list[SimilarPair] = field(default_factory=list)
    compared: int = 0  # submissions of the class
    notices: list[str] = field(default_factory=list)


def find_similar(
    records: ClassRecords, earlier: Sequence[Path] = (), most: int = 0
) -> Similarities:
    """Compare a class with itself, the reference and `earlier` terms, and return the top pairs.

    It lists at most `most` pairs. The default is the number of submissions, or 100 if that is more.
    """
    findings = Similarities()
    books = dict.fromkeys(_gradebook_file(path, records) for path in earlier)
    entries = _class_entries(records, findings.notices)
    findings.compared = len(entries)
    entries += _references(records, findings.notices)
    for number, path in enumerate(books, 1):
        entries += [
            replace(entry, key=f"{number}-{entry.key}", origin="earlier", term=_term_name(path))
            for entry in _earlier_entries(path, records.edition, findings.notices)
        ]
    findings.pairs = similar_pairs(entries, most or max(findings.compared, _MIN_LISTED))
    return findings


def _class_entries(records: ClassRecords, notices: list[str], where: str = "") -> list[Entry]:
    """Return an entry for each attempt that counts, once for a team. Blank work is left out.

    Students with no readable file are named in `notices`.
    """
    counted = [(r, attempt) for r in records if (attempt := counted_attempt(records.book, r))]
    attempts = list({attempt.number: attempt for _, attempt in counted}.values())
    entries, unread = _read_entries(records, attempts), []
    for record, attempt in counted:
        if entry := entries.get(attempt.number):
            entry.students.append(record.id)
            entry.partners.update(record.teammates)
        else:
            unread.append(record.id)
    if unread:
        notices.append(f"Not compared{where}, having no readable file: {join_first_few(unread)}.")
    return [entry for entry in entries.values() if any(p.features for p in entry.pieces.values())]


def _read_entries(records: ClassRecords, attempts: list[Attempt]) -> dict[int, Entry]:
    """Return an entry with no students for each readable attempt, by its number and in order."""
    edition, given = records.edition, _prompt_phrases(records.edition)

    def read(job: tuple[int, GradedFiles, dict[WorkPart, Piece]]) -> Entry | None:
        number, files, outputs = job
        if (work := work_in(files)) is None:
            return None
        pieces = _pieces(work, edition, given) | outputs
        return Entry(str(number), [], pieces, attempt=number, file=work.sha256)

    def fetch(position: int) -> tuple[int, GradedFiles, dict[WorkPart, Piece]]:
        attempt = attempts[position]
        files = graded_files(records.book, attempt)
        return attempt.number, files, _wrong_output_pieces(records, attempt) if files else {}

    found = dict(with_progress(on_all_cores(read, len(attempts), fetch), len(attempts), "Reading"))
    return {entry.attempt: entry for _, entry in sorted(found.items()) if entry}


def _prompt_phrases(edition: Edition) -> frozenset[int]:
    """Return the phrases of the prompts in every language, which any student may repeat."""
    languages = [edition.texts, *map(edition.texts.in_language, edition.texts.translations)]
    prompts = (f"{p.title}\n{p.text}" for texts in languages for p in texts.prompts.values())
    return frozenset(phrase for text in prompts for phrase in phrases(plain_text(text)))


def _task_names(edition: Edition) -> tuple[str, ...]:
    return tuple(task.name for task in edition.points.tasks)


def _pieces(work: Work, edition: Edition, given: frozenset[int]) -> dict[WorkPart, Piece]:
    """Return the parts of a submission to compare: its code, written answers and pictures."""
    # A task's cell holds no written answer, and is slow to split. A script may be one such cell.
    openings = tuple(f"def {task}(" for task in _task_names(edition))
    others = [c for c in work.cells if c.kind != "code" or not c.source.startswith(openings)]
    shown = others if len(others) > 1 else work.cells
    notebook = SplitNotebook(shown, edition.texts.starter, work.other_files)
    photographs = [hash(file.data) for file in notebook.files_beside() if is_picture(file.name)]
    starter = {passage.text for passage in notebook.passages if not passage.own}
    own = (c.source for c in work.cells if c.kind == "code" and c.source not in starter)
    pieces = code_pieces([*(module.source for module in work.modules), *own], _task_names(edition))
    for item in edition.points.written:
        cells = [
            cell for cell in notebook.answer(item.name) if not isinstance(cell.source, Message)
        ]
        text = "\n\n".join(cell.source for cell in cells if cell.source not in starter)
        pieces["written", item.name] = written_piece(text, given)
        pasted = [hash(media.data) for cell in cells for media in cell.attachments]
        if pictures := pasted if cells else photographs:
            pieces["picture", item.name] = make_piece(pictures)
    return pieces


def _wrong_output_pieces(records: ClassRecords, attempt: Attempt) -> dict[WorkPart, Piece]:
    """Return a piece for each task with wrong outputs. Equal outputs give equal pieces."""
    run = stored_run(records.book, attempt.grading.run if attempt.grading else None)
    tasks = filter(_has_wrong_outputs, run.tasks if run else ())
    return {("outputs", task.name): make_piece([hash(task.group)]) for task in tasks}


def _has_wrong_outputs(task: TaskRun) -> bool:
    """Return whether a task fails with outputs that could show copying.

    Hanging says nothing, and nor does failing everywhere with an error, as any typo may.
    """
    works_at_times = any(group.outcome == "passed" for group in task.groups)
    is_own = task.cause in _WRONG_OUTPUTS or (task.cause in ("raised", "none") and works_at_times)
    return bool(task.group and is_own)


def _model_answers(edition: Edition, answers: dict[str, ModelAnswer]) -> dict[WorkPart, Piece]:
    """Return a piece for the model answer of each written item that has one."""
    names, given = (item.name for item in edition.points.written), _prompt_phrases(edition)
    return {("written", n): written_piece(answers[n].text, given) for n in names if n in answers}


def _references(records: ClassRecords, notices: list[str]) -> list[Entry]:
    """Return entries for the reference with its model answers, and for their translations."""
    edition = records.edition
    pieces = _model_answers(edition, edition.texts.answers)
    try:
        book, name = records.book, records.assignment
        with current_course(book, None, None) as now, pinned_course(book, name, now) as chosen:
            folder = chosen.course.assignment(name)
            source = standalone_source(chosen.course, folder.reference, _task_names(edition))
        pieces |= code_pieces([source], _task_names(edition))
    except (UserError, SyntaxError) as error:
        notices.append(f"The reference's code was not compared: {error}.")
    translated = [
        Entry(f"reference-{language}", [], _model_answers(edition, own.answers), "reference")
        for language, own in edition.texts.translations.items()
    ]
    return [Entry("reference", [], pieces, "reference"), *translated]


def _gradebook_file(given: Path, records: ClassRecords) -> Path:
    """Return an earlier term's gradebook, given its folder, an assignment's folder or the file."""
    places = (given, given / FILE_NAME, given.resolve().parent / FILE_NAME)
    path = next((place for place in places if place.is_file()), None) if given.exists() else None
    if path is None:
        raise UserError(f"{given} has no {FILE_NAME}; grade that term's files to make one")
    own = records.book.folder / FILE_NAME
    if own.exists() and path.samefile(own):
        raise UserError(f"{given} is this term's own gradebook; name an earlier term's")
    return path.resolve()


def _term_name(path: Path) -> str:
    """Return a term's last two folder names, since the last may always be heldout-results."""
    return "/".join(path.parts[1:-1][-2:])


def _earlier_entries(path: Path, edition: Edition, notices: list[str]) -> Iterator[Entry]:
    """Yield the entries of an earlier term's assignments that share a task with this one.

    That term's gradebook is left as it is.
    """
    names = []
    with open_gradebook(path.parent, as_copy=True) as book:
        term = Term(book)
        for records in map(term.records, term.assignments()):
            if set(_task_names(edition)) & set(_task_names(records.edition)):
                names.append(records.assignment)
                yield from _class_entries(records, notices, f" in {path.parent}")
    if not names:
        notices.append(f"{path.parent} has no assignment with any of these tasks.")
