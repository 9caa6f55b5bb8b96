"""The system calls that computing needs. All others fail: sockets, signals, fork, exec, chmod."""

import ctypes
import errno
import fcntl
import os
import struct
import tempfile

import pyseccomp as seccomp

_ALLOWED = (
    "read write readv writev pread64 pwrite64 lseek close dup dup2 dup3 pipe pipe2 "
    "stat lstat fstat newfstatat statx access faccessat faccessat2 readlink readlinkat "
    "getdents64 getcwd chdir mkdir mkdirat rmdir unlink unlinkat rename renameat renameat2 "
    "ftruncate fsync mmap munmap mremap mprotect madvise brk futex set_robust_list rseq "
    "rt_sigaction rt_sigprocmask rt_sigreturn sigaltstack restart_syscall alarm setitimer pause "
    "clock_gettime clock_getres gettimeofday time times getrusage nanosleep clock_nanosleep "
    "poll ppoll select pselect6 sched_yield sched_getaffinity getrandom uname "
    "getpid gettid getuid geteuid getgid getegid exit exit_group"
)

_CLONE_THREAD = 0x10000
_PR_SET_PDEATHSIG, _PR_SET_SECCOMP, _PR_SET_NO_NEW_PRIVS = 1, 22, 38
_SECCOMP_MODE_FILTER = 2

_prctl = ctypes.CDLL(None, use_errno=True).prctl
_prctl.argtypes = [ctypes.c_int, *[ctypes.c_ulong] * 4]


def _rules() -> seccomp.SyscallFilter:
    """Return a seccomp filter that allows the calls that computing needs, and fails the rest."""
    rules = seccomp.SyscallFilter(seccomp.ERRNO(errno.EPERM))

    def allow(name: str, *conditions: tuple[int, ...]) -> None:
        rules.add_rule(seccomp.ALLOW, name, *(seccomp.Arg(*c) for c in conditions))

    for name in _ALLOWED.split():
        allow(name)
    # Landlock before Linux 6.2 lets a read-only open truncate a file.
    for name, flags in (("open", 1), ("openat", 2)):
        allow(name, (flags, seccomp.MASKED_EQ, os.O_TRUNC, 0))
        for access in (os.O_WRONLY, os.O_RDWR):
            allow(name, (flags, seccomp.MASKED_EQ, os.O_ACCMODE, access))
    # Not F_SETOWN, which aims signals at other processes, and no locks.
    for command in ("F_GETFD", "F_SETFD", "F_GETFL", "F_SETFL", "F_DUPFD_CLOEXEC"):
        allow("fcntl", (1, seccomp.EQ, getattr(fcntl, command)))
    allow("clone", (0, seccomp.MASKED_EQ, _CLONE_THREAD, _CLONE_THREAD))
    allow("prlimit64", (0, seccomp.EQ, 0), (2, seccomp.EQ, 0))  # reading its own limits
    # These errors make the C library and Python fall back on calls that are allowed.
    rules.add_rule(seccomp.ERRNO(errno.ENOSYS), "clone3")
    rules.add_rule(seccomp.ERRNO(errno.ENOTTY), "ioctl")
    return rules


def _control(option: int, first: int, second: int = 0) -> None:
    """Call `prctl` with this option, and raise OSError if it fails."""
    if _prctl(option, first, second, 0, 0):
        raise OSError(ctypes.get_errno(), f"prctl({option}) failed")


def die_with_parent() -> None:
    """Have the kernel kill this process when its parent ends."""
    _control(_PR_SET_PDEATHSIG, 9)


def forbid_new_privileges() -> None:
    _control(_PR_SET_NO_NEW_PRIVS, 1)


class SyscallFilter:
    """The seccomp filter, compiled once. libseccomp's `load` would recompile it in every child."""

    def __init__(self) -> None:
        with tempfile.TemporaryFile() as file:
            _rules().export_bpf(file)
            file.seek(0)
            code = file.read()
        self._code = ctypes.create_string_buffer(code)
        header = struct.pack("HP", len(code) // 8, ctypes.addressof(self._code))
        self._program = ctypes.create_string_buffer(header)

    def load(self) -> None:
        """Apply the filter to this process, for good."""
        _control(_PR_SET_SECCOMP, _SECCOMP_MODE_FILTER, ctypes.addressof(self._program))
