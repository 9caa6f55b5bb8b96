"""The `heldout` command. A command's module is imported only when it is asked for."""

import gc
import importlib
import io
import os
import sys
from collections import UserDict
from typing import Annotated, Any

import typer
from typer.core import TyperGroup

from heldout import __version__
from heldout.errors import UserError

# The commands of each module in this package, in the order of --help.
_COMMANDS = {
    "demo": "demo",
    "grade": "grade",
    "results": "show feedback",
    "serve": "serve link",
    "similar": "similar",
    "explain": "explain",
    "decide": "release-repairs adjust credit choose assign accept merge team excuse drop rename "
    "confirm undo",
    "deadlines": "time-zone deadline extend slip-days received",
    "export": "export term",
    "nbgrader": "nbgrader",
    "setup": "doctor init",
    "handout": "handout",
    "environment": "environment",
    "gradescope": "gradescope upload import-marks",
    "author": "tables build solutions translate",
    "messages": "messages",
    "audit": "new audit",
    "importing": "import",
    "pytest": "pytest",
}


class _LazyCommands(UserDict[str, Any]):
    """Holds the name of each command's module, and gives the command itself."""

    def __getitem__(self, name: str) -> Any:
        module = importlib.import_module(f"{__name__}.{self.data[name]}")
        function = getattr(
            module, "import_notebook" if name == "import" else name.replace("-", "_")
        )
        single = typer.Typer(add_completion=False, rich_markup_mode=None)
        single.command(name, context_settings={"ignore_unknown_options": name == "pytest"})(
            function
        )
        return typer.main.get_command(single)


class _Group(TyperGroup):
    def __init__(self, **options: Any) -> None:
        super().__init__(**options)
        self.commands = _LazyCommands(
            {name: module for module, names in _COMMANDS.items() for name in names.split()}
        )


app = typer.Typer(
    cls=_Group,
    help="Build, release and grade the assignments of a machine-learning course.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)


def _show_version(asked: bool) -> None:
    if asked:
        print(f"heldout {__version__}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Show the version and exit.")
    ] = False,
) -> None:
    pass


def main() -> None:
    # The matrices here are tiny, and starting BLAS's threads would cost more than they save.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # A class is many small objects that all stay in use, so looking for cycles often is wasted.
    gc.set_threshold(200_000)
    # A name that the terminal's encoding lacks must not cost the rest of the output.
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        app(prog_name="heldout")
    except (UserError, OSError) as error:
        from heldout.runner.client import CannotContain
        from heldout.values.text import printable

        advice = ", or pass --trust for code that you would run anyway"
        message = str(error) + advice * isinstance(error, CannotContain)
        print(f"heldout: {printable(message)}", file=sys.stderr)
        sys.exit(2)
    finally:
        gc.freeze()  # or Python would search the whole class for cycles on its way out
