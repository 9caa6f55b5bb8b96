"""Landlock rules: read the libraries, write the scratch folder, and nothing else."""

import os

import py_landlock as landlock
from py_landlock import AccessFs
from py_landlock.abi import get_supported_fs

_READ = AccessFs.READ_FILE | AccessFs.READ_DIR
_WRITE_FILE = AccessFs.WRITE_FILE | AccessFs.TRUNCATE
_WRITE_FOLDER = AccessFs.MAKE_REG | AccessFs.MAKE_DIR | AccessFs.REMOVE_FILE | AccessFs.REMOVE_DIR


def available() -> bool:
    """Return whether the kernel supports Landlock."""
    try:
        landlock.get_abi_version()
    except (landlock.LandlockError, OSError):
        return False
    return True


class FileRules:
    """A Landlock ruleset, which is built once and applied in every child."""

    def __init__(self, readable: list[str], listable: list[str], writable: list[str]) -> None:
        self._known = get_supported_fs(landlock.get_abi_version())
        attributes = landlock.RulesetAttr()
        attributes.handled_access_fs = self._known
        self.descriptor = landlock.create_ruleset(attributes)
        for paths, access in (
            (readable, _READ),
            (listable, AccessFs.READ_DIR),
            (writable, _READ | _WRITE_FILE | _WRITE_FOLDER),
        ):
            for path in filter(os.path.exists, paths):
                self._allow(path, access)

    def _allow(self, path: str, access: AccessFs) -> None:
        """Add a rule that grants `access` to a file, or to all that is under a folder."""
        if not os.path.isdir(path):
            access &= AccessFs.READ_FILE | _WRITE_FILE
        rule = landlock.PathBeneathAttr()
        rule.allowed_access = access & self._known
        rule.parent_fd = os.open(path, os.O_PATH)
        try:
            landlock.add_rule(self.descriptor, rule)
        finally:
            os.close(rule.parent_fd)

    def apply(self) -> None:
        """Restrict this process to the rules, for good."""
        landlock.restrict_self(self.descriptor, None)
