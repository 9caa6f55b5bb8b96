"""Normalising the names of people, files and folders, and telling what a file's name means."""

import os
import re
import unicodedata

from heldout.uploads.archives import TAR_SUFFIXES
from heldout.uploads.submission import STARTER_FILES

_WORK = (".ipynb", ".py", ".zip", *TAR_SUFFIXES)
_ASSIGNMENT_WORDS = re.compile(r"(?:hw|homework|assignment|lab|pset|作业)\d{0,4}")
# Words that people use to name their own files and folders, and that are not people's names.
_DRAFT_WORDS = re.compile(
    r"(?:untitled|copy|version|draft|attempt|try)\d{0,3}|v\d{1,2}|of|final|old|new|backup|first"
    r"|second|my|(?:my)?work|original|starter|solutions?|solved|answers?|notebooks?|submission"
    r"|scratch|src|code|main|helpers?|utils?|tests?|副本"
)


def unaccented(text: str) -> str:
    """Return `text` in lower case, without accents or full-width forms."""
    if text.isascii():
        return text.lower()
    letters = unicodedata.normalize("NFKD", text).casefold()
    return "".join(letter for letter in letters if not unicodedata.combining(letter))


def folded(text: str) -> str:
    """Return the letters and digits of `text` alone, without case or accents."""
    return "".join(filter(str.isalnum, unaccented(text)))


def unpadded(id_: str) -> str:
    """Return a numeric id without leading zeros, as a spreadsheet leaves it."""
    return id_.lstrip("0") or "0" if id_.isdigit() else id_


def loose_id(id_: str) -> str:
    """Return a form of an id that ignores case and leading zeros, for comparing."""
    return unpadded(id_.casefold())


def name_words(name: str) -> list[str]:
    """Return the words of a person's name, folded."""
    return [word for word in map(folded, re.split(r"[\s,]+", name)[:8]) if word]


def spellings(name: str) -> set[str]:
    """Return each rotation of a name's words, run together, since either end may come first."""
    words = name_words(name)
    return {"".join(words[start:] + words[:start]) for start in range(len(words))}


def may_be_called(name: str, run_together: str) -> bool:
    """Return whether a download's `run_together` name, perhaps with a nickname, fits `name`."""
    letters, words = folded(run_together), name_words(name)
    ends = tuple(word for word in words if len(word) > 1)
    has_a_word = letters.isalpha() and (letters.startswith(ends) or letters.endswith(ends))
    return has_a_word or letters in (*words, *spellings(name))


def stem(file_name: str) -> str:
    """Return a file's name without its extension, or without both in `a.tar.gz`, `a.ipynb.txt`."""
    return re.sub(r"(?i)(?<=.)\.(ipynb|py|tar)$", "", os.path.splitext(file_name)[0])


def may_be_work(file_name: str) -> bool:
    """Return whether a file is a notebook, a script or an archive, and not a support file."""
    return file_name.lower().endswith(_WORK) and file_name not in STARTER_FILES


def is_course_file(file_name: str) -> bool:
    """Return whether a file is one of the starter's support files, or a README."""
    return file_name in STARTER_FILES or file_name.lower().startswith("readme.")


def short_name(assignment: str) -> str:
    """Return an assignment's name up to its first underscore, such as `hw3`."""
    return assignment.partition("_")[0].lower()


def names_assignment(word: str, assignment: str) -> bool:
    """Return whether a word is the assignment's short name, or a word such as `homework2`."""
    return word.lower() == short_name(assignment) or bool(_ASSIGNMENT_WORDS.fullmatch(word.lower()))


def is_personal_word(word: str, assignment: str) -> bool:
    """Return whether a lower-case word could name a person, and not an assignment or a draft."""
    is_usual = _ASSIGNMENT_WORDS.fullmatch(word) or _DRAFT_WORDS.fullmatch(word)
    return not is_usual and word not in assignment.lower().split("_")


def without_copy_marks(name: str) -> str:
    """Return a name without the number that a browser or a platform adds, or Otter's time."""
    return re.sub(r"\(\d+\)|-\d$|_\d{4}_\d\d_\d\dt[\d_]+$", " ", name.lower())


def is_personal(name: str, assignment: str) -> bool:
    """Return whether a file's name has a word that could name a person."""
    name = re.sub(
        r"(?<![a-z])(hw|homework|assignment)[ _-]\d(?!\d)", r"\1", without_copy_marks(name)
    )
    return any(is_personal_word(word, assignment) for word in re.findall(r"[^\W_]+", name))
