PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin

.PHONY: demo test test-all lint docs

demo: $(VENV)/.installed
	$(BIN)/headcue demo $(ARGS)

test: $(VENV)/.installed-dev
	$(BIN)/headcue models fetch
	$(BIN)/pytest -m "not slow" $(ARGS)

test-all: $(VENV)/.installed-dev
	$(BIN)/headcue models fetch
	$(BIN)/pytest $(ARGS)

lint: $(VENV)/.installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# The JSON Schemas, and the tables in the manual that follow from the code.
docs: $(VENV)/.installed
	$(BIN)/python -m headcue.reference .

$(BIN)/python:
	$(PYTHON) -m venv $(VENV)

$(VENV)/.installed: pyproject.toml | $(BIN)/python
	$(BIN)/pip install --quiet --editable .
	touch $@

$(VENV)/.installed-dev: pyproject.toml | $(BIN)/python
	$(BIN)/pip install --quiet --editable '.[dev]'
	touch $@ $(VENV)/.installed
