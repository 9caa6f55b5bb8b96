"""Keeping compiled templates as Python keeps compiled modules, so that commands start sooner."""

import sys
from contextlib import suppress
from pathlib import Path

import jinja2
from jinja2.bccache import Bucket


class CompiledTemplates(jinja2.FileSystemBytecodeCache):
    """A cache of compiled templates in `__pycache__`, if that may be written.

    `version` identifies the code that uses the templates.
    """

    def __init__(self, version: str) -> None:
        super().__init__(str(Path(__file__).with_name("__pycache__")), "%s.jinja")
        self._compiler = jinja2.__version__ + version

    def get_source_checksum(self, source: str) -> str:
        """Hash the template with the versions, since Jinja's settings shape its code too."""
        return super().get_source_checksum(self._compiler + source)

    def dump_bytecode(self, bucket: Bucket) -> None:
        """Save a compiled template, unless bytecode is turned off or the folder is read-only."""
        if not sys.dont_write_bytecode:
            with suppress(OSError):
                super().dump_bytecode(bucket)
