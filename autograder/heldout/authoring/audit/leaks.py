"""Check that what students are given holds no solution, hidden case, table or answer."""

import ast
import contextlib
import io
import json
import re
import zipfile
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from heldout.authoring.audit.findings import Findings
from heldout.authoring.audit.fingerprints import NUMBER, Tokens, fingerprints
from heldout.authoring.starter import kit_source, starter_files
from heldout.course.answers import KEY_CLOSING, KEY_OPENING, read_answer
from heldout.course.folder import AssignmentFolder, has_source, read_source
from heldout.course.suite import Suite
from heldout.errors import UserError
from heldout.values.case import Case
from heldout.values.wire import encode

CHECK = "leaks"

# Fewer digits than these turn up by chance: in a run of numbers, and in a call of the task.
RUN_DIGITS = 10
CALL_DIGITS = 4
# A shorter sentence of a model answer may well be in the notebook's own text.
SENTENCE_BYTES = 50


def check_leaks(
    languages: list[AssignmentFolder], suite: Suite, directories: Iterable[Path], findings: Findings
) -> None:
    """Report secrets in `directories`, and in each starter as it is and as it would be built."""
    built = {
        f"{f'{each.language}/' * each.is_translation}{name}, as built,": data
        for each in languages
        for name, data in starter_files(each, suite).items()
    }
    folder, files = languages[0], dict(built)
    for directory in [*filter(Path.exists, (f.starter for f in folder.languages)), *directories]:
        files |= {
            name: data
            for name, data in _read_files(directory).items()
            if data not in built.values()
        }
    findings.counts["files"] += len(files)
    for leak in _find_leaks(_secrets(folder, suite), files):
        findings.fail(CHECK, leak)


def _read_files(directory: Path) -> dict[str, bytes]:
    """Return every file under `directory` by path, with each zip replaced by its members."""
    if not directory.is_dir():
        raise UserError(f"{directory} is not a folder, so it can't be searched for leaks")
    files = {}
    for path in sorted(filter(Path.is_file, directory.rglob("*"))):
        files[str(path)] = data = path.read_bytes()
        with contextlib.suppress(zipfile.BadZipFile), zipfile.ZipFile(io.BytesIO(data)) as archive:
            files |= {f"{path}/{name}": archive.read(name) for name in archive.namelist()}
            del files[str(path)]
    return files


class _Text:
    """A file in each of the forms in which secrets are looked for."""

    def __init__(self, data: bytes) -> None:
        self.raw = data.decode("utf-8-sig", errors="replace")
        # A notebook's cells, outputs and metadata alike, without JSON's escapes.
        with contextlib.suppress(ValueError, RecursionError):
            self.raw = _json_as_text(json.loads(self.raw))

    @cached_property
    def code(self) -> Tokens:
        """The file as tokens of code."""
        return Tokens(self.raw)

    @cached_property
    def words(self) -> str:
        """The file's words, without case or punctuation."""
        return _words(self.raw)

    @cached_property
    def numbers(self) -> str:
        """The file's numbers as one text, in which a hidden case's numbers can be searched for."""
        return _numbers_of_text(self.raw)


def _json_as_text(value: Any) -> str:
    """Return the keys and values of parsed JSON as one text, with no quotes or escapes."""
    if isinstance(value, dict):
        return "\n".join(f"{key}: {_json_as_text(item)}" for key, item in value.items())
    return " ".join(map(_json_as_text, value)) if isinstance(value, list) else str(value)


@dataclass(frozen=True)
class _Secret:
    """Something that students must not get, with a test for whether a file holds it."""

    what: str
    is_in: Callable[[_Text], object]
    quote: str = ""


def _find_leaks(secrets: list[_Secret], files: Mapping[str, bytes]) -> list[str]:
    """Return a line for each secret that each file holds. The engine's own kit.py is skipped."""
    leaks: dict[str, str] = {}
    kit = kit_source().encode()  # the engine's own code, which knows no assignment
    for name, data in files.items():
        if data != kit:
            text = _Text(data)
            for secret in secrets:
                if secret.is_in(text):
                    leaks.setdefault(f"{name} holds {secret.what}", secret.quote)
    return [f"{leak}: {quote[:100]}" if quote else leak for leak, quote in leaks.items()]


def _secrets(folder: AssignmentFolder, suite: Suite) -> list[_Secret]:
    """Return all that must not leak: solutions' code, hidden cases, and model answers."""
    answers = (secret for each in folder.languages for secret in _answer_secrets(each, suite))
    return [*_code_secrets(folder), *_case_secrets(suite), *answers]


def _code_secrets(folder: AssignmentFolder) -> Iterator[_Secret]:
    """Yield the distinctive code of every reference, and of this assignment's variants."""
    references = {folder.reference, *folder.reference.parent.glob("*.py")}
    for other in folder.course.assignments():
        with contextlib.suppress(UserError):  # its own audit says what is wrong with it
            references.update(filter(has_source, [other.reference]))
    variants = (folder.path / "mistakes.py", folder.path / "alternatives.py")
    for path in (*sorted(references), *variants):
        try:
            tree = ast.parse(read_source(path))
        except SyntaxError as error:
            raise UserError(f"{path}, line {error.lineno}: {error.msg}") from None
        methods = [m for node in tree.body if isinstance(node, ast.ClassDef) for m in node.body]
        for node in (*tree.body, *methods):
            if isinstance(node, ast.FunctionDef):
                what = f"code of {node.name} in {path.parent.name}/{path.name}"
                whole = path in references and not node.name.startswith("_")
                yield from (_code_secret(what, code) for code in fingerprints(node, whole=whole))


def _code_secret(what: str, code: str) -> _Secret:
    """Return a secret that is found where `code` occurs, even with its variables renamed."""
    tokens = Tokens(code)
    return _Secret(what, lambda text: text.code.contain(tokens), code.replace("\n", "; "))


def _case_secrets(suite: Suite) -> Iterator[_Secret]:
    """Yield the hidden cases' numbers, unless they are public or few enough to recur by chance."""
    public = " | ".join(
        spelling
        for task in suite.tasks
        for case in task.examples
        for spelling in (
            _numbers_of_value(_inputs(case)),
            _numbers_of_value(case.expected),
            json.dumps(case.pack()),
        )
    )
    for task in suite.tasks:
        for case in task.hidden:
            table = case.call.experiment
            what = f"a hidden {'table' if table else 'case'} of {task.name}"
            inputs = _numbers_of_value(_inputs(case))
            if inputs not in public and _significant_digits(inputs) >= CALL_DIGITS:
                yield _call_secret(what, case.call.name, inputs)
            for value in (_inputs(case), case.expected, *(case.expected if table else [])):
                run = _numbers_of_value(value)
                if run not in public and _significant_digits(run) >= RUN_DIGITS:
                    yield _numbers_secret(what, run)
            for value in (*_inputs(case), case.expected):
                if (
                    isinstance(value, np.ndarray)
                    and not value.dtype.hasobject
                    and _significant_digits(_numbers_of_value(value)) >= RUN_DIGITS
                ):
                    packed = encode(value)["array"][-1]
                    if packed not in public:
                        yield _literal_secret(what, packed)


def _inputs(case: Case) -> list[Any]:
    """Return the values of a case's arguments."""
    return list(case.call.arguments.values())


def _flat_numbers(value: Any) -> Iterator[float]:
    """Yield the numbers in a nested plain value, in order."""
    if isinstance(value, np.ndarray):
        entries = value.ravel().tolist()
        yield from entries if value.dtype.kind in "biuf" else _flat_numbers(entries)
    elif isinstance(value, (list, tuple, dict)):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _flat_numbers(item)
    elif isinstance(value, (int, float)) and abs(value) < 1e300:
        yield value


def _numbers_text(numbers: Iterable[float]) -> str:
    """Return the numbers as text, unsigned and to the four digits that any printed form keeps."""
    return f" {' '.join(f'{abs(number):.4g}' for number in numbers)} "


def _numbers_of_value(value: Any) -> str:
    """Return all the numbers in a plain value as one line of text to search for."""
    return _numbers_text(_flat_numbers(value))


def _numbers_of_text(text: str) -> str:
    """Return all the numbers written in `text` as one line of text to search in."""
    return _numbers_text(map(float, re.findall(rf"(?<![\w.]){NUMBER}", text)))


def _significant_digits(run: str) -> int:
    """Count the significant digits in `run`, counting a repeated number once."""
    return sum(len(n.partition("e")[0].replace(".", "").strip("0")) for n in set(run.split()))


def _numbers_secret(what: str, run: str) -> _Secret:
    """Return a secret that is found where a file has the numbers `run`, one after another."""
    return _Secret(what, lambda text: run in text.numbers, run.strip())


def _call_secret(what: str, name: str, run: str) -> _Secret:
    """Return a secret that is found where the task's `name` is followed by the numbers `run`."""

    def is_in(text: _Text) -> bool:
        return run in text.numbers and any(
            _numbers_of_text(text.raw[call.end() : call.end() + 200 + 10 * len(run)]).startswith(
                run
            )
            for call in re.finditer(rf"\b{name}(?=\(|\"|\narguments)", text.raw)
        )

    return _Secret(what, is_in, run.strip())


def _literal_secret(what: str, literal: str) -> _Secret:
    """Return a secret that is found where a file has exactly this text."""
    return _Secret(what, lambda text: literal in text.raw)


def _pattern_secret(what: str, pattern: str) -> _Secret:
    """Return a secret that is found where a file matches this regular expression."""
    return _Secret(what, lambda text: re.search(pattern, text.raw))


def _answer_secrets(folder: AssignmentFolder, suite: Suite) -> Iterator[_Secret]:
    """Yield the answer keys, and the longer sentences of the model answers and rubrics."""
    yield _pattern_secret(
        "an answer key", rf"\*\*Answer: \(?[a-z]\b|{KEY_OPENING}\(?[a-z]\)?{KEY_CLOSING}"
    )
    for name in [*(q.name for q in suite.questions), *(w.name for w in suite.written)]:
        try:
            answer = read_answer(folder, name)
        except UserError:  # what is not written can't leak, and another check asks for it
            continue
        if answer.letter:
            letter = f"[{answer.letter}{answer.letter.upper()}]"
            given = rf"""["']?\s*(?:==?|:)\s*(?:["']{letter}["']|{letter}$)"""
            yield _pattern_secret(f"the key of {name}", rf"(?m)\b{name}{given}")
        if any(question.name == name and question.prediction for question in suite.questions):
            continue  # the notebook may explain the outcome, since any choice earns the points
        for sentence in re.split(r"\n|(?<=[.?!])\s|[。？！]", f"{answer.text}\n{answer.rubric}"):
            # Formulas are shared with the notebook's text by design.
            if len(_words(re.sub(r"\$+.*?\$+", "", sentence)).encode()) >= SENTENCE_BYTES:
                yield _sentence_secret(f"the model answer or rubric of {name}", sentence)


def _words(text: str) -> str:
    """Return a text's words in lower case, with single spaces and no punctuation."""
    return " ".join(re.findall(r"\w+", text.casefold()))


def _sentence_secret(what: str, sentence: str) -> _Secret:
    """Return a secret that is found where a file has these words, whatever the punctuation."""
    words = _words(sentence)
    return _Secret(what, lambda text: words in text.words, sentence)
