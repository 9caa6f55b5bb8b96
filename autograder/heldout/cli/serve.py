"""The marking app, and the markers' links to it."""

import shlex
from pathlib import Path
from typing import Annotated
from urllib.parse import urlsplit

import typer

from heldout.cli.options import By, interruptible
from heldout.cli.similar import Earlier
from heldout.errors import UserError
from heldout.gradebook import links
from heldout.gradebook.database import Gradebook, this_user
from heldout.views.terminal import text
from heldout.web import server
from heldout.web.app import LOOPBACK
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
    earlier: Earlier = None,
    by: By = "",
) -> None:
    """Open the marking app: written answers, partial credit, and whatever needs a person."""
    public = server.public_url(url, host)
    with interruptible(), open_site(folder) as site, server.listen(host, port) as listener:
        site.url, address = public, public or server.local_url(listener)
        site.earlier = earlier or []
        names = [links.marker_name(site.book, name) for name in tas or []]

        def announce() -> None:
            links.add_address(site.book, address)
            blocks = [
                [f"Marking {', '.join(site.assignments())} at {address}. Ctrl-C stops it."],
                _first_links(site.book, names, by or this_user(), address),
                [_marker_line(site.book), f"A new link: {_link_command(folder)}"],
                _unencrypted(address),
                _notices(site),
            ]
            print(text(blocks), flush=True)

        server.serve(site, listener, announce)
        print(text([_notices(site) or ["Stopped. grades.csv and the pages have every mark."]]))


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
    print(text(blocks))


def _first_links(book: Gradebook, names: list[str], user: str, address: str) -> list[str]:
    """A restart prints none again, and never brings back one that was withdrawn."""
    lines = []
    for given in names if links.markers(book) else [user, *names]:
        if (name := links.marker_name(book, given)) not in links.markers(book):
            lines.append(_new_link(book, name, address))
    return lines and ["Personal links. Each is a secret, and is shown only now:", *lines]


def _new_link(book: Gradebook, name: str, address: str) -> str:
    return f"  {name}: {address}/link/{links.add_link(book, name)}"


def _marker_line(book: Gradebook) -> str:
    names = [name + " (withdrawn)" * (not works) for name, works in links.markers(book).items()]
    return f"Markers: {', '.join(names) or 'none yet'}."


def _link_command(folder: Path) -> str:
    return shlex.join(["heldout", "link", str(folder), "NAME"])


def _unencrypted(address: str) -> list[str]:
    parts = urlsplit(address)
    warning = "Links and grades cross the network unencrypted. Do this only inside a VPN."
    return [warning] * (parts.scheme == "http" and parts.hostname not in LOOPBACK)


def _notices(site: Site) -> list[str]:
    problem = site.refresher.problem
    failure = f"grades.csv and the pages are behind, though every mark is kept: {problem}"
    return [*site.refresher.notices, *[failure] * bool(problem)]
