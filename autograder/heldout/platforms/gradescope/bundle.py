"""Building the autograder zip: Otter's files, heldout's scripts and engine, and one assignment."""

import io
import json
import stat
import tempfile
import zipfile
from pathlib import Path

import msgspec
from otter import generate
from packaging.utils import canonicalize_name

from heldout.authoring.tables import tables_bytes
from heldout.course.current import read_suite
from heldout.course.folder import (
    BUNDLED,
    PACKAGE,
    AssignmentFolder,
    Course,
    has_source,
    read_source,
)
from heldout.course.imported import files_in
from heldout.course.needs import data_files
from heldout.course.suite import SUITE_FORMAT, Suite, function_names
from heldout.course.texts import read_texts
from heldout.course.written import history_path
from heldout.environment.building import requirements
from heldout.environment.statement import Environment, runtime_of, statement_path
from heldout.locales import engine_po_files
from heldout.messages import say
from heldout.platforms.gradescope import layout
from heldout.platforms.gradescope.results import encode_results, grader_failure

_SCRIPTS = ("setup.sh", "run_autograder")
_TESTED_PYTHONS = ("3.10", "3.11")  # with the pins in requirements.txt

# Ready-made results that run_autograder falls back on, since copying them needs no working Python.
_FALLBACKS = {
    layout.UNFINISHED: say("the grader stopped before it finished, perhaps for lack of memory"),
    layout.OVERTIME: say("the grader did not stop within Gradescope's 10 minutes"),
}


def autograder_zip(folder: AssignmentFolder) -> bytes:
    """Return an assignment's autograder zip. The same sources give the same bytes."""
    suite = read_suite(folder)
    # heldout's scripts replace Otter's, which install Miniforge under /root and run the notebook.
    files = _otter_files(folder.name) | _image_files(runtime_of(folder))
    texts = read_texts(folder.english, suite)
    files |= {name: encode_results(grader_failure(why, texts)) for name, why in _FALLBACKS.items()}
    files[layout.ASSIGNMENT] = folder.name.encode()
    files[layout.LANGUAGE] = folder.language.encode()
    files |= _named_in_zip(f"{layout.ENGINE}/{PACKAGE.name}", PACKAGE, _engine_sources())
    files |= _named_in_zip(
        layout.COURSE,
        folder.course.root,
        _assignment_stubs(folder.course) | _assignment_files(folder, suite),
    )
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, data in sorted(files.items()):
            member = zipfile.ZipInfo(name)
            member.external_attr = (stat.S_IFREG | (0o755 if name in _SCRIPTS else 0o644)) << 16
            archive.writestr(member, data, zipfile.ZIP_DEFLATED)
    return buffer.getvalue()


def _otter_files(assignment: str) -> dict[str, bytes]:
    """Return the files, by name, that Otter needs in an autograder zip with heldout's plugin."""
    plugin = {"heldout.platforms.otter.Heldout": {"format": layout.ZIP_FORMAT}}
    with tempfile.TemporaryDirectory() as empty:
        config, made = Path(empty, "config.json"), Path(empty, "made.zip")
        config.write_text(json.dumps({"plugins": [plugin], "print_summary": False}))
        generate.main(
            tests_dir=empty,
            output_path=str(made),
            config=str(config),
            no_requirements=True,
            no_environment=True,
        )
        with zipfile.ZipFile(made) as archive:
            files = {name: archive.read(name) for name in archive.namelist()}
    files["tests/.keep"] = b"Otter needs this folder. The cases are under course/.\n"
    # Otter gives up before any plugin runs unless it sees one *.ipynb, or else one *.py, at the
    # top. It copies this folder there, so a notebook in a subfolder or a PDF reaches the engine.
    # The folder is named like an exported script, and Otter never replaces a file with a folder.
    files[f"files/{assignment}.py/.keep"] = b"Otter takes this folder for the submission.\n"
    return files


def _named_in_zip(prefix: str, root: Path, files: dict[Path, bytes]) -> dict[str, bytes]:
    """Return the files by their names in the zip, where `prefix` takes the place of `root`."""
    return {f"{prefix}/{path.relative_to(root).as_posix()}": data for path, data in files.items()}


def _image_files(environment: Environment) -> dict[str, bytes]:
    """Return the two scripts, and the lists of Pythons and packages that setup.sh installs from."""
    files = {name: Path(__file__).with_name(name).read_bytes() for name in _SCRIPTS}
    lists = {"pythons.txt": environment.pythons, "requirements.txt": _requirements(environment)}
    return files | {name: "\n".join([*lines, ""]).encode() for name, lines in lists.items()}


def _requirements(environment: Environment) -> list[str]:
    """Return the lines of the image's requirements.txt.

    They are heldout's tested pins together with the assignment's. If the assignment needs another
    Python or a conflicting version, they are requirements for pip to resolve instead.
    """
    lines = Path(__file__).with_name("requirements.txt").read_text(encoding="utf-8").splitlines()
    tested = {canonicalize_name(n): v for n, v in (line.split("==") for line in lines[1:])}
    if environment.pythons[0] not in _TESTED_PYTHONS or any(
        tested.get(canonicalize_name(name), version) != version
        for name, version in environment.packages.items()
    ):
        # The autograder parses no typed times, so it needs no dateparser.
        return [each for each in requirements(environment) if not each.startswith("dateparser")]
    return lines + [pin for pin in environment.pins if pin.partition("==")[0] not in tested]


def _engine_sources() -> dict[Path, bytes]:
    """Return the engine's files, without BUNDLED, which holds every assignment's answers."""
    patterns = ("**/*.py", "**/templates/*", "locales/*.po", "environment/*.json")
    paths = [path for pattern in patterns for path in PACKAGE.glob(pattern)]
    return {path: path.read_bytes() for path in paths if BUNDLED not in path.parents}


def _assignment_files(folder: AssignmentFolder, suite: Suite) -> dict[Path, bytes]:
    """Return the files of one assignment that the autograder needs, in all its languages."""
    sources, paths = list(folder.sources()), [history_path(folder), statement_path(folder.course)]
    sources += filter(has_source, [folder.path / "alternatives.py"])  # repairs borrow from these
    for each in folder.languages:
        sources += filter(has_source, [each.answers, each.markdown("notebook.md")])
        # The starters and their history tell the text that students were given from their own.
        paths.append(each.starter / f"{folder.name}.ipynb")
        paths += [each.messages, engine_po_files(each.language, folder.course.root)[-1]]
    files = {path: read_source(path).encode() for path in sources}
    if folder.is_imported:
        files |= {folder.path / name: data for name, data in files_in(folder.path).items()}
    files |= {folder.path / name: data for name, data in data_files(folder, suite.needs).items()}
    files[folder.tables] = tables_bytes(folder, suite)
    return files | {path: path.read_bytes() for path in paths if path.exists()}


def _assignment_stubs(course: Course) -> dict[Path, bytes]:
    """Return a stub of each assignment, with just the function names that identify its notebook."""
    files = {}
    for name, functions in function_names(course).items():
        other, tasks = (
            AssignmentFolder(course, name),
            [{"name": task} for task in sorted(functions)],
        )
        files[other.path / "tasks.py"] = b""
        files[other.tables] = msgspec.json.encode(
            {"format": SUITE_FORMAT, "seed": "", "tasks": tasks}
        )
    return files
