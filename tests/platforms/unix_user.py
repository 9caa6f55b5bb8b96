"""Running commands as a Unix user who has no privilege, and no account on this machine.

Each user gets a mount namespace of their own. In it /etc/passwd names them, as nbgrader needs,
and Python can be reached even if it is installed in a closed folder such as /root.

Run as a script, this is the user's shell: it answers each command on a line of its input.
"""

import gc
import json
import os
import shlex
import shutil
import subprocess
import sys
import tempfile
from importlib import import_module
from importlib.metadata import entry_points
from pathlib import Path

UIDS = {"staff": 61000, "s01": 61001, "s02": 61002, "ta": 61003}
STUDENTS_GROUP = 61100


class Machine:
    """A folder that stands for a shared machine, on which root has installed heldout for all."""

    def __init__(self, folder, clone):
        self.folder, self._clone, self._users = folder, clone, {}
        package = shutil.copytree(clone / "autograder/heldout", folder / "site/heldout")
        self.bundled, self.site_config = package / "bundled", folder / "etc/nbgrader_config.py"
        for part in ("assignments", "solutions", "student_starter"):
            shutil.copytree(clone / part, self.bundled / part)
        self.site_config.parent.mkdir()
        shutil.copy(__file__, folder / "shell.py")
        lines = [f"{n}:x:{u}:{STUDENTS_GROUP}::{folder / n}:/bin/sh\n" for n, u in UIDS.items()]
        (folder / "passwd").write_text("".join(["root:x:0:0::/root:/bin/sh\n", *lines]))
        subprocess.run(["chmod", "-R", "go+rX", folder], check=True)
        for name, uid in UIDS.items():
            (folder / name).mkdir(mode=0o755 if name == "staff" else 0o700)
            os.chown(folder / name, uid, STUDENTS_GROUP)  # one group for all, as is common
        self.environment = {
            "LANG": "C.UTF-8",
            "OPENBLAS_NUM_THREADS": "1",
            "PATH": f"{sys.prefix}/bin:/usr/sbin:/usr/bin:/sbin:/bin",
            "PYTHONPATH": str(package.parent),
            "JUPYTER_CONFIG_PATH": str(self.site_config.parent),
        }

    def give_answers_to_staff(self):
        for part in ("assignments", "solutions"):
            os.chown(self.bundled / part, UIDS["staff"], -1)

    def users(self, *names):
        self._users |= {name: UnixUser(name, self) for name in names if name not in self._users}
        return [self._users[name] for name in names]

    def inside(self, *command):
        """Return `command` as run in a namespace that has the accounts, and not the clone."""
        needed = (sys.base_prefix, sys.prefix, *self._clone.glob(".venv/ngshare"))
        spare = Path(tempfile.mkdtemp(dir=self.folder))
        script = _mounts(self.folder / "passwd", needed, self._clone, spare)
        return ["unshare", "--mount", "sh", "-ec", script, "sh", *map(str, command)]

    def close(self):
        for user in self._users.values():
            user.close()


class UnixUser:
    def __init__(self, name, machine):
        self.name, self.home = name, machine.folder / name
        self.environment = {}  # more variables, for the commands from now on
        drop = ["setpriv", f"--reuid={UIDS[name]}", f"--regid={STUDENTS_GROUP}", "--clear-groups"]
        drop += ["--inh-caps=-all", "--bounding-set=-all", "--no-new-privs"]
        self._shell = subprocess.Popen(
            machine.inside(*drop, sys.executable, machine.folder / "shell.py"),
            env={"HOME": str(self.home), "USER": name} | machine.environment,
            cwd=self.home,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
            umask=0o022,
        )

    def run(self, *command, cwd=None, status=0):
        """What the command printed. A `status` of None accepts any."""
        request = [str(cwd or self.home), self.environment, *map(str, command)]
        print(json.dumps(request), file=self._shell.stdin)
        self._shell.stdin.flush()
        code, said = json.loads(self._shell.stdout.readline())
        assert status in (None, code), said
        return said

    def close(self):
        self._shell.communicate()


def _mounts(passwd, needed, hidden, spare):
    """A script that covers `hidden` and each closed folder with one that holds only `needed`."""
    steps, covered = [("mount", "--bind", passwd, "/etc/passwd")], {}
    for folder in sorted({Path(folder).resolve() for folder in needed}):
        closed = [p for p in folder.parents if p == hidden or not p.stat().st_mode & 0o001]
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
        cwd, environment, *command = json.loads(line)
        os.environ.update(environment)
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
