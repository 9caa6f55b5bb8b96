"""An audit's findings as lines of text."""

import math
from collections.abc import Iterator

from heldout.authoring.audit import mutants
from heldout.authoring.audit.findings import Findings, Margin


def summary_lines(name: str, findings: Findings) -> Iterator[str]:
    """Yield the printed report of an assignment's audit: verdict, figures, problems and advice."""
    counts, problems = findings.counts, findings.problems
    yield f"{name}: " + (f"FAILED, {len(problems)} problem(s)" if problems else "passed")
    rows = {
        "alternatives": counts["alternatives"],
        "mistakes": counts["mistakes"],
        "mutants": "{mutants}: {killed} killed, {equivalent} equivalent".format_map(counts)
        if "mutants" in counts
        else "not tried",
        "shortcuts": counts["shortcuts"],
        "corners": f"{findings.corners:.1%} of the points" if findings.corners else "none declared",
        "files searched": counts["files"],
        "solved notebook": findings.solved,
        "other seeds": counts["seeds"],
        "worst rounding": _margin_text(findings.rounding, "the tolerance"),
        "worst CPU": _margin_text(findings.cpu, "the limit"),
    }
    if counts:
        yield from (f"  {label:<16}{value}" for label, value in rows.items())
    yield from (f"  FAIL [{check}] {text}" for check, text in problems)
    yield from (f"  advice: {text}" for text in findings.advice)
    if any(check == mutants.CHECK for check, _ in problems):
        yield (
            "  Add a case that kills each surviving mutant. If one is a right solution, list it "
            f"with the reason in assignments/{name}/{mutants.EQUIVALENTS}."
        )


def _margin_text(margin: Margin, limit: str) -> str:
    """Describe a margin, as in "12 times inside the limit", or return "none" if it is infinite."""
    if math.isinf(margin.times):
        return "none"
    times = f"{margin.times:,.0f}" if margin.times >= 100 else f"{margin.times:.3g}"
    return f"{times} times inside {limit} ({margin.who})"
