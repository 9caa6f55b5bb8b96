"""Console scripts, each in a process of its own that is forked from one that has imported them.

Importing nbgrader or Otter takes seconds, which is most of what one of their commands costs.
"""

import multiprocessing
import os
import sys
from importlib.metadata import entry_points

_FORKS = multiprocessing.get_context("forkserver")
_FORKS.set_forkserver_preload(
    [
        *("nbgrader.apps.nbgraderapp", "heldout.platforms.nbgrader.config"),
        *("otter.cli", "heldout.platforms.otter", "heldout.cli", "pytest"),
    ]
)


def start_script(command, cwd, environment, log):
    """The running process. All that it prints goes to the file `log`."""
    process = _FORKS.Process(target=_main, args=(list(map(str, command)), cwd, environment, log))
    process.start()
    return process


def _main(command, cwd, environment, log):
    os.chdir(cwd)
    os.environ.update(environment)
    with open(log, "w") as file:
        os.dup2(file.fileno(), 1)
        os.dup2(file.fileno(), 2)
    sys.argv = command
    (script,) = entry_points(group="console_scripts", name=command[0])
    sys.exit(script.load()())
