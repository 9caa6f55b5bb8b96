"""Which releases of numpy and SciPy the grader has. The course states them."""

import re
from importlib.util import find_spec
from pathlib import Path

from heldout.supported.baseline import BASELINE_RELEASES


def release_of(version: str) -> str:
    """Return the first two numbers of a version. Versions that share them count as alike."""
    return ".".join(version.split(".")[:2])


def installed_version(library: str) -> str:
    """Return the version of numpy or SciPy, or "" if it is absent, without the slow import."""
    spec = find_spec(library)
    try:
        text = Path(spec.origin or "").with_name("version.py").read_text("utf-8") if spec else ""
    except (OSError, ValueError):
        return ""
    found = re.search(r"""(?m)^version = ["'](.+)["']""", text)
    return found[1] if found else ""


# In a notebook, the kit replaces these with the versions in checks.json.
GRADER_VERSIONS = {library: installed_version(library) for library in BASELINE_RELEASES}


def baseline_covers(dotted: str) -> bool:
    """Return whether the baseline describes the grader's release of this name's library."""
    library = dotted.partition(".")[0]
    return release_of(GRADER_VERSIONS.get(library, "")) == BASELINE_RELEASES.get(library, "")
