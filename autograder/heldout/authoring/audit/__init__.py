"""Measuring whether an assignment's hidden cases are strict and fair.

Start reading at `audit_assignment` below, which runs the checks. Each check has a module, takes an
`Audited`, and adds to the `Findings`.
"""

from collections.abc import Callable, Iterable
from functools import partial
from pathlib import Path

from heldout.authoring.audit.audited import Audited
from heldout.authoring.audit.findings import Findings
from heldout.authoring.audit.labels import check_hidden_labels
from heldout.authoring.audit.leaks import check_leaks
from heldout.authoring.audit.mutants import check_mutants
from heldout.authoring.audit.right import check_right_code
from heldout.authoring.audit.seeds import check_seeds
from heldout.authoring.audit.shortcuts import check_shortcuts
from heldout.authoring.audit.solved import check_solved
from heldout.authoring.audit.sources import check_sources
from heldout.authoring.audit.teaching import add_teaching_advice, check_corners
from heldout.authoring.audit.wrong import check_wrong_code
from heldout.authoring.translation import mending_advice, translation_faults
from heldout.course.current import read_suite
from heldout.course.folder import AssignmentFolder
from heldout.course.modules import AuthorModules
from heldout.progress import with_progress


def audit_assignment(
    folder: AssignmentFolder,
    *,
    mutants: bool,
    seeds: int,
    released: Iterable[Path] = (),
    sandbox: bool = False,
) -> Findings:
    """Audit the stored tables, and those that `seeds` other seeds would give. Writes nothing.

    `released` are folders besides the starter that students get, to be searched for leaks. With
    `sandbox`, the solved notebook is also graded as a student's would be.
    """
    audited, findings = Audited(AuthorModules(folder), read_suite(folder)), Findings()
    checks: list[Callable[[Audited, Findings], None]] = [
        check_sources,
        check_right_code,
        check_wrong_code,
        check_shortcuts,
        check_corners,
        check_hidden_labels,
        *[lambda *_: check_solved(folder, findings)] * sandbox,
        add_teaching_advice,
        partial(_check_starters, released),
    ]
    for check in with_progress(checks, len(checks), f"Auditing {folder.name}"):
        check(audited, findings)
    if mutants:
        check_mutants(audited, findings)
    check_seeds(audited, findings, seeds)
    return findings


def _check_starters(released: Iterable[Path], audited: Audited, findings: Findings) -> None:
    """Report each translation's faults, and any leak in a starter or a `released` folder."""
    folder = audited.modules.folder
    usable = [each for each in folder.translations if _check_translation(each, audited, findings)]
    check_leaks([folder, *usable], audited.suite, released, findings)


def _check_translation(folder: AssignmentFolder, audited: Audited, findings: Findings) -> bool:
    """Report a translation's faults, and return whether it can still be built."""
    faults = translation_faults(folder, audited.suite)
    for line in [*map(str, faults), f"{mending_advice(folder)}."] if faults else ():
        findings.fail("translation", line)
    return not any(fault.blocks for fault in faults)
