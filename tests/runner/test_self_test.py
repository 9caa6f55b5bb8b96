"""A machine on which right code would fail gives an error, and never a score."""

import os
from pathlib import Path

import pytest
import scipy

from heldout.runner import doctor, probes
from heldout.runner.client import Sandbox
from tests.settings import IS_ROOT, NAMESPACES_ONLY, NO_LANDLOCK, USER
from tests.support import heldout, json_lines, submission, write_files

USES_SCIPY = """
def hoeffding_bound(m, gamma):
    import os, scipy.special
    open(os.devnull, "w").close()
    return 2 * scipy.special.exp2(-2 * gamma**2 * m / math.log(2))
"""
needs_root = pytest.mark.skipif(not IS_ROOT, reason="needs root")


def with_tmpfs(options, folder="$TMPDIR"):
    """A prefix that mounts an empty file system, which only the command sees."""
    script = f'mount -t tmpfs -o {options} tmpfs "{folder}" && exec "$@"'
    return ["unshare", "--mount", "sh", "-ec", script, "sh"]


@pytest.fixture
def grade_on(open_folder):
    """Return a function that grades right work with a command prefix, into one gradebook."""
    write_files(open_folder, {"s01.ipynb": submission(hoeffding_bound=USES_SCIPY)})
    (open_folder / "tmp").mkdir()
    arguments = ("grade", "hw3", open_folder / "s01.ipynb", "--out", open_folder / "out", "--json")
    environment = os.environ | {"TMPDIR": str(open_folder / "tmp")}
    return lambda prefix: heldout(*arguments, prefix=prefix, env=environment)


def assert_refused(process, cause):
    assert (process.returncode, process.stdout, len(process.stderr.splitlines())) == (2, "", 1)
    assert cause in process.stderr


@needs_root
def test_noexec_stops_root_and_leaves_no_score_behind(grade_on):
    assert_refused(grade_on(with_tmpfs("noexec")), "is mounted noexec")
    # A user namespace mounts the libraries where they are, so there noexec does no harm.
    assert json_lines(grade_on(with_tmpfs("noexec") + NAMESPACES_ONLY))["s01"]["score"] == 50


@needs_root
def test_a_temporary_folder_that_allows_no_devices_costs_nothing(grade_on):
    assert json_lines(grade_on(with_tmpfs("nodev")))["s01"]["score"] == 50


@pytest.mark.parametrize(
    ("prefix", "cause"),
    [
        pytest.param(with_tmpfs("size=8m") + USER, "less than 32 MB free", marks=needs_root),
        pytest.param(
            with_tmpfs("size=1m", Path(scipy.__file__).with_name("special")) + USER,
            "right code raised",
            marks=needs_root,
        ),
        (["prlimit", f"--data={350 * 2**20}"], "ulimit -H -d is too low"),
    ],
    ids=["full disk", "damaged library", "low limit"],
)
def test_other_faults_of_the_machine_are_named(grade_on, prefix, cause):
    assert_refused(grade_on(prefix), cause)


def test_nbgrader_refuses_at_set_up_where_code_cannot_be_contained(open_folder):
    pytest.importorskip("nbgrader")
    process = heldout("nbgrader", open_folder / "course", "hw3", prefix=USER + NO_LANDLOCK)
    assert_refused(process, "user namespace could not be set up (unshare: Operation not permitted)")
    assert "--trust" not in process.stderr and not (open_folder / "course").exists()


def test_doctor_does_not_vouch_for_a_probe_whose_control_fails(monkeypatch, tmp_path):
    monkeypatch.setattr(probes, "FORBIDDEN", [probes.read_answers])
    with Sandbox() as sandbox:
        claim, holds = next(doctor.check_protections(sandbox, [tmp_path / "no such file"]))
    assert "not proven" in claim and not holds
