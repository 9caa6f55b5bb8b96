"""Reading the Python and package versions that a course states, and what assignments need."""

import sys
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Annotated

import msgspec

from heldout.course.folder import AssignmentFolder, Course, find_course, read_source
from heldout.errors import UserError, too_new_error
from heldout.files import write_atomically
from heldout.supported.baseline import BASELINE_RELEASES
from heldout.supported.needs import NO_NEEDS, Needs
from heldout.supported.releases import GRADER_VERSIONS, release_of

STATEMENT_FORMAT = 1
THIS_PYTHON = "{}.{}".format(*sys.version_info)

# What a course with no statement means. Finished terms rely on it, so it must never change.
_UNSTATED = Path(__file__).with_name("unstated.json")

# Names and versions go to pip and into a shell script, so nothing else may pass for one.
_Python = Annotated[str, msgspec.Meta(pattern=r"\A3\.[1-9][0-9]\Z")]
_Name = Annotated[str, msgspec.Meta(pattern=r"\A[a-z0-9]+(-[a-z0-9]+)*\Z")]
_Version = Annotated[str, msgspec.Meta(pattern=r"\A[0-9][0-9a-z.!+]*\Z")]


class StatedVersions(msgspec.Struct, forbid_unknown_fields=True):
    """The contents of a course's `assignments/environment.json`."""

    format: int
    pythons: Annotated[list[_Python], msgspec.Meta(min_length=1)]  # any of them may grade
    packages: dict[_Name, _Version]

    @property
    def libraries(self) -> dict[str, str]:
        """Return the versions of numpy and SciPy, which every assignment's code may use."""
        return {name: self.packages[name] for name in BASELINE_RELEASES}

    @property
    def identity(self) -> list[str]:
        """Return the Python and library releases that a stored run depends on.

        The list is empty if they are the defaults, which a course with no statement gets.
        """
        ours, usual = (
            [*sorted(statement.pythons), *map(release_of, statement.libraries.values())]
            for statement in (self, _read_statement_file(_UNSTATED))
        )
        return [] if ours == usual else ours

    def agrees_with(self, needs: Needs) -> bool:
        """Return whether tables that were frozen with `needs` can be graded with these versions."""
        frozen = needs.packages | needs.required
        return max(self.pythons) >= needs.python and all(
            release_of(frozen[name]) == release_of(self.packages[name])
            for name in frozen.keys() & self.packages.keys()
        )


def statement_path(course: Course) -> Path:
    return course.root / "assignments" / "environment.json"


def read_statement(course: Course) -> StatedVersions:
    """Return the course's `environment.json`, or the default versions if it has none."""
    path = statement_path(course)
    return _read_statement_file(path if path.exists() else _UNSTATED)


def write_statement(course: Course, statement: StatedVersions) -> None:
    """Check `statement`, and save it as the course's `environment.json`."""
    data = msgspec.json.format(msgspec.json.encode(statement)) + b"\n"
    parse_statement(data.decode(), "the new environment")
    write_atomically(statement_path(course), data)


def write_default_statement(course: Course) -> None:
    """Give a course that has no assignments yet the bundled course's statement."""
    if not statement_path(course).parent.exists():
        write_statement(course, read_statement(find_course()))


def _read_statement_file(path: Path) -> StatedVersions:
    return parse_statement(read_source(path), str(path))


class _Versioned(msgspec.Struct):
    """The format number of a statement, which is checked before the rest is parsed."""

    format: int


def parse_statement(text: str, origin: str) -> StatedVersions:
    """Parse and check the JSON of a statement. Raises a UserError that names `origin`."""
    try:
        if msgspec.json.decode(text, type=_Versioned).format > STATEMENT_FORMAT:
            raise too_new_error(origin)
        statement = msgspec.json.decode(text, type=StatedVersions)
    except (msgspec.DecodeError, RecursionError) as error:
        raise UserError(
            f'{origin} can\'t be used: {error}. Write Pythons as "3.13", from 3.10 on, and '
            'packages in lower case with one version each, as "scikit-learn": "1.9.1"'
        ) from None
    for library in sorted(BASELINE_RELEASES.keys() - statement.packages.keys()):
        raise UserError(f"{origin} must give a version of {library}")
    return statement


@dataclass(frozen=True)
class Environment:
    """What an interpreter must have in order to run the code of some assignments."""

    pythons: list[str]  # oldest first
    packages: dict[str, str]  # an empty version stands for any
    # What those packages need in turn. A new environment gets these versions, but none is checked.
    indirect: dict[str, str] = field(default_factory=dict)

    def mismatch(self) -> str:
        """Return how the running interpreter differs, or "" if it fits."""
        if THIS_PYTHON not in self.pythons:
            return (
                f"needs Python {' or '.join(self.pythons)}, and {sys.executable} is {THIS_PYTHON}"
            )
        for name, wanted in self.packages.items():
            found = GRADER_VERSIONS[name] if name in GRADER_VERSIONS else _installed_version(name)
            if not found or (wanted and release_of(found) != release_of(wanted)):
                return f"needs {name} {wanted}, and {sys.executable} has {found or 'none'}"
        return ""

    @property
    def pins(self) -> list[str]:
        """Return a pip requirement for every package, such as `numpy==2.1.0`."""
        versions = sorted((self.indirect | self.packages).items())
        return [f"{name}=={version}" if version else name for name, version in versions]


def _installed_version(package: str) -> str:
    """Return the installed version of `package`, or "" if it is not installed."""
    from importlib import metadata  # slow to import, and most courses state only numpy and SciPy

    return next((each.version for each in metadata.distributions(name=package)), "")


def environment_of(*parts: AssignmentFolder | Course) -> Environment:
    """Return the Pythons and packages that suit all these assignments of one course.

    Passing the course itself adds no package to those that it states. Raises UserError if two
    assignments need different releases of a package.
    """
    statement = read_statement(
        parts[0].course if isinstance(parts[0], AssignmentFolder) else parts[0]
    )
    pythons, unpinned = sorted(statement.pythons), dict[str, str]()
    declared: dict[str, str] = {}
    indirect: dict[str, set[str]] = {}
    for needs in (frozen_needs(part) for part in parts if isinstance(part, AssignmentFolder)):
        if not statement.agrees_with(needs):  # these tables can only be frozen again
            unpinned |= dict.fromkeys(needs.packages, "")
            continue
        pythons = [python for python in pythons if python >= needs.python]
        for name, version in needs.packages.items():
            if release_of(declared.setdefault(name, version)) != release_of(version):
                raise UserError(
                    f"these assignments need both {name} {declared[name]} and {version}; name "
                    f"one at a time, or choose for all: heldout environment {name}=={version}"
                )
        for name, version in needs.required.items():
            indirect.setdefault(name, set()).add(version)
    agreed = {name: min(versions) for name, versions in indirect.items() if len(versions) == 1}
    return Environment(pythons, unpinned | declared | statement.packages, agreed)


def runtime_of(folder: AssignmentFolder) -> Environment:
    """Return an assignment's environment, without the stated packages that it does not use."""
    whole, needs = environment_of(folder), frozen_needs(folder)
    used = {*BASELINE_RELEASES, "matplotlib", *needs.packages, *needs.required}
    return replace(whole, packages={k: v for k, v in whole.packages.items() if k in used})


class _Tables(msgspec.Struct):
    """The one field of an assignment's frozen tables that this module reads."""

    needs: Needs = NO_NEEDS


def frozen_needs(folder: AssignmentFolder) -> Needs:
    """Return the versions that an assignment's tables need, or NO_NEEDS if they can't be read."""
    try:
        return msgspec.json.decode(folder.tables.read_bytes(), type=_Tables).needs
    except (FileNotFoundError, msgspec.DecodeError):  # the command makes them, or says what to do
        return NO_NEEDS
