"""Reading and updating the catalogues of translations, which are gettext .po files.

Start reading at `read_catalogue`, which needs Babel only for a file that has changed. `updating.py`
writes the files.
"""

import gettext
import hashlib
import io
import json
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING

from heldout.errors import UserError
from heldout.files import write_atomically
from heldout.messages import TEMPLATE_FIELD, Catalogue

if TYPE_CHECKING:
    from babel import messages as babel

ENGLISH = "en"
ENGINE_LOCALES = Path(__file__).parent


def engine_po_files(language: str, course: Path | None = None) -> list[Path]:
    """Return the .po files that may translate the engine's messages: its own, then the course's."""
    folders = [ENGINE_LOCALES, *([course / "locales"] if course else [])]
    return [folder / f"{language}.po" for folder in folders]


def read_catalogue(language: str, *paths: Path) -> Catalogue:
    """Return a catalogue of the usable entries in those `paths` that exist. A later file wins."""
    entries: dict[str, list[str]] = {}
    rule = Catalogue.plural_rule
    for path in paths:
        if path.is_file():
            found, rule = _usable_entries(path, path.read_bytes())
            entries |= found
    return Catalogue(language, entries, rule)


@lru_cache(maxsize=32)
def _usable_entries(path: Path, data: bytes) -> tuple[dict[str, list[str]], str]:
    """Return a .po file's usable entries and its plural rule.

    They are cached in `__pycache__` if possible, since even English work reads every language.
    """
    cache_file = path.parent / "__pycache__" / f"{path.name}.json"
    digest = hashlib.sha256(Path(__file__).read_bytes() + data).hexdigest()
    with suppress(OSError, ValueError):
        made_from, entries, rule = json.loads(cache_file.read_bytes())
        if made_from == digest:
            return entries, rule
    po = parse_po(path, data)
    entries = {entry_forms(m.id)[0]: entry_forms(m.string) for m in po if m.id and not fault_of(m)}
    with suppress(OSError):
        write_atomically(cache_file, json.dumps([digest, entries, po.plural_expr]).encode())
    return entries, po.plural_expr


def parse_po(path: Path, data: bytes) -> "babel.Catalog":
    """Parse the bytes of a .po file with Babel. Raises UserError if they are not valid."""
    from babel.messages.pofile import PoFileError, read_po

    try:
        po = read_po(io.StringIO(data.decode("utf-8-sig"), newline=None), abort_invalid=True)
        gettext.c2py(po.plural_expr)
    except UnicodeDecodeError:
        raise UserError(f"{path} is not UTF-8; save it again in that encoding") from None
    except (PoFileError, ValueError, LookupError) as error:
        raise UserError(f"{path} can't be read as a .po file: {error}") from None
    return po


def entry_forms(text: object) -> list[str]:
    """Return an entry's English or its translation, as one string for each plural form."""
    return list(text) if isinstance(text, (list, tuple)) else [str(text or "")]


def fault_of(entry: "babel.Message") -> str:
    """Return why an entry can't be used, so that English is shown in its place, or ""."""
    translations = entry_forms(entry.string)
    if not all(translations):
        return "is not translated"
    if entry.fuzzy:
        return "is marked fuzzy"
    wanted = _placeholders(entry_forms(entry.id)[-1])
    # A plural form may spell its number out, as in "one row".
    optional = {"n"} if entry.pluralizable else set()
    if any(not wanted - optional <= _placeholders(text) <= wanted for text in translations):
        return "has other placeholders than the English"
    return ""


def _placeholders(text: str) -> set[str]:
    """Return the text inside the braces of each of a template's placeholders."""
    return {match[1] for match in TEMPLATE_FIELD.finditer(text)}
