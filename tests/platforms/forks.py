"""Console scripts, each in a process of its own that is forked from one that has imported them.

Importing nbgrader or Otter takes seconds, which is most of what one of their commands costs.
"""

import functools
import gc
import multiprocessing
import os
import pkgutil
import sys
from importlib.metadata import entry_points

_FORKS = multiprocessing.get_context("forkserver")
_FORKS.set_forkserver_preload(
    [
        *("nbgrader.apps.nbgraderapp", "heldout.platforms.nbgrader.config"),
        *("sqlalchemy.dialects.sqlite", "heldout.platforms.nbgrader.exchange", "psutil"),
        *("otter.cli", "heldout.platforms.otter", "heldout.cli", "pytest"),
    ]
)


@functools.cache
def _entry_point(name):
    (script,) = entry_points(group="console_scripts", name=name)
    return script.value


def start_script(command, cwd, environment, log):
    """The running process. All that it prints goes to the file `log`."""
    arguments = (_entry_point(command[0]), list(map(str, command)), cwd, environment, log)
    process = _FORKS.Process(target=_main, args=arguments)
    process.start()
    return process


def _main(entry_point, command, cwd, environment, log):
    gc.freeze()  # or a search for cycles would copy all the memory that the forks share
    os.chdir(cwd)
    os.environ.update(environment)
    with open(log, "w") as file:
        os.dup2(file.fileno(), 1)
        os.dup2(file.fileno(), 2)
    # Set-up would close this clone's own folders. test_hub.py tries that on a copy.
    pkgutil.resolve_name("heldout.platforms.nbgrader.answers").installed_copies = list
    sys.argv = command
    sys.exit(pkgutil.resolve_name(entry_point)())
