PYTHON ?= python3
BIN := .venv/bin
READY := .venv/.ready

.PHONY: demo test lint check installs crashes bench trials screenshots constraints

demo: $(READY)
	$(BIN)/coordinator demo

test: $(READY)
	$(BIN)/pytest -q -n auto --dist worksteal

lint: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

check: lint test

installs: $(READY)
	scripts/try-installs.sh

crashes: $(READY)
	COORDINATOR_TEST_CRASHES=all $(BIN)/pytest -q -n auto tests/engine/test_crashes.py

bench: $(READY)
	$(BIN)/python -m benchmarks

trials: $(READY)
	$(BIN)/python -m trials

screenshots: $(READY)
	$(BIN)/python scripts/screenshots.py

# Pins whatever a fresh install takes today.
constraints:
	$(PYTHON) -m venv --clear .venv/fresh
	.venv/fresh/bin/pip install -q -e '.[dev]'
	.venv/fresh/bin/pip list --format freeze --exclude coordinator --exclude pip --exclude setuptools > constraints.txt
	rm -rf .venv/fresh

$(READY): pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/pip install -q -c constraints.txt -e '.[dev]'
	touch $@
