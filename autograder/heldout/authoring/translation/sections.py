"""Comparing a Markdown file with its translation, by what is the same in every language."""

import difflib
import hashlib
import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

from heldout.authoring.hints import KEY, NUMBERED, REPLY
from heldout.course.answers import RUBRIC_HEADING, RUBRIC_ITEM, ModelAnswer
from heldout.course.texts import OPTION
from heldout.course.wordless import wordless_digest

_FENCE = r"^(?P<fence>`{3,})(?P<kind>.*)\n(?P<code>(?s:.*?))^(?P=fence)`* *$"
_HEADING = re.compile(rf"{_FENCE}|^(?P<heading>#+ .*)", re.MULTILINE)
_STEP = re.compile(rf"{_FENCE}|^\{{\{{ *(?P<role>\w+) *(?P<name>.*?) *\}}\}} *$", re.MULTILINE)
_FORMULA = re.compile(r"`[^`\n]*`|\\\$|\$\$(.+?)\$\$|\$([^$]+)\$", re.DOTALL)
_WORDS_IN_FORMULA = re.compile(r"\\(?:text(?:rm|bf|it)?|mbox)\s*\{[^{}]*\}")
_LONE_SYMBOL = re.compile(r"\\[A-Za-z]+|[A-Za-z]")
_NUMBER = re.compile(r"(?<![A-Za-z_0-9])[0-9]+(?:[.,][0-9]+)*(?:[eE][-+]?[0-9]+)?(?: ?[%％])?")
_THOUSANDS = re.compile(r"[1-9][0-9]{0,2}(,[0-9]{3})+")
# A section with no more words than this may well read the same in two languages.
_FEW_WORDS = 5


@dataclass(frozen=True)
class Section:
    """A heading with the text up to the next one, or the text above the first."""

    file: str  # notebook.md, hints.md or answers.md
    line: int
    heading: str
    body: str

    @property
    def digest(self) -> str:
        """Return a digest of the section's text that ignores where its lines break."""
        return _digest(f"{self.heading} {self.body}")

    @property
    def facts_digest(self) -> str:
        """Return a digest of the section's formulas, numbers and options, in order.

        It shows edits that comparing two languages can't, such as two numbers changing places.
        """
        facts = [fact for fact, _ in _facts(f"{self.heading}\n{self.prose}")]
        return _digest(" ".join([*facts, *map("".join, OPTION.findall(self.prose))]))

    @cached_property
    def shape(self) -> tuple[str, ...]:
        """Return the outline that a section shares with its translation, even if details drift."""
        level = self.heading.partition(" ")[0]
        is_name = self.file != "notebook.md" and (level == "##" or self.heading == RUBRIC_HEADING)
        return (self.heading if is_name else level, *(name for name, _ in self.steps))

    @cached_property
    def steps(self) -> list[tuple[str, str]]:
        """Return a label for each directive and code cell, with a digest of any code."""
        steps = []
        for step in _STEP.finditer(self.body):
            if step["role"]:
                name = "" if step["role"] == "fold" else step["name"]
                steps.append(("{{" + f"{step['role']} {name}".strip() + "}}", ""))
            elif step["kind"].strip() == "python":
                steps.append(("a code cell", wordless_digest(step["code"], strings=True)))
        return steps

    @cached_property
    def prose(self) -> str:
        """Return the section's text without its directives and Python cells."""

        def without_code(step: re.Match[str]) -> str:
            if step["role"]:
                return step["name"] if step["role"] == "fold" else ""
            return "" if step["kind"].strip() == "python" else step["code"]

        return _STEP.sub(without_code, self.body)

    @property
    def key(self) -> str:
        """Return the answer key that the section opens with, or ""."""
        found = KEY.match(self.body.strip()) if self.file == "hints.md" else None
        letter = ModelAnswer(self.body.strip(), "").letter if self.file == "answers.md" else ""
        return " ± ".join(part.rstrip(".") for part in found.groups() if part) if found else letter

    @cached_property
    def items(self) -> list[tuple[str, str]]:
        """Return the section's options, hints, replies or rubric lines, each after its label."""
        if self.file == "notebook.md":
            return [(f"option ({letter})", text) for letter, text in OPTION.findall(self.prose)]
        if self.file == "answers.md":
            lines = RUBRIC_ITEM.findall(self.prose) if self.heading == RUBRIC_HEADING else []
            return [(f"a rubric line of {float(points):g}", text) for points, text in lines]
        if self.key:
            _, *parts = REPLY.split(self.prose)
            return [(f"the reply to ({to})", text) for to, text in zip(parts[::2], parts[1::2])]
        return [(f"hint {n}", text) for n, text in enumerate(NUMBERED.split(self.prose)[1:], 1)]

    def is_copy_of(self, other: "Section") -> bool:
        """Return whether the text equals `other`'s, and is too long to be a translation."""
        words = re.findall(r"[^\W\d]{2,}", _FORMULA.sub("", self.prose))
        return len(words) > _FEW_WORDS and self.body.split() == other.body.split()


def _digest(text: str) -> str:
    """Return a short digest of text, in which any run of white space counts as one space."""
    return hashlib.sha256(" ".join(text.split()).encode()).hexdigest()[:10]


def read_sections(file: str, text: str) -> list[Section]:
    """Split the Markdown `text` of `file` at each heading that is outside a code fence."""
    headings = [found for found in _HEADING.finditer(text) if found["heading"]]
    ends = [*(found.start() for found in headings), len(text)]
    sections = [Section(file, 1, "", text[: ends[0]])] if text[: ends[0]].strip() else []
    for found, end in zip(headings, ends[1:]):
        line = text.count("\n", 0, found.start()) + 1
        sections.append(Section(file, line, found[0].strip(), text[found.end() : end]))
    return sections


def pair_sections(
    english: list[Section], translated: list[Section]
) -> Iterator[tuple[Section | None, Section | None]]:
    """Yield each English section with its translation. A missing one of the two is None."""
    if len(english) == len(translated):
        yield from zip(english, translated)
        return
    a, b = ([section.shape for section in side] for side in (english, translated))
    matcher = difflib.SequenceMatcher(a=a, b=b, autojunk=False)
    for _, start, end, other_start, other_end in matcher.get_opcodes():
        ours, theirs = english[start:end], translated[other_start:other_end]
        if len(ours) == len(theirs):
            yield from zip(ours, theirs)
        else:
            yield from [(section, None) for section in ours] + [(None, each) for each in theirs]


def differences_in_form(english: Section, translated: Section) -> Iterator[str]:
    """Yield the differences that would set the translation's students different work."""
    if english.shape[0] != translated.shape[0]:
        yield f"its heading must begin {english.shape[0]!r}, as in English"
    elif english.shape != translated.shape:
        yield _describe_difference(english.shape[1:], translated.shape[1:])
    else:
        codes = [[code for _, code in each.steps if code] for each in (english, translated)]
        for number, (ours, theirs) in enumerate(zip(*codes), 1):
            if ours != theirs:
                yield f"its code cell {number} differs in more than comments and docstrings"
    if english.key != translated.key:
        yield f"its key is {translated.key or 'missing'}, and the English one is {english.key}"
    names = [tuple(name for name, _ in each.items) for each in (english, translated)]
    if names[0] != names[1]:
        yield _describe_difference(*names)


def _describe_difference(english: tuple[str, ...], translated: tuple[str, ...]) -> str:
    """Return a phrase that lists what the translation has, and what the English has instead."""
    ours, theirs = (", ".join(names) or "none" for names in (english, translated))
    return f"it has {theirs}, where the English has {ours}"


def differences_in_facts(english: Section, translated: Section) -> list[str]:
    """Return the formulas and numbers that differ between a section and its translation.

    If the section as a whole has no difference, each option, hint and rubric line is compared.
    """
    whole = (f"{section.heading}\n{section.prose}" for section in (english, translated))
    return [f"it {difference}" for difference in unshared_facts(*whole)] or [
        f"{name} {difference}"
        for (name, ours), (other, theirs) in zip(english.items, translated.items)
        for difference in unshared_facts(ours, theirs)
        if name == other
    ]


def unshared_facts(english: str, translated: str) -> Iterator[str]:
    """Yield the formulas and numbers that only one text has, ignoring order and repeats."""
    ours, theirs = dict(_facts(english)), dict(_facts(translated))
    for verb, one, other in (("lacks", ours, theirs), ("adds", theirs, ours)):
        if alone := [text for fact, text in one.items() if not _is_among(fact, other)]:
            yield f"{verb} {', '.join(alone)}"


def _facts(text: str) -> list[tuple[str, str]]:
    """Return each formula and number in a form to compare, and as it was written."""
    facts = []

    def note(found: re.Match[str]) -> str:
        """Record a matched formula and blank it out. Inline code and escaped dollars are kept."""
        if not (formula := found[1] or found[2]):
            return found[0]
        bare = re.sub(r"\s", "", _WORDS_IN_FORMULA.sub("", formula)).rstrip(".,;。，；")
        facts.append((f"${bare}", f"${' '.join(formula.split())}$"))
        return " "

    for number in _NUMBER.findall(_FORMULA.sub(note, text)):
        digits = number.rstrip(" %％")
        plain = digits.replace(",", "" if _THOUSANDS.fullmatch(digits) else ".")
        facts.append((plain + "%" * (digits != number), number))
    return facts


def _is_among(fact: str, others: dict[str, str]) -> bool:
    """Return whether `others` has this fact. A lone symbol may be inside any of their formulas.

    A sentence may need to name a symbol in one language and not in another.
    """
    if fact not in others and fact.startswith("$") and _LONE_SYMBOL.fullmatch(fact[1:]):
        formulas = " ".join(text for text in others.values() if text.startswith("$"))
        return fact[1:] in _LONE_SYMBOL.findall(formulas)
    return fact in others
