"""The `heldout` command. Each command imports what it needs when it runs, to start quickly."""

import gc
import io
import os
import sys
from typing import Annotated

import typer

from heldout import __version__
from heldout.cli import (
    audit,
    author,
    convert,
    deadlines,
    decide,
    demo,
    environment,
    explain,
    export,
    grade,
    gradescope,
    messages,
    nbgrader,
    pytest,
    results,
    serve,
    setup,
    similar,
)
from heldout.errors import UserError

app = typer.Typer(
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


for command in (
    demo.demo,
    grade.grade,
    results.show,
    results.feedback,
    serve.serve,
    serve.link,
    similar.similar,
    explain.explain,
    explain.release_repairs,
    decide.adjust,
    decide.credit,
    decide.choose,
    decide.assign,
    decide.team,
    decide.excuse,
    decide.drop,
    decide.rename,
    decide.confirm,
    decide.undo,
    deadlines.deadline,
    deadlines.extend,
    deadlines.slip_days,
    deadlines.received,
    export.export,
    export.term,
    nbgrader.nbgrader,
    setup.doctor,
    setup.init,
    environment.environment,
    gradescope.gradescope,
    author.tables,
    author.build,
    author.solutions,
    author.translate,
    messages.messages,
    audit.new,
    audit.audit,
):
    app.command()(command)
app.command("import")(convert.import_notebook)
app.command(context_settings={"ignore_unknown_options": True})(pytest.pytest)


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
