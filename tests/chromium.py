"""A real browser, for the tests that need one."""

import shutil
from contextlib import contextmanager

import pytest
from playwright.sync_api import expect, sync_playwright

_PROGRAM = shutil.which("chromium")
_FLAGS = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    # Drawing the address bar's menus would take half a second of CPU time for each new window.
    "--disable-features=WebUIOmniboxPopup,WebUIOmniboxAimPopup,SpareRendererForSitePerProcess",
]

needs_chromium = pytest.mark.skipif(not _PROGRAM, reason="needs chromium on PATH")
expect.set_options(timeout=60_000)  # a busy machine is slow, not wrong


@contextmanager
def chromium():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=_PROGRAM, args=_FLAGS)
