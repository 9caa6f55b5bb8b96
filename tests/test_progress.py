"""A bar appears only for a command's own slow loop, and only on a terminal."""

import io
from concurrent.futures import ThreadPoolExecutor

import pytest

from heldout.progress import with_progress


class Screen(io.StringIO):
    def isatty(self):
        return True


def shown(monkeypatch, stream, wait, call=lambda work: work()):
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.setattr("sys.stderr", stream)
    monkeypatch.setattr("heldout.progress.SECONDS_BEFORE_BAR", wait)
    assert call(lambda: list(with_progress(iter("abc"), 3, "Reading"))) == ["a", "b", "c"]
    return stream.getvalue()


def test_a_slow_loop_shows_what_it_is_doing_and_how_far_it_is(monkeypatch):
    text = shown(monkeypatch, Screen(), wait=0)
    assert "Reading" in text and "1/3" in text


@pytest.mark.parametrize("stream, wait", [(Screen, 60), (io.StringIO, 0)])
def test_a_quick_loop_or_a_log_gets_no_bar(monkeypatch, stream, wait):
    assert shown(monkeypatch, stream(), wait) == ""


def test_a_request_in_the_app_draws_no_bar(monkeypatch):
    with ThreadPoolExecutor(1) as pool:
        assert shown(monkeypatch, Screen(), 0, lambda work: pool.submit(work).result()) == ""
