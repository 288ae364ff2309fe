PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
INSTALL := $(BIN)/python -m pip install --quiet --disable-pip-version-check --constraint constraints.txt
DEV := $(shell test -e /etc/alpine-release && echo dev || echo dev,dev-glibc)

.PHONY: demo test coverage lint wheel picture compat integration live chaos bench

demo: $(VENV)/.base
	$(BIN)/hilbot demo

test: $(VENV)/.dev
	$(BIN)/pytest --numprocesses auto --dist worksteal $(ARGS)

coverage: $(VENV)/.dev
	$(MAKE) test ARGS="--cov --cov-fail-under 100 $(ARGS)"

lint: $(VENV)/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy --strict hilbot adapters
	$(BIN)/lint-imports

wheel: $(BIN)/python
	$(BIN)/python -m tests.packaging $(ARGS)

picture: $(VENV)/.dev
	$(BIN)/pytest tests/readme_picture.py

# HILBOT_RELEASED_VENV says where the release is installed. The default is .venv-released.
compat: $(VENV)/.dev
	$(BIN)/python -m tests.compat.release
	$(BIN)/pytest --numprocesses 2 tests/compat/upgrade/check_*.py $(ARGS)

# HILBOT_INTEGRATION_DIR says where the agents and frameworks are installed. The default is .integration.
integration: $(VENV)/.dev
	$(BIN)/python -m tests.integration $(ARGS)

# This posts in the workspace that your tokens are for, and needs a person.
live: $(VENV)/.dev
	$(BIN)/pytest tests/live/check_workspace.py $(ARGS)

chaos: $(VENV)/.dev
	$(BIN)/python -m tests.chaos $(ARGS)

bench: $(VENV)/.dev
	$(BIN)/python -m benchmarks $(ARGS)

$(BIN)/python:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "hilbot needs Python 3.11 or later. Try: make PYTHON=python3.11")'
	$(PYTHON) -m venv $(VENV)

$(VENV)/.base: pyproject.toml constraints.txt | $(BIN)/python
	$(INSTALL) --editable .
	@touch $@

$(VENV)/.dev: pyproject.toml constraints.txt | $(BIN)/python
	$(INSTALL) --editable '.[$(DEV)]'
	@touch $@ $(VENV)/.base
