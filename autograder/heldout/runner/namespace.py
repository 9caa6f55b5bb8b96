"""Building a root folder in a user namespace, which any user may do, where Landlock is absent.

In a user namespace, a process has the right to mount and to chroot, and its mounts are its own.
The root holds the libraries, mounted read-only, and one scratch folder. So it hides a classmate's
scratch folder, although both belong to the same user.
"""

import ctypes
import errno
import os
import struct
from pathlib import Path

_CLONE_NEWNS, _CLONE_NEWUSER = 0x20000, 0x10000000
_MS_RDONLY, _MS_REMOUNT, _MS_BIND, _MS_REC, _MS_PRIVATE = 0x1, 0x20, 0x1000, 0x4000, 0x40000
_CAPABILITY_VERSION_3 = 0x20080522

_libc = ctypes.CDLL(None, use_errno=True)
_libc.mount.argtypes = [*[ctypes.c_char_p] * 3, ctypes.c_ulong, ctypes.c_char_p]


def build_root(root: str, readable: list[str], writable: list[str]) -> None:
    """Move this process into new namespaces, and there mount each path under the folder `root`.

    Raises OSError with the step that the machine refused.
    """
    _enter_namespaces()
    _mount("none", "/", _MS_REC | _MS_PRIVATE)
    _mount("tmpfs", root, 0, b"tmpfs")
    for path in readable:
        _bind(path, root + path)
        _make_read_only(root + path)
    for path in writable:
        _bind(path, root + path)
    _make_read_only(root)


def enter_root(root: str, folder: str) -> None:
    """Chroot to `root`, move to `folder`, and drop the capabilities used to build the root."""
    os.chroot(root)
    os.chdir(folder)
    _check(_libc.capset(struct.pack("Ii", _CAPABILITY_VERSION_3, 0), bytes(24)), "capset")


def mount_null_device(root: str) -> None:
    """Mount the real /dev/null under `root`, for this process alone. Only the root user may."""
    _check(_libc.unshare(_CLONE_NEWNS), "unshare")
    _mount("none", "/", _MS_REC | _MS_PRIVATE)
    _bind(os.devnull, root + os.devnull)


def _enter_namespaces() -> None:
    """Move into new user and mount namespaces, keeping the same uid and gid."""
    uid, gid = os.geteuid(), os.getegid()
    _check(_libc.unshare(_CLONE_NEWUSER | _CLONE_NEWNS), "unshare")
    Path("/proc/self/uid_map").write_text(f"{uid} {uid} 1")
    if (setgroups := Path("/proc/self/setgroups")).exists():  # gVisor has none
        setgroups.write_text("deny")  # Linux requires this before gid_map
    Path("/proc/self/gid_map").write_text(f"{gid} {gid} 1")


def _bind(source: str, target: str) -> None:
    """Bind-mount `source` at `target`, creating the mount point if need be."""
    if not os.path.exists(target):
        os.makedirs(os.path.dirname(target), exist_ok=True)
        (Path.mkdir if os.path.isdir(source) else Path.touch)(Path(target))
    _mount(source, target, _MS_BIND)


def _make_read_only(target: str) -> None:
    # A user namespace may not clear these flags, which have the same values in `mount`.
    locked = os.statvfs(target).f_flag & (os.ST_NOSUID | os.ST_NODEV | os.ST_NOEXEC)
    _mount("none", target, _MS_REMOUNT | _MS_BIND | _MS_RDONLY | locked)


def _mount(source: str, target: str, flags: int, kind: bytes | None = None) -> None:
    result = _libc.mount(os.fsencode(source), os.fsencode(target), kind, flags, None)
    _check(result, f"mount {target if source == 'none' else source}")


def _check(result: int, step: str) -> None:
    """Raise an OSError that names `step`, if a C call's `result` shows that it failed."""
    if result:
        number = ctypes.get_errno()
        # The usual words for ENOSPC would send the reader to look at the disk.
        cause = "user.max_user_namespaces or a like limit is reached"
        raise OSError(f"{step}: {cause if number == errno.ENOSPC else os.strerror(number)}")
