"""Check that cases drawn with other seeds are as fair and as strict as the stored ones."""

import itertools

from heldout.authoring.audit.audited import Audited
from heldout.authoring.audit.findings import Findings
from heldout.authoring.audit.right import check_right_code
from heldout.authoring.audit.shortcuts import check_shortcuts
from heldout.authoring.audit.wrong import check_wrong_code
from heldout.course.freeze import freeze
from heldout.errors import UserError
from heldout.progress import with_progress

CHECK = "seeds"


def check_seeds(audited: Audited, findings: Findings, count: int) -> None:
    """Audit the cases of `count` other seeds in memory, and report only new problems."""
    seeds = (seed for seed in map(str, itertools.count(1)) if seed != audited.suite.seed)
    known = {text for _, text in findings.problems}
    for seed in with_progress(itertools.islice(seeds, count), count, "Trying other seeds"):
        findings.counts["seeds"] += 1
        found = Findings()
        try:
            redrawn = Audited(audited.modules, freeze(audited.modules, seed))
            redrawn.suite.rules = audited.suite.rules
            for check in (check_right_code, check_wrong_code, check_shortcuts):
                check(redrawn, found)
        except UserError as error:
            found.fail(CHECK, str(error))
        findings.rounding = min(findings.rounding, found.rounding)
        findings.cpu = min(findings.cpu, found.cpu)
        for _, text in found.problems:
            if text not in known:
                known.add(text)
                findings.fail(CHECK, f"with seed {seed}, {text}")
