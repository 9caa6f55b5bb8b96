"""A platform is one module and its test."""

import re
import subprocess
import sys
from pathlib import Path

from heldout.lms import PLATFORMS
from tests.support import ROOT

ENGINE = ROOT / "autograder/heldout"


def test_no_other_source_file_names_a_platform():
    """Help may list them all, and migrations read the names that old gradebooks stored."""
    names = [platform.name for platform in PLATFORMS.values()]
    naming = {}
    for path in (path for suffix in ("py", "html", "sql") for path in ENGINE.rglob(f"*.{suffix}")):
        if "migrations" not in path.parts:
            text = path.read_text(encoding="utf-8")
            text = re.sub(r"Canvas, Moodle, Blackboard or Brightspace|such as canvas\.", "", text)
            if found := {name for name in names if name.lower() in text.lower()}:
                naming[path.relative_to(ENGINE).as_posix()] = found
    assert naming == {f"lms/{key}.py": {platform.name} for key, platform in PLATFORMS.items()}


def test_each_has_a_contract_test():
    assert all(Path(__file__).with_name(f"test_{key}.py").exists() for key in PLATFORMS)


def test_a_plain_time_needs_no_slow_import():
    script = (
        "import sys, heldout.cli.grade_progress, heldout.cli.decide, heldout.cli.deadlines\n"
        "from heldout.gradebook.times import read_time\n"
        "read_time('2027-03-01 23:59', 'Asia/Shanghai'), read_time('2027-03-01T23:59:00Z')\n"
        "print('dateparser' in sys.modules)"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "False\n"
