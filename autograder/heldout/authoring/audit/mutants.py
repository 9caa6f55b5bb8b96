"""Check that each mechanical change to the reference loses points, or is listed as equivalent."""

import json
import time
from pathlib import Path

import yaml

from heldout.authoring.audit.audited import Audited
from heldout.authoring.audit.bounded import CAN_BOUND, bounded_map
from heldout.authoring.audit.findings import Findings
from heldout.authoring.audit.mutate import Mutant, mutant_key, mutants
from heldout.authoring.audit.surprises import check_surprises
from heldout.course.folder import read_source
from heldout.course.suite import FrozenTask
from heldout.errors import UserError
from heldout.progress import with_progress

CHECK = "mutants"
EQUIVALENTS = "equivalents.yaml"
EQUIVALENTS_FORMAT = 1

# A mutant that is this much slower than the reference is taken to loop for ever.
SLOWDOWN = 30
MIN_SECONDS = 0.3


def check_mutants(audited: Audited, findings: Findings) -> None:
    """Report mutants of the reference that earn full marks and are not listed as equivalent.

    Entries of equivalents.yaml that no longer survive are reported too.
    """
    if not CAN_BOUND:  # some mutants never end
        findings.advice.append("audit again on Linux or macOS, to try the mutants")
        return
    listed = {mutant_key(n): n for n in read_equivalents(audited.modules.folder.path / EQUIVALENTS)}
    killed: set[str] = set()
    survivors: dict[str, tuple[str, str]] = {}
    for task in with_progress(audited.graded, len(audited.graded), "Trying mutants"):
        if all(case.judged_by for case in task.hidden):
            continue  # it has no one right result, so most changes to the reference are right too
        # A helper that several tasks share needs to be caught by only one of them.
        pending = [
            m for m in mutants(audited.reference_code(task)) if mutant_key(m.name) not in killed
        ]
        for mutant, survived in zip(pending, _try_mutants(audited, task, pending, findings)):
            key = mutant_key(mutant.name)
            if survived:
                survivors[key] = task.name, mutant.name
            else:
                killed.add(key)
                survivors.pop(key, None)
    findings.counts["mutants"] += len(killed) + len(survivors)
    findings.counts["killed"] += len(killed)
    findings.counts["equivalent"] += len(survivors.keys() & listed.keys())
    for key, (task_name, name) in survivors.items():
        if key not in listed:
            findings.fail(CHECK, f"{task_name}: full marks for {json.dumps(name)}")
    for key, name in listed.items():
        if key not in survivors:
            fate = "is killed" if key in killed else "no longer exists"
            findings.fail(CHECK, f"{EQUIVALENTS} lists {json.dumps(name)}, which {fate}")


def _try_mutants(
    audited: Audited, task: FrozenTask, pending: list[Mutant], findings: Findings
) -> list[bool | None]:
    """Return whether each mutant passes the hidden cases, or None if it crashed or hung.

    Mutants that pass the public cases and then lose most of the points are reported.
    """

    def survives(code: str) -> bool:
        return audited.passes(task, audited.define(task, code), task.hidden)

    start = time.process_time()
    if not survives(audited.reference_code(task)):
        raise UserError(f"{task.name}: the reference fails its own cases as a notebook cell")
    seconds = max(MIN_SECONDS, SLOWDOWN * (time.process_time() - start))
    survived = bounded_map(survives, [mutant.code for mutant in pending], seconds)
    killed = {mutant.name: mutant.code for mutant, lives in zip(pending, survived) if not lives}
    check_surprises(audited, task, killed, seconds, findings)
    return survived


def read_equivalents(path: Path) -> list[str]:
    """Return the names of the mutants that the author has declared to be right solutions."""
    try:
        listed = yaml.safe_load(read_source(path)) if path.exists() else None
    except yaml.YAMLError as error:
        raise UserError(f"{path} is not valid YAML: {' '.join(str(error).split())}") from None
    if listed is None:
        return []
    if not isinstance(listed, dict) or listed.pop("format", None) != EQUIVALENTS_FORMAT:
        raise UserError(
            f"{path} needs the line 'format: {EQUIVALENTS_FORMAT}', then lines "
            "like '\"mutant\": reason'"
        )
    for name, reason in listed.items():
        if not isinstance(reason, str) or not reason.strip():
            raise UserError(f"{path}: {json.dumps(str(name))} needs a reason")
    return [str(name) for name in listed]
