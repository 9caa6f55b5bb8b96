"""Finding the one notebook or script of a submission that is to be graded."""

import ast
import hashlib
import os
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

from heldout.errors import Unreadable
from heldout.messages import say
from heldout.notebook.cells import with_pictures
from heldout.notebook.documents import Document, OtherFormat, UngradableExport, read_document
from heldout.notebook.imported_work import read_imported_work, wants_imported_assignment
from heldout.notebook.model import Cell, OtherFile, Work
from heldout.notebook.modules import SCRIPT_SUFFIXES, student_modules_used
from heldout.notebook.program import is_stub, parse_program
from heldout.text import join_first_few, listed_reasons
from heldout.uploads import limits
from heldout.uploads.submission import STARTER_FILES, Submission, files_of
from heldout.uploads.wanted import WantedWork

# Added by `nbgrader submit` and by Otter's export.
RECEIPTS = ("timestamp.txt", "submission_secret.txt", "__zip_filename__", ".otter")
_ANSWER = "answer_"
_DEFINITION = re.compile(r"\n(?:(?:def|class)[ \t]+(\w+)|(\w+)[ \t]*=(?!=))")


@dataclass(frozen=True)
class _Candidate:
    """A submitted file that defines some of the assignment's functions."""

    work: Work
    is_notebook: bool
    defined: frozenset[str]  # the graded functions that it defines, stubs included


def read_work(submission: Submission, wanted: WantedWork) -> Work:
    """Find the file to grade in a submission by its contents, and return it as a Work.

    Raises Unreadable, with the reason, if there is no such file or no clear choice among several.
    """
    if wants_imported_assignment(wanted):
        return read_imported_work(submission, wanted)
    candidates: dict[str, _Candidate] = {}
    damaged: list[str] = []  # files that may have held the work
    exports: list[str] = []
    unrelated: list[tuple[str, str]] = []  # each file, and why it is not the work
    cells_of: dict[str, tuple[Cell, ...]] = {}  # each notebook and Python script
    files = list(files_of(submission))
    readable = {label: data for label, data in files if isinstance(data, bytes)}
    scripts = {label: data for label, data in readable.items() if label.endswith(SCRIPT_SUFFIXES)}
    for label, data in files:
        try:
            if isinstance(data, Unreadable):
                raise data
            document = read_document(data, label)
            if document.is_notebook or label.lower().endswith(".py"):
                cells_of[label] = document.cells or (Cell("code", ""),)
            candidate = _candidate(label, data, document, wanted, scripts)
            candidates.setdefault(candidate.work.sha256, candidate)
        except UngradableExport as error:
            exports.append(error.reason)
        except OtherFormat as error:
            if (
                not label.endswith(STARTER_FILES + RECEIPTS)
                or len(submission.files) == 1
                and "/" not in label
            ):
                unrelated.append((label, error.reason))
        except Unreadable as error:
            damaged.append(error.reason)
        if len(candidates) > limits.RIVALS:
            raise _ambiguity_error(list(candidates.values()))
    if not candidates:
        unrelated.sort(key=lambda pair: not pair[0].endswith(".ipynb"))
        nothing = say("the submission holds no notebook or script; hand in the .ipynb file")
        reasons = [*damaged, *exports, *(reason for _, reason in unrelated)]
        raise Unreadable(listed_reasons(reasons) or nothing)
    imported = {module.file for c in candidates.values() for module in c.work.modules}
    rivals = [c for c in candidates.values() if c.work.file not in imported]
    if len(rivals) == 1 and not damaged and not exports:
        work = rivals[0].work
    else:
        work = _choose(rivals or list(candidates.values()), damaged, exports)
    others = (
        OtherFile(label, data, with_pictures(cells_of.get(label, ()), label, readable))
        if isinstance(data, bytes)
        else OtherFile(label, None)
        for label, data in files
        if not (isinstance(data, bytes) and hashlib.sha256(data).hexdigest() == work.sha256)
    )
    cells = with_pictures(work.cells, work.file, readable)
    return replace(work, cells=cells, other_files=tuple(others))


def _candidate(
    label: str, data: bytes, document: Document, wanted: WantedWork, scripts: Mapping[str, bytes]
) -> _Candidate:
    """Return a file as a candidate for grading, with the graded functions that it defines.

    Raises OtherFormat if it is not work for this assignment, and Unreadable if it has too much
    code.
    """
    graded = wanted.functions[wanted.assignment]
    code = "\n" + "\n".join(cell.source for cell in document.cells if cell.kind == "code")
    names = _names_in(code)
    modules = student_modules_used(label, document.cells, scripts)
    # The starter, or a notebook with the concept answers, is the work even with no function in it.
    if "\nkit.start(" in code or any(name.startswith(_ANSWER) for name in names):
        helpers = (module.source for module in modules if "\nkit.start(" not in module.source)
        names |= graded & _names_in("".join(f"\n{source}" for source in helpers))
    # A definition may be indented, or carried by a magic. Only parsing tells if it is top-level.
    if not names & graded and any(f"def {name}" in code for name in graded):
        names |= _parsed_names(document.cells)
    defined = graded & names
    if other := _other_assignment(names, wanted):
        raise OtherFormat(
            say(
                "{label} is work for {other}, not {assignment}",
                label=label,
                other=other,
                assignment=wanted.assignment,
            )
        )
    if not defined:
        raise OtherFormat(
            say(
                "{label} defines none of the functions of {assignment} ({names}); "
                "hand in the filled-in notebook",
                label=label,
                assignment=wanted.assignment,
                names=join_first_few(sorted(graded)),
            )
        )
    if len(code) > limits.CODE_CHARS + len(document.cells):
        raise Unreadable(
            say(
                "{label} is over the limit of {limit:,} characters of code",
                label=label,
                limit=limits.CODE_CHARS,
            )
        )
    work = Work(label, hashlib.sha256(data).hexdigest(), document.cells, modules=modules)
    return _Candidate(work, document.is_notebook, defined)


def _names_in(code: str) -> set[str]:
    """Return the names that unindented lines define or assign, without parsing the code.

    Only lines that follow a newline are seen, so `code` should start with one.
    """
    return {function or variable for function, variable in _DEFINITION.findall(code)}


def _parsed_names(cells: Sequence[Cell]) -> set[str]:
    """Parse the cells, and return their functions' names and those lost to syntax errors."""
    program = parse_program(cells)
    names = {name for problem in program.problems for name in problem.defines}
    for statement in program.statements:
        names.update(function.name for function in _functions(statement.node))
    return names


def _functions(statement: ast.stmt) -> Iterator[ast.FunctionDef]:
    """Yield the functions that a top-level statement defines, under `if` and `try` too."""
    pending: list[ast.AST] = [statement]
    while pending:
        node = pending.pop()
        if isinstance(node, ast.FunctionDef):
            yield node
        elif not isinstance(node, (ast.ClassDef, ast.expr)):
            pending.extend(ast.iter_child_nodes(node))


def _other_assignment(names: set[str], wanted: WantedWork) -> str | None:
    """Return another assignment that these defined names fit better, or None.

    A few of its names prove nothing, since names may be shared, or pasted in as helpers.
    """
    graded = wanted.functions[wanted.assignment]
    ours = names & graded
    other = max(wanted.functions, key=lambda name: len(names & wanted.functions[name]))
    theirs = names & wanted.functions[other]
    if len(theirs) > len(ours) and (ours <= theirs or 2 * len(ours) < len(graded)):
        return other
    return None


@dataclass(frozen=True)
class _Rival:
    """A candidate that has been parsed, so that it can be compared with the others."""

    candidate: _Candidate
    code: tuple[str, ...]  # equal for two files that hold the same program
    filled: frozenset[str]  # the graded functions and concept answers that the student wrote


def _as_rival(candidate: _Candidate) -> _Rival:
    """Parse a candidate to find its code, and which functions and answers were filled in."""
    program = parse_program(candidate.work.cells)
    code = [module.source for module in candidate.work.modules]
    written: dict[str, bool] = {}
    for node in (statement.node for statement in program.statements):
        match node:
            case ast.Expr(ast.Constant()):  # an export's prose
                continue
            case ast.Assign([ast.Name(name)], value) | ast.AnnAssign(ast.Name(name), _, value):
                if name.startswith(_ANSWER) or name in candidate.defined:
                    written[name] = not (isinstance(value, ast.Constant) and value.value is None)
        for function in _functions(node):
            if function.name in candidate.defined:
                written[function.name] = not is_stub(function)
        code.append(_dump(node))
    filled = {name for name in candidate.defined | written.keys() if written.get(name, True)}
    for problem in program.problems:
        filled |= problem.defines & candidate.defined
        code.append(problem.source.strip())
    return _Rival(candidate, tuple(code), frozenset(filled))


def _dump(node: ast.stmt) -> str:
    """Return a statement's syntax tree as text to compare, or random text if that fails."""
    try:
        return ast.dump(node)
    except (RecursionError, ValueError):  # too deep, or a huge number: equal to nothing else
        return os.urandom(16).hex()


def _choose(candidates: list[_Candidate], damaged: list[str], exports: list[str]) -> Work:
    """Return the best candidate's work, with notes on the files that were not graded.

    Answers to questions that only another file has are added. Raises Unreadable if two files hold
    different work, or if the best is untouched and the work may be in `damaged` or `exports`.
    """
    rivals = sorted(map(_as_rival, candidates), key=_preference, reverse=True)
    best = rivals[0]
    name = best.candidate.work.file
    # The work is probably in the other file, so the starter's zero would be the wrong grade.
    if (lost := listed_reasons(damaged + exports)) and not best.filled:
        raise Unreadable(say("{lost}. {name} is only the untouched starter", lost=lost, name=name))
    notes: list[str] = (
        [say("Not read: {reason}", reason=listed_reasons(damaged))] if damaged else []
    )
    different, cells, filled = [best.candidate], best.candidate.work.cells, best.filled
    for rival in rivals[1:]:
        other = rival.candidate.work.file
        if why := _reason_to_ignore(rival, best):
            notes.append(
                say(
                    "Graded the code of {name}, not of {other}, which {why}",
                    name=name,
                    other=other,
                    why=why,
                )
            )
        elif rival.filled.isdisjoint(filled | rival.candidate.defined):
            # The functions are in a script, say, and the questions are answered in the notebook.
            code = (cell for cell in rival.candidate.work.cells if cell.kind == "code")
            cells += tuple(cell for cell in code if rival.filled & _names_in(f"\n{cell.source}"))
            filled |= rival.filled
            notes.append(
                say(
                    "Graded {name}, with the answers to questions in {other}",
                    name=name,
                    other=other,
                )
            )
        else:
            different.append(rival.candidate)
    if len(different) > 1:
        raise _ambiguity_error(different)
    return replace(best.candidate.work, cells=cells, notes=tuple(notes))


def _is_source(candidate: _Candidate) -> bool:
    """Return whether a file is a notebook or script, and not a write-up such as a .md file."""
    return candidate.is_notebook or not candidate.work.file.lower().endswith(
        (".md", ".tex", ".rst")
    )


def _preference(rival: _Rival) -> tuple[int, ...]:
    """Return a sort key that is highest for the file whose code should be graded.

    Written answers are taken from all the files.
    """
    candidate = rival.candidate
    prose = sum(len(cell.source) for cell in candidate.work.cells if cell.kind == "markdown")
    filled = len(rival.filled)
    has_functions = bool(rival.filled & candidate.defined)
    return filled > 0, _is_source(candidate), has_functions, filled, candidate.is_notebook, prose


def _reason_to_ignore(rival: _Rival, best: _Rival) -> str | None:
    """Return why `rival` is not a second piece of work beside `best`, or None if it may be."""
    if rival.code == best.code:
        return say("holds the same code")
    if not rival.filled:
        return say("has only the starter's code")
    if _is_source(best.candidate) and not _is_source(rival.candidate):
        return say("is a write-up")
    scrap = 2 * len(rival.candidate.defined) < len(best.candidate.defined)
    if scrap and rival.filled < best.filled:
        return say("holds only a few of the same functions")
    return None


def _ambiguity_error(candidates: list[_Candidate]) -> Unreadable:
    """Return the error that says that several different notebooks fit the assignment."""
    names = join_first_few(sorted(candidate.work.file for candidate in candidates))
    count = say("two") if len(candidates) == 2 else say("several")
    return Unreadable(
        say(
            "{count} different notebooks fit this assignment ({names}); hand in only one",
            count=count,
            names=names,
        )
    )
