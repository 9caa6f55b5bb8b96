"""The `heldout` command. Start reading at `_JOBS`, which names the module of each command.

A command's module is imported only when it is asked for. A command has an import inside its
function only where that must follow `enter`, which may start it again in another Python, or
`require`, which checks for an optional package.
"""

import ast
import gc
import importlib
import io
import os
import sys
from collections import UserDict
from pathlib import Path
from typing import Annotated, Any

import typer
from typer.core import TyperGroup

from heldout import __version__
from heldout.errors import UserError

# For each job, in the order of --help: the modules of this package, each with its commands.
_JOBS = {
    "Set up a course": {
        "demo": "demo",
        "setup": "doctor init",
        "environment": "environment",
        "handout": "handout",
        "nbgrader": "nbgrader",
    },
    "Grade and read": {
        "grade": "grade",
        "results": "show",
        "explain": "explain",
        "similar": "similar",
        "pytest": "pytest",
    },
    "Mark": {"serve": "serve link", "decide": "adjust credit credit-slips confirm undo"},
    "Say whose work counts": {"decide": "assign accept choose merge team excuse drop rename"},
    "Keep deadlines": {"deadlines": "time-zone deadline extend slip-days received"},
    "Use Gradescope": {"gradescope": "gradescope upload import-marks"},
    "Give grades back": {
        "results": "feedback",
        "decide": "release-repairs",
        "export": "export term",
        "author": "solutions",
    },
    "Write and translate assignments": {
        "importing": "import",
        "audit": "new audit",
        "author": "tables build translate",
        "messages": "messages",
    },
}


def _function_name(command: str) -> str:
    """Return the name of the Python function that implements a command."""
    return "import_notebook" if command == "import" else command.replace("-", "_")


def _summary(module: str, command: str) -> str:
    """Return the first sentence of a command's help, without the wait to import its module."""
    tree = ast.parse(Path(__file__).with_name(f"{module}.py").read_bytes())
    functions = {node.name: node for node in tree.body if isinstance(node, ast.FunctionDef)}
    words = (ast.get_docstring(functions[_function_name(command)]) or "").split()
    return " ".join(words).partition(". ")[0].removesuffix(".") + "."


class _LazyCommands(UserDict[str, Any]):
    """A mapping that stores the name of each command's module, and returns the command itself."""

    def __getitem__(self, name: str) -> Any:
        module = importlib.import_module(f"{__name__}.{self.data[name]}")
        function = getattr(module, _function_name(name))
        single = typer.Typer(add_completion=False, rich_markup_mode=None)
        single.command(name, context_settings={"ignore_unknown_options": name == "pytest"})(
            function
        )
        return typer.main.get_command(single)


class _Group(TyperGroup):
    """The top-level command, which loads subcommands lazily and groups them in --help."""

    def __init__(self, **options: Any) -> None:
        super().__init__(**options)
        modules = [each for job in _JOBS.values() for each in job.items()]
        self.commands = _LazyCommands(
            {name: module for module, names in modules for name in names.split()}
        )

    def format_commands(self, ctx: Any, formatter: Any) -> None:
        """List the commands under their jobs, each with the whole first sentence of its help."""
        for job, modules in _JOBS.items():
            rows = [
                (name, _summary(module, name))
                for module, names in modules.items()
                for name in names.split()
            ]
            with formatter.section(job):
                formatter.write_dl(rows)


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
    """Run the `heldout` command. Print a UserError or an OSError as a message, and exit with 2."""
    # The matrices here are tiny, and starting BLAS's threads would cost more than they save.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # Beside Jupyter, nbformat imports this checker of web addresses, which takes two seconds to
    # load. Notebooks don't need it, and jsonschema does without it if the import fails.
    sys.modules.setdefault("rfc3987_syntax", None)  # type: ignore[arg-type]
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
