"""The marking app, and the markers' links to it."""

import os
import shlex
from pathlib import Path
from typing import Annotated
from urllib.parse import urlsplit

import typer

from heldout.cli.options import By, interruptible
from heldout.cli.similar import Earlier
from heldout.errors import UserError, require
from heldout.gradebook import links
from heldout.gradebook.database import Gradebook, this_user
from heldout.views.terminal import join_blocks
from heldout.web import server
from heldout.web.app import LOOPBACK
from heldout.web.signin import SignIn
from heldout.web.site import Site, open_site

PORT = 8642

Folder = Annotated[
    Path, typer.Argument(metavar="DIR", help="The --out of 'heldout grade', or a term's folder.")
]


def serve(
    folder: Folder,
    port: Annotated[int, typer.Option(metavar="N", min=0, max=65535, help="0 takes any.")] = PORT,
    tas: Annotated[
        list[str] | None,
        typer.Option("--ta", metavar="NAME", help="Print a link for them, if they never had one."),
    ] = None,
    host: Annotated[str, typer.Option(metavar="ADDRESS", help="Where to listen.")] = "127.0.0.1",
    url: Annotated[
        str | None,
        typer.Option("--url", metavar="URL", help="What markers type, if not this machine's."),
    ] = None,
    hub: Annotated[
        bool, typer.Option("--hub", help="Run as a JupyterHub service, with the hub's login.")
    ] = False,
    earlier: Earlier = None,
    by: By = "",
) -> None:
    """Open the marking app: written answers, partial credit, and whatever needs a person."""
    sign_in = SignIn
    if hub:
        require("hub", "jupyterhub")
        from heldout.web.hub import HubSignIn

        if tas:
            raise UserError("with --hub there are no links: give TAs a role on the hub, not --ta")
        sign_in, (host, port, url) = HubSignIn, _hub_addresses(host, port, url)
    public = server.public_url(url, host)
    with interruptible(), open_site(folder) as site, server.listen(host, port) as listener:
        site.url, address = public, public or server.local_url(listener)
        site.earlier = earlier or []
        names = [links.marker_name(site.book, name) for name in tas or []]

        def announce() -> None:
            served = ", ".join(site.assignments()) or "nothing yet"
            blocks = [[f"Marking {served} at {address}. Ctrl-C stops it."]]
            if hub:
                blocks.append(["The hub's roles for this service say who may mark."])
            else:
                links.add_address(site.book, address)
                blocks.append(_first_links(site.book, names, by or this_user(), address))
                blocks.append([_marker_line(site.book), f"A new link: {_link_command(folder)}"])
            print(join_blocks([*blocks, _unencrypted(address), _notices(site)]), flush=True)

        server.serve(site, listener, sign_in, announce)
        print(
            join_blocks([_notices(site) or ["Stopped. grades.csv and the pages have every mark."]])
        )


def link(
    folder: Folder,
    names: Annotated[
        list[str] | None, typer.Argument(metavar="[NAME]...", help="With none, list the markers.")
    ] = None,
    withdraw: Annotated[
        bool, typer.Option("--withdraw", help="Stop their link working. Their marks stay.")
    ] = False,
) -> None:
    """Print a marker's new link to the app. Their old one stops working at once."""
    if withdraw and not names:
        raise UserError("say whose link to withdraw")
    with open_site(folder) as site, site.book.transaction():
        book, lines = site.book, {}
        address = links.last_address(book) or f"http://127.0.0.1:{PORT}"
        for name in (links.marker_name(book, name) for name in names or []):
            if withdraw:
                links.withdraw_link(book, name)
            else:
                lines[name] = _new_link(book, name, address)
        blocks = [list(lines.values()), [_marker_line(book)]]
    print(join_blocks(blocks))


def _hub_addresses(host: str, port: int, url: str | None) -> tuple[str, int, str]:
    """Return the host and port at which the hub expects its service, and what markers type."""
    for name in ("SERVICE_NAME", "SERVICE_PREFIX", "API_TOKEN", "CLIENT_ID"):
        if not os.environ.get(f"JUPYTERHUB_{name}"):
            raise UserError(
                f"--hub is for a service that has a url in JupyterHub's configuration, and "
                f"JUPYTERHUB_{name} is not set; see docs/hub.md"
            )
    inner = urlsplit(os.environ.get("JUPYTERHUB_SERVICE_URL", ""))
    url = url or os.environ.get("JUPYTERHUB_PUBLIC_URL")
    if not url:
        raise UserError("give --url, the hub's address, or set c.JupyterHub.public_url")
    public, path = urlsplit(url), os.environ["JUPYTERHUB_SERVICE_PREFIX"]
    if not path.startswith(public.path.rstrip("/") + "/"):
        raise UserError(f"the hub serves this service under {path}, so --url must end in that")
    return inner.hostname or host, inner.port or port, public._replace(path=path).geturl()


def _first_links(book: Gradebook, names: list[str], user: str, address: str) -> list[str]:
    """Make links for the markers who never had one, and return the lines to print.

    So a restart prints no link again, and never brings back one that was withdrawn.
    """
    lines = []
    for given in names if links.markers(book) else [user, *names]:
        if (name := links.marker_name(book, given)) not in links.markers(book):
            lines.append(_new_link(book, name, address))
    return lines and ["Personal links. Each is a secret, and is shown only now:", *lines]


def _new_link(book: Gradebook, name: str, address: str) -> str:
    """Create a marker's sign-in link, and return the line that shows it."""
    return f"  {name}: {address}/link/{links.add_link(book, name)}"


def _marker_line(book: Gradebook) -> str:
    """Return a line that lists the markers, and says whose link is withdrawn."""
    names = [name + " (withdrawn)" * (not works) for name, works in links.markers(book).items()]
    return f"Markers: {', '.join(names) or 'none yet'}."


def _link_command(folder: Path) -> str:
    """Return the shell command that makes a new link, to show to the user."""
    return shlex.join(["heldout", "link", str(folder), "NAME"])


def _unencrypted(address: str) -> list[str]:
    """Return a warning if `address` is plain HTTP beyond this machine, or []."""
    parts = urlsplit(address)
    warning = "Links and grades cross the network unencrypted. Do this only inside a VPN."
    return [warning] * (parts.scheme == "http" and parts.hostname not in LOOPBACK)


def _notices(site: Site) -> list[str]:
    """Return the notices from refreshing the views, with a warning if they are out of date."""
    problem = site.refresher.problem
    failure = f"grades.csv and the pages are behind, though every mark is kept: {problem}"
    return [*site.refresher.notices, *[failure] * bool(problem)]
