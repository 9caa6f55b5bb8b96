"""Plugging heldout into nbgrader. A course's `nbgrader_config.py` calls `configure`."""

from functools import partial
from pathlib import Path

from nbgrader import api as gradebook
from nbgrader.apps import (
    api,
    autogradeapp,
    generateassignmentapp,
    generatefeedbackapp,
    generatesolutionapp,
)
from nbgrader.coursedir import CourseDirectory
from nbgrader.dbutil import ALEMBIC_DIR
from nbgrader.exchange.default import Exchange
from traitlets.config import Config

from heldout.platforms.nbgrader.autograde import EngineAutograde
from heldout.platforms.nbgrader.exchange import protect_exchange
from heldout.platforms.nbgrader.feedback import StudentFeedback
from heldout.platforms.nbgrader.formgrader import attach_to_formgrader
from heldout.platforms.nbgrader.guard import guard_course
from heldout.platforms.nbgrader.release import RefusedSolution, StarterRelease
from heldout.platforms.nbgrader.settings import read_nbgrader_settings


def configure(config: Config, config_file: str) -> None:
    """Apply the `heldout.json` beside `config_file`, and install the replacements and guards."""
    root = Path(config_file).absolute().parent
    settings = read_nbgrader_settings(root)
    config.CourseDirectory.root = str(root)
    if settings.course_id:
        config.CourseDirectory.course_id = settings.course_id
    if settings.exchange:
        config.Exchange.root = str(root / settings.exchange)
    if settings.timezone:
        # The exchange stays on UTC. It would stamp Shanghai's time "CST", and misread that later.
        config.NbGraderAPI.timezone = settings.timezone
    config.ExportApp.plugin_class = f"{__package__}.export.GradesExport"
    protect_exchange()
    _replace_converters()
    attach_to_formgrader()
    guard_course(root, partial(_folders_of_work, config, root))
    gradebook.get_alembic_version = _schema_version


def _schema_version() -> str | None:
    """Return the version of nbgrader's database schema, which a new gradebook records.

    nbgrader would run `alembic` for it, which takes two seconds and may not be on the PATH.
    """
    from alembic.script import ScriptDirectory  # only a course's first command needs it

    return ScriptDirectory(ALEMBIC_DIR).get_current_head()


def _folders_of_work(config: Config, root: Path) -> list[Path]:
    """Return the folders that hold students' work.

    This is called only when needed, since the instructor's own settings come after `configure`.
    """
    course = CourseDirectory(config=config)
    exchange = Path(Exchange(config=config).root, course.course_id, "inbound")
    folders = (course.submitted_directory, course.autograded_directory, exchange)
    return [root / folder for folder in folders]


def _replace_converters() -> None:
    """Patch nbgrader's commands to use heldout's converters.

    No setting chooses a converter, and their hooks come too late for a zip or a renamed notebook.
    """
    for command, name, converter in (
        (generateassignmentapp, "GenerateAssignment", StarterRelease),
        (autogradeapp, "Autograde", EngineAutograde),
        (generatefeedbackapp, "GenerateFeedback", StudentFeedback),
        (generatesolutionapp, "GenerateSolution", RefusedSolution),
    ):
        for module in (command, api):  # formgrader's buttons go through `api`
            setattr(module, name, converter)
