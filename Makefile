PYTHON ?= python3
BIN := .venv/bin
READY := .venv/.ready

AGENTS := .venv/agents/.ready
RUNNERS := .venv/runners/.ready
NPM_INSTALL := npm install --no-audit --no-fund --prefix

.PHONY: demo quick test slow lint check agents runners installs crashes bench trials screenshots constraints

demo: $(READY)
	$(BIN)/coordinator demo

quick: $(READY)
	$(BIN)/pytest -q tests/domain tests/settings tests/routing tests/journal tests/docs

test: $(READY)
	$(BIN)/pytest -q -n auto --dist worksteal -m 'not slow'

slow: $(READY)
	$(BIN)/pytest -q -n auto --dist worksteal -m slow

lint: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

check: lint test slow

agents: $(AGENTS)
	$(BIN)/pytest -q -n 3 tests/adapters

# With these, the tests also try the real JavaScript test runners.
runners: $(RUNNERS)

installs: $(READY)
	scripts/try-installs.sh

crashes: $(READY)
	COORDINATOR_TEST_CRASHES=$${COORDINATOR_TEST_CRASHES:-all} $(BIN)/pytest -q -n auto tests/engine/test_crashes.py

bench: $(READY)
	$(BIN)/python -m benchmarks

trials: $(READY)
	$(BIN)/python -m trials
	$(BIN)/python -m trials.overhead

screenshots: $(READY)
	$(BIN)/python -m scripts.screenshots
	$(BIN)/python -m scripts.recording

# Pins whatever a fresh install takes today.
constraints:
	$(PYTHON) -m venv --clear .venv/fresh
	.venv/fresh/bin/pip install -q -e '.[dev]'
	.venv/fresh/bin/pip list --format freeze --exclude coordinator --exclude pip --exclude setuptools > constraints.txt
	rm -rf .venv/fresh

$(AGENTS): Makefile | $(READY)
	$(NPM_INSTALL) $(@D) @agentclientprotocol/claude-agent-acp@0.101.0 \
		@agentclientprotocol/codex-acp@2.13.0 @google/gemini-cli@0.72.0 opencode-ai@1.19.5
	touch $@

$(RUNNERS): Makefile | $(READY)
	$(NPM_INSTALL) $(@D) ava@6 c8@10 jest@29 mocha@10 nyc@17 tape@5 vitest@3 \
		bun@1 pnpm@12 turbo@2 lint-staged@16 vue@3 @vitejs/plugin-vue@6 svelte@5 @sveltejs/vite-plugin-svelte@6
	$(NPM_INSTALL) $(@D)/older pnpm@10
	$(NPM_INSTALL) $(@D)/newer jest@30 vitest@5
	touch $@

$(READY): pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/pip install -q -c constraints.txt -e '.[dev]'
	touch $@
