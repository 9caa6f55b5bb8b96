"""Serving the app with waitress, until Ctrl-C."""

import gc
import logging
import re
import signal
import socket
from collections.abc import Callable
from urllib.parse import urlsplit

from waitress.server import create_server

from heldout.errors import UserError
from heldout.web.app import LOOPBACK, MAX_FORM_BYTES, create_app
from heldout.web.signin import SignIn
from heldout.web.site import Site


def public_url(given: str | None, host: str) -> str:
    """Check --url, and return it as a browser would send it, or "" if the app is only local."""
    if given is None:
        if host not in LOOPBACK:
            raise UserError("with --host, give --url too: the address that markers will type")
        return ""
    try:
        parts = urlsplit(given.strip())
        name, port = (parts.hostname or "").encode("idna").decode(), parts.port
    except ValueError:
        parts, name, port = urlsplit(""), "", None
    path = parts.path.rstrip("/")
    is_plain = re.fullmatch(r"(/[\w~@+-][\w.~@+-]*)*", path, re.ASCII) and not parts.query
    if parts.scheme not in ("http", "https") or not name or not is_plain:
        raise UserError(
            "--url is an address such as https://marking.example.edu, perhaps with a path of "
            "plain letters and digits, such as https://hub.example.edu/services/marking/"
        )
    is_usual = port in (None, 443 if parts.scheme == "https" else 80)
    return f"{parts.scheme}://{_bracketed(name)}" + ("" if is_usual else f":{port}") + path


def listen(host: str, port: int) -> socket.socket:
    """Return a socket that listens on the host and port, or raise UserError with advice."""
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        return socket.create_server((host, port), family=family)
    except OSError as error:
        why = f"can't listen on {host}, port {port} ({error.strerror})"
        raise UserError(
            f"{why}; if the app is not running already, choose another --port"
        ) from None


def local_url(listener: socket.socket) -> str:
    """Return the http:// address of a listening socket."""
    host, port = listener.getsockname()[:2]
    return f"http://{_bracketed(host)}:{port}"


def _bracketed(host: str) -> str:
    """Return a host as a URL has it, which for an IPv6 address is in square brackets."""
    return f"[{host}]" if ":" in host else host


def serve(
    site: Site, listener: socket.socket, sign_in: type[SignIn], announce: Callable[[], None]
) -> None:
    """Serve the app until Ctrl-C.

    The views are up to date when `announce` is called, and again when this returns.
    """
    names = site.assignments()
    # A server that was killed may have left the views out of date.
    site.refresher.ask(*names)
    site.refresher.refresh_now()
    if len(names) == 1:
        site.classroom(names[0])
    gc.freeze()  # or else the collector would stop every marker to walk through the class
    # Requests take turns anyway. One thread keeps them in order, so a queue needs no warning.
    logging.getLogger("waitress.queue").setLevel(logging.ERROR)
    server = create_server(
        create_app(site, sign_in),
        sockets=[listener],
        threads=1,
        max_request_body_size=2 * MAX_FORM_BYTES,
        url_prefix=urlsplit(site.url).path,  # whether or not the proxy has taken it off
    )
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    site.refresher.start()
    try:
        announce()
        server.run()  # returns on Ctrl-C
    finally:
        listener.close()
        with site.lock:
            site.refresher.stop()
