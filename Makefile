PYTHON ?= python3
VENV ?= .venv
EXTRAS ?= test
BIN = $(VENV)/bin
READY = $(VENV)/.installed-$(EXTRAS)

.PHONY: run test lint

run: $(READY)
	$(BIN)/bench run openpi --sample --model majority
	$(BIN)/bench run openpi --sample --model logreg
	$(BIN)/bench run openpi --sample --prompter k-attr
	$(BIN)/bench leaderboard openpi

test: $(READY)
	$(BIN)/python -m pytest $(PYTEST_FLAGS)

lint: $(VENV)/.installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# torch goes first, so that no other package chooses its build.
$(VENV)/.installed-%: pyproject.toml constraints.txt
	$(PYTHON) -m venv $(VENV)
	$(BIN)/pip install --quiet --constraint constraints.txt torch==2.13.0
	$(BIN)/pip install --quiet --constraint constraints.txt --editable '.[$*]'
	touch $@
