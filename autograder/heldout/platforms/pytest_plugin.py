"""`pytest --heldout ASSIGNMENT --submission FILE`.

Every pytest run in this environment loads this file, so it holds only the options.
"""

import os

import pytest


def pytest_addoption(parser: pytest.Parser) -> None:
    group = parser.getgroup("heldout", "grade a submission with heldout")
    group.addoption("--heldout", metavar="ASSIGNMENT", help="Run its hidden cases, and no tests.")
    group.addoption("--submission", metavar="FILE", help="The notebook to run them on.")
    group.addoption(
        "--heldout-course",
        metavar="DIR",
        default=os.environ.get("HELDOUT_COURSE"),
        help="Your own copy of the course.",
    )
    group.addoption("--heldout-trust", action="store_true", help="Run the code uncontained.")


@pytest.hookimpl(tryfirst=True)
def pytest_load_initial_conftests(early_config: pytest.Config) -> None:
    options = early_config.known_args_namespace
    if options.heldout is None:
        return
    # In a student's folder, conftest.py would be their code, run outside the sandbox.
    options.noconftest = True
    # pytest picks its root before it knows our options, so it may take FILE for a test's path.
    here = early_config.invocation_params.dir
    if here.is_relative_to(early_config.rootpath) or options.inifilename or options.rootdir:
        return
    if early_config.inipath:
        raise pytest.UsageError(
            f"pytest took its settings from {early_config.inipath}; write --submission=FILE"
        )
    for writes_there in ("cacheprovider", "stepwise"):
        early_config.pluginmanager.set_blocked(writes_there)


def pytest_configure(config: pytest.Config) -> None:
    given = [config.option.heldout is not None, config.option.submission is not None]
    if all(given):
        from heldout.platforms.pytest_items import Grading

        config.pluginmanager.register(Grading(config))
    elif any(given):
        raise pytest.UsageError("--heldout ASSIGNMENT and --submission FILE go together")
