"""The author's words that pages show. A gradebook keeps them, so that pages need no course."""

import re
from contextlib import suppress
from dataclasses import replace

import msgspec

from heldout.course.answers import ModelAnswer, read_answer
from heldout.course.cell_tests import all_landmarks
from heldout.course.folder import AssignmentFolder, read_source
from heldout.course.imported import RELEASE, files_in, read_imported
from heldout.course.needs import data_digest
from heldout.course.single.prose import SHOWN_ONLY
from heldout.course.suite import Suite
from heldout.course.written import (
    PLACEHOLDER,
    answer_marker,
    given_frames,
    given_paragraphs,
    title_in,
)
from heldout.errors import UserError
from heldout.kit.answers import Starter
from heldout.locales import engine_po_files, read_catalogue
from heldout.messages import Catalogue

# Fenced code is matched too, so that a comment in it is not taken for a heading.
_LANDMARK = re.compile(
    r"^```(?s:.*?)^```|^(?P<heading>#+ .*)|^\{\{ *(?P<role>\w+) *(?P<name>\w*).*\}\} *$",
    re.MULTILINE,
)
OPTION = re.compile(r"^[-*] +\**\(([a-z])\)\** *(.*(?:\n +\S.*)*)\n?", re.MULTILINE)


class Prompt(msgspec.Struct):
    """What the notebook asks, as Markdown."""

    title: str = ""
    text: str = ""
    options: dict[str, str] = {}  # of a question, by letter


class Translation(msgspec.Struct):
    """An assignment's words in one language. Whatever it lacks is shown in English."""

    answers: dict[str, ModelAnswer]
    prompts: dict[str, Prompt]
    catalogue: Catalogue  # the course's entries and the assignment's, without the engine's


class Texts(msgspec.Struct):
    """An assignment's model answers, prompts and starter text, with their translations.

    It is stored as JSON, so give any new field a default.
    """

    answers: dict[str, ModelAnswer] = {}  # for staff: model answers, rubrics and questions' keys
    prompts: dict[str, Prompt] = {}  # of each written item and question
    starter: Starter = Starter()  # of all languages together
    translations: dict[str, Translation] = {}

    def in_language(self, language: str) -> "Texts":
        """Return the texts in `language`, with English for whatever is not translated."""
        own = self.translations.get(language)
        if not own:
            return self
        return Texts(self.answers | own.answers, self.prompts | own.prompts, self.starter)

    def catalogue(self, language: str) -> Catalogue:
        """Return the engine's current messages in `language`, with the course's and assignment's.

        It looks up behaviours, hints, titles, rubric lines and the labels of tables too.
        """
        own = self.translations.get(language)
        if not own:
            return Catalogue()
        engine = read_catalogue(language, *engine_po_files(language))
        return replace(own.catalogue, entries=engine.entries | own.catalogue.entries)


def read_texts(folder: AssignmentFolder, suite: Suite) -> Texts:
    """Read an assignment's model answers, prompts and starter text, in all its languages."""
    if folder.is_imported:
        return _imported_texts(folder, suite)
    names = [question.name for question in suite.questions] + [item.name for item in suite.written]
    answers = {name: read_answer(folder, name) for name in names}
    texts = Texts(answers, read_prompts(folder), read_starter(folder, suite))
    texts.translations = {f.language: _translation(f, suite, texts) for f in folder.translations}
    return texts


def _imported_texts(folder: AssignmentFolder, suite: Suite) -> Texts:
    """Return an imported assignment's texts.

    A test that a person must mark gets its own code as the model answer.
    """
    items = read_imported(folder).written
    answers = {item.name: ModelAnswer(item.answer.strip(), item.rubric) for item in items}
    prompts = {item.name: Prompt(item.name, item.prompt.strip()) for item in items}
    for test in (t for notebook in suite.notebooks for t in notebook.tests if t.is_manual):
        lines = (f"    {line}" for case in test.cases for line in [*case.source.split("\n"), ""])
        answers[test.name] = ModelAnswer("\n".join(["It should pass this test:", "", *lines]), "")
        prompts[test.name] = Prompt(test.name)
    starter = Starter(
        titles=tuple((item.name, item.title) for item in suite.written),
        data_files=tuple(map(data_digest, files_in(folder.path / RELEASE).values())),
        landmarks=tuple(all_landmarks(suite.notebooks)),
    )
    return Texts(answers, prompts, starter)


def _translation(folder: AssignmentFolder, suite: Suite, english: Texts) -> Translation:
    """Read one translation, leaving out any answer or prompt that disagrees with the English.

    An unfinished translation must not stop grading, nor show a student another key or rubric.
    """
    answers = {}
    for name, original in english.answers.items():
        with suppress(UserError):
            if _marking(answer := read_answer(folder, name)) == _marking(original):
                answers[name] = answer
    prompts = {
        name: prompt
        for name, prompt in read_prompts(folder).items()
        if list(prompt.options) == list(english.prompts.get(name, prompt).options)
    }
    titles = read_titles(folder, suite)
    pairs = [(item.title, titles[item.name]) for item in suite.written]
    for name, answer in answers.items():
        pairs += [(a.text, b.text) for a, b in zip(english.answers[name].items, answer.items)]
    _, in_course = engine_po_files(folder.language, folder.course.root)
    own = read_catalogue(folder.language, in_course, folder.messages)
    for group in (group for task in suite.tasks for group in task.groups):
        # A list of behaviours leaves out their full stops.
        pairs.append((group.behaviour.rstrip("."), own.lookup(group.behaviour).rstrip(".。")))
    entries = own.entries | {original: [text] for original, text in pairs if text != original}
    return Translation(answers, prompts, replace(folder.catalogue, entries=entries))


def _marking(answer: ModelAnswer) -> object:
    """Return what a translated answer must keep: its key, and its rubric's presence and points."""
    return answer.letter, bool(answer.rubric), [item.points for item in answer.items]


def read_titles(folder: AssignmentFolder, suite: Suite) -> dict[str, str]:
    """Return each written item's title. In a translation, that is its heading up to any colon."""
    prompts = read_prompts(folder) if folder.is_translation else {}
    return {
        item.name: title_in(prompts.get(item.name, Prompt()).title) or item.title
        for item in suite.written
    }


def read_starter(folder: AssignmentFolder, suite: Suite) -> Starter:
    """Return what is needed to find written answers in a notebook of any language.

    Its `titles` are in `folder`'s language.
    """
    frames = given_frames(folder)
    for each in folder.languages:  # last, since the last use of a title is the one that counts
        translate = each.catalogue.translate
        for name, title in read_titles(each, suite).items():
            frame = name, title, translate(answer_marker(title)), translate(PLACEHOLDER)
            frames = [*(other for other in frames if other != frame), frame]
    return Starter(
        tuple(read_titles(folder, suite).items()),
        (*(task.name for task in suite.tasks), *(question.name for question in suite.questions)),
        " ".join(sorted(given_paragraphs(folder))),
        tuple(frames),
        tuple(suite.needs.data.values()),
    )


def read_prompts(folder: AssignmentFolder) -> dict[str, Prompt]:
    """Return each question's and written item's prompt: the prose from its heading down to it."""
    notebook = read_source(folder.markdown("notebook.md"))
    prompts = {}
    title, text, at = "", "", 0
    for landmark in _LANDMARK.finditer(notebook):
        text, at = text + notebook[at : landmark.start()], landmark.end()
        if landmark["heading"]:
            title, text = landmark["heading"].strip("# "), ""
        elif landmark["role"] == "written":
            prompts[landmark["name"]], text = Prompt(title, text.strip()), ""
        elif landmark["role"] in ("question", "selfcheck"):
            options = dict(OPTION.findall(text))
            prompts[landmark["name"]] = Prompt(title, OPTION.sub("", text).strip(), options)
            text = ""
        elif not landmark["role"]:
            text += landmark[0].replace(SHOWN_ONLY, "")
    return prompts
