PYTHON ?= python3
BIN := .venv/bin
INSTALL := -m pip install --quiet --constraint constraints.txt

.PHONY: demo test lint benchmark bytecode

demo: .venv/installed
	$(BIN)/heldout demo

test: .venv/installed-dev .venv/other-pythons bytecode
	PATH="$(CURDIR)/$(BIN):$$PATH" $(BIN)/pytest --numprocesses auto --dist worksteal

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

.venv/installed-dev: .venv/installed
	$(BIN)/python $(INSTALL) --editable '.[dev]'
	touch $@

.venv/other-pythons: .ci/other-pythons pyproject.toml | $(BIN)/python
	.ci/other-pythons
	touch $@
