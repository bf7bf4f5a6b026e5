PYTHON ?= python3
VENV ?= .venv
# Many tests wait on other processes, so two at once pay even on two cores.
PARALLEL ?= --numprocesses 2 --dist loadfile
BIN := $(VENV)/bin
DATA ?= ../shared/data
FACEMESH_PYTHON ?= .venv-facemesh/bin/python

.PHONY: demo test test-all lint docs bench

demo: $(VENV)/.installed
	$(BIN)/headcue demo $(ARGS)

test: $(VENV)/.installed-test
	$(BIN)/headcue models fetch
	$(BIN)/pytest $(PARALLEL) -m "not slow" $(ARGS)

test-all: $(VENV)/.installed-dev
	$(BIN)/headcue models fetch
	$(BIN)/pytest $(PARALLEL) $(ARGS)

lint: $(VENV)/.installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# The figures in the manual. ARGS names the suites; by default, all run.
bench: $(VENV)/.installed-dev
	$(BIN)/python -m headcue.bench --data "$(DATA)" --facemesh-python "$(FACEMESH_PYTHON)" $(ARGS)

# The JSON Schemas, and the tables in the manual that follow from the code.
docs: $(VENV)/.installed
	$(BIN)/python -m headcue.reference .

$(BIN)/python:
	$(PYTHON) -m venv $(VENV)

$(VENV)/.installed: pyproject.toml | $(BIN)/python
	$(BIN)/pip install --quiet --editable .
	touch $@

$(VENV)/.installed-test: pyproject.toml | $(BIN)/python
	$(BIN)/pip install --quiet --editable '.[test]'
	touch $@ $(VENV)/.installed

$(VENV)/.installed-dev: pyproject.toml | $(BIN)/python
	$(BIN)/pip install --quiet --editable '.[dev]'
	touch $@ $(VENV)/.installed $(VENV)/.installed-test
