"""Pairs of similar work, and one pair side by side. Nothing is decided here."""

from dataclasses import dataclass

from flask import abort, make_response

from heldout.insight.entries import Similarities
from heldout.insight.pieces import Kind, shared_spans
from heldout.insight.similar import Reason, SimilarPair
from heldout.views import similar as words
from heldout.web.visit import Routes, Visit

routes = Routes("similar")

_MAX_LISTED = 300


@dataclass
class SideBySide:
    """A task or a written answer, as each of two submissions has it."""

    name: str
    kind: Kind
    reasons: list[Reason]
    sides: list[list[tuple[str, bool]]]  # each one's text, in spans that are shared or not


def _similarities(visit: Visit) -> Similarities:
    """Return the class's similar pairs, or abort with a page that reloads until they are found."""
    found = visit.site.similar(visit.classroom)
    if found is None:
        text = "This takes about 10 seconds for each 1,000 students. The pairs will appear here."
        page = visit.render("notice.html", title="Comparing the class's work", text=text, typed=())
        abort(make_response(page, 202, {"Refresh": "1"}))
    return found


def _pair_url(visit: Visit, pair: SimilarPair) -> str:
    return visit.url("similar.pair", first=pair.first.key, second=pair.second.key)


def _sections(visit: Visit, pair: SimilarPair) -> list[SideBySide]:
    """Return a pair's items, strongest first.

    Those that differ are included, since they speak against copying.
    """
    points, sections = visit.records.edition.points, []
    written = [item.name for item in points.written]
    for name in [*(task.name for task in points.tasks), *written]:
        kind: Kind = "written" if name in written else "code"
        a, b = (entry.pieces.get((kind, name)) for entry in (pair.first, pair.second))
        if a and b and (a.text or b.text):
            sides = [shared_spans(kind, a, b), shared_spans(kind, b, a)]
            sections.append(
                SideBySide(name, kind, [r for r in pair.reasons if r.part == name], sides)
            )
    return sorted(sections, key=lambda section: -sum(reason.score for reason in section.reasons))


@routes.page("/similar")
def pairs(visit: Visit) -> str:
    """List the pairs that are most alike."""
    findings = _similarities(visit)
    listed = [(pair, _pair_url(visit, pair)) for pair in findings.pairs[:_MAX_LISTED]]
    return visit.render("similar.html", findings=findings, listed=listed, words=words)


@routes.page("/similar/<first>/<second>")
def pair(visit: Visit, first: str, second: str) -> str:
    """Show one pair side by side."""
    everyone = _similarities(visit).pairs
    keys = [(each.first.key, each.second.key) for each in everyone]
    if (first, second) not in keys:
        abort(404, "Those two are not among the most alike. One may have handed in again.")
    place = keys.index((first, second))
    return visit.render(
        "similar_pair.html",
        pair=everyone[place],
        place=place + 1,
        sections=_sections(visit, everyone[place]),
        before=_pair_url(visit, everyone[place - 1]) if place else "",
        after=_pair_url(visit, everyone[place + 1]) if place + 1 < len(everyone) else "",
        words=words,
    )
