"""The `heldout` command. Each command imports what it needs when it runs, to start quickly."""

import sys

import typer

from heldout.cli import audit, author
from heldout.errors import UserError

app = typer.Typer(
    help="Build, release and grade the assignments of a machine-learning course.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)

for command in (
    author.tables,
    author.build,
    author.solutions,
    audit.audit,
):
    app.command()(command)


def main() -> None:
    try:
        app(prog_name="heldout")
    except (UserError, OSError) as error:
        from heldout.values.text import printable

        print(f"heldout: {printable(str(error))}", file=sys.stderr)
        sys.exit(2)
