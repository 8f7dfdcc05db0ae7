PYTHON ?= python3
VENV ?= .venv
EXTRAS ?= test
BIN = $(VENV)/bin
READY = $(VENV)/.installed-$(EXTRAS)

# Modules are compiled when first imported, which halves the install. That needs Python to keep the bytecode.
INSTALL = $(BIN)/pip install --quiet --no-compile --constraint constraints.txt
unexport PYTHONDONTWRITEBYTECODE

.PHONY: run test lint

run: $(READY)
	$(BIN)/bench run openpi --sample --model majority
	$(BIN)/bench run openpi --sample --model logreg
	$(BIN)/bench run openpi --sample --prompter k-attr
	$(BIN)/bench leaderboard openpi

test: $(READY)
	OMP_NUM_THREADS=1 $(BIN)/python -m pytest --numprocesses=2 --dist=worksteal $(PYTEST_FLAGS)

lint: $(VENV)/.installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# torch goes first, so that no other package chooses its build.
$(VENV)/.installed-%: pyproject.toml constraints.txt
	$(PYTHON) -m venv $(VENV)
	$(INSTALL) torch==2.13.0
	$(INSTALL) --editable '.[$*]'
	touch $@
