PYTHON ?= python3
BIN := .venv/bin

# Packages are installed uncompiled, so without a cache every new process would compile torch again.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: run test test-all lint

run: .venv/.app
	$(BIN)/python -m hateviz app

test: .venv/.tests
	$(BIN)/python -m pytest -n 2 --dist loadfile -m "not slow"

test-all: .venv/.tests
	$(BIN)/python -m pytest -n 2 --dist loadfile

lint: .venv/.tests
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/.app: requirements.txt | $(BIN)/python
	$(BIN)/python -m pip install --quiet --no-compile -r requirements.txt
	$(BIN)/python -m pip install --quiet --no-deps --editable .
	touch $@

.venv/.tests: tests/requirements.txt .venv/.app
	$(BIN)/python -m pip install --quiet --no-compile -r tests/requirements.txt
	touch $@
