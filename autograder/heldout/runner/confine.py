"""Choosing the protections that this machine offers, and shutting a child in with them."""

import glob
import os
import resource
import sys
import tempfile

from heldout.runner import jail, landlock, limits, syscalls
from heldout.runner.libraries import Libraries

# No real account has these: systemd hands them out to services for the same purpose.
_FIRST_UID, _UIDS = 61184, 4096


class Confinement:
    """What all children share. Raises OSError if the machine can't contain them."""

    def __init__(self, folder: str, libraries: Libraries) -> None:
        self.jail = folder if _can_jail(folder) else ""
        self.landlock = landlock.available()
        if not self.jail and not self.landlock:
            raise OSError("the kernel has no Landlock (Linux 5.13), and this user may not chroot")
        self.libraries = libraries
        self.filter = syscalls.SyscallFilter()
        self.readable = libraries.files() + _interpreter_libraries()
        self.scratch_root = f"{folder}/scratch"
        os.makedirs(self.scratch_root, 0o711, exist_ok=True)
        jail.load_system_libraries(libraries.standard_path)
        if self.jail and not os.path.isdir(f"{folder}/dev"):  # the last thing that is built
            os.chmod(folder, 0o711)
            jail.build_jail(folder, self.readable)

    @property
    def layers(self) -> list[str]:
        layers = ["chroot", "another uid"] * bool(self.jail) + ["Landlock"] * self.landlock
        return [*layers, "seccomp", "rlimits"]


def _can_jail(folder: str) -> bool:
    """Root in a container may lack either right, so try both."""
    if os.geteuid() != 0:
        return False
    pid = os.fork()
    if pid == 0:
        try:
            os.chroot(folder)
            os.setuid(_FIRST_UID)
        finally:
            os._exit(int(os.geteuid() == 0))
    return os.waitpid(pid, 0)[1] == 0


def _interpreter_libraries() -> list[str]:
    """Conda keeps what matplotlib links to beside the interpreter, not inside the package."""
    if not os.path.isdir(f"{sys.base_prefix}/conda-meta"):
        return []
    return glob.glob(f"{glob.escape(sys.base_prefix)}/lib/*.so*")


def _address_space() -> int:
    descriptor = os.open("/proc/self/statm", os.O_RDONLY)
    try:
        return int(os.read(descriptor, 100).split()[0]) * resource.getpagesize()
    finally:
        os.close(descriptor)


class ConfinedEnclosure:
    """One keeper's share: a scratch folder and a uid that no classmate has at the same time."""

    def __init__(self, shared: Confinement) -> None:
        self.shared = shared
        self.scratch = tempfile.mkdtemp(dir=shared.scratch_root)
        self.uid = _FIRST_UID + os.getpid() % _UIDS
        if shared.jail:
            os.chown(self.scratch, self.uid, self.uid)
        self.rules = self._file_rules() if shared.landlock else None
        self.limits = {
            resource.RLIMIT_CPU: int(4 * limits.LOADING_SECONDS),  # should the grader stop watching
            resource.RLIMIT_FSIZE: limits.SCRATCH_BYTES,
            resource.RLIMIT_NOFILE: limits.OPEN_FILES,
            resource.RLIMIT_CORE: 0,
        }
        if shared.jail:  # this limit counts all of a uid's threads, so it needs a uid of its own
            self.limits[resource.RLIMIT_NPROC] = (limits.WATCHED_MARGIN + 1) * limits.THREADS

    def _file_rules(self) -> landlock.FileRules:
        root = self.shared.jail
        return landlock.FileRules(
            [root + path for path in self.shared.readable],
            [root + path for path in self.shared.libraries.listable],
            [self.scratch, root + os.devnull],
        )

    def enter(self) -> None:
        """Confine this process for good."""
        self.limits[resource.RLIMIT_AS] = _address_space() + limits.MEMORY_BYTES
        os.chdir(self.scratch)
        if self.shared.jail:
            os.chroot(self.shared.jail)
            os.setgroups([])
            os.setgid(self.uid)
            os.setuid(self.uid)
        syscalls.die_with_parent()  # after setuid, which would undo it
        syscalls.forbid_new_privileges()
        for kind, limit in self.limits.items():
            ceiling = resource.getrlimit(kind)[1]
            limit = limit if ceiling == resource.RLIM_INFINITY else min(limit, ceiling)
            resource.setrlimit(kind, (limit, limit))
        if self.rules:
            self.rules.apply()
        self.shared.filter.load()
