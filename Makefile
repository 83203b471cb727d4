PYTHON ?= python3
BIN := .venv/bin
# The oldest that the extra allows.
TORCH := torch==2.13.0

.PHONY: demo quick test lint hub all-extras

demo: .venv/.installed
	$(BIN)/diin demo

quick: .venv/.installed-dev
	$(BIN)/python -m pytest -n 2 --dist worksteal --ignore tests/slow -m "not slow"

test: .venv/.installed-dev
	$(BIN)/python -m pytest -n 2 --dist worksteal

lint: .venv/.installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

hub: .venv/.installed-hub

# All that the tests can use, in one quick step. pip fetches PyTorch, since it may know a CPU build.
all-extras:
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet uv
	$(BIN)/python -m pip download --quiet --no-deps --dest .venv/wheels $(TORCH)
	$(BIN)/uv pip install --quiet --python $(BIN)/python --editable '.[dev,hub]' .venv/wheels/torch-*
	rm -r .venv/wheels
	touch .venv/.installed .venv/.installed-dev .venv/.installed-hub

.venv/.installed: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --editable .
	touch $@

.venv/.installed-dev: .venv/.installed
	$(BIN)/python -m pip install --quiet --editable '.[dev]'
	touch $@

.venv/.installed-hub: .venv/.installed
	$(BIN)/python -m pip install --quiet --editable '.[hub]' $(TORCH)
	touch $@
