"""The app: who may come in, and what they see when something is refused."""

import hmac
import logging
import sqlite3
from urllib.parse import urlsplit

from flask import Flask, abort, g, make_response, redirect, request, url_for
from flask.typing import ResponseReturnValue
from werkzeug.exceptions import HTTPException, MethodNotAllowed
from werkzeug.wrappers import Response

from heldout.errors import UserError
from heldout.gradebook.links import holder
from heldout.web.frame import content_policy, draw
from heldout.web.pages import (
    deadlines,
    export,
    files,
    groups,
    home,
    queue,
    rubric,
    similar,
    students,
    written,
)
from heldout.web.site import Site
from heldout.web.visit import Stale, form_token

PAGES = (home, written, files, rubric, groups, queue, students, deadlines, export, similar)

MAX_FORM_BYTES = 2_000_000
LOOPBACK = ("127.0.0.1", "localhost", "::1")

_COOKIE_SECONDS = 180 * 24 * 3600  # a term
_NO_LINK = "Open your personal link. If it no longer works, ask whoever runs the app for a new one."
_OWN_FIELDS = ("token", "once", "page", "state", "rubric", "shown", "seen")  # which nobody typed


def create_app(site: Site) -> Flask:
    app = Flask(__name__, static_folder=None)
    app.config.update(MAX_CONTENT_LENGTH=MAX_FORM_BYTES, MAX_FORM_MEMORY_SIZE=MAX_FORM_BYTES)
    app.config.update(PROVIDE_AUTOMATIC_OPTIONS=False)

    @app.before_request
    def take_turn() -> None:
        site.lock.acquire()
        g.site = site
        _authorise(site)

    @app.teardown_request
    def end_turn(_: BaseException | None) -> None:
        if g.pop("site", None):
            site.lock.release()

    app.add_url_rule("/", view_func=term)
    app.add_url_rule("/link/<secret>", view_func=enter)
    app.add_url_rule("/leave", view_func=leave, methods=["POST"])
    for module in PAGES:
        app.register_blueprint(module.routes)
    app.register_error_handler(Exception, _refusal)
    app.after_request(_add_headers)
    return app


def _authorise(site: Site) -> None:
    """Before every request, so that a new route is closed unless it is opened here."""
    if _host_name(request.host) not in (*LOOPBACK, urlsplit(site.url).hostname or "localhost"):
        abort(400, "The app does not answer to that host name. Start it with --url to add one.")
    if request.endpoint == "enter":
        return
    secret = request.cookies.get(site.cookie, "")
    g.marker, g.secret = holder(site.book, secret) or abort(403, _NO_LINK), secret
    if request.method in ("GET", "HEAD") or request.routing_exception:
        return
    origin = request.headers.get("Origin")
    if origin not in (None, site.url, f"http://{request.host}", f"https://{request.host}"):
        abort(403, "That form came from another site.")
    sent = request.form.get("token", "").encode()
    if not hmac.compare_digest(sent, form_token(secret).encode()):
        abort(403, "That form was not made for your link. Load the page again.")


def _host_name(host: str) -> str | None:
    try:
        return urlsplit(f"//{host}").hostname
    except ValueError:
        return None


def enter(secret: str) -> ResponseReturnValue:
    """The link leaves the address bar at once, and a cookie stands for it."""
    site: Site = g.site
    if not holder(site.book, secret):
        abort(403, _NO_LINK)
    response = redirect(url_for("term"), 303)
    is_secure = site.url.startswith("https:")
    response.set_cookie(
        site.cookie, secret, _COOKIE_SECONDS, httponly=True, samesite="Lax", secure=is_secure
    )
    return response


def leave() -> ResponseReturnValue:
    response = make_response(draw("notice.html", title="Signed out", text=_NO_LINK, typed=[]))
    response.delete_cookie(g.site.cookie)
    return response


def term() -> ResponseReturnValue:
    names = g.site.assignments()
    if len(names) == 1:
        return redirect(url_for("home.overview", assignment=names[0]), 303)
    links = {name: url_for("home.overview", assignment=name) for name in names}
    return draw("term.html", links=links, marker=g.marker)


def _refusal(error: Exception) -> ResponseReturnValue:
    headers = {}
    if isinstance(error, HTTPException):
        status, text = error.code or 500, error.description or ""
        if isinstance(error, MethodNotAllowed):
            headers["Allow"] = ", ".join(error.valid_methods or ())
    elif isinstance(error, UserError):
        status, text = 409 if isinstance(error, Stale) else 400, f"{error}."
    elif isinstance(error, (sqlite3.OperationalError, OSError)):
        status, text = 503, f"The gradebook can't be used: {error}. Put that right, and try again."
    else:
        # Not Flask's own report, which has the address, and so perhaps a link.
        logging.getLogger(__name__).error("%s failed", request.endpoint, exc_info=error)
        status, text = 500, "The app failed. The terminal that runs it says why."
    is_form = request.method == "POST"
    # For a browser with no script, which has left the form behind.
    fields = request.form.items(multi=True) if is_form and status not in (403, 413) else ()
    typed = [(name, value) for name, value in fields if value and name not in _OWN_FIELDS]
    title = "Not saved" if is_form else "Nothing to show"
    page = draw("notice.html", title=title, text=text, typed=typed if "marker" in g else [])
    return page, status, headers


def _add_headers(response: Response) -> Response:
    response.headers.setdefault("Content-Security-Policy", content_policy())  # a PDF has its own
    response.headers.update(
        {
            "Cache-Control": "no-store",
            # With no referrer at all, a browser would not say where our own forms come from.
            "Referrer-Policy": "no-referrer" if request.endpoint == "enter" else "same-origin",
            "X-Content-Type-Options": "nosniff",
            "Cross-Origin-Resource-Policy": "same-origin",
        }
    )
    return response
