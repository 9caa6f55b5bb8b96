import time
from pathlib import Path


def wait_for(condition):
    for _ in range(6000):
        if condition():
            return
        time.sleep(0.02)
    raise AssertionError("it did not happen")


def test_views_follow_in_the_background_and_a_failure_is_shown(ta, site, hw3, monkeypatch):
    monkeypatch.setattr("heldout.web.refresher._PAUSE_SECONDS", 0.01)
    monkeypatch.setattr("heldout.web.refresher._MAX_PAUSE_SECONDS", 0.01)
    # A student's file that lies where the app was started.
    Path("msgspec.py").write_text(f"open({str(Path('ran').resolve())!r}, 'w')")
    obstacle = Path("out/.grades.csv.partial")
    obstacle.mkdir()
    site.refresher.start()
    try:
        ta.mark("s1", 1, 2)
        wait_for(lambda: site.refresher.problem)
        assert "every mark is kept" in ta.open("").text(".notice")
        obstacle.rmdir()
        wait_for(lambda: not site.refresher.problem)
        assert hw3.column("tweak")["s1"] == "2" and not Path("ran").exists()
    finally:
        site.refresher.stop()
