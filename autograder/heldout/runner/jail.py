"""Building the jail: a root folder for `chroot` that holds nothing but the libraries.

It works where Landlock does not, closes world-writable places such as /tmp, and lets another
uid use a Python that is installed under /root.
"""

import contextlib
import ctypes
import glob
import os
import shutil
import stat

_UNUSED = ("test", "tests", "idlelib", "ensurepip", "lib2to3", "turtledemo", "include")
_UNUSED_ENDINGS = (".pyi", ".opt-1.pyc", ".opt-2.pyc", ".a")

_WHEELS_LINK_TO = (
    *("libdl.so.2", "libpthread.so.0", "librt.so.1", "libutil.so.1", "libz.so.1"),
    "libstdc++.so.6",  # numpy 2 loads this by itself, and numpy 1 does not
)
# The other extensions need the C library only, or a terminal or screen that is not there.
_LINKED_EXTENSIONS = ("_bz2", "_decimal", "_lzma", "_sqlite3", "_ssl", "_uuid", "_zstd", "pyexpat")


def build_jail(jail: str, paths: list[str]) -> None:
    """Mirror `paths` under `jail`, each at its own place."""
    for path in paths:
        os.makedirs(jail + os.path.dirname(path), exist_ok=True)
        _mirror(path, jail + path)
    os.mkdir(f"{jail}/dev")
    with contextlib.suppress(PermissionError):
        os.mknod(jail + os.devnull, stat.S_IFCHR, os.stat(os.devnull).st_rdev)
        os.chmod(jail + os.devnull, 0o666)


def _mirror(source: str, target: str) -> None:
    """Recreate a file or folder at `target`, following links and skipping unused parts."""
    name = os.path.basename(source)
    if name in _UNUSED or name.endswith(_UNUSED_ENDINGS):
        return
    with contextlib.suppress(FileNotFoundError, FileExistsError):  # a dead link, a repeated path
        mode = os.lstat(source).st_mode
        if stat.S_ISLNK(mode):
            _mirror(os.path.realpath(source), target)
        elif stat.S_ISDIR(mode):
            os.mkdir(target)
            for entry in os.listdir(source):
                _mirror(f"{source}/{entry}", f"{target}/{entry}")
        else:
            _link_or_copy(source, target, mode)


def _link_or_copy(source: str, target: str, mode: int) -> None:
    # A hard link shares the file's mode, so it will do only if others may read and not write.
    if mode & (stat.S_IROTH | stat.S_IWOTH) == stat.S_IROTH:
        with contextlib.suppress(OSError):
            os.link(source, target)
    if os.path.exists(target):
        return
    shutil.copy2(source, target)
    os.chmod(target, 0o555)


def load_system_libraries(standard_path: list[str]) -> None:
    """Load what wheels and the standard library link to, since no child can open /usr/lib."""
    extensions = [p for folder in standard_path for p in glob.glob(f"{glob.escape(folder)}/*.so")]
    for path in (*_WHEELS_LINK_TO, *extensions):
        if os.path.basename(path).startswith(("lib", *_LINKED_EXTENSIONS)):
            with contextlib.suppress(OSError):
                ctypes.CDLL(path, os.RTLD_LAZY)
