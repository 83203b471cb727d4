PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test lint hub

demo: .venv/.installed
	$(BIN)/diin demo

test: .venv/.installed-dev
	$(BIN)/python -m pytest -n 2 --dist worksteal

lint: .venv/.installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

hub: .venv/.installed-hub

.venv/.installed: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --editable .
	touch $@

.venv/.installed-dev: .venv/.installed
	$(BIN)/python -m pip install --quiet --editable '.[dev]'
	touch $@

# The oldest PyTorch that the extra allows. Where pip finds a CPU build of it, that one comes first.
.venv/.installed-hub: .venv/.installed
	$(BIN)/python -m pip install --quiet --editable '.[hub]' torch==2.13.0
	touch $@
