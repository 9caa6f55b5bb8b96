from contextlib import nullcontext
from unittest.mock import patch

import pytest

from heldout.authoring.importing import proving


@pytest.fixture(scope="module")
def warm_import(runner):
    """Have import try its tests in the sandbox that is already running, to save a second each."""
    with patch.multiple(
        proving,
        Sandbox=lambda needs: nullcontext(needs),
        open_runner=lambda needs: nullcontext(runner.suited_to(needs)),
    ):
        yield
