"""Building the zip: Otter's files, our scripts, the engine, and one assignment."""

import io
import re
import stat
import zipfile
from pathlib import Path

import msgspec

from heldout.authoring.tables import tables_bytes
from heldout.course.folder import BUNDLED, PACKAGE, Course, Folder, has_source, read_source
from heldout.course.needs import data_files
from heldout.course.suite import SUITE_FORMAT, Suite, function_names, read_suite
from heldout.course.texts import read_texts
from heldout.course.written import history_path
from heldout.errors import UserError
from heldout.locales import engine_files
from heldout.messages import say
from heldout.platforms.gradescope import layout
from heldout.platforms.gradescope.results import encode, grader_failure
from heldout.platforms.otter import otter_files
from heldout.supported.needs import Needs

_SCRIPTS = ("setup.sh", "run_autograder")

# run_autograder falls back on these, which need no working Python.
_FALLBACKS = {
    layout.UNFINISHED: say("the grader stopped before it finished, perhaps for lack of memory"),
    layout.OVERTIME: say("the grader did not stop within Gradescope's 10 minutes"),
}


def autograder_zip(folder: Folder) -> bytes:
    """The same sources give the same bytes."""
    suite = read_suite(folder)
    needs = suite.needs
    # Ours replace Otter's scripts, which install Miniforge under /root and run the notebook.
    files = otter_files(folder.name) | _image_files(needs)
    texts = read_texts(folder.english, suite)
    files |= {name: encode(grader_failure(why, texts)) for name, why in _FALLBACKS.items()}
    files[layout.ASSIGNMENT] = folder.name.encode()
    files[layout.LANGUAGE] = folder.language.encode()
    files |= _under(f"{layout.ENGINE}/{PACKAGE.name}", PACKAGE, _engine())
    files |= _under(
        layout.COURSE, folder.course.root, _outlines(folder.course) | _own(folder, suite)
    )
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, data in sorted(files.items()):
            member = zipfile.ZipInfo(name)
            member.external_attr = (stat.S_IFREG | (0o755 if name in _SCRIPTS else 0o644)) << 16
            archive.writestr(member, data, zipfile.ZIP_DEFLATED)
    return buffer.getvalue()


def _under(prefix: str, root: Path, files: dict[Path, bytes]) -> dict[str, bytes]:
    return {f"{prefix}/{path.relative_to(root).as_posix()}": data for path, data in files.items()}


def _image_files(needs: Needs) -> dict[str, bytes]:
    here = Path(__file__).parent
    files = {name: (here / name).read_bytes() for name in (*_SCRIPTS, "requirements.txt")}
    files["requirements.txt"] += _more_requirements(needs, files["requirements.txt"].decode())
    if needs.python not in ("3.10", "3.11"):
        raise UserError(
            f"these versions of {', '.join(needs.packages)} need Python {needs.python}, which "
            "Gradescope's image lacks. Install older ones, and freeze the tables again"
        )
    if needs.python == "3.11":  # Ubuntu 22.04 has it as a package of its own
        files["setup.sh"] = files["setup.sh"].replace(b"python3", b"python3.11")
    return files


def _more_requirements(needs: Needs, usual: str) -> bytes:
    """The assignment's packages, as they were when its tables were frozen."""
    pinned = {re.sub("[_.]", "-", line.partition("==")[0].lower()) for line in usual.splitlines()}
    every = needs.packages | needs.required
    return "".join(f"{name}=={every[name]}\n" for name in every if name not in pinned).encode()


def _engine() -> dict[Path, bytes]:
    """In an installed package, BUNDLED holds every assignment's answers."""
    paths = [*PACKAGE.rglob("*.py"), *PACKAGE.glob("**/templates/*"), *PACKAGE.glob("locales/*.po")]
    return {path: path.read_bytes() for path in paths if BUNDLED not in path.parents}


def _own(folder: Folder, suite: Suite) -> dict[Path, bytes]:
    sources, paths = list(folder.sources()), [history_path(folder)]
    for each in folder.languages:
        sources += filter(has_source, [each.answers, each.markdown("notebook.md")])
        # The starters and their history tell the text that students were given from their own.
        paths.append(each.starter / f"{folder.name}.ipynb")
        paths += [each.messages, engine_files(each.language, folder.course.root)[-1]]
    files = {path: read_source(path).encode() for path in sources}
    files |= {folder.path / name: data for name, data in data_files(folder, suite.needs).items()}
    files[folder.tables] = tables_bytes(folder, suite)
    return files | {path: path.read_bytes() for path in paths if path.exists()}


def _outlines(course: Course) -> dict[Path, bytes]:
    """Each assignment as the names of its functions: enough to tell whose notebook came in."""
    files = {}
    for name, functions in function_names(course).items():
        other, tasks = Folder(course, name), [{"name": task} for task in sorted(functions)]
        files[other.path / "tasks.py"] = b""
        files[other.tables] = msgspec.json.encode(
            {"format": SUITE_FORMAT, "seed": "", "tasks": tasks}
        )
    return files
