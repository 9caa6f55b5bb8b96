"""What the name of a file, a folder or a person says."""

import os
import re
import unicodedata
from collections.abc import Iterable

from heldout.uploads.archives import TAR_SUFFIXES
from heldout.uploads.submission import STARTER_FILES

_WORK = (".ipynb", ".py", ".zip", *TAR_SUFFIXES)
_ASSIGNMENT_WORDS = re.compile(r"(?:hw|homework|assignment|lab|pset|作业)\d*")
# What people call their own files and folders, as opposed to what they call each other.
_DRAFT_WORDS = re.compile(
    r"untitled\d*|copy\d*|of|v\d+|(?:version|draft|attempt|try)\d*|final|old|new|backup|first"
    r"|second|my|(?:my)?work|original|starter|solutions?|solved|answers?|notebooks?|submission"
    r"|scratch|src|code|main|helpers?|utils?|tests?|副本"
)


def folded(text: str) -> str:
    """Letters and digits alone, without case or accents."""
    return "".join(filter(str.isalnum, unicodedata.normalize("NFKD", text).casefold()))


def unpadded(id_: str) -> str:
    """An id as a spreadsheet leaves it, without leading zeros."""
    return id_.lstrip("0") or "0" if id_.isdigit() else id_


def loose_id(id_: str) -> str:
    """Equal for ids that differ only in case or in leading zeros."""
    return unpadded(id_.casefold())


def same_letters(name: str, other: str) -> bool:
    """Whether two names may be one, run together in another order as Canvas does."""
    return sorted(folded(name)) == sorted(folded(other))


def stem(file_name: str) -> str:
    """A file's name without its extension, or both of them in `a.tar.gz` and `a.ipynb.txt`."""
    return re.sub(r"(?i)(?<=.)\.(ipynb|py|tar)$", "", os.path.splitext(file_name)[0])


def may_be_work(file_name: str) -> bool:
    return file_name.lower().endswith(_WORK) and file_name not in STARTER_FILES


def is_courses_own(file_name: str) -> bool:
    return file_name in STARTER_FILES or file_name.lower().startswith("readme.")


def short_name(assignment: str) -> str:
    return assignment.partition("_")[0].lower()


def names_assignment(word: str, assignment: str) -> bool:
    return word.lower() == short_name(assignment) or bool(_ASSIGNMENT_WORDS.fullmatch(word.lower()))


def personal_words(words: Iterable[str], assignment: str) -> list[str]:
    """Those of the lower-case `words` that say neither which assignment nor which draft."""
    own = assignment.lower().split("_")
    return [
        word
        for word in words
        if not (word in own or _ASSIGNMENT_WORDS.fullmatch(word) or _DRAFT_WORDS.fullmatch(word))
    ]


def is_personal(name: str, assignment: str) -> bool:
    """Whether a name says more than which assignment and which draft."""
    # Browsers and Canvas number their copies, and Otter adds the time to its exports.
    name = re.sub(r"\(\d+\)|-\d$|_\d{4}_\d\d_\d\dt[\d_]+$", " ", name.lower())
    name = re.sub(r"(?<![a-z])(hw|homework|assignment)[ _-]\d(?!\d)", r"\1", name)
    return bool(personal_words(re.findall(r"[^\W_]+", name), assignment))
