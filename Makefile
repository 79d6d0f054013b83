PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin

.PHONY: demo test golden lint examples benchmarks

demo: $(VENV)/.runtime
	$(BIN)/glassgap demo

test: $(VENV)/.development
	$(BIN)/pytest --numprocesses 2 --dist worksteal

golden: $(VENV)/.development
	GLASSGAP_RENEW_GOLDEN=1 $(BIN)/pytest tests/golden

lint: $(VENV)/.development
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

examples: $(VENV)/.development
	$(BIN)/python .ci/examples.py

benchmarks: $(VENV)/.development
	$(BIN)/python benchmarks $(ONLY)

$(BIN)/pip:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "glassgap needs Python 3.11 or later: make PYTHON=python3.11")'
	$(PYTHON) -m venv $(VENV)

$(VENV)/.runtime: pyproject.toml constraints.txt | $(BIN)/pip
	$(BIN)/pip install --quiet --disable-pip-version-check --constraint constraints.txt --editable .
	touch $@

$(VENV)/.development: pyproject.toml constraints.txt | $(BIN)/pip
	$(BIN)/pip install --quiet --disable-pip-version-check --constraint constraints.txt --editable '.[dev]'
	touch $@ $(VENV)/.runtime
