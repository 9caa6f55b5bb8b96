"""Command prefixes that run heldout as another kind of user, or on a poorer kernel."""

import os
import sys

import pytest

_POOR_KERNEL = """
import errno, os, sys, pyseccomp as seccomp
rules = seccomp.SyscallFilter(seccomp.ALLOW)
for name in ("landlock_create_ruleset", "landlock_add_rule", "landlock_restrict_self"):
    rules.add_rule(seccomp.ERRNO(errno.ENOSYS), name)
for name in sys.argv[1].split():
    rules.add_rule(seccomp.ERRNO(errno.EPERM), name)
rules.load()
os.execvp(sys.argv[2], sys.argv[2:])
"""
# As under Docker's filter: no Landlock, and no namespaces.
NO_LANDLOCK = [sys.executable, "-c", _POOR_KERNEL, "unshare setns mount"]
# As on RHEL 8. This user has no capability but owns the libraries, which is the harder case.
_OWNER = ["unshare", "--map-user=1000", "--map-group=1000"]
NAMESPACES_ONLY = [*_OWNER, sys.executable, "-c", _POOR_KERNEL, ""]

IS_ROOT = os.geteuid() == 0
# The one capability lets this user reach a Python under /root. It only makes escape easier.
_NOBODY = "--reuid=65534 --regid=65534 --clear-groups"
_MAY_READ = "--inh-caps=+dac_read_search --ambient-caps=+dac_read_search"
USER = ["setpriv", *_NOBODY.split(), *_MAY_READ.split()] if IS_ROOT else []
_DOCKER = "-all,+chown,+dac_override,+fowner,+kill,+setgid,+setuid,+sys_chroot,+mknod"

_needs_root = pytest.mark.skipif(not IS_ROOT, reason="needs root")
SETTINGS = [
    pytest.param(USER, "Landlock, seccomp", id="ordinary user"),
    pytest.param(NAMESPACES_ONLY, "user namespace, seccomp", id="ordinary user without Landlock"),
    pytest.param([], "chroot, another uid, Landlock, seccomp", id="root", marks=_needs_root),
    pytest.param(
        ["setpriv", f"--bounding-set={_DOCKER}", *NO_LANDLOCK],
        "chroot, another uid, seccomp",
        id="root without Landlock",
        marks=_needs_root,
    ),
]
