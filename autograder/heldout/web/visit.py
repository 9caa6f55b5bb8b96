"""The one way in to a page: check who is asking, fetch the class, and record what they decide.

routes = Routes("notes")

@routes.page("/notes")             # GET /a/ASSIGNMENT/notes
def notes(visit): return visit.render("notes.html", ...)

@routes.action("/notes/add")       # POST: all or nothing, and only once
def add(visit):
    visit.decide([...], visit.text("reason"))
    return Save("Noted", next=visit.url("notes.notes"))
"""

import hashlib
import hmac
import math
import re
import secrets
import unicodedata
from collections.abc import Callable, Iterable
from functools import wraps
from typing import Any, TypeVar
from urllib.parse import unquote

from flask import Blueprint, abort, g, redirect, request, url_for
from flask.typing import ResponseReturnValue

from heldout.encoding import english_json
from heldout.errors import UserError
from heldout.gradebook.decisions import Action
from heldout.gradebook.record import Record
from heldout.gradebook.saves import Save, add_save, last_save, save_of_form, save_to_undo
from heldout.gradebook.settle import holds_for_term, record_decision
from heldout.text import shown
from heldout.web.classroom import Classroom
from heldout.web.frame import draw
from heldout.web.refresher import WHOLE_TERM
from heldout.web.site import Site

_Page = TypeVar("_Page", bound=Callable[..., ResponseReturnValue])
_Action = TypeVar("_Action", bound=Callable[..., Save])


class Stale(UserError):
    """What a form was filled in from has changed since."""


def fingerprint(*things: object) -> str:
    """Of what a page shows. Its form sends this back, for `Visit.require_unchanged`."""
    return hashlib.sha256(english_json(things)).hexdigest()[:16]


def form_token(secret: str) -> str:
    """Every form carries it. Another site can have the cookie sent, but can't know this."""
    return hmac.new(secret.encode(), b"form", "sha256").hexdigest()[:32]


class Visit:
    """One request by a marker, for one assignment."""

    def __init__(self, site: Site, marker: str, room: Classroom) -> None:
        self.site, self.marker, self.room, self.records = site, marker, room, room.records
        self.decided: list[int] = []
        self.is_for_term = False  # something was decided that other assignments show too

    @property
    def shows_names(self) -> bool:
        return request.cookies.get(f"{self.site.cookie}-names") == "shown"

    def url(self, endpoint: str, **values: Any) -> str:
        return url_for(endpoint, assignment=self.room.assignment, **values)

    def render(self, template: str, /, **values: object) -> str:
        book, assignment = self.site.book, self.room.assignment
        return draw(
            template,
            visit=self,
            url=self.url,
            here=url_for(request.endpoint or "", **(request.view_args or {})) + _query(),
            section=request.blueprint,
            token=form_token(g.secret),
            once=secrets.token_hex(8),
            queued=len(self.room.queue),
            last=last_save(book, self.marker, assignment),
            to_undo=save_to_undo(book, self.marker, assignment),
            **values,
        )

    def student(self) -> Record:
        """The one whom the address names. Ids may hold any character, so they go in the query."""
        try:
            return self.records[request.args.get("student", "")]
        except KeyError:
            abort(404, "There is no such student. They may have been renamed.")

    def text(self, name: str) -> str:
        return request.form.get(name, "").strip()

    def number(self, name: str, default: float | None = None) -> float:
        """As people type one: with a decimal comma, say, or in full-width digits."""
        typed = unicodedata.normalize("NFKC", self.text(name))
        if not typed and default is not None:
            return default
        try:
            number = float(typed.translate(str.maketrans(",。−", "..-")))
        except ValueError:
            number = math.nan
        if not math.isfinite(number):
            raise UserError(f"{shown(typed, 40)!r} is not a number" if typed else "give the points")
        return number

    def integers(self, name: str) -> list[int]:
        """Of all the fields with that name. One field may hold several."""
        words = " ".join(request.form.getlist(name)).split()
        if not all(re.fullmatch("[0-9]{1,15}", word) for word in words):
            abort(400, "The form is damaged. Load the page again.")
        return list(dict.fromkeys(map(int, words)))

    def integer(self, name: str) -> int:
        return next(iter(self.integers(name)), None) or abort(400, f"Choose the {name}.")

    def ids(self, name: str) -> list[str]:
        """Students' ids, which a template has put through `urlencode`."""
        return list(dict.fromkeys(map(unquote, request.form.getlist(name))))

    @property
    def came_from(self) -> str:
        """The page that the form was on. It is never another site's."""
        page = self.text("page")
        return page if re.fullmatch("/a/[!-~]*", page) else self.url("home.overview")

    def require_unchanged(self, state: str, why: str, field: str = "state") -> None:
        """Refuse a form that was filled in from anything but `state`, a `fingerprint`."""
        if self.text(field) != state:
            raise Stale(why)

    def decide(self, actions: Iterable[Action], reason: str) -> None:
        for action in actions:
            self.decided.append(record_decision(self.records, action, self.marker, reason))
            self.is_for_term |= holds_for_term(self.records, action)


def _query() -> str:
    query = request.query_string.decode("ascii", "replace")
    return f"?{query}" if query else ""


def _visit(assignment: str, hurried: bool) -> Visit:
    """app.py has refused anyone without a link by now, and set `g.marker` for nobody else."""
    site: Site = g.site
    marker: str = g.marker
    room = site.classroom(assignment, hurried) or abort(404, "There is no such assignment here.")
    return Visit(site, marker, room)


class Routes(Blueprint):
    """The pages of one module. `hurried` is for those between two marks: see Classroom."""

    def __init__(self, name: str) -> None:
        super().__init__(name, __name__, url_prefix="/a/<assignment>")

    def page(
        self, rule: str, method: str = "GET", hurried: bool = False
    ) -> Callable[[_Page], _Page]:
        """For a view that decides nothing."""

        def register(view: _Page) -> _Page:
            @wraps(view)
            def show(assignment: str, **values: object) -> ResponseReturnValue:
                return view(_visit(assignment, hurried), **values)

            self.add_url_rule(rule, view_func=show, methods=[method])
            return view

        return register

    def action(self, rule: str, hurried: bool = False) -> Callable[[_Action], _Action]:
        """For a view that calls `Visit.decide`. It refuses by raising a UserError."""

        def register(view: _Action) -> _Action:
            @wraps(view)
            def act(assignment: str, **values: object) -> ResponseReturnValue:
                save = _save_once(assignment, hurried, lambda visit: view(visit, **values))
                return redirect(save.next, 303)

            self.add_url_rule(rule, view_func=act, methods=["POST"])
            return view

        return register


def _save_once(assignment: str, hurried: bool, view: Callable[[Visit], Save]) -> Save:
    site: Site = g.site
    form = fingerprint(request.path, _query(), sorted(request.form.items(multi=True)))
    # One transaction, so that nothing changes between the checks and the decisions.
    with site.book.transaction():
        if save := save_of_form(site.book, form):
            return save
        visit = _visit(assignment, hurried)
        save = view(visit)
        if not visit.decided and not save.undoes:
            return save
        save.page, save.decisions = visit.came_from, visit.decided
        add_save(site.book, form, visit.marker, assignment, save)
    site.refresher.ask(WHOLE_TERM if visit.is_for_term or visit.records.slip_days else assignment)
    return save
