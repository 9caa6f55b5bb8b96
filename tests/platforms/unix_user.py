"""Running commands as a Unix user who has no privilege, and no account on this machine.

Each user gets a mount namespace of their own. In it /etc/passwd names them, as nbgrader needs,
and Python can be reached even if it is installed in a closed folder such as /root.

Run as a script, this is the user's shell: it answers each command on a line of its input.
"""

import gc
import json
import os
import shlex
import subprocess
import sys
import tempfile
from importlib import import_module
from importlib.metadata import entry_points
from pathlib import Path

UIDS = {"staff": 61000, "s01": 61001, "s02": 61002}
STUDENTS_GROUP = 61100


class UnixUser:
    def __init__(self, name, machine, needed):
        """`needed` are the folders of the software that the user runs."""
        self.name, self.home = name, machine / name
        uid, gid = UIDS[name], STUDENTS_GROUP  # one group for all, as on many shared machines
        self.home.mkdir(mode=0o755 if name == "staff" else 0o700)
        os.chown(self.home, uid, gid)
        lines = (
            f"{n}:x:{u}:{gid}::{machine / n}:/bin/sh\n" for n, u in {"root": 0, **UIDS}.items()
        )
        (machine / f"{name}.passwd").write_text("".join(lines))
        drop = ["setpriv", f"--reuid={uid}", f"--regid={gid}", "--clear-groups"]
        drop += ["--inh-caps=-all", "--bounding-set=-all", "--no-new-privs"]
        script = _mounts(machine / f"{name}.passwd", needed, Path(tempfile.mkdtemp(dir=machine)))
        inherited = {name: os.environ[name] for name in ("PATH", "PYTHONPATH")}
        self._shell = subprocess.Popen(
            ["unshare", "--mount", "sh", "-ec", script, "sh", *drop, sys.executable, __file__],
            env={"HOME": str(self.home), "LANG": "C.UTF-8"} | inherited,
            cwd=self.home,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
            umask=0o022,
        )

    def run(self, *command, cwd=None, status=0):
        """What the command printed. A `status` of None accepts any."""
        print(json.dumps([str(cwd or self.home), *map(str, command)]), file=self._shell.stdin)
        self._shell.stdin.flush()
        code, said = json.loads(self._shell.stdout.readline())
        assert status in (None, code), said
        return said

    def close(self):
        self._shell.communicate()


def _mounts(passwd, needed, spare):
    """A script that covers each closed folder with an empty one that holds only `needed`."""
    steps, covered = [("mount", "--bind", passwd, "/etc/passwd")], {}
    for folder in sorted({Path(folder).resolve() for folder in needed}):
        closed = [parent for parent in folder.parents if not parent.stat().st_mode & 0o001]
        if closed:
            cover = covered.setdefault(closed[-1], spare / str(len(covered)))
            inside = cover / folder.relative_to(closed[-1])
            steps += [("mkdir", "-p", inside), ("mount", "--rbind", folder, inside)]
    steps += [("mount", "--rbind", cover, closed) for closed, cover in covered.items()]
    return "\n".join([*(shlex.join(map(str, step)) for step in steps), 'exec "$@"'])


def _serve():
    # These are slow to import, so each command is a fork.
    import_module("nbgrader.apps.nbgraderapp")
    if os.getuid() == UIDS["staff"]:
        import_module("heldout.platforms.nbgrader.config")

    scripts = entry_points(group="console_scripts")
    gc.freeze()
    for line in sys.stdin:
        cwd, *command = json.loads(line)
        with tempfile.TemporaryFile("w+") as log:
            if not (child := os.fork()):
                _become(command, scripts, cwd, log)
            code = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
            log.seek(0)
            print(json.dumps([code, log.read()]), flush=True)


def _become(command, scripts, cwd, log):
    os.chdir(cwd)
    os.dup2(log.fileno(), 1)
    os.dup2(log.fileno(), 2)
    sys.argv = command
    for script in scripts.select(name=command[0]):
        sys.exit(script.load()())
    os.execvp(command[0], command)


if __name__ == "__main__":
    _serve()
