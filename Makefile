PYTHON ?= python3
BIN := .venv/bin

.PHONY: install demo test wheel lint format

install: .venv/.installed

demo: install
	$(BIN)/avalign demo

# The tests' models are too small for threads to help, so each core takes whole files instead.
test: lint
	OMP_NUM_THREADS=1 $(BIN)/pytest --numprocesses=logical --maxprocesses=4 --dist=loadfile

wheel: install
	.ci/wheel

lint: install
	$(BIN)/ruff format --check .
	$(BIN)/ruff check .
	$(BIN)/mypy
	$(BIN)/lint-imports

format: install
	$(BIN)/ruff format .
	$(BIN)/ruff check --fix .

.venv/.installed: pyproject.toml
	@$(PYTHON) -c 'import sys; sys.exit(not (3, 11) <= sys.version_info[:2] <= (3, 13))' || \
		{ echo "avalign needs Python 3.11 to 3.13; name one, as in: make PYTHON=python3.12"; exit 1; }
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --editable '.[dev]'
	touch $@
