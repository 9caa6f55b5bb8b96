"""One submission to one result. Every door grades through here."""

from collections.abc import Sequence
from pathlib import Path

from heldout.course.folder import Folder
from heldout.grading.exam import Exam, digest, engine_version
from heldout.grading.result import Result, Status
from heldout.grading.tasks import Marking
from heldout.grading.written import find_written
from heldout.intake.model import Entry, Unreadable, Work
from heldout.intake.work import read_work
from heldout.sandbox.client import Sandbox
from heldout.sandbox.session import Keeper, open_keeper


def grade_paths(folder: Folder, paths: Sequence[Path], student: str, trust: bool = False) -> Result:
    """Grade one submission in a sandbox of its own. For several, keep a Sandbox and a keeper."""
    with Sandbox(trust) as sandbox:
        exam = Exam(folder)
        with open_keeper(sandbox) as keeper:
            return grade_entry(exam, keeper, Entry(student, tuple(paths)))


def grade_entry(exam: Exam, keeper: Keeper, entry: Entry, earlier: Result | None = None) -> Result:
    """Never raises. Returns `earlier` itself if nothing that it depends on has changed."""
    if entry.status != "found":
        return ungraded(exam, entry, entry.status, entry.reason or entry.status)
    try:
        work = read_work(entry.paths, exam.wanted)
        result = _blank(exam, entry, "graded")
        result.file, result.sha256 = work.file, work.sha256
        result.notes += work.notes
        result.inputs = digest(result, sorted(exam.headings), keeper.trust)
        if earlier and earlier.inputs == result.inputs:
            return earlier
        return _graded(exam, keeper, work, result)
    except Unreadable as error:
        return ungraded(exam, entry, "unreadable", str(error))
    except Exception as error:
        return ungraded(exam, entry, "error", f"the grader failed: {error!r}"[:500])


def ungraded(exam: Exam, entry: Entry, status: Status, reason: str) -> Result:
    result = _blank(exam, entry, status)
    result.reason = reason
    return result


def _blank(exam: Exam, entry: Entry, status: Status) -> Result:
    return Result(
        assignment=exam.folder.name,
        student=entry.student,
        name=entry.name,
        status=status,
        max_score=exam.suite.max_score,
        notes=list(entry.notes),
        late=entry.late,
        submitted_at=entry.submitted_at,
        tests_version=exam.version,
        engine_version=engine_version(),
    )


def _graded(exam: Exam, keeper: Keeper, work: Work, result: Result) -> Result:
    marking = Marking(exam, keeper, work)
    result.tasks = marking.results()
    result.score = round(sum(task.score for task in result.tasks), 2)
    result.notes += marking.notes()
    result.written = [find_written(item, work.cells, exam.headings) for item in exam.suite.written]
    return result
