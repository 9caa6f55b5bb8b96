import shutil

import pytest

from heldout.web.app import create_app
from heldout.web.site import open_site
from tests.term import Class, command, share_runner
from tests.web.samples import Marker, write_class


@pytest.fixture(scope="session")
def graded_class(runner, tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        share_runner(patch, runner)
        hw3 = write_class(tmp_path_factory.mktemp("class"))
        command("feedback", hw3.out)
    return hw3.out


@pytest.fixture
def hw3(ran, graded_class):
    """A copy of the class for this test alone."""
    shutil.copytree(graded_class, "out")
    return Class()


@pytest.fixture
def site(hw3):
    with open_site(hw3.out) as site:
        yield site


@pytest.fixture
def app(site):
    return create_app(site)


@pytest.fixture
def ta(app, site):
    return Marker(app, site, "TA one")


@pytest.fixture
def other(app, site):
    return Marker(app, site, "助教乙")


@pytest.fixture
def views(hw3, site):
    """Call it for the results folder as the app leaves it."""

    def refreshed():
        site.refresher.refresh_now()
        assert not site.refresher.problem and not site.refresher.notices
        return hw3

    return refreshed
