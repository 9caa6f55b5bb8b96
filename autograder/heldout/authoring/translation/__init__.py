"""Starting a translation of an assignment, and finding what it lacks or has got wrong.

Start reading at `translation_faults` below. `sections.py` compares a Markdown file with its
translation, and `record.py` remembers which English each section was translated from.
"""

import doctest
import os
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from heldout.authoring.comments import remarks_in
from heldout.authoring.notebook import make_notebook
from heldout.authoring.samples import reference_fill
from heldout.authoring.starter import lab_source, messages_of_cases
from heldout.authoring.translation.record import RecordedSection, read_record, write_record
from heldout.authoring.translation.sections import (
    Section,
    differences_in_facts,
    differences_in_form,
    pair_sections,
    read_sections,
    unshared_facts,
)
from heldout.course.folder import (
    LANGUAGE,
    MARKDOWN,
    AssignmentFolder,
    has_source,
    place,
    read_source,
)
from heldout.course.suite import Suite
from heldout.course.wordless import wordless_digest
from heldout.errors import UserError
from heldout.files import write_atomically
from heldout.locales import ENGLISH, entry_forms, read_catalogue
from heldout.locales.updating import (
    MessageId,
    engine_messages,
    po_faults,
    python_messages,
    require_language,
    update_po,
)


@dataclass(frozen=True)
class Fault:
    """Something that a translation lacks or has got wrong, and where."""

    where: str
    what: str
    # Whether the fault sets students different work, so that the translation is not given out.
    blocks: bool = False
    # Whether only a reader can judge the fault, so that the translator may declare it mended.
    needs_reading: bool = False

    def __str__(self) -> str:
        return f"{self.where}: {self.what}"


def translation_of(english: AssignmentFolder, language: str) -> AssignmentFolder:
    """Return the assignment's folder in `language`, whether or not that translation exists yet."""
    require_language(language)
    if not LANGUAGE.fullmatch(language):
        raise UserError(f"write a language's code as in zh, fr or pt_BR, not as {language!r}")
    if language == ENGLISH:
        raise UserError("an assignment is written in English; name another language, such as zh")
    if language in english.course.names:
        raise UserError(
            f"student_starter/{language} is the assignment {language}'s; rename that first"
        )
    return replace(english, language=language)


def engine_gaps(folder: AssignmentFolder) -> list[str]:
    """Return a line of advice if some of the engine's own messages are untranslated, or []."""
    known = folder.catalogue.entries
    missing = sum(entry_forms(message)[0] not in known for message in engine_messages())
    remedy = f"run: heldout messages {folder.language}, and fill in the file that it names"
    return [f"{missing} of heldout's own messages are in English; {remedy}"] * bool(missing)


def update_translation(folder: AssignmentFolder, suite: Suite) -> list[Path]:
    """Copy the English files that a translation lacks, update its .po, and return new files."""
    paths = [folder.messages, *map(folder.markdown, MARKDOWN)]
    absent, record = [path for path in paths if not path.exists()], read_record(folder)
    update_po(folder.messages, folder.language, _messages(folder, suite))
    for file in MARKDOWN:
        if folder.markdown(file) in absent and (text := _markdown_text(folder.english, file)):
            write_atomically(folder.markdown(file), f"{text.rstrip()}\n".encode())
            record = [line for line in record if line.file != file]
            record += [
                RecordedSection(file, s.digest, "", s.heading) for s in read_sections(file, text)
            ]
            write_record(folder, record)
    return [path for path in absent if path.exists()]


def record_as_current(folder: AssignmentFolder) -> None:
    """Record that every section of the translation stands for the English as it is now."""
    record = [
        RecordedSection(file, source.digest, target.facts_digest, source.heading)
        for file in MARKDOWN
        for source, target in zip(*_sections(folder, file))
    ]
    write_record(folder, record)


def translation_faults(folder: AssignmentFolder, suite: Suite) -> list[Fault]:
    """Return everything that keeps a translation from being whole and current."""
    try:
        faults = [fault for file in MARKDOWN for fault in _markdown_faults(folder, file)]
        if not any(fault.blocks for fault in faults):
            make_notebook(folder, suite)
        return [*faults, *_entry_faults(folder, suite)]
    except UserError as error:
        return [Fault(_shown(folder.prose), str(error), blocks=True)]


def require_usable(folder: AssignmentFolder, suite: Suite) -> None:
    """Refuse to give out a translation that has drifted from the assignment."""
    for fault in translation_faults(folder, suite) if folder.is_translation else ():
        if fault.blocks:
            raise UserError(f"{fault}. {mending_advice(folder)}")


def mending_advice(folder: AssignmentFolder) -> str:
    """Return a sentence that tells the author how to mend or remove a faulty translation."""
    command = f"heldout translate {folder.name} {folder.language}"
    return f"Run '{command}' for what to do, or delete {_shown(folder.prose)} if you don't need it"


def _shown(path: Path | str) -> str:
    """Return a path as text, relative to the working folder if it is inside that."""
    return str(path).removeprefix(os.getcwd() + os.sep)


def _markdown_text(folder: AssignmentFolder, file: str) -> str:
    """Return the text of one of the folder's Markdown files, or "" if there is none."""
    path = folder.markdown(file)
    return read_source(path) if has_source(path) else ""


def _sections(folder: AssignmentFolder, file: str) -> list[list[Section]]:
    """Return the English sections of `file`, and the translated ones."""
    return [read_sections(file, _markdown_text(each, file)) for each in (folder.english, folder)]


def _markdown_faults(folder: AssignmentFolder, file: str) -> Iterator[Fault]:
    """Yield the faults in one translated Markdown file, section by section."""
    english, translated = _sections(folder, file)
    path = _shown(folder.markdown(file))
    record = [line for line in read_record(folder) if line.file == file]
    if english and not translated:
        yield Fault(path, "it is missing", blocks=True)
        return
    if english and not record:
        yield Fault(path, "it is not recorded which English it stands for", needs_reading=True)
    for source, target in pair_sections(english, translated):
        where = f"{path}, line {target.line} ({target.heading})" if target else path
        if not source:
            yield Fault(where, "the English has no such section", blocks=True)
        elif not target:
            yield Fault(where, f"it lacks the section at {_origin(folder, source)}", blocks=True)
        else:
            faults = [Fault(where, what, True) for what in differences_in_form(source, target)]
            faults += [Fault(where, what) for what in differences_in_facts(source, target)]
            faults += [Fault(where, "it is not translated")] * target.is_copy_of(source)
            recorded = {line.facts for line in record if line.english == source.digest}
            if record and not recorded:
                what = f"the English has changed since it was translated: {_origin(folder, source)}"
                yield Fault(where, what, needs_reading=True)
            elif recorded and not faults and not recorded & {"", target.facts_digest}:
                what = "its formulas, numbers or options have been edited since it was last done"
                yield Fault(where, what, needs_reading=True)
            yield from faults


def _origin(folder: AssignmentFolder, english: Section) -> str:
    """Return the file, line and heading of an English section, for a message."""
    path = folder.english.markdown(english.file)
    return f"{_shown(place(path, english.line if path.exists() else None))} ({english.heading})"


def _messages(folder: AssignmentFolder, suite: Suite) -> list[MessageId]:
    """Return all the assignment's words that students read, except for its Markdown."""
    lab, fill = lab_source(folder.english), reference_fill(folder.english, suite)
    sources = [lab, *(fill[task.name] for task in suite.tasks)]
    found: list[MessageId] = [remark.text for source in sources for remark in remarks_in(source)]
    found += python_messages(lab)
    for task in suite.tasks:
        found += [*task.example_corners, *messages_of_cases(task.examples + task.hidden)]
        found += [group.behaviour for group in task.groups]
        found += [mistake.hint for mistake in task.mistakes]
    return list(dict.fromkeys(filter(None, found)))


def _entry_faults(folder: AssignmentFolder, suite: Suite) -> Iterator[Fault]:
    """Yield the faults in the translation's messages.po."""
    path, wanted = _shown(folder.messages), _messages(folder, suite)
    yield from (Fault(path, fault) for fault in po_faults(folder.messages, wanted))
    entries = read_catalogue(folder.language, folder.messages).entries
    for english in (entry_forms(message)[0] for message in wanted):
        for translated in entries.get(english, []):
            where = f"{path}, {english.splitlines()[0]!r}"
            yield from (Fault(where, f"it {what}") for what in unshared_facts(english, translated))
            if _examples(english) != _examples(translated):
                yield Fault(where, "its >>> examples differ from the English ones")


def _examples(docstring: str) -> object:
    """Return a docstring's `>>>` examples in a form to compare, without their comments."""
    try:
        examples = doctest.DocTestParser().get_examples(docstring)
    except ValueError:  # doctest finds them badly indented
        return None
    return [(wordless_digest(each.source, strings=True), each.want.split()) for each in examples]
