"""Choosing the protections that this machine offers, and confining a child process with them."""

import contextlib
import glob
import os
import resource
import sys
import tempfile

from heldout.runner import jail, landlock, limits, namespace, syscalls
from heldout.runner.libraries import LibraryFinder

# No real account has these: systemd hands them out to services for the same purpose.
_FIRST_UID, _UIDS = 61184, 4096
# The option of the shell's `ulimit` for each limit that can change a score.
_ULIMIT_OPTIONS = {
    resource.RLIMIT_AS: "-v",
    resource.RLIMIT_DATA: "-d",
    resource.RLIMIT_FSIZE: "-f",
    resource.RLIMIT_NOFILE: "-n",
    resource.RLIMIT_NPROC: "-u",
}


class Confinement:
    """The protections that all child processes share.

    Creating it raises OSError if the machine can't contain them.
    """

    def __init__(self, folder: str, libraries: LibraryFinder) -> None:
        self.jail = folder if _can_jail(folder) else ""
        self.landlock = landlock.available()
        # The last resort. Each keeper mounts a root of its own over this empty folder.
        self.mount_point = "" if self.jail or self.landlock else tempfile.mkdtemp(dir=folder)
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
        """Return the names of the protections in force."""
        layers = ["chroot", "another uid"] * bool(self.jail) + ["Landlock"] * self.landlock
        return [*(layers or ["user namespace"]), "seccomp", "rlimits"]


def _can_jail(folder: str) -> bool:
    """Return whether this process may chroot and setuid. Root in a container may lack either."""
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
    """Return Conda's shared libraries, which matplotlib needs but its package does not hold."""
    if not os.path.isdir(f"{sys.base_prefix}/conda-meta"):
        return []
    return glob.glob(f"{glob.escape(sys.base_prefix)}/lib/*.so*")


def _address_space() -> int:
    """Return the size of this process's virtual memory, in bytes."""
    descriptor = os.open("/proc/self/statm", os.O_RDONLY)
    try:
        return int(os.read(descriptor, 100).split()[0]) * resource.getpagesize()
    finally:
        os.close(descriptor)


def _set_limit(kind: int, limit: int) -> None:
    """Set a resource limit. Raise OSError if the machine's is lower and could fail right code."""
    ceiling = resource.getrlimit(kind)[1]
    if ceiling != resource.RLIM_INFINITY and ceiling < limit:
        if kind in _ULIMIT_OPTIONS:
            raise OSError(f"ulimit -H {_ULIMIT_OPTIONS[kind]} is too low for student code")
        limit = ceiling
    resource.setrlimit(kind, (limit, limit))


class ConfinedEnclosure:
    """One keeper's confinement: a scratch folder, and a uid or a root that no classmate has."""

    def __init__(self, shared: Confinement) -> None:
        self.shared = shared
        self.scratch = tempfile.mkdtemp(dir=shared.scratch_root)
        self.uid = _FIRST_UID + os.getpid() % _UIDS
        if shared.jail:
            os.chown(self.scratch, self.uid, self.uid)
            if os.statvfs(shared.jail).f_flag & os.ST_NODEV:  # the jail's /dev/null won't open
                with contextlib.suppress(OSError):  # root in a container may not mount
                    namespace.mount_null_device(shared.jail)
        if shared.mount_point:
            self._build_root()
        self.rules = self._file_rules() if shared.landlock else None
        self.limits = {
            resource.RLIMIT_CPU: int(4 * limits.LOADING_SECONDS),  # in case the grader stops timing
            resource.RLIMIT_FSIZE: limits.SCRATCH_BYTES,
            resource.RLIMIT_NOFILE: limits.OPEN_FILES,
            resource.RLIMIT_CORE: 0,
        }
        if shared.jail:  # this limit counts all of a uid's threads, so it needs a uid of its own
            self.limits[resource.RLIMIT_NPROC] = (limits.WATCHED_MARGIN + 1) * limits.THREADS

    def _build_root(self) -> None:
        """Mount the libraries and the scratch folder as a private root, in a user namespace."""
        shared = self.shared
        try:
            namespace.build_root(shared.mount_point, shared.readable, [self.scratch, os.devnull])
        except OSError as error:
            raise OSError(
                "the kernel offers no Landlock, this user may not chroot, and a user namespace "
                f"could not be set up ({error})"
            ) from error

    def _file_rules(self) -> landlock.FileRules:
        """Return Landlock rules that allow reading the libraries and writing the scratch folder."""
        root = self.shared.jail
        return landlock.FileRules(
            [root + path for path in self.shared.readable],
            [root + path for path in self.shared.libraries.listable],
            [self.scratch, root + os.devnull],
        )

    def enter(self) -> None:
        """Confine this process for good."""
        memory = _address_space() + limits.MEMORY_BYTES
        self.limits |= {resource.RLIMIT_AS: memory, resource.RLIMIT_DATA: memory}
        os.chdir(self.scratch)
        if self.shared.jail:
            os.chroot(self.shared.jail)
            os.setgroups([])
            os.setgid(self.uid)
            os.setuid(self.uid)
        if self.shared.mount_point:
            namespace.enter_root(self.shared.mount_point, self.scratch)
        syscalls.die_with_parent()  # after setuid, which would undo it
        syscalls.forbid_new_privileges()
        for kind, limit in self.limits.items():
            _set_limit(kind, limit)
        if self.rules:
            self.rules.apply()
        self.shared.filter.load()
