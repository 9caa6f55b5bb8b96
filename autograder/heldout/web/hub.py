"""Signing markers in with their JupyterHub login, when the app is one of the hub's services."""

import hmac
import os
import re
from urllib.parse import quote, urlencode

from flask import abort, request
from flask.typing import ResponseReturnValue
from jupyterhub.services.auth import HubOAuth
from tornado.web import HTTPError

from heldout.web.signin import SignIn
from heldout.web.site import Site

# Many hubs give every student access to all services, so access alone does not make a marker.
MARKING_SCOPE = "custom:heldout:mark"


class HubSignIn(SignIn):
    """Sign-in for the users whose hub roles let them mark in this service. Links don't work."""

    entrance = "/oauth_callback"
    after_leaving = "Log out of the hub too, or it will let this browser in again."

    def __init__(self, site: Site) -> None:
        super().__init__(site)
        self._hub = HubOAuth()  # this reads the variables that the hub gives its services
        self._state_cookie = f"{site.cookie}-state"
        self._scope = f"{MARKING_SCOPE}!service={os.environ['JUPYTERHUB_SERVICE_NAME']}"

    def marker(self, secret: str) -> str | None:
        """Return the name of the hub's user with this token, if their roles let them mark.

        The hub is asked every time, so that a logout or a lost role takes effect at once.
        """
        if not re.fullmatch(r"[!-~]{1,500}", secret):
            return None
        try:
            user = self._hub.user_for_token(secret, use_cache=False)
        except HTTPError:
            abort(503, "The hub could not say who you are. Try again in a moment.")
        if not user or user["kind"] != "user":
            return None
        needed = (self._hub.access_scopes, {self._scope})
        name: str = user["name"]
        return name if all(self._hub.check_scopes(scopes, user) for scopes in needed) else None

    def turn_away(self) -> ResponseReturnValue:
        """Send the browser to the hub's login, which sends it back to `enter`."""
        if request.method != "GET":
            abort(403, "You are no longer signed in to the hub. Load the page again.")
        query, kept = {}, {}
        if getattr(self._hub, "pkce_enabled", False):  # from JupyterHub 6 on
            kept["code_verifier"], query["code_challenge"], query["code_challenge_method"] = (
                self._hub.generate_pkce_code_challenge()
            )
        page = quote(request.script_root + request.path)
        if request.query_string:
            page += "?" + request.query_string.decode("ascii", "replace")
        query["state"] = self._hub.generate_state(page, **kept)
        login = f"{self._hub.login_url}&{urlencode(query)}"
        return self.redirect_with_cookie(login, self._state_cookie, query["state"], None)

    def enter(self, secret: str = "") -> ResponseReturnValue:
        """Exchange the hub's code for a token, if this browser is the one that asked for it."""
        state, again = request.args.get("state", ""), "The sign-in did not finish. Start again."
        expected = request.cookies.get(self._state_cookie, "")
        if not state or not hmac.compare_digest(state.encode(), expected.encode()):
            abort(403, again)
        kept = {}
        if getattr(self._hub, "pkce_enabled", False):
            kept["code_verifier"] = self._hub.get_code_verifier(state)
        try:
            token = self._hub.token_for_code(request.args.get("code", ""), **kept)
        except HTTPError:
            abort(403, again)
        if not self.marker(token):
            abort(
                403,
                f"The hub does not say that you may mark. A marker needs the scope {self._scope} "
                f"in one of their roles, and this service needs {MARKING_SCOPE} among its "
                "oauth_client_allowed_scopes. See docs/hub.md.",
            )
        page = self._hub.get_next_url(state)
        self._hub.clear_oauth_state(state)
        return self.redirect_with_cookie(page, self.site.cookie, token, None)
