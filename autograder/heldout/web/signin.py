"""Signing markers in with personal links. hub.py replaces these with a JupyterHub's login."""

from flask import Flask, abort, make_response, redirect, request, url_for
from flask.typing import ResponseReturnValue

from heldout.gradebook.links import marker_with_secret
from heldout.web.frame import draw
from heldout.web.site import Site

_COOKIE_SECONDS = 180 * 24 * 3600  # a term
_NO_LINK = "Open your personal link. If it no longer works, ask whoever runs the app for a new one."


class SignIn:
    """Sign-in by personal link, which keeps the marker's secret in a cookie."""

    entrance = "/link/<secret>"  # the one address that is open to anyone
    after_leaving = _NO_LINK

    def __init__(self, site: Site) -> None:
        self.site = site

    def add_routes(self, app: Flask) -> None:
        """Add the routes for signing in and out."""
        app.add_url_rule(self.entrance, view_func=self.enter)
        app.add_url_rule("/leave", view_func=self.leave, methods=["POST"])

    def marker(self, secret: str) -> str | None:
        """Return the name of the marker whom `secret` lets in now, if any."""
        return marker_with_secret(self.site.book, secret)

    def turn_away(self) -> ResponseReturnValue:
        """Answer a request from someone who is not signed in."""
        abort(403, _NO_LINK)

    def enter(self, secret: str = "") -> ResponseReturnValue:
        """Sign a marker in from their personal link, by putting its secret in the cookie.

        The redirect takes the link out of the address bar at once.
        """
        if not self.marker(secret):
            abort(403, _NO_LINK)
        return self.redirect_with_cookie(url_for("term"), self.site.cookie, secret, _COOKIE_SECONDS)

    def leave(self) -> ResponseReturnValue:
        """Sign the marker out by deleting the cookie."""
        page = draw("notice.html", title="Signed out", text=self.after_leaving, typed=[])
        response = make_response(page)
        response.delete_cookie(self.site.cookie, path=request.script_root or "/")
        return response

    def redirect_with_cookie(
        self, address: str, name: str, value: str, seconds: int | None
    ) -> ResponseReturnValue:
        """Redirect to `address`, and set a cookie for the app's path only, not its whole site."""
        response = redirect(address, 303)
        path, is_secure = request.script_root or "/", self.site.url.startswith("https:")
        response.set_cookie(
            name, value, seconds, path=path, httponly=True, samesite="Lax", secure=is_secure
        )
        return response
