"""Building the Flask app: who may use it, and what they see when a request is refused."""

import hmac
import logging
import sqlite3
from urllib.parse import urlsplit

from flask import Flask, abort, g, redirect, request, url_for
from flask.typing import ResponseReturnValue
from werkzeug.exceptions import HTTPException, MethodNotAllowed
from werkzeug.routing import RequestRedirect
from werkzeug.wrappers import Response

from heldout.errors import UserError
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
from heldout.web.signin import SignIn
from heldout.web.site import Site
from heldout.web.visit import StaleForm, form_token

PAGES = (home, written, files, rubric, groups, queue, students, deadlines, export, similar)

MAX_FORM_BYTES = 2_000_000
LOOPBACK = ("127.0.0.1", "localhost", "::1")

# Nobody typed these fields, so the page that refuses a form does not repeat them.
_HIDDEN_FIELDS = ("token", "once", "page", "state", "rubric", "shown", "seen")


def create_app(site: Site, sign_in_class: type[SignIn] = SignIn) -> Flask:
    """Return the Flask app for a site. It handles one request at a time."""
    sign_in = sign_in_class(site)
    app = Flask(__name__, static_folder=None)
    app.config.update(MAX_CONTENT_LENGTH=MAX_FORM_BYTES, MAX_FORM_MEMORY_SIZE=MAX_FORM_BYTES)
    app.config.update(PROVIDE_AUTOMATIC_OPTIONS=False)

    @app.before_request
    def lock_and_authorise() -> ResponseReturnValue | None:
        site.lock.acquire()
        g.site = site
        return _authorise(site, sign_in)

    @app.teardown_request
    def unlock(_: BaseException | None) -> None:
        if g.pop("site", None):
            site.lock.release()

    app.add_url_rule("/", view_func=term)
    sign_in.add_routes(app)
    for module in PAGES:
        app.register_blueprint(module.routes)
    app.register_error_handler(Exception, _error_page)
    app.after_request(_add_headers)
    return app


def _authorise(site: Site, sign_in: SignIn) -> ResponseReturnValue | None:
    """Refuse a request with a wrong host, marker or form token, or else return None.

    This runs before every request, so a new route is closed unless it is opened here.
    """
    public = urlsplit(site.url)
    if _host_name(request.host) not in (*LOOPBACK, public.hostname or "localhost"):
        abort(400, "The app does not answer to that host name. Start it with --url to add one.")
    if request.endpoint == "enter":
        return None
    secret = request.cookies.get(site.cookie, "")
    if not (marker := sign_in.marker(secret)):
        return sign_in.turn_away()
    g.marker, g.secret = marker, secret
    if request.method not in ("GET", "HEAD") and not request.routing_exception:
        own = (f"{public.scheme}://{public.netloc}", f"http://{request.host}")
        if request.headers.get("Origin") not in (None, *own, f"https://{request.host}"):
            abort(403, "That form came from another site.")
        if not _is_valid_token(request.form.get("token", "")):
            abort(403, "That form was made before you last signed in. Load the page again.")
    elif request.script_root and _is_from_foreign_script():
        # Under a path the app shares its site, on a hub with pages that students control. Their
        # scripts could otherwise read any page with a marker's cookie, and the token in it.
        abort(403, "Only the app's own pages may fetch it.")
    return None


def _is_valid_token(sent: str) -> bool:
    """Return whether `sent` is the signed-in marker's CSRF token."""
    return hmac.compare_digest(sent.encode(), form_token(g.secret).encode())


def _is_from_foreign_script() -> bool:
    """Return whether a script made the request without the token that the app's pages send."""
    header = request.headers.get
    is_script = header("Sec-Fetch-Dest") == "empty" and header("Sec-Fetch-Mode") != "navigate"
    return is_script and not _is_valid_token(header("Form-Token", ""))


def _host_name(host: str) -> str | None:
    """Return the name in a Host header without its port, or None if it is malformed."""
    try:
        return urlsplit(f"//{host}").hostname
    except ValueError:
        return None


def term() -> ResponseReturnValue:
    """List the term's assignments, or redirect to the only one."""
    names = g.site.assignments()
    if len(names) == 1:
        return redirect(url_for("home.overview", assignment=names[0]), 303)
    links = {name: url_for("home.overview", assignment=name) for name in names}
    return draw("term.html", links=links, marker=g.marker)


def _error_page(error: Exception) -> ResponseReturnValue:
    """Turn an error into a page that explains it, and repeats what the marker had typed."""
    headers = {}
    if isinstance(error, HTTPException):
        status, text = error.code or 500, error.description or ""
        if isinstance(error, MethodNotAllowed):
            headers["Allow"] = ", ".join(error.valid_methods or ())
    elif isinstance(error, UserError):
        status, text = 409 if isinstance(error, StaleForm) else 400, f"{error}."
    elif isinstance(error, (sqlite3.OperationalError, OSError)):
        status, text = 503, f"The gradebook can't be used: {error}. Put that right, and try again."
    else:
        # Flask's own report would log the address, which may hold a personal link's secret.
        logging.getLogger(__name__).error("%s failed", request.endpoint, exc_info=error)
        status, text = 500, "The app failed. The terminal that runs it says why."
    is_form = request.method == "POST"
    # A browser with no script has left the form behind, so show what was typed in it.
    fields = request.form.items(multi=True) if is_form and status not in (403, 413) else ()
    typed = [(name, value) for name, value in fields if value and name not in _HIDDEN_FIELDS]
    title = "Not saved" if is_form else "Nothing to show"
    page = draw("notice.html", title=title, text=text, typed=typed if "marker" in g else [])
    return page, status, headers


def _add_headers(response: Response) -> Response:
    """Add the security and no-cache headers, and make Flask's own redirects relative."""
    if isinstance(request.routing_exception, RequestRedirect) and response.status_code == 308:
        # Flask names the host that it saw, which behind a proxy is not the one that markers use.
        response.location = urlsplit(response.location)._replace(scheme="", netloc="").geturl()
    response.headers.setdefault("Content-Security-Policy", content_policy())  # a PDF has its own
    response.headers.update(
        {
            "Cache-Control": "no-store",
            # With no referrer at all, a browser would not say where our own forms come from.
            "Referrer-Policy": "no-referrer" if request.endpoint == "enter" else "same-origin",
            "X-Content-Type-Options": "nosniff",
            "Cross-Origin-Resource-Policy": "same-origin",
            # Not even a page of the same site can read the app in a window that it opens.
            "Cross-Origin-Opener-Policy": "noopener-allow-popups",
        }
    )
    return response
