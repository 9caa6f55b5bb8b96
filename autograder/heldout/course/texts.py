"""The author's words that pages show. A gradebook keeps them, so that pages need no course."""

import re

import msgspec

from heldout.course.answers import Answer, read_answer
from heldout.course.folder import Folder, read_source
from heldout.course.single.prose import SHOWN_ONLY
from heldout.course.suite import Suite
from heldout.course.written import given_paragraphs
from heldout.kit.answers import Starter

# Fenced code is matched too, so that a comment in it is not taken for a heading.
_LANDMARK = re.compile(
    r"^```(?s:.*?)^```|^(?P<heading>#+ .*)|^\{\{ *(?P<role>\w+) *(?P<name>\w*).*\}\} *$",
    re.MULTILINE,
)
_OPTION = re.compile(r"^[-*] +\**\(([a-z])\)\** *(.*(?:\n +\S.*)*)\n?", re.MULTILINE)


class Prompt(msgspec.Struct):
    """What the notebook asks, as Markdown."""

    title: str = ""
    text: str = ""
    options: dict[str, str] = {}  # of a question, by letter


class Texts(msgspec.Struct):
    """Stored as JSON, so give a new field a default."""

    answers: dict[str, Answer] = {}  # staff: each model answer and rubric, and each question's key
    prompts: dict[str, Prompt] = {}  # of each written item and question
    starter: Starter = Starter()


def read_texts(folder: Folder, suite: Suite) -> Texts:
    names = [question.name for question in suite.questions] + [item.name for item in suite.written]
    answers = {name: read_answer(folder, name) for name in names}
    return Texts(answers, read_prompts(folder), read_starter(folder, suite))


def read_starter(folder: Folder, suite: Suite) -> Starter:
    return Starter(
        tuple((item.name, item.title) for item in suite.written),
        (*(task.name for task in suite.tasks), *(question.name for question in suite.questions)),
        " ".join(sorted(given_paragraphs(folder))),
    )


def read_prompts(folder: Folder) -> dict[str, Prompt]:
    """A prompt is the prose between a question or written item and the heading above it."""
    notebook = read_source(folder.path / "notebook.md")
    prompts = {}
    title, text, at = "", "", 0
    for landmark in _LANDMARK.finditer(notebook):
        text, at = text + notebook[at : landmark.start()], landmark.end()
        if landmark["heading"]:
            title, text = landmark["heading"].strip("# "), ""
        elif landmark["role"] == "written":
            prompts[landmark["name"]], text = Prompt(title, text.strip()), ""
        elif landmark["role"] in ("question", "selfcheck"):
            options = dict(_OPTION.findall(text))
            prompts[landmark["name"]] = Prompt(title, _OPTION.sub("", text).strip(), options)
            text = ""
        elif not landmark["role"]:
            text += landmark[0].replace(SHOWN_ONLY, "")
    return prompts
