"""Making an nbgrader course, and bringing one up to date."""

import hashlib
import os
import re
import zoneinfo
from collections.abc import Iterator
from contextlib import contextmanager
from copy import deepcopy
from pathlib import Path

from jupyter_core.paths import jupyter_config_path
from nbgrader.api import Gradebook
from nbgrader.coursedir import CourseDirectory
from nbgrader.exchange import ExchangeFactory
from nbgrader.exchange.default import Exchange
from traitlets.config.loader import Config, PyFileConfigLoader

from heldout.authoring.notebook import make_notebook, notebook_bytes
from heldout.authoring.translation import require_usable
from heldout.course.folder import read_source
from heldout.course.written import remember_starter
from heldout.errors import UserError, unknown_name_error
from heldout.files import write_atomically
from heldout.gradebook.opening import open_gradebook
from heldout.grading.assignment import FrozenAssignment
from heldout.platforms.nbgrader.access import REPLACED, make_course_private
from heldout.platforms.nbgrader.answers import make_answers_private, refuse_readable_answers
from heldout.platforms.nbgrader.converters import students_with_folder
from heldout.platforms.nbgrader.database import refuse_to_lose_marks
from heldout.platforms.nbgrader.settings import (
    SETTINGS_FILE,
    CourseSettings,
    held_back_advice,
    read_nbgrader_settings,
    released_in,
    write_nbgrader_settings,
)
from heldout.platforms.nbgrader.source import graded_notebook, source_files
from heldout.runner.client import CannotContain, Sandbox
from heldout.views.location import DEFAULT_TERM

CONFIG_FILE = "nbgrader_config.py"
OWN_EXCHANGE = "exchange"  # in the course's folder, for a site that has no exchange

_IMPORT = "from heldout.platforms.nbgrader.config import configure"
_CONFIG = f"""\
{_IMPORT}

c = get_config()  # noqa: F821
configure(c, __file__)  # grades through heldout, with the settings in {SETTINGS_FILE}

# Your own settings go below. They win over those, and `heldout nbgrader` keeps them.
# c.StudentFeedback.show_hidden = True  # feedback shows the hidden cases that failed
# c.LateSubmissionPlugin.penalty_method = "zero"
"""


def make_course(root: Path, names: list[str], given: CourseSettings) -> Iterator[str]:
    """Create or update the nbgrader course at `root`, and yield a line about each thing done.

    Settings that `given` leaves empty stay as they were. With no `names`, a new course gets every
    assignment, and an existing one keeps those that it has.
    """
    root = Path(os.path.abspath(root))
    site = _site_config()
    settings = _merged_settings(root, given, site)
    answers = settings.find_course(root)
    chosen = [FrozenAssignment(f) for f in answers.assignments(names or [*settings.assignments])]
    known = {each.language for folder in answers.assignments() for each in folder.languages}
    if given.language and given.language not in known:
        raise unknown_name_error("language", given.language, sorted(known))
    released = {frozen: released_in(frozen.folder, settings.language) for frozen in chosen}
    for frozen, folder in released.items():
        require_usable(folder, frozen.suite)
        if settings.course and not folder.is_imported:  # it may be edited but not yet built
            remember_starter(folder, notebook_bytes(make_notebook(folder, frozen.suite)))
    sources = {frozen: source_files(released[frozen], frozen.suite) for frozen in chosen}
    _require_working_sandbox()
    refuse_readable_answers(answers)
    with _restored_on_error(root / SETTINGS_FILE):
        write_nbgrader_settings(root, settings)  # loading the configuration reads them
        course, exchange = _open_course(root, site)
        held = [] if names else [frozen for frozen in chosen if _is_held_back(course, frozen)]
        for frozen in chosen:
            if frozen not in held:
                _refuse_lost_marks(course, frozen)
    yield from make_answers_private(answers, course)
    for frozen, files in sources.items():
        name = frozen.folder.name
        if frozen in held:
            yield f"{name}: left as it is. {held_back_advice(name, root)}"
            continue
        yield from _update_source(course, name, files, settings.assignments.get(name, {}))
        language = settings.languages[name] = released[frozen].language
        if settings.language not in ("", language):
            yield f"  in English, since it has no translation into {settings.language}"
        settings.versions[name] = frozen.version
        settings.assignments[name] = {file: _digest(data) for file, data in files.items()}
        write_nbgrader_settings(root, settings)
    if (usual := _site_exchange(site)) not in ("", exchange):
        yield f"Students' settings name another exchange, {usual}, so tell them of this one"
    yield f"Course {course.course_id} is ready in {root}, with its exchange in {exchange}"


def _require_working_sandbox() -> None:
    """Raise UserError if the sandbox does not work here, before any student has handed in."""
    try:
        with Sandbox() as sandbox:
            _ = sandbox.layers
    except CannotContain as error:  # its advice would be --trust, which nbgrader lacks
        raise UserError(str(error)) from error


@contextmanager
def _restored_on_error(path: Path) -> Iterator[None]:
    """Restore a file's earlier contents, if it had any, when the block raises UserError."""
    before = path.read_bytes() if path.exists() else None
    try:
        yield
    except UserError:
        if before is not None:
            write_atomically(path, before)
        raise


def _open_course(root: Path, site: Config) -> tuple[CourseDirectory, str]:
    """Set up the course's configuration, folders and gradebook, and return it with its exchange.

    Both are as nbgrader will find them. The exchange is a folder's path or a service's name.
    """
    config = deepcopy(site)
    config.merge(_install_config(root / CONFIG_FILE))
    course = CourseDirectory(config=config)
    if not os.path.exists(course.root) or not root.samefile(course.root):
        raise UserError(f"{root / CONFIG_FILE} puts the course in {course.root}; name that folder")
    exchange = _exchange_service(config)
    if not exchange:
        folder = root / Exchange(config=config).root
        if not folder.exists():
            folder.mkdir(parents=True)
            folder.chmod(0o1777)
        exchange = str(folder)
    make_course_private(course)
    with open_gradebook(root / DEFAULT_TERM):  # so that the app can start before any grading
        return course, exchange


def _site_config() -> Config:
    """Return the settings that nbgrader reads before a course's own, as from /etc/jupyter."""
    config = Config()
    for folder in reversed(jupyter_config_path()):
        path = Path(folder, CONFIG_FILE)
        if os.path.isfile(path) and _is_config_without_heldout(path):
            config.merge(_load_config(path))
    return config


def _exchange_service(config: Config) -> str:
    """Return the package of an exchange that is not a folder, such as ngshare's, or else ""."""
    collect = ExchangeFactory(config=config).collect
    return "" if issubclass(collect, Exchange) else str(collect.__module__.partition(".")[0])


def _site_exchange(site: Config) -> str:
    """Return the exchange that students use without being told of one, or "" if there is none."""
    folder = Exchange(config=site).root
    is_set_up = "root" in site.Exchange or os.path.isdir(folder)  # nbgrader has a default
    return _exchange_service(site) or (os.path.normpath(folder) if is_set_up else "")


def _merged_settings(root: Path, given: CourseSettings, site: Config) -> CourseSettings:
    """Check the `given` settings, and return them laid over the course's saved or default ones."""
    if given.exchange and (service := _exchange_service(site)):
        raise UserError(f"this site's exchange is {service}, not a folder; leave out --exchange")
    if given.course_id and not re.fullmatch(r"\w[\w.-]*", given.course_id):
        raise UserError("--course-id takes letters, digits, '_', '-' and '.', such as ml-2027")
    if given.timezone and given.timezone not in zoneinfo.available_timezones():
        raise UserError(f"no time zone {given.timezone!r}; name one such as Asia/Shanghai or UTC")
    settings = read_nbgrader_settings(root)
    # A course that was there before heldout keeps the id and the exchange that it has.
    if not (root / SETTINGS_FILE).exists() and not _is_config_without_heldout(root / CONFIG_FILE):
        if "course_id" not in site.CourseDirectory:
            settings.course_id = re.sub(r"[^\w.-]+", "-", root.name).strip(".-") or "course"
        settings.exchange = OWN_EXCHANGE
    # The site's exchange is used, unless students have already handed work in to the course's own.
    is_unused = settings.exchange == OWN_EXCHANGE and not any(root.glob("exchange/*/inbound/*"))
    if is_unused and _site_exchange(site):
        settings.exchange = ""
    for option in ("course", "course_id", "exchange", "timezone", "language"):
        setattr(settings, option, getattr(given, option) or getattr(settings, option))
    return settings


def _is_config_without_heldout(path: Path) -> bool:
    """Return whether a configuration file exists and does not import heldout's `configure`."""
    return path.exists() and _IMPORT not in read_source(path)


def _install_config(path: Path) -> Config:
    """Create the configuration file, or prepend heldout's lines if it lacks them, and load it."""
    if not path.exists():
        write_atomically(path, _CONFIG.encode())
    elif _is_config_without_heldout(path):
        path.write_text(f"{_CONFIG}\n{read_source(path)}", encoding="utf-8")
    return _load_config(path)


def _load_config(path: Path) -> Config:
    """Run an nbgrader configuration file and return its settings, or raise UserError."""
    try:
        return PyFileConfigLoader(str(path)).load_config()
    except Exception as error:
        raise UserError(f"{path} fails to load: {type(error).__name__}: {error}") from None


def _is_held_back(course: CourseDirectory, frozen: FrozenAssignment) -> bool:
    """Return whether upgrading heldout has changed an assignment that students may already have."""
    name, steps = frozen.folder.name, (course.submitted_directory, course.autograded_directory)
    is_out = _is_generated(course, name) or any(
        students_with_folder(course, s, name) for s in steps
    )
    return is_out and read_nbgrader_settings(Path(course.root)).holds_back(name, frozen.version)


def _is_generated(course: CourseDirectory, name: str) -> bool:
    """Return whether `nbgrader generate_assignment` has made the assignment's release folder."""
    return os.path.exists(course.format_path(course.release_directory, ".", name))


def _refuse_lost_marks(course: CourseDirectory, frozen: FrozenAssignment) -> None:
    """Raise UserError if updating the assignment would remove a cell that a person has marked.

    `autograde` would refuse that too, but now the old scores still stand.
    """
    name = frozen.folder.name
    if students_with_folder(course, course.autograded_directory, name):
        with Gradebook(course.db_url, course.course_id) as gradebook:
            refuse_to_lose_marks(gradebook, name, graded_notebook(frozen.folder, frozen.suite))


def _update_source(
    course: CourseDirectory, name: str, files: dict[str, bytes], written_digests: dict[str, str]
) -> Iterator[str]:
    """Write an assignment's changed files into source/, and yield lines that report on it.

    A file that differs from its entry in `written_digests` was edited by the instructor, so a copy
    of it is kept first.
    """
    source = Path(course.format_path(course.source_directory, ".", name))
    found = {file: (source / file).read_bytes() for file in files if (source / file).exists()}
    changed = [file for file, data in files.items() if found.get(file) != data]
    for file in changed:
        if file in found and _digest(found[file]) != written_digests.get(file):
            kept = Path(course.root, REPLACED, name, _digest(found[file]), file)
            write_atomically(kept, found[file])
            make_course_private(course)
            yield f"{name}: your own version of {file} is kept as {kept}"
        write_atomically(source / file, files[file])
    yield f"{name}: {len(changed)} of {len(files)} files written"
    if changed and _is_generated(course, name):
        yield f"  to renew the students' copy: nbgrader generate_assignment {name} --force"
    if students_with_folder(course, course.autograded_directory, name):
        yield f"  to regrade, if tests or points changed: nbgrader autograde {name}"


def _digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()[:12]
