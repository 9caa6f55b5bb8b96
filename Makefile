PYTHON ?= python3
BIN := .venv/bin
INSTALL := -m pip install --quiet --constraint constraints.txt

.PHONY: demo test lint benchmark bytecode

demo: .venv/installed
	$(BIN)/heldout demo

# The other Pythons write their own bytecode, even where the machine says not to.
test: .venv/installed-dev .venv/other-pythons bytecode
	PYTHONDONTWRITEBYTECODE= PATH="$(CURDIR)/$(BIN):$$PATH" $(BIN)/pytest --numprocesses auto --dist worksteal

lint: .venv/installed-dev .venv/other-pythons
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-logo

benchmark: .venv/installed-dev bytecode
	OPENBLAS_NUM_THREADS=1 PATH="$(CURDIR)/$(BIN):$$PATH" $(BIN)/python -m benchmarks.speed

# As an installed package has it. Where Python is told to write none, every command would compile it all.
bytecode: .venv/installed
	$(BIN)/python -m compileall -q autograder

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/installed: pyproject.toml constraints.txt | $(BIN)/python
	$(BIN)/python $(INSTALL) --editable .
	touch $@

# The tests grade in their own process, so they need one of the students' Pythons. If .venv was made
# from a newer one, heldout finds or fetches another, and .venv is made again.
FIND_PYTHON := from heldout.environment.building import *; print(find_python(["3.11", "3.12", "3.13"]))

.venv/installed-dev: .venv/installed
	$(BIN)/python -c 'import sys; sys.exit(not 11 <= sys.version_info.minor <= 13)' || { \
		python=$$($(BIN)/python -c '$(FIND_PYTHON)') && "$$python" -m venv --clear .venv; }
	$(BIN)/python $(INSTALL) --editable '.[dev]'
	touch .venv/installed $@

.venv/other-pythons: .ci/other-pythons pyproject.toml | .venv/installed-dev
	.ci/other-pythons
	touch $@
