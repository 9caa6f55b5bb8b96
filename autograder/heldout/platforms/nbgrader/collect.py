"""`nbgrader collect`, which follows no links and is not stopped by one submission."""

import os
import shutil
from pathlib import Path

from nbgrader.exchange.default import ExchangeCollect

from heldout.text import shown


class CarefulCollect(ExchangeCollect):  # type: ignore[misc]
    def do_copy(self, src: str, dest: str, log: object = None) -> None:
        try:
            # `nbgrader submit` leaves no link. Followed with staff's rights, one could hand in
            # the solutions.
            if any(path.is_symlink() for path in (Path(src), *Path(src).rglob("*"))):
                raise RuntimeError("it holds a symbolic link")
            super().do_copy(src, dest, log)
        except (RuntimeError, OSError) as error:
            self.log.error("NOT COLLECTED: %s: %s", shown(src, 500), shown(str(error), 500))
            # An empty folder is flagged by autograde, where no folder would be exported as 0.
            shutil.rmtree(dest, ignore_errors=True)
            os.makedirs(dest, exist_ok=True)
